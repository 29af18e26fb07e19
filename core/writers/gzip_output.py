"""Compressing an output, with the same bytes in every run."""

import gzip
import zlib
from typing import IO


class GzipOutput(gzip.GzipFile):
    def __init__(self, file: IO[bytes]) -> None:
        self._is_stream = not file.seekable()
        # The fastest level, since a higher one would take several times as long as the split.
        super().__init__("", "wb", compresslevel=1, fileobj=file, mtime=0)

    def flush(self, zlib_mode: int = zlib.Z_SYNC_FLUSH) -> None:
        """Only a stream is read while it is written. In a file, a flush would record the block sizes, which vary."""
        if self._is_stream:
            super().flush(zlib_mode)
