"""Suggests the list to split and a split's options. Options are JSON data, as `parse_step` takes them."""

import re
from collections.abc import Sequence
from itertools import islice
from math import log2
from typing import Any, NamedTuple

from splitwright.core.data.paths import ALL_ENTRIES, KeyPath
from splitwright.core.editor.fields import format_relative_path
from splitwright.core.editor.heuristics import are_codes
from splitwright.core.editor.rules import get_rules_class
from splitwright.core.editor.rules.base import PathSelection
from splitwright.core.editor.rules.row_names import is_generic_key
from splitwright.core.editor.rules.rows import ROW_PER_RECORD_OPTIONS
from splitwright.core.editor.suggestions.packed_values import is_content_key
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import find_node, get_siblings, walk_tree
from splitwright.core.naming import format_list
from splitwright.core.steps import STEP_TYPES, Rows, SplitStep, Step, Tables, Unpack

_LIKELY_KEY = re.compile(r"(?:items|lines|records|rows|results|entry|entries|edges|nodes|data|events)\Z", re.IGNORECASE)
_TELEMETRY_KEYS = ("dataPoints", "logRecords", "spans")
_UNLIKELY_KEY = re.compile(r"(?:links|errors|warnings|headers|attributes|extensions?|tags|columns)\Z", re.IGNORECASE)
_IDENTIFIER_KEY = re.compile(r"(?i:(?:\A|[_.-])(?:id|uuid|key|no|number|name|ref|sku))\Z|[a-z](?:Id|ID|No|Number)\Z")
_MAX_CONTAINERS = 300
_MAX_RECORD_FIELDS = 12
ROW_PER_RECORD_LABEL = "A row per record"
_FHIR_ELEMENT_KEYS = {"id", "extension", "modifierExtension"}
_WRAPPER_METADATA_KEYS = {
    "node": {"cursor", "__typename"},
    "resource": {"fullUrl", "_fullUrl", "search", "request", "response", "link"} | _FHIR_ELEMENT_KEYS,
    "_source": {"_index", "_type", "_id", "_score", "_routing", "_version", "_seq_no", "_primary_term", "sort"},
}
"""The metadata keys of a GraphQL edge, a FHIR entry and a search hit. An item with another key is not a wrapper."""


class OptionSuggestion(NamedTuple):
    """Option changes that the user can accept with one click."""

    reason: str
    label: str
    """A button's label."""
    options: dict[str, Any]
    is_required: bool = False
    """Whether records are rejected without these options."""


def find_main_list(tree: Node) -> Node | None:
    """Return the list or keyed object of records that the user most probably needs to split, if any.

    A list under a specific key of a keyed object is ignored, since other records have other keys. `*` represents it.
    """
    containers = (
        node for node, _ in walk_tree(tree, is_selected=lambda *_: False) if node.kind not in ("text", "other")
    )
    nodes = [node for node in islice(containers, _MAX_CONTAINERS) if node.kind in ("records", "map") or _is_grid(node)]
    nodes = [
        node for node in nodes if not node.is_under_data_key and max(map(_count_keys_per_object, node.lineage)) <= 1
    ]
    lists = [node for node in nodes if node.is_list and not _is_xml_parent(node)]
    maps = [node for node in nodes if node.type_text.startswith(("map of records", "map of lists"))]
    return max([node for node in lists if node.count] or lists or maps, key=_score_list, default=None)


def is_collection_key(key: str) -> bool:
    """Return whether `key` is a common name for a payload's main list, such as `items`."""
    return bool(_LIKELY_KEY.search(key)) or key in _TELEMETRY_KEYS


