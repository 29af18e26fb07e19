"""Passes rows to SQLite in bulk, as the pages of a temporary database from which it copies them with one statement.

That takes less than half the time of binding each value. SQLite still writes the output and its indexes itself.
https://www.sqlite.org/fileformat.html specifies the layout of the pages.
"""

import sqlite3
import struct
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.kernel import IntArray, LeafCells
from splitwright.core.temporary_files import translate_temporary_file_errors
from splitwright.core.writers.cells import find_column_keys
from splitwright.core.writers.chunks import Buffer
from splitwright.core.writers.sqlite_target import quote_identifier

PAGE_BYTES = 1 << 15
MAX_BATCH_BYTES = 1 << 20
"""A batch ends with the first row that reaches this size. One interior page can then refer to all its leaves."""
_MAX_ROW_BYTES = 1_000_000_000
"""SQLite's default limit. It also keeps the file below 1 GiB, where the format reserves a page for locks."""

_MAX_LOCAL_BYTES = PAGE_BYTES - 35
"""A larger record continues on overflow pages."""
_MIN_LOCAL_BYTES = (PAGE_BYTES - 12) * 32 // 255 - 23
_OVERFLOW_BYTES = PAGE_BYTES - 4
_LEAF_PAGE, _INTERIOR_PAGE = 13, 5
_ROOT_PAGE_NUMBER = 2
_CHANGE_COUNTER_OFFSET = 24
_CELL_POINTER_BYTES = 2


class StagingTable:
    """The only table of an attached database. SQLite writes the first page, and each batch replaces all others."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self._database = database
        self._path = path
        self._change_count = 1

    def insert_batch(self, table: str, column_count: int, pages: Sequence[Buffer]) -> None:
        """Append a batch from `encode_batches` to `table`. The connection must not be in a transaction."""
        self._change_count += 1
        with translate_temporary_file_errors(), self._path.open("r+b") as file:
            # A new change counter makes SQLite discard its cache, and the page count 0 makes it use the file's size.
            file.seek(_CHANGE_COUNTER_OFFSET)
            file.write(struct.pack(">II", self._change_count, 0))
            file.seek(PAGE_BYTES)
            file.writelines(pages)
        # OR FAIL avoids the statement journal that the default, OR ABORT, needs for a rollback.
        self._database.execute(
            f"INSERT OR FAIL INTO main.{quote_identifier(table)}"
            f" SELECT {_list_columns(column_count)} FROM staging.batch"
        )


@contextmanager
def attach_staging_table(database: sqlite3.Connection, column_count: int) -> Iterator[StagingTable]:
    """`column_count` is that of the widest batch."""
    with translate_temporary_file_errors():
        directory = tempfile.TemporaryDirectory(prefix="splitwright-")
    with directory:
        path = Path(directory.name, "staging")
        database.execute("ATTACH ? AS staging", [bytes(path)])
        try:
            database.executescript(
                f"PRAGMA staging.page_size = {PAGE_BYTES}; PRAGMA staging.auto_vacuum = NONE;"
                " PRAGMA staging.journal_mode = OFF; PRAGMA staging.synchronous = OFF;"
                f" CREATE TABLE staging.batch ({_list_columns(column_count)})"
            )
            yield StagingTable(database, path)
        finally:
            database.execute("DETACH staging")


def _list_columns(column_count: int) -> str:
    return ",".join(f"c{index}" for index in range(column_count))


def encode_batches(rows: Column, columns: Sequence[str], storage_classes: IntArray) -> Iterator[list[Buffer]]:
    """Divide `rows` into batches, and yield the pages of each, from the root on."""
    keys, start = find_column_keys(rows, columns), 0
    while start < len(rows):
        nodes = rows.nodes.slice(start, len(rows))
        cells = kernel.encode_leaf_cells(rows.tape, nodes, keys, storage_classes, MAX_BATCH_BYTES)
        start += len(cells.record_sizes)
        yield _build_tree(cells)


def _build_tree(cells: LeafCells) -> list[Buffer]:
    data, offsets, record_sizes = cells
    row_count = len(record_sizes)
    sizes = offsets.slice(1, row_count + 1) - offsets.slice(0, row_count) + _CELL_POINTER_BYTES
    # With this limit, a record that overflows is alone on its leaf.
    limits = kernel.fill_array(_MAX_LOCAL_BYTES, row_count)
    starts = kernel.mark_batch_starts(kernel.fill_array(0, row_count), row_count, sizes, limits).find_nonzero()
    pages: list[Buffer] = [b""]
    children: list[tuple[int, int]] = []
    for start, stop in pairwise([*starts, row_count]):
        content: Buffer = memoryview(data)[offsets[start] : offsets[stop]]
        if record_sizes[start] > _MAX_LOCAL_BYTES:
            content = _append_overflow_pages(pages, content, record_sizes[start])
        pages.append(_build_page(_LEAF_PAGE, content, offsets.slice(start, stop) - offsets[start]))
        children.append((_ROOT_PAGE_NUMBER + len(pages) - 1, stop - 1))
    pages[0] = pages.pop() if len(children) == 1 else _build_interior_page(children)
    return pages


def _append_overflow_pages(pages: list[Buffer], cell: Buffer, record_size: int) -> bytes:
    """Move the end of the cell's record to a linked list of pages, and return the cell that remains on the leaf."""
    if record_size > _MAX_ROW_BYTES:
        raise sqlite3.DataError(f"a row has {record_size:,} bytes, and the limit is {_MAX_ROW_BYTES:,}")
    local_size = _MIN_LOCAL_BYTES + (record_size - _MIN_LOCAL_BYTES) % _OVERFLOW_BYTES
    local_end = len(cell) - record_size + (local_size if local_size <= _MAX_LOCAL_BYTES else _MIN_LOCAL_BYTES)
    first_page_number = _ROOT_PAGE_NUMBER + len(pages)
    for start in range(local_end, len(cell), _OVERFLOW_BYTES):
        end = start + _OVERFLOW_BYTES
        next_page_number = _ROOT_PAGE_NUMBER + len(pages) + 1 if end < len(cell) else 0
        pages.append((next_page_number.to_bytes(4) + cell[start:end]).ljust(PAGE_BYTES, b"\0"))
    return bytes(cell[:local_end]) + first_page_number.to_bytes(4)


def _build_interior_page(children: Sequence[tuple[int, int]]) -> bytes:
    """Each child is a page number and the last rowid on that page."""
    cells = [page_number.to_bytes(4) + _encode_varint(rowid) for page_number, rowid in children[:-1]]
    offsets = IntArray(map(len, cells[:-1])).accumulate()
    return _build_page(_INTERIOR_PAGE, b"".join(cells), offsets, children[-1][0].to_bytes(4))


def _build_page(page_type: int, content: Buffer, offsets: IntArray, last_child: bytes = b"") -> bytes:
    """A page starts with a header and a pointer to each cell, and ends with `content`, which has cells at `offsets`."""
    content_start = PAGE_BYTES - len(content)
    header = struct.pack(">BHHHB", page_type, 0, len(offsets), content_start, 0) + last_child
    pointers = struct.pack(f">{len(offsets)}H", *(offsets + content_start).tolist())
    return (header + pointers).ljust(content_start, b"\0") + content


def _encode_varint(value: int) -> bytes:
    leading = [0x80 | (value >> shift) & 0x7F for shift in reversed(range(7, value.bit_length(), 7))]
    return bytes([*leading, value & 0x7F])
