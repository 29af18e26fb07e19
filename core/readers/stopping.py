"""Turns a stop signal into the end of piped input, so that the run can finish the records that it has read."""

import io
import os
import select
import signal
import sys
from typing import Any

_POLL_SECONDS = 0.1
_PIPE_CAPACITY_BYTES = 64 << 10


class StopSignal:
    """Process-wide state: whether the signal handlers are installed, and whether a signal has arrived."""

    is_handled = False
    is_received = False


def end_pipes_on_first_signal() -> None:
    """Make the first SIGINT or SIGTERM end all piped input. A second one raises KeyboardInterrupt."""
    signal_numbers = [
        signal_number
        for signal_number in (signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(signal_number) != signal.SIG_IGN
    ]

    def handle_signal(*_: object) -> None:
        StopSignal.is_received = True
        for signal_number in signal_numbers:
            signal.signal(signal_number, signal.default_int_handler)

    StopSignal.is_handled = True
    for signal_number in signal_numbers:
        signal.signal(signal_number, handle_signal)


class StoppablePipe(io.RawIOBase):
    """A pipe reader that, after a stop signal, returns the bytes already in the pipe and then end of file."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._remaining_bytes = _PIPE_CAPACITY_BYTES

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while self._remaining_bytes > 0:
            is_stopped = StopSignal.is_received
            if self._is_ready(0 if is_stopped else _POLL_SECONDS):
                data = os.read(self._descriptor, len(buffer))
                buffer[: len(data)] = data
                self._remaining_bytes -= len(data) if is_stopped else 0
                return len(data)
            if is_stopped:
                self._remaining_bytes = 0
        return 0

    def _is_ready(self, timeout_seconds: float) -> bool:
        if sys.platform == "win32":
            # Windows cannot poll a pipe. Ctrl-C also ends the writing process there, which ends the read.
            return True
        return bool(select.select([self._descriptor], [], [], timeout_seconds)[0])
