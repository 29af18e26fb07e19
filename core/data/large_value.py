"""Arrays and objects that are too large to hold in memory.

A large value is a sequence of chunks, each a range of whole children in the input file or in a temporary file. In a
tape it is one external node. Steps never use this module: `containers` presents every container as a series of chunks.
"""

import threading
import weakref
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any, NamedTuple, Protocol

from splitwright.core import kernel
from splitwright.core.data.thread_pool import map_ordered
from splitwright.core.errors import InputError
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import IS_EXTERNAL, KIND_ARRAY, KIND_CONTAINER, KIND_OBJECT, NULL_NODE

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

MAX_STORED_DEPTH = 2000
"""The nesting limit for text that the engine wrote itself. Steps can nest values more deeply than an input may."""
RENDER_SIZE = 1 << 20
"""The approximate size in bytes of each piece of rendered output."""
BRACKETS = {KIND_ARRAY: (b"[", b"]"), KIND_OBJECT: (b"{", b"}")}

_MAX_SPOOL_MEMORY = 1 << 20
_MIN_CHUNKS_TO_READ_AHEAD = 8
_MIN_BACKGROUND_WRITE_SIZE = 1 << 18


class Storage(Protocol):
    def read(self, offset: int, size: int) -> bytes: ...


class Spool:
    """Temporary storage for the large values of one record. Its file is deleted when the last of them is released."""

    def __init__(self, read_ahead_threads: int = 0, on_load: Callable[[int], None] | None = None) -> None:
        self.read_ahead_threads = read_ahead_threads
        """If it is above 0, large writes also run in the background, and the next call raises any error of theirs."""
        self.on_load = on_load
        """Is called with the size of each chunk that is loaded. It may raise an exception to cancel the run."""
        self._lock = threading.Lock()
        self._head = bytearray()
        self._file: IO[bytes] | None = None
        self._size = 0
        self._write_executor: ThreadPoolExecutor | None = None
        self._last_write: Future[None] | None = None

    def append(self, data: bytes | bytearray | memoryview) -> int:
        """Store `data`, which must not change, and return its offset. `_MAX_SPOOL_MEMORY` bytes stay in memory."""
        with self._lock:
            offset, self._size = self._size, self._size + len(data)
            if self._size <= _MAX_SPOOL_MEMORY:
                self._head += data
                return offset
            if self._file is None:
                from splitwright.core.temporary_files import open_temporary_file

                self._file = open_temporary_file()
                weakref.finalize(self, self._file.close)
            self._wait_for_write()
            self._file.seek(offset - len(self._head))
            if self.read_ahead_threads and len(data) >= _MIN_BACKGROUND_WRITE_SIZE:
                from concurrent.futures import ThreadPoolExecutor

                self._write_executor = self._write_executor or ThreadPoolExecutor(1)
                self._last_write = self._write_executor.submit(_write_and_flush, self._file, data)
            else:
                _write_and_flush(self._file, data)
            return offset

    def read(self, offset: int, size: int) -> bytes:
        with self._lock:
            if self._file is None or offset < len(self._head):
                return bytes(self._head[offset : offset + size])
            self._wait_for_write()
            self._file.seek(offset - len(self._head))
            return self._file.read(size)

    def _wait_for_write(self) -> None:
        if self._last_write:
            self._last_write.result()


def _write_and_flush(file: IO[bytes], data: bytes | bytearray | memoryview) -> None:
    file.write(data)
    file.flush()


class StoredChunk(NamedTuple):
    """Comma-separated children, without the container's brackets."""

    storage: Storage
    offset: int
    size: int
    child_count: int


class NestedChunk(NamedTuple):
    """One child that is itself a large value."""

    key_text: bytes
    """`"key":` in an object, and empty in an array."""
    value: "LargeValue"
    child_count: int = 1


