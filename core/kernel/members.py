"""Converting between objects and Python dictionaries that hold each member as JSON text."""

from typing import Any

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, fill_array
    from splitwright.core.kernel.buffers import create_output_buffer
    from splitwright.core.kernel.constants import KIND_OBJECT, MISSING_NODE
    from splitwright.core.kernel.render import append_json
    from splitwright.core.kernel.tape import Tape


def render_members(tape: Tape, nodes: IntArray) -> list[dict[bytes, Any]]:
    """Return a dictionary for each object: `{"a":[1]}` gives `{b'"a":': b"[1]"}`. Any other value gives `{}`.

    A key has the spelling with the fewest escapes, and an external value has no text. A member that shares its storage
    with the previous member of that name is rendered only once.
    """
    tape.check_nodes(nodes)
    output, externals = create_output_buffer(256), allocate_array(0)
    data, keys = tape.nodes.data, tape.keys.data
    # These three are indexed by key id.
    labels: list[Any] = [None] * tape.keys.size
    previous_texts: list[Any] = [b""] * tape.keys.size
    previous_nodes: IntArray = fill_array(MISSING_NODE, tape.keys.size)
    result = []
    for row in range(nodes.size):
        node = nodes.data[row]
        members: dict[bytes, Any] = {}
        for child in range(data[node].first, data[node].first + data[node].count):
            if not data[node].flags & KIND_OBJECT:
                break
            name: int64 = keys[data[child].key].name
            previous: int64 = previous_nodes.data[name]
            if previous == MISSING_NODE:
                labels[name] = tape.keys.text.get_bytes(keys[name].start, keys[name].end)
            if (
                data[child].flags != data[previous].flags
                or data[child].start != data[previous].start
                or data[child].end != data[previous].end
                or data[child].first != data[previous].first
                or data[child].count != data[previous].count
            ):
                output.size = 0
                append_json(output, tape, child, externals)
                previous_nodes.data[name], previous_texts[name] = child, output.get_bytes(0, output.size)
            members[labels[name]] = previous_texts[name]
        result.append(members)
    return result


def join_members(members: dict[bytes, Any]) -> bytes:
    """Return the object for a dictionary from `render_members`. A value may itself be such a dictionary."""
    pieces: list[bytes] = []
    for label, value in members.items():
        pieces.append(b"," if pieces else b"{")
        pieces.append(label)
        pieces.append(value if isinstance(value, bytes) else join_members(value))
    pieces.append(b"}" if pieces else b"{}")
    return b"".join(pieces)
