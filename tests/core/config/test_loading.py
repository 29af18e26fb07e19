"""Loading and saving config files."""

import json
import tempfile
from pathlib import Path

import jsonschema
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from splitwright.core import (
    ConfigError,
    load_config,
    save_config,
    split_values,
)
from splitwright.core.config import generate_config_schema
from support import strategies
from support.running import make_config

ITEMS = make_config({"type": "payloads", "path": "xs", "unwrap_single": True})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_loads_in_common_encodings(encoding, tmp_path):
    config = make_config({"type": "rows", "path": "é"}, name="😀")
    (tmp_path / "config.json").write_text(config.to_json(), encoding=encoding, newline="\r\n")
    assert load_config(tmp_path / "config.json") == config


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ("[]", "is an object"),
        ('{"steps": [{"type": "rows"}]}', "version"),
        ('{"version": 1, "steps": []}', "at least one step"),
        ('{"version": 1, "steps": ["rows"]}', "Step 1"),
        ('{"version": 1,\n"steps": [{"type": "rows"},]}', "line 2.*trailing comma"),
        (" \n", "it is empty"),
        ('{"version": 1,\n// Rows\n"steps": [{"type": "rows"}]}', "line 2.*comment"),
        ("[" * 100_000, "nest"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_config_file_names_the_cause(text, cause, tmp_path):
    (tmp_path / "config.json").write_text(text)
    with pytest.raises(ConfigError, match=cause):
        load_config(tmp_path / "config.json")


def test_a_config_saved_elsewhere_still_finds_its_schema(tmp_path):
    (tmp_path / "schema.json").write_text(json.dumps({"$defs": {"order": {"required": ["id"]}}}))
    written = ITEMS.to_dict() | {"schema": "schema.json#/$defs/order", "validate": True}
    (tmp_path / "config.json").write_text(json.dumps(written))
    (tmp_path / "copies").mkdir()
    save_config(load_config(tmp_path / "config.json"), tmp_path / "copies/config.json")
    split = split_values(load_config(tmp_path / "copies/config.json"), [{"xs": [1]}, {"id": 1, "xs": [2]}])
    assert [*split] == [2]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ('{"order": {"id": 1}}', "config.json is not a config"),
        ('{"id": 1}\n{"id": 2}\n', "line 2, column 1: A second value follows the first"),
        ('{"version": 1, "steps": [{"type": "rows", "path": "a", "path": "b"}]}', "path: This is given twice"),
        (r'{"version": 1, "sample": "C:\Users\o.json"}', "Write a literal backslash as two backslashes"),
    ],
)
def test_a_malformed_config_file_is_rejected_with_its_cause(tmp_path, text, phrase):
    (tmp_path / "config.json").write_text(text)
    with pytest.raises(ConfigError, match=phrase):
        load_config(tmp_path / "config.json")


@given(st.lists(strategies.generate_step(), min_size=1, max_size=3), st.none() | strategies.texts)
def test_a_saved_config_loads_equal_and_fits_the_schema(steps, name):
    assume(strategies.is_valid(*steps))
    config = make_config(*steps, name=name)
    with tempfile.TemporaryDirectory() as directory:
        save_config(config, Path(directory, "config.json"))
        assert load_config(Path(directory, "config.json")) == config
    assert CONFIG_VALIDATOR.is_valid(config.to_dict())


CONFIG_VALIDATOR = jsonschema.Draft202012Validator(generate_config_schema())
