"""Encoding table rows in SQLite's record format, which https://www.sqlite.org/fileformat.html specifies.

Rows, cells and their text are as in `convert`.
"""

from typing import NamedTuple

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if cython.compiled:
    from cython.cimports.libc.string import memcpy
else:
    import struct

    from splitwright.core.kernel.arrays import IntArray, allocate_array, check_size, fill_array
    from splitwright.core.kernel.buffers import ByteBuffer, create_output_buffer, make_word_mask
    from splitwright.core.kernel.constants import (
        AS_FLOAT,
        AS_INTEGER,
        IS_NOT_INT64,
        KIND_BOOLEAN,
        KIND_MISSING,
        KIND_NULL,
        KIND_NUMBER,
        MISSING_NODE,
    )
    from splitwright.core.kernel.convert import append_text, mark_column_keys
    from splitwright.core.kernel.numbers import classify_number
    from splitwright.core.kernel.tape import Tape


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def measure_varint(value: int64) -> int64:
    """`value` must be below 2 ** 56."""
    size: int64 = 1
    while value >> (7 * size):
        size += 1
    return size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def append_varint(output: ByteBuffer, value: int64) -> cython.int:
    """Append 7 bits per byte, the highest first. All bytes but the last have the top bit set."""
    for index in range(measure_varint(value) - 1, 0, -1):
        output.append_byte(0x80 | (value >> (7 * index)) & 0x7F)
    return output.append_byte(value & 0x7F)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def append_big_endian(output: ByteBuffer, word: uint64) -> cython.int:
    output.reserve(8)
    target, start = output.data, output.size
    for index in range(8):
        target[start + index] = (word >> (56 - 8 * index)) & 0xFF
    output.size = start + 8
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def parse_integer_bits(text: cython.p_uchar, start: int64, end: int64) -> uint64:
    """Return the two's complement of a JSON number that is a 64-bit integer."""
    is_negative: int64 = text[start] == ord("-")
    magnitude: uint64 = 0
    for offset in range(start + is_negative, end):
        magnitude = magnitude * 10 + (text[offset] - ord("0"))
    return (~magnitude + 1) & make_word_mask(8) if is_negative else magnitude


@cython.cfunc
@cython.nogil
@cython.exceptval(-1.0, check=True)
def parse_float(source: ByteBuffer, start: int64, end: int64) -> cython.double:
    """Convert a JSON number. Up to 15 digits and their power of ten are exact doubles, so one division rounds once."""
    text = source.data
    is_negative: int64 = text[start] == ord("-")
    digits: cython.double = 0.0
    divisor: cython.double = 1.0
    is_fraction: cython.bint = False
    for offset in range(start + is_negative, end):
        if end - start > 15 or text[offset] > ord("9"):
            with cython.gil:
                return float(source.get_bytes(start, end))
        if text[offset] == ord("."):
            is_fraction = True
        else:
            digits = digits * 10 + (text[offset] - ord("0"))
            divisor *= 10 if is_fraction else 1
    return -digits / divisor if is_negative else digits / divisor


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def get_float_bits(value: cython.double) -> uint64:
    word: uint64 = 0
    if cython.compiled:
        memcpy(cython.address(word), cython.address(value), 8)
    else:
        word = int.from_bytes(struct.pack(">d", value))
    return word


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def append_record_value(body: ByteBuffer, tape: Tape, node: int64, storage_class: int64, externals: IntArray) -> int64:
    """Append a value to a record's body, and return its serial type."""
    text, data = tape.text.data, tape.nodes.data
    flags, start, end = data[node].flags, data[node].start, data[node].end
    if flags & (KIND_MISSING | KIND_NULL):
        return 0
    if storage_class == AS_INTEGER and flags & KIND_BOOLEAN:
        return 9 if text[start] == ord("t") else 8  # The constants 1 and 0.
    if storage_class == AS_INTEGER and flags & KIND_NUMBER and not classify_number(text, start, end) & IS_NOT_INT64:
        append_big_endian(body, parse_integer_bits(text, start, end))
        return 6
    if storage_class == AS_FLOAT and flags & KIND_NUMBER:
        append_big_endian(body, get_float_bits(parse_float(tape.text, start, end)))
        return 7
    body_start = body.size
    append_text(body, tape, node, externals)
    return 13 + 2 * (body.size - body_start)


class LeafCells(NamedTuple):
    """Cells for the leaf pages of a table b-tree. Each has its record's size, its rowid and its whole record."""

    data: bytearray
    offsets: IntArray
    """Cell `i` has the rowid `i`, and is the range of `data` from `offsets[i]` to `offsets[i + 1]`."""
    record_sizes: IntArray


def encode_leaf_cells(
    tape: Tape, nodes: IntArray, column_keys: IntArray, storage_classes: IntArray, max_size: int64
) -> LeafCells:
    """Encode the first rows, up to about `max_size` bytes.

    In a column whose storage class is AS_INTEGER, a 64-bit integer or a boolean becomes an integer. With AS_FLOAT, a
    number becomes a float. Any other value becomes its text: `true` and `1.50` with AS_INTEGER and AS_TEXT give `1` and
    `'1.50'`. Of a repeated name, a row keeps the last value.
    """
    tape.check_nodes(nodes)
    check_size(storage_classes, column_keys.size)
    mark = mark_column_keys(tape, column_keys)
    output = create_output_buffer(min(max_size, tape.text.size))
    header, body = create_output_buffer(256), create_output_buffer(256)
    offsets, record_sizes, externals = fill_array(0, 1), allocate_array(0), allocate_array(0)
    values = fill_array(MISSING_NODE, column_keys.size)
    with cython.nogil:
        data, keys = tape.nodes.data, tape.keys.data
        for row in range(nodes.size):
            node = nodes.data[row]
            for child in range(data[node].first, data[node].first + data[node].count):
                name = keys[data[child].key].name
                if name and keys[name].mark == mark:
                    values.data[keys[name].slot] = child
            header.size = body.size = 0
            for column in range(values.size):
                value, storage_class = values.data[column], storage_classes.data[column]
                append_varint(header, append_record_value(body, tape, value, storage_class, externals))
                values.data[column] = MISSING_NODE
            # The header starts with its own size, which includes that varint.
            header_size = header.size + measure_varint(header.size + measure_varint(header.size))
            append_varint(output, header_size + body.size)
            append_varint(output, row)
            append_varint(output, header_size)
            output.append_slice(header, 0, header.size)
            output.append_slice(body, 0, body.size)
            offsets.append(output.size)
            record_sizes.append(header_size + body.size)
            if output.size >= max_size:
                break
    return LeafCells(output.detach_bytes(), offsets, record_sizes)
