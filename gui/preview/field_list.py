"""The table's current row as a list of fields."""

from functools import partial

from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from splitwright.gui.preview.output_table import OutputTable
from splitwright.gui.widgets.buttons import make_icon_button
from splitwright.gui.widgets.grid import Cell, Grid
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_frame, make_hbox, make_vbox


class FieldList(QWidget):
    menu_requested = Signal(int, int, list, QPoint)
    """The table's row and column, the names of the selected columns, and the menu's global position."""

    def __init__(self, table: OutputTable) -> None:
        super().__init__()
        self._table = table
        self.title = Label(role="hint")
        self.previous_button = make_icon_button("left", "Previous row", partial(self._move_row, -1))
        self.next_button = make_icon_button("right", "Next row", partial(self._move_row, 1))
        self.grid = Grid("Fields")
        self.grid.path_columns = {0}
        self.grid.header.hide()
        self.grid.verticalHeader().hide()
        self.grid.menu_requested.connect(self._request_menu)
        bar = make_frame(
            make_hbox(self.title, STRETCH, self.previous_button, self.next_button, gap=0, margins=(10, 0, 10, 0)),
            "strip",
        )
        self.setLayout(make_vbox(bar, self.grid, gap=0))

    @property
    def _row(self) -> int:
        return max(self._table.currentIndex().row(), 0)

    def show_row(self) -> None:
        count = len(self._table.rows)
        self.title.setText(f"Row {self._row + 1:,} of {count:,}" if count else "No rows")
        self.previous_button.setEnabled(self._row > 0)
        self.next_button.setEnabled(self._row < count - 1)
        self.grid.show_cells(["Field", "Value"], len(self._table.headers) if count else 0, self._get_cell)
        self._resize_columns()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._resize_columns()

    def _resize_columns(self) -> None:
        self.grid.setColumnWidth(0, self.width() // 2)
        self.grid.setColumnWidth(1, 1)  # The last column stretches to fill the rest.

    def _get_cell(self, field: int, column: int) -> Cell:
        if field >= len(self._table.headers) or not self._table.rows:  # The table has just changed.
            return Cell("")
        return self._table.get_cell(self._row, field) if column else Cell(self._table.headers[field], "muted")

    def _move_row(self, offset: int) -> None:
        self._table.select_cell(self._row + offset, max(self._table.currentIndex().column(), 0))
        self.show_row()

    def _request_menu(self, clicked: int, _column: int, global_position: QPoint) -> None:
        fields = sorted({index.row() for index in self.grid.selectedIndexes()})
        names = [self._table.headers[field] for field in (fields if clicked in fields else [clicked])]
        self.menu_requested.emit(self._row, clicked, names, global_position)
