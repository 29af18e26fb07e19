"""The types that an entry of a `map` step can convert a value to."""

from typing import Literal

ValueType = Literal["text", "number", "integer", "boolean", "timestamp", "date"]
TIME_TYPES = ("timestamp", "date")

EpochUnit = Literal["s", "ms", "us", "ns"]
UNIT_DIGITS: dict[EpochUnit, int] = {"s": 0, "ms": 3, "us": 6, "ns": 9}
"""One unit is `10 ** -digits` seconds."""
