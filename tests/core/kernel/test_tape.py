import pytest

from splitwright.core.kernel.constants import (
    IS_EXTERNAL,
    KIND_ARRAY,
    KIND_CONTAINER,
    KIND_OBJECT,
    KIND_STRING,
    MAY_REPEAT_KEYS,
    MISSING_NODE,
    NULL_NODE,
)


def test_new_tape_has_missing_and_null(kernel, harness):
    assert harness.render(kernel.IntArray([MISSING_NODE, NULL_NODE])) == ["", "null"]
    assert kernel.Tape().serial_number > harness.tape.serial_number


def test_nodes_stay_valid_while_the_tape_grows(harness):
    nodes = harness.parse('{"a": [1, 2]}')
    harness.parse(str([*range(1000)]))
    assert harness.render(nodes) == ['{"a":[1,2]}']


@pytest.mark.parametrize("kind", [KIND_ARRAY, KIND_OBJECT])
def test_external_value(kernel, harness, kind):
    harness.add_external(kind, "first")
    nodes = harness.add_external(kind, "second")
    assert harness.tape.get_external(nodes[0]) == "second"
    assert kernel.combine_flags(harness.tape, nodes) == kind | IS_EXTERNAL | MAY_REPEAT_KEYS


@pytest.mark.parametrize("kind", [0, KIND_STRING, KIND_CONTAINER])
def test_external_value_must_be_an_array_or_object(tape, kind):
    with pytest.raises(ValueError, match="kind must be"):
        tape.add_external(kind, None)


@pytest.mark.parametrize("node", [NULL_NODE, -1, 3, 2**32 + 2])
def test_other_node_is_not_external(tape, node):
    assert tape.add_external(KIND_ARRAY, None) == 2
    with pytest.raises(IndexError):
        tape.get_external(node)


@pytest.mark.parametrize("value_count", [1, 20, 1000])
def test_tape_outgrows_its_memory(kernel, value_count):
    memory = memoryview(bytearray(2048))
    tape, text = kernel.Tape(memory, 1024), b'{"a":[1,"b"]}'
    data = memory[tape.get_text_size() :][: len(text)]
    data[:] = text
    nodes = [kernel.parse_lines(tape, source, 256).nodes[0] for source in [data, *[text] * value_count]]
    assert kernel.render_values(tape, kernel.IntArray([NULL_NODE, *nodes])) == [b"null", *[text] * len(nodes)]


@pytest.mark.parametrize("text_size", [-8, 0, 68, 256, 264])
def test_invalid_text_size_is_refused(compiled_kernel, text_size):
    with pytest.raises(ValueError, match=f"text_size={text_size} is not valid for 256 bytes"):
        compiled_kernel.Tape(memoryview(bytearray(256)), text_size)
