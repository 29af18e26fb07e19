"""Parses the common forms of `splitwright run` without click, whose import takes a third as long as a small run.

Click parses every other command line, and so writes all help texts and usage errors. An option that is declared in
`run.py` and not listed here therefore still works.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_args

from splitwright.core.readers import InputFormat
from splitwright.core.writers import OutputFormat

_SHORT_OPTIONS = {"-o": "--output", "-j": "--jobs", "-q": "--quiet"}
_FLAGS = ("--quiet", "--csv-bom", "--csv-verbatim")
_CONVERTERS: dict[str, Callable[[str], object]] = {
    "--output": Path,
    "--out-dir": Path,
    "--rejects": Path,
    "--report": Path,
    "--format": lambda text: text if text in get_args(OutputFormat) else None,
    "--input-format": lambda text: text if text in get_args(InputFormat) else None,
    "--csv-delimiter": str,
    "--jobs": lambda text: int(text) if text.isdecimal() and len(text) < 10 else None,
}
"""For each option with a value, a function that converts the value, or returns None if it is invalid."""
_DEFERRED_VALUES = (None, 0, "-", Path("-"))
"""Click reports these as errors, or gives them a special meaning. A missing value is read as `-`."""


def parse_plain_run(arguments: Sequence[str]) -> dict[str, Any] | None:
    """Return the parameters of `execute_run`, or None if click must parse `arguments`."""
    remaining = iter(arguments)
    if next(remaining, None) != "run":
        return None
    positional: list[str] = []
    options: dict[str, object] = {}
    for argument in remaining:
        option = _SHORT_OPTIONS.get(argument, argument)
        parameter = option.removeprefix("--").replace("-", "_")
        if not argument.startswith("-"):
            positional.append(argument)
        elif option in _FLAGS:
            options[parameter] = True
        elif option in _CONVERTERS and (value := _CONVERTERS[option](next(remaining, "-"))) not in _DEFERRED_VALUES:
            options[parameter] = value
        else:
            return None
    return {"config": positional[0], "inputs": tuple(map(Path, positional[1:])), **options} if positional else None
