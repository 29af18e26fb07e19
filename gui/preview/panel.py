"""The collapsible panel under the preview, with the tabs Problems, Suggestions and Config."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QRect, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QSizePolicy, QWidget

from splitwright.core.config import Config
from splitwright.core.editor import editing
from splitwright.core.editor.step_catalog import get_step_label
from splitwright.core.naming import truncate_text
from splitwright.gui.model.session import Session
from splitwright.gui.model.view_state import SOURCE_INDEX
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.buttons import make_button, make_icon_button, make_tab_bar
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_footer, make_frame, make_hbox, make_vbox
from splitwright.gui.widgets.notes import Note, get_severity_style
from splitwright.gui.widgets.scroll_area import FittedScrollArea
from splitwright.gui.widgets.tab_order import set_tab_order_from_layout
from splitwright.gui.widgets.text import escape_mnemonics, format_tooltip

if TYPE_CHECKING:
    from splitwright.gui.widgets.code import CodeBox

PROBLEMS, SUGGESTIONS, CONFIG = range(3)
_TITLES = ("Problems", "Suggestions", "Config")
_EMPTY_TEXTS = ("No problems were found in the sample.", "There are no suggestions.")
_MAX_ROWS = 30
_MAX_TEXT_LENGTH = 400
_MAX_CONFIG_LENGTH = 30_000
_MAX_LIST_HEIGHT, _CONFIG_HEIGHT = 170, 230
_MIN_WIDE_WIDTH = 540
"""In a narrower panel, the step's name is part of the text, and the fix is under it."""


