"""The configs in tests/format_1 are never edited. Every release must load them and produce the same outputs."""

import json
from pathlib import Path

import pytest

from splitwright.core import load_config, split_bytes
from splitwright.core.steps import STEP_TYPES, SplitStep
from splitwright.core.steps.options import get_options

CONFIG_DIRECTORY = Path(__file__).parents[2] / "format_1"
CONFIGS_USING_DEFAULT_INPUT = {"batch", "join", "map", "messages", "payloads", "remove", "rows"}
CONFIG_NAMES = {file.name.removesuffix(".config.json") for file in CONFIG_DIRECTORY.glob("*.config.json")}


@pytest.mark.parametrize("name", sorted({*STEP_TYPES, *CONFIG_NAMES}))
def test_a_saved_config_round_trips_and_gives_the_same_outputs(name):
    file = CONFIG_DIRECTORY / f"{name}.config.json"
    config = load_config(file)
    assert config.to_dict() == json.loads(file.read_bytes())
    shared_input = "input.jsonl" if name in CONFIGS_USING_DEFAULT_INPUT else "shaping.input.jsonl"
    input_name = shared_input if config.input.format == "auto" else f"{name}.input"
    split = split_bytes(config, (CONFIG_DIRECTORY / input_name).read_bytes())
    outputs = [
        b'["%b",%b]' % (output[0].encode(), output[1]) if isinstance(output, tuple) else output for output in split
    ]
    assert outputs == (CONFIG_DIRECTORY / f"{name}.outputs.jsonl").read_bytes().splitlines()
    assert split.report.exit_status == 0


def test_every_step_can_be_a_cache_key():
    for file in CONFIG_DIRECTORY.glob("*.config.json"):
        assert hash(load_config(file).steps) == hash(load_config(file).steps)


def test_the_saved_configs_cover_every_option():
    steps = [step for file in CONFIG_DIRECTORY.glob("*.config.json") for step in json.loads(file.read_bytes())["steps"]]
    for name, step_type in STEP_TYPES.items():
        saved = {
            option for step in steps for option in step if step["type"] == name or option in get_options(SplitStep)
        }
        assert saved >= set(get_options(step_type))
