"""Column operations that the editor needs in order to describe values to the user."""

from collections.abc import Iterator

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import iter_children, iter_chunks
from splitwright.core.data.objects import load_objects
from splitwright.core.data.paths import KeyPath
from splitwright.core.data.syntax import find_syntax_problem
from splitwright.core.kernel.constants import (
    KIND_ARRAY,
    KIND_BOOLEAN,
    KIND_NULL,
    KIND_NUMBER,
    KIND_OBJECT,
    KIND_STRING,
)

KIND_BY_JSON_TYPE = {
    "array": KIND_ARRAY,
    "object": KIND_OBJECT,
    "string": KIND_STRING,
    "number": KIND_NUMBER,
    "boolean": KIND_BOOLEAN,
    "null": KIND_NULL,
}
"""In the order of the counts that `kernel.summarize_values` returns."""
MAX_FIELD_DEPTH = 6


def parse_value(text: bytes) -> Column | None:
    """Return a column with one row, or None unless `text` is exactly one JSON value."""
    return None if find_syntax_problem(text) else Column.from_json([text])


def get_json_types(values: Column) -> list[str]:
    """Return the JSON types that occur in `values`, such as `["string", "null"]`."""
    return [json_type for json_type, kind in KIND_BY_JSON_TYPE.items() if values.has(kind)]


def escape_lone_surrogates(text: str) -> str:
    """Replace each lone surrogate, which UTF-8 cannot encode, with its JSON escape."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def can_name_key(key: str) -> bool:
    """Return False for a key with a lone surrogate. A config cannot contain it, so the editor never offers it."""
    return escape_lone_surrogates(key) == key


def explode_arrays(arrays: Column) -> Column:
    """Return the elements of arrays that are in memory: `[1,2]`, `7` and `[3]` give `1`, `2` and `3`."""
    return Column(arrays.tape, kernel.explode(arrays.tape, arrays.nodes, KIND_ARRAY)[0])


def iter_elements(arrays: Column) -> Iterator[Column]:
    """Yield the elements of arrays of any size, in batches."""
    return (children.values for children in iter_children(arrays, KIND_ARRAY))


def iter_fields(objects: Column) -> Iterator[tuple[str, Column]]:
    """Yield each field name with its values. A name is yielded again for each chunk of a large object that has it."""
    for chunk in iter_chunks(objects, KIND_OBJECT):
        tape = chunk.containers.tape
        keys, offsets, members = kernel.group_members(tape, chunk.containers.nodes)
        for index, key in enumerate(keys):
            if can_name_key(name := tape.keys.get_name(key)):
                yield name, Column(tape, members.slice(offsets[index], offsets[index + 1]))


def iter_nested_fields(
    objects: Column, max_depth: int = MAX_FIELD_DEPTH, parent_keys: tuple[str, ...] = ()
) -> Iterator[tuple[str, Column]]:
    """As `iter_fields`, down to `max_depth` levels. Each name is the `from` of a map entry that reads the field.

    `{"a":{"b":1}}` gives `a` with `{"b":1}`, and then `a.b` with `1`.
    """
    for key, values in iter_fields(objects):
        yield (str(KeyPath((*parent_keys, key))) if parent_keys else key), values
        if max_depth > 1 and values.has(KIND_OBJECT):
            yield from iter_nested_fields(values, max_depth - 1, (*parent_keys, key))


def get_members(single_object: Column) -> dict[str, Column]:
    """Return the members of a column's only row by name. A value that is not an object has none."""
    return dict(iter_fields(load_objects(single_object)))
