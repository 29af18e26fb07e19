"""Converting values to the `type` of a map entry. A number keeps its literal text, quoted or not."""

from splitwright.core import kernel
from splitwright.core.data import syntax
from splitwright.core.data.column import Column
from splitwright.core.data.scalars import concatenate_strings, convert_to_numbers
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import (
    KIND_ANY,
    KIND_BOOLEAN,
    KIND_MISSING,
    KIND_NULL,
    KIND_NUMBER,
    KIND_STRING,
)
from splitwright.core.steps.map.time_formats import expand_shorthands
from splitwright.core.steps.map.value_types import UNIT_DIGITS, EpochUnit, ValueType

_BOOLEAN_LITERALS = {"true": b"true", "1": b"true", "false": b"false", "0": b"false"}


def cast_values(
    values: Column, value_type: ValueType, unit: EpochUnit | None = None, time_format: str | None = None
) -> Column:
    """Return the converted values, which are missing where a value cannot be converted. Null is unchanged."""
    values = replace_empty_strings(values, value_type)
    if value_type in _CASTS:
        converted = _CASTS[value_type](values)
    else:
        format_bytes = expand_shorthands(time_format or "").encode()
        unit_digits = UNIT_DIGITS[unit] if unit else -1
        nodes = kernel.convert_to_times(values.tape, values.nodes, format_bytes, unit_digits, value_type == "date")
        converted = Column(values.tape, nodes)
    return converted.replace_where(values.match(KIND_NULL), values) if values.has(KIND_NULL) else converted


def can_cast(values: Column, value_type: ValueType) -> bool:
    """Return whether every value converts with its text unchanged. As an integer, `"3"` does and `3.0` does not."""
    converted = cast_values(values, value_type)
    if converted.has(KIND_MISSING) or value_type == "text":
        return not converted.has(KIND_MISSING)
    return concatenate_strings([converted]).get_strings() == concatenate_strings([values]).get_strings()


def replace_empty_strings(values: Column, value_type: ValueType | None) -> Column:
    """For every type but text, `""` is null."""
    if value_type in (None, "text") or not values.has(KIND_STRING):
        return values
    is_empty = values.keep_where(values.match(KIND_STRING)).measure_sizes().is_equal(len('""'))
    return values.replace_where(is_empty, values.fill_null()) if is_empty.any() else values


def _cast_to_text(values: Column) -> Column:
    rows = values.find_rows(KIND_ANY & ~(KIND_STRING | KIND_NULL | KIND_MISSING))
    others = values.take(rows)
    fits = others.measure_sizes().is_greater(syntax.MAX_SCALAR_SIZE).is_equal(0)
    return values.put(rows, concatenate_strings([others.keep_where(fits)]).keep_where(fits))


def _cast_to_integer(values: Column) -> Column:
    numbers = convert_to_numbers(values)
    return Column(numbers.tape, kernel.convert_to_integers(numbers.tape, numbers.nodes))


def _cast_to_boolean(values: Column) -> Column:
    codes, distinct = values.keep_where(values.match(KIND_STRING | KIND_NUMBER)).factorize()
    literals = Column.from_json([*_BOOLEAN_LITERALS.values()], values.tape)
    nodes_by_text = dict(zip(_BOOLEAN_LITERALS, literals.nodes, strict=True))
    nodes = IntArray(
        nodes_by_text.get((text or "").lower(), 0) for text in concatenate_strings([distinct]).get_strings()
    )
    return Column(values.tape, nodes.take(codes)).replace_where(values.match(KIND_BOOLEAN), values)


_CASTS = {"text": _cast_to_text, "number": convert_to_numbers, "integer": _cast_to_integer, "boolean": _cast_to_boolean}
