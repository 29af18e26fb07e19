"""The options, validation and output columns of the `group` step."""

from collections.abc import Mapping
from typing import Annotated

from splitwright.core.data.paths import parse_path
from splitwright.core.errors import ConfigError
from splitwright.core.steps.base import NonEmptyStr, Step, parse_path_option
from splitwright.core.steps.options import option
from splitwright.core.steps.parents import ParentField, resolve_parent_names


class Group(Step, frozen=True, kw_only=True, tag="group"):
    """Nest the records that have the same key."""

    ordered = True
    changes_cardinality = True

    by: Annotated[
        tuple[str | ParentField, ...],
        option("Group by", "Records with equal values form one group.", kind="group keys"),
    ]
    parent_fields: Annotated[
        tuple[str | ParentField, ...] | None,
        option("Parent fields", "Fields that are written once for each group.", kind="group fields"),
    ] = None
    into: Annotated[NonEmptyStr, option("List name", "The key of the list that holds a group's records.")] = "items"

    def get_key_fields(self) -> list[tuple[str, str]]:
        """Return the path and the output name of each entry of `by`."""
        return resolve_parent_names(self.by)

    def get_parent_fields(self) -> list[tuple[str, str]]:
        return resolve_parent_names(self.parent_fields)

    def get_moved_fields(self) -> list[tuple[str, str]]:
        """Return the path and the output name of each field that moves from the records to their group."""
        return self.get_key_fields() + self.get_parent_fields()

    def check(self) -> None:
        if not self.by:
            raise ConfigError("Requires at least one path, such as order_id.", "by")
        for option_name, fields in (("by", self.by), ("parent_fields", self.parent_fields or ())):
            for field in fields:
                text = field if isinstance(field, str) else field.path
                path = parse_path_option(text, option_name, allows_indices=True)
                if not path:
                    raise ConfigError("A field has an empty path. Use a path such as order.id.", option_name)
                if path.has_wildcard or path.marked:
                    raise ConfigError(f"{text} reads a list of values. Use a path without [] and *.", option_name)
        paths_by_name: dict[str, str] = {}
        for index, (text, name) in enumerate(self.get_moved_fields()):
            if name in paths_by_name:
                raise ConfigError(
                    f'{paths_by_name[name]} and {text} would both be named "{name}". Rename one with "as".',
                    "by" if index < len(self.by) else "parent_fields",
                )
            paths_by_name[name] = text
        if self.into in paths_by_name:
            raise ConfigError(f'"{self.into}" is also the name of a field of the group. Use a different name.', "into")

    def get_referenced_names(self) -> list[str]:
        paths = [path for path, _ in self.get_moved_fields()]
        return [name for path in paths for name in (path, *parse_path(path, allows_indices=True).names)]

    def get_fixed_columns(self, input_columns: tuple[str, ...]) -> tuple[str, ...]:
        return (*(name for _, name in self.get_moved_fields()), self.into)

    def get_fixed_types(self, input_types: Mapping[str, str]) -> dict[str, str]:
        return {name: input_types[path] for path, name in self.get_moved_fields() if path in input_types}
