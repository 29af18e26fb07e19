"""Combining the small reads of a busy pipe, since a block of 64 KB costs about as much Python as one of 1 MB."""

import io
import os
import select
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from splitwright.core.readers.stopping import StopSignal

_READ_SIZE = 1 << 16
_MAX_CHUNK_SIZE = 1 << 20
_MAX_DELAY_SECONDS = 0.02
"""The longest time for which bytes that have arrived are held back."""
_IDLE_SECONDS = 0.001
_MIN_SIZE_TO_WAIT = 4096
"""A writer that has sent less is probably flushing each record, which then passes with no delay."""


def get_descriptor(stream: IO[bytes]) -> int | None:
    """Return the file descriptor from which `stream` reads directly, so that polling it tells if a read would block."""
    raw = stream.raw if isinstance(stream, io.BufferedReader) else stream
    return raw.fileno() if isinstance(raw, io.FileIO) else None


def iter_pipe_chunks(stream: io.BufferedReader, descriptor: int, max_size: int) -> Iterator[bytes]:
    """Yield the pipe's bytes. A chunk ends when it has `max_size` bytes, or when the pipe becomes idle."""
    max_size = min(max_size, _MAX_CHUNK_SIZE)
    pieces: list[bytes] = []
    size, deadline = 0, 0.0
    while piece := _read_blocking(stream, descriptor, min(_READ_SIZE, max_size - size)):
        if not pieces:
            deadline = time.monotonic() + _MAX_DELAY_SECONDS
        pieces.append(piece)
        size += len(piece)
        timeout_seconds = _IDLE_SECONDS if size >= _MIN_SIZE_TO_WAIT else 0
        if size == max_size or time.monotonic() > deadline or not _wait_for_bytes(descriptor, timeout_seconds):
            yield b"".join(pieces)
            pieces, size = [], 0
    if pieces:
        yield b"".join(pieces)


def _read_blocking(stream: io.BufferedReader, descriptor: int, size: int) -> bytes:
    """Return no bytes only at the end of the input. `read1` also returns none if a non-blocking pipe is empty."""
    if (
        (piece := stream.read1(size))
        or sys.platform == "win32"
        or os.get_blocking(descriptor)
        or StopSignal.is_received
    ):
        return piece
    select.select([descriptor], [], [])
    return stream.read1(size)


def _wait_for_bytes(descriptor: int, timeout_seconds: float) -> bool:
    """Return whether a read is certain not to block. A descriptor that cannot be polled gives False."""
    with suppress(OSError, ValueError):
        if sys.platform == "win32":
            import _winapi
            import msvcrt

            # Windows can only test a pipe, and not wait for it.
            handle, deadline = msvcrt.get_osfhandle(descriptor), time.perf_counter() + timeout_seconds
            while not (size := _winapi.PeekNamedPipe(handle)[0]) and time.perf_counter() < deadline:
                time.sleep(0)
            return bool(size)
        return bool(select.select([descriptor], [], [], timeout_seconds)[0])
    return False
