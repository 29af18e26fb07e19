"""The entry point of the `splitwright` command."""

import atexit
import gc
import importlib
import os
import sys
from contextlib import ExitStack

from splitwright.core.errors import SplitwrightError

_GC_THRESHOLD = 100_000


def main() -> None:
    """With no arguments, open the window without importing the command line, which would delay its start."""
    if not sys.argv[1:] and "_SPLITWRIGHT_COMPLETE" not in os.environ:  # Shell completion passes no arguments.
        # Imported by name, because core/ must not depend on gui/.
        sys.exit(importlib.import_module("splitwright.gui.app").launch())
    final_callbacks = ExitStack()
    atexit.register(final_callbacks.close)  # The exit handler that is registered first runs last.
    # The imports create many objects and no garbage, so collecting during them, or at exit, only costs time.
    gc.disable()
    try:
        _import_msgspec()
        from splitwright.core import cli
    except SplitwrightError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception:  # An uncaught exception exits 1, which would mean that the output is complete.
        import traceback

        traceback.print_exc()
        sys.exit(2)
    gc.freeze()
    # Reading XML and CSV creates a container for each element or row, and frees them a block at a time.
    gc.set_threshold(_GC_THRESHOLD)
    gc.enable()
    _disable_numpy()
    try:
        cli.main()
    except SystemExit as exit_request:
        if sys.argv[1:2] == ["run"] and exit_request.code in (0, 1):
            final_callbacks.callback(_exit_without_teardown, int(exit_request.code))
        raise


def _exit_without_teardown(status: int) -> None:
    """A complete run has closed its files, so freeing every module and object would only cost time."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(status)


def _disable_numpy() -> None:
    """pyarrow imports NumPy if it is installed, which takes longer than its own import. Only Dask may need it."""
    if not any(argument.startswith("--dask") for argument in sys.argv[1:]) and sys.argv[1:2] == ["run"]:
        sys.modules.setdefault("numpy", None)  # type: ignore[arg-type]


def _import_msgspec() -> None:
    """Import msgspec without its optional use of typing_extensions, which imports `inspect`, `ast` and `dis`."""
    if "typing_extensions" in sys.modules:
        return
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]
    try:
        importlib.import_module("msgspec")
    finally:
        del sys.modules["typing_extensions"]
