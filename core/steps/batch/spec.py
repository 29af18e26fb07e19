"""The options, validation and output columns of the `batch` step."""

from typing import Annotated

from msgspec import UNSET, Meta, UnsetType

from splitwright.core.steps.base import NonEmptyStr, PositiveInt, Step
from splitwright.core.steps.options import option

Wrap = Annotated[
    NonEmptyStr | None,
    option(
        "Wrapper key", "Output an object with the batch under this key.", kind="added name", rare=True, before="mode"
    ),
]
MaxBytes = Annotated[
    PositiveInt | None,
    option("Size limit", "The maximum size of a payload, in bytes.", kind="size", before="unwrap_single"),
]


def resolve_batch_size(batch_size: int | UnsetType | None, max_bytes: int | None, default: int) -> int | None:
    if batch_size is UNSET:
        return None if max_bytes else default
    return batch_size


class Batch(Step, frozen=True, kw_only=True, tag="batch"):
    """Group consecutive records into batches."""

    ordered = True
    changes_cardinality = True

    batch_size: Annotated[
        PositiveInt | UnsetType | None,
        option(
            "Batch size",
            "Records per batch; null for no limit.",
            kind="batch size",
            derived="100, or no limit with max_bytes",
        ),
    ] = UNSET
    max_bytes: MaxBytes = None
    wrap: Wrap = None
    spread: Annotated[
        bool,
        option(
            "Each value is an item",
            "Add the values of each record to the batch as separate items, which always share one batch.",
            brief="A record's values always stay in one batch.",
            rare=True,
        ),
    ] = False
    max_wait_seconds: Annotated[
        Annotated[int, Meta(gt=0)] | Annotated[float, Meta(gt=0)] | None,
        option(
            "Timeout",
            "With piped input, write an incomplete batch this many seconds after its first record.",
            kind="seconds",
            brief="Writes an incomplete batch of piped input.",
            rare=True,
        ),
    ] = None

    @property
    def max_batch_size(self) -> int | None:
        """The maximum number of records in a batch."""
        return resolve_batch_size(self.batch_size, self.max_bytes, default=100)

    @property
    def has_timeout(self) -> bool:
        return bool(self.max_wait_seconds)

    @property
    def outputs_batches(self) -> bool:
        return True

    @property
    def envelope_key(self) -> str | None:
        return self.wrap

    def get_fixed_columns(self, input_columns: tuple[str, ...]) -> tuple[str, ...]:
        return () if self.wrap or self.spread else input_columns
