"""Encoded outputs, and the grouping of a batch's rows by the named output that they belong to."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.kernel import IntArray
from splitwright.core.writers.output_schema import OutputSchema

Buffer = bytes | bytearray | memoryview


class Chunk(NamedTuple):
    """Encoded outputs. Any thread encodes chunks, and one writer receives them in order."""

    data: Buffer
    name: str | None = None
    """The named output that the data belongs to."""
    row_count: int = 0
    """In a table format, the number of rows in `data`."""
    schema: OutputSchema | None = None
    """In a table format, a schema that has all the columns of these rows."""
    columns: tuple[str, ...] = ()
    """In CSV, the column of each cell in `data`."""
    guarded_count: int = 0
    """In CSV, the number of formulas that received an apostrophe."""
    parts: Sequence["Chunk"] = ()
    """For named or numbered outputs, the chunks that this one carries instead of data. Passing each between threads
    separately would cost more than encoding it."""
    starts_file: bool = False
    """For numbered outputs, whether the next file starts here."""

    @property
    def size(self) -> int:
        return len(self.data) + sum(len(part.data) for part in self.parts)


def combine_parts(parts: Sequence[Chunk], guarded_count: int = 0) -> Chunk:
    """Return a chunk that carries `parts`. If outputs have no names, there is only one part, which is returned."""
    if parts[0].name is None:
        (part,) = parts
        return part._replace(guarded_count=guarded_count) if guarded_count else part
    return Chunk(b"", guarded_count=guarded_count, parts=parts)


class OutputGroups(NamedTuple):
    """The rows of a batch, sorted by output name, so that one kernel call can render those of all names."""

    values: Column
    names: Sequence[str | None]
    """In order of first appearance. If outputs have no names, the only name is None."""
    offsets: list[int]
    """The first row of each name, and then the number of rows."""

    @classmethod
    def from_batch(cls, batch: RecordBatch) -> "OutputGroups":
        if batch.output_names is None:
            return cls(batch.values, [None], [0, len(batch)])
        if len(batch.output_names.names) == 1:
            return cls(batch.values, batch.output_names.names, [0, len(batch)])
        groups = batch.output_names.group_rows()
        rows = [rows for _, rows in groups]
        values = batch.values.take(kernel.concatenate_arrays(rows))
        return cls(values, [name for name, _ in groups], IntArray(map(len, rows)).accumulate().tolist())

    def iter_ranges(self, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """Divide the rows from `start` to `stop` by group. Yield each group's index, and its start and stop."""
        group = bisect_right(self.offsets, start) - 1
        for end in self.offsets[group + 1 : bisect_right(self.offsets, stop - 1)]:
            yield group, start, end
            group, start = group + 1, end
        yield group, start, stop

    def split_rendered(self, data: bytearray, ends: IntArray, first_row: int) -> list[tuple[int, Buffer, int]]:
        """Return each group's index, bytes and row count. `data` has the rows from `first_row` on, which end at `ends`.

        With the offsets `[0, 2, 3]`, `a,b,c,` gives `[(0, b"a,b,", 2), (1, b"c,", 1)]`.
        """
        if len(self.names) == 1:
            return [(0, data, len(ends))]
        view, offset = memoryview(data), 0
        return [
            (group, view[offset : (offset := ends[stop - first_row - 1])], stop - start)
            for group, start, stop in self.iter_ranges(first_row, first_row + len(ends))
        ]
