"""Sorting integers."""

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, fill_array, make_range


def sort_indices(values: IntArray) -> IntArray:
    """Return the indices that sort `values` stably: `[7, 2, 7, 0]` gives `[3, 1, 0, 2]`. No value may be negative.

    This is a radix sort, with a pass for each 11 bits of the range of the values.
    """
    order: IntArray = make_range(0, values.size)
    minimum: int64 = values.data[0] if values.size else 0
    maximum: int64 = minimum
    is_sorted: cython.bint = True
    for index in range(values.size):
        is_sorted &= values.data[index] >= maximum
        minimum, maximum = min(minimum, values.data[index]), max(maximum, values.data[index])
    if minimum < 0:
        raise ValueError(f"values must not be negative, but the minimum is {minimum}")
    next_order = allocate_array(values.size)
    shift: int64 = 0
    while not is_sorted and shift < 63 and (maximum - minimum) >> shift:
        positions: IntArray = fill_array(0, 2049)
        with cython.nogil:
            for index in range(values.size):
                positions.data[(((values.data[index] - minimum) >> shift) & 2047) + 1] += 1
            for index in range(2048):
                positions.data[index + 1] += positions.data[index]
            for index in range(values.size):
                digit: int64 = ((values.data[order.data[index]] - minimum) >> shift) & 2047
                next_order.data[positions.data[digit]] = order.data[index]
                positions.data[digit] += 1
        order, next_order = next_order, order
        shift += 11
    return order
