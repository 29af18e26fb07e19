"""Tests of gui/widgets/repaint.py."""

import pytest
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from splitwright.gui.model import session


class PaintCounter(QObject):
    def __init__(self, widget):
        super().__init__(widget)
        self.paint_count = 0
        widget.installEventFilter(self)

    def eventFilter(self, watched, event):
        self.paint_count += event.type() == QEvent.Type.Paint
        return False


@pytest.mark.parametrize("type_names", [("payloads", "rows"), ("rows", "tables")])
def test_changing_the_split_type_paints_the_table_and_the_form_once(user, monkeypatch, type_names):
    monkeypatch.setattr(session, "_MAX_PREVIEW_WAIT_SECONDS", 10)
    window = user.start().window
    for type_name in type_names:
        user.wait_until_idle()
        QApplication.processEvents()
        window.drawer.steps.change_type(type_name)
    counters = [PaintCounter(window.preview.table.viewport()), PaintCounter(window.drawer.form)]
    for _ in range(5):
        QApplication.processEvents()
    assert [counter.paint_count for counter in counters] == [1, 1]
