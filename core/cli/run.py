"""`splitwright run`: splits the inputs and writes the outputs."""

from pathlib import Path
from typing import Any, get_args

import click

from splitwright.core.cli.arguments import STANDARD_STREAM
from splitwright.core.cli.execution import execute_run
from splitwright.core.cli.options import PATH_TYPE, config_argument, input_format_option, verbose_option
from splitwright.core.writers import OutputFormat


@click.command()
@config_argument
@click.argument("inputs", nargs=-1, type=PATH_TYPE, metavar="[INPUT]...")
@click.option("-o", "--output", type=PATH_TYPE, metavar="FILE", help="Write to this file, not to standard output.")
@click.option("--out-dir", type=PATH_TYPE, metavar="DIR", help="Write a file per table, batch or JSON output here.")
@click.option(
    "--format", type=click.Choice(get_args(OutputFormat)), help="By default, the output's extension, or jsonl."
)
@input_format_option
@click.option("--rejects", type=PATH_TYPE, metavar="FILE", help="By default, beside the output or standard error.")
@click.option("--report", type=PATH_TYPE, metavar="FILE", help="Write the counts and warnings as JSON.")
@click.option("--csv-verbatim", is_flag=True, help="Do not prefix formula-like text with an apostrophe.")
@click.option("--csv-delimiter", metavar="CHAR", help="The cell separator: one character, or tab.")
@click.option("--csv-bom", is_flag=True, help="Start CSV with a byte order mark, so that Excel reads it as UTF-8.")
@click.option(
    "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="The number of threads; by default one per core."
)
@click.option("--dask", metavar="ADDRESS", help="Run on this Dask scheduler, writing one part per INPUT.")
@click.option("-q", "--quiet", is_flag=True, help="Show only warnings, rejects and errors.")
@verbose_option
def run(config: str, inputs: tuple[Path, ...], **options: Any) -> int:
    """Split the INPUT files and directories in order, or standard input. CONFIG is a file, or the config's JSON."""
    for option in ("out_dir", "rejects", "report"):
        if options[option] == STANDARD_STREAM:
            raise click.UsageError(f"--{option.replace('_', '-')} needs a path. Only an INPUT or -o can be -.")
    if options["output"] == STANDARD_STREAM:
        options["output"] = None
    if options["dask"] and (options["output"] or not options["out_dir"] or not inputs or options["jobs"]):
        raise click.UsageError("--dask needs INPUT files and --out-dir, and takes neither -o nor --jobs.")
    return execute_run(config, inputs, **options)
