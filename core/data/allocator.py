"""Reusing the large buffers that each block needs, since new memory costs a page fault for each page."""

import mmap
import sys
import weakref
from contextlib import suppress
from functools import cache

from splitwright.core.kernel import Tape

_RETAINED_SIZE = 16 << 20
_HUGE_PAGE_SIZE = 2 << 20
_MAX_TEXT_SIZE = 64 << 20
_NODE_BYTES_PER_TEXT_BYTE = 4


@cache
def retain_freed_memory() -> None:
    """Make glibc reuse freed buffers.

    glibc returns a freed buffer to the system if it is larger than any that was freed before (see M_MMAP_THRESHOLD in
    mallopt(3)). This buffer raises that threshold. The first one is never written to, so it takes no memory.
    """
    bytes(_RETAINED_SIZE)


class TapePool:
    """Creates tapes in the memory of earlier tapes that nothing refers to any more. One thread at a time may use it."""

    def __init__(self, max_input_size: int) -> None:
        # Steps append text after the input.
        self._text_size = min((2 * max_input_size // _HUGE_PAGE_SIZE + 1) * _HUGE_PAGE_SIZE, _MAX_TEXT_SIZE)
        self._views_by_memory: dict[mmap.mmap, weakref.ref[memoryview]] = {}

    def create_tape(self) -> tuple[Tape, memoryview]:
        """Return a tape, and the view into which to read its input so that parsing needs no copy.

        The view is valid only for as long as the caller also refers to the tape.
        """
        memory = next((memory for memory, get_view in self._views_by_memory.items() if get_view() is None), None)
        memory = memory or _map_memory(self._text_size * (1 + _NODE_BYTES_PER_TEXT_BYTE))
        tape = Tape(view := memoryview(memory), self._text_size)
        self._views_by_memory[memory] = weakref.ref(view)
        return tape, view[tape.get_text_size() : self._text_size // 2]


def _map_memory(size: int) -> mmap.mmap:
    """Return anonymous private memory. Only the pages that are used take physical memory."""
    memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    if sys.platform == "linux":
        with suppress(OSError):  # Linux can be built without huge pages.
            memory.madvise(mmap.MADV_HUGEPAGE)
    return memory
