"""Error messages for option values that have the wrong type or are out of range."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Any, get_args

import msgspec

from splitwright.core.data.constants import Constant
from splitwright.core.errors import find_closest_match, format_suggestion
from splitwright.core.naming import truncate_text

_TYPE_NAMES = {
    "int": "a whole number",
    "float": "a decimal number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "an object",
}


def describe_validation_error(error: msgspec.ValidationError, value: object, option_type: Any) -> str:
    """Restate msgspec's `error` about an option's `value`, which names Python types, in the manual's terms.

    For `[{"required": "yes"}]`, "Expected `bool`, got `str` - at `$[0].required`" gives
    'required: Expected true or false, got "yes" (entry 1).'
    """
    problem, _, path = str(error).partition(" - at ")
    if path.startswith("`$[...]") and isinstance(value, Mapping):  # msgspec omits the key of a dict.
        for name, member in value.items():
            try:
                msgspec.convert({name: member}, option_type, dec_hook=lambda _, data: Constant.from_data(data))
            except msgspec.ValidationError:
                member_error = msgspec.ValidationError(str(error).replace("`$[...]", "`$"))
                return f"{name}: {describe_validation_error(member_error, member, option_type)}"
    segments = [int(index) if index else key for index, key in re.findall(r"\[(\d+)\]|\.(\w+)", path)]
    key = segments[-1] if segments and isinstance(segments[-1], str) else ""
    invalid_value = _get_nested_value(value, segments)
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem):
        problem = f'No such key: "{unknown[1]}". An entry takes {", ".join(_get_entry_types(option_type))}'
    elif problem.startswith("Invalid enum value") and key:
        choices = get_args(_get_entry_types(option_type)[key])
        problem = describe_invalid_choice(invalid_value, choices).removesuffix(".")
    else:
        problem = _restate_constraint(problem, _format_scalar(invalid_value))
    entry = f" (entry {segments[0] + 1})" if segments and isinstance(segments[0], int) else ""
    return f"{key}: {problem}{entry}." if key else f"{problem}{entry}."


def describe_invalid_choice(value: object, choices: Collection[str]) -> str:
    literal = _format_scalar(value)
    hint = format_suggestion(find_closest_match(value, choices)) if isinstance(value, str) else ""
    return f"Must be one of {', '.join(choices)}{f'; got {literal}' if literal else ''}.{hint}"


def _restate_constraint(problem: str, literal: str) -> str:
    """Replace the Python types in `problem`, and name the invalid value if it has a `literal`."""
    if problem == "Expected `str` of length >= 1":
        return "Must not be empty"
    expected, _, actual_type = problem.partition(", got ")
    expected, actual = _replace_type_names(expected), literal or _replace_type_names(actual_type)
    return f"{expected}, got {actual}" if actual else expected


def _replace_type_names(text: str) -> str:
    return re.sub(
        r"`(.*?)`", lambda match: " or ".join(_TYPE_NAMES.get(name, name) for name in match[1].split(" | ")), text
    )


def _format_scalar(value: object) -> str:
    """Return a string, number or boolean as truncated JSON, and anything else as an empty string."""
    if not isinstance(value, str | int | float):
        return ""
    return truncate_text(json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode(), 60)


def _get_nested_value(value: Any, segments: list[int | str]) -> object:
    """Return the value at the indices and keys `segments`, or None if there is none."""
    for segment in segments:
        if isinstance(value, Mapping):
            value = value.get(segment)
        elif isinstance(value, list | tuple) and isinstance(segment, int):
            value = value[segment]
        else:
            return None
    return value


def _get_entry_types(option_type: Any) -> dict[str, Any]:
    """Return the type of each key of the structs in `option_type`, such as `tuple[MapField, ...]`, without None."""
    if isinstance(option_type, type) and issubclass(option_type, msgspec.Struct):
        return {field.encode_name: _strip_none(field.type) for field in msgspec.structs.fields(option_type)}
    return {key: entry_type for member in get_args(option_type) for key, entry_type in _get_entry_types(member).items()}


def _strip_none(entry_type: Any) -> Any:
    return get_args(entry_type)[0] if type(None) in get_args(entry_type) else entry_type
