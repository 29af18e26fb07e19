"""Fixtures that drive a real window, whose settings and recovery files are in a temporary directory."""

import json
import multiprocessing
import os
import re
import subprocess
import sys
import threading
import time

os.environ["QT_QPA_PLATFORM"] = "offscreen"

import pytest
from PySide6.QtCore import QEvent, QEventLoop, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton

from splitwright.core.config import load_config
from splitwright.gui.background.workers import Worker
from splitwright.gui.drawer import pane as drawer_pane
from splitwright.gui.drawer.path_popup import PathPopup
from splitwright.gui.model import loader, recovery, session, snapshot_cache, unpack_suggester
from splitwright.gui.preview.pane import COLUMNS
from splitwright.gui.preview.panel import PROBLEMS, SUGGESTIONS
from splitwright.gui.widgets.node_entries import get_entry_node
from splitwright.gui.widgets.popup import SearchPopup
from splitwright.gui.window import Window

LEFT = Qt.MouseButton.LeftButton
TIMEOUT_SECONDS = 30


def pytest_configure(config):
    # The offscreen platform warns about each call that needs a real window system.
    config.addinivalue_line("qt_log_ignore", "^This plugin does not support")


class WindowDriver:
    """Drives a window with simulated mouse and keyboard events."""

    def __init__(self, directory, monkeypatch):
        self.directory = directory
        self.windows = []
        self._monkeypatch = monkeypatch

    def start(self, file=None):
        self.window = Window(self.directory / "home")
        self.windows.append(self.window)
        self.window.start(file)
        self.document, self.drawer = self.window.document, self.window.drawer
        self.source, self.preview = self.window.source, self.window.preview
        self.activate()
        self.wait_until_idle()
        return self

    def activate(self):
        self.window.activateWindow()
        self.wait_until(lambda: QApplication.focusWindow() is self.window.windowHandle())

    def write_file(self, name, content):
        file = self.directory / name
        file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return file

    def open_file(self, content, name="sample.json"):
        return self.start(self.write_file(name, content))

    def open_jsonl(self, records, name):
        return self.open_file("\n".join(map(json.dumps, records)), name)

    def open_config(self, steps, sample, **extra_keys):
        self.write_file("sample.json", sample)
        file = self.write_file("config.json", {"version": 1, "sample": "sample.json", "steps": steps, **extra_keys})
        load_config(file)  # For an invalid config, the window would wait in a modal dialog.
        return self.start(file)

    def select_step(self, index):
        """Click a step in the pipeline. An index of -1 is Source."""
        self.click(self.preview.pipeline.chips[index + 1])
        return self

    def wait_until(self, condition):
        """Process events until `condition()` is true. QTest.qWait would hold the GIL, which the workers need."""
        deadline, wakeup_timer = time.monotonic() + TIMEOUT_SECONDS, QTimer(interval=5)
        wakeup_timer.start()
        try:
            while not condition():
                assert time.monotonic() < deadline, f"The condition was still false after {TIMEOUT_SECONDS} seconds."
                QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        finally:
            # A traceback keeps the timer alive. Qt crashes if a worker thread then garbage-collects it while it runs.
            wakeup_timer.stop()

    def wait_until_idle(self):
        window = self.window
        workers = (window.session, *window.findChildren(Worker))
        QApplication.processEvents()
        self.wait_until(lambda: not any(worker.busy for worker in workers))
        QApplication.processEvents()

    def click(self, widget, position=None):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, LEFT, pos=position or widget.rect().center())
        self.wait_until_idle()

    def click_button(self, text, parent=None):
        """Click the visible button with this text. If it is a note's fix, first select the panel's tab for it."""
        panel = self.preview.panel
        for note in panel.notes:
            if note.action_label == text and not note.is_inline:
                self.click_tab(panel.tabs, SUGGESTIONS if note.severity == "tip" else PROBLEMS)
        buttons = (parent or self.window).findChildren(QPushButton)
        (found,) = [button for button in buttons if button.text() == text and button.isVisible()]
        QTest.mouseClick(found, LEFT)
        if parent is None:
            self.wait_until_idle()

    def click_item(self, view, item, x=None):
        view.scrollToItem(item)
        rect = view.visualItemRect(item)
        QTest.mouseClick(view.viewport(), LEFT, pos=QPoint(rect.left() + (x or rect.width() // 2), rect.center().y()))
        self.wait_until_idle()

    def click_cell(self, view, row, column=0, x=None):
        index = view.model().index(row, column)
        view.scrollTo(index)
        rect = view.visualRect(index)
        self.click(view.viewport(), QPoint(rect.left() + (x or rect.width() // 2), rect.top() + 12))

    def click_tab(self, tabs, index):
        self.click(tabs, tabs.tabRect(index).center())

    def click_table(self, title, part="card"):
        """Click a table in the diagram. `part` is "card", "checkbox" or "only"."""
        diagram = self.get_control("lists").diagram
        row = [table.title for table in diagram.tables].index(title)
        diagram.scrollToItem(diagram.item(row))
        self.click(diagram.viewport(), getattr(diagram, f"get_{part}_rect")(row).center())

    def type_text(self, box, text, *, enter=False):
        assert box.isVisible() and box.isEnabled()
        box.setFocus()
        QTest.keySequence(box, "Ctrl+A")
        QTest.keyClicks(box, text) if text else QTest.keyClick(box, Qt.Key.Key_Delete)
        if enter:
            QTest.keyClick(box, Qt.Key.Key_Return)
        self.wait_until_idle()

    def press_keys(self, sequence):
        self.activate()
        QTest.keySequence(self.window.focusWidget() or self.window, sequence)
        self.wait_until_idle()

    def select_choice(self, box, text):
        self.click(box)
        QTest.keyClicks(box.view(), text[:3])
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self.wait_until_idle()
        assert box.currentText() == text

    def activate_choice(self, box, text):
        """Select `text` in a combo box without opening it. Unlike `select_choice`, this needs no unique prefix."""
        box.setCurrentIndex(box.findText(text))
        box.activated.emit(box.currentIndex())
        self.wait_until_idle()

    def click_menu_action(self, menu, prefix):
        """Open `menu`, and click the action whose text starts with `prefix`."""
        menu.popup(QPoint(0, 0))
        (action,) = [action for action in menu.actions() if action.iconText().startswith(prefix)]
        self.click(menu, menu.actionGeometry(action).center())

    def click_popup_action(self, prefix):
        """Click the action of the open menu whose text starts with `prefix`."""
        menu = QApplication.activePopupWidget()
        (action,) = [action for action in menu.actions() if action.iconText().startswith(prefix)]
        self.click(menu, menu.actionGeometry(action).center())

    def open_columns_tab(self):
        self.click_tab(self.preview.tabs, COLUMNS)
        return self.preview.columns_tab

    def toggle_column(self, name):
        """Click the checkbox of a column in the Columns tab."""
        tab = self.preview.columns_tab
        names = [tab.get_listed_column(row).texts[0] for row in range(tab.list.model().rowCount())]
        self.click_cell(tab.list, names.index(name), x=22)

    def type_column_name(self, name):
        """Rename the current column of the Columns tab by typing."""
        column_list = self.preview.columns_tab.list
        QTest.keyClicks(column_list, name[0])
        editor = column_list.indexWidget(column_list.currentIndex())
        QTest.keyClicks(editor, name[1:])
        QTest.keyClick(editor, Qt.Key.Key_Return)
        self.wait_until_idle()

    def toggle_parent_field(self, path):
        self.click(self.get_control("parent_fields").button)
        entries = (popup := self.get_popup()).entries
        self.click_item(entries, self.find_item(entries, path), x=12)
        QTest.keyClick(popup, Qt.Key.Key_Escape)

    def add_step(self, name):
        self.click_menu_action(self.drawer.steps.add_menu, name)

    def get_control(self, name):
        """Return the control of the option `name`, or None if it is hidden. Expand "More options" if necessary."""
        form = self.drawer.form
        found = next(
            (
                control
                for control in (*form.common_controls, *form.rare_controls)
                if control.option.name == name and control.is_applicable(control.view_state)
            ),
            None,
        )
        if found and not found.isVisible():
            self.click(form.more_options)
            assert not found.isHidden()
        return found

    def open_picker(self):
        self.click(self.get_control("path").button)
        return next(popup for popup in self.window.findChildren(PathPopup) if popup.isVisible())

    def find_item(self, tree, path):
        return next(
            item for item in tree.iter_items() if (node := get_entry_node(item.entry)) and str(node.path) == path
        )

    def pick_path(self, path):
        popup = self.open_picker()
        QTest.keyClicks(popup.search, path)
        self.wait_until_idle()
        self.click_item(popup.entries, self.find_item(popup.entries, path))

    def get_popup(self):
        return next(popup for popup in self.window.findChildren(SearchPopup) if popup.isVisible())

    def click_entry(self, name):
        """Click an entry of the open list of fields or values."""
        entries = self.get_popup().entries
        self.click_item(entries, next(item for item in entries.iter_items() if item.entry.name == name))

    def pick_field(self, button, path):
        self.click(button)
        self.type_text(self.get_popup().search, path)
        self.click_entry(path)

    def type_path(self, path):
        self.click_button("Another field…", self.open_picker())
        self.type_text(self.get_control("path").box, path)

    def handle_next_dialog(self, handler):
        """Handle the next modal dialog. `handler` is the text of a button to click, or a function of the dialog."""
        earlier = QApplication.activeModalWidget()
        timer = QTimer(self.window, interval=1)

        def handle_when_open():
            if (dialog := QApplication.activeModalWidget()) not in (None, earlier):
                timer.stop()
                try:
                    self.click_button(handler, dialog) if isinstance(handler, str) else handler(dialog)
                except BaseException:
                    dialog.done(0)
                    raise

        timer.timeout.connect(handle_when_open)
        timer.start()

    def mock_file_dialogs(self, file):
        """Make the open and save file dialogs return `file`."""
        for name in ("getOpenFileName", "getSaveFileName"):
            self._monkeypatch.setattr(QFileDialog, name, lambda *_, **__: (str(file), ""))
        return file

    def save(self):
        self.mock_file_dialogs(self.directory / "saved.json")
        self.click_button("Save")
        return self.document.config.file

    def run_saved_config(self):
        """Save the config, run it from the command line, and check that it gives what the preview shows."""
        code = "from splitwright.core.cli import main; main()"
        command = [sys.executable, "-c", code, "run", self.save(), self.document.state.sample_file]
        lines = subprocess.run(command, capture_output=True, check=False).stdout.splitlines()
        assert [*map(strip_group_ids, lines)] == [
            strip_group_ids(payload.data) for payload in self.final_snapshot.payloads
        ]
        return [json.loads(line) for line in lines]

    @property
    def step(self):
        return self.document.config.to_dict()["steps"][self.document.state.step_index]

    @property
    def final_snapshot(self):
        return self.window.session.view_state.snapshots[len(self.document.config.steps) - 1]

    @property
    def outputs(self):
        """The outputs of the last step, whichever step is selected."""
        return [json.loads(payload.data) for payload in self.final_snapshot.payloads]

    @property
    def notes(self):
        return [note.text for note in self.preview.panel.notes]

    @property
    def columns(self):
        return [row.name for row in self.drawer.columns.list_rows()]


def strip_group_ids(line):
    """Remove the group ids, which differ between runs."""
    return re.sub(rb'"id":"[^"]*"(?=,"index")', b"", line)


@pytest.fixture
def user(qapp, qtbot, tmp_path, monkeypatch):
    for module, name in ((session, "COUNT_DELAY_MS"), (loader, "ANALYSIS_DELAY_MS"), (recovery, "WRITE_DELAY_MS")):
        monkeypatch.setattr(module, name, 10)
    monkeypatch.setattr(drawer_pane, "FORM_PRELOAD_DELAY_MS", 60_000)
    monkeypatch.setattr(snapshot_cache, "PREFETCH_DELAY_MS", 60_000)
    monkeypatch.setattr(unpack_suggester, "REFRESH_DELAY_MS", 0)
    children = set(multiprocessing.active_children())
    user = WindowDriver(tmp_path, monkeypatch)
    yield user
    for window in user.windows:
        monkeypatch.setattr(window.files, "confirm_discard", lambda: True)
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not [thread for thread in threading.enumerate() if thread.name == "splitwright-worker"]
    assert set(multiprocessing.active_children()) <= children


@pytest.fixture
def orders():
    lines = [{"id": 1, "sku": "A-1"}, {"id": 2, "sku": "B-7"}, {"id": 3, "sku": "C-2"}]
    return {
        "batch": "B-9",
        "orders": [
            {"id": 101, "tags": ["gift", "sale"], "labels": "red, blue", "line_items": lines[:2]},
            {"id": 102, "tags": [], "labels": "green, red", "line_items": []},
            {"id": 103, "tags": ["sale"], "labels": "blue, pink", "line_items": lines[2:]},
        ],
    }


@pytest.fixture
def map_step(user, orders):
    """Open a rows step over the line items, followed by a selected map step."""
    user.open_file(orders).pick_path("orders[].line_items")
    user.add_step("Map")


@pytest.fixture
def wide_preview(user):
    """The preview pane with 151 columns, of which only the last has a value in the second row."""
    rows = {"type": "rows", "path": "xs", "item_prefix": None, "flatten_nested": True}
    record = {"shop": {f"a_rather_long_name_for_number_{n}": n for n in range(150)}}
    return user.open_config([rows], {"xs": [record, {"shop": {"last": "Needle"}}]}).preview
