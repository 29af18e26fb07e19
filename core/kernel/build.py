"""Kernels that build arrays and objects from existing nodes. A missing value never becomes a child."""

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, check_indices, check_size, concatenate_arrays
    from splitwright.core.kernel.constants import (
        HAS_UNIQUE_KEYS,
        IS_EXTERNAL,
        KIND_ARRAY,
        KIND_MISSING,
        KIND_OBJECT,
        NO_KEY,
        PREFETCH_DISTANCE,
    )
    from splitwright.core.kernel.intrinsics import prefetch
    from splitwright.core.kernel.keys import Key
    from splitwright.core.kernel.tape import Node, Tape, copy_member, prefetch_children, write_container


def implode(tape: Tape, children: IntArray, parent_rows: IntArray, row_count: int64, keys: IntArray | None) -> IntArray:
    """Build an array for each row, or with `keys` an object. This is the inverse of `explode`.

    The children `1`, `2` and `3` with `parent_rows=[0, 0, 2]` and `row_count=3` give `[1,2]`, `[]` and `[3]`.
    `parent_rows` must not decrease.
    """
    tape.check_nodes(children)
    check_size(parent_rows, children.size)
    is_object: cython.bint = keys is not None
    if is_object:
        check_size(keys, children.size)
        check_indices(keys, tape.keys.size)
    result, buffer = allocate_array(row_count), tape.nodes
    kind: int64 = KIND_OBJECT if is_object else KIND_ARRAY
    index: int64 = 0
    with cython.nogil:
        child_nodes, child_rows, child_count = children.data, parent_rows.data, children.size
        for row in range(row_count):
            buffer.reserve(child_count - index)
            data = buffer.data
            first = size = buffer.size
            while index < child_count and child_rows[index] == row:
                key: int64 = keys.data[index] if keys is not None else NO_KEY
                if not data[child_nodes[index]].flags & KIND_MISSING and (key or not is_object):
                    size = copy_member(data, size, key, child_nodes[index])
                index += 1
            buffer.size = size
            result.data[row] = buffer.close_container(kind, first)
    if index < children.size:
        raise ValueError(f"parent_rows must be sorted and below row_count={row_count}")
    return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def copy_field(data: cython.pointer[Node], index: int64, key: int64, node: int64) -> int64:
    """As `copy_member`, but omit a missing value. With NO_KEY, copy the members of the object `node` instead."""
    if key:
        return index if data[node].flags & KIND_MISSING else copy_member(data, index, key, node)
    if data[node].flags & KIND_OBJECT:
        for child in range(data[node].first, data[node].first + data[node].count):
            index = copy_member(data, index, data[child].key, child)
    return index


@cython.cfunc
def pack_fields(tape: Tape, keys: IntArray, columns: list[IntArray], row_count: int64) -> IntArray:
    """Check the arguments, and return all columns in one array, which can be read without the GIL."""
    check_indices(keys, tape.keys.size)
    check_size(keys, len(columns))
    for column in columns:
        check_size(column, row_count)
        tape.check_nodes(column)
    return concatenate_arrays(columns)


