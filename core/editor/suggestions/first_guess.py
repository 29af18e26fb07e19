"""Guesses the initial `rows` step for a sample or a schema."""

from typing import Any

from splitwright.core.editor.rules.rows import ROW_PER_RECORD_OPTIONS
from splitwright.core.editor.suggestions.field_sizes import count_parent_columns, has_object_keyed_by_id
from splitwright.core.editor.suggestions.split_options import (
    find_main_list,
    find_wrapped_node,
    get_options_for_node,
    get_required_options,
    is_collection_key,
    is_part_of_record,
)
from splitwright.core.editor.tree import Node
from splitwright.core.steps import Rows

_MAX_DETAIL_RATIO = 0.5
_MAX_LEADING_PARENT_COLUMNS = 24
"""More would push the item's columns several screens to the right."""


def guess_rows_step(tree: Node, source_name: str = "") -> dict[str, Any]:
    """Return a step that gives a row per item of the main list, or a row per record if there is none."""
    node = find_main_list(tree)
    if node is None or _is_minor_list(node):
        node = _find_empty_collection(tree) or (tree if tree.is_list else None)
    if node is None:
        flatten_nested = not (tree.is_keyed_by_id or has_object_keyed_by_id(tree) or _has_flattening_clash(tree))
        omit_empty_objects = flatten_nested and _starts_with_empty_object(tree)
        options = {"flatten_nested": flatten_nested, "omit_empty_objects": omit_empty_objects}
        if content_key := _find_late_content_key(tree):
            return {"type": "rows", "item_columns_first": content_key} | options | ROW_PER_RECORD_OPTIONS
        return {"type": "rows"} | options | ROW_PER_RECORD_OPTIONS
    return make_rows_step(node.entries if node.type_text.startswith("map of lists") else node, source_name)


def make_rows_step(node: Node, source_name: str = "") -> dict[str, Any]:
    """Return a `rows` step that splits `node`, with its required options."""
    options = get_options_for_node(node, "rows", source_name)
    options |= get_required_options(node.lineage[0], Rows(**options))
    return {"type": "rows"} | guess_list_options(node) | options


def guess_list_options(node: Node) -> dict[str, Any]:
    """Return the `rows` options that depend on the list `node`, and are guessed again for another list."""
    is_collection = bool(node.parent) and not is_part_of_record(node)
    item_node = node.entries if node.kind == "map" else node
    # An XML document starts with namespaces and headers.
    is_envelope = is_collection or bool(node.sampled and node.sampled.is_xml_item)
    parent_column_count = count_parent_columns(node)
    has_late_items = parent_column_count > (0 if is_envelope else _MAX_LEADING_PARENT_COLUMNS)
    item_columns_first = _find_late_content_key(item_node) or has_late_items
    flatten_nested = not (has_object_keyed_by_id(item_node) or any(map(_has_flattening_clash, item_node.lineage)))
    leading_node = item_node if item_columns_first or not parent_column_count else node.lineage[0]
    return {
        "flatten_nested": flatten_nested,
        "omit_empty_objects": flatten_nested and _starts_with_empty_object(leading_node),
        "on_empty": "drop" if is_collection else "keep",
        "item_columns_first": item_columns_first,
    }


def _find_late_content_key(item_node: Node) -> str | None:
    """Return the key of the items' content if metadata precedes it: `_source` in a search hit."""
    wrapped = find_wrapped_node(item_node)
    return wrapped.key if wrapped and wrapped.key != next(iter(item_node.keys)) else None


def _has_flattening_clash(node: Node) -> bool:
    """Return whether the counts prove that an object at `node` has both `"a.b"` and `"a": {"b": …}`."""
    if not node.sampled or node.is_keyed_by_id:
        return False
    for field in node.fields:
        if field.kind == "object" and not field.holds_json and _has_flattening_clash(field):
            return True
        if "." in field.key and field.sampled:
            nested: Node | None = node
            for key in field.key.split("."):
                nested = nested and nested.get_child(key)
            nested_count = nested.sampled.types.total() if nested and nested.sampled else 0
            if field.sampled.types.total() + nested_count > node.sampled.object_count:
                return True
    return False


def _starts_with_empty_object(node: Node) -> bool:
    """Return whether the first column of the objects at `node` would be `{}` throughout the sample."""
    first = next(iter(node.fields), None)
    if first is None or first.kind != "object" or not first.in_sample:
        return False
    return not first.keys or _starts_with_empty_object(first)


def _is_minor_list(node: Node) -> bool:
    """Return whether `node` is a small one of several lists in each record, such as a patient's addresses."""
    root = node.lineage[0]
    if (
        not (root.sampled and node.sampled and node.parent)
        or root.sampled.object_count < 2
        or is_collection_key(node.key)
    ):
        return False
    lists = [field for field in root.fields if field.kind == "records"]
    return len(lists) > 2 and node.sampled.size < _MAX_DETAIL_RATIO * root.sampled.size


def _find_empty_collection(node: Node) -> Node | None:
    """Return the main list of an export if it is empty in the sample, such as `entries` in `{"entries": []}`."""
    for field in node.fields if node.in_sample and not node.is_list else ():
        if field.kind == "list" and is_collection_key(field.key) and not is_part_of_record(field):
            return field
        if field.kind == "object" and (nested := _find_empty_collection(field)):
            return nested
    return None
