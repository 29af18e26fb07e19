"""A read-only table that paints only the visible cells, with one Python call per cell."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from splitwright.gui.widgets import theme
from splitwright.gui.widgets.header import PADDING, ColumnHeader
from splitwright.gui.widgets.scroll_area import replace_viewport
from splitwright.gui.widgets.text import format_tooltip, to_single_line
from splitwright.gui.widgets.text_style import get_text_style

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
_MAX_COLUMN_WIDTH = 260
_MAX_STRETCHED_COLUMNS = 200
"""More columns fill any view. With a stretched column, Qt would visit them all after each resize."""
_MIN_SECTION_SIZE = 20
"""Without an explicit minimum, Qt computes one from the style sheet for each section in each layout."""
_MEASURED_ROWS = 20
_ROW_LABEL_MARGIN = 6
_MATCH_CONTEXT_LENGTH = 4
_MAX_VISIBLE_LENGTH = 500


class Cell(NamedTuple):
    text: str
    color: str = "text"
    """The name of a `Theme` color."""


class ScrollTarget(NamedTuple):
    """`column` becomes the first visible column, unless it starts within the first `max_fraction` of the view."""

    column: int
    max_fraction: float = 1


class _GridModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.headers: Sequence[str] = ()
        self.row_count = 0
        self.get_cell: Callable[[int, int], Cell] = lambda _row, _column: Cell("")
        self.get_row_label: Callable[[int], str] = lambda row: str(row + 1)

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.row_count

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.headers)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole) and index.isValid():
            text = self.get_cell(index.row(), index.column()).text
            return format_tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else text[:1000]
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole and orientation == Qt.Orientation.Horizontal:
            return format_tooltip(self.headers[section])
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return self.headers[section] if orientation == Qt.Orientation.Horizontal else self.get_row_label(section)


class _RowHeader(QHeaderView):
    def __init__(self, model: _GridModel, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent)
        replace_viewport(self)
        self._model = model
        self.setSectionsClickable(True)

    def sizeHint(self) -> QSize:
        last_label = self._model.get_row_label(self._model.row_count - 1) if self._model.row_count else ""
        digits = "0" * max(4, len(str(self._model.row_count)), len(last_label))
        style = get_text_style(self.font())
        return QSize(style.measure_width(digits) + PADDING, style.height + 16)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, style, area = theme.get_theme(), get_text_style(theme.get_small_font()), event.rect()
        first, last = self.logicalIndexAt(area.top()), self.logicalIndexAt(area.bottom())
        width, height, separator = self.width(), self.defaultSectionSize(), QColor(colors.separator)
        rows, get_row_label = _get_visible_range(first, last, self._model.row_count), self._model.get_row_label
        first_top = self.sectionViewportPosition(rows.start)
        with QPainter(self.viewport()) as painter:
            painter.setFont(style.font)
            painter.setPen(colors.faint)
            for row in rows:
                top, label = first_top + (row - rows.start) * height, get_row_label(row)
                left = width - _ROW_LABEL_MARGIN - style.measure_width(label)
                painter.drawStaticText(left, top + (height - style.height) // 2, style.get_static_text(label, width))
                painter.fillRect(0, top + height - 1, width, 1, separator)
            if rows:
                painter.fillRect(width - 1, first_top, 1, len(rows) * height, separator)


class Grid(QTableView):
    row_selected = Signal(int)
    menu_requested = Signal(int, int, QPoint)
    """The row, the column and the global position for a context menu."""
    view_moved = Signal()
    """The range of visible columns may have changed."""

    def __init__(self, name: str) -> None:
        super().__init__()
        replace_viewport(self)
        self.setAccessibleName(name)
        self.path_columns: Collection[int] = ()
        """The indices of the columns that hold paths, which are elided at the start."""
        self._search_pattern: re.Pattern[str] | None = None
        self._measured_widths: dict[int, int] = {}
        """The content width of each column that has been visible, by index."""
        self._full_widths: dict[int, int] = {}
        """The width at which nothing in a measured column is elided."""
        self._assigned_widths: dict[int, int] = {}
        """The width that each column was last given. A column with another width was resized by the user."""
        self._has_unapplied_widths = False
        self._model = _GridModel(self)
        self.header = ColumnHeader(self)
        self.setHorizontalHeader(self.header)
        self.setVerticalHeader(_RowHeader(self._model, self))
        self.setModel(self._model)
        for header in (self.header, self.verticalHeader()):
            header.setMinimumSectionSize(_MIN_SECTION_SIZE)
        self.header.setDefaultSectionSize(130)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.selectionModel().currentRowChanged.connect(self._emit_row_selected)
        self.horizontalScrollBar().valueChanged.connect(self._fit_visible_columns)

    @property
    def headers(self) -> Sequence[str]:
        return self._model.headers

    def show_cells(
        self,
        headers: Sequence[str],
        row_count: int,
        get_cell: Callable[[int, int], Cell],
        flagged: Collection[str] = (),
        scroll_target: ScrollTarget | None = None,
    ) -> None:
        """Set the table's content. `get_cell` takes (row, column), and `flagged` names columns with a warning icon."""
        same_columns = headers == self._model.headers and flagged == self.header.flagged
        self._model.get_cell = get_cell
        # Appending keeps the scroll offset and the selection.
        if same_columns and row_count > self._model.row_count > 0:
            self._model.beginInsertRows(ROOT, self._model.row_count, row_count - 1)
            self._model.row_count = row_count
            self._model.endInsertRows()
        elif not same_columns or row_count != self._model.row_count:
            self._model.beginResetModel()
            self._model.headers, self._model.row_count = headers, row_count
            self.header.show_names(headers, flagged)
            self.header.setStretchLastSection(len(headers) <= _MAX_STRETCHED_COLUMNS)
            self._model.endResetModel()
            self._measured_widths.clear()
            self._fit_columns_from(0 if scroll_target else max(self.columnAt(0), 0))
            self._distribute_spare_width()
            if scroll_target and self._needs_scrolling(*scroll_target):  # Measure all columns before the one layout.
                self._fit_columns_from(scroll_target.column)
            self._has_unapplied_widths = False
            self.executeDelayedItemsLayout()  # Qt's timer would do so after the next paint, and cause a second one.
        if scroll_target:
            self._scroll_to_column(*scroll_target)
        self._fit_visible_columns()
        self.viewport().update()

    def can_abbreviate(self, column: int) -> bool:
        """Return whether `abbreviate_text` applies to the cells of `column`."""
        return False

    def abbreviate_text(self, column: int, text: str, extra_digit_count: int = 0) -> str:
        """Return the text to paint for a cell that is too narrow for `text`. Its tooltip has the whole text.

        The result may be `extra_digit_count` digits wider than the shortest abbreviation.
        """
        return text

    def set_search_text(self, text: str) -> None:
        """Elide each cell so that its first match of `text` stays visible. An empty `text` ends the search."""
        self._search_pattern = re.compile(re.escape(text), re.IGNORECASE) if text else None
        self.viewport().update()

    def elide_before_match(self, text: str, width: int) -> str:
        """Return `text` without its start if the search match would otherwise end beyond `width` pixels."""
        match = self._search_pattern and self._search_pattern.search(text)
        if not match or match.start() <= _MATCH_CONTEXT_LENGTH:
            return text
        head = to_single_line(text[: min(match.end(), _MAX_VISIBLE_LENGTH)]) + "…" * (match.end() < len(text))
        if get_text_style(self.font()).measure_width(head) <= width:
            return text
        return "…" + text[match.start() - _MATCH_CONTEXT_LENGTH :]

    def find_longest_texts(self, column: int) -> list[str]:
        """Return a few texts of `column` that determine its width."""
        texts = [self._model.get_cell(row, column).text for row in range(min(self._model.row_count, _MEASURED_ROWS))]
        return sorted(texts, key=len)[-3:]

    def set_row_labeler(self, get_row_label: Callable[[int], str]) -> None:
        self._model.get_row_label = get_row_label
        if self.verticalHeader().sizeHint().width() != self.verticalHeader().width():
            self.updateGeometries()
        self.verticalHeader().viewport().update()

    def get_selected_cells(self) -> list[list[Cell]]:
        rows: dict[int, dict[int, Cell]] = {}
        for block in self.selectionModel().selection().toList():
            for row in range(block.top(), block.bottom() + 1):
                columns = range(block.left(), block.right() + 1)
                rows.setdefault(row, {}).update({column: self._model.get_cell(row, column) for column in columns})
        return [[cell for _, cell in sorted(cells.items())] for _, cells in sorted(rows.items())]

    def _needs_scrolling(self, column: int, max_fraction: float) -> bool:
        view_width = self.viewport().width()
        return column > 0 and self.header.sectionPosition(column) > min(view_width * max_fraction, view_width - 100)

    def _scroll_to_column(self, column: int, max_fraction: float) -> None:
        self._fit_columns_from(0)
        if hidden := self._needs_scrolling(column, max_fraction):
            self._fit_columns_from(column)
        self._apply_widths()
        bar = self.horizontalScrollBar()
        bar.setValue(self.header.sectionPosition(column) if hidden else 0)
        if (first_column := self.columnAt(0)) >= 0 and self.columnViewportPosition(first_column) < 0:
            # At the maximum offset the first column is clipped. Widen the last column, to scroll past the clipped one.
            edge, last = self.header.sectionPosition(first_column + 1), len(self.headers) - 1
            self.setColumnWidth(last, self.columnWidth(last) + edge - bar.value())
            self.updateGeometries()
            bar.setValue(edge)

    def select_cell(self, row: int, column: int) -> None:
        for nearby_column in range(max(column - 16, 0), column + 1):
            self._fit_column(nearby_column)
        self._apply_widths()
        self.setCurrentIndex(self._model.index(row, column))
        self.scrollTo(self._model.index(row, column))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() != QContextMenuEvent.Reason.Mouse:
            self._request_current_cell_menu()
        elif (cell := self.indexAt(event.pos())).isValid():
            self.menu_requested.emit(cell.row(), cell.column(), event.globalPos())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Emit `row_selected` for a click on the current row too, since a header click makes a row current silently."""
        cell = self.indexAt(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and cell.row() == self.currentIndex().row():
            self._emit_row_selected(cell)
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self._request_current_cell_menu()
        else:
            super().keyPressEvent(event)

    def _request_current_cell_menu(self) -> None:
        if (cell := self.currentIndex()).isValid():
            self.scrollTo(cell)
            self.menu_requested.emit(
                cell.row(), cell.column(), self.viewport().mapToGlobal(self.visualRect(cell).bottomLeft())
            )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_visible_columns()
            self._distribute_spare_width()
            self._apply_widths()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (self._model.row_count and self._model.headers):
            return
        colors, style, area = theme.get_theme(), get_text_style(self.font()), event.rect()
        height = self.verticalHeader().defaultSectionSize()
        rows = _get_visible_range(self.rowAt(area.top()), self.rowAt(area.bottom()), self._model.row_count)
        columns = _get_visible_range(self.columnAt(area.left()), self.columnAt(area.right()), len(self._model.headers))
        spans = [
            (column, self.columnViewportPosition(column) + PADDING, self.columnWidth(column) - PADDING - 4)
            for column in columns
        ]
        # Reading an attribute of a QObject is slow, so the loop over the cells reads none.
        abbreviate_text, path_columns, search_pattern = self.abbreviate_text, self.path_columns, self._search_pattern
        abbreviated_columns = {column for column in columns if self.can_abbreviate(column)}
        separator, get_cell, pen_color = QColor(colors.separator), self._model.get_cell, None
        with QPainter(self.viewport()) as painter:
            for block in self.selectionModel().selection().toList():
                rect = self.visualRect(block.topLeft()).united(self.visualRect(block.bottomRight()))
                painter.fillRect(rect, colors.accent_background)
            first_top, draw_static_text = self.rowViewportPosition(rows.start), painter.drawStaticText
            for row in rows:
                top = first_top + (row - rows.start) * height
                text_top = top + (height - style.height) // 2
                painter.fillRect(area.left(), top + height - 1, area.width(), 1, separator)
                for column, left, width in spans:
                    text, color = get_cell(row, column)
                    if not text:
                        continue
                    short_text = abbreviate_text(column, text) if column in abbreviated_columns else text
                    if short_text != text and style.measure_width(text) > width:
                        spare_width = max(width - style.measure_width(short_text) - 1, 0)
                        text = abbreviate_text(column, text, spare_width // (style.measure_width("0") + 1))
                    if search_pattern:
                        text = self.elide_before_match(text, width)
                    if column in path_columns:
                        text = style.elide_path(text, width)
                    if color != pen_color:
                        painter.setPen(getattr(colors, pen_color := color))
                    draw_static_text(left, text_top, style.get_static_text(text, width))
            if self.hasFocus() and self.currentIndex().isValid():
                painter.setPen(colors.accent_text)
                painter.drawRect(self.visualRect(self.currentIndex()).adjusted(0, 0, -1, -1))

    def _emit_row_selected(self, current: QModelIndex) -> None:
        if current.isValid() and not self.header.is_selecting:
            self.row_selected.emit(current.row())

    def _fit_visible_columns(self) -> None:
        """Measure columns as they become visible, so that the cost does not grow with the column count."""
        column = max(self.columnAt(0), 0)
        self._fit_columns_from(column, self.columnViewportPosition(column))
        self._apply_widths()
        self.header.viewport().update()
        self.view_moved.emit()

    def _fit_columns_from(self, first: int, left: int = 0) -> None:
        """Measure the columns that fill the view if `first` starts at x=`left`, or else the last ones that fill it."""
        view_width = self.viewport().width()
        for column in chain(range(first, len(self.headers)), reversed(range(min(first, len(self.headers))))):
            if left >= view_width:
                break
            self._fit_column(column)
            left += self.columnWidth(column)

    def _apply_widths(self) -> None:
        if self._has_unapplied_widths:
            self._has_unapplied_widths = False
            self.updateGeometries()
            self.viewport().update()

    def _fit_column(self, column: int) -> None:
        """Measure and resize `column`, once. The caller must then call `_apply_widths`."""
        if column in self._measured_widths or column >= len(self.headers):
            return
        texts = self.find_longest_texts(column)
        short_texts = [self.abbreviate_text(column, text) for text in texts] if self.can_abbreviate(column) else texts
        cell_width = self._measure_cell_width(texts)
        short_width = cell_width if short_texts == texts else self._measure_cell_width(short_texts)
        width = max(min(short_width, _MAX_COLUMN_WIDTH + 2 * PADDING), self.header.get_minimum_width(column))
        self._measured_widths[column] = width
        self._full_widths[column] = max(width, cell_width, self.header.get_title_width(column))
        self._assign_width(column, width)

    def _measure_cell_width(self, texts: Sequence[str]) -> int:
        return max([36, *map(get_text_style(self.font()).measure_width, map(to_single_line, texts))]) + 2 * PADDING

    def _assign_width(self, column: int, width: int) -> None:
        self._assigned_widths[column] = width
        if width != self.columnWidth(column):
            self._has_unapplied_widths = True
            with QSignalBlocker(self.header):  # The resize signal would start a timer that repaints the table again.
                self.setColumnWidth(column, width)

    def _distribute_spare_width(self) -> None:
        """Give unused width to the columns with an elided text, title or prefix, starting with the smallest need."""
        last = len(self.headers) - 1
        if last < 0 or len(self._measured_widths) <= last:
            return
        resized = {
            column: width
            for column in range(last)
            if (width := self.columnWidth(column)) != self._assigned_widths[column]
        }
        widths, full_widths = self._measured_widths | resized, self._full_widths | resized
        for prefix, columns in self.header.group_by_prefix(range(last + 1)):
            if prefix and columns[-1] not in resized:
                missing_width = self.header.get_prefix_width(prefix) - sum(full_widths[column] for column in columns)
                full_widths[columns[-1]] += max(missing_width, 0)
        spare_width = max(self.viewport().width() - sum(widths.values()), 0)
        by_need = sorted(widths.keys() - resized, key=lambda column: full_widths[column] - widths[column])
        for index, column in enumerate(by_need):
            extra_width = min(full_widths[column] - widths[column], spare_width // (len(by_need) - index))
            spare_width -= extra_width
            if widths[column] + extra_width != self._assigned_widths[column]:
                self._assign_width(column, widths[column] + extra_width)


def _get_visible_range(first: int, last: int, count: int) -> range:
    """Return the range from `first` to `last` inclusive. Qt passes -1 for a position past the last section."""
    return range(first, count if last < 0 else last + 1) if first >= 0 else range(0)
