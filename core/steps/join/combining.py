"""Combining the parts of each complete group into one record."""

from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, concatenate_arrays, get_elements
from splitwright.core.data.objects import VALUE_KEY, build_objects, get_field, replace_fields
from splitwright.core.engine.tracking import PARTS_KEY
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_OBJECT, MAX_TAPE_SIZE
from splitwright.core.steps.join.layouts import (
    Layout,
    get_parents,
    iter_layouts,
    remove_added_fields,
    replace_at_path,
    restore_stacked_parts,
)


class Groups(NamedTuple):
    """A row for each group. All columns are on one tape."""

    messages: Column
    """The message with the lowest index, which gives the record its other fields."""
    parts: Column
    """An array of the parts, sorted by index."""
    keys: Column
    """For the parts of an object, an array of their keys."""

    def take(self, rows: IntArray) -> "Groups":
        return Groups(*(column.take(rows) for column in self))


def combine_groups(groups: Groups) -> tuple[Column, IntArray]:
    """Return the records, with the `_parts` of their next level if they have one, and the splits that each undoes.

    An array that was directly inside another undoes no split of its own, so its count is 0 instead of 1.
    """
    infos = get_field(groups.messages, PARTS_KEY).load()
    records, split_counts = infos.fill_missing(), kernel.fill_array(1, len(infos))
    for layout, rows in iter_layouts(infos):
        values = _build_records(groups.take(rows), layout)
        if layout.path:
            values = _add_outer_parts(values, infos.take(rows), layout)
        elif layout.whole and not layout.wrapped:
            values = restore_stacked_parts(values, infos.take(rows))
        records = records.put(rows, values)
        split_counts = split_counts.put(rows, kernel.fill_array(not layout.nested, len(rows)))
    return records, split_counts


def _build_records(groups: Groups, layout: Layout) -> Column:
    if layout.whole and layout.wrapped:
        return get_elements(groups.parts, kernel.fill_array(0, len(groups.parts)))
    if layout.whole:
        return remove_added_fields(groups.messages, layout)
    values = _combine_parts(groups, layout)
    if layout.wrapped or not layout.path:
        return values
    return replace_at_path(get_parents(remove_added_fields(groups.messages, layout), layout.path), layout.path, values)


def _combine_parts(groups: Groups, layout: Layout) -> Column:
    tape, group_count = groups.parts.tape, len(groups.parts)
    if layout.type == "string":
        delimiter = Column.from_strings([layout.delimiter], tape).nodes[0]
        return Column(tape, kernel.join_elements(tape, groups.parts.nodes, delimiter, 2 * MAX_TAPE_SIZE))
    if layout.type == "array" and not layout.sublists:
        return groups.parts
    rows = kernel.make_range(0, group_count)
    parts, parent_rows, _ = Chunk(groups.parts, rows).explode(KIND_ARRAY)
    if layout.type == "array":
        return concatenate_arrays(parts, parent_rows, group_count)
    keys = kernel.convert_strings_to_keys(tape, Chunk(groups.keys, rows).explode(KIND_ARRAY).values.nodes)
    return Column(tape, kernel.implode(tape, parts.nodes, parent_rows, group_count, keys))


def _add_outer_parts(records: Column, infos: Column, layout: Layout) -> Column:
    """The next level is the enclosing array, or else the one that the record had before the split."""
    outer, stacked = get_field(infos, "outer"), get_field(infos, "stacked")
    has_outer, has_stacked = outer.match(KIND_OBJECT), stacked.match(KIND_ARRAY)
    if layout.wrapped:
        records = records.replace_where(has_outer | has_stacked, build_objects([(VALUE_KEY, records)]))
    if has_outer.any():
        inherited = {
            "wrapped": infos.fill_constant(b"true") if layout.wrapped else infos.fill_missing(),
            "stacked": stacked.keep_where(has_stacked),
        }
        own_fields = replace_fields(outer, {name: (name, outer.fill_missing()) for name in inherited})
        outer = build_objects([(None, own_fields), *inherited.items()])
        records = records.replace_where(has_outer, build_objects([(None, records), (PARTS_KEY, outer)]))
    return restore_stacked_parts(records, infos.keep_where(has_outer.is_equal(0)))
