"""Tests of core/editor/actions/tree_actions.py."""

import pytest

from splitwright.core.data.paths import parse_path
from splitwright.core.editor.actions.tree_actions import TreeActions
from support.editor import encode_lines, get_input, guess_config, run_on_record

CATALOG_SHOWS = [{"id": number, "venue": "Pier"} for number in range(50)]
CATALOG = {"day": 1, "names": {str(1000 + number): f"Name {number}" for number in range(80)}, "shows": CATALOG_SHOWS}


def test_routing_whole_records_restores_excluded_fields():
    record = CATALOG | {"kind": "a"}
    config = guess_config(record)
    actions = TreeActions(config, get_input(config, 1, record), [encode_lines(record)], is_guessed=True).get_actions(
        parse_path("kind")
    )
    assert actions[-1].edit().config.to_dict()["steps"] == [{"type": "route", "by": "kind"}]


SHOP = {"id": 1, "open": {"mon": 9, "tue": 10}, "lines": [{"sku": "A"}, {"sku": "B"}]}


def get_actions(path):
    config = guess_config(SHOP)
    actions = TreeActions(config, get_input(config, 0, SHOP), [encode_lines(SHOP)]).get_actions(parse_path(path))
    return {action.label: action.edit for action in actions}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("id", ["Filter…", "Stop copying", "Remove"]),
        ("open", ["Split", "Treat keys as data", "Stop copying", "Remove"]),
    ],
)
def test_only_applicable_actions_are_listed(path, expected):
    assert [*get_actions(path)] == expected


def test_filter_on_an_item_field_filters_its_list():
    assert [row["line.sku"] for row in run_on_record(get_actions("lines[].sku")["Filter…"]().config, SHOP)] == ["A"]


def test_keys_as_data_split_an_object_that_is_not_on_the_path():
    rows = run_on_record(get_actions("open")["Treat keys as data"]().config, SHOP)
    assert [(row["split_key"], row["open"]) for row in rows] == [("mon", 9), ("tue", 10)]
