"""Writes a run's results to its destination."""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from splitwright.core.engine.report import Reject, RejectLines, Report
from splitwright.core.errors import ClosedPipeError
from splitwright.core.logs import LazyLogger
from splitwright.core.readers.directories import format_ignored_warnings
from splitwright.core.readers.stopping import StopSignal
from splitwright.core.runtime.progress import OnProgress
from splitwright.core.runtime.run import Run
from splitwright.core.writers.chunks import Chunk
from splitwright.core.writers.destination import OpenDestination

logger = LazyLogger(__name__)


def write_results(
    run: Run[Chunk] | Run[Chunk | RejectLines],
    results: Generator[Chunk | Reject | RejectLines, None, None],
    destination: OpenDestination,
    ignored_files: Sequence[Path],
) -> Report:
    """Write all outputs and rejects, commit the destination, and return the report.

    If the run fails after it has read from a pipe, the results so far are committed as partial files.
    """

    def commit(*, is_partial: bool) -> Report:
        report = run.build_report()
        report.partial = is_partial
        add_ignored_files(report, ignored_files)
        destination.commit(report, run.get_column_ranks(), keeps_on_failure=run.has_read_pipe)
        return report

    try:
        with closing(results):
            for result in results:
                destination.write(result)
    except Exception as error:
        if run.has_read_pipe and not isinstance(error, ClosedPipeError):
            # The cause may recur in either block, and must not be replaced by a later error.
            with suppress(Exception):
                for result in run.collect_results(()):  # This flushes the open batches and groups.
                    destination.write(result)
            with suppress(Exception):
                report = commit(is_partial=True)
                for line in (*report.warnings, *report.notes):
                    logger.warning("%s", line)
        raise
    return commit(is_partial=StopSignal.is_received)


def add_ignored_files(report: Report, ignored_files: Sequence[Path]) -> None:
    report.ignored_files = [*map(str, ignored_files)]
    report.warnings += format_ignored_warnings(ignored_files)


class TwoPhaseProgress:
    """Combines reading the input and finishing the output into one progress figure, in input bytes.

    With `finish_share=0.5` and 100 bytes of input, reading reports 0 to 50, and finishing reports 50 to 100.
    """

    def __init__(self, on_progress: OnProgress | None, finish_share: float) -> None:
        self._on_progress = on_progress or (lambda bytes_done, total_bytes: None)
        self._finish_share = finish_share
        self._bytes_done = 0
        self._total_bytes: int | None = None

    def report_reading(self, bytes_done: int, total_bytes: int | None) -> None:
        self._bytes_done, self._total_bytes = bytes_done, total_bytes
        self.report_finishing(0)

    def report_finishing(self, fraction: float) -> None:
        remaining_share = self._finish_share * (1 - fraction) if self._total_bytes else 0
        self._on_progress(self._bytes_done - int(self._bytes_done * remaining_share), self._total_bytes)
