"""The Skipped tab: each reject with its cause and its data."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from splitwright.core.engine.report import Reject
from splitwright.core.naming import truncate_text
from splitwright.gui.model.snapshots import format_json_lines
from splitwright.gui.widgets.code import CodeBox
from splitwright.gui.widgets.grid import Cell, Grid
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import make_frame, make_vbox


class SkippedView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._rejects: Sequence[Reject] = ()
        self.grid = Grid("Skipped records")
        self.message = Label(wrap=True)
        self.data = CodeBox("Skipped data")
        self.grid.setSelectionBehavior(Grid.SelectionBehavior.SelectRows)
        self.grid.verticalHeader().hide()
        self.grid.row_selected.connect(self._show_reject)
        self.message.setContentsMargins(12, 10, 12, 0)
        layout = make_vbox(self.grid, make_frame(make_vbox(self.message, self.data, gap=0), "footer"), gap=0)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_rejects(self, rejects: Sequence[Reject]) -> None:
        self._rejects = rejects
        self.grid.show_cells(["Record", "Step", "Cause", "Path", "Message"], len(rejects), self._get_cell)
        self.grid.selectRow(0)
        self._show_reject(0)

    def _get_cell(self, row: int, column: int) -> Cell:
        reject = self._rejects[row]
        location_cells = Cell(str(reject.record), "muted"), Cell(str(reject.step or ""), "muted")
        return (*location_cells, Cell(reject.cause, "error"), Cell(reject.path or ""), Cell(reject.message))[column]

    def _show_reject(self, row: int) -> None:
        self.message.setText(truncate_text(self._rejects[row].message, 400))
        self.data.show_text("\n".join(format_json_lines(self._rejects[row].data)))
