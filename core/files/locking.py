"""A lock file that the operating system releases when its process ends, even after SIGKILL."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def hold_lock_file(path: Path) -> Iterator[None]:
    """Lock `path` during the block, and then delete it. Raises BlockingIOError if another run holds the lock."""
    descriptor = _acquire_lock(path)
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        os.close(descriptor)


def _acquire_lock(path: Path) -> int:
    busy = BlockingIOError(errno.EAGAIN, "another run is writing there", str(path.parent))
    if sys.platform == "win32":
        try:  # O_TEMPORARY deletes the file when its last handle closes.
            return os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError:
            raise busy from None
    import fcntl

    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The previous holder may have deleted the file between open and flock.
        if os.path.samestat(os.fstat(descriptor), path.stat()):
            return descriptor
    except OSError as error:
        if not isinstance(error, BlockingIOError | FileNotFoundError):  # The file system does not support locks.
            return descriptor
    os.close(descriptor)
    raise busy
