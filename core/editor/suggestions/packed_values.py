"""Detects the values that `unpack` can decode. The tree gives the candidates, and the sample's values confirm them."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from msgspec import UNSET

from splitwright.core.config import Config
from splitwright.core.data.column import Column
from splitwright.core.data.containers import count_children
from splitwright.core.data.objects import build_objects, get_field
from splitwright.core.data.scalars import parse_embedded_json, starts_like_json
from splitwright.core.editor.columns import explode_arrays
from splitwright.core.editor.fields import format_relative_path, read_values_at
from splitwright.core.editor.preview import iter_output_batches
from splitwright.core.editor.suggestions.shapes import (
    CELL_VALUE_KEYS,
    NAME_KEYS,
    NameList,
    find_cell_value_field,
    find_children_field,
    find_field_named,
    iter_name_lists,
)
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import walk_tree
from splitwright.core.kernel.constants import (
    KIND_ARRAY,
    KIND_BOOLEAN,
    KIND_CONTAINER,
    KIND_NUMBER,
    KIND_STRING,
)
from splitwright.core.steps.unpack.spec import Packing, Unpack

_MAX_NODES = 3000
_MAX_PACKED_VALUES = 40
_MAX_PROBED_VALUES = 20
_PACKINGS_BY_PRIORITY: tuple[Packing, ...] = ("otlp", "dynamodb", "json", "jsonl", "columns", "tree", "pairs", "text")
_PACKED_TEXT = re.compile(r'"(?:(?:\s|\\[nrt])*[{\[]|[\w+/-]{8,}={0,2}(?:"|…|\\[rn]))', re.ASCII)
_DYNAMODB_TYPES = {"S", "N", "B", "SS", "NS", "BS", "M", "L", "BOOL", "NULL"}
_OTLP_ROOTS = {"resourceLogs", "resourceMetrics", "resourceSpans"}
_OTLP_TYPES = {"stringValue", "boolValue", "intValue", "doubleValue", "bytesValue", "arrayValue", "kvlistValue"}
_CONTENT_KEYS = ("value", "data", "body", "message", "payload", "content")
_PAIR_VALUE_NAMES = ("value", "val", "v", "values")
_MAX_PAIR_KEYS = 3
_MAX_ROW_KEYS = 4
_UNSET_DETAILS = dict.fromkeys(
    ("base64", "key", "value", "lowercase", "names", "names_from", "cell_path", "children", "keep_text"), UNSET
)


class PackedValue(NamedTuple):
    node: Node
    packing: Packing
    details: dict[str, Any]
    """The options that the step needs besides `path` and `as`."""

    @property
    def options(self) -> dict[str, Any]:
        """The changes for `set_options`. The options that this packing does not use are UNSET."""
        return {"path": str(self.node.path), "as": self.packing} | _UNSET_DETAILS | self.details

    @property
    def step(self) -> dict[str, Any]:
        """The step's data for `insert_step`."""
        return {"type": "unpack"} | {name: value for name, value in self.options.items() if value is not UNSET}

    @property
    def rank(self) -> tuple[bool, int]:
        """The sort key. A value that the user more probably needs sorts first."""
        return self.is_metadata, _PACKINGS_BY_PRIORITY.index(self.packing)

    @property
    def enclosing_rows(self) -> Node | None:
        """The list of rows, if the value is the list of cells in each of them."""
        parent = self.node.parent
        is_one_row = self.packing == "columns" and "array" not in self.node.item_types
        return parent if is_one_row and parent and parent.is_list else None

    @property
    def special_label(self) -> str | None:
        """The label of the action that adds the step, if "Unpack" does not describe its effect."""
        if self.packing == "tree":
            return "Flatten this tree"
        return "Name the columns" if self.enclosing_rows else None

    @property
    def is_metadata(self) -> bool:
        """Whether the value is an event's key, old state or private field, and not its content."""
        key = self.node.key.rpartition(".")[2].casefold()
        return key.startswith("_") or key in ("key", "keys", "oldimage", "cookies", "querystring")


