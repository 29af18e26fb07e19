from splitwright.core.kernel.constants import (
    IS_VERBATIM,
    KIND_ARRAY,
    KIND_CONTAINER,
    KIND_MISSING,
    KIND_NULL,
    KIND_NUMBER,
    KIND_OBJECT,
    KIND_STRING,
)


def test_flags_and_child_counts(kernel, harness, tape):
    nodes = harness.parse("", "null", "true", "1", '"a"', "[1,2]", '{"a":[1,2]}')
    for row in range(len(nodes)):
        assert kernel.match_flags(tape, nodes, 1 << row).find_nonzero().tolist() == [row]
    assert kernel.combine_flags(tape, nodes.slice(0, 2)) == KIND_MISSING | KIND_NULL | IS_VERBATIM
    assert kernel.count_children(tape, nodes).tolist() == [0, 0, 0, 0, 0, 2, 1]


def test_get_field_returns_the_last_duplicate(kernel, harness, tape):
    nodes = harness.parse('{"a":1}', r'{"a":2,"\u0061":3}', '{"b":{"a":4}}', '["a"]', "")
    key = tape.keys.get_id("a")
    fields, repeated_rows, _ = kernel.get_field(tape, nodes.take(kernel.IntArray([0, 1, 1, 2, 3, 4])), key)
    assert harness.render(fields) == ["1", "3", "3", "", "", ""]
    assert repeated_rows.tolist() == [1, 2]
    assert kernel.get_keys(tape, fields)[0] == key


def test_get_elements(kernel, harness, tape):
    indices = kernel.IntArray([0, 1, 2, -1, -2, -3, 2**32, -(2**63), 0])
    nodes = harness.parse(*["[5,6]"] * 8, '{"a":1}')
    assert harness.render(kernel.get_elements(tape, nodes, indices)) == ["5", "6", "", "6", "5", "", "", "", ""]


def test_explode(kernel, harness, tape):
    nodes = harness.parse("[1,2]", "[]", "7", '{"a":3}')
    children, rows = kernel.explode(tape, nodes, KIND_CONTAINER)
    assert (harness.render(children), rows.tolist()) == (["1", "2", "3"], [0, 0, 3])
    children, rows = kernel.explode(tape, nodes, KIND_ARRAY, kernel.IntArray([1, 1, 0, 1]))
    assert (harness.render(children), rows.tolist()) == (["1", "2", "[]", '{"a":3}'], [0, 0, 1, 3])


def test_summarize_keys(kernel, harness, tape):
    keys, first_rows, flags = kernel.summarize_keys(tape, harness.parse("[1]", '{"b":1}', '{"a":null,"b":"x"}'))
    assert ([*map(tape.keys.get_name, keys)], first_rows.tolist()) == (["b", "a"], [1, 2])
    assert (flags - IS_VERBATIM).tolist() == [KIND_NUMBER | KIND_STRING, KIND_NULL]


def test_mark_shared_runs(kernel, harness, tape):
    first, second = harness.parse("[1]", "[1]")
    objects = kernel.build_objects(tape, harness.get_key_ids("a"), [kernel.IntArray([first, first, second])], 3)
    copies, _ = kernel.explode(tape, objects, KIND_OBJECT)
    assert kernel.mark_shared_runs(tape, copies).tolist() == [1, 0, 1]


def test_find_external_rows(kernel, harness, tape):
    nodes = kernel.concatenate_arrays([harness.parse("[ 1]"), harness.add_external(KIND_ARRAY)])
    for _ in range(3):
        assert kernel.find_external_rows(tape, nodes).tolist() == [1]
        nodes = kernel.build_objects(tape, harness.get_key_ids("a"), [nodes], 2)
