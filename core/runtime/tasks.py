"""A task, and the one method that executes it: in the calling thread, in the thread pool or on a cluster."""

import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar, get_args

import msgspec

from splitwright.core.config import Config
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.large_value import MAX_STORED_DEPTH, Spool
from splitwright.core.data.locations import Locations, Trace, split_origin
from splitwright.core.data.syntax import remove_excerpt
from splitwright.core.engine.metrics import ColumnRank, StepMetrics
from splitwright.core.engine.pipeline import Pipeline, PipelineResult
from splitwright.core.engine.report import Reject
from splitwright.core.errors import ConfigError, InputError, SplitwrightError
from splitwright.core.kernel import Tape
from splitwright.core.readers import (
    BLOCK_SIZE,
    Block,
    InputFormat,
    InputOptions,
    LineBlock,
    LineRange,
    Source,
    XmlBlock,
    get_file_name,
    read_blocks,
)
from splitwright.core.readers.head import is_json_lines_file
from splitwright.core.runtime.options import needs_private_rejects
from splitwright.core.steps.operators import create_operator
from splitwright.core.writers.base import Encoder
from splitwright.core.writers.chunks import Chunk

if TYPE_CHECKING:
    from splitwright.core.runtime.validation import BatchValidator

Output = TypeVar("Output")

_INPUT_FORMATS = get_args(InputFormat)
_MIN_RECURSION_LIMIT = 5000
"""Operators recurse through several Python frames for each of up to 256 levels of nesting."""


class Job(msgspec.Struct, frozen=True, dict=True):
    """The settings of one run."""

    config: Config
    file_names: tuple[str | None, ...] = (None,)
    input_format: InputFormat | None = None
    """Overrides the config's."""
    block_size: int = BLOCK_SIZE
    is_traced: bool = False
    """Each output records the item that it was made from."""

    def __post_init__(self) -> None:
        if not isinstance(self.config, Config):
            raise TypeError("The config must come from load_config(file) or parse_config(data).")
        if self.config.total_step_depth > MAX_STORED_DEPTH:  # The kernels recurse on the C stack.
            raise ConfigError(
                f"The steps are nested {self.config.total_step_depth:,} levels deep in total, and the limit is"
                f" {MAX_STORED_DEPTH:,}. Use fewer steps, or fewer levels of fields.",
                "steps",
            )
        if self.block_size < 1:
            raise InputError(f"block_size must be at least 1, not {self.block_size}.")
        if self.input_format is not None and self.input_format not in _INPUT_FORMATS:
            raise InputError(f"input_format must be one of {', '.join(_INPUT_FORMATS)}, not {self.input_format}.")

    def __reduce__(self) -> tuple[object, ...]:
        return Job, (self.config, self.file_names, self.input_format, self.block_size)

    @property
    def has_ordered_steps(self) -> bool:
        return self.config.parallel_step_count < len(self.config.steps)

    @property
    def input_options(self) -> InputOptions:
        return self.config.input.override_format(self.input_format)

    def is_xml(self, file_index: int) -> bool:
        return self.input_options.resolve_format(self.file_names[file_index]).format == "xml"

    def has_line_records(self, file: Path) -> bool:
        """Return whether the file is divided into blocks before they are parsed."""
        input_format = self.input_options.resolve_format(file.name).format
        return input_format == "csv" or (input_format != "xml" and is_json_lines_file(file))

    @cached_property
    def validator(self) -> "BatchValidator | None":
        if not self.config.validate or self.config.schema is None:
            return None
        from splitwright.core.runtime.validation import BatchValidator

        return BatchValidator(self.config.schema, self.config.directory)

    def list_config_files(self) -> list[Path]:
        """Return the config's file, and every file that its schema reads."""
        files = self.config.get_files()
        if self.config.schema is not None:
            from splitwright.core.schema.loading import load_schema

            with suppress(SplitwrightError):  # An invalid schema fails only a run that validates.
                schema = load_schema(self.config.schema, self.config.directory)
                schema.problems  # noqa: B018 - Computing them follows every reference.
                files += schema.references.files
        return files

    def create_pipeline(self, start: int, stop: int, *, writes_table_format: bool, validates: bool) -> Pipeline:
        """Create the operators for `config.steps[start:stop]`."""
        if sys.getrecursionlimit() < _MIN_RECURSION_LIMIT:
            sys.setrecursionlimit(_MIN_RECURSION_LIMIT)
        factories = [partial(create_operator, self.config.steps, index) for index in range(start, stop)]
        validator = self.validator if validates and self.config.validate else None
        return Pipeline(
            factories,
            start + 1,
            self.file_names,
            validator,
            writes_table_format=writes_table_format,
            hashes_records=any(step.generates_ids for step in self.config.steps[start + 1 :]),
            is_xml=self.is_xml,
        )

    def read_blocks(
        self,
        source: Source,
        file_index: int,
        on_read: Callable[[int], None] | None = None,
        create_spool: Callable[[], Spool] = Spool,
        line_range: LineRange | None = None,
    ) -> Generator[Block, None, None]:
        name = self.file_names[file_index]
        try:
            yield from read_blocks(
                source,
                self.input_options.resolve_format(name),
                file_index=file_index,
                block_size=self.block_size,
                on_read=on_read,
                create_spool=create_spool,
                line_range=line_range,
            )
        except InputError as error:
            error.file = name
            if needs_private_rejects(self.config):
                error.problem = remove_excerpt(error.problem)
                error.args = (error.problem, *error.args[1:])
            raise
        except OSError as error:
            if error.filename is None or name is None or Path(error.filename).resolve() != Path(name).resolve():
                raise
            raise InputError(f"Cannot read {name}: {error.strerror}.") from None


