"""The reference model of each format of the `unpack` step."""

import base64
import gzip
import re
from contextlib import suppress

from splitwright.core.data.paths import parse_path
from splitwright.core.naming import make_unique_name
from support.exact import DECODER, Number, loads
from support.model.paths import MISSING, PathResult, RejectError, iter_key_matches, require

OTLP_TYPES = {"stringValue", "boolValue", "bytesValue", "intValue", "doubleValue", "arrayValue", "kvlistValue"}


def as_number(value):
    """Return a Number for a number or a numeric string, else None."""
    if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?", value):
        return Number(value)
    return value if isinstance(value, Number) else None


def unpack_value(value, step, parents, causes):
    """The cause of each row that is rejected from a table is appended to `causes`."""
    kind = step["as"]
    if value is None or (kind == "json" and not isinstance(value, str)):
        return value
    if step.get("base64") or kind in ("json", "jsonl"):
        require(isinstance(value, str))
        try:
            text = _decode_base64(value) if step.get("base64") else value
            if kind == "json" and step.get("keep_text"):
                with suppress(ValueError):
                    return loads(text)
                return text
            value = text if kind == "text" else [*_iter_documents(text)] if kind == "jsonl" else loads(text)
        except ValueError:
            raise RejectError from None
    if value is None or kind in ("json", "jsonl", "text"):
        return value
    if kind == "pairs":
        return _build_object(_read_pair(item, step) for item in _require_type(list, value))
    if kind == "columns":
        return _convert_columns(value, step, parents, causes)
    if kind == "tree":
        return _flatten_tree(_require_type(list | dict, value), step.get("children", "children"), [], None, 0)
    return _convert_dynamodb(value) if kind == "dynamodb" else _convert_otlp(value)


def _require_type(expected_type, value):
    require(isinstance(value, expected_type))
    return value


def _decode_base64(text):
    letters = re.sub("[\r\n]", "", text).rstrip("=")
    data = base64.b64decode(letters + "=" * (-len(letters) % 4), altchars="-_", validate=True)
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode()


def _iter_documents(text):
    while text := text.lstrip(" \t\r\n"):
        value, end = DECODER.raw_decode(text)
        require(not (text[end - 1].isdigit() and text[end : end + 1].isdigit()))  # 007 is not three numbers.
        yield value
        text = text[end:]


def _build_object(pairs):
    members = {}
    for key, value in pairs:
        members[make_unique_name(key, members)] = value
    return members


def _read_pair(item, step):
    key, value = (PathResult.from_record(item, step.get(option, option)).value for option in ("key", "value"))
    key = key.text if isinstance(key, Number) else _require_type(str, key)
    if value is MISSING:
        other_fields = _remove_path(item, parse_path(step.get("key", "key"), allows_indices=True).keys)
        value = other_fields if isinstance(other_fields, dict) else None
    return key.lower() if step.get("lowercase") else key, value


def _remove_path(value, keys):
    """An object that is left empty is removed too."""
    if not keys:
        return MISSING
    if not isinstance(value, dict) or not value:
        return value
    result = value | {key: _remove_path(value[key], keys[stop:]) for key, stop in iter_key_matches(value, keys, 0)}
    return {key: member for key, member in result.items() if member is not MISSING} or MISSING


def _flatten_tree(siblings, children_key, nodes, parent_index, depth):
    for sibling in siblings if isinstance(siblings, list) else [] if siblings is None else [siblings]:
        node = dict(sibling) if isinstance(sibling, dict) else {"value": sibling}
        added = {"_node": Number(str(len(nodes))), "_parent_node": parent_index, "_depth": Number(str(depth))}
        if added.keys() & node.keys():
            raise RejectError("Name clash")
        children = node.pop(children_key, None)
        nodes.append(node | added)
        _flatten_tree(children, children_key, nodes, added["_node"], depth + 1)
    return nodes


def _read_cell(cell, step):
    if "cell_path" not in step or not isinstance(cell, list | dict):
        return cell
    value = PathResult.from_record(cell, step["cell_path"]).value
    return None if value is MISSING else value


def _convert_columns(value, step, parents, causes):
    if _require_type(list, value) == []:
        return value
    candidates = (PathResult.from_record(parent, step["names_from"], keeps_gaps=True).value for parent in parents)
    names = step["names"] if "names" in step else next((one for one in candidates if one is not MISSING), None)
    require(len({_require_type(str, name) for name in _require_type(list, names)}) == len(names))

    def name_cells(cells):
        require(len(cells) <= len(names))
        return {name: _read_cell(cell, step) for name, cell in zip(names, cells, strict=False)}

    row_count = sum(isinstance(row, list) for row in value)
    other_count = sum(not isinstance(row, list | None) for row in value)
    looks_like_table = isinstance(value[0], list) or row_count > other_count or len(value) > len(names)
    if not row_count or (other_count and (step.get("path", "").endswith("[]") or not looks_like_table)):
        return name_cells(value)
    require(all(len(row) <= len(names) for row in value if isinstance(row, list)))
    table = []
    for row in value:
        try:
            table.append(None if row is None else name_cells(_require_type(list, row)))
        except RejectError as skipped:
            causes.append(skipped.cause)
    return table


def _convert_dynamodb(attributes):
    return {key: _convert_attribute(attribute) for key, attribute in _require_type(dict, attributes).items()}


def _convert_attribute(attribute):
    require(len(_require_type(dict, attribute)) == 1)
    [(tag, content)] = attribute.items()
    match tag.lower(), content:
        case ("s" | "b", str(value)) | ("bool", bool(value)) | ("ss" | "bs", list(value)):
            return value
        case "n", number:
            return _require_type(Number, as_number(number))
        case "ns", list(numbers):
            return [_convert_attribute({"N": number}) for number in numbers]
        case "l", list(elements):
            return [*map(_convert_attribute, elements)]
        case "m", members:
            return _convert_dynamodb(members)
        case "null" | "nul" | "nullvalue", _:
            return None
    raise RejectError


def _convert_otlp(value, *, is_any_value=False):
    if not isinstance(value, dict):
        return [*map(_convert_otlp, value)] if isinstance(value, list) else value
    match [(key, member) for key, member in value.items() if key in OTLP_TYPES or not is_any_value]:
        case [("stringValue" | "boolValue" | "bytesValue", plain)]:
            return plain
        case [("intValue" | "doubleValue", number)]:
            return as_number(number) or number
        case [("arrayValue", inside)]:
            return [*map(_convert_any_value, inside.get("values", []))]
        case [("kvlistValue", inside)]:
            return _convert_key_values(inside.get("values", []))
    return {
        key: _convert_key_values(member)
        if _is_attribute_list(key, member)
        else _convert_otlp(member, is_any_value=key == "body")
        for key, member in value.items()
    }


def _is_attribute_list(key, value):
    if isinstance(value, list) and key.endswith(("Attributes", "_attributes")):
        return all(isinstance(pair, dict) and isinstance(pair.get("key"), str) for pair in value)
    return isinstance(value, list) and key == "attributes"


def _convert_any_value(value):
    return None if value == {} else _convert_otlp(value, is_any_value=True)


def _convert_key_values(pairs):
    return _build_object(
        (_require_type(str, _require_type(dict, pair).get("key")), _convert_any_value(pair.get("value")))
        for pair in pairs
    )
