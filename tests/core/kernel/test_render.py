import json
import sys

from splitwright.core.kernel import exports
from splitwright.core.kernel.constants import KIND_ARRAY
from support.kernel.oracle import External

HASHED_TEXTS = [b"1", b'"123456"', b'{"a":[1,2,"\xc3\xa9"],"b":null}']


def test_rows_are_rendered_up_to_max_size(kernel, harness, tape):
    nodes = harness.parse("1", "[ 2 ]", "{ }", "4")
    data, ends, _ = kernel.render_json(tape, nodes, 1, b"<", b">\n", 7)
    assert (data, ends.tolist()) == (b"<[2]>\n<{}>\n", [6, 11])
    assert kernel.render_json(tape, nodes, 0, b"", b"", sys.maxsize).data == b"1[2]{}4"
    assert kernel.render_json(tape, nodes, 9, b"", b"", 7).data == b""


def test_keys_and_values_of_every_size_around_a_short_copy(kernel, harness, tape):
    values = [{"k" * size: "v" * (40 - size), "b": [size]} for size in range(41)]
    expected = [json.dumps(value, separators=(",", ":")) for value in values]
    nodes = kernel.parse_lines(tape, "\n".join(map(json.dumps, values)).encode(), 2).nodes
    assert harness.render(nodes) == expected
    assert kernel.measure_values(tape, nodes).tolist() == [*map(len, expected)]


def test_external_value_is_located_and_has_no_size(kernel, harness, tape):
    external = harness.add_external(KIND_ARRAY, External("abc"))
    nodes = kernel.build_objects(tape, harness.get_key_ids("a", "b"), [external, harness.parse("1")], 1)
    data, _, (offset, node) = kernel.render_json(tape, nodes, 0, b"", b"", 100)
    assert (data, offset, tape.get_external(node)) == (b'{"a":,"b":1}', 5, "abc")
    assert kernel.measure_values(tape, nodes).tolist() == [len(data)]


def test_hashes_are_the_same_in_every_build(kernel, tape):
    """Stored ids depend on these values."""
    nodes = kernel.parse_lines(tape, b"\n".join(HASHED_TEXTS), 2).nodes
    assert kernel.hash_values(tape, nodes).tolist() == [595175982254234, 262874300161886, 347437415129899]


def test_stream_hash_does_not_depend_on_the_pieces(kernel):
    text = HASHED_TEXTS[-1]
    hashes = {kernel.hash_stream([text[:offset], b"", text[offset:]]) for offset in range(len(text))}
    tape = exports.Tape()
    assert hashes == {*exports.hash_values(tape, exports.parse_lines(tape, text, 2).nodes)}


def test_factorize(kernel, harness, tape):
    external = harness.add_external(KIND_ARRAY)
    nodes = kernel.concatenate_arrays([harness.parse("[1]", "", "[ 1]", "[1.0]", ""), external, external])
    codes, first_rows = kernel.factorize(tape, nodes)
    assert (codes.tolist(), first_rows.tolist()) == ([0, 1, 0, 2, 1, 3, 4], [0, 1, 3, 5, 6])
