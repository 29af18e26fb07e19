"""Finding the header of CSV, and its delimiter, in the first lines."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count, pairwise
from typing import NamedTuple

DELIMITERS = ("\t", ";", "|", ",")
"""In order of preference: a comma is the most likely to be part of a cell."""
MAX_HEAD_LINE_COUNT = 100
_MAX_HEAD_ROW_COUNT = 12
_NUMERIC_CELL = re.compile(r"\W*+\d[\W\dTZ]*+")
"""A number, an amount, a date or a time."""


class Row(NamedTuple):
    cells: list[str]
    lines: range

    @property
    def filled_count(self) -> int:
        return sum(1 for cell in self.cells if cell.strip())

    @property
    def used_width(self) -> int:
        """The number of cells without the empty ones at the end."""
        return max((number for number, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


class Header(NamedTuple):
    keys: list[str]
    """Empty if the header is not valid CSV."""
    line_count: int
    delimiter: str
    has_padding: bool = False
    """A space follows each delimiter, and is not part of the cell."""
    title_line_count: int = 0
    """If this row appears to be a title, the number of lines above the real header."""


def find_header(lines: Sequence[str], delimiters: Sequence[str], *, is_complete: bool) -> Header | None:
    """Return the header that starts at the first line, or None if that depends on lines after `lines`."""
    rows_by_delimiter = {delimiter: [*_iter_first_rows(lines, delimiter)] for delimiter in delimiters}
    delimiter = max(delimiters, key=lambda delimiter: _score_delimiter(delimiter, rows_by_delimiter[delimiter]))
    rows = rows_by_delimiter[delimiter]
    is_certain = len(rows) > 1 and rows[0].filled_count > 1 and len(rows[0].cells) == len(rows[1].cells)
    # A pipe's first records need not wait for more lines, unless those could give another delimiter a second row.
    if not (is_complete or (is_certain and all(len(rows) != 1 for rows in rows_by_delimiter.values()))):
        return None
    if not rows:
        return Header([], 0, delimiter)
    cells, header_lines = rows[0]
    has_padding = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
    if has_padding:
        cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    title_line_count = 0 if is_certain else _count_title_lines(rows_by_delimiter, delimiter)
    # A padded title with several cells may also follow titles with one cell.
    remaining_rows = [row for row in rows if row.lines.start >= title_line_count]
    padded_line_count = _count_padded_title_lines(remaining_rows)
    if padded_line_count is None and not (is_complete or len(rows) == _MAX_HEAD_ROW_COUNT):
        return None
    title_line_count = padded_line_count or title_line_count
    return Header(_make_keys([*map(str.strip, cells)]), header_lines.stop, delimiter, has_padding, title_line_count)


def _iter_first_rows(lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    """Yield the first rows that are not empty, up to any error."""
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    start = row_count = 0
    with suppress(csv.Error):
        for cells in reader:
            row, start = Row(cells, range(start, reader.line_num)), reader.line_num
            if row.filled_count:
                yield row
                if (row_count := row_count + 1) == _MAX_HEAD_ROW_COUNT:
                    return


def _score_delimiter(delimiter: str, rows: Sequence[Row]) -> tuple[bool, int, bool]:
    """Prefer a delimiter that divides the header and the next row alike, and then the one that gives most columns."""
    widths = [len(row.cells) for row in rows[:2]] or [0]
    return widths[-1] == widths[0] > 1, widths[0], widths[0] <= 1 and delimiter == ","


def _count_title_lines(rows_by_delimiter: Mapping[str, Sequence[Row]], delimiter: str) -> int:
    """Return the number of lines before the first row with several cells, if the rows above it have only one."""
    for rows in filter(None, rows_by_delimiter.values()):
        index = next((index for index, row in enumerate(rows) if row.filled_count > 1), 0)
        # One cell of a single column may contain a delimiter, so a table needs a second row of the same width.
        is_table = len({len(row.cells) for row in rows[index : index + 2]}) == 1 and len(rows) > index + 1
        header = rows_by_delimiter[delimiter][0]
        if index and (is_table or (index == 1 and header.filled_count == 1)):
            return rows[index].lines.start
    return 0


def _count_padded_title_lines(rows: Sequence[Row]) -> int | None:
    """Return the number of lines above the header if `rows` start with a title such as `Account:,123,,`, or else 0.

    Return None if that depends on later rows. A header may also end in empty cells, so a title requires a wider row
    of distinct names below it, and evidence from the cells' contents.
    """
    if not rows or rows[0].used_width == len(rows[0].cells):
        return 0
    title = [cell.strip() for cell in rows[0].cells if cell.strip()]
    has_label = any(label.endswith(":") and not value.endswith(":") for label, value in pairwise(title))
    has_value = has_label or any(map(_is_numeric, title))
    title_width = rows[0].used_width
    for row, next_row in zip(rows[1:], [*rows[2:], None], strict=False):
        names = [cell.strip() for cell in row.cells if cell.strip()]
        if len(names) > title_width and len({*names}) == len(names) and not any(map(_is_numeric, names)):
            if next_row is None:
                return None
            # Without a value in the title, only a column that it does not name can show that `row` is no record.
            cell_pairs = [*zip(row.cells, next_row.cells, strict=False)][0 if has_value else title_width :]
            has_numeric_column = any(name.strip() and _is_numeric(cell) for name, cell in cell_pairs)
            return row.lines.start if has_label or has_numeric_column else 0
        if not has_value or row.used_width == len(row.cells):
            return 0
        title_width = max(title_width, row.used_width)
    return None


def _is_numeric(cell: str) -> bool:
    return _NUMERIC_CELL.fullmatch(cell) is not None


def _make_keys(header: Sequence[str]) -> list[str]:
    """`["a", "", "a"]` gives `["a", "column_2", "a_2"]`. A generated key never takes a name that the header has."""
    names = {*header}
    keys: dict[str, None] = {}
    suffixes: dict[str, Iterator[int]] = {}
    for number, cell in enumerate(header, 1):
        key = name = cell or f"column_{number}"
        while key in keys or (key != cell and key in names):
            key = f"{name}_{next(suffixes.setdefault(name, count(2)))}"
        keys[key] = None
    return [*keys]
