"""Grouping consecutive items into batches with a limit on their count and on their size in bytes."""

from collections.abc import Iterator, Sequence

import msgspec

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column, concatenate_columns
from splitwright.core.data.containers import Chunk, build_arrays, concatenate_arrays, map_chunks, number_runs
from splitwright.core.data.locations import Locations, Trace
from splitwright.core.data.objects import build_objects
from splitwright.core.engine.operator import Fault, StepContext
from splitwright.core.engine.report import Cause
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import KIND_CONTAINER

_NO_LIMIT = 1 << 62


class _OpenBatch(msgspec.Struct):
    """The items of a batch that later input may extend. They are copied, so that their blocks can be released."""

    group_id: int
    locations: Locations
    wrapper: Column | None
    traces: list[Trace] | None
    tape: Tape
    pieces: list[Column] = []
    item_count: int = 0
    size: int = 0


class Batcher:
    """Batches are filled greedily. A payload is `[items]`, or with `wrap_key` an object with them under that key."""

    def __init__(
        self,
        context: StepContext,
        max_count: int | None,
        max_bytes: int | None,
        wrap_key: str | None,
        *,
        unwraps: bool = False,
        spreads: bool = False,
    ) -> None:
        """With `unwraps`, `max_count` is 1, and the item takes the place of its list.

        With `spreads`, a payload has the children of each item that is an array or an object, instead of the item.
        """
        self._context = context
        self._max_count = max_count or _NO_LIMIT
        self._max_bytes = max_bytes
        self._wrap_key = wrap_key
        self._unwraps = unwraps
        self._spreads = spreads
        self._open: _OpenBatch | None = None

    @property
    def has_open_batch(self) -> bool:
        return self._open is not None

    def add(
        self, items: RecordBatch, group_ids: IntArray, wrappers: Column | None = None, *, closes: bool = False
    ) -> Iterator[RecordBatch]:
        """Add items, and yield the batches that are complete. With `closes`, the last batch is complete too.

        A batch never mixes `group_ids`. `wrappers` has, for each item, the fields that precede `wrap_key`.
        """
        sizes = max_sizes = None
        originals = items
        if self._spreads:
            items = RecordBatch(_list_values(items.values), items.locations)
        if self._max_bytes:
            # Each item is counted with one comma, so the limit allows for one comma more than is written.
            sizes = items.values.measure_sizes() + (1 - len("[]") if self._spreads else 1)
            max_sizes = kernel.fill_array(self._max_bytes + 1, len(items)) - self._measure_overhead(
                items.values, wrappers
            )
            rows = self._reject_oversized(originals, sizes - max_sizes)
            items, group_ids, sizes, max_sizes = (
                items.take(rows),
                group_ids.take(rows),
                sizes.take(rows),
                max_sizes.take(rows),
            )
            wrappers = wrappers and wrappers.take(rows)
        if self._open and items and self._open.group_id != group_ids[0]:
            yield from self.close()
        open_count, open_size = (self._open.item_count, self._open.size) if self._open else (0, 0)
        forced_starts = group_ids.mark_run_starts().put(*[IntArray([0])] * 2) if items else group_ids
        starts = kernel.mark_batch_starts(forced_starts, self._max_count, sizes, max_sizes, open_count, open_size)
        first_rows = starts.find_nonzero()
        start = first_rows[0] if first_rows else len(items)
        stop = len(items)
        if first_rows and not closes and stop - first_rows[-1] < self._max_count:
            stop, first_rows = first_rows[-1], first_rows.slice(0, len(first_rows) - 1)
        self._extend_open_batch(items, sizes, 0, start)
        if self._open and (closes or start < len(items) or self._open.item_count == self._max_count):
            yield from self.close()
        payloads = self._build_payloads(
            items.values.slice(start, stop),
            number_runs(starts.slice(start, stop)),
            len(first_rows),
            wrappers and wrappers.take(first_rows),
        )
        locations = items.locations.take(first_rows)
        if traces := items.locations.traces:
            bounds = zip(first_rows, [*first_rows, stop][1:], strict=True)
            locations = Locations(
                locations.origins, [_merge_traces(traces[first:end]) for first, end in bounds], locations.record_hashes
            )
        if stop < len(items):
            tape, first_location = Tape(), items.locations.take(IntArray([stop])).detach()
            wrapper = wrappers and wrappers.slice(stop, stop + 1).copy_to(tape)
            self._open = _OpenBatch(group_ids[stop], first_location, wrapper, [] if traces else None, tape)
            self._extend_open_batch(items, sizes, stop, len(items))
        yield RecordBatch(payloads, locations.drop_whole_input())

    def close(self) -> Iterator[RecordBatch]:
        """Yield the open batch, if there is one."""
        if batch := self._open:
            self._open = None
            items = concatenate_columns(batch.pieces)
            payload = self._build_payloads(items, kernel.fill_array(0, len(items)), 1, batch.wrapper)
            traces = batch.traces and [_merge_traces(batch.traces)]
            yield RecordBatch(payload, Locations(batch.locations.origins, traces, batch.locations.record_hashes))

    def _extend_open_batch(self, items: RecordBatch, sizes: IntArray | None, start: int, stop: int) -> None:
        if (batch := self._open) and start < stop:
            batch.pieces.append(items.values.slice(start, stop).copy_to(batch.tape))
            batch.item_count += stop - start
            batch.size += sizes.slice(start, stop).sum() if sizes else 0
            if batch.traces is not None:
                batch.traces += (items.locations.traces or [])[start:stop]

    def _build_payloads(self, items: Column, batch_rows: IntArray, batch_count: int, wrappers: Column | None) -> Column:
        build_lists = concatenate_arrays if self._spreads else build_arrays
        payloads = items if self._unwraps else build_lists(items, batch_rows, batch_count)
        if self._wrap_key is None:
            return payloads
        return build_objects([*([] if wrappers is None else [(None, wrappers)]), (self._wrap_key, payloads)])

    def _measure_overhead(self, items: Column, wrappers: Column | None) -> IntArray:
        """Return, for each item, the size of its payload without any item."""
        nulls = items.fill_constant(b"[null]") if self._spreads else items.fill_null()
        return self._build_payloads(
            nulls, kernel.make_range(0, len(items)), len(items), wrappers
        ).measure_sizes() - len("null")

    def _reject_oversized(self, items: RecordBatch, excess_sizes: IntArray) -> IntArray:
        """Reject the items that exceed the limit on their own, and return the other rows."""
        is_oversized, limit = excess_sizes.is_greater(0), self._max_bytes or 0
        faults = {
            row: Fault(
                f"A batch with only this item is {limit + excess_sizes[row]:,} bytes, which exceeds max_bytes={limit}.",
                Cause.TOO_LARGE,
            )
            for row in is_oversized.find_nonzero()
        }
        self._context.reject(faults, items.values, items.locations)
        return is_oversized.find_zeros()


def _list_values(items: Column) -> Column:
    """Return an array of each container's children. Any other value, and an empty container, gives an array of one."""

    def list_chunk(chunk: Chunk) -> Column:
        children = chunk.explode(KIND_CONTAINER, kernel.fill_array(1, len(chunk.rows)))
        return children.build_arrays(children.values)

    return map_chunks(items, KIND_CONTAINER, list_chunk)


def _merge_traces(traces: Sequence[Trace]) -> Trace:
    """Return the first trace, extended to the last item that is in the same list."""
    first = traces[0]
    same_list = (
        trace
        for trace in reversed(traces)
        if trace.split_input is first.split_input and trace.first[:-1] == first.first[:-1]
    )
    return first._replace(last=next(same_list).last)
