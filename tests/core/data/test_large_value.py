"""The temporary storage of large values."""

import pytest

from splitwright.core.data import large_value
from splitwright.core.data.large_value import Spool
from splitwright.core.errors import OutputError


@pytest.mark.parametrize("thread_count", [0, 1])
def test_spool_reads_what_was_appended(thread_count):
    spool, chunks_by_offset = Spool(thread_count), {}
    for index, size in enumerate([10, 2_000_000, 300_000, 10, 300_000, 300_000]):
        chunk = bytes([index]) * size
        chunks_by_offset[spool.append(chunk)] = chunk
        assert index % 2 == 0 or all(spool.read(offset, len(one)) == one for offset, one in chunks_by_offset.items())


def test_failed_background_write_fails_every_later_call(monkeypatch):
    def fail_write(*_):
        raise OutputError("No space left")

    monkeypatch.setattr(large_value, "_write_and_flush", fail_write)
    spool = Spool(1)
    offset = spool.append(bytes(2_000_000))
    with pytest.raises(OutputError):
        spool.read(offset, 1)
    with pytest.raises(OutputError):
        spool.append(b"1")
