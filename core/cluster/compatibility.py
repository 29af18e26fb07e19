"""Checks that a Dask cluster has the client's versions of Python and Splitwright.

A worker that cannot unpickle a task dies, and Dask then waits for another. Until a worker has been checked, it is
therefore sent only functions from the standard library.
"""

from pkgutil import resolve_name
from typing import Any

from splitwright.core.errors import SplitwrightError

_POLL_SECONDS = 0.5
_TASK_MODULE = "splitwright.core.cluster:__name__"
_REMEDY = "Use the same Python and Splitwright, with the dask extra, on the scheduler and on every worker."


class ClusterChecker:
    """Waits on a cluster, and raises a SplitwrightError that names an incompatible scheduler or worker."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._checked_workers: set[str] = set()

    def wait_for_worker(self) -> None:
        self._check_nodes()
        if not self._checked_workers:
            # A cluster that grows on demand starts no worker until there is a task.
            self.wait_for_future(self._client.submit(int, pure=False))
            self._check_nodes()

    def wait_for_future(self, future: Any) -> None:
        """Wait until `future` is done, and check each worker that joins in the meantime."""
        while not future.done():
            try:
                future.exception(timeout=_POLL_SECONDS)
            except TimeoutError:
                if self._client.nthreads().keys() - self._checked_workers:
                    self._check_nodes()

    def _check_nodes(self) -> None:
        versions = self._client.get_versions(packages=["splitwright"])
        _compare_versions("The Dask scheduler", versions["scheduler"], versions["client"])
        workers = {
            address: info for address, info in versions["workers"].items() if address not in self._checked_workers
        }
        for address, info in workers.items():
            _compare_versions(f"The Dask worker {address}", info, versions["client"])
        import_results = self._client.run(resolve_name, _TASK_MODULE, workers=[*workers], on_error="return")
        for address, error in import_results.items():
            if isinstance(error, ImportError):
                raise SplitwrightError(f"The Dask worker {address} cannot load Splitwright: {error}. {_REMEDY}")
        try:
            self._client.run_on_scheduler(resolve_name, _TASK_MODULE)
        except ImportError as error:
            raise SplitwrightError(f"The Dask scheduler cannot load Splitwright: {error}. {_REMEDY}") from None
        self._checked_workers.update(workers)


def _compare_versions(node: str, node_info: dict[str, Any], client_info: dict[str, Any]) -> None:
    for (name, node_version), client_version in zip(
        _extract_versions(node_info).items(), _extract_versions(client_info).values(), strict=True
    ):
        if node_version and client_version and node_version != client_version:
            raise SplitwrightError(f"{node} has {name} {node_version}, but this run has {client_version}. {_REMEDY}")


def _extract_versions(info: dict[str, Any]) -> dict[str, str | None]:
    python = ".".join(info["host"]["python"].split(".")[:2])
    return {"Python": python, "Splitwright": info["packages"].get("splitwright")}
