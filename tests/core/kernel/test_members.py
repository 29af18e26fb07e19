from splitwright.core.kernel.constants import KIND_ARRAY


def test_members_are_rendered_under_their_canonical_keys(kernel, harness, tape):
    nodes = harness.parse('{"\\u0061": [1, 2],"b":"\\u0061"}', '{"a":1,"a":2}', "{}", "[1]", "1", "")
    expected = [{b'"a":': b"[1,2]", b'"b":': b'"\\u0061"'}, {b'"a":': b"2"}, {}, {}, {}, {}]
    assert kernel.render_members(tape, nodes) == expected


def test_shared_member_is_one_python_object(kernel, harness, tape):
    [shared] = harness.parse('["long", "value"]')
    columns = [kernel.IntArray([shared, shared]), harness.parse("1", "2")]
    first, second = kernel.render_members(tape, kernel.build_objects(tape, harness.get_key_ids("a", "b"), columns, 2))
    assert first[b'"a":'] is second[b'"a":']
    assert second == {b'"a":': b'["long","value"]', b'"b":': b"2"}


def test_external_member_has_no_text(kernel, harness, tape):
    objects = kernel.build_objects(tape, harness.get_key_ids("a"), [harness.add_external(KIND_ARRAY)], 1)
    assert kernel.render_members(tape, objects) == [{b'"a":': b""}]


def test_joining_accepts_nested_dictionaries(kernel):
    assert kernel.join_members({b'"a":': b"1", b'"b":': {b'"c":': {}}}) == b'{"a":1,"b":{"c":{}}}'
