"""Where a message has its part, and column operations on the objects along that path."""

from collections.abc import Iterator, Sequence

import msgspec

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, get_elements
from splitwright.core.data.objects import VALUE_KEY, build_objects, get_field, replace_field, replace_fields
from splitwright.core.engine.tracking import PARTS_KEY, PartInfo
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_OBJECT, MAX_TAPE_SIZE


class Layout(msgspec.Struct, frozen=True):
    """The fields of `_parts` that say where a message has its part, and how the parts are combined."""

    type: str = "array"
    path: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    delimiter: str = ""
    sublists: bool = False
    whole: bool = False
    nested: bool = False
    wrapped: bool = False


_decode_layout = msgspec.json.Decoder(Layout).decode


def iter_layouts(infos: Column, info_rows: IntArray | None = None) -> Iterator[tuple[Layout, IntArray]]:
    """Yield each layout of the valid `_parts` in `infos` with its rows, or with its indices in `info_rows`."""
    codes, layouts = build_objects([(name, get_field(infos, name)) for name in Layout.__match_args__]).factorize()
    for code, rows in (codes if info_rows is None else codes.take(info_rows)).group_indices(len(layouts)):
        yield _decode_layout(layouts.get_text(code)), rows


def get_part_path(info: PartInfo | Layout) -> tuple[str, ...]:
    """Return the keys from a message to its part. There are none if the message itself is the part."""
    return info.path if info.path and not info.whole else (VALUE_KEY,) if info.wrapped else ()


def get_parents(messages: Column, path: Sequence[str]) -> list[Column]:
    """Return the object that has each key of `path`, outermost first. An empty `path` gives `[messages]`."""
    parents = [messages]
    for name in path[:-1]:
        parents.append(get_field(parents[-1], name))
    return parents


def replace_at_path(parents: Sequence[Column], path: Sequence[str], values: Column) -> Column:
    """Return the first of `parents` with `values` at `path`, which must not be empty."""
    for objects, name in reversed([*zip(parents, path, strict=True)]):
        values = replace_field(objects, name, values)
    return values


def remove_added_fields(messages: Column, layout: Layout) -> Column:
    """Remove `_parts` and the fields that the split added."""
    return replace_fields(messages, {name: (name, messages.fill_missing()) for name in (*layout.added, PARTS_KEY)})


def restore_stacked_parts(objects: Column, infos: Column) -> Column:
    """Where an info has `stacked`, insert the `_parts` that the object had before the split, at its former index."""
    stacked = get_field(infos, "stacked")
    if not (rows := stacked.find_rows(KIND_ARRAY)):
        return objects
    indices, earlier = (get_elements(stacked.take(rows), kernel.fill_array(index, len(rows))) for index in (0, 1))
    codes, distinct = indices.factorize()
    positions = IntArray(min(max(int(text), 0), MAX_TAPE_SIZE) for text in distinct.get_texts()).take(codes)
    members = Chunk(objects.take(rows), rows).explode(KIND_OBJECT)
    precedes = positions.take(members.parent_rows).is_greater(members.get_indices())
    before, after = (members.build_objects(members.values.keep_where(one)) for one in (precedes, precedes.is_equal(0)))
    return objects.put(rows, build_objects([(None, before), (PARTS_KEY, earlier), (None, after)]))
