"""Objects that have a key more than once. The last value is kept, at the position of the first."""

import json
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import concatenate_containers, iter_chunks, wrap_in_objects
from splitwright.core.data.large_value import LargeValue
from splitwright.core.data.objects import get_field
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_OBJECT

if TYPE_CHECKING:
    from sqlite3 import Connection

_MAX_COMPARED_SIZE = 4 << 20
_PIECE_SIZE = 256 << 10


class Deduplicated(NamedTuple):
    objects: Column
    lost_names: dict[int, list[str]]
    """For each row that lost a value which differs from the one that was kept, the names of such keys."""


def deduplicate_keys(objects: Column) -> Deduplicated:
    tape = objects.tape
    nodes, overwritten, rows = kernel.deduplicate_keys(tape, objects.nodes, False)
    result = Column(tape, nodes)
    lost_names: dict[int, list[str]] = {}
    if overwritten:
        names = [*map(tape.keys.get_name, kernel.get_keys(tape, overwritten))]
        for index, (row, name) in enumerate(zip(rows, names, strict=True)):
            kept = get_field(result.slice(row, row + 1), name)
            if find_different_rows(Column(tape, overwritten.slice(index, index + 1)), kept):
                lost_names.setdefault(row, []).append(name)
    for row, value in objects.iter_large_values(KIND_OBJECT):
        if deduplicate_keys not in value.cache:
            value.cache[deduplicate_keys] = _deduplicate_large_object(objects.slice(row, row + 1), value)
        replacement, names = value.cache[deduplicate_keys]
        if replacement is not None:
            result = result.put(IntArray([row]), replacement.copy_to(tape))
        if names:
            lost_names[row] = names
    return Deduplicated(result, lost_names)


def find_different_rows(left: Column, right: Column) -> list[int]:
    """Return the rows whose values differ. Escapes do not count, but `1` differs from `1.0`."""
    rows = []
    pairs = zip(left.get_texts(_MAX_COMPARED_SIZE), right.get_texts(_MAX_COMPARED_SIZE), strict=True)
    for row, (left_text, right_text) in enumerate(pairs):
        if max(len(left_text), len(right_text)) > _MAX_COMPARED_SIZE:
            is_equal = left.slice(row, row + 1).compute_hashes()[0] == right.slice(row, row + 1).compute_hashes()[0]
        else:
            has_escapes = b"\\" in left_text + right_text and left_text and right_text
            is_equal = left_text == right_text or (bool(has_escapes) and _decode(left_text) == _decode(right_text))
        if not is_equal:
            rows.append(row)
    return rows


def _decode(text: bytes) -> Any:
    # An object becomes a tuple, so that it never equals an array.
    return json.loads(text, object_pairs_hook=tuple, parse_int=str.encode, parse_float=str.encode)


def _deduplicate_large_object(column: Column, value: LargeValue) -> tuple[Column | None, list[str]]:
    """Return the object without duplicates, or None if it has none, and the name of one key that lost a value.

    The keys may not fit in memory, so they are counted in a temporary database.
    """
    import sqlite3

    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        database.execute("CREATE TABLE names (name BLOB PRIMARY KEY) WITHOUT ROWID")
        for _, names in _iter_members(column):
            database.executemany("INSERT OR IGNORE INTO names VALUES (?)", zip(names))
        if database.total_changes == value.child_count:
            return None, []
        return _rebuild_large_object(column, value, database)


def _iter_members(column: Column) -> Iterator[tuple[Column, list[bytes]]]:
    for chunk in iter_chunks(column, KIND_OBJECT):
        members = chunk.explode(KIND_OBJECT).values
        names = map(members.tape.keys.get_name, kernel.get_keys(members.tape, members.nodes))
        yield members, [name.encode(errors="surrogatepass") for name in names]


def _rebuild_large_object(column: Column, value: LargeValue, database: "Connection") -> tuple[Column, list[str]]:
    """A row of the table has a member as the text `{"key":value}`, or as an index into `large_members`."""
    large_members: list[Column] = []
    lost_names: list[str] = []

    def load_member(stored: bytes | int) -> Column:
        return large_members[stored] if isinstance(stored, int) else Column.from_json([stored])

    database.execute("CREATE TABLE members (name BLOB PRIMARY KEY, member)")
    for members, names in _iter_members(column):
        singletons = wrap_in_objects(members, members)
        stored_members: list[bytes | int] = [*kernel.render_values(singletons.tape, singletons.nodes)]
        for row in kernel.find_external_rows(singletons.tape, singletons.nodes):
            stored_members[row] = len(large_members)
            large_members.append(singletons.slice(row, row + 1))
        for name, stored in zip(names, stored_members, strict=True):
            earlier = (
                None
                if lost_names
                else database.execute("SELECT member FROM members WHERE name = ?", (name,)).fetchone()
            )
            if earlier and earlier[0] != stored and find_different_rows(load_member(earlier[0]), load_member(stored)):
                lost_names.append(name.decode(errors="surrogatepass"))
            database.execute(
                "INSERT INTO members VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET member = excluded.member",
                (name, stored),
            )

    def iter_pieces() -> Iterator[Column]:
        texts: list[bytes] = []
        size = 0
        for (stored,) in database.execute("SELECT member FROM members ORDER BY rowid"):
            if isinstance(stored, bytes):
                texts.append(stored[1:-1])
                size += len(stored)
            if isinstance(stored, int) or size > _PIECE_SIZE:
                yield Column.from_json([b"{%b}" % b",".join(texts)])
                yield from [large_members[stored]] if isinstance(stored, int) else []
                texts, size = [], 0
        yield Column.from_json([b"{%b}" % b",".join(texts)])

    return concatenate_containers(iter_pieces(), value.spool), lost_names
