"""The Columns tab, which chooses, renames, converts and orders the columns of the selected step's output."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QMenu, QWidget

from splitwright.core.data.constants import Constant
from splitwright.core.editor.actions import column_actions
from splitwright.core.editor.actions.table_actions import TableAction, get_majority_value_actions, get_value_actions
from splitwright.core.editor.mapping.column_selection import ColumnSelection, RowPath
from splitwright.core.editor.mapping.entries import make_source_entry
from splitwright.core.editor.profiles import ColumnSummary
from splitwright.core.errors import ConfigError
from splitwright.core.steps import MapField
from splitwright.gui.background.workers import Worker
from splitwright.gui.drawer.field_picker import FieldPopup
from splitwright.gui.drawer.map_entry import SOURCE_LABELS, get_column_reference
from splitwright.gui.model.session import Session
from splitwright.gui.preview.column_cells import describe_column
from splitwright.gui.preview.column_editor import ColumnEditor
from splitwright.gui.preview.column_list import ColumnList, ListedColumn
from splitwright.gui.preview.column_options import ColumnOptions
from splitwright.gui.preview.context_menu import (
    add_selection_actions,
    add_table_actions,
    make_menu,
    make_preview_table,
)
from splitwright.gui.widgets.buttons import attach_menu, make_button
from splitwright.gui.widgets.inputs import Disclosure, Switch, configure_form_input, make_search_box
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_frame, make_hbox, make_vbox

_NO_SUMMARY = ColumnSummary()
_NEW_ENTRIES = {
    "Constant": MapField(to="constant", value=Constant(b'""')),
    "Template": MapField(to="template", template=""),
    "Nested object": MapField(to="object", fields=()),
    **{label.capitalize(): MapField(to=source, source=source) for source, label in SOURCE_LABELS.items()},
}


class ColumnsTab(QWidget):
    status_message = Signal(str)
    step_edited = Signal()
    """A menu action added a step, whose options are in the drawer."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.editor = ColumnEditor(self, session)
        self._paths: list[RowPath] = []
        self._listing_key: object = None
        """The rows, the summary and the search words from which `_paths` was computed."""
        self._picker_worker = Worker(self)
        self.list = ColumnList(self.get_listed_column)
        self.search = make_search_box("Find a column")
        self.add_button, self.add_menu = make_button("Add", role="small menu"), QMenu(self)
        self.lock_button = make_button("Lock schema", self.editor.lock, "small")
        self.new_fields_switch = Switch("Include new fields")
        self.note = Label(role="hint", wrap=True)
        self.options = ColumnOptions(self.editor)
        self.options_toggle = Disclosure("Options", self.options)
        self._build_layout()
        self.editor.changed.connect(self._show_selection)
        self.editor.input_changed.connect(self._reset_view)
        self.editor.status_message.connect(self.status_message)
        self.list.check_requested.connect(self._set_included)
        self.list.only_requested.connect(self._keep_only)
        self.list.detect_button.clicked.connect(self.editor.detect_types)
        self.list.rename_requested.connect(self._rename)
        self.list.move_requested.connect(self._drop_rows)
        self.list.step_requested.connect(self._move_by_one)
        self.list.menu_requested.connect(self._open_menu)
        self.list.type_menu_requested.connect(self._open_type_menu)
        self.list.all_checkbox.clicked.connect(self._toggle_all)
        self.list.selectionModel().selectionChanged.connect(self._show_options)
        self.search.textChanged.connect(self._apply_search)
        self.search.returnPressed.connect(self._choose_first_match)
        self.new_fields_switch.clicked.connect(lambda is_on: self._commit(partial(replace, keep_others=is_on)))
        self.options.card.nested_fields_requested.connect(self.add_button.showMenu)
        self.options_toggle.toggled.connect(self._show_options)
        session.changed.connect(self._refresh_if_visible)
        session.document.commit_requested.connect(self.list.commit_open_editor)

    def _build_layout(self) -> None:
        configure_form_input(self.search, "Find a column")
        self.search.setPlaceholderText("Search")  # A longer text is elided in a 960-pixel window.
        self.add_button.setAccessibleName("Add a column")
        self.add_menu.addAction("Field…", self._pick_field)
        for label, entry in _NEW_ENTRIES.items():
            self.add_menu.addAction(label, partial(self._add_entry, entry))
        attach_menu(self.add_button, self.add_menu)
        self.lock_button.setToolTip(
            "Output exactly the checked columns, with their current types, in every run.\n"
            "A column that every row of the sample has becomes required."
        )
        self.new_fields_switch.setToolTip("Whether a field that the sample lacks is output or left out.")
        self.options_toggle.setToolTip("The selected column's source, default and checks.")
        self.note.setContentsMargins(3, 0, 0, 0)
        toolbar = make_hbox(self.search, self.add_button, self.lock_button, gap=6, margins=(16, 6, 16, 6))
        switch_row = make_hbox(self.new_fields_switch, STRETCH, self.options_toggle, gap=4)
        footer = make_frame(make_vbox(self.note, switch_row, gap=0, margins=(13, 4, 16, 3)), "footer")
        parts = (make_frame(toolbar, "strip"), self.list, footer, self.options)
        self.setLayout(layout := make_vbox(*parts, gap=0))
        layout.setStretchFactor(self.list, 1)

    def show_output(self, output_name: str | None) -> None:
        """Show the selected step's columns, or those of its table `output_name`."""
        self.editor.output_name = output_name
        self.editor.refresh()

    def _refresh_if_visible(self) -> None:
        if self.isVisible() and not self.editor.session.view_state.shows_source:
            self.editor.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # Minimizing the window changes nothing.
            self.editor.pause()

    # Showing the selection.

    def get_listed_column(self, row: int) -> ListedColumn:
        if row >= len(self._paths):  # Qt reads the rows that are being removed.
            return ListedColumn(("",) * 6)
        return describe_column(self._selection, self._paths[row], self.editor.summary, self.editor.session.view_state)

    @property
    def _selection(self) -> ColumnSelection:
        assert self.editor.selection is not None
        return self.editor.selection

    @property
    def _selected_paths(self) -> list[RowPath]:
        return [self._paths[row] for row in self.list.selected_rows]

    def _select_paths(self, paths: list[RowPath]) -> None:
        selected = {*paths}
        self.list.select_rows([row for row, path in enumerate(self._paths) if path in selected])

    def _is_nested_field(self, entry: MapField) -> bool:
        return self._get_summary(entry).parent is not None

    def _get_summary(self, entry: MapField) -> ColumnSummary:
        summary = self.editor.summary
        return (summary and summary.summaries.get(entry.column or "")) or _NO_SUMMARY

    def _iter_listed_paths(self, words: list[str]) -> Iterator[RowPath]:
        """A field inside an object is listed only if the object is not in the output, or if a search finds it."""
        rows = self._selection.rows
        included_columns = {row.entry.column for row in rows if row.is_included}
        for index, (entry, is_included) in enumerate(rows):
            if words:
                text = f"{entry.name} {entry.column or ''}".casefold()
                is_listed = all(word in text for word in words)
            else:
                parent = None if is_included else self._get_summary(entry).parent
                is_listed = parent is None or parent not in included_columns
            if is_listed and is_included and entry.fields:
                yield from _iter_entry_paths(entry, (index,))
            elif is_listed:
                yield (index,)

    def _show_selection(self) -> None:
        editor, selection, words = self.editor, self._selection, self.search.text().casefold().split()
        if (listing_key := (selection.rows, editor.summary, words)) != self._listing_key:
            self._listing_key, self._paths = listing_key, [*self._iter_listed_paths(words)]
        with QSignalBlocker(self.list.selectionModel()):  # The selection refers to the old rows until this ends.
            self.list.show_rows(len(self._paths))
        states = {selection.rows[path[0]].is_included for path in self._get_toggled_paths()}
        state = Qt.CheckState.Checked if states == {True} else Qt.CheckState.PartiallyChecked
        self.list.all_checkbox.setCheckState(state if True in states else Qt.CheckState.Unchecked)
        self.new_fields_switch.setChecked(selection.keep_others)
        # Closing the list needs every column of the sample, and opening it needs every column that is excluded.
        is_input_known = editor.is_summary_complete or (editor.summary is not None and not selection.keep_others)
        self.new_fields_switch.setEnabled(is_input_known and not selection.target.reads_scalars)
        self.lock_button.setText("Locking…" if editor.lock_worker.busy else "Lock schema")
        self.lock_button.setEnabled(not editor.is_draft)
        self.list.detect_button.setEnabled(not editor.is_draft)
        self._show_options()

    def _get_note(self) -> str:
        target = self._selection.target
        if self.editor.is_draft:
            return "Check the columns to keep."
        if self.editor.detection_worker.busy:
            return "Detecting types…"
        if self.search.text() and not self._paths:
            return "No column matches."
        if self.editor.summary and not self.editor.is_summary_complete:
            return f"First {self.editor.summary.row_count:,} rows · counting…"
        if len(self.list.selected_rows) == 1:
            return "Type a name to rename the column."
        if target.key_columns:
            return f"Always first: {', '.join(target.key_columns)}"
        if target.map.key_path:
            return f"The fields of {target.map.key_path}"
        is_elsewhere = not target.is_new and target.step_index > self.editor.session.view_state.step_index
        return f"Applied by step {target.step_index + 1}, Map" if is_elsewhere else ""

    def _show_options(self) -> None:
        """Update the footer's note and the options, which both depend on the selected rows."""
        self.note.set_text_or_hide(self._get_note())
        if self.options_toggle.isChecked():
            paths = self._selected_paths
            self.options.show_row(paths[0] if len(paths) == 1 else None)

    def _reset_view(self) -> None:
        self.list.show_rows(0)
        self.list.scrollToTop()
        self._listing_key, self._paths = None, []
        self.search.clear()

    def _apply_search(self) -> None:
        self.list.show_rows(0)
        self._show_selection()

    # Edits.

    def _commit(self, change: Callable[[ColumnSelection], ColumnSelection]) -> bool:
        return self.editor.commit(lambda: change(self._selection))

    def _set_included(self, rows: list[int], is_included: bool) -> None:
        paths = [self._paths[row] for row in rows]
        self._commit(lambda selection: selection.set_included(paths, is_included))

    def _keep_only(self, rows: list[int]) -> None:
        """Keep the columns in `rows`, and those that later steps read."""
        selection = self._selection
        read_later = selection.target.get_names_read_later()
        indices = {
            index for index, row in enumerate(selection.rows) if row.is_included and row.entry.name in read_later
        }
        self._commit(lambda _: selection.keep_only(indices | {self._paths[row][0] for row in rows}))

    def _get_toggled_paths(self) -> list[RowPath]:
        """Return the rows that the header's checkbox stands for. Without a search, those are the columns."""
        rows, is_searching = self._selection.rows, bool(self.search.text().strip())
        return [
            path
            for path in self._paths
            if not path[1:]
            and (is_searching or rows[path[0]].is_included or not self._is_nested_field(rows[path[0]].entry))
        ]

    def _toggle_all(self) -> None:
        """Without a search, the checkbox also stands for the fields that the sample lacks."""
        selection, paths = self._selection, self._get_toggled_paths()
        is_included = self.list.all_checkbox.checkState() != Qt.CheckState.Checked
        read_later = () if is_included else selection.target.get_names_read_later()
        changed = selection.set_included(
            [path for path in paths if selection.get_entry(path).name not in read_later], is_included
        )
        if not (self.search.text().strip() or selection.target.reads_scalars):
            changed = replace(changed, keep_others=is_included)
        self._commit(lambda _: changed)

    def _choose_first_match(self) -> None:
        """Check and select the best match, so that typing then renames it."""
        if self._paths:
            text = self.search.text().strip().casefold()
            names = [f".{self._selection.get_entry(path).name.casefold()}" for path in self._paths]
            path = next(
                (path for path, name in zip(self._paths, names, strict=True) if name.endswith(f".{text}")),
                self._paths[0],
            )
            self._commit(lambda selection: selection.set_included([path], True))
            self._select_paths([path])
            self.list.setFocus()

    def _rename(self, row: int, name: str) -> None:
        self._commit(lambda selection: selection.rename(self._paths[row], name))

    def _drop_rows(self, row: int) -> None:
        if paths := self._selected_paths:
            later_paths = self._paths[row:]
            siblings = (path[-1] for path in later_paths if path[:-1] == paths[0][:-1])
            self._move(paths, next(siblings, len(self._selection.get_siblings(paths[0]))))

    def _move_by_one(self, offset: int) -> None:
        paths = self._selected_paths
        if (target_index := column_actions.find_move_targets(self._selection, paths)[offset > 0]) is not None:
            self._move(paths, target_index)

    def _move(self, paths: list[RowPath], target_index: int) -> None:
        paths = [path for path in paths if path[:-1] == paths[0][:-1]]
        if self._commit(lambda selection: selection.move(paths, target_index)):
            start = target_index - sum(path[-1] < target_index for path in paths)
            self._select_paths([(*paths[0][:-1], start + offset) for offset in range(len(paths))])

    def _pick_field(self) -> None:
        popup = FieldPopup(self, self.options.get_picker_source(), self._picker_worker)
        columns = self._selection.input_columns
        popup.picked.connect(lambda picked: self._add_entry(make_source_entry(get_column_reference(picked), columns)))
        popup.open_under(self.add_button)

    def _add_entry(self, entry: MapField) -> None:
        """Append `entry` to the selected nested object, or else after the last included column."""
        selection, parent = self._selection, next(iter(self._selected_paths), ())
        if parent and (selection.get_entry(parent).fields is None or not selection.rows[parent[0]].is_included):
            parent = parent[:-1]
        siblings = selection.get_siblings((*parent, 0))
        path = (*parent, max((index + 1 for index, row in enumerate(siblings) if row.is_included), default=0))
        self.search.clear()
        if self._commit(lambda selection: selection.insert(path, entry)):
            self._select_paths([path])
            self.list.setFocus()
            if entry.column is None and entry.source is None and entry.fields is None:
                self.options_toggle.setChecked(True)
                self.options.focus_value()

    # Menus.

    def _open_type_menu(self, global_position: QPoint) -> None:
        if paths := self._selected_paths:
            actions = (action._replace(group="") for action in self._get_type_actions(paths))
            add_selection_actions(menu := make_menu(self), actions, self.editor.commit)
            menu.popup(global_position)

    def _get_type_actions(self, paths: list[RowPath]) -> Iterator[column_actions.SelectionAction]:
        records = self.editor.session.view_state.get_input_records(self._selection.target.step_index)
        return column_actions.get_type_actions(self._selection, paths, records)

    def _open_menu(self, global_position: QPoint) -> None:
        selection, paths, menu = self._selection, self._selected_paths, make_menu(self)
        if not paths:
            return
        add_selection_actions(menu, column_actions.get_inclusion_actions(selection, paths), self.editor.commit)
        menu.addSeparator()
        if len(paths) == 1:
            menu.addAction("Rename", self.list.start_renaming)
        actions = [*self._get_type_actions(paths), *column_actions.get_move_actions(selection, paths)]
        add_selection_actions(menu, actions, self.editor.commit)
        menu.addSeparator()
        table = make_preview_table(self.editor.session.view_state, self.editor.output_name)
        if table and len(paths) == 1 == len(paths[0]) and (name := table.find_column(selection.rows[paths[0][0]])):
            majority_actions = get_majority_value_actions(table, name, self._get_first_values(name))
            add_table_actions(menu, [*majority_actions, *get_value_actions(table, name)], self._apply_step_edit)
        menu.popup(global_position)

    def _get_first_values(self, column: str) -> list[bytes | None]:
        snapshot, output_name = self.editor.session.view_state.snapshot, self.editor.output_name
        if snapshot and output_name is not None:
            snapshot = snapshot.get_named_snapshot(output_name)
        return [row.cells.get(column) for row in snapshot.rows] if snapshot else []

    def _apply_step_edit(self, action: TableAction) -> None:
        document = self.editor.session.document
        try:
            edit = action.edit()
        except ConfigError as error:
            self.status_message.emit(error.problem)
            return
        if action.needs_form:
            document.apply(edit)
            self.step_edited.emit()
        else:
            document.apply_upstream(edit)


def _iter_entry_paths(entry: MapField, path: RowPath) -> Iterator[RowPath]:
    yield path
    for index, child in enumerate(entry.fields or ()):
        yield from _iter_entry_paths(child, (*path, index))
