"""Validating records against the config's schema. That is pure Python, so parallel runs use processes for it."""

import os
import signal
import threading
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from splitwright.core.errors import SplitwrightError
from splitwright.core.schema.validation import RecordValidator

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

_PROCESS_FAILED = (
    "A validation process ended unexpectedly. It may have been killed for lack of memory, or the calling script may"
    ' lack the guard if __name__ == "__main__":'
)
_process_arguments: list[Any] = []


class BatchValidator:
    def __init__(self, schema: Any, directory: Path) -> None:
        self._arguments = schema, directory
        self._validator = RecordValidator(schema, directory)
        self.describes_list = self._validator.describes_list
        self._pool: ProcessPoolExecutor | None = None
        self._process_count = 1

    def start_processes(self, process_count: int) -> None:
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        # Forking is not safe in a program that has threads.
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(process_count, context, _initialize_process, self._arguments)
        self._process_count = process_count

    def stop_processes(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None

    def find_problems(self, records: list[bytes]) -> list[str | None]:
        """Return why each record is invalid, or None."""
        if (pool := self._pool) is None:
            return [*map(self._validator.find_problem, records)]
        from concurrent.futures.process import BrokenProcessPool

        size = len(records) // self._process_count + 1
        parts = [records[start : start + size] for start in range(0, len(records), size)]
        try:
            return [*chain.from_iterable(pool.map(_find_problems, parts))]
        except BrokenProcessPool:
            raise SplitwrightError(_PROCESS_FAILED) from None


def _initialize_process(*arguments: Any) -> None:
    # A signal may reach the whole process group. The parent handles it, and stops its pool.
    for name in ("SIGINT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _process_arguments[:] = arguments


def _exit_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _get_process_validator() -> RecordValidator:
    return RecordValidator(*_process_arguments)


def _find_problems(records: list[bytes]) -> list[str | None]:
    return [*map(_get_process_validator().find_problem, records)]
