"""Generates an example record from a schema, for previews without a sample."""

from collections import Counter
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from splitwright.core.data.paths import KeyPath, Segment, Wildcard
from splitwright.core.naming import singularize
from splitwright.core.schema.example_scalars import generate_scalar, get_limit
from splitwright.core.schema.json_values import JSON_TYPES, to_json
from splitwright.core.schema.keywords import (
    ADDITIONAL_PROPERTY_KEYWORDS,
    collect_properties,
    collect_subschemas,
    expand_schemas,
    get_definition_ids,
    infer_types,
)
from splitwright.core.schema.loading import Schema
from splitwright.core.schema.scopes import Subschema

_DEFAULT_ITEM_COUNT = 2
_MAX_ITEM_COUNT = 12
_MAX_VALUE_COUNT = 1_500
_MAX_BRANCHING_DEPTH = 3
_MAX_REQUIRED_DEPTH = 12


class _Context(NamedTuple):
    key: str
    remaining_path: tuple[Segment, ...] | None
    """The segments of the requested path below this value, or None if the value is not on that path."""
    depth: int
    """The remaining levels that get optional arrays and objects. If negative, only required properties are added."""
    ancestor_definitions: frozenset[int] = frozenset()
    """The definition ids of the enclosing objects, to detect recursion."""
    list_depth: int = 0
    """The number of arrays between this value and the nearest enclosing object."""


class _ValueLimitError(Exception):
    """The record would have more than `_MAX_VALUE_COUNT` values."""


def generate_example_record(schema: Schema, path: KeyPath | None = None) -> bytes:
    """Return a record as compact JSON. It contains `path`, even deep inside a recursive schema.

    `{"properties": {"tags": {"type": "array"}}}` gives `{"tags":["tag 1","tag 2"]}`. The record is not guaranteed
    to be valid: for example, `pattern` is ignored.
    """
    keys = path.keys if path else ()
    for depth in (4, 2, 1, 0):
        with suppress(_ValueLimitError):
            generator = _ExampleGenerator(schema, strict=True)
            return to_json(generator.generate_value([schema.root], _Context("value", keys, depth)))
    return to_json(_ExampleGenerator(schema, strict=False).generate_value([schema.root], _Context("value", keys, 0)))


def _clamp_count(schemas: list[Subschema], preferred_count: int, keyword_suffix: str) -> int:
    """Clamp `preferred_count` to the schemas' limits, such as `minItems` and `maxItems` for the suffix `Items`."""
    minimum, maximum = get_limit(schemas, f"min{keyword_suffix}"), get_limit(schemas, f"max{keyword_suffix}")
    upper_bound = _MAX_ITEM_COUNT if maximum is None else min(int(maximum), _MAX_ITEM_COUNT)
    return max(0, min(max(preferred_count, int(minimum or 0)), upper_bound))


