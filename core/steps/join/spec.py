"""The options, validation and output columns of the `join` step."""

from typing import Annotated, Literal

from splitwright.core.steps.base import PositiveInt, Step
from splitwright.core.steps.options import option


class Join(Step, frozen=True, kw_only=True, tag="join"):
    """Reassemble split messages from their _parts."""

    ordered = True
    changes_cardinality = True

    levels: Annotated[
        PositiveInt | None,
        option("Splits to undo", "Innermost first. Each list in a path counts as one.", derived="all"),
    ] = None
    on_incomplete: Annotated[
        Literal["skip", "emit"],
        option(
            "Incomplete groups",
            "What to do with a group that has missing parts when the input ends.",
            brief="For parts still missing when the input ends.",
            labels={"skip": "Skip their parts", "emit": "Join the received parts"},
        ),
    ] = "skip"
    max_held_mb: Annotated[
        PositiveInt,
        option(
            "Memory limit",
            "The memory for pending groups, in MB. Above it, the oldest group is treated as incomplete.",
            brief="In MB. Above it, the oldest group is incomplete.",
            rare=True,
        ),
    ] = 1024
