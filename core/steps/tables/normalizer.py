"""Converting elements into the rows of their table, and the lists in them into the rows of child tables."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import msgspec
from msgspec import UNSET

from splitwright.core import kernel
from splitwright.core.data.column import Column, concatenate_columns
from splitwright.core.data.containers import count_children, iter_children, iter_slices
from splitwright.core.data.duplicate_keys import find_different_rows
from splitwright.core.data.flattening import flatten_objects
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import (
    VALUE_KEY,
    Field,
    KeySummary,
    build_key_table,
    build_objects,
    extract_members,
    get_field,
    load_objects,
    replace_field,
    replace_fields,
    summarize_keys,
)
from splitwright.core.data.scalars import concatenate_strings
from splitwright.core.engine.metrics import TableCatalog
from splitwright.core.engine.operator import Faults, StepContext
from splitwright.core.engine.table_rows import find_lone_surrogates
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_MISSING, KIND_NULL, KIND_OBJECT
from splitwright.core.steps.map.operator import RecordMapper
from splitwright.core.steps.tables.list_selection import CopyDownSelector, ListSelector
from splitwright.core.steps.tables.spec import PARENT, POSITION, ROW, KeyTuple, Tables

_MAX_SORTED_SIZE = 4 << 20
"""The size in bytes of the elements whose rows are held in memory to be put in input order."""
_MAPPED_FIELD_SIZE = 8
"""The size in bytes that each entry of `fields` is assumed to add to a row."""
_MAX_NON_LIST_PATHS = 50_000

NamedColumn = tuple[str, Column]


class Elements(msgspec.Struct):
    """Values that become rows of one table."""

    table: str
    parent_table: str | None
    path: KeyTuple
    """The keys from an item to the list that has these elements."""
    values: Column
    locations: Locations
    item_rows: IntArray
    """The item of the main table that each element is in."""
    links: Sequence[NamedColumn]
    """`_row`, and in a child table `_parent` and `_position`."""
    copied: Sequence[NamedColumn] = ()
    added: Sequence[NamedColumn] = ()
    """In the main table, the parent fields and the key and index fields."""
    uncopied: Sequence[tuple[str, IntArray]] = ()
    """Each `copy_down` column with a mask of the rows whose ancestor had an object or a child table in its place."""

    def take(self, rows: IntArray, values: Column) -> "Elements":
        """Select rows, and move them to the tape of their `values`."""
        links, copied, added = (
            [(name, column.take(rows).copy_to(values.tape)) for name, column in fields]
            for fields in (self.links, self.copied, self.added)
        )
        return Elements(
            self.table,
            self.parent_table,
            self.path,
            values,
            self.locations.take(rows),
            self.item_rows.take(rows),
            links,
            copied,
            added,
            [(name, mask.take(rows)) for name, mask in self.uncopied],
        )


class TableRows(NamedTuple):
    table: str
    parent_table: str | None
    item_rows: IntArray
    ids: Column
    rows: Column
    list_columns: frozenset[str]


class _Lists(NamedTuple):
    """The lists at one path in some elements."""

    arrays: Column
    parent_rows: IntArray
    id_offsets: IntArray
    """The number of children that each parent has in earlier lists."""


class Normalizer:
    def __init__(self, step: Tables, context: StepContext) -> None:
        self.reports_duplicates = True
        self.clashes: dict[int, str] = {}
        """The items in which some row has a name twice, each with that name."""
        self.row_faults: Faults = {}
        """By item. Each address starts at the record."""
        self._context = context
        self._separator = step.separator
        self._catalog = context.metrics.tables = TableCatalog()
        self.list_selector = ListSelector(step, context.metrics)
        self._copy_down = CopyDownSelector(step, context.metrics)
        self._mappers = {table: RecordMapper(table_map, context, table) for table, table_map in step.table_maps.items()}
        # With `lists`, `Tables.check` has validated the table names in `fields`.
        unchecked_tables = self._mappers if step.lists is UNSET else ()
        self._table_stats = {table: context.metrics.track_path("fields", table, (table,)) for table in unchecked_tables}

    def iter_rows(self, all_elements: Elements) -> Iterator[TableRows]:
        """Yield the rows of the elements and of all the tables below them. Each table's rows are in input order."""
        sizes = all_elements.values.estimate_sizes()
        if mapper := self._mappers.get(all_elements.table):
            sizes = sizes + _MAPPED_FIELD_SIZE * mapper.field_count
        for start, stop, values in iter_slices(all_elements.values, sizes, _MAX_SORTED_SIZE):
            elements = (
                all_elements
                if values is all_elements.values
                else all_elements.take(kernel.make_range(start, stop), values)
            )
            batches = self._normalize(elements)
            # One element has only one parent for each table below it, so its rows are in order already.
            yield from batches if stop - start == 1 else _sort_rows([*batches])

    def _normalize(self, elements: Elements) -> Iterator[TableRows]:
        columns, lists = self._extract_lists(elements, *self._flatten(elements))
        self.list_selector.record_matches(elements.path, lists, columns.keep_where(elements.values.match(KIND_OBJECT)))
        if not elements.values.has_only(KIND_OBJECT) or elements.added:
            others = elements.values.keep_where(elements.values.match(KIND_ANY & ~KIND_OBJECT))
            columns = build_objects([(None, columns), (VALUE_KEY, others), *elements.added])
        own_columns = _remove_copies(columns, elements.copied)
        rows = build_objects([*elements.links, *elements.copied, (None, own_columns)])
        clashes = _find_duplicate_names(rows) + ([] if own_columns is columns else _find_duplicate_names(columns))
        for keys, (_, parent_rows, _) in lists.items():
            # One row can have a list under two equivalent paths, such as `a.b` and `b` inside `a`.
            clashes += [(row, ".".join(keys)) for row in parent_rows.take(parent_rows.mark_run_starts().find_zeros())]
        if elements.parent_table is not None:
            self._catalog.parent_links.add((elements.table, elements.parent_table))
        for row, name in clashes:
            # The first name that is found would depend on how the input was divided into blocks.
            item = elements.item_rows[row]
            self.clashes[item] = min(name, self.clashes.get(item, name))
        if elements.table in self._mappers:
            rows = self._map_rows(elements, rows)
        if self._context.writes_table_format and (faults := find_lone_surrogates(rows)):
            self._record_row_faults(elements, faults)
        self._catalog.unselected_lists.update(self.list_selector.iter_unselected_lists(elements.path, columns))
        yield TableRows(
            elements.table,
            elements.parent_table,
            elements.item_rows,
            elements.links[0][1],
            rows,
            frozenset([*map(self._separator.join, lists), *(name for name, mask in elements.uncopied if mask.any())]),
        )

        copied = [*elements.copied, *self._copy_down.iter_fields(elements.table, columns)]
        uncopied = [*elements.uncopied]
        for path_text, name, mask in self._copy_down.iter_uncopied(elements.table, elements.values, columns):
            self._catalog.uncopied_paths.add(path_text)
            uncopied.append((name, mask))
        tables = {
            keys: self.list_selector.get_table_name(elements.table, elements.path, keys) for keys in sorted(lists)
        }
        for keys, table in tables.items():
            self._catalog.add_table(table, elements.path + keys)
        self._record_table_names([elements.table, *tables.values()])
        for keys, table in tables.items():
            for children in self._iter_child_elements(elements, table, keys, lists[keys], copied, uncopied):
                yield from self.iter_rows(children)

    def _map_rows(self, elements: Elements, rows: Column) -> Column:
        """Apply the table's entry in `fields`. Its entries may read the key columns, which stay first."""
        rows = self._context.deduplicate(rows, elements.locations, reports=False)  # A clash is reported already.
        mapped, faults = self._mappers[elements.table].map_records(rows, elements.locations, elements.links[0][1])
        self._record_row_faults(elements, faults)
        removals: dict[str, Field] = {name: (None, mapped.fill_missing()) for name, _ in elements.links}
        return build_objects([*elements.links, (None, replace_fields(mapped, removals))])

    def _record_table_names(self, tables: Sequence[str]) -> None:
        """Update the typo statistics of the table names in `fields`."""
        for table, stats in self._table_stats.items():
            if table in tables:
                stats.record_match(1)
            elif not stats.is_found:
                stats.record_miss(0, tables)

    def _record_row_faults(self, elements: Elements, faults: Faults) -> None:
        rows = IntArray(sorted(faults))
        for position, _, address in elements.locations.resolve(rows):
            row = rows[position]
            fault = faults[row]._replace(address=address + faults[row].address)
            self.row_faults.setdefault(elements.item_rows[row], fault)

    def _flatten(self, elements: Elements) -> tuple[Column, list[tuple[KeySummary, KeyTuple]]]:
        """Return the flattened elements, and each of their keys with the path that it was joined from."""

        def deduplicate(objects: Column, rows: IntArray | None = None) -> Column:
            locations = elements.locations if rows is None else elements.locations.take(rows)
            return self._context.deduplicate(objects, locations, reports=self.reports_duplicates)

        objects = self.list_selector.wrap_single_values(
            deduplicate(load_objects(elements.values)), elements.path, deduplicate
        )
        summaries = summarize_keys(objects)
        paths_by_key: dict[int, KeyTuple] = {summary.key: (summary.name,) for summary in summaries}
        if objects.has_only(KIND_OBJECT) and not any(summary.flags & KIND_OBJECT for summary in summaries):
            return objects, [*zip(summaries, paths_by_key.values(), strict=True)]
        objects = flatten_objects(objects, None, self._separator, deduplicate)
        summaries = summarize_keys(objects)
        return objects, [(summary, _get_path(objects.tape, summary.key, paths_by_key)) for summary in summaries]

    def _record_non_list_paths(self, table_path: KeyTuple, paths: Sequence[tuple[KeySummary, KeyTuple]]) -> None:
        """Record each of `paths` that has a value other than a list or null, and the objects above all of them."""
        recorded_paths, non_list_kinds = self._catalog.non_list_paths, KIND_ANY & ~(KIND_ARRAY | KIND_NULL)
        for summary, path in paths:
            if len(recorded_paths) >= _MAX_NON_LIST_PATHS:
                return
            prefix = path if summary.flags & non_list_kinds else path[:-1]
            while prefix:
                recorded_paths.add(table_path + prefix)
                prefix = prefix[:-1]

    def _extract_lists(
        self, elements: Elements, flat: Column, paths: Sequence[tuple[KeySummary, KeyTuple]]
    ) -> tuple[Column, dict[KeyTuple, _Lists]]:
        """Return the flattened elements without the lists that become tables, and those lists by their keys."""
        codes: dict[KeyTuple, int] = {}
        codes_by_key = {
            summary.key: codes.setdefault(keys, len(codes))
            for summary, path in paths
            if summary.flags & KIND_ARRAY and (keys := self.list_selector.get_list_keys(elements.path, path))
        }
        if self.list_selector.selects_all:
            self._record_non_list_paths(elements.path, paths)
        columns, arrays, parent_rows = extract_members(flat, dict.fromkeys(codes_by_key, KIND_ARRAY))
        totals, positions = count_children(arrays).accumulate(), kernel.make_range(0, len(arrays))
        id_offsets = totals.take(positions) - totals.take(positions - parent_rows.index_within_runs())
        array_codes = build_key_table(flat.tape, codes_by_key).take(kernel.get_keys(flat.tape, arrays.nodes))
        list_keys = [*codes]
        return columns, {
            list_keys[code]: _Lists(arrays.take(rows), parent_rows.take(rows), id_offsets.take(rows))
            for code, rows in array_codes.group_indices(len(codes))
        }

    def _iter_child_elements(
        self,
        parents: Elements,
        table: str,
        keys: KeyTuple,
        lists: _Lists,
        copied: Sequence[NamedColumn],
        uncopied: Sequence[tuple[str, IntArray]],
    ) -> Iterator[Elements]:
        """A child's id is its parent's id and a count, which continues from one list of the parent to the next."""
        locations = parents.locations.take(lists.parent_rows)
        for key in keys:
            locations = locations.enter_field(key, lists.arrays)
        # A lone value was wrapped in an array that the input does not have.
        is_indexed = reduce(get_field, keys, parents.values.take(lists.parent_rows)).match(KIND_ARRAY | KIND_MISSING)
        for children in iter_children(lists.arrays, KIND_ARRAY):
            if not (values := children.values):
                continue
            list_rows, indices = children.get_source_rows(), children.get_indices()
            parent_rows = lists.parent_rows.take(list_rows)
            parent_ids = parents.links[0][1].take(parent_rows).copy_to(values.tape)
            numbers = Column.from_integers(lists.id_offsets.take(list_rows) + indices + 1, values.tape)
            ids = concatenate_strings([parent_ids, values.fill_constant(b'"-"'), numbers])
            yield Elements(
                table,
                parents.table,
                parents.path + keys,
                values,
                locations.enter_children(children, is_indexed),
                parents.item_rows.take(parent_rows),
                [(ROW, ids), (PARENT, parent_ids), (POSITION, Column.from_integers(indices, values.tape))],
                [(name, column.take(parent_rows).copy_to(values.tape)) for name, column in copied],
                uncopied=[(name, mask.take(parent_rows)) for name, mask in uncopied],
            )


