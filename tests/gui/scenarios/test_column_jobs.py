"""Whole jobs that choose, rename and convert columns. Each takes at most 10 clicks, and no path is typed."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from support.databases import list_tables, read_table
from support.table_files import read_rows

MAX_CLICKS = 10
ORDER = {
    "order": {
        "id": 7,
        "email": "a@shop.test",
        "total_price": "24.90",
        "note": None,
        "discount_codes": [{"code": "TEN"}],
        "line_items": [{"sku": "A-1", "price": "19.90", "grams": 200}, {"sku": "B-7", "price": "5.00", "grams": 10}],
        "tax_lines": [{"title": "State Tax", "price": "1.20", "rate": 0.06}],
    }
}
CAPTURE = {
    "log": {
        "version": "1.2",
        "entries": [
            {"time": n, "request": {"method": "GET", "url": f"/{n}"}, "response": {"status": status, "statusText": "x"}}
            for n, status in enumerate([200, 404, 200, 302])
        ],
    }
}


@pytest.fixture
def clicks(monkeypatch):
    """A list with an element for each simulated click."""
    clicks, click = [], QTest.mouseClick
    monkeypatch.setattr(QTest, "mouseClick", lambda *args, **options: clicks.append(args) or click(*args, **options))
    return clicks


def run_dialog(user, *button_texts):
    def run(dialog):
        for text in button_texts:
            user.click_button(text, dialog)
        user.wait_until(lambda: not dialog.worker.busy)
        assert dialog.status.text().startswith("Done")
        dialog.reject()

    user.handle_next_dialog(run)


def choose_columns_by_keyboard(user, columns):
    """Uncheck every column, and then find, rename and convert each of `columns`."""
    tab = user.preview.columns_tab
    tab.list.all_checkbox.setFocus()
    user.press_keys("Space")
    for text, (name, type_label) in columns.items():
        user.press_keys("Ctrl+F")
        user.type_text(tab.search, text, enter=True)
        user.type_column_name(name)
        if type_label:
            user.press_keys("Alt+Down")
            menu = QApplication.activePopupWidget()
            menu.setActiveAction(next(action for action in menu.actions() if action.text() == type_label))
            QTest.keyClick(menu, Qt.Key.Key_Return)
            user.wait_until_idle()


def keep_only_and_rename(user, source, name):
    tab = user.preview.columns_tab
    row = [row.entry.name for row in tab.editor.selection.rows].index(source)
    user.click(tab.list.viewport(), tab.list.get_only_rect(row).center())
    assert tab.note.text() == "Type a name to rename the column."
    user.type_column_name(name)


def test_three_tables_are_edited_by_mouse_and_saved_in_sqlite(user, clicks):
    wide_order = {"order": ORDER["order"] | {f"flag_{letter}": True for letter in "abcdefghijklmnopqrst"}}
    user.open_file(wide_order, "order.json").click_button("Tables")
    tab = user.preview.columns_tab
    assert tab.isVisible()
    keep_only_and_rename(user, "total_price", "total")
    user.click_table("line_items", "only")
    keep_only_and_rename(user, "price", "amount")
    user.click_table("tax_lines", "checkbox")
    keep_only_and_rename(user, "price", "tax")
    user.click(tab.list.detect_button)
    run_dialog(user, "Save")
    user.click_button("Save output…")
    assert len(clicks) < MAX_CLICKS
    user.click_button("Rows")
    assert user.preview.table.isVisible()
    for table, column in (("order", "total"), ("order_line_items", "amount"), ("order_tax_lines", "tax")):
        types, _ = read_table(user.directory / "order-split.sqlite", table)
        assert {name: kind for name, kind in types.items() if not name.startswith("_")} == {column: "REAL"}


def test_save_button_is_shown_only_for_the_last_step(user):
    user.open_config([{"type": "remove", "path": "order.note"}, {"type": "tables"}], ORDER).select_step(0)
    assert not user.preview.save_button.isVisible()
    user.select_step(1)
    assert user.preview.save_button.isVisible()


def test_an_order_becomes_three_typed_tables_in_sqlite(user, clicks):
    user.open_file(ORDER, "order.json").click_button("Tables")
    user.open_columns_tab()
    choose_columns_by_keyboard(user, {"email": ("buyer", None), "total_price": ("total", "Number")})
    for table, part, text, name in (
        ("line_items", "only", "sku", "product"),
        ("tax_lines", "checkbox", "title", "tax"),
    ):
        user.click_table(table, part)
        choose_columns_by_keyboard(user, {text: (name, None), "price": ("amount", "Number")})
    run_dialog(user, "Save")
    user.click_button("Save output…")
    (file,) = user.directory.glob("*.sqlite")
    assert sorted(list_tables(file))[-3:] == ["order", "order_line_items", "order_tax_lines"]
    assert [*read_table(file, "order")[0]] == ["_row", "buyer", "total"]
    types, rows = read_table(file, "order_line_items")
    assert (types.keys(), types["amount"]) == ({"_row", "_parent", "_position", "product", "amount"}, "REAL")
    assert len(clicks) <= MAX_CLICKS
    assert [row[[*types].index("amount")] for row in rows] == [19.9, 5]


def test_the_failed_requests_of_a_capture_become_four_named_columns_in_a_workbook(user, clicks):
    table = user.open_file(CAPTURE, "capture.har").preview.table
    column = next(index for index, name in enumerate(table.headers) if name.endswith("response.status"))
    table.select_cell(next(row for row in range(9) if table.get_cell(row, column).text == "200"), column)
    position = table.visualRect(table.currentIndex()).center()
    clicks.append("The right click, which QTest does not convert to a menu event.")
    QApplication.sendEvent(table.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, position, QPoint()))
    user.click_popup_action("Remove rows with 200")
    tab = user.open_columns_tab()
    user.click(tab.list.all_checkbox)
    sources = [row.entry.name for row in tab.editor.selection.rows]
    for key, name in (
        ("time", "Time"),
        ("request.method", "Method"),
        ("request.url", "URL"),
        ("response.status", "Status"),
    ):
        user.toggle_column(next(source for source in sources if f".{source}".endswith(f".{key}")))
        user.type_column_name(name)
    run_dialog(user, "Save")
    user.click_button("Save output…")
    (file,) = user.directory.glob("*.xlsx")
    assert len(clicks) <= MAX_CLICKS
    assert read_rows(file) == [["Time", "Method", "URL", "Status"], [1, "GET", "/1", 404], [3, "GET", "/3", 302]]


def test_the_columns_tab_filters_out_the_majority_value(user):
    user.open_jsonl([{"status": status} for status in (200, 404, 200)], "log.jsonl")
    tab = user.open_columns_tab()
    tab.list.select_rows([0])
    tab.list.menu_requested.emit(QPoint())
    user.click_popup_action("Remove rows with 200")
    assert [[*output.values()] for output in user.run_saved_config()] == [[404]]


def test_tables_does_not_open_columns_for_the_first_row_of_a_longer_sample(user):
    row = {f"flag_{letter}": "x" * 2000 for letter in "abcdefghijklmnopqrst"}
    user.open_config([{"type": "tables"}], [row] * 3)
    assert user.preview.table.isVisible()
