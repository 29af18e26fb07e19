"""The base for formats that need all columns before the first row: XLSX, SQLite and Parquet.

Rows are spooled to a temporary file as JSON Lines, and the output is built from them when the run ends.
"""

import io
import os
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, ClassVar, NamedTuple, TypeVar

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.large_value import RENDER_SIZE
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.errors import OutputError
from splitwright.core.temporary_files import open_temporary_file, translate_temporary_file_errors
from splitwright.core.writers.base import NO_FIELDS_WARNING, Writer, WriterOptions
from splitwright.core.writers.chunks import Chunk, OutputGroups, combine_parts
from splitwright.core.writers.column_types import ColumnType, DataType
from splitwright.core.writers.empty_tables import infer_empty_table_columns
from splitwright.core.writers.output_schema import OutputSchema, infer_group_schemas
from splitwright.core.writers.spooled_table import FileRanges, SpooledTable

Result = TypeVar("Result")

MAX_TABLES = 1_000
"""Per file. SQLite's time to create tables is quadratic in their number."""


class SpoolEncoder(NamedTuple):
    """Encodes table rows as JSON Lines, with their schema."""

    check_rows: Callable[[Column], None] = lambda rows: None
    """Raises an OutputError for a value that the format cannot hold."""
    is_tabular: bool = True

    def encode(self, batch: RecordBatch, column_ranks: Mapping[str, ColumnRank]) -> Iterator[Chunk]:
        self.check_rows(batch.values)
        groups = OutputGroups.from_batch(batch)
        schemas = infer_group_schemas(groups.values, groups.offsets, batch.output_names, column_ranks, has_flags=True)
        rows, row = groups.values.load(), 0
        while row < len(rows):
            data, ends, _ = kernel.render_json(rows.tape, rows.nodes, row, b"", b"\n", RENDER_SIZE)
            parts = groups.split_rendered(data, ends, row)
            yield combine_parts(
                [Chunk(part, groups.names[group], count, schemas[group]) for group, part, count in parts]
            )
            row += len(ends)


