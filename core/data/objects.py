"""Operations on the fields of objects. A value that is not an object has no fields, and passes through unchanged."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import msgspec

from splitwright.core import kernel
from splitwright.core.data.column import Column, align_columns, get_newest_tape
from splitwright.core.data.containers import Chunk, concatenate_containers, map_chunks
from splitwright.core.data.large_value import LargeValue
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import IS_EXTERNAL, KIND_OBJECT, NO_KEY

Field = tuple[str | None, Column]
"""A name and its values. With the name None, the values are objects whose members are inserted instead."""

VALUE_KEY = "value"
"""The key of a value that must become an object, and is not one."""


class KeySummary(msgspec.Struct, frozen=True, gc=False):
    """A struct, because a named tuple is several times slower to create for each of thousands of keys."""

    key: int
    """The id in the tape. Keys with one name have different ids if their literals or source paths differ."""
    name: str
    first_row: int
    flags: int
    """The combined flags of the key's values."""


def summarize_keys(objects: Column) -> list[KeySummary]:
    """Describe the distinct keys of objects that are in memory, in order of first appearance."""
    keys, first_rows, flags = kernel.summarize_keys(objects.tape, objects.nodes)
    return [*map(KeySummary, keys, map(objects.tape.keys.get_name, keys), first_rows, flags)]


def get_names(objects: Column) -> list[str]:
    """Return the distinct field names of objects that are in memory, in order of first appearance."""
    return [*dict.fromkeys(map(objects.tape.keys.get_name, kernel.summarize_keys(objects.tape, objects.nodes)[0]))]


def list_key_names(tape: Tape) -> list[str] | None:
    """Return the name of every key at any depth of any value in the tape, or None if that is not known."""
    return None if tape.external_values else [*map(tape.keys.get_name, range(1, len(tape.keys)))]


def find_flattened_names(tape: Tape, keys: Iterable[int]) -> set[str]:
    """Return the names of the objects that were flattened into these keys: `{"a", "a.b"}` for `a.b.c`."""
    names: set[str] = set()
    prefixes = set()
    for key in filter(tape.keys.get_parts, keys):  # `filter` skips the many plain keys without a Python call.
        if parts := tape.keys.get_parts(key):
            prefixes.add(parts[0])
            if tape.keys.get_parts(parts[1]):
                start = tape.keys.get_name(key).removesuffix(tape.keys.get_name(parts[1]))
                names.update(start + name for name in find_flattened_names(tape, parts[1:]))
    return names.union(map(tape.keys.get_name, prefixes), find_flattened_names(tape, prefixes) if prefixes else ())


def find_field(objects: Column, name: str) -> tuple[Column, Column, IntArray]:
    """Return each object's last value for `name`, the objects in which it is repeated, and the rows of those."""
    if objects.known_fields and name in objects.known_fields:
        return objects.known_fields[name], objects.slice(0, 0), IntArray()
    if objects.tape.external_values:
        objects = _narrow_large_objects(objects, lambda chunk: keep_fields(chunk.containers, [name]), ("field", name))
    if not (key := objects.tape.keys.find_id(name)):
        return objects.fill_missing(), objects.slice(0, 0), IntArray()
    nodes, repeated_rows, flags = kernel.get_field(objects.tape, objects.nodes, key)
    return Column(objects.tape, nodes, flags), objects.take(repeated_rows), repeated_rows


def get_field(objects: Column, name: str) -> Column:
    return find_field(objects, name)[0]


def keep_fields(objects: Column, names: Iterable[str]) -> Column:
    """Remove all other fields from objects that are in memory."""
    keys = IntArray(filter(None, map(objects.tape.keys.find_id, names)))
    return Column(objects.tape, kernel.keep_members(objects.tape, objects.nodes, keys))


def _narrow_large_objects(objects: Column, narrow: Callable[[Chunk], Column], cache_key: object) -> Column:
    """Replace each large object with an object in memory that has the members which `narrow` keeps."""
    rows = IntArray(row for row, _ in objects.iter_large_values(KIND_OBJECT))
    if not rows:
        return objects
    return objects.put(rows, load_objects(map_chunks(objects.take(rows), KIND_OBJECT, narrow, cache_key)))


def select_fields(objects: Column, is_selected: Callable[[str], bool]) -> Column:
    """Return objects in memory with only the selected fields. Pass the same `is_selected` object on each call."""
    narrowed = _narrow_large_objects(objects, lambda chunk: _filter_members(chunk.containers, is_selected), is_selected)
    return _filter_members(narrowed, is_selected)


def _filter_members(objects: Column, is_selected: Callable[[str], bool]) -> Column:
    return keep_fields(objects, filter(is_selected, get_names(objects)))


