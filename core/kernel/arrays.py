"""Arrays of 64-bit integers: node indices, row indices, counts and masks. The operations follow NumPy's."""

from collections.abc import Iterable, Iterator
from typing import Any

import cython
from cython import longlong as int64

if cython.compiled:
    from cython.cimports.libc.stdlib import free, realloc
else:
    from array import array

    from splitwright.core.kernel.constants import RESIZES_EXACTLY


@cython.final
@cython.cclass
class IntArray:
    """Immutable once a kernel has returned it. A mask is an array in which any nonzero element is true."""

    data: cython.p_longlong
    """Compiled, this is from `realloc`, so that a kernel can grow it without waiting for the GIL."""
    size: int64
    capacity: int64
    upper_bound: int64
    """If it is not 0, each element is known to be a valid index for this size."""

    def __dealloc__(self) -> None:
        free(self.data)

    def __init__(self, values: Iterable[int] = ()) -> None:
        self.size = self.capacity = self.upper_bound = 0
        if not cython.compiled:
            self.data = array("q")
        for value in values:
            self.append(value)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def grow(self, capacity: int64) -> cython.int:
        if cython.compiled:
            is_addressable: cython.bint = capacity <= cython.cast(int64, cython.cast(cython.size_t, -1) // 16)
            address = realloc(self.data, 8 * capacity) if is_addressable else cython.NULL
            if not address:
                with cython.gil:
                    raise MemoryError
            self.data = cython.cast(cython.p_longlong, address)
        else:
            self.data.extend([0] * (capacity - len(self.data)))
        self.capacity = capacity
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def append(self, value: int64) -> cython.int:
        if cython.unlikely(self.size == self.capacity):
            self.grow(self.size + 1 if RESIZES_EXACTLY else 2 * self.size + 64)
        self.data[self.size] = value
        self.size += 1
        return 0

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int64) -> int:
        if not -self.size <= index < self.size:
            raise IndexError(f"index {index} is out of range for {self.size} elements")
        return self.data[index + self.size if index < 0 else index]

    def __iter__(self) -> Iterator[int]:
        return iter(self.tolist())

    def __repr__(self) -> str:
        return f"IntArray({self.tolist()})"

    def tolist(self) -> list[int]:
        return [self.data[index] for index in range(self.size)]

    def slice(self, start: int64, stop: int64) -> "IntArray":
        if not 0 <= start <= stop <= self.size:
            raise IndexError(f"slice {start}:{stop} is out of range for {self.size} elements")
        result = allocate_array(stop - start)
        source, target = self.data, result.data
        for index in range(stop - start):
            target[index] = source[start + index]
        return result

    def take(self, indices: "IntArray") -> "IntArray":
        """`[5, 6, 7].take([2, 2, 0])` is `[7, 7, 5]`."""
        if is_identity(indices, self.size):
            return self
        check_indices(indices, self.size)
        if is_identity(self, self.size):
            return indices
        result = allocate_array(indices.size)
        source, target, positions = self.data, result.data, indices.data
        for index in range(indices.size):
            target[index] = source[positions[index]]
        return result

    def put(self, indices: "IntArray", values: "IntArray") -> "IntArray":
        """`[5, 6, 7].put([2, 0], [1, 2])` is `[2, 6, 1]`. Where an index repeats, its last value is kept."""
        check_indices(indices, self.size)
        check_size(values, indices.size)
        if is_identity(indices, self.size):
            return values
        result: IntArray = self.slice(0, self.size)
        for index in range(indices.size):
            result.data[indices.data[index]] = values.data[index]
        return result

    def select(self, if_true: "IntArray | int", if_false: "IntArray | int") -> "IntArray":
        """With this array as the mask: `[1, 0].select([5, 6], 9)` is `[5, 9]`."""
        left, right = broadcast(if_true, self.size), broadcast(if_false, self.size)
        result = allocate_array(self.size)
        for index in range(self.size):
            # Both operands are read, so that the C compiler needs no branch.
            left_value, right_value = left.data[index], right.data[index]
            result.data[index] = left_value if self.data[index] else right_value
        return result

    def find_nonzero(self) -> "IntArray":
        """`[0, 3, 0, 1]` gives `[1, 3]`."""
        result = allocate_array(self.size)
        count: int64 = 0
        for index in range(self.size):
            result.data[count] = index
            count += self.data[index] != 0
        result.size = count
        return result

    def find_zeros(self) -> "IntArray":
        return self.is_equal(0).find_nonzero()

    def sum(self) -> int:
        total: int64 = 0
        for index in range(self.size):
            total += self.data[index]
        return total

    def any(self) -> bool:
        bits: int64 = 0
        for index in range(self.size):
            bits |= self.data[index]
        return bits != 0

    def accumulate(self) -> "IntArray":
        """Return the running totals, from 0: `[2, 3]` gives `[0, 2, 5]`."""
        result = allocate_array(self.size + 1)
        result.data[0] = 0
        for index in range(self.size):
            result.data[index + 1] = result.data[index] + self.data[index]
        return result

    def sum_by_group(self, groups: "IntArray", group_count: int64) -> "IntArray":
        """`[1, 2, 4].sum_by_group([0, 2, 2], 3)` is `[1, 0, 6]`."""
        check_indices(groups, group_count)
        check_size(groups, self.size)
        result = fill_array(0, group_count)
        for index in range(self.size):
            result.data[groups.data[index]] += self.data[index]
        return result

    def mark_run_starts(self) -> "IntArray":
        """Return 1 for each element that differs from the one before: `[4, 4, 7]` gives `[1, 0, 1]`."""
        result = allocate_array(self.size)
        for index in range(self.size):
            result.data[index] = index == 0 or self.data[index] != self.data[index - 1]
        return result

    def index_within_runs(self) -> "IntArray":
        """Number the elements of each run of equal elements: `[4, 4, 7]` gives `[0, 1, 0]`."""
        result = allocate_array(self.size)
        position: int64 = 0
        for index in range(self.size):
            position = position + 1 if index and self.data[index] == self.data[index - 1] else 0
            result.data[index] = position
        return result

    def group_indices(self, group_count: int64) -> "list[tuple[int, IntArray]]":
        """Return each value below `group_count` with its indices, in order of first appearance.

        `[2, 0, 2]` gives `[(2, [0, 2]), (0, [1])]`.
        """
        counts: IntArray = fill_array(1, self.size).sum_by_group(self, group_count)
        groups: list[Any] = [None] * group_count
        result: list[Any] = []
        for index in range(self.size):
            value = self.data[index]
            indices: IntArray = groups[value]
            if indices is None:
                indices = groups[value] = allocate_array(counts.data[value])
                indices.size = 0
                result.append((value, indices))
            indices.append(index)
        return result

    def is_equal(self, other: "IntArray | int") -> "IntArray":
        return apply_operator(self, ord("="), other)

    def is_greater(self, other: "IntArray | int") -> "IntArray":
        return apply_operator(self, ord(">"), other)

    def __add__(self, other: "IntArray | int") -> "IntArray":
        return apply_operator(self, ord("+"), other)

    def __sub__(self, other: "IntArray | int") -> "IntArray":
        return apply_operator(self, ord("-"), other)

    def __and__(self, other: "IntArray | int") -> "IntArray":
        return apply_operator(self, ord("&"), other)

    def __or__(self, other: "IntArray | int") -> "IntArray":
        return apply_operator(self, ord("|"), other)

    def __rshift__(self, bit_count: cython.uchar) -> "IntArray":
        return apply_operator(self, ord("r"), bit_count & 63)


