"""The options, validation and output columns of the `filter` step."""

import json
from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, UnsetType

from splitwright.core.data.constants import Constant
from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.errors import ConfigError
from splitwright.core.naming import truncate_text
from splitwright.core.steps.base import Step, parse_path_option
from splitwright.core.steps.options import option

RuleTest = Literal["=", "!=", "<", "<=", ">", ">=", "in", "not in", "contains", "starts with", "empty", "not empty"]
NEGATED_TESTS = {"!=": "=", "not in": "in", "not empty": "empty"}
"""Maps each negated test to the test that it negates."""


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One condition of a filter."""

    field: str
    test: RuleTest = "="
    value: Constant | UnsetType = UNSET

    def get_value_error(self) -> str | None:
        """Return why `value` is invalid for `test`, or None if it is valid."""
        test = NEGATED_TESTS.get(self.test, self.test)
        if self.value is UNSET:
            return None if test == "empty" else "requires a value"
        value_text = truncate_text(str(self.value))
        if test == "empty":
            return f"takes no value, got {value_text}"
        value = json.loads(self.value.text, parse_int=float)
        if test == "in":
            is_valid = isinstance(value, list) and not any(isinstance(element, list | dict) for element in value)
            return None if is_valid else f"requires a list of scalar values, got {value_text}"
        if test == "=":
            problem = f'requires a scalar value, got {value_text}. To match one of several values, use "in"'
            return problem if isinstance(value, list | dict) else None
        if test in ("contains", "starts with"):
            return None if isinstance(value, str) else f"requires text, got {value_text}"
        return None if isinstance(value, str | float) else f"requires a number or text, got {value_text}"


class Filter(Step, frozen=True, kw_only=True, tag="filter"):
    """Keep the records or items that match conditions."""

    preserves_structure = True

    path: Annotated[
        str,
        option(
            "Apply to",
            "The path to a list whose items are filtered in place. If empty, the records are filtered.",
            kind="path",
            brief="The records, or the items of a list in them.",
        ),
    ] = ""
    where: Annotated[
        tuple[Rule, ...],
        option(
            "Conditions",
            "Each condition has a field, a test and, if the test takes one, a value.",
            kind="conditions",
            brief='Quote a number to compare it as text: "200".',
        ),
    ]
    match: Annotated[
        Literal["all", "any"],
        option(
            "Match",
            "Whether all conditions must match, or at least one.",
            brief="",
            labels={"all": "All conditions", "any": "Any condition"},
            ignored=lambda step: None if len(step.where) > 1 else "Requires two or more conditions.",
        ),
    ] = "all"

    @property
    def key_path(self) -> KeyPath:
        return parse_path(self.path)

    def check(self) -> None:
        parse_path_option(self.path, "path")
        if not self.where:
            raise ConfigError("Add at least one condition.", "where")
        for rule in self.where:
            parse_path_option(rule.field, "where", allows_indices=True)
            if problem := rule.get_value_error():
                raise ConfigError(f'The test "{rule.test}" on {rule.field or "$"} {problem}.', "where")

    def get_referenced_names(self) -> list[str]:
        keys = (key for rule in self.where for key in parse_path(rule.field, allows_indices=True).names)
        return [*super().get_referenced_names(), *(rule.field for rule in self.where), *keys]

    def get_fixed_columns(self, input_columns: tuple[str, ...]) -> tuple[str, ...]:
        return input_columns
