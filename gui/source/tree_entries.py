"""Builds the entries of the source pane's tree."""

from collections.abc import Container, Sequence
from dataclasses import replace
from functools import partial

from splitwright.core.data.paths import Segment
from splitwright.core.editor.tree import Node
from splitwright.core.naming import format_count
from splitwright.gui.widgets.entries import Entry, EntryList, LazyEntries
from splitwright.gui.widgets.node_entries import (
    describe_wildcard,
    make_node_entry,
)

WildcardParents = Container[tuple[Segment, ...]]
"""The paths of the objects that get a `*` child even if their keys do not look like data."""


def list_children(node: Node, wildcard_parents: WildcardParents) -> Sequence[Node]:
    has_wildcard = node.kind == "object" and node.path.keys in wildcard_parents
    return (node.entries, *node.children) if has_wildcard else node.children


def make_source_entry(node: Node, *, full_path: bool = False, wildcard_parents: WildcardParents = ()) -> Entry:
    def get_child_entries(parent: Node) -> EntryList:
        make_entry = partial(make_source_entry, wildcard_parents=wildcard_parents)
        return LazyEntries(list_children(parent, wildcard_parents), make_entry)

    tag = f"{node.only_in} only" if node.only_in else _format_type_tag(node)
    if node.has_children or node.kind in ("records", "map", "object"):
        detail = "" if node.is_list or node.kind == "map" else node.count_text
    else:
        detail = "  ·  ".join(filter(None, [node.example, "" if node.is_list else node.count_text]))
    entry = make_node_entry(node, None if full_path else get_child_entries, tag=tag, full_path=full_path)
    return replace(entry, detail=describe_wildcard(node) or detail)


def _format_type_tag(node: Node) -> str:
    """Return a type tag, such as `text`, `12 records` or `184 keys`."""
    if node.holds_json:
        return "JSON text"
    if node.is_mixed:
        return node.type_text
    kind = {"plain values": "values", "other": " or ".join(node.types) or "any"}.get(node.kind, node.kind)
    if node.count is None or not (node.is_list or kind == "map"):
        return "object" if kind == "map" else kind
    if kind == "map":
        return format_count(node.count, "key")
    if kind == "list":
        return f"list of {node.count:,}" if node.count else "empty list"
    return format_count(node.count, kind.removesuffix("s"))
