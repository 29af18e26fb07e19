"""A plain run starts quickly, because it neither uses click nor imports what its config does not need."""

import subprocess
import sys

import pytest

from splitwright.core.cli import run
from splitwright.core.cli.plain_run import parse_plain_run

UNUSED_LIBRARIES = {
    *("click", "dataclasses", "difflib", "gzip", "inspect", "jsonschema", "logging", "pluralizer", "random", "shutil"),
    *("sqlite3", "tempfile", "tqdm", "traceback", "typing_extensions"),
}
LIST_MODULES = """
import sys
initial_modules = set(sys.modules)
from splitwright.core.entry import main
try:
    main()
finally:
    print(*sys.modules.keys() - initial_modules)
"""


def test_plain_run_imports_only_what_it_uses(shell):
    shell.configure({"type": "rows", "path": "items"})
    shell.write("in.jsonl", '{"items":[{"a":1,"b":2}]}')
    command = [sys.executable, "-c", LIST_MODULES, "run", "config.json", "in.jsonl", "-o", "out.csv"]
    result = subprocess.run(command, cwd=shell.directory, capture_output=True, text=True, check=True)
    modules = set(result.stdout.split())
    assert shell.read("out.csv").split() == ["item.a,item.b", "1,2"]
    assert {name.split(".")[-2] for name in modules if name.endswith(".spec")} == {"rows", "remove", "route"}
    assert modules & UNUSED_LIBRARIES == set()


def test_parquet_run_does_not_import_numpy(shell):
    parquet = pytest.importorskip("pyarrow.parquet")
    shell.configure({"type": "rows", "path": "items"})
    shell.write("in.jsonl", '{"items":[{"a":1,"b":123456789012345678901}]}')
    command = [sys.executable, "-c", LIST_MODULES, "run", "config.json", "in.jsonl", "-qo", "out.parquet"]
    result = subprocess.run(command, cwd=shell.directory, capture_output=True, text=True, check=True)
    assert (result.stderr, [name for name in result.stdout.split() if name.startswith("numpy.")]) == ("", [])
    rows = parquet.read_table(shell.directory / "out.parquet").to_pylist()
    assert rows == [{"item.a": 1, "item.b": 123456789012345678901}]


@pytest.mark.parametrize(
    "arguments",
    [
        "c.json",
        "c.json a.json b.json -o out.csv -q -j 2",
        "--output out c.json --quiet a.json --jobs 03 --format csv b.json --input-format xml",
        "c.json --out-dir out --rejects r --report -r --csv-bom --csv-verbatim --csv-delimiter ;",
        "c.json -o first -o last",
    ],
)
def test_plain_run_is_parsed_as_click_parses_it(arguments):
    parameters = run.run.make_context("run", arguments.split()).params
    expected = {name: value for name, value in parameters.items() if value not in (None, False)}
    assert parse_plain_run(["run", *arguments.split()]) == expected


@pytest.mark.parametrize(
    "arguments",
    [
        *("", "run", "run -q", "check c.json", "run c.json -h", "run c.json -v", "run c.json -- -a", "run c.json -"),
        *("run c.json -o", "run c.json -o -", "run c.json --rejects ./-", "run c.json --output=out", "run c.json -j 0"),
        *("run c.json -j x", "run c.json --format CSV", "run c.json --input-format", "run c.json --dask address"),
    ],
)
def test_other_command_lines_are_left_to_click(arguments):
    assert parse_plain_run(arguments.split()) is None
