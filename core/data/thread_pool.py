"""A thread pool that returns results in the order of its tasks, with bounded memory."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_PENDING_TASKS_PER_THREAD = 2
_RESULTS_PER_MESSAGE = 4
"""Results are passed on together, because waking the consumer for each one is slow."""
_MAX_PENDING_MESSAGES = 1
_SHUTDOWN_TIMEOUT_SECONDS = 1.0
"""A thread that is blocked on an idle pipe cannot be joined."""


class _Failure:
    def __init__(self, error: BaseException) -> None:
        self.error = error


class _ResultQueue(Generic[Result]):
    """The results of one task. Each message has some results, and says whether it is the last."""

    def __init__(self) -> None:
        self.items: SimpleQueue[tuple[list[Result], bool] | _Failure] = SimpleQueue()
        self.permits = _create_permits(_MAX_PENDING_MESSAGES)


def _create_permits(count: int) -> "SimpleQueue[None]":
    """Create a semaphore. SimpleQueue is implemented in C, and is much faster than `threading.Semaphore`."""
    permits: SimpleQueue[None] = SimpleQueue()
    for _ in range(count):
        permits.put(None)
    return permits


class OrderedThreadPool(Generic[Task, Result]):
    """The threads take turns to read the next task, so the consumer receives results even while reading blocks."""

    def __init__(
        self, function: Callable[[Task], Iterable[Result]], tasks: Generator[Task, None, None], thread_count: int
    ) -> None:
        self._function = function
        self._tasks = tasks
        self._read_lock = threading.Lock()
        self._task_permits = _create_permits(thread_count * _PENDING_TASKS_PER_THREAD)
        self._queues: SimpleQueue[_ResultQueue[Result] | None] = SimpleQueue()
        self._running: set[_ResultQueue[Result]] = set()
        self._is_closed = False
        self._threads = [threading.Thread(target=self._run_tasks, daemon=True) for _ in range(thread_count)]

    def iter_results(self, heartbeat_seconds: float | None = None) -> Generator[Result | None, None, None]:
        """Yield every result in order, and None after each `heartbeat_seconds` without one.

        An exception in a task, or in reading one, is raised at its position. Closing the generator stops the threads.
        """
        try:
            for thread in self._threads:
                thread.start()
            while (queue := (yield from _wait_for_item(self._queues, heartbeat_seconds))) is not None:
                is_last = False
                while not is_last:
                    message = yield from _wait_for_item(queue.items, heartbeat_seconds)
                    if isinstance(message, _Failure):
                        raise message.error
                    results, is_last = message
                    while results:
                        yield results.pop(0)
                    queue.permits.put(None)
                self._task_permits.put(None)
        finally:
            self._close()

    def _close(self) -> None:
        self._is_closed = True
        for queue in [*self._running]:
            queue.permits.put(None)
        for _ in self._threads:
            self._task_permits.put(None)
        if self._read_lock.acquire(timeout=_SHUTDOWN_TIMEOUT_SECONDS):
            self._tasks.close()
            self._read_lock.release()
            for thread in filter(threading.Thread.is_alive, self._threads):
                thread.join(_SHUTDOWN_TIMEOUT_SECONDS)

    def _run_tasks(self) -> None:
        while not self._is_closed:
            self._task_permits.get()
            queue: _ResultQueue[Result] = _ResultQueue()
            self._running.add(queue)
            try:
                if not self._run_next_task(queue):
                    return
            except BaseException as error:
                queue.items.put(_Failure(error))
            finally:
                self._running.discard(queue)

    def _run_next_task(self, queue: _ResultQueue[Result]) -> bool:
        """Return False if there are no more tasks, or the pool is closed."""
        with self._read_lock:
            if self._is_closed:
                return False
            self._queues.put(queue)
            try:
                task = next(self._tasks)
            except StopIteration:
                queue.items.put(([], True))
                self._queues.put(None)
                return False
        results = iter(self._function(task))
        del task
        while not self._is_closed:
            message = [*islice(results, _RESULTS_PER_MESSAGE)]
            is_last = len(message) < _RESULTS_PER_MESSAGE
            queue.items.put((message, is_last))
            if is_last:
                return True
            queue.permits.get()
        return False


def _wait_for_item(queue: "SimpleQueue[Result]", heartbeat_seconds: float | None) -> Generator[None, None, Result]:
    while True:
        try:
            return queue.get(timeout=heartbeat_seconds)
        except Empty:
            yield None


def map_ordered(function: Callable[[Task], Result], tasks: Iterable[Task], thread_count: int) -> Iterator[Result]:
    """As `map`, but `thread_count` other threads compute the results ahead of the consumer. 0 uses no thread."""
    if not thread_count:
        return map(function, tasks)
    pool = OrderedThreadPool(lambda task: [function(task)], (task for task in tasks), thread_count)
    return (result for result in pool.iter_results() if result is not None)
