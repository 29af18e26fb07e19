"""Helpers for tests of how a run creates and replaces its files."""

import io
from pathlib import Path

from splitwright.core import split_files
from support.command import ITEMS
from support.running import make_config

CLEAN = b'{"xs":[1,2]}\n'
MIXED = CLEAN + b'{"xs":3}\n'


def split(data, output=None, **options):
    return split_files(make_config(ITEMS), [io.BytesIO(data)], output, **options)


def call_once(action):
    """A `progress` that acts in the middle of the run."""
    pending = [action]
    return lambda *_: pending and pending.pop()()


def get_mode(name):
    return Path(name).stat().st_mode & 0o777
