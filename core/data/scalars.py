"""Operations on strings and numbers, and descriptions of values for messages."""

import re
from collections.abc import Sequence

from splitwright.core import kernel
from splitwright.core.data.column import Column, align_columns
from splitwright.core.data.syntax import MAX_DEPTH
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import (
    HAS_LONE_SURROGATE,
    KIND_ARRAY,
    KIND_BOOLEAN,
    KIND_CONTAINER,
    KIND_NUMBER,
    KIND_OBJECT,
    KIND_STRING,
)
from splitwright.core.naming import truncate_text

_KIND_DESCRIPTIONS = {
    KIND_OBJECT: "an object",
    KIND_ARRAY: "a list",
    KIND_STRING: "text",
    KIND_NUMBER: "a number",
    KIND_BOOLEAN: "a boolean",
}


def describe_kind(kind: int) -> str:
    return _KIND_DESCRIPTIONS.get(kind, "null")


def abbreviate_value(values: Column, row: int) -> str:
    """Return the start of a value's JSON, for a message."""
    return truncate_text(values.get_text(row, 200)[:200].decode(errors="ignore"))


def parse_strings(values: Column, *, allows_several: bool = False) -> Column:
    """Return the JSON value in each string, or with `allows_several` an array of its values. Other rows are missing."""
    if rows := values.find_rows(HAS_LONE_SURROGATE):
        texts = (escape_lone_surrogates(text or "") for text in values.take(rows).get_strings())
        values = values.put(rows, Column.from_strings(texts, values.tape))
    return Column(values.tape, kernel.parse_strings(values.tape, values.nodes, MAX_DEPTH, allows_several))


def escape_lone_surrogates(json_text: str) -> str:
    """Write each lone surrogate as its escape, since it has no UTF-8 form. One in an invalid escape is left invalid."""
    return re.sub(
        r"(\\.)|[\ud800-\udfff]", lambda match: match[1] or f"\\u{ord(match[0]):x}", json_text, flags=re.DOTALL
    )


def parse_embedded_json(values: Column) -> Column:
    """Replace each string that contains a JSON array or object with that value."""
    if not values.has(KIND_STRING):
        return values
    parsed = parse_strings(values)
    return values.replace_where(parsed.match(KIND_CONTAINER), parsed)


def starts_like_json(text: str | None) -> bool:
    return text is not None and text.lstrip().startswith(("{", "["))


def convert_to_numbers(values: Column) -> Column:
    """Return each number, and each string that is exactly a JSON number as that number. Other rows are missing."""
    return Column(values.tape, kernel.convert_to_numbers(values.tape, values.nodes))


def compare_numbers(left: Column, right: Column) -> IntArray:
    """Return IS_LESS, IS_EQUAL or IS_GREATER for each row, or 0 unless both values are numbers."""
    left, right = align_columns([left, right])
    return kernel.compare_numbers(left.tape, left.nodes, right.nodes)


def concatenate_strings(parts: Sequence[Column]) -> Column:
    """Join each row's values into a string. A value that is not a string contributes its JSON text."""
    parts = [part.load() for part in align_columns(parts)]
    tape = parts[0].tape
    return Column(tape, kernel.concatenate_strings(tape, [part.nodes for part in parts], len(parts[0])))
