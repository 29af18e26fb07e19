"""Times one window on one file, and prints the timings as JSON. window.py runs it in a subprocess."""

import json
import tempfile
import time
from functools import partial
from pathlib import Path
from string import ascii_lowercase

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from splitwright.gui.app import configure_interpreter
from splitwright.gui.window import Window

ROUNDS = 5


class WindowBenchmark:
    """A window, and a 1 ms timer that measures the longest stall of its event loop."""

    def __init__(self, home):
        self.window = Window(home)
        configure_interpreter()
        self.window.resize(1280, 720)
        self.window.start()
        self.longest_stall = 0.0
        self._last_tick = self._last_busy = time.perf_counter()
        self._clock = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._clock.timeout.connect(self._record_tick)
        self._clock.start()
        self.sleep(0.5)
        self.longest_stall = 0.0

    def _record_tick(self):
        now = time.perf_counter()
        self.longest_stall, self._last_tick = max(self.longest_stall, now - self._last_tick), now
        if self.window.session.busy:
            self._last_busy = now

    def wait_until(self, condition):
        while not condition():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def sleep(self, seconds):
        end = time.perf_counter() + seconds
        self.wait_until(lambda: time.perf_counter() > end)

    def measure(self, action, done=None):
        """Return the seconds from calling `action` until the preview is painted, or until `done()` is true."""
        window, start_time = self.window, time.perf_counter()
        action()
        self.wait_until(done or (lambda: not (window.session.previewing or window.files.schema_reader.busy)))
        for _ in ("layout", "paint"):
            QApplication.processEvents()
        assert window.preview.snapshot is not None
        return time.perf_counter() - start_time

    def iter_edits(self):
        """Type a prefix, flip a switch and change the type of step, as a user would."""
        drawer = self.window.drawer
        controls = {control.option.name: control for control in drawer.form.common_controls}
        box, switch = controls["parent_prefix"].box, controls["flatten_nested"].switch
        # Rows comes last, so that the next round finds its form.
        shapes = sorted(drawer.split_type_selector.buttons.values(), key=lambda button: button.isChecked())
        for letter in ascii_lowercase[:ROUNDS]:  # New text in each round, so that its preview is not cached.
            box.setFocus()
            for key in [letter] * 3 + [Qt.Key.Key_Backspace] * 3:
                yield partial(QTest.keyClick, box, key)
            for widget in (switch, switch, *shapes):
                yield partial(QTest.mouseClick, widget, Qt.MouseButton.LeftButton)
            self.sleep(0.6)  # Long enough for the count of the whole sample to start.

    def scroll(self):
        preview = self.window.preview
        views = [(1, preview.payloads), (0, preview.table)]
        for tab, view in [*views, (0, self.window.source.tree)]:
            preview.tabs.setCurrentIndex(tab)
            for bar in (view.horizontalScrollBar(), view.verticalScrollBar()):
                for stop in range(11):
                    self.sleep(0.01)
                    bar.setValue(bar.maximum() * stop // 10)

    def measure_sample(self, file):
        start_time = time.perf_counter()
        opened = self.measure(partial(self.window.files.open, file))
        self.measure(self.scroll, lambda: not self.window.session.busy)
        counted = max(self._last_busy - start_time, opened)
        self.scroll()
        stall, edits = self.longest_stall, []
        for edit in self.iter_edits():
            edits.append(self.measure(edit))
            assert self.window.preview.snapshot.report.outputs, "The edit gave no output, so it painted no preview."
            self.sleep(0.03)
        return {"open": opened, "count": counted, "stall": stall, "edit": sorted(edits)[len(edits) * 95 // 100]}

    def measure_schema(self, file):
        opened = self.measure(partial(self.window.files.open, file)) + self.measure(self.window.drawer.open_picker)
        popup = QApplication.activePopupWidget()
        self.wait_until(lambda: not self.window.session.busy)  # The check of the references.
        search = partial(popup.search.setText, "no such field")
        searched = self.measure(search, lambda: popup.entries.topLevelItem(0).entry.name.startswith("No field"))
        self.sleep(0.5)
        return {"open": opened, "search": searched, "stall": self.longest_stall}


def main(role, file):
    QApplication([])
    with tempfile.TemporaryDirectory() as home:
        bench = WindowBenchmark(Path(home))
        print(json.dumps((bench.measure_schema if role == "schema" else bench.measure_sample)(Path(file))))
        bench.window.files.confirm_discard = lambda: True
        bench.window.close()
