"""Replacements for the jsonschema keyword validators that are inexact, slow, or use Python's regex dialect."""

from collections.abc import Iterable, Iterator
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from functools import partial
from typing import Any, cast

from jsonschema import Draft202012Validator, ValidationError

from splitwright.core.schema.bundle import Bundle
from splitwright.core.schema.evaluator import KeywordValidator
from splitwright.core.schema.json_values import format_excerpt
from splitwright.core.schema.patterns import Pattern

ValidationErrors = Iterator[ValidationError]
_EXACT_CONTEXT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


def get_keyword_validators(bundle: Bundle) -> dict[str, KeywordValidator]:
    """Return the validator of each keyword. `false` stands for the schema that rejects every value."""
    return {
        **cast(dict[str, KeywordValidator], Draft202012Validator.VALIDATORS),
        "false": lambda *_: [ValidationError("not allowed")],
        "$ref": lambda validator, reference, value, _: validator.descend(value, bundle.get_definition(reference)),
        "type": _validate_type,
        "multipleOf": _validate_multiple_of,
        "uniqueItems": _validate_unique_items,
        "pattern": _validate_pattern,
        "patternProperties": _validate_pattern_properties,
        "additionalProperties": _validate_additional_properties,
        "unevaluatedProperties": partial(_validate_unevaluated_properties, bundle),
        "unevaluatedItems": partial(_validate_unevaluated_items, bundle),
    }


def _validate_type(validator: Any, type_names: list[str], value: Any, _schema: Any) -> Iterable[ValidationError]:
    for type_name in type_names:
        if validator.is_type(value, type_name):
            return ()
    return [ValidationError("wrong type")]


def _validate_multiple_of(validator: Any, divisor: Any, value: Any, _schema: Any) -> ValidationErrors:
    if validator.is_type(value, "number") and value and not _is_multiple(Decimal(divisor), Decimal(value)):
        yield ValidationError("not a multiple")


def _is_multiple(divisor: Decimal, value: Decimal) -> bool:
    """Whether `value` is a multiple of `divisor`: 19.99 is one of 0.01, and 19.991 is not.

    Uses integer arithmetic on the coefficients, because Decimal's `%` fails if the quotient exceeds 28 digits.
    """
    (_, digits, exponent), (_, divisor_digits, divisor_exponent) = value.as_tuple(), divisor.as_tuple()
    coefficient, divisor_coefficient = int(Decimal((0, digits, 0))), int(Decimal((0, divisor_digits, 0)))
    shift = int(exponent) - int(divisor_exponent)
    if shift >= 0:
        return bool(coefficient * pow(10, shift, divisor_coefficient) % divisor_coefficient == 0)
    return -shift < len(digits) and bool(coefficient % (divisor_coefficient * 10**-shift) == 0)


def _validate_unique_items(_validator: Any, is_enabled: bool, value: Any, _schema: Any) -> ValidationErrors:
    if is_enabled and isinstance(value, list) and len({*map(_canonicalize, value)}) < len(value):
        yield ValidationError("not unique")


def _canonicalize(value: Any) -> str:
    """Return a string that is equal for equal JSON values.

    `{"b": 1.0, "a": 2}` and `{"a": 2, "b": 1}` give the same string. `1` and `true` do not.
    """
    if isinstance(value, dict):
        return "{" + ",".join([f"{key!r}:{_canonicalize(value[key])}" for key in sorted(value)]) + "}"
    if isinstance(value, list):
        return "[" + ",".join([_canonicalize(item) for item in value]) + "]"
    if isinstance(value, Decimal):
        return str(value.normalize(_EXACT_CONTEXT)) if value else "0"
    return repr(value)


def _validate_pattern(_validator: Any, pattern: Pattern, value: Any, _schema: Any) -> ValidationErrors:
    if isinstance(value, str) and not pattern.matches(value):
        yield ValidationError("no match")


