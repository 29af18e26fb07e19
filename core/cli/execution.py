"""Executes `splitwright run` after its arguments are parsed: signals, the progress bar and the report."""

import os
import signal
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from splitwright.core.api import split_files
from splitwright.core.cli.arguments import STANDARD_STREAM, expand_wildcards, load_config_argument, open_source
from splitwright.core.cli.printing import EXIT_FAILURE, print_report, print_stderr
from splitwright.core.readers.stopping import StopSignal, end_pipes_on_first_signal
from splitwright.core.runtime.progress import OnProgress

_PROGRESS_DELAY_SECONDS = 0.5


def execute_run(
    config: str,
    inputs: tuple[Path, ...],
    *,
    output: Path | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    quiet: bool = False,
    **options: Any,
) -> int:
    """Return the exit status. `options` are further keyword arguments of `split_files`."""
    loaded_config = load_config_argument(config)
    inputs = tuple(file for pattern in inputs for file in expand_wildcards(pattern))
    sources = [*map(open_source, inputs or [STANDARD_STREAM])]
    for signal_name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, signal_name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    if not dask and any(map(_is_pipe, inputs or [STANDARD_STREAM])):
        end_pipes_on_first_signal()
        if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            # A closing terminal may send SIGHUP twice, so it never counts as the second signal, which aborts.
            signal.signal(signal.SIGHUP, lambda *_: setattr(StopSignal, "is_received", True))
    writes_files = output or options.get("out_dir")
    shows_progress = os.isatty(2) and not quiet and (writes_files or not os.isatty(1))
    if dask:
        from splitwright.core.cluster import split_on_cluster

        report = split_on_cluster(loaded_config, inputs, address=dask, **options)
    else:
        with _show_progress_bar() if shows_progress else nullcontext() as progress:
            report = split_files(loaded_config, sources, output, jobs=jobs, progress=progress, **options)
    print_report(report, quiet=quiet and not report.partial)
    if report.partial:
        print_stderr(["Stopped. All that had been read is in the output or the rejects."])
        return EXIT_FAILURE
    return report.exit_status


def _is_pipe(path: Path) -> bool:
    with suppress(OSError):
        mode = (os.fstat(0) if path == STANDARD_STREAM else path.stat()).st_mode
        return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))
    return False


@contextmanager
def _show_progress_bar() -> Iterator[OnProgress]:
    """The bar is created after a delay, so that a short run does not import tqdm."""
    start_time = time.monotonic()
    bar = None

    def update_bar(done: int, total: int | None) -> None:
        nonlocal bar
        if bar is not None:
            bar.update(done - bar.n)
        elif time.monotonic() - start_time >= _PROGRESS_DELAY_SECONDS:
            import threading

            from tqdm import tqdm

            # tqdm's monitor thread makes forking unsafe, and its default lock is a semaphore that a killed run leaks.
            tqdm.monitor_interval = 0
            tqdm.set_lock(threading.RLock())
            bar = tqdm(total=total, initial=done, unit="B", unit_scale=True, leave=False, miniters=0)

    try:
        yield update_bar
    finally:
        if bar is not None:
            bar.close()
