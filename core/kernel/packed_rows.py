"""Rows of several columns that are packed into one text each, and merging sorted sequences of such rows.

A packed row has 8 bytes for each integer, and then for each text 8 bytes with its size, followed by its bytes.
"""

from collections.abc import Iterator
from typing import Any

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import (
        IntArray,
        allocate_array,
        check_indices,
        check_size,
        concatenate_arrays,
        fill_array,
    )
    from splitwright.core.kernel.buffers import load_word, make_word_mask
    from splitwright.core.kernel.texts import TextArray, append_integer_bytes


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def load_packed_integer(text: cython.p_uchar, offset: int64) -> int64:
    """The sign bit is ignored, so that no text can give a negative size."""
    return load_word(text, offset) & (make_word_mask(8) >> 1)


def pack_rows(target: TextArray, integers: list[IntArray], texts: list[TextArray], rows: IntArray) -> None:
    """Append `rows` of the columns to `target`. No integer may be negative."""
    row_count: int64 = len(integers[0])
    column_count: int64 = len(integers)
    column: TextArray
    check_indices(rows, row_count)
    for array in integers:
        check_size(array, row_count)
    for column in texts:
        check_size(column.offsets, row_count + 1)
    values, output = concatenate_arrays(integers), target.text
    for index in range(rows.size):
        row = rows.data[index]
        for column_index in range(column_count):
            append_integer_bytes(output, values.data[column_index * row_count + row])
        for column in texts:
            start, end = column.offsets.data[row], column.offsets.data[row + 1]
            append_integer_bytes(output, end - start)
            output.append_slice(column.text, start, end)
        target.offsets.append(output.size)


def unpack_rows(packed: TextArray, integer_count: int64, text_count: int64) -> tuple[list[IntArray], list[TextArray]]:
    """The inverse of `pack_rows`."""
    text = packed.text.data
    row_ends: IntArray = packed.offsets.slice(1, packed.offsets.size)
    positions: IntArray = packed.offsets.slice(0, row_ends.size)
    integers, texts = [], []
    for column_index in range(integer_count + text_count):
        values = allocate_array(positions.size)
        is_text: cython.bint = column_index >= integer_count
        column: TextArray = TextArray()
        column.text.reserve(packed.text.size if is_text else 0)
        is_valid: cython.bint = True
        with cython.nogil:
            for row in range(positions.size):
                start: int64 = positions.data[row] + 8
                values.data[row] = load_packed_integer(text, start - 8)
                size: int64 = values.data[row] if is_text else 0
                if size > row_ends.data[row] - start:
                    is_valid = False
                    break
                positions.data[row] = start + size
                if is_text:
                    column.text.append_slice(packed.text, start, start + size)
                    column.offsets.append(column.text.size)
        if not is_valid:
            raise ValueError(f"a row is too short for integer_count={integer_count} and text_count={text_count}")
        if is_text:
            texts.append(column)
        else:
            integers.append(values)
    return integers, texts


@cython.final
@cython.cclass
class RowMerger:
    """Merges runs of packed rows that are sorted by their first integer. Of equal rows, the earlier run's are first.

    A run is an iterator of pages, of which only one is held at a time.
    """

    runs: list[Any]
    pages: list[Any]
    cursors: IntArray
    """For each run, the next row of its page."""
    keys: IntArray
    """For each run, the first integer of that row."""
    heap: IntArray
    """A binary min-heap of the runs that have rows."""

    def __init__(self, runs: list[Iterator[TextArray]]) -> None:
        self.runs, self.pages = [*runs], [TextArray()] * len(runs)
        self.cursors, self.keys, self.heap = fill_array(0, len(runs)), fill_array(0, len(runs)), IntArray()
        for run in range(self.cursors.size):
            if self.load_key(run):
                self.heap.append(run)
        for index in range(self.heap.size // 2, -1, -1):
            self.sift_down(index)

    def read_rows(self, max_size: int64) -> TextArray:
        """Return the next rows, until they total at least `max_size` bytes. The result is empty at the end."""
        result: TextArray = TextArray()
        heap = self.heap
        while heap.size and result.text.size < max_size:
            run = heap.data[0]
            page: TextArray = self.pages[run]
            row = self.cursors.data[run]
            result.text.append_slice(page.text, page.offsets.data[row], page.offsets.data[row + 1])
            result.offsets.append(result.text.size)
            # An exception from the run's iterator must not leave a cursor past the end of a page in the heap.
            self.cursors.data[run], heap.size = row + 1, heap.size - 1
            heap.data[0] = heap.data[heap.size]
            if self.load_key(run):
                heap.data[0], heap.size = run, heap.size + 1
            self.sift_down(0)
        return result

    @cython.cfunc
    @cython.exceptval(-1)
    def load_key(self, run: int64) -> cython.bint:
        """Read the key at the run's cursor, from its next page if necessary. Return False if it has no more rows."""
        page: TextArray = self.pages[run]
        while self.cursors.data[run] == page.offsets.size - 1:
            next_page = next(self.runs[run], None)
            if next_page is None:
                return False
            page = next_page
            self.pages[run], self.cursors.data[run] = page, 0
        self.keys.data[run] = load_packed_integer(page.text.data, page.offsets.data[self.cursors.data[run]])
        return True

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def precedes(self, left: int64, right: int64) -> cython.bint:
        keys = self.keys.data
        return (keys[left] < keys[right]) | ((keys[left] == keys[right]) & (left < right))

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def sift_down(self, index: int64) -> cython.int:
        heap = self.heap.data
        while 2 * index + 1 < self.heap.size:
            child: int64 = 2 * index + 1
            child += child + 1 < self.heap.size and self.precedes(heap[child + 1], heap[child])
            if not self.precedes(heap[child], heap[index]):
                break
            heap[index], heap[child] = heap[child], heap[index]
            index = child
        return 0
