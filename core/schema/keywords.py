"""Reads JSON Schema keywords of any draft, and tolerates malformed values."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from splitwright.core.schema.documents import SchemaError
from splitwright.core.schema.json_values import JSON_TYPES
from splitwright.core.schema.references import REFERENCE_KEYWORDS, ReferenceResolver
from splitwright.core.schema.scopes import Scope, Subschema

ITEM_KEYWORDS = ("prefixItems", "items", "additionalItems", "unevaluatedItems", "contains")
ADDITIONAL_PROPERTY_KEYWORDS = ("patternProperties", "additionalProperties", "unevaluatedProperties")
COMPOSITION_KEYWORDS = frozenset({"allOf", "oneOf", "anyOf", "then", "else", "dependentSchemas", "dependencies"})
"""The keywords whose subschemas describe the value itself, not its children."""
SCHEMA_MAP_KEYWORDS = frozenset({"properties", "patternProperties", "dependentSchemas", "dependencies"})
"""The keywords whose value maps names to subschemas."""
APPLICATORS = COMPOSITION_KEYWORDS.union(
    SCHEMA_MAP_KEYWORDS, ITEM_KEYWORDS, ADDITIONAL_PROPERTY_KEYWORDS, {"not", "if", "propertyNames", "contentSchema"}
)
"""All keywords whose value contains subschemas."""

_EXPANDED_KEYWORDS = COMPOSITION_KEYWORDS.union(REFERENCE_KEYWORDS)
_NON_LEAF_KEYWORDS = APPLICATORS.union(REFERENCE_KEYWORDS)
_IMPLIED_TYPES = dict.fromkeys(ITEM_KEYWORDS, "array") | dict.fromkeys(
    ("properties", *ADDITIONAL_PROPERTY_KEYWORDS), "object"
)
_TYPE_OF_VALUE = {list: "array", dict: "object", str: "string", bool: "boolean", type(None): "null"}

BranchSelector = Callable[[str, list[Subschema]], list[Subschema]]
"""Takes a keyword and its branches, and returns the branches to expand."""


def get_subschemas(schema: dict[str, Any], keyword: str) -> list[dict[str, Any]]:
    """Return the subschemas in the value of `keyword`, except boolean schemas."""
    value = schema.get(keyword)
    if keyword in SCHEMA_MAP_KEYWORDS:
        value = [*value.values()] if isinstance(value, dict) else []
    return [child for child in (value if isinstance(value, list) else [value]) if isinstance(child, dict)]


def collect_subschemas(schemas: Iterable[Subschema], keywords: Sequence[str]) -> list[Subschema]:
    """Return the subschemas of `keywords` in all of `schemas`, each with its scope."""
    return [
        scope.enter(child)
        for schema, scope in schemas
        for keyword in keywords
        if keyword in schema
        for child in get_subschemas(schema, keyword)
    ]


def expand_schemas(
    roots: Sequence[Subschema],
    resolver: ReferenceResolver,
    errors: list[str] | None = None,
    select: BranchSelector | None = None,
    keywords: frozenset[str] = _EXPANDED_KEYWORDS,
) -> list[Subschema]:
    """Return `roots` and every schema that they reach through `keywords`, depth first and without duplicates.

    `{"allOf": [A, {"$ref": "#/$defs/B"}]}` gives that schema, A, the `$ref` schema and B. `select` chooses among
    the branches of every keyword but `allOf`. An unresolvable reference is skipped and reported in `errors`.
    """
    visited: dict[int, Subschema] = {}
    pending = [*reversed(roots)]
    while pending:
        schema, scope = subschema = pending.pop()
        if not isinstance(schema, dict) or id(schema) in visited:
            continue
        visited[id(schema)] = subschema
        if keywords.isdisjoint(schema):
            continue
        for keyword in filter(keywords.__contains__, reversed(schema)):
            if keyword not in REFERENCE_KEYWORDS:
                children = [*map(scope.enter, get_subschemas(schema, keyword))]
                pending += reversed(select(keyword, children) if select and keyword != "allOf" else children)
                continue
            try:
                pending.append(resolver.resolve(subschema, keyword))
            except SchemaError as error:
                if errors is not None:
                    errors.append(str(error))
    return [*visited.values()]


def is_leaf(schema: object) -> bool:
    return not isinstance(schema, dict) or _NON_LEAF_KEYWORDS.isdisjoint(schema)


def collect_properties(schemas: Iterable[Subschema]) -> dict[str, list[Subschema]]:
    """Return, for each property name, the subschemas that `schemas` declare for it."""
    properties: dict[str, list[Subschema]] = {}
    for schema, scope in schemas:
        if isinstance(declared := schema.get("properties"), dict):
            for key, child in declared.items():
                if child is not False:
                    properties.setdefault(key, []).append(scope.enter(child))
    return properties


def get_definition_ids(schemas: Iterable[Subschema]) -> frozenset[int]:
    """Return the identities of the schemas that declare properties. Equal results mean the same object type."""
    keywords = ("properties", *ADDITIONAL_PROPERTY_KEYWORDS)
    return frozenset(
        id(schema) for schema, _ in schemas if any(isinstance(schema.get(keyword), dict) for keyword in keywords)
    )


def get_enum_values(schema: dict[str, Any]) -> list[Any]:
    """Return the values that `const` or `enum` allows, or an empty list if the schema has neither."""
    values = [schema["const"]] if "const" in schema else schema.get("enum")
    return values if isinstance(values, list) else []


def get_examples(schema: dict[str, Any]) -> list[Any]:
    examples = schema.get("examples")
    single_examples = [schema[keyword] for keyword in ("example", "default") if keyword in schema]
    return [*examples, *single_examples] if isinstance(examples, list) else single_examples


def get_json_type(value: object) -> str:
    return _TYPE_OF_VALUE.get(type(value), "number")


def get_declared_types(schema: dict[str, Any]) -> list[str]:
    names = schema.get("type", [])
    # In YAML, an unquoted `type: null` parses as None.
    return ["null" if name is None else str(name) for name in (names if isinstance(names, list) else [names])]


def is_nullable(schema: dict[str, Any], scope: Scope) -> bool:
    """Whether OpenAPI 3.0's `nullable` or Swagger 2.0's `x-nullable` allows null. Neither applies in 3.1 or later."""
    return scope.document.openapi_version < (3, 1) and (
        schema.get("nullable") is True or schema.get("x-nullable") is True
    )


def infer_types(schemas: Iterable[Subschema]) -> set[str]:
    """Return the JSON types that `schemas` declare or imply: `{"items": {}}` implies `array`."""
    types: set[str] = set()
    for schema, scope in schemas:
        if "type" in schema:
            types.update(get_declared_types(schema))
        elif values := get_enum_values(schema):
            types.update(map(get_json_type, values))
        else:
            types.update(_IMPLIED_TYPES[keyword] for keyword in schema if keyword in _IMPLIED_TYPES)
        if is_nullable(schema, scope):
            types.add("null")
    if "integer" in types:
        types.add("number")
    return types.intersection(JSON_TYPES)
