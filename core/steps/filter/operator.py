"""The operator of the `filter` step."""

from collections.abc import Iterator
from functools import reduce
from operator import and_, or_

from msgspec import UNSET

from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import count_children
from splitwright.core.data.locations import Locations
from splitwright.core.data.paths import parse_path
from splitwright.core.data.scalars import describe_kind, starts_like_json
from splitwright.core.engine.operator import Fault, Faults, Operator, StepContext
from splitwright.core.engine.path_resolver import create_resolver
from splitwright.core.engine.rewriting import PathRewriter, Transformed, transform_elements, transform_records
from splitwright.core.engine.value_reader import ValueReader
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_MISSING, KIND_NULL, KIND_OBJECT
from splitwright.core.steps.filter.predicates import (
    FALSE,
    TRUE,
    UNKNOWN,
    compile_predicate,
    evaluate,
    is_negated,
    negate,
)
from splitwright.core.steps.filter.spec import Filter, Rule


class FilterOperator(Operator):
    def __init__(self, step: Filter, context: StepContext) -> None:
        self._context = context
        self._path = step.key_path
        self._rewriter = PathRewriter(create_resolver(self._path, context, "path"), self._filter_lists)
        self._rules = [RuleEvaluator(rule, context) for rule in step.where]
        self._combine = and_ if step.match == "all" else or_

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        self._context.metrics.input_count += len(batch)
        yield transform_records(batch, self._rewriter.rewrite if self._path else self._filter_records, self._context)

    def _filter_records(self, records: Column, locations: Locations) -> Transformed:
        """A record that is an array, and loses all its elements, is removed too."""
        results, faults = transform_elements(self._filter_values, self._context, records, locations)
        if records.has(KIND_ARRAY):
            had_elements = records.match(KIND_ARRAY).select(count_children(records), 0)
            results = results.keep_where(had_elements.select(count_children(results), 1))
        return Transformed(results, faults)

    def _filter_lists(self, values: Column, locations: Locations) -> Transformed:
        values = self._context.wrap_single_values(values)
        other_rows = values.find_rows(KIND_ANY & ~(KIND_ARRAY | KIND_NULL | KIND_MISSING))
        faults = {row: self._describe_non_list(values, row) for row in other_rows}
        rows = values.find_rows(KIND_ARRAY)
        results, _ = transform_elements(self._filter_values, self._context, values.take(rows), locations.take(rows))
        return Transformed(values.put(rows, results), faults)

    def _describe_non_list(self, values: Column, row: int) -> Fault:
        kind, (text,) = values.get_kind(row), values.slice(row, row + 1).get_strings()
        remedy = "Unpack it as json first." if starts_like_json(text) else "Set path to a list, or leave it empty."
        if kind == KIND_OBJECT:
            remedy += " To filter the entries of a keyed object, split it first with mode set to object."
        return Fault(f"{self._path} is {describe_kind(kind)}, not a list. {remedy}")

    def _filter_values(self, values: Column, locations: Locations) -> Transformed:
        faults: Faults = {}
        results = reduce(self._combine, [rule.evaluate(values, locations, faults) for rule in self._rules])
        self._context.metrics.filtered_count += locations.count_rows(results.is_equal(FALSE))
        return Transformed(
            values.keep_where(results), {row: fault for row, fault in faults.items() if results[row] == UNKNOWN}
        )


class RuleEvaluator:
    def __init__(self, rule: Rule, context: StepContext) -> None:
        self._rule = rule
        self._predicate = compile_predicate(rule)
        self._reader = ValueReader(
            create_resolver(parse_path(rule.field, allows_indices=True), context, "where", rule.field)
        )

    def evaluate(self, records: Column, locations: Locations, faults: Faults) -> IntArray:
        """Return FALSE, UNKNOWN or TRUE for each record, and add a fault for each UNKNOWN."""
        values, _, read_faults = self._reader.read(records, locations)
        results, incomparable = evaluate(self._predicate, values)
        for row, value_text in incomparable.items():
            faults.setdefault(row, self._describe_incomparable(value_text))
        # A string that contains JSON may hide any value, so only a match elsewhere in the record decides.
        undecided = {row: fault for row, fault in read_faults.items() if results[row] != TRUE or not values.nodes[row]}
        faults |= undecided
        results = results.put(IntArray(undecided), IntArray([UNKNOWN] * len(undecided)))
        return negate(results) if is_negated(self._rule) else results

    def _describe_incomparable(self, value_text: str) -> Fault:
        rule = self._rule
        expected = "text" if rule.value is UNSET or rule.value.text.startswith(b'"') else "a number"
        problem = f"{rule.field or 'The record'} is {value_text}, which is not {expected} to compare with {rule.value}."
        return Fault(f"{problem} To drop such values, add a condition that excludes them.")
