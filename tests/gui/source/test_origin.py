"""Tests of gui/source/origin.py."""

import json


def test_selecting_an_output_highlights_its_source_item(user, orders):
    user.open_file(orders).pick_path("orders[].line_items")
    user.click_cell(user.preview.table, 3)
    origin = user.source.origin
    assert origin.path_label.text() == "orders[2].line_items[0]"
    marked = "".join(mark.cursor.block().text() for mark in origin.code.extraSelections())
    assert json.loads(marked) == {"id": 3, "sku": "C-2"}


def test_xml_record_is_shown_as_xml(user):
    sample = '<o id="7"><l n="1"><s>a</s></l><l n="2"><s>b &amp; c</s><e/></l><p cur="EUR">1.50</p></o>'
    user.open_file(sample, "order.xml").click_cell(user.preview.table, 1)
    code = user.source.origin.code
    assert "".join(map(str.strip, code.toPlainText().splitlines())) == sample
    marked = [mark.cursor.block().text() for mark in code.extraSelections()]
    assert marked == ['  <l n="2">', "    <s>b &amp; c</s>", "    <e/>", "  </l>"]
