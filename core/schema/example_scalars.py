"""Generates the strings, numbers and booleans of an example record."""

from decimal import Decimal
from math import ceil, floor
from typing import Any

from splitwright.core.schema.keywords import get_declared_types, get_enum_values, get_examples, get_json_type
from splitwright.core.schema.scopes import Subschema

_MAX_STRING_LENGTH = 200
_MAX_MULTIPLIER = 10**20
_FORMAT_TEMPLATES = {
    "date-time": "2026-01-{day:02}T09:30:00Z",
    "date": "2026-01-{day:02}",
    "time": "09:{day:02}:00Z",
    "duration": "P{number}D",
    "email": "user{number}@example.com",
    "idn-email": "user{number}@example.com",
    "hostname": "host{number}.example.com",
    "ipv4": "192.0.2.{day}",
    "ipv6": "2001:db8::{day}",
    "uuid": "00000000-0000-4000-8000-{number:012}",
} | dict.fromkeys(("uri", "url", "iri", "uri-reference", "iri-reference"), "https://example.com/{number}")


def get_limit(schemas: list[Subschema], keyword: str) -> Decimal | None:
    """Return the first numeric value of `keyword` in `schemas`, ignoring magnitudes beyond 1e±19."""
    limits = (Decimal(str(value)) for schema, _ in schemas if get_json_type(value := schema.get(keyword)) == "number")
    return next((limit for limit in limits if limit.is_finite() and abs(limit.adjusted()) < 20), None)


def generate_scalar(schemas: list[Subschema], json_type: str, key: str, number: int) -> Any:
    """Return the value for occurrence `number` of `key`, counted from 1: `"sku 1"`, then `"sku 2"`.

    Prefers `enum` values, then examples. Successive values differ where possible, so that rows are distinguishable.
    """
    has_pattern = any("pattern" in schema for schema, _ in schemas)
    for schema, _ in schemas:
        if values := [value for value in get_enum_values(schema) if get_json_type(value) == json_type]:
            return values[(number - 1) % len(values)]
    for schema, _ in schemas:
        values = [value for value in get_examples(schema) if get_json_type(value) == json_type and value != ""]
        if values and (has_pattern or number <= len(values)):
            return values[(number - 1) % len(values)]
    if json_type == "string":
        return _generate_string(schemas, key, number)
    if json_type == "number":
        return _generate_number(schemas, number)
    return number % 2 == 1 if json_type == "boolean" else None


def _generate_string(schemas: list[Subschema], key: str, number: int) -> str:
    for schema, _ in schemas:
        if template := _FORMAT_TEMPLATES.get(str(schema.get("format"))):
            return template.format(number=number, day=(number - 1) % 28 + 1)
    text = f"{key} {number}".ljust(int(min(get_limit(schemas, "minLength") or 0, _MAX_STRING_LENGTH)), "x")
    max_length = get_limit(schemas, "maxLength")
    return text if max_length is None else text[max(len(text) - int(max_length), 0) :]


def _generate_number(schemas: list[Subschema], number: int) -> Decimal:
    """Return the `number`th positive multiple of `multipleOf` within the limits, or a multiple near the maximum.

    `{"multipleOf": 0.05, "minimum": 1}` gives 1.00 for number=1, and 1.05 for number=2.
    """
    is_integer = any("integer" in get_declared_types(schema) for schema, _ in schemas)
    step = abs(get_limit(schemas, "multipleOf") or Decimal(1 if is_integer else "0.25"))
    min_multiplier, max_multiplier = -_MAX_MULTIPLIER, _MAX_MULTIPLIER
    for keyword in ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"):
        if (limit := get_limit(schemas, keyword)) is None:
            continue
        # In draft 4, `exclusiveMinimum` is a boolean that modifies `minimum`.
        is_exclusive = "exclusive" in keyword or any(
            schema.get(f"exclusive{keyword.title()}") is True for schema, _ in schemas
        )
        if keyword.endswith("inimum"):
            min_multiplier = max(min_multiplier, floor(limit / step) + 1 if is_exclusive else ceil(limit / step))
        else:
            max_multiplier = min(max_multiplier, ceil(limit / step) - 1 if is_exclusive else floor(limit / step))
    multiplier = max(min_multiplier, 1) + number - 1
    return step * (
        multiplier if multiplier <= max_multiplier else max(max_multiplier - (number - 1) % 2, min_multiplier)
    )
