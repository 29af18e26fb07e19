"""`batch`: group consecutive records."""

from typing import Annotated, ClassVar

from msgspec import UNSET, UnsetType

from splitwright.core.engine.stage import Stage
from splitwright.core.engine.tally import Tally
from splitwright.core.steps.base import Name, Size, Step
from splitwright.core.steps.options import option

Wrap = Annotated[Name | None, option("Wrap in a key", "Send an object with the batch under this key.", rare=True)]
MaxBytes = Annotated[Size | None, option("Size limit", "No payload is larger than this many bytes.")]


def batch_limit(batch_size: int | UnsetType | None, max_bytes: int | None, default: int) -> int | None:
    if batch_size is UNSET:
        return None if max_bytes else default
    return batch_size


class Batch(Step, frozen=True, kw_only=True):
    """Consecutive records, grouped."""

    noun: ClassVar[str] = "batch"
    ordered: ClassVar[bool] = True

    batch_size: Annotated[
        Size | UnsetType | None,
        option("Batch size", "Records per batch; null for no limit.", derived="100, or no limit with max_bytes"),
    ] = UNSET
    max_bytes: MaxBytes = None
    wrap: Wrap = None

    @property
    def limit(self) -> int | None:
        """The most records in a batch."""
        return batch_limit(self.batch_size, self.max_bytes, default=100)

    def start(self, tally: Tally) -> Stage:
        from splitwright.core.steps.batch.stage import BatchStage

        return BatchStage(self, tally)
