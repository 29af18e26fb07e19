"""A text view with syntax highlighting for JSON, XML and CSV."""

import re
from collections.abc import Iterator

from PySide6.QtCore import QEvent
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QKeySequence,
    QPaintEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
    QTextLayout,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from splitwright.gui.widgets import theme

_JSON_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*")(?=\s*:)
      | (?P<string>"(?:[^"\\]|\\.)*"?)
      | (?P<number>-?\d[\d.eE+-]*)
      | (?P<keyword>true|false|null)
      | (?P<faint>[][{},:]+)""",
    re.VERBOSE,
)
_XML_TOKEN = re.compile(
    r"""(?P<faint><!--.*?(?:-->|$)|<\?.*?(?:\?>|$)|</?|/?>|=(?=["']))
      | (?P<text>(?:(?<=<)|(?<=</))[^\s<>/]+)
      | (?P<keyword>[\w:.-]+(?==["']))
      | (?P<string>(?<==)"[^"]*"|(?<==)'[^']*'|(?<=>)[^<]+)""",
    re.VERBOSE,
)
_CSV_TOKEN = re.compile(r'(?P<string>"[^"]*"?)|(?P<faint>[,;|])')
_TOKEN_BY_SYNTAX = {"xml": _XML_TOKEN, "csv": _CSV_TOKEN, "text": re.compile(r"(?P<text>.+)")}
_MAX_HIGHLIGHTED_LENGTH = 1000


def iter_tokens(line: str, syntax: str = "json") -> Iterator[tuple[int, int, str]]:
    """Yield the (start, end, color) of each token in a line. Any unknown `syntax` is JSON."""
    colors = theme.get_theme()
    for token in _TOKEN_BY_SYNTAX.get(syntax, _JSON_TOKEN).finditer(line, 0, _MAX_HIGHLIGHTED_LENGTH):
        yield token.start(), token.end(), getattr(colors, token.lastgroup or "text")


def get_utf16_length(text: str) -> int:
    """Return the length in UTF-16 code units, which Qt uses for text positions."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class CodeBox(QPlainTextEdit):
    """Highlights only the visible lines. QSyntaxHighlighter would process all the text, and stall the UI."""

    def __init__(self, name: str, *, editable: bool = False, highlighted: bool = True) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFont(theme.get_monospace_font())
        self.setReadOnly(not editable)
        self.setTabChangesFocus(True)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.document().setDocumentMargin(10)
        self._highlighted = highlighted
        self._syntax = "json"

    def set_syntax(self, syntax: str) -> None:
        self._syntax = syntax
        self.viewport().update()

    def show_text(self, text: str) -> None:
        """Replace the text, and keep the scroll offset."""
        if text != self.toPlainText():
            scroll_offset = self.verticalScrollBar().value()
            self.setPlainText(text)
            self.verticalScrollBar().setValue(scroll_offset)

    def highlight_lines(self, lines: range, color: str, *, scroll_into_view: bool = False) -> None:
        """Set the background of the 0-based `lines` to `color`, and clear earlier highlights."""
        selections = []
        for number in lines[:200]:
            selection = QTextEdit.ExtraSelection()
            selection.cursor = QTextCursor(self._get_block(number))
            selection.format.setBackground(QColor(color))
            selection.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            selections.append(selection)
        self.setExtraSelections(selections)
        if scroll_into_view and lines:
            self.verticalScrollBar().setValue(max(0, lines[0] - 2))

    def move_cursor_to(self, line: int, column: int) -> None:
        """Move the cursor to the 0-based `line` and `column`, and take the focus."""
        cursor = QTextCursor(block := self._get_block(line))
        cursor.setPosition(block.position() + get_utf16_length(block.text()[:column]))
        self.setTextCursor(cursor)
        self.centerCursor()
        self.setFocus()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            # In read-only text, Qt passes Copy to the window's menu, so claim it for the selection.
            if event.matches(QKeySequence.StandardKey.Copy) and self.textCursor().hasSelection():
                event.accept()
                return True
            # Qt claims Undo even with an empty undo stack, so pass it to the window.
            if event.matches(QKeySequence.StandardKey.Undo) and not self.document().isUndoAvailable():
                return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._highlighted:
            self._highlight_visible_blocks()
        super().paintEvent(event)

    def _get_block(self, number: int) -> QTextBlock:
        return self.document().findBlockByNumber(min(number, self.blockCount() - 1))

    def _highlight_visible_blocks(self) -> None:
        block = self.firstVisibleBlock()
        for _ in range(self.viewport().height() // self.fontMetrics().height() + 2):
            if not block.isValid():
                return
            line = block.text()[:_MAX_HIGHLIGHTED_LENGTH]
            content_hash = hash((line, self._syntax, theme.get_theme().text)) & 0x7FFFFFFF
            if block.userState() != content_hash:
                block.setUserState(content_hash)
                block.layout().setFormats(
                    [_make_format_range(line, *token) for token in iter_tokens(line, self._syntax)]
                )
            block = block.next()


def _make_format_range(line: str, start: int, end: int, color: str) -> QTextLayout.FormatRange:
    style = QTextCharFormat()
    style.setForeground(QColor(color))
    format_range = QTextLayout.FormatRange()
    format_range.start, format_range.length, format_range.format = (
        get_utf16_length(line[:start]),
        get_utf16_length(line[start:end]),
        style,
    )
    return format_range
