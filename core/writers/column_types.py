"""The type of a column in SQLite and Parquet: the first type that holds every value unchanged."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from enum import Enum
from functools import partial
from typing import Any, NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.floats import round_trips_as_float
from splitwright.core.errors import OutputError
from splitwright.core.kernel.constants import (
    IS_LONG_NUMBER,
    IS_NOT_INT64,
    KIND_ANY,
    KIND_BOOLEAN,
    KIND_NULL,
    KIND_NUMBER,
)
from splitwright.core.naming import truncate_text
from splitwright.core.steps.map.value_types import TIME_TYPES
from splitwright.core.writers.cells import Cells, parse_rows
from splitwright.core.writers.chunks import Buffer

MAX_DECIMAL_DIGITS = 38
"""Parquet allows more, but DuckDB would then read doubles, and Spark nothing."""


class DataType(Enum):
    """The values are the names that a `map` step uses. It cannot declare a decimal or a local timestamp."""

    INTEGER = "integer"
    DOUBLE = "number"
    DECIMAL = "decimal"
    BOOLEAN = "boolean"
    TEXT = "text"
    DATE = "date"
    TIMESTAMP = "timestamp"
    LOCAL_TIMESTAMP = "local timestamp"


class ColumnType(NamedTuple):
    data_type: DataType
    scale: int = 0
    """For a decimal or a timestamp, the number of digits after the point."""


Scan = Callable[[Callable[[Iterable[Buffer]], Any]], Iterable[Any]]
"""Applies a picklable function to the blocks of JSON Lines in each partition of a table, and returns the results."""


def infer_column_types(
    columns: Sequence[str], flags: Mapping[str, int], declared_types: Mapping[str, str], scan: Scan
) -> dict[str, ColumnType]:
    """Return each column's type. `flags` are those of `OutputSchema`. The rows are scanned only for long numbers.
    A date or a timestamp is TEXT here, and `add_time_types` refines it.

    The rows `{"total": 20}` and `{"total": 19.5, "note": "x"}` give `{"total": DOUBLE, "note": TEXT}`.
    """
    types = {name: ColumnType(_choose_type(flags.get(name, 0), declared_types.get(name))) for name in columns}
    unverified = [
        name for name in columns if types[name].data_type is DataType.DOUBLE and flags.get(name, 0) & IS_LONG_NUMBER
    ]
    inexact: dict[str, str] = {}
    for partition in scan(partial(_find_inexact_numbers, unverified)) if unverified else ():
        inexact = partition | inexact
    for name in unverified:
        if name in inexact and declared_types.get(name) == DataType.DOUBLE.value:
            raise OutputError(
                f'The column "{name}" has the type number, which is a double, and that would change'
                f" {truncate_text(inexact[name])}. Give it the type text in the map."
            )
    partitions = [*scan(partial(_count_digits_by_column, [*inexact]))] if inexact else []
    for name in inexact:
        integer_digits, scale = map(max, zip(*(partition[name] for partition in partitions), strict=True))
        fits = integer_digits + scale <= MAX_DECIMAL_DIGITS
        types[name] = ColumnType(DataType.DECIMAL, scale) if fits else ColumnType(DataType.TEXT)
    return types


def _choose_type(flags: int, declared_type: str | None) -> DataType:
    """Return the declared type if it fits the flags, or else the first that does. DOUBLE may yet have to widen."""
    kinds = flags & KIND_ANY & ~KIND_NULL
    if not kinds:
        return DataType.TEXT if declared_type in TIME_TYPES else DataType(declared_type or "text")
    candidates = [DataType.TEXT]
    if kinds == KIND_BOOLEAN:
        candidates = [DataType.BOOLEAN, DataType.TEXT]
    elif kinds == KIND_NUMBER:
        candidates = [*([] if flags & IS_NOT_INT64 else [DataType.INTEGER]), DataType.DOUBLE, DataType.TEXT]
    return next((candidate for candidate in candidates if candidate.value == declared_type), candidates[0])


def _iter_columns(names: Sequence[str], blocks: Iterable[Buffer]) -> Iterator[tuple[str, Column]]:
    """Yield the non-null values that each block has for each of `names`."""
    column_indices = {name: index for index, name in enumerate(names)}
    for block in blocks:
        for index, values in Cells.from_rows(parse_rows(block), column_indices).split_by_column():
            yield names[index], values


def _find_inexact_numbers(names: Sequence[str], blocks: Iterable[Buffer]) -> dict[str, str]:
    """Return the first number that a double would change, for each column that has one."""
    inexact: dict[str, str] = {}
    for name, values in _iter_columns(names, blocks):
        if name in inexact:
            continue
        long_rows = (kernel.classify_numbers(values.tape, values.nodes) & IS_LONG_NUMBER).find_nonzero()
        literals = map(bytes.decode, values.take(long_rows).get_texts())
        if literal := next((literal for literal in literals if not round_trips_as_float(literal)), None):
            inexact[name] = literal
            if len(inexact) == len(names):
                break
    return inexact


def _count_digits_by_column(names: Sequence[str], blocks: Iterable[Buffer]) -> dict[str, tuple[int, int]]:
    digits = dict.fromkeys(names, (0, 0))
    for name, values in _iter_columns(names, blocks):
        integer_digits, scale = _count_decimal_digits(map(bytes.decode, values.get_texts()))
        digits[name] = max(digits[name][0], integer_digits), max(digits[name][1], scale)
    return digits


def _count_decimal_digits(literals: Iterable[str]) -> tuple[int, int]:
    """Return the maximum digit counts before and after the point: `["123.4", "0.25"]` gives `(3, 2)`."""
    integer_digits = scale = 0
    for literal in literals:
        try:
            number = Decimal(literal)
        except InvalidOperation:  # The exponent is out of range for Decimal.
            return MAX_DECIMAL_DIGITS + 1, 0
        integer_digits = max(integer_digits, number.adjusted() + 1 if number else 0)
        scale = max(scale, -int(number.as_tuple().exponent))
    return integer_digits, scale
