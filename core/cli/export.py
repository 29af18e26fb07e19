"""`splitwright export`: writes a config in a form that runs elsewhere, or a schema of its outputs."""

from pathlib import Path

import click

from splitwright.core.cli.arguments import get_sample, list_sources, load_config_argument
from splitwright.core.cli.options import SAMPLE_TYPE, config_argument, input_format_option, verbose_option
from splitwright.core.cli.printing import print_stderr
from splitwright.core.readers import InputFormat

_TARGETS = ("config", "command", "python", "node-red", "json-schema", "postgresql")
"""Listed here, because importing `core.export` would delay every command."""


@click.command()
@config_argument
@click.option("--to", "target", required=True, type=click.Choice(_TARGETS), help="What to write.")
@click.option("--sample", type=SAMPLE_TYPE, metavar="FILE", help="For a schema; by default the config's own sample.")
@input_format_option
@verbose_option
def export(config: str, target: str, sample: Path | None, input_format: InputFormat | None) -> int:
    """Write CONFIG to standard output in a form that runs elsewhere, or write a schema of its outputs."""
    from splitwright.core import export as exports

    loaded_config = load_config_argument(config)
    if target in exports.SCHEMA_TARGETS:
        sample = get_sample(sample, loaded_config)
        sources = list_sources(sample, input_format or loaded_config.input.format) if sample else []
        exported = exports.export_schema(loaded_config, target, sources, input_format)
    elif sample or input_format:
        raise click.UsageError(f"--sample and --input-format are only for --to {' and '.join(exports.SCHEMA_TARGETS)}.")
    else:
        exported = exports.export(loaded_config, target)
    click.echo(exported.text.rstrip("\n").encode(errors="surrogateescape"))
    print_stderr(exported.notes)
    return 0