def build_objects(tape: Tape, keys: IntArray, columns: list[IntArray], row_count: int64) -> IntArray:
    """Build an object for each row, with a member from each column. NO_KEY inserts the members of the column's objects.

    The keys `a` and NO_KEY with the values `1` and `{"b":2}` give `{"a":1,"b":2}`.
    """
    values = pack_fields(tape, keys, columns, row_count)
    result, buffer = allocate_array(row_count), tape.nodes
    has_unique_fields: cython.bint = not has_repeated_names(tape, keys)
    with cython.nogil:
        field_keys, field_count, cells, data = keys.data, keys.size, values.data, buffer.data
        required: int64 = row_count
        for index in range(field_count):
            required += row_count
            for row in range(0 if field_keys[index] else row_count):
                required += data[cells[index * row_count + row]].count
        buffer.reserve(required)
        data, entries, objects = buffer.data, tape.keys.data, result.data
        # The objects' own nodes are consecutive, since many kernels read only those.
        first_object, size = buffer.size, buffer.size + row_count
        for row in range(row_count):
            first = size
            distance: int64 = PREFETCH_DISTANCE if row + PREFETCH_DISTANCE < row_count else 0
            for index in range(field_count):
                if cython.compiled:
                    prefetch(cython.address(data[cells[index * row_count + row + distance]]))
                size = copy_field(data, size, field_keys[index], cells[index * row_count + row])
            is_unique: cython.bint = has_unique_fields or has_distinct_name_bits(data, entries, first, size)
            flags: int64 = KIND_OBJECT | HAS_UNIQUE_KEYS if is_unique else KIND_OBJECT
            objects[row] = first_object + row
            write_container(data, first_object + row, flags, first, size)
        buffer.size = size
    return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def has_distinct_name_bits(
    data: cython.pointer[Node], keys: cython.pointer[Key], start: int64, stop: int64
) -> cython.bint:
    """If so, no name is repeated among the nodes. Testing them while they are in the cache saves a later pass."""
    seen_bits: uint64 = 0
    for child in range(start, stop):
        if seen_bits & keys[data[child].key].name_bit:
            return False
        seen_bits |= keys[data[child].key].name_bit
    return True


@cython.cfunc
def has_repeated_names(tape: Tape, keys: IntArray) -> cython.bint:
    """Return whether two of `keys` may give one name. NO_KEY may give any name."""
    entries, mark = tape.keys.data, tape.keys.next_mark()
    for index in range(keys.size):
        name = entries[keys.data[index]].name
        if not name or entries[name].mark == mark:
            return True
        entries[name].mark = mark
    return False


def replace_fields(
    tape: Tape, nodes: IntArray, old_keys: IntArray, new_keys: IntArray, columns: list[IntArray]
) -> IntArray:
    """Replace each member that has the name of `old_keys[i]` with the row of `columns[i]`, under `new_keys[i]`.

    A missing value removes the member, and NO_KEY inserts members as in `build_objects`. A member whose name is
    unchanged keeps its own key. A value that is not an object is returned unchanged.
    """
    tape.check_nodes(nodes)
    values = pack_fields(tape, new_keys, columns, nodes.size)
    check_size(old_keys, new_keys.size)
    check_indices(old_keys, tape.keys.size)
    result, buffer = allocate_array(nodes.size), tape.nodes
    with cython.nogil:
        keys, mark = tape.keys.data, tape.keys.next_mark()
        for index in range(old_keys.size):
            name = keys[old_keys.data[index]].name
            keys[name].mark, keys[name].slot = mark, index
        rows, row_count, results = nodes.data, nodes.size, result.data
        cells, field_keys = values.data, new_keys.data
        data, size, capacity = buffer.data, buffer.size, buffer.capacity
        for row in range(row_count):
            node = results[row] = rows[row]
            if data[node].flags & (KIND_OBJECT | IS_EXTERNAL) != KIND_OBJECT:
                continue
            if row + 1 < row_count and rows[row + 1] != node:
                prefetch_children(data, nodes, row, 0, 12)
            if cython.unlikely(size + data[node].count >= capacity):
                buffer.size = size
                buffer.reserve(data[node].count + 1)
                data, capacity = buffer.data, buffer.capacity
            first = size
            flags: int64 = data[node].flags & (KIND_OBJECT | HAS_UNIQUE_KEYS)
            end: int64 = data[node].first + data[node].count
            for child in range(data[node].first, end):
                key: int64 = data[child].key
                name = keys[key].name
                if cython.likely(keys[name].mark != mark):
                    size = copy_member(data, size, key, child)
                    continue
                new_key = field_keys[keys[name].slot]
                value = cells[keys[name].slot * row_count + row]
                if keys[new_key].name == name:
                    size = copy_field(data, size, key, value)
                elif not data[value].flags & KIND_MISSING:
                    buffer.size = size
                    buffer.reserve(data[value].count + end - child + 1)
                    data, capacity, flags = buffer.data, buffer.capacity, KIND_OBJECT
                    size = copy_field(data, size, new_key, value)
            results[row], size = size, write_container(data, size, flags, first, size)
        buffer.size = size
    return result