def extract_members(objects: Column, kinds_by_key: Mapping[int, int]) -> tuple[Column, Column, IntArray]:
    """Remove the members with the given key ids and kinds from objects that are in memory.

    Return the remaining objects, the removed members, and the row of each removed member.
    """
    tape = objects.tape
    if not kinds_by_key:
        return objects, objects.slice(0, 0), IntArray()
    remaining, members, rows = kernel.extract_members(tape, objects.nodes, build_key_table(tape, kinds_by_key))
    return Column(tape, remaining), Column(tape, members), rows


def build_key_table(tape: Tape, values_by_key: Mapping[int, int]) -> IntArray:
    """Return an array that is indexed by key id, with 0 for the keys that `values_by_key` lacks."""
    return kernel.fill_array(0, len(tape.keys)).put(IntArray(values_by_key), IntArray(values_by_key.values()))


def load_objects(objects: Column) -> Column:
    """Return the objects with their own members in memory. A member that is a large value stays outside."""
    if not (objects.tape.external_values and (rows := objects.find_rows(IS_EXTERNAL))):
        return objects
    # A large parent is repeated for each of its items, so Python visits only the distinct nodes.
    nodes = objects.nodes.take(rows).tolist()
    replacements = {node: node for node in set(nodes)}
    distinct = Column(objects.tape, IntArray(replacements))
    copies: dict[LargeValue, int] = {}  # Different nodes may refer to one value.
    for index, value in distinct.iter_large_values(KIND_OBJECT):
        if load_objects not in value.cache:
            tape = Tape()
            chunks = [Column(source, IntArray([node])).copy_to(tape) for source, node in value.iter_loaded_chunks()]
            value.cache[load_objects] = build_objects([(None, chunk) for chunk in chunks])
        if value not in copies:
            copies[value] = value.cache[load_objects].copy_to(objects.tape).nodes[0]
        replacements[distinct.nodes[index]] = copies[value]
    return Column(objects.tape, objects.nodes.put(rows, IntArray(map(replacements.__getitem__, nodes))))


def _get_key_ids(tape: Tape, names: Iterable[str | None]) -> IntArray:
    return IntArray([NO_KEY if name is None else tape.keys.get_id(name) for name in names])


def build_objects(fields: Sequence[Field]) -> Column:
    """Build an object for each row from one or more fields. A missing value is omitted, and no name is checked.

    `[("a", 1), (None, {"b":2})]` gives `{"a":1,"b":2}`.
    """
    names = [name for name, _ in fields]
    if names == [None] and fields[0][1].has_only(KIND_OBJECT):
        return fields[0][1]
    columns = align_columns([values for _, values in fields])
    tape = columns[0].tape
    nodes = kernel.build_objects(tape, _get_key_ids(tape, names), [values.nodes for values in columns], len(columns[0]))
    known_fields = {name: values for name, values in zip(names, columns, strict=True) if name is not None}
    if len(known_fields) == len(names):  # The names are distinct.
        return Column(tape, nodes, KIND_OBJECT if nodes else 0, known_fields)
    result = Column(tape, nodes)
    if not tape.external_values:
        return result
    inserted = (values for name, values in zip(names, columns, strict=True) if name is None)
    for row, value in dict(pair for values in inserted for pair in values.iter_large_values(KIND_OBJECT)).items():
        cells = [values.slice(row, row + 1) for values in columns]
        pieces = (
            cell.keep_where(cell.match(KIND_OBJECT)) if name is None else build_objects([(name, cell)])
            for name, cell in zip(names, cells, strict=True)
        )
        result = result.put(IntArray([row]), concatenate_containers(pieces, value.spool).copy_to(tape))
    return result


def replace_fields(objects: Column, replacements: Mapping[str, Field]) -> Column:
    """Replace existing fields where they stand. A missing value removes the field.

    `{"a":1,"b":2}` with `{"a": ("c", 3)}` gives `{"c":3,"b":2}`.
    """

    def replace_in_chunk(chunk: Chunk) -> Column:
        tape = chunk.containers.tape
        columns = [values.take(chunk.rows).copy_to(tape).nodes for _, values in replacements.values()]
        new_keys = _get_key_ids(tape, [name for name, _ in replacements.values()])
        old_keys = _get_key_ids(tape, replacements)
        return Column(tape, kernel.replace_fields(tape, chunk.containers.nodes, old_keys, new_keys, columns))

    objects = objects.copy_to(get_newest_tape([objects, *(values for _, values in replacements.values())]))
    return map_chunks(objects, KIND_OBJECT, replace_in_chunk) if replacements else objects


def replace_field(objects: Column, name: str, values: Column) -> Column:
    tape = objects.tape
    if values.tape is tape and not tape.external_values:
        keys = IntArray([tape.keys.get_id(name)])
        return Column(tape, kernel.replace_fields(tape, objects.nodes, keys, keys, [values.nodes]))
    return replace_fields(objects, {name: (name, values)})


def convert_to_objects(values: Column) -> Column:
    """Replace each value that is not an object with `{"value": ...}`."""
    if values.has_only(KIND_OBJECT):
        return values
    return build_objects([(VALUE_KEY, values)]).replace_where(values.match(KIND_OBJECT), values)