def is_part_of_record(node: Node) -> bool:
    """Return whether the parent of an empty list needs a row. An order does, but a page of results does not."""
    parents = []
    for parent in reversed(node.lineage[:-1]):
        parents.append(parent)
        if parent.is_list or parent.is_wildcard:
            break
    scalar_keys = [field.key for parent in parents for field in parent.fields if field.kind in ("text", "other")]
    is_one_of_many = bool(parents[-1].sampled and parents[-1].sampled.object_count > 1)
    name = next((key for key in reversed(node.path.names) if not is_generic_key(key)), "data")
    if is_collection_key(name) and not name.casefold().endswith(("items", "lines")) and not is_one_of_many:
        return False
    return any(map(_IDENTIFIER_KEY.search, scalar_keys)) or (is_one_of_many and bool(scalar_keys))


def _is_grid(node: Node) -> bool:
    """Return whether `node` is an array of rows that are arrays of cells."""
    return node.item_types == ("array",) and is_collection_key(node.key)


def _count_keys_per_object(node: Node) -> float:
    """For a set of keys, return how many an average object has: 1 for `["sum","gauge"]`, 2 for `["home","away"]`."""
    if (
        not node.is_wildcard
        or node.segment == ALL_ENTRIES
        or not (node.parent and node.parent.sampled and node.sampled)
    ):
        return 0
    return node.sampled.types.total() / node.parent.sampled.object_count


def _score_list(node: Node) -> float:
    """Return a score that is higher the more probably `node` is the main list."""
    if not node.parent:
        return -100  # A root array already represents its elements, so any list inside them ranks higher.
    wrapped = node.wrapper_key and node.get_child(node.wrapper_key)
    score = log2(1 + len((wrapped or node).keys)) + log2(1 + (node.count or 0)) / 2
    score += 2 if is_collection_key(node.key) else 0
    score += 2 if is_generic_key(node.key) and is_collection_key(node.parent.key) else 0
    score += 8 if node.key in _TELEMETRY_KEYS else 0
    score += 4 if node.sampled and node.sampled.is_xml_item else 0
    score -= 8 if any(inner.is_reference for inner in node.lineage) else 0
    score -= 2 if _UNLIKELY_KEY.search(node.key) else 0
    score += 5 if _count_keys_per_object(node.parent) == 1 else 0  # Each of the alternative keys has this list.
    score -= 3 if node.in_json_text else 0
    score -= len(node.path.keys) / 2
    # Penalize a nested list by the fraction of its parents in which it is empty or missing.
    if node.sampled and node.path.marked and node.parent.sampled:
        score -= 6 * (1 - node.sampled.non_empty_list_count / max(node.parent.sampled.object_count, 1))
    outer_list_count = len(node.path.marked) - sum(map(_is_xml_parent, node.lineage))
    return score - 1.5 * (outer_list_count + node.path.keys[:-1].count(ALL_ENTRIES))


def _is_xml_parent(node: Node) -> bool:
    return bool(node.sampled and node.sampled.is_xml_parent)


def find_envelope_path(node: Node) -> KeyPath:
    """Return the path of the single-key envelope around `node`, if any: `order` in `{"order": {…}}`."""
    path = node.path
    envelope = KeyPath()
    for outer, inner in zip(node.lineage, node.lineage[1:-1], strict=False):
        is_list_name = inner is node.parent and is_generic_key(node.key)
        if (
            path.marked
            or path.has_wildcard
            or is_list_name
            or inner.kind != "object"
            or len(_get_visible_keys(outer)) != 1
        ):
            break
        envelope = inner.path
    return envelope


def _get_visible_keys(node: Node) -> list[str]:
    """Return the sample's keys if it has the node, since a schema also lists rarely used ones."""
    return [child.key for child in node.fields if child.in_sample or not node.in_sample]


def get_options_for_node(
    node: Node, step_type: str, source_name: str = "", *, first_step: bool = True
) -> dict[str, Any]:
    """Return the options that selecting `node` sets. `source_name` is the sample's file name or `Schema.name`."""
    mode = {"text": "string", "map": "object", "object": "object"}.get(node.kind, "array")
    selection = PathSelection(
        node.path,
        source_name,
        first_step,
        mode,
        node.holds,
        find_envelope_path(node),
        node.kind == "object",
        is_collection=bool(node.parent) and not is_part_of_record(node),
        input_tree=node.lineage[0],
    )
    rules = get_rules_class(STEP_TYPES[step_type])
    if rules.accepts_single_record and is_single_record(node):
        options = rules.get_selection_options(selection._replace(mode="array", holds="records"))
        options["single_as_list"] = True
    else:
        options = rules.get_selection_options(selection)
    return options


