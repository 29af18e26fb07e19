"""Parses and formats typed constants: `200` is a number, whereas `"200"` and any invalid JSON are strings."""

import re
from collections.abc import Iterable

from splitwright.core.data.column import Column
from splitwright.core.data.scalars import describe_kind
from splitwright.core.editor.columns import get_json_types, parse_value
from splitwright.core.engine.rejects import encode_string
from splitwright.core.errors import ConfigError

_LIST_ELEMENT = re.compile(r'"(?:[^"\\]|\\.)*"(?=\s*(?:,|\Z))|[^,\s][^,]*')
SCALAR_TYPES = ("string", "number", "boolean", "null")
ALL_TYPES = (*SCALAR_TYPES, "array", "object")
_TYPE_BY_FIRST_BYTE = {b'"': "string", b"t": "boolean", b"f": "boolean", b"n": "null", b"[": "array", b"{": "object"}


def parse_literal(text: str, allowed_types: Iterable[str] = ALL_TYPES) -> bytes:
    """Return `text` as compact JSON. Invalid JSON, or JSON outside `allowed_types`, becomes a string."""
    try:
        data = text.encode()
    except UnicodeError:
        raise ConfigError("The value has a lone surrogate, which UTF-8 cannot encode. Delete that character.") from None
    value = parse_value(data)
    return value.get_text(0) if value and get_json_types(value)[0] in allowed_types else encode_string(text)


def format_literal(value: bytes, allowed_types: Iterable[str] = ALL_TYPES) -> str:
    """The inverse of `parse_literal`. A string keeps its quotes only if it would be ambiguous without them."""
    (text,) = Column.from_json([value]).get_strings()
    is_unambiguous = (
        text
        and text.isprintable()
        and text == text.strip()
        and parse_literal(text, allowed_types) == encode_string(text)
    )
    return text if text and is_unambiguous else value.decode()


def parse_literals(text: str) -> list[bytes]:
    """Parse comma-separated scalars: `1, a` gives `[b'1', b'"a"']`."""
    return [parse_literal(element.strip(), SCALAR_TYPES) for element in _LIST_ELEMENT.findall(text)]


def format_literals(values: Iterable[bytes]) -> str:
    return ", ".join(
        value.decode() if b"," in value or b"\\" in value else format_literal(value, SCALAR_TYPES) for value in values
    )


def get_literal_type(literal: bytes) -> str:
    """Return the JSON type of `literal`, such as `string`. It must be valid JSON."""
    return _TYPE_BY_FIRST_BYTE.get(literal.lstrip()[:1], "number")


def describe_type(value: bytes) -> str:
    """Return the type's name for the user, such as `number`, `text` or `list`."""
    return describe_kind(Column.from_json([value]).get_kind(0)).split()[-1]
