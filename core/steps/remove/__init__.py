"""`remove`: the payload without the element."""

from typing import Annotated

from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.engine.stage import Stage
from splitwright.core.engine.tally import Tally
from splitwright.core.errors import ConfigError
from splitwright.core.steps.base import Step, checked_path
from splitwright.core.steps.flow import Flow, delete, flow_property
from splitwright.core.steps.options import option


class Remove(Step, frozen=True, kw_only=True):
    """The payload without one element."""

    verb = "Trimmed"
    takes = "payload"
    without_path = "nothing was removed"
    in_place = True
    works_on = "key"
    tabular = None
    split_into = "payloads"
    behaviour = "Remove this"
    flow_options = ("path",)

    path: Annotated[str, option("Element to remove", "The key to delete, wherever the path reaches it.", kind="path")]
    leave_empty: Annotated[bool, option("Leave it empty", "Keep the key, with an empty list or object.")] = False

    @property
    def key_path(self) -> KeyPath:
        return parse_path(self.path)

    def check(self) -> None:
        if not checked_path(self.path, "path"):
            raise ConfigError("Name the element to remove; an empty path is the whole record.", "path")
        if not isinstance(self.key_path.keys[-1], str):
            raise ConfigError("Cannot end in * or several keys. To empty a map, name it and set leave_empty.", "path")

    def names_passed_on(self, added_before: set[str]) -> set[str]:
        return {name for name in added_before if (name,) != self.key_path.keys}

    def column_before(self, column: str) -> str | None:
        return None if self.key_path.names[:1] == (column,) else column

    def add_to_flow(self, flow: Flow) -> None:
        if self.key_path.marked:
            raise ConfigError("Node-RED would lose each record in which a crossed list is empty.", "path")
        flow.change_each([delete(flow_property("payload", self.key_path.keys, "path"))])

    def start(self, tally: Tally) -> Stage:
        from splitwright.core.steps.remove.stage import RemoveStage

        return RemoveStage(self, tally)
