"""A tree of single-line entries, each with a name, a detail and a right-aligned tag. Children load on expansion."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QRect, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QFont, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from splitwright.gui.widgets import theme
from splitwright.gui.widgets.grid import Index
from splitwright.gui.widgets.scroll_area import replace_viewport
from splitwright.gui.widgets.text import abbreviate_path, format_tooltip, to_single_line
from splitwright.gui.widgets.text_style import get_text_style

T = TypeVar("T")


@dataclass(frozen=True)
class Entry:
    name: str
    detail: str = ""
    tag: str = ""
    color: str = "text"
    """The name of a `Theme` color. "error" adds a warning icon."""
    emphasized: bool = False
    tooltip: str = ""
    checked: bool | None = None
    """The checkbox state, or None for no checkbox."""
    key: object = None
    """The object that the entry represents, such as a Node."""
    children: Callable[[], "EntryList"] | None = field(default=None, compare=False)
    is_path: bool = False
    """Whether to elide the name at its start, because its last keys matter most."""
    short_name: str = ""
    """Replaces a name that does not fit, if eliding it could give the same text as another entry."""
    is_tag_optional: bool = False
    """Whether to omit the tag if the name and the detail need its width."""


class LazyEntries(Generic[T]):
    """A sequence that creates the entry for each item on demand."""

    def __init__(self, items: Sequence[T], make_entry: Callable[[T], Entry]) -> None:
        self._items = items
        self._make_entry = make_entry

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Entry]:
        return map(self._make_entry, self._items)

    def __getitem__(self, part: slice) -> "LazyEntries[T]":
        return LazyEntries(self._items[part], self._make_entry)


EntryList = Sequence[Entry] | LazyEntries[Any]


class EntryItem(QTreeWidgetItem):
    def __init__(self, entry: Entry, remaining_entries: EntryList = ()) -> None:
        super().__init__([f"{entry.name}, {entry.tag}" if entry.tag else entry.name])
        self.entry = entry
        self.remaining_entries = remaining_entries
        """For a "more…" placeholder, the entries that are not loaded yet."""
        self.setToolTip(0, format_tooltip(entry.tooltip))
        if entry.children:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
        if entry.checked is not None:
            self.set_checked(entry.checked)

    @property
    def is_checked(self) -> bool:
        return self.checkState(0) == Qt.CheckState.Checked

    def set_checked(self, checked: bool) -> None:
        self.setCheckState(0, Qt.CheckState.Checked if checked else Qt.CheckState.Unchecked)


class _EntryDelegate(QStyledItemDelegate):
    def __init__(self, tree: "EntryTree") -> None:
        super().__init__(tree)
        self._tree = tree

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(60, self._tree.row_height)

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        item = self._tree.itemFromIndex(index)
        assert isinstance(item, EntryItem)
        entry, colors = item.entry, theme.get_theme()
        content_rect = option.rect.adjusted(5 if entry.checked is None else 26, 0, -8, 0)
        if entry.color == "error":
            theme.paint_icon(
                painter, "warning", QRect(content_rect.left(), content_rect.center().y() - 6, 14, 14), colors.error
            )
            content_rect.adjust(19, 0, 0, 0)
        style = get_text_style(self._tree.font(), QFont.Weight.DemiBold if entry.emphasized else QFont.Weight.Normal)
        small_style = get_text_style(theme.get_small_font())
        name_width = style.measure_width(to_single_line(entry.name)) + 2
        tag_width = min(
            small_style.measure_width(entry.tag) + 2,
            max(content_rect.width() - name_width - 8, content_rect.width() // 3),
        )
        detail_width = small_style.measure_width(entry.detail) + 8
        if entry.is_tag_optional:
            tag_width = small_style.measure_width(entry.tag) + 2
        if not entry.tag or (
            entry.is_tag_optional and name_width + detail_width + tag_width + 8 >= content_rect.width()
        ):
            tag_width = 0
        text_rect = content_rect.adjusted(0, 0, -tag_width - 8 if tag_width else 0, 0)
        name = style.elide_path(entry.name, text_rect.width()) if entry.is_path else entry.name
        if entry.short_name and name != entry.name:
            name = style.metrics.elidedText(
                to_single_line(entry.short_name), Qt.TextElideMode.ElideMiddle, text_rect.width()
            )
        name_width = style.measure_width(to_single_line(name)) + 2
        painter.save()
        painter.setFont(style.font)
        style.draw_elided(painter, text_rect, name, getattr(colors, entry.color))
        painter.setFont(small_style.font)
        if text_rect.width() - name_width > min(56, detail_width):
            small_style.draw_elided(painter, text_rect.adjusted(name_width + 7, 0, 0, 0), entry.detail, colors.muted)
        tag_rect = content_rect.adjusted(content_rect.width() - tag_width, 0, 0, 0)
        small_style.draw_elided(painter, tag_rect, entry.tag, colors.accent_text if entry.emphasized else colors.muted)
        painter.restore()


class EntryTree(QTreeWidget):
    def __init__(self, name: str, page_size: int = 120) -> None:
        """A long branch loads `page_size` entries at a time as the user scrolls."""
        super().__init__()
        replace_viewport(self)
        self._page_size = page_size
        self.setAccessibleName(name)
        self.row_height = self.fontMetrics().height() + 9
        self.setHeaderHidden(True)
        self.setUniformRowHeights(True)
        self.setIndentation(16)
        self.setItemDelegate(_EntryDelegate(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemExpanded.connect(self._populate_children)
        self.itemClicked.connect(self._load_remaining)
        self.itemActivated.connect(self._load_remaining)
        self.verticalScrollBar().valueChanged.connect(self._load_remaining_in_view, Qt.ConnectionType.QueuedConnection)

    def show_entries(self, entries: EntryList, should_expand: Callable[[Entry], bool] = lambda _: False) -> None:
        self.clear()
        self.addTopLevelItems(self._make_items(entries))
        self.expand_matching(should_expand)
        # Lay out now, or Qt's timer would do so after the next paint and cause a second one.
        self.executeDelayedItemsLayout()

    def show_results(self, entries: EntryList) -> None:
        """Show search results, and make the first one current so that Enter picks it."""
        paths = [entry.name for entry in entries if entry.is_path]
        short_names = {path: abbreviate_path(path, paths) for path in paths}
        self.show_entries([replace(entry, short_name=short_names.get(entry.name, "")) for entry in entries])
        self.setCurrentIndex(self.model().index(0, 0))

    def expand_matching(self, should_expand: Callable[[Entry], bool]) -> None:
        for item in self.iter_items():
            if item.entry.children and should_expand(item.entry):
                item.setExpanded(True)
                self._populate_children(item)

    def iter_items(self, parent: QTreeWidgetItem | None = None) -> Iterator[EntryItem]:
        """Yield every loaded item, depth first."""
        parent = parent or self.invisibleRootItem()
        for position in range(parent.childCount()):
            if isinstance(item := parent.child(position), EntryItem):
                yield item
                if item.entry.children:
                    yield from self.iter_items(item)

    def sync_check_states(self, is_checked: Callable[[Entry], bool]) -> None:
        """Set each checkbox to `is_checked(entry)` without emitting `itemChanged`."""
        with QSignalBlocker(self):
            for item in self.iter_items():
                if item.entry.checked is not None:
                    item.set_checked(is_checked(item.entry))

    def set_visible_row_count(self, row_count: int) -> None:
        self.setFixedHeight(max(1, row_count) * self.row_height + 8)

    def count_visible_rows(self, parent: QTreeWidgetItem | None = None) -> int:
        """Return the number of rows that are not inside a collapsed item."""
        parent = parent or self.invisibleRootItem()
        items = filter(None, map(parent.child, range(parent.childCount())))
        return sum(
            1 + (self.count_visible_rows(item) if item.isExpanded() else 0) for item in items if not item.isHidden()
        )

    def _populate_children(self, item: Any) -> None:
        if item.entry.children and not item.childCount():
            item.addChildren(self._make_items(item.entry.children()))

    def _load_remaining(self, item: Any) -> None:
        if item.remaining_entries:
            remaining_entries, item.remaining_entries = item.remaining_entries, ()
            item.setHidden(True)
            (item.parent() or self.invisibleRootItem()).addChildren(self._make_items(remaining_entries))

    def _load_remaining_in_view(self) -> None:
        for top in range(0, self.viewport().height(), self.row_height):
            if item := self.itemAt(self.viewport().width() - 1, top):
                self._load_remaining(item)

    def _make_items(self, entries: EntryList) -> list[QTreeWidgetItem]:
        items: list[QTreeWidgetItem] = [EntryItem(entry) for entry in entries[: self._page_size]]
        if remaining_entries := entries[self._page_size :]:
            items.append(EntryItem(Entry(f"{len(remaining_entries):,} more…", color="accent_text"), remaining_entries))
        return items