def is_single_record(node: Node) -> bool:
    """Return whether `node` is an object with mixed types or a few scalar fields, which should not be split by key."""
    if node.kind != "object" or not node.path.last_key:
        return False
    types = {*node.entries.types} - {"null"}
    has_few_named_keys = 0 < len(node.keys) <= _MAX_RECORD_FIELDS and not are_codes(node.keys)
    return len(types) > 1 or (has_few_named_keys and types.isdisjoint({"object", "array"}))


def suggest_options(tree: Node, step: SplitStep, earlier_steps: Sequence[Step] = ()) -> list[OptionSuggestion]:
    """Return suggestions for the options that the value at the step's path needs and that are not set."""
    node = find_node(tree, step.key_path)
    if node is None:
        return []
    suggestions = []
    splits_string = step.mode == "string"
    if node.parent and (node.parent if splits_string else node).in_json_text and not step.parse_json_text:
        json_node = next(outer for outer in node.lineage if outer.holds_json)
        reason = f"{json_node.key or 'The record'} is text that holds JSON."
        suggestions.append(OptionSuggestion(reason, "Read it as JSON", {"parse_json_text": True}, is_required=True))
    if node.is_sometimes_single and step.mode == "array" and not step.single_as_list:
        reason = f"{node.key} is sometimes one item instead of a list."
        suggestions.append(
            OptionSuggestion(reason, "Count it as a list of one", {"single_as_list": True}, is_required=True)
        )
    if node.kind == "object" and step.mode == "array" and not step.single_as_list:
        if node.is_wildcard:
            reason = "Each entry is one object, not a list."
            suggestions.append(
                OptionSuggestion(reason, "Count it as a list of one", {"single_as_list": True}, is_required=True)
            )
        elif not node.parent and isinstance(step, Rows):
            suggestions.append(
                OptionSuggestion(
                    "Each record is one object, not a list.",
                    ROW_PER_RECORD_LABEL,
                    ROW_PER_RECORD_OPTIONS,
                    is_required=True,
                )
            )
    accepts_single_value = step.mode == "array" and (
        step.single_as_list or (isinstance(step, Tables) and not node.parent)
    )
    if not (suggestions or step.mode in node.types or accepts_single_value or node.holds_json):
        suggestions += _suggest_mode(node)
    refers_to_item_fields = isinstance(step, Tables) and (step.lists or step.copy_down)
    if step.mode == "array" and not (step.item_path or step.adds_parts or step.fixed_length or refers_to_item_fields):
        suggestions += _suggest_item_path(node, step, earlier_steps)
    if splits_string and (delimiter := node.delimiter) and not step.fixed_length:
        has_padding = bool(node.sampled and node.sampled.has_padded_pieces)
        if step.delimiter.strip() != delimiter or (has_padding and not step.trim and step.delimiter == delimiter):
            label = f'Split at "{delimiter}"' + (" and trim the pieces" if has_padding else "")
            reason = f'{node.key or "The record"} is text delimited by "{delimiter}".'
            suggestions.append(OptionSuggestion(reason, label, {"delimiter": delimiter, "trim": has_padding}))
    return suggestions


def get_required_options(tree: Node, step: SplitStep) -> dict[str, Any]:
    """Return the options without which the step rejects records."""
    return {
        name: value
        for suggestion in suggest_options(tree, step)
        if suggestion.is_required
        for name, value in suggestion.options.items()
    }


