"""The actual and the expected records of a config test, in one form that is the same in every run."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from splitwright.core.config import Config, ConfigTest
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.locations import split_origin
from splitwright.core.data.objects import keep_fields
from splitwright.core.engine.report import Reject
from splitwright.core.engine.tracking import ID_PREFIX_FACTORY
from splitwright.core.errors import InputError
from splitwright.core.readers import DEFAULT_INPUT, read_blocks
from splitwright.core.readers.directories import list_input_files
from splitwright.core.runtime.options import needs_private_rejects
from splitwright.core.runtime.run import Run
from splitwright.core.runtime.tasks import Job

_ID_MARKER = "partsgroup"
_GROUP_ID = re.compile(
    rb"""%b-?[0-9]+                                 # An id of this run, or a renumbered one, under any key.
       | (?<="_parts":\{"id":") [^"\\]+ (?=")       # An id in a file that another run or a person wrote.
       | (?<="_parts\.id":") [^"\\]+ (?=")
       | (?<=\{"id":") [^"\\]+ (?=","index":\d+,"count":\d+,"type":"(?:array|object|string)","path":)"""
    % _ID_MARKER.encode(),
    re.VERBOSE,
)
_NAMED_OUTPUT = re.compile(rb'\[("(?:[^"\\]|\\.)*"),(.*)\]', re.DOTALL)


class Record(NamedTuple):
    """An output or a reject."""

    text: bytes
    name: str | None = None
    """The named output that the record belongs to."""
    is_reject: bool = False

    def to_line(self) -> bytes:
        if self.name is None:
            return self.text + b"\n"
        name = json.dumps(self.name, ensure_ascii=False).encode(errors="backslashreplace")
        return b"[%b,%b]\n" % (name, self.text)


class _RecordEncoder:
    is_tabular = False

    def encode(self, batch: RecordBatch, column_ranks: Mapping[str, object]) -> Iterator[list[Record]]:
        texts = batch.values.get_texts()
        yield [*(map(Record, texts, batch.output_names.tolist()) if batch.output_names else map(Record, texts))]


def get_expected_files(config: Config, test: ConfigTest) -> tuple[Path, Path]:
    """Return the files of the expected outputs and rejects. `run -o` would name the second in the same way."""
    return config.directory / test.expected, config.directory / f"{test.expected}.rejects.jsonl"


def create_run(config: Config, test: ConfigTest) -> tuple[Run[list[Record]], list[Path]]:
    """Return a run and its input files. Their names are relative to the config, as `source: file` then gives them."""
    input_path = config.directory / test.input
    files, _ = list_input_files(input_path, config.input.format)
    names = (Path(test.input, os.path.relpath(file, input_path)).as_posix() for file in files)
    return Run(Job(config, tuple(names)), _RecordEncoder()), files


@contextmanager
def use_reproducible_ids() -> Iterator[None]:
    """Make the ids of `_parts` recognizable under any key, and the same in each run, since `_row` hashes them."""
    numbers = count()
    token = ID_PREFIX_FACTORY.set(lambda: f"{_ID_MARKER}{next(numbers):08}")
    try:
        yield
    finally:
        ID_PREFIX_FACTORY.reset(token)


def iter_actual_records(config: Config, run: Run[list[Record]], files: list[Path]) -> Iterator[Record]:
    def iter_records() -> Iterator[Record]:
        for result in run.process_sources(files, jobs=1):
            if isinstance(result, Reject):
                yield from _convert_rejects(Column.from_json([result.to_json()]), config)
            else:
                yield from result

    return _renumber_groups(iter_records(), config)


def iter_expected_records(config: Config, test: ConfigTest) -> Iterator[Record]:
    def iter_records() -> Iterator[Record]:
        outputs_file, rejects_file = get_expected_files(config, test)
        is_named = config.named_outputs is not None
        for values in _read_values(outputs_file):
            for text in values.get_texts():
                match = _NAMED_OUTPUT.fullmatch(text) if is_named else None
                yield Record(match[2], json.loads(match[1])) if match else Record(text)
        for values in _read_values(rejects_file) if rejects_file.exists() else ():
            yield from _convert_rejects(values, config)

    return _renumber_groups(iter_records(), config)


def _read_values(file: Path) -> Iterator[Column]:
    try:
        for block in read_blocks(file, DEFAULT_INPUT):
            batch, invalid_lines = block.parse()
            if invalid_lines:
                raise InputError(invalid_lines[0].message, split_origin(invalid_lines[0].origin)[1])
            yield batch.values
    except InputError as error:
        error.file = str(file)
        raise


def _convert_rejects(rejects: Column, config: Config) -> Iterator[Record]:
    """Keep the keys that stay the same when a message is reworded or a step is added.

    `data` may contain keys that the config removes, which must not reach a repository or a CI log.
    """
    keys = ["cause", "record", "path", *([] if needs_private_rejects(config) else ["data"])]
    return (Record(text, is_reject=True) for text in keep_fields(rejects, keys).get_texts())


def _renumber_groups(records: Iterator[Record], config: Config) -> Iterator[Record]:
    """Number the ids of `_parts` in order of first appearance, so that only which records share one matters."""
    if not any(step.adds_parts for step in config.steps):
        yield from records
        return
    output_numbers: dict[bytes, int] = {}
    reject_numbers: dict[bytes, int] = {}

    def replace_id(match: re.Match[bytes]) -> bytes:
        return f"{_ID_MARKER}-{numbers.setdefault(match[0], len(numbers) + 1)}".encode()

    for record in records:
        numbers = reject_numbers if record.is_reject else output_numbers
        yield record._replace(text=_GROUP_ID.sub(replace_id, record.text))
