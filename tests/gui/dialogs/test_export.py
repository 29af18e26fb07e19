"""Tests of gui/dialogs/export.py."""

import json
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from splitwright.core.config import parse_config_text
from splitwright.core.export import SCHEMA_TARGETS, TARGETS, export
from splitwright.core.export.scripts import export_command, export_python

CONFIG_WITH_DECIMAL = (
    '{"version": 1, "sample": "sample.json", "steps": [{"type": "map", "fields": [{"to": "p", "value": 1.10}]}]}'
)


@pytest.mark.parametrize("target", TARGETS)
def test_each_export_is_shown_and_copied(user, orders, target):
    user.open_config([{"type": "messages", "path": "orders"}], orders)
    user.handle_next_dialog(
        lambda dialog: dialog.findChild(QPlainTextEdit).toPlainText() and user.click_button("Copy", dialog)
    )
    user.click_menu_action(user.window.menus.export_menu, TARGETS[target])
    assert QApplication.clipboard().text() == export(user.document.config, target).text


@pytest.mark.parametrize("target", SCHEMA_TARGETS)
def test_a_schema_describes_the_edited_sample(user, orders, target):
    user.open_config([{"type": "rows", "path": "orders"}], orders)
    user.document.edit_sample('{"orders": [{"edited": 1}]}')

    def copy_when_shown(dialog):
        user.wait_until(dialog.code_box.toPlainText)
        user.click_button("Copy", dialog)

    user.handle_next_dialog(copy_when_shown)
    user.click_menu_action(user.window.menus.export_menu, SCHEMA_TARGETS[target])
    assert '"order.edited"' in QApplication.clipboard().text()


def test_unsupported_export_shows_an_error(user):
    messages = []
    user.start().handle_next_dialog(lambda dialog: (messages.append(dialog.heading.text()), dialog.reject()))
    user.click_menu_action(user.window.menus.export_menu, TARGETS["node-red"])
    assert "cannot be exported" in messages[0]


def test_number_literal_survives_export():
    config = parse_config_text(CONFIG_WITH_DECIMAL, "config")
    assert r"\"value\":1.10}" in export_command(config).text
    run = subprocess.run(
        [sys.executable, "-c", export_python(config).text], input=b"{}", capture_output=True, check=True
    )
    assert (run.stdout, json.loads(run.stdout)) == (b'{"p":1.10}\n', {"p": 1.1})
