"""Tests of gui/preview/skipped.py."""

from splitwright.core.engine.report import Cause, Reject
from splitwright.gui.preview.pane import SKIPPED


def test_every_reject_cause_is_displayed(user):
    skipped = user.start().preview.skipped
    skipped.show_rejects([Reject(cause, "Why.", None, None, 1, b'{"a":1,"a":2}') for cause in Cause])
    skipped.grid.selectAll()
    assert [cells[2].text for cells in skipped.grid.get_selected_cells()] == [*Cause]
    assert skipped.data.toPlainText().count('"a"') == 2


def test_skipped_records_are_listed_with_their_causes(user):
    user.open_config([{"type": "rows", "path": "n"}], '{"n": [1]}\n{"n": 5}\n{oops\n').click_tab(
        user.preview.tabs, SKIPPED
    )
    grid = user.preview.skipped.grid
    assert user.preview.tabs.tabText(SKIPPED) == "Skipped (2)"
    assert [grid.model().index(row, 2).data() for row in (0, 1)] == ["Source data", "Not JSON"]
    user.click_cell(grid, 1)
    assert "oops" in user.preview.skipped.data.toPlainText()


def test_reject_path_is_displayed(user):
    user.open_config([{"type": "rows", "path": "orders[].tags"}], {"orders": [{"tags": [1]}, {"tags": 5}]})
    user.click_tab(user.preview.tabs, SKIPPED)
    grid = user.preview.skipped.grid
    assert grid.model().index(0, grid.headers.index("Path")).data() == "orders[1].tags"
