"""Input widgets: switches, segmented buttons, text boxes and spin boxes."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QFrame, QLineEdit, QPushButton, QSpinBox, QWidget

from splitwright.gui.widgets import theme
from splitwright.gui.widgets.buttons import ElidedButton
from splitwright.gui.widgets.layouts import make_hbox
from splitwright.gui.widgets.text import escape_mnemonics

SWITCH_WIDTH = 42
MAX_WIDGET_WIDTH = 2**24 - 1
MAX_SPIN_BOX_VALUE = 2**31 - 1
_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class Switch(QCheckBox):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def sizeHint(self) -> QSize:
        return QSize(SWITCH_WIDTH + self.fontMetrics().horizontalAdvance(self.text()) + 2, 24)

    def minimumSizeHint(self) -> QSize:
        return QSize(SWITCH_WIDTH + 20, 24)

    def hitButton(self, position: QPoint) -> bool:
        return self.rect().contains(position)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors = theme.get_theme()
        track = QRectF(3, self.height() / 2 - 8.5, 30, 17)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.45)
            if self.hasFocus():
                painter.setPen(QPen(QColor(colors.accent_text), 1.5))
                painter.drawRoundedRect(track.adjusted(-2.2, -2.2, 2.2, 2.2), 11, 11)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colors.accent if self.isChecked() else colors.faint))
            painter.drawRoundedRect(track, 8.5, 8.5)
            painter.setBrush(QColor("white"))
            painter.drawEllipse(QRectF(track.left() + (15 if self.isChecked() else 2), track.top() + 2, 13, 13))
            painter.setPen(QColor(colors.text))
            text_rect = self.rect().adjusted(SWITCH_WIDTH, 0, 0, 0)
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, text_rect.width())
            painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter, text)


class _Segment(ElidedButton):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.setCheckable(True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Select on the press, as a tab does. Qt would wait for the release, and repaint twice before `clicked`."""
        if event.button() == Qt.MouseButton.LeftButton:
            self.click()


class SegmentedButtons(QFrame):
    """A row of mutually exclusive buttons."""

    chosen = Signal(str)

    def __init__(self, name: str, choices: Mapping[str, str]) -> None:
        super().__init__()
        self.setObjectName("segments")
        self.setAccessibleName(name)
        self.buttons = {value: _Segment(escape_mnemonics(label)) for value, label in choices.items()}
        group = QButtonGroup(self)
        for value, choice in self.buttons.items():
            choice.clicked.connect(lambda _=False, value=value: self.chosen.emit(value))
            group.addButton(choice)
        self.setLayout(make_hbox(*self.buttons.values(), gap=2, margins=(2, 2, 2, 2)))

    def show_choice(self, value: str) -> None:
        self.buttons[value].setChecked(True)


class Disclosure(QPushButton):
    """A heading that expands and collapses `body`."""

    def __init__(self, text: str, body: QWidget, *, expanded: bool = False) -> None:
        super().__init__(escape_mnemonics(text))
        self.setProperty("role", "disclosure")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCheckable(True)
        self.setChecked(expanded)
        self._body = body
        self.toggled.connect(self._show_body)
        self.setIcon(theme.get_icon("down" if expanded else "right"))
        if not expanded:
            body.hide()

    def _show_body(self, expanded: bool) -> None:
        self.setIcon(theme.get_icon("down" if expanded else "right"))
        self._body.setVisible(expanded)


class _FormEventFilter(QObject):
    """Passes Undo and Redo to the window, and wheel events of an unfocused input to the scroll area."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QWheelEvent) and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            return event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo)
        return False


def configure_form_input(widget: QWidget, name: str) -> None:
    """Set the accessible name and the focus policy of a form's input, and install _FormEventFilter."""
    widget.setAccessibleName(name)
    widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    widget.installEventFilter(_FormEventFilter(widget))


class _EditingFinishedFilter(QObject):
    finished = Signal()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent) and event.lostFocus():
            if event.reason() not in (Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason):
                self.finished.emit()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _ENTER_KEYS:
            self.finished.emit()
        return False


def connect_editing_finished(box: QWidget, callback: Callable[[], None]) -> None:
    """Call `callback` on Enter or on focus loss. Unlike `editingFinished`, it ignores a switch to another window."""
    event_filter = _EditingFinishedFilter(box)
    event_filter.finished.connect(callback)
    box.installEventFilter(event_filter)


def make_text_box(name: str, placeholder: str = "") -> QLineEdit:
    box = QLineEdit(placeholderText=placeholder)
    configure_form_input(box, name)
    return box


def make_search_box(name: str) -> QLineEdit:
    box = QLineEdit(placeholderText=name)
    box.setAccessibleName(name)
    box.addAction(theme.get_icon("search"), QLineEdit.ActionPosition.LeadingPosition)
    return box


class NumberBox(QSpinBox):
    """A spin box whose invalid text reverts to the last `show_number` value, not to a partly typed number."""

    edited = Signal(object)
    """The new number, or None while the text is not a valid number."""

    def __init__(self, name: str, zero_label: str = "") -> None:
        super().__init__()
        self.setRange(0 if zero_label else 1, MAX_SPIN_BOX_VALUE)
        self.setSpecialValueText(zero_label)
        self.setFixedWidth(104)
        configure_form_input(self, name)
        self.gesture = (self, "typing")
        self._shown_value = self.value()
        self.lineEdit().textEdited.connect(self._handle_text_edit)
        self.valueChanged.connect(self._emit_edited)

    def show_number(self, number: int) -> None:
        self._shown_value = min(number, MAX_SPIN_BOX_VALUE)
        if self.value() != self._shown_value and self.hasAcceptableInput():
            self.setValue(self._shown_value)

    def fixup(self, text: str) -> str:
        return str(self._shown_value)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A digit replaces `zero_label`. Qt would insert it into the label, and then reject it."""
        if event.text().isdecimal() and self.text() == self.specialValueText():
            self.selectAll()
        super().keyPressEvent(event)

    def stepBy(self, steps: int) -> None:
        self.gesture = (self, "stepping")
        super().stepBy(steps)

    def _handle_text_edit(self) -> None:
        self.gesture = (self, "typing")
        if self.hasAcceptableInput():
            self._emit_edited(self.valueFromText(self.text()))
        else:
            self.edited.emit(None)

    def _emit_edited(self, number: int) -> None:
        if number != self._shown_value:
            self.edited.emit(number)
