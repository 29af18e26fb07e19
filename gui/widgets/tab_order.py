"""Sets the Tab key's focus order from a widget's layout."""

from collections.abc import Iterator
from itertools import chain, pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QLayout, QScrollArea, QWidget


def set_tab_order_from_layout(*widgets: QWidget) -> None:
    """Set the tab order under `widgets` to the layout order. Qt's default is the creation order."""
    for first, second in pairwise(chain.from_iterable(map(_iter_tab_stops, widgets))):
        QWidget.setTabOrder(first, second)


def focus_first_tab_stop(widget: QWidget) -> None:
    """Focus the first visible and enabled tab stop under `widget`, or `widget` itself if it has none."""
    stops = (stop for stop in _iter_tab_stops(widget) if stop.isVisible() and stop.isEnabled())
    next(stops, widget).setFocus(Qt.FocusReason.TabFocusReason)


def _accepts_tab_focus(widget: QWidget) -> bool:
    return bool(widget.focusPolicy() & Qt.FocusPolicy.TabFocus)


def _iter_tab_stops(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    if isinstance(part, QLayout):
        for inner in _get_layout_children(part):
            yield from _iter_tab_stops(inner)
    elif isinstance(part, QScrollArea):
        yield from _iter_tab_stops(part.widget())
    elif part is not None and _accepts_tab_focus(part):
        if isinstance(part, QAbstractItemView):  # The buttons in its header are in no layout.
            yield from (button for button in part.findChildren(QAbstractButton) if _accepts_tab_focus(button))
        yield part
    elif part is not None:
        yield from _iter_tab_stops(part.layout())


def _get_layout_children(layout: QLayout) -> list[QWidget | QLayout]:
    """Return the widgets and layouts in `layout`, in order.

    `itemAt` is unsafe: PySide keeps an item's wrapper after Qt frees the item, and reuses it for the next object at
    that address.
    """
    parent_widget = layout.parentWidget()
    parts: list[QWidget | QLayout] = [child for child in layout.children() if isinstance(child, QLayout)]
    parts += [child for child in (parent_widget.children() if parent_widget else ()) if isinstance(child, QWidget)]
    return sorted((part for part in parts if layout.indexOf(part) >= 0), key=layout.indexOf)
