"""The pipeline: a chip for the source and for each step, with its output count and a mark for its problems."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QFrame, QWidget

from splitwright.core.editor.step_catalog import get_step_title
from splitwright.gui.model.session import Session
from splitwright.gui.model.view_state import SOURCE_INDEX, ViewState
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.buttons import make_icon_button
from splitwright.gui.widgets.notes import Note, get_severity_style
from splitwright.gui.widgets.text import format_tooltip
from splitwright.gui.widgets.text_style import get_text_style

_MARGIN_X, _MARGIN_Y = 14, 9
_CHIP_PADDING = 10
_TEXT_GAP = 6
_ICON_SIZE = 14
_ARROW_WIDTH = 16
_LINE_GAP = 6
_MAX_LINES = 3
"""If the chips need more lines, the unselected ones show only their step's number."""
_ARROW_OFFSETS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class ChipContent(NamedTuple):
    title: str
    output_count: str = ""
    problem: Note | None = None
    """The step's most severe problem."""
    description: str = ""


class Chip(QAbstractButton):
    """Only the selected chip is a tab stop. The arrow keys select its neighbors."""

    def __init__(self, bar: "PipelineBar", step_index: int) -> None:
        super().__init__(bar)
        self.step_index = step_index
        self.content = ChipContent("")
        self._bar = bar
        self._press_position: QPoint | None = None
        self._is_dragging = False
        self.setCheckable(True)
        self.setAutoExclusive(True)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def show_content(self, content: ChipContent) -> None:
        if content != self.content:
            self.content = content
            self.resize(self.measure_size(content))
            self.update()

    def measure_size(self, content: ChipContent) -> QSize:
        style = get_text_style(self.font())
        width = 2 * _CHIP_PADDING + style.measure_width(content.title)
        width += _TEXT_GAP + style.measure_width(content.output_count) if content.output_count else 0
        return QSize(width + (_TEXT_GAP + _ICON_SIZE - 2 if content.problem else 0), style.height + 12)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, (title, output_count, problem, _) = theme.get_theme(), self.content
        fill, border = colors.hover if self.underMouse() else colors.field, colors.border
        if self.isChecked():
            fill, border = colors.accent_background, colors.accent_soft
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(colors.accent_text), 2) if self.hasFocus() else QPen(QColor(border), 1))
            painter.setBrush(QColor(fill))
            inset = painter.pen().widthF() / 2
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(inset, inset, -inset, -inset), 8, 8)
            rect = self.rect().adjusted(_CHIP_PADDING, 0, 0, 0)
            for text, color in (
                (title, colors.accent_text if self.isChecked() else colors.text),
                (output_count, colors.muted),
            ):
                if text:
                    painter.setPen(color)
                    painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, text)
                    rect.setLeft(rect.left() + get_text_style(self.font()).measure_width(text) + _TEXT_GAP)
            if problem:
                icon, color, _ = get_severity_style(problem.severity)
                top = (self.height() - _ICON_SIZE) // 2
                theme.paint_icon(painter, icon, QRect(rect.left(), top, _ICON_SIZE, _ICON_SIZE), color)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if offset := _ARROW_OFFSETS.get(Qt.Key(event.key())):
            self._bar.select_step(self.step_index + offset)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._bar.select_step(self.step_index)
        can_drag = event.button() == Qt.MouseButton.LeftButton and self.step_index != SOURCE_INDEX
        self._press_position = event.position().toPoint() if can_drag else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press_position is not None:
            offset = event.position().toPoint() - self._press_position
            self._is_dragging |= offset.manhattanLength() >= QApplication.startDragDistance()
            if self._is_dragging:
                self.raise_()
                self.move(self.pos() + offset)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_dragging, self._is_dragging, self._press_position = self._is_dragging, False, None
        if was_dragging:
            self._bar.drop_chip(self)


