"""One irregular element or line among many regular ones is read correctly."""

import json

import pytest

from splitwright.core import InputError
from support.running import run

ITEMS = [{"type": "payloads", "path": "xs", "unwrap_single": True}]
GOOD = b'{"xs":[{"a":"b c"}]}\n'
OUTPUT = b'{"a":"b c"}\n'


def make_document(irregular):
    return b'{"xs":[%b]}' % b",".join([b'{"a":"b c"}'] * 50 + [irregular] + [b'{"a":"b c"}'] * 50)


@pytest.mark.parametrize("space", [b" ", b"\t", b"\r"])
def test_one_space_among_compact_lines_is_dropped(space):
    assert run(ITEMS, GOOD * 50 + b'{"xs":[{"a":%b"b c"}]}\n' % space + GOOD * 50).data == OUTPUT * 101


@pytest.mark.parametrize("space", [b" ", b"\t", b"\r", b"\n"])
def test_one_space_in_a_compact_document_is_dropped(space):
    assert run(ITEMS, make_document(b'{"a":%b"b c"}' % space), block_size=100, input_format="json").data == OUTPUT * 101


@pytest.mark.parametrize("irregular", [{"a": 'x"},{"a":"y' * 3}, {"a": [{"a": "x"}] * 5}, {"a": '},{"a":'}])
def test_a_separator_inside_an_element_is_not_a_chunk_boundary(irregular):
    text = json.dumps(irregular, separators=(",", ":")).encode()
    for block_size in range(60, 120):
        assert run(ITEMS, make_document(text), block_size=block_size, input_format="json").data == (
            OUTPUT * 50 + text + b"\n" + OUTPUT * 50
        )


def test_a_syntax_error_inside_a_chunk_is_found():
    with pytest.raises(InputError, match="NaN"):
        run([{"type": "remove", "path": "b"}], make_document(b'{"a":NaN}'), block_size=100, input_format="json")


@pytest.mark.parametrize("byte", [b"\xe9", b"\xfe", b"\xff"])
def test_one_byte_that_is_not_utf_8_is_found(byte):
    result = run(ITEMS, GOOD * 50 + b'{"xs":["%b"]}\n' % byte + GOOD * 50)
    assert (result.data, result.causes) == (OUTPUT * 100, ["Not JSON"])
    for block_size in (100, 10_000):
        with pytest.raises(InputError, match="not UTF-8"):
            run(ITEMS, make_document(b'"%b"' % byte), block_size=block_size, input_format="json")


@pytest.mark.parametrize("first", [GOOD, b"[1]\n"], ids=["objects", "lists"])
@pytest.mark.parametrize(("irregular", "bad"), [(GOOD.strip() + GOOD, 1), (b'{"xs":\n[1]}\n', 2)])
def test_each_line_must_be_one_whole_value(first, irregular, bad):
    result = run([{"type": "batch", "batch_size": 1}], first * 50 + irregular + first * 50, input_format="jsonl")
    assert (result.report.outputs, result.causes) == (100, ["Not JSON"] * bad)


def test_brackets_in_strings_do_not_count_as_nesting():
    irregular = b'{"a":"%b"}' % (b"[" * 300 + b"]" * 300)
    assert (
        run(ITEMS, make_document(irregular), input_format="json").data == OUTPUT * 50 + irregular + b"\n" + OUTPUT * 50
    )
