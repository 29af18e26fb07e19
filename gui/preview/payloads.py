"""The outputs as cards of highlighted JSON."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QStaticText
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from splitwright.core.editor.editing import format_size
from splitwright.gui.model.snapshots import Payload
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.grid import ROOT, Index
from splitwright.gui.widgets.text_style import create_static_text, get_text_style

_MARGIN = 14
_HEADER_HEIGHT = 30
_FOLDED_LINES = 16


class _PayloadModel(QAbstractListModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.payloads: Sequence[Payload] = ()
        self.noun = ""
        self.unfolded: set[int] = set()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.payloads)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole) and index.isValid():
            return f"{self.get_title(index.row())}, {format_size(self.payloads[index.row()].size)}"
        return None

    def is_folded(self, row: int) -> bool:
        """Return whether the payload at `row` is collapsed. Long ones start so, to keep the next one visible."""
        return len(self.payloads) > 1 and row not in self.unfolded and self.payloads[row].line_count > _FOLDED_LINES + 4

    def count_lines(self, row: int) -> int:
        return _FOLDED_LINES + 1 if self.is_folded(row) else self.payloads[row].line_count

    def get_lines(self, row: int) -> list[str]:
        lines = self.payloads[row].lines
        return [*lines[:_FOLDED_LINES], "… click to see more"] if self.is_folded(row) else lines

    def get_title(self, row: int) -> str:
        return f"{self.noun.capitalize()} {row + 1}"


class _PayloadDelegate(QStyledItemDelegate):
    def __init__(self, view: QListView, model: _PayloadModel) -> None:
        super().__init__(view)
        self._view = view
        self._model = model
        self._line_height = get_text_style(theme.get_monospace_font()).height + 1

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, _MARGIN + _HEADER_HEIGHT + 12 + self._line_height * self._model.count_lines(index.row()))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colors, payload = theme.get_theme(), self._model.payloads[index.row()]
        card = option.rect.adjusted(_MARGIN, _MARGIN - 4, -_MARGIN, -4)
        selected = self._view.selectionModel().isSelected(index)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(colors.accent_text if selected else colors.separator)
        painter.setBrush(QColor(colors.panel))
        painter.drawRoundedRect(QRectF(card).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        header_rect = QRect(card.left() + 12, card.top(), card.width() - 24, _HEADER_HEIGHT)
        painter.fillRect(card.left() + 1, header_rect.bottom(), card.width() - 2, 1, QColor(colors.separator))
        painter.setFont(theme.get_small_font())
        painter.setPen(colors.accent_text if selected else colors.text)
        painter.drawText(header_rect, Qt.AlignmentFlag.AlignVCenter, self._model.get_title(index.row()))
        painter.setPen(colors.muted)
        painter.drawText(
            header_rect, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, format_size(payload.size)
        )
        painter.setFont(theme.get_monospace_font())
        top, lines = header_rect.bottom() + 6, self._model.get_lines(index.row())
        visible_lines = range(
            max(0, -top // self._line_height), (self._view.viewport().height() - top) // self._line_height + 1
        )
        left, width = header_rect.left(), header_rect.width()
        for number in range(len(lines))[visible_lines.start : max(0, visible_lines.stop)]:
            for offset, color, static_text in _lay_out_line(lines[number], width, colors):
                painter.setPen(color)
                painter.drawStaticText(left + offset, top + number * self._line_height, static_text)
        painter.restore()


@lru_cache(maxsize=512)
def _lay_out_line(line: str, width: int, colors: theme.Theme) -> list[tuple[int, str, QStaticText]]:
    """Elide `line` to `width` pixels, and return the x offset, the color and the layout of each token."""
    from splitwright.gui.widgets.code import iter_tokens  # Not needed for the first paint.

    style = get_text_style(theme.get_monospace_font())
    line = style.metrics.elidedText(line, Qt.TextElideMode.ElideRight, width)
    spans = [(0, len(line), colors.muted)] if line.startswith("…") else [*iter_tokens(line)]
    if line.endswith("…"):  # Outside a string, the ellipsis is part of no token.
        spans.append((len(line) - 1, len(line), colors.muted))
    return [(style.measure_width(line[:start]), color, _lay_out_token(line[start:end])) for start, end, color in spans]


_lay_out_token = lru_cache(maxsize=512)(create_static_text)


class PayloadList(QListView):
    row_selected = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Payloads")
        self._model = _PayloadModel(self)
        self.setModel(self._model)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(20)
        self.setItemDelegate(_PayloadDelegate(self, self._model))
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(20)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.selectionModel().currentRowChanged.connect(self._emit_row_selected)
        self.clicked.connect(self._expand_payload)
        self.activated.connect(self._expand_payload)

    def show_payloads(self, payloads: Sequence[Payload], noun: str) -> None:
        if (payloads, noun) != (self._model.payloads, self._model.noun):
            self._model.beginResetModel()
            self._model.payloads, self._model.noun = payloads, noun
            self._model.endResetModel()

    def get_selected_rows(self) -> list[int]:
        return sorted(index.row() for index in self.selectedIndexes())

    def _expand_payload(self, index: QModelIndex) -> None:
        self._model.unfolded.add(index.row())
        self.scheduleDelayedItemsLayout()

    def _emit_row_selected(self, current: QModelIndex) -> None:
        if current.isValid():
            self.row_selected.emit(current.row())
