"""Generates the screenshots in docs/images by following the tutorial: python docs/screenshots.py"""

# ruff: noqa: TID251
import os
import re
import sys
import tempfile
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("QT_SCALE_FACTOR", "2")

from PySide6.QtCore import QEventLoop, QPoint, QSize, QTimer
from PySide6.QtGui import QFont, QFontInfo, QPainter
from PySide6.QtWidgets import QApplication, QPushButton

from splitwright.core.config import load_config
from splitwright.gui.background.workers import Worker
from splitwright.gui.drawer.table_diagram import TableDiagram
from splitwright.gui.model.document import DocumentState
from splitwright.gui.model.examples import load_example
from splitwright.gui.preview.pane import COLUMNS, TABLE
from splitwright.gui.window import Window

IMAGES = Path(__file__).resolve().parent / "images"
SAMPLE = IMAGES.parent / "example/sales.jsonl"
POLL_MS = 250
WINDOW_SIZE = QSize(1360, 850)
FONT_FAMILY = "DejaVu Sans"


def select_font() -> None:
    """Use `FONT_FAMILY` whatever the desktop's font is, and exit if Qt would substitute another."""
    # The theme replaces a font whose first family is "DejaVu Sans", and keeps one with a foundry suffix.
    font = QFont(f"{FONT_FAMILY} [any]", QApplication.font().pointSize())
    if (actual_family := QFontInfo(font).family()) != FONT_FAMILY:
        sys.exit(f"Qt selected {actual_family} for {FONT_FAMILY}. On Debian, install fonts-dejavu-core.")
    QApplication.setFont(font)


def wait_until_idle(window: Window) -> None:
    while True:
        loop = QEventLoop()
        QTimer.singleShot(POLL_MS, loop.quit)
        loop.exec()
        if not any(worker.busy for worker in (window.session, *window.findChildren(Worker))):
            return


def click_button(window: Window, text: str) -> None:
    (button,) = [button for button in window.findChildren(QPushButton) if button.text() == text and button.isVisible()]
    button.click()
    wait_until_idle(window)


def open_cell_menu(window: Window, row: int, column: int) -> None:
    table = window.preview.table
    cell = table.model().index(row, column)
    table.setCurrentIndex(cell)
    wait_until_idle(window)
    corner = table.viewport().mapToGlobal(table.visualRect(cell).bottomRight())
    table.menu_requested.emit(row, column, corner)
    # The offscreen platform's screen is smaller than the window, and would push the menu aside.
    QApplication.activePopupWidget().move(corner)


def save_screenshot(window: Window, name: str) -> None:
    wait_until_idle(window)
    image = window.grab()
    if menu := QApplication.activePopupWidget():
        with QPainter(image) as painter:
            painter.drawPixmap(window.mapFromGlobal(menu.mapToGlobal(QPoint())), menu.grab())
    image.save(str(IMAGES / f"{name}.png"))


def main(data_directory: Path) -> None:
    select_font()
    window = Window(data_directory)
    window.resize(WINDOW_SIZE)
    window.set_appearance("light")
    window.start(SAMPLE)
    wait_until_idle(window)
    window.preview.table.selectRow(4)
    save_screenshot(window, "window")
    open_cell_menu(window, 2, 1)
    save_screenshot(window, "menu")
    menu = QApplication.activePopupWidget()
    menu.actions()[0].trigger()
    menu.close()
    save_screenshot(window, "filter")
    window.document.undo()
    window.preview.tabs.setCurrentIndex(COLUMNS)
    wait_until_idle(window)
    column_list = window.preview.columns_tab.list
    column_list.check_requested.emit([3, 5], False)
    column_list.rename_requested.emit(4, "product")
    column_list.select_rows([4])
    save_screenshot(window, "columns")
    window.document.undo()
    window.document.undo()
    window.preview.tabs.setCurrentIndex(TABLE)
    wait_until_idle(window)
    click_button(window, "Tables")
    window.findChildren(TableDiagram)[0].setCurrentRow(1)
    save_screenshot(window, "tables")
    window.document.reset(DocumentState(load_config(SAMPLE.with_name("paid-lines.json")), 1, is_suggested=False))
    wait_until_idle(window)
    changed_sample = data_directory / "sales-june.jsonl"
    changed_sample.write_text(re.sub(r'"qty":\s*', '"gift":false,"quantity":', SAMPLE.read_text("utf-8")), "utf-8")
    window.document.use_sample(changed_sample)
    save_screenshot(window, "problems")
    window.set_appearance("dark")
    window.document.reset(load_example("payloads"))
    wait_until_idle(window)
    window.preview.payloads.setCurrentIndex(window.preview.payloads.model().index(1, 0))
    save_screenshot(window, "payloads")
    window.close()


if __name__ == "__main__":
    app = QApplication([])
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory))
