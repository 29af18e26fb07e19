"""Tests of gui/source/node_menu.py."""

import pytest
from PySide6.QtTest import QTest

from splitwright.core.data.paths import parse_path

ORDERS = [
    {"id": 1, "buyer": {"country": "PT"}, "lines": [{"sku": "A", "n": 1}, {"sku": "B", "n": 2}]},
    {"id": 2, "buyer": {"country": "FR"}, "lines": [{"sku": "C", "n": 3}]},
    {"id": 3, "buyer": {"country": "FR"}, "lines": [{"sku": "D", "n": 4}]},
]
PROMETHEUS = {"data": {"result": [{"metric": {"host": "a"}, "values": [[1, "0.5"], [2, "0.7"]]}]}}


def select_node(user, path):
    tree = user.source.tree
    tree.setFocus()
    tree.setCurrentItem(user.find_item(tree, path))


def trigger_node_action(user, path, label):
    select_node(user, path)
    QTest.keySequence(user.source.tree, "Shift+F10")
    assert user.source.menu.isVisible()
    user.click_menu_action(user.source.menu, label)


@pytest.mark.parametrize(
    ("sample", "path"), [(ORDERS, "buyer.country"), ({"orders": ORDERS}, "orders[].buyer.country")]
)
def test_route_action_replaces_only_a_suggested_split(user, sample, path):
    node = user.open_file(sample).window.session.view_state.step_input.find_node(parse_path(path))
    user.source.menu.populate(node)
    user.click_menu_action(user.source.menu, "Route by this field")
    assert (user.outputs, user.preview.snapshot.report.named) == (ORDERS, {"FR": 2, "PT": 1})
    user.document.undo()
    user.document.set_options({"separator": "_"})
    user.source.menu.populate(node)
    assert "Route by this field" not in [action.iconText() for action in user.source.menu.actions()]


def test_each_action_is_one_undo_entry(user, orders):
    user.open_file(orders)
    trigger_node_action(user, "orders", "Split")
    before = user.document.config
    for path, label, step in [
        ("orders[].tags", "Split", {"type": "rows", "path": "orders[].tags"}),
        ("batch", "Stop copying", {"type": "rows", "path": "orders"}),
        ("orders[].labels", "Remove", {"type": "remove", "path": "orders[].labels"}),
    ]:
        user.find_item(user.source.tree, "orders").setExpanded(True)
        trigger_node_action(user, path, label)
        assert any(step.items() <= one.items() for one in user.document.config.to_dict()["steps"])
        assert user.document.config != before
        user.document.undo()
        user.wait_until_idle()
        assert user.document.config == before


@pytest.mark.parametrize("type_name", ["rows", "payloads"])
def test_copy_extends_parent_fields_and_remove_deletes_the_reference(user, orders, type_name):
    user.open_config([{"type": type_name, "path": "orders[].line_items", "parent_fields": ["batch"]}], orders)
    trigger_node_action(user, "orders[].labels", "Copy to")
    assert user.step["parent_fields"] == ["batch", "orders[].labels"]
    select_node(user, "batch")
    user.press_keys("Delete" if type_name == "rows" else "Backspace")
    assert [step.get("parent_fields") for step in user.document.config.to_dict()["steps"]] == [
        None,
        ["orders[].labels"],
    ]
    trigger_node_action(user, "batch", "Restore")
    assert len(user.document.config.steps) == 1


def test_unpack_action_converts_arrays_to_rows(user):
    user.open_file(PROMETHEUS, "prom.json")
    user.find_item(user.source.tree, "data.result").setExpanded(True)
    trigger_node_action(user, "data.result[].values", "Unpack")
    assert (user.document.config.steps[0].type, [row["time"] for row in user.outputs]) == ("unpack", [1, 2])


def test_keys_treated_as_data_get_a_wildcard_in_the_path_and_the_tree(user):
    user.open_file({"stock": {"north": {"lines": [{"n": 1}]}}})
    trigger_node_action(user, "stock", "Treat keys as data")
    assert (user.step["path"], user.source.tree.currentItem().entry.key.path) == (
        "stock.*.lines",
        parse_path("stock.*.lines"),
    )
