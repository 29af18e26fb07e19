"""Kernels that find line feeds and commas in text that is not in a tape."""

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.constants import SEGMENT_SIZE


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def count_in_segment(data: cython.const[cython.uchar][::1], start: int64) -> int64:
    """Count the line feeds in `SEGMENT_SIZE` bytes. An 8-bit counter lets the C compiler vectorize the loop."""
    count: cython.uchar = 0
    index: int64
    for index in range(SEGMENT_SIZE):
        count += data[start + index] == ord("\n")
    return count


@cython.ccall
@cython.nogil
@cython.exceptval(check=False)
def find_line_start(data: cython.const[cython.uchar][::1], end: int64) -> int64:
    """Return the offset after the last line feed in `data[:end]`, or 0 if there is none."""
    end = max(min(end, len(data)), 0)
    while end >= SEGMENT_SIZE and not count_in_segment(data, end - SEGMENT_SIZE):
        end -= SEGMENT_SIZE
    while end and data[end - 1] != ord("\n"):
        end -= 1
    return end


def count_text(data: cython.const[cython.uchar][::1]) -> tuple[int, int]:
    """Return the number of line feeds in UTF-8 `data`, and the number of characters after the last one."""
    line_count: int64 = 0
    character_count: int64 = 0
    size: int64 = len(data)
    start: int64 = 0
    index: int64
    with cython.nogil:
        while start + SEGMENT_SIZE <= size:
            line_count += count_in_segment(data, start)
            start += SEGMENT_SIZE
        for index in range(start, size):
            line_count += data[index] == ord("\n")
        start = find_line_start(data, size) if line_count else 0
        while start < size:
            count: cython.uchar = 0
            for index in range(start, min(start + SEGMENT_SIZE, size)):
                count += data[index] & 0xC0 != 0x80
            character_count += count
            start += SEGMENT_SIZE
    return line_count, character_count


def estimate_values(data: cython.const[cython.uchar][::1], max_count: int64) -> tuple[int, int]:
    """Estimate the number of JSON values from the commas and line feeds in up to 256 segments of `data`.

    Return that number, and the offset at which the estimate ended. That is early once the number exceeds `max_count`.
    """
    size: int64 = len(data)
    stride: int64 = max(size // 256, SEGMENT_SIZE)
    value_count: int64 = 0
    start: int64 = 0
    index: int64
    while start < size and value_count <= max_count:
        sample_size: int64 = min(SEGMENT_SIZE, size - start)
        count: cython.uchar = 0
        for index in range(start, start + sample_size):
            count += (data[index] == ord(",")) | (data[index] == ord("\n"))
        value_count += count * min(stride, size - start) // sample_size
        start += stride
    return value_count, min(start, size)
