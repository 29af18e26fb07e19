import pytest

from splitwright.core.kernel.constants import KIND_ARRAY, KIND_OBJECT


def test_copies_have_the_same_text_and_fields(kernel, harness, tape):
    nodes, target = harness.parse("", "null", r'{"g\u0065o":{"a":["\ud83d"]}}', '{"geo": [1, {}]}'), kernel.Tape()
    kernel.parse_lines(target, b'{"other":"text"}', 1)
    copies = kernel.copy_nodes(tape, nodes, target)
    assert kernel.render_values(target, copies) == kernel.render_values(tape, nodes)
    fields, _, _ = kernel.get_field(target, copies, target.keys.get_id("geo"))
    assert kernel.render_values(target, fields) == [b"", b"", rb'{"a":["\ud83d"]}', b"[1,{}]"]
    assert target.has_lone_surrogate


def test_joined_key_keeps_its_parts(kernel, harness, tape):
    nodes, _ = kernel.flatten(tape, harness.parse('{"id":1}'), *harness.get_key_ids("order", "."), False)
    target = kernel.Tape()
    [key] = kernel.summarize_keys(target, kernel.copy_nodes(tape, nodes, target))[0]
    assert [*map(target.keys.get_name, target.keys.get_parts(key))] == ["order", "id"]


@pytest.mark.parametrize("text", ["[1,[2]]", "[1, 2]", f'"{"x" * 80}"'], ids=len)
def test_repeated_value_is_copied_once(kernel, harness, tape, text):
    objects = kernel.build_objects(tape, harness.get_key_ids("a"), [kernel.fill_array(harness.parse(text)[0], 3)], 3)
    target = kernel.Tape()
    members, _ = kernel.explode(target, kernel.copy_nodes(tape, objects, target), KIND_OBJECT)
    assert kernel.render_values(target, members) == [text.replace(" ", "").encode()] * 3
    assert kernel.mark_shared_runs(target, members).tolist() == [1, 0, 0]


def test_external_value_is_shared(kernel, harness, tape):
    target = kernel.Tape()
    target.add_external(KIND_ARRAY, "other")
    [node] = kernel.copy_nodes(tape, harness.add_external(KIND_ARRAY, "copied"), target)
    assert target.get_external(node) == "copied"


def test_same_tape_is_refused(kernel, tape):
    with pytest.raises(ValueError, match="different tapes"):
        kernel.copy_nodes(tape, kernel.IntArray(), tape)
