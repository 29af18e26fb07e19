"""Validating the paths and formats of the output, the rejects and the report."""

import json
import os
from pathlib import Path

import pytest

from splitwright.core import OutputError, SplitwrightError, split_files
from support.command import LINUX_ONLY
from support.output_files import CLEAN, MIXED, split
from support.running import make_config

pytestmark = pytest.mark.usefixtures("in_shell_directory")


def test_no_two_outputs_share_their_rejects(shell):
    names = ["orders.2026-01", "orders.2026-02", "out.csv", "out.csv.gz"]
    for name in names:
        split(MIXED, name)
    split(CLEAN, "out.jsonl")
    assert {name for name in shell.read_files() if "rejects" in name} == {f"{name}.rejects.jsonl" for name in names}


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize(("data", "name"), [("in.jsonl", "in.jsonl"), ("-", "in.jsonl"), ("in.jsonl", "config.json")])
def test_standard_stream_into_what_the_run_reads_is_refused(shell, data, name, stream):
    before = shell.read(name)
    with Path("in.jsonl").open("rb") as source, Path(name).open("ab") as target:
        target.seek(0, os.SEEK_END)
        process = shell.start(f"run config.json {data}", stdin=source, **{stream: target})
        stderr = process.communicate(timeout=30)[1] or b""
    added = shell.read(name).removeprefix(before)
    [line] = (stderr.decode() + added).splitlines()
    assert (process.returncode, "which the run reads" in line) == (2, True)


def test_rejects_do_not_replace_redirected_output(shell):
    with Path("out").open("wb") as target:
        result = shell.run("run config.json in.jsonl --rejects out", stdout=target)
    assert (result.status, "overwrite standard output" in result.err) == (2, True)


@pytest.mark.parametrize(
    "name", ["x.avro", "x.MDB", "x.duckdb", "x.sql.gz", "x.pdf", "x.html", "x.msgpack", "x.geojson", "x.csv.7z"]
)
def test_extension_of_an_unsupported_format_is_refused(shell, name):
    before = shell.read_files()
    with pytest.raises(OutputError, match="is not a supported format"):
        split(CLEAN, name)
    assert shell.read_files() == before


@pytest.mark.parametrize("name", ["orders.2026-01", "orders.eu", "x.v2", "x.ndjson", "x.log", "x.jsonl.tmp", "db"])
def test_any_other_name_gets_json_lines(shell, name):
    split(CLEAN, name)
    assert shell.read(name) == "1\n2\n"


@pytest.mark.parametrize("size", [{"block_size": 0}, {"block_size": -1}, {"jobs": 0}, {"jobs": -1}], ids=str)
def test_size_below_one_is_refused_and_changes_nothing(tmp_path, size):
    output = tmp_path / "out.jsonl"
    output.write_text("earlier")
    with pytest.raises(SplitwrightError, match="must be at least 1"):
        split_files(make_config({"type": "batch"}), [b"{}"], output, **size)
    assert output.read_text() == "earlier"


@LINUX_ONLY
@pytest.mark.parametrize("extension", ["jsonl", "csv", "xlsx", "sqlite", "parquet"])
def test_report_accepts_names_that_are_not_utf8(shell, extension):
    Path("in").mkdir()
    shell.write("in/a.jsonl", MIXED)
    shell.write("in/\udce9.txt", "")
    for _ in range(2):
        assert shell.run(f"run config.json in -o caf\udce9.{extension} --report report").status == 1
    assert json.loads(shell.read("report"))["ignored_files"] == ["in/\ufffd.txt"]
