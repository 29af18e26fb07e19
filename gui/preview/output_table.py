"""The Table tab: the outputs as rows and columns."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Signal

from splitwright.core.data.column import Column
from splitwright.core.editor.columns import escape_lone_surrogates
from splitwright.core.editor.editing.literals import get_literal_type
from splitwright.core.steps import Rows, Tables
from splitwright.core.steps.tables.spec import KEY_COLUMNS
from splitwright.core.writers.csv_encoder import is_formula
from splitwright.gui.model.snapshots import Snapshot, TableRow
from splitwright.gui.widgets.grid import Cell, Grid, ScrollTarget

if TYPE_CHECKING:
    from splitwright.gui.preview.paging import FoundRow

_MAX_COMPARED_ROWS = 30
_MAX_COMPARED_COLUMNS = 200
_MAX_MEASURED_ROWS = 300
_MAX_KEY_FRACTION = 0.45
"""A related table is scrolled past its key columns if they take more of the view."""
_ID_HASH = re.compile(r"((?:\d+-){3})\d+")
_COLORS = {"number": "number", "boolean": "keyword", "null": "faint"}


def get_selected_text(grid: Grid) -> str:
    """Return the selection as clipboard text: one cell verbatim, or several as TSV with formulas escaped."""
    rows = grid.get_selected_cells()
    if [*map(len, rows)] == [1]:
        return rows[0][0].text
    table = io.StringIO()
    csv.writer(table, "excel-tab").writerows(map(_escape_formula, cells) for cells in rows)
    return table.getvalue().removesuffix("\r\n")


def _escape_formula(cell: Cell) -> str:
    return f"'{cell.text}" if cell.color == "text" and is_formula(cell.text) else cell.text


class OutputTable(Grid):
    end_reached = Signal()

    def __init__(self) -> None:
        super().__init__("Outputs")
        self.rows: Sequence[TableRow] = ()
        self.snapshot: Snapshot | None = None
        self.loaded_snapshot: Snapshot | None = None
        """`snapshot` without the rows that a search has appended."""
        self._output_numbers: dict[int, int] = {}
        """The number of each output that a search has appended, by its index in `snapshot.payloads`."""
        self._origins: Sequence[str] = ()
        self._saved_position: tuple[int, int, str] | None = None
        self.header.has_menus = True
        self.verticalScrollBar().valueChanged.connect(self._check_end_reached)

    def save_position(self, column: str) -> None:
        """Save the scroll position before an edit. The next snapshot restores it, and makes `column` current.

        If the edit adds exactly one column, that becomes current instead.
        """
        self._saved_position = (max(self.columnAt(0), 0), max(self.currentIndex().column(), 0), column)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self.snapshot = self.loaded_snapshot = snapshot
        self.rows, self._output_numbers = snapshot.rows, {}
        self.header.compact_names = KEY_COLUMNS if isinstance(snapshot.steps[-1], Tables) else ()
        headers = [column.name for column in snapshot.columns]
        clashing = {clash.column for step in snapshot.report.steps for clash in step.clashes}
        added_names = {*headers}.difference(self.headers) if self._saved_position else set()
        self.show_cells(headers, len(self.rows), self.get_cell, clashing, self._choose_scroll_target(snapshot, headers))
        self.set_row_labeler(self._get_row_label)
        if self._saved_position:
            (_, current, name), self._saved_position = self._saved_position, None
            name = added_names.pop() if len(added_names) == 1 else name
            with QSignalBlocker(self):  # Suppress `row_selected`, since the user selected nothing.
                self.select_cell(0, headers.index(name) if name in headers else min(current, len(headers) - 1))
            self.clearSelection()

    def _choose_scroll_target(self, snapshot: Snapshot, headers: Sequence[str]) -> ScrollTarget | None:
        """Return None to keep the scroll offset."""
        step = snapshot.steps[-1]
        added = dict(step.get_added_fields())
        origins = [column.origin for column in snapshot.columns if column.name not in added]
        previous_origins, self._origins = self._origins, origins
        if self._saved_position:
            first = self._saved_position[0]
            return ScrollTarget(first if first < len(headers) else 0)
        if isinstance(step, Tables) and headers != self.headers:
            key_count = sum(name in KEY_COLUMNS for name in headers[: len(KEY_COLUMNS)])
            return ScrollTarget(key_count % len(headers), _MAX_KEY_FRACTION)
        if origins == previous_origins:
            return None
        if not (origins and isinstance(step, Rows) and not step.item_columns_first):
            return ScrollTarget(0)
        # Scroll past the parent columns that are equal in all rows, which would hide the item columns.
        return ScrollTarget(self._find_distinguishing_column(headers[: origins.index(origins[-1])]))

    def show_found_rows(self, found_rows: Sequence["FoundRow"]) -> None:
        """Show rows from later in the sample after the loaded rows, in place of those of an earlier search."""
        if (snapshot := self.loaded_snapshot) is None or not (found_rows or self._output_numbers):
            return
        start = len(snapshot.payloads)
        rows = [*snapshot.rows, *(TableRow(index, found.cells) for index, found in enumerate(found_rows, start))]
        self._output_numbers = {index: found.output_index + 1 for index, found in enumerate(found_rows, start)}
        payloads = [*snapshot.payloads, *(found.payload for found in found_rows)]
        self.snapshot, self.rows = replace(snapshot, payloads=payloads, rows=rows), rows
        self.show_cells(self.headers, len(rows), self.get_cell, self.header.flagged)
        self.set_row_labeler(self._get_row_label)

    def can_abbreviate(self, column: int) -> bool:
        return self.headers[column] in self.header.compact_names

    def abbreviate_text(self, column: int, text: str, extra_digit_count: int = 0) -> str:
        """Truncate the content hash of a row id, since the numbers around it identify the row."""
        found = _ID_HASH.match(text)
        return f"{found[0][: found.end(1) + extra_digit_count]}…{text[found.end() :]}" if found else text

    def find_longest_texts(self, column: int) -> list[str]:
        name = self.headers[column]
        values = [cells.get(name, b"") for _, cells in self.rows[:_MAX_MEASURED_ROWS]]
        return [make_cell(value or None).text for value in {*sorted(values, key=len)[-3:]}]

    def _find_distinguishing_column(self, names: Sequence[str]) -> int:
        """Return the index in `names` at which the leading rows differ from their neighbors, or else its length."""
        equal_pairs = [*pairwise(row.cells for row in self.rows[:_MAX_COMPARED_ROWS])]
        for position, name in enumerate(names[:_MAX_COMPARED_COLUMNS] if equal_pairs else ()):
            equal_pairs = [(upper, lower) for upper, lower in equal_pairs if upper.get(name) == lower.get(name)]
            if not equal_pairs:
                return position
        return len(names)

    def get_selected_columns(self, clicked: int) -> list[str]:
        """Return the names of the selected columns if they include `clicked`, or else only its name."""
        blocks = self.selectionModel().selection().toList()
        columns = {column for block in blocks for column in range(block.left(), block.right() + 1)}
        return [self.headers[column] for column in (sorted(columns) if clicked in columns else [clicked])]

    def _check_end_reached(self, value: int) -> None:
        bar = self.verticalScrollBar()
        if value and value >= bar.maximum() - bar.pageStep() and not self._output_numbers:
            self.end_reached.emit()

    def _get_row_label(self, row: int) -> str:
        """Return the output's number for its first row, and "" for the other rows of a batch."""
        if row >= len(rows := self.rows):  # The rows have just been replaced.
            return ""
        output = rows[row].output_index
        is_continued = row and rows[row - 1].output_index == output
        return "" if is_continued else str(self._output_numbers.get(output, output + 1))

    def get_cell(self, row: int, column: int) -> Cell:
        return make_cell(self.rows[row].cells.get(self.headers[column]))


@lru_cache(maxsize=512)
def make_cell(value: bytes | None) -> Cell:
    if value is None:
        return Cell("")
    if (json_type := get_literal_type(value)) != "string":
        return Cell(value.decode(), _COLORS.get(json_type, "muted"))
    if b"\\" not in value:  # Most strings have no escape, and parsing one costs more than painting it.
        return Cell(value[1:-1].decode())
    return Cell(escape_lone_surrogates(Column.from_json([value]).get_strings()[0] or ""))
