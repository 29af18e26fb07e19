"""A background worker that delivers only the result of its latest task."""

import logging
import threading
from functools import partial
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, QTimer, Signal

from splitwright.core.errors import SplitwrightError
from splitwright.gui.background.child_process import ChildProcess, Task

_logger = logging.getLogger(__name__)


class Worker(QObject):
    """Runs one task at a time on a thread or in a child process, and emits the result on the UI thread."""

    done = Signal(object)
    failed = Signal(object)
    progressed = Signal(object)
    _requested = Signal()
    _result_ready = Signal(object, object, object)

    def __init__(self, parent: QObject, idle_timeout_seconds: float = 0) -> None:
        """`idle_timeout_seconds` is how long the thread waits for another task, which then starts sooner."""
        super().__init__(parent)
        self._idle_timeout_seconds = idle_timeout_seconds
        self.busy = False
        self._request_id = 0
        self._pending: tuple[int, Task | ChildProcess] | None = None
        self._child: ChildProcess | None = None
        self._thread: threading.Thread | None = None
        self._is_running = self._is_closing = False
        self._lock = threading.Condition()
        self._start_timer = QTimer(self, singleShot=True)
        self._start_timer.timeout.connect(self._start)
        self._requested.connect(self._start_timer.start, Qt.ConnectionType.QueuedConnection)
        self._result_ready.connect(self._dispatch_result, Qt.ConnectionType.QueuedConnection)

    def submit(self, task: Task, *, in_subprocess: bool = False, delay_ms: int = 0) -> None:
        """Cancel the previous task, and run `task` after `delay_ms`.

        Pass `in_subprocess` for a long task: on a thread it would hold the GIL, and could not be stopped.
        """
        self.cancel()
        self.busy = True
        with self._lock:
            self._child = ChildProcess(task) if in_subprocess else None
            self._pending = (self._request_id, self._child or task)
        self._start_timer.setInterval(delay_ms)
        self._requested.emit()

    def _start(self) -> None:
        """Start or wake the thread.

        A timer calls this after the current event handler and its repaint, so that those keep the GIL.
        """
        with self._lock:
            if self._pending and self._thread is None:
                self._thread = threading.Thread(target=self._run_tasks, name="splitwright-worker", daemon=True)
                self._thread.start()
            self._lock.notify_all()

    def wait(self, timeout_seconds: float) -> bool:
        """Block for up to `timeout_seconds`. If the task ends meanwhile, emit its result now and return True."""
        self._start()
        with self._lock:
            self._lock.wait_for(lambda: not (self._pending or self._is_running), timeout_seconds)
        QCoreApplication.sendPostedEvents(self, QEvent.Type.MetaCall)
        return not self.busy

    def cancel(self) -> None:
        """Discard the current task's result, and kill its child process if it has one."""
        self.busy = False
        with self._lock:
            self._request_id += 1
            self._pending = None
            if self._child:
                self._child.kill()
            self._child = None

    def request_stop(self) -> None:
        """Ask a task in a child process to clean up and stop. It then fails with TaskStopped."""
        with self._lock:
            if self._child:
                self._child.request_stop()

    def close(self) -> None:
        self.cancel()
        with self._lock:
            thread, self._is_closing = self._thread, True
            self._lock.notify_all()
        if thread:
            thread.join()

    def _run_tasks(self) -> None:
        while self._run_next_task():
            pass

    def _run_next_task(self) -> bool:
        """Wait for a task and run it. Return False if there is none, so that the thread ends."""
        with self._lock:
            self._is_running = False
            self._lock.notify_all()
            self._lock.wait_for(lambda: self._pending or self._is_closing, self._idle_timeout_seconds)
            if self._pending is None:
                self._thread = None
                return False
            (request_id, task), self._pending, self._is_running = self._pending, None, True
        emit_result = partial(self._result_ready.emit, request_id)
        try:
            emit_result(
                "done", task.run(partial(emit_result, "progressed")) if isinstance(task, ChildProcess) else task()
            )
        except Exception as error:
            emit_result("failed", error)
        return True

    def _dispatch_result(self, request_id: int, outcome: str, result: Any) -> None:
        if request_id != self._request_id:
            return
        if outcome == "progressed":
            self.progressed.emit(result)
            return
        self.busy = False
        if outcome == "done":
            self.done.emit(result)
            return
        _logger.warning("A background task failed with %s", type(result).__name__)  # Its message may quote a payload.
        self.failed.emit(result)
        if not isinstance(result, SplitwrightError | OSError):
            raise result  # A bug, not an input error. Raise it so that `sys.excepthook` logs it.
