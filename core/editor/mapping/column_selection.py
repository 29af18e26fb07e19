"""The model of the Columns tab: a row for each column that is or could be in the output, and edits of those rows."""

from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec import structs

from splitwright.core.data.paths import KeyPath
from splitwright.core.editor.editing.changes import Edit, set_options
from splitwright.core.editor.mapping.column_target import ColumnTarget
from splitwright.core.editor.mapping.entries import make_entry_name_unique, rename_entry, replace_entries
from splitwright.core.editor.rules import get_rules
from splitwright.core.errors import ConfigError
from splitwright.core.steps import Map
from splitwright.core.steps.dotted_keys import DISTINCT, iter_name_splits
from splitwright.core.steps.map.exclusion import create_prefix_match
from splitwright.core.steps.map.spec import WHOLE_RECORD, MapField, unquote_source, walk_fields

if TYPE_CHECKING:
    from splitwright.core.editor.profiles import ColumnSummary

RowPath = tuple[int, ...]
"""An index into `ColumnSelection.rows`, followed by an index into the `fields` of each nested object."""
_get_plain_entry = lru_cache(maxsize=1 << 14)(MapField)
"""Each edit compares an entry for every column, which is much faster for shared objects."""


class ColumnRow(NamedTuple):
    entry: MapField
    """The entry that outputs the column, or that would if it were included."""
    is_included: bool = True


