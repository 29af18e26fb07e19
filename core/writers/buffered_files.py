"""Files that are open only while they are read or flushed, so that a run can write any number of them."""

import os
from collections.abc import Iterable, Iterator

from splitwright.core.writers.chunks import Buffer

MAX_FILE_BUFFER_BYTES = 1 << 18
MAX_BUFFERED_BYTES = 16 << 20
"""For all files of a pool together."""
_READ_BYTES = 1 << 19
_APPEND_FLAGS = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


class BufferPool:
    """The buffers of several files. When they exceed MAX_BUFFERED_BYTES, all are written."""

    def __init__(self) -> None:
        self.size = 0
        self.files: dict[BufferedFile, None] = {}
        """The files that have buffered data."""

    def write_buffers(self) -> None:
        for file in [*self.files]:
            file.write_buffer()


class BufferedFile:
    """The part of the binary file interface that the writers use. A write always appends."""

    __slots__ = ("_buffer", "_pool", "_position", "path")

    def __init__(self, path: str, pool: BufferPool) -> None:
        self.path = path
        self._pool = pool
        self._buffer = bytearray()
        self._position = 0

    def write(self, data: Buffer) -> int:
        pool, size = self._pool, len(data)
        if len(self._buffer) + size > MAX_FILE_BUFFER_BYTES:
            self.write_buffer(data)
            return size
        if not self._buffer:
            pool.files[self] = None
        self._buffer += data
        pool.size += size
        if pool.size > MAX_BUFFERED_BYTES:
            pool.write_buffers()
        return size

    def writelines(self, pieces: Iterable[Buffer]) -> None:
        for piece in pieces:
            self.write(piece)

    def write_buffer(self, following: Buffer = b"") -> None:
        """Append the buffer and then `following` to the file on disk, which is created if necessary."""
        buffered, self._buffer = self._buffer, bytearray()
        self._pool.size -= len(buffered)
        self._pool.files.pop(self, None)
        descriptor = os.open(self.path, _APPEND_FLAGS, 0o666)
        try:
            for data in (memoryview(buffered), memoryview(following)):
                while data:
                    data = data[os.write(descriptor, data) :]
        finally:
            os.close(descriptor)

    def flush(self) -> None:
        """Do nothing, since no other program reads the file before the run ends."""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int) -> None:
        """Set the position for `read` and `truncate`."""
        self._position = offset

    def read(self, size: int) -> bytes:
        self.write_buffer()
        data = self._read_at(self._position, size)
        self._position += len(data)
        return data

    def truncate(self) -> None:
        self.write_buffer()
        os.truncate(self.path, self._position)

    def iter_bytes(self) -> Iterator[bytes]:
        self.write_buffer()
        offset = 0
        while data := self._read_at(offset, _READ_BYTES):
            offset += len(data)
            yield data

    def _read_at(self, offset: int, size: int) -> bytes:
        with open(self.path, "rb", buffering=0) as file:  # noqa: PTH123 - Constructing a Path takes as long as the read.
            file.seek(offset)
            return file.read(size)
