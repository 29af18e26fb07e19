"""Rejects do not expose the keys that a `remove` step deletes."""

import io
from pathlib import Path

import pytest

from splitwright.core import InputError, split_files
from support.command import ITEMS, LINUX_ONLY
from support.output_files import get_mode
from support.running import make_config

pytestmark = pytest.mark.usefixtures("in_shell_directory")
REMOVE = {"type": "remove", "path": "ssn"}
SECRET = b'{"ssn":"123-45","xs":0}\n'


@LINUX_ONLY
@pytest.mark.parametrize("destination", [{"output": "out"}, {"out_dir": "out"}])
def test_default_rejects_are_owner_only_after_remove(destination):
    Path("out.rejects.jsonl").touch(0o644)
    split_files(make_config(ITEMS, REMOVE), [io.BytesIO(SECRET)], **destination)
    assert get_mode("out.rejects.jsonl") == 0o600
    assert get_mode("out") & 0o044 == 0o044


@LINUX_ONLY
@pytest.mark.parametrize("output", ["", "-o /dev/null"])
def test_rejects_after_remove_go_to_a_private_file_instead_of_standard_error(shell, output):
    shell.configure(ITEMS, REMOVE)
    stderr = shell.start(f"run config.json -q {output}").communicate(SECRET)[1].decode()
    [file] = shell.temporary_directory.iterdir()
    assert "123-45" not in stderr
    assert stderr.endswith(f"{file}\n")
    assert (get_mode(file), "123-45" in file.read_text()) == (0o600, True)


def test_clean_or_failed_run_leaves_no_private_rejects_file(shell):
    shell.configure(ITEMS, REMOVE | {"optional": True})
    assert shell.run("run config.json in.jsonl").status == 0
    assert shell.run("run config.json --input-format json", SECRET + b"{").status == 2
    assert [*shell.temporary_directory.iterdir()] == []


@pytest.mark.parametrize("text", [b'{"a":1 "ssn":"123-45"}', b'{\n"ssn": 123-45\n}', b"<ssn>123-45</ssn>"])
def test_a_syntax_error_quotes_no_input_after_remove(text):
    with pytest.raises(InputError, match=r"line \d, column \d+: Not valid JSON") as raised:
        split_files(make_config(REMOVE), [io.BytesIO(text)], "out", input_format="json")
    assert "45" not in f"{raised.value} {raised.value!r}"
