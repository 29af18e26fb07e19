"""One run: its inputs are divided into tasks, and the tasks' results are collected in input order."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Generic, TypeVar

from splitwright.core.data.allocator import retain_freed_memory
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.large_value import Spool
from splitwright.core.data.syntax import TOO_DEEP
from splitwright.core.data.thread_pool import OrderedThreadPool
from splitwright.core.engine.metrics import ColumnRank, StepMetrics
from splitwright.core.engine.pipeline import PipelineResult
from splitwright.core.engine.report import Reject, Report
from splitwright.core.errors import InputError
from splitwright.core.kernel import TapeOverflowError, format_uncompiled_warnings
from splitwright.core.logs import LazyLogger
from splitwright.core.readers import Source
from splitwright.core.readers.stopping import StopSignal
from splitwright.core.runtime.progress import OnProgress, ProgressTracker
from splitwright.core.runtime.summary import build_report, format_mixed_content_warnings
from splitwright.core.runtime.tasks import (
    Encoded,
    FileTask,
    Job,
    RejectEncoder,
    Task,
    TaskMetrics,
    TaskResult,
    TaskRunner,
    get_column_ranks,
)
from splitwright.core.writers.base import Encoder

Output = TypeVar("Output")

_MIN_BLOCKS_FOR_THREADS = 3
_MIN_BLOCKS_FOR_PROCESSES = 5
_HEARTBEAT_SECONDS = 0.05
_TAPE_OVERFLOW = "A batch, a table cell or a record under validate exceeds the limit of 2 GB in memory. Split it first."

logger = LazyLogger(__name__)


class Run(Generic[Output]):
    def __init__(self, job: Job, encoder: Encoder[Output], encode_rejects: RejectEncoder[Output] | None = None) -> None:
        """With `encode_rejects`, each task converts its rejects into outputs, which is faster than passing each on."""
        self._job = job
        self._encoder = encoder
        self._runner = TaskRunner(job, encoder, encode_rejects)
        self._parallel_metrics: list[StepMetrics] | None = None
        self._input_reject_count = self._mixed_count = 0
        self._ordered_pipeline = None
        if job.has_ordered_steps:
            start, stop = job.config.parallel_step_count, len(job.config.steps)
            self._ordered_pipeline = job.create_pipeline(
                start, stop, writes_table_format=encoder.is_tabular, validates=False
            )
        self._checks_timeouts = False
        self.has_read_pipe = False
        """Some of the input cannot be read again."""
        self._progress: ProgressTracker | None = None
        if job.config.validate:
            job.validator  # noqa: B018 - An invalid schema fails before any input is read.

    def build_report(self) -> Report:
        """Return the report on the tasks that have finished."""
        report = build_report(self._job.config.steps, self._get_metrics(), self._input_reject_count)
        report.warnings += format_mixed_content_warnings(self._mixed_count)
        report.warnings += format_uncompiled_warnings(self._progress.read_size if self._progress else 0)
        return report

    def get_column_ranks(self) -> Mapping[str, ColumnRank]:
        return get_column_ranks(self._get_metrics())

    def process_sources(
        self, sources: Sequence[Source], jobs: int | None = 1, on_progress: OnProgress | None = None
    ) -> Generator[Output | Reject, None, None]:
        """Yield the outputs and rejects of these inputs, using up to `jobs` threads, or with None one per core."""
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs must be at least 1, not {jobs}. None uses every core.")
        progress = self._progress = ProgressTracker(sources, on_progress)
        with closing(self._run_tasks(sources, jobs or _count_cores(), progress)) as results:
            yield from self.collect_results(_report_progress(results, progress))

    def process_source(self, source: Source) -> Iterator[Output | Reject]:
        """As `process_sources`, for one input and without the setup that would cost more than a small input does."""
        return (
            self.process_tasks(self._job.read_blocks(source, 0))
            if isinstance(source, bytes)
            else self.process_sources([source])
        )

    def process_tasks(self, tasks: Iterable[Task]) -> Iterator[Output | Reject]:
        return self.collect_results(chain.from_iterable(map(self._runner.run_task, tasks)))

    def collect_results(self, results: Iterable[TaskResult[Output] | None]) -> Iterator[Output | Reject]:
        """Take the task results in order, merge their metrics, and run the ordered steps. None is a heartbeat."""
        pipeline = self._ordered_pipeline
        try:
            for result in results:
                if isinstance(result, Encoded):
                    yield result.output
                elif isinstance(result, list):
                    yield from result
                elif isinstance(result, TaskMetrics):
                    self._merge_metrics(result)
                elif pipeline and result is not None:
                    yield from self._encode(pipeline.process_batch(result))
                if pipeline and self._checks_timeouts:
                    yield from self._encode(pipeline.flush_expired())
            if pipeline:
                yield from self._encode(pipeline.finish())
        except RecursionError:
            raise InputError(TOO_DEEP) from None
        except TapeOverflowError:
            raise InputError(_TAPE_OVERFLOW) from None

    def _get_metrics(self) -> list[StepMetrics]:
        parallel = self._parallel_metrics or [
            StepMetrics(index + 1) for index in range(self._job.config.parallel_step_count)
        ]
        return parallel + self._ordered_pipeline.metrics if self._ordered_pipeline else parallel

    def _merge_metrics(self, task: TaskMetrics) -> None:
        self._input_reject_count += task.input_reject_count
        self._mixed_count += task.mixed_count
        if self._parallel_metrics is None:
            self._parallel_metrics = task.steps
            return
        for total, step in zip(self._parallel_metrics, task.steps, strict=True):
            total.merge(step)

    def _encode(self, results: Iterator[PipelineResult]) -> Iterator[Output | Reject]:
        for result in results:
            yield from (
                self._encoder.encode(result, self.get_column_ranks()) if isinstance(result, RecordBatch) else result
            )

    def _run_tasks(
        self, sources: Sequence[Source], thread_count: int, progress: ProgressTracker
    ) -> Generator[TaskResult[Output] | None, None, None]:
        job = self._job
        block_count = float("inf") if progress.total_size is None else progress.total_size / job.block_size
        # Validation holds the GIL, so threads help it only if they can wait for processes.
        if block_count < (_MIN_BLOCKS_FOR_PROCESSES if job.validator else _MIN_BLOCKS_FOR_THREADS):
            thread_count = 1
        else:
            retain_freed_memory()
        logger.info("Processing with %d thread(s)", thread_count)
        tasks, execute = self._iter_tasks(sources, thread_count, progress), self._runner.run_task
        with ExitStack() as stack:
            if job.validator and thread_count > 1:
                job.validator.start_processes(thread_count)
                stack.callback(job.validator.stop_processes)
            # A timeout must be able to expire while a read blocks, so a pipe is then read in another thread.
            if thread_count == 1 and not (job.config.has_timeout and any(map(_is_pipe, sources))):
                progress.reports_immediately = True
                yield from chain.from_iterable(map(execute, stack.enter_context(closing(tasks))))
                return
            results = stack.enter_context(
                closing(OrderedThreadPool(execute, tasks, thread_count).iter_results(_HEARTBEAT_SECONDS))
            )
            try:
                for result in results:  # noqa: UP028 - `yield from` would close the pool before the handler runs.
                    yield result
            except BaseException:
                progress.is_cancelled = True
                raise

    def _iter_tasks(
        self, sources: Sequence[Source], thread_count: int, progress: ProgressTracker
    ) -> Generator[Task, None, None]:
        job = self._job
        create_spool = partial(Spool, min(thread_count - 1, 2), progress.record_load)
        for index, (source, size) in enumerate(zip(sources, progress.sizes, strict=True)):
            if index and StopSignal.is_received:
                return
            start = progress.read_size
            # Documents are parsed as they are read, so only separate files can be read in parallel.
            if (
                isinstance(source, Path)
                and size is not None
                and 1 < thread_count <= len(sources)
                and (size < job.block_size * _MIN_BLOCKS_FOR_THREADS or not job.has_line_records(source))
            ):
                progress.start_task(start + size)
                yield FileTask(source, index)
                continue
            # Timeouts apply only from the first pipe on, so that files always give the same outputs.
            self.has_read_pipe |= _is_pipe(source)
            self._checks_timeouts = job.config.has_timeout and self.has_read_pipe
            for block in job.read_blocks(source, index, partial(progress.record_read, start), create_spool):
                progress.start_task(progress.read_size)
                yield block


def _report_progress(
    results: Iterator[TaskResult[Output] | None], progress: ProgressTracker
) -> Iterator[TaskResult[Output] | None]:
    for result in results:
        if isinstance(result, TaskMetrics):
            progress.finish_task()
        progress.report()
        yield result


def _is_pipe(source: Source) -> bool:
    if isinstance(source, Path):
        return not source.is_file()
    return not isinstance(source, bytes) and not source.seekable()


def _count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
