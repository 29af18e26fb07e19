"""Tests of gui/drawer/rows.py."""

import pytest

FLAT_ROWS = {"type": "rows", "path": "xs", "item_prefix": None, "flatten_nested": True}


def test_item_type_is_a_main_option_only_when_unknown(user):
    user.open_file({"lines": [{"id": 1}], "spare": []})
    assert user.get_control("holds") in user.drawer.form.rare_controls
    user.pick_path("spare")
    assert user.get_control("holds") in user.drawer.form.common_controls
    user.select_choice(user.get_control("holds").box, "Plain values, like text or numbers")
    assert user.step["holds"] == "values"


def test_parent_prefix_requires_parent_fields(user):
    assert user.open_config([FLAT_ROWS], {"xs": [{"a": 1}]}).get_control("parent_prefix") is None
    assert user.open_config([FLAT_ROWS | {"path": ""}], [{"a": 1}]).get_control("parent_prefix") is None
    sample = {"id": 1, "xs": [{"a": 1}]}
    assert user.open_config([FLAT_ROWS], sample).get_control("parent_prefix").switch.isEnabled()
    assert (
        not user.open_config([FLAT_ROWS | {"parent_fields": []}], sample)
        .get_control("parent_prefix")
        .switch.isEnabled()
    )


def test_second_rows_step_does_not_treat_a_row_as_a_keyed_object(user):
    user.open_file({"events": [{"id": 1, "topics": [7, 8]}]}).add_step("Rows")
    assert user.outputs == [{"event.id": 1, "event.topics": [7, 8]}]
    user.pick_path("event.topics")
    assert user.outputs == [{"event.id": 1, "topic": 7}, {"event.id": 1, "topic": 8}]


def test_prefix_shows_the_separator(user, orders):
    user.open_config([{"type": "rows", "path": "orders", "separator": "_"}], orders)
    assert user.get_control("item_prefix").suffix_label.text() == "_*"


def test_envelope_is_not_labelled_with_the_name_of_its_items(user):
    user.open_file({"kind": "List", "items": [{"name": "a"}, {"name": "b"}]}, "pods.json")
    assert user.get_control("parent_prefix").switch.text() == "Keep the row's fields as"


@pytest.mark.parametrize("text", ["red, green", "red|green", "red; green"])
def test_picking_delimited_text_sets_its_delimiter_and_trims_padding(user, text):
    user.open_file({"id": 1, "tags": text, "lines": [{"n": 1}]}).pick_path("tags")
    assert [row["tag"] for row in user.outputs] == ["red", "green"]
    user.pick_path("lines")
    assert user.step.keys().isdisjoint({"delimiter", "trim"})


def test_parent_fields_are_switched_off_and_a_configured_list_is_cleared(user):
    record = {"id": 1, "shop": "A", "lines": [{"n": 2}]}
    user.open_config([{"type": "rows", "path": "lines", "parent_fields": ["id"]}], record)
    control = user.get_control("parent_fields")
    assert control.hint.text() == "The config copies only id."
    user.click(control.all_button)
    assert user.outputs == [{"parent.id": 1, "parent.shop": "A", "line.n": 2}]
    user.click(control.switch)
    assert (user.step["parent_fields"], user.outputs) == ([], [{"line.n": 2}])


def test_disabled_parent_prefix_has_a_hint_if_the_root_key_prefixes_the_columns(user):
    order = {"id": 1, "line_items": [{"sku": "A"}, {"sku": "B"}]}
    control = user.open_file({"order": order}, "order.json").get_control("parent_prefix")
    assert (control.switch.isChecked(), control.hint.text()) == (False, "Their names already start with order.")
    assert "order.id" in user.columns
    control = user.open_file(order, "order.json").get_control("parent_prefix")
    user.click(control.switch)
    assert not control.hint.isVisible()
