"""The diagram of related tables: a card for each table, with a line to its parent. It also selects the tables."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QEvent, QRect, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QApplication, QListWidget

from splitwright.core.editor.editing.tables import RelatedTable
from splitwright.core.naming import format_count
from splitwright.core.steps.tables.spec import PARENT, ROW
from splitwright.gui.drawer.inline_lists import reveal_current_row
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.checkbox import CHECKBOX_SIZE, get_only_link_rect, paint_checkbox, paint_only_link
from splitwright.gui.widgets.text import format_tooltip, to_single_line
from splitwright.gui.widgets.text_style import get_text_style

_INDENT, _MAX_INDENT_DEPTH, _LINK_LENGTH, _PADDING = 22, 5, 14, 7
_FOOT_LENGTH, _FOOT_SPREAD = 7, 4
"""The crow's foot marks the "many" end of a line."""


def _describe_table(table: RelatedTable) -> list[str]:
    if not table.is_included:
        return [table.title, "Kept as JSON in one cell"]
    row_count = [] if table.row_count is None else [format_count(table.row_count, "row")]
    return [table.name, *row_count, *(f"{PARENT} refers to {parent}.{ROW}" for parent in table.parent_names)]


def _has_checkbox(table: RelatedTable) -> bool:
    return bool(table.keys)


def _get_check_state(table: RelatedTable) -> Qt.CheckState:
    return Qt.CheckState.Checked if table.is_included else Qt.CheckState.Unchecked


class _Card(NamedTuple):
    """Everything that a card's pixmap depends on."""

    table: RelatedTable
    width: int
    height: int
    is_current: bool
    has_focus: bool
    is_hovered: bool
    colors: theme.Theme
    pixel_ratio: float


def _format_count(table: RelatedTable) -> str:
    return "" if table.row_count is None else f"{table.row_count:,}"


