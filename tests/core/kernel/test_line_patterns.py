import csv

import pytest


def test_parser_reads_each_pattern_of_a_row_once(harness):
    lines, patterns = (
        harness.kernel.LinePatterns('1,"a, é"\n22,"b,c"\n"3\n",\\\n"4\n",\\\n"5\n",6\n'.encode(), ",", False),
        [],
    )
    assert lines.read_rows(csv.reader(patterns.append(pattern) or pattern for pattern in lines), 2) == 0
    assert patterns == ['x,"x,x"\n', '"x\n', '",\\\n', '"x\n', '",x\n']
    assert harness.render(lines.build_objects(harness.tape, harness.get_key_ids("k", "v"))) == [
        '{"k":"1","v":"a, é"}',
        '{"k":"22","v":"b,c"}',
        r'{"k":"3\n","v":"\\"}',
        r'{"k":"4\n","v":"\\"}',
        r'{"k":"5\n","v":"6"}',
    ]


def test_lines_end_before_invalid_utf8(kernel):
    lines = kernel.LinePatterns(b"a\r\nb\rc\xe9\nd\n", ",", False)
    assert ([*lines], lines.get_offset(lines.line_count)) == (["x\r\n", "x\r"], 5)


@pytest.mark.parametrize("cells", [["x", "x"], [""], ["x" + "," * 9]])
def test_cells_that_do_not_match_the_line_are_refused(kernel, cells):
    lines = kernel.LinePatterns(b"abc\n", ",", False)
    with pytest.raises(ValueError, match="parser must"):
        lines.read_rows((cells for _ in lines), 2)


def test_too_few_keys_are_refused(harness):
    lines = harness.kernel.LinePatterns(b"a,b\n", ",", False)
    lines.read_rows(csv.reader(lines), 2)
    with pytest.raises(ValueError, match="more cells"):
        lines.build_objects(harness.tape, harness.get_key_ids("k"))
