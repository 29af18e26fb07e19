import json

import pytest

from splitwright.core.kernel.constants import KIND_OBJECT, NO_KEY


def test_ids_are_stable_while_the_table_grows(kernel):
    table = kernel.KeyTable()
    names = ["", '"\\\n', "é😀", "\ud83d", "\0", *(f"key {index}" for index in range(300))]
    ids = [*map(table.get_id, names)]
    assert ids == [*range(1, len(table))]
    assert [*map(table.get_name, ids)] == names
    assert [*map(table.get_id, names)] == ids


@pytest.mark.parametrize("key", [NO_KEY, -1, 2, 2**32 + 1])
def test_invalid_id_is_refused(kernel, key):
    table = kernel.KeyTable()
    table.get_id("a")
    for method in (table.get_name, table.get_parts):
        with pytest.raises(IndexError, match="key id"):
            method(key)


@pytest.mark.parametrize("literal", [r'"g\u0065o"', r'"\/"', r'"\u000A"', r'"\ud83d\ude00"', r'"\uD83D"'])
def test_escaped_key_keeps_its_text_and_matches_its_name(kernel, harness, literal):
    nodes = harness.parse(f"{{{literal}:1}}")
    fields, _, _ = kernel.get_field(harness.tape, nodes, harness.tape.keys.get_id(json.loads(literal)))
    assert harness.render(fields) == ["1"]
    members = kernel.build_objects(harness.tape, kernel.get_keys(harness.tape, fields), [fields], 1)
    assert harness.render(members) == [f"{{{literal}:1}}"]


def test_joined_key_keeps_its_parts_and_matches_its_name(kernel, harness):
    tape = harness.tape
    prefix, separator, leaf, name = harness.get_key_ids("order", ".", "id", "order.id")
    nodes, _ = kernel.flatten(tape, harness.parse('{"id":1}', '{"id":2}'), prefix, separator, False)
    first, second = kernel.get_keys(tape, kernel.explode(tape, nodes, KIND_OBJECT)[0])
    assert first == second != name
    assert (tape.keys.get_name(first), tape.keys.get_parts(first)) == ("order.id", (prefix, leaf))
    assert tape.keys.get_parts(name) is None
    assert harness.render(kernel.get_field(tape, nodes, name)[0]) == ["1", "2"]


def test_tagged_key_keeps_its_literal_and_its_parts(kernel, harness):
    tape = harness.tape
    tag, prefix, separator, leaf, name = harness.get_key_ids("tag", "order", ".", "id", "order.id")
    joined, _ = kernel.flatten(tape, harness.parse('{"id":1}'), prefix, separator, False)
    nodes, _ = kernel.flatten(tape, joined, tag, 0, False)
    [key] = kernel.get_keys(tape, kernel.explode(tape, nodes, KIND_OBJECT)[0])
    assert (tape.keys.get_tag(key)[0], tape.keys.get_parts(key), tape.keys.get_tag(name)) == (tag, (prefix, leaf), None)
    assert harness.render(nodes) == ['{"order.id":1}']
    assert harness.render(kernel.get_field(tape, nodes, name)[0]) == ["1"]
