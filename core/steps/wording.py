"""The words that reports use for each step type, as in the run line `Split 120 rows into 340 rows`."""

from collections.abc import Sequence
from typing import NamedTuple

from splitwright.core.steps.base import Step
from splitwright.core.steps.route.spec import NO_VALUE


class StepWording(NamedTuple):
    verb: str = "Processed"
    input_noun: str = "record"
    output_noun: str | None = None
    """None if the outputs are the same kind of record as the inputs."""
    destination_noun: str | None = None
    """What a named output is called."""
    missing_path: str = "nothing was changed"
    """The effect of a `path` that matches no record."""
    missing_field: str = "no output has it"
    """The effect of a field that another option names, and that no record has."""


_NOT_SPLIT = "nothing was split"
_WORDING: dict[str, StepWording] = {
    "payloads": StepWording("Split", "payload", "payload", missing_path=_NOT_SPLIT),
    "messages": StepWording("Split", "message", "message", missing_path=_NOT_SPLIT),
    "rows": StepWording("Split", "row", "row", missing_path="none got item fields"),
    "tables": StepWording("Split", "record", "row", "table", missing_path=_NOT_SPLIT, missing_field="no table has it"),
    "join": StepWording("Joined", "message", "record"),
    "batch": StepWording("Grouped", "record", "batch"),
    "group": StepWording("Grouped", "record", "group", missing_field="no group has it"),
    "lookup": StepWording("Extended", missing_path="nothing was looked up", missing_field="nothing was found there"),
    "map": StepWording("Mapped"),
    "filter": StepWording("Kept", missing_path="nothing was filtered", missing_field="it was treated as null"),
    "remove": StepWording(
        "Trimmed", "payload", missing_path="nothing was removed", missing_field="nothing was removed there"
    ),
    "unpack": StepWording("Unpacked", missing_path="nothing was unpacked", missing_field="it could not be read"),
    "route": StepWording("Routed", destination_noun="output", missing_field=f"all were routed to {NO_VALUE}"),
}


def get_wording(step: Step) -> StepWording:
    return _WORDING.get(step.type, StepWording())


def get_run_verb(steps: Sequence[Step]) -> str:
    """Return the verb for steps that neither split nor merge records: that of the last step that is not a filter."""
    return get_wording(next((step for step in reversed(steps) if step.type != "filter"), steps[0])).verb


def describe_empty_inputs(step: Step, count: int) -> str:
    """Return the end of the note "3 were empty and ..."."""
    match step.type:
        case "messages" | "rows" if getattr(step, "on_empty", None) == "drop":
            return "was dropped" if count == 1 else "were dropped"
        case "messages":
            return "passed on unchanged"
        case "rows":
            return "kept one row with no item fields"
        case "tables":
            return "produced no row"
    return "produced no payload"


def describe_missing_field(step: Step, option_name: str) -> str:
    """Return the end of the warning "x wasn't in any of them, so ...", for a field that `option_name` names."""
    wording = get_wording(step)
    if option_name == "item_path":
        return "the items were skipped"
    if option_name == "by" and step.type == "group":
        return "it was treated as null"
    if option_name.startswith("fields."):
        return f'the table "{option_name.removeprefix("fields.")}" does not have it'
    if option_name == "copy_down":
        return f"{wording.missing_field}. copy_down accepts only columns, not objects or lists that become tables"
    has_one_path = len(step.key_paths) == 1
    return wording.missing_path if option_name == "path" and has_one_path else wording.missing_field
