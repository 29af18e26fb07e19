"""Tests of gui/drawer/conditions.py."""

import pytest

CALLS = {
    "calls": [
        {"status": 200, "url": "/a", "headers": [{"name": "Content-Type", "value": "text/html"}]},
        {"status": 404, "url": "/b", "headers": [{"name": "content-type", "value": "text/plain"}]},
        {"status": 200, "url": "/c, d", "headers": []},
        {"status": "200", "url": "/e", "headers": []},
    ]
}
CALL_ROWS = {"type": "rows", "path": "calls", "item_prefix": "call"}


@pytest.fixture
def condition(user):
    user.open_config([CALL_ROWS], CALLS).add_step("Filter")
    (row,) = user.get_control("where").rows
    user.pick_field(row.field, "call.status")
    row.values_action.trigger()
    user.click_entry("200")
    return row


def test_condition_shows_its_match_count(user, condition):
    assert user.step == {"type": "filter", "where": [{"field": "call.status", "value": 200}]}
    assert condition.match_label.text() == "Keeps 3 of 4 rows"
    user.activate_choice(condition.operator_box, "does not equal")
    assert condition.match_label.text() == "Keeps 1 of 4 rows"
    assert user.preview.table.isVisible()
    assert [row["call.url"] for row in user.run_saved_config()] == ["/b"]


def test_sample_values_are_listed_with_counts(user, condition):
    user.activate_choice(condition.operator_box, "is one of")
    condition.values_action.trigger()
    offered = [(item.entry.name, item.entry.tag) for item in user.get_popup().entries.iter_items()]
    assert offered == [("200", "2"), ("404", "1"), ('"200"', "1")]
    for name in ("404", '"200"', "200"):
        user.click_entry(name)
    assert user.step["where"][0]["value"] == [404, "200"]
    assert condition.box.text() == '404, "200"'


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("test", "typed", "value", "type_name"),
    [
        ("equals", "1.10", "1.10", "number"),
        ("equals", '"200"', '"200"', "text"),
        ("equals", "007", '"007"', "text"),
        ("equals", "[1]", '"[1]"', "text"),
        ("contains", "200", '"200"', "text"),
        ("is not one of", '1.0, "a, b", c d, null', '[1.0,"a, b","c d",null]', "mixed"),
    ],
)
def test_typed_value_keeps_its_type_and_literal(user, condition, test, typed, value, type_name):
    user.activate_choice(condition.operator_box, test)
    user.type_text(condition.box, typed, enter=True)
    assert (str(user.document.state.step.where[0].value), condition.box.type_name) == (value, type_name)
    assert condition.box.text() == typed


def test_every_operator_gives_a_valid_step(user, condition):
    user.type_text(condition.box, "true", enter=True)
    for position in range(condition.operator_box.count()):
        user.activate_choice(condition.operator_box, condition.operator_box.itemText(position))
        assert user.step["where"][0].get("test", "=") == condition.operator_box.itemData(position)


def test_list_items_are_filtered_by_their_own_fields(user):
    user.open_config([{"type": "filter", "where": [{"field": "$", "test": "not empty"}]}], CALLS)
    user.pick_path("calls")
    user.click_button("Add a condition")
    first, second = user.get_control("where").rows
    user.pick_field(second.field, "headers[].name")
    user.click(first.remove_button)
    assert user.step["where"] == [{"field": "headers[].name", "value": "Content-Type"}]
    assert (first.match_label.text(), second.isVisible()) == ("Keeps 1 of 4 items", False)
