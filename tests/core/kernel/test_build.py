import pytest

from splitwright.core.kernel.constants import KIND_ARRAY, KIND_OBJECT, NO_KEY


def test_implode(kernel, harness, tape):
    children, rows = harness.parse("1", "", "2", "3"), kernel.IntArray([0, 0, 0, 2])
    assert harness.render(kernel.implode(tape, children, rows, 3, None)) == ["[1,2]", "[]", "[3]"]
    keys = harness.get_key_ids("a", "b", None, "c")
    assert harness.render(kernel.implode(tape, children, rows, 3, keys)) == ['{"a":1}', "{}", '{"c":3}']


@pytest.mark.parametrize("rows", [[1, 0], [0, 2], [-1, 0]])
def test_implode_refuses_invalid_parent_rows(kernel, harness, tape, rows):
    with pytest.raises(ValueError, match="parent_rows"):
        kernel.implode(tape, harness.parse("1", "2"), kernel.IntArray(rows), 2, None)


def test_build_objects(kernel, harness, tape):
    columns = [harness.parse("1", "", "null"), harness.parse('{"b":2}', "{}", "[3]")]
    objects = kernel.build_objects(tape, harness.get_key_ids('"', None), columns, 3)
    assert harness.render(objects) == [r'{"\"":1,"b":2}', "{}", r'{"\"":null}']
    assert harness.render(kernel.build_objects(tape, kernel.IntArray(), [], 1)) == ["{}"]


@pytest.mark.parametrize(
    ("new_name", "value", "expected"),
    [
        ("a", "9", r'{"\u0061":9,"b":2}'),
        ("c", "9", '{"c":9,"b":2}'),
        ("a", "", '{"b":2}'),
        (None, '{"x":8,"y":9}', '{"x":8,"y":9,"b":2}'),
    ],
)
def test_replace_fields(kernel, harness, tape, new_name, value, expected):
    nodes, column = harness.parse(r'{"\u0061":1,"b":2}', "[1]"), harness.parse(value, value)
    result = kernel.replace_fields(tape, nodes, harness.get_key_ids("a"), harness.get_key_ids(new_name), [column])
    assert harness.render(result) == [expected, "[1]"]


def test_extract_members(kernel, harness, tape):
    nodes = harness.parse('{"a":1}', '{"a":[2],"b":[3]}', "[[4]]")
    kinds_by_key = kernel.make_range(0, len(tape.keys)).is_equal(tape.keys.get_id("a")).select(KIND_ARRAY, 0)
    objects, members, rows = kernel.extract_members(tape, nodes, kinds_by_key)
    assert harness.render(objects) == ['{"a":1}', '{"b":[3]}', "[[4]]"]
    assert (harness.render(members), rows.tolist()) == (["[2]"], [1])
    assert objects[0] == nodes[0]


@pytest.mark.parametrize(("keep_last_position", "expected"), [(False, '{"a":3,"b":2}'), (True, '{"b":2,"a":3}')])
def test_deduplicate_keys(kernel, harness, tape, keep_last_position, expected):
    nodes = harness.parse("[1,1]", r'{"\u0061":1,"b":2,"a":3}').take(kernel.IntArray([0, 1, 1]))
    objects, overwritten, rows = kernel.deduplicate_keys(tape, nodes, keep_last_position)
    assert harness.render(objects) == ["[1,1]", expected, expected]
    assert (harness.render(overwritten), rows.tolist()) == (["1", "1"], [1, 2])


@pytest.mark.parametrize(
    ("prefix", "is_recursive", "expected"),
    [
        ("p", True, '{"p.a.b":1,"p.a.e":{},"p.c":[2]}'),
        ("p", False, '{"p.a":{"b":1,"e":{}},"p.c":[2]}'),
        (None, True, '{"a.b":1,"a.e":{},"c":[2]}'),
    ],
)
def test_flatten(kernel, harness, tape, prefix, is_recursive, expected):
    nodes = harness.parse('{"a":{"b":1,"e":{}},"c":[2]}', "[1]")
    objects, irregular_rows = kernel.flatten(tape, nodes, *harness.get_key_ids(prefix, "."), is_recursive)
    assert (harness.render(objects), irregular_rows.tolist()) == ([expected, "{}"], [])


def test_flatten_reports_nested_duplicates_and_external_objects(kernel, harness, tape):
    values = kernel.concatenate_arrays([harness.parse("{}", '{"b":{"c":1,"c":2}}'), harness.add_external(KIND_OBJECT)])
    nodes = kernel.build_objects(tape, harness.get_key_ids("a"), [values], 3)
    assert kernel.flatten(tape, nodes, NO_KEY, tape.keys.get_id("."), True)[1].tolist() == [1, 2]


@pytest.mark.parametrize("prefix", [-1, 2])
def test_flatten_refuses_an_invalid_prefix(kernel, tape, prefix):
    with pytest.raises(IndexError):
        kernel.flatten(tape, kernel.IntArray(), prefix, tape.keys.get_id("."), True)
