"""Kernels for rows that are divided into groups. Group `i` is the rows from `offsets[i]` to `offsets[i + 1]`."""

from typing import NamedTuple

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, check_indices, fill_array
    from splitwright.core.kernel.buffers import create_output_buffer
    from splitwright.core.kernel.constants import IS_LONG_NUMBER, IS_NOT_INT64, KIND_ANY, KIND_NUMBER, KIND_OBJECT
    from splitwright.core.kernel.keys import KeyTable
    from splitwright.core.kernel.numbers import classify_number
    from splitwright.core.kernel.tape import Tape


def sort_by_group(groups: IntArray, group_count: int64) -> tuple[IntArray, IntArray]:
    """Return the indices that sort `groups` stably, and the offset of each group among them.

    `[2, 0, 2]` with `group_count=3` gives `[1, 0, 2]` and `[0, 1, 1, 3]`.
    """
    offsets: IntArray = fill_array(1, groups.size).sum_by_group(groups, group_count).accumulate()
    positions: IntArray = offsets.slice(0, group_count)
    order = allocate_array(groups.size)
    with cython.nogil:
        for index in range(groups.size):
            order.data[positions.data[groups.data[index]]] = index
            positions.data[groups.data[index]] += 1
    return order, offsets


class GroupSummaries(NamedTuple):
    """The distinct summaries. Summary `i` is the range from `offsets[i]` to `offsets[i + 1]` of `keys` and `flags`."""

    codes: IntArray
    """For each group, the index of its summary."""
    offsets: IntArray
    keys: IntArray
    """Key ids, in order of first appearance within the group."""
    flags: IntArray
    """The combined kinds of each key's values."""


def summarize_groups(tape: Tape, nodes: IntArray, offsets: IntArray, classifies_numbers: cython.bint) -> GroupSummaries:
    """Summarize the keys of each group of objects. Groups with equal summaries share one.

    The groups `{"a":1}`, `{"b":null}` and `{"a":2}` give the codes `[0, 1, 0]`, the offsets `[0, 1, 2]`, the keys `a`
    and `b`, and the flags KIND_NUMBER and KIND_NULL. `classifies_numbers` adds IS_NOT_INT64 and IS_LONG_NUMBER.
    """
    tape.check_nodes(nodes)
    check_indices(offsets, nodes.size + 1)
    codes, summary_offsets, key_ids, flags = IntArray(), fill_array(0, 1), IntArray(), IntArray()
    known_summaries, signature = KeyTable(), create_output_buffer(256)
    with cython.nogil:
        data, keys, text = tape.nodes.data, tape.keys.data, tape.text.data
        for group in range(offsets.size - 1):
            start, mark = key_ids.size, tape.keys.next_mark()
            for row in range(offsets.data[group], offsets.data[group + 1]):
                node = nodes.data[row]
                if not data[node].flags & KIND_OBJECT:
                    continue
                for child in range(data[node].first, data[node].first + data[node].count):
                    key = data[child].key
                    if cython.unlikely(keys[key].mark != mark):
                        keys[key].mark, keys[key].slot = mark, 0
                        key_ids.append(key)
                    keys[key].slot |= data[child].flags
                    if classifies_numbers and data[child].flags & KIND_NUMBER:
                        keys[key].slot |= classify_number(text, data[child].start, data[child].end)
            signature.size = 0
            for index in range(start, key_ids.size):
                flags.append(keys[key_ids.data[index]].slot & (KIND_ANY | IS_NOT_INT64 | IS_LONG_NUMBER))
                word: int64 = key_ids.data[index] << 32 | flags.data[index]
                for shift in range(0, 64, 8):
                    signature.append_byte((word >> shift) & 0xFF)
            code: int64 = known_summaries.intern_slice(signature, 0, signature.size) - 1
            codes.append(code)
            if code == summary_offsets.size - 1:
                summary_offsets.append(key_ids.size)
            else:
                key_ids.size = flags.size = start
    return GroupSummaries(codes, summary_offsets, key_ids, flags)