class LargeValue:
    """An immutable array or object with at least one child."""

    def __init__(self, kind: int, chunks: list[StoredChunk | NestedChunk], spool: Spool) -> None:
        self.kind = kind
        self.chunks = chunks
        self.spool = spool
        self.cache: dict[Hashable, Any] = {}
        """Results that would otherwise be computed again for each chunk of an enclosing or sibling value."""

    @cached_property
    def child_count(self) -> int:
        return sum(chunk.child_count for chunk in self.chunks)

    @cached_property
    def size(self) -> int:
        """The size in bytes of the value's compact JSON."""
        # Each chunk has two brackets of its own, which the whole value replaces with one comma.
        own_size = sum(kernel.measure_values(tape, IntArray([node]))[0] - 1 for tape, node in self.iter_loaded_chunks())
        return 1 + own_size + sum(chunk.value.size for chunk in self.chunks if isinstance(chunk, NestedChunk))

    @cached_property
    def stored_size(self) -> int:
        """The size in bytes of the chunks, which may have whitespace."""
        return sum(chunk.size if isinstance(chunk, StoredChunk) else chunk.value.stored_size for chunk in self.chunks)

    def load_chunk(self, chunk: StoredChunk | NestedChunk) -> tuple[Tape, int]:
        """Return a new tape, and the node of an ordinary container that has the chunk's children."""
        tape = Tape()
        text = chunk.key_text + b"0" if isinstance(chunk, NestedChunk) else chunk.storage.read(chunk.offset, chunk.size)
        opener, closer = BRACKETS[self.kind]
        parsed = kernel.parse_documents(tape, b"".join((opener, text, closer)), MAX_STORED_DEPTH)
        if parsed.error or len(parsed.nodes) != 1:
            raise InputError("The input file was modified while it was being read.")
        if isinstance(chunk, StoredChunk):
            if self.spool.on_load:
                self.spool.on_load(chunk.size)
            return tape, parsed.nodes[0]
        placeholders, rows = kernel.explode(tape, parsed.nodes, self.kind)
        keys = kernel.get_keys(tape, placeholders) if self.kind == KIND_OBJECT else None
        child = IntArray([tape.add_external(chunk.value.kind, chunk.value)])
        return tape, kernel.implode(tape, child, rows, 1, keys)[0]

    def iter_loaded_chunks(self) -> Iterator[tuple[Tape, int]]:
        thread_count = self.spool.read_ahead_threads if len(self.chunks) >= _MIN_CHUNKS_TO_READ_AHEAD else 0
        return map_ordered(self.load_chunk, self.chunks, thread_count)

    def iter_text(self) -> Iterator[bytes | bytearray]:
        """Yield the value's compact JSON in pieces."""
        separator, closer = BRACKETS[self.kind]
        for tape, node in self.iter_loaded_chunks():
            rendered = kernel.render_json(tape, IntArray([node]), 0, b"", b"", 1)
            rendered.data[:1], rendered.data[-1:], separator = separator, b"", b","
            yield from expand_external_values(tape, rendered)
        yield closer


def expand_external_values(tape: Tape, rendered: kernel.RenderedRows) -> Iterator[bytes | bytearray]:
    """Yield the rendered text in non-empty pieces, with the text of each large value inserted."""
    data, positions, start = rendered.data, rendered.externals.tolist(), 0
    for offset, node in zip(positions[::2], positions[1::2], strict=True):
        if offset > start:
            yield data[start:offset]
        yield from get_large_value(tape, node).iter_text()
        start = offset
    if start < len(data):
        yield data[start:] if start else data


def get_large_value(tape: Tape, node: int) -> LargeValue:
    value = tape.get_external(node)
    assert isinstance(value, LargeValue)
    return value


def render_key(tape: Tape, key: int) -> bytes:
    """Return `"key":` exactly as in the input, or nothing for NO_KEY."""
    placeholder = kernel.implode(tape, IntArray([NULL_NODE]), IntArray([0]), 1, IntArray([key]))
    return kernel.render_values(tape, placeholder)[0][len("{") : -len("null}")] if key else b""


class LargeValueWriter:
    """Concatenates containers of one kind into a large value."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._kind = KIND_ARRAY
        self._chunks: list[StoredChunk | NestedChunk] = []

    def append(self, tape: Tape, node: int) -> None:
        """Append the children of the container `node`. Any other value is ignored."""
        nodes = IntArray([node])
        flags = kernel.combine_flags(tape, nodes)
        if not flags & KIND_CONTAINER:
            return
        self._kind = flags & KIND_CONTAINER
        if flags & IS_EXTERNAL:
            self._chunks += get_large_value(tape, node).chunks
            return
        children, _ = kernel.explode(tape, nodes, self._kind)
        start = 0
        for index in kernel.find_external_rows(tape, children):
            self._store_children(tape, children.slice(start, index))
            child, start = children.slice(index, index + 1), index + 1
            if kernel.combine_flags(tape, child) & IS_EXTERNAL:
                value = get_large_value(tape, child[0])
            else:
                writer = LargeValueWriter(self._spool)
                writer.append(tape, child[0])
                value = LargeValue(writer._kind, writer._chunks, self._spool)
            key = kernel.get_keys(tape, child)[0] if self._kind == KIND_OBJECT else 0
            self._chunks.append(NestedChunk(render_key(tape, key), value))
        self._store_children(tape, children.slice(start, len(children)))

    def finish(self, tape: Tape) -> int:
        """Add the result to `tape`, and return its node. Without children, it is an ordinary empty container."""
        if self._chunks:
            return tape.add_external(self._kind, LargeValue(self._kind, self._chunks, self._spool))
        return kernel.implode(tape, IntArray(), IntArray(), 1, IntArray() if self._kind == KIND_OBJECT else None)[0]

    def _store_children(self, tape: Tape, children: IntArray) -> None:
        if children:
            keys = kernel.get_keys(tape, children) if self._kind == KIND_OBJECT else None
            container = kernel.implode(tape, children, kernel.fill_array(0, len(children)), 1, keys)
            text = memoryview(kernel.render_json(tape, container, 0, b"", b"", 1).data)[1:-1]
            self._chunks.append(StoredChunk(self._spool, self._spool.append(text), len(text), len(children)))
