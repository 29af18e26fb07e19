"""Record ids that are unique within a step, depend on the record's content, and are the same in every run."""

from bisect import bisect_left

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.locations import split_origins
from splitwright.core.data.scalars import concatenate_strings
from splitwright.core.kernel import IntArray

_MAX_REMEMBERED_ORIGINS = 1 << 14
"""Below the lowest origin of the latest batch."""


class IdGenerator:
    """An id such as `1-12-3-827156930441203` has four parts.

    They are the input's number, the record's number, a count among the values from that record, and a hash of the
    value and of any record that it was split from. The first three make the id unique in one run. The hash
    distinguishes the ids of different inputs.
    """

    def __init__(self) -> None:
        self._origins = self._counts = IntArray()
        """The origins that a later batch may repeat, in ascending order, and the number of ids so far for each."""

    def generate_ids(self, contents: Column, origins: IntArray, record_hashes: IntArray | None = None) -> Column:
        hashes = contents.compute_hashes()
        if record_hashes is not None:
            hashes = (hashes + record_hashes) >> 1  # Halving keeps the sum within the range of one hash.
        file_indices, record_numbers = split_origins(origins)
        numbers = (file_indices + 1, record_numbers, self._count_within_origins(origins), hashes)
        hyphens = contents.fill_constant(b'"-"')
        parts = [part for integers in numbers for part in (hyphens, Column.from_integers(integers, contents.tape))]
        return concatenate_strings(parts[1:])

    def _count_within_origins(self, origins: IntArray) -> IntArray:
        """Count each origin's rows from 1. Origins are in order, except that `join` can return to an earlier one."""
        if not origins:
            return origins
        # Each remembered origin that this batch may repeat becomes a leading row, which is weighted by its count.
        start = bisect_left(self._origins, origins[kernel.sort_indices(origins)[0]])
        stop = len(self._origins)
        merged = kernel.concatenate_arrays([self._origins.slice(start, stop), origins])
        weights = kernel.concatenate_arrays([self._counts.slice(start, stop), kernel.fill_array(1, len(origins))])
        order, size = kernel.sort_indices(merged), len(merged)
        merged, totals = merged.take(order), weights.take(order).accumulate()
        counts = totals.slice(1, size + 1) - totals.take(kernel.make_range(0, size) - merged.index_within_runs())
        last_rows = kernel.concatenate_arrays([merged.mark_run_starts().slice(1, size), IntArray([1])]).find_nonzero()
        first_kept = max(start - _MAX_REMEMBERED_ORIGINS, 0)
        self._origins = kernel.concatenate_arrays([self._origins.slice(first_kept, start), merged.take(last_rows)])
        self._counts = kernel.concatenate_arrays([self._counts.slice(first_kept, start), counts.take(last_rows)])
        return counts.put(order, counts).slice(stop - start, size)
