"""Operations on the children of arrays and objects. They take constant memory for a container of any size."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column, concatenate_columns
from splitwright.core.data.large_value import LargeValue, LargeValueWriter, Spool
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_CONTAINER

MAX_SLICE_NODES = 3 << 17
"""The number of nodes that one slice of rows may add to a tape."""


class Chunk(NamedTuple):
    """Consecutive rows of a column, or some consecutive children of one row that is too large to load."""

    containers: Column
    rows: IntArray
    """The row of the original column that each container belongs to."""
    first_index: int = 0
    """The number of children in the earlier chunks of the same container."""
    is_last: bool = True
    """No later chunk continues the last container."""

    def explode(self, kinds: int, keep: IntArray | None = None) -> "Children":
        """Return the children of the containers of `kinds`. A childless row in the mask `keep` gives its own value."""
        nodes, parent_rows = kernel.explode(self.containers.tape, self.containers.nodes, kinds, keep)
        return Children(Column(self.containers.tape, nodes), parent_rows, self)


class Children(NamedTuple):
    values: Column
    parent_rows: IntArray
    """The row of `chunk.containers` that each value came from."""
    chunk: Chunk

    def get_source_rows(self) -> IntArray:
        """Return the row of the original column that each value came from."""
        return self.chunk.rows.take(self.parent_rows)

    def get_indices(self) -> IntArray:
        """Return each child's index in its container."""
        indices = self.parent_rows.index_within_runs()
        return indices + self.chunk.first_index if self.chunk.first_index else indices

    def match_children(self) -> IntArray:
        """Return the mask of the values that are children, as opposed to rows that `keep` passed through."""
        return self.values.nodes.is_equal(self.chunk.containers.nodes.take(self.parent_rows)).is_equal(0)

    def build_arrays(self, values: Column) -> Column:
        """Return an array for each container, with `values` in place of its children. Missing values are omitted."""
        return build_arrays(values, self.parent_rows, len(self.chunk.containers))

    def build_objects(self, values: Column) -> Column:
        """As `build_arrays`, for the members of objects. Each value gets the key of the member that it replaces."""
        members = self.values.copy_to(values.tape)
        keys = kernel.get_keys(values.tape, members.nodes)
        return Column(
            values.tape, kernel.implode(values.tape, values.nodes, self.parent_rows, len(self.chunk.rows), keys)
        )


def build_arrays(values: Column, parent_rows: IntArray, row_count: int) -> Column:
    """`1`, `2`, `3` with `parent_rows=[0, 0, 2]` and `row_count=3` give `[1,2]`, `[]`, `[3]`."""
    return Column(values.tape, kernel.implode(values.tape, values.nodes, parent_rows, row_count, None))


def wrap_in_arrays(values: Column) -> Column:
    """Return `[value]` for each row, or `[]` where it is missing."""
    return build_arrays(values, kernel.make_range(0, len(values)), len(values))


def count_children(containers: Column) -> IntArray:
    counts = kernel.count_children(containers.tape, containers.nodes)
    if containers.tape.external_values and (large := dict(containers.iter_large_values(KIND_CONTAINER))):
        return counts.put(IntArray(large), IntArray(value.child_count for value in large.values()))
    return counts


def iter_chunks(containers: Column, kinds: int) -> Iterator[Chunk]:
    """Divide a column into chunks, in order. A container of `kinds` may be spread over several."""
    start = 0
    for row, value in containers.iter_large_values(kinds):
        if start < row:
            yield Chunk(containers.slice(start, row), kernel.make_range(start, row))
        yield from _iter_large_chunks(value, row)
        start = row + 1
    if start < (stop := len(containers)):
        yield Chunk(containers.slice(start, stop) if start else containers, kernel.make_range(start, stop))


def _iter_large_chunks(value: LargeValue, row: int) -> Iterator[Chunk]:
    first_index = 0
    for chunk, (tape, node) in zip(value.chunks, value.iter_loaded_chunks(), strict=True):
        is_last = first_index + chunk.child_count == value.child_count
        yield Chunk(Column(tape, IntArray([node])), IntArray([row]), first_index, is_last)
        first_index += chunk.child_count


def iter_children(containers: Column, kinds: int, keep: IntArray | None = None) -> Iterator[Children]:
    """Yield the children of the containers of `kinds`, in order and in batches of a bounded size."""
    for chunk in iter_chunks(containers, kinds):
        # Many rows can share one container, so even a small block can have billions of children.
        counts = kernel.count_children(chunk.containers.tape, chunk.containers.nodes)
        for start, stop, part in iter_slices(chunk.containers, counts):
            sliced = chunk if part is chunk.containers else Chunk(part, chunk.rows.slice(start, stop))
            yield sliced.explode(kinds, None if keep is None else keep.take(sliced.rows))


def iter_slices(
    column: Column, weights: IntArray, max_weight: int = MAX_SLICE_NODES
) -> Iterator[tuple[int, int, Column]]:
    """Divide the rows into slices whose weights total at most `max_weight`, or that have one row.

    Yield each slice's start, stop and values. If there are several slices, each is on a new tape, so that the nodes
    that are built from one slice are released before the next.
    """
    if (row_count := len(column)) == 1 or weights.sum() <= max_weight:
        yield 0, row_count, column
        return
    totals, start = weights.accumulate(), 0
    while start < row_count:
        stop = max(bisect_right(totals, totals[start] + max_weight) - 1, start + 1)
        yield start, stop, column.slice(start, stop).copy_to(Tape())
        start = stop


