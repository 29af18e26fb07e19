"""Lists that are as high as their rows, so that the drawer is the only scroll area."""

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QScrollArea

from splitwright.gui.widgets.entries import EntryTree
from splitwright.gui.widgets.layouts import apply_pending_layouts
from splitwright.gui.widgets.theme import set_role


def reveal_current_row(view: QAbstractItemView) -> None:
    """Scroll the scroll area that contains `view` until the current row of `view` is visible."""
    area = view.parentWidget()
    while area and not isinstance(area, QScrollArea):
        area = area.parentWidget()
    if isinstance(area, QScrollArea) and (page := area.widget()) and view.currentIndex().isValid():
        row_rect = view.visualRect(view.currentIndex())
        area.ensureVisible(0, view.viewport().mapTo(page, row_rect.center()).y(), 0, row_rect.height())


class InlineTree(EntryTree):
    """The owner calls `fit_height` after it replaces the entries."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        set_role(self, "boxed")
        # These run after the slots of EntryTree, which load children and further pages.
        for signal in (self.itemExpanded, self.itemCollapsed, self.itemClicked, self.itemActivated):
            signal.connect(self.fit_height)
            signal.connect(apply_pending_layouts)  # Qt would paint the nested layouts before they all have grown.

    def fit_height(self) -> None:
        self.set_visible_row_count(self.count_visible_rows())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        previous_index = self.currentIndex()
        super().keyPressEvent(event)
        if self.currentIndex() != previous_index:
            reveal_current_row(self)
