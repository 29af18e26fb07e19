"""Multi-line documents among JSON Lines, and the nesting limit, for each kind of source and block size."""

import gzip
import json

import pytest

from splitwright.core import InputError, split_bytes
from splitwright.core.readers import BLOCK_SIZE, layout
from splitwright.core.readers.head import is_json_lines_file, read_head
from splitwright.core.readers.reader import MAX_DOCUMENT_START_LINE
from splitwright.core.readers.stream import open_input
from support.pipes import FakePipe
from support.running import make_config, run

REMOVE = {"type": "remove", "path": "cards", "optional": True}
LINE = b'{"id":1}\n'
RECORD = {"id": 2, "cards": ["4110", "4111"]}
PRETTY = [
    *(json.dumps(RECORD, indent=indent).encode() for indent in (2, 0, "\t")),
    json.dumps(RECORD, indent=1).replace("\n", "\r\n\r\n").encode(),
    b'{"id":2,"cards":[\n"4111"\n]}',
    b'{"id":2,"cards":[\n{"a":[\n[\n"4111"\n]]}]}',
    b'{"id":2,"cards":\n"4111"\n}',
    b'{ "id": 2\n, "cards":\n  ["4111"]\n}',
    b'{"id":2,"cards":[\n1,\n2,\n3,\n4,\n5,\n6,\n"4111"\n]}',
]
BROKEN = [
    b'{\n  "cards": [\n    "4111"\n  ],\n}',
    b'{\n  "cards": [\n    "4111"',
    b'[\n"4110",\n"4111"',
    b'[ // cards\n  "4111"\n]',
    b'Answer: [\n"4111"\n]',
    b'"4110",\n"4111"\n]',
    b'{"customer":{"ssn":[\n"123"',
    b'{"customer":{"ssn":\n["123"]',
    b'{"customer":{"n":"ab\ncd","ssn":[\n"123"\n]}}',
    b'{"customer":{"n":"ab\ncd","ssn":[\n{"n":"123"}\n]}}',
    b'{"cards":[\n"4110"\n"4111"\n]}',
    b'{"cards":[\n{"n":1}\n{"n":2}\n{"n":3}\n]}',
    b'{"cards":[\n{"n":1}\n{"n":2},\n{"n":3}',
    b'{"a":NaN,"cards":[\n"4111"\n]}',
]


def read_from_pipe(data, step):
    split = split_bytes(make_config(REMOVE), FakePipe(data, step))
    return b"".join(output + b"\n" for output in split), [reject.record for reject in split.rejects]


def read_from_file(data, **options):
    result = run([REMOVE], data, **options)
    return result.data, [reject["record"] for reject in result.rejects]


READERS = {
    "file": read_from_file,
    "tiny blocks": lambda data: read_from_file(data, block_size=1),
    "small blocks": lambda data: read_from_file(data, block_size=13),
    "threads": lambda data: read_from_file(data, block_size=8, jobs=2),
    "slow pipe": lambda data: read_from_pipe(data, 7),
    "fast pipe": lambda data: read_from_pipe(data, BLOCK_SIZE),
}
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def parametrize_readers(test):
    return pytest.mark.sweep(pytest.mark.parametrize("read", READERS.values(), ids=READERS)(test))


@parametrize_readers
@pytest.mark.parametrize("before", [1, MAX_DOCUMENT_START_LINE - 1])
def test_a_pretty_document_after_one_line_documents_is_read_whole(read, before):
    for pretty in PRETTY:
        assert read(LINE * before + pretty + b"\n" + LINE) == (LINE * before + b'{"id":2}\n' + LINE, []), pretty


@parametrize_readers
@pytest.mark.parametrize("after", [b"", b"\n" + LINE * 20])
def test_a_pretty_document_far_into_json_lines_fails_the_run(read, after):
    for before, pretty in enumerate(PRETTY, MAX_DOCUMENT_START_LINE):
        with pytest.raises(InputError, match=f"line {before + 1}: .*--input-format json"):
            read(LINE * before + pretty + after)


@pytest.mark.sweep
@pytest.mark.parametrize("block_size", range(20, 60))
def test_a_late_document_is_found_at_any_block_boundary(block_size):
    for pretty in [*PRETTY, b'{"cards":[\n[\n"4111"\n],\n[1\n[2]']:
        with pytest.raises(InputError, match=r"input-1, line 13[12]: "):
            read_from_file(LINE * 130 + pretty + b"\n" + LINE * 3, block_size=block_size)


@parametrize_readers
@pytest.mark.parametrize("before", [0, 1, MAX_DOCUMENT_START_LINE])
def test_a_broken_pretty_document_fails_the_run(read, before):
    for broken in BROKEN:
        with pytest.raises(InputError):
            read(LINE * before + broken + b"\n")


@pytest.mark.parametrize("length", [1 << 20, 3 << 20])
def test_a_document_that_starts_on_a_long_line_gives_no_records(length):
    with pytest.raises(InputError, match="line 101: "):
        read_from_file(LINE * 100 + b'{"text":"%b","cards":[\n"4111"\n]}\n' % (b"x" * length))


@parametrize_readers
@pytest.mark.parametrize("before", [1, MAX_DOCUMENT_START_LINE])
def test_a_line_truncated_at_any_offset_is_still_skipped(read, before):
    line = b'{"a":[1,{"b":"c"}]}'
    truncated = b"".join(line[:length] + b"\n" + LINE * 2 for length in range(1, len(line)))
    data, skipped = read(LINE * before + truncated + b'{"a":[\n' + LINE)
    assert data == LINE * (before + 2 * len(line) - 1)
    assert skipped == [*range(before + 1, before + 3 * len(line), 3)]


