"""Building strings from templates and lists. Each function also returns the rows whose string would be too large."""

from collections.abc import Sequence

from splitwright.core import kernel
from splitwright.core.data import syntax
from splitwright.core.data.column import Column
from splitwright.core.data.containers import number_runs
from splitwright.core.data.scalars import concatenate_strings
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_MISSING, KIND_NULL
from splitwright.core.steps.map.templates import Template


def fill_template(template: Template, placeholders: Sequence[Column], records: Column) -> tuple[Column, IntArray]:
    """Return a string for each record, or missing where a placeholder is missing or null."""
    is_complete = kernel.fill_array(1, len(records))
    sizes = kernel.fill_array(0, len(records))
    for values in placeholders:
        is_complete &= values.match(KIND_ANY & ~(KIND_MISSING | KIND_NULL))
        sizes += values.measure_sizes()
    is_oversized = is_complete & sizes.is_greater(syntax.MAX_SCALAR_SIZE)
    rows = (is_complete - is_oversized).find_nonzero()
    literals = Column.from_strings(template.literals, records.tape)
    parts = []
    for index, literal in enumerate(template.literals):
        parts += [literals.take(kernel.fill_array(index, len(rows)))] if literal or not placeholders else []
        parts += [values.take(rows) for values in placeholders[index : index + 1]]
    return records.fill_missing().put(rows, concatenate_strings(parts)), is_oversized.find_nonzero()


def join_lists(values: Column, separator: str) -> tuple[Column, IntArray]:
    """Replace each list with a string of its non-null elements. Any other value passes."""
    rows = values.find_rows(KIND_ARRAY)
    # Many rows can share one list, which is joined only once.
    run_starts = kernel.mark_shared_runs(values.tape, values.nodes.take(rows))
    lists = values.take(rows.take(run_starts.find_nonzero()))
    lists = lists.keep_where(lists.measure_sizes().is_greater(syntax.MAX_SCALAR_SIZE).is_equal(0)).load()
    separator_node = Column.from_strings([separator], lists.tape).nodes[0]
    joined = Column(lists.tape, kernel.join_elements(lists.tape, lists.nodes, separator_node, syntax.MAX_SCALAR_SIZE))
    strings = joined.take(number_runs(run_starts))
    return values.put(rows, strings), rows.take(strings.find_rows(KIND_MISSING))
