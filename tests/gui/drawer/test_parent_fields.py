"""Tests of gui/drawer/parent_fields.py."""

import pytest

ORDERS = [
    {"id": 1, "buyer": {"country": "PT"}, "lines": [{"sku": "A", "n": 1}, {"sku": "B", "n": 2}]},
    {"id": 2, "buyer": {"country": "FR"}, "lines": [{"sku": "C", "n": 3}]},
    {"id": 3, "buyer": {"country": "FR"}, "lines": [{"sku": "D", "n": 4}]},
]
EVENTS = {str(100 + n): {"id": n, "name": f"E{n}", "logo": None, "topicIds": [7, 8]} for n in range(30)}
CATALOGUE = {"areas": {str(n): "Stalls" for n in range(30)}, "events": EVENTS}
HITS = {"took": 3, "hits": {"hits": [{"_id": "a", "_score": 1, "_source": {"title": "T"}}]}}


def search_field(user, text):
    user.click(user.get_control("parent_fields").button)
    user.type_text(user.get_popup().search, text)
    return user.get_popup()


def test_clashing_parent_field_gets_a_unique_name(user, orders):
    user.open_config([{"type": "payloads", "path": "orders[].line_items", "unwrap_single": True}], orders)
    parents = user.get_control("parent_fields")
    user.toggle_parent_field("orders[].id")
    assert user.outputs[0] == {"id": 1, "sku": "A-1", "order_id": 101}
    user.type_text(parents.rows[0].box, "id")
    assert "called id" in user.notes[0]
    user.click_button("Add it as order_id", user.drawer)
    user.wait_until_idle()
    popup = search_field(user, "batch")
    popup.choose_current()
    popup.close()
    user.wait_until_idle()
    user.click(parents.rows[0].remove_button)
    assert user.outputs[0] == {"id": 1, "sku": "A-1", "batch": "B-9"}


@pytest.mark.parametrize(("parent_fields", "in_view"), [({}, False), ({"batch": 1}, True)])
def test_parent_fields_are_a_main_option_only_with_candidates(user, parent_fields, in_view):
    form = user.open_config([{"type": "payloads", "path": "orders"}], {"orders": ORDERS} | parent_fields).drawer.form
    assert (user.get_control("parent_fields") in form.common_controls) == in_view


def test_entry_key_is_a_parent_field(user):
    user.open_config([{"type": "payloads", "path": "events.*.topicIds"}], CATALOGUE)
    user.toggle_parent_field("events.*._key")
    assert user.outputs[0] == [{"value": 7, "_key": "100"}]


def test_sibling_of_the_item_path_is_a_parent_field(user):
    user.open_config([{"type": "payloads", "path": "hits.hits", "unwrap_single": True}], HITS)
    user.click_button("Take _source from each item")
    user.toggle_parent_field("hits.hits[]._id")
    assert user.run_saved_config() == [{"title": "T", "_id": "a"}]


def test_root_path_error_names_the_option_the_value_and_a_valid_example(user, orders):
    control = user.open_config([{"type": "payloads", "path": "orders"}], orders).get_control("parent_fields")
    search_field(user, "$")
    user.click_entry("$")
    assert control.error == 'Parent fields: "$" names no field. Enter a path such as order.id.'


def test_search_omits_the_fields_of_the_item_and_the_popup_stays_open(user, orders):
    user.open_config([{"type": "payloads", "path": "orders[].line_items"}], orders)
    popup = search_field(user, "id")
    assert [item.entry.name for item in popup.entries.iter_items()] == ["orders[].id", "id"]
    for expected in ([{"path": "orders[].id", "as": "order_id"}], None):
        user.click_entry("orders[].id")
        assert (user.step.get("parent_fields"), popup.entries.topLevelItem(0).is_checked) == (expected, bool(expected))
