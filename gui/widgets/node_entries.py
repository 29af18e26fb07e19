"""Converts nodes of the record structure to tree entries."""

from collections.abc import Callable, Collection

from splitwright.core.data.paths import ALL_ENTRIES, Segment, Wildcard
from splitwright.core.editor.tree import Node
from splitwright.gui.widgets.entries import Entry, EntryList

ROOT_LABEL = "The record itself"


def make_node_entry(
    node: Node, get_children: Callable[[Node], EntryList] | None = None, *, tag: str, full_path: bool = False
) -> Entry:
    """Return the entry for `node`. `get_children` is called when the entry is expanded."""
    availability = node.only_in and f"Only in the {node.only_in}."
    description = node.problem or node.description or describe_wildcard(node) or node.example or ""
    return Entry(
        name=_get_name(node, full_path=full_path),
        detail=description.partition("\n")[0],
        tag=tag,
        color=_get_color(node),
        emphasized=node.has_parts,
        tooltip="\n".join(filter(None, [str(node.path), node.summary, availability, description])),
        key=node,
        is_path=full_path,
        children=(lambda: get_children(node)) if get_children and node.parent and node.has_children else None,
    )


def _get_name(node: Node, *, full_path: bool) -> str:
    if node.parent is None:
        return ROOT_LABEL
    if full_path:
        return str(node.path)
    return f"Any of {', '.join(keys)}" if (keys := _get_key_set(node)) else node.key or '""'


def _get_color(node: Node) -> str:
    if node.problem:
        return "error"
    if node.only_in:
        return "warning"
    return "muted" if _get_key_set(node) else "text"


def _get_key_set(node: Node) -> Collection[str]:
    return node.segment.keys if isinstance(node.segment, Wildcard) else ()


def describe_wildcard(node: Node) -> str:
    """Return a description of a wildcard node (`*` or a set of keys), or "" for an ordinary field."""
    if node.segment == ALL_ENTRIES:
        return "every entry"
    return "a set of keys" if node.is_wildcard else ""


def get_entry_node(entry: Entry) -> Node | None:
    return entry.key if isinstance(entry.key, Node) else None


def get_entry_keys(entry: Entry) -> tuple[Segment, ...] | None:
    """Return the path keys of the entry's node, or None if it has no node."""
    return entry.key.path.keys if isinstance(entry.key, Node) else None


def is_ancestor_entry(entry: Entry, keys: tuple[Segment, ...]) -> bool:
    """Return whether the entry's path is a proper prefix of `keys`."""
    entry_keys = get_entry_keys(entry)
    return entry_keys is not None and len(entry_keys) < len(keys) and keys[: len(entry_keys)] == entry_keys
