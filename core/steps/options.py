"""How an option is declared. Validation, the drawer, the reference and the JSON Schema all read these."""

from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

DisabledReason = Callable[[Any], str | None]
"""Takes a step, and returns why an option does not apply to it, or None if it does."""

OptionKind = Literal[
    "switch", "choice", "number", "decimal", "text", "json",
    "path", "mode", "delimiter", "keys", "size", "seconds", "batch size", "added name",
    "parent fields", "map fields", "columns tab",
    "row prefix", "item prefix", "list contents", "value column", "empty row",
    "copied fields", "conditions", "further paths",
    "packed value", "packing", "base64", "item field", "sibling field", "cell names",
    "cell field", "children key", "description",
    "lookup path", "lookup key", "lookup source", "source key", "lookup value", "group keys", "group fields",
    "fields", "taken field", "table name", "table lists", "copied down",
]  # fmt: skip
"""Selects an option's control in the drawer. The kinds on the first line are inferred from the Python type.

An option of the kind "columns tab" has no control in the drawer, because the Columns tab edits it.
"""


def option(label: str, hint: str, **details: Any) -> msgspec.Meta:
    """Describe a field of a step. `details` are the fields of `Option` that have a default."""
    return msgspec.Meta(title=label, description=hint, extra=details)


class Option(msgspec.Struct, frozen=True):
    name: str
    attribute: str
    """The field's name in Python. It differs from `name` if that is a keyword."""
    type: Any
    default: Any
    """`msgspec.NODEFAULT` where the option is required, `msgspec.UNSET` where it is derived."""
    label: str
    hint: str
    kind: OptionKind = "json"
    brief: str | None = None
    """The hint for the drawer, where `hint` is longer than its one line. Empty if the label says it all."""
    rare: bool = False
    """The drawer shows the option under "More options"."""
    before: str | None = None
    """The name of the option that follows this one in the drawer. The default is declaration order."""
    always_shown: bool = False
    """If the option does not apply, the drawer disables it and shows the reason instead of hiding it."""
    derived: str | None = None
    """A description of the default, if that is computed from other options."""
    labels: dict[str, str] | None = None
    """For a choice, the drawer's label for each value."""
    renames: bool = False
    """Changing the option changes the field names in the step's outputs."""
    ignored: DisabledReason | None = None
    """Returns a reason if the option has no effect on the step."""
    refused: DisabledReason | None = None
    """Returns an error message if the option must not be set on the step."""

    @property
    def required(self) -> bool:
        return self.default is msgspec.NODEFAULT

    @property
    def choices(self) -> dict[str, str]:
        """Each allowed value with its label; empty unless the option is a choice."""
        values = get_args(self.type) if get_origin(self.type) is Literal else ()
        return {value: (self.labels or {}).get(value, value) for value in values}

    def get_value(self, step: object) -> Any:
        return getattr(step, self.attribute)

    def is_set(self, step: object) -> bool:
        return bool(self.get_value(step) != self.default)

    def get_disabled_reason(self, step: object) -> str | None:
        """Return why this option does not apply to `step`, or None if it does."""
        return (self.refused and self.refused(step)) or (self.ignored and self.ignored(step)) or None


@cache
def get_options(struct: type[msgspec.Struct]) -> dict[str, Option]:
    """Return the options of a step type, by their name in the config."""
    options = {}
    for field in msgspec.structs.fields(struct):
        base_type, *limits, meta = get_args(field.type)
        value_type = Annotated[base_type, *limits] if limits else base_type
        details: dict[str, Any] = {"kind": _infer_kind(base_type), **meta.extra}
        name = field.encode_name
        options[name] = Option(name, field.name, value_type, field.default, meta.title, meta.description, **details)
    return options


def _infer_kind(value_type: Any) -> OptionKind:
    origin, members = get_origin(value_type), get_args(value_type)
    if origin is Annotated:
        return _infer_kind(members[0])
    if origin in (Union, UnionType):
        kinds = {_infer_kind(member) for member in members if member not in (NoneType, msgspec.UnsetType)}
        if kinds == {"number", "decimal"}:
            return "decimal"
        return kinds.pop() if kinds in ({"number"}, {"text"}) else "json"
    kind_by_type: dict[object, OptionKind] = {
        Literal: "choice",
        bool: "switch",
        int: "number",
        float: "decimal",
        str: "text",
    }
    return kind_by_type.get(origin or value_type, "json")
