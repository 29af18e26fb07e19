"""Runs one task in a child process. It imports no Qt, because the child imports this module."""

import _thread
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from splitwright.core.errors import SplitwrightError
from splitwright.core.runtime.processes import send_handshake, wait_for_handshake

Task = Callable[[], Any]
_parent_connection: Any = None


class TaskStopped(SplitwrightError):
    """The task was cancelled, or its process exited early."""


def report_progress(*progress: object) -> None:
    """Send `progress` from a task to the window. Raise TaskStopped if the window requested a stop or exited."""
    if _parent_connection.poll():
        raise TaskStopped("Cancelled. No file was created or changed.")
    _parent_connection.send(("progressed", progress))


def _run_child(connection: Any) -> None:
    """Entry point of the child process: receive a task, run it, and send its result or exception."""
    import tempfile

    global _parent_connection
    _parent_connection = connection
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(OSError, EOFError, KeyboardInterrupt):
        send_handshake(connection)
        task, tempfile.tempdir = connection.recv()
        try:
            connection.send(("done", task()))
        except Exception as error:
            connection.send(("failed", error))


def _lower_priority(process_id: int | None) -> None:
    """Lower the child's priority. The parent does it, because the child could do so only after its imports."""
    if process_id and hasattr(os, "setpriority"):
        with suppress(OSError):  # The process may have exited.
            os.setpriority(os.PRIO_PROCESS, process_id, os.getpriority(os.PRIO_PROCESS, 0) + 10)


def _exit_with_parent() -> None:
    import multiprocessing

    if parent_process := multiprocessing.parent_process():
        parent_process.join()
        _thread.interrupt_main()


class ChildProcess:
    """Runs one picklable task in a spawned process, which another thread can stop or kill."""

    def __init__(self, task: Task) -> None:
        import multiprocessing

        # Spawned, because a process that has loaded Qt must not fork.
        context = multiprocessing.get_context("spawn")
        self._task = task
        self._connection, self._child_connection = context.Pipe()
        self._process = context.Process(target=_run_child, args=(self._child_connection,))
        self._killed = False
        self._stop_requested = threading.Event()

    def run(self, on_progress: Callable[[object], None]) -> Any:
        """Start the process and wait for the task's result."""
        import tempfile

        # A killed process cannot delete its temporary files, so the parent owns their directory.
        with tempfile.TemporaryDirectory(prefix="splitwright-", ignore_cleanup_errors=True) as directory:
            self._process.start()
            _lower_priority(self._process.pid)
            self._child_connection.close()
            try:
                outcome, result = self._wait_for_result(directory, on_progress)
            except (EOFError, OSError):
                raise TaskStopped(
                    "The background process exited early. It may have run out of memory, so try a smaller input."
                ) from None
            finally:
                self._connection.close()
                self._process.join()
        if outcome == "failed":
            raise result
        return result

    def request_stop(self) -> None:
        """Make the task raise TaskStopped at its next call of `report_progress`, so that it can clean up."""
        self._stop_requested.set()

    def kill(self) -> None:
        self._killed = True
        if self._process.pid:
            self._process.kill()  # No effect if the process has exited.

    def _wait_for_result(self, directory: str, on_progress: Callable[[object], None]) -> tuple[str, Any]:
        """Send the task, and forward its progress until it returns ("done", result) or ("failed", exception)."""
        if self._killed:
            self._process.kill()
        if not wait_for_handshake(self._process, self._connection):
            raise EOFError
        self._connection.send((self._task, directory))
        while True:
            if self._stop_requested.is_set():
                self._stop_requested.clear()
                with suppress(OSError):  # The task may have just finished.
                    self._connection.send(None)
            outcome, result = self._connection.recv()
            if outcome != "progressed":
                return outcome, result
            on_progress(result)
