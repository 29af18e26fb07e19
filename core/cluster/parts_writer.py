"""The client's side of a run: it submits the tasks, and moves their parts into the output directory."""

import logging
import shutil
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from splitwright.core.cluster.executor import Executor
from splitwright.core.cluster.partitions import plan_partitions
from splitwright.core.cluster.schemas import merge_schemas
from splitwright.core.cluster.tasks import OutputName, Part, Parts, SplitResult, Tasks, scan_spool
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.engine.report import Reject
from splitwright.core.runtime.run import Run
from splitwright.core.runtime.tasks import Job, TaskMetrics
from splitwright.core.writers import FORMATS, OutputFormat
from splitwright.core.writers.base import Writer, WriterOptions, truncate_warnings
from splitwright.core.writers.chunks import Chunk
from splitwright.core.writers.column_types import Scan
from splitwright.core.writers.csv_encoder import format_guard_warnings
from splitwright.core.writers.names import FILE_NAME_RULE, PARQUET_FILE_NAME_RULE, sanitize_names, select_renamed

logger = logging.getLogger(__name__)

_decode_reject = msgspec.json.Decoder(Reject).decode


class PartsWriter(Writer):
    """Writes `part-000001.FORMAT` and so on, numbered by partition. Named outputs get a subdirectory per name."""

    def __init__(self, job: Job, output_format: OutputFormat, options: WriterOptions) -> None:
        self._job = job
        self._format = output_format
        self._options = options
        self._file_names: list[str] = []
        """The input of each partition."""
        self._parts: list[Parts] = []
        """The parts of each partition."""
        self._guarded_count = 0
        self._warnings: list[str] = []

    def bind_directory(self, directory: Path) -> "PartsWriter":
        self._directory = directory
        return self

    def run_tasks(
        self, client: Any, files: Sequence[Path], partition_size: int, run: Run[Chunk]
    ) -> Generator[Chunk | Reject, None, None]:
        """Run all phases, and yield the rejects."""
        with _create_workspace(self._directory) as workspace, closing(Executor(client)) as executor:
            tasks = Tasks(self._job, self._format, self._options, workspace)
            partitions = plan_partitions(executor, self._job, files, partition_size)
            self._file_names = [partition.file_name for partition in partitions]
            results = executor.map_tasks(tasks.split_partition, self._file_names, partitions)
            yield from run.collect_results(self._collect_results(results))
            self._convert_spools(executor, tasks, run.get_column_ranks())
            self._move_parts()

    def write(self, chunk: Chunk) -> None:
        raise AssertionError("No output comes back from a cluster.")

    def finish(self, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        return [*truncate_warnings(self._warnings, "part"), *format_guard_warnings(self._guarded_count)]

    def _collect_results(self, results: Iterable[SplitResult]) -> Iterator[list[Reject] | TaskMetrics]:
        for result, file_name in zip(results, self._file_names, strict=True):
            self._parts.append(result.parts)
            self._guarded_count += result.guarded_count
            logger.info("The cluster has split partition %d, from %s", len(self._parts), file_name)
            with result.rejects_path.open("rb") as rejects:
                yield from ([msgspec.structs.replace(_decode_reject(line), file=file_name)] for line in rejects)
            yield result.metrics

    def _convert_spools(self, executor: Executor, tasks: Tasks, column_ranks: Mapping[str, ColumnRank]) -> None:
        """Replace each spool with a complete part, and add the parts that have no rows."""
        fixed_names: list[OutputName] = [None] if self._options.named is None else [*self._options.named]
        spools_by_name: dict[OutputName, list[Part]] = {name: [] for name in fixed_names}
        file_names: dict[Path, str] = {}
        for parts, file_name in zip(self._parts, self._file_names, strict=True):
            for name, part in parts.items():
                spools_by_name.setdefault(name, []).append(part)
                file_names[part.path] = file_name

        def create_scan(spools: Sequence[Part]) -> Scan:
            paths = [spool.path for spool in spools]
            return lambda function: executor.map_tasks(
                partial(scan_spool, function), [*map(file_names.__getitem__, paths)], paths
            )

        tables = merge_schemas(spools_by_name, self._format, self._options, column_ranks, create_scan)
        conversions = []
        for index, parts in enumerate(self._parts):
            # Unnamed outputs have a part for every partition. A table with no rows has one, which gives its columns.
            spools: dict[OutputName, Path | None] = {
                name: None
                for name in fixed_names
                if name not in parts and (name is None or not (index or spools_by_name[name]))
            }
            if FORMATS[self._format].is_table:
                spools |= {name: part.path for name, part in parts.items()}
            conversions.append({name: (spool, tables[name]) for name, spool in spools.items()})
        results = executor.map_tasks(partial(tasks.convert_spools, column_ranks), self._file_names, conversions)
        for parts, converted in zip(self._parts, results, strict=True):
            parts |= converted

    def _move_parts(self) -> None:
        rule = PARQUET_FILE_NAME_RULE if self._format == "parquet" else FILE_NAME_RULE
        directories = sanitize_names(
            sorted({name for parts in self._parts for name in parts if name is not None}), rule
        )
        self.renamed = select_renamed(directories)
        for directory in directories.values():
            (self._directory / directory).mkdir()
        digit_count = max(6, len(str(len(self._parts))))
        for number, parts in enumerate(self._parts, 1):
            for name, part in parts.items():
                path = Path("" if name is None else directories[name], f"part-{number:0{digit_count}}.{self._format}")
                part.path.rename(self._directory / path)
                self._warnings += [f"{path.as_posix()}: {warning}" for warning in part.warnings]


@contextmanager
def _create_workspace(directory: Path) -> Iterator[Path]:
    """Yield a subdirectory for the files of task attempts, and delete it afterwards. No output can have its name."""
    workspace = directory / ".attempts"
    workspace.mkdir()
    try:
        yield workspace
    finally:
        # Rename it first, so that a task that is still running cannot add files during the deletion.
        shutil.rmtree(workspace.rename(directory / ".abandoned"), ignore_errors=True)
