import pytest

from splitwright.core.kernel.constants import IS_LONG_NUMBER, IS_NOT_INT64, KIND_NULL, KIND_NUMBER, KIND_STRING


def test_sort_by_group_is_stable(kernel):
    order, offsets = kernel.sort_by_group(kernel.IntArray([2, 0, 2, 0]), 4)
    assert (order.tolist(), offsets.tolist()) == ([1, 3, 0, 2], [0, 2, 2, 4, 4])
    with pytest.raises(IndexError):
        kernel.sort_by_group(kernel.IntArray([4]), 4)


def test_groups_with_equal_summaries_share_one(kernel, harness, tape):
    nodes = harness.parse('{"a":1}', '{"b":null}', '{"a":"x","b":1}', "[1]", '{"a":2.5}')
    summaries = kernel.summarize_groups(tape, nodes, kernel.IntArray([0, 1, 3, 4, 5]), False)
    assert (summaries.codes.tolist(), summaries.offsets.tolist()) == ([0, 1, 2, 0], [0, 1, 3, 3])
    assert [*map(tape.keys.get_name, summaries.keys)] == ["a", "b", "a"]
    assert summaries.flags.tolist() == [KIND_NUMBER, KIND_NULL | KIND_NUMBER, KIND_STRING]
    with pytest.raises(IndexError):
        kernel.summarize_groups(tape, nodes, kernel.IntArray([0, 6]), False)


@pytest.mark.parametrize(
    ("literal", "flags"),
    [
        ("-999999999999999", 0),
        ("0.12345678901234", IS_NOT_INT64),
        ("-9223372036854775808", IS_LONG_NUMBER),
        ("9223372036854775808", IS_NOT_INT64 | IS_LONG_NUMBER),
        ("1E2", IS_NOT_INT64 | IS_LONG_NUMBER),
    ],
)
def test_number_classes(kernel, harness, tape, literal, flags):
    nodes = harness.parse('{"a":1}', f'{{"a":{literal}}}')
    assert kernel.summarize_groups(tape, nodes, kernel.IntArray([0, 2]), True).flags.tolist() == [KIND_NUMBER | flags]
    assert kernel.classify_numbers(tape, harness.parse(literal, '"1"')).tolist() == [KIND_NUMBER | flags, 0]
