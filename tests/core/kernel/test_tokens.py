from itertools import product

from support.kernel.oracle import INVALID, load_json


def assert_same_lines_are_valid(kernel, lines):
    result = kernel.parse_lines(kernel.Tape(), b"\n".join(lines), 0)
    accepted = [lines[index] for index in result.line_indices]
    assert accepted == [line for line in lines if load_json(line) is not INVALID]
    assert 0 < len(accepted) < len(lines)


def test_number_grammar(kernel):
    lines = [bytes(line) for size in range(1, 5) for line in product(b"-+.01e", repeat=size)]
    assert_same_lines_are_valid(kernel, [*lines, b"-9.09E+09", b"1E-1", b"1.0e1.0", b"/", b":", b"0x1", b"-Infinity"])


def test_every_byte_at_every_offset_of_a_word(kernel):
    lines = [b'"%s%c"' % (b"x" * offset, byte) for byte in range(256) if byte != 10 for offset in range(9)]
    assert_same_lines_are_valid(kernel, lines)


def test_utf8_boundaries(kernel):
    lead_bytes = b"\x80\xc0\xc1\xc2\xdf\xe0\xe1\xec\xed\xee\xef\xf0\xf1\xf3\xf4\xf5\xff"
    endings = [b"", b"\x7f", b"\x80", b"\xc0", b"\xbf\xbf", b"\x80\xc0", b"\x80\x80\x80"]
    parts = product(lead_bytes, b"\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0", endings)
    assert_same_lines_are_valid(kernel, [b'"%c%c%s"' % part for part in parts])


def test_every_byte_in_an_escape(kernel):
    templates = [b'"\\%c"', b'"\\u00%c0"', b'"\\ud83d\\ude0%c"']
    assert_same_lines_are_valid(kernel, [template % byte for template in templates for byte in range(11, 256)])