@dataclass(frozen=True)
class ColumnSelection:
    """Each edit returns a new selection, and `to_edit` stores a selection in the config."""

    target: ColumnTarget
    input_columns: Sequence[str]
    """The known keys of the records that the entries read, without the target's key columns."""
    rows: tuple[ColumnRow, ...]
    """The included rows are in output order."""
    keep_others: bool
    """Whether keys that are not in `input_columns` are output."""
    summaries: Mapping[str, "ColumnSummary"]
    """The summaries of `input_columns`, or empty until they are computed."""
    dropped_columns: frozenset[str]
    """The columns that the target's `exclude` names or covers."""

    @classmethod
    def read(
        cls,
        target: ColumnTarget,
        input_columns: Iterable[str],
        previous_rows: Sequence[ColumnRow] = (),
        summaries: Mapping[str, "ColumnSummary"] | None = None,
    ) -> "ColumnSelection":
        """Read the options of `target`. Rows keep the positions that they have in `previous_rows`, if possible."""
        step, key_columns = target.map, target.key_columns
        known_columns, summaries = dict.fromkeys(input_columns), summaries or {}
        columns = [name for name in dict.fromkeys([*known_columns, *(step.exclude or ())]) if name not in key_columns]
        dropped_columns = _find_dropped_columns(step, known_columns, summaries)
        entries = _list_output_entries(step, columns, dropped_columns)
        if previous_rows and entries == [row.entry for row in previous_rows if row.is_included]:
            listed = {row.entry.column for row in previous_rows}
            rows = [
                *previous_rows,
                *(ColumnRow(_get_plain_entry(name), False) for name in columns if name not in listed),
            ]
        else:
            column_set, leading_entries = {*columns}, () if step.keep_others else entries
            leading = [row.entry for row in previous_rows] or leading_entries
            order = dict.fromkeys([*(entry.column for entry in leading if entry.column in column_set), *columns])
            rows = [*_interleave_rows(entries, order)]
        return cls(target, columns, tuple(rows), step.keep_others, summaries, dropped_columns)

    @property
    def entries(self) -> list[MapField]:
        return [row.entry for row in self.rows if row.is_included]

    def get_entry(self, path: RowPath) -> MapField:
        entry = self.rows[path[0]].entry
        for index in path[1:]:
            entry = (entry.fields or ())[index]
        return entry

    def get_siblings(self, path: RowPath) -> list[ColumnRow]:
        """Return the rows at the level of `path`."""
        return [*map(ColumnRow, self.get_entry(path[:-1]).fields or ())] if path[1:] else [*self.rows]

    # Edits.

    def set_included(self, paths: Iterable[RowPath], is_included: bool) -> "ColumnSelection":
        """Include or exclude rows. An excluded field of a nested object is deleted."""
        selection, rows = self, [*self.rows]
        used_names, nested_paths = {entry.name for entry in self.entries}, []
        for path in paths:
            if path[1:]:
                nested_paths.append(path)
            elif (row := rows[path[0]]).is_included != is_included:
                entry = make_entry_name_unique(row.entry, used_names) if is_included and row.entry.name else row.entry
                rows[path[0]] = ColumnRow(entry, is_included)
                used_names.add(entry.name)
        selection = replace(selection, rows=tuple(rows))
        for path in () if is_included else sorted(nested_paths, reverse=True):
            siblings = selection.get_siblings(path)
            del siblings[path[-1]]
            selection = selection._set_siblings(path, siblings)
        return selection

    def keep_only(self, indices: Collection[int]) -> "ColumnSelection":
        """Include only the top-level rows at `indices`, and leave out the fields that the sample lacks."""
        others = ((index,) for index in range(len(self.rows)) if index not in indices)
        selection = self.set_included(others, False).set_included(((index,) for index in indices), True)
        return replace(selection, keep_others=False)

    def update_entries(self, paths: Iterable[RowPath], change: Callable[[MapField], MapField]) -> "ColumnSelection":
        """Apply `change` to the entries at `paths`, and include them."""
        selection = self
        for path in paths:
            siblings = selection.get_siblings(path)
            siblings[path[-1]] = ColumnRow(change(siblings[path[-1]].entry))
            selection = selection._set_siblings(path, siblings)
        return selection

    def rename(self, path: RowPath, name: str) -> "ColumnSelection":
        """An empty `name` restores the source's name."""
        entry, siblings = self.get_entry(path), self.get_siblings(path)
        if not (name := name or entry.column or ""):
            raise ConfigError(f'The new name of "{entry.name}" is empty. Enter a name.')
        del siblings[path[-1]]
        if any(row.is_included and row.entry.name == name for row in siblings):
            raise ConfigError(f'There is already a column named "{name}". Choose another name.')
        return self.update_entries([path], lambda entry: rename_entry(entry, name))

    def move(self, paths: Sequence[RowPath], target_index: int) -> "ColumnSelection":
        """Move the sibling rows at `paths` before their sibling at `target_index`."""
        siblings, indices = self.get_siblings(paths[0]), {path[-1] for path in paths}
        sort_keys = [1 if index in indices else 0 if index < target_index else 2 for index in range(len(siblings))]
        order = sorted(range(len(siblings)), key=sort_keys.__getitem__)
        return self._set_siblings(paths[0], [siblings[index] for index in order])

    def insert(self, path: RowPath, entry: MapField) -> "ColumnSelection":
        """Insert `entry` at `path`, with a name that no included sibling has."""
        siblings = self.get_siblings(path)
        used_names = {row.entry.name for row in siblings if row.is_included}
        siblings.insert(path[-1], ColumnRow(make_entry_name_unique(entry, used_names)))
        return self._set_siblings(path, siblings)

    def _set_siblings(self, path: RowPath, siblings: Sequence[ColumnRow]) -> "ColumnSelection":
        if not path[1:]:
            return replace(self, rows=tuple(siblings))
        entry, is_included = self.rows[path[0]]
        (entry,) = replace_entries([entry], (0, *path[1:-1]), [row.entry for row in siblings])
        return replace(self, rows=(*self.rows[: path[0]], ColumnRow(entry, is_included), *self.rows[path[0] + 1 :]))

    # Writing the config.

    def to_edit(self) -> Edit:
        """Return the config with this selection. Later steps follow a rename, and must not read a dropped column."""
        entries, target = self.entries, self.target
        old_entries = _list_output_entries(target.map, self.input_columns, self.dropped_columns)
        old_names, new_names = ({entry.name: entry for entry in group} for group in (old_entries, entries))
        added = {structs.replace(entry, to=None): name for name, entry in new_names.items() if name not in old_names}
        lost = {name: structs.replace(entry, to=None) for name, entry in old_names.items() if name not in new_names}
        renames = {name: added[entry] for name, entry in lost.items() if entry in added}
        for name, index in target.get_names_read_later().items():
            if name in lost and name not in renames:
                raise ConfigError(f"Step {index + 1} uses {name}. Change that step before removing the column.")
        edit = target.write_map(self._build_map())
        # The map may have been inserted or deleted, so the later steps are counted from the end.
        later_count = len(target.config.steps) - target.step_index - (not target.is_new)
        return _rename_references(edit, later_count, renames) if renames and not target.map.key_path else edit

    def _build_map(self) -> Map:
        step = self._build_open_map() if self.keep_others else Map(fields=tuple(self.entries))
        columns = {*self.input_columns}
        return structs.replace(step, fields=tuple(_quote_if_ambiguous(entry, columns) for entry in step.fields))

    def _build_open_map(self) -> Map:
        """List only the entries that differ from what `keep_others` would output."""
        entries, columns, current = self.entries, self.input_columns, self.target.map
        read_counts = Counter(_iter_replaced_keys(entries, {*columns}))
        excluded = tuple(name for name in columns if name not in read_counts)
        separators = {".", *(getattr(step, "separator", ".") for step in self.target.config.steps)}
        excluded_prefixes = tuple(name + separator for name in excluded for separator in separators)
        passed = {
            _get_plain_entry(name)
            for name in columns
            if read_counts[name] == 1 and not name.startswith(excluded_prefixes)
        }
        listed = tuple(entry for entry in entries if entry not in passed)
        step = Map(fields=listed, keep_others=True, exclude=excluded or None)
        # With `fields_first`, the order of `columns` may be that of the output, and so it is no evidence.
        is_order_known = not (current.fields_first and self.target.table)
        if is_order_known and _list_output_entries(step, columns, excluded) == entries:
            return step
        if current.fields_first:
            column_set = {*columns}
            passed -= {_unquote_column(entry, column_set) for entry in current.fields}
        index_by_column = {name: index for index, name in enumerate(columns)}
        count, next_index = len(entries), len(columns)
        while count and entries[count - 1] in passed and index_by_column[entries[count - 1].name] < next_index:
            count -= 1
            next_index = index_by_column[entries[count].name]
        return structs.replace(step, fields=tuple(entries[:count]), fields_first=bool(count))


