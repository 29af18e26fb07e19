"""Kernels that read nodes and add none. Each takes a column of nodes, with one element per row."""

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, check_size
    from splitwright.core.kernel.constants import (
        HAS_UNIQUE_KEYS,
        IS_EXTERNAL,
        IS_VERBATIM,
        KIND_ARRAY,
        KIND_OBJECT,
        MAY_REPEAT_KEYS,
        MISSING_NODE,
    )
    from splitwright.core.kernel.tape import Tape, prefetch_children


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def summarize_flags(flags: int64) -> int64:
    """Return a node's flags, with MAY_REPEAT_KEYS if that applies."""
    is_unchecked: cython.bint = flags & (KIND_OBJECT | HAS_UNIQUE_KEYS) == KIND_OBJECT
    return flags | MAY_REPEAT_KEYS if is_unchecked or flags & IS_EXTERNAL else flags


def combine_flags(tape: Tape, nodes: IntArray) -> int:
    """Return the bitwise OR of the nodes' flags, with MAY_REPEAT_KEYS if that applies to any of them."""
    tape.check_nodes(nodes)
    flags: int64 = 0
    for row in range(nodes.size):
        flags |= summarize_flags(tape.nodes.data[nodes.data[row]].flags)
    return flags


def match_flags(tape: Tape, nodes: IntArray, flags: int64) -> IntArray:
    """Return 1 for each node that has any of `flags`, and 0 for the others."""
    tape.check_nodes(nodes)
    result = allocate_array(nodes.size)
    for row in range(nodes.size):
        result.data[row] = tape.nodes.data[nodes.data[row]].flags & flags != 0
    return result


def get_flags(tape: Tape, nodes: IntArray) -> IntArray:
    tape.check_nodes(nodes)
    result = allocate_array(nodes.size)
    for row in range(nodes.size):
        result.data[row] = tape.nodes.data[nodes.data[row]].flags
    return result


def get_keys(tape: Tape, nodes: IntArray) -> IntArray:
    """Return the id of the key that each node has in its object, or NO_KEY."""
    tape.check_nodes(nodes)
    result = allocate_array(nodes.size)
    for row in range(nodes.size):
        result.data[row] = tape.nodes.data[nodes.data[row]].key
    return result


def count_children(tape: Tape, nodes: IntArray) -> IntArray:
    tape.check_nodes(nodes)
    result = allocate_array(nodes.size)
    for row in range(nodes.size):
        result.data[row] = tape.nodes.data[nodes.data[row]].count
    return result


def get_field(tape: Tape, nodes: IntArray, key: int64) -> tuple[IntArray, IntArray, int]:
    """Return each object's last member with the name of `key`, the rows that repeat that name, and `combine_flags`."""
    tape.check_nodes(nodes)
    tape.keys.check_id(key)
    result, repeated_rows = allocate_array(nodes.size), allocate_array(0)
    data, keys = tape.nodes.data, tape.keys.data
    name = keys[key].name
    has_aliases: cython.bint = keys[name].has_aliases
    found: int64 = MISSING_NODE
    match_count: int64 = 0
    last_index: int64 = 0
    last_key: int64 = name
    flags: int64 = 0
    with cython.nogil:
        rows, row_count, results = nodes.data, nodes.size, result.data
        for row in range(row_count):
            node = rows[row]
            first: int64 = data[node].first
            prefetch_children(data, nodes, row, last_index, 1)
            if cython.likely(
                data[node].flags & HAS_UNIQUE_KEYS
                and last_index < data[node].count
                and data[first + last_index].key == last_key
            ):
                found, match_count = first + last_index, 1
            else:
                if row == 0 or node != rows[row - 1]:
                    found, match_count = MISSING_NODE, 0
                    for child in range(first, first + data[node].count):
                        if data[child].key == name or (has_aliases and keys[data[child].key].name == name):
                            found, last_index, last_key = child, child - first, data[child].key
                            match_count += 1
                            if data[node].flags & HAS_UNIQUE_KEYS:
                                break
                if match_count > 1:
                    repeated_rows.append(row)
            results[row] = found
            flags |= summarize_flags(data[found].flags)
    return result, repeated_rows, flags


