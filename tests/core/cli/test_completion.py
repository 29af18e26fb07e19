"""Shell completion, through the installed command and the manual's line for Bash."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import pytest

from support.command import LINUX_ONLY

MANUAL = Path(__file__).parents[3] / "docs/command-line.md"
DEFAULT_COMPLETION = "-o default"
"""The `compopt` arguments that make Bash complete file names."""


@LINUX_ONLY
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ch", "check"),
        ("orders.js", DEFAULT_COMPLETION),
        ("run ", DEFAULT_COMPLETION),
        ("run config.json --format par", "parquet"),
        ("export config.json --to no", "node-red"),
        ("unknown --he", "--help"),
    ],
)
def test_bash_completes(line, expected):
    [setup] = re.findall(r"`(eval .*bash_source.*?)`", MANUAL.read_text(encoding="utf-8"))
    script = f"""{setup}
        compopt() {{ echo "$@"; }}
        COMP_WORDS=(splitwright "$@") COMP_CWORD=$#
        _splitwright_completion splitwright
        echo "${{COMPREPLY[@]}}"
    """
    environment = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    result = subprocess.run(
        ["bash", "-c", script, "-", *line.split(" ")], env=environment, capture_output=True, text=True
    )
    assert (result.stdout.strip(), result.stderr) == (expected, "")
