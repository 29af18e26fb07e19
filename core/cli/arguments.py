"""Turns the values of command-line arguments into configs and input sources."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from splitwright.core.cli.printing import print_warnings
from splitwright.core.config import Config, load_config, parse_config_text
from splitwright.core.logs import LazyLogger
from splitwright.core.readers import InputFormat
from splitwright.core.readers.directories import format_ignored_warnings, list_input_files

logger = LazyLogger(__name__)

STANDARD_STREAM = Path("-")
SHELL_EXPANDS_WILDCARDS = sys.platform != "win32"


def _is_inline_config(argument: str) -> bool:
    """A list of steps counts too, so that its error describes a config and not a missing file."""
    return re.match(r'\s*(\[\s*)?{\s*"', argument) is not None


def describe_config_argument(argument: str) -> str:
    return "The config" if _is_inline_config(argument) else argument


def load_config_argument(argument: str) -> Config:
    """Load CONFIG, which is either a path or the config's JSON."""
    if _is_inline_config(argument):
        return parse_config_text(argument, "The config in the command")
    logger.info("Reading the config %s", argument)
    return load_config(argument)


def get_sample(argument: Path | None, config: Config) -> Path | None:
    """Return `argument`, or else the config's own sample. A config may be deployed without that file."""
    if argument or not config.sample:
        return argument
    path = (config.directory / config.sample).absolute()
    if path.exists():
        return path
    print_warnings([f"The config's sample, {config.sample}, does not exist."])
    return None


def expand_wildcards(pattern: Path) -> list[Path]:
    """Expand `*` and `?` where the shell does not. As in cmd.exe, brackets are literal characters."""
    if SHELL_EXPANDS_WILDCARDS or not {"*", "?"} & {*str(pattern)} or os.path.exists(pattern):  # noqa: PTH110
        return [pattern]
    from glob import glob

    return [*map(Path, sorted(glob(str(pattern).replace("[", "[[]"), recursive=True)))] or [pattern]  # noqa: PTH207


def expand_config_argument(argument: str) -> list[str]:
    return [argument] if _is_inline_config(argument) else [*map(str, expand_wildcards(Path(argument)))]


def open_source(path: Path) -> Path | IO[bytes]:
    # Not sys.stdin: Python aborts at exit if a thread is still waiting on that.
    return open(0, "rb", closefd=False) if path == STANDARD_STREAM else path


def list_sources(sample: Path, input_format: InputFormat) -> Sequence[Path | IO[bytes]]:
    if sample == STANDARD_STREAM:
        logger.info("Input: a stream")
        return [open_source(sample)]
    files, ignored = list_input_files(sample, input_format)
    print_warnings(format_ignored_warnings(ignored))
    return files
