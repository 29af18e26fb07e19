"""The drawer's charts: the histogram of output sizes, and a bar for each output of a route."""

from collections.abc import Mapping
from heapq import nlargest

from PySide6.QtCore import QEvent, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QHelpEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from splitwright.core.editor.editing import format_size
from splitwright.core.editor.preview import bin_sizes
from splitwright.core.naming import format_count
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import make_vbox
from splitwright.gui.widgets.text import format_tooltip
from splitwright.gui.widgets.text_style import get_text_style

_BIN_COUNT = 40
_PLOT_HEIGHT = 40
_MIN_BAR_PIXELS = 3
"""A single outlier must stay visible beside a tall bar."""
_MAX_ROUTE_BARS = 10
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight


class SizeHistogram(QWidget):
    """The axis runs from 0 to the byte limit, or to the largest output if there is no limit."""

    def __init__(self) -> None:
        super().__init__()
        self.bins: list[int] = []
        self.largest_text = self.limit_text = ""
        self._axis_bytes = self._limit = self._largest_bin = 0
        self._noun = ""
        self.setAccessibleName("Histogram of output sizes")
        self.setFixedHeight(_PLOT_HEIGHT + QFontMetrics(theme.get_small_font()).height() + 5)

    def show_view_state(self, view_state: ViewState, limit: int | None) -> None:
        snapshot = view_state.snapshot
        size_counts = snapshot.size_counts if snapshot else {}
        self.setVisible(bool(size_counts))
        if snapshot and size_counts:
            largest = max(size_counts)
            self._limit, self._axis_bytes, self._noun = limit or 0, max(limit or 0, largest), snapshot.noun
            self.bins = bin_sizes(size_counts, self._axis_bytes, _BIN_COUNT)
            self._largest_bin = max(index for index, count in enumerate(self.bins) if count)
            self.largest_text = f"Largest {format_count(largest, 'byte')}{view_state.partial_suffix}"
            self.limit_text = f"Limit {format_size(limit, exact=True)}" if limit else ""
            self.setAccessibleDescription(f"{self.largest_text}. {self.limit_text}")
            self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.bins:
            index = min(int(event.x() / self._get_bin_width()), _BIN_COUNT - 1)
            low, high = (format_size(self._axis_bytes * edge // _BIN_COUNT) for edge in (index, index + 1))
            QToolTip.showText(event.globalPos(), f"{low} to {high}: {format_count(self.bins[index], self._noun)}", self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, bin_width, max_count = theme.get_theme(), self._get_bin_width(), max(self.bins, default=1)
        with QPainter(self) as painter:
            painter.fillRect(0, _PLOT_HEIGHT, self.width(), 1, QColor(colors.border))
            for index, count in enumerate(self.bins):
                if count:
                    height = max(_MIN_BAR_PIXELS, _PLOT_HEIGHT * count // max_count)
                    color = QColor(colors.accent if index == self._largest_bin else colors.accent_soft)
                    painter.fillRect(int(index * bin_width), _PLOT_HEIGHT - height, int(bin_width) - 1, height, color)
            painter.setFont(theme.get_small_font())
            metrics, labels = painter.fontMetrics(), self.rect().adjusted(0, _PLOT_HEIGHT + 4, 0, 0)
            if self._limit:
                x = int(bin_width * _BIN_COUNT * self._limit / self._axis_bytes) + 1
                painter.setPen(QPen(QColor(colors.error), 1, Qt.PenStyle.DashLine))
                painter.drawLine(x, 0, x, _PLOT_HEIGHT + 3)
                painter.drawText(labels, _RIGHT, self.limit_text)
                labels.setRight(labels.right() - metrics.horizontalAdvance(self.limit_text) - 12)
            width = metrics.horizontalAdvance(self.largest_text)
            centered_left = int((self._largest_bin + 0.5) * bin_width) - width // 2
            labels.setLeft(max(0, min(centered_left, labels.right() - width)))
            painter.setPen(colors.accent_text)
            painter.drawText(labels, _LEFT, self.largest_text)
            if labels.left() > metrics.horizontalAdvance("0 "):
                painter.setPen(colors.muted)
                painter.drawText(0, labels.top() + metrics.ascent(), "0")

    def _get_bin_width(self) -> float:
        return (self.width() - 3) / _BIN_COUNT


class _BarList(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.counts: list[tuple[str, int]] = []
        self._row_height = self.fontMetrics().height() + 8
        self.setAccessibleName("Records per output")

    def show_counts(self, counts: Mapping[str, int]) -> None:
        self.counts = nlargest(_MAX_ROUTE_BARS, counts.items(), key=lambda entry: entry[1])
        self.setAccessibleDescription(", ".join(f"{name}: {count:,}" for name, count in self.counts))
        self.setFixedHeight(len(self.counts) * self._row_height)
        self.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), format_tooltip(self.counts[event.y() // self._row_height][0]), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, style, max_count = theme.get_theme(), get_text_style(self.font()), self.counts[0][1] or 1
        name_width = min(max(style.measure_width(name[:80]) + 2 for name, _ in self.counts), self.width() // 2)
        max_bar_width = self.width() - name_width - style.measure_width(f"{max_count:,}") - 18
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setBrush(QColor(colors.accent))
            for index, (name, count) in enumerate(self.counts):
                row = QRect(0, index * self._row_height, name_width, self._row_height)
                style.draw_elided(painter, row, name, colors.text)
                width = max(_MIN_BAR_PIXELS, max_bar_width * count // max_count)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.drawRoundedRect(QRectF(name_width + 10, row.center().y() - 5, width, 12), 2, 2)
                row.setLeft(name_width + width + 16)
                row.setRight(self.width())
                style.draw_elided(painter, row, f"{count:,}", colors.muted)


class RouteChart(QWidget):
    """A bar for each of the largest outputs."""

    def __init__(self) -> None:
        super().__init__()
        self.heading, self.bars, self.footnote = Label(role="label"), _BarList(), Label(role="hint")
        self.setLayout(make_vbox(self.heading, self.bars, self.footnote, gap=4))
        self.hide()

    def show_view_state(self, view_state: ViewState) -> None:
        if view_state.pending:
            return
        counts = (view_state.snapshot.report.named if view_state.snapshot else None) or {}
        self.setVisible(bool(counts))
        self.heading.setText(f"Outputs ({len(counts):,}{view_state.partial_suffix})")
        self.bars.show_counts(counts)
        omitted_count = len(counts) - len(self.bars.counts)
        self.footnote.set_text_or_hide(f"And {format_count(omitted_count, 'smaller output')}." if omitted_count else "")
