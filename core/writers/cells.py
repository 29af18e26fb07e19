"""Table rows in a sparse form, whose size depends on the number of values and not on the number of columns."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.large_value import MAX_STORED_DEPTH
from splitwright.core.data.objects import build_key_table, summarize_keys
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import KIND_ANY, KIND_NULL, KIND_OBJECT
from splitwright.core.writers.chunks import Buffer


class Cells(NamedTuple):
    """The non-null values of consecutive rows, in row order.

    With the columns `a` and `b`, the rows `{"b":1}` and `{"a":2,"b":null}` have the values `1` and `2`, the row indices
    `[0, 1]` and the column indices `[1, 0]`.
    """

    values: Column
    row_indices: IntArray
    column_indices: IntArray
    row_count: int
    column_count: int

    @classmethod
    def from_rows(cls, rows: Column, column_indices: Mapping[str, int]) -> "Cells":
        """`rows` are objects in memory. A member whose name is not in `column_indices` is omitted."""
        tape = rows.tape
        nodes, row_indices = kernel.explode(tape, rows.nodes, KIND_OBJECT)
        numbers_by_key = {key.key: column_indices.get(key.name, -1) + 1 for key in summarize_keys(rows)}
        column_numbers = build_key_table(tape, numbers_by_key).take(kernel.get_keys(tape, nodes))
        cells = cls(Column(tape, nodes), row_indices, column_numbers - 1, len(rows), len(column_indices))
        kept = cells.values.match(KIND_ANY & ~KIND_NULL).select(column_numbers, 0).find_nonzero()
        return cells if len(kept) == len(nodes) else cells.take(kept)

    def take(self, indices: IntArray) -> "Cells":
        return self._replace(
            values=self.values.take(indices),
            row_indices=self.row_indices.take(indices),
            column_indices=self.column_indices.take(indices),
        )

    def sort_within_rows(self) -> "Cells":
        """Order the cells of each row by column."""
        by_column = kernel.sort_by_group(self.column_indices, self.column_count)[0]
        return self.take(by_column.take(kernel.sort_by_group(self.row_indices.take(by_column), self.row_count)[0]))

    def split_by_column(self) -> list[tuple[int, Column]]:
        """Return the index and the values of each column that has any value."""
        groups = self.column_indices.group_indices(self.column_count)
        return [(index, self.values.take(cell_indices)) for index, cell_indices in groups]


def parse_rows(block: Buffer) -> Column:
    """Parse a block of JSON Lines that has an object on each line."""
    tape = Tape()
    parsed = kernel.parse_documents(tape, memoryview(block), MAX_STORED_DEPTH)
    if parsed.error:
        raise ValueError(f"A spooled row is not valid JSON at offset {parsed.error_offset}.")
    return Column(tape, parsed.nodes)


def find_column_keys(rows: Column, columns: Iterable[str]) -> IntArray:
    """Return the key id of each column, or NO_KEY for a column that no row has."""
    return IntArray(map(rows.tape.keys.find_id, columns))
