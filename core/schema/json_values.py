"""JSON type names, and the formatting of values for messages."""

import json
from collections.abc import Iterator

import msgspec

from splitwright.core.naming import truncate_text

JSON_TYPES = ("array", "object", "string", "number", "boolean", "null")
_MAX_EXCERPT_LENGTH = 120

to_json = msgspec.json.Encoder(decimal_format="number").encode


def format_excerpt(value: object) -> str:
    """Return `value` as one line of JSON, truncated to 120 characters. A bytes value is a number literal."""
    text = ""
    for token in _iter_tokens(value):
        text += token
        if len(text) > _MAX_EXCERPT_LENGTH:
            break
    return truncate_text(text, _MAX_EXCERPT_LENGTH)


def _iter_tokens(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield "{"
        for index, (key, member) in enumerate(value.items()):
            yield ("," if index else "") + format_excerpt(key) + ":"
            yield from _iter_tokens(member)
        yield "}"
    elif isinstance(value, list):
        yield "["
        for index, element in enumerate(value):
            yield "," if index else ""
            yield from _iter_tokens(element)
        yield "]"
    elif isinstance(value, bytes):
        yield value.decode()
    elif isinstance(value, str):
        # msgspec cannot encode a lone surrogate.
        yield json.dumps(value[:_MAX_EXCERPT_LENGTH], ensure_ascii=False).encode(errors="backslashreplace").decode()
    else:
        yield to_json(value).decode()
