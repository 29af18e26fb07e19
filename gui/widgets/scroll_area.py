"""Vertical scroll areas."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QLayout, QScrollArea, QWidget

from splitwright.gui.widgets.layouts import apply_pending_layouts, suspend_layout


def replace_viewport(area: QAbstractScrollArea) -> None:
    """Give `area` a viewport that is created in Python. Call it for each area that is created at start-up.

    To wrap a plain QWidget that Qt created, PySide6 loads the bindings of all its subclasses, which takes 20 ms.
    """
    area.setViewport(QWidget())


class PageScrollArea(QScrollArea):
    """Always reserves the scroll bar's width, so that the page is not laid out again when it starts to overflow."""

    def __init__(self, page: QWidget) -> None:
        super().__init__(widgetResizable=True)
        replace_viewport(self)
        self._page = page
        page.setMinimumWidth(1)  # Let the content shrink, since there is no horizontal scrolling.
        page.setAttribute(Qt.WidgetAttribute.WA_StaticContents)  # A change of height repaints only what moved.
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setWidget(page)
        bar = self.verticalScrollBar()
        bar.setEnabled(False)  # The style sheet hides a disabled bar's handle.
        bar.rangeChanged.connect(lambda _, maximum: bar.setEnabled(maximum > 0))

    @contextmanager
    def defer_page_layout(self) -> Iterator[None]:
        """Lay out the page once after the block, at its new size. Qt would first lay it out at its previous size."""
        layout = self._page.layout()
        assert layout is not None
        with suspend_layout(layout):
            yield
            apply_pending_layouts()
            if layout.geometry().isValid():  # Invalidating a layout clears its geometry.
                return
            for nested_layout in layout.findChildren(QLayout):  # They cache the heights of their widgets.
                nested_layout.invalidate()
            QApplication.sendEvent(self, QEvent(QEvent.Type.LayoutRequest))
        QApplication.removePostedEvents(self.viewport(), QEvent.Type.LayoutRequest)


class FittedScrollArea(PageScrollArea):
    """A scroll area whose size hint is the height of its page."""

    def sizeHint(self) -> QSize:
        page = self._page
        height = page.heightForWidth(self.viewport().width()) if page.hasHeightForWidth() else page.sizeHint().height()
        return QSize(self.minimumWidth(), height)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self.updateGeometry()
        return super().viewportEvent(event)