def _validate_pattern_properties(
    validator: Any, subschemas: dict[Pattern, Any], value: Any, _schema: Any
) -> ValidationErrors:
    if isinstance(value, dict):
        for pattern, subschema in subschemas.items():
            for key in filter(pattern.matches, value):
                yield from validator.descend(value[key], subschema, path=key, schema_path=pattern)


def _validate_additional_properties(validator: Any, subschema: Any, value: Any, schema: Any) -> ValidationErrors:
    if isinstance(value, dict):
        yield from _validate_extra_properties(
            validator, subschema, value, (key for key in value if not _is_declared(schema, key))
        )


def _validate_unevaluated_properties(
    bundle: Bundle, validator: Any, subschema: Any, value: Any, schema: Any
) -> ValidationErrors:
    if not isinstance(value, dict):
        return
    applied = [*_iter_applied_subschemas(bundle, validator, schema, value)]
    schemas = [schema, *applied]
    if any("additionalProperties" in candidate for candidate in schemas) or any(
        "unevaluatedProperties" in candidate for candidate in applied
    ):
        return
    keys = (key for key in value if not any(_is_declared(candidate, key) for candidate in schemas))
    yield from _validate_extra_properties(validator, subschema, value, keys)


def _validate_unevaluated_items(
    bundle: Bundle, validator: Any, subschema: Any, value: Any, schema: Any
) -> ValidationErrors:
    if not isinstance(value, list):
        return
    applied = [*_iter_applied_subschemas(bundle, validator, schema, value)]
    schemas = [schema, *applied]
    if any("items" in candidate for candidate in schemas) or any(
        "unevaluatedItems" in candidate for candidate in applied
    ):
        return
    prefix_length = max(len(candidate.get("prefixItems", ())) for candidate in schemas)
    alternatives = [subschema, *(candidate["contains"] for candidate in schemas if "contains" in candidate)]
    validators = [*map(validator.evolve, alternatives)]
    if not all(any(alternative.is_valid(item) for alternative in validators) for item in value[prefix_length:]):
        yield ValidationError("has unevaluated items")


def _is_declared(schema: dict[str, Any], key: str) -> bool:
    """Whether `properties` or `patternProperties` of `schema` covers `key`."""
    patterns = schema.get("patternProperties", ())
    return key in schema.get("properties", ()) or any(pattern.matches(key) for pattern in patterns)


def _validate_extra_properties(
    validator: Any, subschema: Any, value: dict[str, Any], keys: Iterable[str]
) -> ValidationErrors:
    """Validate the members of `value` named by `keys` against `subschema`."""
    for key in keys:
        if subschema is False:
            yield ValidationError(f"the field {format_excerpt(key)} is not allowed")
            return
        yield from validator.descend(value[key], subschema, path=key)


def _iter_applied_subschemas(bundle: Bundle, validator: Any, schema: Any, value: Any) -> Iterator[dict[str, Any]]:
    """Yield, recursively, the subschemas whose properties or items count as evaluated for `value`.

    `{"allOf": [A], "anyOf": [B, C]}` gives A and B if `value` is valid against B but not against C.
    """

    def is_valid(subschema: Any) -> bool:
        return next(validator.descend(value, subschema), None) is None

    applied = [*schema.get("allOf", ()), *filter(is_valid, [*schema.get("anyOf", ()), *schema.get("oneOf", ())])]
    if isinstance(value, dict):
        applied += [subschema for key, subschema in schema.get("dependentSchemas", {}).items() if key in value]
    if "$ref" in schema:
        applied.append(bundle.get_definition(schema["$ref"]))
    if "if" in schema:
        applied += [schema["if"], schema.get("then")] if is_valid(schema["if"]) else [schema.get("else")]
    for subschema in applied:
        if isinstance(subschema, dict):
            yield subschema
            yield from _iter_applied_subschemas(bundle, validator, subschema, value)
