"""Converting between the contents of a JSON string and UTF-8.

A lone surrogate escape such as `\\ud83d` is converted as Python's `surrogatepass` error handler does.
"""

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.buffers import ByteBuffer, copy_bytes, load_word
    from splitwright.core.kernel.tokens import find_marked_byte, mark_bytes


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def get_hex_value(byte: cython.uchar) -> cython.int:
    """Return the value of a hexadecimal digit, or -1 for any other byte."""
    is_digit: cython.bint = (byte - ord("0")) & 0xFF < 10
    is_letter: cython.bint = ((byte | 0x20) - ord("a")) & 0xFF < 6
    return ((byte & 15) + 9 * is_letter) | ((is_digit | is_letter) - 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def read_code_unit(text: cython.p_uchar, offset: int64) -> cython.int:
    """Return the value of the `\\uXXXX` escape at `offset`, or -1 if there is none."""
    word = load_word(text, offset)
    # All four digits are tested at once. Adding `0x80 - limit` sets the high bit of each byte that is at least `limit`.
    ones: uint64 = 0x01010101
    digits: uint64 = word >> 16 & ones * 0xFF
    lower: uint64 = digits | ones * 0x20
    is_digit: uint64 = (digits + ones * (0x80 - ord("0"))) & ~(digits + ones * (0x7F - ord("9")))
    is_letter: uint64 = (lower + ones * (0x80 - ord("a"))) & ~(lower + ones * (0x7F - ord("f")))
    if word & 0xFFFF != ord("\\") | ord("u") << 8 or (digits | ~(is_digit | is_letter)) & ones * 0x80:
        return -1
    values: uint64 = (digits & ones * 15) + 9 * (digits >> 6 & ones)
    pairs: uint64 = values << 4 | values >> 8
    return (pairs & 0xFF) << 8 | pairs >> 16 & 0xFF


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def read_code_point(text: cython.p_uchar, offset: int64) -> cython.int:
    """As `read_code_unit`, but a surrogate pair is combined. A result above 0xFFFF spans two escapes."""
    unit = read_code_unit(text, offset)
    if 0xD800 <= unit <= 0xDBFF:
        low = read_code_unit(text, offset + 6)
        if 0xDC00 <= low <= 0xDFFF:
            return 0x10000 + ((unit - 0xD800) << 10) + low - 0xDC00
    return unit


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def decode_short_escape(letter: cython.uchar) -> cython.uchar:
    """Return the byte that a backslash and `letter` stand for, or 0 if they are not a two-character escape."""
    if letter in b'"\\/':
        return letter
    if letter == ord("n"):
        return 10
    if letter == ord("t"):
        return 9
    if letter == ord("r"):
        return 13
    if letter == ord("b"):
        return 8
    return 12 if letter == ord("f") else 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def append_unescaped(output: ByteBuffer, source: ByteBuffer, start: int64, end: int64) -> cython.int:
    """Append `source[start:end]`, the valid contents of a JSON string, as UTF-8. The buffers may be the same."""
    output.reserve(end - start)
    text, target = source.data, output.data
    size: int64 = output.size
    while start < end:
        if text[start] != ord("\\"):
            # Copy up to 8 bytes, and keep those before the first backslash.
            backslashes = mark_bytes(load_word(text, start), ord("\\"))
            count: int64 = min(find_marked_byte(backslashes) if backslashes else 8, end - start)
            size = copy_bytes(target, size, text, start, 8) - 8 + count
            start += count
            if not backslashes or start == end:
                continue
        if text[start + 1] == ord('"'):
            target[size] = ord('"')
            start += 2
        elif text[start + 1] != ord("u"):
            target[size] = decode_short_escape(text[start + 1])
            start += 2
        else:
            point = read_code_point(text, start)
            start += 12 if point > 0xFFFF else 6
            extra_count: cython.int = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
            target[size] = (0xFF80 >> extra_count) & 0xFF | point >> (6 * extra_count) if extra_count else point
            while extra_count:
                extra_count -= 1
                size += 1
                target[size] = 0x80 | (point >> (6 * extra_count)) & 0x3F
        size += 1
    output.size = size
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def append_escaped(output: ByteBuffer, source: ByteBuffer, start: int64, end: int64) -> cython.int:
    """Append UTF-8 `source[start:end]` as the contents of a JSON string, with only the escapes that JSON requires."""
    while start < end:
        # Each byte of this slice gives at most 6, and a surrogate may continue after the slice.
        slice_end: int64 = min(start + 32, end)
        output.reserve(6 * (slice_end - start))
        text, target = source.data, output.data
        size: int64 = output.size
        while start < slice_end:
            unit: cython.int = text[start]
            start += 1
            if unit == 0xED and text[start] >= 0xA0:
                size = write_escape(target, size, 0xD000 | (text[start] & 0x3F) << 6 | text[start + 1] & 0x3F)
                start += 2
            elif unit < 0x20:
                size = write_escape(target, size, unit)
            else:
                target[size] = ord("\\")
                size += (unit == ord('"')) | (unit == ord("\\"))
                target[size] = unit
                size += 1
        output.size = size
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def write_escape(target: cython.p_uchar, offset: int64, unit: cython.int) -> int64:
    """Write the shortest escape for a control character or a surrogate, and return the offset after it."""
    target[offset] = ord("\\")
    letter: cython.uchar
    for letter in b"ntrbf":
        if decode_short_escape(letter) == unit:
            target[offset + 1] = letter
            return offset + 2
    target[offset + 1] = ord("u")
    for index in range(4):
        digit: cython.int = (unit >> (12 - 4 * index)) & 15
        target[offset + 2 + index] = ord("0") + digit if digit < 10 else ord("a") + digit - 10
    return offset + 6


@cython.cfunc
def decode_string(source: ByteBuffer, start: int64, end: int64, scratch: ByteBuffer) -> str:
    """Return the JSON string `source[start:end]`, which includes its quotes, as a Python string."""
    scratch.size = 0
    append_unescaped(scratch, source, start + 1, end - 1)
    return scratch.data[: scratch.size].decode("utf-8", "surrogatepass")


@cython.cfunc
def append_encoded(output: ByteBuffer, value: str, scratch: ByteBuffer) -> cython.int:
    """Append a Python string as a JSON string, with its quotes."""
    scratch.size = 0
    scratch.append_bytes(value.encode("utf-8", "surrogatepass"))
    output.append_byte(ord('"'))
    append_escaped(output, scratch, 0, scratch.size)
    return output.append_byte(ord('"'))
