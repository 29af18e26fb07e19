"""Finds the record and the item that a previewed output was made from."""

from contextlib import closing
from itertools import chain, islice, repeat
from pathlib import Path
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.config import Config
from splitwright.core.data.column import Column
from splitwright.core.data.containers import count_children, get_elements
from splitwright.core.data.locations import Address, Trace
from splitwright.core.data.objects import get_field
from splitwright.core.editor.columns import escape_lone_surrogates
from splitwright.core.editor.preview import iter_output_batches
from splitwright.core.editor.rules import get_rules
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_CONTAINER


class OutputOrigin(NamedTuple):
    record: bytes
    path: str
    """For example, `orders[2].line_items[0]`. Empty if the output was made from the whole record."""
    lines: range
    """The item's lines in the indented record, from 0."""
    addresses: tuple[Address, Address] = ((), ())
    """Of the output's first and last items."""
    may_be_incomplete: bool = False
    """The output is the last batch, which could have more items if the input were longer."""


class _PathFrame(NamedTuple):
    """One key or index of an address, resolved in a record."""

    segment: str | int
    array_length: int | None
    container: Column
    get_child: Column


def trace_output(config: Config, source: Path | bytes, position: int) -> OutputOrigin | None:
    """Return the item that gave the output at `position` of `run_preview(config, data)`."""
    with closing(iter_output_batches(config, source, is_traced=True)) as batches:
        traces = chain.from_iterable(batch.locations.traces or repeat(None, len(batch)) for batch in batches)
        origin = None
        for trace in islice(traces, position, None):
            if origin:
                return origin
            origin = _locate_item(trace) if trace else None
    return origin and origin._replace(may_be_incomplete=any(get_rules(step).groups_items for step in config.steps))


def _locate_item(trace: Trace) -> OutputOrigin:
    text = trace.source
    record = Column.from_json([text])
    if trace.split_input:
        # An earlier step may have unpacked or filtered a value on the item's path. The record is then shown as the
        # splitting step received it.
        split_input = Column.from_json([trace.split_input])
        source_frames, split_frames = (_resolve_address(values, trace.first) for values in (record, split_input))
        if [frame[:2] for frame in source_frames] != [frame[:2] for frame in split_frames]:
            text, record = trace.split_input, split_input
    first, last = _resolve_address(record, trace.first), _resolve_address(record, trace.last)
    if not first:
        return OutputOrigin(text, "", range(0))
    path = _format_path(first)
    if _format_path(last) != path:
        path += f" to {_format_path(last[-1:])}"
    last = last or first
    addresses = tuple(frame.segment for frame in first), tuple(frame.segment for frame in last)
    return OutputOrigin(text, path, range(_find_lines(first).start, _find_lines(last).stop), addresses)


def _resolve_address(value: Column, address: Address) -> list[_PathFrame]:
    """Follow `address` as far as the one row of `value` allows. An index past the end selects the last element."""
    frames = []
    for segment in address:
        length = None
        if isinstance(segment, int):
            length = count_children(value)[0]
            segment = min(segment, length - 1)
            child = get_elements(value, IntArray([segment]))
        else:
            child = get_field(value, segment)
        if not child.nodes.any():
            break
        frames.append(_PathFrame(segment, length, value, child))
        value = child
    return frames


def _find_lines(frames: list[_PathFrame]) -> range:
    """Return the lines that the last frame's child takes in the indented record."""
    start = 0
    for frame in frames:
        siblings = _explode(frame.container)
        index = siblings.nodes.is_equal(frame.get_child.nodes[0]).find_nonzero()[0]
        start += 1 + _count_lines(siblings.slice(0, index))
    return range(start, start + _count_lines(frames[-1].get_child))


def _count_lines(values: Column) -> int:
    """Each value at any depth starts a line, and each container with children has another for its closing bracket."""
    line_count = 0
    while values:
        line_count += len(values) + len(count_children(values).find_nonzero())
        values = _explode(values)
    return line_count


def _explode(containers: Column) -> Column:
    return Column(containers.tape, kernel.explode(containers.tape, containers.nodes, KIND_CONTAINER)[0])


def _format_path(frames: list[_PathFrame]) -> str:
    parts = (f"[{segment}]" if isinstance(segment, int) else f".{segment}" for segment, *_ in frames)
    return escape_lone_surrogates("".join(parts).removeprefix("."))
