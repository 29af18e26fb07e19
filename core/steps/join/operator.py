"""The operator of the `join` step.

A message is a part of one group for each level of splitting. Each level has its own collector, and the messages pass
through the collectors in input order, innermost level first. Results therefore do not depend on the block size.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column, concatenate_columns
from splitwright.core.data.locations import Locations
from splitwright.core.engine.operator import Operator, StepContext
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.steps.join.collector import GroupCollector
from splitwright.core.steps.join.combining import Groups, combine_groups
from splitwright.core.steps.join.part_runs import iter_part_runs
from splitwright.core.steps.join.reading import read_parts
from splitwright.core.steps.join.spec import Join

_ALL_SPLITS = 1 << 30


class _Rows(NamedTuple):
    """Messages, and records that are fully joined."""

    values: Column
    locations: Locations
    remaining_splits: IntArray
    """The number of splits to undo, which is 0 for an output."""
    positions: IntArray
    """The row of the batch whose arrival produced each value."""

    def take(self, rows: IntArray) -> "_Rows":
        return _Rows._make(column.take(rows) for column in self)


class JoinOperator(Operator):
    unnests_records = True

    def __init__(self, step: Join, context: StepContext, *, records_derived_keys: bool) -> None:
        """A later `remove` step needs `records_derived_keys`, since a group keeps only the text of a flattened key."""
        self._records_derived_keys = records_derived_keys
        self._step = step
        self._context = context
        self._collectors: dict[int, GroupCollector] = {}
        """By level, where 1 is the outermost."""

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        for messages in batch.iter_unnested():
            self._context.metrics.input_count += len(messages)
            if self._records_derived_keys:
                self._context.derived_keys.record(messages.values.tape)
            yield from self._join_rows(messages, kernel.fill_array(self._step.levels or _ALL_SPLITS, len(messages)))

    def finish(self) -> Iterator[RecordBatch]:
        while self._collectors:
            # Inner groups go first, since their records may still complete an outer group.
            level = max(self._collectors)
            collector = self._collectors.pop(level)
            while collector.has_open_groups:
                collector.close_oldest_groups()
                yield from self._forward_rows([_take_collected_rows(collector, level, Tape())])

    def _join_rows(self, batch: RecordBatch, remaining_splits: IntArray) -> Iterator[RecordBatch]:
        """Join the innermost level that `batch` has, and then the others."""
        if not (pending := remaining_splits.find_nonzero()):
            yield batch
            return
        forced_starts = remaining_splits.mark_run_starts().take(pending)
        parts = read_parts(batch.take(pending), forced_starts, self._context)
        parts = parts._replace(rows=pending.take(parts.rows))
        level = max(parts.level_counts.take(parts.level_counts.mark_run_starts().find_nonzero()), default=1)
        if (collector := self._collectors.get(level)) is None:
            collector = self._collectors[level] = GroupCollector(self._step, self._context)
        values = batch.values.put(parts.rows, parts.messages)
        rows = _Rows(values, batch.locations, remaining_splits, kernel.make_range(0, len(batch)))
        is_current = parts.level_counts.is_equal(level)
        unchanged = kernel.concatenate_arrays([remaining_splits.find_zeros(), parts.rows.take(is_current.find_zeros())])
        groups, first_rows, held = collector.separate_complete_runs(parts.take(is_current.find_nonzero()))
        ready = _merge_rows([rows.take(unchanged), _combine_rows(groups, rows.take(first_rows), level)])
        start = 0
        for run in iter_part_runs(held, batch.locations):
            collector.add_run(run, remaining_splits[run.row])
            if collector.is_output_full:
                stop = bisect_left(ready.positions, run.row)
                earlier = ready.take(kernel.make_range(start, stop))
                yield from self._forward_rows([earlier, _take_collected_rows(collector, level, Tape())])
                start = stop
        rest = ready.take(kernel.make_range(start, len(ready.values)))
        yield from self._forward_rows([rest, _take_collected_rows(collector, level, values.tape)])

    def _forward_rows(self, pieces: Sequence[_Rows]) -> Iterator[RecordBatch]:
        rows = _merge_rows(pieces)
        return self._join_rows(RecordBatch(rows.values, rows.locations), rows.remaining_splits)


def _combine_rows(groups: Groups, first_parts: _Rows, level: int) -> _Rows:
    records, split_counts = combine_groups(groups)
    remaining = first_parts.remaining_splits - split_counts if level > 1 else kernel.fill_array(0, len(records))
    return first_parts._replace(values=records, remaining_splits=remaining)


def _take_collected_rows(collector: GroupCollector, level: int, tape: Tape) -> _Rows:
    groups, locations, remaining_splits, positions = collector.take_closed_groups(tape)
    return _combine_rows(groups, _Rows(groups.messages, locations, remaining_splits, positions), level)


def _merge_rows(pieces: Sequence[_Rows]) -> _Rows:
    """Return the rows of all `pieces`, sorted by position."""
    traces = [trace for piece in pieces for trace in piece.locations.traces or ()]
    rows = _Rows(
        concatenate_columns([piece.values for piece in pieces]),
        Locations(kernel.concatenate_arrays([piece.locations.origins for piece in pieces]), traces or None),
        kernel.concatenate_arrays([piece.remaining_splits for piece in pieces]),
        kernel.concatenate_arrays([piece.positions for piece in pieces]),
    )
    return rows.take(kernel.sort_indices(rows.positions))
