"""The operator of the `batch` step."""

import time
from collections.abc import Iterator

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.engine.batching import Batcher
from splitwright.core.engine.operator import Operator, StepContext
from splitwright.core.steps.batch.spec import Batch


class BatchOperator(Operator):
    def __init__(self, step: Batch, context: StepContext) -> None:
        self._metrics = context.metrics
        self._batcher = Batcher(context, step.max_batch_size, step.max_bytes, step.wrap, spreads=step.spread)
        self._timeout_seconds = step.max_wait_seconds
        self._opened_at: float | None = None
        """The time at which the open batch received its first record."""

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        # An earlier step's output is one record, even if it is an array.
        for records in batch.iter_unnested() if self._metrics.step_number == 1 else [batch]:
            self._metrics.input_count += len(records)
            outputs = [*self._batcher.add(records, kernel.fill_array(0, len(records)))]
            if any(outputs) or self._opened_at is None:
                self._opened_at = time.monotonic() if self._batcher.has_open_batch else None
            yield from outputs

    def flush_expired(self) -> Iterator[RecordBatch]:
        if (
            self._timeout_seconds
            and self._opened_at is not None
            and time.monotonic() - self._opened_at >= self._timeout_seconds
        ):
            self._opened_at = None
            yield from self._batcher.close()

    def finish(self) -> Iterator[RecordBatch]:
        return self._batcher.close()
