"""The declarations of the arguments and options that several commands share."""

import logging
from pathlib import Path
from typing import get_args

import click

from splitwright.core.cli.printing import print_stderr
from splitwright.core.readers import InputFormat

PATH_TYPE = click.Path(path_type=Path, readable=False)
SAMPLE_TYPE = click.Path(path_type=Path, allow_dash=True)

# A str, because CONFIG may be JSON text. click.Path makes the shell complete file names.
config_argument = click.argument("config", type=click.Path(readable=False))
sample_argument = click.argument("sample", type=SAMPLE_TYPE, required=False)
input_format_option = click.option(
    "--input-format",
    type=click.Choice(get_args(InputFormat)),
    help="Overrides input.format in the config. auto reads XML and CSV by file extension, and otherwise JSON.",
)


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_stderr(self.format(record).split("\n"))


def _enable_logging(context: click.Context, parameter: click.Parameter, verbose: bool) -> None:
    if verbose:
        handler = _LogHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        package_logger = logging.getLogger("splitwright")
        package_logger.addHandler(handler)
        package_logger.setLevel(logging.DEBUG)


verbose_option = click.option(
    "-v",
    "--verbose",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_enable_logging,
    help="Log the files that are read and written, and the traceback of an internal error.",
)
