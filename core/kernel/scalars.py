"""Kernels that convert strings and numbers, or move them between a tape and Python."""

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.arrays import (
        IntArray,
        allocate_array,
        check_indices,
        check_size,
        concatenate_arrays,
        fill_array,
    )
    from splitwright.core.kernel.buffers import ByteBuffer, create_output_buffer
    from splitwright.core.kernel.constants import (
        HAS_ESCAPES,
        HAS_LONE_SURROGATE,
        IS_VERBATIM,
        KIND_CONTAINER,
        KIND_NUMBER,
        KIND_STRING,
        MISSING_NODE,
        NO_KEY,
    )
    from splitwright.core.kernel.escapes import (
        append_encoded,
        append_escaped,
        append_unescaped,
        decode_string,
        read_code_point,
    )
    from splitwright.core.kernel.render import append_json
    from splitwright.core.kernel.tape import Tape
    from splitwright.core.kernel.tokens import scan_number


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def add_string_node(tape: Tape, start: int64, may_have_escapes: cython.bint) -> int64:
    """Add a node for the JSON string that runs from `start` to the end of the tape's text."""
    text, end = tape.text.data, tape.text.size
    flags: int64 = KIND_STRING | IS_VERBATIM
    offset: int64 = start if may_have_escapes else end
    while offset < end:
        if text[offset] == ord("\\"):
            flags |= HAS_ESCAPES
            point = read_code_point(text, offset)
            if 0xD800 <= point <= 0xDFFF:
                flags |= HAS_LONE_SURROGATE
                tape.has_lone_surrogate = True
            offset += 11 if point > 0xFFFF else 1
        offset += 1
    return tape.nodes.append_node(NO_KEY, flags, start, end, 0, 0)


def add_strings(tape: Tape, strings: list[str]) -> IntArray:
    scratch = create_output_buffer(64)
    result = allocate_array(len(strings))
    for row in range(result.size):
        start = tape.text.size
        append_encoded(tape.text, strings[row], scratch)
        result.data[row] = add_string_node(tape, start, tape.text.size - start != scratch.size + 2)
    return result


def get_strings(tape: Tape, nodes: IntArray) -> list[str | None]:
    """Return each string as a Python string, and None for any other value."""
    tape.check_nodes(nodes)
    scratch = create_output_buffer(64)
    data = tape.nodes.data
    text = tape.text.data
    strings: list[str | None] = [None] * nodes.size
    for row in range(nodes.size):
        flags, start, end = data[nodes.data[row]].flags, data[nodes.data[row]].start, data[nodes.data[row]].end
        if flags & HAS_ESCAPES:
            strings[row] = decode_string(tape.text, start, end, scratch)
        elif flags & KIND_STRING:
            strings[row] = text[start + 1 : end - 1].decode("utf-8")
    return strings


def add_integers(tape: Tape, values: IntArray) -> IntArray:
    """Add a number for each value. A negative value gives missing."""
    result = allocate_array(values.size)
    # Small values, such as list indices, often repeat, so each gets one node.
    shared_nodes = fill_array(MISSING_NODE, min(values.size, 256))
    with cython.nogil:
        for row in range(values.size):
            is_shared: cython.bint = 0 <= values.data[row] < shared_nodes.size
            result.data[row] = shared_nodes.data[values.data[row]] if is_shared else MISSING_NODE
            if values.data[row] < 0 or result.data[row]:
                continue
            value: uint64 = values.data[row]
            size: int64 = 1
            power: uint64 = 10
            while value >= power:
                size += 1
                power *= 10
            tape.text.reserve(size)
            text, start = tape.text.data, tape.text.size
            for offset in range(start + size - 1, start - 1, -1):
                text[offset] = ord("0") + value % 10
                value //= 10
            tape.text.size += size
            result.data[row] = tape.nodes.append_node(NO_KEY, KIND_NUMBER | IS_VERBATIM, start, start + size, 0, 0)
            if is_shared:
                shared_nodes.data[values.data[row]] = result.data[row]
    return result


