"""`splitwright columns`: lists the columns of each output."""

from pathlib import Path

import click

from splitwright.core.cli.arguments import get_sample, list_sources, load_config_argument
from splitwright.core.cli.options import config_argument, input_format_option, sample_argument, verbose_option
from splitwright.core.cli.printing import print_report, print_stdout
from splitwright.core.readers import InputFormat


@click.command()
@config_argument
@sample_argument
@input_format_option
@verbose_option
def columns(config: str, sample: Path | None, input_format: InputFormat | None) -> int:
    """List the columns that CONFIG produces from SAMPLE, one per line, after the output name and a tab if any."""
    from splitwright.core.runtime.columns import find_output_columns

    loaded_config = load_config_argument(config)
    if not (sample := get_sample(sample, loaded_config)):
        raise click.UsageError("Pass a SAMPLE, or set the config's sample.")
    named, report = find_output_columns(
        loaded_config, list_sources(sample, input_format or loaded_config.input.format), input_format
    )
    print_stdout(
        f"{name}\t{column}" if name else column for name, column_names in named.items() for column in column_names
    )
    print_report(report, quiet=True)
    return report.exit_status
