"""Connecting to a Dask scheduler, and running tasks on its workers."""

import operator
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from splitwright.core.cluster.compatibility import ClusterChecker
from splitwright.core.errors import InputError, SplitwrightError
from splitwright.core.runtime.unexpected import describe_unexpected_error

if TYPE_CHECKING:
    from distributed import Client

Argument = TypeVar("Argument")
Result = TypeVar("Result")


class Executor:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._futures: list[Any] = []
        self._checker = ClusterChecker(client)
        self._checker.wait_for_worker()

    def map_tasks(
        self, function: Callable[[Argument], Result], file_names: Sequence[str], arguments: Iterable[Argument]
    ) -> Iterator[Result]:
        """As `map(function, arguments)`. `file_names` has the input of each task, for error messages."""
        # Dask searches a task's arguments for its own keys and tasks, but not the inside of a partial.
        calls = [partial(function, argument) for argument in arguments]
        futures = self._client.map(operator.call, calls, key=f"splitwright-{os.urandom(4).hex()}", pure=False)
        self._futures += futures
        return map(self._wait_for_result, futures, file_names)

    def close(self) -> None:
        """Cancel the tasks that have not started."""
        for future in self._futures:
            future.release()

    def _wait_for_result(self, future: Any, file_name: str) -> Any:
        from distributed import KilledWorker

        try:
            self._checker.wait_for_future(future)
            return future.result()
        except InputError as error:
            error.file = file_name
            raise
        except (SplitwrightError, RecursionError):
            raise
        except KilledWorker:
            raise SplitwrightError(
                f"Every worker that processed {file_name} died. Check the workers' memory limit and Python version."
            ) from None
        except Exception as error:
            # Any other exception's message may quote a payload.
            is_environmental = isinstance(error, OSError | ImportError)
            cause = " ".join(str(error).split()) if is_environmental else describe_unexpected_error(error)
            raise SplitwrightError(f"The cluster could not split {file_name}: {cause}") from error
        finally:
            future.release()  # Otherwise, Dask repeats a finished task if its worker dies.


@contextmanager
def connect(address: "str | Client") -> Iterator["Client"]:
    if not isinstance(address, str):
        yield address
        return
    try:
        from distributed import Client
        from distributed.versions import VersionMismatchWarning
    except ImportError:
        raise SplitwrightError(
            "--dask needs the dask extra, which the desktop bundle lacks. In a clone, run: pip install '.[dask]'"
        ) from None
    # Construct it in two steps, so that it is closed even if __init__ fails. An open client delays exit by a minute.
    client: Any = Client.__new__(Client)
    with closing(client):
        try:
            # ClusterChecker reports the mismatches that matter. Dask's warning lists every package.
            with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                client.__init__(address, set_as_default=False)
        except Exception as error:
            raise SplitwrightError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
        yield client
