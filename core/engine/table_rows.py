"""Converting any outputs into the rows of a table."""

from collections.abc import Iterator

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, get_member_keys
from splitwright.core.data.objects import convert_to_objects, load_objects
from splitwright.core.engine.operator import Fault, Faults
from splitwright.core.engine.path_resolver import map_fault_rows
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import HAS_LONE_SURROGATE, KIND_OBJECT


def iter_table_rows(batch: RecordBatch) -> Iterator[RecordBatch]:
    """An object is a row, an array gives a row per element, and any other value goes into the column `value`."""
    return (rows for rows, _ in iter_indexed_table_rows(batch))


def iter_indexed_table_rows(batch: RecordBatch) -> Iterator[tuple[RecordBatch, IntArray]]:
    """As `iter_table_rows`, with the index in `batch` of the output that each row came from."""
    for elements, output_indices in batch.iter_indexed_elements():
        if elements:
            objects = load_objects(convert_to_objects(elements.values))
            yield RecordBatch(objects, elements.locations, elements.output_names), output_indices


def find_output_starts(output_indices: IntArray, start: int, stop: int) -> IntArray:
    """Return the first row of each output from `start` to `stop`. An output with no rows starts where the next does.

    The rows `[4, 5, 5, 7]`, in which output 4 started earlier, give `[1, 3, 3]` with `start=5` and `stop=8`.
    """
    ones: IntArray = kernel.fill_array(1, len(output_indices))
    row_counts = ones.sum_by_group(output_indices - (start - 1), stop - start + 1)
    return row_counts.accumulate().slice(1, stop - start + 1)


def find_lone_surrogates(rows: Column) -> Faults:
    """Return a fault for each row that has a name or a string which UTF-8 cannot encode.

    An array or object in a cell is written as JSON, which keeps the escape.
    """
    if not rows.tape.has_lone_surrogate:
        return {}
    cells = Chunk(rows, kernel.make_range(0, len(rows))).explode(KIND_OBJECT)
    names = get_member_keys(cells.values)
    invalid = (cells.values.match(HAS_LONE_SURROGATE) | names.match(HAS_LONE_SURROGATE)).find_nonzero()
    faults = {
        cell: Fault(
            f'The column "{name}" has a lone surrogate escape, which is not a character, so a table format cannot'
            " hold it. JSON output keeps it."
        )
        for cell, name in zip(invalid, names.take(invalid).get_strings(), strict=True)
    }
    return map_fault_rows(faults, cells.parent_rows)
