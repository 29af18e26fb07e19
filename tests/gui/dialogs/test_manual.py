"""Tests of gui/dialogs/manual.py."""

from PySide6.QtCore import QUrl

from splitwright.gui.dialogs.manual import ManualDialog


def test_help_opens_the_manual_and_links_scroll_to_headings(user):
    user.start().press_keys("Shift+F1")
    manual = user.window.findChild(ManualDialog)
    assert manual.isVisible() and manual.page.toPlainText().startswith("Tutorial")
    manual.open_link(QUrl("contributing.md#adding-a-step"))
    assert manual.page.textCursor().block().text() == "Adding a step"


def test_no_page_scrolls_horizontally(user):
    user.start().press_keys("Shift+F1")
    manual = user.window.findChild(ManualDialog)
    for number in range(manual.contents.count()):
        manual.contents.setCurrentRow(number)
        manual.page.document().size()  # Finishes the layout.
        user.wait_until_idle()
        assert not manual.page.horizontalScrollBar().maximum(), manual.contents.currentItem().text()
