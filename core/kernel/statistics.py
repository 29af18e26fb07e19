"""Kernels that aggregate a column, for counting the structure of a large input."""

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, fill_array
    from splitwright.core.kernel.constants import (
        IS_EXTERNAL,
        KIND_ARRAY,
        KIND_BOOLEAN,
        KIND_NULL,
        KIND_NUMBER,
        KIND_OBJECT,
        KIND_STRING,
    )
    from splitwright.core.kernel.escapes import decode_short_escape, read_code_point
    from splitwright.core.kernel.tape import Tape


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def starts_with_bracket(text: cython.p_uchar, start: int64) -> cython.bint:
    """Return whether the JSON string at `start` has `[` or `{` as its first character above U+0020."""
    offset: int64 = start + 1
    while True:
        character: int64 = text[offset]
        if character == ord("\\"):
            is_unicode: cython.bint = text[offset + 1] == ord("u")
            character = read_code_point(text, offset) if is_unicode else decode_short_escape(text[offset + 1])
            offset += 5 if is_unicode else 1
        if character > ord(" "):
            return character == ord("[") or character == ord("{")
        offset += 1


def summarize_values(tape: Tape, nodes: IntArray) -> tuple[tuple[int, ...], int, int, int]:
    """Return the counts of the arrays, objects, strings, numbers, booleans and nulls, followed by three totals.

    The totals are the arrays that are not empty, the bytes between the strings' quotes, and the strings that start
    with a bracket. `[]`, `[1]`, `"{a}"` and `null` give `((2, 0, 1, 0, 0, 1), 1, 3, 1)`.
    """
    tape.check_nodes(nodes)
    arrays: int64 = 0
    objects: int64 = 0
    strings: int64 = 0
    numbers: int64 = 0
    booleans: int64 = 0
    nulls: int64 = 0
    non_empty_arrays: int64 = 0
    string_size: int64 = 0
    bracketed_strings: int64 = 0
    data = tape.nodes.data
    for row in range(nodes.size):
        node = nodes.data[row]
        flags = data[node].flags
        if flags & KIND_STRING:
            strings += 1
            string_size += data[node].end - data[node].start - 2
            bracketed_strings += starts_with_bracket(tape.text.data, data[node].start)
        elif flags & KIND_ARRAY:
            arrays += 1
            non_empty_arrays += data[node].count != 0 or flags & IS_EXTERNAL != 0
        else:
            objects += flags & KIND_OBJECT != 0
            numbers += flags & KIND_NUMBER != 0
            booleans += flags & KIND_BOOLEAN != 0
            nulls += flags & KIND_NULL != 0
    return (arrays, objects, strings, numbers, booleans, nulls), non_empty_arrays, string_size, bracketed_strings


def group_members(tape: Tape, nodes: IntArray) -> tuple[IntArray, IntArray, IntArray]:
    """Sort the objects' members by name, in order of first appearance. Of a repeated name, an object keeps the last.

    Return the key id of each name, the offset of each name's first member followed by the total, and the members.
    `{"a":1,"b":2}` and `{"a":3}` give the ids of `a` and `b`, the offsets `[0, 2, 3]`, and the members `1`, `3`, `2`.
    """
    tape.check_nodes(nodes)
    names, counts, last_rows = IntArray(), IntArray(), IntArray()
    with cython.nogil:
        data, keys, mark = tape.nodes.data, tape.keys.data, tape.keys.next_mark()
        for row in range(nodes.size):
            node = nodes.data[row]
            if data[node].flags & KIND_OBJECT:
                for child in range(data[node].first, data[node].first + data[node].count):
                    name = keys[data[child].key].name
                    if keys[name].mark != mark:
                        keys[name].mark, keys[name].slot = mark, names.size
                        names.append(name)
                        counts.append(0)
                        last_rows.append(-1)
                    slot = keys[name].slot
                    counts.data[slot] += last_rows.data[slot] != row
                    last_rows.data[slot] = row
    offsets: IntArray = counts.accumulate()
    ends: IntArray = offsets.slice(0, names.size)
    members, last_rows = allocate_array(offsets.data[names.size]), fill_array(-1, names.size)
    with cython.nogil:
        for row in range(nodes.size):
            node = nodes.data[row]
            if data[node].flags & KIND_OBJECT:
                for child in range(data[node].first, data[node].first + data[node].count):
                    slot = keys[keys[data[child].key].name].slot
                    ends.data[slot] += last_rows.data[slot] != row
                    last_rows.data[slot] = row
                    members.data[ends.data[slot] - 1] = child
    return names, offsets, members
