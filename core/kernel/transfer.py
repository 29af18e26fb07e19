"""Copying values from one tape to another."""

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, fill_array
    from splitwright.core.kernel.constants import IS_EXTERNAL, IS_VERBATIM, KIND_MISSING, MISSING_NODE, NO_KEY
    from splitwright.core.kernel.tape import Tape


@cython.final
@cython.cclass
class TapeCopier:
    """Values that share their storage in the source share it in the target, so a repeated parent is copied once."""

    source: Tape
    target: Tape
    target_keys: IntArray
    copied_containers: IntArray
    """Indexed by a source container's first child: a target node with the same contents, or MISSING_NODE."""
    recent_strings: IntArray
    """A direct-mapped cache of long scalars: pairs of a source text offset and the target text offset."""

    def __init__(self, source: Tape, target: Tape) -> None:
        self.source, self.target = source, target
        self.target_keys = fill_array(NO_KEY, source.keys.size)
        self.copied_containers = fill_array(MISSING_NODE, source.nodes.size)
        self.recent_strings = fill_array(0, 512)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def copy_key(self, key: int64) -> int64:
        if key and not self.target_keys.data[key]:
            keys = self.source.keys.data
            if keys[key].prefix:
                prefix, separator = self.copy_key(keys[key].prefix), self.copy_key(keys[key].separator)
                self.target_keys.data[key] = self.target.keys.join_keys(
                    prefix, separator, self.copy_key(keys[key].leaf)
                )
            else:
                self.target_keys.data[key] = self.target.keys.intern_key(
                    self.source.keys.text, keys[key].start, keys[key].end - 1, keys[key].name != key
                )
        return self.target_keys.data[key]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def copy_text(self, start: int64, end: int64, is_cached: cython.bint) -> int64:
        slot: int64 = 2 * (start % 251)
        if is_cached and self.recent_strings.data[slot] == start:
            return self.recent_strings.data[slot + 1]
        target_start = self.target.text.size
        self.target.text.append_slice(self.source.text, start, end)
        if is_cached:
            self.recent_strings.data[slot], self.recent_strings.data[slot + 1] = start, target_start
        return target_start

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def relocate_node(self, index: int64, has_text: cython.bint, text_shift: int64) -> cython.int:
        """Make the target node `index`, a raw copy of a source node, refer to the target tape.

        With `has_text`, the node's text was already copied as part of its container's, `text_shift` bytes further on.
        """
        key = self.copy_key(self.target.nodes.data[index].key)
        nodes = self.target.nodes.data
        nodes[index].key = key
        first: int64 = nodes[index].first
        count: int64 = nodes[index].count
        if nodes[index].flags & IS_EXTERNAL:
            with cython.gil:
                self.target.external_values.append(self.source.external_values[nodes[index].start])
                nodes[index].start = len(self.target.external_values) - 1
            return 0
        earlier: int64 = self.copied_containers.data[first] if count and not has_text else MISSING_NODE
        if earlier:
            nodes[index].start, nodes[index].end = nodes[earlier].start, nodes[earlier].end
            nodes[index].first = nodes[earlier].first
            return 0
        if nodes[index].flags & IS_VERBATIM:
            start, end = nodes[index].start, nodes[index].end
            if not has_text:
                has_text, text_shift = True, self.copy_text(start, end, not count and end - start > 64) - start
            nodes[index].start, nodes[index].end = start + text_shift, end + text_shift
        target_first = self.target.nodes.append_copies(self.source.nodes, first, count)
        self.target.nodes.data[index].first = target_first if count else 0
        if count:
            self.copied_containers.data[first] = index
        for child in range(target_first, target_first + count):
            self.relocate_node(child, has_text, text_shift)
        return 0


def copy_nodes(source: Tape, nodes: IntArray, target: Tape) -> IntArray:
    """Copy the values, each with its key, to another tape, and return their nodes there."""
    if source is target:
        raise ValueError("source and target must be different tapes")
    source.check_nodes(nodes)
    copier = TapeCopier(source, target)
    result = allocate_array(nodes.size)
    target.has_lone_surrogate |= source.has_lone_surrogate
    with cython.nogil:
        for row in range(nodes.size):
            node = nodes.data[row]
            if source.nodes.data[node].flags & KIND_MISSING:
                result.data[row] = MISSING_NODE
            elif row and node == nodes.data[row - 1]:
                result.data[row] = result.data[row - 1]
            else:
                result.data[row] = target.nodes.append_copies(source.nodes, node, 1)
                copier.relocate_node(result.data[row], False, 0)
    return result
