"""Writes Parquet. pyarrow is imported only at the end of a run, since it adds 50 MB to the process."""

from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from typing import IO

from splitwright.core.data.objects import VALUE_KEY
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.errors import OutputError
from splitwright.core.writers.base import MAX_CSV_COLUMNS, WriterOptions
from splitwright.core.writers.column_types import ColumnType, DataType, Scan, infer_column_types
from splitwright.core.writers.output_schema import OutputSchema
from splitwright.core.writers.spooled_table import SpooledTable
from splitwright.core.writers.spooling import SpoolingWriter
from splitwright.core.writers.time_columns import add_time_types


class ParquetWriter(SpoolingWriter):
    format_name = "Parquet"
    max_columns = MAX_CSV_COLUMNS

    def __init__(self, file: IO[bytes], options: WriterOptions) -> None:
        if find_spec("pyarrow") is None:
            raise OutputError('Parquet needs pyarrow. Install it with: pip install "splitwright[parquet]"')
        super().__init__(file, options)

    def _infer_types(self, table: SpooledTable, declared_types: Mapping[str, str]) -> Mapping[str, ColumnType]:
        return self._options.dataset_types or add_time_types(
            table.infer_types(declared_types), declared_types, lambda function: [function(table.iter_blocks())]
        )

    def _build_file(self, tables: Mapping[str, SpooledTable]) -> list[str]:
        from splitwright.core.writers.arrow_columns import ArrowConverter
        from splitwright.core.writers.row_groups import write_parquet

        (table,) = tables.values()
        types = table.types or {VALUE_KEY: ColumnType(DataType.TEXT)}  # Few programs read a file with no column.
        converter = ArrowConverter(types)
        write_parquet(self._file, converter.schema, self._iter_batches(table, converter.iter_batches))
        return []


def add_dataset_types(
    options: WriterOptions, schemas: Iterable[OutputSchema], column_ranks: Mapping[str, ColumnRank], scan: Scan
) -> WriterOptions:
    """Return options that give every file of a dataset the columns of all its `schemas`, with the same types.

    DuckDB and pyarrow take a dataset's schema from its first file, so a file with other types is misread or fails.
    """
    merged = options.create_schema()
    for schema in schemas:
        merged = merged.merge(schema)
    types = infer_column_types(merged.get_columns(column_ranks), merged.flags, options.types, scan)
    return options._replace(dataset_types=add_time_types(types, options.types, scan))
