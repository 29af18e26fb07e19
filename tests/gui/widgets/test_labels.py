"""Tests of gui/widgets/labels.py."""

from PySide6.QtWidgets import QLabel

from splitwright.gui.widgets.labels import Label


def test_the_cached_height_follows_the_text_the_font_and_the_margins(user):
    label = Label("short", wrap=True)
    font = label.font()
    font.setPointSize(30)
    heights = [label.heightForWidth(100)]
    for change_label in (
        lambda: label.setText("several words " * 10),
        lambda: label.setFont(font),
        lambda: label.setContentsMargins(0, 5, 0, 5),
    ):
        change_label()
        heights.append(label.heightForWidth(100))
        assert heights[-1] == QLabel.heightForWidth(label, 100) > heights[-2]
    assert label.heightForWidth(1000) < heights[-1]
