"""The popup of the path picker: a searchable tree of the nodes that a step can target."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from splitwright.core.data.paths import ALL_ENTRIES
from splitwright.core.editor import editing
from splitwright.core.editor.suggestions.split_options import ROW_PER_RECORD_LABEL
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import get_canonical_keys, search_tree
from splitwright.core.steps import AnyStep, Filter, Rows, SplitStep
from splitwright.core.steps.rows.spec import is_row_per_record
from splitwright.gui.background.workers import Worker
from splitwright.gui.drawer.tree_popup import MAX_SEARCH_RESULTS, TreePopup
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.entries import Entry, EntryItem, EntryList, LazyEntries
from splitwright.gui.widgets.layouts import STRETCH, make_hbox
from splitwright.gui.widgets.node_entries import (
    ROOT_LABEL,
    get_entry_keys,
    get_entry_node,
    is_ancestor_entry,
    make_node_entry,
)

_AS_TYPED = object()
_PER_RECORD = object()
_MAX_AUTO_EXPANDED_FIELDS = 12


def _sort_nodes(nodes: Iterable[Node]) -> list[Node]:
    """Sort nodes as: a keyed object's `*`, splittable values, objects, scalars, and then sets of keys."""

    def rank(node: Node) -> tuple[bool, ...]:
        is_star = node.segment == ALL_ENTRIES
        return not is_star, node.is_wildcard, not node.has_parts, node.kind != "object"

    return sorted(nodes, key=rank)


def get_root_label(step: AnyStep, tree: Node | None) -> str:
    """Return the label of the empty path. For a rows step, it must differ from "A row per record"."""
    if isinstance(step, Rows) and tree and tree.kind in ("object", "map"):
        return "A row per key of the record"
    return "The records" if isinstance(step, Filter) else ROOT_LABEL


class PathPopup(TreePopup):
    per_record_picked = Signal()
    typing_requested = Signal(str)

    def __init__(self, parent: QWidget, tree: Node, step: AnyStep, search_worker: Worker) -> None:
        super().__init__(parent, search_worker)
        self._tree = tree
        self._step = step
        self._keys = get_canonical_keys(tree, step.key_path)
        self._is_valid_target = partial(editing.is_valid_path_target, step)
        self.type_path_button = make_button("Another field…", self._switch_to_typing, "small")
        self.content_layout.addLayout(make_hbox(self.type_path_button, STRETCH))

    def show_matches(self, text: str) -> None:
        if text.strip():
            self.search_worker.submit(partial(search_tree, self._tree, text, MAX_SEARCH_RESULTS, self._is_valid_target))
            return
        self.search_worker.cancel()
        root_nodes = [self._tree] if isinstance(self._step, SplitStep) or self._is_valid_target(self._tree) else []
        entries = LazyEntries([*root_nodes, *self._get_offered_children(self._tree)], self._make_entry)
        self.entries.show_entries(entries, self._should_expand)
        if isinstance(self._step, Rows) and not self._tree.is_list:
            self.entries.insertTopLevelItem(
                0, EntryItem(Entry(ROW_PER_RECORD_LABEL, "no list is split", key=_PER_RECORD))
            )
        for item in self.entries.iter_items():
            if self._is_current_path(item.entry):
                self.entries.setCurrentItem(item)

    def make_result_entries(self, found: list[Node]) -> EntryList:
        if isinstance(self._step, SplitStep):
            found = sorted(found, key=lambda node: not node.has_parts)
        entries = [self._make_entry(node, full_path=True) for node in found]
        return entries or [Entry("No field matches. Use it as a typed path…", key=_AS_TYPED)]

    def _is_current_path(self, entry: Entry) -> bool:
        return entry.key is _PER_RECORD if is_row_per_record(self._step) else get_entry_keys(entry) == self._keys

    def _should_expand(self, entry: Entry) -> bool:
        node = get_entry_node(entry)
        if is_ancestor_entry(entry, self._keys) or (node and node.is_wildcard and not node.is_list):
            return True
        if node is None or node.parent is not self._tree or len(self._tree.children) > _MAX_AUTO_EXPANDED_FIELDS:
            return False
        return node.in_sample and any(child.has_parts for child in node.children)

    def _get_child_entries(self, node: Node) -> EntryList:
        return LazyEntries(self._get_offered_children(node), self._make_entry)

    def _get_offered_children(self, node: Node) -> list[Node]:
        return _sort_nodes(filter(self._is_offered, node.children))

    def _is_offered(self, node: Node) -> bool:
        """Return whether `node` is a valid target, or may contain one."""
        may_contain_target = node.kind == "object" or node.has_children
        return (
            self._is_valid_target(node)
            or bool(node.problem)
            or (may_contain_target and bool(isinstance(self._step, SplitStep) or not node.in_json_text))
        )

    def _make_entry(self, node: Node, *, full_path: bool = False) -> Entry:
        tag = " · ".join(filter(None, [node.type_text, node.only_in and f"{node.only_in} only"]))
        entry = make_node_entry(node, None if full_path else self._get_child_entries, tag=tag, full_path=full_path)
        if node.parent is None:
            return replace(entry, name=get_root_label(self._step, node))
        if node.holds_json and not any(map(self._is_offered, node.children)):
            entry = replace(entry, children=None)
        is_emphasized = node.path.keys == self._keys or (
            node.has_parts if isinstance(self._step, SplitStep) else self._is_valid_target(node)
        )
        return replace(entry, color="muted") if entry.color == "text" and not is_emphasized else entry

    def handle_click(self, item: Any) -> None:
        """Expand a node that is not a valid target, or a collapsed object with more to split in it. Pick any other."""
        node = get_entry_node(item.entry)
        if node and item.entry.children and (not self._is_valid_target(node) or self._hides_targets(node, item)):
            item.setExpanded(not item.isExpanded())
        else:
            super().handle_click(item)

    def _hides_targets(self, node: Node, item: Any) -> bool:
        is_collapsed_object = isinstance(self._step, SplitStep) and node.kind == "object" and not item.isExpanded()
        return is_collapsed_object and any(child.has_parts or child.kind == "object" for child in node.children)

    def choose(self, key: object) -> None:
        if key is _AS_TYPED:
            self._switch_to_typing()
        elif key is _PER_RECORD:
            self.close()
            self.per_record_picked.emit()
        elif isinstance(key, Node) and self._is_valid_target(key):
            super().choose(key)

    def _switch_to_typing(self) -> None:
        self.close()
        self.typing_requested.emit(self.search.text())
