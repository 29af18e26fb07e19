"""The `parent_fields` option of the `payloads` and `tables` steps."""

from collections.abc import Collection

import msgspec

from splitwright.core.data.paths import parse_path
from splitwright.core.errors import ConfigError
from splitwright.core.steps.base import NonEmptyStr, parse_path_option


class ParentField(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    path: str
    name: NonEmptyStr | None = msgspec.field(default=None, name="as")


def resolve_parent_names(option_value: Collection[str | ParentField] | None) -> list[tuple[str, str]]:
    """Return the path and the output name of each entry."""
    fields = [ParentField(field) if isinstance(field, str) else field for field in option_value or ()]
    return [(field.path, field.name or get_default_name(field.path)) for field in fields]


def check_parent_paths(option_value: Collection[str | ParentField] | None) -> None:
    for field in option_value or ():
        if not parse_path_option(field if isinstance(field, str) else field.path, "parent_fields", allows_indices=True):
            raise ConfigError("A parent field has an empty path. Use a path such as order.id.", "parent_fields")


def get_default_name(path: str) -> str:
    """Return the last key of `path`, which is the field's name unless `as` is set."""
    return get_path_keys(path)[-1]


def get_path_keys(path: str) -> tuple[str, ...]:
    """Return the plain keys of `path`, or `("value",)` if it has none."""
    return parse_path(path, allows_indices=True).names or ("value",)
