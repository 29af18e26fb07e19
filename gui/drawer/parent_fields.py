"""The control that picks parent fields from a searchable tree, and renames them."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from splitwright.core.config import Config
from splitwright.core.data.paths import ENTRY_KEY, KeyPath, Segment, parse_path
from splitwright.core.editor import editing
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import get_nodes_on_path, get_siblings, search_tree
from splitwright.core.errors import ConfigError
from splitwright.core.naming import format_count
from splitwright.core.steps import SplitStep
from splitwright.core.steps.base import parse_path_option
from splitwright.core.steps.options import Option
from splitwright.core.steps.split import as_split
from splitwright.gui.background.workers import Worker
from splitwright.gui.drawer.controls import Control
from splitwright.gui.drawer.tree_popup import MAX_SEARCH_RESULTS, TreePopup
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.buttons import make_icon_button
from splitwright.gui.widgets.entries import Entry, EntryList, LazyEntries
from splitwright.gui.widgets.inputs import connect_editing_finished, make_text_box
from splitwright.gui.widgets.labels import ElidedLabel, Label
from splitwright.gui.widgets.layouts import make_hbox, make_vbox
from splitwright.gui.widgets.node_entries import get_entry_keys, make_node_entry
from splitwright.gui.widgets.popup import PickerButton


class ParentFieldRow(QWidget):
    def __init__(self, control: "ParentFieldsControl", path: str) -> None:
        super().__init__()
        self.path = path
        self.box = make_text_box(f"Name for {path}", parse_path(path, allows_indices=True).last_key)
        self.box.setFixedWidth(130)
        self.box.textEdited.connect(lambda name: control.rename(self, name or self.box.placeholderText()))
        connect_editing_finished(self.box, lambda: control.end_renaming(self))
        self.name = ""
        self.remove_button = make_icon_button(
            "close",
            "Remove this parent field",
            lambda: control.remove_field(parse_path(path, allows_indices=True).keys),
        )
        layout = make_hbox(
            ElidedLabel(path), Label("as", "hint"), self.box, self.remove_button, gap=6, margins=(2, 0, 0, 0)
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)


class _ParentFieldPopup(TreePopup):
    """Stays open while fields are clicked. `picked` carries the path of a field to add or remove."""

    def __init__(self, control: "ParentFieldsControl", tree: Node | None, item_keys: tuple[Segment, ...]) -> None:
        super().__init__(control, control.search_worker)
        self.search.setPlaceholderText("Search fields, or type a path")
        # With the focus, Space would toggle a checkbox without an edit. On some desktops, a click also activates.
        self.entries.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.entries.itemActivated.disconnect(self._choose_item)
        self._control, self._tree, self._item_keys = control, tree, item_keys
        self._path_nodes = get_nodes_on_path(tree, KeyPath(item_keys)) if tree else []

    def show_matches(self, text: str) -> None:
        self.search_worker.cancel()
        if not text.strip():
            entries = self._get_child_entries(self._tree) if self._tree else []
            self.entries.show_entries(entries, lambda entry: entry.key in self._path_nodes)
        elif self._tree:
            self.search_worker.submit(partial(search_tree, self._tree, text, MAX_SEARCH_RESULTS))
        else:
            self.show_results([])

    def make_result_entries(self, found: list[Node]) -> EntryList:
        typed = self.search.text().strip()
        entries = [
            replace(self._make_entry(node), name=str(node.path), children=None, is_path=True)
            for node in filter(self._is_parent_field, found)
        ]
        entries.sort(key=lambda entry: entry.name != typed)
        if not entries or entries[0].name != typed:
            as_typed = Entry(typed, "use this path as typed", color="accent_text", key=typed)
            entries.insert(0 if "[" in typed.replace("[]", "") else len(entries), as_typed)
        return entries

    def choose(self, key: Node | str) -> None:
        if isinstance(key, str):
            super().choose(key)
        elif key not in self._path_nodes:
            self.picked.emit(str(key.path))
            checked_keys = self._control.get_checked_keys()
            self.entries.sync_check_states(lambda entry: get_entry_keys(entry) in checked_keys)
            if self._control.error:  # The popup would cover the message.
                self.close()

    def _is_parent_field(self, node: Node) -> bool:
        return node not in self._path_nodes and all(
            self._is_expandable(parent) and child in self._get_child_nodes(parent)
            for parent, child in pairwise(node.lineage)
        )

    def _is_expandable(self, node: Node) -> bool:
        is_object = node.keys and not (node.is_list or node.holds_json)
        return node is self._tree or node in self._path_nodes or bool(is_object)

    def _get_child_nodes(self, node: Node) -> list[Node]:
        """Return the fields of `node`, without the item that is being split out."""
        nodes = [*node.fields]
        if next_node := next((inner for inner in self._path_nodes if inner.parent is node), None):
            is_item = next_node is self._path_nodes[-1] and len(next_node.path.keys) >= len(self._item_keys)
            nodes = [*get_siblings(next_node), *(() if is_item and not next_node.is_wildcard else [next_node])]
        elif node.is_wildcard and node.path.keys == self._item_keys:
            nodes = []
        if node.is_wildcard and ENTRY_KEY not in node.keys and (key := node.get_child(ENTRY_KEY)):
            nodes.insert(0, key)
        return nodes

    def _get_child_entries(self, node: Node) -> EntryList:
        return LazyEntries(self._get_child_nodes(node), self._make_entry)

    def _make_entry(self, node: Node) -> Entry:
        return replace(
            make_node_entry(node, tag=""),
            children=partial(self._get_child_entries, node) if self._is_expandable(node) else None,
            emphasized=False,
            checked=None if node in self._path_nodes else node.path.keys in self._control.get_checked_keys(),
        )


class ParentFieldsControl(Control):
    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self._step_input = editing.StepInput()
        self._has_no_candidates = False
        self._renaming: ParentFieldRow | None = None
        self.rows: list[ParentFieldRow] = []
        self.search_worker = Worker(self)
        self.button = PickerButton(option.label)
        self.button.clicked.connect(self._open_popup)
        self._rows_layout = make_vbox(gap=4)
        self.set_widgets(Label(option.label, "label"), self.button, self._rows_layout)

    @property
    def _step(self) -> SplitStep:
        split_step = as_split(self.document.state.step)
        assert split_step is not None
        return split_step

    def is_applicable(self, view_state: ViewState) -> bool:
        return self._can_have_parents() and (self.option.rare or self._has_candidates(view_state))

    def _can_have_parents(self) -> bool:
        return bool(self._get_item_keys() or self._step.get_parent_fields())

    def _has_candidates(self, view_state: ViewState) -> bool:
        """Return False if the sample shows that the list has no parent fields to select."""
        if view_state.is_input_known:
            keys = self._get_item_keys()
            path_nodes = get_nodes_on_path(view_state.tree, KeyPath(keys)) if view_state.tree else []
            is_found = view_state.step_input.find_node(KeyPath(keys)) is not None
            self._has_no_candidates = is_found and not any(
                node.is_wildcard or get_siblings(node) for node in path_nodes
            )
        return not self._has_no_candidates

    def show_view_state(self, view_state: ViewState) -> None:
        if view_state.is_input_known:
            self._step_input = view_state.step_input
        field_count = len(self._step.get_parent_fields())
        self.button.show_text(format_count(field_count, "field") if field_count else "No field")
        self._show_rows()
        placement = "added once to each batch" if self._step.envelope_key else "copied to each item"
        self.show_hint(f"Fields from outside the list, {placement}.")

    def rename(self, renamed: ParentFieldRow, name: str) -> None:
        def edit_config(before: Config) -> Config:
            parents = [(field_row.path, name if field_row is renamed else field_row.name) for field_row in self.rows]
            return self.with_value(before, editing.format_parent_fields(parents))

        self._renaming = renamed
        self.commit_live_edit(renamed, edit_config)
        self._renaming = None

    def end_renaming(self, renamed: ParentFieldRow) -> None:
        self.document.end_gesture()
        if self.error and not renamed.box.hasFocus():
            renamed.box.setText(renamed.name)
            self.show_error("")

    def remove_field(self, keys: tuple[Segment, ...]) -> None:
        others = [
            (path, name)
            for path, name in self._step.get_parent_fields()
            if parse_path(path, allows_indices=True).keys != keys
        ]
        self.commit(editing.format_parent_fields(others))

    def _show_rows(self) -> None:
        parents = self._step.get_parent_fields()
        if [path for path, _ in parents] != [field_row.path for field_row in self.rows]:
            for field_row in self.rows:
                field_row.hide()
                field_row.deleteLater()
            self.rows = [ParentFieldRow(self, path) for path, _ in parents]
            last: QWidget = self.button
            for field_row in self.rows:
                self._rows_layout.addWidget(field_row)
                QWidget.setTabOrder(last, field_row.box)
                QWidget.setTabOrder(field_row.box, field_row.remove_button)
                last = field_row.remove_button
        for field_row, (_, name) in zip(self.rows, parents, strict=True):
            if field_row is not self._renaming and (name != field_row.name or not field_row.box.hasFocus()):
                field_row.box.setText(name)
            field_row.name = name

    def get_checked_keys(self) -> set[tuple[Segment, ...]]:
        return {parse_path(path, allows_indices=True).keys for path, _ in self._step.get_parent_fields()}

    def _get_item_keys(self) -> tuple[Segment, ...]:
        """Return the path of the output item. It includes `item_path`, whose siblings then count as parent fields."""
        step = self._step
        has_fields_beside = step.item_path and step.mode == "array" and not step.envelope_key
        return step.key_path.keys + (parse_path(step.item_path or "").keys if has_fields_beside else ())

    def _open_popup(self) -> None:
        popup = _ParentFieldPopup(self, self._step_input.tree, self._get_item_keys())
        popup.picked.connect(lambda path: self.try_edit(partial(self._toggle_field, path)))
        popup.open_under(self.button)

    def _toggle_field(self, path: str) -> None:
        if not (keys := parse_path_option(path, self.option.name).keys):
            raise ConfigError(f'{self.option.label}: "{path}" names no field. Enter a path such as order.id.')
        if keys in self.get_checked_keys():
            self.remove_field(keys)
            return
        fields = editing.add_parent_field(self._step, path, self._step_input.get_item_fields(self._step))
        self.document.set_options({self.option.name: fields})


class RareParentFieldsControl(ParentFieldsControl):
    """The variant under "More options", for typing a path when the sample has no parent fields."""

    def is_applicable(self, view_state: ViewState) -> bool:
        return self._can_have_parents() and not self._has_candidates(view_state)
