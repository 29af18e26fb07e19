"""Writes batches of Arrow arrays as Parquet row groups of a bounded size."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import IO

import pyarrow as pa
from pyarrow import parquet

from splitwright.core.writers.arrow_columns import MAX_BATCH_ROWS, MEMORY_POOL, SparseBatch

MAX_GROUP_ROWS = 1 << 17
"""A group ends with the batch that reaches this limit or the next."""
MAX_GROUP_BYTES = 12 << 20
"""Measured in memory, and raised by _GROUP_BYTES_PER_COLUMN for each column."""
_GROUP_BYTES_PER_COLUMN = 6 << 10
"""pyarrow holds 1 KB of metadata for each column of each group until the end, so a wide table needs few groups."""
_MAX_DICTIONARY_BYTES = 1 << 16
"""A column with a larger dictionary falls back to plain encoding. A low limit makes that fallback early and cheap."""


def write_parquet(file: IO[bytes], schema: pa.Schema, batches: Iterable[SparseBatch]) -> None:
    """One group is written while the next is built."""
    max_size = MAX_GROUP_BYTES + _GROUP_BYTES_PER_COLUMN * len(schema)
    with (
        parquet.ParquetWriter(
            file, schema, dictionary_pagesize_limit=_MAX_DICTIONARY_BYTES, memory_pool=MEMORY_POOL
        ) as writer,
        ThreadPoolExecutor(1) as thread,
    ):
        last_write: Future[None] | None = None
        group = _RowGroup(schema)
        for batch in batches:
            if group.row_count >= MAX_GROUP_ROWS or group.size >= max_size:
                _wait_for_write(last_write)
                last_write, group = thread.submit(group.write, writer), _RowGroup(schema)
            group.append(batch)
        _wait_for_write(last_write)
        if group.row_count:
            group.write(writer)


def _wait_for_write(write: Future[None] | None) -> None:
    if write:
        write.result()


class _RowGroup:
    """Each column is a list of chunks. Where batches omit it, the chunk is a slice of one null array for its type."""

    def __init__(self, schema: pa.Schema) -> None:
        self.row_count = self.size = 0
        self._schema = schema
        self._types = schema.types
        self._chunks: list[list[pa.Array]] = [[] for _ in self._types]
        self._lengths = [0] * len(self._types)
        self._get_nulls = cache(partial(pa.nulls, MAX_GROUP_ROWS + MAX_BATCH_ROWS, memory_pool=MEMORY_POOL))

    def append(self, batch: SparseBatch) -> None:
        for column, array in batch.arrays.items():
            self._pad_column(column)
            self._chunks[column].append(array)
            self._lengths[column] += batch.row_count
        self.size += batch.size
        self.row_count += batch.row_count

    def write(self, writer: parquet.ParquetWriter) -> None:
        """Write the rows, and release them."""
        for column in range(len(self._types)):
            self._pad_column(column)
        columns = [*map(pa.chunked_array, self._chunks)]
        self._chunks.clear()
        writer.write_table(pa.Table.from_arrays(columns, schema=self._schema))

    def _pad_column(self, column: int) -> None:
        if null_count := self.row_count - self._lengths[column]:
            self._chunks[column].append(self._get_nulls(self._types[column]).slice(0, null_count))
            self._lengths[column] = self.row_count
