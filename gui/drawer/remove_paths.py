"""The control for a remove step with several paths. The path picker shows a single path."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate

from splitwright.core.data.paths import parse_path
from splitwright.core.editor.editing.remove_paths import add_remove_paths, delete_remove_paths
from splitwright.core.steps import Remove
from splitwright.core.steps.options import Option
from splitwright.gui.background.workers import Worker
from splitwright.gui.drawer.controls import Control
from splitwright.gui.drawer.field_picker import FieldPopup, PickedField, PickerSource
from splitwright.gui.drawer.inline_lists import InlineTree
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.buttons import clear_hover, make_button
from splitwright.gui.widgets.entries import Entry, EntryItem
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_hbox

_DELETE_COLUMN, _DELETE_COLUMN_WIDTH = 1, 28


class PathList(InlineTree):
    """A list of paths. The Delete key or a path's delete icon emits `delete_requested`."""

    delete_requested = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setRootIsDecorated(False)
        self.setColumnCount(2)
        self.setItemDelegateForColumn(_DELETE_COLUMN, QStyledItemDelegate(self))
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(_DELETE_COLUMN_WIDTH)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(_DELETE_COLUMN, _DELETE_COLUMN_WIDTH)
        self.itemClicked.connect(self._handle_click)
        self._shown_entries: list[Entry] = []

    def show_paths(self, entries: list[Entry]) -> None:
        if entries == self._shown_entries:
            return
        self._shown_entries, current = entries, self.currentIndex().row()
        self.clear()
        delete_icon = theme.get_icon("close")
        for entry in entries:
            item = EntryItem(entry)
            item.setIcon(_DELETE_COLUMN, delete_icon)
            item.setToolTip(_DELETE_COLUMN, "Keep this element")
            self.addTopLevelItem(item)
        self.fit_height()
        self.doItemsLayout()
        if self.hasFocus():
            self.setCurrentIndex(self.model().index(min(current, len(entries) - 1), 0))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and isinstance(
            item := self.currentItem(), EntryItem
        ):
            self.delete_requested.emit(item.entry.name)
        else:
            super().keyPressEvent(event)

    def _handle_click(self, item: Any, column: int) -> None:
        if column == _DELETE_COLUMN:
            self.delete_requested.emit(item.entry.name)


class RemovePathsControl(Control):
    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self._search_worker = Worker(self)
        self._missing: set[object] = set()
        self.label = Label(role="label")
        self.add_button = make_button("Add another", self.open_picker, "small flat")
        self.add_button.setIcon(theme.get_icon("plus"))
        self.paths = PathList("Elements to remove")
        # The edit rebuilds the list, so queue it until the click handler has returned.
        self.paths.delete_requested.connect(self.delete_path, Qt.ConnectionType.QueuedConnection)
        self.set_widgets(self.label, self.paths, make_hbox(self.add_button, STRETCH))

    def show_hint(self, text: str) -> None:
        super().show_hint(text)
        self.hint.setVisible(bool(self.error))  # The label is used only for errors.

    def open_picker(self) -> None:
        popup = FieldPopup(self, PickerSource(self.view_state.tree, allows_positions=False), self._search_worker)
        popup.picked.connect(self.pick)
        popup.open_under(self.add_button)
        clear_hover(self.add_button)

    def pick(self, picked: PickedField) -> None:
        self.commit_edit(lambda config: add_remove_paths(config, self.document.state.step_index, [picked.path]))

    def delete_path(self, path: str) -> None:
        if len(self.get_value(self.view_state)) == 1:  # The list is about to be hidden, so move the focus.
            self.add_button.setFocus()
        self.commit_edit(lambda config: delete_remove_paths(config, self.document.state.step_index, [path]))

    def show_view_state(self, view_state: ViewState) -> None:
        step = view_state.step
        assert isinstance(step, Remove)
        if not view_state.pending:
            missing = view_state.snapshot.report.steps[-1].missing if view_state.snapshot else []
            self._missing = {parse_path(field.name).keys for field in missing}
        self.label.set_text_or_hide(f"Split elements to remove ({len(step.paths):,})" if step.also else "")
        self.show_error("")
        self.paths.setVisible(bool(step.also))
        self.paths.show_paths([*map(self._make_entry, step.paths)] if step.also else [])

    def _make_entry(self, path: str) -> Entry:
        color = "error" if parse_path(path).keys in self._missing else "text"
        return Entry(path, color=color, tooltip=path, is_path=True)