def _suggest_mode(node: Node) -> list[OptionSuggestion]:
    """Suggest the mode for the type of `node`, whose values the step's current mode rejects."""
    for mode, description in (("array", "a list"), ("object", "an object"), ("string", "text")):
        if mode in node.types:
            reason = f"{node.key or 'The record'} is {description}."
            return [OptionSuggestion(reason, f"Use the mode {mode.capitalize()}", {"mode": mode}, is_required=True)]
    return []


def _suggest_item_path(node: Node, step: SplitStep, earlier_steps: Sequence[Step]) -> list[OptionSuggestion]:
    """Suggest `item_path` if each item wraps its content, unless that would cause a reject or a name clash."""
    wrapped = (find_wrapped_node(node) if node.is_list else None) or _find_unpacked_contents(node, earlier_steps)
    has_item_prefix = isinstance(step, Rows) and step.resolve_names().item
    if wrapped is None or (not has_item_prefix and get_unprefixed_names(node, step) & {*wrapped.keys}):
        return []
    if statistics := node.sampled:
        wrapped_count = wrapped.sampled.types.total() if wrapped.sampled else 0
        if wrapped_count < statistics.object_count or {*statistics.item_types} - {"object"}:
            return []
    path = format_relative_path(node, wrapped)
    others = [other.key for inner in wrapped.lineage[len(node.lineage) :] for other in get_siblings(inner)]
    if wrapped.key == node.wrapper_key:
        reason, dropped = f"Each item is wrapped in {path}.", ", ".join(others)
    else:
        reason, dropped = f"Each item has its contents in {path}.", f"the rest: {format_list(others, 3)}"
    reason += f" Taking it leaves out {dropped}." if others else ""
    return [OptionSuggestion(reason, f"Take {wrapped.key} from each item", {"item_path": path})]


def find_wrapped_node(node: Node) -> Node | None:
    """Return the field that has the content of the objects at `node`, if all their other fields are metadata."""
    for key, metadata_keys in _WRAPPER_METADATA_KEYS.items():
        wrapped = node.get_child(key) if key in node.keys else None
        if wrapped and wrapped.kind == "object" and {*node.keys} - {key} <= metadata_keys:
            return wrapped
    return None


def _find_unpacked_contents(node: Node, earlier_steps: Sequence[Step]) -> Node | None:
    """Return the object that an earlier step unpacked in each item of `node`, such as a queue message's body."""
    depth = len(node.path.keys)
    for step in earlier_steps:
        keys = step.key_path.keys
        if not (isinstance(step, Unpack) and keys[:depth] == node.path.keys and keys[depth:]):
            continue
        unpacked_node = find_node(node, KeyPath(keys[depth:]))
        path_nodes = unpacked_node.lineage[len(node.lineage) :] if unpacked_node else []
        if (
            path_nodes
            and is_content_key(path_nodes[-1].key)
            and all(path_node.types == ("object",) and not path_node.is_wildcard for path_node in path_nodes)
        ):
            return unpacked_node
    return None


def get_unprefixed_names(node: Node, step: SplitStep) -> set[str]:
    """Return the unprefixed names that `step` outputs beside each item of `node`."""
    added = {name for name, _ in step.get_added_fields()}
    if not node.parent or not isinstance(step, Rows):
        return added
    list_indices = sorted(node.path.marked | step.key_path.marked)
    # Each keyed object and list on the path starts a level.
    levels = [node.lineage[0]]
    for inner in node.lineage[1:]:
        if inner.is_wildcard:
            levels.append(inner)
        if len(inner.path.keys) - 1 in list_indices:
            levels.append(inner)
    unprefixed_levels = [
        level for level, prefix in zip(levels, step.resolve_names(list_indices).levels, strict=False) if not prefix
    ]
    return added | {
        other.key for inner in node.lineage if inner.parent in unprefixed_levels for other in get_siblings(inner)
    }


def is_item_type_unknown(tree: Node, step: SplitStep) -> bool:
    """Return whether neither the sample nor the schema shows the item type, so that the form must ask for `holds`."""
    node = find_node(tree, step.key_path)
    return step.mode != "string" and (node is None or node.holds is None)
