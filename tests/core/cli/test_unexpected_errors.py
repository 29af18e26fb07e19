"""Exit status 1 means a complete output, so no failure may exit with it."""

import os

import pytest

from support.command import LINUX_ONLY

COMMANDS = ["run config.json in.jsonl -o out", "check config.json", "columns config.json in.jsonl", "paths in.jsonl"]


def make_failing_setup(module, names, error):
    package = "splitwright.core.runtime" if module == "run" else "splitwright.core.cli"
    return f"from {package} import {module}\ndef fail(*_, **__): raise {error}\n" + "".join(
        f"{module}.{name} = fail\n" for name in names
    )


@pytest.mark.sweep
@pytest.mark.parametrize("error", ["KeyError", "EOFError"])
@pytest.mark.parametrize("command", [*COMMANDS, "export config.json --to config"])
def test_unexpected_exception(shell, command, error):
    result = shell.run(
        command, setup=make_failing_setup("arguments", ["load_config", "list_input_files"], f"{error}('odd')")
    )
    assert result.status == 2
    assert f"Please report it: {error} in <string>, line 2 " in result.err


@LINUX_ONLY
def test_unexpected_exception_in_a_thread(shell):
    shell.write("in.jsonl", b'{"xs":[1]}\n' * 500_000)
    before = shell.read_files()
    result = shell.run(
        "run config.json in.jsonl in.jsonl -o out -j 2",
        setup=make_failing_setup("run", ["TaskRunner.run_task"], "KeyError('SECRET')"),
    )
    assert (result.status, "Please report it: KeyError" in result.err, "SECRET" in result.err) == (2, True, False)
    assert shell.read_files() == before


@LINUX_ONLY
@pytest.mark.parametrize("command", [*COMMANDS[1:], "export config.json --to config", "--help"])
def test_standard_output_is_a_closed_pipe(shell, command):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed:
        result = shell.run(command, stdout=closed)
    assert (result.status, result.err) == (141, "")
