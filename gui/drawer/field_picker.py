"""Popups, buttons and controls that pick a field from the tree of a record or an item."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from msgspec import UNSET
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from splitwright.core.data.paths import ENTRY_KEY
from splitwright.core.editor.fields import ROOT_PATH, format_relative_path
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import search_tree
from splitwright.core.steps.options import Option
from splitwright.core.steps.split import as_split
from splitwright.gui.background.workers import Worker
from splitwright.gui.drawer.controls import Control
from splitwright.gui.drawer.tree_popup import MAX_SEARCH_RESULTS, TreePopup
from splitwright.gui.model.document import Document
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets.entries import Entry, EntryList, LazyEntries
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.node_entries import make_node_entry
from splitwright.gui.widgets.popup import PickerButton

_POSITION_LABELS = {0: "first item", -1: "last item"}
_WHOLE_ITEM_LABEL = "The whole item"


class PickedField(NamedTuple):
    path: str
    node: Node | None = None
    """None for a path that was typed."""


class _IndexedNode(NamedTuple):
    """A node, with the index chosen for each list on its path: {tags: 0} gives `tags[0]`."""

    node: Node
    positions: Mapping[Node, int]


class PickerSource(NamedTuple):
    """The tree that a field picker shows, and which of its nodes can be picked."""

    root: Node | None
    root_label: str = ""
    """The label of the root's entry. Empty if the root cannot be picked."""
    allows_positions: bool = True
    leading_entries: Sequence[Entry] = ()
    """Entries above the tree, each with a `PickedField` as its key."""
    parses_json_text: bool = False
    """Whether the step parses the JSON text that contains the root, so that its fields can be picked."""


class FieldPopup(TreePopup):
    def __init__(self, parent: QWidget, source: PickerSource, search_worker: Worker) -> None:
        super().__init__(parent, search_worker)
        self.search.setPlaceholderText("Search fields, or type a path")
        self._source = source

    def show_matches(self, text: str) -> None:
        source, root = self._source, self._source.root
        self.search_worker.cancel()
        if not text.strip():
            root_entries = [Entry(source.root_label, key=PickedField(ROOT_PATH, root))] if source.root_label else []
            self.entries.show_entries(
                LazyEntries([*source.leading_entries, *root_entries, *self._get_children(root, {})], self._make_entry)
            )
        elif root:
            self.search_worker.submit(partial(search_tree, root, text, MAX_SEARCH_RESULTS))
        else:
            self.show_results([])

    def choose(self, key: PickedField | _IndexedNode) -> None:
        if isinstance(key, _IndexedNode):
            assert self._source.root
            key = PickedField(format_relative_path(self._source.root, *key), key.node)
        super().choose(key)

    def make_result_entries(self, found: list[Node]) -> EntryList:
        root, typed = self._source.root, self.search.text()
        entries = [
            replace(
                make_node_entry(node, tag=node.type_text),
                name=format_relative_path(root, node),
                key=_IndexedNode(node, {}),
            )
            for node in found
            if root and node.path != root.path and self._is_offered(node)
        ]
        entries.sort(key=lambda entry: entry.name != typed)
        if not entries or entries[0].name != typed:
            as_typed = Entry(typed, "use this path as typed", color="accent_text", key=PickedField(typed))
            entries.insert(0 if "[" in typed.replace("[]", "") else len(entries), as_typed)
        return entries

    def _is_offered(self, node: Node) -> bool:
        """Return False for a node inside JSON text that the step does not parse."""
        root = self._source.root
        ancestors = node.lineage[len(root.lineage) if root and self._source.parses_json_text else 0 : -1]
        return not any(ancestor.holds_json for ancestor in ancestors)

    def _get_children(self, node: Node | None, positions: Mapping[Node, int]) -> list[_IndexedNode]:
        """Return the children of `node`, plus `_key` for a wildcard, and `[0]` and `[-1]` for a list."""
        if node is None or (node.holds_json and not (self._source.parses_json_text and node is self._source.root)):
            return []
        indexed_nodes = [_IndexedNode(child, positions) for child in node.children]
        if (
            self._source.allows_positions
            and node.is_wildcard
            and ENTRY_KEY not in node.keys
            and (key := node.get_child(ENTRY_KEY))
        ):
            indexed_nodes.insert(0, _IndexedNode(key, positions))
        # Paths are relative to each item of a root list, so it has indices only if its items are lists.
        has_positions = "array" in node.item_types if node is self._source.root else node.is_list
        if self._source.allows_positions and has_positions and node not in positions:
            indexed_nodes += [_IndexedNode(node, {**positions, node: position}) for position in _POSITION_LABELS]
        return indexed_nodes

    def _make_entry(self, indexed_node: Entry | _IndexedNode) -> Entry:
        if isinstance(indexed_node, Entry):
            return indexed_node
        node, positions = indexed_node

        def list_children() -> EntryList:
            return LazyEntries(self._get_children(node, positions), self._make_entry)

        if node in positions:
            entry = Entry(f"[{positions[node]}]", _POSITION_LABELS[positions[node]])
        else:
            entry = replace(make_node_entry(node, tag=node.type_text), emphasized=False)
        return replace(entry, key=indexed_node, children=list_children if self._get_children(node, positions) else None)


class FieldButton(PickerButton):
    picked = Signal(object)

    def __init__(self, name: str, source: Callable[[], PickerSource], search_worker: Worker) -> None:
        super().__init__(name)
        self._get_source = source
        self._search_worker = search_worker
        self.clicked.connect(lambda: self.open_under(self))

    def open_under(self, anchor: QWidget) -> None:
        popup = FieldPopup(anchor, self._get_source(), self._search_worker)
        popup.picked.connect(self.picked)
        popup.open_under(anchor)


class FieldControl(Control):
    """The base class of controls whose value is one field path."""

    def __init__(self, document: Document, option: Option) -> None:
        super().__init__(document, option)
        self.button = FieldButton(option.label, self.get_picker_source, Worker(self))
        self.button.picked.connect(self.pick)
        self.build_layout()

    def build_layout(self) -> None:
        self.set_widgets(Label(self.option.label, "label"), self.button)

    def get_picker_source(self) -> PickerSource:
        raise NotImplementedError

    def get_placeholder(self) -> str:
        return ""

    def pick(self, picked: PickedField) -> None:
        self.commit(picked.path)

    def show_view_state(self, view_state: ViewState) -> None:
        self.button.show_text(self.get_value(view_state) or self.get_placeholder())


class ItemPathControl(FieldControl):
    """Picks the field that is output instead of each whole item."""

    def get_picker_source(self) -> PickerSource:
        node, step = self.view_state.node, as_split(self.view_state.step)
        assert step is not None
        items = node.entries if node and step.mode == "object" else node
        return PickerSource(items, _WHOLE_ITEM_LABEL, allows_positions=False, parses_json_text=step.parse_json_text)

    def get_placeholder(self) -> str:
        return _WHOLE_ITEM_LABEL

    def pick(self, picked: PickedField) -> None:
        self.commit(UNSET if picked.path == ROOT_PATH else picked.path)
