"""Checking the declarations before an XML document's root element, which the kernel's parser does not report."""

import re
from collections import Counter
from pyexpat import ExpatError, ParserCreate
from typing import NoReturn

MAX_ENTITY_LENGTH = 2000
MAX_DEFAULT_ATTRIBUTES_LENGTH = 500
"""For one element, the total length of the names and values of the attributes that have a default."""

_ENTITY_REFERENCE = re.compile(r"&([^#&;][^&;]*);")
_PREDEFINED_ENTITIES = ("amp", "apos", "gt", "lt", "quot")


class DeclarationError(Exception):
    """The arguments are the problem, the line from 1 and the column from 0."""


class _RootElementReached(Exception):
    pass


class PrologChecker:
    def __init__(self) -> None:
        self.entity_locations: dict[str, str | None] = {}
        self._entity_lengths = dict.fromkeys(_PREDEFINED_ENTITIES, 1)
        self._default_lengths: Counter[str] = Counter()
        self._is_done = False
        parser = self._parser = ParserCreate("utf-8")
        parser.EntityDeclHandler, parser.AttlistDeclHandler = self._check_entity, self._check_attribute
        parser.StartElementHandler = self._stop_parser

    def check(self, data: bytes, is_final: bool) -> None:
        """Parse the next part of the document, unless the prolog has ended. Syntax errors are left to the caller."""
        if not self._is_done:
            try:
                self._parser.Parse(data, is_final)
            except (_RootElementReached, ExpatError):
                self._is_done = True
                del self._parser  # Its handlers refer to this object.

    def _check_entity(
        self, name: str, is_parameter: int, value: str | None, _base: object, location: str | None, *_: object
    ) -> None:
        """Bound the expansion of each internal entity. Expat also limits the total, relative to the input's size."""
        if is_parameter or name in self._entity_lengths:
            return
        length = len(value or "")
        for reference in _ENTITY_REFERENCE.findall(value or ""):
            if reference not in self._entity_lengths:
                self._raise_error(f"The entity {name} uses &{reference};, which must be declared before it.")
            length += self._entity_lengths[reference]
        if length > MAX_ENTITY_LENGTH:
            self._raise_error(f"The entity {name} exceeds the limit of {MAX_ENTITY_LENGTH:,} characters.")
        self._entity_lengths[name], self.entity_locations[name] = length, location

    def _check_attribute(self, element: str, name: str, _type: object, default: str | None, _required: object) -> None:
        self._default_lengths[element] += 0 if default is None else len(name) + len(default)
        if self._default_lengths[element] > MAX_DEFAULT_ATTRIBUTES_LENGTH:
            self._raise_error(
                f"The default attributes of <{element}> exceed the limit of {MAX_DEFAULT_ATTRIBUTES_LENGTH} characters."
            )

    def _stop_parser(self, *_: object) -> NoReturn:
        raise _RootElementReached

    def _raise_error(self, problem: str) -> NoReturn:
        raise DeclarationError(problem, self._parser.CurrentLineNumber, self._parser.CurrentColumnNumber)
