"""The examples in tests/cases, each at several block sizes.

A case has `steps`, perhaps the config's other keys in `config` and those of `split_files` in `options`, and either
`input` (records) or `text` (the file `input_name`, in `encoding`). It may expect:

    output      the outputs, with exact number literals; of `_parts` only index, count and type are compared
    named       the records of each named output; a row is without `_row`, and its `_parent` is a table and a number
    table       the rows of the CSV
    round_trip  the outputs, shuffled and joined, give the input back
    skipped     the rejects' causes; `records` has their record numbers and `data` their data
    says        phrases of the report, the rejects or the error; `never_says` has those that must not be there
    exit        the exit status, if it is not 0
"""

import csv
import io
import json
import random
from pathlib import Path

import pytest

from splitwright.core import SplitwrightError
from splitwright.core.data.constants import as_spelled
from support.exact import as_lines, dumps, loads
from support.running import BLOCK_SIZES, run

CASES = [
    pytest.param(case, id=f"{file.stem}: {case['name']}")
    for file in sorted(Path(__file__).parents[2].glob("cases/*.json"))
    for case in loads(file.read_bytes())
]


def to_builtins(value):
    return json.loads(dumps(value), parse_float=as_spelled)


def normalize_output(output):
    if isinstance(output, dict) and "_parts" in output:
        output = output | {"_parts": {key: output["_parts"][key] for key in ("index", "count", "type")}}
    return dumps(output)


@pytest.mark.parametrize("sizes", [{"block_size": size} for size in BLOCK_SIZES], ids=str)
@pytest.mark.parametrize("case", CASES)
def test_case(case, sizes):
    data = case["text"].encode(case.get("encoding", "utf-8")) if "text" in case else case.get("input", [])
    options = {"format": "csv" if "table" in case else "jsonl", **sizes, **case.get("options", {})}
    options["suffix"] = Path(case.get("input_name", "")).suffix
    try:
        result = run(to_builtins(case["steps"]), data, config=to_builtins(case.get("config")), **options)
    except SplitwrightError as error:
        status, output_text = 2, str(error)
    else:
        report = result.report
        messages = [reject["message"] for reject in result.rejects]
        status, output_text = report.exit_status, "\n".join([report.line, *report.notes, *report.warnings, *messages])
    assert status == to_builtins(case.get("exit", 0)), output_text
    for phrase in case.get("says", ()):
        assert phrase in output_text
    for phrase in case.get("never_says", ()):
        assert phrase not in output_text
    if status != 2:
        check_rejects(case, result)
        check_outputs(case, result, sizes["block_size"])


def check_rejects(case, result):
    assert result.causes == case.get("skipped", [])
    if "records" in case:
        assert [reject["record"] for reject in result.rejects] == to_builtins(case["records"])
    if "paths" in case:
        assert [reject["path"] for reject in result.rejects] == case["paths"]
    if "data" in case:
        assert [reject["data"] for reject in result.rejects] == case["data"]


def check_outputs(case, result, block_size):
    if "table" in case:
        assert [*csv.reader(io.StringIO(result.data.decode("utf-8-sig"), newline=""))] == case["table"]
    if "named" in case:
        named = result.linked_tables if case["steps"][-1]["type"] == "tables" else result.named
        found = {
            name: [dumps({k: v for k, v in row.items() if k != "_row"}) for row in rows] for name, rows in named.items()
        }
        assert found == {name: [*map(dumps, rows)] for name, rows in case["named"].items() if rows}
        assert dict(result.report.named) == {name: len(rows) for name, rows in case["named"].items()}
    if "output" in case:
        assert [*map(normalize_output, result.outputs)] == [*map(normalize_output, case["output"])]
        assert result.data == as_lines(result.outputs)
    if case.get("round_trip"):
        messages = result.outputs
        random.Random(1).shuffle(messages)
        joined = run([{"type": "join"}], messages, block_size=block_size)
        assert not joined.rejects
        assert sorted(map(dumps, joined.outputs)) == sorted(map(dumps, case["input"]))
