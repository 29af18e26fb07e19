"""Indexes a document's `$id`s and anchors with the `referencing` library.

The library's own specifications assume a valid schema of one known draft. The specification here accepts the
identifiers of every draft, also finds them inside OpenAPI documents, and ignores malformed ones.
"""

# mypy does not see the constructors that the library's own class decorator generates.
# mypy: disable-error-code="call-arg"

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from referencing import Anchor, Registry, Specification

_IDENTIFIER_KEYWORDS = frozenset({"$id", "id", "$anchor", "$dynamicAnchor"})
_LITERAL_KEYWORDS = frozenset({"const", "default", "enum", "example", "examples"})
"""Keywords whose values are instance data, in which `id` is an ordinary key."""
_SCHEMA_MAP_KEYWORDS = frozenset({"properties", "$defs", "definitions", "schemas"})
"""Keywords whose values have user-defined keys, which must not be read as keywords."""


def create_registry(root: Any) -> tuple[Registry[Any], str]:
    """Return a crawled registry of the resources in the document `root`, and the document's base URI."""
    resource = _SPECIFICATION.create_resource(root)
    base_uri = resource.id() or ""
    crawled = Registry[Any]().with_resource("", resource).crawl()
    # A subschema that repeats the root's `$id` must not replace the root.
    return crawled.combine(Registry({base_uri: resource})), base_uri


def _split_id(schema: Any) -> tuple[str, str]:
    """Return the URI and the fragment of `$id`, or of draft 4's `id`. Both are empty if it is absent or malformed."""
    identifier = schema.get("$id", schema.get("id")) if isinstance(schema, dict) else None
    if not isinstance(identifier, str):
        return "", ""
    try:
        urlsplit(identifier)
    except ValueError:
        return "", ""
    uri, _, fragment = identifier.partition("#")
    return uri, fragment


def _iter_anchors(specification: Specification[Any], schema: Any) -> Iterator[Anchor[Any]]:
    if isinstance(schema, dict):
        for name in (schema.get("$anchor"), schema.get("$dynamicAnchor"), _split_id(schema)[1]):
            if name and isinstance(name, str):
                yield Anchor(name, specification.create_resource(schema))


def _iter_subresources(schema: Any) -> Iterator[dict[str, Any]]:
    """Yield the outermost subschemas that have an identifier or an anchor."""
    pending = [schema]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += value
        elif not isinstance(value, dict):
            continue
        elif value is schema or _IDENTIFIER_KEYWORDS.isdisjoint(value):
            for keyword, child in value.items():
                if isinstance(child, (dict, list)) and keyword not in _LITERAL_KEYWORDS:
                    is_schema_map = keyword in _SCHEMA_MAP_KEYWORDS and isinstance(child, dict)
                    pending += child.values() if is_schema_map else [child]  # type: ignore[union-attr]
        elif "$schema" in value:  # The library would switch to its own specification for that draft.
            yield {keyword: child for keyword, child in value.items() if keyword != "$schema"}
        else:
            yield value


_SPECIFICATION: Specification[Any] = Specification(
    name="any draft",
    id_of=lambda schema: _split_id(schema)[0] or None,
    subresources_of=_iter_subresources,
    anchors_in=_iter_anchors,
    maybe_in_subresource=lambda segments, resolver, subresource: resolver.in_subresource(subresource),
)
