"""Tests of gui/window.py."""

import subprocess
import sys

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication

from splitwright.gui.widgets import theme

PASTED = '{"items": [{"sku": "A-1"}, {"sku": "B-7"}]}'
FIRST_PAINT = """
import os, sys
from pathlib import Path
import splitwright.core.entry
from PySide6.QtWidgets import QApplication
from splitwright.gui.window import Window
app = QApplication([])
class ExitOnPaint(Window):
    def paintEvent(self, event):
        print(*sys.modules, flush=True)
        os._exit(0)
ExitOnPaint(Path(sys.argv[1])).start()
"""
DEFERRED_MODULES = {
    "core.api",
    "core.export",
    "core.writers.destination",
    "gui.dialogs.run",
    "gui.drawer.form",
    "gui.source.pane",
}


def paste_sample(user):
    user.start().document.use_sample(text=PASTED)
    user.wait_until_idle()
    return user


def test_layout_and_theme_persist(user):
    user.start().press_keys("Ctrl+J")
    user.window.set_appearance("dark")
    user.window.close()
    theme.apply_appearance("light")
    assert user.start().preview.panel.config_text.isVisible()
    assert user.window.grab().toImage().pixelColor(2, 2).name() == theme.DARK.surface


def test_drawer_toggles_and_the_window_fits_a_small_screen(user):
    assert user.start().window.minimumSizeHint().width() <= 1100
    user.press_keys("Ctrl+D")
    assert not user.drawer.isVisible()
    user.press_keys("Ctrl+D")
    assert user.drawer.isVisible()


def test_long_header_text_fits_half_a_screen(user):
    paste_sample(user).mock_file_dialogs(user.directory / f"{'long-' * 30}.json")
    user.click_button("Save")
    user.window.show_message("Unsaved work recovered")
    user.window.resize(960, 720)
    user.wait_until_idle()
    assert user.window.width() == 960
    assert user.window.menus.width() >= user.window.menus.sizeHint().width()
    assert user.drawer.geometry().right() < 960


def test_run_line_wraps_in_a_narrow_window(user):
    run_line = user.open_config([{"type": "tables", "path": "xs"}], {"xs": [{"ys": [1, 2]}]}).preview.run_line
    user.window.resize(960, 720)
    user.wait_until_idle()
    assert run_line.height() >= run_line.heightForWidth(run_line.width()) >= 2 * run_line.fontMetrics().height()


def test_window_starts_on_a_split_example(user):
    assert user.start().preview.run_line.text() == "Split 1 document into 23 rows"
    assert user.source.details.text().endswith("one document")
    assert not user.window.isWindowModified()


def test_sample_can_be_pasted_or_dropped(user, orders):
    QApplication.clipboard().setText('{"rows": [{"n": 1}]}')
    user.start().press_keys("Ctrl+V")
    assert user.outputs == [{"row.n": 1}]
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(user.write_file("orders.json", orders))])
    none = Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, Qt.MouseButton.LeftButton, none))
    user.wait_until_idle()
    assert user.source.name.text() == "orders.json"
    user.press_keys("Ctrl+Z")
    assert user.outputs == [{"row.n": 1}]


def test_first_paint_imports_no_writer_dialog_or_form(tmp_path):
    ended = subprocess.run([sys.executable, "-c", FIRST_PAINT, tmp_path], capture_output=True, text=True, check=True)
    loaded = {name.removeprefix("splitwright.") for name in ended.stdout.split()}
    assert "gui.preview.pane" in loaded
    assert not loaded & {*DEFERRED_MODULES, "click", "jsonschema", "yaml"}


def test_tab_visits_the_panes_from_left_to_right(user):
    panes, visited = [user.start().source, user.preview, user.drawer], []
    user.source.tabs.setFocus()
    for _ in range(60):
        visited += [pane for pane in panes if pane.isAncestorOf(user.window.focusWidget())]
        user.window.focusNextChild()
    assert [*dict.fromkeys(visited)] == panes


def test_f6_cycles_through_the_panes(user):
    user.start().source.tabs.setFocus()
    visited = []
    for _ in range(5):
        user.press_keys("F6")
        visited.append(user.window.focusWidget())
    preview = user.preview
    assert visited[:3] == [preview.pipeline.selected_chip, preview.tabs, preview.panel.tabs]
    assert user.drawer.isAncestorOf(visited[3]) and visited[4] is user.source.tabs


def test_long_status_message_wraps_inside_a_narrow_preview(user):
    window = user.start().window
    window.resize(960, 720)
    user.wait_until_idle()
    window.show_message('There is already a column named "total_line_items_price". Choose another name.')
    toast = window.toast
    assert toast.isVisible() and window.preview.rect().contains(toast.geometry())
    assert toast.height() >= toast.heightForWidth(toast.width()) > 2 * toast.fontMetrics().height()
