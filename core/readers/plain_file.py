"""Random access to an input file that is neither compressed nor in another encoding than UTF-8."""

import io
from collections.abc import Callable, Iterator
from typing import NamedTuple

from splitwright.core.data.input_file import InputFile


class PlainFile(NamedTuple):
    """Each read checks that the file is still `version`, and calls `on_read` with the offset that it reached."""

    stream: io.BufferedReader
    version: InputFile
    chunk_size: int
    on_read: Callable[[int], None] | None

    def read(self, offset: int, size: int) -> bytes:
        self.stream.seek(offset)
        data = self.stream.read(size)
        self._finish_read(offset + len(data))
        return data

    def read_into(self, offset: int, target: memoryview) -> memoryview:
        """Return the part of `target` that was filled."""
        self.stream.seek(offset)
        size = self.stream.readinto(target)
        self._finish_read(offset + size)
        return target[:size]

    def iter_chunks(self, offset: int) -> Iterator[bytes]:
        while chunk := self.read(offset, self.chunk_size):
            offset += len(chunk)
            yield chunk

    def _finish_read(self, end_offset: int) -> None:
        self.version.verify(self.stream)
        if self.on_read:
            self.on_read(end_offset)
