"""Dividing a batch of messages into runs of parts, with column operations."""

from collections.abc import Iterable
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import number_runs
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import get_field, load_objects, replace_field, select_fields
from splitwright.core.engine.operator import Fault, StepContext
from splitwright.core.engine.tracking import INPUT_KEY, PARTS_KEY, PartInfo
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import HAS_LONE_SURROGATE, KIND_STRING
from splitwright.core.steps.join.layouts import (
    Layout,
    get_part_path,
    iter_layouts,
    remove_added_fields,
    replace_at_path,
    restore_stacked_parts,
)
from splitwright.core.steps.join.validation import count_levels, describe_invalid_part, get_valid_kinds, validate_info

_MAX_INTEGER_DIGITS = 18


class Parts(NamedTuple):
    """A row for each valid message. A run is consecutive parts of one group whose other fields are equal."""

    rows: IntArray
    """The rows of the batch."""
    messages: Column
    """The objects on the path to the part are in memory, and have no duplicate keys."""
    infos: Column
    values: Column
    run_starts: IntArray
    level_counts: IntArray
    """The number of groups that the message is a part of."""
    sizes: IntArray
    """An upper bound on the bytes in which the message can differ from the others of its run."""

    def take(self, rows: IntArray) -> "Parts":
        """`rows` must be whole runs."""
        return Parts._make(column.take(rows) for column in self)


def read_parts(batch: RecordBatch, forced_starts: IntArray, context: StepContext) -> Parts:
    """Reject the messages that cannot be joined. Each row in the mask `forced_starts` starts a run."""
    messages = load_objects(context.deduplicate(batch.values, batch.locations))
    infos = context.deduplicate(get_field(messages, PARTS_KEY).load(), batch.locations, reports=False)
    run_starts = _mark_info_runs(infos) | forced_starts
    codes, results = _validate_infos(infos.take(run_starts.find_nonzero()))
    codes = codes.take(number_runs(run_starts))
    level_counts = IntArray([0 if isinstance(one, Fault) else count_levels(one) for one in results]).take(codes)
    faults = {row: fault for row in level_counts.find_zeros() if isinstance(fault := results[codes[row]], Fault)}
    values, sizes = messages.fill_missing(), kernel.fill_array(0, len(messages))
    valid_rows, valid_starts = level_counts.find_nonzero(), level_counts.select(run_starts, 0)
    first_infos = infos.take(valid_starts.find_nonzero())
    for layout, indices in iter_layouts(first_infos, number_runs(valid_starts).take(valid_rows)):
        rows = valid_rows.take(indices)
        found = _find_parts(messages.take(rows), infos.take(rows), batch.locations.take(rows), layout, context)
        is_valid = found.values.match(get_valid_kinds(layout))
        for index in is_valid.find_zeros():
            faults[rows[index]] = describe_invalid_part(layout, found.values.get_kind(index))
        messages, values = messages.put(rows, found.messages), values.put(rows, found.values.keep_where(is_valid))
        run_starts = run_starts.put(rows, run_starts.take(rows) | found.run_starts | is_valid.mark_run_starts())
        sizes = sizes.put(rows, found.sizes)
    context.reject(faults, messages, batch.locations)
    parts = Parts(kernel.make_range(0, len(values)), messages, infos, values, run_starts, level_counts, sizes)
    return parts.take(values.nodes.find_nonzero()) if faults else parts


def list_varying_names(layout: Layout) -> list[str]:
    """Return the added fields that may differ within a run. `_input` is the same in all parts, and may be large."""
    return [name for name in layout.added if name not in (INPUT_KEY, PARTS_KEY)]


def select_outer_fields(messages: Column, layout: Layout) -> Column:
    """If each message is itself the part, keep only `_parts` and the added fields."""
    if get_part_path(layout) or layout.whole:
        return messages
    return select_fields(messages, {*layout.added, PARTS_KEY}.__contains__)


def read_integers(infos: Column, name: str) -> IntArray:
    """Return the field `name` where it is a non-negative integer, and -1 elsewhere."""
    codes, distinct = get_field(infos, name).factorize()
    integers = (int(one) if one.isdigit() and len(one) <= _MAX_INTEGER_DIGITS else -1 for one in distinct.get_texts())
    return IntArray(integers).take(codes)


def _mark_info_runs(infos: Column) -> IntArray:
    """Return 0 for each `_parts` that is the previous one with the next index, and 1 for the others."""
    indices, counts = read_integers(infos, "index"), read_integers(infos, "count")
    run_starts: IntArray = (
        _mark_equal_runs(infos, ["index", "key"])
        | (indices - kernel.make_range(0, len(infos))).mark_run_starts()
        | indices.is_greater(-1).mark_run_starts()
        | indices.is_greater(counts - 1)
        | get_field(infos, "key").match(KIND_STRING).mark_run_starts()
    )
    return run_starts


def _mark_equal_runs(values: Column, ignored_names: Iterable[str]) -> IntArray:
    return kernel.mark_equal_runs(values.tape, values.nodes, IntArray(map(values.tape.keys.get_id, ignored_names)))


def _validate_infos(infos: Column) -> tuple[IntArray, list[PartInfo | Fault]]:
    """Return for each row an index into the results. Infos that differ only in the text of `id` share a result."""
    ids = get_field(infos, "id")
    ids = ids.replace_where(ids.match(KIND_STRING) - ids.match(HAS_LONE_SURROGATE), ids.fill_constant(b'""'))
    codes, distinct = replace_field(infos, "id", ids).factorize()
    return codes, [*map(validate_info, distinct.get_texts())]


class _FoundParts(NamedTuple):
    messages: Column
    values: Column
    run_starts: IntArray
    sizes: IntArray


def _find_parts(
    messages: Column, infos: Column, locations: Locations, layout: Layout, context: StepContext
) -> _FoundParts:
    path, varying_names = get_part_path(layout), list_varying_names(layout)
    parents = [select_outer_fields(messages, layout)]
    for name in path[:-1]:
        locations = locations.enter_field(name, parents[-1])
        parents.append(load_objects(context.deduplicate(get_field(parents[-1], name), locations)))
    if path[1:]:
        messages = replace_at_path(parents[:-1], path[:-1], parents[-1])
    if path:
        values = messages.fill_missing() if path[0] in (*layout.added, PARTS_KEY) else get_field(parents[-1], path[-1])
    elif layout.whole:
        values = messages.fill_null()
    else:
        # Each part of a record that was itself split had its own `_parts`, if any.
        values = restore_stacked_parts(remove_added_fields(messages, layout), infos)
    run_starts = _mark_equal_runs(parents[0], [*path[:1], *varying_names, PARTS_KEY])
    for depth, objects in enumerate(parents[1:], 1):
        run_starts |= _mark_equal_runs(objects, [path[depth]])
    sizes = values.estimate_sizes() + get_field(infos, "key").estimate_sizes()
    for name in varying_names:
        sizes += get_field(messages, name).estimate_sizes()
    return _FoundParts(messages, values, run_starts, sizes)
