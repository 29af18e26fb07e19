"""Giving names to the cells of a row, or of each row in a table."""

from functools import partial

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, count_children, get_elements, iter_children, map_chunks
from splitwright.core.data.locations import Locations
from splitwright.core.data.paths import parse_path
from splitwright.core.data.scalars import abbreviate_value, describe_kind
from splitwright.core.engine.operator import Fault, Faults, StepContext
from splitwright.core.engine.path_resolver import create_resolver
from splitwright.core.engine.rewriting import Transformed, reject_faults
from splitwright.core.engine.value_reader import ValueReader
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_CONTAINER, KIND_NULL
from splitwright.core.naming import format_count
from splitwright.core.steps.unpack.headers import HeaderReader, Headers
from splitwright.core.steps.unpack.nesting import convert_to_lists
from splitwright.core.steps.unpack.spec import Unpack

_NON_ROW_KINDS = KIND_ANY & ~(KIND_ARRAY | KIND_NULL)


class ColumnsConverter:
    """With the names `a` and `b`, `[1,2]` gives `{"a":1,"b":2}`, and `[[1],[3]]` gives `[{"a":1},{"a":3}]`."""

    def __init__(self, step: Unpack, context: StepContext, subject: str) -> None:
        """`subject` names the unpacked value in the message of a reject."""
        self._step = step
        self._context = context
        self._subject = subject
        self._header_reader = HeaderReader(step, context)
        self._cell_reader = None
        if step.cell_path is not None:
            path = parse_path(step.cell_path, allows_indices=True)
            self._cell_reader = ValueReader(create_resolver(path, context, "cell_path", step.cell_path))

    def convert(self, values: Column, locations: Locations) -> Transformed:
        values = convert_to_lists(values) if self._context.single_as_list else values
        headers, name_faults = self._header_reader.read(values, locations)
        has_elements = values.match(KIND_ARRAY).select(count_children(values), 0).is_greater(0)
        is_table, table_faults = self._find_tables(values, headers.counts)
        is_row = has_elements & is_table.is_equal(0)
        faults = table_faults | _find_long_rows(values.keep_where(is_row), headers.counts)
        faults |= {row: fault for row, fault in name_faults.items() if has_elements[row]}
        for row in values.find_rows(KIND_ANY & ~KIND_ARRAY):
            faults[row] = Fault(f"is {describe_kind(values.get_kind(row))}, not a list of cells.")
        is_valid = kernel.fill_array(1, len(values)).put(IntArray(faults), kernel.fill_array(0, len(faults)))
        is_row, is_table = is_row & is_valid, is_table & is_valid
        tables = map_chunks(values.keep_where(is_table), KIND_ARRAY, partial(self._convert_tables, headers, locations))
        rows, cell_faults = self._convert_rows(values.keep_where(is_row), headers, locations)
        return Transformed(values.replace_where(is_row, rows).replace_where(is_table, tables), faults | cell_faults)

    def _find_tables(self, values: Column, name_counts: IntArray) -> tuple[IntArray, Faults]:
        """Return the mask of the arrays whose elements are rows, and a fault for each that has too long a row.

        An array that has both arrays and other values is ambiguous: `[[1],"n/a",[2]]` is a table, `["a",[1]]` a row.
        """
        array_counts = other_counts = kernel.fill_array(0, len(values))
        faults: Faults = {}
        for children in iter_children(values, KIND_ARRAY):
            rows = children.get_source_rows()
            array_counts += children.values.match(KIND_ARRAY).sum_by_group(rows, len(values))
            other_counts += children.values.match(_NON_ROW_KINDS).sum_by_group(rows, len(values))
            for index, fault in _find_long_rows(children.values, name_counts.take(rows)).items():
                faults.setdefault(rows[index], fault)
        is_table = other_counts.is_equal(0)
        if not self._step.applies_to_elements:
            starts_with_array = get_elements(values, kernel.fill_array(0, len(values))).match(KIND_ARRAY)
            is_too_long = count_children(values).is_greater(name_counts)
            is_table = is_table | starts_with_array | is_too_long | array_counts.is_greater(other_counts)
        is_table &= array_counts.is_greater(0)
        return is_table, {row: fault for row, fault in faults.items() if is_table[row]}

    def _convert_tables(self, headers: Headers, locations: Locations, chunk: Chunk) -> Column:
        """A null row stays. Any other element that is not an array is rejected."""
        children = chunk.explode(KIND_ARRAY)
        rows = children.values
        row_locations = locations.enter_children(children)
        objects, cell_faults = self._convert_rows(rows, headers.take(children.get_source_rows()), row_locations)
        faults = {index: Fault(f"{self._subject} {fault.message}") for index, fault in cell_faults.items()} | {
            index: Fault(f"{self._subject} has {abbreviate_value(rows, index)} among its rows. A row must be a list.")
            for index in rows.find_rows(_NON_ROW_KINDS)
        }
        results = Transformed(rows.replace_where(rows.match(KIND_ARRAY), objects), faults)
        return children.build_arrays(reject_faults(results, rows, row_locations, self._context))

    def _convert_rows(self, rows: Column, headers: Headers, locations: Locations) -> Transformed:
        """Convert each array into an object. No array may have more cells than names."""
        faults: Faults = {}

        def convert_chunk(chunk: Chunk) -> Column:
            cells = chunk.explode(KIND_ARRAY)
            values, source_rows = cells.values, cells.get_source_rows()
            if self._cell_reader:
                is_container = values.match(KIND_CONTAINER)
                taken, _, read_faults = self._cell_reader.read(
                    values.keep_where(is_container), locations.enter_children(cells)
                )
                values = values.replace_where(is_container, taken.coalesce(taken.fill_null()))
                for index in sorted(read_faults):
                    faults.setdefault(source_rows[index], Fault(f"has a cell in which {read_faults[index].message}"))
            tape = values.tape
            keys = IntArray(map(tape.keys.get_id, headers.names)).take(
                headers.offsets.take(source_rows) + cells.get_indices()
            )
            return Column(tape, kernel.implode(tape, values.nodes, cells.parent_rows, len(chunk.rows), keys))

        return Transformed(map_chunks(rows, KIND_ARRAY, convert_chunk), faults)


def _find_long_rows(rows: Column, name_counts: IntArray) -> Faults:
    is_too_long = rows.match(KIND_ARRAY) & count_children(rows).is_greater(name_counts)
    return {
        index: Fault(
            f"has {abbreviate_value(rows, index)}, with more cells than its {format_count(name_counts[index], 'name')}."
            " Give each cell a name."
        )
        for index in is_too_long.find_nonzero()
    }
