import json

import pytest


def render_cells(harness, texts, rows, columns, styles):
    arrays = map(harness.kernel.IntArray, (rows, columns, styles))
    return harness.kernel.render_sheet_rows(harness.tape, harness.parse(*texts), *arrays, 9).decode()


def test_cell_of_each_kind(harness):
    assert render_cells(harness, ["1.50", "true", "[1]"], [0, 0, 2], [0, 26, 16_383], [4, 0, 0]) == (
        '<row r="9"><c r="A9" s="4"><v>1.50</v></c><c r="AA9" t="b"><v>1</v></c></row>'
        '<row r="11"><c r="XFD11" t="inlineStr"><is><t xml:space="preserve">[1]</t></is></c></row>'
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<a>&\r\n\t", "&lt;a&gt;&amp;&#13;\n\t"),
        ("\0\x1b\ufffd\ufffe\uffff", "_x0000__x001B_\ufffd_xFFFE__xFFFF_"),
        ("_x00e9_ _x00g9_ _x00e", "_x005F_x00e9_ _x00g9_ _x00e"),
    ],
)
def test_text_is_escaped(harness, text, expected):
    assert f'"preserve">{expected}</t>' in render_cells(harness, [json.dumps(text)], [0], [0], [0])


def test_negative_index_is_refused(harness):
    with pytest.raises(IndexError):
        render_cells(harness, ["1"], [0], [-1], [0])


def test_number_styles(kernel, harness, tape):
    styles = {"7": 0, "9" * 11: 0, "9" * 12: 2, "-7": 2, "19.90": 4, "-1.5e3": 0, '"1.5"': 0}
    assert kernel.choose_number_styles(tape, harness.parse(*styles), 2).tolist() == [*styles.values()]