def map_chunks(
    containers: Column, kinds: int, transform: Callable[[Chunk], Column], cache_key: Hashable = None
) -> Column:
    """Apply `transform` to each chunk, in order. It returns one value for each container of the chunk.

    The results for a container that spans several chunks are concatenated, so they must be containers of one kind.
    With a `cache_key`, that concatenation is computed only once, and `transform` must have no side effect.
    """
    results, start = [], 0
    for row, value in containers.iter_large_values(kinds):
        if start < row:
            results.append(transform(Chunk(containers.slice(start, row), kernel.make_range(start, row))))
        if (result := value.cache.get(cache_key)) is None:
            result = concatenate_containers(map(transform, _iter_large_chunks(value, row)), value.spool)
            if cache_key is not None:
                value.cache[cache_key] = result
        results.append(result)
        start = row + 1
    if not start:
        return transform(Chunk(containers, kernel.make_range(0, len(containers)))).copy_to(containers.tape)
    if start < len(containers):
        results.append(
            transform(Chunk(containers.slice(start, len(containers)), kernel.make_range(start, len(containers))))
        )
    return concatenate_columns([result.copy_to(containers.tape) for result in results])


def concatenate_containers(pieces: Iterable[Column], spool: Spool | None = None) -> Column:
    """Return one container with the children of all the containers in `pieces`. It is stored outside memory."""
    writer = LargeValueWriter(spool or Spool())
    for piece in pieces:
        for node in piece.nodes:
            writer.append(piece.tape, node)
    tape = Tape()
    return Column(tape, IntArray([writer.finish(tape)]))


def concatenate_arrays(arrays: Column, parent_rows: IntArray, row_count: int) -> Column:
    """`[1]`, `[2,3]`, `[4]` with `parent_rows=[0, 0, 1]` give `[1,2,3]`, `[4]`."""
    elements, rows = kernel.explode(arrays.tape, arrays.nodes, KIND_ARRAY)
    result = build_arrays(Column(arrays.tape, elements), parent_rows.take(rows), row_count)
    for parent_row, value in {parent_rows[row]: value for row, value in arrays.iter_large_values(KIND_ARRAY)}.items():
        pieces = arrays.take(parent_rows.is_equal(parent_row).find_nonzero())
        result = result.put(IntArray([parent_row]), concatenate_containers([pieces], value.spool).copy_to(arrays.tape))
    return result


def get_elements(arrays: Column, indices: IntArray) -> Column:
    """Return each array's element at the row's index, or missing. A negative index counts from the end."""
    result = Column(arrays.tape, kernel.get_elements(arrays.tape, arrays.nodes, indices))
    rows_by_chunk: dict[tuple[LargeValue, int], list[tuple[int, int]]] = {}
    for row, value in arrays.iter_large_values(KIND_ARRAY):
        if (starts := value.cache.get(get_elements)) is None:
            starts = value.cache[get_elements] = [0, *accumulate(chunk.child_count for chunk in value.chunks)]
        if -value.child_count <= (index := indices[row]) < value.child_count:
            chunk_index = bisect_right(starts, index % value.child_count) - 1
            rows_by_chunk.setdefault((value, chunk_index), []).append(
                (row, index % value.child_count - starts[chunk_index])
            )
    for (value, chunk_index), positions in rows_by_chunk.items():
        tape, node = value.load_chunk(value.chunks[chunk_index])
        rows, local_indices = map(IntArray, zip(*positions, strict=True))
        elements = Column(tape, kernel.get_elements(tape, kernel.fill_array(node, len(rows)), local_indices))
        result = result.put(rows, elements.copy_to(arrays.tape))
    return result


def group_elements(arrays: Column, group_size: int) -> Column:
    """With `group_size=2`, `[1,2,3]` gives `[[1,2],[3]]`."""
    remainder: list[Column] = []

    def group_chunk(chunk: Chunk) -> Column:
        children = chunk.explode(KIND_ARRAY)
        values = concatenate_columns([*remainder, children.values])
        parent_rows = kernel.fill_array(0, len(values)) if remainder else children.parent_rows
        remainder.clear()
        if not chunk.is_last:
            size = len(values) - len(values) % group_size
            remainder.append(values.slice(size, len(values)))
            values, parent_rows = values.slice(0, size), parent_rows.slice(0, size)
        starts = kernel.mark_batch_starts(parent_rows.mark_run_starts(), group_size)
        first_rows = starts.find_nonzero()
        groups = build_arrays(values, number_runs(starts), len(first_rows))
        return build_arrays(groups, parent_rows.take(first_rows), len(chunk.rows))

    return map_chunks(arrays, KIND_ARRAY, group_chunk)


def number_runs(run_starts: IntArray) -> IntArray:
    """Return each row's run, counted from 0: `[1, 0, 1]` gives `[0, 0, 1]`."""
    return run_starts.accumulate().slice(1, len(run_starts) + 1) - 1


def get_member_keys(members: Column) -> Column:
    """Return the key of each object member as a string, and missing for any other value."""
    return Column(
        members.tape, kernel.convert_keys_to_strings(members.tape, kernel.get_keys(members.tape, members.nodes))
    )


def wrap_in_objects(values: Column, members: Column) -> Column:
    """Return `{key: value}` for each row, with the key of the object member in the same row of `members`."""
    rows = kernel.make_range(0, len(values))
    return Children(members, rows, Chunk(members, rows)).build_objects(values)
