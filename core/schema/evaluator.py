"""Applies the keyword validators of jsonschema to a bundled schema.

The validator class of jsonschema creates a validator and a reference resolver for each value that it visits, which
takes most of its time. A bundle has one dialect and only local references, so it needs neither.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from jsonschema import ValidationError

KeywordValidator = Callable[["Evaluator", Any, Any, Any], Iterable[ValidationError]]
"""Takes the evaluator, the keyword's value, the instance, and the schema that has the keyword."""

_TYPE_NAMES = {dict: "object", list: "array", str: "string", Decimal: "number", bool: "boolean", type(None): "null"}


class Evaluator(NamedTuple):
    """The part of jsonschema's `Validator` interface that keyword validators call. Every number must be a Decimal."""

    keyword_validators: Mapping[str, KeywordValidator]
    schema: Any

    def descend(
        self, instance: Any, schema: Any, path: str | int | None = None, schema_path: str | int | None = None
    ) -> Iterator[ValidationError]:
        """Yield the errors of `instance` against `schema`. Each gets `path` and `schema_path` as prefixes."""
        if schema is True:
            return
        keyword_validators = self.keyword_validators
        for keyword, rule in schema.items() if schema is not False else [("false", False)]:
            if validate := keyword_validators.get(keyword):
                for error in validate(self, rule, instance, schema):
                    # The innermost schema sets these. `contains` sets the first two itself.
                    if not isinstance(error.validator, str):
                        error.validator, error.validator_value = keyword, rule
                    if not isinstance(error.schema, dict | bool):
                        error.schema, error.instance = schema, instance
                    if path is not None:
                        error.relative_path.appendleft(path)
                    if schema_path is not None:
                        error.relative_schema_path.appendleft(schema_path)
                    yield error

    def evolve(self, schema: Any) -> "Evaluator":
        return Evaluator(self.keyword_validators, schema)

    def is_valid(self, instance: Any) -> bool:
        return next(self.descend(instance, self.schema), None) is None

    @staticmethod
    def is_type(instance: Any, type_name: str) -> bool:
        if type_name == "integer":
            return type(instance) is Decimal and instance == instance.to_integral_value()
        return _TYPE_NAMES[type(instance)] == type_name
