"""Tests of gui/widgets/code.py."""

import json

from PySide6.QtWidgets import QApplication


def test_copy_uses_the_selection_in_read_only_text(user):
    user.start().press_keys("Ctrl+J")
    user.preview.panel.config_text.setFocus()
    user.press_keys("Ctrl+A")
    user.press_keys("Ctrl+C")
    assert json.loads(QApplication.clipboard().text())["version"] == 1


def test_undo_falls_through_to_the_document(user, orders):
    user.open_file(orders).click_button("Payloads")
    user.click_tab(user.source.tabs, 1)
    user.source.text.setFocus()
    user.press_keys("Ctrl+Z")
    assert user.step["type"] == "rows"
