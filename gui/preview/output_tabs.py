"""Selects a named output: with a tab for each if all fit, or else from a searchable list."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame

from splitwright.core.naming import truncate_text
from splitwright.core.steps import Tables
from splitwright.gui.model.document import Document
from splitwright.gui.model.snapshots import Snapshot
from splitwright.gui.widgets.buttons import make_tab_bar
from splitwright.gui.widgets.layouts import STRETCH, make_frame, make_hbox
from splitwright.gui.widgets.popup import PickerButton
from splitwright.gui.widgets.text import escape_mnemonics, format_tooltip, to_single_line

_MAX_TABS = 20
_MAX_LABEL_LENGTH = 28
_MARGIN = 16
_TAB_PADDING = 19
_PICKER_WIDTH = 316


class OutputTabs(QFrame):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("strip")
        self.counts: dict[str, int] = {}
        self.name: str | None = None
        """The selected output, or the first one while the step lacks that."""
        self._document = document
        self._has_diagram = False
        """Whether the drawer lists the outputs in its diagram, which tabs would repeat."""
        self.tabs = make_tab_bar("Named outputs")
        self.tabs.currentChanged.connect(lambda index: document.select_output([*self.counts][index]))
        self.list_button = PickerButton("Previewed output")
        self.list_button.clicked.connect(self._open_list)
        self._picker_row = make_frame(make_hbox(self.list_button, margins=(0, 6, 0, 6)))
        self._picker_row.setFixedWidth(_PICKER_WIDTH)
        self.setLayout(make_hbox(self.tabs, self._picker_row, STRETCH, gap=0, margins=(_MARGIN, 0, _MARGIN, 0)))
        document.output_selected.connect(self._show_selected_output)
        self.hide()

    def show_snapshot(self, snapshot: Snapshot | None) -> None:
        self.counts = {name: preview.report.outputs for name, preview in snapshot.named.items()} if snapshot else {}
        self._has_diagram = bool(snapshot and self.counts and isinstance(snapshot.steps[-1], Tables))
        self._show_names()
        self.setVisible(bool(self.counts))  # Last, so that the previous content is not laid out.

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_names()

    def _show_selected_output(self) -> None:
        previous_name = self.name
        self._show_names()
        if self.name != previous_name:
            self.changed.emit()

    def _format_label(self, name: str) -> str:
        return f"{truncate_text(to_single_line(name), _MAX_LABEL_LENGTH)} ({self.counts[name]:,})"

    def _can_show_tabs(self) -> bool:
        if self._has_diagram or len(self.counts) > _MAX_TABS:
            return False
        measure_width = self.tabs.fontMetrics().horizontalAdvance
        width = sum(measure_width(self._format_label(name)) + _TAB_PADDING for name in self.counts)
        return width <= self.width() - 2 * _MARGIN

    def _show_names(self) -> None:
        selected_name = self._document.output_name
        self.name = selected_name if selected_name in self.counts else next(iter(self.counts), None)
        if self.name is None:
            return
        shows_tabs = self._can_show_tabs()
        self.tabs.setVisible(shows_tabs)
        self._picker_row.setVisible(not shows_tabs)
        if not shows_tabs:
            self.list_button.show_text(self.name)
            return
        with QSignalBlocker(self.tabs):
            while self.tabs.count() > len(self.counts):
                self.tabs.removeTab(self.tabs.count() - 1)
            for index, name in enumerate(self.counts):
                text = escape_mnemonics(self._format_label(name))
                if index == self.tabs.count():
                    self.tabs.addTab(text)
                elif self.tabs.tabText(index) != text:
                    self.tabs.setTabText(index, text)
                self.tabs.setTabToolTip(index, format_tooltip(name))
            self.tabs.setCurrentIndex([*self.counts].index(self.name))
        self.tabs.updateGeometry()  # Qt 6.8 skips this for tabs that change while hidden.

    def _open_list(self) -> None:
        from splitwright.gui.preview.name_popup import NamePopup

        popup = NamePopup(self.list_button, self.counts)
        popup.picked.connect(self._document.select_output)
        popup.open_under(self.list_button, width=_PICKER_WIDTH)
