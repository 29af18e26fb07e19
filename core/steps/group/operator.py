"""The operator of the `group` step. It sorts the records by group, and then nests each run of records."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column, concatenate_columns
from splitwright.core.data.containers import build_arrays, concatenate_arrays, iter_slices, number_runs
from splitwright.core.data.large_value import LargeValueWriter, Spool
from splitwright.core.data.line_codec import LineCodec
from splitwright.core.data.locations import Locations, Trace
from splitwright.core.data.matching import encode_keys, match_equal_values, match_non_blank
from splitwright.core.data.objects import build_objects
from splitwright.core.data.paths import parse_path
from splitwright.core.data.scalars import abbreviate_value
from splitwright.core.engine.field_replacement import Replacement, replace_at_paths
from splitwright.core.engine.operator import Fault, Faults, Operator, StepContext
from splitwright.core.engine.path_resolver import PathResolver, create_resolver, format_path
from splitwright.core.engine.rejects import RejectBuffer
from splitwright.core.engine.report import Cause
from splitwright.core.engine.value_reader import ValueReader
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.steps.group.sorting import GroupSorter, SortedRecords
from splitwright.core.steps.group.spec import Group

_MAX_SLICE_BYTES = 8 << 20


class _Groups(NamedTuple):
    """A row for each group."""

    keys: Sequence[Column]
    parents: Sequence[Column]
    items: Column
    locations: Locations

    def slice(self, start: int, stop: int, tape: Tape) -> "_Groups":
        keys, parents, (items,) = (
            [column.slice(start, stop).copy_to(tape) for column in columns]
            for columns in (self.keys, self.parents, [self.items])
        )
        return _Groups(keys, parents, items, self.locations.take(kernel.make_range(start, stop)).detach())


class _OpenGroup:
    """The last group of a chunk, which the next chunk may continue. A group of over two chunks is a large value."""

    def __init__(self, group_id: int, group: _Groups, spool: Spool) -> None:
        self.group_id = group_id
        self.parents = group.parents
        self._group = group
        self._spool = spool
        self._pieces = [group.items]
        self._writer: LargeValueWriter | None = None

    def extend(self, groups: _Groups) -> None:
        """Append the items of the first of `groups`, and take its parent fields."""
        tape = Tape()
        self.parents = [values.slice(0, 1).copy_to(tape) for values in groups.parents]
        self._pieces.append(groups.items.slice(0, 1))
        if self._writer or len(self._pieces) > 2:
            self._writer = self._writer or LargeValueWriter(self._spool)
            for piece in self._pieces:
                self._writer.append(piece.tape, piece.nodes[0])
            self._pieces = []

    def close(self) -> _Groups:
        tape = self._group.items.tape
        if self._writer:
            items = Column(tape, IntArray([self._writer.finish(tape)]))
        else:
            pieces = concatenate_columns([piece.copy_to(tape) for piece in self._pieces])
            items = concatenate_arrays(pieces, kernel.fill_array(0, len(pieces)), 1)
        return self._group._replace(parents=self.parents, items=items)


class GroupOperator(Operator):
    unnests_records = True

    def __init__(self, step: Group, context: StepContext, *, records_derived_keys: bool) -> None:
        """A later `remove` step needs `records_derived_keys`, since sorting keeps only the text of a flattened key."""
        self._records_derived_keys = records_derived_keys
        self._context = context
        self._output_names = step.get_fixed_columns(())
        self._key_resolvers, self._parent_resolvers = (
            [create_resolver(parse_path(path, allows_indices=True), context, option, path) for path, _ in fields]
            for option, fields in (("by", step.get_key_fields()), ("parent_fields", step.get_parent_fields()))
        )
        self._spool = Spool()
        self._codec = LineCodec(self._spool)
        self._sorter = GroupSorter()
        self._traces: list[Trace] = []
        self._open: _OpenGroup | None = None

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        for records in batch.iter_unnested():
            self._context.metrics.input_count += len(records)
            # Many records can share one long value, so their text can be far larger than their block.
            for start, stop, values in iter_slices(records.values, records.values.estimate_sizes(), _MAX_SLICE_BYTES):
                self._add_records(RecordBatch(values, records.locations.take(kernel.make_range(start, stop))))
                yield records.take(IntArray())

    def finish(self) -> Iterator[RecordBatch]:
        for chunk in self._sorter.drain():
            values = self._codec.decode(chunk.lines, Tape())
            if values:
                yield from map(self._build_outputs, self._iter_complete_groups(chunk, values))
            else:
                yield RecordBatch(values, Locations(IntArray()))
        if self._open:
            yield self._build_outputs(self._open.close())

    def _add_records(self, records: RecordBatch) -> None:
        # The keys are read again after sorting, which is when their duplicates and misses are reported.
        silent_context = StepContext(0, RejectBuffer(self._context.file_names), self._context.file_names)
        keys = [_read_field(PathResolver(one.path, silent_context, None), records) for one in self._key_resolvers]
        self._sorter.add(encode_keys(keys), records.locations.origins, self._codec.encode(records.values))
        if self._records_derived_keys:
            self._context.derived_keys.record(records.values.tape)
        self._traces += records.locations.traces or ()

    def _iter_complete_groups(self, chunk: SortedRecords, values: Column) -> Iterator[_Groups]:
        continued = self._open if self._open and self._open.group_id == chunk.group_ids[0] else None
        groups = self._nest_records(chunk, values, continued)
        start, last = int(continued is not None), len(groups.items) - 1
        if continued:
            continued.extend(groups)
        if start <= last:
            if self._open:
                yield self._open.close()
            self._open = _OpenGroup(chunk.group_ids[-1], groups.slice(last, last + 1, Tape()), self._spool)
        start = min(start, last)
        yield groups.slice(start, last, groups.items.tape)

    def _nest_records(self, chunk: SortedRecords, values: Column, continued: _OpenGroup | None) -> _Groups:
        traces = [self._traces[position] for position in chunk.positions] if self._traces else None
        locations = Locations(chunk.origins, traces)
        values = self._context.deduplicate(values, locations)
        records = RecordBatch(values, locations)
        run_starts = chunk.group_ids.mark_run_starts()
        first_rows, group_indices = run_starts.find_nonzero(), number_runs(run_starts)
        keys = [_read_field(resolver, records).take(first_rows) for resolver in self._key_resolvers]
        parents, faults = [], Faults()
        for index, resolver in enumerate(self._parent_resolvers):
            field = _read_field(resolver, records)
            earlier = continued.parents[index] if continued else field.slice(0, 1).fill_missing()
            # A parent field is mostly equal within a group, so only the first of consecutive equal values is examined.
            value_starts = kernel.mark_equal_runs(field.tape, field.nodes, IntArray()) | run_starts
            rows = value_starts.find_nonzero()
            field, value_groups = field.take(rows), group_indices.take(rows)
            parents.append(_choose_parent_values(field, value_groups, earlier.copy_to(field.tape)))
            if different := _find_different_values(resolver, field, parents[-1].take(value_groups)):
                runs = enumerate(number_runs(value_starts))
                faults = {row: different[run] for row, run in runs if run in different} | faults
        self._context.reject(faults, values, locations)
        missing = values.fill_missing()
        removals = [Replacement(resolver, missing) for resolver in self._key_resolvers + self._parent_resolvers]
        items = build_arrays(replace_at_paths(values, locations, removals), group_indices, len(first_rows))
        return _Groups([key.coalesce(key.fill_null()) for key in keys], parents, items, locations.take(first_rows))

    def _build_outputs(self, groups: _Groups) -> RecordBatch:
        fields = zip(self._output_names, [*groups.keys, *groups.parents, groups.items], strict=True)
        return RecordBatch(build_objects([*fields]), groups.locations)


def _read_field(resolver: PathResolver, records: RecordBatch) -> Column:
    return ValueReader(resolver, gathers=False).read(records.values, records.locations).values


def _choose_parent_values(values: Column, group_indices: IntArray, earlier: Column) -> Column:
    """Return each group's first non-blank value, or else its first value. `earlier` precedes the rows of group 0."""
    values = concatenate_columns([earlier, values])
    group_indices = kernel.concatenate_arrays([IntArray([0]), group_indices])
    chosen = values.slice(0, group_indices[-1] + 1).fill_missing()
    for mask in (values.nodes, match_non_blank(values)):
        rows = mask.find_nonzero()
        rows = rows.take(group_indices.take(rows).mark_run_starts().find_nonzero())
        chosen = chosen.put(group_indices.take(rows), values.take(rows))
    return chosen


def _find_different_values(resolver: PathResolver, values: Column, expected: Column) -> Faults:
    rows = match_non_blank(values).select(values.nodes - expected.nodes, 0).find_nonzero()
    rows = rows.take(match_equal_values(values.take(rows), expected.take(rows)).find_zeros())
    return {
        row: Fault(
            f"{format_path(resolver.path)} is {abbreviate_value(values, row)}, but its group has"
            f" {abbreviate_value(expected, row)}. The record is in the group without this value.",
            Cause.PARTS_DIFFER,
        )
        for row in rows
    }
