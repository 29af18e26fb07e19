import operator

import pytest

LARGE = 2**40


def test_sequence_protocol(kernel):
    array = kernel.IntArray([5, -LARGE, 7])
    assert (len(array), array[0], array[-2], [*array]) == (3, 5, -LARGE, [5, -LARGE, 7])
    assert repr(kernel.IntArray([1, 2])) == "IntArray([1, 2])"
    assert kernel.IntArray(range(500)).tolist() == [*range(500)]


@pytest.mark.parametrize(
    ("method", "elements", "arguments", "expected"),
    [
        ("slice", [5, 6, 7], [1, 3], [6, 7]),
        ("slice", [5], [1, 1], []),
        ("take", [5, 6, 7], [[2, 2, 0]], [7, 7, 5]),
        ("take", [], [[]], []),
        ("put", [5, 6, 7], [[2, 0, 2], [1, 2, 3]], [2, 6, 3]),
        ("select", [LARGE, 0], [[5, 6], 9], [5, 9]),
        ("select", [-1, 0], [9, [5, 6]], [9, 6]),
        ("find_nonzero", [0, LARGE, 0, -1], [], [1, 3]),
        ("find_zeros", [0, LARGE, 0, -1], [], [0, 2]),
        ("accumulate", [LARGE, 3], [], [0, LARGE, LARGE + 3]),
        ("accumulate", [], [], [0]),
        ("sum_by_group", [1, 2, LARGE], [[0, 2, 2], 3], [1, 0, LARGE + 2]),
        ("mark_run_starts", [4, 4, 7, 4], [], [1, 0, 1, 1]),
        ("index_within_runs", [4, 4, 4, 7], [], [0, 1, 2, 0]),
        ("is_equal", [LARGE, 0], [0], [0, 1]),
        ("is_greater", [1, 2, -3], [[1, 1, 1]], [0, 1, 0]),
    ],
)
def test_method(kernel, method, elements, arguments, expected):
    array = kernel.IntArray(elements)
    arguments = [kernel.IntArray(argument) if isinstance(argument, list) else argument for argument in arguments]
    assert getattr(array, method)(*arguments).tolist() == expected
    assert array.tolist() == elements


@pytest.mark.parametrize("function", [operator.add, operator.sub, operator.and_, operator.or_])
def test_operators_agree_with_int(kernel, function):
    left, right = [0, -7, LARGE + 5], [3, LARGE, -1]
    assert function(kernel.IntArray(left), kernel.IntArray(right)).tolist() == [*map(function, left, right)]
    assert function(kernel.IntArray(left), LARGE).tolist() == [function(element, LARGE) for element in left]


def test_right_shift_keeps_the_sign(kernel):
    assert (kernel.IntArray([LARGE, -LARGE]) >> 35).tolist() == [32, -32]


def test_reductions(kernel):
    assert (kernel.IntArray([LARGE, LARGE, -1]).sum(), kernel.IntArray().sum()) == (2 * LARGE - 1, 0)
    assert [kernel.IntArray(elements).any() for elements in ([], [0], [0, LARGE])] == [False, False, True]


def test_group_indices(kernel):
    groups = kernel.IntArray([2, 0, 2]).group_indices(3)
    assert [(value, indices.tolist()) for value, indices in groups] == [(2, [0, 2]), (0, [1])]


def test_constructors(kernel):
    parts = [kernel.fill_array(LARGE, 2), kernel.IntArray(), kernel.make_range(LARGE - 2, LARGE)]
    assert kernel.concatenate_arrays(parts).tolist() == [LARGE, LARGE, LARGE - 2, LARGE - 1]
    assert kernel.concatenate_arrays([]).tolist() == []


@pytest.mark.parametrize("index", [2, -3, 2**32, 2**63 - 1, -(2**63)])
def test_index_out_of_range_is_refused(kernel, index):
    array, indices = kernel.IntArray([0, 1]), kernel.IntArray([0, index])
    for function, *arguments in [
        (array.__getitem__, index),
        (array.slice(0, 1).slice, 0, index),
        (array.slice, index, 1),
        (array.take, indices),
        (array.put, indices, array),
        (array.sum_by_group, indices, 2),
        (indices.group_indices, 2),
    ]:
        with pytest.raises(IndexError):
            function(*arguments)


def test_invalid_size_is_refused(kernel):
    array, shorter = kernel.IntArray([0, 1]), kernel.IntArray([0])
    for function, *arguments in [
        (array.put, array, shorter),
        (array.select, shorter, 0),
        (array.sum_by_group, shorter, 2),
        (array.is_equal, shorter),
        (kernel.fill_array, 0, -1),
        (kernel.make_range, 1, 0),
    ]:
        with pytest.raises(ValueError, match=r"expected an array|negative"):
            function(*arguments)
    with pytest.raises(MemoryError):
        kernel.fill_array(0, 2**61)
