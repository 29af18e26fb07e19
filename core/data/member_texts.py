"""Rendering the members of objects separately, so that a long field which many objects share is rendered once."""

from typing import Any

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk
from splitwright.core.data.large_value import render_key
from splitwright.core.kernel.constants import KIND_CONTAINER, KIND_OBJECT


def get_member_texts(objects: Column) -> list[dict[bytes, Any]]:
    """Return a dictionary for each object, which must be in memory: `{"a":[1]}` gives `{b'"a":': b"[1]"}`."""
    tape = objects.tape
    results = kernel.render_members(tape, objects.nodes)
    if not tape.external_values:
        return results
    children = Chunk(objects, kernel.make_range(0, len(objects))).explode(KIND_OBJECT)
    members, keys = children.values, kernel.get_keys(tape, children.values.nodes)
    large_values = dict(members.iter_large_values(KIND_CONTAINER))
    for index in kernel.find_external_rows(tape, members.nodes):
        # A large value outlives a batch, so it is rendered only for the first batch that has it.
        cache = large_values[index].cache if index in large_values else {}
        if get_member_texts not in cache:
            cache[get_member_texts] = members.get_text(index)
        label = render_key(tape, tape.keys.get_id(tape.keys.get_name(keys[index])))
        results[children.parent_rows[index]][label] = cache[get_member_texts]
    return results