class PipelineBar(QFrame):
    """Lays the chips out from left to right, and wraps them onto further lines."""

    move_requested = Signal(int, int)
    """The index of a dragged step, and its new index."""
    menu_requested = Signal(QPoint)
    """The global position for the selected step's context menu."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("strip")
        self.setAccessibleName("Pipeline")
        self._session = session
        self.chips: list[Chip] = []
        """The chip of the source, and then that of each step."""
        self.add_button = make_icon_button("plus", "Add step")
        self.add_button.setParent(self)
        self._titles: list[tuple[str, str]] = []
        """The title and the user's description of each chip."""
        self._counts: list[str] = []
        self._problems: dict[int | None, Note] = {}
        self._selected_index = SOURCE_INDEX
        self._slots: list[QRect] = []
        """The geometry of each chip while none is dragged."""
        self._layout_key: object = None

    @property
    def selected_chip(self) -> Chip:
        return self.chips[self._selected_index + 1]

    def select_step(self, index: int) -> None:
        if SOURCE_INDEX <= index < len(self.chips) - 1:
            self._session.select_step(index)

    def drop_chip(self, chip: Chip) -> None:
        """Move the step of the dragged `chip` to the nearest slot."""
        center = chip.geometry().center()
        distances = [(slot.center() - center).manhattanLength() for slot in self._slots[1:]]
        chip.setGeometry(self._slots[chip.step_index + 1])
        if (new_index := distances.index(min(distances))) != chip.step_index:
            self.move_requested.emit(chip.step_index, new_index)

    def show_view_state(self, view_state: ViewState) -> None:
        steps = view_state.config.steps
        self._titles = [("Source", ""), *((get_step_title(step.type), step.description or "") for step in steps)]
        if not view_state.pending or len(self._counts) != len(self._titles):
            self._counts = [_format_count(view_state, index) for index in range(SOURCE_INDEX, len(steps))]
        self._selected_index = view_state.shown_index
        self._update_chips()

    def show_notes(self, notes: Sequence[Note]) -> None:
        """Mark each step that has a problem or a caution. `notes` has the most severe first."""
        self._problems = {note.step_index: note for note in reversed(notes) if note.severity != "tip"}
        self._update_chips()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_chips()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            for slot in self._slots[:-1]:
                rect = QRect(slot.right() + 2, slot.center().y() - 6, _ICON_SIZE, _ICON_SIZE)
                theme.paint_icon(painter, "right", rect, theme.get_theme().faint)

    def _update_chips(self) -> None:
        contents = [
            ChipContent(title, count, self._problems.get(index), description)
            for index, ((title, description), count) in enumerate(
                zip(self._titles, self._counts, strict=True), SOURCE_INDEX
            )
        ]
        if not contents or (layout_key := (contents, self._selected_index, self.width())) == self._layout_key:
            return
        self._layout_key = layout_key
        had_focus = any(chip.hasFocus() for chip in self.chips)
        self._set_chip_count(len(contents))
        for chip, (title, count, problem, description) in zip(self.chips, contents, strict=True):
            name = title if chip.step_index == SOURCE_INDEX else f"Step {chip.step_index + 1}: {title}"
            chip.setAccessibleName(f"{name}, {count} {'output' if count == '1' else 'outputs'}" if count else name)
            details = "\n".join(filter(None, [description, problem.text if problem else ""]))
            chip.setAccessibleDescription(details)
            chip.setToolTip(format_tooltip(f"{name}\n{details}".strip()))
            chip.setFocusPolicy(Qt.FocusPolicy.TabFocus if chip is self.selected_chip else Qt.FocusPolicy.NoFocus)
        self.selected_chip.setChecked(True)
        if had_focus:
            self.selected_chip.setFocus()
        self._lay_out(contents)

    def _set_chip_count(self, count: int) -> None:
        while len(self.chips) > count:
            chip = self.chips.pop()
            chip.hide()
            chip.deleteLater()
        while len(self.chips) < count:
            chip = Chip(self, len(self.chips) - 1)
            chip.clicked.connect(lambda _=False, index=chip.step_index: self.select_step(index))
            if chip.step_index != SOURCE_INDEX:
                chip.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
                chip.customContextMenuRequested.connect(self._request_menu)
            chip.show()
            self.chips.append(chip)
            # Insert the chip before `add_button` in the focus chain, which skips widgets without a focus policy.
            chip.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            for first, second in pairwise((self.add_button, chip, self.add_button)):
                QWidget.setTabOrder(first, second)

    def _request_menu(self) -> None:
        self.menu_requested.emit(self.selected_chip.mapToGlobal(self.selected_chip.rect().bottomLeft()))

    def _lay_out(self, contents: Sequence[ChipContent]) -> None:
        slots = self._compute_slots(contents)
        if len({slot.top() for slot in slots}) > _MAX_LINES:
            contents = [
                content
                if index in (SOURCE_INDEX, self._selected_index)
                else ChipContent(str(index + 1), "", content.problem)
                for index, content in enumerate(contents, SOURCE_INDEX)
            ]
            slots = self._compute_slots(contents)
        for chip, content, slot in zip(self.chips, contents, slots, strict=True):
            chip.show_content(content)
            chip.move(slot.topLeft())
        last = slots[-1]
        self.add_button.setGeometry(last.right() + _LINE_GAP, last.top(), last.height(), last.height())
        self.setFixedHeight(last.bottom() + _MARGIN_Y + 2)
        if slots[:-1] != self._slots[:-1]:  # An arrow follows each of these.
            self.update()
        self._slots = slots

    def _compute_slots(self, contents: Sequence[ChipContent]) -> list[QRect]:
        slots: list[QRect] = []
        left, top = _MARGIN_X, _MARGIN_Y
        for chip, content in zip(self.chips, contents, strict=True):
            size = chip.measure_size(content)
            trailing_width = _LINE_GAP + size.height() if chip is self.chips[-1] else _ARROW_WIDTH
            if slots and left + size.width() + trailing_width > self.width() - _LINE_GAP:
                left, top = _MARGIN_X, top + size.height() + _LINE_GAP
            slots.append(QRect(QPoint(left, top), size))
            left += size.width() + _ARROW_WIDTH
        return slots


def _format_count(view_state: ViewState, index: int) -> str:
    """Return the output count of the step at `index`, with "+" if it covers only part of the sample."""
    count = view_state.get_output_count(index)
    return "" if count is None else f"{count.value:,}{'' if count.is_complete else '+'}"
