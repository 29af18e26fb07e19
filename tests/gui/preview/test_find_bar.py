"""Tests of gui/preview/find_bar.py."""

from PySide6.QtCore import Qt

from splitwright.gui.preview import find_bar


def test_find_selects_a_column_or_a_value(user, wide_preview):
    preview = wide_preview
    user.press_keys("Ctrl+F")
    for text, expected_cell in (("number_99", (0, 99)), ("needle", (1, 150))):
        user.type_text(preview.find_bar.box, text)
        current = preview.table.currentIndex()
        assert (current.row(), current.column()) == expected_cell and expected_cell[
            1
        ] in preview.table.header.get_visible_columns()
    user.press_keys("Esc")
    assert preview.table.hasFocus() and not preview.find_bar.isVisible()


def test_find_searches_the_rows_that_are_not_loaded(user, monkeypatch):
    monkeypatch.setattr(find_bar, "SEARCH_DELAY_MS", 0)
    items = [{"needle": n, "text": 'Né"edle' if n in (1500, 1900) else ""} for n in range(2000)]
    preview = user.open_config([{"type": "rows", "path": "xs", "item_prefix": None}], {"xs": items}).preview
    table = preview.table
    user.press_keys("Ctrl+F")
    for text, expected_count in (("absent", "No match"), ('"EDLE', "1 of 2")):
        user.type_text(preview.find_bar.box, text)
        user.wait_until(lambda: not preview.find_bar.is_searching)
        assert preview.find_bar.count_label.text() == expected_count
    row = table.currentIndex().row()
    assert (table.get_cell(row, 0).text, table.model().headerData(row, Qt.Orientation.Vertical)) == ("1500", "1501")
    user.wait_until_idle()
    assert "1500" in user.source.origin.code.toPlainText()
    user.press_keys("Esc")
    assert [row.output_index for row in table.rows] == [*range(len(table.rows))]


def test_elided_cell_shows_the_match(user):
    url = "https://example.test/" + "segment/" * 40 + "Needle"
    preview = user.open_config([{"type": "rows", "path": "xs"}], {"xs": [{"url": url}]}).preview
    user.press_keys("Ctrl+F")
    user.type_text(preview.find_bar.box, "needle")
    assert preview.table.elide_before_match(url, 200) == "…ent/Needle"
    assert preview.table.elide_before_match("a short needle", 200) == "a short needle"
    user.press_keys("Esc")
    assert preview.table.elide_before_match(url, 200) == url
