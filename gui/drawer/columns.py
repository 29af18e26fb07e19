"""The read-only "Columns after this step" list: each column's name, type and origin."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QEvent
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QToolTip, QWidget

from splitwright.core.config import Config
from splitwright.core.editor.rules import get_rules
from splitwright.core.engine.report import Column
from splitwright.core.naming import format_count
from splitwright.core.steps import AnyStep, Tables
from splitwright.core.steps.map.value_types import TIME_TYPES
from splitwright.gui.model.snapshots import Snapshot
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.widgets import theme
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import make_vbox
from splitwright.gui.widgets.text import format_tooltip
from splitwright.gui.widgets.text_style import get_text_style

_TITLE = "Columns after this step"
_MAX_ROWS = 200
_GAP = 8
_COLUMN_INDENT = 12
"""The indent of a table's columns under its name."""
_TYPE_LABELS = {"array": "list", "string": "text"}


class ColumnRow(NamedTuple):
    name: str
    type_text: str = ""
    origin: str = ""
    color: str = "text"
    """The name of a `Theme` color."""


class _RowList(QWidget):
    """Describes and paints only the exposed rows, so that an edit's cost does not grow with the column count."""

    def __init__(self) -> None:
        super().__init__()
        self._snapshot: Snapshot | None = None
        self._shows_origins = True
        self._declared_types: dict[str | None, Mapping[str, str]] = {}
        """By table, computed on first use. The values of a date column are only strings in JSON."""
        self._keys: Sequence[tuple[str | None, Column | None]] = ()
        self._row_height = self.fontMetrics().height() + 7
        self.setAccessibleName(_TITLE)

    def __len__(self) -> int:
        return len(self._keys)

    def show_snapshot(self, snapshot: Snapshot | None, *, shows_origins: bool) -> None:
        self._snapshot, self._shows_origins = snapshot, shows_origins
        self._declared_types.clear()
        self._keys = [*islice(_iter_row_keys(snapshot), _MAX_ROWS)] if snapshot else ()
        self.setAccessibleDescription(", ".join(column.name if column else f"{table}:" for table, column in self._keys))
        self.setFixedHeight(len(self._keys) * self._row_height)
        self.update()

    def get_row(self, index: int) -> ColumnRow:
        snapshot, (table, column) = self._snapshot, self._keys[index]
        assert snapshot is not None
        if column is None:
            return ColumnRow(
                str(table), "", format_count(len(snapshot.named[str(table)].columns), "column"), "accent_text"
            )
        types = (snapshot if table is None else snapshot.get_named_snapshot(table)).get_column_types(column.name)
        if table not in self._declared_types:
            self._declared_types[table] = _compute_declared_types(snapshot.steps, table)
        if (declared_type := self._declared_types[table].get(column.name, "")) in TIME_TYPES:
            types = [declared_type if name == "string" else name for name in types]
        if column.origin:
            origin = {"added": "added", column.name: "kept"}.get(column.origin, f"from {column.origin}")
        else:
            origin = get_rules(snapshot.steps[-1]).describe_column_origin(column.name)
        is_clashing = any(clash.column == column.name for clash in snapshot.report.steps[-1].clashes)
        return ColumnRow(
            column.name,
            " or ".join(_TYPE_LABELS.get(name, name) for name in types),
            origin if self._shows_origins else "",
            "error" if is_clashing else "text",
        )

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (index := event.y() // self._row_height) < len(self._keys):
            QToolTip.showText(event.globalPos(), format_tooltip("\n".join(filter(None, self.get_row(index)[:3]))), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, height, area = theme.get_theme(), self._row_height, event.rect()
        style, small_style = get_text_style(self.font()), get_text_style(theme.get_small_font())
        width, keys, pen_color = self.width(), self._keys, None
        details: list[tuple[int, int, str]] = []  # Painted last, since changing the font or the pen is slow.
        with QPainter(self) as painter:
            painter.setFont(style.font)
            for index in range(len(keys))[area.top() // height : area.bottom() // height + 1]:
                name, type_text, origin, color = self.get_row(index)
                left, top = _COLUMN_INDENT if all(keys[index]) else 0, index * height
                name = style.elide_path(name, width - left)
                if color != pen_color:
                    painter.setPen(getattr(colors, pen_color := color))
                painter.drawStaticText(left, top + (height - style.height) // 2, style.get_static_text(name, width))
                left += style.measure_width(name) + _GAP
                if (type_right := left + small_style.measure_width(type_text) + 1) <= width:
                    details.append((left, top, type_text))
                    if (origin_left := width - small_style.measure_width(origin) - 2) + 1 >= type_right + _GAP:
                        details.append((origin_left, top, origin))
            painter.setFont(small_style.font)
            painter.setPen(colors.muted)
            for left, top, text in details:
                static_text = small_style.get_static_text(text, width)
                painter.drawStaticText(left, top + (height - small_style.height) // 2, static_text)


class ColumnList(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("footer")
        self._snapshot: Snapshot | None = None
        self.heading, self._rows = Label(_TITLE, "label"), _RowList()
        self.footnote = Label(f"Only the first {_MAX_ROWS} are listed.", "hint")
        self.setLayout(make_vbox(self.heading, self._rows, self.footnote, gap=4, margins=(0, 12, 0, 4)))
        self.hide()

    def list_rows(self) -> list[ColumnRow]:
        return [*map(self._rows.get_row, range(len(self._rows)))]

    def show_view_state(self, view_state: ViewState) -> None:
        snapshot = view_state.shown_snapshot
        if view_state.pending or snapshot is self._snapshot:
            return
        self._snapshot = snapshot
        self._rows.show_snapshot(snapshot, shows_origins=not view_state.shows_source)
        self.setVisible(len(self._rows) > 0)
        if snapshot:
            title = "Columns as read" if view_state.shows_source else _TITLE
            count = f" ({len(snapshot.columns):,}{'' if snapshot.is_complete else ' so far'})"
            self.heading.setText(title if _has_tables(snapshot) else title + count)
            self.footnote.setVisible(next(islice(_iter_row_keys(snapshot), _MAX_ROWS, None), None) is not None)


def _compute_declared_types(steps: Sequence[AnyStep], table: str | None) -> Mapping[str, str]:
    """Return the column types that `steps` declare for `table`, or for all outputs if it is None."""
    types = Config(tuple(steps)).fixed_types
    return steps[-1].get_fixed_output_types(types).get(table, types) if table else types


def _has_tables(snapshot: Snapshot) -> bool:
    return bool(snapshot.named and isinstance(snapshot.steps[-1], Tables))


def _iter_row_keys(snapshot: Snapshot) -> Iterator[tuple[str | None, Column | None]]:
    """Yield (table, column) for each row. The table is None without tables, and the column is None for a heading."""
    if not _has_tables(snapshot):
        yield from ((None, column) for column in snapshot.columns)
        return
    for name, preview in snapshot.named.items():
        yield from ((name, column) for column in (None, *preview.columns))