def get_file_names(sources: Iterable[Source]) -> tuple[str | None, ...]:
    return tuple(map(get_file_name, sources))


class FileTask(NamedTuple):
    """A task that reads a file itself: all of it, or only `line_range`."""

    path: Path
    file_index: int
    line_range: LineRange | None = None


Task = Block | FileTask


class TaskMetrics(msgspec.Struct, frozen=True):
    """The last result of each task."""

    input_reject_count: int
    steps: list[StepMetrics]
    mixed_count: int = 0
    """The number of XML elements that had both text and child elements."""


class Encoded(msgspec.Struct, Generic[Output], frozen=True):
    output: Output


TaskResult = Encoded[Output] | RecordBatch | list[Reject] | TaskMetrics
RejectEncoder = Callable[[list[Reject]], Output]


class TaskRunner(Generic[Output]):
    """Each thread keeps one pipeline for all its tasks, which it must receive in input order."""

    def __init__(self, job: Job, encoder: Encoder[Output], encode_rejects: RejectEncoder[Output] | None = None) -> None:
        self._job = job
        self._encoder = encoder
        self._encode_rejects = encode_rejects
        self._pipelines_by_thread: dict[int, Pipeline] = {}

    def run_task(self, task: Task) -> Iterator[TaskResult[Output]]:
        """Run the steps that can run in parallel. If ordered steps follow, yield record batches for them."""
        job, encoder = self._job, self._encoder
        is_final = not job.has_ordered_steps
        if (pipeline := self._pipelines_by_thread.get(thread_id := threading.get_ident())) is None:
            pipeline = self._pipelines_by_thread[thread_id] = job.create_pipeline(
                0, job.config.parallel_step_count, writes_table_format=encoder.is_tabular and is_final, validates=True
            )
        blocks = (
            job.read_blocks(task.path, task.file_index, line_range=task.line_range)
            if isinstance(task, FileTask)
            else [task]
        )
        mixed_count = 0
        for block in blocks:
            mixed_count += block.mixed_count if isinstance(block, XmlBlock) else 0
            results = pipeline.process_batch(_parse_block(job, block, pipeline))
            output_size = 0
            for result in self._encode(results if is_final else _hand_over_batches(results), pipeline):
                output_size += _measure_result(result)
                yield result
            if isinstance(block, LineBlock):
                block.release(output_size)
        yield TaskMetrics(*pipeline.detach_metrics(), mixed_count)

    def _encode(self, results: Iterator[PipelineResult], pipeline: Pipeline) -> Iterator[TaskResult[Output]]:
        for result in results:
            if isinstance(result, list):
                yield Encoded(self._encode_rejects(result)) if self._encode_rejects else result
            elif self._job.has_ordered_steps:
                yield result
            else:
                yield from map(Encoded, self._encoder.encode(result, get_column_ranks(pipeline.metrics)))


def _measure_result(result: TaskResult[Output]) -> int:
    """Return the size in bytes of a result. An unknown size counts as very large."""
    return result.output.size if isinstance(result, Encoded) and isinstance(result.output, Chunk) else sys.maxsize


def _hand_over_batches(results: Iterator[PipelineResult]) -> Iterator[PipelineResult]:
    """Give each batch of one block a tape that this thread no longer uses. Only the last batch needs no copy."""
    pending: RecordBatch | None = None
    for result in results:
        if pending is not None:
            yield RecordBatch(pending.values.copy_to(Tape()), pending.locations)
            pending = None
        if isinstance(result, RecordBatch):
            pending = RecordBatch(result.values, result.locations.detach())
        else:
            yield result
    if pending is not None:
        yield pending


def _parse_block(job: Job, block: Block, pipeline: Pipeline) -> RecordBatch:
    try:
        batch, invalid_lines = block.parse()
    except InputError as error:
        assert isinstance(block, LineBlock)
        error.file = job.file_names[split_origin(block.first_origin)[0]]
        raise
    for line in invalid_lines:
        pipeline.reject_line(*line)
    if job.is_traced:
        traces = [*map(Trace, batch.values.get_texts())]
        return RecordBatch(
            batch.values, Locations(batch.locations.origins, traces, is_whole_input=batch.locations.is_whole_input)
        )
    return batch


def get_column_ranks(metrics: Sequence[StepMetrics]) -> Mapping[str, ColumnRank]:
    """Return the ranks from the last step that ranks its columns, with the earlier ranks that it extends."""
    ranks: dict[str, ColumnRank] = {}
    for step in metrics:
        if step.extends_column_ranks:
            ranks = ranks | {
                name: ColumnRank(min(rank, ranks[origin].rank) if origin in ranks else rank, origin)
                for name, (rank, origin) in step.column_ranks.items()
            }
        elif step.column_ranks:
            ranks = step.column_ranks
    return ranks
