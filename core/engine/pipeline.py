"""Passing record batches through a sequence of operators."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Protocol

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.list_paths import find_list_paths
from splitwright.core.data.locations import Locations, split_origin
from splitwright.core.engine.metrics import StepMetrics
from splitwright.core.engine.operator import Fault, Operator, StepContext
from splitwright.core.engine.rejects import RejectBuffer, encode_string
from splitwright.core.engine.report import Cause, Reject
from splitwright.core.engine.rewriting import Transformed, transform_elements, transform_records
from splitwright.core.engine.table_rows import find_lone_surrogates, find_output_starts, iter_indexed_table_rows
from splitwright.core.engine.traversal import exclude_rows
from splitwright.core.kernel.constants import KIND_ARRAY

PipelineResult = RecordBatch | list[Reject]


class Validator(Protocol):
    @property
    def describes_list(self) -> bool:
        """The schema is for a whole array, and not for each of its elements."""

    def find_problems(self, records: list[bytes]) -> list[str | None]: ...


class Pipeline:
    def __init__(
        self,
        factories: Sequence[Callable[[StepContext], Operator]],
        first_step_number: int,
        file_names: Sequence[str | None],
        validator: Validator | None = None,
        *,
        writes_table_format: bool = False,
        hashes_records: bool = False,
        is_xml: Callable[[int], bool] = lambda _: False,
    ) -> None:
        """With `writes_table_format`, every output is converted into table rows. `is_xml` takes an input's index."""
        self._is_xml = is_xml
        self._receives_input = first_step_number == 1
        self._validator = validator
        self._writes_table_format = writes_table_format
        self._rejects = RejectBuffer(file_names)
        self._input_context = StepContext(0, self._rejects, file_names)
        self._contexts: list[StepContext] = []
        self._operators: list[Operator] = []
        for step_number, factory in enumerate(factories, first_step_number):
            self._contexts.append(context := StepContext(step_number, self._rejects, file_names))
            self._operators.append(factory(context))
        for index, context in enumerate(self._contexts):
            if later_operators := self._operators[index + 1 :]:
                context.writes_all_fields = not any(operator.selects_fields for operator in later_operators)
                context.selected_columns = later_operators[0].columns_read
            context.writes_table_format = writes_table_format
            context.derived_keys = self._input_context.derived_keys
            context.hashes_records = hashes_records

    @property
    def metrics(self) -> list[StepMetrics]:
        return [context.metrics for context in self._contexts]

    def detach_metrics(self) -> tuple[int, list[StepMetrics]]:
        """Return the number of records rejected before the first step, and the steps' metrics, since the last call."""
        input_metrics = self._input_context.metrics
        input_reject_count, input_metrics.reject_count = input_metrics.reject_count, 0
        return input_reject_count, [context.metrics.detach() for context in self._contexts]

    def reject_line(self, origin: int, message: str, line: bytes, is_json: bool) -> None:
        data = encode_string(line.decode(errors="backslashreplace"))
        self._input_context.reject_text(origin, Fault(message, Cause.NOT_JSON if is_json else Cause.SOURCE_DATA), data)

    def process_batch(self, batch: RecordBatch) -> Iterator[PipelineResult]:
        """A pipeline without operators returns the valid records."""
        if batch:
            is_xml = self._is_xml(split_origin(batch.locations.origins[0])[0])
            is_document = is_xml and self._receives_input
            get_repeated_paths = cache(partial(find_list_paths, batch.values)) if is_document else frozenset
            for context in self._contexts:
                context.single_as_list, context.get_repeated_paths = is_xml, get_repeated_paths
        for records in [batch] if self._validator is None else self._validate(batch, self._validator):
            if records and self._operators:
                self._contexts[0].metrics.record_count += len(records)
                yield from self._forward(0, self._operators[0].process_batch(records))
            elif records:
                yield records
        yield from self._rejects.drain()

    def flush_expired(self) -> Iterator[PipelineResult]:
        for index, operator in enumerate(self._operators):
            yield from self._forward(index, operator.flush_expired())
        yield from self._rejects.drain()

    def finish(self) -> Iterator[PipelineResult]:
        for index, operator in enumerate(self._operators):
            yield from self._forward(index, operator.finish())
        yield from self._rejects.drain()

    def _validate(self, batch: RecordBatch, validator: Validator) -> Iterator[RecordBatch]:
        def validate(values: Column, _: Locations) -> Transformed:
            problems = enumerate(validator.find_problems(values.get_texts()))
            return Transformed(values, {row: Fault(problem, Cause.SCHEMA) for row, problem in problems if problem})

        context = self._input_context
        if validator.describes_list:
            yield transform_records(batch, validate, context)
            return
        # If the first step unnests arrays anyway, doing so now preserves the record numbers of the elements.
        unnests = not self._operators or self._operators[0].unnests_records
        for records in batch.iter_unnested() if unnests else [batch]:
            yield transform_records(records, partial(transform_elements, validate, context), context)

    def _forward(self, index: int, batches: Iterator[RecordBatch]) -> Iterator[PipelineResult]:
        """Pass the outputs of the operator at `index` through the remaining operators."""
        context = self._contexts[index]
        for batch in batches:
            _count_outputs(batch, context.metrics, 1)
            if batch and index + 1 < len(self._operators):
                records = RecordBatch(batch.values, batch.locations.detach(), iter_whole_rows=batch.iter_whole_rows)
                yield from self._forward(index + 1, self._operators[index + 1].process_batch(records))
            elif batch:
                yield from _iter_valid_rows(batch, context) if self._writes_table_format else [batch]
            if self._rejects.has_spilled:
                yield from self._rejects.drain()


def _count_outputs(batch: RecordBatch, metrics: StepMetrics, increment: int) -> None:
    metrics.output_count += increment * len(batch)
    if batch.output_names:
        codes, names, _ = batch.output_names
        counts = kernel.fill_array(increment, len(codes)).sum_by_group(codes, len(names))
        metrics.count_outputs(pair for pair in zip(names, counts, strict=True) if pair[1])


def _iter_valid_rows(batch: RecordBatch, context: StepContext) -> Iterator[RecordBatch]:
    """Yield the rows that a table can hold, with their `output_starts`. An array is an output even with no rows."""
    start = 0
    for rows, output_indices in iter_indexed_table_rows(batch):
        stop = output_indices[-1] + 1
        rows.values = context.deduplicate(rows.values, rows.locations)
        rejected_outputs: list[int] = []
        if faults := find_lone_surrogates(rows.values):
            context.reject(faults, rows.values, rows.locations)
            outputs = output_indices.take(kernel.IntArray(faults))
            outputs = outputs.take(batch.values.take(outputs).match(KIND_ARRAY).find_zeros())
            _count_outputs(batch.take(outputs), context.metrics, -1)
            rejected_outputs = (outputs - start).tolist()
            valid_rows = exclude_rows(len(rows), faults)
            rows, output_indices = rows.take(valid_rows), output_indices.take(valid_rows)
        output_starts = find_output_starts(output_indices, start, stop)
        rows.output_starts = output_starts.take(exclude_rows(stop - start, rejected_outputs))
        start = stop
        yield rows
    if start < len(batch):
        no_rows = batch.take(kernel.IntArray())
        no_rows.output_starts = kernel.fill_array(0, len(batch) - start)
        yield no_rows
