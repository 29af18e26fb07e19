"""Measures and paints single-line text in one font, with caches.

Text layout is most of a repaint's cost, and an edit leaves most texts unchanged.
"""

from functools import cache, lru_cache, partial

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QStaticText

from splitwright.gui.widgets.text import elide_path, to_single_line

_CACHE_SIZE = 2048
_MAX_CACHED_LENGTH = 500


class TextStyle:
    """A font and its cached metrics. Use `get_text_style`, so that widgets share the caches."""

    def __init__(self, font: QFont) -> None:
        self.font = font
        self.metrics = QFontMetrics(font)
        self.height = self.metrics.height()
        # Wrapping a Qt method directly would read its docstring, for which PySide6 loads all its signatures.
        self._measure_width = lru_cache(_CACHE_SIZE)(lambda text: self.metrics.horizontalAdvance(text))
        self._elide_path = lru_cache(_CACHE_SIZE)(partial(elide_path, metrics=self.metrics))
        self._lay_out = lru_cache(_CACHE_SIZE)(self._lay_out_elided)

    def measure_width(self, text: str) -> int:
        return self._measure_width(text) if len(text) <= _MAX_CACHED_LENGTH else self.metrics.horizontalAdvance(text)

    def elide_path(self, path: str, width: int) -> str:
        return self._elide_path(width, path[-_MAX_CACHED_LENGTH:])

    def get_static_text(self, text: str, width: int, mode: Qt.TextElideMode | None = None) -> QStaticText:
        """Return `text` laid out on one line, and elided to `width` pixels. The default `mode` elides its end."""
        return self._lay_out(text[:_MAX_CACHED_LENGTH], width, mode)

    def draw_elided(self, painter: QPainter, rect: QRect, text: str, color: str) -> None:
        """Paint `text` left-aligned and vertically centered in `rect`. The font of `painter` must be `font`."""
        if text:
            painter.setPen(color)
            top = rect.top() + (rect.height() - self.height) // 2
            painter.drawStaticText(rect.left(), top, self.get_static_text(text, rect.width()))

    def _lay_out_elided(self, text: str, width: int, mode: Qt.TextElideMode | None) -> QStaticText:
        mode = Qt.TextElideMode.ElideRight if mode is None else mode
        return create_static_text(self.metrics.elidedText(to_single_line(text), mode, width))


def create_static_text(text: str) -> QStaticText:
    """Return `text` as plain text whose layout is computed on its first paint, and then reused."""
    static_text = QStaticText(text)
    static_text.setTextFormat(Qt.TextFormat.PlainText)
    return static_text


@cache
def get_text_style(font: QFont, weight: QFont.Weight | None = None) -> TextStyle:
    """Return the shared style of `font`, with `weight` if it is given."""
    font = QFont(font)
    if weight is not None:
        font.setWeight(weight)
    return TextStyle(font)
