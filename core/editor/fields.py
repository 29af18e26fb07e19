"""Reads a step's input records and the values at a path, and formats relative paths."""

from collections.abc import Mapping

from splitwright.core import kernel
from splitwright.core.config import Config
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, wrap_in_arrays
from splitwright.core.data.locations import Locations
from splitwright.core.data.paths import KeyPath, Segment
from splitwright.core.editor.preview import MAX_KEPT_BYTES, iter_output_batches
from splitwright.core.editor.tree import Node
from splitwright.core.engine.operator import StepContext
from splitwright.core.engine.path_resolver import PathResolver
from splitwright.core.engine.rejects import RejectBuffer
from splitwright.core.engine.value_reader import ValueReader
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY
from splitwright.core.readers.stream import Source

ROOT_PATH = "$"


def format_relative_path(start: Node, node: Node, positions: Mapping[Node, int] | None = None) -> str:
    """Return the path from `start` to `node`, such as `lines[].sku`.

    If `start` is a list, the path starts at its items. `positions` selects one element of a list: `lines[0].sku`.
    """
    keys: list[Segment] = []
    marked = set()
    for ancestor in node.lineage[len(start.lineage) - 1 :]:
        if ancestor.parent and ancestor is not start:
            keys += ancestor.path.keys[len(ancestor.parent.path.keys) :]  # A column's name may be several keys.
        if positions and ancestor in positions:
            keys.append(positions[ancestor])
        elif ancestor.is_list and ancestor not in (start, node):
            marked.add(len(keys) - 1)
    return str(KeyPath(tuple(keys), frozenset(marked))) or ROOT_PATH


def read_step_input(config: Config, index: int, sample: Source, limit: int) -> tuple[list[bytes], bool]:
    """Return up to `limit` input records of the step at `index`, and whether there are more."""
    records: list[bytes] = []
    remaining_bytes = MAX_KEPT_BYTES
    for batch in iter_output_batches(config.replace(steps=config.steps[:index]), sample):
        candidates = batch.values.slice(0, min(len(batch), limit - len(records)))
        totals = candidates.measure_sizes().accumulate()
        count = len(totals.is_greater(remaining_bytes).find_zeros()) - 1
        records += candidates.slice(0, count).get_texts()
        remaining_bytes -= totals[count]
        if count < len(batch):
            return records, True
    return records, False


def create_scratch_context() -> StepContext:
    """Create a context for running part of a step outside a run. Nothing reads its metrics or rejects."""
    return StepContext(0, RejectBuffer([None]), [None])


def create_scratch_locations(values: Column) -> Locations:
    return Locations(kernel.make_range(0, len(values)))


def read_values_at(records: Column, path: KeyPath) -> tuple[Column, IntArray]:
    """Return every value at `path`, and the row of each.

    `lines[].n` in `{"lines":[{"n":1},{"n":2}]}` and `{}` gives the values `1` and `2`, and the rows `[0, 0]`.
    """
    reader = ValueReader(PathResolver(path, create_scratch_context(), None))
    values, is_gathered, _ = reader.read(records, create_scratch_locations(records))
    lists = wrap_in_arrays(values)
    if is_gathered is not None:
        lists = lists.replace_where(is_gathered, values)
    nodes, rows = kernel.explode(lists.tape, lists.nodes, KIND_ARRAY)
    return Column(lists.tape, nodes), rows


def read_field(records: Column, path: KeyPath) -> Column:
    """Return the one value at `path` in each record. A path through a list reads nothing."""
    reader = ValueReader(PathResolver(path, create_scratch_context(), None), gathers=False)
    return reader.read(records, create_scratch_locations(records)).values


def unnest_values(values: Column, rows: IntArray) -> tuple[Column, IntArray]:
    """Replace each list with its elements, at any depth. Each keeps the entry of `rows` that its list has."""
    while values.has(KIND_ARRAY):
        children = Chunk(values, rows).explode(KIND_ARRAY, values.match(KIND_ANY & ~KIND_ARRAY))
        values, rows = children.values, children.get_source_rows()
    return values, rows
