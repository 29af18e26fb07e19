"""Temporary files whose write errors name the temporary directory rather than the output."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from splitwright.core.errors import OutputError


def make_temporary_file_error(cause: object) -> OutputError:
    import tempfile

    return OutputError(
        f"Cannot write a temporary file in {tempfile.gettempdir()}: {cause}."
        " Free some space there, or set TMPDIR to another directory."
    )


@contextmanager
def translate_temporary_file_errors() -> Iterator[None]:
    """Raise an OutputError for an OSError in the block, which must write only to the temporary directory."""
    try:
        yield
    except OSError as error:
        raise make_temporary_file_error(error.strerror) from None


class _TemporaryFileIO(io.FileIO):
    def write(self, data: Any, /) -> int:
        with translate_temporary_file_errors():
            return super().write(data)


def open_temporary_file() -> IO[bytes]:
    """Like `tempfile.TemporaryFile`, but a failed write, flush or close raises an OutputError."""
    import tempfile

    with translate_temporary_file_errors(), tempfile.TemporaryFile(buffering=0) as file:
        return io.BufferedRandom(_TemporaryFileIO(os.dup(file.fileno()), "r+"))
