"""The context menus of the table's headers and cells. The edits are defined in `core.editor.actions`."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QWidget

from splitwright.core.editor.actions import column_actions, table_actions
from splitwright.core.editor.actions.column_actions import SelectionAction
from splitwright.core.editor.actions.preview_table import PreviewTable
from splitwright.core.editor.actions.table_actions import TableAction
from splitwright.core.editor.editing.literals import get_literal_type
from splitwright.core.editor.mapping.column_selection import ColumnSelection, RowPath
from splitwright.core.errors import ConfigError
from splitwright.core.naming import truncate_text
from splitwright.gui import dialogs
from splitwright.gui.model.session import Session
from splitwright.gui.model.snapshots import indent_json
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.preview.output_table import OutputTable, make_cell
from splitwright.gui.preview.output_tabs import OutputTabs
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.code import CodeBox
from splitwright.gui.widgets.text import escape_mnemonics, to_single_line

_MAX_SHOWN_LENGTH = 100_000


def make_preview_table(view_state: ViewState, output_name: str | None) -> PreviewTable | None:
    """Return the table of the selected step, or of its output `output_name`. None if it is not computed yet."""
    if (snapshot := view_state.snapshot) is None or view_state.shows_source:
        return None
    if output_name is not None and output_name not in snapshot.named:
        return None
    columns = (snapshot if output_name is None else snapshot.named[output_name]).columns
    return PreviewTable(
        view_state.config,
        view_state.step_index,
        [column.name for column in columns],
        view_state.get_step_input,
        view_state.get_input_records,
        output_name,
    )


def make_menu(parent: QWidget) -> QMenu:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return menu


def add_table_actions(menu: QMenu, actions: Iterable[TableAction], commit: Callable[[TableAction], object]) -> None:
    for action in actions:
        menu.addAction(escape_mnemonics(to_single_line(action.label)), partial(commit, action))


def add_selection_actions(
    menu: QMenu, actions: Iterable[SelectionAction], commit: Callable[[Callable[[], ColumnSelection]], object]
) -> None:
    """Add `actions` to `menu`, with a submenu for each group."""
    menus = {"": menu}
    for label, apply, group, is_checked in actions:
        if group not in menus:
            menus[group] = QMenu(group, menu)
            menu.addMenu(menus[group])
        action = menus[group].addAction(escape_mnemonics(to_single_line(label)), partial(commit, apply))
        action.setCheckable(is_checked)
        action.setChecked(is_checked)


class TableContextMenu(QObject):
    edited = Signal()
    """An action added a step, whose form must be shown."""
    edit_failed = Signal(str)
    copy_requested = Signal(str, str)
    """The text for the clipboard, and the confirmation to show."""

    def __init__(self, parent: QWidget, session: Session, view: OutputTable, names: OutputTabs) -> None:
        super().__init__(parent)
        self._parent_widget, self._session, self._view, self._names = parent, session, view, names

    def open_for_header(self, column: int, global_position: QPoint) -> None:
        menu, table = make_menu(self._parent_widget), self._get_preview_table()
        name = self._view.headers[column]
        if table:
            self._add_column_actions(menu, table, self._view.get_selected_columns(column))
            actions = table_actions.get_majority_value_actions(
                table, name, [row.cells.get(name) for row in self._view.rows]
            )
            add_table_actions(menu, actions, partial(self._apply_edit, table, name))
            menu.addSeparator()
        self._add_copy_path(menu, table, name)
        menu.popup(global_position)

    def open_for_cell(self, row: int, column: int, names: Sequence[str], global_position: QPoint) -> None:
        menu, table = make_menu(self._parent_widget), self._get_preview_table()
        name = self._view.headers[column]
        value = self._view.rows[row].cells.get(name)
        if table:
            actions = table_actions.get_cell_actions(table, name, value)
            add_table_actions(menu, actions, partial(self._apply_edit, table, name))
        if value:
            menu.addAction("Show value", partial(self._show_value, name, value))
        self._add_copy_path(menu, table, name)
        if table:
            menu.addSeparator()
            self._add_column_actions(menu, table, names)
        menu.popup(global_position)

    def _get_preview_table(self) -> PreviewTable | None:
        """Return the displayed table, or None if it is stale or is that of the source."""
        view_state, snapshot = self._session.view_state, self._view.snapshot
        is_current = snapshot and snapshot.steps == view_state.config.steps[: view_state.step_index + 1]
        return make_preview_table(view_state, self._names.name) if is_current else None

    def _add_column_actions(self, menu: QMenu, table: PreviewTable, names: Sequence[str]) -> None:
        if paths := table.find_row_paths(names):
            selection, commit = table.selection, partial(self._apply_selection, table, names[0])
            add_selection_actions(menu, column_actions.get_inclusion_actions(selection, paths), commit)
            menu.addSeparator()
            if len(paths) == 1:
                menu.addAction("Rename…", partial(self._rename_column, table, paths[0]))
            records = table.get_step_records(selection.target.step_index)
            add_selection_actions(menu, column_actions.get_type_actions(selection, paths, records), commit)
            add_selection_actions(menu, column_actions.get_move_actions(selection, paths), commit)
            menu.addSeparator()
        if len(names) == 1:
            actions = table_actions.get_value_actions(table, names[0])
            add_table_actions(menu, actions, partial(self._apply_edit, table, names[0]))
            menu.addSeparator()

    def _add_copy_path(self, menu: QMenu, table: PreviewTable | None, name: str) -> None:
        source = table and table.locate_column(name)
        menu.addAction("Copy path", partial(self.copy_requested.emit, source.path if source else name, "Path copied"))

    def _rename_column(self, table: PreviewTable, path: RowPath) -> None:
        old_name = table.selection.get_entry(path).name
        name = dialogs.ask_text(self._parent_widget, f"Rename {truncate_text(to_single_line(old_name), 60)}", old_name)
        if name is not None and name != old_name:
            self._apply_selection(table, name, partial(table.selection.rename, path, name))

    def _apply_selection(self, table: PreviewTable, column: str, make_selection: Callable[[], ColumnSelection]) -> None:
        self._apply_edit(table, column, TableAction("", lambda: make_selection().to_edit()))

    def _apply_edit(self, table: PreviewTable, column: str, action: TableAction) -> None:
        document = self._session.document
        if document.config != table.config:
            return
        try:
            edit = action.edit()
        except ConfigError as error:
            self.edit_failed.emit(error.problem)
            return
        if edit.config != table.config:
            self._view.save_position(column)
        if action.needs_form:
            document.apply(edit)
            self.edited.emit()
        else:
            document.apply_upstream(edit)

    def _show_value(self, name: str, value: bytes) -> None:
        text = make_cell(value).text
        is_nested = get_literal_type(value) in ("array", "object")
        dialog, box = (
            dialogs.Dialog(self._parent_widget, truncate_text(to_single_line(name), 80), 640),
            CodeBox("Value", highlighted=is_nested),
        )
        display_text = indent_json(value).decode() if is_nested else text
        box.setLineWrapMode(QPlainTextEdit.LineWrapMode.WidgetWidth)
        box.setPlainText(
            display_text
            if len(display_text) <= _MAX_SHOWN_LENGTH
            else f"{display_text[:_MAX_SHOWN_LENGTH]}\n… Truncated. Click Copy for the full value."
        )
        box.setMinimumHeight(320)
        copy = make_button("Copy", partial(self.copy_requested.emit, text, "Value copied"))
        dialog.build_layout([box], [copy, make_button("Close", dialog.accept)])
        dialog.run()
