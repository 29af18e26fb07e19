"""The types and properties that a schema declares at a path, for the editor's tree."""

from collections.abc import Collection
from functools import cached_property

from splitwright.core.schema.json_values import format_excerpt
from splitwright.core.schema.keywords import (
    ADDITIONAL_PROPERTY_KEYWORDS,
    ITEM_KEYWORDS,
    collect_properties,
    collect_subschemas,
    expand_schemas,
    get_definition_ids,
    get_enum_values,
    get_examples,
    infer_types,
    is_leaf,
)
from splitwright.core.schema.references import ReferenceResolver
from splitwright.core.schema.scopes import Subschema


class ShapeCache:
    """The shapes of one schema, each computed once however many paths reach it."""

    def __init__(self, resolver: ReferenceResolver) -> None:
        self.resolver = resolver
        self._cache: dict[tuple[int, ...], DeclaredShape] = {}

    def get_shape(self, subschemas: list[Subschema]) -> "DeclaredShape":
        key = tuple([id(subschema.schema) for subschema in subschemas])
        if key not in self._cache:
            self._cache[key] = DeclaredShape(subschemas, self)
        return self._cache[key]


class DeclaredShape:
    """The union of all subschemas that can apply at one path, including every `oneOf` and `anyOf` branch.

    Child shapes are computed on demand, so a recursive schema expands one level at a time.
    """

    def __init__(self, subschemas: list[Subschema], shape_cache: ShapeCache) -> None:
        self._shape_cache = shape_cache
        self._reference_errors: list[str] = []
        self._direct_schemas = self._all_schemas = self._expand(subschemas)
        self._item_schemas: list[Subschema] = []
        self.types = infer_types(self._direct_schemas)
        self.item_types: set[str] = set()
        self.text_types: set[str] = set()
        """The container types that `contentSchema` declares for JSON embedded in a string."""
        if content_schemas := collect_subschemas(self._direct_schemas, ["contentSchema"]):
            self._all_schemas = self._expand(subschemas + content_schemas)
            self.text_types = infer_types(self._expand(content_schemas)) & {"object", "array"}
        if "array" in self.types or "array" in self.text_types:
            self._merge_item_schemas()
        self.definition = get_definition_ids(self._all_schemas)

    def _expand(self, subschemas: list[Subschema]) -> list[Subschema]:
        return expand_schemas(subschemas, self._shape_cache.resolver, self._reference_errors)

    def _merge_item_schemas(self) -> None:
        """Add the item schemas of nested arrays at any depth, because a path passes through arrays implicitly."""
        level = self._item_schemas = self._expand(collect_subschemas(self._all_schemas, ITEM_KEYWORDS))
        self.item_types = infer_types(level)
        visited = {id(subschema.schema): subschema for subschema in self._all_schemas}
        while level := [subschema for subschema in level if id(subschema.schema) not in visited]:
            visited |= {id(subschema.schema): subschema for subschema in level}
            level = self._expand(collect_subschemas(level, ITEM_KEYWORDS))
        self._all_schemas = [*visited.values()]

    @cached_property
    def properties(self) -> dict[str, list[Subschema]]:
        return collect_properties(self._all_schemas)

    def get_property(self, key: str) -> "DeclaredShape | None":
        """Return the shape of the property `key`, or that of additional properties if `key` is not declared."""
        return (
            self._shape_cache.get_shape(self.properties[key]) if key in self.properties else self.additional_properties
        )

    def merge_properties(self, keys: Collection[str] = ()) -> "DeclaredShape | None":
        """Return one shape that merges the properties named in `keys`, or all properties if `keys` is empty."""
        subschemas = [
            subschema for key, declared in self.properties.items() if not keys or key in keys for subschema in declared
        ]
        if not keys or not self.properties.keys() >= {*keys}:
            subschemas += collect_subschemas(self._all_schemas, ADDITIONAL_PROPERTY_KEYWORDS)
        return self._shape_cache.get_shape(subschemas) if subschemas else None

    def is_leaf_property(self, key: str) -> bool:
        """Whether `key` is declared and has no subschemas. Much faster than computing its shape."""
        return key in self.properties and all(is_leaf(subschema.schema) for subschema in self.properties[key])

    @cached_property
    def additional_properties(self) -> "DeclaredShape | None":
        """The shape of every property that `properties` does not name."""
        subschemas = collect_subschemas(self._all_schemas, ADDITIONAL_PROPERTY_KEYWORDS)
        return self._shape_cache.get_shape(subschemas) if subschemas else None

    @property
    def is_keyed_object(self) -> bool:
        """Whether the keys are data: the schema names no property, but describes additional ones."""
        if self.properties:
            return False
        return bool(self.additional_properties) or any(
            schema.get("additionalProperties") is True for schema, _ in self._direct_schemas
        )

    @property
    def is_free_form(self) -> bool:
        """Whether the value may be an object, but the schema names none of its properties."""
        types = infer_types(self._all_schemas)
        return not self.properties and ("object" in types or types <= {"array", "null"})

    @property
    def problem(self) -> str | None:
        """The error message of the first unresolvable `$ref` at this path."""
        return self._reference_errors[0] if self._reference_errors else None

    @property
    def description(self) -> str | None:
        schemas = [schema for schema, _ in self._direct_schemas + self._item_schemas]
        texts = (schema.get(keyword) for keyword in ("description", "title") for schema in schemas)
        return next((text.strip() for text in texts if isinstance(text, str) and text.strip()), None)

    @property
    def example(self) -> str | None:
        for schema, _ in self._direct_schemas + self._item_schemas:
            for value in get_examples(schema) + get_enum_values(schema):
                if value not in (None, "", [], {}):
                    return format_excerpt(value)
        return None
