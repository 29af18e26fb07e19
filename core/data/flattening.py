"""Joining the keys of nested objects into column names. Each joined key keeps its source path."""

from collections.abc import Callable, Iterator

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, iter_slices
from splitwright.core.data.objects import load_objects
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_OBJECT, NO_KEY

_MAX_FLATTENED_SIZE = 8 << 20

Deduplicate = Callable[[Column, IntArray], Column]
"""Takes nested objects and the row that each is in, and returns the objects without duplicate keys."""


def iter_flattenable(batch: RecordBatch) -> Iterator[RecordBatch]:
    """Divide a batch so that flattening each part takes bounded memory, even if its records share a wide object."""
    sizes = kernel.measure_values(batch.values.tape, batch.values.nodes)
    for start, stop, values in iter_slices(batch.values, sizes, _MAX_FLATTENED_SIZE):
        yield (
            batch
            if values is batch.values
            else RecordBatch(values, batch.locations.take(kernel.make_range(start, stop)))
        )


def prefix_keys(objects: Column, prefix: str | None, separator: str) -> Column:
    """With the prefix `p`, `{"a":{"b":1}}` gives `{"p.a":{"b":1}}`. The objects must be in memory."""
    return _flatten(objects, prefix, separator, is_recursive=False)[0] if prefix is not None else objects


def tag_keys(objects: Column, tag: str) -> Column:
    """Attach `tag` to each top-level key. The names are unchanged, and `KeyTable.get_tag` returns the tag."""
    tape = objects.tape
    return Column(tape, kernel.flatten(tape, objects.nodes, tape.keys.get_id(tag), NO_KEY, False)[0])


def flatten_objects(objects: Column, prefix: str | None, separator: str, deduplicate: Deduplicate) -> Column:
    """With the prefix `p`, `{"a":{"b":1},"c":{}}` gives `{"p.a.b":1,"p.c":{}}`. The objects must be in memory.

    Two paths may give one name. Both members are then kept, so that the caller can report the clash.
    """
    flat, rows = _flatten(objects, prefix, separator, is_recursive=True)
    if not rows:
        return flat
    regular = _normalize_members(objects.take(rows), rows, deduplicate)
    return flat.put(rows, _flatten(regular, prefix, separator, is_recursive=True)[0])


def drop_object_members(objects: Column) -> Column:
    """`{"a":1,"c":{}}` gives `{"a":1}`. The objects must be in memory."""
    chunk = Chunk(objects, kernel.make_range(0, len(objects)))
    members = chunk.explode(KIND_OBJECT)
    if not members.values.has(KIND_OBJECT):
        return objects
    kept = members.build_objects(members.values.keep_where(members.values.match(KIND_ANY & ~KIND_OBJECT)))
    return objects.replace_where(objects.match(KIND_OBJECT), kept)


def _flatten(objects: Column, prefix: str | None, separator: str, *, is_recursive: bool) -> tuple[Column, IntArray]:
    keys = objects.tape.keys
    prefix_key = NO_KEY if prefix is None else keys.get_id(prefix)
    nodes, irregular_rows = kernel.flatten(
        objects.tape, objects.nodes, prefix_key, keys.get_id(separator), is_recursive
    )
    return Column(objects.tape, nodes), irregular_rows


def _normalize_members(objects: Column, rows: IntArray, deduplicate: Deduplicate) -> Column:
    """Load every nested object, and remove its duplicate keys."""
    members = Chunk(objects, rows).explode(KIND_OBJECT)
    if not (nested := members.values.find_rows(KIND_OBJECT)):
        return objects
    nested_rows = members.get_source_rows().take(nested)
    inner = deduplicate(load_objects(members.values.take(nested)), nested_rows)
    return members.build_objects(members.values.put(nested, _normalize_members(inner, nested_rows, deduplicate)))