def is_content_key(key: str) -> bool:
    """Return whether `key` is a common name for an event's content, such as `body`."""
    return key.casefold() in _CONTENT_KEYS


def find_packed_values(tree: Node, records: Sequence[bytes]) -> list[PackedValue]:
    """Return the packed values in `records`, sorted by `rank`. Values inside another packed value are omitted."""
    packed_values: dict[Node, PackedValue] = {}
    for node, _ in islice(walk_tree(tree), _MAX_NODES):
        is_hidden = node.is_under_data_key or any(
            ancestor in packed_values or ancestor.holds_json for ancestor in node.lineage[:-1]
        )
        if not is_hidden and len(packed_values) < _MAX_PACKED_VALUES and (detected := detect_packing(node, records)):
            packed_values[node] = detected
    return sorted(packed_values.values(), key=lambda packed_value: packed_value.rank)


def detect_packing(node: Node, records: Sequence[bytes]) -> PackedValue | None:
    """Return the packing of the value at `node`, or None if none is detected."""
    if "string" in node.types:
        return (
            _detect_string_packing(node, records) if node.holds_json or _PACKED_TEXT.match(node.example or "") else None
        )
    if _is_otlp(node):
        return PackedValue(node, "otlp", {})
    if node.children and all(child.keys and {*child.keys} <= _DYNAMODB_TYPES for child in node.children):
        return PackedValue(node, "dynamodb", {})
    if find_children_field(node):
        return make_packed_value("tree", node, records)
    if not node.is_list:
        return None
    if (
        len(node.keys) <= _MAX_PAIR_KEYS
        and find_field_named(node, NAME_KEYS)
        and find_field_named(node, _PAIR_VALUE_NAMES)
    ):
        return make_packed_value("pairs", node, records)
    if node.item_types == ("array",) or _is_row_of_report(node, records):
        return make_packed_value("columns", node, records)
    return None


def make_packed_value(packing: Packing, node: Node, records: Sequence[bytes]) -> PackedValue:
    """Return valid options for unpacking `node` with the `packing` that the user chose."""
    string_packing = _detect_string_packing(node, records) if "string" in node.types else None
    details = dict(string_packing.details) if string_packing else {}
    if packing != "json":
        details.pop("keep_text", None)
    if packing == "text":
        details = {"base64": True}
    elif packing == "pairs" and node.keys:
        key = find_field_named(node, NAME_KEYS) or node.fields[0]
        value = find_field_named(node, _PAIR_VALUE_NAMES) or node.fields[-1]
        lowercase = node.key.casefold().endswith("headers")
        details |= {
            "key": format_relative_path(node, key),
            "value": format_relative_path(node, value),
            "lowercase": lowercase,
        }
    elif packing == "columns":
        name_list = _find_name_list(node, records)
        details |= {"names_from": name_list.names_from} if name_list else {"names": suggest_cell_names(node, records)}
        if cell_value := find_cell_value_field(node):
            details["cell_path"] = format_relative_path(node, cell_value)
    elif packing == "tree" and (children := find_children_field(node)):
        details |= {"children": children.key}
    return PackedValue(node, packing, details)


def suggest_cell_names(node: Node, records: Sequence[bytes]) -> list[str]:
    """Return a default name for each cell of a row, such as `["column_1", "column_2"]`."""
    cells = _find_widest_row(node, records)
    if (
        len(cells) == 2
        and (cells.get_kind(0), cells.get_kind(1)) == (KIND_NUMBER, KIND_STRING)
        and node.key.endswith(("value", "values"))
    ):  # Prometheus.
        return ["time", "value"]
    return [f"column_{number}" for number in range(1, max(len(cells), 1) + 1)]


def _read_first_values(node: Node, records: Sequence[bytes]) -> Column:
    """Return the first values at `node` that are neither null nor empty."""
    values, _ = read_values_at(Column.from_json(records), node.path)
    is_non_empty = values.match(KIND_STRING | KIND_CONTAINER) & values.measure_sizes().is_greater(len("[]"))
    rows = (is_non_empty | values.match(KIND_NUMBER | KIND_BOOLEAN)).find_nonzero()
    return values.take(rows.slice(0, min(len(rows), _MAX_PROBED_VALUES)))


