"""`splitwright check`: validates a config, and runs it on a sample without writing."""

from pathlib import Path

import click

from splitwright.core.cli.arguments import describe_config_argument, get_sample, list_sources, load_config_argument
from splitwright.core.cli.options import config_argument, input_format_option, sample_argument, verbose_option
from splitwright.core.cli.printing import print_stdout, print_warnings
from splitwright.core.naming import format_count
from splitwright.core.readers import InputFormat

_MAX_LISTED_OUTPUTS = 20


@click.command()
@config_argument
@sample_argument
@input_format_option
@verbose_option
def check(config: str, sample: Path | None, input_format: InputFormat | None) -> int:
    """Check CONFIG, and report the name clashes, rejects and unmatched paths in SAMPLE or the config's own sample."""
    from splitwright.core.runtime.columns import dry_run
    from splitwright.core.runtime.options import needs_private_rejects
    from splitwright.core.schema.loading import load_schema

    loaded_config = load_config_argument(config)
    if loaded_config.schema is not None:
        print_warnings(load_schema(loaded_config.schema, loaded_config.directory).problems)
    sample = get_sample(sample, loaded_config)
    rejects, report = dry_run(
        loaded_config,
        list_sources(sample, input_format or loaded_config.input.format) if sample else [b""],
        input_format,
        max_rejects=10,
    )
    if sample is None:
        print_stdout([f"{describe_config_argument(config)} is valid."])
        return 0
    hides_messages = needs_private_rejects(loaded_config)
    skips = [
        f"Record {reject.record}{f' of {reject.file}' if sample.is_dir() else ''} is skipped"
        + (f" by step {reject.step}" if hides_messages and reject.step else "")
        + (f" ({reject.cause})." if hides_messages else f" ({reject.cause}): {reject.message}")
        for reject in rejects
    ]
    if omitted_count := report.skipped - len(skips):
        skips.append(f"… and {format_count(omitted_count, 'more skip')}.")
    if hides_messages and rejects:
        skips.append("Reject messages are hidden, since they may quote a removed key. To see them, use run --rejects.")
    named = [f"{name}: {count:,}" for name, count in (report.named or {}).items()]
    if named[_MAX_LISTED_OUTPUTS:]:
        named[_MAX_LISTED_OUTPUTS:] = [f"… and {len(named) - _MAX_LISTED_OUTPUTS:,} more."]
    print_stdout([report.line, *named])
    print_stdout([*report.notes, *(f"Warning: {warning}" for warning in report.warnings), *skips])
    return report.exit_status
