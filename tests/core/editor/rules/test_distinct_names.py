"""Tests that the names which the editor derives for a `rows` step overwrite no field of the sample."""

import json

import pytest

from splitwright.core.data.paths import parse_path
from splitwright.core.editor import editing
from support.editor import get_input, guess_config, make_config, run_without_rejects


def select_path(config, index, path, record):
    step_input = get_input(config, index, record)
    return editing.select_node(config, index, step_input.find_node(parse_path(path)), step_input).config


def assert_has_both_values(config, record):
    (row,) = run_without_rejects(config, record)
    assert "outer" in json.dumps(row) and "inner" in json.dumps(row)


@pytest.mark.parametrize(
    "record",
    [
        {"line": {"id": "outer"}, "orders": [{"n": 1, "lines": [{"id": "inner", "a": 1, "b": 2, "c": 3, "d": 4}]}]},
        {"order.id": "outer", "orders": [{"id": "inner", "lines": [{"a": 1, "b": 2, "c": 3, "d": 4, "e": 5}]}]},
        {"order": {"id": "outer", "orders": [{"id": "inner"}]}},
        {"a.b": "outer", "a": {"b": "inner"}},
        {"a.b": "outer", "a": {"b": "inner"}, "lines": [{"id": 1}]},
        {"id": 1, "lines": [{"tax": {"a.b": "outer", "a": {"b": "inner"}}}]},
        {"id": 1, "lines": [{"sku": "inner"}], "notes": ["outer"] + ["text"] * 100},
    ],
)
def test_first_guess_keeps_every_field(record):
    assert_has_both_values(guess_config(record), record)


@pytest.mark.parametrize(
    ("item", "path"),
    [
        ({"tag": "outer", "tags": ["inner"]}, "tags"),
        ({"line": {"id": "outer"}, "lines": [{"id": "inner"}]}, "lines"),
        ({"line.id": "outer", "lines": [{"id": "inner"}]}, "lines"),
        ({"id": "outer", "orders": [{"id": "inner", "lines": [{"sku": "A"}]}]}, "orders[].lines"),
    ],
)
def test_later_step_overwrites_no_input_column(item, path):
    record = {"pages": [item]}
    config = make_config({"type": "payloads", "path": "pages", "unwrap_single": True})
    config = editing.add_step(config, 1, "rows", get_input(config, 1, record))
    assert_has_both_values(select_path(config, 1, path, record), record)


def test_null_prefix_of_an_envelope_is_not_kept_through_a_row_per_record():
    record = {"order": {"id": 1, "lines": [{"order": {"id": "inner"}, "taxes": [{"rate": 1}]}]}}
    config = select_path(guess_config(record), 0, "order.lines", record)
    config = editing.select_row_per_record(config, 0, get_input(config, 0, record)).config
    assert select_path(config, 0, "order.lines[].taxes", record).steps[0].parent_prefix == "line"


def test_renamed_prefix_is_derived_again_for_another_list():
    record = {"line": {"id": 1}, "orders": [{"lines": [{"id": 2}], "taxes": [{"id": 3}]}]}
    config = select_path(guess_config(record), 0, "orders[].lines", record)
    assert config.steps[0].item_prefix == "line_2"
    assert select_path(config, 0, "orders[].taxes", record).steps[0].item_prefix == "tax"


def test_dotted_and_nested_keys_of_different_items_share_a_column():
    record = {"events": [{"a.b": 1}, {"a": {"b": 2}}]}
    assert run_without_rejects(guess_config(record), record) == [{"event.a.b": 1}, {"event.a.b": 2}]
