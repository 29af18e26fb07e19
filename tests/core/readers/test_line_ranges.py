"""The ranges of a file give the same records, record numbers and errors as the whole file."""

import gzip

import pytest

from splitwright.core import InputError
from splitwright.core.readers import InputOptions, read_blocks
from splitwright.core.readers.line_ranges import count_lines, divide_file

LINES = b"".join(b'{"id":%d}\n' % number for number in range(250))
DOCUMENT = b'{\n"items": [\n{"id":1},\n{"id":2}\n]\n}\n'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.jsonl"


def read_records(path, input_format, block_size, line_range=None):
    records = []
    for block in read_blocks(path, InputOptions(format=input_format), block_size=block_size, line_range=line_range):
        batch, invalid_lines = block.parse()
        assert not batch.locations.is_whole_input
        records += zip(batch.locations.origins, batch.values.load().get_texts(), strict=True)
        records += [(line.origin, line.text) for line in invalid_lines]
    return sorted(records)


def read_ranges(path, input_format, max_size, block_size=1 << 20):
    line_ranges, records, first_line = divide_file(path, InputOptions(format=input_format), max_size), [], 1
    assert len(line_ranges) > 1
    for line_range in line_ranges:
        records += read_records(path, input_format, block_size, line_range._replace(first_line=first_line))
        first_line += count_lines(path, line_range)
    return records


@pytest.mark.parametrize("input_format", ["auto", "jsonl", "text"])
@pytest.mark.parametrize(("max_size", "block_size"), [(1, 1 << 20), (37, 16), (1000, 64)])
def test_ranges_give_the_records_of_the_file(path, input_format, max_size, block_size):
    untidy_lines = b'\n\n[1]\r\n{"truncated":\n{"id":1}\n  \nnot JSON\n{"long":"%b"}\n\n7' % (b"x" * 300)
    path.write_bytes(b"\xef\xbb\xbf" + LINES + untidy_lines + b"\n" + LINES[:600] + untidy_lines)
    assert read_ranges(path, input_format, max_size, block_size) == read_records(path, input_format, block_size)


@pytest.mark.parametrize("max_size", [1, 7, 20])
def test_document_across_ranges_fails_the_run(path, max_size):
    path.write_bytes(LINES + DOCUMENT + LINES[:90])
    with pytest.raises(InputError, match="A multi-line document starts here") as raised:
        read_ranges(path, "auto", max_size)
    assert raised.value.line == 251


@pytest.mark.parametrize(
    ("content", "input_format"),
    [
        (DOCUMENT + LINES, "auto"),
        (LINES[:90] + DOCUMENT + LINES, "auto"),
        (b"{}{}\n" + LINES, "auto"),
        (gzip.compress(LINES), "jsonl"),
        (LINES.decode().encode("utf-16"), "jsonl"),
        (LINES, "json"),
        (LINES[:90], "auto"),
    ],
    ids=["document", "early document", "two on a line", "gzip", "UTF-16", "format json", "small"],
)
def test_file_is_not_divided(path, content, input_format):
    path.write_bytes(content)
    assert divide_file(path, InputOptions(format=input_format), 100) == []


def test_rewritten_file_is_an_error(path):
    path.write_bytes(LINES)
    line_range = divide_file(path, InputOptions(format="jsonl"), 100)[0]
    path.write_bytes(b"{}\n" + LINES)
    with pytest.raises(InputError, match="changed or replaced"):
        count_lines(path, line_range)
