"""The tasks that write parts, on a worker. Dask may repeat or abandon a task, so each attempt has its own directory."""

import io
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple, cast

import msgspec

from splitwright.core.cluster.partitions import Partition
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.errors import OutputError
from splitwright.core.readers.line_ranges import verify_version
from splitwright.core.runtime.tasks import Encoded, FileTask, Job, TaskMetrics, TaskRunner
from splitwright.core.writers import FORMATS, OutputFormat
from splitwright.core.writers.base import Writer, WriterOptions
from splitwright.core.writers.buffered_files import BufferedFile, BufferPool
from splitwright.core.writers.chunk_files import append_chunk, read_chunk_data, read_chunks
from splitwright.core.writers.chunks import Buffer, Chunk
from splitwright.core.writers.column_types import ColumnType
from splitwright.core.writers.output_schema import OutputSchema

OutputName = str | None
"""None if the config does not name its outputs."""


class TableSchema(NamedTuple):
    """What all parts of a table have in common."""

    schema: OutputSchema
    types: Mapping[str, ColumnType]
    """Empty for a format that has no column types."""


@dataclass
class Part:
    """The outputs of one name from one partition."""

    path: Path
    schema: OutputSchema = OutputSchema()  # noqa: RUF009 - It is immutable.
    """For a spool, the schema of its rows."""
    warnings: list[str] = field(default_factory=list)


Parts = dict[OutputName, Part]


@dataclass
class SplitResult:
    parts: Parts
    rejects_path: Path
    metrics: TaskMetrics
    guarded_count: int


@dataclass(frozen=True)
class Tasks:
    job: Job
    output_format: OutputFormat
    options: WriterOptions
    workspace: Path

    def split_partition(self, partition: Partition) -> SplitResult:
        """Run the steps. In a table format the parts are spools, because their columns depend on other partitions."""
        directory = self._create_attempt_directory()
        job = msgspec.structs.replace(self.job, file_names=(partition.file_name,) * (partition.file_index + 1))
        task = FileTask(partition.path, partition.file_index, partition.line_range)
        writer = _PartitionWriter(directory, self.output_format, self.options)
        with (rejects_path := directory / "rejects").open("wb") as rejects:
            for result in TaskRunner(job, writer.encoder).run_task(task):
                if isinstance(result, Encoded):
                    # Dask cannot stop a running task. This raises once a failed run has deleted its workspace.
                    directory.stat()
                    writer.write(result.output)
                elif isinstance(result, list):
                    # The file name may not be valid UTF-8, so the client fills it in.
                    rejects.writelines(
                        msgspec.json.encode(msgspec.structs.replace(reject, file=None)) + b"\n" for reject in result
                    )
                elif isinstance(result, TaskMetrics):
                    metrics = result
        if partition.line_range:
            with partition.path.open("rb") as file:
                verify_version(partition.path, file, partition.line_range.version)
        writer.finish({})
        return SplitResult(writer.parts, rejects_path, metrics, writer.guarded_count)

    def convert_spools(
        self, column_ranks: Mapping[str, ColumnRank], spools: Mapping[OutputName, tuple[Path | None, TableSchema]]
    ) -> Parts:
        """Write a part from each spool. None stands for a spool with no rows."""
        directory, parts = self._create_attempt_directory(), Parts()
        for index, (name, (spool, (schema, types))) in enumerate(spools.items()):
            columns = tuple(schema.get_columns(column_ranks))
            options = self.options._replace(columns=columns, named=None, links={}, dataset_types=types)
            with (
                (path := directory / str(index)).open("x+b") as file,
                closing(FORMATS[self.output_format].create_writer(file, options)) as writer,
            ):
                if columns:  # The schema says which null columns of this part are objects or tables in other parts.
                    writer.write(Chunk(b"", name, schema=schema, columns=columns))
                for chunk in read_chunks([spool] if spool else []):
                    writer.write(chunk)
                parts[name] = Part(path, warnings=writer.finish(column_ranks))
        return parts

    def _create_attempt_directory(self) -> Path:
        if not self.workspace.is_dir():
            raise OutputError(
                f"A worker cannot access {self.workspace}. --out-dir must be at the same path on every machine."
            )
        directory = self.workspace / os.urandom(8).hex()
        directory.mkdir()
        return directory


def scan_spool(function: Callable[[Iterable[Buffer]], object], spool: Path) -> object:
    return function(read_chunk_data([spool]))


class _PartitionWriter(Writer):
    """Writes one file for each output name: a complete part in a JSON format, and otherwise a spool of chunks."""

    def __init__(self, directory: Path, output_format: OutputFormat, options: WriterOptions) -> None:
        self.parts: Parts = {}
        self.guarded_count = 0
        self._directory = directory
        self._format = FORMATS[output_format]
        self._schemas: dict[OutputName, OutputSchema] = {}
        self._options = options._replace(known_schemas=self._schemas)
        self.encoder = self._format.create_writer(io.BytesIO(), self._options).encoder
        self._pool = BufferPool()
        self._files: dict[OutputName, IO[bytes]] = {}
        self._json_writers: dict[OutputName, Writer] = {}

    def write(self, chunk: Chunk) -> None:
        self.guarded_count += chunk.guarded_count
        for named_chunk in chunk.parts or [chunk]:
            if (name := named_chunk.name) not in self.parts:
                self._add_part(name)
            if name in self._json_writers:
                self._json_writers[name].write(named_chunk)
                continue
            assert named_chunk.schema
            part = self.parts[name]
            part.schema = self._schemas[name] = part.schema.merge(named_chunk.schema)
            append_chunk(self._files[name], named_chunk._replace(data=bytes(named_chunk.data), guarded_count=0))

    def finish(self, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        for writer in self._json_writers.values():
            writer.finish(column_ranks)
        self._pool.write_buffers()
        return []

    def _add_part(self, name: OutputName) -> None:
        path = self._directory / str(len(self.parts))
        self.parts[name] = Part(path)
        file = self._files[name] = cast(IO[bytes], BufferedFile(str(path), self._pool))
        if not self._format.is_table:
            self._json_writers[name] = self._format.create_writer(file, self._options)
