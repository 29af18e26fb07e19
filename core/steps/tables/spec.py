"""The options, validation and output columns of the `tables` step."""

from collections.abc import Mapping
from typing import Annotated, NamedTuple

import msgspec
from msgspec import UNSET, UnsetType

from splitwright.core.data.paths import ENTRY_KEY, KeyPath, Wildcard, parse_path
from splitwright.core.errors import ConfigError, find_closest_match, format_suggestion
from splitwright.core.naming import make_unique_name
from splitwright.core.steps.base import NonEmptyStr, TableLink, check_distinct_names, parse_path_option
from splitwright.core.steps.map.spec import Map, MapField, unquote_source
from splitwright.core.steps.options import option
from splitwright.core.steps.parents import ParentField, check_parent_paths, resolve_parent_names
from splitwright.core.steps.split import SplitStep

ROW, PARENT, POSITION = "_row", "_parent", "_position"
KEY_COLUMNS = ROW, PARENT, POSITION
COPIED_DOWN = "copied down"
"""The origin that is reported for a column that `copy_down` adds."""

KeyTuple = tuple[str, ...]


class TableList(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    path: str
    name: NonEmptyStr | None = msgspec.field(default=None, name="as")


class TableFields(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The long form of a table's entry in `fields`. Each key is the option of a `map` step that has the same name."""

    fields: tuple[MapField, ...] = ()
    keep_others: bool = False
    exclude: tuple[str, ...] | None = None
    fields_first: bool = False


class ResolvedList(NamedTuple):
    path_text: str
    table: str
    outer: KeyTuple
    """The keys from the item to the enclosing list in `lists`. Empty for a list of the main table."""


class Tables(SplitStep, frozen=True, kw_only=True, tag="tables"):
    """Normalize nested lists into linked tables."""

    names_outputs = True

    name: Annotated[
        NonEmptyStr | UnsetType,
        option(
            "Table name",
            "The name of the main table, which has a row for each item.",
            kind="table name",
            brief="",
            derived="the path's last key, or records",
        ),
    ] = UNSET
    lists: Annotated[
        tuple[str | TableList, ...] | UnsetType,
        option(
            "Child tables",
            "Paths relative to the item. Any other list is kept as JSON in one cell.",
            kind="table lists",
            brief="An unchecked list is kept as JSON in one cell.",
            derived="every list",
        ),
    ] = UNSET
    copy_down: Annotated[
        tuple[str, ...] | None,
        option(
            "Copy to child tables",
            "Fields to copy from each table to its descendant tables, as TABLE_field.",
            kind="copied down",
            before="lists",
            brief="For example, id in orders is copied as orders_id.",
        ),
    ] = None
    fields: Annotated[
        dict[str, tuple[MapField, ...] | TableFields] | None,
        option(
            "Columns",
            "For each table name, the map entries that select, rename and convert its columns, or an object with the"
            " map options fields, keep_others, exclude and fields_first. Other tables keep all their columns.",
            kind="columns tab",
        ),
    ] = None
    parent_fields: Annotated[
        tuple[str | ParentField, ...] | None,
        option("Parent fields", "Fields outside the list to copy to the main table.", kind="parent fields", rare=True),
    ] = None
    separator: Annotated[
        NonEmptyStr,
        option("Separator", "Joins nested keys in column and table names.", rare=True, renames=True),
    ] = "_"

    def __hash__(self) -> int:
        """Steps are cache keys, and the generated hash would fail on the dictionary in `fields`."""
        return hash((self.path, self.name))

    @property
    def main_table(self) -> str:
        return self.name or (self.key_path.names or ("",))[-1] or "records"

    @property
    def table_maps(self) -> dict[str, Map]:
        """For each table in `fields`, the equivalent `map` step."""
        return {
            table: Map(fields=value) if isinstance(value, tuple) else Map(**msgspec.structs.asdict(value))
            for table, value in (self.fields or {}).items()
        }

    def get_key_columns(self, table: str) -> tuple[str, ...]:
        return (ROW,) if table == self.main_table else KEY_COLUMNS

    def resolve_lists(self) -> dict[KeyTuple, ResolvedList]:
        """Return the entries of `lists` by their keys from the item, with each outer list before its inner lists."""
        entries = [TableList(entry) if isinstance(entry, str) else entry for entry in self.lists or ()]
        named: dict[KeyTuple, ResolvedList] = {}
        for entry in sorted(entries, key=lambda entry: len(parse_path(entry.path).keys)):
            keys = parse_path(entry.path).names
            outer = next((keys[:length] for length in reversed(range(len(keys))) if keys[:length] in named), ())
            derived = self.separator.join([named[outer].table if outer else self.main_table, *keys[len(outer) :]])
            named[keys] = ResolvedList(entry.path, entry.name or derived, outer)
        return named

    def get_table_links(self) -> dict[str, TableLink]:
        named = self.resolve_lists()
        columns = [self.separator.join(parse_path(field).names) for field in self.copy_down or ()]
        links: dict[str, TableLink] = {}
        for table_list in named.values():
            parent = named[table_list.outer].table if table_list.outer else self.main_table
            copies = {parent + self.separator + column: (parent, column) for column in columns}
            links[table_list.table] = TableLink(parent, (links[parent].copies if table_list.outer else {}) | copies)
        for table, step in self.table_maps.items():
            if link := links.get(table):
                dropped = {*(step.exclude or ()), *(unquote_source(field.column or "") for field in step.fields)}
                kept = {name: copy for name, copy in link.copies.items() if step.keep_others and name not in dropped}
                links[table] = TableLink(link.parent, kept, tuple(field.name for field in step.fields))
        return links

    def get_parent_fields(self) -> list[tuple[str, str]]:
        return resolve_parent_names(self.parent_fields)

    def get_entry_key_fields(self) -> list[tuple[str, str]]:
        """Return an implicit parent field (path and name) for the key of each keyed object in the path.

        `users.*.orders` gives `("users.*._key", "users_key")`, unless `parent_fields` already has that path.
        """
        path, keys = self.key_path, []
        named = {parse_path(path_text, allows_indices=True).keys: name for path_text, name in self.get_parent_fields()}
        for length, segment in enumerate(path.keys, 1):
            if isinstance(segment, Wildcard) and (key := path.get_prefix(length).join_key(ENTRY_KEY)).keys not in named:
                default_name = (key.names[-2:-1] or ("entry",))[0] + self.separator + "key"
                named[key.keys] = make_unique_name(default_name, named.values())
                keys.append((str(key), named[key.keys]))
        return keys

    def get_referenced_names(self) -> list[str]:
        copied = (key for path in self.copy_down or () for key in parse_path(path).names)
        return [*super().get_referenced_names(), *(key for keys in self.resolve_lists() for key in keys), *copied]

    def get_added_fields(self) -> list[tuple[str, str]]:
        parents = [(name, "parent_fields") for _, name in (*self.get_entry_key_fields(), *self.get_parent_fields())]
        return [(ROW, "type"), *parents, *super().get_added_fields()]

    def get_fixed_outputs(self) -> Mapping[str, tuple[str, ...]]:
        mapped_columns = {table: step.get_fixed_columns(()) for table, step in self.table_maps.items()}
        tables = [self.main_table, *(named.table for named in self.resolve_lists().values()), *mapped_columns]
        return {table: (*self.get_key_columns(table), *mapped_columns.get(table, ())) for table in tables}

    def get_fixed_output_types(self, input_types: Mapping[str, str]) -> Mapping[str, Mapping[str, str]]:
        return {table: step.get_fixed_types(input_types) for table, step in self.table_maps.items()}

    def check(self) -> None:
        check_parent_paths(self.parent_fields)
        super().check()
        for field in self.copy_down or ():
            if _parse_keys_only_path(field, "copy_down").marked:
                raise ConfigError(
                    f'"{field}" must not contain []. Use the path relative to the table that has the field.',
                    "copy_down",
                )
        paths = [
            _parse_keys_only_path(entry if isinstance(entry, str) else entry.path, "lists")
            for entry in self.lists or ()
        ]
        named = self.resolve_lists()
        if len(named) < len(paths):
            names = [path.names for path in paths]
            duplicate = next(path for path in paths if names.count(path.names) > 1)
            raise ConfigError(f'"{duplicate}" is listed twice. Remove one of the entries.', "lists")
        for path in paths:
            for outer in (path.get_prefix(index + 1) for index in path.marked):
                if outer.names not in named:
                    raise ConfigError(f"{path} is nested in {outer}. Add {outer} to lists too.", "lists")
        check_distinct_names(
            [(self.main_table, "name"), *((table_list.table, "lists") for table_list in named.values())]
        )
        self._check_table_maps([self.main_table, *(table_list.table for table_list in named.values())])

    def _check_table_maps(self, listed_tables: list[str]) -> None:
        for table, step in self.table_maps.items():
            if self.lists is not UNSET and table not in listed_tables:
                hint = format_suggestion(find_closest_match(table, listed_tables))
                raise ConfigError(f'There is no table "{table}".{hint}', "fields")
            for name in (*(field.name for field in step.fields), *(step.exclude or ())):
                if name in KEY_COLUMNS:
                    raise ConfigError(f"{table}: {name} is a key column, which is always output first.", "fields")
            try:
                if step != Map(fields=()):  # A table may have only its key columns.
                    step.check()
            except ConfigError as error:
                subject = "" if error.option == "fields" else f"{error.option}: "
                raise ConfigError(f"{table}: {subject}{error.problem}", "fields") from None


def _parse_keys_only_path(path_text: str, option_name: str) -> KeyPath:
    if not (path := parse_path_option(path_text, option_name)) or path.has_wildcard:
        raise ConfigError(
            f'"{path_text}" must be a non-empty path without *. To traverse a keyed object, use * in path.', option_name
        )
    return path