def _get_checkbox_rect(card_rect: QRect) -> QRect:
    return QRect(card_rect.left() + 5, card_rect.center().y() - CHECKBOX_SIZE // 2, CHECKBOX_SIZE, CHECKBOX_SIZE)


def _get_content_rect(card_rect: QRect, table: RelatedTable) -> QRect:
    """Return the part of the card between the checkbox and the row count."""
    count_width = get_text_style(theme.get_small_font()).measure_width(_format_count(table))
    left = 5 + CHECKBOX_SIZE + _PADDING - 1 if _has_checkbox(table) else _PADDING
    return card_rect.adjusted(left, 0, -count_width - 2 * _PADDING, 0)


@lru_cache(maxsize=64)  # An edit leaves most cards unchanged.
def _render_card(card: _Card) -> QPixmap:
    pixmap = QPixmap(QSize(card.width, card.height) * card.pixel_ratio)
    pixmap.setDevicePixelRatio(card.pixel_ratio)
    pixmap.fill(card.colors.panel)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        _paint_card(painter, card)
    return pixmap


def _paint_card(painter: QPainter, card: _Card) -> None:
    table, colors, rect = card.table, card.colors, QRect(0, 0, card.width, card.height)
    if table.is_included or card.is_current or card.is_hovered:
        painter.setPen(QPen(QColor(colors.accent_text if card.is_current else colors.border), 1 + 2 * card.has_focus))
        painter.setBrush(QColor(colors.accent_background if card.is_current and table.is_included else colors.field))
        painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
    if _has_checkbox(table):
        paint_checkbox(painter, _get_checkbox_rect(rect), _get_check_state(table))
    area, small_style = _get_content_rect(rect, table), get_text_style(theme.get_small_font())
    style = get_text_style(QApplication.font(), QFont.Weight.Normal if table.depth else QFont.Weight.DemiBold)
    painter.setFont(small_style.font)
    count_color = colors.accent_text if table.is_included else colors.muted
    small_style.draw_elided(painter, rect.adjusted(area.right() + _PADDING, 0, 0, 0), _format_count(table), count_color)
    key_text = f"FK {PARENT}" if table.depth else f"PK {ROW}"
    key_offset = area.width() - small_style.measure_width(key_text) - 2
    if card.is_hovered and _has_checkbox(table):
        paint_only_link(painter, only_rect := get_only_link_rect(area))
        area.setRight(only_rect.left())
    elif table.is_included and style.measure_width(to_single_line(table.title)) + _PADDING < key_offset:
        small_style.draw_elided(painter, area.adjusted(key_offset, 0, 0, 0), key_text, colors.muted)
    painter.setFont(style.font)
    style.draw_elided(painter, area, table.title, colors.text if table.is_included else colors.muted)


class TableDiagram(QListWidget):
    toggle_requested = Signal(object)
    only_requested = Signal(object)
    """Both carry a RelatedTable."""

    def __init__(self) -> None:
        super().__init__()
        self.tables: Sequence[RelatedTable] = ()
        self._hovered_row = -1
        self._row_height = self.fontMetrics().height() + 11
        self.setAccessibleName("Tables")
        self.setAccessibleDescription("The arrow keys preview a table, and Space includes it or leaves it out.")
        self.setObjectName("diagram")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)

    def show_tables(self, tables: Sequence[RelatedTable]) -> None:
        if tables == self.tables:
            return
        previous, self.tables = self.tables, tables
        with QSignalBlocker(self):
            while self.count() > len(tables):
                self.takeItem(self.count() - 1)
            self.addItems([""] * (len(tables) - self.count()))
            for row, table in enumerate(tables):
                if row >= len(previous) or table != previous[row]:  # The items serve tooltips and screen readers.
                    item, lines = self.item(row), _describe_table(table)
                    item.setText(", ".join(lines))
                    item.setToolTip(format_tooltip("\n".join(lines)))
                    item.setData(
                        Qt.ItemDataRole.CheckStateRole, _get_check_state(table) if _has_checkbox(table) else None
                    )
                    item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)  # Qt must not toggle it.
                    item.setSizeHint(QSize(1, self._row_height))
        self.setFixedHeight(len(tables) * self._row_height)
        self.executeDelayedItemsLayout()  # Qt's timer would lay out after the next paint, and cause a second one.
        self.viewport().update()

    def get_card_rect(self, row: int) -> QRect:
        left = _INDENT * min(self.tables[row].depth, _MAX_INDENT_DEPTH)
        top = row * self._row_height
        return QRect(left, top + 1, self.viewport().width() - left, self._row_height - 3)

    def get_checkbox_rect(self, row: int) -> QRect:
        return _get_checkbox_rect(self.get_card_rect(row))

    def get_only_rect(self, row: int) -> QRect:
        return get_only_link_rect(_get_content_rect(self.get_card_rect(row), self.tables[row]))

    # Input.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Space:
            previous_row = self.currentRow()
            super().keyPressEvent(event)
            if self.currentRow() != previous_row:
                reveal_current_row(self)
        elif self.currentRow() >= 0 and _has_checkbox(table := self.tables[self.currentRow()]):
            self.toggle_requested.emit(table)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        row = self.indexAt(position).row()
        if row < 0 or event.button() != Qt.MouseButton.LeftButton:
            return
        table = self.tables[row]
        if _has_checkbox(table) and self.get_checkbox_rect(row).adjusted(-5, -5, 4, 5).contains(position):
            self.toggle_requested.emit(table)
        elif _has_checkbox(table) and self.get_only_rect(row).contains(position):
            self.only_requested.emit(table)
        else:
            self.setCurrentRow(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (row := self.indexAt(event.position().toPoint()).row()) != self._hovered_row:
            self._hovered_row = row
            self.viewport().update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered_row = -1
        self.viewport().update()

    # Painting.

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, area, current_row = theme.get_theme(), event.rect(), self.currentRow()
        exposed_rows = range(len(self.tables))[area.top() // self._row_height : area.bottom() // self._row_height + 1]
        rects = {row: self.get_card_rect(row) for row in exposed_rows}
        with QPainter(self.viewport()) as painter:
            self._paint_links(painter, rects, QColor(colors.faint))
            for row, rect in rects.items():
                states = (row == current_row, row == current_row and self.hasFocus(), row == self._hovered_row)
                card = _Card(self.tables[row], rect.width(), rect.height(), *states, colors, self.devicePixelRatioF())
                painter.drawPixmap(rect.topLeft(), _render_card(card))

    def _paint_links(self, painter: QPainter, rects: dict[int, QRect], color: QColor) -> None:
        """`rects` has the cards in view. A vertical line can join two cards that are both out of view."""
        last_children = {table.parent_row: row for row, table in enumerate(self.tables) if table.is_included}
        for parent_row, row in last_children.items():
            if parent_row is not None:
                top, rect = self.get_card_rect(parent_row).bottom(), self.get_card_rect(row)
                painter.fillRect(rect.left() - _LINK_LENGTH, top + 1, 1, rect.center().y() - top, color)
        feet = QPainterPath()
        for row, rect in rects.items():
            if row and self.tables[row].is_included:
                x, y = rect.left(), rect.center().y()
                painter.fillRect(x - _LINK_LENGTH, y, _LINK_LENGTH, 1, color)
                feet.moveTo(x, y + 0.5 - _FOOT_SPREAD)
                feet.lineTo(x - _FOOT_LENGTH, y + 0.5)
                feet.lineTo(x, y + 0.5 + _FOOT_SPREAD)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.strokePath(feet, QPen(color, 1))
