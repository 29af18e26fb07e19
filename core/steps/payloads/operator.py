"""The operator of the `payloads` step."""

from collections.abc import Iterator

from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.objects import build_objects, convert_to_objects
from splitwright.core.engine.added_fields import find_name_clashes, report_name_clashes
from splitwright.core.engine.batching import Batcher
from splitwright.core.engine.operator import Operator, StepContext
from splitwright.core.engine.parent_fields import ParentFields
from splitwright.core.engine.splitting import Items, Splitter
from splitwright.core.steps.payloads.spec import Payloads


class PayloadsOperator(Operator):
    def __init__(self, step: Payloads, context: StepContext) -> None:
        self.unnests_records = bool(step.key_path)
        self._step = step
        self._context = context
        self._splitter = Splitter(step, context, keeps_empty=False)
        self._parent_fields = ParentFields(step, step.get_parent_fields(), context, enters_items=not step.wrap)
        self._options_by_name = dict(step.get_added_fields())
        unwraps = step.unwrap_single and step.max_batch_size == 1
        self._batcher = Batcher(context, step.max_batch_size, step.max_bytes, step.wrap, unwraps=unwraps)

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        for all_items in self._splitter.iter_items(batch):
            items = self._add_fields(all_items) if self._options_by_name else all_items
            parent_fields = self._parent_fields.read(items) if self._step.wrap else {}
            yield from self._batcher.add(
                RecordBatch(items.values, items.locations),
                items.group_ids.take(items.view_rows),
                build_objects([*parent_fields.items()]) if parent_fields else None,
                closes=items.is_last,
            )

    def _add_fields(self, items: Items) -> Items:
        """Add the parent fields, unless they go into the wrapper, and the key and index fields."""
        added = ({} if self._step.wrap else self._parent_fields.read(items)) | items.get_labels(self._step)
        objects = convert_to_objects(items.values)
        faults = report_name_clashes(find_name_clashes(objects, added), self._options_by_name, self._context)
        return items.reject(faults, self._context, build_objects([(None, objects), *added.items()]))
