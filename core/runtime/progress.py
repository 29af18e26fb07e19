"""Estimating the progress of a run in input bytes."""

from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from splitwright.core.readers import Source

OnProgress = Callable[[int, int | None], None]
"""Is called with the number of bytes done, and their total if that is known."""


class RunCancelledError(Exception):
    """Ends a thread of a run that has already finished or failed."""


class ProgressTracker:
    """A byte counts half when it is read, and fully when its task ends or its chunk of a large value is loaded.

    Any thread may record progress. Only `report` calls `on_progress`.
    """

    def __init__(self, sources: Sequence[Source], on_progress: OnProgress | None) -> None:
        self.sizes = [*map(_get_size, sources)]
        self.total_size = None if None in self.sizes else sum(filter(None, self.sizes))
        self.read_size = 0
        self.is_cancelled = False
        self.reports_immediately = False
        """All work is done in the caller's thread, so each record of progress may call `on_progress`."""
        self._on_progress = on_progress
        self._task_ends: deque[int] = deque()
        self._done_size = self._loaded_size = self._reported_size = 0

    def record_read(self, earlier_inputs_size: int, offset: int) -> None:
        self.read_size = earlier_inputs_size + offset
        self._check_in()

    def record_load(self, size: int) -> None:
        self._loaded_size += size
        self._check_in()

    def start_task(self, end_offset: int) -> None:
        self.read_size = end_offset
        self._task_ends.append(end_offset)

    def finish_task(self) -> None:
        self._done_size, self._loaded_size = self._task_ends.popleft(), 0

    def report(self) -> None:
        if self._on_progress:
            pending_size = self.read_size - self._done_size
            estimate = self._done_size + (pending_size + min(pending_size, self._loaded_size)) // 2
            self._reported_size = max(self._reported_size, estimate)
            self._on_progress(self._reported_size, self.total_size)

    def _check_in(self) -> None:
        if self.is_cancelled:
            raise RunCancelledError
        if self.reports_immediately:
            self.report()


def _get_size(source: Source) -> int | None:
    if isinstance(source, bytes):
        return len(source)
    return source.stat().st_size if isinstance(source, Path) and source.is_file() else None
