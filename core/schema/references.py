"""Finds the document that a `$ref` names: a loaded one or a local file, never a network resource."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from splitwright.core.schema.documents import SchemaError, read_document
from splitwright.core.schema.scopes import Document, Scope, Subschema

REFERENCE_KEYWORDS = ("$ref", "$dynamicRef", "$recursiveRef")
_DRIVE_PREFIX = re.compile(r"(?:file:)?/{0,3}(?:(?<=//)localhost/)?(?=[a-z]:/)", re.IGNORECASE)


def parse_file_uri(uri: str) -> tuple[str, bool]:
    """Return the path in `uri`, and whether it is local. A UNC path is not, because opening it uses the network.

    `file:///C:/my%20schemas/a.json` gives `("C:/my schemas/a.json", True)`, and `//host/a.json` `("/a.json", False)`.
    """
    uri = uri.replace("\\", "/")
    if drive := _DRIVE_PREFIX.match(uri):
        # urlsplit would parse the drive letter of C:/schemas as a scheme.
        return unquote(uri[drive.end() :]), True
    try:
        parts = urlsplit(uri)
    except ValueError:
        raise SchemaError("It is not a valid URI.") from None
    path = unquote(parts.path).replace("\\", "/")
    is_local = (parts.scheme, parts.netloc.lower()) in (("", ""), ("file", ""), ("file", "localhost"))
    return path, is_local and not path.startswith(("//", "/??/"))


def _find_dynamic_anchor(scope: Scope, name: str) -> Subschema | None:
    """An empty `name` selects the `$recursiveAnchor`."""
    anchor = ("$dynamicAnchor", name) if name else ("$recursiveAnchor", True)
    target = scope.find(name)
    return target if target and isinstance(target.schema, dict) and anchor in target.schema.items() else None


class ReferenceResolver:
    """Resolves the references of one schema. Each file is read once, on first use."""

    def __init__(self, main: Document, file: Path | None) -> None:
        self.main = main
        self.files = {file: main} if file else {}
        self._metaschemas: dict[str, Document] = {}
        self._cache: dict[tuple[str, Scope], Subschema | str] = {}
        """The target of each reference, or its error message."""

    def resolve(self, subschema: Subschema, keyword: str = "$ref") -> Subschema:
        """Return the target of `subschema`'s reference. Raises a SchemaError if it is broken or remote."""
        reference, scope = subschema.schema[keyword], subschema.scope
        name = scope.document.name
        if not isinstance(reference, str):
            raise SchemaError(f'A {keyword} in {name} is not a string. It must be a URI, such as "#/$defs/order".')
        if keyword != "$ref" and (override := self._find_dynamic_override(reference, scope)):
            return override
        if (target := self._cache.get((reference, scope))) is None:
            try:
                target = self._lookup(reference, scope)
            except SchemaError as error:
                target = f'Cannot resolve {keyword} "{reference}" in {name}. {error}'
            self._cache[reference, scope] = target
        if isinstance(target, str):
            raise SchemaError(target)
        return target

    def _find_dynamic_override(self, reference: str, scope: Scope) -> Subschema | None:
        """Return the outermost schema's dynamic anchor, if both it and `scope` declare the one that `reference` names.

        Raises a SchemaError if another schema overrides it, since the target then depends on the evaluation path.
        """
        name = reference.partition("#")[2]
        if not _find_dynamic_anchor(scope, name):
            return None
        if override := _find_dynamic_anchor(self.main.root_scope, name):
            return override
        if scope.document in (metaschemas := [*self._metaschemas.values()]):
            return _find_dynamic_anchor(metaschemas[0].root_scope, name)
        scopes = (one for document in (self.main, *self.files.values()) for one in document.scopes.values())
        if any(one != scope and _find_dynamic_anchor(one, name) for one in scopes):
            raise SchemaError(
                f'The dynamic reference "{reference}" in {scope.document.name} has several targets. Only the root of'
                " the main schema can override a dynamic anchor, so declare it there, or use $ref."
            )
        return None

    def _lookup(self, reference: str, scope: Scope) -> Subschema:
        uri, _, fragment = reference.partition("#")
        if uri:
            scope = self._find_scope(uri, scope)
        # Some generators give subschemas an `$id`, but still write pointers relative to the document's root.
        target = scope.find(fragment) or scope.document.root_scope.find(fragment)
        if target is None:
            raise SchemaError(f"{scope.document.name} has nothing at #{fragment}.")
        if not isinstance(target.schema, dict | bool):
            raise SchemaError("Its target is not a schema, which must be an object or a boolean.")
        return target

    def _find_scope(self, uri: str, scope: Scope) -> Scope:
        """Look for `uri` as a file, an `$id` in a loaded document, a metaschema and a local copy, in that order."""
        absolute_uri, referrer = scope.join_uri(uri), scope.document
        if absolute_uri == referrer.root_scope.base_uri:
            return referrer.root_scope
        path, is_local = parse_file_uri(uri)
        # Some publishers write references relative to the parent of the schema's directory.
        for directory in (referrer.directory, referrer.directory.parent) if is_local else ():
            if document := self._load_file(directory / path):
                return document.root_scope
        for document in (referrer, self.main, *self.files.values()):
            if absolute_uri in document.scopes:
                return document.scopes[absolute_uri]
        if document := self._load_metaschema(absolute_uri):
            return document.root_scope
        if is_local and not _DRIVE_PREFIX.match(path):
            raise SchemaError(f"There is no file {path}{'' if path.startswith('/') else ' in the same directory'}.")
        if document := self._load_local_copy(path, referrer):
            return document.root_scope
        if is_local:
            raise SchemaError(f"There is no file {path}.")
        raise SchemaError("Nothing is fetched from the network. Save a copy with the same name next to the schema.")

    def _load_local_copy(self, path: str, referrer: Document) -> Document | None:
        """Try each suffix of `path` in `referrer`'s directory: for `/v1/a.json`, `v1/a.json` and then `a.json`."""
        segments = [segment for segment in path.split("/") if segment not in ("", ".", "..") and ":" not in segment]
        for start in range(len(segments)):
            document = self._load_file(referrer.directory.joinpath(*segments[start:]))
            if document and document is not referrer:
                return document
        return None

    def _load_metaschema(self, uri: str) -> Document | None:
        if uri not in self._metaschemas and "://json-schema.org/" in uri:
            from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped]

            if uri in REGISTRY:
                self._metaschemas[uri] = Document(REGISTRY.contents(uri), self.main.directory, uri)
        return self._metaschemas.get(uri)

    def _load_file(self, path: Path) -> Document | None:
        file = Path(os.path.normpath(path))
        if file not in self.files and os.path.isfile(file):  # noqa: PTH113 - Path.is_file raises on an overlong name.
            self.files[file] = Document(read_document(file), file.parent, file.name, self.main.openapi_version)
        return self.files.get(file)
