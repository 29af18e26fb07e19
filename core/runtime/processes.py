"""Startup handshake between a child process and its parent."""

from typing import Any


def send_handshake(connection: Any) -> None:
    connection.send(None)


def wait_for_handshake(process: Any, connection: Any) -> bool:
    """Return True once `process` sends its handshake, or False if it exits first.

    On Windows, the parent keeps the child's end of the pipe open until the child takes the handle. If the child exits
    before that, the pipe never reaches EOF, so this also waits on the process sentinel.
    """
    from multiprocessing.connection import wait

    try:
        return connection in wait([connection, process.sentinel]) and connection.recv() is None
    except (EOFError, OSError):
        return False
