"""Building objects from keys and values, with a number after each key that is repeated."""

import re
from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Children
from splitwright.core.kernel import IntArray

if TYPE_CHECKING:
    from sqlite3 import Connection

NUMBER_SUFFIX = re.compile(r"_(?:[2-9]|[1-9][0-9]+)(?=\.|\Z)")
"""The suffix of a repeated key, in that key or in a column that was flattened from its value."""

_MAX_NAMES_IN_MEMORY = 100_000


class UniqueKeyBuilder:
    """Converts the chunks of a column of arrays, in order, into objects. Close it after the last chunk."""

    def __init__(self) -> None:
        self._used_names = _UsedNames()

    def close(self) -> None:
        self._used_names.clear()

    def build_objects(self, children: Children, names: Column, values: Column) -> Column:
        """Return an object for each container, with a member for each child whose name is a string.

        The names `"a"`, `"a"` with the values `1`, `2` give `{"a":1,"a_2":2}`.
        """
        tape, chunk, parent_rows = values.tape, children.chunk, children.parent_rows
        keys = kernel.convert_strings_to_keys(tape, names.copy_to(tape).nodes)
        objects = kernel.implode(tape, values.nodes, parent_rows, len(chunk.rows), keys)
        # A container that continues in another chunk may repeat a key there.
        is_partial = chunk.first_index or not chunk.is_last
        if not (rows := IntArray([0]) if is_partial else kernel.deduplicate_keys(tape, objects, False)[2]):
            return Column(tape, objects)
        unique_keys = keys.tolist()
        for row in {*rows}:
            if not chunk.first_index:
                self._used_names.clear()
            for index in range(bisect_left(parent_rows, row), bisect_right(parent_rows, row)):
                if key := unique_keys[index]:
                    unique_keys[index] = tape.keys.get_id(self._used_names.allocate(tape.keys.get_name(key)))
        return Column(tape, kernel.implode(tape, values.nodes, parent_rows, len(chunk.rows), IntArray(unique_keys)))


class _UsedNames:
    """The keys of one object, each with the last number that was appended to it. Older keys spill to disk."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._database: Connection | None = None

    def allocate(self, name: str) -> str:
        """Return the first of `name`, `name_2`, `name_3`… that is unused, and mark it as used."""
        unique_name = name
        if number := self._get_number(name):
            while self._get_number(unique_name):
                number += 1
                unique_name = f"{name}_{number}"
            self._numbers[name] = number
        self._numbers[unique_name] = 1
        if len(self._numbers) > _MAX_NAMES_IN_MEMORY:
            self._spill()
        return unique_name

    def clear(self) -> None:
        self._numbers.clear()
        if self._database:
            self._database.close()
            self._database = None

    def _get_number(self, name: str) -> int:
        if name in self._numbers or self._database is None:
            return self._numbers.get(name, 0)
        row = self._database.execute("SELECT number FROM names WHERE name = ?", (_encode_name(name),)).fetchone()
        return int(row[0]) if row else 0

    def _spill(self) -> None:
        if self._database is None:
            import sqlite3

            self._database = sqlite3.connect("")
            self._database.execute("CREATE TABLE names (name BLOB PRIMARY KEY, number INTEGER) WITHOUT ROWID")
        rows = ((_encode_name(name), number) for name, number in self._numbers.items())
        self._database.executemany("REPLACE INTO names VALUES (?, ?)", rows)
        self._numbers.clear()


def _encode_name(name: str) -> bytes:
    return name.encode(errors="surrogatepass")
