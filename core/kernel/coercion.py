"""Kernels that convert a number to an integer, and an array to a string."""

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array
    from splitwright.core.kernel.buffers import create_output_buffer
    from splitwright.core.kernel.constants import (
        IS_NOT_INT64,
        IS_VERBATIM,
        KIND_ARRAY,
        KIND_NULL,
        KIND_NUMBER,
        KIND_STRING,
        MISSING_NODE,
        NO_KEY,
    )
    from splitwright.core.kernel.numbers import classify_number, read_digits
    from splitwright.core.kernel.scalars import add_string_node, append_string_contents
    from splitwright.core.kernel.tape import Tape


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def add_integer_literal(tape: Tape, node: int64) -> int64:
    """Add the number `node` without a point or an exponent. Return missing unless it is a 64-bit integer."""
    number = read_digits(tape.text.data, tape.nodes.data[node].start, tape.nodes.data[node].end)
    digit_count: int64 = number.exponent if number.sign else 1
    if not 1 <= digit_count <= 19:
        return MISSING_NODE
    start = tape.text.size
    offset: int64 = number.start
    if number.sign < 0:
        tape.text.append_byte(ord("-"))
    for _ in range(digit_count):
        offset += offset < number.end and tape.text.data[offset] == ord(".")
        tape.text.append_byte(tape.text.data[offset] if offset < number.end else ord("0"))
        offset += 1
    if offset < number.end or classify_number(tape.text.data, start, tape.text.size) & IS_NOT_INT64:
        return MISSING_NODE
    return tape.nodes.append_node(NO_KEY, KIND_NUMBER | IS_VERBATIM, start, tape.text.size, 0, 0)


def convert_to_integers(tape: Tape, nodes: IntArray) -> IntArray:
    """Keep each number whose value is a 64-bit integer: `3`, `3.0` and `0.3e1` give `3`. Any other gives missing."""
    tape.check_nodes(nodes)
    result = allocate_array(nodes.size)
    with cython.nogil:
        for row in range(nodes.size):
            node, data = nodes.data[row], tape.nodes.data
            if not data[node].flags & KIND_NUMBER:
                node = MISSING_NODE
            elif classify_number(tape.text.data, data[node].start, data[node].end) & IS_NOT_INT64:
                node = add_integer_literal(tape, node)
            result.data[row] = node
    return result


def join_elements(tape: Tape, nodes: IntArray, separator_node: int64, max_size: int64) -> IntArray:
    """Join the non-null elements of each array into a string, with the string `separator_node` between them.

    An element that is not a string contributes its JSON text. Any value but an array is returned unchanged. A string of
    over `max_size` bytes gives missing. No value may contain an external value.
    """
    tape.check_nodes(nodes)
    tape.check_nodes(IntArray([separator_node]))
    separator_start: int64 = tape.nodes.data[separator_node].start + 1
    separator_end: int64 = tape.nodes.data[separator_node].end - 1
    if not tape.nodes.data[separator_node].flags & KIND_STRING:
        separator_start = separator_end = 0
    scratch, externals, result = create_output_buffer(64), allocate_array(0), allocate_array(nodes.size)
    with cython.nogil:
        for row in range(nodes.size):
            node, data = nodes.data[row], tape.nodes.data
            result.data[row] = node
            if not data[node].flags & KIND_ARRAY:
                continue
            start = tape.text.size
            is_first: cython.bint = True
            tape.text.append_byte(ord('"'))
            for child in range(data[node].first, data[node].first + data[node].count):
                if data[child].flags & KIND_NULL or tape.text.size - start > max_size:
                    continue
                if not is_first:
                    tape.text.append_slice(tape.text, separator_start, separator_end)
                is_first = False
                append_string_contents(tape, child, scratch, externals)
            tape.text.append_byte(ord('"'))
            if tape.text.size - start > max_size:
                tape.text.size, result.data[row] = start, MISSING_NODE
            else:
                result.data[row] = add_string_node(tape, start, True)
    return result
