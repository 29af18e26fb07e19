"""A config with shell and Python metacharacters, for tests of exported commands and scripts."""

import json
import subprocess

AWKWARD = "it's \"$(touch x)\" `touch y` \\n {0} %s !! \nCONFIG\n''' é😀\x7f\u2028"
STEP = {"type": "messages", "path": "text", "mode": "string", "delimiter": AWKWARD, "index_field": AWKWARD}
RECORDS = json.dumps({"text": f"a{AWKWARD}b"}).encode() + b'\n{"text": 1}\n'


def run_in_empty_directory(tmp_path, *command, stdin=RECORDS):
    directory = tmp_path / "elsewhere"
    directory.mkdir(exist_ok=True)
    result = subprocess.run(command, input=stdin, capture_output=True, cwd=directory, check=False)
    assert not [*directory.iterdir()]
    return result
