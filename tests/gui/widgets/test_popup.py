"""Tests of gui/widgets/popup.py."""

from PySide6.QtCore import QPoint

ORDERS_TABLES = {"type": "tables", "path": "orders"}
FLAT_ROWS = {"type": "rows", "path": "xs", "item_prefix": None, "flatten_nested": True}


def test_popup_fits_its_entries_without_covering_its_button(user, orders):
    button = user.open_config([ORDERS_TABLES], orders).get_control("copy_down").button
    user.click(button)
    popup, top = user.get_popup(), button.mapToGlobal(QPoint()).y()
    entries = popup.entries
    assert entries.viewport().height() // entries.row_height == entries.count_visible_rows()
    assert popup.y() >= top + button.height() or popup.geometry().bottom() < top
    assert popup.geometry().bottom() <= user.window.geometry().bottom()


def test_popup_grows_when_entries_expand(user):
    sample = {"xs": [], "deep": {"er": {f"list{n}": [1] for n in range(4)}}}
    entries = user.open_config([FLAT_ROWS], sample).open_picker().entries
    rows = entries.count_visible_rows()
    for path in ("deep", "deep.er"):
        user.find_item(entries, path).setExpanded(True)
    user.wait_until_idle()
    assert entries.viewport().height() // entries.row_height == entries.count_visible_rows() > rows
