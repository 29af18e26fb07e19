"""Sorting records by the first appearance of their keys, in bounded memory."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.external_sort import ExternalSorter
from splitwright.core.kernel import IntArray, TextArray, TextIndex

MAX_INDEX_BYTES = 16 << 20
CHUNK_BYTES = 1 << 20


class SortedRecords(NamedTuple):
    group_ids: IntArray
    """Ascending, and equal for records with equal keys."""
    positions: IntArray
    """Each record's index among all that were added."""
    origins: IntArray
    lines: TextArray


class GroupSorter:
    """Records are sorted by a group id, which increases with the position of the group's first record.

    An index in memory numbers the keys until it is full. A record whose key it then lacks is first sorted by the hash
    of its key. That makes equal keys adjacent, so that their first position is known and gives their id.
    """

    def __init__(self) -> None:
        self._index = TextIndex()
        self._by_id = ExternalSorter(integer_count=3, text_count=1)
        self._by_hash = ExternalSorter(integer_count=3, text_count=2)
        self._record_count = 0

    def add(self, keys: TextArray, origins: IntArray, lines: TextArray) -> None:
        positions = kernel.make_range(self._record_count, self._record_count + len(keys))
        self._record_count += len(keys)
        is_full = self._index.get_size() > MAX_INDEX_BYTES
        group_ids = self._index.find(keys) if is_full else self._index.add(keys)[0]
        if rows := group_ids.is_equal(-1).find_nonzero():
            self._by_hash.add([TextIndex.compute_hashes(keys), positions, origins], [lines, keys], rows)
        self._by_id.add([group_ids, positions, origins], [lines], group_ids.is_greater(-1).find_nonzero())

    def drain(self) -> Iterator[SortedRecords]:
        """Yield the records in chunks. An empty chunk follows each bounded amount of work that gives no record."""
        yield from self._assign_remaining_ids()
        for (group_ids, positions, origins), (lines,) in self._by_id.drain(CHUNK_BYTES):
            yield SortedRecords(group_ids, positions, origins, lines)

    def _assign_remaining_ids(self) -> Iterator[SortedRecords]:
        first_id, last_hash = len(self._index), -1
        self._index, first_positions = TextIndex(), IntArray()
        for (hashes, positions, origins), (lines, keys) in self._by_hash.drain(CHUNK_BYTES):
            # Only the rows that continue the last hash of the previous chunk can have one of its keys.
            boundary, group_ids = bisect_right(hashes, last_hash), []
            for rows in filter(None, (kernel.make_range(0, boundary), kernel.make_range(boundary, len(hashes)))):
                if rows[0] == boundary:
                    self._index, first_positions = TextIndex(), IntArray()
                codes, new_rows = self._index.add(keys.take(rows))
                first_positions = kernel.concatenate_arrays([first_positions, positions.take(rows.take(new_rows))])
                group_ids.append(first_positions.take(codes) + first_id)
            last_hash = hashes[-1]
            integers = [kernel.concatenate_arrays(group_ids), positions, origins]
            self._by_id.add(integers, [lines], kernel.make_range(0, len(lines)))
            yield SortedRecords(IntArray(), IntArray(), IntArray(), TextArray())
