"""The tape: JSON text, and one node for each value in it.

A container's children are consecutive nodes, so `{"a":[1,2]}` is stored as:

    index  key  kind    text          first  count
    2           number  1
    3           number  2
    4      a    array   [1,2]         2      2
    5           object  {"a":[1,2]}   4      1

A tape only grows, so a node index stays valid. A kernel builds a container by appending copies of its children's nodes.
A copy shares the text and the children of the original, so it takes constant time for a value of any size.
One thread at a time may use a tape.
"""

from itertools import count

import cython
from cython import longlong as int64

if cython.compiled:
    from cython.cimports.libc.string import memcpy
else:
    from copy import copy

    from splitwright.core.kernel.arrays import IntArray, check_indices
    from splitwright.core.kernel.buffers import ByteBuffer, choose_capacity, resize_storage
    from splitwright.core.kernel.constants import (
        IS_EXTERNAL,
        IS_VERBATIM,
        KIND_ARRAY,
        KIND_CONTAINER,
        KIND_MISSING,
        KIND_NULL,
        KIND_OBJECT,
        MAX_TAPE_SIZE,
        NO_KEY,
        NODE_SIZE,
        PADDING,
        PREFETCH_DISTANCE,
        RESIZES_EXACTLY,
    )
    from splitwright.core.kernel.intrinsics import prefetch
    from splitwright.core.kernel.keys import KeyTable

Node = cython.struct(
    key=cython.int,
    flags=cython.int,
    # The range of the value in `Tape.text`, if `flags` has IS_VERBATIM.
    start=cython.int,
    end=cython.int,
    # The index of the first child node, and the number of children.
    first=cython.int,
    count=cython.int,
)

SERIAL_NUMBERS = count()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def copy_member(nodes: cython.pointer[Node], index: int64, key: int64, original: int64) -> int64:
    """Copy a node to `index`, which must be reserved, and give the copy `key`. Return the index after it.

    Unlike `NodeBuffer.append_member`, this lets a loop keep `nodes` and `index` in variables, and reserve only once.
    """
    if cython.compiled:
        nodes[index] = nodes[original]
    else:
        nodes[index] = copy(nodes[original])
    nodes[index].key = key
    return index + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def write_container(nodes: cython.pointer[Node], index: int64, flags: int64, first: int64, stop: int64) -> int64:
    """As `copy_member`, for a new container whose children are the nodes from `first` to `stop`."""
    nodes[index].key, nodes[index].flags, nodes[index].start, nodes[index].end = NO_KEY, flags, 0, 0
    nodes[index].first, nodes[index].count = first, stop - first
    return index + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def prefetch_children(
    nodes: cython.pointer[Node], rows: IntArray, row: int64, index: int64, count: int64
) -> cython.int:
    """Prefetch `count` children from `index` on, of the container that a loop over `rows` will reach soon.

    A block's nodes do not fit in the processor's cache, so the first kernel to read them would wait for each row.
    """
    if cython.compiled and row + PREFETCH_DISTANCE < rows.size:
        first: int64 = nodes[rows.data[row + PREFETCH_DISTANCE]].first + index
        for offset in range(0, count, 2):
            prefetch(cython.address(nodes[first + offset]))
    return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def have_same_keys(nodes: cython.pointer[Node], left: int64, right: int64) -> cython.bint:
    """Return whether the children of two nodes have the same key ids, in the same order."""
    if nodes[left].count != nodes[right].count:
        return False
    left_first: int64 = nodes[left].first
    right_first: int64 = nodes[right].first
    index: int64
    for index in range(nodes[left].count):  # noqa: SIM110 - nogil code
        if nodes[left_first + index].key != nodes[right_first + index].key:
            return False
    return True


