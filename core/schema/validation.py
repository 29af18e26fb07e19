"""Validates records against a schema, with exact decimal arithmetic and no network access."""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from jsonschema import ValidationError

from splitwright.core.data.paths import KeyPath
from splitwright.core.naming import truncate_text
from splitwright.core.schema.assertions import get_keyword_validators
from splitwright.core.schema.bundle import bundle_for_validation
from splitwright.core.schema.evaluator import Evaluator
from splitwright.core.schema.json_values import format_excerpt
from splitwright.core.schema.keywords import get_json_type
from splitwright.core.schema.loading import load_schema

_RECURSION_LIMIT = 3_000
_TYPE_DESCRIPTIONS = {
    "object": "an object",
    "array": "a list",
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "null": "null",
}
_MESSAGE_TEMPLATES = {
    "const": "{value} is not {rule}",
    "enum": "{value} is not one of {rule}",
    "minimum": "{value} is less than {rule}",
    "maximum": "{value} is more than {rule}",
    "exclusiveMinimum": "{value} is not more than {rule}",
    "exclusiveMaximum": "{value} is not less than {rule}",
    "multipleOf": "{value} is not a multiple of {rule}",
    "minLength": "{value} is shorter than the minimum length, {rule}",
    "maxLength": "{value} is longer than the maximum length, {rule}",
    "pattern": "{value} does not match the pattern {rule}",
    "minItems": "has too few items; the minimum is {rule}",
    "maxItems": "has too many items; the maximum is {rule}",
    "minProperties": "has too few fields; the minimum is {rule}",
    "maxProperties": "has too many fields; the maximum is {rule}",
    "uniqueItems": "has duplicate items, but uniqueItems is true",
    "items": "has more items than the schema allows",
    "unevaluatedItems": "has items that the schema does not allow",
    "contains": 'has no item that matches "contains"',
    "minContains": 'has too few items that match "contains"; the minimum is {rule}',
    "maxContains": 'has too many items that match "contains"; the maximum is {rule}',
    "anyOf": "{value} matches no schema in anyOf",
    "oneOf": "{value} matches no schema in oneOf",
    "not": '{value} matches the schema in "not"',
    "false": "{value} is not allowed here",
}


class RecordValidator:
    """Raises a SchemaError if the schema is invalid, has no rules, or has an unresolvable `$ref`."""

    def __init__(self, schema: str | dict[str, Any], directory: Path) -> None:
        loaded = load_schema(schema, directory)
        bundle = bundle_for_validation(loaded)
        self._evaluator = Evaluator(get_keyword_validators(bundle), bundle.root)
        self.describes_list = "array" in loaded.shape.types
        """If true, an array record is validated as a whole, not element by element."""

    def find_problem(self, record: bytes) -> str | None:
        """Return a one-line message with the path and the error, or None if `record` is valid.

        Raises a SchemaError if a pattern times out, because the record's validity is then unknown.
        """
        try:
            value = json.loads(bytes(record), parse_float=Decimal, parse_int=Decimal)
            with _raise_recursion_limit():
                error = next(self._evaluator.descend(value, self._evaluator.schema), None)
        except RecursionError:
            return "The record is nested too deeply to be validated against the schema."
        except InvalidOperation:
            return "The record has a number too large to be validated against the schema."
        if error is None:
            return None
        error = _find_best_error(error)
        return f"{_format_path(error.absolute_path)}: {_describe_error(error)}."


@contextmanager
def _raise_recursion_limit() -> Iterator[None]:
    """Raise the recursion limit: jsonschema uses several frames per level, and a record may have 256 levels."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _find_best_error(error: ValidationError) -> ValidationError:
    """For a failed `oneOf` or `anyOf`, return the error in the intended branch, if exactly one branch qualifies.

    For `{"kind": "bank"}`, that is the missing `iban` in the branch whose `kind` is `"bank"`.
    """
    errors_by_branch = defaultdict(list)
    for branch_error in error.context or ():
        errors_by_branch[branch_error.relative_schema_path[0] if branch_error.relative_schema_path else None].append(
            branch_error
        )
    candidates = [errors for errors in errors_by_branch.values() if not any(map(_is_branch_mismatch, errors))]
    return _find_best_error(candidates[0][0]) if len(candidates) == 1 else error


def _is_branch_mismatch(error: ValidationError) -> bool:
    """Whether `error` shows that the value has the wrong type or discriminator, such as `kind`, for its branch."""
    if error.validator in ("const", "enum"):
        return len(error.relative_path) <= 1
    return error.validator == "type" and not error.relative_path


def _format_path(segments: Iterable[str | int]) -> str:
    """`["lines", 0, "sku"]` gives `lines[0].sku`."""
    text = ""
    for segment in segments:
        formatted = f"[{segment}]" if isinstance(segment, int) else str(KeyPath((segment,)))
        text += f".{formatted}" if text and not formatted.startswith("[") else formatted
    return truncate_text(text, 300) or "The record"


def _describe_error(error: Any) -> str:
    keyword, rule, instance = str(error.validator), error.validator_value, error.instance
    value = (
        _TYPE_DESCRIPTIONS[get_json_type(instance)] if isinstance(instance, dict | list) else format_excerpt(instance)
    )
    if keyword == "type":
        return f"{value} is not {' or '.join(_TYPE_DESCRIPTIONS[name] for name in rule)}"
    if keyword == "oneOf" and rule and not error.context:
        return f"{value} matches more than one schema in oneOf"
    if keyword == "required":
        return f"the field {format_excerpt(next(key for key in rule if key not in instance))} is missing"
    if keyword in _MESSAGE_TEMPLATES:
        return _MESSAGE_TEMPLATES[keyword].format(value=value, rule=format_excerpt(rule))
    return truncate_text(" ".join(error.message.splitlines()), 200)
