"""Tests of gui/preview/paging.py."""

FLAT_ROWS = {"type": "rows", "path": "xs", "item_prefix": None, "flatten_nested": True}


def scroll_to_end(user):
    table, count = user.preview.table, 0
    while count < len(table.rows):
        count = len(table.rows)
        table.scrollToBottom()
        user.wait_until_idle()
    return [int(row.cells["n"]) for row in table.rows]


def test_scrolling_loads_every_row_once(user):
    sample = {"xs": [{"n": n, "odd": n % 2} for n in range(2500)]}
    user.open_config([FLAT_ROWS], sample)
    assert scroll_to_end(user) == [*range(2500)] and not user.preview.row_range_label.text()
    user.click_cell(user.preview.table, 2400)
    assert user.source.origin.path_label.text() == "xs[2400]"
    user.open_config([{"type": "payloads", "path": "xs", "batch_size": 1200}], sample).press_keys("Ctrl+1")
    assert scroll_to_end(user) == [*range(2500)]
    user.open_config([FLAT_ROWS, {"type": "route", "by": "odd"}], sample).click_tab(user.preview.output_tabs.tabs, 1)
    assert scroll_to_end(user) == [*range(1, 2500, 2)]
