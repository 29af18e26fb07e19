"""Non-ASCII keys in a new process, where no string has a cached UTF-8 encoding yet."""

import subprocess
import sys

SCRIPT = r"""
import pickle
from splitwright.core import parse_config, split_bytes

def outputs(step, record):
    config = pickle.loads(pickle.dumps(parse_config({"version": 1, "steps": [step]})))
    split = split_bytes(config, record * 4000)
    return {*split}, len(split.rejects)

step = {"type": "payloads", "path": "xs", "unwrap_single": True}
record = '{"kunde":{"gr\xf6\xdfe":"L"},"xs":[{"gr\xf6\xdfe":"S"}]}\n'
assert outputs(step | {"item_path": "gr\xf6\xdfe"}, record) == ({b'"S"'}, 0)
assert outputs(step | {"parent_fields": ["kunde.gr\xf6\xdfe"]}, record) == (set(), 4000)
"""


def test_a_key_that_is_not_ascii_is_found():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
