"""Tests a bundle as a user runs it, with an empty PATH. On Linux it needs a display, which xvfb-run provides.

Usage: python .build/bundle/check.py BUNDLE_DIRECTORY
"""

import bz2
import json
import lzma
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

EXAMPLES = Path(__file__).resolve().parents[2] / "resources/examples"
FILE_SIGNATURES = {
    "jsonl": b'{"',
    "json": b"[",
    "csv": b"parent.id",
    "xlsx": b"PK",
    "sqlite": b"SQLite",
    "parquet": b"PAR1",
}
CSV_INPUT = "id,items\n1,é\n".encode("cp1252")
INPUTS = {
    "in.xml": b"<items>1</items>",
    "in.csv.bz2": bz2.compress(CSV_INPUT),
    "in.csv.xz": lzma.compress(CSV_INPUT),
    # A frame with one uncompressed block, since Python has no zstd before 3.14.
    "in.csv.zst": b"\x28\xb5\x2f\xfd\x20" + bytes([len(CSV_INPUT), len(CSV_INPUT) << 3 | 1, 0, 0]) + CSV_INPUT,
}
RECORD_COUNT = 10_000
"""Enough for `validate` to start child processes."""
WINDOW_SECONDS = 10


class BundleChecker:
    def __init__(self, bundle: Path, directory: Path) -> None:
        self._executables = bundle / "Splitwright.app/Contents/MacOS" if sys.platform == "darwin" else bundle
        self._directory = directory
        self._environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "PYTHON"))
        } | {"PATH": str(directory), "HOME": str(directory)}
        record = json.dumps({"id": 1, "items": [{"note": "x" * 500}] * 2})
        (directory / "sample.jsonl").write_text(f"{record}\n" * RECORD_COUNT)

    def check_examples(self) -> None:
        """The examples use every step. Some have rejects on purpose."""
        for config in [*EXAMPLES.glob("*.json"), *EXAMPLES.glob("recipes/*.json")]:
            self._run_command("check", str(config), expected_statuses=(0, 1))

    def check_input_formats(self) -> None:
        """Each of these imports its parser, decompressor or codec lazily."""
        for name, content in INPUTS.items():
            (self._directory / name).write_bytes(content)
            options = {"encoding": "cp1252"} if ".csv" in name else {}
            config = json.dumps(
                {"version": 1, "input": options, "steps": [{"type": "map", "fields": [{"from": "items"}]}]}
            )
            self._run_command("run", config, name)

    def check_output_formats(self) -> None:
        config = json.dumps({"version": 1, "steps": [{"type": "rows", "path": "items"}]})
        for extension, signature in FILE_SIGNATURES.items():
            message = self._run_command("run", config, "sample.jsonl", "-o", f"out.{extension}")
            assert f"into {2 * RECORD_COUNT:,} rows" in message, message
            assert (self._directory / f"out.{extension}").read_bytes().startswith(signature), extension

    def check_child_processes(self) -> None:
        steps = [{"type": "payloads", "path": "items"}]
        config = json.dumps({"version": 1, "schema": {"required": ["id"]}, "validate": True, "steps": steps})
        self._run_command("run", config, "sample.jsonl", "-o", "valid.jsonl", "--jobs", "2")

    def check_window(self) -> None:
        """The window scans a large sample in a child process."""
        command = [self._executables / "splitwright-window", "sample.jsonl"]
        with subprocess.Popen(command, cwd=self._directory, env=self._environment, stderr=subprocess.PIPE) as window:
            time.sleep(WINDOW_SECONDS)
            is_running = window.poll() is None
            window.kill()
            errors = window.communicate()[1].decode(errors="replace")
        assert is_running and "Traceback" not in errors, errors
        if sys.platform == "linux":  # Elsewhere, HOME does not move the log file.
            log = next(self._directory.rglob("*.log")).read_text()
            assert "Opened the sample" in log and "WARNING" not in log and "ERROR" not in log, log

    def _run_command(self, *arguments: str, expected_statuses: tuple[int, ...] = (0,)) -> str:
        command = [self._executables / "splitwright", *arguments]
        result = subprocess.run(command, cwd=self._directory, env=self._environment, capture_output=True, timeout=300)
        message = result.stderr.decode(errors="replace")
        assert result.returncode in expected_statuses and "Traceback" not in message, f"{arguments}: {message}"
        return message


if __name__ == "__main__":
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        checker = BundleChecker(Path(sys.argv[1]).resolve(), Path(directory))
        for check in (
            checker.check_examples,
            checker.check_input_formats,
            checker.check_output_formats,
            checker.check_child_processes,
            checker.check_window,
        ):
            check()
            print(f"{check.__name__} passed")
