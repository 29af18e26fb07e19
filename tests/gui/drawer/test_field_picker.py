"""Tests of gui/drawer/field_picker.py."""

import json

import pytest

ORDERS = [
    {"id": 1, "buyer": {"country": "PT"}, "lines": [{"sku": "A", "n": 1}, {"sku": "B", "n": 2}]},
    {"id": 2, "buyer": {"country": "FR"}, "lines": [{"sku": "C", "n": 3}]},
    {"id": 3, "buyer": {"country": "FR"}, "lines": [{"sku": "D", "n": 4}]},
]


@pytest.mark.parametrize(
    ("options", "value"),
    [({}, ORDERS), ({"parse_json_text": True}, json.dumps(ORDERS)), ({"mode": "object"}, dict(enumerate(ORDERS)))],
)
def test_item_path_is_picked_from_the_item_tree(user, options, value):
    user.open_config([{"type": "payloads", "path": "orders", "unwrap_single": True} | options], {"orders": value})
    user.click(user.get_control("item_path").button)
    user.click_entry("buyer")
    assert [output["country"] for output in user.outputs] == ["PT", "FR", "FR"]
    user.pick_field(user.get_control("item_path").button, "buyer.country")
    assert user.step["item_path"] == "buyer.country"
    user.click(user.get_control("item_path").button)
    user.click_entry("The whole item")
    assert "item_path" not in user.step
