"""Tests of gui/preview/context_menu.py."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction, QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit

FLAT_ROWS = {"type": "rows", "path": "xs", "item_prefix": None, "flatten_nested": True}
PETS = {"xs": [{"id": 1, "kind": "cat", "home": {"city": "Lyon"}}, {"id": 2, "kind": "emu", "home": {"city": "Faro"}}]}


def open_header(user, name):
    table = user.preview.table
    user.click(table.header.viewport(), table.header.get_chevron_rect(table.headers.index(name)).center())


def test_keeping_several_columns_is_one_undo_entry(user):
    table = user.open_config([FLAT_ROWS], PETS).preview.table
    user.drawer.hide()
    for column in (0, 2):
        position = QPoint(table.columnViewportPosition(column) + 12, table.header.height() - 8)
        QTest.mouseClick(
            table.header.viewport(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, position
        )
    QApplication.sendEvent(
        table.header.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, position, position)
    )
    user.click_popup_action("Keep only these 2")
    assert (table.headers, user.step["type"]) == (["id", "home.city"], "map")
    assert user.run_saved_config()[0] == {"id": 1, "home.city": "Lyon"}
    user.press_keys("Ctrl+Z")
    assert len(table.headers) == 3


def test_cell_menu_opens_by_keyboard(user):
    user.open_config([FLAT_ROWS], PETS).click_cell(user.preview.table, 1, 2)
    user.press_keys("Alt+Down")
    user.click_popup_action("Copy path")
    assert QApplication.clipboard().text() == "home.city"
    seen = []
    user.press_keys("Alt+Down")
    user.handle_next_dialog(
        lambda dialog: (seen.append(dialog.findChild(QPlainTextEdit).toPlainText()), dialog.accept())
    )
    user.click_popup_action("Show value")
    user.press_keys("Alt+Down")
    user.click_popup_action("Remove rows with Faro")
    assert (seen, user.step["type"], [row["id"] for row in user.outputs]) == (["Faro"], "filter", [1])


def test_menu_action_preserves_the_scroll_position(user, wide_preview):
    table = wide_preview.table
    table.select_cell(0, 100)
    user.wait_until_idle()
    open_header(user, table.headers[100])
    user.click_popup_action("Remove this")
    assert len(table.headers) == 150 and 100 in table.header.get_visible_columns()


def test_a_header_rename_leaves_the_other_columns_checked(user):
    open_header(user.open_config([FLAT_ROWS], PETS), "kind")
    user.handle_next_dialog(lambda dialog: (dialog.findChild(QLineEdit).setText("pet"), dialog.accept()))
    user.click_popup_action("Rename")
    assert user.preview.table.headers == ["id", "pet", "home.city"]
    assert all(row.is_included for row in user.open_columns_tab().editor.selection.rows)


def test_a_related_table_is_edited_from_its_header(user):
    open_header(user.open_config([{"type": "tables", "path": "xs"}], PETS), "id")
    actions = [*filter(QAction.text, QApplication.activePopupWidget().actions())]
    assert {"Rename…", "Change type"} <= {action.text() for action in actions} and all(map(QAction.isEnabled, actions))
    user.handle_next_dialog(lambda dialog: (dialog.findChild(QLineEdit).setText("n"), dialog.accept()))
    user.click_popup_action("Rename")
    assert user.preview.table.headers == ["_row", "n", "kind", "home_city"]
