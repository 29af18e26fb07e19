"""`--verbose` logs file names and tracebacks, and no payload values."""

import pytest

RAISE_WITH_PAYLOAD = """
from splitwright.core.cli import arguments
def look_up(path):
    return {}[open("in.jsonl").read()]
def load_config(path):
    try:
        look_up(path)
    except KeyError as error:
        raise RuntimeError from error
arguments.load_config = load_config
"""


@pytest.fixture(autouse=True)
def secret_input(shell):
    shell.configure({"type": "route", "by": "key"})
    shell.write("in.jsonl", '{"key":"secret"}\n{"key":["secret"]}\n')


def test_log_names_files_and_has_no_payload_values(shell):
    stderr = shell.run("run config.json in.jsonl --out-dir out --report report.json -q --verbose").err
    written = [f"Wrote {(shell.directory / name).resolve()}" for name in ("out", "out.rejects.jsonl", "report.json")]
    for message in ["Reading the config config.json", "Input: in.jsonl", "Output: out", *written]:
        assert f" INFO {message}\n" in stderr
    assert "secret" in shell.read("out/secret.jsonl")
    assert "secret" not in stderr


@pytest.mark.parametrize(
    "command",
    ["check config.json", "columns config.json in.jsonl", "paths in.jsonl", "export config.json --to config"],
)
def test_verbose_only_adds_log_lines(shell, command):
    default, verbose = shell.run(command), shell.run(f"{command} -v")
    assert (" INFO " in default.err, " INFO " in verbose.err) == (False, True)
    assert default[:2] == verbose[:2]


def test_traceback_includes_causes_without_their_messages(shell):
    process = shell.start("run config.json in.jsonl --verbose", RAISE_WITH_PAYLOAD)
    stderr = process.communicate()[1].decode()
    assert process.returncode == 2
    assert all(text in stderr for text in ("in load_config", "RuntimeError", "in look_up", "KeyError"))
    assert "secret" not in stderr
    assert "--verbose shows the traceback" in shell.run("run config.json in.jsonl", setup=RAISE_WITH_PAYLOAD).err
