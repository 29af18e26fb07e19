"""The options, validation and output columns of the `payloads` step."""

from typing import Annotated

from msgspec import UNSET, UnsetType

from splitwright.core.data.paths import parse_path
from splitwright.core.errors import ConfigError
from splitwright.core.steps.base import PositiveInt, check_distinct_names
from splitwright.core.steps.batch.spec import MaxBytes, Wrap, resolve_batch_size
from splitwright.core.steps.options import option
from splitwright.core.steps.parents import ParentField, check_parent_paths, resolve_parent_names
from splitwright.core.steps.split import SplitStep


class Payloads(SplitStep, frozen=True, kw_only=True, tag="payloads"):
    """Extract the items, individually or in batches."""

    batch_size: Annotated[
        PositiveInt | UnsetType | None,
        option(
            "Batch size",
            "Items per payload; null for no limit.",
            kind="batch size",
            derived="1, or no limit with max_bytes",
        ),
    ] = UNSET
    unwrap_single: Annotated[
        bool,
        option(
            "Unwrap single array",
            "Output the item, not a list of one.",
            always_shown=True,
            ignored=lambda step: None if step.max_batch_size == 1 else "Requires a batch size of 1.",
        ),
    ] = False
    parent_fields: Annotated[
        tuple[str | ParentField, ...] | None,
        option("Parent fields", "Fields outside the list to copy to each item.", kind="parent fields"),
    ] = None
    wrap: Wrap = None
    max_bytes: MaxBytes = None

    @property
    def max_batch_size(self) -> int | None:
        """The maximum number of items in a payload."""
        return resolve_batch_size(self.batch_size, self.max_bytes, default=1)

    @property
    def outputs_batches(self) -> bool:
        return not (self.unwrap_single and self.max_batch_size == 1)

    def get_parent_fields(self) -> list[tuple[str, str]]:
        return resolve_parent_names(self.parent_fields)

    def get_added_fields(self) -> list[tuple[str, str]]:
        parents = [] if self.wrap else [(name, "parent_fields") for _, name in self.get_parent_fields()]
        return parents + super().get_added_fields()

    def check(self) -> None:
        check_parent_paths(self.parent_fields)
        super().check()
        if self.wrap:
            check_distinct_names(
                [*((name, "parent_fields") for _, name in self.get_parent_fields()), (self.wrap, "wrap")]
            )
            zipped = {(*self.key_path.keys[:-1], key) for key in self.zip_with or ()}
            for path, _ in self.get_parent_fields():
                if parse_path(path, allows_indices=True).keys[: len(self.key_path.keys)] in zipped:
                    raise ConfigError(
                        f"The parent field {path} is in zip_with, so it differs for each item. "
                        "Remove it from parent_fields, or unset wrap.",
                        "wrap",
                    )

    @property
    def envelope_key(self) -> str | None:
        return self.wrap
