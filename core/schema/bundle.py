"""Rewrites a schema of any draft, and every schema that it references, as one self-contained 2020-12 schema.

Validation therefore resolves references exactly as the editor does, and jsonschema never retrieves a document.
"""

from collections.abc import Callable, Iterator
from decimal import Decimal
from graphlib import CycleError, TopologicalSorter
from typing import Any

from splitwright.core.schema.documents import SchemaError
from splitwright.core.schema.json_values import JSON_TYPES, format_excerpt
from splitwright.core.schema.keywords import (
    APPLICATORS,
    COMPOSITION_KEYWORDS,
    SCHEMA_MAP_KEYWORDS,
    collect_properties,
    expand_schemas,
    get_declared_types,
    get_json_type,
    get_subschemas,
    is_nullable,
)
from splitwright.core.schema.loading import Schema
from splitwright.core.schema.location import format_pointer, parse_pointer
from splitwright.core.schema.openapi import get_exempting_keywords, is_openapi
from splitwright.core.schema.patterns import Pattern
from splitwright.core.schema.references import REFERENCE_KEYWORDS
from splitwright.core.schema.scopes import Scope, Subschema

_DEFINITION_PREFIX = "#/$defs/"
_IN_PLACE_APPLICATORS = COMPOSITION_KEYWORDS | {"not", "if"}
_REDACTED_VALUES = {"string": "the string", "array": "the array", "object": "the object"}
_TYPE_NAMES = {*JSON_TYPES, "integer"}


def _is_number(value: Any) -> bool:
    return type(value) is int or (isinstance(value, Decimal) and value.is_finite())


def _is_string_array(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _is_valid_type(value: Any) -> bool:
    return value != [] and _TYPE_NAMES.issuperset(get_declared_types({"type": value}))


_SIZE_KEYWORDS = [
    limit + suffix for limit in ("min", "max") for suffix in ("Length", "Items", "Contains", "Properties")
]
# For each keyword, a predicate on its value and a description of valid values. jsonschema's `check_schema` is not
# used, because it takes seconds per megabyte of schema.
_ASSERTIONS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "type": (_is_valid_type, f"one or more of {', '.join(sorted(_TYPE_NAMES))}"),
    "const": (lambda value: True, "a value"),
    "enum": (lambda value: isinstance(value, list), "an array"),
    "required": (_is_string_array, "an array of strings"),
    "dependentRequired": (
        lambda value: isinstance(value, dict) and all(map(_is_string_array, value.values())),
        "an object of string arrays",
    ),
    "multipleOf": (lambda value: _is_number(value) and value > 0, "a number above 0"),
    "uniqueItems": (lambda value: isinstance(value, bool), "true or false"),
    "pattern": (lambda value: isinstance(value, str), "a string"),
    **dict.fromkeys(("minimum", "maximum"), (_is_number, "a number")),
    **dict.fromkeys(
        ("exclusiveMinimum", "exclusiveMaximum"),
        (lambda value: _is_number(value) or isinstance(value, bool), "a number"),
    ),
    **dict.fromkeys(_SIZE_KEYWORDS, (lambda value: _is_number(value) and value >= 0, "a number, 0 or more")),
}
RULE_KEYWORDS = APPLICATORS.union(_ASSERTIONS, REFERENCE_KEYWORDS)
"""The keywords that constrain a value, directly or through subschemas."""
_REJECTING_KEYWORDS = frozenset({*_ASSERTIONS, "not", "contains"})
"""The keywords that can reject a value even if all their subschemas are empty."""


def _create_schema_error(location: str, value: Any, expected: str) -> SchemaError:
    """Describe an invalid keyword value.

    The file may not be a schema and may contain secrets, so strings are redacted, except for the value of `type`.
    """
    values = value if isinstance(value, list) else [value]
    is_type_name = expected == _ASSERTIONS["type"][1] and _is_string_array(values)
    redacted = None if is_type_name else _REDACTED_VALUES.get(get_json_type(value))
    description = redacted or format_excerpt(value)
    return SchemaError(f"The schema is invalid at {location}: {description} is not {expected}.")


def _convert_floats(value: Any) -> Any:
    """Replace the floats of an inline schema with Decimals, so that 0.01 is exactly one hundredth."""
    if isinstance(value, dict):
        return {key: _convert_floats(member) for key, member in value.items()}
    if isinstance(value, list):
        return [*map(_convert_floats, value)]
    return Decimal(repr(value)) if isinstance(value, float) else value