def get_elements(tape: Tape, nodes: IntArray, indices: IntArray) -> IntArray:
    """Return each array's element at the row's index, or missing. A negative index counts from the end."""
    tape.check_nodes(nodes)
    check_size(indices, nodes.size)
    result = allocate_array(nodes.size)
    data = tape.nodes.data
    for row in range(nodes.size):
        node, index = nodes.data[row], indices.data[row]
        index += data[node].count if index < 0 else 0
        is_found: cython.bint = data[node].flags & KIND_ARRAY and 0 <= index < data[node].count
        result.data[row] = data[node].first + index if is_found else MISSING_NODE
    return result


def explode(tape: Tape, nodes: IntArray, kinds: int64, keep: IntArray | None = None) -> tuple[IntArray, IntArray]:
    """Return the children of the containers of `kinds`, and the row that each child came from.

    A row that gives no child gives its own node if the mask `keep` selects it. With KIND_ARRAY and `keep=[0, 0, 1]`,
    the rows `[1,2]`, `[]` and `7` give the children `1`, `2` and `7`, and the rows `[0, 0, 2]`.
    """
    tape.check_nodes(nodes)
    if keep is not None:
        check_size(keep, nodes.size)
    data = tape.nodes.data
    capacity: int64 = nodes.size
    for row in range(nodes.size):
        capacity += data[nodes.data[row]].count if data[nodes.data[row]].flags & kinds else 0
    children, parent_rows = allocate_array(capacity), allocate_array(capacity)
    child_data, row_data = children.data, parent_rows.data
    size: int64 = 0
    with cython.nogil:
        for row in range(nodes.size):
            node = nodes.data[row]
            if data[node].flags & kinds and data[node].count:
                for child in range(data[node].first, data[node].first + data[node].count):
                    child_data[size], row_data[size] = child, row
                    size += 1
            elif keep is not None and keep.data[row]:
                child_data[size], row_data[size] = node, row
                size += 1
    children.size = parent_rows.size = size
    return children, parent_rows


def summarize_keys(tape: Tape, nodes: IntArray) -> tuple[IntArray, IntArray, IntArray]:
    """Return the objects' distinct key ids in order of first appearance, with two arrays parallel to them.

    The first has the row in which each key first appears, and the second the combined flags of the key's values.
    """
    tape.check_nodes(nodes)
    key_ids, first_rows, flags = IntArray(), IntArray(), IntArray()
    with cython.nogil:
        data, keys, mark = tape.nodes.data, tape.keys.data, tape.keys.next_mark()
        for row in range(nodes.size):
            node = nodes.data[row]
            if not data[node].flags & KIND_OBJECT or (row and node == nodes.data[row - 1]):
                continue
            for child in range(data[node].first, data[node].first + data[node].count):
                key = data[child].key
                if cython.unlikely(keys[key].mark != mark):
                    keys[key].mark, keys[key].slot = mark, 0
                    key_ids.append(key)
                    first_rows.append(row)
                keys[key].slot |= data[child].flags
        for index in range(key_ids.size):
            flags.append(keys[key_ids.data[index]].slot)
    return key_ids, first_rows, flags


def mark_shared_runs(tape: Tape, nodes: IntArray) -> IntArray:
    """Return 0 for each node that shares its storage with the previous row's node, and 1 for the others."""
    tape.check_nodes(nodes)
    result = allocate_array(nodes.size)
    data = tape.nodes.data
    for row in range(nodes.size):
        node, previous = nodes.data[row], nodes.data[max(row - 1, 0)]
        result.data[row] = not (
            row
            and data[node].flags | HAS_UNIQUE_KEYS == data[previous].flags | HAS_UNIQUE_KEYS
            and data[node].start == data[previous].start
            and data[node].end == data[previous].end
            and data[node].first == data[previous].first
            and data[node].count == data[previous].count
        )
    return result


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def contains_external(tape: Tape, node: int64) -> cython.bint:
    data = tape.nodes.data
    if data[node].flags & (IS_VERBATIM | IS_EXTERNAL):
        return data[node].flags & IS_EXTERNAL != 0
    for child in range(data[node].first, data[node].first + data[node].count):  # noqa: SIM110 - nogil code
        if contains_external(tape, child):
            return True
    return False


def find_external_rows(tape: Tape, nodes: IntArray) -> IntArray:
    """Return the rows whose value is external, or contains an external value at any depth."""
    tape.check_nodes(nodes)
    rows = allocate_array(0)
    for row in range(nodes.size if tape.external_values else 0):
        if contains_external(tape, nodes.data[row]):
            rows.append(row)
    return rows
