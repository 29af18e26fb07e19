"""Chooses the position and the initial options of a new step from the sample."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from msgspec import UNSET

from splitwright.core.config import Config
from splitwright.core.data.column import Column
from splitwright.core.editor.editing.changes import set_options
from splitwright.core.editor.editing.lookups import find_lookup_index, get_option_changes, propagate_result
from splitwright.core.editor.editing.step_input import StepInput
from splitwright.core.editor.fields import read_values_at
from splitwright.core.editor.suggestions.groups import GroupFinder
from splitwright.core.editor.suggestions.lookups import LookupFinder
from splitwright.core.editor.suggestions.packed_values import (
    PackedValue,
    detect_packing,
    find_packed_values,
    make_packed_value,
)
from splitwright.core.editor.tree import Node
from splitwright.core.steps import STEP_TYPES, Filter, Group, Lookup, Route, SplitStep, Unpack

StepInputGetter = Callable[[int], StepInput]
RecordsGetter = Callable[[int], Sequence[bytes]]
_MAX_ROUTE_CANDIDATES = 40


def choose_insert_index(
    config: Config, index: int, type_name: str, get_step_input: StepInputGetter, get_step_records: RecordsGetter
) -> int:
    """Return the actual index for a step added at `index`. `unpack` and `lookup` may move before a split."""
    if STEP_TYPES[type_name].names_outputs:
        return len(config.steps)
    if config.steps and config.steps[-1].names_outputs:
        index = min(index, len(config.steps) - 1)
    if STEP_TYPES[type_name] is Lookup:
        return find_lookup_index(config, index)
    if STEP_TYPES[type_name] is not Unpack or not index or not isinstance(config.steps[index - 1], SplitStep):
        return index

    def find_best_candidate(step_index: int) -> PackedValue | None:
        tree = get_step_input(step_index).tree
        return next(iter(find_packed_values(tree, get_step_records(step_index))), None) if tree else None

    before, after = find_best_candidate(index - 1), find_best_candidate(index)
    return index - 1 if before and (after is None or before.rank <= after.rank) else index


def initialize_step(
    config: Config, index: int, get_step_input: StepInputGetter, get_step_records: RecordsGetter
) -> Config:
    """Set the options of the new step at `index` from its input records."""
    step, tree = config.steps[index], get_step_input(index).tree
    if isinstance(step, Filter) and any(isinstance(earlier, SplitStep) for earlier in config.steps[:index]):
        # An earlier step split the list, so its items are now the records.
        return set_options(config, index, {"path": UNSET})
    if isinstance(step, Unpack) and tree:
        packed_values = find_packed_values(tree, get_step_records(index))
        return set_options(config, index, packed_values[0].options if packed_values else {"path": UNSET})
    if isinstance(step, Route) and tree and (field := _choose_route_field(tree, get_step_records(index))):
        return set_options(config, index, {"by": str(field.path)})
    if isinstance(step, Lookup) and tree and (best := LookupFinder(tree, get_step_records(index)).find_best()):
        return propagate_result(set_options(config, index, get_option_changes(best)), index, best.key)
    if (
        isinstance(step, Group)
        and tree
        and (key := (finder := GroupFinder(tree, get_step_records(index))).choose_key())
    ):
        return set_options(config, index, finder.suggest_options([key]))
    return config


def _choose_route_field(tree: Node, records: Sequence[bytes]) -> Node | None:
    """Return the string field with the fewest distinct values, if possible at least two: a status, not an id."""
    candidates = [*islice(_iter_string_fields(tree), _MAX_ROUTE_CANDIDATES)]
    parsed = Column.from_json(records)
    counts = {node: len(read_values_at(parsed, node.path)[0].factorize()[1]) for node in candidates}
    return min(candidates, key=lambda node: (counts[node] < 2, counts[node], len(node.lineage)), default=None)


def _iter_string_fields(node: Node) -> Iterator[Node]:
    """Yield the string fields of `node`, and then those of its nested objects."""
    fields = [field for field in node.fields if not field.holds_json]
    yield from (field for field in fields if field.kind == "text")
    for field in fields:
        if field.kind == "object" and field.in_sample:
            yield from _iter_string_fields(field)


def set_unpack_target(config: Config, index: int, node: Node, records: Sequence[bytes]) -> Config:
    """Set an `unpack` step's path to `node`, with the packing that is detected there."""
    step = config.steps[index]
    assert isinstance(step, Unpack)
    if node.path.keys == step.key_path.keys:
        return config
    packed_value = detect_packing(node, records)
    if packed_value is None:
        is_value_list = node.holds == "values" and node.is_list
        packed_value = make_packed_value("columns" if is_value_list else step.packing, node, records)
    return set_options(config, index, packed_value.options)
