"""The list in the Columns tab. It paints only the visible rows, and reports each edit as a signal."""

from collections.abc import Callable
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QEvent, QItemSelection, QItemSelectionModel, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from splitwright.gui.widgets import theme
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.checkbox import (
    CHECKBOX_SIZE,
    CheckBox,
    get_only_link_rect,
    paint_checkbox,
    paint_only_link,
)
from splitwright.gui.widgets.grid import ROOT, Index
from splitwright.gui.widgets.header import PADDING, SINGLE_LINE_FLAGS
from splitwright.gui.widgets.text import format_tooltip
from splitwright.gui.widgets.text_style import get_text_style

Role = Qt.ItemDataRole
NAME, TYPE, SOURCE, FILLED, DISTINCT, EXAMPLE = range(6)
_TITLES = ("Name", "Type", "Source", "Filled", "Distinct", "Example")
_CHECKBOX_LEFT, _NAME_LEFT, _INDENT = 16, 40, 18
_FIXED_WIDTH_TEXTS = {TYPE: "Type   Detect", FILLED: "Filled ", DISTINCT: "Distinct "}
_WEIGHTS = {NAME: 9, SOURCE: 7, EXAMPLE: 5}
_MIN_SINGLE_LINE_WIDTH, _MIN_SOURCE_WIDTH = 540, 820
"""In a narrower view, the profile moves to a second line, and a source that differs from the name follows the name."""
_PROFILE_SECTIONS = (FILLED, DISTINCT, EXAMPLE)
_MIN_INLINE_SOURCE_WIDTH = 40


class ListedColumn(NamedTuple):
    texts: tuple[str, str, str, str, str, str]
    """In the order of the list's columns."""
    is_included: bool = True
    has_declared_type: bool = False
    filled_fraction: float | None = None
    example_color: str = "text"
    depth: int = 0


class _Model(QAbstractTableModel):
    """Serves the name's editor, tooltips and screen readers."""

    def __init__(self, view: "ColumnList") -> None:
        super().__init__(view)
        self._view = view
        self.row_count = 0

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.row_count

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        return _TITLES[section] if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() == NAME else flags

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role in (Role.DisplayRole, Role.EditRole, Role.ToolTipRole):
            texts = self._view.get_column(index.row()).texts
            if role != Role.ToolTipRole:
                return texts[index.column()]
            if index.column() != NAME:
                return format_tooltip(texts[index.column()])
            return format_tooltip(
                "\n".join(f"{title}: {text}" for title, text in zip(_TITLES, texts, strict=True) if text)
            )
        if role == Role.CheckStateRole and index.column() == NAME:
            return Qt.CheckState.Checked if self._view.get_column(index.row()).is_included else Qt.CheckState.Unchecked
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if role == Role.EditRole and value != self.data(index):
            self._view.rename_requested.emit(index.row(), value)
        return True

    def set_row_count(self, row_count: int) -> None:
        """Change the count at the end, since a reset would discard the selection and an open editor."""
        if row_count > self.row_count:
            self.beginInsertRows(ROOT, self.row_count, row_count - 1)
            self.row_count = row_count
            self.endInsertRows()
        elif row_count < self.row_count:
            self.beginRemoveRows(ROOT, row_count, self.row_count - 1)
            self.row_count = row_count
            self.endRemoveRows()


class _NameDelegate(QStyledItemDelegate):
    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        editor.setGeometry(option.rect.adjusted(_NAME_LEFT - 6, 1, 0, -2))


class _Header(QHeaderView):
    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        colors, font = theme.get_theme(), theme.get_small_font()
        painter.fillRect(rect, colors.panel)
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, QColor(colors.separator))
        painter.setFont(font)
        bold_font = painter.font()
        bold_font.setWeight(bold_font.Weight.DemiBold)
        painter.setFont(bold_font)
        painter.setPen(colors.muted)
        painter.drawText(_get_text_rect(rect, section), _get_alignment(section), _TITLES[section])


