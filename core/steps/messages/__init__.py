"""`messages`: the whole message, once per part."""

from typing import Annotated, ClassVar, Literal

from splitwright.core.engine.stage import Stage
from splitwright.core.engine.tally import Tally
from splitwright.core.steps.cutting import Cutting
from splitwright.core.steps.options import option


def _parts_conflict(step: "Messages") -> str | None:
    if step.on_empty == "drop":
        return "Needs on_empty: keep, since a dropped message cannot be joined again."
    return "Not when _parts itself is split." if step.key_path.keys[:1] == ("_parts",) else None


class Messages(Cutting, frozen=True, kw_only=True):
    """The whole message, once per part."""

    noun: ClassVar[str] = "message"

    on_empty: Annotated[
        Literal["keep", "drop"],
        option(
            "A message with nothing to split",
            "What happens when the value is empty, null or missing.",
            choices={"keep": "Pass it on as it is", "drop": "Drop the message"},
        ),
    ] = "keep"
    parts: Annotated[
        bool, option("Inject parts", "Add _parts, which a join step needs to undo the split.", refused=_parts_conflict)
    ] = False
    pass_through: Annotated[bool, option("Pass through value", "Add _input, the record as it came in.")] = False

    @property
    def tracked(self) -> bool:
        return self.parts

    def added_names(self) -> list[tuple[str, str]]:
        switched = [("_input", "pass_through")] * self.pass_through + [("_parts", "parts")] * self.parts
        return super().added_names() + switched

    def start(self, tally: Tally) -> Stage:
        from splitwright.core.steps.messages.stage import MessagesStage

        return MessagesStage(self, tally)
