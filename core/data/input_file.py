"""The identity of an input file at the time it was opened, so that a run never mixes two versions of it."""

import os
import zlib
from typing import IO, NamedTuple

from splitwright.core.errors import InputError

_CHECKSUM_SIZE = 4096


class InputFile(NamedTuple):
    path: bytes
    identity: str
    size: int
    modified_ns: int
    checksum: int
    """Of the first and last bytes. It distinguishes a log that has grown from a file that was rewritten."""

    @classmethod
    def from_open_file(cls, file: IO[bytes], path: os.PathLike[str]) -> "InputFile":
        status = os.fstat(file.fileno())
        return cls(
            os.fsencode(path),
            _get_identity(status),
            status.st_size,
            status.st_mtime_ns,
            _compute_checksum(file, status.st_size),
        )

    def verify(self, file: IO[bytes]) -> None:
        """Raise an InputError unless the open `file` is still this version, or an extension of it."""
        status = os.fstat(file.fileno())
        if status.st_size > self.size:
            unchanged = _compute_checksum(file, self.size) == self.checksum
        else:
            unchanged = (status.st_size, status.st_mtime_ns) == (self.size, self.modified_ns)
        if not unchanged or _get_identity(status) != self.identity:
            raise self._create_modified_error()

    def read(self, offset: int, size: int) -> bytes:
        """Open the file again, and return `size` bytes from `offset`."""
        try:
            with open(self.path, "rb") as file:  # noqa: PTH123 - The name is bytes, since it need not be text.
                file.seek(offset)
                data = file.read(size)
                self.verify(file)
        except FileNotFoundError:
            raise self._create_modified_error() from None
        if len(data) < size:
            raise self._create_modified_error()
        return data

    def _create_modified_error(self) -> InputError:
        error = InputError("The file was changed or replaced while it was being read.")
        error.file = os.fsdecode(self.path)
        return error


def _get_identity(status: os.stat_result) -> str:
    return f"{status.st_dev}:{status.st_ino}"


def _compute_checksum(file: IO[bytes], size: int) -> int:
    position, checksum = file.tell(), 0
    sample_size = min(size, _CHECKSUM_SIZE)
    for offset in (0, size - sample_size):
        file.seek(offset)
        checksum = zlib.crc32(file.read(sample_size), checksum)
    file.seek(position)
    return checksum