def _get_text_rect(cell: QRect, section: int) -> QRect:
    return cell.adjusted(_NAME_LEFT if section == NAME else PADDING // 2, 0, -PADDING, 0)


def _get_alignment(section: int) -> int:
    return SINGLE_LINE_FLAGS | Qt.AlignmentFlag.AlignRight if section in (FILLED, DISTINCT) else SINGLE_LINE_FLAGS


class ColumnList(QTableView):
    check_requested = Signal(list, bool)
    """The rows, and whether to include them."""
    only_requested = Signal(list)
    """The only rows to include."""
    rename_requested = Signal(int, str)
    move_requested = Signal(int)
    """The row before which the selected rows were dropped."""
    step_requested = Signal(int)
    """-1 or 1, to move the selected rows by one column."""
    menu_requested = Signal(QPoint)
    type_menu_requested = Signal(QPoint)

    def __init__(self, get_column: Callable[[int], ListedColumn]) -> None:
        super().__init__()
        self.get_column = get_column
        self._model = _Model(self)
        self._hovered_row = -1
        self._press_position: QPoint | None = None
        self._drop_row: int | None = None
        self.setAccessibleName("Columns")
        self.setAccessibleDescription(
            "Space checks a column, typing renames it, Alt+Down sets its type, and Ctrl+Up and Ctrl+Down move it."
        )
        self.setHorizontalHeader(header := _Header(Qt.Orientation.Horizontal, self))
        self.setModel(self._model)
        self.setItemDelegate(_NameDelegate(self))
        self._line_height = row_height = self.fontMetrics().height() + 12
        header.setFixedHeight(row_height)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(row_height)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.all_checkbox = CheckBox("Include all listed columns", header)
        self.all_checkbox.move(_CHECKBOX_LEFT - CheckBox.MARGIN, (row_height - self.all_checkbox.height()) // 2)
        self.detect_button = make_button("Detect", role="pill")
        self.detect_button.setParent(header)
        self.detect_button.setAccessibleName("Detect types")
        self.detect_button.setToolTip(
            "Convert each text column that has only numbers, booleans or ISO 8601 dates in the sample.\n"
            "For related tables, this applies to all of them."
        )
        header.sectionResized.connect(self._move_detect_button)

    @property
    def selected_rows(self) -> list[int]:
        blocks = self.selectionModel().selection().toList()
        return sorted({row for block in blocks for row in range(block.top(), block.bottom() + 1)})

    def show_rows(self, row_count: int) -> None:
        self._model.set_row_count(row_count)
        self.viewport().update()

    def select_rows(self, rows: list[int]) -> None:
        selection = QItemSelection()
        for row in rows:
            selection.select(self._model.index(row, NAME), self._model.index(row, EXAMPLE))
        self.setCurrentIndex(self._model.index(rows[0] if rows else -1, NAME))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def start_renaming(self) -> QWidget | None:
        """Open the editor of the current row's name, and return it."""
        index = self.currentIndex().siblingAtColumn(NAME)
        if not index.isValid():
            return None
        self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.edit(index)
        return self.indexWidget(index)

    def commit_open_editor(self) -> None:
        if editor := self.indexWidget(self.currentIndex()):
            self.commitData(editor)

    # Input.

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, modifiers, rows = event.key(), event.modifiers(), self.selected_rows
        has_control = bool(modifiers & Qt.KeyboardModifier.ControlModifier)
        if not rows or self.state() == QTableView.State.EditingState:
            super().keyPressEvent(event)
        elif key == Qt.Key.Key_Space:
            self._toggle_rows(rows)
        elif key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.check_requested.emit(rows, False)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F2):
            self.start_renaming()
        elif key == Qt.Key.Key_Down and modifiers & Qt.KeyboardModifier.AltModifier:
            self.type_menu_requested.emit(self._get_menu_position(TYPE))
        elif key in (Qt.Key.Key_Up, Qt.Key.Key_Down) and has_control:
            self.step_requested.emit(-1 if key == Qt.Key.Key_Up else 1)
        elif event.text().isprintable() and event.text() and not has_control and (editor := self.start_renaming()):
            QApplication.sendEvent(editor, event)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position, is_left = event.position().toPoint(), event.button() == Qt.MouseButton.LeftButton
        cell = self.indexAt(position)
        is_on_checkbox = cell.isValid() and position.x() < self._get_checkbox_rect(cell.row()).right() + 6
        is_on_link = cell.isValid() and self.get_only_rect(cell.row()).contains(position) and not event.modifiers()
        applies_to_selection = is_on_checkbox or is_on_link or cell.column() == TYPE
        is_selected = cell.row() in self.selected_rows and not event.modifiers()
        if not (is_left and is_selected and applies_to_selection):
            super().mousePressEvent(event)
        if not (is_left and cell.isValid()):
            return
        if is_on_checkbox:
            self.check_requested.emit(self.selected_rows, not self.get_column(cell.row()).is_included)
        elif is_on_link:
            self.only_requested.emit(self.selected_rows)
        elif cell.column() == TYPE and not event.modifiers():
            self.type_menu_requested.emit(self.viewport().mapToGlobal(self.visualRect(cell).bottomLeft()))
        elif not event.modifiers():
            self._press_position = position

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        cell = self.indexAt(position)
        if cell.column() == NAME and position.x() >= self._get_checkbox_rect(cell.row()).right() + 6:
            self.start_renaming()
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position, previous = event.position().toPoint(), (self._hovered_row, self._drop_row)
        self._hovered_row = self.rowAt(position.y())
        if self._press_position and abs(position.y() - self._press_position.y()) >= QApplication.startDragDistance():
            row = self.rowAt(max(position.y() + self.verticalHeader().defaultSectionSize() // 2, 0))
            self._drop_row = self._model.row_count if row < 0 else row
            if not self.viewport().rect().contains(position):
                self.scrollTo(self._model.index(row - (position.y() < 0), NAME))
        if previous != (self._hovered_row, self._drop_row):
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drop_row, was_pressed = self._drop_row, self._press_position is not None
        self._press_position = self._drop_row = None
        if drop_row is not None:
            self.move_requested.emit(drop_row)
            self.viewport().update()
        elif was_pressed:
            super().mouseReleaseEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered_row = -1
        self.viewport().update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        is_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        self.menu_requested.emit(event.globalPos() if is_mouse else self._get_menu_position(NAME))

    def _toggle_rows(self, rows: list[int]) -> None:
        self.check_requested.emit(rows, not all(self.get_column(row).is_included for row in rows))

    def _get_menu_position(self, section: int) -> QPoint:
        return self.viewport().mapToGlobal(self.visualRect(self.currentIndex().siblingAtColumn(section)).bottomLeft())

    # Layout and painting.

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.selectionModel().hasSelection():
            self.scrollTo(self.currentIndex())
        width = self.viewport().width()
        is_single_line = width >= _MIN_SINGLE_LINE_WIDTH
        shown = [
            NAME,
            TYPE,
            *([SOURCE] if width >= _MIN_SOURCE_WIDTH else ()),
            *(_PROFILE_SECTIONS if is_single_line else ()),
        ]
        profile_height = 0 if is_single_line else get_text_style(theme.get_small_font()).height
        self.verticalHeader().setDefaultSectionSize(self._line_height + profile_height)
        widths = {
            section: self.fontMetrics().horizontalAdvance(text) + PADDING + 6
            for section, text in _FIXED_WIDTH_TEXTS.items()
            if section in shown
        }
        unit = (width - sum(widths.values())) / sum(_WEIGHTS.get(section, 0) for section in shown)
        widths |= {section: int(unit * weight) for section, weight in _WEIGHTS.items() if section in shown}
        widths[NAME] += width - sum(widths.values())
        for section in range(len(_TITLES)):
            self.setColumnHidden(section, section not in shown)
            if section in shown:
                self.setColumnWidth(section, widths[section])

    def _move_detect_button(self) -> None:
        size = self.detect_button.sizeHint()
        right = self.columnViewportPosition(TYPE) + self.columnWidth(TYPE) - 4
        self.detect_button.setGeometry(
            QRect(QPoint(right - size.width(), (self._line_height - size.height()) // 2), size)
        )

    def get_only_rect(self, row: int) -> QRect:
        """Return the rectangle of the row's "Keep only" link. It is empty for a field of a nested object."""
        if self.get_column(row).depth:
            return QRect()
        left, top = self.columnViewportPosition(NAME), self.rowViewportPosition(row)
        return get_only_link_rect(QRect(left, top, self.columnWidth(NAME), self._line_height))

    def _get_checkbox_rect(self, row: int, column: ListedColumn | None = None) -> QRect:
        left = self.columnViewportPosition(NAME) + _CHECKBOX_LEFT + _INDENT * (column or self.get_column(row)).depth
        top = self.rowViewportPosition(row) + (self._line_height - CHECKBOX_SIZE) // 2
        return QRect(left, top, CHECKBOX_SIZE, CHECKBOX_SIZE)

    def paintEvent(self, event: QPaintEvent) -> None:
        first, last = self.rowAt(event.rect().top()), self.rowAt(event.rect().bottom())
        rows = range(first, self._model.row_count if last < 0 else last + 1) if first >= 0 else ()
        colors, selected, width = theme.get_theme(), {*self.selected_rows}, self.viewport().width()
        with QPainter(self.viewport()) as painter:
            for row in rows:
                rect = QRect(0, self.rowViewportPosition(row), width, self.rowHeight(row))
                if row in selected or row == self._hovered_row:
                    painter.fillRect(rect, colors.accent_background if row in selected else colors.hover)
                painter.fillRect(0, rect.bottom(), width, 1, QColor(colors.separator))
                line = QRect(0, rect.top(), width, self._line_height)
                self._paint_row(painter, row, line, is_active=row in (self._hovered_row, self.currentIndex().row()))
                if self.isColumnHidden(EXAMPLE):
                    self._paint_profile_line(painter, row, rect.adjusted(_NAME_LEFT, line.height() - 6, -PADDING, -5))
                if self.hasFocus() and row == self.currentIndex().row():
                    painter.fillRect(0, rect.top(), 2, rect.height(), QColor(colors.accent_text))
            if self._drop_row is not None:
                top = self.rowViewportPosition(0) + self._drop_row * self.rowHeight(0)
                painter.fillRect(0, top - 1, width, 2, QColor(colors.accent_text))

    def _paint_row(self, painter: QPainter, row: int, rect: QRect, *, is_active: bool) -> None:
        column, colors, style = self.get_column(row), theme.get_theme(), get_text_style(self.font())
        state = Qt.CheckState.Checked if column.is_included else Qt.CheckState.Unchecked
        paint_checkbox(painter, self._get_checkbox_rect(row, column), state)
        if row == self._hovered_row and column.is_included:  # The grip, which shows that the row can be dragged.
            for x, y in ((x, y) for x in (5, 9) for y in (-4, 0, 4)):
                painter.fillRect(x, rect.center().y() + y, 2, 2, QColor(colors.faint))
        color_by_section = {
            NAME: colors.text if column.is_included else colors.muted,
            TYPE: colors.accent_text if column.has_declared_type else colors.muted,
            SOURCE: colors.faint if column.texts[SOURCE] == column.texts[NAME] else colors.text,
            EXAMPLE: getattr(colors, column.example_color),
        }
        for section, text in enumerate(column.texts):
            if self.isColumnHidden(section):
                continue
            cell = QRect(self.columnViewportPosition(section), rect.top(), self.columnWidth(section), rect.height())
            area = _get_text_rect(cell, section).adjusted(_INDENT * column.depth if section == NAME else 0, 0, 0, 0)
            if section == NAME and row == self._hovered_row and (only_rect := self.get_only_rect(row)).isValid():
                paint_only_link(painter, only_rect)
                area.setRight(only_rect.left())
            color = (
                color_by_section.get(section, colors.muted) if column.is_included or section == NAME else colors.faint
            )
            if section == TYPE and is_active:
                left = min(area.left() + style.measure_width(text) + 4, area.right())
                theme.paint_icon(painter, "down", QRect(left, area.center().y() - 5, 12, 12), colors.muted)
            if section in (FILLED, DISTINCT):
                style.draw_elided(
                    painter, area.adjusted(area.width() - style.measure_width(text), 0, 1, 0), text, color
                )
            else:
                text = style.elide_path(text, area.width()) if section in (NAME, SOURCE) else text
                style.draw_elided(painter, area, text, color)
            if section == NAME and self.isColumnHidden(SOURCE) and column.texts[SOURCE] != column.texts[NAME]:
                self._paint_inline_source(painter, area.adjusted(style.measure_width(text) + 8, 0, 0, 0), column)
            if section == FILLED and column.filled_fraction is not None and column.filled_fraction < 1:
                bar = QRect(area.left(), area.bottom() - 4, area.width(), 2)
                painter.fillRect(bar, colors.border)
                bar.setWidth(round(bar.width() * column.filled_fraction))
                painter.fillRect(bar, colors.accent_text if column.is_included else colors.faint)

    def _paint_profile_line(self, painter: QPainter, row: int, area: QRect) -> None:
        column, colors, style = self.get_column(row), theme.get_theme(), get_text_style(theme.get_small_font())
        area.setLeft(area.left() + _INDENT * column.depth)
        painter.setFont(style.font)
        if column.texts[FILLED]:
            counts_text = f"{column.texts[FILLED]} filled · {column.texts[DISTINCT]} distinct"
            style.draw_elided(painter, area, counts_text, colors.muted if column.is_included else colors.faint)
            area.setLeft(area.left() + style.measure_width(counts_text) + PADDING)
        example_color = getattr(colors, column.example_color) if column.is_included else colors.faint
        style.draw_elided(painter, area, column.texts[EXAMPLE], example_color)
        painter.setFont(self.font())

    def _paint_inline_source(self, painter: QPainter, area: QRect, column: ListedColumn) -> None:
        if area.width() >= _MIN_INLINE_SOURCE_WIDTH:
            painter.setFont(theme.get_small_font())
            style = get_text_style(theme.get_small_font())
            source = style.elide_path(column.texts[SOURCE], area.width() - style.measure_width("← "))
            style.draw_elided(painter, area, f"← {source}", theme.get_theme().muted)
            painter.setFont(self.font())
