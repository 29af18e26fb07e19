"""Tests of the lookup and group offers in core/editor."""

import json

import pytest

from splitwright.core.config import step_to_dict
from splitwright.core.data.paths import parse_path
from splitwright.core.editor.actions.tree_actions import TreeActions
from splitwright.core.editor.editing.groups import find_group_edit
from splitwright.core.editor.editing.lookups import find_example_result, find_lookup_edit
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.tree import build_tree
from splitwright.core.steps import Lookup
from support.editor import EditorState

SHOP = {
    "orders": [
        {"id": 1, "customer_id": 7, "lines": [{"id": 1, "qty": 2, "sku": "TEA-14"}]},
        {"id": 2, "customer_id": 8, "lines": [{"id": 1, "qty": 1, "sku": "MUG-01"}]},
    ],
    "shops": [{"id": 7, "name": "Shop"}, {"id": 8, "name": "Stall"}],
    "customers": [{"id": 7, "name": "A"}, {"id": 8, "name": "B"}],
    "products": [{"id": 1, "code": "TEA-14", "title": "Tea"}, {"id": 2, "code": "MUG-01", "title": "Mug"}],
}
ROWS = {"type": "rows", "path": "orders[].lines"}


def find_edit(state, path):
    index = len(state.config.steps)
    return find_lookup_edit(state.config, index, parse_path(path), state.get_step_input, state.get_step_records)


@pytest.mark.parametrize(
    ("steps", "column", "result", "expected"),
    [
        ([ROWS], "line.sku", "line.product_title", ["Tea", "Mug"]),
        ([{"type": "remove", "path": "customers"}, ROWS], "order.customer_id", "order.customer_name", ["A", "B"]),
        ([ROWS | {"parent_fields": ["orders[].customer_id"]}], "order.customer_id", "order.customer_name", ["A", "B"]),
        (
            [ROWS, {"type": "map", "fields": [{"from": "line.sku", "to": "item"}]}],
            "item",
            "line.product_title",
            ["Tea", "Mug"],
        ),
        (
            [
                {
                    "type": "payloads",
                    "path": "orders[].lines",
                    "unwrap_single": True,
                    "parent_fields": ["orders[].customer_id"],
                }
            ],
            "customer_id",
            "customer_name",
            ["A", "B"],
        ),
    ],
)
def test_a_column_is_looked_up_before_the_split_and_reaches_the_output(steps, column, result, expected):
    state = EditorState(SHOP, steps)
    state.config, index = find_edit(state, column)()
    assert index == 0 and [output[result] for output in state.get_outputs()] == expected


@pytest.mark.parametrize("column", ["line.qty", "line.id", "order.id"])
def test_small_numbers_that_match_by_chance_are_not_offered(column):
    assert find_edit(EditorState(SHOP, [ROWS]), column) is None


@pytest.mark.parametrize(
    ("sample", "path", "expected"),
    [
        ({"results": [{"ruleIndex": 1}], "rules": [{"n": 1}, {"n": 2}]}, "results.ruleIndex", {"source": "rules"}),
        ({"topicIds": [11, 12], "topics": [{"id": 11}, {"id": 12}]}, "topicIds", {"source_key": "id", "to": "topic"}),
        ({"venueCode": "HALL", "venueNames": {"HALL": "Town hall"}}, "venueCode", {"source": "venueNames"}),
        ({"userId": 7, "users": {"user": [{"id": 7}]}}, "userId", {"source": "users.user"}),
        ([{"id": 1}, {"id": 2, "parent_id": 1}], "parent_id", {"source": "$", "source_key": "id", "to": "parent"}),
    ],
)
def test_the_source_is_found_by_its_values(sample, path, expected):
    state = EditorState(sample, [{"type": "filter", "where": [{"field": "$", "test": "not empty"}]}])
    config, index = find_edit(state, path)()
    assert step_to_dict(config.steps[index]).items() >= expected.items()


def test_group_is_offered_for_a_repeated_value_with_the_fields_that_it_determines():
    state = EditorState(SHOP, [ROWS | {"parent_fields": ["orders[].id"]}])
    records = [json.dumps({"a.id": n // 2, "b.id": n // 2, "n": n, "note": ""}).encode() for n in range(4)]
    tree = build_tree(Sample(records, are_rows=True))
    assert find_group_edit(state.config, 1, tree.get_child("n"), records) is None
    config, index = find_group_edit(state.config, 1, tree.get_child("a.id"), records)()
    assert config.steps[index].get_moved_fields() == [("a.id", "id"), ("b.id", "b_id")]


def test_a_field_that_is_constant_in_the_sample_stays_in_the_items():
    records = [
        json.dumps({"order": n // 2, "currency": "" if n % 2 else "EUR", "discount": 0}).encode() for n in range(4)
    ]
    key = build_tree(Sample(records, are_rows=True)).get_child("order")
    config, index = find_group_edit(EditorState(SHOP, [ROWS]).config, 1, key, records)()
    assert config.steps[index].parent_fields == ("currency",)


def test_an_equal_id_of_another_type_is_not_offered():
    sample = {"data": [{"type": "articles", "id": "1"}], "included": [{"type": "comments", "id": "1"}]}
    assert find_edit(EditorState(sample, [{"type": "rows", "path": "data"}]), "item.id") is None


def test_the_source_tree_offers_a_lookup():
    state = EditorState(SHOP, [ROWS])
    actions = TreeActions(state.config, state.get_step_input(0), state.get_step_records(0))
    (action,) = [one for one in actions.get_actions(parse_path("orders[].lines[].sku")) if one.label == "Look up"]
    state.config, _ = action.edit()
    assert [output["line.product_title"] for output in state.get_outputs()] == ["Tea", "Mug"]


@pytest.mark.parametrize(
    ("value", "expected"), [(rb'"R\u00e9cital"', '"Récital"'), (rb'"\ud83d"', r'"\ud83d"'), (b"1.50", "1.50")]
)
def test_example_result_shows_escaped_letters(value, expected):
    assert find_example_result(Lookup(key="k", source="s", to="v"), [b'{"v":%b}' % value]) == expected
