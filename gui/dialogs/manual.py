"""A viewer for the Markdown manual that is installed with the program."""

import re
from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextBlock, QTextCursor, QTextLength
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from splitwright.gui.widgets.layouts import make_hbox
from splitwright.gui.widgets.theme import RESOURCES, set_role

DOCS_DIRECTORY = RESOURCES.parent / "docs"
_PAGE_ORDER = (
    "tutorial.md", "recipes.md", "steps.md", "config.md", "window.md", "command-line.md", "formats.md", "python.md",
    "installation.md", "production.md", "contracts.md", "coming-from.md", "limits.md", "performance.md",
    "contributing.md",
)  # fmt: skip
_IMAGE_WIDTH = 630


class ManualPage(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Load an image and scale it to the page's width, which Qt does not do."""
        image = QImage(str(DOCS_DIRECTORY / QUrl(name).path()))
        if image.isNull():
            return None
        width = min(image.width(), round(_IMAGE_WIDTH * self.devicePixelRatio()))
        image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(self.devicePixelRatio())
        return image

    def show_markdown(self, text: str) -> None:
        self.setMarkdown(text)
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()  # Defers layout until all formats are set.
        for block in self._iter_blocks():
            block_format = block.blockFormat()
            block_format.setNonBreakableLines(False)  # A long line of code would widen the whole page.
            if block_format.headingLevel():
                block_format.setTopMargin(18)
                block_format.setBottomMargin(8)
            QTextCursor(block).setBlockFormat(block_format)
        for table in self.document().rootFrame().childFrames():
            frame_format = table.frameFormat()
            # At 100 %, Qt rounds up and overflows the page.
            frame_format.setWidth(QTextLength(QTextLength.Type.PercentageLength, 99))
            table.setFrameFormat(frame_format)
        cursor.endEditBlock()

    def scroll_to_heading(self, anchor: str) -> None:
        """Scroll to the heading whose GitHub-style slug is `anchor`. Qt's Markdown has no heading anchors."""
        for block in self._iter_blocks():
            name = re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and name == anchor:
                self.moveCursor(QTextCursor.MoveOperation.End)  # Scrolling up from the end puts the heading at the top.
                self.setTextCursor(QTextCursor(block))
                return

    def _iter_blocks(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            yield block
            block = block.next()


class ManualDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Splitwright manual")
        self._names = [*dict.fromkeys([*_PAGE_ORDER, *sorted(file.name for file in DOCS_DIRECTORY.glob("*.md"))])]
        self._texts = [(DOCS_DIRECTORY / name).read_text("utf-8") for name in self._names]
        self.contents, self.page = QListWidget(), ManualPage(openLinks=False)
        self.contents.setAccessibleName("Pages")
        self.contents.setFixedWidth(230)
        self.contents.setSpacing(2)
        self.contents.addItems([text.partition("\n")[0].lstrip("# ") for text in self._texts])
        self.contents.currentRowChanged.connect(lambda index: self.page.show_markdown(self._texts[index]))
        self.page.setAccessibleName("Page")
        self.page.document().setDocumentMargin(16)
        self.page.anchorClicked.connect(self.open_link)
        for widget in (self.contents, self.page):
            set_role(widget, "boxed")
        self.setLayout(make_hbox(self.contents, self.page, gap=12, margins=(12, 12, 12, 12)))
        self.resize(960, 680)
        self.contents.setCurrentRow(0)

    def open_link(self, link: QUrl) -> None:
        if not link.isRelative():
            QDesktopServices.openUrl(link)
        elif link.path() in self._names:
            self.contents.setCurrentRow(self._names.index(link.path()))
            self.page.scroll_to_heading(link.fragment())
        elif link.path():
            QDesktopServices.openUrl(QUrl.fromLocalFile((DOCS_DIRECTORY / link.path()).resolve()))
        else:
            self.page.scroll_to_heading(link.fragment())