def _get_path(tape: Tape, key: int, paths_by_key: dict[int, KeyTuple]) -> KeyTuple:
    """Return the keys that were joined into a flattened key, down to the top-level keys in `paths_by_key`."""
    if key not in paths_by_key:
        prefix, leaf = tape.keys.get_parts(key) or (None, key)
        paths_by_key[key] = (
            *(() if prefix is None else _get_path(tape, prefix, paths_by_key)),
            tape.keys.get_name(leaf),
        )
    return paths_by_key[key]


def _remove_copies(columns: Column, copied: Sequence[NamedColumn]) -> Column:
    """Remove each field that equals the value which is copied down under its name, since that is not a clash."""
    for name, values in copied:
        own = get_field(columns, name)
        if rows := own.nodes.find_nonzero():
            different = rows.take(IntArray(find_different_rows(own.take(rows), values.take(rows))))
            columns = replace_field(columns, name, own.fill_missing().put(different, own.take(different)))
    return columns


def _find_duplicate_names(objects: Column) -> list[tuple[int, str]]:
    _, duplicates, rows = kernel.deduplicate_keys(objects.tape, objects.nodes, False)
    return [*zip(rows, map(objects.tape.keys.get_name, kernel.get_keys(objects.tape, duplicates)), strict=True)]


def _sort_rows(batches: Sequence[TableRows]) -> Iterator[TableRows]:
    """Put each table's rows in input order.

    In a feed converted from XML, a key can have an object in some records and a list of objects in others. The rows of
    a list below that key then have two parent tables, and are built separately.
    """
    batches_by_table: dict[str, list[TableRows]] = {}
    for batch in batches:
        batches_by_table.setdefault(batch.table, []).append(batch)
    for table, own in batches_by_table.items():
        if len({batch.parent_table for batch in own}) == 1:
            yield from own
            continue
        item_rows = kernel.concatenate_arrays([batch.item_rows for batch in own])
        ids, rows = (
            concatenate_columns([batch.ids for batch in own]),
            concatenate_columns([batch.rows for batch in own]),
        )
        numbers = ([*map(int, (row_id or "").split("-"))] for row_id in ids.get_strings())
        sort_keys = [*zip(item_rows, numbers, strict=True)]
        order = IntArray(sorted(range(len(rows)), key=sort_keys.__getitem__))
        yield TableRows(
            table,
            None,
            item_rows.take(order),
            ids.take(order),
            rows.take(order),
            frozenset().union(*(batch.list_columns for batch in own)),
        )
