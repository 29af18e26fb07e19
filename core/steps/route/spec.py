"""The options, validation and output columns of the `route` step."""

from typing import Annotated

from splitwright.core.data.paths import parse_path
from splitwright.core.errors import ConfigError
from splitwright.core.steps.base import Step, parse_path_option
from splitwright.core.steps.options import option

NO_VALUE = "_none"
"""The output for records in which the value is missing, null or empty."""


class Route(Step, frozen=True, kw_only=True, tag="route"):
    """Route records to outputs by a field's value."""

    names_outputs = True

    by: Annotated[
        str | tuple[str, ...],
        option(
            "Route by",
            "The field whose value names the output, or several fields, whose values are joined with _.",
            kind="fields",
            brief="The fields whose values name the output.",
        ),
    ]

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.by,) if isinstance(self.by, str) else self.by

    def check(self) -> None:
        if not self.paths:
            raise ConfigError("Requires at least one path, such as country.", "by")
        for path in self.paths:
            parse_path_option(path, "by", allows_indices=True)

    def get_referenced_names(self) -> list[str]:
        return [name for path in self.paths for name in (path, *parse_path(path, allows_indices=True).names)]

    def get_fixed_columns(self, input_columns: tuple[str, ...]) -> tuple[str, ...]:
        return input_columns
