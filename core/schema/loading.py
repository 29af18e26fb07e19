"""Loads the schema that a config's `schema` option selects."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from splitwright.core.errors import find_closest_match, format_suggestion
from splitwright.core.files import StrPath
from splitwright.core.naming import pluralize
from splitwright.core.schema.documents import SchemaError, read_document
from splitwright.core.schema.keywords import APPLICATORS, expand_schemas
from splitwright.core.schema.location import parse_pointer, split_schema_location
from splitwright.core.schema.openapi import SchemaChoice, find_schema, is_openapi, iter_schema_choices
from splitwright.core.schema.references import REFERENCE_KEYWORDS, ReferenceResolver
from splitwright.core.schema.scopes import Document, Subschema
from splitwright.core.schema.shapes import ShapeCache


class Schema:
    """The schema of a record. Its references are resolved on demand.

    Subschemas are cached by `id()`, so do not pickle a Schema: each process must load its own.
    """

    def __init__(self, resolver: ReferenceResolver, pointer: str, name: str) -> None:
        self.references = resolver
        self.pointer = pointer
        self.root = _select_schema(resolver, pointer)
        self.name = (pointer.startswith(("/paths/", "/webhooks/")) and _find_reference_name(self.root.schema)) or name
        """A display name for a record, from the selected definition, the route or the file."""
        self.shape_cache = ShapeCache(resolver)
        self.shape = self.shape_cache.get_shape([self.root])

    @cached_property
    def problems(self) -> list[str]:
        """The error message of each broken or remote `$ref` that is reachable from the root."""
        problems: list[str] = []
        expand_schemas([self.root], self.references, problems, keywords=APPLICATORS.union(REFERENCE_KEYWORDS))
        return [*dict.fromkeys(problems)]


def _create_resolver(file: Path, root: Any) -> ReferenceResolver:
    return ReferenceResolver(Document(root, file.parent, file.name), file)


def _normalize_path(file: StrPath) -> Path:
    return Path(os.path.normpath(Path(file).absolute()))


def list_schema_choices(file: StrPath) -> list[SchemaChoice]:
    """Return the selectable schemas of an OpenAPI file, or an empty list for a plain JSON Schema."""
    root = read_document(path := _normalize_path(file))
    return [*iter_schema_choices(_create_resolver(path, root))] if is_openapi(root) else []


def load_schema(schema: str | dict[str, Any], directory: StrPath = ".") -> Schema:
    """Load a config's `schema`: an inline object, or a path relative to `directory` with an optional `#/pointer`."""
    if isinstance(schema, dict):
        title = schema.get("title")
        resolver = ReferenceResolver(Document(schema, Path(directory).absolute(), "the inline schema"), None)
        return Schema(resolver, "", title if isinstance(title, str) else "")
    file, fragment = split_schema_location(schema, Path(directory))
    pointer = fragment.removeprefix("#")
    path = _normalize_path(Path(directory, file))
    return Schema(_create_resolver(path, read_document(path)), pointer, _derive_record_name(pointer) or Path(file).name)


def _select_schema(resolver: ReferenceResolver, pointer: str) -> Subschema:
    main = resolver.main
    subschema = _select_openapi_schema(resolver, pointer) if is_openapi(main.root) else main.root_scope.find(pointer)
    if subschema is None:
        raise SchemaError(f"{main.name} has nothing at #{pointer}.")
    if not isinstance(subschema.schema, dict | bool):
        raise SchemaError(f"{main.name}{pointer and '#'}{pointer} is not a JSON Schema, which is an object.")
    return subschema


def _select_openapi_schema(resolver: ReferenceResolver, pointer: str) -> Subschema:
    if subschema := find_schema(parse_pointer(pointer), resolver):
        return subschema
    name = resolver.main.name
    pointers = [choice.pointer for choice in iter_schema_choices(resolver)]
    if not pointers:
        raise SchemaError(f"{name} is an OpenAPI file with no JSON schema in it.")
    if pointer:
        # The pointers share long prefixes, so suggest one only if its last segment is similar.
        last_segments = [choice.rpartition("/")[2] for choice in pointers]
        similar = (
            find_closest_match(f"#{pointer}", pointers)
            if find_closest_match(pointer.rpartition("/")[2], last_segments)
            else None
        )
        hint = format_suggestion(similar) or f" Choose one such as {pointers[0]}"
        raise SchemaError(f"{name} has no JSON schema at #{pointer}.{hint}")
    raise SchemaError(f"{name} is an OpenAPI file. Choose a schema in it, such as {name}{pointers[0]}")


def _find_reference_name(schema: Any) -> str:
    """Return `Pet` for a reference to the definition `Pet`, `Pets` for an array of those, and otherwise ""."""
    if not isinstance(schema, dict):
        return ""
    if name := _find_reference_name(schema.get("items")):
        return pluralize(name)
    reference = schema.get("$ref")
    return reference.rpartition("/")[2] if isinstance(reference, str) and "#/" in reference else ""


def _derive_record_name(pointer: str) -> str:
    """`/components/schemas/Pet` gives `Pet`, and `/paths/~1pets~1{id}/get/responses/200` gives `pets`."""
    keys = parse_pointer(pointer)
    if keys[:1] in (["paths"], ["webhooks"]) and len(keys) > 1:
        keys = [segment for segment in keys[1].split("/") if not segment.startswith("{")]
    return next((key for key in reversed(keys) if key not in ("items", "")), "")
