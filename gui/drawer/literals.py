"""A text box for a JSON literal, which shows the type that its text is parsed as."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QLineEdit

from splitwright.core.config import Config
from splitwright.gui.drawer.controls import Control
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.inputs import configure_form_input, connect_editing_finished

_TOOLTIP = 'Numbers, true, false and null are parsed as JSON. To enter one as text, add quotes: "200".'


class LiteralBox(QLineEdit):
    def __init__(self, control: Control, name: str, edit_config: Callable[[Config, str], Config]) -> None:
        """`edit_config` takes the config from before the typing and the typed text, and returns the new config."""
        super().__init__()
        self.setToolTip(_TOOLTIP)
        self._control = control
        self._edit_config = edit_config
        self._typing = False
        self._text = ""
        self.type_name = ""
        configure_form_input(self, name)
        self.textEdited.connect(self._apply_text)
        connect_editing_finished(self, self._finish_editing)

    def show_literal(self, text: str, type_name: str) -> None:
        """Show a value and its type. Text that is being typed is not overwritten."""
        if not self._typing and (text != self._text or not self.hasFocus()):
            self.setText(text)
            self.setCursorPosition(0)
        self._text, self.type_name = text, type_name
        self.setAccessibleDescription(type_name)
        self.setTextMargins(0, 0, self.fontMetrics().horizontalAdvance(type_name), 0)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setFont(theme.get_small_font())
            painter.setPen(QColor(theme.get_theme().muted))
            text_rect = self.rect().adjusted(0, 0, -34 if self.actions() else -10, 0)
            painter.drawText(text_rect, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, self.type_name)

    def _apply_text(self, text: str) -> None:
        self._typing = True
        self._control.commit_live_edit(self, lambda before: self._edit_config(before, text))
        self._typing = False

    def _finish_editing(self) -> None:
        self._control.document.end_gesture()
        self.setText(self._text)
