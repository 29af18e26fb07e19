"""The exported command, in this system's shell: sh or cmd.exe."""

import json
import os
import subprocess
import sysconfig

import pytest

from splitwright.core import ConfigError, save_config, split_bytes
from splitwright.core.export import export
from support.command import LINUX_ONLY, Shell
from support.running import make_config

AWKWARD = (
    'it\'s "$(touch x)" `touch y` " & echo z > z | ^ %PATH% %1 !PATH! (a;b) * ~ // \\" \\n\r\n é😀\x7f\x1a\u2028  \\'
)
STEP = {"type": "messages", "path": "text", "mode": "string", "delimiter": AWKWARD, "index_field": AWKWARD}
RECORDS = json.dumps({"text": f"a{AWKWARD}b"}).encode() + b'\n{"text": 1}\n'


@pytest.fixture(params=["typed", "script"])
def assert_runs(request, tmp_path, monkeypatch):
    """cmd.exe reads a line in a batch file by other rules than one that is typed."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    directory, script = tmp_path / "elsewhere", tmp_path / "split.cmd"
    directory.mkdir()

    def assert_runs(config):
        text = command = export(config, "command").text.rstrip()
        if request.param == "script":
            script.write_text(text if os.name == "posix" else f"@{text}", encoding="utf-8")
            command = f'sh "{script}"' if os.name == "posix" else f'"{script}"'
        done = subprocess.run(command, shell=True, input=RECORDS, capture_output=True, cwd=directory, check=False)
        assert done.stdout.splitlines() == [*split_bytes(config, RECORDS)] != [], done.stderr
        assert (done.returncode, b"1 skipped" in done.stderr) == (1, True)
        assert not [*directory.iterdir()]
        return text

    return assert_runs


@pytest.mark.parametrize(
    "name",
    [
        "plain.json",
        "-o it's a & b ^ (c) [1];,=.json",
        pytest.param('"$(touch x)" `y`*\n é.json', marks=LINUX_ONLY),
    ],
)
def test_command_refers_to_a_saved_config(assert_runs, tmp_path, name):
    assert "steps" not in assert_runs(save_config(make_config(STEP), tmp_path / name))


@pytest.mark.parametrize("name", ["%PATH%.json", "100%.json", "!PATH!.json", "é😀.json"])
def test_path_with_cmd_metacharacters_works(assert_runs, tmp_path, name):
    assert_runs(save_config(make_config(STEP), tmp_path / name))


@pytest.mark.parametrize("state", ["unsaved", "edited", "deleted"])
def test_command_embeds_an_unsaved_config(assert_runs, tmp_path, state):
    if state == "edited":
        save_config(make_config({"type": "rows"}), tmp_path / "config.json")
    assert_runs(make_config(STEP).replace(file=None if state == "unsaved" else tmp_path / "config.json"))


def test_config_too_long_for_cmd_is_refused():
    with pytest.raises(ConfigError, match="too long for a command line"):
        export(make_config(STEP, name="x" * 8191), "command")


def test_truncated_embedded_config_is_reported(tmp_path):
    with Shell(tmp_path) as shell:
        result = shell.run('run {"version":1,')
    assert (result.status, "config in the command is not valid JSON" in result.err) == (2, True)
