"""Labels. They never render markup, because they may show the user's data."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QWidget

from splitwright.gui.widgets.text import format_tooltip
from splitwright.gui.widgets.theme import set_role

_ELIDED_FLAGS = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
_TOAST_DURATION_MS, _TOAST_MARGIN = 6000, 8
_MAX_CACHED_HEIGHTS = 64


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self._heights_by_text_and_width: dict[tuple[str, int], int] = {}
        self._measured_style: object = None
        """The font, margins and minimum height that `_heights_by_text_and_width` applies to."""
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        if wrap:  # A long name without spaces must not widen the pane.
            self.setMinimumWidth(1)
        set_role(self, role)

    def heightForWidth(self, width: int) -> int:
        """Cache the result. Each layout pass asks for several widths repeatedly, and Qt shapes the text each time."""
        style = (self.font(), self.contentsMargins(), self.minimumHeight())
        key, heights = (self.text(), width), self._heights_by_text_and_width
        if style != self._measured_style or len(heights) > _MAX_CACHED_HEIGHTS:
            self._measured_style = style
            heights.clear()
        if key not in heights:
            heights[key] = super().heightForWidth(width)
        return heights[key]

    def set_text_or_hide(self, text: str) -> None:
        """Set the text, and hide the label if it is empty."""
        self.setText(text)
        self.setVisible(bool(text))


class ElidedLabel(Label):
    """A single-line label that elides its text to fit."""

    elide_mode = Qt.TextElideMode.ElideRight

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.text()
        elided_text = self.fontMetrics().elidedText(text, self.elide_mode, self.width())
        if (tooltip := format_tooltip(text) if elided_text != text else "") != self.toolTip():
            self.setToolTip(tooltip)
        with QPainter(self) as painter:
            painter.drawText(self.rect(), _ELIDED_FLAGS, elided_text)


class Toast(Label):
    """A status message near the bottom of `parent`. It wraps, and passes clicks to the widgets below."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(role="toast")
        self.setParent(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._parent = parent
        self._timer = QTimer(self, singleShot=True, interval=_TOAST_DURATION_MS)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def show_message(self, message: str, bottom: int) -> None:
        self.setWordWrap(False)
        self.set_text_or_hide(message)
        width = min(self.sizeHint().width(), self._parent.width() - 2 * _TOAST_MARGIN)
        self.setWordWrap(True)
        height = self.heightForWidth(width)
        self.setGeometry((self._parent.width() - width) // 2, bottom - height, width, height)
        self.raise_()
        self._timer.start()
