"""The operator of the `messages` step."""

from collections.abc import Iterator

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import count_children
from splitwright.core.data.objects import build_objects, convert_to_objects, get_field, load_objects, replace_field
from splitwright.core.data.paths import ALL_ENTRIES
from splitwright.core.engine.added_fields import find_name_clashes, report_name_clashes
from splitwright.core.engine.operator import Operator, StepContext
from splitwright.core.engine.splitting import Items, Splitter
from splitwright.core.engine.tracking import INPUT_KEY, PARTS_KEY, PartInfoBuilder
from splitwright.core.engine.traversal import check_parent_columns
from splitwright.core.kernel.constants import KIND_MISSING
from splitwright.core.steps.messages.spec import Messages


class MessagesOperator(Operator):
    def __init__(self, step: Messages, context: StepContext) -> None:
        self.unnests_records = bool(step.key_path)
        self._step = step
        self._context = context
        self._splitter = Splitter(step, context, keeps_empty=step.on_empty == "keep", tracks_unnesting=step.parts)
        self._options_by_name = dict(step.get_added_fields())
        self._part_info = (
            PartInfoBuilder(step, self._options_by_name, self._splitter.allocate_ids) if step.parts else None
        )

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        for all_items in self._splitter.iter_items(batch):
            check_parent_columns(all_items.views.frames, self._context, "", ".")
            widths = kernel.fill_array(2 + 10 * self._step.parts, len(all_items.views))
            for frame in all_items.views.frames:
                if frame.key != ALL_ENTRIES:
                    widths += count_children(frame.objects)
            for items in all_items.iter_slices(widths.take(all_items.view_rows)):
                messages = self._build_messages(items)
                yield (
                    self._add_fields(items, messages)
                    if self._options_by_name
                    else RecordBatch(messages, items.locations)
                )

    def _build_messages(self, items: Items) -> Column:
        """An empty view that is kept has its original value in place of an item."""
        views, context = items.views, self._context
        values = items.values
        if values.has(KIND_MISSING):
            values = values.coalesce(views.values.take(items.view_rows))
        reports = context.reports_all_duplicates
        return views.build_records(values, context, rows=items.view_rows, reports_duplicates=reports)

    def _add_fields(self, items: Items, messages: Column) -> RecordBatch:
        added = items.get_labels(self._step)
        if self._step.pass_through:
            added[INPUT_KEY] = items.views.records.take(items.view_rows)
        objects = convert_to_objects(messages)
        faults = report_name_clashes(find_name_clashes(objects, added), self._options_by_name, self._context)
        if self._part_info:
            if get_field(objects, PARTS_KEY).nodes.any():
                messages = load_objects(messages)
                objects = replace_field(objects, PARTS_KEY, objects.fill_missing())
            added[PARTS_KEY] = self._part_info.build(items, messages)
        result = build_objects([(None, objects), *added.items()])
        if not (self._part_info or self._step.pass_through):
            # Nothing is added to an empty view, so it is not converted to an object either.
            result = messages.replace_where(items.values.nodes, result)
        items = items.reject(faults, self._context, result)
        return RecordBatch(items.values, items.locations)
