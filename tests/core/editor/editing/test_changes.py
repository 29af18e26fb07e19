"""Tests of core/editor/editing/changes.py."""

import pytest
from msgspec import UNSET

from splitwright.core.config import parse_config
from splitwright.core.editor import editing
from splitwright.core.errors import ConfigError
from support.editor import (
    make_config,
)

LINES_PATH = "orders[].line_items"


def get_step_data(config):
    return config.to_dict()["steps"]


def test_new_separator_updates_references_in_later_steps():
    rows = {"type": "rows", "path": "orders[].lines", "flatten_nested": True}
    config = parse_config({"version": 1, "steps": [rows, {"type": "map", "fields": [{"from": "order.buyer.name"}]}]})
    assert (
        editing.set_options(config, 0, {"separator": "_"}).to_dict()["steps"][1]["fields"][0]["from"]
        == "order_buyer_name"
    )


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ({"item_path": "node"}, {"mode": "string"}, {"mode": "string"}),
        ({"item_path": "node", "zip_with": ["b"]}, {"parts": True}, {"parts": True}),
        ({"parts": True}, {"on_empty": "drop"}, {"on_empty": "drop"}),
        ({"index_field": "n"}, {"index_field": UNSET}, {}),
        ({"index_field": "split_key"}, {"mode": "object"}, {"mode": "object", "index_field": "split_key_2"}),
    ],
)
def test_conflicting_options_are_repaired(before, changes, after):
    step = {"type": "messages", "path": "a"}
    assert get_step_data(editing.set_options(make_config(step | before), 0, changes)) == [step | after]


def test_explicit_option_is_refused_instead_of_repaired():
    config = make_config({"type": "messages", "path": "a", "mode": "object"})
    with pytest.raises(ConfigError, match="already added"):
        editing.set_options(config, 0, {"index_field": "split_key"})


def test_later_steps_are_repaired():
    by_key = {"type": "messages", "path": "a", "mode": "object"}
    config = make_config(
        by_key, by_key | {"key_field": "split_key_2"}, {"type": "messages", "path": "b"}, {"type": "rows"}
    )
    assert editing.set_options(config, 2, {"mode": "object"}).steps[2].key_field == "split_key_3"
    assert editing.set_options(config, 2, {"parts": True}).steps[3].path == "value"


def test_disabled_reason_names_an_earlier_step():
    config = make_config({"type": "messages", "path": "a", "pass_through": True}, {"type": "messages", "path": "b"})
    assert "earlier step" in editing.get_disabled_reason(config, 1, "pass_through")
    assert editing.get_disabled_reason(config, 1, "parts") is None


def test_only_step_cannot_be_removed():
    with pytest.raises(ConfigError):
        editing.remove_step(make_config({"type": "batch"}), 0)


def test_data_dependent_names_are_not_made_explicit():
    marked, unmarked = editing.make_names_explicit(
        make_config({"type": "rows", "path": LINES_PATH}, {"type": "rows", "path": "a.bs"})
    ).steps
    assert (marked.parent_prefix, marked.item_prefix) == ("order", "line")
    assert (unmarked.parent_prefix, unmarked.value_column) == (UNSET, "b")


def test_replacing_a_step_keeps_its_description():
    config = make_config({"type": "rows", "description": "For the warehouse"})
    replaced = editing.changes.insert_step(config, 0, {"type": "tables"}, replacing=True)
    assert get_step_data(replaced) == [{"type": "tables", "description": "For the warehouse"}]
