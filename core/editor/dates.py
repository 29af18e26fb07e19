"""Finds the ways in which sample values can be read as dates. The user chooses one, and sees its result first."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from splitwright.core.data.column import Column
from splitwright.core.data.scalars import abbreviate_value
from splitwright.core.kernel.constants import KIND_ANY, KIND_MISSING, KIND_NULL
from splitwright.core.steps.map.casts import cast_values, replace_empty_strings
from splitwright.core.steps.map.value_types import EpochUnit, ValueType

UNIT_LABELS: dict[EpochUnit, str] = {"s": "Seconds", "ms": "Milliseconds", "us": "Microseconds", "ns": "Nanoseconds"}
_LIKELY_YEARS = range(1990, 2100)
"""Narrow enough that an epoch has only one likely unit, and that a count or a short id has none."""
_DATE_FORMATS = (
    *("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d", "%d.%m.%y", "%d/%m/%y", "%m/%d/%y"),
    *("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y"),
)
_TIME_SUFFIXES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_FORMATS = (
    *(date_format + suffix for date_format in _DATE_FORMATS for suffix in _TIME_SUFFIXES),
    *("%Y%m%d", "%Y%m%d%H%M%S", "%Y%m%dT%H%M%S%z", "%Y-%m-%d %H:%M:%S %z", "%Y-%m-%d %H:%M:%S %Z"),
    *("%Y-%m-%d %H:%M:%S.%f %Z", "%Y-%m-%d %H:%M:%S,%f", "%a, %d %b %Y %H:%M:%S %Z", "%a, %d %b %Y %H:%M:%S %z"),
    *("%a %b %d %H:%M:%S %z %Y", "%d/%b/%Y:%H:%M:%S %z"),
)


class TimeConversion(NamedTuple):
    type: ValueType
    unit: EpochUnit | None = None
    format: str | None = None

    @property
    def source_label(self) -> str:
        """Such as `Milliseconds` or `%d.%m.%Y`."""
        return UNIT_LABELS[self.unit] if self.unit else self.format or "ISO 8601"

    @property
    def label(self) -> str:
        """Such as `Timestamp from milliseconds`."""
        source = UNIT_LABELS[self.unit].lower() if self.unit else self.format
        return f"{self.type.capitalize()} from {source}" if source else self.type.capitalize()

    def convert(self, values: Column) -> Column:
        return cast_values(values, self.type, self.unit, self.format)

    def format_example(self, values: Column) -> str:
        """Return the first value and its result, such as `1700000000 → 2023-11-14`, or "" if there is no value."""
        if not (first := drop_empty_values(values)):
            return ""
        first = first.slice(0, 1)
        source = first.get_strings()[0] or abbreviate_value(first, 0)
        return f"{source} → {self.convert(first).get_strings()[0] or 'invalid'}"


def suggest_time_conversions(values: Column) -> list[TimeConversion]:
    """Return each likely conversion that accepts all `values`. `03/04/2026` has two: March and April."""
    values = drop_empty_values(values)
    return [*filter(lambda conversion: _is_likely(conversion, values), _iter_candidates(values))] if values else []


def parse_example(example: str | None) -> Column:
    """Return a column with the value of a tree node's `example`, or with no row if that is absent or truncated."""
    try:
        json.loads(example or "")
    except ValueError:
        return Column.from_json([])
    return Column.from_json([(example or "").encode(errors="replace")])


def drop_empty_values(values: Column) -> Column:
    values = replace_empty_strings(values, "date")
    return values.take(values.find_rows(KIND_ANY & ~(KIND_MISSING | KIND_NULL)))


def _iter_candidates(values: Column) -> Iterator[TimeConversion]:
    yield from (TimeConversion("timestamp"), TimeConversion("date"))
    if TimeConversion("date").convert(values).has(KIND_MISSING):
        for unit in UNIT_LABELS:
            yield from (TimeConversion("timestamp", unit), TimeConversion("date", unit))
        for time_format in _FORMATS:
            if "%M" in time_format:
                yield TimeConversion("timestamp", format=time_format)
            yield TimeConversion("date", format=time_format)


def _is_likely(conversion: TimeConversion, values: Column) -> bool:
    """A number is an unlikely date if its year is. Zero often stands for "never", so it is not evidence."""
    if conversion.convert(values.slice(0, 1)).has(KIND_MISSING):
        return False
    if (converted := conversion.convert(values)).has(KIND_MISSING):
        return False
    if not (conversion.unit or (conversion.format or "").startswith("%Y%m")):
        return True
    pairs = zip(values.get_texts(), converted.get_strings(), strict=True)
    dates = [(text.strip(b'"'), date or "") for text, date in pairs if text.strip(b'"') != b"0"]
    # In a format without separators, each field must have all its digits.
    return bool(dates) and all(
        int(date[:4]) in _LIKELY_YEARS and (conversion.unit or text.startswith(date[:10].replace("-", "").encode()))
        for text, date in dates
    )