class NoteRow(QWidget):
    """A severity icon, the step's name, the text, the fix and a secondary action."""

    def __init__(self) -> None:
        super().__init__()
        self.note = Note("tip", "")
        self.step_label = Label(role="label")
        self.label = Label(wrap=True)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        for label in (self.step_label, self.label):
            label.setAlignment(Qt.AlignmentFlag.AlignTop)
            label.setContentsMargins(0, 4, 0, 4)
        self.button = make_button("", lambda: (self.note.action or self._run_secondary_action)(), "small")
        self.secondary_button = make_icon_button("close", "Dismiss", self._run_secondary_action)
        buttons = make_hbox(self.button, self.secondary_button, gap=2)
        self._text_and_fix = make_hbox(self.label, buttons)
        self._text_and_fix.setStretch(0, 1)
        layout = make_hbox(self.step_label, self._text_and_fix, margins=(38, 3, 4, 3))
        layout.setStretch(1, 1)
        self._text_and_fix.setAlignment(buttons, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft)
        self.setLayout(layout)

    def show_note(self, note: Note, step_label: str, *, is_wide: bool) -> None:
        if note.severity != self.note.severity:
            self.update()
        self.note = note
        self.step_label.set_text_or_hide(step_label if is_wide else "")
        prefix = f"{step_label}: " if step_label and not is_wide else ""
        self.label.setText(prefix + truncate_text(note.text, _MAX_TEXT_LENGTH))
        self.label.setToolTip(format_tooltip(note.text) if len(note.text) > _MAX_TEXT_LENGTH else "")
        secondary = note.secondary
        button_label = note.action_label or (secondary.label if secondary else "")
        self.button.setText(escape_mnemonics(truncate_text(button_label)))
        self.button.setAccessibleDescription(note.text)
        self.button.setVisible(bool(button_label))
        self.secondary_button.setVisible(bool(secondary and note.action_label))
        if secondary:
            self.secondary_button.setIcon(theme.get_icon(secondary.icon))
            self.secondary_button.setAccessibleName(secondary.label)
            self.secondary_button.setToolTip(secondary.label)
        direction = QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom
        if direction != self._text_and_fix.direction():
            self._text_and_fix.setDirection(direction)
            self._text_and_fix.setSpacing(8 if is_wide else 0)
        self.setAccessibleName(f"{step_label} {note.severity}: {note.text}".strip())

    def _run_secondary_action(self) -> None:
        if self.note.secondary:
            self.note.secondary.run()

    def paintEvent(self, event: QPaintEvent) -> None:
        icon, color, _ = get_severity_style(self.note.severity)
        with QPainter(self) as painter:
            theme.paint_icon(painter, icon, QRect(16, self.fontMetrics().height() // 2 - 1, 16, 16), color)


class Panel(QFrame):
    """Until the user selects a tab, the panel shows the first one that has entries, and collapses if none has.

    It then lists only the first suggestion, which leaves the height to the preview.
    """

    copy_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.notes: Sequence[Note] = ()
        self.rows: list[NoteRow] = []
        self.selected_tab: int | None = None
        """The tab that the user selected, if any."""
        self.is_collapsed = False
        """Whether the user collapsed the panel."""
        self._shown_config: Config | None = None
        self.tabs = make_tab_bar("Panel", *_TITLES)
        self.tabs.setObjectName("panel")
        self.collapse_button = make_icon_button("down", "Collapse panel", self.toggle)
        self.copy_button = make_icon_button("copy", "Copy config", self.copy_requested.emit)
        self._shown_tab: int | None = None
        self.footnote = Label(role="muted")
        self.footnote.setContentsMargins(16, 4, 16, 6)
        self._rows_layout = make_vbox(gap=0)
        self._list = FittedScrollArea(
            make_frame(make_vbox(self._rows_layout, self.footnote, STRETCH, gap=0, margins=(0, 2, 0, 6)), "page")
        )
        self._list.setMaximumHeight(_MAX_LIST_HEIGHT)
        self._list.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        bar = make_footer(self.tabs, STRETCH, self.copy_button, self.collapse_button, margins=(16, 10))
        self._config_layout = make_vbox()
        self.setLayout(make_vbox(bar, self._list, self._config_layout, gap=0))
        self.tabs.tabBarClicked.connect(self.select_tab)
        self.tabs.currentChanged.connect(self.select_tab)
        session.document.changed.connect(self._show_config)
        session.document.reopened.connect(self._reset_selected_tab)
        self._update_body()

    @property
    def is_expanded(self) -> bool:
        return self._shown_tab is not None

    @cached_property
    def config_text(self) -> "CodeBox":
        """It is created on first use, to shorten start-up."""
        from splitwright.gui.widgets.code import CodeBox

        config_text = CodeBox("Config")
        config_text.setFixedHeight(_CONFIG_HEIGHT)
        self._config_layout.addWidget(config_text)
        set_tab_order_from_layout(self)
        return config_text

    def show_notes(self, notes: Sequence[Note]) -> None:
        if notes or self.notes:
            had_entries = bool(self._get_tab_notes(self.tabs.currentIndex()))
            self.notes = notes
            if had_entries and not self._get_tab_notes(self.tabs.currentIndex()):
                self._reset_selected_tab()
            self._update_body()

    def select_tab(self, tab: int) -> None:
        if tab >= 0:
            self.selected_tab, self.is_collapsed = tab, False
            self._update_body()

    def toggle(self) -> None:
        if self.is_expanded:
            self.selected_tab, self.is_collapsed = None, True
            self._update_body()
        else:
            self.select_tab(self.tabs.currentIndex())

    def toggle_tab(self, tab: int) -> None:
        """Show `tab`, or collapse the panel if it is shown."""
        if self.is_expanded and tab == self.tabs.currentIndex():
            self.toggle()
        else:
            self.select_tab(tab)

    def get_config_json(self) -> str:
        return editing.make_names_explicit(self._session.document.config).to_json()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if (event.oldSize().width() >= _MIN_WIDE_WIDTH) != (self.width() >= _MIN_WIDE_WIDTH):
            self._update_body()

    def _reset_selected_tab(self) -> None:
        if self.selected_tab != CONFIG:
            self.selected_tab = None

    def _get_tab_notes(self, tab: int) -> list[Note]:
        return [note for note in self.notes if tab == (SUGGESTIONS if note.severity == "tip" else PROBLEMS)]

    def _choose_tab(self) -> int | None:
        """Return the tab to show, or None to collapse the panel. A note that the drawer shows does not expand it."""
        if self.selected_tab is not None:
            return self.selected_tab
        tabs = (tab for tab in (PROBLEMS, SUGGESTIONS) if not all(note.is_inline for note in self._get_tab_notes(tab)))
        return None if self.is_collapsed else next(tabs, None)

    def _lists_first_note_only(self, tab: int) -> bool:
        return tab == SUGGESTIONS and self.selected_tab is None

    def _update_body(self) -> None:
        tab, was_expanded = self._choose_tab(), self.is_expanded
        with QSignalBlocker(self.tabs):
            for index in (PROBLEMS, SUGGESTIONS):
                count = len(self._get_tab_notes(index))
                listed = "1 of " if index == tab and count > 1 and self._lists_first_note_only(tab) else ""
                if (text := _TITLES[index] + (f" ({listed}{count:,})" if count else "")) != self.tabs.tabText(index):
                    self.tabs.setTabText(index, text)
            shows_suggestions = tab == SUGGESTIONS or bool(self._get_tab_notes(SUGGESTIONS))
            if shows_suggestions != self.tabs.isTabVisible(SUGGESTIONS):
                self.tabs.setTabVisible(SUGGESTIONS, shows_suggestions)
            if tab is not None:
                self.tabs.setCurrentIndex(tab)
        if tab in (PROBLEMS, SUGGESTIONS):
            self._show_rows(tab)
        self._list.setVisible(tab in (PROBLEMS, SUGGESTIONS))
        if CONFIG in (tab, self._shown_tab):
            self.config_text.setVisible(tab == CONFIG)
        self._shown_tab = tab
        self.copy_button.setVisible(tab == CONFIG)
        self._show_config()
        if self.is_expanded != was_expanded:
            theme.set_role(self.tabs, "expanded" if self.is_expanded else "")
        if self.collapse_button.hasFocus() and not self.is_expanded:
            self.tabs.setFocus()
        self.collapse_button.setVisible(self.is_expanded)  # A click on any tab expands the panel.

    def _show_rows(self, tab: int) -> None:
        notes = self._get_tab_notes(tab)[: 1 if self._lists_first_note_only(tab) else None]
        while len(self.rows) < min(len(notes), _MAX_ROWS):
            self.rows.append(NoteRow())
            self._rows_layout.addWidget(self.rows[-1])
            set_tab_order_from_layout(self)
        for row, note in zip(self.rows, notes, strict=False):
            row.show_note(note, self._get_step_label(note), is_wide=self.width() >= _MIN_WIDE_WIDTH)
        labels = [row.step_label for row in self.rows[: len(notes)]]
        label_width = max((label.fontMetrics().horizontalAdvance(label.text()) for label in labels), default=0)
        for position, row in enumerate(self.rows):
            row.step_label.setMinimumWidth(label_width)
            row.setVisible(position < len(notes))
        omitted = f"{len(notes) - _MAX_ROWS:,} more are not listed." if notes[_MAX_ROWS:] else ""
        self.footnote.set_text_or_hide(omitted if notes else _EMPTY_TEXTS[tab])

    def _get_step_label(self, note: Note) -> str:
        steps = self._session.document.config.steps
        if note.step_index is None or note.step_index >= len(steps):
            return ""
        return "Source" if note.step_index == SOURCE_INDEX else get_step_label(steps, note.step_index)

    def _show_config(self) -> None:
        config = self._session.document.config
        if self._shown_tab == CONFIG and config is not self._shown_config:
            self._shown_config = config
            text = self.get_config_json()
            self.config_text.show_text(text if len(text) < _MAX_CONFIG_LENGTH else f"{text[:_MAX_CONFIG_LENGTH]}\n…")
