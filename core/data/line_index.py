"""A map from keys to lines of text, for more entries than fit in memory."""

import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from splitwright.core.kernel import IntArray, TextArray, TextIndex

if TYPE_CHECKING:
    from sqlite3 import Connection

MAX_MEMORY_BYTES = 96 << 20
_DATABASE_CACHE_KIB = 16 << 10
_MAX_QUERY_PARAMETERS = 500


class LineIndex:
    """Numbers distinct keys from 0, as `TextIndex` does, and stores a line for each of those codes.

    The first `MAX_MEMORY_BYTES` of entries are in memory, and the later ones in a temporary database.
    """

    def __init__(self) -> None:
        self._keys = TextIndex()
        self._lines = TextArray()
        self._database: Connection | None = None
        self._key_count = 0

    def __len__(self) -> int:
        return self._key_count

    def add_keys(self, keys: TextArray) -> tuple[IntArray, IntArray]:
        """Insert the keys that are new. Return the code of each row, and the rows that were inserted."""
        if self._database is None and self._keys.get_size() + self._lines.get_size() <= MAX_MEMORY_BYTES:
            codes, new_rows = self._keys.add(keys)
        else:
            codes, missing_index = self.find_codes(keys), TextIndex()
            rows = codes.is_equal(-1).find_nonzero()
            new_codes, first_rows = missing_index.add(keys.take(rows))
            codes, new_rows = codes.put(rows, new_codes + self._key_count), rows.take(first_rows)
            self._insert_rows("keys", sorted(zip(_split_texts(keys.take(new_rows)), codes.take(new_rows), strict=True)))
        self._key_count += len(new_rows)
        return codes, new_rows

    def add_lines(self, lines: TextArray) -> None:
        """Store a line for each key that the last call of `add_keys` inserted."""
        if self._database is None:
            self._lines.extend(lines, 0, len(lines))
        else:
            self._insert_rows("lines", enumerate(_split_texts(lines), self._key_count - len(lines)))

    def find_codes(self, keys: TextArray) -> IntArray:
        """Return -1 for a key that is not in the index."""
        codes = self._keys.find(keys)
        if self._database is None:
            return codes
        rows = codes.is_equal(-1).find_nonzero()
        texts = _split_texts(keys.take(rows))
        found = self._select_rows("keys", texts)
        return codes.put(rows, IntArray([found.get(text, -1) for text in texts]))

    def get_lines(self, codes: IntArray) -> TextArray:
        """`codes` must ascend."""
        memory_count = len(codes) - codes.is_greater(len(self._lines) - 1).sum()
        lines = self._lines.take(codes.slice(0, memory_count))
        if stored_codes := codes.slice(memory_count, len(codes)).tolist():
            texts = [*map(self._select_rows("lines", stored_codes).__getitem__, stored_codes)]
            lines.extend(TextArray(b"".join(texts), IntArray(map(len, texts)).accumulate()), 0, len(texts))
        return lines

    def _insert_rows(self, table: str, rows: Iterable[tuple[object, object]]) -> None:
        with self._use_database() as database:
            database.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows)

    def _select_rows(self, table: str, keys: Sequence[bytes] | Sequence[int]) -> dict[Any, Any]:
        """Return the value of each of `keys` that `table` has."""
        found: dict[Any, Any] = {}
        with self._use_database() as database:
            for start in range(0, len(keys), _MAX_QUERY_PARAMETERS):
                parameters = keys[start : start + _MAX_QUERY_PARAMETERS]
                query = f"SELECT key, value FROM {table} WHERE key IN ({','.join('?' * len(parameters))})"
                found.update(database.execute(query, parameters))
        return found

    @contextmanager
    def _use_database(self) -> Iterator["Connection"]:
        import sqlite3

        from splitwright.core.temporary_files import make_temporary_file_error

        try:
            if self._database is None:
                self._database = sqlite3.connect("", check_same_thread=False)
                weakref.finalize(self, self._database.close)
                self._database.executescript(f"""
                    PRAGMA cache_size = -{_DATABASE_CACHE_KIB};
                    PRAGMA journal_mode = OFF;
                    CREATE TABLE keys (key BLOB PRIMARY KEY, value) WITHOUT ROWID;
                    CREATE TABLE lines (key INTEGER PRIMARY KEY, value);
                """)
            yield self._database
        except sqlite3.OperationalError as error:
            raise make_temporary_file_error(error) from None


def _split_texts(texts: TextArray) -> list[bytes]:
    data = texts.get_data()
    return [data[start:stop] for start, stop in pairwise(texts.get_offsets())]
