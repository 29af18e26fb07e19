"""The engine's one record batch type."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import iter_children
from splitwright.core.data.locations import Locations, Trace
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY


class OutputNames(NamedTuple):
    """The named output of each record."""

    codes: IntArray
    """For each row, an index into `names`."""
    names: Sequence[str]
    list_columns: frozenset[str] = frozenset()
    """The columns that these rows lack because their lists became child tables."""

    @classmethod
    def repeat(cls, name: str, row_count: int, list_columns: frozenset[str]) -> "OutputNames":
        return cls(kernel.fill_array(0, row_count), [name], list_columns)

    def take(self, rows: IntArray) -> "OutputNames":
        return OutputNames(self.codes.take(rows), self.names, self.list_columns)

    def group_rows(self) -> list[tuple[str, IntArray]]:
        """Return each name that occurs with its rows, in order of first appearance."""
        return [(self.names[code], rows) for code, rows in self.codes.group_indices(len(self.names))]

    def tolist(self) -> list[str]:
        return [self.names[code] for code in self.codes]


class RecordBatch(msgspec.Struct, eq=False):
    """The records that pass from one step to the next together. No value is missing."""

    values: Column
    locations: Locations
    output_names: OutputNames | None = None
    output_starts: IntArray | None = None
    """For table rows from the pipeline, the first row of each output that starts in this batch."""
    iter_whole_rows: Callable[[IntArray], Iterator[Column]] | None = None
    """If `values` lack columns that the next step does not read: yields the given rows with all columns, in slices."""

    def __len__(self) -> int:
        return len(self.values.nodes)

    def take(self, rows: IntArray) -> "RecordBatch":
        names = self.output_names and self.output_names.take(rows)
        return RecordBatch(self.values.take(rows), self.locations.take(rows), names)

    def filter(self, mask: IntArray) -> "RecordBatch":
        """Return the rows that `mask` selects."""
        rows = mask.find_nonzero()
        return self if len(rows) == len(self) else self.take(rows)

    def iter_array_elements(self) -> Iterator["RecordBatch"]:
        """Replace each record that is an array with its elements."""
        return (elements for elements, _ in self.iter_indexed_elements())

    def iter_indexed_elements(self) -> Iterator[tuple["RecordBatch", IntArray]]:
        """As `iter_array_elements`, with the row of this batch that each element came from."""
        if not self.values.has(KIND_ARRAY):
            yield self, kernel.make_range(0, len(self))
            return
        for children in iter_children(self.values, KIND_ARRAY, self.values.match(KIND_ANY & ~KIND_ARRAY)):
            rows = children.get_source_rows()
            names = self.output_names and self.output_names.take(rows)
            yield RecordBatch(children.values, self.locations.enter_children(children), names), rows

    def iter_unnested(self) -> Iterator["RecordBatch"]:
        """Replace each record that is an array with its elements, at any depth."""
        if not self.values.has(KIND_ARRAY):
            yield self
            return
        for batch in self.iter_array_elements():
            if (traces := batch.locations.traces) and not traces[0].split_input:
                batch.locations = Locations(batch.locations.origins, [*map(Trace, batch.values.get_texts())])
            yield from batch.iter_unnested()
