"""Parses YAML 1.2 into JSON data, with Decimals in place of floats.

Values are built from parser events, because PyYAML's constructor is slow, does not limit alias expansion, and
crashes on deep nesting.
"""

import re
from decimal import Decimal
from typing import Any

import yaml
import yamlcore  # type: ignore[import-untyped]

_TAG_PREFIX = "tag:yaml.org,2002:"
_BASE_EXPANDED_CHARACTERS = 1_000_000
_MAX_EXPANSION_FACTOR = 20


class AliasError(ValueError):
    """Expanding the aliases would exceed the size limit."""


def parse_yaml(text: str) -> Any:
    """Return the first document in `text`. Raises a ValueError that names the error and its line."""
    try:
        return _DocumentBuilder(text).build_document()
    except yaml.YAMLError as error:
        raise ValueError(" ".join(re.sub(r'\s+in "<unicode string>",', " at", str(error)).split())) from None
    except RecursionError:
        raise ValueError("it is nested too deeply.") from None


class _DocumentBuilder:
    def __init__(self, text: str) -> None:
        self._loader = (yamlcore.CCoreLoader if yaml.__with_libyaml__ else yamlcore.CoreLoader)(text)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._expanded_size = 0
        """The approximate size in characters of the values built so far, with aliases expanded."""
        self._max_expanded_size = _BASE_EXPANDED_CHARACTERS + _MAX_EXPANSION_FACTOR * len(text)

    def build_document(self) -> Any:
        self._loader.get_event()
        is_empty = not isinstance(self._loader.get_event(), yaml.DocumentStartEvent)
        return None if is_empty else self._build_value(self._loader.get_event())

    def _build_value(self, event: Any) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._resolve_alias(event)
        size_before = self._expanded_size
        self._expanded_size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self._expanded_size += len(event.value)
            value = self._build_scalar(event)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._build_mapping()
        else:
            value = []
            while not isinstance(element := self._loader.get_event(), yaml.SequenceEndEvent):
                value.append(self._build_value(element))
        if event.anchor:
            self._anchors[event.anchor] = value, self._expanded_size - size_before
        return value

    def _resolve_alias(self, event: Any) -> Any:
        alias = f"*{event.anchor} at line {event.start_mark.line + 1}"
        if event.anchor not in self._anchors:
            raise ValueError(f"{alias} has no anchor before it.")
        value, size = self._anchors[event.anchor]
        self._expanded_size += size
        if self._expanded_size > self._max_expanded_size:
            raise AliasError(f"with {alias}, its aliases expand to more than {self._max_expanded_size:,} characters.")
        return value

    def _build_mapping(self) -> dict[str, Any]:
        """Build an object, applying merge keys: `{b: 0, <<: {a: 1, b: 2}}` gives `{"a": 1, "b": 0}`."""
        members: dict[str, Any] = {}
        merged: list[Any] = []
        while not isinstance(event := self._loader.get_event(), yaml.MappingEndEvent):
            built_key, value = self._build_value(event), self._build_value(self._loader.get_event())
            # JSON keys are strings, so a key such as 200 keeps its literal text.
            key = event.value if isinstance(event, yaml.ScalarEvent) else str(built_key)
            if key == "<<" and not getattr(event, "style", None):
                merged += value if isinstance(value, list) else [value]
            else:
                members[key] = value
        inherited = [pair for mapping in reversed(merged) if isinstance(mapping, dict) for pair in mapping.items()]
        return dict(inherited) | members if inherited else members

    def _build_scalar(self, event: Any) -> Any:
        text = event.value
        tag = event.tag or self._loader.resolve(yaml.ScalarNode, text, event.implicit)
        try:
            if tag in (_TAG_PREFIX + "null", _TAG_PREFIX + "bool", _TAG_PREFIX + "int"):
                return self._loader.yaml_constructors[tag](self._loader, yaml.ScalarNode(tag, text))
            # JSON has no number for .inf and .nan, so they remain strings.
            return Decimal(text) if tag == _TAG_PREFIX + "float" and not text[-1].isalpha() else text
        except (ValueError, LookupError, ArithmeticError):
            line = event.start_mark.line + 1
            raise ValueError(f"the {tag.removeprefix(_TAG_PREFIX)} at line {line} is malformed or too large.") from None
