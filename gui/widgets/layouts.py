"""Builders for box layouts and frames."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QVBoxLayout,
    QWidget,
)

_LAYOUT_DEPTH = 8
Margins = tuple[int, int, int, int]
STRETCH = None


def make_hbox(*parts: QWidget | QLayout | None, gap: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _fill_layout(QHBoxLayout(), parts, gap, margins)


def make_vbox(*parts: QWidget | QLayout | None, gap: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _fill_layout(QVBoxLayout(), parts, gap, margins)


def make_frame(layout: QLayout, name: str = "") -> QFrame:
    frame = QFrame()
    frame.setObjectName(name)
    frame.setLayout(layout)
    return frame


def make_footer(*parts: QWidget | None, margins: tuple[int, int]) -> QFrame:
    """Return a pane's bottom bar, which has the same height in all panes. `margins` is (left, right)."""
    frame = make_frame(make_hbox(*parts, gap=4, margins=(margins[0], 0, margins[1], 0)), "footer")
    frame.setFixedHeight(frame.fontMetrics().height() + 20)
    return frame


def _fill_layout(
    layout: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...], gap: int, margins: Margins
) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(*margins)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def apply_pending_layouts() -> None:
    """Run the invalidated layouts now. Each one posts a request to the layout above it."""
    for _ in range(_LAYOUT_DEPTH):
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)


@contextmanager
def suspend_layout(layout: QLayout) -> Iterator[None]:
    """Run `layout` once after the block. Qt would run it, and resize its widgets, for each widget that is shown."""
    was_enabled = layout.isEnabled()
    layout.setEnabled(False)
    try:
        yield
    finally:
        layout.setEnabled(was_enabled)
        layout.activate()
