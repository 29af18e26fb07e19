"""Column kernels: the typed loops that touch every byte of the data. They know nothing about steps or configs.

The modules of this package are written in Cython's pure Python mode. The build compiles them together into the
extension module `_compiled`, so that the C compiler can inline across them. They also run uncompiled, about 500 times
more slowly: set the environment variable SPLITWRIGHT_UNCOMPILED=1 to use a debugger or to check every index.
"""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

IS_COMPILED = not os.environ.get("SPLITWRIGHT_UNCOMPILED") and find_spec(f"{__name__}._compiled") is not None
UNCOMPILED_NOTICE = (
    "The kernels are running uncompiled, which is hundreds of times slower. "
    "Unset SPLITWRIGHT_UNCOMPILED, or reinstall Splitwright to compile them."
)
MIN_LARGE_INPUT_BYTES = 1 << 20

if not IS_COMPILED and find_spec("cython") is None:
    raise ImportError(
        "Running the kernels uncompiled requires the package cython. "
        "Install it, or unset SPLITWRIGHT_UNCOMPILED and reinstall Splitwright to compile them."
    )


def _check_extension_is_current() -> None:
    """In an editable install, raise an error if the extension module was compiled from other source files."""
    kernel_directory = os.path.dirname(__file__)  # noqa: PTH120
    if not os.path.exists(f"{kernel_directory}/../../.build/kernel_source.py"):  # noqa: PTH110
        return
    from splitwright.core.errors import SplitwrightError
    from splitwright.core.kernel.checksum import compute_source_checksum

    compiled_checksum = getattr(import_module(f"{__name__}._compiled"), "SOURCE_CHECKSUM", None)
    if compiled_checksum != compute_source_checksum(kernel_directory):
        raise SplitwrightError(
            f"The kernels must be rebuilt, because {kernel_directory} has changed since they were compiled. In that"
            ' clone, run "uv run splitwright --version", or "pip install -e ." if you installed with pip.'
        )


if IS_COMPILED and not TYPE_CHECKING:
    _check_extension_is_current()
    from splitwright.core.kernel._compiled import *  # noqa: F403
else:
    from splitwright.core.kernel.exports import *  # noqa: F403


def format_uncompiled_warnings(input_size: int) -> list[str]:
    """Return the warning for a run that reads `input_size` bytes, if that is large and the kernels are uncompiled."""
    return [] if IS_COMPILED or input_size < MIN_LARGE_INPUT_BYTES else [UNCOMPILED_NOTICE]