def _ignores_ref_siblings(scope: Scope) -> bool:
    """Whether the keywords next to a `$ref` are ignored, as they are up to draft 7 and OpenAPI 3.0."""
    root = scope.document.root
    if is_openapi(root):
        return str(root.get("openapi", "3.0")).startswith("3.0")
    return isinstance(root, dict) and "/draft-0" in str(root.get("$schema"))


class Bundle:
    """The rewritten schema, in `root`. Raises a SchemaError if it is invalid or has an unresolvable reference.

    `{"items": {"$ref": "id.json"}}` gives
    `{"$ref": "#/$defs/d0", "$defs": {"d0": {"items": {"$ref": "#/$defs/d1"}}, "d1": <id.json>}}`.
    Annotations such as `description` are dropped.
    """

    def __init__(self, schema: Schema) -> None:
        self._resolver = schema.references
        from_openapi = is_openapi(schema.references.main.root)
        self._exempting_keywords = get_exempting_keywords(parse_pointer(schema.pointer)) if from_openapi else ()
        self._definition_names: dict[int, str] = {}
        self._pending: list[tuple[str, Subschema]] = []
        self._locations: dict[str, str] = {}
        """The source of each definition as `file#/pointer`, for error messages."""
        root_reference = self._add_definition(schema.root, f"{schema.references.main.name}#{schema.pointer}")
        self._definitions: dict[str, Any] = {}
        while self._pending:
            name, subschema = self._pending.pop()
            self._definitions[name] = self._rewrite_schema(subschema, self._locations[name])
        self.root = root_reference | {"$defs": self._definitions}
        self._check_for_cycles()

    def get_definition(self, reference: str) -> Any:
        """Return the target of a `$ref` within the bundle."""
        return self._definitions[reference.removeprefix(_DEFINITION_PREFIX)]

    def has_rules(self) -> bool:
        """Whether the root schema reaches a keyword that can reject a value.

        `{"properties": {"id": {"title": "Id"}}}` gives False, and `{"properties": {"id": false}}` gives True.
        """
        pending: list[Any] = [self.root]
        visited = set()
        while pending:
            schema = pending.pop()
            if schema is True or id(schema) in visited:
                continue
            visited.add(id(schema))
            if schema is False or not _REJECTING_KEYWORDS.isdisjoint(schema) or schema.get("oneOf", [])[1:]:
                return True
            if "$ref" in schema:
                pending.append(self.get_definition(schema["$ref"]))
            # `if` only selects a branch, and `contentSchema` is not validated.
            for keyword in APPLICATORS.intersection(schema) - {"if", "contentSchema"}:
                value = [*schema[keyword].values()] if keyword in SCHEMA_MAP_KEYWORDS else schema[keyword]
                pending += value if isinstance(value, list) else [value]
        return False

    def _check_for_cycles(self) -> None:
        """Raise a SchemaError if a definition applies itself to the same value, which would recurse infinitely."""
        graph = {name: _iter_in_place_references(schema) for name, schema in self._definitions.items()}
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle = " → ".join(self._locations[name].removesuffix("#") for name in reversed(error.args[1]))
            raise SchemaError(f"The schema's references form a cycle: {cycle}. Remove one of them.") from None

    def _add_definition(self, subschema: Subschema, location: str) -> dict[str, Any]:
        """Queue `subschema` for rewriting, unless it is already known, and return a `$ref` to it."""
        if id(subschema.schema) not in self._definition_names:
            name = self._definition_names[id(subschema.schema)] = f"d{len(self._definition_names)}"
            self._locations[name] = location
            self._pending.append((name, subschema))
        return {"$ref": _DEFINITION_PREFIX + self._definition_names[id(subschema.schema)]}

    def _rewrite_schema(self, subschema: Subschema, location: str) -> Any:
        schema, scope = subschema
        if isinstance(schema, bool):
            return schema
        if not isinstance(schema, dict):
            raise _create_schema_error(location, schema, "a schema")
        targets = []
        for keyword in filter(schema.__contains__, REFERENCE_KEYWORDS):
            target = self._resolver.resolve(subschema, keyword)
            targets.append(
                self._add_definition(target, f"{target.scope.document.name}#{schema[keyword].partition('#')[2]}")
            )
        result = (
            {} if "$ref" in schema and _ignores_ref_siblings(scope) else self._rewrite_keywords(subschema, location)
        )
        if targets:
            result = result | targets[0] if len(targets) == 1 else {"allOf": [result, *targets]}
        # OpenAPI 3.0 defines `nullable` only next to `type`, but real documents also use it with $ref, allOf and enum.
        return {"if": {"type": ["null"]}, "else": result} if is_nullable(schema, scope) else result

    def _rewrite_keywords(self, subschema: Subschema, location: str) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for keyword, value in subschema.schema.items():
            if keyword in APPLICATORS:
                result[keyword] = self._rewrite_applicator(keyword, value, subschema.scope, f"{location}/{keyword}")
            elif keyword in _ASSERTIONS:
                is_valid, expected = _ASSERTIONS[keyword]
                result[keyword] = _convert_floats(value)
                if not is_valid(result[keyword]):
                    raise _create_schema_error(f"{location}/{keyword}", value, expected)
        if "pattern" in result:
            result["pattern"] = Pattern(result["pattern"])
        if self._exempting_keywords and "required" in result:
            exempt = [*self._iter_exempt_properties(subschema)]
            result["required"] = [name for name in result["required"] if name not in exempt]
        if "type" in result:
            result["type"] = get_declared_types(result)
        return _upgrade_keywords(result)

    def _rewrite_applicator(self, keyword: str, value: Any, scope: Scope, location: str) -> Any:
        if keyword in SCHEMA_MAP_KEYWORDS:
            if not isinstance(value, dict):
                raise _create_schema_error(location, value, "an object")
            key_type = Pattern if keyword == "patternProperties" else str
            rules = {}
            for key, child in value.items():
                name = key_type(key)
                if keyword == "dependencies" and _is_string_array(child):
                    rules[name] = child
                else:
                    rules[name] = self._rewrite_schema(scope.enter(child), location + format_pointer(key))
            return rules
        if keyword in ("allOf", "anyOf", "oneOf", "prefixItems") or (keyword == "items" and isinstance(value, list)):
            if not isinstance(value, list):
                raise _create_schema_error(location, value, "an array of schemas")
            return [
                self._rewrite_schema(scope.enter(child), f"{location}/{index}") for index, child in enumerate(value)
            ]
        return self._rewrite_schema(scope.enter(value), location)

    def _iter_exempt_properties(self, subschema: Subschema) -> Iterator[str]:
        """Yield the properties that are exempt from `required` because they are `readOnly` or `writeOnly`."""
        for name, subschemas in collect_properties(expand_schemas([subschema], self._resolver)).items():
            expanded = expand_schemas(subschemas, self._resolver)
            if any(schema.get(keyword) is True for schema, _ in expanded for keyword in self._exempting_keywords):
                yield name


