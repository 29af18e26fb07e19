"""Tests of gui/preview/output_table.py."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

FLAT_ROWS = {"type": "rows", "path": "xs", "item_prefix": None, "flatten_nested": True}


@pytest.mark.parametrize(("lines", "first_in_view"), [(1, "order.id"), (2, "n0")])
def test_wide_table_scrolls_to_the_first_distinguishing_column(user, lines, first_in_view):
    same, line = {f"same{n}": "alike" for n in range(30)}, {f"n{n}": n for n in range(30)}
    orders = [{**same, "id": number, "xs": [line] * lines} for number in range(3)]
    table = user.open_config([FLAT_ROWS | {"path": "orders[].xs"}], {"orders": orders}).preview.table
    assert table.headers[table.header.get_visible_columns()[0]] == first_in_view


def test_table_with_item_columns_first_starts_at_its_first_column(user):
    items = [{f"same{n}": "alike" for n in range(30)} | {"id": number} for number in range(3)]
    table = user.open_config([FLAT_ROWS | {"item_columns_first": True}], {"page": 1, "xs": items}).preview.table
    assert table.columnAt(0) == 0


def test_header_click_selects_no_output(user):
    table = user.open_config([FLAT_ROWS], {"xs": [{"a": 1, "b": 2}]}).preview.table
    at = QPoint(12, table.header.height() - 8)
    QTest.mouseClick(table.header.viewport(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, at)
    user.wait_until_idle()
    assert not user.source.origin.isVisible()
    user.click_cell(table, 0)
    assert user.source.origin.isVisible()


def test_values_are_displayed_and_copied_verbatim(user):
    user.open_file('{"<b>x<br>": [{"a": 19.90, "b": 9007199254740993, "c": "<b>x</b>", "d": "=1+1"}]}')
    table = user.preview.table
    assert [table.model().index(0, column).data() for column in range(3)] == ["19.90", "9007199254740993", "<b>x</b>"]
    assert "&lt;b&gt;" in table.model().index(0, 2).data(Qt.ItemDataRole.ToolTipRole)
    shown = [label for label in user.window.findChildren(QLabel) if label.text()]
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in shown)
    user.click_cell(table, 0)
    user.press_keys("Ctrl+A")
    user.press_keys("Ctrl+C")
    assert QApplication.clipboard().text() == "19.90\t9007199254740993\t<b>x</b>\t'=1+1"
    user.press_keys("Ctrl+2")
    user.click_cell(user.preview.payloads, 0)
    user.press_keys("Ctrl+C")
    assert QApplication.clipboard().text().encode() == user.preview.snapshot.payloads[0].data


def test_table_scrolls_past_wide_parent_columns(user):
    sample = {**{f"field_{n}": n for n in range(50)}, "rows": [{"n": 1}]}
    table = user.open_config([{"type": "rows", "path": "rows"}], sample).preview.table
    assert (
        table.viewport()
        .rect()
        .contains(table.visualRect(table.model().index(0, table.headers.index("row.n"))).center())
    )
    assert user.preview.column_range_label.text() == f"Columns {table.columnAt(0) + 1}\N{EN DASH}51 of 51"


def test_each_batch_is_numbered_once(user):
    user.open_config([{"type": "payloads", "path": "xs", "batch_size": 2}], {"xs": [1, 2, 3]}).press_keys("Ctrl+1")
    model = user.preview.table.model()
    assert [model.headerData(row, Qt.Orientation.Vertical) for row in range(3)] == ["1", "", "2"]


def test_table_scrolls_to_a_column_boundary(user):
    sample = {**{f"field_{n}": "x" * 13 for n in range(30)}, "lines": [{"a": 1}]}
    table = user.open_config([{"type": "rows", "path": "lines"}], sample).preview.table
    assert table.columnAt(0) > 0 and table.columnViewportPosition(table.columnAt(0)) == 0


def test_free_width_goes_to_the_columns_that_would_be_cut(user):
    text = "a long text that is wider than the limit of one column"
    items = [{"text": "", "n": 1}] * 40 + [{"text": text, "n": 2}]
    table = user.open_config([{"type": "rows", "path": "xs", "item_prefix": None}], {"xs": items}).preview.table
    user.drawer.hide()
    user.wait_until_idle()
    assert table.columnWidth(0) > table.fontMetrics().horizontalAdvance(text) > 280
    assert not table.horizontalScrollBar().maximum()
