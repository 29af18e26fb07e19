"""Tests of gui/widgets/header.py."""

from PySide6.QtGui import QFont, QFontMetrics

from splitwright.gui.widgets.header import PADDING
from splitwright.gui.widgets.theme import get_small_font

FLAT_ROWS = {"type": "rows", "path": "xs", "item_prefix": None, "flatten_nested": True}


def test_narrow_column_fits_the_last_key_of_its_prefix(user):
    record = {"entry": {f"response{n}": {"n": 1} for n in range(40)}}
    header = user.open_config([FLAT_ROWS], {"xs": [record]}).preview.table.header
    assert header.get_prefix_width("…response0") <= header.sectionSize(0) < header.get_prefix_width("entry.response0")


def test_unused_width_expands_an_elided_prefix(user):
    header = user.open_config([FLAT_ROWS], {"xs": [{"entry": {"response": {"n": 1}}, "z": 1}]}).preview.table.header
    assert header.sectionSize(0) >= header.get_prefix_width("entry.response")


def test_chevron_does_not_overlap_the_title(user):
    header = user.open_config([FLAT_ROWS], {"xs": [{"split_key": 1, "z": 1}]}).preview.table.header
    title_font = QFont(get_small_font())
    title_font.setWeight(QFont.Weight.DemiBold)
    assert header.get_chevron_rect(0).left() >= PADDING + QFontMetrics(title_font).horizontalAdvance("split_key")


def test_shared_prefix_is_shown_once_above_narrow_columns(user, wide_preview):
    preview = wide_preview
    header = preview.table.header
    assert header.get_visible_prefixes() == [("shop", [*header.get_visible_columns()])]
    assert header.sectionSize(0) < header.fontMetrics().horizontalAdvance(preview.table.headers[0]) * 0.6
    assert preview.column_range_label.text() == f"Columns 1\N{EN DASH}{len(header.get_visible_columns())} of 151"
