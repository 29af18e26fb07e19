import subprocess
import sys

import pytest

from splitwright.core.kernel import constants
from splitwright.core.kernel.constants import ERROR_TOO_DEEP, ERROR_TRUNCATED, KIND_ARRAY, KIND_OBJECT, NO_ERROR
from support.kernel.oracle import remove_whitespace

DOCUMENT = (
    r'{"a": [true, false, null, -1.50e+3, 0, {}, [ ]], "g\u0065o" : "é€😀\n\ud83d\ude00\ud83d",'
    r'"a key of more than sixteen bytes":{"b":"x y"}}'
).encode()


def test_values_keep_their_text_without_whitespace(kernel, tape):
    nodes = kernel.parse_lines(tape, DOCUMENT, 256).nodes
    assert kernel.render_values(tape, nodes) == [remove_whitespace(DOCUMENT)]


def test_lines(kernel, harness):
    data = b'1\r\n\n \t\n[1 2]\n\xef\xbb\xbf"a b"\n[1,\n2]\n1 2\n[tr ue]\nnull'
    result = kernel.parse_lines(harness.tape, memoryview(data), 256)
    assert harness.render(result.nodes) == ["1", '"a b"', "null"]
    assert result.line_indices.tolist() == [0, 4, 9]
    invalid_lines = {index: data[start:end] for index, start, end in result.invalid_lines}
    assert invalid_lines == {3: b"[1 2]", 5: b"[1,", 6: b"2]", 7: b"1 2", 8: b"[tr ue]"}


def test_an_invalid_line_leaves_no_children_in_later_values(kernel, harness):
    result = kernel.parse_lines(harness.tape, b"[[1,2],x\n[ [ ] ]", 256)
    assert harness.render(result.nodes) == ["[[]]"]


def test_documents(kernel, harness):
    result = kernel.parse_documents(harness.tape, b' {"a":\n1}[2]"x" 3\n', 256)
    assert harness.render(result.nodes) == ['{"a":1}', "[2]", '"x"', "3"]
    assert (result.ends.tolist(), result.error) == ([9, 12, 15, 17], NO_ERROR)


def test_empty_input(kernel, tape):
    assert len(kernel.parse_lines(tape, b"", 256).nodes) == len(kernel.parse_documents(tape, b"", 256).nodes) == 0
    assert kernel.parse_children(tape, b"", KIND_ARRAY, 256).error == ERROR_TRUNCATED


@pytest.mark.parametrize(
    ("data", "error_name", "offset"),
    [
        (b"[1,]", "EXPECTED_VALUE", 3),
        (b"[tru]", "EXPECTED_VALUE", 1),
        (b"[NaN]", "EXPECTED_VALUE", 1),
        (b"[\0]", "EXPECTED_VALUE", 1),
        (b"[\x0c1]", "EXPECTED_VALUE", 1),
        (b'{"a":1,}', "EXPECTED_KEY", 7),
        (b'{"a" 1}', "EXPECTED_COLON", 5),
        (b"[1}", "EXPECTED_COMMA", 2),
        (b"[01]", "EXPECTED_COMMA", 2),
        (b"[1.]", "INVALID_NUMBER", 1),
        (rb'"a\x"', "INVALID_ESCAPE", 2),
        (rb'"\u12"', "INVALID_ESCAPE", 1),
        (b'"a\tb"', "CONTROL_CHARACTER", 2),
        (b'"a\xc3"', "INVALID_UTF8", 2),
        (b'{"\xed\xa0\xbd":1}', "INVALID_UTF8", 2),
    ],
)
def test_error_and_its_offset(kernel, tape, data, error_name, offset):
    result = kernel.parse_documents(tape, b"0 " + data, 256)
    assert (result.error, result.error_offset) == (getattr(constants, f"ERROR_{error_name}"), offset + 2)
    assert len(result.nodes) == 1


def test_truncation_at_every_offset(kernel, tape):
    """The first copy of the document makes the parser predict the keys of the second."""
    for size in range(1, len(DOCUMENT)):
        data = DOCUMENT + DOCUMENT[:size]
        result = kernel.parse_documents(tape, data, 256)
        assert (len(result.nodes), result.error, result.error_offset) == (1, ERROR_TRUNCATED, len(data))
    prefixes = [DOCUMENT[:size] for size in range(1, len(DOCUMENT))]
    assert len(kernel.parse_lines(tape, b"\n".join(prefixes), 256).invalid_lines) == len(prefixes)


def test_predicted_key_is_compared_in_full(kernel, harness):
    names = [f"{'k' * size}{ending}" for size in (0, 4, 5, 6, 12, 13, 14, 15, 40) for ending in ("a", "b", "bc", "")]
    texts = [f'{{"{name}":1}}' for name in names]
    nodes = kernel.parse_lines(harness.tape, "\n".join(texts).encode(), 256).nodes
    keys = kernel.get_keys(harness.tape, kernel.explode(harness.tape, nodes, KIND_OBJECT)[0])
    assert [*map(harness.tape.keys.get_name, keys)] == names


