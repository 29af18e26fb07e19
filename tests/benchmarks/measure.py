"""Measure a command's time and peak memory, and print results as Markdown tables."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

SPLITWRIGHT = Path(sys.executable).with_name("splitwright")
DATA_DIRECTORY = Path(tempfile.gettempdir(), "splitwright-benchmarks")
MEMORY_SAMPLE_INTERVAL_SECONDS = 0.1

# An installed program has its bytecode cached.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# A child inherits its parent's peak RSS, so a small launcher process spawns the measured command.
_LAUNCHER_SCRIPT = """
import os, signal, sys, time
start = time.perf_counter()
timeout_seconds = int(sys.argv[2])
child = os.posix_spawnp(sys.argv[3], sys.argv[3:], os.environ, **({"setpgroup": 0} if timeout_seconds else {}))
signal.signal(signal.SIGALRM, lambda *_: os.killpg(child, signal.SIGKILL))
signal.alarm(timeout_seconds)
_, status, usage = os.wait4(child, 0)
results = time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, status
os.write(int(sys.argv[1]), " ".join(map(str, results)).encode())
"""


class Measurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak memory of all the command's processes together."""

    def __str__(self):
        return f"{self.seconds:.3f} s, {self.cpu_seconds:.2f} s, {self.megabytes:,.0f} MB"


def get_process_tree_megabytes(launcher):
    """Return the memory of the descendants of `launcher`, counting each shared page once.

    Return 0 for a single process: wait4 reports its peak exactly, and reading its page tables would slow it down.
    """
    total_bytes = 0
    with suppress(psutil.Error):
        processes = launcher.children(recursive=True)
        for process in processes if len(processes) > 1 else []:
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                total_bytes += getattr(memory, "pss", memory.rss)
    return total_bytes / 1e6


@contextmanager
def sample_memory(launcher):
    """Yield a list to which a thread appends the megabytes in use below `launcher`, until the block ends."""
    samples, stopped = [], threading.Event()

    def collect_samples():
        while not stopped.wait(MEMORY_SAMPLE_INTERVAL_SECONDS):
            samples.append(get_process_tree_megabytes(launcher))

    thread = threading.Thread(target=collect_samples)
    thread.start()
    try:
        yield samples
    finally:
        stopped.set()
        thread.join()


def measure_command(command, *, stdout_path=Path(os.devnull), timeout_seconds=0, exit_codes=(0,)) -> Measurement:
    """Run and measure a command, with its standard output redirected to `stdout_path`.

    Kill it and raise TimeoutError after `timeout_seconds`, unless that is 0.
    Raise RuntimeError, with the end of its standard error, if its exit code is not in `exit_codes`.
    """
    os.sync()
    with tempfile.TemporaryFile() as results, stdout_path.open("wb") as stdout:
        arguments = [sys.executable, "-IS", "-c", _LAUNCHER_SCRIPT, results.fileno(), timeout_seconds, *command]
        launcher = psutil.Popen(
            list(map(str, arguments)), stdout=stdout, stderr=subprocess.PIPE, pass_fds=[results.fileno()]
        )
        with sample_memory(launcher) as samples:
            error_text = " ".join(launcher.communicate()[1].decode(errors="replace").split())[-300:]
        if launcher.returncode:
            raise RuntimeError(f"cannot start {command[0]}: {error_text}")
        results.seek(0)
        seconds, cpu_seconds, max_rss, status = map(float, results.read().split())
    if timeout_seconds and seconds >= timeout_seconds:
        raise TimeoutError
    if (exit_code := os.waitstatus_to_exitcode(int(status))) not in exit_codes:
        raise RuntimeError(f"exit code {exit_code}: {error_text}")
    max_rss_megabytes = max_rss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Measurement(seconds, cpu_seconds, max([max_rss_megabytes, *samples]))


def combine_measurements(measurements) -> Measurement:
    """Return the median times and the highest memory of repeated runs."""
    seconds, cpu_seconds, megabytes = zip(*measurements, strict=True)
    return Measurement(median(seconds), median(cpu_seconds), max(megabytes))


def measure_interleaved(repeats, *runs) -> list[Measurement]:
    """Call each of `runs` once per repeat, alternating between them, and return a combined measurement for each."""
    rounds = [[run() for run in runs] for _ in range(repeats)]
    return [combine_measurements(measurements) for measurements in zip(*rounds, strict=True)]


def write_config(directory: Path, steps, **options) -> Path:
    path = directory / "config.json"
    path.write_text(json.dumps({"version": 1, "steps": steps, **options}))
    return path


def build_piped_command(command, source: Path):
    """Return a shell command that sends `source` to the standard input of `command` through a pipe."""
    return ["sh", "-c", f"cat {shlex.quote(str(source))} | {shlex.join(map(str, command))}"]


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
