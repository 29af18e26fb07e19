"""Runs the tests that a config lists, and writes their expected files."""

from itertools import chain, islice, zip_longest
from pathlib import Path

from splitwright.core.config import Config, ConfigTest
from splitwright.core.engine.report import Report
from splitwright.core.errors import InputError, OutputError, SplitwrightError
from splitwright.core.files.replacement import AtomicReplacement
from splitwright.core.readers.directories import is_potential_input
from splitwright.core.runtime.config_tests.differences import RecordComparison
from splitwright.core.runtime.config_tests.records import (
    create_run,
    get_expected_files,
    iter_actual_records,
    iter_expected_records,
    use_reproducible_ids,
)
from splitwright.core.runtime.tasks import Job
from splitwright.core.writers.errors import translate_write_errors

MAX_DIFFERENCES = 10


@use_reproducible_ids()
def run_test(config: Config, test: ConfigTest) -> list[str]:
    """Return the first differences from the expected files. Raises a SplitwrightError if the test cannot run."""
    run, files = create_run(config, test)
    if not (config.directory / test.expected).is_file():
        raise InputError(f"The expected file {test.expected} does not exist. splitwright test --update writes it.")
    outputs: dict[str | None, RecordComparison] = {}
    rejects = RecordComparison("reject")
    for pair in zip_longest(iter_expected_records(config, test), iter_actual_records(config, run, files)):
        for is_actual, record in zip((False, True), pair, strict=True):
            if record is None:
                continue
            if not record.is_reject and record.name not in outputs:
                outputs[record.name] = RecordComparison("output", "" if record.name is None else f" of {record.name}")
            (rejects if record.is_reject else outputs[record.name]).add(record.text, is_actual=is_actual)
    if None in outputs and config.named_outputs is not None:
        return [f"Expected outputs without names, got the named outputs of {config.steps[-1].type}."]
    # A new reject comes first, because it is the cause of a missing output.
    all_differences = chain.from_iterable(one.iter_differences() for one in (rejects, *outputs.values()))
    differences = [*islice(all_differences, MAX_DIFFERENCES)]
    return [*differences, "There are more differences."] if next(all_differences, None) else differences


def describe_failures(config: Config) -> list[tuple[str, ConfigTest | None]]:
    """Run all tests. Return a short description of each that does not pass, with the test unless it cannot run."""
    failures: list[tuple[str, ConfigTest | None]] = []
    for test in config.tests:
        try:
            if differences := run_test(config, test):
                failures.append((f"The results differ from {test.expected}. {differences[0]}", test))
        except SplitwrightError as error:
            failures.append((f"The test {test.input} cannot run. {error}", None))
    return failures


@use_reproducible_ids()
def update_test(config: Config, test: ConfigTest) -> Report:
    """Replace the expected files with the config's current results, and return the report of that run."""
    run, files = create_run(config, test)
    outputs_path, rejects_path = get_expected_files(config, test)
    if outputs_path.suffix.lower() not in (".jsonl", ".ndjson"):  # A .json file may be another config.
        raise OutputError(f"The expected file {test.expected} must end in .jsonl. Choose another path.")
    for path in (outputs_path, rejects_path):
        _check_target(config, path)
    # The expected files are no more readable than the input.
    with translate_write_errors(), AtomicReplacement(files[0]) as replacement:
        outputs_path.parent.mkdir(parents=True, exist_ok=True)
        with replacement.open_file(outputs_path) as outputs, replacement.open_file(rejects_path) as rejects:
            for record in iter_actual_records(config, run, files):
                (rejects if record.is_reject else outputs).write(record.to_line())
        report = run.build_report()
        if not report.skipped:
            replacement.delete(rejects_path)
        replacement.commit()
    return report


def _check_target(config: Config, path: Path) -> None:
    """Raise an OutputError unless `path` is a regular file, or a new one, that neither the config nor a test reads."""
    if path.exists() and not path.is_file():
        raise OutputError(f"The expected file {path} is not a regular file. Choose another path.")
    inputs = [config.directory / name for name in (config.sample, *(test.input for test in config.tests)) if name]
    for source in (*Job(config).list_config_files(), *inputs):
        if source.resolve() == path.resolve() or (
            source.is_dir() and is_potential_input(source, path, config.input.format)
        ):
            raise OutputError(
                f"The expected file {path} would change {source}, which is an input. Choose another path."
            )
