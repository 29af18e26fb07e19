"""Tests of gui/preview/output_tabs.py."""

import json

import pytest

ORDERS_TABLES = {"type": "tables", "path": "orders"}


def test_the_diagram_shows_each_table_after_its_parent_and_previews_the_clicked_one(user):
    preview = user.open_config([ORDERS_TABLES], {"orders": [{"a": [{"z": [1, 2]}], "a_b": [3]}]}).preview
    diagram = user.get_control("lists").diagram
    assert [(table.title, table.row_count, table.parent_row) for table in diagram.tables] == [
        ("orders", 1, None),
        ("a", 1, 0),
        ("z", 2, 1),
        ("a_b", 1, 0),
    ]
    user.click_table("z")
    assert len(preview.table.rows) == 2
    assert diagram.item(2).text() == "orders_a_z, 2 rows, _parent refers to orders_a._row"
    table = preview.table
    assert table.abbreviate_text(0, "1-20-3-4567-8-9") == "1-20-3-…-8-9"
    assert table.abbreviate_text(0, "1-20-3-4567-8-9", extra_digit_count=2) == "1-20-3-45…-8-9"
    assert table.columnViewportPosition(3) + table.columnWidth(3) <= table.viewport().width()


@pytest.mark.parametrize(("column_count", "expected"), [(1, True), (30, False)])
def test_row_id_is_shown_whole_if_the_table_has_free_width(user, column_count, expected):
    order = {f"c{n}": n for n in range(column_count)}
    table = user.open_config([ORDERS_TABLES], {"orders": [order, order]}).preview.table
    assert (table.columnWidth(0) > table.fontMetrics().horizontalAdvance(table.get_cell(0, 0).text)) == expected


def test_diagram_shows_twelve_tables_at_720_pixels_and_follows_the_picker(user):
    sample = {"orders": [{f"a_long_list_{n}": [n] for n in range(11)}]}
    user.open_config([ORDERS_TABLES], sample).window.resize(1280, 720)
    user.click(user.preview.output_tabs.list_button)
    user.click_entry("orders_a_long_list_9")
    diagram = user.get_control("lists").diagram
    assert diagram.tables[diagram.currentRow()].title == "a_long_list_9"
    assert diagram.viewport().visibleRegion().boundingRect().contains(diagram.get_card_rect(11))


def test_each_of_hundreds_of_outputs_has_its_own_rows_columns_and_source(user):
    records = [{"kind": f"k{n % 400}", **({"late": n} if n == 799 else {})} for n in range(800)]
    user.open_config([{"type": "route", "by": "kind"}], "\n".join(map(json.dumps, records)))
    preview = user.preview
    user.click_tab(preview.tabs, 0)
    assert preview.table.headers == ["kind"]
    user.click(preview.output_tabs.list_button)
    user.type_text(user.get_popup().search, "k399", enter=True)
    assert (preview.table.headers, len(preview.table.rows)) == (["kind", "late"], 2)
    user.click_cell(preview.table, 1)
    assert "799" in user.source.origin.code.toPlainText()
