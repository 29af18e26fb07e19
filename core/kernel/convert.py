"""Converting table rows to columns in Arrow's memory layout.

A row is an object, which has a cell for each of `column_keys`. A cell is null if its member is null or absent.
The text of a string is its contents, and the text of any other value is its JSON. No value may contain an external one.
"""

from typing import NamedTuple

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, check_indices, check_size, fill_array
    from splitwright.core.kernel.buffers import ByteBuffer, create_output_buffer
    from splitwright.core.kernel.constants import HAS_ESCAPES, KIND_MISSING, KIND_NULL, KIND_STRING, MISSING_NODE
    from splitwright.core.kernel.escapes import append_unescaped
    from splitwright.core.kernel.render import append_json
    from splitwright.core.kernel.tape import Tape


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def append_text(output: ByteBuffer, tape: Tape, node: int64, externals: IntArray) -> cython.int:
    """Append a value's text as UTF-8."""
    flags, start, end = tape.nodes.data[node].flags, tape.nodes.data[node].start, tape.nodes.data[node].end
    if not flags & KIND_STRING:
        return append_json(output, tape, node, externals)
    if flags & HAS_ESCAPES:
        return append_unescaped(output, tape.text, start + 1, end - 1)
    return output.append_slice(tape.text, start + 1, end - 1)


@cython.cfunc
def mark_column_keys(tape: Tape, column_keys: IntArray) -> int64:
    """Set the `slot` of each key's name to its column index, and return the mark that makes those slots valid."""
    check_indices(column_keys, tape.keys.size)
    keys, mark = tape.keys.data, tape.keys.next_mark()
    for column in range(column_keys.size):
        name = keys[column_keys.data[column]].name
        keys[name].mark, keys[name].slot = mark, column
    return mark


class SparseColumns(NamedTuple):
    """The cells that are not null, sorted by column and row."""

    offsets: IntArray
    """Column `i` is the range of `rows` and `values` from `offsets[i]` to `offsets[i + 1]`."""
    rows: IntArray
    values: IntArray


def transpose_rows(tape: Tape, nodes: IntArray, column_keys: IntArray) -> SparseColumns:
    """With the keys `a` and `b`, the rows `{"b":1}` and `{"a":2,"b":3}` give the values `2, 1, 3` in rows `1, 0, 1`."""
    tape.check_nodes(nodes)
    mark = mark_column_keys(tape, column_keys)
    counts: IntArray = fill_array(0, column_keys.size)
    with cython.nogil:
        data, keys = tape.nodes.data, tape.keys.data
        for row in range(nodes.size):
            node = nodes.data[row]
            for child in range(data[node].first, data[node].first + data[node].count):
                name = keys[data[child].key].name
                if name and keys[name].mark == mark and not data[child].flags & KIND_NULL:
                    counts.data[keys[name].slot] += 1
    offsets: IntArray = counts.accumulate()
    cursors: IntArray = offsets.slice(0, counts.size)
    rows, values = allocate_array(offsets.data[counts.size]), allocate_array(offsets.data[counts.size])
    with cython.nogil:
        for row in range(nodes.size):
            node = nodes.data[row]
            for child in range(data[node].first, data[node].first + data[node].count):
                name = keys[data[child].key].name
                if name and keys[name].mark == mark and not data[child].flags & KIND_NULL:
                    index = cursors.data[keys[name].slot]
                    rows.data[index], values.data[index], cursors.data[keys[name].slot] = row, child, index + 1
    return SparseColumns(offsets, rows, values)


class OverlaidColumns(NamedTuple):
    """Columns that share one array of slots. Row `r` of column `i` is slot `displacements[i] + r`, if it is valid."""

    slots: IntArray
    """A slot that no column uses is MISSING_NODE."""
    displacements: IntArray
    """Multiples of 8, so that each column starts on a byte even in an array of bits."""
    validity: bytearray
    """For each column, a bit for each row, padded to a whole byte."""


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_displacement(slots: IntArray, displacement: int64, rows: IntArray, start: int64, stop: int64) -> int64:
    """Advance `displacement` until the slots of the rows from index `start` to `stop` are all unused."""
    index: int64 = stop - 1
    unused_count: int64 = 0
    while unused_count < stop - start:
        slot = displacement + rows.data[index]
        if slot < slots.size and slots.data[slot] != MISSING_NODE:
            displacement, unused_count = displacement + 8, 0
        else:
            unused_count += 1
        # The search continues in a cycle, because the next collision is usually near the last one.
        index = index - 1 if index > start else stop - 1
    return displacement


def overlay_columns(offsets: IntArray, rows: IntArray, values: IntArray, row_count: int64) -> OverlaidColumns:
    """Store the values of each of the `SparseColumns` in slots that are null in earlier ones (row displacement).

    Arrow ignores the slot of a null, so sparse columns can share a buffer that is little larger than one of them.
    """
    check_indices(offsets, rows.size + 1)
    check_indices(rows, row_count)
    check_size(values, rows.size)
    displacements, slots = allocate_array(offsets.size - 1), allocate_array(0)
    validity_size: int64 = (row_count + 7) // 8
    validity = ByteBuffer(displacements.size * validity_size)
    displacement: int64 = 0
    with cython.nogil:
        bits, validity.size = validity.data, validity.capacity
        for index in range(validity.size):
            bits[index] = 0
        for column in range(displacements.size):
            start, stop = offsets.data[column], offsets.data[column + 1]
            displacement = displacements.data[column] = find_displacement(slots, displacement, rows, start, stop)
            if displacement + row_count > slots.capacity:
                slots.grow(2 * displacement + row_count)
            target, size = slots.data, slots.size
            slots.size = displacement + row_count
            for index in range(size, slots.size):
                target[index] = MISSING_NODE
            for index in range(start, stop):
                row = rows.data[index]
                target[displacement + row] = values.data[index]
                bits[column * validity_size + (row >> 3)] |= 1 << (row & 7)
    return OverlaidColumns(slots, displacements, validity.detach_bytes())


def pack_texts(tape: Tape, nodes: IntArray) -> tuple[bytearray, bytearray, bytearray]:
    """Return the buffers of an Arrow string array: a validity bit and a 32-bit offset for each value, and the text.

    `"xy"`, a missing value and `7` give the bits `101`, the offsets `0, 2, 2, 3` and `xy7`.
    """
    tape.check_nodes(nodes)
    validity, offsets = create_output_buffer((nodes.size + 7) // 8), create_output_buffer(4 * nodes.size + 4)
    validity.size, offsets.size = validity.capacity, offsets.capacity
    output, externals = ByteBuffer(min(tape.text.size, 32 * nodes.size)), allocate_array(0)
    with cython.nogil:
        data, bits, ends = tape.nodes.data, validity.data, offsets.data
        byte: int64 = 0
        ends[0] = ends[1] = ends[2] = ends[3] = 0
        for row in range(nodes.size):
            byte = byte if row & 7 else 0
            if not data[nodes.data[row]].flags & KIND_MISSING:
                byte |= 1 << (row & 7)
                append_text(output, tape, nodes.data[row], externals)
            bits[row >> 3] = byte
            end = output.size
            ends[4 * row + 4], ends[4 * row + 5] = end & 0xFF, (end >> 8) & 0xFF
            ends[4 * row + 6], ends[4 * row + 7] = (end >> 16) & 0xFF, (end >> 24) & 0xFF
    return validity.detach_bytes(), offsets.detach_bytes(), output.detach_bytes()
