"""Formats a record that was read from XML as indented XML, for display."""

import json
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from splitwright.core.data.locations import Address

_TEXT_KEY, _ATTRIBUTE_PREFIX, _INDENT = "#text", "@", "  "
_LINE_BREAK_REFERENCES = str.maketrans({"\n": "&#10;", "\r": "&#13;"})


class XmlLine(NamedTuple):
    text: str
    address: Address
    """Of the element whose tag or text is on the line."""


def format_xml_lines(record: bytes) -> list[XmlLine]:
    """`{"a":{"@n":"1","b":["x"]}}` gives the lines `<a n="1">`, `  <b>x</b>` and `</a>`."""
    value = json.loads(record, parse_int=str, parse_float=str)
    return [*_iter_children(value if isinstance(value, dict) else {"value": value}, (), "")]


def find_element_lines(lines: list[XmlLine], address: Address) -> range:
    """Return the lines of the element at `address`. For an attribute or text, those of the element that has it."""
    while address:
        if indices := [index for index, line in enumerate(lines) if line.address[: len(address)] == address]:
            return range(indices[0], indices[-1] + 1)
        address = address[:-1]
    return range(0)


def _iter_children(children: dict[str, object], address: Address, indent: str) -> Iterator[XmlLine]:
    for name, value in children.items():
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield from _iter_element(name, item, (*address, name, index), indent)
        else:
            yield from _iter_element(name, value, (*address, name), indent)


def _iter_element(name: str, value: object, address: Address, indent: str) -> Iterator[XmlLine]:
    children = dict(value) if isinstance(value, dict) else {_TEXT_KEY: value}
    text = _format_text(children.pop(_TEXT_KEY, None), is_attribute=False)
    attribute_keys = [key for key in children if key.startswith(_ATTRIBUTE_PREFIX)]
    attributes = "".join(f' {key[1:]}="{_format_text(children.pop(key), is_attribute=True)}"' for key in attribute_keys)
    if not children:
        yield XmlLine(f"{indent}<{name}{attributes}" + (f">{text}</{name}>" if text else "/>"), address)
        return
    yield XmlLine(f"{indent}<{name}{attributes}>{text}", address)
    yield from _iter_children(children, address, indent + _INDENT)
    yield XmlLine(f"{indent}</{name}>", address)


def _format_text(value: object, *, is_attribute: bool) -> str:
    """A value other than a string or null comes from an earlier step, and is shown as JSON."""
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return escape(text, quote=is_attribute).translate(_LINE_BREAK_REFERENCES)
