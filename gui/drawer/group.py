"""The controls of a group step: its key fields and its parent fields."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from splitwright.core.data.paths import parse_path
from splitwright.core.editor.editing.groups import set_group_keys, toggle_parent_field
from splitwright.core.editor.tree import Node
from splitwright.core.steps import Group
from splitwright.core.steps.options import Option
from splitwright.core.steps.parents import get_default_name
from splitwright.gui.drawer.controls import Control
from splitwright.gui.drawer.field_list import FieldListControl
from splitwright.gui.drawer.field_picker import PickedField, PickerSource
from splitwright.gui.drawer.inline_lists import InlineTree
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.entries import Entry, EntryList, LazyEntries
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.node_entries import get_entry_keys, get_entry_node, make_node_entry


def _get_step(view_state: ViewState) -> Group:
    assert isinstance(view_state.step, Group)
    return view_state.step


class GroupKeyControl(FieldListControl):
    def get_labels(self) -> Sequence[str]:
        fields = _get_step(self.view_state).get_key_fields()
        return [path if name == get_default_name(path) else f"{path} as {name}" for path, name in fields]

    def get_picker_source(self) -> PickerSource:
        return PickerSource(self.view_state.tree)

    def pick(self, index: int, picked: PickedField) -> None:
        self._replace_key(index, [picked.path])

    def remove_field(self, index: int) -> None:
        self._replace_key(index, [])

    def _replace_key(self, index: int, new_paths: Sequence[str]) -> None:
        view_state = self.view_state
        paths = [path for path, _ in _get_step(view_state).get_key_fields()]
        paths[index : index + 1] = new_paths
        self.commit_edit(
            lambda config: set_group_keys(config, view_state.step_index, paths, view_state.tree, view_state.records)
        )


class GroupFieldsControl(Control):
    """A checkbox for each field of the records, except the key."""

    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self._listing_key: object = None
        self.entries = InlineTree(option.label)
        self.entries.itemChanged.connect(self._apply_check_state)
        self.set_widgets(Label(option.label, "label"), self.entries)

    def show_view_state(self, view_state: ViewState) -> None:
        tree, by = view_state.tree, _get_step(view_state).by
        if view_state.is_input_known and (tree, by) != self._listing_key:
            self._listing_key = tree, by
            self.entries.show_entries(self._get_child_entries(tree) if tree else [])
            self.entries.fit_height()
        self.entries.sync_check_states(lambda entry: self._is_parent_field(get_entry_keys(entry)))

    def _is_parent_field(self, keys: object) -> bool:
        fields = _get_step(self.view_state).get_parent_fields()
        return any(parse_path(path, allows_indices=True).keys == keys for path, _ in fields)

    def _get_child_entries(self, node: Node) -> EntryList:
        key_paths = [parse_path(path, allows_indices=True) for path, _ in _get_step(self.view_state).get_key_fields()]
        return LazyEntries([field for field in node.fields if field.path not in key_paths], self._make_entry)

    def _make_entry(self, node: Node) -> Entry:
        has_fields = node.keys and not (node.is_list or node.holds_json)
        return replace(
            make_node_entry(node, tag=""),
            children=partial(self._get_child_entries, node) if has_fields else None,
            emphasized=False,
            checked=self._is_parent_field(node.path.keys),
        )

    def _apply_check_state(self, item: Any) -> None:
        node = get_entry_node(item.entry)
        if node and item.is_checked != self._is_parent_field(node.path.keys):
            self.commit_edit(lambda config: toggle_parent_field(config, self.view_state.step_index, node.path))
