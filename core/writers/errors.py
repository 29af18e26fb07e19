"""Converts operating system errors during a write into messages for the user."""

from collections.abc import Iterator
from contextlib import contextmanager

from splitwright.core.errors import ClosedPipeError, OutputError

_CAUSES: dict[type[OSError], str] = {
    FileNotFoundError: "its directory does not exist. Create the directory first",
    BrokenPipeError: "the program reading it has closed the pipe",
}


@contextmanager
def translate_write_errors(name: object = None) -> Iterator[None]:
    """Raise an OutputError for an OSError in the block. It names `name`, or by default the error's own file."""
    try:
        yield
    except OSError as error:
        raise create_write_error(error, name) from None


def create_write_error(error: OSError, name: object) -> OutputError:
    is_closed_stream = isinstance(error, BrokenPipeError) and name in ("standard output", "standard error")
    error_type = ClosedPipeError if is_closed_stream else OutputError
    return error_type(f"Cannot write {name or error.filename}: {_CAUSES.get(type(error), error.strerror)}.")
