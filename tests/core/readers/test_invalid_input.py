"""The reader's error messages and limits."""

import gzip

import pytest

from splitwright.core import InputError, split_bytes
from splitwright.core.readers import BLOCK_SIZE
from support.pipes import FakePipe
from support.running import BLOCK_SIZES, make_config, run

SPLIT = [{"type": "payloads", "unwrap_single": True}]
SYNTAX_ERRORS = [
    (b'["\xc3\xa9", NaN]', 7, "NaN"),
    (b"[nan]", 2, "NaN"),
    (b"[-Infinity]", 2, "Infinity"),
    (b"[1 /* one */]", 4, "comments"),
    (b"```json", 1, "code fence"),
    (b"[1, ]", 3, "trailing comma"),
    (b'{"a":1,}', 7, "trailing comma"),
    (b"{'a':1}", 2, "double quotes"),
    ("[“a”]".encode(), 2, "double quotes"),
    (b"[True]", 2, "Python"),
    (b'["caf\xe9"]', 6, "not UTF-8"),
    (b'["a\tb"]', 4, "control character"),
    (b"[no]", 2, "at `no]"),
    (b'{"a":1 "b":2}', 8, "expected a comma or a closing bracket"),
]


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(("text", "column", "cause"), SYNTAX_ERRORS)
def test_a_broken_document_names_line_column_and_cause(text, column, cause, block_size):
    with pytest.raises(InputError, match=f"input-1, line 3, column {column}: .*{cause}"):
        run(SPLIT, b"[\r\n0,\r\n" + text + b"\r\n]", block_size=block_size)


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize("line", [1, 2])
@pytest.mark.parametrize(("text", "column", "cause"), SYNTAX_ERRORS)
def test_a_bad_line_names_column_and_cause(text, column, cause, line, block_size):
    result = run(SPLIT, b'["a"]\n' * (line - 1) + b" " + text + b'\n["a"]\n', block_size=block_size)
    [reject] = result.rejects
    assert (reject["cause"], reject["record"], result.outputs) == ("Not JSON", line, ["a"] * line)
    assert reject["message"].startswith(f"Column {column + 1}: ")
    assert cause in reject["message"]
    assert reject["data"].strip() == text.decode(errors="backslashreplace")


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
def test_a_document_truncated_at_any_offset_is_reported_as_truncated(block_size):
    text = '{\n"a": [true, null, -1.5e+3, "é\\n\\ud83d\\ude00", {"b": false}]}'.encode()
    for length in range(1, len(text)):
        with pytest.raises(InputError, match="truncated"):
            run(SPLIT, text[:length], block_size=block_size)


LONG = b'"' + b"x" * 5 * BLOCK_SIZE + b'"'


@pytest.mark.parametrize(
    ("text", "outputs", "skipped"),
    [
        (b"[%b]\n[1]\n[oops\n", 2, 1),
        (b"[%b][1]\n[2,\n3]", 4, 0),
        (b"[%b,\n1]\n[2,\n3]", 4, 0),
        (b"[%b, oops]\n[1]\n", 1, 1),
        (b"[%b] oops\n[1]\n", 1, 1),
    ],
)
def test_format_detection_does_not_depend_on_the_length_of_the_first_line(text, outputs, skipped):
    for value in (b'"x"', LONG):
        report = run(SPLIT, text % value).report
        assert (report.outputs, report.skipped) == (outputs, skipped)


def test_the_data_of_a_reject_is_truncated_to_1_mb():
    line = b"[" + b",".join([LONG] * 2) + b", oops]"
    [reject] = run(SPLIT, b"[1]\n" + line + b"\n[2]\n").rejects
    assert "truncated" in reject["message"]
    assert 1_000_000 < len(reject["data"]) <= 1 << 20


def test_a_broken_line_over_16_mb_fails_the_run():
    with pytest.raises(InputError, match="line 2, column 2"):
        run(SPLIT, b"[1]\n[oops" + b"x" * (17 << 20) + b"\n[2]\n")


@pytest.mark.parametrize("block_size", [BLOCK_SIZE, 16])
@pytest.mark.parametrize(("opener", "closer"), [(b"[", b"]"), (b'{"a":', b"}")])
def test_256_levels_of_nesting_work(opener, closer, block_size):
    record = b'{"deep":%b,"xs":[1]}' % (opener * 255 + b"1" + closer * 255)
    split = {"type": "messages", "path": "xs", "parts": True}
    assert run([split, {"type": "join"}], record, block_size=block_size).data == record + b"\n"
    assert run([{"type": "remove", "path": "deep.b"}], record, block_size=block_size).data == record + b"\n"
    for path in ("xs", "deep.b"):
        rows = {"type": "rows", "path": path, "flatten_nested": True}
        assert run([rows], record, block_size=block_size).report.steps[0].inputs == 1


def test_files_joined_with_cat_keep_working():
    one = b'\xef\xbb\xbf["a"]\r\n'
    assert run(SPLIT, one + one).outputs == run(SPLIT, gzip.compress(one) * 2).outputs == ["a", "a"]


def test_a_line_of_text_that_is_not_utf_8_is_skipped():
    result = run([{"type": "batch"}], b"one\ncaf\xe9 two\n", input_format="text")
    assert result.outputs == [["one"]]
    assert result.rejects[0]["message"].startswith("Column 4: These bytes are not UTF-8")


def test_a_stream_is_left_open():
    stream = FakePipe(b"[1,2]")
    assert [*split_bytes(make_config(*SPLIT), stream)] == [b"1", b"2"]
    assert not stream.closed
