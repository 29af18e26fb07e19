"""Builders for buttons and tab bars."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QMenu,
    QPushButton,
    QSizePolicy,
    QStyleOptionButton,
    QTabBar,
    QToolButton,
    QWidget,
)

from splitwright.gui.widgets import theme
from splitwright.gui.widgets.text import escape_mnemonics
from splitwright.gui.widgets.theme import set_role

_MAX_MINIMUM_WIDTH = 160
_COMPRESSIBLE_PADDING = 8


class ElidedButton(QPushButton):
    """A push button that elides its text to fit."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(False)

    def minimumSizeHint(self) -> QSize:
        return super().minimumSizeHint().boundedTo(QSize(_MAX_MINIMUM_WIDTH, self.sizeHint().height()))

    def paintEvent(self, event: QPaintEvent) -> None:
        if (overflow := self.sizeHint().width() - self.width()) <= _COMPRESSIBLE_PADDING:
            super().paintEvent(event)
            return
        from PySide6.QtWidgets import QStyle  # Its bindings are slow to load.

        option, metrics = QStyleOptionButton(), self.fontMetrics()
        self.initStyleOption(option)
        text_width = metrics.horizontalAdvance(option.text) - overflow
        option.text = metrics.elidedText(option.text, Qt.TextElideMode.ElideRight, text_width)
        with QPainter(self) as painter:
            self.style().drawControl(QStyle.ControlElement.CE_PushButton, option, painter, self)


def make_button(text: str, on_click: Callable[[], object] | None = None, role: str = "") -> QPushButton:
    button = ElidedButton(escape_mnemonics(text))
    set_role(button, role)
    if on_click:
        button.clicked.connect(lambda: on_click())
    return button


def make_icon_button(icon: str, name: str, on_click: Callable[[], object] | None = None) -> QToolButton:
    button = QToolButton()
    button.setIcon(theme.get_icon(icon))
    button.setAccessibleName(name)
    button.setToolTip(name)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    if on_click:
        button.clicked.connect(lambda: on_click())
    return button


def attach_menu(button: QPushButton | QToolButton, menu: QMenu) -> None:
    button.setMenu(menu)
    menu.aboutToHide.connect(lambda: clear_hover(button))


def clear_hover(button: QWidget) -> None:
    """Clear the hover state. A popup consumes the leave event, so its button would stay highlighted."""
    button.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
    button.update()


class _TabBar(QTabBar):
    def minimumSizeHint(self) -> QSize:
        """Exclude the width that Qt reserves for scroll buttons even beside one short tab."""
        return super().minimumSizeHint().boundedTo(self.sizeHint())


def make_tab_bar(name: str, *labels: str) -> QTabBar:
    bar = _TabBar()
    bar.setAccessibleName(name)
    bar.setDrawBase(False)
    bar.setExpanding(False)
    bar.setUsesScrollButtons(False)
    bar.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
    for label in labels:
        bar.addTab(label)
    return bar
