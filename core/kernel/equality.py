"""Comparing values by their compact JSON, without rendering it."""

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, check_indices
    from splitwright.core.kernel.buffers import are_bytes_equal
    from splitwright.core.kernel.constants import IS_EXTERNAL, IS_VERBATIM, KIND_ANY, NO_KEY
    from splitwright.core.kernel.tape import Tape


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def are_values_equal(tape: Tape, left: int64, right: int64, ignored_mark: int64) -> cython.bint:
    """The values of the members whose names have `ignored_mark` are not compared, unless that mark is -1."""
    nodes, keys, text, key_text = tape.nodes.data, tape.keys.data, tape.text.data, tape.keys.text.data
    if (nodes[left].flags ^ nodes[right].flags) & (KIND_ANY | IS_EXTERNAL) or nodes[left].count != nodes[right].count:
        return False
    if nodes[left].flags & IS_EXTERNAL:
        return nodes[left].start == nodes[right].start
    if nodes[left].flags & nodes[right].flags & IS_VERBATIM and (ignored_mark < 0 or not nodes[left].count):
        size: int64 = nodes[left].end - nodes[left].start
        return size == nodes[right].end - nodes[right].start and (
            nodes[left].start == nodes[right].start
            or are_bytes_equal(text, nodes[left].start, text, nodes[right].start, size)
        )
    if nodes[left].first == nodes[right].first:
        return True
    for index in range(nodes[left].count):
        left_child: int64 = nodes[left].first + index
        right_child: int64 = nodes[right].first + index
        left_key, right_key = nodes[left_child].key, nodes[right_child].key
        key_size: int64 = keys[left_key].end - keys[left_key].start
        if left_key != right_key and not (
            key_size == keys[right_key].end - keys[right_key].start
            and are_bytes_equal(key_text, keys[left_key].start, key_text, keys[right_key].start, key_size)
        ):
            return False
        is_ignored: cython.bint = left_key != NO_KEY and keys[keys[left_key].name].mark == ignored_mark
        if not is_ignored and not are_values_equal(tape, left_child, right_child, -1):
            return False
    return True


def mark_equal_runs(tape: Tape, nodes: IntArray, keys: IntArray) -> IntArray:
    """Return 0 for each value that has the same text as the previous row's, apart from the values at `keys`, else 1.

    With the key `a`, the rows `{"a":1,"b":2}`, `{"a":3, "b":2}` and `{"a":3,"b":2.0}` give `[1, 0, 1]`. Storage that
    two values share is not read. An external value is equal only to a copy of its own node.
    """
    tape.check_nodes(nodes)
    check_indices(keys, tape.keys.size)
    result = allocate_array(nodes.size)
    with cython.nogil:
        entries, mark = tape.keys.data, tape.keys.next_mark()
        for index in range(keys.size):
            entries[entries[keys.data[index]].name].mark = mark
        for row in range(nodes.size):
            result.data[row] = row == 0 or not are_values_equal(tape, nodes.data[row - 1], nodes.data[row], mark)
    return result
