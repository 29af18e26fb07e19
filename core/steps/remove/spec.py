"""The options, validation and output columns of the `remove` step."""

from typing import Annotated

from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.errors import ConfigError
from splitwright.core.steps.base import Step, parse_path_option
from splitwright.core.steps.options import option


class Remove(Step, frozen=True, kw_only=True, tag="remove"):
    """Delete fields from the payload."""

    preserves_structure = True

    path: Annotated[str, option("Field to remove", "The path to delete. Every match is deleted.", kind="path")]
    also: Annotated[
        tuple[str, ...],
        option("Also remove", "Additional paths to delete.", kind="further paths"),
    ] = ()
    leave_empty: Annotated[bool, option("Keep the key", "Replace the value with an empty list or object.")] = False

    @property
    def key_path(self) -> KeyPath:
        return parse_path(self.path)

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, *self.also)

    @property
    def key_paths(self) -> tuple[KeyPath, ...]:
        return tuple(map(parse_path, self.paths))

    def get_paths_by_option(self) -> list[tuple[str, str]]:
        """Return pairs of option name and path."""
        return [("path", self.path), *(("also", text) for text in self.also)]

    def check(self) -> None:
        for name, text in self.get_paths_by_option():
            if not (path := parse_path_option(text, name)):
                raise ConfigError("Must not be empty. Enter the path of the element to remove.", name)
            if not isinstance(path.keys[-1], str):
                raise ConfigError(
                    f'"{text}" must end in a single key. To empty a keyed object, use its path with leave_empty=true.',
                    name,
                )

    def get_guaranteed_names(self, added_before: set[str]) -> set[str]:
        removed = {path.keys for path in self.key_paths}
        return {name for name in added_before if (name,) not in removed}
