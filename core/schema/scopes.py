"""Schema documents, and the scopes inside them that a `$ref` is relative to."""

from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin

from splitwright.core.schema.documents import get_openapi_version


class Document:
    """A parsed schema file, or the inline schema. Relative file references start at `directory`."""

    def __init__(self, root: Any, directory: Path, name: str, default_openapi_version: tuple[int, ...] = ()) -> None:
        # Importing `referencing` takes 20 ms, and the window imports this module before its first paint.
        from splitwright.core.schema.registry import create_registry

        self.root = root
        self.directory = directory
        self.name = name
        self.openapi_version = get_openapi_version(root) or default_openapi_version
        """Empty for plain JSON Schema."""
        self.registry, base_uri = create_registry(root)
        self.scopes = {uri: Scope(self, uri) for uri in self.registry if uri or not base_uri}
        """By base URI: the root's scope, and one for each subschema that has an `$id`."""
        self.root_scope = self.scopes[base_uri]
        self.scopes_by_identity = {id(self.registry.contents(uri)): scope for uri, scope in self.scopes.items()}


class Scope(NamedTuple):
    """A base URI within a document."""

    document: Document
    base_uri: str

    def enter(self, schema: Any) -> "Subschema":
        """Pair `schema`, a child of a schema in this scope, with its own scope, which differs if it has an `$id`."""
        if isinstance(schema, dict) and isinstance(identifier := schema.get("$id", schema.get("id")), str):
            scope = self.document.scopes_by_identity.get(id(schema))
            return Subschema(schema, scope or self.document.scopes.get(self.join_uri(identifier), self))
        return Subschema(schema, self)

    def join_uri(self, uri: str) -> str:
        """Return `uri` resolved against `base_uri` and without its fragment, or unchanged if it is malformed."""
        try:
            return urljoin(self.base_uri, uri).partition("#")[0]
        except ValueError:
            return uri

    def find(self, fragment: str) -> "Subschema | None":
        """Return the value that a JSON Pointer or an anchor name selects, or None if there is none."""
        from referencing.exceptions import Unresolvable

        try:
            resolved = self.document.registry.resolver(self.base_uri).lookup(f"#{fragment}")
        except (Unresolvable, TypeError, ValueError):  # The last two: a pointer into a scalar, or a non-integer index.
            return None
        scope = self
        with suppress(Unresolvable):  # The pointer may have passed an `$id`.
            scope = self.document.scopes_by_identity.get(id(resolved.resolver.lookup("#").contents), self)
        return Subschema(resolved.contents, scope)


class Subschema(NamedTuple):
    """A schema, with the scope that its references are relative to."""

    schema: Any
    scope: Scope

    def get_child(self, key: str) -> "Subschema | None":
        """Return the member named `key`, or the array element whose index is `key`."""
        children = self.schema
        if isinstance(children, list):
            children = {str(index): element for index, element in enumerate(children)}
        return self.scope.enter(children[key]) if isinstance(children, dict) and key in children else None
