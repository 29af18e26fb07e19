"""A directory as the input of each command."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from splitwright.core import OutputError, load_config, split_files
from splitwright.core.cli.group import cli
from support.command import LINUX_ONLY


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    Path("in/1.jsonl").write_text('{"k":"a","x":[1]}\n')
    Path("in/2.jsonl").write_text('{"k":"b","y":[2]}\n{"k":[]}\n')
    Path("r.json").write_text(json.dumps({"version": 1, "steps": [{"type": "route", "by": "k"}]}))


def get_stdout(command):
    return CliRunner().invoke(cli, command.split(), catch_exceptions=False).stdout


def test_check_columns_and_paths_read_every_file():
    assert f"a: 1\nb: 1\nRecord 2 of {Path('in/2.jsonl')} is skipped" in get_stdout("check r.json in")
    assert get_stdout("columns r.json in") == "a\tk\na\tx\nb\tk\nb\ty\n"
    assert {"x", "y"} <= {line.split("\t")[0] for line in get_stdout("paths in").splitlines()}


@pytest.mark.parametrize(
    "destinations",
    [
        {"out_dir": "in/out"},
        {"out_dir": "out/../in/out", "format": "json"},
        {"output": "in/out.jsonl.gz"},
        {"out_dir": "out", "report": "in/report.json"},
        {"out_dir": "out", "rejects": "in/bad.jsonl"},
    ],
)
def test_output_that_would_become_input_is_refused(destinations):
    with pytest.raises(OutputError, match="a later run would read it"):
        split_files(load_config("r.json"), ["in"], **destinations)
    assert len([*Path("in").iterdir()]) == 2


@pytest.mark.parametrize(
    "destinations", [{"out_dir": "in/out", "format": "csv"}, {"out_dir": "in/.out"}, {"output": "in/o.db"}]
)
def test_ignored_output_is_allowed_in_the_input_directory(destinations):
    assert split_files(load_config("r.json"), ["in"], **destinations).outputs == 2
    assert split_files(load_config("r.json"), ["in"], out_dir="again").outputs == 2


def test_every_file_is_read_or_named():
    read = ["app.jsonl.1", "app.jsonl.2.gz", "app.jsonl-20270101", "app.JSON.2027-01-01T10", "part-7.gz", "_none.jsonl"]
    read += ["stream-1-2027-01-01", "orders.2026-01", "s-1-2027-01-01-00-00-00-3f2a9c1e-77b0"]
    ignored = [
        "_SUCCESS",
        "a.7z",
        "a.csv.gz",
        "app.log.1",
        "out.jsonl.2.partial",
        "x.rejects.jsonl",
        "x.rejects.jsonl.1",
    ]
    for name in [*read, *ignored, ".hidden"]:
        Path("in", name).write_text(json.dumps({"k": "file", "name": name}))
    report = split_files(load_config("r.json"), ["in"], out_dir="out", report="report.json")
    assert [json.loads(line)["name"] for line in Path("out/file.jsonl").read_text().splitlines()] == sorted(read)
    expected = [str(Path("in", name)) for name in ignored]
    assert json.loads(Path("report.json").read_text())["ignored_files"] == expected
    assert ", ".join(expected) in report.warnings[0]
    assert ", ".join(expected) in CliRunner().invoke(cli, ["check", "r.json", "in"]).stderr


@LINUX_ONLY
def test_directory_link_and_a_named_pipe_are_named():
    Path("in/link").symlink_to("..")
    os.mkfifo("in/pipe")
    assert split_files(load_config("r.json"), ["in"], out_dir="out").ignored_files == ["in/link", "in/pipe"]
