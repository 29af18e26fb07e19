"""Choosing how many bytes to parse at once."""

import sys

from splitwright.core import kernel

BLOCK_SIZE = 3 << 19
"""The base number of bytes that are parsed at once, which `BlockSizer` adjusts to the input and the job."""
_DENSE_BYTES_PER_VALUE = 16
"""Below this, blocks are shortened."""
_BLOCK_BYTES_PER_VALUE = 24
_FIRST_BLOCK_DIVISOR = 12
_MAX_DENSITY_INCREASE = 1.5
"""A block ends early if its value count exceeds the expected count by this factor."""
_MAX_GROWTH = 4
_TASK_MEMORY_IN_BLOCKS = 16
"""The memory that one task may use, as a multiple of the block size."""
_PENDING_OUTPUT_COUNT = 3
"""If writing stalls, each thread holds the outputs of two tasks, and the allocator retains about one more."""
_GROWTH_DIVISOR = 8
"""A block that has grown is at most this fraction of the input before it, so all threads finish at a similar time."""


class BlockSizer:
    """Chooses the size of each block from the blocks before it.

    Memory and time go by the number of values, so an input with very short values gets shorter blocks. A job that needs
    little memory for each block gets longer ones, which reduces the share of Python and the waits for the GIL.
    """

    def __init__(self, block_size: int) -> None:
        self._block_size = block_size
        self._total_size = self._memory_limited_size = self._expected_value_count = 0
        self.max_size = block_size * _MAX_GROWTH
        self.size = max(block_size // _FIRST_BLOCK_DIVISOR, 1)

    def record_block(self, data: bytes | memoryview) -> None:
        """Set `size` for the block after this one."""
        self._total_size += len(data)
        bytes_per_value = len(data) / (kernel.estimate_values(data, sys.maxsize)[0] + 1)
        if bytes_per_value < _DENSE_BYTES_PER_VALUE:
            # Growth would make a split copy its items to new tapes in slices, whose memory `record_task` does not get.
            self.size = max(int(self._block_size * bytes_per_value / _BLOCK_BYTES_PER_VALUE), 1)
        else:
            grown_size = min(self.max_size, self._memory_limited_size, self._total_size // _GROWTH_DIVISOR)
            self.size = max(self._block_size, grown_size)
        self._expected_value_count = int(self.size / max(bytes_per_value, 1))

    def limit_block(self, data: memoryview) -> int:
        """Return how many bytes of `data` the next block may have, in case they are denser than the last block."""
        max_count = max(self._block_size // _BLOCK_BYTES_PER_VALUE, self._expected_value_count * _MAX_DENSITY_INCREASE)
        return kernel.estimate_values(data, int(max_count))[1]

    def record_task(self, input_size: int, tape_size: int, output_size: int) -> None:
        """Record the bytes that an earlier block has used. Any thread may call this."""
        memory_size = tape_size + _PENDING_OUTPUT_COUNT * output_size
        self._memory_limited_size = input_size * self._block_size * _TASK_MEMORY_IN_BLOCKS // memory_size
