"""Tests of core/editor/mapping/type_detection.py."""

import json

import pytest

from splitwright.core.config import parse_config
from splitwright.core.editor.mapping.column_selection import ColumnSelection
from splitwright.core.editor.mapping.column_target import find_column_target
from splitwright.core.editor.mapping.type_detection import detect_types
from splitwright.core.errors import ConfigError

ROWS = {"type": "rows", "single_as_list": True, "item_prefix": None}


def detect_last_step(steps, source, columns=("a",), **config_keys):
    config = parse_config({"version": 1, "steps": steps, **config_keys})
    selection = ColumnSelection.read(find_column_target(config, len(steps) - 1), columns)
    return detect_types(selection, source).edit.config.to_dict()["steps"][-1]


def encode_records(values):
    return "\n".join(json.dumps({"a": value}) for value in values).encode()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["199.00", "5", "", None], "number"),
        (["true", "false"], "boolean"),
        (["2008-01-10T11:00:00-05:00"], "timestamp"),
        (["2008-01-10", ""], "date"),
    ],
)
def test_text_column_is_converted_in_an_open_map(values, expected):
    step = detect_last_step([ROWS], encode_records(values))
    assert step == {"type": "map", "fields": [{"from": "a", "type": expected}], "keep_others": True}


@pytest.mark.parametrize("values", [["40202"], ["1.5", "n/a"], ["01.5"], ["", None], [1.5], ["1.5", {}], ["1/2/2026"]])
def test_other_columns_are_unchanged(values):
    with pytest.raises(ConfigError, match="No text column"):
        detect_last_step([ROWS], encode_records(values))


def test_csv_integers_are_converted_unless_they_have_leading_zeros():
    step = detect_last_step([ROWS], b"a,zip\n1,40202\n2,02134\n", ("a", "zip"), input={"format": "csv"})
    assert step["fields"] == [{"from": "a", "type": "integer"}]


def test_every_table_is_converted_and_keeps_its_column_options():
    fields = {
        "t": {"fields": [{"from": "b", "type": "text"}], "keep_others": True, "exclude": ["c"]},
        "t_xs": [{"from": "p", "to": "price"}],
    }
    record = b'{"a":"1.5","b":"2.5","c":"3.5","xs":[{"p":"4.5","q":"5.5"}]}'
    assert detect_last_step([{"type": "tables", "name": "t", "fields": fields}], record)["fields"] == {
        "t": {
            "fields": [{"from": "a", "type": "number"}, *fields["t"]["fields"]],
            "keep_others": True,
            "exclude": ["c"],
        },
        "t_xs": [{"from": "p", "to": "price", "type": "number"}],
    }
