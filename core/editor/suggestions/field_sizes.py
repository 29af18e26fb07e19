"""Estimates from the tree which parent fields are too large to copy to each row of a list."""

from collections.abc import Iterator, Sequence

from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import get_siblings

_MIN_OVERSIZED_BYTES = 200
"""A list or keyed object up to this size is always copied, however small the items are."""
_MAX_AMPLIFICATION = 6
"""This is well below MIN_REPORTED_AMPLIFICATION, because the sizes are estimates."""
_PREFIX_BYTES = 10
_COLLECTION_KINDS = ("records", "plain values", "list", "map")


def find_oversized_fields(node: Node) -> list[Node]:
    """Return the parent fields to exclude when splitting the list `node` into rows.

    These are objects keyed by id, which would give a column per id. If the estimated output exceeds _MAX_AMPLIFICATION
    times the input, so are collections larger than an item, and then the largest other fields until it does not.
    """
    siblings = [sibling for path_node in node.lineage for sibling in get_siblings(path_node)]
    if not (node.sampled and node.count):
        return [sibling for sibling in siblings if sibling.is_reference]
    if not siblings:
        return []
    item_size = node.sampled_size / node.count
    max_copied_size = _MAX_AMPLIFICATION * node.lineage[0].sampled_size / node.count - item_size
    leaves = [*_iter_flattened_fields(siblings)]
    if sum(map(estimate_bytes_per_row, leaves)) <= max_copied_size:
        return [field for field in leaves if field.is_keyed_by_id]
    oversized = [
        field
        for field in leaves
        if field.is_keyed_by_id
        or (field.kind in _COLLECTION_KINDS and estimate_bytes_per_row(field) > max(item_size, _MIN_OVERSIZED_BYTES))
    ]
    sizes = {
        field: sum(estimate_bytes_per_row(leaf) for leaf in _iter_flattened_fields([field]) if leaf not in oversized)
        for field in siblings
    }
    excess = sum(sizes.values()) - max_copied_size
    for field in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if excess > 0 and sizes[field]:
            oversized.append(field)
            excess -= sizes[field]
    return oversized


def count_parent_columns(node: Node) -> int:
    """Return how many columns the sampled fields around the list `node` give when they are flattened."""
    siblings = [sibling for path_node in node.lineage for sibling in get_siblings(path_node)]
    return max(len([*_iter_flattened_fields(siblings)]), sum(sibling.in_sample for sibling in siblings))


def has_object_keyed_by_id(item_node: Node) -> bool:
    """Return whether flattening the items would create a column for each id."""
    return any(leaf.is_keyed_by_id for leaf in _iter_flattened_fields(item_node.fields))


def _iter_flattened_fields(fields: Sequence[Node]) -> Iterator[Node]:
    """Yield the sampled `fields`, replacing each object with its own fields."""
    for field in fields:
        if field.in_sample and field.kind == "object" and not field.holds_json:
            yield from _iter_flattened_fields(field.fields)
        elif field.in_sample:
            yield field


def estimate_bytes_per_row(field: Node) -> float:
    parent_count = field.parent.sampled.object_count if field.parent and field.parent.sampled else 1
    if field.sampled is None:
        return 0
    name_bytes = field.sampled.types.total() * (len(str(field.path)) + _PREFIX_BYTES)
    return (field.sampled_size + name_bytes) / max(parent_count, 1)
