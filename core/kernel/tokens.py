"""Scanning JSON strings and numbers. The text must end in a NUL byte or a quote, followed by padding."""

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.buffers import load_word
    from splitwright.core.kernel.intrinsics import count_trailing_zeros


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_marked_byte(marks: uint64) -> int64:
    """Return the index of the first byte whose high bit is set. No other bit may be set."""
    return cython.cast(uint64, count_trailing_zeros(marks)) >> 3


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def mark_bytes(word: uint64, byte: uint64) -> uint64:
    """Return a word in which the high bit is set for each byte of `word` that equals `byte`, and no other bit."""
    ones: uint64 = 0x0101010101010101
    differences: uint64 = word ^ (ones * byte)
    return ~(((differences & (ones * 0x7F)) + ones * 0x7F) | differences) & (ones * 0x80)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def skip_escaped_quotes(text: cython.p_uchar, offset: int64) -> int64:
    """As `find_special_byte`, but pass each escaped quote too. JSON inside a string has one every few bytes."""
    ones: uint64 = 0x0101010101010101
    while True:
        word = load_word(text, offset)
        backslashes = mark_bytes(word, ord("\\"))
        other_escapes: uint64 = backslashes & ~mark_bytes(load_word(text, offset + 1), ord('"'))
        bare_quotes: uint64 = mark_bytes(word, ord('"')) & ~(backslashes << 8)
        special: uint64 = other_escapes | bare_quotes | (word | (word - ones * 0x20)) & (ones * 0x80)
        if special:
            return offset + find_marked_byte(special)
        offset += 8 + cython.cast(int64, backslashes >> 63)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_special_byte(text: cython.p_uchar, offset: int64) -> int64:
    """Return the offset of the next quote, backslash, control character or non-ASCII byte, testing a word at a time."""
    ones: uint64 = 0x0101010101010101
    while True:
        word = load_word(text, offset)
        # XOR with 2 moves the quote next to the control characters, so one subtraction tests both. A subtraction
        # borrows only after a special byte, so the first mark is always right.
        special: uint64 = word | ((word ^ (ones * 0x02)) - ones * 0x21) | ((word ^ (ones * 0x5C)) - ones)
        special &= ones * 0x80
        if special:
            return offset + find_marked_byte(special)
        offset += 8


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def scan_utf8_character(text: cython.p_uchar, offset: int64) -> int64:
    """Return the end of the multi-byte character at `offset`, or the negated offset of its first invalid byte."""
    first, second = text[offset], text[offset + 1]
    if not 0xC2 <= first <= 0xF4:
        return -offset
    # Overlong encodings, surrogates, and code points above U+10FFFF.
    if (first == 0xE0 and second < 0xA0) or (first == 0xED and second > 0x9F):
        return -offset - 1
    if (first == 0xF0 and second < 0x90) or (first == 0xF4 and second > 0x8F):
        return -offset - 1
    end: int64 = offset + (2 if first < 0xE0 else 3 if first < 0xF0 else 4)
    for index in range(offset + 1, end):
        if text[index] & 0xC0 != 0x80:
            return -index
    return end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_ascii_digit(byte: cython.uchar) -> cython.bint:
    return ord("0") <= byte <= ord("9")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_non_digit(text: cython.p_uchar, end: int64) -> int64:
    """Return the offset of the first byte from `end` on that is not a digit."""
    ones: uint64 = 0x0101010101010101
    while True:
        word: uint64 = load_word(text, end) ^ (ones * ord("0"))
        # A digit is now below 10, so adding 0x76 leaves its high bit clear, and carries nothing into the next byte.
        others: uint64 = (word | (word + ones * 0x76)) & (ones * 0x80)
        if cython.likely(others):
            return end + find_marked_byte(others)
        end += 8


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def scan_number(text: cython.p_uchar, offset: int64) -> int64:
    """Return the end of the number at `offset`, or the negated offset of its first invalid byte."""
    if cython.unlikely(text[offset] == ord("-")):
        offset += 1
    if cython.unlikely(not is_ascii_digit(text[offset])):
        return -offset
    # A single digit is common, and a predicted branch is faster than a scan.
    end: int64 = offset + 1
    if is_ascii_digit(text[end]) and text[offset] != ord("0"):
        end = find_non_digit(text, offset + 2)
    if text[end] == ord("."):
        offset, end = end + 1, find_non_digit(text, end + 1)
        if cython.unlikely(end == offset):
            return -offset
    if cython.unlikely(text[end] | 0x20 == ord("e")):
        offset = end + (2 if text[end + 1] in b"+-" else 1)
        end = find_non_digit(text, offset)
        if end == offset:
            return -offset
    return end