def keep_members(tape: Tape, nodes: IntArray, keys: IntArray) -> IntArray:
    """Keep only the members that have the name of one of `keys`. Any value but an object is returned unchanged."""
    tape.check_nodes(nodes)
    check_indices(keys, tape.keys.size)
    result, buffer = allocate_array(nodes.size), tape.nodes
    with cython.nogil:
        entries, mark = tape.keys.data, tape.keys.next_mark()
        for index in range(keys.size):
            entries[entries[keys.data[index]].name].mark = mark
        for key in range(tape.keys.size):
            entries[key].slot = entries[entries[key].name].mark == mark
        for row in range(nodes.size):
            node = result.data[row] = nodes.data[row]
            if buffer.data[node].flags & (KIND_OBJECT | IS_EXTERNAL) == KIND_OBJECT:
                prefetch_children(buffer.data, nodes, row, 0, 8)
                buffer.reserve(buffer.data[node].count + 1)
                data = buffer.data
                first = size = buffer.size
                for child in range(data[node].first, data[node].first + data[node].count):
                    if entries[data[child].key].slot:
                        size = copy_member(data, size, data[child].key, child)
                buffer.size = write_container(
                    data, size, data[node].flags & (KIND_OBJECT | HAS_UNIQUE_KEYS), first, size
                )
                result.data[row] = size
    return result


def extract_members(tape: Tape, nodes: IntArray, kinds_by_key: IntArray) -> tuple[IntArray, IntArray, IntArray]:
    """Remove each member whose value has one of the kinds in `kinds_by_key[key id]`.

    Return the remaining objects, the removed members, and the row of each removed member.
    """
    tape.check_nodes(nodes)
    check_size(kinds_by_key, tape.keys.size)
    result, members, parent_rows = allocate_array(nodes.size), IntArray(), IntArray()
    with cython.nogil:
        for row in range(nodes.size):
            node = result.data[row] = nodes.data[row]
            if tape.nodes.data[node].flags & (KIND_OBJECT | IS_EXTERNAL) != KIND_OBJECT:
                continue
            first, first_child = tape.nodes.size, tape.nodes.data[node].first
            for child in range(first_child, first_child + tape.nodes.data[node].count):
                if tape.nodes.data[child].flags & kinds_by_key.data[tape.nodes.data[child].key]:
                    members.append(child)
                    parent_rows.append(row)
                else:
                    tape.nodes.append_copies(tape.nodes, child, 1)
            if tape.nodes.size - first == tape.nodes.data[node].count:
                tape.nodes.size = first
            else:
                result.data[row] = tape.nodes.close_container(KIND_OBJECT, first)
    return result, members, parent_rows


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def has_duplicate_keys(tape: Tape, node: int64) -> cython.bint:
    data = tape.nodes.data
    if data[node].flags & HAS_UNIQUE_KEYS:
        return False
    keys, mark = tape.keys.data, tape.keys.next_mark()
    for child in range(data[node].first, data[node].first + data[node].count):
        name = keys[data[child].key].name
        if keys[name].mark == mark:
            return True
        keys[name].mark = mark
    data[node].flags |= HAS_UNIQUE_KEYS
    return False


