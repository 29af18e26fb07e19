"""Transforming values in place. A fault removes and rejects the innermost enclosing element, or else the record."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, get_member_keys, map_chunks, number_runs
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import get_field, replace_field
from splitwright.core.data.paths import Wildcard
from splitwright.core.engine.operator import Faults, StepContext
from splitwright.core.engine.path_resolver import PathResolver, map_fault_rows
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_CONTAINER, KIND_MISSING, KIND_OBJECT


class Transformed(NamedTuple):
    values: Column
    """A missing value removes the field, element or record. The value of a row that has a fault is ignored."""
    faults: Faults


Transform = Callable[[Column, Locations], Transformed]
"""Must return a missing value, and no fault, for a value that is missing."""
LocationRunMarker = Callable[[Column, Locations], IntArray]
"""For a transform that reads its locations: marks each row whose location may give another result than the last."""


def transform_records(batch: RecordBatch, transform: Transform, context: StepContext) -> RecordBatch:
    """Apply `transform` to the records, and drop those that it removes or that have a fault."""
    metrics = context.metrics
    removed_count = metrics.reject_count + metrics.filtered_count
    values = reject_faults(transform(batch.values, batch.locations), batch.values, batch.locations, context)
    locations = batch.locations
    if locations.is_whole_input and metrics.reject_count + metrics.filtered_count != removed_count:
        # The indices of the remaining elements are no longer their record numbers.
        locations = locations.drop_whole_input()
    result = RecordBatch(values, locations)
    return result.filter(values.nodes) if values.has(KIND_MISSING) else result


def reject_faults(transformed: Transformed, originals: Column, locations: Locations, context: StepContext) -> Column:
    """Reject the original value of each row that has a fault. Return the new values, with those rows missing."""
    values, faults = transformed
    if not faults:
        return values
    context.reject(faults, originals, locations)
    rows = IntArray(faults)
    return values.put(rows, values.take(rows).fill_missing())


def transform_elements(
    transform: Transform, context: StepContext, values: Column, locations: Locations, *, is_recursive: bool = True
) -> Transformed:
    """Apply `transform` to the elements of each array, and to each other value itself, all in input order.

    With `is_recursive`, an array inside an array is also replaced by its transformed elements.
    """
    if not values.has(KIND_ARRAY):
        return transform(values, locations)
    transform_children = partial(transform_elements, transform, context) if is_recursive else transform
    faults: Faults = {}

    def transform_chunk(chunk: Chunk) -> Column:
        is_other = chunk.containers.match(KIND_ANY & ~KIND_ARRAY)
        children = chunk.explode(KIND_ARRAY, is_other)
        child_locations = locations.enter_children(children)
        results, child_faults = transform_children(children.values, child_locations)
        other_rows = is_other.take(children.parent_rows).find_nonzero()
        for row in other_rows if child_faults else ():
            if row in child_faults:
                faults[chunk.rows[children.parent_rows[row]]] = child_faults.pop(row)
        results = reject_faults(Transformed(results, child_faults), children.values, child_locations, context)
        return children.build_arrays(results).put(children.parent_rows.take(other_rows), results.take(other_rows))

    return Transformed(map_chunks(values, KIND_ARRAY, transform_chunk), faults)


def transform_rows(current: Transformed, mask: IntArray, transform: Transform, locations: Locations) -> Transformed:
    """Apply `transform` to the values that `mask` selects, and keep the other values and the earlier faults."""
    if not (rows := mask.find_nonzero()):
        return current
    results, faults = transform(current.values.take(rows), locations.take(rows))
    return Transformed(current.values.put(rows, results), map_fault_rows(faults, rows) | current.faults)


def transform_shared(
    transform: Transform, values: Column, locations: Locations, mark_location_runs: LocationRunMarker | None = None
) -> Transformed:
    """Apply `transform` once to a container that consecutive rows share, such as a list that a split has repeated."""
    run_starts = kernel.mark_shared_runs(values.tape, values.nodes) | values.match(KIND_ANY & ~KIND_CONTAINER)
    if mark_location_runs and run_starts.sum() < len(values):
        run_starts |= mark_location_runs(values, locations)
    if run_starts.sum() == len(values):
        return transform(values, locations)
    results, faults = transform(values.take(run_starts.find_nonzero()), locations.merge_runs(run_starts))
    runs = number_runs(run_starts)
    return Transformed(
        results.take(runs), {row: faults[run] for row, run in enumerate(runs if faults else ()) if run in faults}
    )


def prefix_addresses(faults: Faults, name: str) -> Faults:
    """Convert the faults of a field's values into faults of their objects."""
    return {row: fault._replace(address=(name, *fault.address)) for row, fault in faults.items()}


class PathRewriter:
    """Applies a transform to the value at a path, wherever the path reaches one."""

    def __init__(
        self, resolver: PathResolver, transform: Transform, mark_location_runs: LocationRunMarker | None = None
    ) -> None:
        self._resolver = resolver
        self._context = resolver.context
        self._transform = transform
        self._mark_location_runs = mark_location_runs

    def rewrite(self, values: Column, locations: Locations, depth: int = 0) -> Transformed:
        """Follow the path from the segment at index `depth`."""
        transform = self._transform
        if depth < len(self._resolver.segments):
            transform = partial(transform_elements, partial(self._rewrite_objects, depth), self._context)
        return transform_shared(transform, values, locations, self._mark_location_runs)

    def _rewrite_objects(self, depth: int, values: Column, locations: Locations) -> Transformed:
        faults = self._resolver.find_embedded_json(values, depth)
        objects = self._context.deduplicate(values, locations)
        if isinstance(self._resolver.segments[depth], Wildcard):
            self._resolver.select_entries(objects, locations, depth)
            return Transformed(
                map_chunks(objects, KIND_OBJECT, partial(self._rewrite_entries, depth, objects, locations)), faults
            )
        matches = self._resolver.match_keys(objects, locations, depth)
        for name, next_depth, field in matches:
            if field.nodes.any():
                results, field_faults = self.rewrite(field, locations.enter_field(name, objects), next_depth)
                if len(matches) > 1:
                    results = get_field(objects, name).replace_where(field.nodes, results)
                objects = replace_field(objects, name, results)
                faults = prefix_addresses(field_faults, name) | faults
        return Transformed(objects, faults)

    def _rewrite_entries(self, depth: int, parents: Column, locations: Locations, chunk: Chunk) -> Column:
        segment = self._resolver.segments[depth]
        assert isinstance(segment, Wildcard)
        members = chunk.explode(KIND_OBJECT)
        entries, entry_locations = members.values, locations.enter_entries(members, parents)
        if segment.keys:
            entries = entries.keep_where(
                IntArray(key in segment.keys for key in get_member_keys(entries).get_strings())
            )
        results = reject_faults(
            self.rewrite(entries, entry_locations, depth + 1), entries, entry_locations, self._context
        )
        objects = members.build_objects(members.values.replace_where(entries.nodes, results))
        return chunk.containers.replace_where(chunk.containers.match(KIND_OBJECT), objects)