def _find_dropped_columns(
    step: Map, columns: Collection[str], summaries: Mapping[str, "ColumnSummary"]
) -> frozenset[str]:
    """Return the names in `exclude`, and the `columns` that it does not keep as distinct keys."""
    excluded = frozenset(step.exclude or ())

    def has_value(name: str) -> bool:
        if (summary := summaries.get(name)) is None:
            return name in columns
        types = {*summary.json_types} - {"null", "object"}
        return bool(types if summary.filled_count else types - {"string"})

    def is_dropped(name: str) -> bool:
        splits = summaries[name].key_splits if name in summaries else iter_name_splits(name)
        return any(
            create_prefix_match(step, split).classify(has_prefix_value=has_value(split.prefix)) != DISTINCT
            for split in splits
            if split.prefix in excluded
        )

    return excluded.union(filter(is_dropped, columns if excluded else ()))


def _list_output_entries(step: Map, columns: Sequence[str], dropped_columns: Iterable[str]) -> list[MapField]:
    """Return an entry for each output column of `step`, in order, including the `columns` that `keep_others` passes."""
    column_set = {*columns}
    fields = [_unquote_column(entry, column_set) for entry in step.fields]
    if not step.keep_others:
        return fields
    omitted = {*dropped_columns, *_iter_replaced_keys(step.fields, column_set)}
    passed = {name: _get_plain_entry(name) for name in columns if name not in omitted}
    if step.fields_first:
        return [*fields, *passed.values()]
    in_place = passed | {entry.replaced_key: entry for entry in reversed(fields) if entry.replaced_key in column_set}
    appended = (entry for entry in fields if in_place.get(entry.replaced_key or "") is not entry)
    return [*(in_place[name] for name in columns if name in in_place), *appended]


def _iter_replaced_keys(entries: Sequence[MapField], columns: Container[str]) -> Iterator[str]:
    sources = (entry.replaced_key for entry in walk_fields(entries))
    return (unquote_source(source, columns) for source in sources if source is not None)


def _interleave_rows(entries: Sequence[MapField], columns: Collection[str | None]) -> Iterator[ColumnRow]:
    """Yield `entries` in order, with an excluded row at the position of each of `columns` that no entry reads."""
    first_readers = {entry.column: entry for entry in reversed(entries) if entry.column in columns}
    remaining = iter(entries)
    for name in columns:
        if name not in first_readers:
            yield ColumnRow(_get_plain_entry(name), False)
            continue
        for entry in remaining:
            yield ColumnRow(entry)
            if first_readers.get(entry.column) is entry:
                break
    yield from map(ColumnRow, remaining)


def _quote_if_ambiguous(entry: MapField, columns: Container[str]) -> MapField:
    """Quote the column `a.b` if `columns` has `a`, so that it is never read as a path."""
    if (column := entry.column) is None or column not in columns:
        return entry
    keys = column.split(".")
    if column in ("", WHOLE_RECORD) or any(".".join(keys[:length]) in columns for length in range(1, len(keys))):
        return structs.replace(entry, column=str(KeyPath((column,))), to=entry.name or "value")
    return entry


def _unquote_column(entry: MapField, columns: Container[str]) -> MapField:
    if entry.column and (key := unquote_source(entry.column, columns)) != entry.column and key in columns:
        return rename_entry(structs.replace(entry, column=key), entry.name)
    return entry


def _rename_references(edit: Edit, later_count: int, renames: dict[str, str]) -> Edit:
    """Make the last `later_count` steps read the renamed columns, up to the first step that builds new records."""
    config = edit.config
    renames = renames | {str(KeyPath((old,))): new for old, new in renames.items()}

    def rename(format_reference: Callable[[str], str], reference: str) -> str:
        return format_reference(renames[reference]) if reference in renames else reference

    for index in range(len(config.steps) - later_count, len(config.steps)):
        rules = get_rules(step := config.steps[index])
        changes = rules.get_options_after_rename(partial(rename, rules.format_column_reference))
        config = set_options(config, index, changes)
        if not (step.preserves_structure or rules.passes_records_through):
            break
    return edit._replace(config=config)
