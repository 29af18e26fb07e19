"""A fake pipe for reader tests."""

import io


class FakePipe(io.RawIOBase):
    """A non-seekable stream that returns at most `read_size` bytes per read."""

    def __init__(self, data, read_size=1):
        self._data, self._read_size = io.BytesIO(data), read_size

    def readable(self):
        return True

    def readinto(self, buffer):
        return self._data.readinto(memoryview(buffer)[: self._read_size])
