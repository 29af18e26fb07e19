"""`splitwright test`: runs the tests that configs list."""

from collections import Counter
from pathlib import Path

import click

from splitwright.core.cli.arguments import describe_config_argument, expand_config_argument, load_config_argument
from splitwright.core.cli.options import verbose_option
from splitwright.core.cli.printing import EXIT_FAILURE, print_stderr, print_stdout, print_warnings
from splitwright.core.config import Config, ConfigTest
from splitwright.core.errors import ConfigError, SplitwrightError

_NO_TESTS = 'It has no tests. Add "tests": [{"input": FILE, "expected": FILE}], and run splitwright test --update.'


@click.command()
@click.argument("configs", nargs=-1, required=True, type=click.Path(readable=False), metavar="CONFIG...")
@click.option("--update", is_flag=True, help="Write the expected files from the current results.")
@verbose_option
def test(configs: tuple[str, ...], update: bool) -> int:
    """Run the tests of each CONFIG, and print the first differences from the expected outputs and rejects."""
    counts: Counter[str] = Counter()
    updated_files: set[Path] = set()
    for argument in (one for pattern in configs for one in expand_config_argument(pattern)):
        label = describe_config_argument(argument)
        try:
            if not (config := load_config_argument(argument)).tests:
                raise ConfigError(_NO_TESTS)
        except SplitwrightError as error:
            counts[_report_error(label, error)] += 1
            continue
        for one in config.tests:
            # If tests share an expected file, the first writes it and the others are compared with it.
            file = (config.directory / one.expected).resolve()
            outcome = _run_test(config, one, f"{label}: {one.input}", update=update and file not in updated_files)
            counts[outcome] += 1
            if outcome == "updated":
                updated_files.add(file)
    print_stdout([", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())])
    return EXIT_FAILURE if counts["could not run"] else int(counts["failed"] > 0)


def _run_test(config: Config, test: ConfigTest, label: str, *, update: bool) -> str:
    """Print the test's result, and return its outcome for the summary line."""
    from splitwright.core.runtime.config_tests import run_test, update_test

    try:
        if update:
            report = update_test(config, test)
            print_stdout([f"UPDATE {label}", f"  {report.line}"])
            print_warnings(report.warnings)
            return "updated"
        differences = run_test(config, test)
    except SplitwrightError as error:
        return _report_error(label, error)
    print_stdout([f"{'FAIL' if differences else 'PASS'} {label}", *(f"  {line}" for line in differences)])
    return "failed" if differences else "passed"


def _report_error(label: str, error: SplitwrightError) -> str:
    print_stderr([f"ERROR {label}", f"  {error}"])
    return "could not run"
