"""Rendering objects as CSV rows. A string is always quoted, null is an empty cell, and a container is quoted JSON."""

from typing import NamedTuple

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, check_indices, fill_array
    from splitwright.core.kernel.buffers import ByteBuffer, copy_bytes, create_output_buffer, load_word, make_word_mask
    from splitwright.core.kernel.constants import (
        HAS_ESCAPES,
        IS_VERBATIM,
        KIND_BOOLEAN,
        KIND_CONTAINER,
        KIND_MISSING,
        KIND_NULL,
        KIND_NUMBER,
        KIND_STRING,
        MISSING_NODE,
        PREFETCH_DISTANCE,
    )
    from splitwright.core.kernel.escapes import append_unescaped
    from splitwright.core.kernel.intrinsics import prefetch
    from splitwright.core.kernel.render import append_json
    from splitwright.core.kernel.tape import Tape, have_same_keys
    from splitwright.core.kernel.tokens import mark_bytes


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_formula(text: cython.p_uchar, start: int64, end: int64) -> cython.bint:
    """Return whether a spreadsheet would evaluate the UTF-8 `text[start:end]`. A phone number is not a formula."""
    if cython.likely((ord("0") <= text[start] < 0xEF and text[start] not in b"=@") or start == end):
        return False
    if text[start] in b"+-":
        for offset in range(start + 1, end):  # noqa: SIM110 - nogil code
            if text[offset] not in b"0123456789 ().-/":
                return True
        return False
    # The words are the full-width forms of the four signs.
    return text[start] in b"=@\t\r\n" or (
        text[start] == 0xEF and load_word(text, start) & 0xFFFFFF in (0x9DBCEF, 0x8BBCEF, 0x8DBCEF, 0xA0BCEF)
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def append_quoted(
    output: ByteBuffer, source: ByteBuffer, start: int64, end: int64, is_guarded: cython.bint
) -> cython.int:
    """Append a quoted cell with its quotes doubled. With `is_guarded`, it starts with an apostrophe."""
    output.reserve(2 * (end - start) + 3)
    text, target = source.data, output.data
    size: int64 = output.size
    target[size], target[size + 1] = ord('"'), ord("'")
    size += 2 if is_guarded else 1
    ones: uint64 = 0x0101010101010101
    for offset in range(start, end, 8):
        # Each byte of `shifts` counts the quotes so far, by which the bytes move apart. Quotes fill the gaps.
        quotes: uint64 = mark_bytes(load_word(text, offset), ord('"')) >> 7 & make_word_mask(end - offset)
        shifts: uint64 = quotes * ones & make_word_mask(8)
        for index in range(16):
            target[size + index] = ord('"')
        for index in range(8):
            target[size + index + (shifts >> (8 * index) & 0xFF)] = text[offset + index]
        size += min(end - offset, 8) + cython.cast(int64, shifts >> 56)
    target[size] = ord('"')
    output.size = size + 1
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def append_quoted_cell(
    output: ByteBuffer, tape: Tape, node: int64, guards_formulas: cython.bint, scratch: ByteBuffer, externals: IntArray
) -> cython.int:
    """Append a container, or a string that needs rewriting. Return 1 if it received an apostrophe."""
    flags, start, end = tape.nodes.data[node].flags, tape.nodes.data[node].start, tape.nodes.data[node].end
    if flags & KIND_CONTAINER:
        if flags & IS_VERBATIM:
            return append_quoted(output, tape.text, start, end, False)
        scratch.size = 0
        append_json(scratch, tape, node, externals)
        return append_quoted(output, scratch, 0, scratch.size, False)
    scratch.size = 0
    append_unescaped(scratch, tape.text, start + 1, end - 1)
    is_guarded: cython.bint = guards_formulas and is_formula(scratch.data, 0, scratch.size)
    append_quoted(output, scratch, 0, scratch.size, is_guarded)
    return is_guarded


class RenderedCsv(NamedTuple):
    data: bytearray
    ends: IntArray
    """The offset after each row that was rendered."""
    guarded_count: int
    """The number of cells that received an apostrophe."""


def render_csv(
    tape: Tape,
    nodes: IntArray,
    start_row: int64,
    column_keys: IntArray,
    delimiter: cython.uchar,
    guards_formulas: cython.bint,
    max_size: int64,
) -> RenderedCsv:
    """Render a CSV row for each object from `start_row` on, until the output reaches `max_size` bytes.

    A row has a cell for each of `column_keys`, and other members are ignored. No value may contain an external value.
    """
    tape.check_nodes(nodes)
    check_indices(column_keys, tape.keys.size)
    output = create_output_buffer(min(max_size + max_size // 8, 512 * max(nodes.size - start_row, 0)))
    scratch, externals = create_output_buffer(256), allocate_array(0)
    # For each column, the index of its member in the object, or -1.
    member_indices, ends = fill_array(-1, column_keys.size), IntArray()
    last_object: int64 = MISSING_NODE
    size: int64
    # For each column, the first child of the last container in it, and that cell's range in the output.
    last_containers = fill_array(MISSING_NODE, 3 * column_keys.size)
    guarded_count: int64 = 0
    row: int64 = max(start_row, 0)
    with cython.nogil:
        data, keys, mark = tape.nodes.data, tape.keys.data, tape.keys.next_mark()
        text, indices, column_count = tape.text.data, member_indices.data, column_keys.size
        rows, row_count = nodes.data, nodes.size
        for column in range(column_count):
            name = keys[column_keys.data[column]].name
            keys[name].mark, keys[name].slot = mark, column
        target, size, capacity = output.data, output.size, output.capacity
        while row < row_count and size < max_size:
            node = rows[row]
            first: int64 = data[node].first
            if cython.compiled and row + PREFETCH_DISTANCE < row_count:
                ahead = rows[row + PREFETCH_DISTANCE]
                for index in range(data[ahead].count):
                    prefetch(cython.address(text[data[data[ahead].first + index].start]))
            if cython.unlikely(not have_same_keys(data, node, last_object)):
                for column in range(column_count):
                    indices[column] = -1
                for index in range(data[node].count):
                    name = keys[data[first + index].key].name
                    if keys[name].mark == mark:
                        indices[keys[name].slot] = index
            last_object = node
            for column in range(column_count):
                cell: int64 = first + indices[column] if indices[column] >= 0 else MISSING_NODE
                flags: int64 = data[cell].flags
                start: int64 = data[cell].start
                length: int64 = data[cell].end - start
                if cython.likely(
                    flags & (KIND_NUMBER | KIND_BOOLEAN)
                    or (
                        flags & (KIND_STRING | HAS_ESCAPES) == KIND_STRING
                        and not is_formula(text, start + 1, start + length - 1)
                    )
                ):
                    pass
                elif flags & (KIND_MISSING | KIND_NULL):
                    length = 0
                else:
                    output.size, start, length = size, 0, 0
                    last: int64 = 3 * column
                    is_container: cython.bint = flags & KIND_CONTAINER and data[cell].count
                    if is_container and data[cell].first == last_containers.data[last]:
                        # A parent's array or object is repeated in many rows, and is quoted only once.
                        output.append_slice(output, last_containers.data[last + 1], last_containers.data[last + 2])
                    else:
                        last_containers.data[last] = data[cell].first if is_container else MISSING_NODE
                        last_containers.data[last + 1] = output.size
                        guarded_count += append_quoted_cell(output, tape, cell, guards_formulas, scratch, externals)
                        last_containers.data[last + 2] = output.size
                    target, size, capacity = output.data, output.size, output.capacity
                if cython.unlikely(size + length >= capacity):
                    output.size = size
                    output.reserve(length + 1)
                    target, capacity = output.data, output.capacity
                size = copy_bytes(target, size, text, start, length) + 1
                target[size - 1] = delimiter
            # The line end replaces the last delimiter.
            size -= column_count > 0
            if cython.unlikely(size + 2 > capacity):
                output.size = size
                output.reserve(2)
                target, capacity = output.data, output.capacity
            target[size], target[size + 1] = ord("\r"), ord("\n")
            size += 2
            ends.append(size)
            row += 1
        output.size = size
    return RenderedCsv(output.detach_bytes(), ends, guarded_count)


def select_csv_columns(
    data: bytes, start: int64, delimiter: cython.uchar, source_columns: IntArray, empty_row: bytes, max_size: int64
) -> tuple[bytearray, int]:
    """Rearrange rows from `render_csv`, from the offset `start` on, until the output reaches `max_size` bytes.

    Cell `i` of a new row is cell `source_columns[i]` of the old one, or empty if that is negative. A row that would be
    empty is written as `empty_row`. Return the new rows, and the offset at which to continue.
    """
    source, output, cell_starts = create_output_buffer(0), create_output_buffer(len(data)), IntArray()
    source.append_bytes(data)
    end: int64 = source.size
    source.append_bytes(empty_row)
    offset: int64 = max(start, 0)
    with cython.nogil:
        text = source.data
        while offset < end and output.size < max_size:
            cell_starts.size = 0
            cell_starts.append(offset)
            is_quoted: cython.bint = False
            while offset < end and (is_quoted or text[offset] != ord("\r")):
                is_quoted ^= text[offset] == ord('"')
                offset += 1
                if text[offset - 1] == delimiter and not is_quoted:
                    cell_starts.append(offset)
            cell_starts.append(offset + 1)
            offset += 2
            row_start = output.size
            for column in range(source_columns.size):
                if column:
                    output.append_byte(delimiter)
                cell = source_columns.data[column]
                if 0 <= cell < cell_starts.size - 1:
                    output.append_slice(source, cell_starts.data[cell], cell_starts.data[cell + 1] - 1)
            if output.size == row_start:
                output.append_slice(source, end, source.size)
            output.append_byte(ord("\r"))
            output.append_byte(ord("\n"))
    return output.detach_bytes(), offset