@cython.cfunc
@cython.inline
def apply_operator(array: IntArray, operator: cython.uchar, other: object) -> IntArray:
    is_array: cython.bint = isinstance(other, IntArray)
    operand = broadcast(other, array.size) if is_array else fill_array(other, 1)
    result = allocate_array(array.size)
    left, right, target, stride = array.data, operand.data, result.data, cython.cast(int64, is_array)
    for index in range(array.size):
        value = right[index * stride]
        if operator == ord("="):
            target[index] = left[index] == value
        elif operator == ord(">"):
            target[index] = left[index] > value
        elif operator == ord("+"):
            target[index] = left[index] + value
        elif operator == ord("-"):
            target[index] = left[index] - value
        elif operator == ord("&"):
            target[index] = left[index] & value
        elif operator == ord("|"):
            target[index] = left[index] | value
        else:
            target[index] = left[index] >> value
    return result


@cython.cfunc
def allocate_array(size: int64) -> IntArray:
    """Create an array of `size` uninitialized elements."""
    if size < 0:
        raise ValueError(f"size must not be negative, but is {size}")
    result: IntArray = IntArray.__new__(IntArray) if cython.compiled else IntArray()
    if size:
        result.grow(size)
    result.size = size
    return result


@cython.ccall
def fill_array(value: int64, size: int64) -> IntArray:
    result = allocate_array(size)
    target = result.data
    for index in range(size):
        target[index] = value
    return result