def test_the_head_of_a_sample_does_not_end_inside_a_later_document():
    head = read_head(LINE + (PRETTY[0] + b"\n") * 100, size=500)
    assert read_from_file(head.data)[1] == []


def test_many_items_without_commas_give_no_records():
    with pytest.raises(InputError, match="line 2: "):
        read_from_file(LINE + b'{"cards":[\n' + LINE * 50 + b"]}\n")


def test_only_plain_json_lines_is_json_lines(tmp_path):
    file = tmp_path / "input"
    assert not is_json_lines_file(file)
    for data in (LINE * 3, b"\xef\xbb\xbf[1]\r\n[2]\r\n", gzip.compress(LINE * 3), b"", *PRETTY):
        file.write_bytes(data)
        assert is_json_lines_file(file) == data.endswith(b"\n")


@pytest.mark.parametrize("filler", [b"x", b"}"])
def test_a_long_value_in_a_pipe_is_not_rescanned_after_every_read(filler):
    scanned_sizes = []
    with open_input(FakePipe(filler * 1_000_000, 1000), BLOCK_SIZE) as stream:
        data, _ = stream.peek_until(1 << 20, lambda data: scanned_sizes.append(len(data)))
    assert len(data) == 1_000_000
    assert sum(scanned_sizes) < 4 * len(data)


def make_nested_record(levels, opener, closer):
    """Return a record nested `levels` deep. It also has brackets in strings, which must not count."""
    return b'{"t":"\\"%b","d":%b}' % (closer * 300, opener * (levels - 1) + b'"[{"' + closer * (levels - 1))


@parametrize_readers
@pytest.mark.parametrize(("opener", "closer"), [(b"[", b"]"), (b'{"a":', b"}"), (b"[[],", b"]")])
def test_nesting_has_one_limit(read, opener, closer):
    extra = opener == b"[[],"
    deepest, deeper = (make_nested_record(levels - extra, opener, closer) + b"\n" for levels in (256, 257))
    assert read(deepest + LINE + deepest) == (deepest + LINE + deepest, [])
    assert read(deeper + LINE + deeper + deepest) == (LINE + deepest, [1, 3])
    assert read(b"{\n" + deepest[1:]) == (deepest, [])
    column = deeper.index(b'"d":') + 4 + len(opener) * (255 - extra) + extra
    with pytest.raises(InputError, match=f"line 2, column {column}: .*limit of 256 levels"):
        read(b"{\n" + deeper[1:])
    with pytest.raises(InputError, match="limit of 256 levels"):
        read(deeper)


@pytest.mark.parametrize(("opener", "closer"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_nesting_has_that_limit_far_into_a_list_of_long_elements(opener, closer):
    regular = [b'{"t":"%b"}' % (b"x" * 300)] * 100
    steps = [{"type": "payloads", "unwrap_single": True}]
    deepest, deeper = ([*regular, b'{"t":%b1%b}' % (opener * n, closer * n), *regular] for n in (254, 255))
    options = {"block_size": 4000, "input_format": "json"}
    assert run(steps, b"[%b]" % b",".join(deepest), **options).data.splitlines() == deepest
    with pytest.raises(InputError, match="limit of 256 levels"):
        run(steps, b"[%b]" % b",".join(deeper), **options)


@pytest.mark.parametrize(
    "irregular", [b'{"t": "x y"}', b'{"t":\t"x y"}', b'{"t":\r"x y"}', b'{"t":\n"x y"}', b' {"t":"x y"}']
)
def test_white_space_far_into_a_list_of_long_elements(irregular):
    regular = [b'{"t":"%b"}' % ("é ".encode() * 100)] * 100
    data = b"[%b]" % b",".join([*regular, irregular, *regular])
    result = run([{"type": "payloads", "unwrap_single": True}], data, block_size=4000, input_format="json")
    assert result.data.splitlines() == [*regular, b'{"t":"x y"}', *regular]


@pytest.mark.parametrize("second", [b'{"a":1}', b"[1]", b' {"a":1}', b",{}", b"]", b'"a":1'])
@pytest.mark.parametrize("first", [b"{}", b"[{}", b'{"a":[1]', b'{"a":"}', b"[", b"[ // [1]", b'{"a":[{}]\r'])
def test_line_that_is_followed_by_a_record_starts_no_document(first, second):
    data = b"%b\n%b\n" % (first, second)
    expected = first not in (b"[", b"[ // [1]") and second.startswith((b"{", b"["))
    assert layout.is_followed_by_record(data, len(first) + 1) == expected
    assert not expected or layout.starts_document(data) is False


@pytest.mark.parametrize("ending", [b'{"a":"cu', b'{"a":1', b'{"a":', b""])
def test_truncated_line_that_exceeds_the_lookahead_is_rejected(ending):
    line = b'{"x":[' + b'{"a":"%b"},' % (b"v" * 1000) * 2200 + ending
    result = run([{"type": "map", "fields": [{"from": "id"}]}], b'{"id":1}\n' * 3 + line + b"\n" + b'{"id":2}\n' * 10)
    assert (len(result.outputs), [reject["record"] for reject in result.rejects]) == (13, [4])
