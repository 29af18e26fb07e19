"""The column header of a grid. A shared prefix is painted once above its columns, and long titles wrap."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import groupby
from math import ceil

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QFont, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from splitwright.gui.widgets import theme
from splitwright.gui.widgets.scroll_area import replace_viewport
from splitwright.gui.widgets.text import to_single_line
from splitwright.gui.widgets.text_style import get_text_style

PADDING = 10
_WARNING_ICON_WIDTH = 18
_CHEVRON_WIDTH = 18
_GRIP_WIDTH = 4
_MAX_TITLE_WIDTH = 120
_MAX_LINE_LENGTH = 12
_NEARBY_COLUMN_COUNT = 4
_WORD_START = re.compile(r"(?<=[_\-. /])(?=.)|(?<=[a-z])(?=[A-Z])")
SINGLE_LINE_FLAGS = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


def split_prefix(name: str) -> tuple[str, str]:
    """Split `name` at its last dot: "order.buyer.city" gives ("order.buyer", "city"), and "id" gives ("", "id")."""
    prefix, _, title = name.rpartition(".")
    return (prefix, title) if prefix and title else ("", name)


@lru_cache(maxsize=256)
def _wrap_title(title: str) -> Sequence[str]:
    """Wrap a long `title` at the word boundary nearest its middle: "billing_address" gives ["billing_", "address"]."""
    breaks = [found.start() for found in _WORD_START.finditer(title)] if len(title) > _MAX_LINE_LENGTH else []
    offset = min(breaks, key=lambda offset: abs(2 * offset - len(title)), default=0)
    return [title[:offset], title[offset:]] if offset else [title]


class ColumnHeader(QHeaderView):
    menu_requested = Signal(int, QPoint)
    """The column and the global position for a context menu."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        replace_viewport(self)
        self.names: Sequence[str] = ()
        self.flagged: Collection[str] = ()
        self.has_menus = False
        self.compact_names: Collection[str] = ()
        """The columns whose width has no room reserved for the menu's chevron."""
        self.is_selecting = False
        """True while a click on the header is being handled."""
        self._hovered_column = -1
        self._prefix_height = 0
        """The height of the prefix row, or 0 if no column has a prefix."""
        self._line_count = 1
        self._style = get_text_style(theme.get_small_font(), QFont.Weight.DemiBold)
        self._prefix_style = get_text_style(theme.get_small_font())
        self.setSectionsClickable(True)
        self.setMouseTracking(True)

    def show_names(self, names: Sequence[str], flagged: Collection[str]) -> None:
        self.names, self.flagged = names, flagged
        self._prefix_height = (
            self._style.height + 6 if any(split_prefix(name)[0] for name in names if "." in name) else 0
        )
        # A dot within a name's last characters starts a short title. Testing that is faster than splitting the name.
        long_names = (
            name
            for name in names
            if len(name) > _MAX_LINE_LENGTH and ("." not in name[-_MAX_LINE_LENGTH:] or name[-1] == ".")
        )
        self._line_count = 2 if any(len(split_prefix(name)[1]) > _MAX_LINE_LENGTH for name in long_names) else 1

    def get_minimum_width(self, column: int) -> int:
        """Return the width that fits the title of `column` and its share of the prefix's last key."""
        name = self.names[column]
        prefix, title = split_prefix(name)
        text_width = min(max(map(self._style.measure_width, _wrap_title(to_single_line(title)))), _MAX_TITLE_WIDTH)
        outer, key = split_prefix(prefix)
        prefix_width = min(self.get_prefix_width(f"…{key}" if outer else key), 2 * _MAX_TITLE_WIDTH)
        width = self._add_margins(name, text_width)
        return max(width, ceil(prefix_width / self._count_prefix_columns(column))) if prefix_width > width else width

    def get_title_width(self, column: int) -> int:
        """Return the width that fits the title of `column` on one line."""
        name = self.names[column]
        return self._add_margins(name, self._style.measure_width(to_single_line(split_prefix(name)[1])))

    def _add_margins(self, name: str, text_width: int) -> int:
        return (
            PADDING
            + (_WARNING_ICON_WIDTH if name in self.flagged else 0)
            + text_width
            + 2
            + self._get_right_margin(name)
        )

    def get_prefix_width(self, prefix: str) -> int:
        return self._prefix_style.measure_width(to_single_line(prefix)) + PADDING + _GRIP_WIDTH

    def _count_prefix_columns(self, column: int) -> int:
        """Return the number of adjacent columns that share the prefix of `column`, including itself."""
        nearby_columns = range(
            max(column - _NEARBY_COLUMN_COUNT, 0), min(column + _NEARBY_COLUMN_COUNT + 1, len(self.names))
        )
        return next(len(columns) for _, columns in self.group_by_prefix(nearby_columns) if column in columns)

    def group_by_prefix(self, columns: range) -> list[tuple[str, list[int]]]:
        names = self.names
        groups = groupby(columns, lambda column: split_prefix(names[column])[0])
        return [(prefix, [*group]) for prefix, group in groups]

    def _get_right_margin(self, name: str) -> int:
        return _GRIP_WIDTH + (_CHEVRON_WIDTH if self.has_menus and name not in self.compact_names else 0)

    def get_visible_columns(self) -> range:
        first, last = self.logicalIndexAt(0), self.logicalIndexAt(self.viewport().width() - 1)
        return range(first, len(self.names) if last < 0 else last + 1) if first >= 0 else range(0)

    def get_visible_prefixes(self) -> list[tuple[str, list[int]]]:
        return self.group_by_prefix(self.get_visible_columns())

    def get_chevron_rect(self, column: int) -> QRect:
        right = min(self.sectionViewportPosition(column) + self.sectionSize(column), self.viewport().width())
        return QRect(
            right - _CHEVRON_WIDTH - _GRIP_WIDTH,
            self._prefix_height,
            _CHEVRON_WIDTH,
            self.height() - self._prefix_height - 1,
        )

    def request_menu(self, column: int) -> None:
        corner = QPoint(max(self.sectionViewportPosition(column), 0), self.height())
        self.menu_requested.emit(column, self.mapToGlobal(corner))

    def sizeHint(self) -> QSize:
        return QSize(
            40, self._prefix_height + self._line_count * self._style.height + (10 if self._prefix_height else 16)
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._set_hovered_column(self.logicalIndexAt(event.position().toPoint()))
        super().mouseMoveEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._set_hovered_column(-1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        column = self.logicalIndexAt(position)
        is_plain_click = event.button() == Qt.MouseButton.LeftButton and not event.modifiers()
        if self.has_menus and is_plain_click and column >= 0 and self.get_chevron_rect(column).contains(position):
            self.request_menu(column)
        else:
            self.is_selecting = True
            super().mousePressEvent(event)
            self.is_selecting = False

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if (column := self.logicalIndexAt(event.pos())) >= 0:
            self.menu_requested.emit(column, event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.get_theme().panel)
            painter.setFont(self._style.font)
            for column in self.get_visible_columns():
                self._paint_title(painter, column)
            for prefix, columns in self.get_visible_prefixes():
                if prefix:
                    self._paint_prefix(painter, prefix, columns)
            painter.fillRect(0, self.height() - 1, self.width(), 1, QColor(theme.get_theme().separator))

    def _set_hovered_column(self, column: int) -> None:
        if self.has_menus and column != self._hovered_column:
            self._hovered_column = column
            self.viewport().update()

    def _paint_title(self, painter: QPainter, column: int) -> None:
        colors, name = theme.get_theme(), self.names[column]
        left, width = self.sectionViewportPosition(column), self.sectionSize(column)
        rect = QRect(left, self._prefix_height, width, self.height() - self._prefix_height - 1)
        flagged, hovered = name in self.flagged, column == self._hovered_column
        background = colors.hover if hovered else colors.panel
        if flagged or hovered:
            painter.fillRect(rect, colors.error_background if flagged else background)
        text_rect = rect.adjusted(PADDING, 0, -self._get_right_margin(name), 0)
        if flagged:
            theme.paint_icon(
                painter, "warning", QRect(text_rect.left(), text_rect.center().y() - 7, 14, 14), colors.error
            )
            text_rect.adjust(_WARNING_ICON_WIDTH, 0, 0, 0)
        title, height = to_single_line(split_prefix(name)[1]), self._style.height
        lines = [title] if self._style.measure_width(title) <= text_rect.width() else _wrap_title(title)
        painter.setPen(colors.error if flagged else colors.muted)
        top = text_rect.top() + (text_rect.height() - len(lines) * height) // 2
        for number, line in enumerate(lines):
            static_text = self._style.get_static_text(line, text_rect.width(), Qt.TextElideMode.ElideMiddle)
            painter.drawStaticText(text_rect.left(), top + number * height, static_text)
        if hovered:
            painter.fillRect(chevron := self.get_chevron_rect(column), background)
            theme.paint_icon(painter, "down", QRect(chevron.center() - QPoint(6, 6), QSize(14, 14)), colors.text)

    def _paint_prefix(self, painter: QPainter, prefix: str, columns: Sequence[int]) -> None:
        """Paint `prefix` above `columns`, pinned to the viewport's left edge while any of them is visible."""
        left = max(self.sectionViewportPosition(columns[0]), 0) + PADDING
        right = (
            min(self.sectionViewportPosition(columns[-1]) + self.sectionSize(columns[-1]), self.width()) - _GRIP_WIDTH
        )
        if right > left:
            painter.setFont(theme.get_small_font())
            painter.setPen(theme.get_theme().accent_text)
            elided = self._prefix_style.elide_path(prefix, right - left)
            painter.drawText(QRect(left, 2, right - left, self._prefix_height - 3), SINGLE_LINE_FLAGS, elided)
            painter.fillRect(left, self._prefix_height - 1, right - left, 1, QColor(theme.get_theme().accent_soft))
