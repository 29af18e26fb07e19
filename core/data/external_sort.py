"""A stable external merge sort, for more rows than fit in memory."""

import pickle
import weakref
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile

from splitwright.core import kernel
from splitwright.core.kernel import IntArray, RowMerger, TextArray
from splitwright.core.temporary_files import open_temporary_file

MAX_BUFFERED_BYTES = 16 << 20
MAX_MERGED_RUNS = 256
"""A merge holds one page of each run in memory."""
_PAGE_BYTES = 128 << 10
_SORT_BYTES_PER_ROW = 32
"""The memory that a buffered row needs besides its packed form: its key, its offset and its sorted indices."""


class ExternalSorter:
    """Each full buffer is sorted and written as a run. Runs are merged when there are too many, and at the end."""

    def __init__(self, integer_count: int, text_count: int) -> None:
        """The counts are those of the columns. The first integer is the sort key, and no integer may be negative."""
        self._column_counts = integer_count, text_count
        self._rows = TextArray()
        self._keys: list[IntArray] = []
        self._levels: list[_RunFile] = []
        """A run of one level is the merge of `MAX_MERGED_RUNS` runs of the level before it."""

    def add(self, integers: list[IntArray], texts: list[TextArray], rows: IntArray) -> None:
        """Add `rows` of the columns."""
        kernel.pack_rows(self._rows, integers, texts, rows)
        self._keys.append(integers[0].take(rows))
        if self._rows.get_size() + _SORT_BYTES_PER_ROW * len(self._rows) > MAX_BUFFERED_BYTES:
            self._write_run(self._drain_buffer(), 0)

    def drain(self, chunk_bytes: int) -> Iterator[tuple[list[IntArray], list[TextArray]]]:
        """Yield all rows, sorted, in non-empty chunks of about `chunk_bytes`. Equal keys keep their order."""
        if self._levels:
            self._write_run(self._drain_buffer(), 0)
        levels, self._levels = self._levels, []
        runs = [run for level in reversed(levels) for run in level.read_runs()] or [self._drain_buffer()]
        return (kernel.unpack_rows(chunk, *self._column_counts) for chunk in _merge_runs(runs, chunk_bytes))

    def _drain_buffer(self) -> Iterator[TextArray]:
        """Yield the buffered rows, sorted, in pages of at most `_PAGE_BYTES` or of one row."""
        rows, order = self._rows, kernel.sort_indices(kernel.concatenate_arrays(self._keys))
        self._rows, self._keys, offsets = TextArray(), [], rows.get_offsets()
        totals, start = (offsets.slice(1, len(offsets)) - offsets.slice(0, len(rows))).take(order).accumulate(), 0
        while start < len(order):
            stop = max(bisect_right(totals, totals[start] + _PAGE_BYTES, start) - 1, start + 1)
            yield rows.take(order.slice(start, stop))
            start = stop

    def _write_run(self, pages: Iterable[TextArray], level: int) -> None:
        if level == len(self._levels):
            self._levels.append(_RunFile())
        file = self._levels[level]
        file.write_run(pages)
        if len(file.run_offsets) > MAX_MERGED_RUNS:
            self._levels[level] = _RunFile()
            self._write_run(_merge_runs(file.read_runs(), _PAGE_BYTES), level + 1)


class _RunFile:
    """A temporary file of sorted runs, each a sequence of pickled pages."""

    def __init__(self) -> None:
        self.run_offsets = [0]
        self._file = open_temporary_file()
        weakref.finalize(self, self._file.close)

    def write_run(self, pages: Iterable[TextArray]) -> None:
        for page in pages:
            self._file.write(pickle.dumps((page.get_data(), kernel.pack_integers(page.get_offsets()))))
        self._file.flush()
        self.run_offsets.append(self._file.tell())

    def read_runs(self) -> list[Iterator[TextArray]]:
        return [*map(self._read_pages, self.run_offsets, self.run_offsets[1:])]

    def _read_pages(self, offset: int, end: int) -> Iterator[TextArray]:
        while offset < end:
            self._file.seek(offset)
            page = _decode_page(*pickle.load(self._file))
            offset = self._file.tell()
            yield page


def _decode_page(data: bytes, offsets: bytes) -> TextArray:
    return TextArray(data, kernel.unpack_integers(offsets))


def _merge_runs(runs: Sequence[Iterator[TextArray]], chunk_bytes: int) -> Iterator[TextArray]:
    return takewhile(len, iter(partial(RowMerger([*runs]).read_rows, chunk_bytes), None))
