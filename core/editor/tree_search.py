"""Searches a tree of paths, which is infinite if its schema is recursive."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from splitwright.core.data.paths import KeyPath, Segment, Wildcard, parse_path
from splitwright.core.editor.tree import Node
from splitwright.core.errors import PathError, find_closest_match
from splitwright.core.steps import SplitStep

_MAX_VISITS = 60_000
_MAX_FULL_VISITS = 500
_MIN_SIMILARITY = 0.6
_MAX_RANKED_NODES = 2000
_NO_MATCH_RANK = 3


def walk_tree(tree: Node, is_selected: Callable[[Node, str], bool] | None = None) -> Iterator[tuple[Node, Node | None]]:
    """Yield each node breadth-first, with None or the earlier node that has the same schema definition.

    A node that repeats a definition is not expanded. That applies to a definition inside itself, and to every repeat
    after _MAX_FULL_VISITS nodes. See `Node.get_searchable_children` for `is_selected`.
    """
    first_nodes: dict[frozenset[int], Node] = {}
    parents: deque[Node] = deque()

    def iter_nodes() -> Iterator[Node]:
        yield tree
        while parents:
            parent = parents.popleft()
            yield from parent.get_searchable_children(is_selected) if is_selected else parent.children

    for visit_count, node in enumerate(islice(iter_nodes(), _MAX_VISITS)):
        same_as = None
        if node.declared and node.declared.definition:
            first = first_nodes.setdefault(node.declared.definition, node)
            if first is not node and not node.sampled:
                same_as = first if visit_count > _MAX_FULL_VISITS else _find_ancestor_with_same_definition(node)
        if same_as is None and (node.sampled or (node.declared and node.declared.definition)):
            parents.append(node)
        yield node, same_as


def _find_ancestor_with_same_definition(node: Node) -> Node | None:
    definitions = [ancestor.declared and ancestor.declared.definition for ancestor in node.lineage]
    first = node.lineage[definitions.index(definitions[-1])]
    return None if first is node else first


def search_tree(
    tree: Node, text: str, limit: int = 200, is_eligible: Callable[[Node], bool] = lambda _: True
) -> list[Node]:
    """Return the nodes whose path contains every word of `text`, best match first."""
    words = text.casefold().replace("[]", " ").replace(".", " ").split() or [""]

    def matches(parent: Node, key: str) -> bool:
        key = key.casefold()
        return all(word in key or word in parent.search_text for word in words)

    def rank(node: Node) -> tuple[bool, int, bool, int]:
        own_rank = _rank_match(words[-1], node.key)
        # A list also matches by its parent's key, so `lines` finds `lines.data`.
        parent_rank = _rank_match(words[-1], node.parent.key) if node.parent and node.has_parts else _NO_MATCH_RANK
        return node.is_under_data_key, min(own_rank, parent_rank), own_rank > parent_rank, len(node.lineage)

    nodes = (node for node, _ in walk_tree(tree, matches) if node.parent and matches(node.parent, node.key))
    return sorted(islice(filter(is_eligible, nodes), _MAX_RANKED_NODES), key=rank)[:limit]


def _rank_match(word: str, key: str) -> int:
    """Return 0 if `word` is `key` or its last dotted part, 1 for a prefix, 2 for a substring, and otherwise 3."""
    key = key.casefold()
    return [word in (key, key.rpartition(".")[2]), key.startswith(word), word in key, True].index(True)


def _resolve_longest_prefix(tree: Node, keys: tuple[Segment, ...]) -> tuple[Node, tuple[Segment, ...]]:
    """Return the deepest node that `keys` lead to, and the remaining keys."""
    node = tree
    while keys:
        child, key_count = _resolve_next_segment(node, keys)
        if child is None:
            break
        node, keys = child, keys[key_count:]
    return node, keys


def _resolve_next_segment(node: Node, keys: tuple[Segment, ...]) -> tuple[Node | None, int]:
    """Return the child for the leading `keys`, and their number. `("a", "b")` also matches the column `a.b`."""
    if keys[1:] and keys[0] not in node.keys:
        names = [*map(str, takewhile(lambda key: isinstance(key, str), keys))]
        for key_count in range(len(names), 1, -1):
            if (column := ".".join(names[:key_count])) in node.keys:
                return node.get_child(column), key_count
    return node.get_child(keys[0]), 1


def find_node(tree: Node, path: KeyPath) -> Node | None:
    node, rest = _resolve_longest_prefix(tree, path.keys)
    return None if rest else node


def find_item_node(tree: Node, step: SplitStep) -> Node | None:
    """Return the node whose fields are those of the step's items."""
    node = find_node(tree, step.key_path)
    item_node = node.entries if node and step.mode == "object" else node
    return item_node and find_node(item_node, parse_path(step.item_path or ""))