class _ExampleGenerator:
    def __init__(self, schema: Schema, *, strict: bool) -> None:
        self._shape_cache = schema.shape_cache
        self._strict = strict
        """If true, generate every required property or raise `_ValueLimitError`. If false, omit values instead."""
        self._value_budget = _MAX_VALUE_COUNT
        self._value_counts: Counter[str] = Counter()

    def generate_value(self, subschemas: list[Subschema], context: _Context) -> Any:
        self._value_budget -= 1
        if self._strict and self._value_budget < 0:
            raise _ValueLimitError
        schemas = expand_schemas(
            subschemas, self._shape_cache.resolver, select=partial(self._select_branches, context.remaining_path or ())
        )
        types = infer_types(schemas)
        json_type = next(
            (name for name in JSON_TYPES if name in types), "object" if context.remaining_path else "string"
        )
        if json_type == "array":
            return self._generate_array(schemas, context)
        if json_type == "object":
            return self._generate_object(schemas, context)
        content_schemas = collect_subschemas(schemas, ["contentSchema"])
        if content_schemas and context.list_depth < _MAX_BRANCHING_DEPTH:
            content = self.generate_value(content_schemas, context._replace(list_depth=context.list_depth + 1))
            return to_json(content).decode()
        self._value_counts[context.key] += 1
        return generate_scalar(schemas, json_type, context.key, self._value_counts[context.key])

    def _select_branches(
        self, remaining_path: tuple[Segment, ...], keyword: str, branches: list[Subschema]
    ) -> list[Subschema]:
        """Select the branches to generate.

        For `oneOf` and `anyOf`, that is the one that matches most of `remaining_path`, preferring arrays and then
        objects. For other keywords, it is every branch that matches the start of `remaining_path`.
        """

        def score_branch(branch: Subschema) -> tuple[int, bool, bool, bool]:
            branch_shape = shape = self._shape_cache.get_shape([branch])
            matched_count = 0
            for key in remaining_path:
                child = shape.merge_properties(key.keys) if isinstance(key, Wildcard) else shape.get_property(str(key))
                if child is None:
                    break
                shape, matched_count = child, matched_count + 1
            return matched_count, "array" in shape.types, bool(branch_shape.properties), branch_shape.types != {"null"}

        if keyword in ("oneOf", "anyOf"):
            return [max(branches, key=score_branch)] if branches else []
        return [branch for branch in branches if score_branch(branch)[0]]

    def _generate_array(self, schemas: list[Subschema], context: _Context) -> list[Any]:
        positional: list[list[Subschema]] = []
        remaining_items = collect_subschemas(schemas, ["additionalItems", "contains"])
        for schema, scope in schemas:
            for child in map(schema.get, ("prefixItems", "items")):
                if isinstance(child, list):
                    positional = [[scope.enter(element)] for element in child]
                elif isinstance(child, dict):
                    remaining_items.append(scope.enter(child))
        preferred_count = _DEFAULT_ITEM_COUNT if context.remaining_path is not None or context.depth >= 0 else 0
        if context.remaining_path and len(context.remaining_path) > _MAX_BRANCHING_DEPTH:
            preferred_count = 1  # The record would double at every level.
        count = (
            _clamp_count(schemas, len(positional) or preferred_count, "Items")
            if context.list_depth <= _MAX_BRANCHING_DEPTH
            else 0
        )
        if positional and not remaining_items:
            count = min(count, len(positional))
        if self._value_budget < 0:
            count = min(count, 1)
        item_context = context._replace(key=singularize(context.key), list_depth=context.list_depth + 1)
        items = [
            self.generate_value(subschemas, item_context)
            for subschemas in (positional + [remaining_items] * count)[:count]
        ]
        requires_unique_items = any(schema.get("uniqueItems") is True for schema, _ in schemas)
        return [*{to_json(item): item for item in items}.values()] if requires_unique_items else items

    def _generate_object(self, schemas: list[Subschema], context: _Context) -> dict[str, Any]:
        """Generate the properties that the path needs, and the others as far as `context.depth` allows.

        A keyed object named `users` gets generated keys: `{"user-1": …, "user-2": …}`.
        """
        properties = collect_properties(schemas)
        additional_schemas = collect_subschemas(schemas, ADDITIONAL_PROPERTY_KEYWORDS)[:1]
        required_lists = (schema["required"] for schema, _ in schemas if isinstance(schema.get("required"), list))
        required = [name for names in required_lists for name in names if isinstance(name, str)]
        segment = context.remaining_path[0] if context.remaining_path else None
        path_keys = segment.keys if isinstance(segment, Wildcard) else () if segment is None else (str(segment),)
        if (
            not properties
            and not path_keys
            and (context.remaining_path is not None or (additional_schemas and context.depth >= 0))
        ):
            numbers = range(1, _clamp_count(schemas, _DEFAULT_ITEM_COUNT, "Properties") + 1)
            properties = {f"{singularize(context.key)}-{number}": additional_schemas for number in numbers}
            required += properties
        for name in required:
            properties.setdefault(name, additional_schemas)
        if additional_schemas or not properties:
            properties |= {name: additional_schemas for name in path_keys if name not in properties}

        definition = get_definition_ids(schemas)
        depth = (
            min(context.depth, 0)
            if context.remaining_path is None and definition & context.ancestor_definitions
            else context.depth
        )
        ancestor_definitions = context.ancestor_definitions | definition
        members = {}
        for name, subschemas in properties.items():
            if context.remaining_path and (name in path_keys or not path_keys):
                members[name] = self.generate_value(
                    subschemas, _Context(name, context.remaining_path[1:], depth, ancestor_definitions)
                )
            elif self._should_include(subschemas, depth, is_required=name in required):
                members[name] = self.generate_value(subschemas, _Context(name, None, depth - 1, ancestor_definitions))
        return members

    def _should_include(self, subschemas: list[Subschema], depth: int, *, is_required: bool) -> bool:
        if depth > 0 or (is_required and self._strict and depth > -_MAX_REQUIRED_DEPTH):
            return True
        return (
            depth == 0
            and self._value_budget > 0
            and not self._shape_cache.get_shape(subschemas).types & {"array", "object"}
        )
