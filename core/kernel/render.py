"""Rendering nodes as compact JSON, and measuring, hashing and grouping values by that text."""

from collections.abc import Iterable
from typing import NamedTuple

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, check_indices
    from splitwright.core.kernel.buffers import ByteBuffer, copy_bytes, create_output_buffer, hash_slice, mix_hash
    from splitwright.core.kernel.constants import IS_EXTERNAL, IS_VERBATIM, KIND_OBJECT
    from splitwright.core.kernel.keys import KeyTable
    from splitwright.core.kernel.tape import Tape


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def append_json(output: ByteBuffer, tape: Tape, node: int64, externals: IntArray) -> cython.int:
    """Append a value. For each external value in it, add the output offset and the node to `externals` instead."""
    nodes, keys = tape.nodes.data, tape.keys.data
    if nodes[node].flags & IS_VERBATIM:
        return output.append_slice(tape.text, nodes[node].start, nodes[node].end)
    if nodes[node].flags & IS_EXTERNAL:
        externals.append(output.size)
        return externals.append(node)
    opener: cython.uchar = ord("{") if nodes[node].flags & KIND_OBJECT else ord("[")
    text, key_text = tape.text.data, tape.keys.text.data
    output.reserve(2)
    target, size, capacity = output.data, output.size, output.capacity
    # A comma follows each child, and the closing bracket replaces the last one.
    target[size] = opener
    size += 1
    for child in range(nodes[node].first, nodes[node].first + nodes[node].count):
        key_start: int64 = keys[nodes[child].key].start
        key_size: int64 = keys[nodes[child].key].end - key_start
        is_verbatim: cython.bint = nodes[child].flags & IS_VERBATIM
        start: int64 = nodes[child].start
        value_size: int64 = nodes[child].end - start if is_verbatim else 0
        if cython.unlikely(size + key_size + value_size >= capacity):
            output.size = size
            output.reserve(key_size + value_size + 1)
            target, capacity = output.data, output.capacity
        size = copy_bytes(target, size, key_text, key_start, key_size)
        if cython.likely(is_verbatim):
            size = copy_bytes(target, size, text, start, value_size)
        else:
            output.size = size
            append_json(output, tape, child, externals)
            output.reserve(1)
            target, size, capacity = output.data, output.size, output.capacity
        target[size] = ord(",")
        size += 1
    output.size = size + (nodes[node].count == 0)
    target[output.size - 1] = opener + 2
    return 0


class RenderedRows(NamedTuple):
    data: bytearray
    ends: IntArray
    """The offset after each row that was rendered."""
    externals: IntArray
    """Pairs of an offset in `data` and the external node whose text belongs there."""


def render_json(
    tape: Tape, nodes: IntArray, start_row: int64, prefix: bytes, suffix: bytes, max_size: int64
) -> RenderedRows:
    """Render rows from `start_row` on, each between `prefix` and `suffix`, up to about `max_size` bytes."""
    affixes = ByteBuffer()
    affixes.append_bytes(prefix + suffix)
    prefix_size: int64 = len(prefix)
    output = create_output_buffer(min(max_size + max_size // 8, 512 * max(nodes.size - start_row, 0)))
    ends, externals = IntArray(), allocate_array(0)
    row: int64 = max(start_row, 0)
    with cython.nogil:
        while row < nodes.size and output.size < max_size and 0 <= nodes.data[row] < tape.nodes.size:
            if prefix_size:
                output.append_slice(affixes, 0, prefix_size)
            append_json(output, tape, nodes.data[row], externals)
            output.append_slice(affixes, prefix_size, affixes.size)
            ends.append(output.size)
            row += 1
    if row < nodes.size:
        check_indices(nodes.slice(row, row + 1), tape.nodes.size)
    return RenderedRows(output.detach_bytes(), ends, externals)


def render_values(tape: Tape, nodes: IntArray) -> list[bytes]:
    """Return the text of each value. A missing or external value has no text."""
    tape.check_nodes(nodes)
    output, externals = create_output_buffer(256), allocate_array(0)
    texts = []
    for row in range(nodes.size):
        output.size = 0
        append_json(output, tape, nodes.data[row], externals)
        texts.append(output.get_bytes(0, output.size))
    return texts


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def measure_value(tape: Tape, node: int64) -> int64:
    nodes, keys = tape.nodes.data, tape.keys.data
    if nodes[node].flags & IS_VERBATIM:
        return nodes[node].end - nodes[node].start
    if nodes[node].flags & IS_EXTERNAL:
        return 0
    size: int64 = 1 + max(nodes[node].count, 1)
    for child in range(nodes[node].first, nodes[node].first + nodes[node].count):
        size += keys[nodes[child].key].end - keys[nodes[child].key].start + measure_value(tape, child)
    return size


def measure_values(tape: Tape, nodes: IntArray) -> IntArray:
    """Return the size in bytes of each value's text. An external value counts as 0."""
    tape.check_nodes(nodes)
    result = allocate_array(nodes.size)
    with cython.nogil:
        for row in range(nodes.size):
            is_repeated: cython.bint = row and nodes.data[row] == nodes.data[row - 1]
            result.data[row] = result.data[row - 1] if is_repeated else measure_value(tape, nodes.data[row])
    return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def finish_hash(state: uint64) -> int64:
    """Reduce a hash state to at most 15 decimal digits."""
    modulus: uint64 = 1_000_000_000_000_000
    return mix_hash(mix_hash(state, 0), 0) % modulus


def hash_values(tape: Tape, nodes: IntArray) -> IntArray:
    """Return a hash of each value's text that is the same in every process. It is not cryptographic."""
    tape.check_nodes(nodes)
    output, externals = create_output_buffer(256), allocate_array(0)
    result = allocate_array(nodes.size)
    with cython.nogil:
        for row in range(nodes.size):
            output.size = 0
            append_json(output, tape, nodes.data[row], externals)
            result.data[row] = finish_hash(hash_slice(0, output.data, 0, output.size))
    return result


def hash_stream(pieces: Iterable[bytes | bytearray | memoryview]) -> int:
    """Return the hash that `hash_values` gives for a text that arrives as an iterable of bytes."""
    pending = create_output_buffer(0)
    state: uint64 = 0
    for piece in pieces:
        pending.append_bytes(piece)
        aligned_size: int64 = pending.size // 8 * 8
        state = hash_slice(state, pending.data, 0, aligned_size)
        pending.size = copy_bytes(pending.data, 0, pending.data, aligned_size, pending.size - aligned_size)
    return finish_hash(hash_slice(state, pending.data, 0, pending.size))


def factorize(tape: Tape, nodes: IntArray) -> tuple[IntArray, IntArray]:
    """Number the distinct texts in order of first appearance. Return each row's number, and each number's first row.

    `"a"`, `1`, `"a"` gives `[0, 1, 0]` and `[0, 1]`. A row with an external value is distinct from all others.
    """
    tape.check_nodes(nodes)
    table, output, externals = KeyTable(), create_output_buffer(256), allocate_array(0)
    codes, first_rows = allocate_array(nodes.size), IntArray()
    with cython.nogil:
        for row in range(nodes.size):
            output.size = externals.size = 0
            append_json(output, tape, nodes.data[row], externals)
            for index in range(9 if externals.size else 0):
                output.append_byte((row >> (8 * index)) & 0xFF if index < 8 else 0)
            codes.data[row] = table.intern_slice(output, 0, output.size) - 1
            if codes.data[row] == first_rows.size:
                first_rows.append(row)
    return codes, first_rows