def _detect_string_packing(node: Node, records: Sequence[bytes]) -> PackedValue | None:
    values = _read_first_values(node, records)
    if not (strings := values.take(values.find_rows(KIND_STRING))):
        return PackedValue(node, "json", {}) if node.holds_json else None
    decoded = _try_unpack(strings, "text", base64=True)
    details = {"base64": True} if decoded else {}
    texts = [text or "" for values in decoded or [strings] for text in values.get_strings()]
    if all(map(starts_like_json, texts)):
        for packing in ("json", "jsonl"):
            if _try_unpack(strings, packing, base64=bool(decoded)):
                return PackedValue(node, packing, details)
    elif not decoded and parse_embedded_json(strings).has(KIND_CONTAINER):
        return PackedValue(node, "json", {"keep_text": True})
    is_readable = decoded and all("".join(text.split()).isprintable() for text in texts)
    return PackedValue(node, "text", details) if is_readable else None


def _try_unpack(values: Column, packing: Packing, *, base64: bool) -> list[Column] | None:
    """Run an unpack step on `values`. Return the results in batches, or None if it rejects any value."""
    records = b"".join(build_objects([("value", values)]).iter_json(suffix=b"\n"))
    config = Config((Unpack(path="value", packing=packing, base64=base64),))
    results = [get_field(batch.values, "value") for batch in iter_output_batches(config, records)]
    return results if sum(map(len, results)) == len(values) else None


def _is_otlp(node: Node) -> bool:
    if _OTLP_ROOTS.intersection(node.keys):  # An unpacked export has these keys too, so look for typed values.
        return any(_is_typed_as_otlp(descendant) for descendant, _ in islice(walk_tree(node), _MAX_NODES))
    value = node.get_child("value") if {*node.keys} == {"key", "value"} else None
    return bool(value and _is_typed_as_otlp(value))


def _is_typed_as_otlp(node: Node) -> bool:
    if node.key == "attributes" and node.is_list:
        return node.holds != "values" and {*node.keys} <= {"key", "value"}
    return bool(node.keys) and {*node.keys} <= _OTLP_TYPES


def _find_widest_row(node: Node, records: Sequence[bytes]) -> Column:
    """Return the cells of the longest row among the first values at `node`."""
    rows = _read_first_values(node, records)
    if node.item_types == ("array",):
        rows = explode_arrays(rows)
    widths = rows.match(KIND_ARRAY).select(count_children(rows), 0).tolist()
    index = widths.index(max(widths)) if widths else 0
    return explode_arrays(rows.slice(index, index + 1) if widths else rows)


def _find_name_list(node: Node, records: Sequence[bytes]) -> NameList | None:
    """Return a list, beside `node` or in an enclosing object, that has a name for each cell."""
    candidates = [*iter_name_lists(node)]
    width = len(_find_widest_row(node, records)) if candidates else 0
    for candidate in candidates:
        name_count = next(iter(count_children(_read_first_values(candidate.node, records))), 0)
        if name_count == width or (name_count > width and candidate.has_header_key and node.item_types == ("array",)):
            return candidate
    return None


def _is_row_of_report(node: Node, records: Sequence[bytes]) -> bool:
    """Return whether the list `node` has the cells of one row, in a list of rows whose headers are listed once."""
    rows = node.parent
    if rows is None or not rows.is_list or len(rows.keys) > _MAX_ROW_KEYS:
        return False
    if node.keys and not find_field_named(node, CELL_VALUE_KEYS):
        return False
    name_list = _find_name_list(node, records)
    if name_list is None or name_list.node.parent is rows:
        return False
    widths = {*count_children(_read_first_values(node, records))}
    return len(widths) == 1 and (bool(node.keys) or widths != {1})
