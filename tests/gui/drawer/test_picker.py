"""Tests of gui/drawer/picker.py."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

ORDERS_TABLES = {"type": "tables", "path": "orders"}
ORDERS = [
    {"id": 1, "buyer": {"country": "PT"}, "lines": [{"sku": "A", "n": 1}, {"sku": "B", "n": 2}]},
    {"id": 2, "buyer": {"country": "FR"}, "lines": [{"sku": "C", "n": 3}]},
    {"id": 3, "buyer": {"country": "FR"}, "lines": [{"sku": "D", "n": 4}]},
]
EVENTS = {str(100 + n): {"id": n, "name": f"E{n}", "logo": None, "topicIds": [7, 8]} for n in range(30)}
CATALOGUE = {"areas": {str(n): "Stalls" for n in range(30)}, "events": EVENTS}


def test_picker_supports_keyboard_search(user, orders):
    user.open_file(orders).press_keys("Ctrl+L")
    popup = QApplication.activePopupWidget()
    tags = {item.entry.name: item.entry.tag for item in popup.entries.iter_items()}
    assert (tags["orders"], tags["tags"], tags["batch"]) == ("records", "plain values", "text")
    QTest.keyClicks(popup.search, "ta")
    user.wait_until_idle()
    assert [item.entry.name for item in popup.entries.iter_items()] == ["orders[].tags"]
    QTest.keyClicks(popup.search, "g")
    QTest.keyClick(popup.search, Qt.Key.Key_Return)
    user.wait_until_idle()
    assert user.step["path"] == "orders[].tags"
    assert user.get_control("path").hint.text() == "plain values · 3 items in 2 lists"


def test_typed_path_is_validated_and_the_closest_match_suggested(user, orders):
    user.open_file(orders).type_path("orders[0]")
    assert "Use []" in user.get_control("path").hint.text()
    user.type_text(user.get_control("path").box, "orders.line_itens")
    assert 'no field "line_itens"' in user.get_control("path").hint.text()
    assert "wasn't in any record. Pick another list." in user.notes[0]
    user.click(user.get_control("path").fix_button)
    assert user.step["path"] == "orders[].line_items"
    assert not user.notes


@pytest.mark.parametrize("method", ["pick_path", "type_path"])
def test_automatically_removed_list_can_be_picked(user, method):
    user.open_file({"id": 1, "seen": [*range(500)], "lines": [{"n": n} for n in range(40)]})
    assert user.document.config.steps[0].paths == ("seen",)
    getattr(user, method)("seen")
    assert (user.step["path"], user.preview.snapshot.report.outputs) == ("seen", 500)


def test_search_without_matches_becomes_a_typed_path(user, orders):
    user.type_text(user.open_file(orders).open_picker().search, "orders.refunds", enter=True)
    assert user.step["path"] == user.get_control("path").box.text() == "orders.refunds"


def test_root_entry_uses_the_normal_text_color(user, orders):
    first = next(user.open_config([ORDERS_TABLES], orders).open_picker().entries.iter_items()).entry
    assert (first.name, first.color) == ("The record itself", "text")


def test_root_labels_describe_the_resulting_rows(user):
    popup = user.open_jsonl(ORDERS, "orders.jsonl").open_picker()
    names = [item.entry.name for item in popup.entries.iter_items()]
    assert names[:2] == ["A row per record", "A row per key of the record"]
    popup.close()
    user.click_button("Tables")
    assert user.get_control("path").hint.text() == "3 objects, each treated as one item"
    user.click(user.get_control("copy_down").button)
    assert {item.entry.tag for item in user.get_popup().entries.iter_items()} == {"in orders"}


def test_second_step_splits_a_column(user):
    first = {"type": "rows", "path": "events", "mode": "object", "item_prefix": "event", "flatten_nested": True}
    user.open_config([first, {"type": "rows", "parent_prefix": None}], CATALOGUE)
    user.document.edit(user.document.config, step_index=1)
    user.wait_until_idle()
    user.pick_path("event.topicIds")
    assert (user.step["path"], user.outputs[1]["topicId"]) == ("event.topicIds", 8)


def test_row_per_record_can_be_selected_and_reverted(user):
    user.open_file({"id": 1, "lines": [{"sku": "A"}]})
    popup = user.open_picker()
    user.click_item(popup.entries, popup.entries.topLevelItem(0))
    assert user.get_control("path").button.text() == "A row per record"
    assert user.outputs == [{"id": 1, "lines": [{"sku": "A"}]}]
    user.pick_path("lines")
    assert "single_as_list" not in user.step and user.outputs == [{"sample.id": 1, "line.sku": "A"}]


@pytest.mark.parametrize(
    ("step", "offered"),
    [
        ({"type": "filter", "where": [{"field": "id", "test": "not empty"}]}, ["The records", "lines", "buyer"]),
        ({"type": "unpack", "as": "json"}, ["The record itself", "lines", "body", "buyer", "id"]),
    ],
)
def test_picker_lists_only_valid_targets(user, step, offered):
    user.open_config([step], {"id": 1, "lines": [1], "body": "[1]", "buyer": {"tags": ["a"]}})
    entries = user.open_picker().entries
    assert [entries.topLevelItem(n).entry.name for n in range(entries.topLevelItemCount())] == offered
