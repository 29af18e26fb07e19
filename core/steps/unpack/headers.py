"""Finding the column names for each value that `unpack` converts with `as="columns"`."""

from collections import Counter
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.constants import encode_json
from splitwright.core.data.containers import iter_children, number_runs
from splitwright.core.data.locations import Locations
from splitwright.core.data.paths import parse_path
from splitwright.core.engine.operator import Fault, Faults, StepContext
from splitwright.core.engine.path_resolver import create_resolver
from splitwright.core.engine.value_reader import ValueReader
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_MISSING
from splitwright.core.steps.unpack.nesting import convert_to_lists
from splitwright.core.steps.unpack.spec import Unpack


class Headers(NamedTuple):
    """The names of each value's cells are `names[offset : offset + count]`."""

    names: list[str]
    offsets: IntArray
    counts: IntArray

    def take(self, rows: IntArray) -> "Headers":
        return Headers(self.names, self.offsets.take(rows), self.counts.take(rows))


class HeaderReader:
    def __init__(self, step: Unpack, context: StepContext) -> None:
        self._step = step
        self._context = context
        self._names_reader = None
        if step.names_from is not None:
            path = parse_path(step.names_from, allows_indices=True)
            resolver = create_resolver(path, context, "names_from", step.names_from)
            self._names_reader = ValueReader(resolver, keeps_gaps=True)

    def mark_runs(self, values: Column, locations: Locations) -> IntArray:
        """Mark each row whose enclosing objects give other names than those of the previous row."""
        return self._factorize_names(values, locations)[0].mark_run_starts()

    def read(self, values: Column, locations: Locations) -> tuple[Headers, Faults]:
        codes, distinct_lists = self._factorize_names(values, locations)
        lists: list[list[str | None]] = [[] if is_array else [None] for is_array in distinct_lists.match(KIND_ARRAY)]
        for children in iter_children(distinct_lists, KIND_ARRAY):
            for code, name in zip(children.get_source_rows(), children.values.get_strings(), strict=True):
                lists[code].append(name)
        faults = {code: fault for code, names in enumerate(lists) if (fault := self._check_names(names))}
        counts = IntArray(map(len, lists))
        headers = Headers([name or "" for names in lists for name in names], counts.accumulate(), counts).take(codes)
        return headers, {row: faults[code] for row, code in enumerate(codes if faults else ()) if code in faults}

    def _check_names(self, names: list[str | None]) -> Fault | None:
        prefix = f'cannot be given names: names_from="{self._step.names_from}"'
        if None in names:
            return Fault(f"{prefix} does not resolve to a string for each column.")
        if len({*names}) < len(names):
            return Fault(f'{prefix} has "{Counter(names).most_common(1)[0][0]}" twice.')
        return None

    def _factorize_names(self, values: Column, locations: Locations) -> tuple[IntArray, Column]:
        """Return for each row an index into the distinct lists of names, and those lists."""
        if self._names_reader is None:
            name_lists = values.fill_constant(encode_json(self._step.names))
        else:
            name_lists = values.fill_missing()
            for objects in locations.iter_enclosing_objects():
                found = _read_shared(self._names_reader, objects.keep_where(name_lists.nodes.is_equal(0)), locations)
                name_lists = name_lists.coalesce(found)
                if not name_lists.has(KIND_MISSING):
                    break
            name_lists = convert_to_lists(name_lists) if self._context.single_as_list else name_lists
        # Many rows share one list of names, which is hashed only once.
        run_starts = kernel.mark_shared_runs(name_lists.tape, name_lists.nodes)
        run_codes, distinct_lists = name_lists.take(run_starts.find_nonzero()).factorize()
        return run_codes.take(number_runs(run_starts)), distinct_lists


def _read_shared(reader: ValueReader, objects: Column, locations: Locations) -> Column:
    """Read once from an object that encloses many rows. A path that leads into JSON text gives null."""
    run_starts = kernel.mark_shared_runs(objects.tape, objects.nodes)
    values, _, faults = reader.read(objects.take(run_starts.find_nonzero()), locations.merge_runs(run_starts))
    rows = IntArray(faults)
    return values.put(rows, values.take(rows).fill_null()).take(number_runs(run_starts))
