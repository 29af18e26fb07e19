"""The number of workers does not change the bytes of an output."""

import json

import pytest

from splitwright.core import parse_config, split_files
from support.command import ITEMS

CONFIG = parse_config({"version": 1, "steps": [ITEMS]})


def encode_items(items):
    return "".join(json.dumps({"xs": [item]}) + "\n" for item in items)


@pytest.mark.sweep
@pytest.mark.parametrize("extension", ["jsonl", "json", "csv"])
@pytest.mark.parametrize(("block_size", "repeats"), [(128, 1), (1 << 18, 900_000)])
def test_workers_write_the_same_bytes(tmp_path, extension, block_size, repeats):
    inputs = [tmp_path / "a", tmp_path / "b"]
    for file in inputs:
        file.write_text(
            encode_items(
                {"n": n, f"{file.name}{n // 300}": 'a,"\r\n' * (1 if n % 400 else repeats)} for n in range(1000)
            )
        )
    for jobs in (1, 2):
        split_files(CONFIG, inputs, tmp_path / f"{jobs}.{extension}", jobs=jobs, block_size=block_size)
    assert (tmp_path / f"2.{extension}").read_bytes() == (tmp_path / f"1.{extension}").read_bytes()
