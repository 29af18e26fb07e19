"""Comparing values as keys: by type and literal, after unescaping. Missing equals null."""

from collections.abc import Sequence

from splitwright.core import kernel
from splitwright.core.data.column import Column, align_columns
from splitwright.core.kernel import IntArray, TextArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_MISSING, KIND_NULL, KIND_STRING


def encode_keys(
    columns: Sequence[Column], scopes: IntArray | None = None, *, numbers_match_strings: bool = False
) -> TextArray:
    """Return texts that are equal for the rows that have equal values in all `columns`, and equal `scopes`."""
    columns = [column.load() for column in align_columns(columns)]
    scopes = kernel.fill_array(0, len(columns[0])) if scopes is None else scopes
    return kernel.encode_keys(columns[0].tape, [column.nodes for column in columns], scopes, numbers_match_strings)


def match_equal_values(left: Column, right: Column) -> IntArray:
    return kernel.match_equal_texts(encode_keys([left]), encode_keys([right]))


def match_non_blank(values: Column) -> IntArray:
    """Return the mask of the values other than missing, null and the empty string."""
    is_empty = values.keep_where(values.match(KIND_STRING)).measure_sizes().is_equal(len('""'))
    return values.match(KIND_ANY & ~(KIND_MISSING | KIND_NULL)) - is_empty
