"""Writes lines to standard output and standard error, and defines the exit statuses."""

import os
import re
import sys
from collections.abc import Iterable

from splitwright.core.engine.report import Report

EXIT_FAILURE = 2
EXIT_CLOSED_PIPE = 141
"""The status that a shell reports for a program ended by SIGPIPE."""


def print_report(report: Report, *, quiet: bool) -> None:
    lines = [report.line, *report.notes] if not quiet else [report.line] if report.skipped else []
    print_stderr(lines)
    print_warnings(report.warnings)


def print_warnings(warnings: Iterable[str]) -> None:
    print_stderr(f"Warning: {warning}" for warning in warnings)


def print_stdout(lines: Iterable[str]) -> None:
    text = "".join(f"{_escape_control_characters(line)}\n" for line in lines)
    if sys.stdout:  # It is None if its descriptor was closed before the start.
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()


def print_stderr(lines: Iterable[str]) -> None:
    """Write errors are ignored, because the output may already be committed and the exit status must say so."""
    for line in lines if sys.stderr else ():
        try:
            sys.stderr.write(f"{_escape_control_characters(line)}\n")
            sys.stderr.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _escape_control_characters(line: str) -> str:
    """Messages quote keys from the input, whose control characters must not reach a terminal."""
    return re.sub(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]", lambda control: repr(control[0])[1:-1], line)
