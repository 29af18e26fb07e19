"""Lists and selects the schemas in an OpenAPI document."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from splitwright.core.schema.documents import SchemaError
from splitwright.core.schema.keywords import collect_subschemas, expand_schemas
from splitwright.core.schema.location import format_pointer
from splitwright.core.schema.references import ReferenceResolver
from splitwright.core.schema.scopes import Subschema

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_MAX_REFERENCE_DEPTH = 20
_SEQUENTIAL_MEDIA_TYPE = re.compile(r"jsonl|ndjson|json-seq|event-stream")


class SchemaChoice(NamedTuple):
    label: str
    """Such as `GET /pets → 200`, or `Pet`."""
    pointer: str
    """Such as `#/components/schemas/Pet`: the suffix of the file name in a config's `schema`."""


def is_openapi(document: Any) -> bool:
    return isinstance(document, dict) and ("openapi" in document or "swagger" in document)


def _get_object(value: Any, key: str) -> dict[str, Any]:
    """Return `value[key]` if it is an object, and otherwise an empty dict."""
    members = value.get(key) if isinstance(value, dict) else None
    return members if isinstance(members, dict) else {}


def _resolve_reference(subschema: Subschema, resolver: ReferenceResolver) -> Subschema:
    """Resolve a chain of Reference Objects, which may replace a path item, request, response or media type."""
    for _ in range(_MAX_REFERENCE_DEPTH):
        if isinstance(subschema.schema, dict) and "$ref" in subschema.schema:
            subschema = resolver.resolve(subschema)
    return subschema


def find_schema(keys: list[str], resolver: ReferenceResolver) -> Subschema | None:
    """Return the schema that the pointer segments `keys` select, or None.

    A request or response selects the schema of its JSON body: `["paths", "/pets", "get", "responses", "200"]` gives
    that response's `content["application/json"].schema`.
    """
    subschema: Subschema | None = Subschema(resolver.main.root, resolver.main.root_scope)
    for key in keys:
        subschema = subschema and (subschema.get_child(key) or _resolve_reference(subschema, resolver).get_child(key))
    is_named_schema = keys[:2] == ["components", "schemas"] or keys[:1] == ["definitions"]
    if subschema is None or is_named_schema or "schema" in keys or "itemSchema" in keys:
        return subschema
    message = _resolve_reference(subschema, resolver)
    content = _get_object(message.schema, "content")
    media_types = [name for name in sorted(content, key=len) if "json" in name]
    media_types += [name for name in content if name.startswith("text/event-stream")]
    media_types += content.keys() & {"*/*"}
    for name in media_types:
        if found := _find_record_schema(
            name, _resolve_reference(message.scope.enter(content[name]), resolver), resolver
        ):
            return found
    # The pointer may name a Media Type Object, and a Swagger 2.0 response holds its schema directly.
    return _find_record_schema(keys[-1] if keys[-2:-1] == ["content"] else "", message, resolver)


def _find_record_schema(media_type: str, body: Subschema, resolver: ReferenceResolver) -> Subschema | None:
    """Return the schema of one record, given a Media Type Object.

    In OpenAPI 3.2 a record is one item of a sequential media type such as JSON Lines, so both `{"itemSchema": X}` and
    `{"schema": {"items": X}}` give X. Otherwise `{"schema": X}` gives X.
    """
    schema, item_schema = body.get_child("schema"), body.get_child("itemSchema")
    if item_schema and isinstance(item_schema.schema, dict):
        return item_schema
    if not (schema and isinstance(schema.schema, dict)):
        return None
    if body.scope.document.openapi_version >= (3, 2) and _SEQUENTIAL_MEDIA_TYPE.search(media_type):
        items = collect_subschemas(expand_schemas([schema], resolver), ["items"])
        if len(items) == 1:
            return items[0]
    return None if media_type.startswith("text/event-stream") else schema


def iter_schema_choices(resolver: ReferenceResolver) -> Iterator[SchemaChoice]:
    """Yield the responses and requests that have a JSON body, then the named schemas."""
    for label, keys in _iter_messages(resolver):
        try:
            has_schema = find_schema(keys, resolver) is not None
        except SchemaError:
            has_schema = True  # List it, so that selecting it reports the broken reference.
        if has_schema:
            yield SchemaChoice(label, "#" + format_pointer(*keys))
    document = resolver.main.root
    for name in _get_object(_get_object(document, "components"), "schemas"):
        yield SchemaChoice(name, "#" + format_pointer("components", "schemas", name))
    for name in _get_object(document, "definitions"):
        yield SchemaChoice(name, "#" + format_pointer("definitions", name))


def _iter_messages(resolver: ReferenceResolver) -> Iterator[tuple[str, list[str]]]:
    """Yield the label and the pointer segments of every response and request body."""
    for section in ("paths", "webhooks"):
        for route, operations in _get_object(resolver.main.root, section).items():
            with suppress(SchemaError):
                operations = _resolve_reference(Subschema(operations, resolver.main.root_scope), resolver).schema
            for method in _METHODS:
                operation = _get_object(operations, method)
                label, keys = f"{method.upper()} {route}", [section, route, method]
                for status in _get_object(operation, "responses"):
                    yield f"{label} → {status}", [*keys, "responses", status]
                if "requestBody" in operation:
                    yield f"{label} request", [*keys, "requestBody"]


def get_exempting_keywords(keys: list[str]) -> tuple[str, ...]:
    """Return the keywords that exempt a property from `required` in the schema at the pointer segments `keys`.

    A response omits `writeOnly` properties, a request omits `readOnly` ones, and a named schema may be either.
    """
    if "responses" in keys:
        return ("writeOnly",)
    return ("readOnly",) if {"requestBody", "requestBodies"} & {*keys} else ("readOnly", "writeOnly")
