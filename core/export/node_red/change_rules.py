"""Rules of Node-RED's change node, and the property expressions that they operate on."""

import json
from collections.abc import Sequence
from typing import Any

from splitwright.core.data.paths import Segment
from splitwright.core.errors import ConfigError

ChangeRule = dict[str, Any]

# Temporary message properties, which the flow deletes after use.
ADDED_FIELDS, ENVELOPE, TEMPORARY, ORIGINAL = "split_added", "split_envelope", "split_held", "split_original"

_PROTOTYPE_KEYS = {"__proto__", "constructor", "hasOwnProperty", "toString", "valueOf"}
"""Every JavaScript object inherits these, so Node-RED cannot tell whether the data has them."""


def format_property(root: str, keys: Sequence[Segment], option: str) -> str:
    """Return a property expression such as `payload.order["line items"]`, or raise a ConfigError for `option`."""
    for key in keys:
        if not isinstance(key, str):
            raise ConfigError("Node-RED's nodes take only keys and [] in a path.", option)
        if not key or key in _PROTOTYPE_KEYS or ('"' in key and "'" in key):
            raise ConfigError(f"Node-RED cannot name the key {json.dumps(key, ensure_ascii=False)}.", option)
        quote = "'" if '"' in key else '"'
        root += f".{key}" if key.isascii() and key.isidentifier() else f"[{quote}{key}{quote}]"
    return root


def copy_property(source: str, target: str) -> ChangeRule:
    """If `source` is missing, `target` is deleted. If a parent of `source` is missing, nothing changes."""
    return _make_set_rule(target, source, "msg")


def clone_property(source: str, target: str) -> ChangeRule:
    return copy_property(source, target) | {"dc": True}


def set_constant(value: object, target: str) -> ChangeRule:
    return _make_set_rule(target, json.dumps(value), "json")


def set_expression(expression: str, target: str) -> ChangeRule:
    """Set `target` to the result of a JSONata expression."""
    return _make_set_rule(target, expression, "jsonata")


def delete_property(target: str) -> ChangeRule:
    return {"t": "delete", "p": target, "pt": "msg"}


def trim_property(target: str) -> ChangeRule:
    return {"t": "change", "p": target, "pt": "msg", "from": r"^\s+|\s+$", "fromt": "re", "to": "", "tot": "str"}


def move_property(source: str, target: str) -> list[ChangeRule]:
    return [copy_property(source, target), delete_property(source)]


def replace_with_field(target: str, keys: Sequence[Segment], option: str) -> list[ChangeRule]:
    """Replace `target` with its field at `keys`. A direct copy would leave `target` as it is if a key is missing."""
    return [copy_property(format_property(target, keys, option), TEMPORARY), *move_property(TEMPORARY, target)]


def wrap_in_list(target: str) -> list[ChangeRule]:
    return [copy_property(target, f"{TEMPORARY}[0]"), *move_property(TEMPORARY, target)]


def _make_set_rule(target: str, value: str, value_type: str) -> ChangeRule:
    return {"t": "set", "p": target, "pt": "msg", "to": value, "tot": value_type}
