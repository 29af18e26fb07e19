from splitwright.core.kernel.constants import KIND_ARRAY


def test_summarize_values_counts_each_kind(kernel, harness, tape):
    nodes = harness.parse("[]", "[1]", "{}", '"é"', '""', "1", "2", "3", "true", "null", "")
    assert kernel.summarize_values(tape, nodes) == ((2, 1, 2, 3, 1, 1), 1, 2, 0)


def test_external_array_is_not_empty(kernel, tape):
    nodes = kernel.IntArray([tape.add_external(KIND_ARRAY, None)])
    assert kernel.summarize_values(tape, nodes) == ((1, 0, 0, 0, 0, 0), 1, 0, 0)


def test_bracket_is_found_after_whitespace_and_in_an_escape(kernel, harness, tape):
    assert kernel.summarize_values(tape, harness.parse('"[1]"', r'" \n\u0020{"', r'"\u005b"'))[3] == 3
    assert kernel.summarize_values(tape, harness.parse('"a["', '" "', r'"\"["', r'"\ud83d["'))[3] == 0


def test_group_members_keeps_the_last_duplicate(kernel, harness, tape):
    nodes = harness.parse('{"b":1,"a":2}', "[7]", r'{"a":3,"\u0061":4,"b":5}', "")
    keys, offsets, members = kernel.group_members(tape, nodes)
    assert [*map(tape.keys.get_name, keys)] == ["b", "a"]
    assert offsets.tolist() == [0, 2, 4]
    assert harness.render(members) == ["1", "5", "2", "4"]
