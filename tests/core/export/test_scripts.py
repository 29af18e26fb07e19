"""The exported Python script, and the exit statuses of exports."""

import shlex
import subprocess
import sys

import pytest

from splitwright.core import parse_config, split_bytes
from splitwright.core.export import export
from support.exports import AWKWARD, RECORDS, STEP, run_in_empty_directory
from support.running import make_config


def assert_runs_like(result, config):
    assert result.stdout.splitlines() == [*split_bytes(config, RECORDS)] != []
    assert (result.returncode, b"1 skipped" in result.stderr) == (1, True)


def test_script_runs(tmp_path):
    (tmp_path / "schema.json").write_text('{"properties": {"text": {"type": "string", "default": null}}}')
    config = make_config(STEP, name=AWKWARD, schema="schema.json", validate=True).replace(file=tmp_path / "c.json")
    script, data = tmp_path / "split.py", tmp_path / "-it's é.jsonl"
    script.write_text(export(config, "python").text, encoding="utf-8")
    data.write_bytes(RECORDS)
    assert_runs_like(run_in_empty_directory(tmp_path, sys.executable, script), config)
    assert_runs_like(run_in_empty_directory(tmp_path, sys.executable, script, data, stdin=b""), config)
    failed = run_in_empty_directory(tmp_path, sys.executable, script, "absent.json")
    assert (failed.returncode, failed.stderr.strip()) == (2, b"Cannot read absent.json: no such file.")


def test_script_exits_2_on_an_unexpected_error(tmp_path):
    script = "import sys; sys.stdin = None\n" + export(make_config(STEP), "python").text
    failed = run_in_empty_directory(tmp_path, sys.executable, "-X", "utf8", "-", stdin=script.encode())
    assert (failed.returncode, failed.stdout) == (2, b"") and b"AttributeError" in failed.stderr


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("import sys\n", "import sys; sys.modules['splitwright'] = None\n", b"ModuleNotFoundError"),
        ('"version": 1', '"version": 2', b"made by a newer Splitwright"),
    ],
    ids=["import", "config"],
)
def test_script_exits_2_if_its_setup_fails(tmp_path, old, new, error):
    script = export(make_config(STEP), "python").text.replace(old, new)
    failed = run_in_empty_directory(tmp_path, sys.executable, "-X", "utf8", "-", stdin=script.encode())
    assert (failed.returncode, error in failed.stderr) == (2, True)


def test_command_exits_2_if_an_import_fails(tmp_path):
    code = "import sys; sys.modules['msgspec'] = None; from splitwright.core.entry import main; main()"
    failed = run_in_empty_directory(tmp_path, sys.executable, "-c", code, "run", "config.json")
    assert (failed.returncode, b"msgspec" in failed.stderr) == (2, True)


@pytest.mark.parametrize("target", ["command", "python"])
def test_export_writes_a_file_per_named_output(target, tmp_path):
    text = export(parse_config({"version": 1, "steps": [{"type": "route", "by": "k"}]}), target).text
    (tmp_path / "in.jsonl").write_text('{"k":"a"}\n{"k":"b"}\n')
    code = [text] if target == "python" else ["from splitwright.core.cli import main; main()", *shlex.split(text)[1:]]
    subprocess.run([sys.executable, "-c", *code, "in.jsonl"], cwd=tmp_path, check=True)
    written = {file.name: file.read_text() for file in (tmp_path / "outputs").iterdir()}
    assert written == {"a.jsonl": '{"k":"a"}\n', "b.jsonl": '{"k":"b"}\n'}