def bundle_for_validation(schema: Schema) -> Bundle:
    """Bundle `schema`. Raises a SchemaError if it is invalid, or has no rules and so would accept every record."""
    name = schema.references.main.name
    try:
        bundle = Bundle(schema)
    except RecursionError:
        raise SchemaError(
            f"{schema.root.scope.document.name} is nested too deeply. Move inner schemas to $defs."
        ) from None
    if not bundle.has_rules():
        location = f"{name}#{schema.pointer}" if schema.pointer else name
        raise SchemaError(
            f"Cannot validate against {location}: it has no rules, so every record would pass. "
            'Select a definition with a #/pointer or "$ref", add a rule such as "required", or set validate=false.'
        )
    return bundle


def _iter_in_place_references(schema: Any) -> Iterator[str]:
    """Yield the names of the definitions that `schema` applies to the value itself, not to its children."""
    if isinstance(schema, dict):
        if "$ref" in schema:
            yield schema["$ref"].removeprefix(_DEFINITION_PREFIX)
        for keyword in schema.keys() & _IN_PLACE_APPLICATORS:
            for child in get_subschemas(schema, keyword):
                yield from _iter_in_place_references(child)


def _upgrade_keywords(schema: dict[str, Any]) -> dict[str, Any]:
    """Replace keywords of earlier drafts with their 2020-12 equivalents, in place.

    `{"items": [A], "additionalItems": B}` becomes `{"prefixItems": [A], "items": B}`.
    """
    additional_items = schema.pop("additionalItems", None)
    if isinstance(schema.get("items"), list):
        if positional := schema.pop("items"):
            schema["prefixItems"] = positional
        if additional_items is not None:
            schema["items"] = additional_items
    for limit in ("minimum", "maximum"):
        exclusive = f"exclusive{limit.title()}"
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and limit in schema:
            schema[exclusive] = schema.pop(limit)
    for key, dependency in schema.pop("dependencies", {}).items():
        keyword = "dependentRequired" if isinstance(dependency, list) else "dependentSchemas"
        schema.setdefault(keyword, {})[key] = dependency
    return schema
