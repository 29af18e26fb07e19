"""The title, description and menu category of each step type."""

from collections.abc import Sequence
from typing import Literal, get_args

from splitwright.core.steps import STEP_TYPES, SplitStep, Step

Category = Literal["Split", "Transform", "Combine", "Output"]

_TITLES = {"join": "Rejoin parts", "lookup": "Look up"}
"""Titles that differ from the type's name. Engineers read "Join" as SQL's."""
_CATEGORIES: dict[str, Category] = {"batch": "Output", "lookup": "Combine"}
"""Categories that do not follow from the step's class."""


def get_step_title(type_name: str) -> str:
    return _TITLES.get(type_name, type_name.capitalize())


def get_step_summary(type_name: str) -> str:
    return STEP_TYPES[type_name].__doc__ or ""


def get_step_label(steps: Sequence[Step], index: int) -> str:
    """Return the step's title, with its number if another step has the same type: `Filter (step 3)`."""
    type_name = steps[index].type
    is_unique = sum(step.type == type_name for step in steps) == 1
    return get_step_title(type_name) + ("" if is_unique else f" (step {index + 1})")


def group_step_types() -> dict[Category, list[str]]:
    """Return the names of the step types in each category, in menu order."""
    return {
        category: [name for name in STEP_TYPES if _get_category(name) == category] for category in get_args(Category)
    }


def _get_category(type_name: str) -> Category:
    step_type = STEP_TYPES[type_name]
    if type_name in _CATEGORIES:
        return _CATEGORIES[type_name]
    if issubclass(step_type, SplitStep):
        return "Split"
    if step_type.names_outputs:
        return "Output"
    return "Combine" if step_type.changes_cardinality else "Transform"
