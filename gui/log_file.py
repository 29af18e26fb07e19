"""The window's log file. It records events, file names and counts, and never a value from a payload."""

import logging
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any

from splitwright.core.runtime.unexpected import format_traceback

MAX_LOG_BYTES = 1_000_000
_FILES_LOGGER = "splitwright.core.files"
_PACKAGE_LOGGER = logging.getLogger("splitwright")


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record = logging.makeLogRecord(vars(record) | {"exc_text": None})  # Another handler may have cached its text.
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        """Omit the exception's message, which may quote a payload, as that of a KeyError does."""
        error_type, _, frames = ei
        return f"Traceback (most recent call last):\n{''.join(traceback.format_tb(frames))}{error_type.__name__}"


class LogFile:
    """Appends the package's log records to `path` until it is closed. An unwritable `path` disables the log."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._handler: logging.Handler
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(OSError):  # It is missing, or another window holds it open on Windows.
                if path.stat().st_size > MAX_LOG_BYTES:
                    path.replace(path.with_name(f"{path.name}.1"))
            self._handler = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
        except OSError:
            self._handler = logging.NullHandler()
        self._handler.setFormatter(_RedactingFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        # The recovery file is written after every edit, which would fill the log. The window logs its own saves.
        self._handler.addFilter(
            lambda record: record.levelno > logging.INFO or not record.name.startswith(_FILES_LOGGER)
        )
        self._previous_level = _PACKAGE_LOGGER.level
        _PACKAGE_LOGGER.addHandler(self._handler)
        _PACKAGE_LOGGER.setLevel(logging.INFO)

    def close(self) -> None:
        _PACKAGE_LOGGER.setLevel(self._previous_level)
        _PACKAGE_LOGGER.removeHandler(self._handler)
        self._handler.close()


def log_uncaught_exception(error_type: type[BaseException], error: BaseException, frames: TracebackType | None) -> None:
    """A `sys.excepthook` that logs the exception, and prints its traceback without its message."""
    _PACKAGE_LOGGER.error("Unexpected error", exc_info=(error_type, error, frames))
    if sys.stderr:
        print(format_traceback(error), file=sys.stderr)