def split_flattened_name(node: Node | None, name: str, separator: str) -> tuple[str, ...] | None:
    """Return the keys below `node` that `separator` joins into `name`, or None if `node` has no such descendant.

    A key may itself contain `separator`: `ship_to_zip_code` gives `("ship_to", "zip_code")`.
    """
    if node is None:
        return None
    if name in node.keys:
        return (name,)
    for key in node.keys:
        if name.startswith(prefix := key + separator) and (
            keys := split_flattened_name(node.get_child(key), name.removeprefix(prefix), separator)
        ):
            return (key, *keys)
    return None


def get_nodes_on_path(tree: Node, path: KeyPath) -> list[Node]:
    """Return the nodes from the root along `path`, as far as the tree has them."""
    return _resolve_longest_prefix(tree, path.keys)[0].lineage


def get_siblings(node: Node) -> list[Node]:
    """Return the other fields of the node's parent. `*` has none, since it selects every field."""
    traversed_keys = node.segment.keys if isinstance(node.segment, Wildcard) else (node.key,)
    return (
        [sibling for sibling in node.parent.fields if sibling.key not in traversed_keys]
        if node.parent and traversed_keys
        else []
    )


def get_canonical_keys(tree: Node | None, path: KeyPath) -> tuple[Segment, ...]:
    """Return the keys of the node that `path` resolves to, or the keys of `path` if there is no such node."""
    node = tree and find_node(tree, path)
    return (node.path if node else path).keys


class PathLookup(NamedTuple):
    node: Node | None = None
    problem: str | None = None
    """None if the path exists, or leads into a value whose fields are unknown."""
    nearest: Node | None = None
    """An existing path to suggest instead."""


def look_up_path(tree: Node, text: str) -> PathLookup:
    """Parse and resolve a path that the user typed."""
    try:
        keys = parse_path(text).keys
    except PathError as error:
        return PathLookup(problem=str(error))
    node, rest = _resolve_longest_prefix(tree, keys)
    if not rest:
        return PathLookup(node)
    if node.has_unknown_fields:
        return PathLookup()
    subject = str(node.path) or "The record"
    missing = f'field "{rest[0]}"' if isinstance(rest[0], str) else f"entries for {rest[0]}"
    return PathLookup(problem=f"{subject} has no {missing}.", nearest=_find_nearest_node(tree, node, rest))


def _find_nearest_node(tree: Node, start: Node, keys: tuple[Segment, ...]) -> Node | None:
    """Return the node for `keys` with typos corrected, or else a node elsewhere whose key resembles the last one."""
    if keys[1:] and (column := find_closest_match(".".join(map(str, keys)), start.keys, 0.85)):
        return start.get_child(column)
    node: Node | None = start
    for key in keys:
        node = node and (node.get_child(key) or _find_similar_child(node, str(key)))
    if node:
        return node
    by_key: dict[str, Node] = {}
    for other, _ in islice(walk_tree(tree), 1, _MAX_FULL_VISITS):
        by_key.setdefault(other.key, other)
    if (similar_key := find_closest_match(str(keys[-1]), by_key, _MIN_SIMILARITY)) is not None:
        return by_key[similar_key]
    return start if start.parent else None


def _find_similar_child(node: Node, key: str) -> Node | None:
    names = node.keys
    completion = next((name for name in names if name.casefold().startswith(key.casefold())), None)
    corrected = find_closest_match(key, names, 0.85) or completion or find_closest_match(key, names, _MIN_SIMILARITY)
    return None if corrected is None else node.get_child(corrected)


def list_splittable_paths(tree: Node) -> list[tuple[str, str]]:
    """Return the path and summary of each list, keyed object and delimited string, in record order. The root is `$`."""
    descriptions = {}
    for node, same_as in walk_tree(tree):
        if node.has_parts and not node.is_under_data_key:
            suffix = f" · same fields as {str(same_as.path) or 'the record'}" if same_as else ""
            descriptions[node] = (str(node.path) or "$", node.summary + suffix)
    positions: dict[Node, int] = {}

    def get_position(node: Node) -> int:
        if node not in positions:
            siblings = node.parent.children if node.parent else [node]
            positions.update({sibling: index for index, sibling in enumerate(siblings)})
        return positions[node]

    return [descriptions[node] for node in sorted(descriptions, key=lambda node: [*map(get_position, node.lineage)])]
