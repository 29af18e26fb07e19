"""Finding the paths at which a record has a list."""

from collections.abc import Iterator

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import iter_children, iter_chunks
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_CONTAINER, KIND_OBJECT


def find_list_paths(records: Column) -> set[tuple[str, ...]]:
    """`{"a":[{"b":[1]},{"b":2}]}` gives `{("a",), ("a", "b")}`."""
    return {*_iter_list_paths(records, ())}


def _iter_list_paths(values: Column, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if values.has(KIND_ARRAY):
        yield path
        for children in iter_children(values, KIND_ARRAY):
            yield from _iter_list_paths(children.values, path)
    for chunk in iter_chunks(values, KIND_OBJECT) if values.has(KIND_OBJECT) else ():
        tape = chunk.containers.tape
        keys, offsets, members = kernel.group_members(tape, chunk.containers.nodes)
        for index, key in enumerate(keys):
            field = Column(tape, members.slice(offsets[index], offsets[index + 1]))
            if field.has(KIND_CONTAINER):
                yield from _iter_list_paths(field, (*path, tape.keys.get_name(key)))
