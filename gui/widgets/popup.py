"""A searchable popup list, and the button that opens it."""

from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QPushButton, QSizePolicy, QWidget

from splitwright.gui.widgets import theme
from splitwright.gui.widgets.buttons import clear_hover
from splitwright.gui.widgets.inputs import make_search_box
from splitwright.gui.widgets.layouts import make_vbox
from splitwright.gui.widgets.text import escape_mnemonics, format_tooltip
from splitwright.gui.widgets.text_style import get_text_style
from splitwright.gui.widgets.theme import set_role

_TREE_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_ARROW_AND_PADDING_WIDTH = 40
_GAP = 4
_MIN_DROP_DOWN_HEIGHT = 240


class PickerButton(QPushButton):
    """A button that shows a path, elided at its start so that it never widens the form."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.full_text = ""
        set_role(self, "picker")
        self.setFont(theme.get_monospace_font())
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_text(self, text: str) -> None:
        self.full_text = text
        available_width = self.width() - _ARROW_AND_PADDING_WIDTH
        elided_text = get_text_style(self.font()).elide_path(text, available_width)
        self.setText(escape_mnemonics(elided_text))
        self.setToolTip(format_tooltip(text) if elided_text != text else "")
        self.setAccessibleName(f"{self.name}: {text}")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.show_text(self.full_text)


class SearchPopup(QFrame):
    """A popup with a search box and a list. The search box keeps the focus, and forwards the arrow keys."""

    picked = Signal(object)

    def __init__(self, parent: QWidget, name: str) -> None:
        from splitwright.gui.widgets.entries import EntryTree  # Not needed for the first paint.

        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("popup")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._max_geometry = QRect()
        """The largest rectangle that the popup may occupy, in global coordinates."""
        self._opens_down = True
        self._anchor = parent
        self.search = make_search_box(f"Search {name.lower()}")
        self.entries = EntryTree(name)
        self.entries.setExpandsOnDoubleClick(False)
        self.search.installEventFilter(self)
        self.search.textChanged.connect(self.show_matches)
        self.search.returnPressed.connect(self.choose_current)
        self.entries.itemClicked.connect(self.handle_click)
        self.entries.itemActivated.connect(self._choose_item)
        self.content_layout = make_vbox(self.search, self.entries, gap=6, margins=(8, 8, 8, 8))
        self.setLayout(self.content_layout)

    def show_matches(self, text: str) -> None:
        raise NotImplementedError

    def choose(self, key: Any) -> None:
        self.close()
        self.picked.emit(key)

    def handle_click(self, item: Any) -> None:
        self._choose_item(item)

    def choose_current(self) -> None:
        self._choose_item(self.entries.currentItem())

    def open_under(self, anchor: QWidget, width: int = 480, height: int = 440) -> None:
        """Open below `anchor`, or above it if there is too little space.

        The height fits the entries, up to `height`.
        """
        self._anchor = anchor
        self.show_matches("")
        window, screen = anchor.window().geometry(), anchor.screen().availableGeometry()
        anchor_rect = QRect(anchor.mapToGlobal(QPoint()), anchor.size())
        below = min(window.bottom(), screen.bottom()) - anchor_rect.bottom() - 2 * _GAP
        above = anchor_rect.top() - max(window.top(), screen.top()) - 2 * _GAP
        self._opens_down = below >= min(above, _MIN_DROP_DOWN_HEIGHT)
        width, height = max(anchor.width(), width), min(height, below if self._opens_down else above)
        top = anchor_rect.bottom() + _GAP if self._opens_down else anchor_rect.top() - _GAP - height
        self._max_geometry = QRect(max(screen.left(), anchor_rect.right() + 1 - width), top, width, height)
        self.entries.setMinimumHeight(self.entries.row_height)
        self.resize(width, 0)
        self._fit_height()
        self.entries.model().rowsInserted.connect(self._fit_height)
        self.entries.itemExpanded.connect(self._fit_height)
        self.show()
        self.search.setFocus()

    def _fit_height(self) -> None:
        """Grow to fit the entries. The popup never shrinks, so that its buttons do not move during a search."""
        chrome_height = self.content_layout.minimumSize().height() - self.entries.minimumHeight()
        content_height = chrome_height + max(self.entries.count_visible_rows(), 1) * self.entries.row_height + 4
        height = min(max(content_height, self.height()), self._max_geometry.height())
        top = self._max_geometry.top() if self._opens_down else self._max_geometry.bottom() + 1 - height
        self.setGeometry(self._max_geometry.left(), top, self._max_geometry.width(), height)

    def closeEvent(self, event: QCloseEvent) -> None:
        clear_hover(self._anchor)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            is_horizontal = event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right) and not self.search.text()
            if is_horizontal or event.key() in _TREE_KEYS:
                QApplication.sendEvent(self.entries, event)
                return True
        return False

    def _choose_item(self, item: Any) -> None:
        if item and item.entry.key is not None and self.isVisible():
            self.choose(item.entry.key)
