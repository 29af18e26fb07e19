"""Runs steps in the test process, and collects the outputs, rejects and report."""

import json
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from splitwright.core import Reject, Report, parse_config, split_files
from splitwright.core.readers import BLOCK_SIZE
from splitwright.core.runtime.run import Run
from splitwright.core.runtime.tasks import Job
from support.exact import as_lines, from_lines, loads

BLOCK_SIZES = [BLOCK_SIZE, 1, 3, 16]
"""With a block size of a few bytes, every list and object is streamed like a large value."""


class Result(NamedTuple):
    data: bytes
    rejects: list[dict]
    report: Report

    @property
    def outputs(self):
        return from_lines(self.data)

    @property
    def named(self):
        """The records of each named output, after `tables` or `route`."""
        named = {}
        for name, record in self.outputs:
            named.setdefault(name, []).append(record)
        return named

    @property
    def linked_tables(self):
        """Like `named`, with each `_row` and `_parent` id replaced by its table and row number: `orders 2`."""
        named = self.named
        ids = {row["_row"]: f"{name} {n}" for name, rows in named.items() for n, row in enumerate(rows, 1)}
        assert len(ids) == sum(map(len, named.values()))
        return {
            name: [row | {key: ids[row[key]] for key in ("_row", "_parent") if row.get(key) in ids} for row in rows]
            for name, rows in named.items()
        }

    @property
    def causes(self):
        return [reject["cause"] for reject in self.rejects]


def make_config(*steps, **keys):
    return parse_config({"version": 1, "steps": [*steps], **keys})


def run(steps, *inputs, config=None, suffix="", **options):
    """Split files that hold `inputs`, each bytes or a list of records. `config` has the config's other keys."""
    with tempfile.TemporaryDirectory() as name:
        files = [Path(name, f"input-{number}{suffix}") for number in range(1, len(inputs) + 1)]
        for file, content in zip(files, inputs, strict=True):
            file.write_bytes(content if isinstance(content, bytes) else as_lines(content))
        if steps and steps[-1].get("type") in ("tables", "route"):
            return _run_named(make_config(*steps, **config or {}), files, **options)
        output, rejects = Path(name, "out"), Path(name, "out.rejects.jsonl")
        report = split_files(make_config(*steps, **config or {}), files, output, **options)
        lines = rejects.read_bytes().splitlines() if rejects.exists() else []
        return Result(output.read_bytes(), [*map(_parse_reject, lines)], report)


class _NamedOutputEncoder:
    is_tabular = False

    def encode(self, batch, column_ranks):
        yield [*zip(batch.output_names.tolist(), batch.values.get_texts(), strict=True)]


def _run_named(config, files, *, jobs=1, input_format=None, block_size=BLOCK_SIZE, format="jsonl"):
    """Run without a writer. Each output is `[name, record]`, sorted by name."""
    assert format == "jsonl"
    engine_run = Run(Job(config, tuple(file.name for file in files), input_format, block_size), _NamedOutputEncoder())
    pairs, rejects = [], []
    for result in engine_run.process_sources(files, jobs):
        if isinstance(result, Reject):
            rejects.append(result)
        else:
            pairs += result
    pairs.sort(key=lambda pair: pair[0])
    data = b"".join(b"[%b,%b]\n" % (json.dumps(name, ensure_ascii=False).encode(), text) for name, text in pairs)
    reject_dicts = [
        {
            "cause": str(reject.cause),
            "message": reject.message,
            "record": reject.record,
            "path": reject.path,
            "data": loads(reject.data),
        }
        for reject in rejects
    ]
    return Result(data, reject_dicts, engine_run.build_report())


def _parse_reject(line):
    reject = json.loads(line)
    return reject | {"data": loads(line)["data"], "file": Path(reject["file"]).name}


def normalize_ids(data):
    """Replace each group id in `data` with a sequence number, in order of first occurrence."""
    numbers = {}
    return re.sub(rb"[0-9a-f]{19,}", lambda match: b"%d" % numbers.setdefault(match[0], len(numbers)), data)
