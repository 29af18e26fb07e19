"""Writes each named output to its own file. Until the run ends, each file is named by its index."""

import io
import os
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import IO, cast

from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.writers import FORMATS, OutputFormat
from splitwright.core.writers.base import Writer, WriterOptions, truncate_warnings
from splitwright.core.writers.buffered_files import BufferedFile, BufferPool
from splitwright.core.writers.chunks import Chunk
from splitwright.core.writers.csv_encoder import format_guard_warnings
from splitwright.core.writers.empty_tables import infer_empty_table_columns
from splitwright.core.writers.names import FILE_NAME_RULE, PARQUET_FILE_NAME_RULE, sanitize_names, select_renamed
from splitwright.core.writers.output_schema import OutputSchema
from splitwright.core.writers.parquet import add_dataset_types
from splitwright.core.writers.spooled_table import SpooledTable
from splitwright.core.writers.spooling import SpoolingWriter


def create_named_files_writer(directory: Path, output_format: OutputFormat, options: WriterOptions) -> Writer:
    options = options._replace(known_schemas={})
    prototype = FORMATS[output_format].create_writer(io.BytesIO(), options)
    if isinstance(prototype, SpoolingWriter):
        return _SpooledFilesWriter(directory, output_format, options, prototype)
    return _StreamedFilesWriter(directory, output_format, options, prototype)


class _NamedFilesWriter(Writer):
    def __init__(self, directory: Path, output_format: OutputFormat, options: WriterOptions, prototype: Writer) -> None:
        """`prototype` is a writer of the format that writes nothing itself."""
        self.encoder = prototype.encoder
        self._directory = directory
        self._format = output_format
        self._options = options._replace(on_progress=self._report_progress)
        self._on_progress = options.on_progress
        self._pool = BufferPool()
        self._files: dict[str, BufferedFile] = {}
        self._finished_count = self._file_count = 0

    @abstractmethod
    def _finish_file(self, name: str, path: str, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        """Complete the output `name`, which may have had no data, at `path`. Return warnings."""

    def finish(self, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        rule = PARQUET_FILE_NAME_RULE if self._format == "parquet" else FILE_NAME_RULE
        stems = sanitize_names(sorted({*self._files, *(self._options.named or ())}), rule)
        self.renamed = select_renamed(stems, f".{self._format}")
        self._file_count = len(stems)
        warnings = []
        # A table with no rows takes its types from its parents, so it is finished last.
        for name in sorted(stems, key=lambda name: name not in self._files):
            file_name = f"{stems[name]}.{self._format}"
            for warning in self._finish_file(name, f"{self._directory}/{file_name}", column_ranks):
                warnings.append(f"{file_name}: {warning}")
            self._report_progress(1)
            self._finished_count += 1
        return truncate_warnings(warnings, "file")

    def _create_file(self, name: str) -> BufferedFile:
        """Outputs have extensions, so none can have the temporary name."""
        file = self._files[name] = BufferedFile(f"{self._directory}/{len(self._files)}", self._pool)
        return file

    def _report_progress(self, file_fraction: float) -> None:
        self._on_progress((self._finished_count + file_fraction) / self._file_count)


class _StreamedFilesWriter(_NamedFilesWriter):
    """For JSON and CSV, in which each name has a writer that appends rows as they arrive."""

    def __init__(self, directory: Path, output_format: OutputFormat, options: WriterOptions, prototype: Writer) -> None:
        super().__init__(directory, output_format, options, prototype)
        self._writers: dict[str | None, Writer] = {}
        self._guarded_count = 0

    def write(self, chunk: Chunk) -> None:
        self._guarded_count += chunk.guarded_count
        for part in chunk.parts:
            if (writer := self._writers.get(part.name)) is None:
                assert part.name is not None
                writer = self._writers[part.name] = self._create_writer(part.name, self._options)
            writer.write(part)

    def finish(self, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        return [*super().finish(column_ranks), *format_guard_warnings(self._guarded_count)]

    def _create_writer(self, name: str, options: WriterOptions) -> Writer:
        file = cast(IO[bytes], self._create_file(name))
        return FORMATS[self._format].create_writer(file, options._replace(output_name=name))

    def _finish_file(self, name: str, path: str, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        if (writer := self._writers.pop(name, None)) is None:
            columns = [*infer_empty_table_columns(self._options.links.get(name), column_ranks)]
            schema = self._options.create_schema(name).merge(OutputSchema.from_fixed_columns(columns))
            writer = self._create_writer(name, self._options._replace(known_schemas={name: schema}))
        with closing(writer):
            warnings = writer.finish(column_ranks)
        file = self._files[name]
        file.write_buffer()
        os.rename(file.path, path)  # noqa: PTH104 - Constructing a Path takes as long as the rename.
        return warnings


class _SpooledFilesWriter(_NamedFilesWriter):
    """For XLSX, SQLite and Parquet, in which each name's rows are spooled to a file, and converted at the end."""

    def __init__(
        self, directory: Path, output_format: OutputFormat, options: WriterOptions, prototype: SpoolingWriter
    ) -> None:
        super().__init__(directory, output_format, options, prototype)
        self._prototype = prototype
        self._tables: dict[str, SpooledTable] = {}

    def write(self, chunk: Chunk) -> None:
        for part in chunk.parts:
            assert part.name is not None
            self._prototype.append_rows(self._get_table(part.name), part)

    def finish(self, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        # The files of a route, which has no fixed outputs, form one dataset. Related tables do not.
        if self._format == "parquet" and not self._options.named:
            tables = [self._tables[name] for name in sorted(self._tables)]
            self._options = add_dataset_types(
                self._options,
                (table.schema for table in tables),
                column_ranks,
                lambda function: [function(block for table in tables for block in table.iter_blocks())],
            )
        return super().finish(column_ranks)

    def _get_table(self, name: str) -> SpooledTable:
        if name not in self._tables:
            self._tables[name] = SpooledTable(self._create_file(name), self._options.create_schema(name))
        return self._tables[name]

    def _finish_file(self, name: str, path: str, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        table = self._get_table(name)
        spool = self._files[name]
        spool.write_buffer()
        with (
            Path(path).open("x+b") as file,
            closing(FORMATS[self._format].create_writer(file, self._options._replace(output_name=name))) as writer,
        ):
            assert isinstance(writer, SpoolingWriter)
            warnings = writer.write_tables({name: table}, column_ranks, self._tables)
        Path(spool.path).unlink()
        if not self._options.named:
            del self._tables[name]
        return warnings