def deduplicate_keys(
    tape: Tape, nodes: IntArray, keep_last_position: cython.bint
) -> tuple[IntArray, IntArray, IntArray]:
    """Keep only the last value of each repeated name, at the position of the name's first or last member.

    Return the objects, the members that were overwritten, and the row of each such member.
    `{"a":1,"b":2,"a":3}` gives `{"a":3,"b":2}`, or with `keep_last_position` `{"b":2,"a":3}`.
    """
    tape.check_nodes(nodes)
    result, overwritten, parent_rows = allocate_array(nodes.size), allocate_array(0), allocate_array(0)
    with cython.nogil:
        keys = tape.keys.data
        for row in range(nodes.size):
            node = result.data[row] = nodes.data[row]
            if tape.nodes.data[node].flags & (KIND_OBJECT | HAS_UNIQUE_KEYS) != KIND_OBJECT:
                continue
            if not has_duplicate_keys(tape, node):
                continue
            first, first_child = tape.nodes.size, tape.nodes.data[node].first
            end: int64 = first_child + tape.nodes.data[node].count
            for child in range(first_child, end):
                keys[keys[tape.nodes.data[child].key].name].slot = child
            mark = tape.keys.next_mark()
            for child in range(first_child, end):
                name = keys[tape.nodes.data[child].key].name
                is_last: cython.bint = child == keys[name].slot
                if is_last if keep_last_position else keys[name].mark != mark:
                    tape.nodes.append_copies(tape.nodes, keys[name].slot, 1)
                keys[name].mark = mark
                if not is_last:
                    overwritten.append(child)
                    parent_rows.append(row)
            result.data[row] = tape.nodes.close_container(KIND_OBJECT, first)
    return result, overwritten, parent_rows


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def append_flattened(tape: Tape, node: int64, prefix: int64, separator: int64, is_recursive: cython.bint) -> int64:
    """Append the members of the object `node`. Return how many nested objects were external or had duplicate keys."""
    irregular_count: int64 = 0
    end: int64 = tape.nodes.data[node].first + tape.nodes.data[node].count
    tape.nodes.reserve(tape.nodes.data[node].count)
    data, size = tape.nodes.data, tape.nodes.size
    for child in range(data[node].first, end):
        key: int64 = data[child].key
        if prefix:
            key = tape.keys.join_keys(prefix, separator, key)
        if is_recursive and data[child].flags & KIND_OBJECT:
            irregular_count += data[child].flags & IS_EXTERNAL != 0 or has_duplicate_keys(tape, child)
            if data[child].count:
                tape.nodes.size = size
                irregular_count += append_flattened(tape, child, key, separator, True)
                tape.nodes.reserve(end - child)
                data, size = tape.nodes.data, tape.nodes.size
                continue
        size = copy_member(data, size, key, child)
    tape.nodes.size = size
    return irregular_count


def flatten(
    tape: Tape, nodes: IntArray, prefix: int64, separator: int64, is_recursive: cython.bint
) -> tuple[IntArray, IntArray]:
    """Join `prefix` to each key. With `is_recursive`, also replace each non-empty nested object with its members.

    With the prefix `p`, `{"a":{"b":1},"c":[2]}` gives `{"p.a.b":1,"p.c":[2]}`. Any other kind of value gives `{}`.
    With NO_KEY as `separator`, the keys keep their names, and `prefix` becomes their tag.
    Also return the rows with a nested object that is external or has duplicate keys, which the caller must resolve.
    """
    tape.check_nodes(nodes)
    tape.keys.check_id(prefix or separator)
    tape.keys.check_id(separator or prefix)
    result, irregular_rows = allocate_array(nodes.size), allocate_array(0)
    irregular_count: int64 = 0
    with cython.nogil:
        for row in range(nodes.size):
            node = nodes.data[row]
            if row and node == nodes.data[row - 1]:
                result.data[row] = result.data[row - 1]
            else:
                prefetch_children(tape.nodes.data, nodes, row, 0, 8)
                first, irregular_count = tape.nodes.size, 0
                if tape.nodes.data[node].flags & KIND_OBJECT:
                    irregular_count = append_flattened(tape, node, prefix, separator, is_recursive)
                result.data[row] = tape.nodes.close_container(KIND_OBJECT, first)
            if irregular_count:
                irregular_rows.append(row)
    return result, irregular_rows
