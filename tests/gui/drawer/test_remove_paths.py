"""Tests of gui/drawer/remove_paths.py."""

from PySide6.QtTest import QTest

from splitwright.gui.widgets.node_entries import get_entry_node

ROWS = {"type": "rows", "path": "lines", "parent_prefix": "order", "item_prefix": "line"}
ORDER = {"id": 1, "note": "x", "buyer": {"ssn": 2, "city": "Lyon"}, "lines": [dict.fromkeys("abcdefgh", 0)]}


def make_remove_step(*paths):
    return {"type": "remove", "path": paths[0], "also": [*paths[1:]]}


def get_listed_paths(user):
    return [item.entry.name for item in user.get_control("also").paths.iter_items()]


def test_paths_are_added_and_deleted_in_the_form(user):
    control = user.open_config([make_remove_step("note")], ORDER).get_control("also")
    assert not control.paths.isVisible() and user.get_control("path")
    user.pick_field(control.add_button, "buyer.ssn")
    user.pick_field(control.add_button, "id")
    assert (get_listed_paths(user), user.get_control("path")) == (["note", "buyer.ssn", "id"], None)
    assert [str(get_entry_node(item.entry).path) for item in user.source.tree.selectedItems()] == [
        "id",
        "note",
        "buyer.ssn",
    ]
    user.click_item(control.paths, control.paths.topLevelItem(0), x=control.paths.viewport().width() - 10)
    assert user.step == make_remove_step("buyer.ssn", "id")
    control.paths.setFocus()
    control.paths.setCurrentItem(control.paths.topLevelItem(1))
    user.press_keys("Delete")
    assert user.step == {"type": "remove", "path": "buyer.ssn"} and not control.paths.isVisible()


def test_tree_delete_appends_a_path_and_a_click_replaces_none(user):
    tree = user.open_config([make_remove_step("note"), ROWS], ORDER).source.tree
    tree.setFocus()
    tree.setCurrentItem(user.find_item(tree, "id"))
    user.press_keys("Delete")
    user.select_step(0)
    user.click_item(tree, user.find_item(tree, "lines"))
    assert (user.step, len(user.document.config.steps)) == (make_remove_step("note", "id"), 2)
    tree.setCurrentItem(user.find_item(tree, "note"))
    QTest.keySequence(tree, "Shift+F10")
    user.click_menu_action(user.source.menu, "Restore")
    assert user.step == {"type": "remove", "path": "id"}


def test_misspelled_path_is_flagged_and_fixed(user):
    user.open_config([make_remove_step("id", "buyer.snn", "note")], ORDER)
    assert [item.entry.color for item in user.get_control("also").paths.iter_items()] == ["text", "error", "text"]
    user.click_button("Use buyer.ssn")
    assert user.step == make_remove_step("id", "buyer.ssn", "note")


def test_each_path_follows_a_renamed_prefix(user):
    user.open_config([ROWS, make_remove_step("line.a", "order.note", "line.b")], ORDER).document.select_step(0)
    user.document.set_options({"item_prefix": "item"})
    assert user.document.config.steps[1].paths == ("item.a", "order.note", "item.b")


def test_toggling_the_behaviour_keeps_all_paths(user):
    user.open_config([make_remove_step("lines", "id", "note")], ORDER).click_button("Keep this")
    user.click_button("Remove this")
    assert user.step == make_remove_step("lines", "id", "note")
