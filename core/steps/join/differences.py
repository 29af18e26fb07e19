"""Finding a field that a part has and its joined record does not."""

import json
from typing import Any

from splitwright.core.steps.join.templates import Member, render_member


def find_lost_field(part: Member, record: Member) -> tuple[str, ...] | None:
    """Return the keys to the first value of `part` that `record` lacks or has with another value, or None.

    The order of keys and the literal form of strings and numbers do not matter. `{"a":{"b":1,"c":2}}` against
    `{"a":{"b":1.0},"d":3}` gives `("a", "c")`.
    """
    if isinstance(part, dict) and isinstance(record, dict):
        for label, member in part.items():
            if member != (other := record.get(label)):
                keys = () if other is None else find_lost_field(member, other)
                if keys is not None:
                    return (json.loads(label.removesuffix(b":")), *keys)
        return None
    return _find_lost_value(_decode(part), _decode(record))


def _find_lost_value(part: Any, record: Any) -> tuple[str, ...] | None:
    if isinstance(part, dict) and isinstance(record, dict):
        for key, value in part.items():
            if (keys := _find_lost_value(value, record[key]) if key in record else ()) is not None:
                return (key, *keys)
        return None
    if isinstance(part, list) and isinstance(record, list) and len(part) == len(record):
        return None if all(_find_lost_value(*pair) is None for pair in zip(part, record, strict=True)) else ()
    return None if part == record else ()


def _decode(member: Member) -> Any:
    return json.loads(render_member(member), parse_int=_normalize_number, parse_float=_normalize_number)


def _normalize_number(literal: str) -> tuple[str, int | str]:
    """Return the significant digits and the exponent: `-1.50` and `-15e-1` both give `("-15", -1)`."""
    mantissa, _, exponent = literal.lower().partition("e")
    integer, _, fraction = mantissa.partition(".")
    digits = (integer + fraction).lstrip("-0")
    if not (significant := digits.rstrip("0")):
        return "0", 0
    try:
        scale = int(exponent or 0) - len(fraction) + len(digits) - len(significant)
    except ValueError:  # The exponent has more digits than `int` accepts.
        return mantissa, exponent
    return "-" * literal.startswith("-") + significant, scale
