"""Tests of gui/drawer/auto_map.py."""

import json

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

ORDER = {"id": 1, "total": 2.5, "paid": True, "coupon": "A", "city": "Lyon"}


def test_json_example_is_matched_by_value_or_assigned_manually(user):
    def paste(dialog):
        dialog.header.setPlainText(json.dumps({"to": {"town": "Lyon"}, "kind": "sale", "code": "ZZ", "junk": 9}))
        _, kind, code, _ = dialog.matches.iter_items()
        user.click_item(dialog.matches, kind, x=10)
        code.setExpanded(True)
        user.click_item(dialog.matches, code.child(3), x=10)
        user.click_button("Map 3 fields", dialog)

    user.open_config([{"type": "map", "fields": [{"from": "id"}]}], ORDER).handle_next_dialog(paste)
    user.click_button("Auto-map…")
    assert user.run_saved_config() == [{"to": {"town": "Lyon"}, "kind": "sale", "code": "A"}]


def test_auto_map_matches_a_header_line(user, map_step):
    def paste(dialog):
        QTest.keyClicks(dialog.header, "SKU;Order ID;Colour")
        assert [item.entry.name for item in dialog.matches.iter_items() if item.entry.color == "error"] == ["Colour"]
        user.click_button("Map 2 columns", dialog)

    user.handle_next_dialog(paste)
    user.click_button("Auto-map…")
    assert user.outputs[0] == {"SKU": "A-1", "Order ID": 101}


def test_ambiguous_match_requires_a_choice(user, map_step):
    def choose(dialog):
        QTest.keyClicks(dialog.header, "ID, SKU")
        of_order, of_line, _ = dialog.matches.iter_items()
        assert (of_order.entry.detail, dialog.map_button.text()) == ("from order.id", "Map 1 column")
        for item in (of_order, of_line):
            user.click_item(dialog.matches, item, x=10)
        assert of_order.checkState(0) == Qt.CheckState.Unchecked
        user.click_button("Map 2 columns", dialog)

    user.handle_next_dialog(choose)
    user.click_button("Auto-map…")
    assert user.outputs[0] == {"ID": 1, "SKU": "A-1"}


def test_auto_map_matches_a_schema(user, map_step):
    user.mock_file_dialogs(user.write_file("target.json", {"properties": {"lineSku": {}, "order_id": {}}}))
    user.handle_next_dialog(
        lambda dialog: [user.click_button(text, dialog) for text in ("From a schema…", "Map 2 columns")]
    )
    user.click_button("Auto-map…")
    assert user.outputs[0] == {"lineSku": "A-1", "order_id": 101}
