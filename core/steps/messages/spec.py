"""The options, validation and output columns of the `messages` step."""

from collections.abc import Sequence
from typing import Annotated, Literal

from splitwright.core.errors import ConfigError
from splitwright.core.steps.base import Step
from splitwright.core.steps.options import option
from splitwright.core.steps.split import SplitStep


def _find_parts_conflict(step: "Messages") -> str | None:
    if step.on_empty == "drop":
        return 'Requires on_empty="keep": a join cannot restore a dropped message.'
    if step.key_path.has_wildcard:
        return f'Cannot be combined with path="{step.path}": a join cannot restore a keyed object traversed with *.'
    return "Cannot be combined with a path that starts with _parts." if step.key_path.keys[:1] == ("_parts",) else None


class Messages(SplitStep, frozen=True, kw_only=True, tag="messages"):
    """Output a copy of the message for each part."""

    on_empty: Annotated[
        Literal["keep", "drop"],
        option(
            "A message with nothing to split",
            "What to do when the value is empty, null or missing.",
            brief="Its value is empty, null or missing.",
            labels={"keep": "Pass it on unchanged", "drop": "Drop the message"},
        ),
    ] = "keep"
    parts: Annotated[
        bool,
        option(
            "Inject parts",
            "Add _parts, which a join step needs to undo the split.",
            brief="Add _parts, which Rejoin parts needs.",
            always_shown=True,
            refused=_find_parts_conflict,
        ),
    ] = False
    pass_through: Annotated[
        bool, option("Pass through value", "Add _input, a copy of the input record.", always_shown=True)
    ] = False

    @property
    def adds_parts(self) -> bool:
        return self.parts

    def get_added_fields(self) -> list[tuple[str, str]]:
        names = super().get_added_fields()
        if self.pass_through:
            names.append(("_input", "pass_through"))
        if self.parts:
            names.append(("_parts", "parts"))
        return names

    def get_guaranteed_names(self, added_before: set[str]) -> set[str]:
        return (added_before if self.key_path else set()) | {name for name, _ in self.get_added_fields()}

    def check_after(self, earlier: Sequence[Step]) -> None:
        super().check_after(earlier)
        used_names: set[str] = set()
        for step in earlier:
            used_names = step.get_guaranteed_names(used_names)
        for name, option_name in self.get_added_fields():
            if self.key_path and name in used_names and option_name != "parts":
                raise ConfigError(
                    f'The name "{name}" is already added by an earlier step. Rename or remove one of them.', option_name
                )
