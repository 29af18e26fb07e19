"""Whether a JSON number can become a float without changing its value."""

import math
from decimal import Decimal


def round_trips_as_float(literal: str) -> bool:
    """Return whether the shortest literal of the nearest float has the literal's value: `19.90` does.

    An integer without an exponent must also equal that float exactly, since programs compare it with integers.
    """
    if len(literal) <= 15 and "e" not in literal and "E" not in literal:  # A float keeps any 15 digits.
        return True
    number = float(literal)
    if not number:  # Decimal refuses very large exponents.
        return not literal.lower().partition("e")[0].strip("-0.")
    if repr(number) == literal:
        return True
    if not math.isfinite(number) or Decimal(repr(number)) != Decimal(literal):
        return False
    return "e" in literal.lower() or not number.is_integer() or Decimal(number) == Decimal(literal)
