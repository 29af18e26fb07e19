"""The controls of a tables step: the lists that become tables, their names, and the copied fields."""

from collections.abc import Mapping
from dataclasses import replace

from msgspec import UNSET
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QWidget

from splitwright.core.config import Config
from splitwright.core.editor import editing
from splitwright.core.editor.editing.tables import RelatedTable, TableListSelection, find_nested_nodes
from splitwright.core.steps.options import Option
from splitwright.core.steps.tables.spec import KeyTuple, Tables
from splitwright.gui.drawer.controls import Control, TextControl
from splitwright.gui.drawer.table_diagram import TableDiagram
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.checkbox import CheckBox
from splitwright.gui.widgets.entries import Entry
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_hbox
from splitwright.gui.widgets.popup import PickerButton, SearchPopup


def _get_tables_step(view_state: ViewState) -> Tables:
    assert isinstance(view_state.step, Tables)
    return view_state.step


def _get_list_selection(view_state: ViewState) -> TableListSelection:
    step = _get_tables_step(view_state)
    return TableListSelection(step, find_nested_nodes(view_state.step_input.find_item_node(step)))


class TableNameControl(TextControl):
    """Names the previewed table. That is the option `name` for the main table, and `as` in `lists` for any other."""

    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self._keys: KeyTuple = ()
        document.output_selected.connect(self._refresh_if_visible)

    def build_layout(self) -> None:
        super().build_layout()
        self.box.setFixedWidth(220)

    def get_value(self, view_state: ViewState) -> object:
        if not self._keys:
            return super().get_value(view_state)
        return _get_list_selection(view_state).selected[self._keys].name

    def with_value(self, config: Config, value: object) -> Config:
        if not self._keys:
            return super().with_value(config, value)
        lists = _get_list_selection(self.view_state).rename_table(self._keys, value if isinstance(value, str) else "")
        return editing.set_options(
            config, self.view_state.step_index, {"lists": lists}, input_tree=self.view_state.tree
        )

    def show_view_state(self, view_state: ViewState) -> None:
        if not view_state.is_input_known:
            return
        selection = _get_list_selection(view_state)
        names = selection.get_table_names()
        if not self._typing:
            self._keys = next((keys for keys, name in names.items() if name == self.document.output_name), ())
        elif self._keys not in names:  # The list is not in the sample, and the gesture that named it was cancelled.
            self._keys = ()
        self.box.setPlaceholderText(selection.get_default_table_name(self._keys))
        super().show_view_state(view_state)
        if self._typing:
            self.document.select_output(names[self._keys])

    def _refresh_if_visible(self) -> None:
        if self.isVisible() and not self._typing:
            self.document.end_gesture()
            self.show_view_state(self.view_state)


class TableListsControl(Control):
    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self.diagram = TableDiagram()
        self.all_checkbox = CheckBox("Make a table of every list")
        self.diagram.toggle_requested.connect(self._toggle_table)
        self.diagram.only_requested.connect(self._keep_only_table)
        self.diagram.currentRowChanged.connect(lambda row: document.select_output(self.diagram.tables[row].name))
        self.all_checkbox.clicked.connect(self._toggle_all)
        document.output_selected.connect(self._show_current_table)
        self.set_widgets(make_hbox(self.all_checkbox, Label(option.label, "label"), STRETCH, gap=3), self.diagram)

    def show_view_state(self, view_state: ViewState) -> None:
        if not view_state.is_input_known or (view_state.pending and self.diagram.tables):
            return
        selection, snapshot = _get_list_selection(view_state), view_state.snapshot
        self.diagram.show_tables(selection.list_tables(snapshot.report if snapshot else None))
        self._show_current_table()
        state = Qt.CheckState.PartiallyChecked if selection.selected else Qt.CheckState.Unchecked
        self.all_checkbox.setCheckState(Qt.CheckState.Checked if self._includes_every_list() else state)
        self.show_hint(self.option.hint if selection.available else "No nested lists were found in the items.")

    def _includes_every_list(self) -> bool:
        selection = _get_list_selection(self.view_state)
        return not self.is_set(self.view_state) or 0 < len(selection.selected) == len(selection.available)

    def _show_current_table(self) -> None:
        rows = (row for row, table in enumerate(self.diagram.tables) if table.name == self.document.output_name)
        current_row, tables = self.diagram.currentRow(), self.diagram.tables
        if current_row < 0 or tables[current_row].name != self.document.output_name:  # Two lists can share a table.
            with QSignalBlocker(self.diagram):
                self.diagram.setCurrentRow(next(rows, 0))

    def _toggle_all(self) -> None:
        selection = _get_list_selection(self.view_state)
        if self._includes_every_list():
            self.commit([])
        else:
            self.commit(selection.with_all_lists() if selection.find_mixed_lists() else UNSET)

    def _toggle_table(self, table: RelatedTable) -> None:
        selection, keys = _get_list_selection(self.view_state), table.keys or ()
        if keys in selection.selected:
            self.commit(selection.deselect_list(keys))
        else:
            self.commit(selection.with_list(keys))
            self.document.select_output(table.name)

    def _keep_only_table(self, table: RelatedTable) -> None:
        self.commit(_get_list_selection(self.view_state).with_only_list(table.keys or ()))
        self.document.select_output(table.name)


class _CopyDownPopup(SearchPopup):
    def __init__(self, parent: QWidget, fields: Mapping[str, Entry]) -> None:
        super().__init__(parent, "Fields")
        self.search.setPlaceholderText("Search fields, or type a path")
        self.entries.setRootIsDecorated(False)
        self._fields = fields

    def show_matches(self, text: str) -> None:
        text = text.strip()
        found = [entry for name, entry in self._fields.items() if text.casefold() in name.casefold()]
        found.sort(key=lambda entry: entry.name != text)
        if text and text not in self._fields:
            found.append(Entry(text, "use this path as typed", color="accent_text", key=text))
        self.entries.show_results(found)


class CopyDownControl(Control):
    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self.button = PickerButton(option.label)
        self.button.clicked.connect(self._open_popup)
        self.set_widgets(Label(option.label, "label"), self.button)

    @property
    def _copied_fields(self) -> tuple[str, ...]:
        return _get_tables_step(self.view_state).copy_down or ()

    def show_view_state(self, view_state: ViewState) -> None:
        self.button.show_text(", ".join(self._copied_fields) or "No field")

    def _open_popup(self) -> None:
        fields = {name: Entry(name, checked=True, key=name) for name in self._copied_fields}
        for name, node, keys in _get_list_selection(self.view_state).iter_copyable_fields():
            entry = fields.get(name) or Entry(name, checked=False, key=name)
            table = keys[-1] if keys else _get_tables_step(self.view_state).main_table
            tag = "in several" if entry.tag else f"in {table}"
            fields[name] = replace(entry, detail=entry.detail or node.example or "", tag=tag)
        popup = _CopyDownPopup(self.button, fields)
        popup.picked.connect(self._toggle_field)
        popup.open_under(self.button)

    def _toggle_field(self, name: str) -> None:
        others = [field for field in self._copied_fields if field != name]
        self.commit((others if name in self._copied_fields else [*others, name]) or UNSET)
