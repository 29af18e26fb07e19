"""Recognizes trees and reports in the structure of a sample. `packed_values` turns them into `unpack` steps."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from splitwright.core.editor.fields import format_relative_path
from splitwright.core.editor.tree import Node

_HEADER_KEY = re.compile(r"col|field|header|schema", re.IGNORECASE)
_SIBLING_HEADER_KEY = re.compile(rf"{_HEADER_KEY.pattern}|name|meta", re.IGNORECASE)
NAME_KEYS = ("key", "name", "k", "field", "label")
CELL_VALUE_KEYS = ("value", "val", "v", "varcharvalue")
_CHILDREN_KEY = re.compile(r"child|sub|kids|nodes|replies", re.IGNORECASE)


class NameList(NamedTuple):
    node: Node
    names_from: str
    has_header_key: bool
    """Its path suggests headers. Only a sibling of the cells is a candidate without that."""


def find_field_named(node: Node, names: tuple[str, ...]) -> Node | None:
    return next((child for name in names for child in node.fields if child.key.casefold() == name), None)


def find_children_field(node: Node) -> Node | None:
    """Return the list in which the objects at `node` have more objects like themselves, if they are a tree."""
    for field in node.fields if node.kind in ("records", "object") else ():
        if field.kind == "records" and not field.holds_json:
            shared_keys = {*field.keys} & {*node.keys} - {field.key}
            is_alike = 2 * len(shared_keys) >= min(len(node.keys) - 1, len(field.keys)) and shared_keys
            if is_alike and (field.key in field.keys or _CHILDREN_KEY.match(field.key)):
                return field
    return None


def find_cell_value_field(cells: Node) -> Node | None:
    """Return the field that has the value, if each cell in the list `cells` is an object such as `{"value": 7}`."""
    if len(cells.keys) == 1:
        return cells.fields[0]
    return None if find_field_named(cells, NAME_KEYS) else find_field_named(cells, CELL_VALUE_KEYS)


def iter_name_lists(cells: Node) -> Iterator[NameList]:
    """Yield each list of strings that may name the cells at `cells`, the most likely first."""
    for enclosing in reversed(cells.lineage[:-1]):
        fields = [field for field in enclosing.fields if field not in cells.lineage]
        nested = [child for field in fields if field.kind == "object" for child in field.fields]
        candidates = []
        for name_list in (field for field in (*fields, *nested) if field.is_list):
            names = find_field_named(name_list, NAME_KEYS) if name_list.keys else name_list
            if names and (names.types if name_list.keys else names.item_types) == ("string",):
                is_sibling = name_list.parent is cells.parent
                pattern = _SIBLING_HEADER_KEY if is_sibling else _HEADER_KEY
                has_header_key = bool(pattern.search(format_relative_path(enclosing, name_list)))
                if has_header_key or is_sibling:
                    candidates.append(NameList(name_list, format_relative_path(enclosing, names), has_header_key))
        # `metricHeaders` goes with `metricValues`.
        yield from sorted(candidates, key=lambda one: (not one.has_header_key, one.node.key[:4] != cells.key[:4]))