@cython.ccall
def make_range(start: int64, stop: int64) -> IntArray:
    result = allocate_array(stop - start)
    target = result.data
    for index in range(stop - start):
        target[index] = start + index
    return result


@cython.ccall
def concatenate_arrays(arrays: list[IntArray]) -> IntArray:
    array: IntArray
    offset: int64 = 0
    result = allocate_array(sum([len(array) for array in arrays]))
    for array in arrays:
        source, target = array.data, result.data
        for index in range(array.size):
            target[offset + index] = source[index]
        offset += array.size
    return result


def mark_batch_starts(
    forced_starts: IntArray,
    max_count: int64,
    sizes: IntArray | None = None,
    max_sizes: IntArray | None = None,
    count: int64 = 0,
    size: int64 = 0,
) -> IntArray:
    """Divide rows greedily into batches, and return 1 for the first row of each.

    A row starts a batch if the mask `forced_starts` selects it, or if the open batch would otherwise exceed `max_count`
    rows or the row's `max_sizes` in `sizes`. `count` and `size` describe a batch that is already open.
    `[1, 0, 0, 1]` with `max_count=2` gives `[1, 0, 1, 1]`.
    """
    row_sizes = broadcast(0 if sizes is None else sizes, forced_starts.size)
    limits = broadcast(0 if max_sizes is None else max_sizes, forced_starts.size)
    result = allocate_array(forced_starts.size)
    for row in range(result.size):
        count += 1
        size += row_sizes.data[row]
        result.data[row] = forced_starts.data[row] != 0 or count == 1 or count > max_count or size > limits.data[row]
        if result.data[row]:
            count, size = 1, row_sizes.data[row]
    return result


@cython.cfunc
def broadcast(operand: object, size: int64) -> IntArray:
    """Return `operand` as an array of `size` elements. An integer is repeated."""
    if isinstance(operand, IntArray):
        check_size(operand, size)
        return operand
    return fill_array(operand, size)


@cython.cfunc
def is_identity(indices: IntArray, size: int64) -> cython.bint:
    """Return whether `indices` are 0 to `size - 1` in order. Selecting with those is common, and needs no copy."""
    values = indices.data
    if indices.size != size or (size and values[size // 2] != size // 2):
        return False
    differences: int64 = 0
    for index in range(size):
        differences |= values[index] ^ index
    return not differences


@cython.cfunc
def check_size(array: IntArray, size: int64) -> cython.int:
    if array.size != size:
        raise ValueError(f"expected an array of {size} elements, but it has {array.size}")
    return 0


@cython.cfunc
def check_indices(indices: IntArray, size: int64) -> cython.int:
    """Raise IndexError unless `0 <= index < size` for each index. Every kernel checks the indices that it is given."""
    sign_bits: int64 = 0
    values = indices.data
    for index in range(indices.size):
        sign_bits |= values[index] | (size - 1 - values[index])
    if sign_bits < 0:
        raise IndexError(f"an index is out of range for {size} elements")
    return 0
