"""The parent fields that a split can copy, and edits of its `parent_fields` option."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal

from msgspec import UNSET, UnsetType

from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import find_node, get_nodes_on_path, get_siblings
from splitwright.core.steps import Rows, SplitStep


def _format_prefix(path: KeyPath) -> str:
    """Return `a.b.` for both `a.b` and `["a.b"]`. The result is a prefix of that of every nested path."""
    return "".join(f"{key}." for key in path.keys)


class ParentFieldSelection:
    def __init__(self, step: SplitStep, tree: Node | None) -> None:
        self._step = step
        self._tree = tree
        self._configured_paths: Sequence[str] | UnsetType = step.parent_fields if isinstance(step, Rows) else UNSET

    @cached_property
    def fields(self) -> list[Node]:
        """The siblings of each node on the split's path, innermost first."""
        path_nodes = get_nodes_on_path(self._tree, self._step.key_path) if self._tree else []
        zipped = self._step.zip_with or ()
        siblings = [
            node
            for path_node in path_nodes[:0:-1]
            for node in get_siblings(path_node)
            if path_node is not path_nodes[-1] or node.key not in zipped
        ]
        is_path_incomplete = path_nodes and find_node(path_nodes[0], self._step.key_path) is None
        return [*path_nodes[-1].fields, *siblings] if is_path_incomplete else siblings

    @cached_property
    def _selected_paths(self) -> dict[str, str]:
        path_texts = (
            [str(node.path) for node in self._sort_fields_by_depth()]
            if self._configured_paths is UNSET
            else self._configured_paths
        )
        return {_format_prefix(parse_path(path)): path for path in path_texts}

    def _sort_fields_by_depth(self) -> list[Node]:
        return sorted(self.fields, key=lambda node: len(node.path.keys))

    def get_copy_state(self, path: KeyPath) -> Literal["all", "some", "none"]:
        if self._configured_paths is UNSET:
            return "all"
        prefix = _format_prefix(path)
        if any(map(prefix.startswith, self._selected_paths)):
            return "all"
        return "some" if any(selected.startswith(prefix) for selected in self._selected_paths) else "none"

    def is_named(self, path: KeyPath) -> bool:
        """Return whether `parent_fields` lists `path`, or a path under it."""
        return any(
            parse_path(configured).keys[: len(path.keys)] == path.keys for configured in self._configured_paths or ()
        )

    def with_field(self, path: KeyPath) -> list[str]:
        if self.get_copy_state(path) == "all":
            return [*self._selected_paths.values()]
        prefix = _format_prefix(path)
        return [
            *(path_text for selected, path_text in self._selected_paths.items() if not selected.startswith(prefix)),
            str(path),
        ]

    def list_paths_without(self, path: KeyPath) -> list[str]:
        """Return the copied paths without `path`. `buyer` without `buyer.ssn` becomes the other fields of `buyer`."""
        prefix = _format_prefix(path)
        kept: list[str] = []
        for selected, path_text in self._selected_paths.items():
            if selected != prefix and prefix.startswith(selected):
                kept += _iter_paths_except(prefix, self._find_fields_under(parse_path(path_text)))
            elif not selected.startswith(prefix):
                kept.append(path_text)
        return kept

    def _find_fields_under(self, path: KeyPath) -> Sequence[Node]:
        if siblings := [
            node for node in self._sort_fields_by_depth() if _format_prefix(node.path).startswith(_format_prefix(path))
        ]:
            return siblings
        node = self._tree and find_node(self._tree, path)
        return [node] if node else []


def _iter_paths_except(excluded: str, nodes: Sequence[Node]) -> Iterator[str]:
    for node in nodes:
        prefix = _format_prefix(node.path)
        if not excluded.startswith(prefix) and not prefix.startswith(excluded):
            yield str(node.path)
        elif len(prefix) < len(excluded):
            yield from _iter_paths_except(excluded, node.fields)
