"""Saves a sample and the config's current results as a new test."""

from itertools import count
from pathlib import Path

from splitwright.core.config import Config, ConfigTest
from splitwright.core.errors import InputError
from splitwright.core.files.replacement import AtomicReplacement
from splitwright.core.readers import get_file_name
from splitwright.core.runtime.config_tests import update_test
from splitwright.core.writers.errors import translate_write_errors

MAX_SAMPLE_BYTES = 20 << 20
"""A test's files go into a repository, and the window runs it after every edit."""
_DIRECTORY = "tests"


def create_test(config: Config, sample: Path | bytes) -> ConfigTest:
    """Copy `sample` into `tests` beside the config, and write its expected files. No other file is replaced.

    If one of the config's tests already has this input, that test is updated and returned.
    """
    if (sample.stat().st_size if isinstance(sample, Path) else len(sample)) > MAX_SAMPLE_BYTES:
        raise InputError(f"A test's input is limited to {MAX_SAMPLE_BYTES >> 20} MB here. Open a smaller sample.")
    data = sample.read_bytes() if isinstance(sample, Path) else sample
    for test in config.tests:
        if (
            (file := config.directory / test.input).is_file()
            and file.stat().st_size == len(data)
            and file.read_bytes() == data
        ):
            update_test(config, test)
            return test
    default_name = "sample." + {"auto": "json", "text": "txt"}.get(config.input.format, config.input.format)
    test = _choose_unused_paths(config, Path(get_file_name(sample) or default_name).name)
    file = config.directory / test.input
    with translate_write_errors(), AtomicReplacement(sample if isinstance(sample, Path) else None) as replacement:
        file.parent.mkdir(exist_ok=True)
        with replacement.open_file(file) as copy:
            copy.write(data)
        replacement.commit()
    try:
        update_test(config, test)
    except Exception:
        file.unlink()
        raise
    return test


def _choose_unused_paths(config: Config, sample_name: str) -> ConfigTest:
    """`may.csv.gz` gives `tests/may.csv.gz` and `tests/may.expected.jsonl`, and then `tests/may-2.csv.gz`."""
    stem, dot, extensions = sample_name.partition(".")
    stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    tests = (ConfigTest(f"{_DIRECTORY}/{one}{dot}{extensions}", f"{_DIRECTORY}/{one}.expected.jsonl") for one in stems)
    return next(
        test for test in tests if not any((config.directory / path).exists() for path in (test.input, test.expected))
    )
