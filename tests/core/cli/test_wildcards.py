"""On Windows, the program expands wildcards because the shell does not."""

import pytest

# Click asks `os.name`, which cannot be changed for all of Python.
AS_ON_WINDOWS = """
import os, types, click.core
from splitwright.core.cli import arguments
click.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
arguments.SHELL_EXPANDS_WILDCARDS = False
"""


@pytest.fixture(autouse=True)
def files(shell):
    for number, name in enumerate(["data1.jsonl", "data[1].jsonl", "data[1]b.jsonl"]):
        shell.write(name, f'{{"xs":[{number}]}}')
    shell.write("out1.jsonl", "earlier")


@pytest.mark.parametrize(
    ("data", "expected"), [("data[1].jsonl", "1"), ("data[1]*.jsonl", "12"), ("d*.jsonl", "012"), ("data?.jsonl", "0")]
)
def test_only_an_input_is_expanded_and_brackets_never(shell, data, expected):
    assert shell.run(f"run config.json {data} -o out[1].jsonl", setup=AS_ON_WINDOWS).status == 0
    assert (shell.read("out[1].jsonl").split(), shell.read("out1.jsonl")) == ([*expected], "earlier")


def test_wildcard_that_matches_nothing_is_a_missing_file(shell):
    result = shell.run("run config.json *.json5", setup=AS_ON_WINDOWS)
    assert (result.status, "*.json5: no such file" in result.err) == (2, True)
