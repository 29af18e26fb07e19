"""Editing rules by step type: initial options, column renaming and fixes. An unlisted type gets the defaults."""

from collections.abc import Sequence
from typing import Any

from splitwright.core.editor.rules.base import StepRules, StepT
from splitwright.core.editor.rules.reshaping import GroupRules, LookupRules
from splitwright.core.editor.rules.rows import RowsRules
from splitwright.core.editor.rules.splits import MessagesRules, PayloadsRules, TablesRules
from splitwright.core.editor.rules.transforms import (
    BatchRules,
    FilterRules,
    MapRules,
    RemoveRules,
    RouteRules,
    UnpackRules,
)
from splitwright.core.editor.tree import Node
from splitwright.core.steps import (
    Batch,
    Filter,
    Group,
    Lookup,
    Map,
    Messages,
    Payloads,
    Remove,
    Route,
    Rows,
    Step,
    Tables,
    Unpack,
)

_RULES: dict[type[Step], type[StepRules[Any]]] = {
    Batch: BatchRules,
    Filter: FilterRules,
    Group: GroupRules,
    Lookup: LookupRules,
    Map: MapRules,
    Messages: MessagesRules,
    Payloads: PayloadsRules,
    Remove: RemoveRules,
    Route: RouteRules,
    Rows: RowsRules,
    Tables: TablesRules,
    Unpack: UnpackRules,
}


def get_rules_class(step_type: type[StepT]) -> type[StepRules[StepT]]:
    return _RULES.get(step_type, StepRules)


def get_rules(step: StepT, input_tree: Node | None = None) -> StepRules[StepT]:
    return get_rules_class(type(step))(step, input_tree)


def is_tabular(steps: Sequence[Step]) -> bool:
    """Return whether the outputs of `steps` are best shown and saved as a table."""
    preferences = (get_rules(step).is_tabular for step in reversed(steps))
    return next((preference for preference in preferences if preference is not None), False)
