"""The operator of the `rows` step."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from operator import attrgetter, itemgetter

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import count_children, iter_slices
from splitwright.core.data.flattening import (
    drop_object_members,
    flatten_objects,
    iter_flattenable,
    prefix_keys,
    tag_keys,
)
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import build_objects, get_names, keep_fields, load_objects
from splitwright.core.engine.added_fields import report_name_clashes
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.engine.operator import Operator, StepContext
from splitwright.core.engine.splitting import Items, Splitter
from splitwright.core.engine.traversal import check_parent_columns, exclude_rows
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_MISSING, KIND_NULL, KIND_OBJECT
from splitwright.core.steps.rows.layouts import LevelTag, list_optional_arrays
from splitwright.core.steps.rows.merging import ADDED_RANK, ITEM_RANK, Level, get_output_rank, merge_levels
from splitwright.core.steps.rows.parent_levels import ParentFieldSelector, ParentLevel, iter_parent_levels
from splitwright.core.steps.rows.projection import Projection, SelectedColumns
from splitwright.core.steps.rows.spec import RowNames, Rows, get_level_origin

_PLAIN_KINDS = KIND_ANY & ~(KIND_OBJECT | KIND_NULL | KIND_MISSING)
_get_row_names = lru_cache(maxsize=256)(Rows.resolve_names)
_get_level_origin = lru_cache(maxsize=256)(get_level_origin)


class RowsOperator(Operator):
    def __init__(self, step: Rows, context: StepContext, *, precedes_remove: bool) -> None:
        self._tags_levels = precedes_remove and bool(list_optional_arrays(step))
        self._path = step.key_path
        self.unnests_records = bool(self._path)
        self._step = step
        self._context = context
        self._splitter = Splitter(step, context, keeps_empty=step.on_empty == "keep")
        self._selector = ParentFieldSelector(step, context)
        self._options_by_name = dict(step.get_added_fields())

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        for records in iter_flattenable(batch) if self._step.flatten_nested else [batch]:
            for items in self._splitter.iter_items(records):
                self._selector.check_paths(items.views)
                yield from self._iter_rows(items, self._context.selected_columns)

    def _iter_rows(self, items: Items, selected: SelectedColumns | None) -> Iterator[RecordBatch]:
        """Each row has a copy of its parents' fields, so the rows are built in slices of a bounded number of fields."""
        all_levels, is_filled = self._build_levels(items, selected)
        self._context.metrics.blank_count += len(items) - len(filled_rows := is_filled.find_nonzero())
        field_counts = sum((level.count_columns() for level in all_levels), kernel.fill_array(1, len(items)))
        for start, stop, values in iter_slices(items.values, field_counts):
            rows = filled_rows if values is items.values else is_filled.slice(start, stop).find_nonzero() + start
            levels = [level.take(rows, values.tape) for level in all_levels]
            merged, kept_items = self._merge_rows(items if len(rows) == len(items) else items.take(rows), levels)
            iter_whole_rows = None if selected is None else partial(self._iter_whole_rows, kept_items)
            yield RecordBatch(merged, kept_items.locations, iter_whole_rows=iter_whole_rows)

    def _iter_whole_rows(self, items: Items, rows: IntArray) -> Iterator[Column]:
        return (batch.values for batch in self._iter_rows(items.take(rows).narrow_views(items.values.tape), None))

    def _build_levels(self, items: Items, selected: SelectedColumns | None) -> tuple[list[Level], IntArray]:
        """Return each level's named columns for each item, and the mask of the items that give a row.

        The placeholder item of an empty list gives a row only if its parents have some field.
        """
        fields_by_level: dict[tuple[ColumnRank, str | None], Column] = {}
        is_filled = items.values.nodes
        for unnested, rows in self._group_items(items):
            is_whole = len(rows) == len(items)
            members = items if is_whole else items.take(rows).narrow_views(items.values.tape)
            levels, parents = self._build_group_levels(members, unnested, selected)
            for fields in parents if items.values.has(KIND_MISSING) else ():
                is_filled = is_filled.put(rows, is_filled.take(rows) | count_children(fields).take(members.view_rows))
            for fields, rank, name in levels:
                earlier = None if is_whole else fields_by_level.get((rank, name), items.values.fill_missing())
                fields_by_level[rank, name] = fields if earlier is None else earlier.put(rows, fields)
        if labels := items.get_labels(self._step):
            fields_by_level[ADDED_RANK, None] = build_objects([*labels.items()])
        levels = [Level(fields, rank, name) for (rank, name), fields in fields_by_level.items()]
        return sorted(levels, key=attrgetter("rank")), is_filled

    def _group_items(self, items: Items) -> list[tuple[frozenset[int], IntArray]]:
        """Group the items by the path segments that held an array, since those determine the levels and prefixes."""
        groups = [(self._path.marked, kernel.make_range(0, len(items)))]
        for frame in items.views.frames if items else ():
            if frame.had_array is not None and (index := frame.next_depth - 1) not in self._path.marked:
                had_array = frame.had_array.take(items.view_rows)
                groups = [
                    (unnested | {index} if is_array else unnested, rows.take(positions))
                    for unnested, rows in groups
                    for is_array, positions in had_array.take(rows).group_indices(2)
                ]
        return groups

    def _build_group_levels(
        self, items: Items, unnested: frozenset[int], selected: SelectedColumns | None
    ) -> tuple[list[Level], list[Column]]:
        """Return the levels of items that have the same layout, and all fields of each parent level by view."""
        names, views = _get_row_names(self._step, unnested), items.views
        projection = self._create_projection(items, names, selected)
        parents = [
            (self._selector.build_fields(level, views), prefix, level)
            for level, prefix in zip(iter_parent_levels(views.frames, unnested), names.levels, strict=False)
        ]
        parent_fields = [fields for fields, _, _ in parents]
        objects, plain_values = self._divide_items(items.values)
        if selected is not None:
            self._check_selected_columns(parents, objects, names.item, items.locations)
        item_rank = ColumnRank(ITEM_RANK, _get_level_origin(self._path, len(self._path.keys)))
        if projection:
            columns = [
                (name, values.take(items.view_rows))
                for fields, prefix, _ in parents
                for name, values in projection.select_columns(fields, prefix)
            ]
            columns += projection.select_columns(objects, names.item) if objects else []
            columns += [(names.value, plain_values)] if plain_values else []
            if projection.is_complete(columns):
                return [Level(build_objects(columns), item_rank)], parent_fields
        levels = [
            Level(
                self._name_columns(fields, prefix, (level.frames[0] if level.frames else views).locations).take(
                    items.view_rows
                ),
                ColumnRank(level.rank, _get_level_origin(self._path, level.depth)),
            )
            for fields, prefix, level in parents
        ]
        levels.append(
            Level(items.values, item_rank, names.value)
            if objects is None
            else Level(self._build_item_fields(objects, plain_values, names, items.locations), item_rank)
        )
        if self._tags_levels:
            step_number = self._context.metrics.step_number
            levels = [
                Level(tag_keys(level.get_objects(), LevelTag(step_number, unnested, index).encode()), level.rank)
                for index, level in enumerate(levels)
            ]
        return levels, parent_fields

    def _check_selected_columns(
        self,
        parents: Sequence[tuple[Column, str | None, ParentLevel]],
        objects: Column | None,
        item_prefix: str | None,
        locations: Locations,
    ) -> None:
        """Reject the duplicate keys behind the columns that the next step reads, with or without a projection."""
        context, separator, is_flattened = self._context, self._step.separator, self._step.flatten_nested
        for _, prefix, level in parents:
            start = "" if prefix is None else prefix + separator
            check_parent_columns(level.frames, context, start, separator, is_flattened=is_flattened)
        if objects:
            start = "" if item_prefix is None else item_prefix + separator
            context.check_selected_columns(objects, locations, start, separator, is_flattened=is_flattened)

    def _create_projection(self, items: Items, names: RowNames, selected: SelectedColumns | None) -> Projection | None:
        if selected is None or self._path.has_wildcard:
            return None
        projection = Projection(self._step, selected, [names.value, *self._options_by_name])
        prefixes = [*names.levels, names.item] if self._path else [names.item]
        return projection if projection.is_safe(items.values.tape, prefixes) else None

    def _divide_items(self, values: Column) -> tuple[Column | None, Column | None]:
        """Return the items whose fields are columns, and those for the value column. Either may be None."""
        if self._step.holds == "values" or self._step.mode == "string" or values.has_only(_PLAIN_KINDS):
            return None, values
        return values, values.keep_where(values.match(_PLAIN_KINDS)) if values.has(_PLAIN_KINDS) else None

    def _build_item_fields(
        self, objects: Column, plain_values: Column | None, names: RowNames, locations: Locations
    ) -> Column:
        objects = self._context.deduplicate(
            load_objects(objects), locations, reports=self._context.reports_all_duplicates
        )
        if isinstance(first_key := self._step.item_columns_first, str):
            key_groups = [first_key], [key for key in get_names(objects) if key != first_key]
            objects = build_objects([(None, keep_fields(objects, keys)) for keys in key_groups])
        fields = self._name_columns(objects, names.item, locations)
        if plain_values is None:
            return fields
        return fields.replace_where(plain_values.nodes, build_objects([(names.value, plain_values)]))

    def _merge_rows(self, items: Items, levels: Sequence[Level]) -> tuple[Column, Items]:
        """Return the rows that have no name clash, and their items."""
        context = self._context
        rows, clashes = merge_levels(levels, self._step, _get_row_names(self._step).value, context.metrics)
        if clashes:
            context.reject(
                report_name_clashes(clashes, self._options_by_name, context), items.get_reject_data(), items.locations
            )
            kept = exclude_rows(len(rows), clashes)
            rows, items = rows.take(kept), items.take(kept)
            levels = [level.take(kept, level.fields.tape) for level in levels]
        if context.writes_all_fields:
            self._rank_columns(levels)
        return rows, items

    def _name_columns(self, objects: Column, prefix: str | None, locations: Locations) -> Column:
        def deduplicate(nested: Column, rows: IntArray) -> Column:
            return self._context.deduplicate(nested, locations.take(rows), reports=self._context.reports_all_duplicates)

        if self._step.flatten_nested:
            flat = flatten_objects(objects, prefix, self._step.separator, deduplicate)
            return drop_object_members(flat) if self._step.omit_empty_objects else flat
        return prefix_keys(objects, prefix, self._step.separator)

    def _rank_columns(self, levels: Sequence[Level]) -> None:
        """A column has the rank of the innermost level that gives it to the first row which has it."""
        ranks = self._context.metrics.column_ranks
        first_uses = [
            (row, name, get_output_rank(level.rank, self._step))
            for level in reversed(levels)
            for row, name in level.list_first_rows()
            if name not in ranks
        ]
        for _, name, rank in sorted(first_uses, key=itemgetter(0)):
            ranks.setdefault(name, rank)
