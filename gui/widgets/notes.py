"""Inline notes: a problem, a caution or a tip, each with an optional action button."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from splitwright.core.naming import truncate_text
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, Margins, make_hbox, make_vbox
from splitwright.gui.widgets.tab_order import set_tab_order_from_layout
from splitwright.gui.widgets.text import escape_mnemonics

Severity = Literal["problem", "caution", "tip"]


@dataclass(frozen=True)
class SecondaryAction:
    """An action that changes no config, such as "Dismiss". Only the panel shows it, as an icon if there is a fix."""

    label: str
    icon: str
    run: Callable[[], object] = field(compare=False)


@dataclass(frozen=True)
class Note:
    severity: Severity
    text: str
    action_label: str = ""
    action: Callable[[], object] | None = field(default=None, compare=False)
    step_index: int | None = None
    """The index of the step that the note concerns, if any."""
    is_inline: bool = False
    """Whether the drawer shows the note beside the selected step's options."""
    secondary: SecondaryAction | None = None


def get_severity_style(severity: Severity) -> tuple[str, str, str]:
    """Return the icon's name, the foreground color and the background color."""
    colors = theme.get_theme()
    return {
        "problem": ("error", colors.error, colors.error_background),
        "caution": ("warning", colors.warning, colors.warning_background),
        "tip": ("idea", colors.accent_text, colors.accent_background),
    }[severity]


class NoteCard(QWidget):
    def __init__(self, max_length: int) -> None:
        super().__init__()
        self._max_length = max_length
        self.note = Note("tip", "")
        self.label = Label(wrap=True)
        self.label.setFont(theme.get_small_font())
        self.button = make_button("", lambda: self.note.action and self.note.action(), "small")
        self.setLayout(make_vbox(self.label, make_hbox(self.button, STRETCH), gap=6, margins=(36, 9, 10, 9)))

    def show_note(self, note: Note) -> None:
        self.note = note
        self.label.setText(truncate_text(note.text, self._max_length))
        self.button.setText(escape_mnemonics(truncate_text(note.action_label)))
        self.button.setVisible(bool(note.action_label))
        self.setAccessibleName(f"{note.severity}: {note.text}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        icon, foreground, background = get_severity_style(self.note.severity)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(background))
            painter.drawRoundedRect(self.rect(), 8, 8)
            theme.paint_icon(painter, icon, QRect(11, 9, 16, 16), foreground)


class NoteList(QWidget):
    """Shows up to `max_cards` notes."""

    def __init__(self, margins: Margins = (0, 0, 0, 0), max_cards: int = 2, max_length: int = 400) -> None:
        super().__init__()
        self.notes: list[Note] = []
        self.cards: list[NoteCard] = []
        self._max_cards, self._max_length = max_cards, max_length
        self._column = make_vbox(gap=6, margins=margins)
        self.setLayout(self._column)
        self.hide()

    def show_notes(self, notes: Sequence[Note]) -> None:
        self.notes = list(notes)
        while len(self.cards) < min(len(notes), self._max_cards):
            self.cards.append(NoteCard(self._max_length))
            self._column.addWidget(self.cards[-1])
            set_tab_order_from_layout(self.parentWidget() or self)
        for card, note in zip(self.cards, notes, strict=False):
            card.show_note(note)
        for position, card in enumerate(self.cards):
            card.setVisible(position < len(notes))
        self.setVisible(bool(notes))
