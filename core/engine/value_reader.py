"""Reading the value at a path from each row."""

from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import (
    Chunk,
    concatenate_arrays,
    get_elements,
    get_member_keys,
    map_chunks,
    number_runs,
    wrap_in_arrays,
)
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import get_field
from splitwright.core.data.paths import ENTRY_KEY, Wildcard
from splitwright.core.data.scalars import parse_embedded_json
from splitwright.core.engine.operator import Faults
from splitwright.core.engine.path_resolver import PathResolver, map_fault_rows
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_MISSING, KIND_OBJECT


class Reading(NamedTuple):
    values: Column
    is_gathered: IntArray | None
    """The mask of the rows whose value is a list of the values found under an array or `*`. None if there is none."""
    faults: Faults
    """The rows in which the path leads into a string that contains JSON."""


class ValueReader:
    """`lines[].sku` in `{"lines":[{"sku":"A"},{},{"sku":"B"}]}` reads the gathered list `["A","B"]`."""

    def __init__(
        self, resolver: PathResolver, *, gathers: bool = True, parses_strings: bool = False, keeps_gaps: bool = False
    ) -> None:
        """Without `gathers`, a path through an array reads nothing. With `keeps_gaps`, an element without the value
        contributes null to a gathered list. With `parses_strings`, a path continues into JSON inside a string.
        """
        self._resolver = resolver
        self._segments = resolver.segments
        self._gathers = gathers
        self._parses_strings = parses_strings
        self._keeps_gaps = keeps_gaps

    def read(self, values: Column, locations: Locations, depth: int = 0, *, is_gathering: bool = False) -> Reading:
        """Follow the path from the segment at index `depth`. With `is_gathering`, the caller builds lists anyway."""
        if depth == len(self._segments) or not values.has(KIND_ANY & ~KIND_MISSING):
            return Reading(values, None, {})
        if self._parses_strings:
            values = parse_embedded_json(values)
        segment = self._segments[depth]
        if isinstance(segment, int):
            values = self._resolver.context.wrap_single_values(values)
            elements = get_elements(values, kernel.fill_array(segment, len(values)))
            self._resolver.record_match(depth + 1 if elements.nodes.any() else 0)
            reading = self.read(elements, locations, depth + 1)
        else:
            reading = self._read_objects(values, locations, depth, is_gathering=is_gathering)
            if self._gathers and values.has(KIND_ARRAY):
                reading = _merge_readings(reading, self._gather(values, locations, KIND_ARRAY, depth))
        if self._gathers and (faults := self._resolver.find_embedded_json(values, depth)):
            return reading._replace(faults=reading.faults | faults)
        return reading

    def _read_objects(self, values: Column, locations: Locations, depth: int, *, is_gathering: bool) -> Reading:
        if not values.has(KIND_OBJECT) or (isinstance(self._segments[depth], Wildcard) and not self._gathers):
            self._resolver.record_miss(values, depth)
            return Reading(values.fill_missing(), None, {})
        if isinstance(self._segments[depth], Wildcard):
            entries = self._resolver.select_entries(values, locations, depth)
            return self._gather(entries, locations, KIND_OBJECT, depth + 1)
        reading, *others = (
            self.read(match.values, locations.enter_field(match.name, values), match.next_depth)
            for match in self._resolver.match_keys(values, locations, depth)
        )
        for other in others:
            reading = _merge_readings(reading, other)
        if self._gathers and not is_gathering and depth - 1 in self._resolver.path.marked:
            # An object at a key that is marked with [] counts as a list of one.
            is_object = values.match(KIND_OBJECT)
            is_gathered = is_object if reading.is_gathered is None else is_object | reading.is_gathered
            return Reading(self._convert_to_lists(reading).keep_where(is_gathered), is_gathered, reading.faults)
        return reading

    def _gather(self, values: Column, locations: Locations, kind: int, depth: int) -> Reading:
        """Read from each child of the containers of `kind`, and return one flat list for each container."""
        is_container = values.match(kind)
        # Many rows can share one container, which is read only once.
        run_starts = kernel.mark_shared_runs(values.tape, values.nodes)
        containers, runs = values.keep_where(is_container).take(run_starts.find_nonzero()), number_runs(run_starts)
        container_locations = locations.merge_runs(run_starts)
        faults: Faults = {}

        def gather_chunk(chunk: Chunk) -> Column:
            children = chunk.explode(kind)
            if kind == KIND_OBJECT and self._segments[depth:] == (ENTRY_KEY,):
                self._resolver.record_match(len(self._segments))
                return children.build_arrays(
                    get_field(children.values, ENTRY_KEY).coalesce(get_member_keys(children.values))
                )
            reading = self.read(children.values, container_locations.enter_children(children), depth, is_gathering=True)
            faults.update(map_fault_rows(reading.faults, children.get_source_rows()) | faults if reading.faults else {})
            if reading.is_gathered is None:
                return children.build_arrays(self._fill_gaps(reading.values))
            return concatenate_arrays(self._convert_to_lists(reading), children.parent_rows, len(chunk.rows))

        lists = map_chunks(containers, kind, gather_chunk).take(runs).keep_where(is_container)
        return Reading(
            lists, is_container, {row: faults[run] for row, run in enumerate(runs if faults else ()) if run in faults}
        )

    def _fill_gaps(self, values: Column) -> Column:
        return values.coalesce(values.fill_null()) if self._keeps_gaps else values

    def _convert_to_lists(self, reading: Reading) -> Column:
        """Return each gathered list, and a list of one for each other value."""
        lists = wrap_in_arrays(self._fill_gaps(reading.values))
        return lists if reading.is_gathered is None else lists.replace_where(reading.is_gathered, reading.values)


def _merge_readings(first: Reading, second: Reading) -> Reading:
    """Combine readings that have their values in different rows."""
    masks = [mask for mask in (first.is_gathered, second.is_gathered) if mask is not None]
    is_gathered = masks[0] | masks[-1] if masks else None
    return Reading(first.values.coalesce(second.values), is_gathered, second.faults | first.faults)
