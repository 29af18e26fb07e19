"""Converts rows to Arrow arrays, in which a null of a sparse column takes little more than one bit."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa
from pyarrow import compute

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.kernel import IntArray
from splitwright.core.steps.map.value_types import UNIT_DIGITS
from splitwright.core.writers.cells import find_column_keys
from splitwright.core.writers.column_types import MAX_DECIMAL_DIGITS, ColumnType, DataType

MEMORY_POOL = pa.system_memory_pool()
"""The default pool retains 60 MB more."""
MAX_BATCH_ROWS = 1 << 14
"""Longer columns collide more often when they are overlaid."""
_ARRAY_BYTES = 800
"""The memory that pyarrow needs for an array, apart from its data."""

_STRING = pa.string()
_ARROW_TYPES = {
    DataType.INTEGER: pa.int64(),
    DataType.DOUBLE: pa.float64(),
    DataType.BOOLEAN: pa.bool_(),
    DataType.TEXT: _STRING,
    DataType.DATE: pa.date32(),
}


class SparseBatch(NamedTuple):
    row_count: int
    arrays: dict[int, pa.Array]
    """By column index. A column that has only nulls is omitted."""
    size: int
    """The approximate memory of the arrays in bytes."""


class ArrowConverter:
    """Overlays the text of all columns of one type in one array, and has pyarrow parse it."""

    def __init__(self, column_types: Mapping[str, ColumnType]) -> None:
        names = [*column_types]
        self._types = types = [_get_arrow_type(*column_type) for column_type in column_types.values()]
        self.schema = pa.schema(zip(names, types, strict=True))
        ranks_by_type = {arrow_type: rank for rank, arrow_type in enumerate(dict.fromkeys(types))}
        self._type_ranks = IntArray(ranks_by_type[arrow_type] for arrow_type in types)
        self._columns_by_type = kernel.sort_indices(self._type_ranks)
        self._names_by_type = [names[column] for column in self._columns_by_type]

    def iter_batches(self, rows: Column) -> Iterator[SparseBatch]:
        keys = find_column_keys(rows, self._names_by_type)
        for start in range(0, len(rows), MAX_BATCH_ROWS):
            yield self._convert_rows(rows.slice(start, min(start + MAX_BATCH_ROWS, len(rows))), keys)

    def _convert_rows(self, rows: Column, keys: IntArray) -> SparseBatch:
        offsets, value_rows, values = kernel.transpose_rows(rows.tape, rows.nodes, keys)
        filled = (offsets.slice(1, len(offsets)) - offsets.slice(0, len(keys))).find_nonzero()
        columns, offsets = self._columns_by_type.take(filled), IntArray([*offsets.take(filled), len(values)])
        type_starts = self._type_ranks.take(columns).mark_run_starts().find_nonzero()
        arrays: dict[int, pa.Array] = {}
        size = _ARRAY_BYTES * len(columns)
        for start, stop in pairwise([*type_starts, len(columns)]):
            slots, displacements, validity = kernel.overlay_columns(
                offsets.slice(start, stop + 1), value_rows, values, len(rows)
            )
            shared = _convert_values(Column(rows.tape, slots), self._types[columns[start]])
            views = _iter_views(shared, displacements, pa.py_buffer(validity), len(rows))
            arrays.update(zip(columns.slice(start, stop), views, strict=True))
            size += shared.get_total_buffer_size() + len(validity)
        return SparseBatch(len(rows), arrays, size)


def _iter_views(shared: pa.Array, displacements: IntArray, validity: pa.Buffer, row_count: int) -> Iterator[pa.Array]:
    """Yield an array for each overlaid column. The slots of a string array are 32-bit offsets into its text."""
    arrow_type, (_, slots, *text) = shared.type, shared.buffers()
    slot_bits, validity_size = 32 if text else arrow_type.bit_width, (row_count + 7) // 8
    for index, displacement in enumerate(displacements):
        buffers = [
            validity.slice(index * validity_size, validity_size),
            slots.slice(displacement * slot_bits // 8),
            *text,
        ]
        yield pa.Array.from_buffers(arrow_type, row_count, buffers)


def _get_arrow_type(data_type: DataType, scale: int) -> pa.DataType:
    if data_type in (DataType.TIMESTAMP, DataType.LOCAL_TIMESTAMP):
        return pa.timestamp("ns" if scale == 9 else "us", "UTC" if data_type is DataType.TIMESTAMP else None)
    return _ARROW_TYPES.get(data_type) or pa.decimal128(MAX_DECIMAL_DIGITS, scale)


def _convert_values(values: Column, arrow_type: pa.DataType) -> pa.Array:
    if pa.types.is_temporal(arrow_type):
        is_date = pa.types.is_date(arrow_type)
        epochs = kernel.convert_to_epochs(values.tape, values.nodes, 0 if is_date else UNIT_DIGITS[arrow_type.unit])
        return _convert_values(Column(values.tape, epochs), pa.int32() if is_date else pa.int64()).view(arrow_type)
    buffers = kernel.pack_texts(values.tape, values.nodes)
    texts = pa.Array.from_buffers(_STRING, len(values), [*map(pa.py_buffer, buffers)])
    if pa.types.is_decimal(arrow_type):  # Zero may have any exponent, which pyarrow would refuse.
        numbers = [text and (Decimal(text) or Decimal(0)) for text in texts.to_pylist()]
        return pa.array(numbers, arrow_type, memory_pool=MEMORY_POOL)
    return texts if arrow_type == _STRING else compute.cast(texts, arrow_type, memory_pool=MEMORY_POOL)
