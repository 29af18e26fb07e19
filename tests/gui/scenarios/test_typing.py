"""Text that ends up invalid leaves the step as it was before the typing began."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from splitwright.core import load_config
from splitwright.gui.dialogs import export as export_dialog
from splitwright.gui.dialogs.run import RunDialog

PAYLOADS = {
    "type": "payloads",
    "path": "orders[].line_items",
    "batch_size": 25,
    "parent_fields": ["batch", "orders[].id"],
}


def open_path_box(user):
    user.click_button("Another field…", user.open_picker())
    return user.get_control("path").box


def make_box_getter(name):
    return lambda user: user.get_control(name).box


@pytest.mark.parametrize("name", ["path", "item_prefix"])
def test_typing_in_two_steps_keeps_both_edits(user, orders, name):
    user.open_config([{"type": "rows", "path": "orders"}, {"type": "rows", "path": "tags"}], orders)
    if name == "path":
        user.type_path("orders")
    for index, text in enumerate(("first", "second")):
        user.select_step(index)
        user.type_text(user.get_control(name).box, text)
    assert [getattr(step, name) for step in user.document.config.steps] == ["first", "second"]


# Each text has a prefix that is valid. \b is a backspace.
INVALID_INPUTS = {
    "path": (PAYLOADS, open_path_box, "orders[0]"),
    "path to remove": ({"type": "remove", "path": "batch"}, open_path_box, "or\b\b"),
    "size": (PAYLOADS, make_box_getter("max_bytes"), "64 kilo"),
    "name": (PAYLOADS, make_box_getter("index_field"), "batch"),
    "keys": (PAYLOADS, make_box_getter("zip_with"), 'tags, "a'),
    "parent's name": (PAYLOADS, lambda user: user.get_control("parent_fields").rows[1].box, "batch"),
    "batch size": (PAYLOADS, make_box_getter("batch_size"), "37\b\b"),
    "number": ({"type": "messages", "path": "orders", "fixed_length": 2}, make_box_getter("fixed_length"), "37\b\b"),
}


@pytest.mark.sweep
@pytest.mark.parametrize("leave", [None, Qt.Key.Key_Return, Qt.Key.Key_Tab], ids=["stay", "enter", "tab"])
@pytest.mark.parametrize("case", INVALID_INPUTS)
def test_invalid_text_leaves_the_config_and_history_unchanged(user, orders, case, leave):
    step, find_box, text = INVALID_INPUTS[case]
    before = user.open_config([step], orders).document.config
    box = find_box(user)
    user.activate()
    seen = []
    user.document.changed.connect(lambda: seen.append(user.document.config))
    user.type_text(box, text)
    assert any(config != before for config in seen)
    assert box.text() == ("" if "\b" in text else text)
    if leave:
        QTest.keyClick(box, leave)
        user.wait_until_idle()
    assert user.document.config == before
    assert not user.document.modified and not user.document.can_undo


@pytest.mark.parametrize("case", ["path", "parent's name", "batch size"])
def test_save_run_and_export_ignore_invalid_text(user, orders, case, monkeypatch):
    step, find_box, text = INVALID_INPUTS[case]
    before = user.open_config([step], orders).document.config.steps
    used = []
    monkeypatch.setattr(export_dialog, "show_export", lambda _, config, *__: used.append(config.steps))
    monkeypatch.setattr(RunDialog, "run", lambda _: used.append(user.document.config.steps))
    user.type_text(find_box(user), text)
    user.window.export("config")
    user.window.run_on_files()
    assert [*used, load_config(user.save()).steps] == [before] * 3


def test_typing_through_invalid_text_is_one_undo_entry(user, orders):
    before = user.open_config([PAYLOADS], orders).document.config
    user.type_path("orders[].tags")
    assert user.step["path"] == "orders[].tags"
    user.type_text(user.get_control("batch_size").box, "3\b3")
    assert user.step["batch_size"] == 3
    user.press_keys("Ctrl+Z")
    user.press_keys("Ctrl+Z")
    assert user.document.config == before


def test_cleared_spin_box_reverts_to_the_stepped_value(user, orders):
    box = user.open_config([PAYLOADS], orders).get_control("batch_size").box
    box.setFocus()
    QTest.keyClick(box, Qt.Key.Key_Up)
    user.type_text(box, "7\b", enter=True)
    assert (box.text(), user.step["batch_size"]) == ("26", 26)


def test_switching_windows_does_not_commit_a_partial_path(user, orders, qtbot):
    before = user.open_config([PAYLOADS], orders).document.config
    box = open_path_box(user)
    user.activate()
    user.type_text(box, "orders[].ta")
    qtbot.addWidget(other := QWidget())
    other.show()
    other.activateWindow()
    user.wait_until(lambda: not box.hasFocus())
    user.activate()
    QTest.keyClicks(box, "gs[0]")
    assert user.document.config == before


def test_invalid_text_preserves_the_redo_history(user, orders):
    user.open_config([PAYLOADS], orders).pick_path("orders[].tags")
    user.press_keys("Ctrl+Z")
    user.type_path("orders[0]")
    user.press_keys("Ctrl+Shift+Z")
    assert user.step["path"] == "orders[].tags"