@pytest.mark.parametrize(("opener", "closer"), [(b"[", b"]"), (b'{"a": ', b"}")])
def test_nesting_limit(kernel, tape, opener, closer):
    data = opener * 256 + b"1" + closer * 256
    assert kernel.render_values(tape, kernel.parse_documents(tape, data, 256).nodes) == [remove_whitespace(data)]
    result = kernel.parse_documents(tape, opener * 10_000, 256)
    assert (result.error, result.error_offset) == (ERROR_TOO_DEEP, 256 * len(opener))


@pytest.mark.parametrize("max_depth", [-1, 2001])
def test_invalid_max_depth_is_refused(kernel, tape, max_depth):
    with pytest.raises(ValueError, match="max_depth"):
        kernel.parse_lines(tape, b"1", max_depth)


def test_recursive_kernels_fit_a_1_mb_stack_at_the_largest_max_depth():
    script = """
import threading
from concurrent.futures import ThreadPoolExecutor
from splitwright.core.kernel import _compiled as kernel

def run_kernels():
    tape = kernel.Tape()
    nodes = kernel.parse_documents(tape, b'{"": ' * 2000 + b"1" + b"}" * 2000, 2000).nodes
    size = kernel.measure_values(tape, nodes)[0]
    assert len(kernel.render_values(tape, nodes)[0]) == size
    tape.add_external(32, None)
    assert not kernel.find_external_rows(tape, nodes)
    flattened, _ = kernel.flatten(tape, nodes, 0, tape.keys.get_id("."), True)
    kernel.copy_nodes(tape, kernel.concatenate_arrays([flattened, nodes]), kernel.Tape())
    return size

threading.stack_size(1 << 20)
print(ThreadPoolExecutor().submit(run_kernels).result())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "10001\n"


@pytest.mark.parametrize(
    ("kind", "data", "text", "end", "error", "pending_start"),
    [
        (KIND_ARRAY, b"1,[2],[3,", "[1,[2]]", 5, ERROR_TRUNCATED, 6),
        (KIND_ARRAY, b"1,23", "[1]", 1, ERROR_TRUNCATED, 2),
        (KIND_ARRAY, b"1, ", "[1]", 1, ERROR_TRUNCATED, None),
        (KIND_ARRAY, b" 1 , 2 ] 3", "[1,2]", 7, NO_ERROR, None),
        (KIND_ARRAY, b"1,2}", "[1]", 1, constants.ERROR_EXPECTED_COMMA, 2),
        (KIND_OBJECT, b'"a":1,"b', '{"a":1}', 5, ERROR_TRUNCATED, None),
        (KIND_OBJECT, b'"a":1}', '{"a":1}', 5, NO_ERROR, None),
    ],
)
def test_children(kernel, harness, kind, data, text, end, error, pending_start):
    result = kernel.parse_children(harness.tape, data, kind, 256)
    assert harness.render(kernel.IntArray([result.node])) == [text]
    assert (result.end, result.error, result.pending_start) == (end, error, pending_start)


def test_children_truncated_at_every_offset(kernel, tape):
    data = DOCUMENT[1:]
    child_ends = [data.index(b', "g'), data.index(b',"a key')]
    for size in range(len(data)):
        result = kernel.parse_children(tape, data[:size], KIND_OBJECT, 256)
        complete_ends = [0, *(end for end in child_ends if end < size)]
        assert (result.error, result.child_count) == (ERROR_TRUNCATED, len(complete_ends) - 1)
        assert result.end == complete_ends[-1]


def test_pending_child_has_its_key(kernel, tape):
    result = kernel.parse_children(tape, b'"a":1,"b": {"c":[', KIND_OBJECT, 256)
    assert (tape.keys.get_name(result.pending_key), result.pending_start) == ("b", 11)


def test_strings(kernel, harness):
    texts = [r'" {\"a\": [1]} "', r'"\ufeff1"', '"1 2"', '""', '"[1"', '"[[[]]]"', "[1]", ""]
    nodes = kernel.parse_strings(harness.tape, harness.parse(*texts), 2)
    assert harness.render(nodes) == ['{"a":[1]}', "1", "", "", "", "", "", ""]


def test_strings_while_the_text_grows(kernel, harness):
    nodes = kernel.fill_array(harness.parse(rf'"[\"{"x" * 200}\"]"')[0], 20)
    assert harness.render(kernel.parse_strings(harness.tape, nodes, 2)) == [f'["{"x" * 200}"]'] * 20