def convert_keys_to_strings(tape: Tape, keys: IntArray) -> IntArray:
    """Add a string for the name of each key id. NO_KEY gives missing."""
    check_indices(keys, tape.keys.size)
    result = allocate_array(keys.size)
    with cython.nogil:
        entries, mark = tape.keys.data, tape.keys.next_mark()
        entries[NO_KEY].mark, entries[NO_KEY].slot = mark, MISSING_NODE
        for row in range(keys.size):
            name = entries[keys.data[row]].name
            if entries[name].mark != mark:
                start = tape.text.size
                tape.text.append_slice(tape.keys.text, entries[name].start, entries[name].end - 1)
                entries[name].mark, entries[name].slot = mark, add_string_node(tape, start, True)
            result.data[row] = entries[name].slot
    return result


def convert_strings_to_keys(tape: Tape, nodes: IntArray) -> IntArray:
    """Return the key id of each string's name, and NO_KEY for any other value."""
    tape.check_nodes(nodes)
    result = allocate_array(nodes.size)
    with cython.nogil:
        data = tape.nodes.data
        for row in range(nodes.size):
            node = nodes.data[row]
            key: int64 = NO_KEY
            if data[node].flags & KIND_STRING:
                key = tape.keys.intern_key(tape.text, data[node].start, data[node].end, data[node].flags & HAS_ESCAPES)
            result.data[row] = tape.keys.data[key].name
    return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def append_string_contents(tape: Tape, node: int64, scratch: ByteBuffer, externals: IntArray) -> cython.int:
    """Append a string without its quotes, or the escaped JSON of any other value, to the tape's text."""
    data = tape.nodes.data
    if data[node].flags & KIND_CONTAINER:
        scratch.size = 0
        append_json(scratch, tape, node, externals)
        return append_escaped(tape.text, scratch, 0, scratch.size)
    quote_size: int64 = data[node].flags & KIND_STRING != 0
    return tape.text.append_slice(tape.text, data[node].start + quote_size, data[node].end - quote_size)


def concatenate_strings(tape: Tape, columns: list[IntArray], row_count: int64) -> IntArray:
    """Join the values of each row into a string. A value that is not a string contributes its JSON text.

    `"id-"`, `7` and `[1]` give `"id-7[1]"`. No value may contain an external value.
    """
    for column in columns:
        check_size(column, row_count)
    values = concatenate_arrays(columns)
    tape.check_nodes(values)
    column_count: int64 = len(columns)
    scratch: ByteBuffer = create_output_buffer(64)
    externals, result = allocate_array(0), allocate_array(row_count)
    with cython.nogil:
        for row in range(row_count):
            start = tape.text.size
            flags: int64 = 0
            tape.text.append_byte(ord('"'))
            for index in range(column_count):
                node = values.data[index * row_count + row]
                flags |= tape.nodes.data[node].flags
                append_string_contents(tape, node, scratch, externals)
            tape.text.append_byte(ord('"'))
            result.data[row] = add_string_node(tape, start, flags & (HAS_ESCAPES | KIND_CONTAINER) != 0)
    return result


def convert_to_numbers(tape: Tape, nodes: IntArray) -> IntArray:
    """Keep each number, and convert each string that is exactly a JSON number: `"19.90"`, but not `"007"` or `" 1"`.

    Any other value gives missing.
    """
    tape.check_nodes(nodes)
    result = allocate_array(nodes.size)
    with cython.nogil:
        for row in range(nodes.size):
            node, data = nodes.data[row], tape.nodes.data
            result.data[row] = node if data[node].flags & KIND_NUMBER else MISSING_NODE
            if not data[node].flags & KIND_STRING:
                continue
            start: int64 = data[node].start + 1
            end: int64 = data[node].end - 1
            if data[node].flags & HAS_ESCAPES:
                start = tape.text.size
                append_unescaped(tape.text, tape.text, data[node].start + 1, end)
                end = tape.text.size
                tape.text.append_byte(ord('"'))
            if scan_number(tape.text.data, start) == end:
                result.data[row] = tape.nodes.append_node(NO_KEY, KIND_NUMBER | IS_VERBATIM, start, end, 0, 0)
    return result
