import io
import os
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from splitwright.core.readers.pipes import get_descriptor, iter_pipe_chunks


class ShortReader:
    def __init__(self, descriptor):
        self._descriptor = descriptor

    def read1(self, size):
        return os.read(self._descriptor, min(size, 3))


@pytest.fixture
def pipe(monkeypatch):
    monkeypatch.setattr("splitwright.core.readers.pipes._MAX_DELAY_SECONDS", 60)
    read_descriptor, write_descriptor = os.pipe()
    with os.fdopen(read_descriptor, "rb") as reader, os.fdopen(write_descriptor, "wb", buffering=0) as writer:
        yield reader, writer


def test_waiting_bytes_are_combined_and_an_idle_pipe_does_not_delay_them(pipe):
    reader, writer = pipe
    descriptor = get_descriptor(reader)
    chunks = iter_pipe_chunks(ShortReader(descriptor), descriptor, 8)
    writer.write(b"0123456789abc")
    assert [next(chunks), next(chunks)] == [b"01234567", b"89abc"]
    writer.write(b"defg")
    writer.close()
    assert [*chunks] == [b"defg"]


def test_a_stream_that_transforms_its_bytes_is_not_polled():
    assert get_descriptor(io.BufferedReader(io.BytesIO())) is None


@pytest.mark.skipif(sys.platform == "win32", reason="needs a non-blocking pipe")
def test_an_empty_non_blocking_pipe_has_not_ended(pipe):
    reader, writer = pipe
    os.set_blocking(reader.fileno(), False)
    chunks = iter_pipe_chunks(reader, reader.fileno(), 8)
    with ThreadPoolExecutor(1) as executor:
        chunk = executor.submit(next, chunks, None)
        assert not wait([chunk], timeout=0.05).done
        writer.write(b"late")
        assert chunk.result() == b"late"
    writer.close()
    assert [*chunks] == []