class SpoolingWriter(Writer):
    encoder = SpoolEncoder()
    format_name: ClassVar[str]
    max_columns: ClassVar[int]
    table_noun: ClassVar[str] = "tables"

    def __init__(self, file: IO[bytes], options: WriterOptions) -> None:
        self._file = file
        self._options = options
        self._cleanup = ExitStack()
        self._tables: dict[str, SpooledTable] = {}
        self._total_size = self._finished_size = 0

    @abstractmethod
    def _build_file(self, tables: Mapping[str, SpooledTable]) -> list[str]:
        """Write the output from tables whose `columns` and `types` are final, and return warnings."""

    def _infer_types(self, table: SpooledTable, declared_types: Mapping[str, str]) -> Mapping[str, ColumnType]:
        return {}

    def write(self, chunk: Chunk) -> None:
        for part in chunk.parts or [chunk]:
            self.append_rows(self._get_table(self._options.table if part.name is None else part.name), part)

    def append_rows(self, table: SpooledTable, chunk: Chunk) -> None:
        """Add rows to a table, and raise an OutputError if it then exceeds a limit of the format."""
        table.write(chunk)
        if len(table.schema.ranks) > self.max_columns:
            self._check_column_count(len(table.schema.get_columns()))

    def finish(self, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        # Even with no outputs, the file needs one table.
        names = [*(self._options.named or ()), *self._tables] or [self._options.table]
        tables = {name: self._get_table(name) for name in names}
        return self.write_tables(tables, column_ranks, tables)

    def write_tables(
        self,
        tables: Mapping[str, SpooledTable],
        column_ranks: Mapping[str, ColumnRank],
        related_tables: Mapping[str, SpooledTable],
    ) -> list[str]:
        """Build the file from `tables`, and return warnings. An empty table takes types from `related_tables`."""

        def get_type_names(name: str) -> dict[str, str]:
            types = related_tables[name].types.items()
            return {column: data_type.value for column, (data_type, _) in types if data_type is not DataType.DECIMAL}

        warnings = []
        for name, table in sorted(tables.items(), key=lambda entry: not entry[1].row_count):
            link = None if table.row_count else self._options.links.get(name)
            inferred_types = infer_empty_table_columns(link, column_ranks, get_type_names)
            table.schema = table.schema.merge(OutputSchema.from_fixed_columns(inferred_types))
            if table.row_count and not self._options.dataset_types and not table.schema.get_columns():
                table.replace_with_placeholder_rows()
                warnings = [NO_FIELDS_WARNING]
            table.columns = [*self._options.dataset_types] or table.schema.get_columns(column_ranks)
            self._check_column_count(len(table.columns))
            declared_types = self._options.named_types.get(name, self._options.types)
            table.types = self._infer_types(table, {**inferred_types, **declared_types})
            self._total_size += table.size
        return warnings + self._build_file(tables)

    def close(self) -> None:
        with suppress(OSError, OutputError):  # On a full disk, the buffer cannot be written.
            self._cleanup.close()

    @cached_property
    def _spool(self) -> IO[bytes]:
        return self._cleanup.enter_context(open_temporary_file())

    def _get_table(self, name: str) -> SpooledTable:
        if name not in self._tables:
            if len({*self._tables, *(self._options.named or ()), name}) > MAX_TABLES:
                raise OutputError(
                    f"One file holds at most {MAX_TABLES:,} {self.table_noun}, and this run has more outputs."
                    " Use --out-dir, or route by a field with fewer values."
                )
            self._tables[name] = SpooledTable(FileRanges(self._spool), self._options.create_schema(name))
        return self._tables[name]

    def _check_column_count(self, column_count: int) -> None:
        if column_count > self.max_columns:
            raise OutputError(
                f"{self.format_name} holds at most {self.max_columns:,} columns, and this run has more. A map, whose"
                " keys are data, is the likely cause. Split it into entries, remove it, or write JSON Lines."
            )

    def _map_blocks(self, table: SpooledTable, convert: Callable[[Column], Result]) -> Iterator[tuple[Result, int]]:
        """As `SpooledTable.map_blocks`, but also report the progress."""
        results = table.map_blocks(convert)
        self._cleanup.callback(results.close)  # After an error, this stops the thread before the spool is closed.
        for result, size in results:
            yield result, size
            self._finished_size += size
            self._options.on_progress(self._finished_size / self._total_size)

    def _iter_batches(self, table: SpooledTable, convert: Callable[[Column], Iterator[Result]]) -> Iterator[Result]:
        """Yield the batches into which `convert` divides each block. Only a block's first is computed in advance.

        A block of sparse rows can be many times larger once it is converted, so the others are computed on demand.
        """

        def compute_first_batch(rows: Column) -> Iterator[Result]:
            batches = convert(rows)
            return chain([next(batches)], batches)

        return chain.from_iterable(batches for batches, _ in self._map_blocks(table, compute_first_batch))

    @property
    def _is_built_in_place(self) -> bool:
        """Whether the output is a staged file that can be opened again. One that replaces a read-only file cannot."""
        file: object = self._file
        name = self._file.name if isinstance(file, io.BufferedRandom) else None
        return isinstance(name, str) and os.access(name, os.R_OK | os.W_OK)

    @contextmanager
    def _open_build_path(self) -> Iterator[Path]:
        """Yield a path at which to build the output. For a stream it is a temporary file, which is then copied."""
        if self._is_built_in_place:
            yield Path(self._file.name)
            return
        with tempfile.TemporaryDirectory(prefix="splitwright-") as directory:
            with translate_temporary_file_errors():
                yield (build_path := Path(directory, "built"))
            with build_path.open("rb") as file:
                shutil.copyfileobj(file, self._file)
