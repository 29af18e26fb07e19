"""Writes an XLSX workbook with one sheet per output."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from string import ascii_uppercase
from typing import IO

from splitwright.core.data.column import Column
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_STRING
from splitwright.core.naming import format_count
from splitwright.core.steps.map.value_types import TIME_TYPES
from splitwright.core.writers.base import WriterOptions
from splitwright.core.writers.cells import Cells, parse_rows
from splitwright.core.writers.chunks import Chunk
from splitwright.core.writers.column_types import ColumnType, DataType
from splitwright.core.writers.names import SHEET_NAME_RULE, sanitize_names, select_renamed
from splitwright.core.writers.sheet_cells import (
    StyledCells,
    build_header,
    check_cell_lengths,
    make_limit_error,
    style_cells,
)
from splitwright.core.writers.spooled_table import SpooledTable
from splitwright.core.writers.spooling import SpoolEncoder, SpoolingWriter
from splitwright.core.writers.workbook import ZIP64_THRESHOLD_BYTES, Sheet, write_workbook

MAX_ROWS = 1_048_575
"""Excluding the header."""

_DEFAULT_SHEET_NAME = "Sheet1"
_WIDTH_SAMPLE_ROWS = 200
_TIME_WIDTHS = {DataType.DATE: len("2026-01-31"), DataType.TIMESTAMP: len("2026-01-31 12:00:00.000 UTC")}
_MAX_EXPANSION = 20
"""An upper bound for the size of a row's XML divided by that of its JSON."""


class XlsxWriter(SpoolingWriter):
    encoder = SpoolEncoder(check_cell_lengths)
    format_name = "XLSX"
    max_columns = 16_384
    table_noun = "sheets"

    def __init__(self, file: IO[bytes], options: WriterOptions) -> None:
        super().__init__(file, options._replace(table=_DEFAULT_SHEET_NAME))
        self._text_number_count = self._text_time_count = 0

    def _infer_types(self, table: SpooledTable, declared_types: Mapping[str, str]) -> Mapping[str, ColumnType]:
        """A cell has its own type, so only dates and timestamps need to be declared."""
        return {name: ColumnType(DataType(kind)) for name, kind in declared_types.items() if kind in TIME_TYPES}

    def append_rows(self, table: SpooledTable, chunk: Chunk) -> None:
        super().append_rows(table, chunk)
        if table.row_count > MAX_ROWS:
            raise make_limit_error(f"{MAX_ROWS:,} rows below its header", "this run has more")

    def _build_file(self, tables: Mapping[str, SpooledTable]) -> list[str]:
        names = sanitize_names(tables, SHEET_NAME_RULE) if self._options.output_name is None else {}
        self.renamed = select_renamed(names)
        sheets = [
            Sheet(
                names.get(name, _DEFAULT_SHEET_NAME),
                _measure_column_widths(table),
                _render_rows(table, self._iter_styled_cells(table)),
                self._needs_zip64(table),
                _format_dimension(table),
            )
            for name, table in tables.items()
        ]
        with self._open_build_path() as path, path.open("wb") as file:
            write_workbook(file, sheets)
        warnings = [
            (self._text_number_count, "number", "went in as text, since a spreadsheet would have changed the value."),
            (
                self._text_time_count,
                "date",
                "went in as text, since a date cell holds only whole milliseconds from March 1900 to 9999.",
            ),
        ]
        return [f"{format_count(count, noun)} {predicate}" for count, noun, predicate in warnings if count]

    def _iter_styled_cells(self, table: SpooledTable) -> Iterator[StyledCells]:
        for styled, _ in self._map_blocks(table, _create_styler(table)):
            self._text_number_count += styled.text_number_count
            self._text_time_count += styled.text_time_count
            yield styled

    def _needs_zip64(self, table: SpooledTable) -> bool:
        """A sheet that could be too large is rendered once more, to measure it."""
        if table.size * _MAX_EXPANSION <= ZIP64_THRESHOLD_BYTES:
            return False
        size = 0
        for xml in _render_rows(table, map(_create_styler(table), map(parse_rows, table.iter_blocks()))):
            size += len(xml)
            self._options.on_progress(0)  # This lets the caller cancel the run.
        return size > ZIP64_THRESHOLD_BYTES


def _create_styler(table: SpooledTable) -> Callable[[Column], StyledCells]:
    is_time_column = IntArray(name in table.types for name in table.columns)
    column_indices = _index_columns(table)
    return lambda rows: style_cells(is_time_column, Cells.from_rows(rows, column_indices))


def _index_columns(table: SpooledTable) -> dict[str, int]:
    return {name: index for index, name in enumerate(table.columns)}


def _render_rows(table: SpooledTable, slices: Iterable[StyledCells]) -> Iterator[bytearray]:
    yield build_header(table.columns).render(1)
    first_row = 2
    for styled in slices:
        yield styled.render(first_row)
        first_row += styled.cells.row_count


def _measure_column_widths(table: SpooledTable) -> list[int]:
    """Return a width for each column that fits its header and its first rows, within limits."""
    # A date that does not fit its column is shown as ####.
    time_widths = {name: _TIME_WIDTHS[data_type] for name, (data_type, _) in table.types.items()}
    widths = [max(len(name), time_widths.get(name, 0)) for name in table.columns]
    remaining_rows = _WIDTH_SAMPLE_ROWS
    for block in table.iter_blocks():
        cells = Cells.from_rows(parse_rows(block), _index_columns(table))
        for index, width in _iter_cell_widths(cells, remaining_rows):
            widths[index] = max(widths[index], width)
        if (remaining_rows := remaining_rows - cells.row_count) <= 0:
            break
    return [min(max(width, 8), 48) + 2 for width in widths]


def _iter_cell_widths(cells: Cells, row_count: int) -> Iterator[tuple[int, int]]:
    """Yield the column index and the approximate text length of each cell in the first `row_count` rows."""
    values = cells.values.slice(0, bisect_left(cells.row_indices, row_count))
    lengths = values.measure_sizes() - values.match(KIND_STRING).select(len('""'), 0)
    return zip(cells.column_indices.slice(0, len(values)), lengths, strict=True)


def _format_column_letters(index: int) -> str:
    """Return A for 0, Z for 25 and AA for 26."""
    quotient, remainder = divmod(index, len(ascii_uppercase))
    return (_format_column_letters(quotient - 1) if quotient else "") + ascii_uppercase[remainder]


def _format_dimension(table: SpooledTable) -> str:
    return f"A1:{_format_column_letters(len(table.columns) - 1)}{table.row_count + 1}" if table.columns else "A1"