@cython.final
@cython.cclass
class NodeBuffer:
    storage: bytearray
    data: cython.pointer[Node]
    size: int64
    capacity: int64
    is_borrowed: cython.bint
    """As in `ByteBuffer`."""

    def __init__(self) -> None:
        self.storage, self.is_borrowed = bytearray(), False
        self.size = self.capacity = 0
        if not cython.compiled:
            self.data = []
        self.grow(128)

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1)
    def grow(self, required: int64) -> cython.int:
        capacity = choose_capacity(self.capacity, required, MAX_TAPE_SIZE)
        if cython.compiled:
            address = resize_storage(self.storage, capacity * cython.sizeof(Node))
            if self.is_borrowed:
                memcpy(address, self.data, min(self.capacity, capacity) * cython.sizeof(Node))
            self.data, self.is_borrowed = cython.cast(cython.pointer[Node], address), False
        else:
            self.data.extend(Node() for _ in range(capacity - len(self.data)))
        self.capacity = capacity
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def reserve(self, extra_count: int64) -> cython.int:
        if cython.unlikely(self.size + extra_count > self.capacity or RESIZES_EXACTLY):
            self.grow(self.size + extra_count)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def append_node(self, key: int64, flags: int64, start: int64, end: int64, first: int64, count: int64) -> int64:
        """Append a node and return its index."""
        self.reserve(1)
        nodes, index = self.data, self.size
        nodes[index].key, nodes[index].flags, nodes[index].start, nodes[index].end = key, flags, start, end
        nodes[index].first, nodes[index].count = first, count
        self.size = index + 1
        return index

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def clear(self, start: int64, stop: int64) -> cython.int:
        nodes = self.data
        for index in range(start, stop):
            nodes[index].key = nodes[index].flags = nodes[index].start = nodes[index].end = 0
            nodes[index].first = nodes[index].count = 0
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def append_copies(self, source: "NodeBuffer", first: int64, count: int64) -> int64:
        """Append copies of `count` consecutive nodes, and return the index of the first copy."""
        self.reserve(count)
        target, originals, index = self.data, source.data, self.size
        for offset in range(count):
            if cython.compiled:
                target[index + offset] = originals[first + offset]
            else:
                target[index + offset] = copy(originals[first + offset])
        self.size = index + count
        return index

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def append_member(self, key: int64, node: int64) -> int64:
        """Append a copy of `node` under `key`, and return its index."""
        self.reserve(1)
        self.size = copy_member(self.data, self.size, key, node)
        return self.size - 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def close_container(self, kind: int64, first: int64) -> int64:
        """Append a container whose children are all the nodes from `first` on, and return its index."""
        self.reserve(1)
        self.size = write_container(self.data, self.size, kind, first, self.size)
        return self.size - 1


@cython.final
@cython.cclass
class Tape:
    text: ByteBuffer
    nodes: NodeBuffer
    memory: object
    keys = cython.declare(KeyTable, visibility="readonly")
    external_values = cython.declare(list, visibility="readonly")
    serial_number = cython.declare(int64, visibility="readonly")
    """Increases with each new tape."""
    has_lone_surrogate = cython.declare(cython.bint, visibility="readonly")
    """False if no string or key in the tape has a lone surrogate escape."""

    def __init__(self, memory: memoryview | None = None, text_size: int64 = 0) -> None:
        self.text, self.nodes, self.keys = ByteBuffer(256), NodeBuffer(), KeyTable()
        self.memory = memory
        if cython.compiled and memory is not None:
            self.borrow_memory(memory, text_size)
        self.external_values = []
        self.serial_number = next(SERIAL_NUMBERS)
        self.has_lone_surrogate = False
        for byte in b"null":
            self.text.append_byte(byte)
        self.nodes.append_node(NO_KEY, KIND_MISSING | IS_VERBATIM, 0, 0, 0, 0)
        self.nodes.append_node(NO_KEY, KIND_NULL | IS_VERBATIM, 0, self.text.size, 0, 0)

    @cython.cfunc
    def borrow_memory(self, memory: cython.uchar[::1], text_size: int64) -> cython.int:
        """Keep the text in the first `text_size` bytes of `memory` and the nodes in the rest, for as long as they fit.

        `memory` must be a memoryview that nothing else writes to, so that it cannot move while the tape refers to it.
        """
        if text_size % 8 or not 2 * PADDING <= text_size < len(memory) <= MAX_TAPE_SIZE:
            raise ValueError(f"text_size={text_size} is not valid for {len(memory)} bytes of memory")
        self.text.data, self.text.capacity = cython.address(memory[0]), text_size - PADDING
        self.nodes.data = cython.cast(cython.pointer[Node], cython.address(memory[text_size]))
        self.nodes.capacity = (len(memory) - text_size) // NODE_SIZE
        self.text.is_borrowed = self.nodes.is_borrowed = True
        return 0

    def get_text_size(self) -> int:
        return self.text.size

    def measure_memory(self) -> int:
        """Return the number of bytes that the text and the nodes use."""
        return self.text.size + self.nodes.size * NODE_SIZE

    def add_external(self, kind: int64, value: object) -> int:
        """Append a node for an array or object that is stored outside the tape, and return its index."""
        if kind & KIND_CONTAINER not in (KIND_ARRAY, KIND_OBJECT):
            raise ValueError(f"kind must be KIND_ARRAY or KIND_OBJECT, but is {kind}")
        self.external_values.append(value)
        flags: int64 = kind & KIND_CONTAINER | IS_EXTERNAL
        return self.nodes.append_node(NO_KEY, flags, len(self.external_values) - 1, 0, 0, 0)

    def get_external(self, node: int64) -> object:
        if not (0 <= node < self.nodes.size and self.nodes.data[node].flags & IS_EXTERNAL):
            raise IndexError(f"node {node} is not an external value")
        return self.external_values[self.nodes.data[node].start]

    @cython.cfunc
    def check_nodes(self, nodes: IntArray) -> cython.int:
        """An array that has passed is not read again, since it is immutable."""
        if not 0 < nodes.upper_bound <= self.nodes.size:
            check_indices(nodes, self.nodes.size)
            nodes.upper_bound = self.nodes.size
        return 0
