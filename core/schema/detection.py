"""Checks whether a JSON document is safe to copy into an export as a schema."""

from typing import Any

from splitwright.core.schema.bundle import RULE_KEYWORDS
from splitwright.core.schema.keywords import APPLICATORS, SCHEMA_MAP_KEYWORDS
from splitwright.core.schema.references import REFERENCE_KEYWORDS

_DEFINITION_KEYWORDS = {"$defs", "definitions"}
_STRING_ANNOTATIONS = {
    "$schema",
    "$id",
    "id",
    "$anchor",
    "$dynamicAnchor",
    "$comment",
    "title",
    "description",
    "format",
}
_STRING_ANNOTATIONS |= {"contentEncoding", "contentMediaType"}
_BOOLEAN_ANNOTATIONS = {"$recursiveAnchor", "deprecated", "readOnly", "writeOnly", "nullable", "x-nullable"}
_EXAMPLE_KEYWORDS = {"default", "example", "examples"}


def has_rule_keyword(value: Any) -> bool:
    return isinstance(value, dict) and not RULE_KEYWORDS.isdisjoint(value)


def has_only_schema_keywords(value: Any) -> bool:
    """Whether every key, at every level, is a JSON Schema keyword."""
    if not isinstance(value, dict):
        return isinstance(value, bool)
    return all(_is_keyword(key, member) for key, member in value.items())


def _is_keyword(key: str, value: Any) -> bool:
    if key in SCHEMA_MAP_KEYWORDS or key in _DEFINITION_KEYWORDS:
        return isinstance(value, dict) and all(
            has_only_schema_keywords(child) or (key == "dependencies" and isinstance(child, list))
            for child in value.values()
        )
    if key in APPLICATORS:
        return all(map(has_only_schema_keywords, value if isinstance(value, list) else [value]))
    if key in _STRING_ANNOTATIONS or key in _BOOLEAN_ANNOTATIONS:
        return isinstance(value, str if key in _STRING_ANNOTATIONS else bool)
    return key in RULE_KEYWORDS or key in _EXAMPLE_KEYWORDS


def is_self_contained(value: Any) -> bool:
    """Whether no reference in `value` names another document."""
    if not isinstance(value, dict):
        return not isinstance(value, list) or all(map(is_self_contained, value))
    references = (value.get(keyword) for keyword in REFERENCE_KEYWORDS)
    has_external_reference = any(
        isinstance(reference, str) and not reference.startswith("#") for reference in references
    )
    return not has_external_reference and all(map(is_self_contained, value.values()))
