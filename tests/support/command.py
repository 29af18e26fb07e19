"""Runs `splitwright` as a subprocess."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

import psutil
import pytest

LINUX_ONLY = pytest.mark.skipif(sys.platform != "linux", reason="Needs Linux's signals, fork, devices, modes or names.")
TIMEOUT_SECONDS = 30
ITEMS = {"type": "payloads", "path": "xs", "unwrap_single": True}


class CommandResult(NamedTuple):
    status: int
    out: str
    err: str


def wait_until(condition):
    """Poll until `condition` returns a truthy value, and return that value."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, f"The condition was still false after {TIMEOUT_SECONDS} seconds."
        time.sleep(0.005)
    return found


class Shell:
    """A working directory with `config.json` and `in.jsonl`, and a TMPDIR that each run must leave empty."""

    def __init__(self, root):
        self.directory, self.temporary_directory = root / "work", root / "temporary"
        self.directory.mkdir()
        self.temporary_directory.mkdir()
        self._started = []
        self.configure(ITEMS)
        self.write("in.jsonl", '{"xs":[1,2]}\n{"xs":[3]}\n')

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            with suppress(BrokenPipeError), process:
                process.kill()

    def write(self, name, content):
        (self.directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.directory / name).read_bytes().decode()

    def configure(self, *steps, **keys):
        self.write("config.json", json.dumps({"version": 1, "steps": steps, **keys}))

    def read_files(self):
        """Return the content of every file under the working directory, including hidden ones."""
        paths = sorted(self.directory.rglob("*"))
        return {path.relative_to(self.directory).as_posix(): path.is_file() and path.read_bytes() for path in paths}

    def start(self, arguments, setup="", **options):
        """`setup` is Python that runs first, in the command's own process."""
        code = f"{setup}\nfrom splitwright.core.cli import main\nmain()"
        environment = os.environ | {"TMPDIR": str(self.temporary_directory), **options.pop("env", {})}
        environment.pop("PYTHONUNBUFFERED", None)
        options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | options
        command = [sys.executable, "-c", code, *arguments.split()]
        self._started.append(subprocess.Popen(command, cwd=self.directory, env=environment, **options))
        return self._started[-1]

    def run(self, arguments, data=b"", **options):
        return self.finish(self.start(arguments, **options), data)

    def finish(self, process, data=None):
        out, err = process.communicate(data, timeout=TIMEOUT_SECONDS)
        assert b"Traceback" not in err and b"Exception ignored" not in err, err.decode()
        assert [*self.temporary_directory.iterdir()] == []
        return CommandResult(process.returncode, (out or b"").decode(), err.decode().replace(os.linesep, "\n"))


def has_exited(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True
