"""Tests of gui/drawer/group.py."""

from support.editor import RECIPES


def test_a_csv_export_becomes_nested_orders(user):
    user.open_file((RECIPES / "samples/order-lines.csv").read_text(), "export.csv")
    user.add_step("Group")
    assert user.step == {"type": "group", "by": ["Order"], "parent_fields": ["Email", "Total"]}
    fields = user.get_control("parent_fields").entries
    user.click_item(fields, user.find_item(fields, "Total"), x=10)
    assert user.outputs[1] == {
        "Order": "#1002",
        "Email": "ben@shop.example",
        "items": [{"Total": "50.00", "SKU": "MUG-01", "Quantity": "4"}],
    }
    user.pick_field(user.get_control("by").add_button, "Email")
    assert user.step["by"] == ["Order", "Email"] and len(user.outputs) == 5
    user.click(user.get_control("by").rows[0].remove_button)
    assert [output["Email"] for output in user.outputs] == ["ana@shop.example", "", "ben@shop.example"]
