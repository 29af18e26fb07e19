"""Creates the operator that executes each kind of step."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module

from splitwright.core.engine.operator import Operator, StepContext
from splitwright.core.steps.base import Step


def create_operator(all_steps: Sequence[Step], index: int, context: StepContext) -> Operator:
    """Create the operator for `all_steps[index]`. Some operators also depend on the other steps."""
    step = all_steps[index]
    operator_class = _load_operator_class(step_type := step.type)
    match step_type:
        case "group" | "join":
            return operator_class(step, context, records_derived_keys=_has_remove(all_steps[index:]))
        case "lookup":
            from splitwright.core.steps.remove.aliases import find_source_assumptions

            return operator_class(step, context, find_source_assumptions(tuple(all_steps), index))
        case "remove":
            return operator_class(step, context, all_steps[:index])
        case "unpack" if _has_remove(all_steps[index:]):
            from splitwright.core.steps.remove.aliases import find_removed_pair_keys

            return operator_class(step, context, find_removed_pair_keys(tuple(all_steps), index))
        case "rows":
            return operator_class(step, context, precedes_remove=_has_remove(all_steps[index:]))
    return operator_class(step, context)


@cache
def _load_operator_class(step_type: str) -> Callable[..., Operator]:
    """`rows` gives `RowsOperator` from `rows/operator.py`, which is imported on first use to keep start-up short."""
    module = import_module(f"splitwright.core.steps.{step_type}.operator")
    operator_class: Callable[..., Operator] = getattr(module, f"{step_type.capitalize()}Operator")
    return operator_class


def _has_remove(steps: Sequence[Step]) -> bool:
    return any(step.type == "remove" for step in steps)
