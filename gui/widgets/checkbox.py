"""A checkbox without a label, and the link that checks only one row, for lists that paint their own rows."""

from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QCheckBox, QWidget

from splitwright.gui.widgets import theme
from splitwright.gui.widgets.text_style import get_text_style

CHECKBOX_SIZE = 15
_ONLY_TEXT, _ONLY_PADDING = "Keep only", 6


def paint_checkbox(painter: QPainter, rect: QRect, state: Qt.CheckState) -> None:
    colors, is_unchecked = theme.get_theme(), state == Qt.CheckState.Unchecked
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(colors.faint if is_unchecked else colors.accent))
    painter.setBrush(QColor(colors.field if is_unchecked else colors.accent))
    painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), 3.5, 3.5)
    if state == Qt.CheckState.Checked:
        theme.paint_icon(painter, "tick", rect.adjusted(1, 1, -1, -1), "white")
    elif not is_unchecked:
        painter.fillRect(QRectF(rect.left() + 4, rect.top() + 6.5, rect.width() - 8, 2), QColor("white"))
    painter.restore()


def get_only_link_rect(area: QRect) -> QRect:
    """Return the rectangle of the link at the right end of `area`."""
    width = get_text_style(theme.get_small_font()).measure_width(_ONLY_TEXT) + 2 * _ONLY_PADDING
    return area.adjusted(area.width() - width, 0, 0, 0)


def paint_only_link(painter: QPainter, rect: QRect) -> None:
    style = get_text_style(theme.get_small_font())
    painter.save()
    painter.setFont(style.font)
    style.draw_elided(painter, rect.adjusted(_ONLY_PADDING, 0, 0, 0), _ONLY_TEXT, theme.get_theme().accent_text)
    painter.restore()


class CheckBox(QCheckBox):
    """A click only emits `clicked`. The owner then sets the state."""

    MARGIN = 4

    def __init__(self, name: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFixedSize(CHECKBOX_SIZE + 2 * self.MARGIN, CHECKBOX_SIZE + 2 * self.MARGIN)

    def nextCheckState(self) -> None:
        pass

    def hitButton(self, position: QPoint) -> bool:
        return self.rect().contains(position)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_checkbox(painter, QRect(self.MARGIN, self.MARGIN, CHECKBOX_SIZE, CHECKBOX_SIZE), self.checkState())
            if self.hasFocus():
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(theme.get_theme().accent_text), 1.5))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(1.5, 1.5, -1.5, -1.5), 6, 6)
