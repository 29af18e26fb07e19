"""Edits the entries of a `map` step, preserving every key that an edit does not concern."""

from collections.abc import Container, Iterable, Sequence

from msgspec.structs import replace

from splitwright.core.naming import make_unique_name
from splitwright.core.steps.map.spec import MapField

EntryPath = Sequence[int]
"""The index of the entry at each level, leading to a nested object."""


def rename_entry(entry: MapField, name: str) -> MapField:
    return replace(entry, to=None if name == entry.column else name)


def make_entry_name_unique(entry: MapField, used_names: set[str]) -> MapField:
    return rename_entry(entry, make_unique_name(entry.name or "value", used_names))


def make_source_entry(source: str, columns: Container[str]) -> MapField:
    """Return an entry that reads `source`. A column keeps its name, and a path is named after its last key."""
    entry = MapField(source)
    if source in columns or entry.path is None:
        return entry
    return rename_entry(entry, next(reversed(entry.path.names), "record") or "value")


def replace_entries(
    fields: Sequence[MapField], entry_path: EntryPath, entries: Sequence[MapField]
) -> tuple[MapField, ...]:
    if not entry_path:
        return tuple(entries)
    parent = fields[entry_path[0]]
    changed = replace(parent, fields=replace_entries(parent.fields or (), entry_path[1:], entries))
    return (*fields[: entry_path[0]], changed, *fields[entry_path[0] + 1 :])


def apply_matches(entries: Sequence[MapField], pairs: Iterable[tuple[str, str]]) -> list[MapField]:
    """Return an entry for each pair of column and target name, keeping its options, then the entries without `from`."""
    by_column = {entry.column: entry for entry in reversed(entries)}
    result = [rename_entry(by_column.get(column, MapField(column)), target) for column, target in pairs]
    for entry in entries:
        if entry.column is None:
            result.append(make_entry_name_unique(entry, {other.name for other in result}))
    return result
