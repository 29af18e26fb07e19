"""Exact comparison and classification of JSON numbers, digit by digit, with no conversion to floating point."""

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, check_size
    from splitwright.core.kernel.buffers import load_word, make_word_mask
    from splitwright.core.kernel.constants import (
        IS_EQUAL,
        IS_GREATER,
        IS_LESS,
        IS_LONG_NUMBER,
        IS_NOT_INT64,
        KIND_NUMBER,
    )
    from splitwright.core.kernel.tape import Tape

# The value is `sign * 0.DIGITS * 10 ** exponent`, where DIGITS is `text[start:end]` without its decimal point.
# The digits have no leading or trailing zero.
DecimalDigits = cython.struct(sign=int64, exponent=int64, start=int64, end=int64)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_digits(text: cython.p_uchar, start: int64, end: int64) -> DecimalDigits:
    """Analyze the valid JSON number `text[start:end]`. An exponent saturates at about 10 ** 17."""
    sign: int64 = -1 if text[start] == ord("-") else 1
    start += sign < 0
    digits_end = start
    point: int64 = -1
    while digits_end < end and text[digits_end] | 0x20 != ord("e"):
        point = digits_end if text[digits_end] == ord(".") else point
        digits_end += 1
    point = digits_end if point < 0 else point
    exponent: int64 = 0
    max_exponent: int64 = 100_000_000_000_000_000
    for offset in range(digits_end + 1, end):
        if text[offset] >= ord("0"):
            exponent = min(exponent * 10 + text[offset] - ord("0"), max_exponent)
    if digits_end < end and text[digits_end + 1] == ord("-"):
        exponent = -exponent
    while start < digits_end and text[start] in b"0.":
        start += 1
    while start < digits_end and text[digits_end - 1] in b"0.":
        digits_end -= 1
    exponent += point - start + (start > point)
    return DecimalDigits(sign=sign if start < digits_end else 0, exponent=exponent, start=start, end=digits_end)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def compare_digits(text: cython.p_uchar, left: DecimalDigits, right: DecimalDigits) -> int64:
    """Return a negative number, zero or a positive number as `left` is less than, equal to or greater than `right`."""
    if left.sign != right.sign or not left.sign:
        return left.sign - right.sign
    if left.exponent != right.exponent:
        return left.sign * (left.exponent - right.exponent)
    left_offset: int64 = left.start
    right_offset: int64 = right.start
    while left_offset < left.end and right_offset < right.end:
        left_offset += text[left_offset] == ord(".")
        right_offset += text[right_offset] == ord(".")
        if text[left_offset] != text[right_offset]:
            return left.sign if text[left_offset] > text[right_offset] else -left.sign
        left_offset += 1
        right_offset += 1
    return left.sign * ((left.end - left_offset) - (right.end - right_offset))


def compare_numbers(tape: Tape, left: IntArray, right: IntArray) -> IntArray:
    """Return IS_LESS, IS_EQUAL or IS_GREATER for each row, or 0 unless both values are numbers. `1.0` equals `1`."""
    tape.check_nodes(left)
    tape.check_nodes(right)
    check_size(right, left.size)
    result = allocate_array(left.size)
    with cython.nogil:
        text, nodes = tape.text.data, tape.nodes.data
        for row in range(left.size):
            left_node, right_node = left.data[row], right.data[row]
            result.data[row] = 0
            if nodes[left_node].flags & nodes[right_node].flags & KIND_NUMBER:
                order = compare_digits(
                    text,
                    read_digits(text, nodes[left_node].start, nodes[left_node].end),
                    read_digits(text, nodes[right_node].start, nodes[right_node].end),
                )
                result.data[row] = IS_LESS if order < 0 else IS_GREATER if order > 0 else IS_EQUAL
    return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def classify_number(text: cython.p_uchar, start: int64, end: int64) -> int64:
    """Return the flags IS_NOT_INT64 and IS_LONG_NUMBER of the valid JSON number `text[start:end]`."""
    if end - start <= 15:
        # Of the characters in a number, only `e` and `E` have bit 6, and only `.` and `+` have bit 1 without bit 4.
        ones: uint64 = 0x0101010101010101
        low: uint64 = load_word(text, start) & make_word_mask(end - start)
        high: uint64 = load_word(text, start + 8) & make_word_mask(end - start - 8)
        if (low | high) >> 6 & ones:
            return IS_NOT_INT64 | IS_LONG_NUMBER
        return IS_NOT_INT64 if ((low & ~low >> 3) | (high & ~high >> 3)) >> 1 & ones else 0
    is_negative: int64 = text[start] == ord("-")
    point_count: int64 = 0
    magnitude: uint64 = 0
    limit: uint64 = 0x8000000000000000
    for offset in range(start + is_negative, end):
        if text[offset] > ord("9"):
            return IS_NOT_INT64 | IS_LONG_NUMBER
        point_count += text[offset] == ord(".")
        magnitude = magnitude * 10 + (text[offset] & 15)
    digit_count: int64 = end - start - is_negative - point_count
    is_int64: cython.bint = not point_count and digit_count <= 19 and magnitude < limit + is_negative
    return (0 if is_int64 else IS_NOT_INT64) | (IS_LONG_NUMBER if digit_count > 15 else 0)


def classify_numbers(tape: Tape, nodes: IntArray) -> IntArray:
    """Return KIND_NUMBER with the flags IS_NOT_INT64 and IS_LONG_NUMBER for each number, and 0 for any other value."""
    tape.check_nodes(nodes)
    result = allocate_array(nodes.size)
    with cython.nogil:
        text, data = tape.text.data, tape.nodes.data
        for row in range(nodes.size):
            node = nodes.data[row]
            result.data[row] = data[node].flags & KIND_NUMBER
            if result.data[row]:
                result.data[row] |= classify_number(text, data[node].start, data[node].end)
    return result


def match_int64(tape: Tape, nodes: IntArray) -> IntArray:
    """Return 1 for each number that has no decimal point or exponent and fits a signed 64-bit integer."""
    return (classify_numbers(tape, nodes) & (KIND_NUMBER | IS_NOT_INT64)).is_equal(KIND_NUMBER)
