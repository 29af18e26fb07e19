"""The operator of the `unpack` step."""

from collections.abc import Iterator, Set
from functools import partial

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.locations import Locations
from splitwright.core.data.scalars import describe_kind
from splitwright.core.engine.operator import Fault, Operator, StepContext
from splitwright.core.engine.path_resolver import PathResolver, create_resolver
from splitwright.core.engine.rejects import RejectBuffer
from splitwright.core.engine.rewriting import (
    PathRewriter,
    Transform,
    Transformed,
    transform_elements,
    transform_records,
    transform_rows,
)
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_MISSING, KIND_NULL, KIND_STRING
from splitwright.core.steps.unpack.base64_text import (
    decode_base64_strings,
    estimate_decompressed_sizes,
    parse_base64_strings,
)
from splitwright.core.steps.unpack.columns import ColumnsConverter
from splitwright.core.steps.unpack.dynamodb import DynamoDbConverter
from splitwright.core.steps.unpack.headers import HeaderReader
from splitwright.core.steps.unpack.json_text import parse_json, parse_json_lines
from splitwright.core.steps.unpack.otlp import OtlpConverter
from splitwright.core.steps.unpack.pairs import PairsConverter
from splitwright.core.steps.unpack.slicing import iter_record_slices, transform_in_slices
from splitwright.core.steps.unpack.spec import LIST_PACKINGS, Unpack
from splitwright.core.steps.unpack.tree import TreeConverter

_NON_NULL_KINDS = KIND_ANY & ~(KIND_MISSING | KIND_NULL)


class UnpackOperator(Operator):
    def __init__(self, step: Unpack, context: StepContext, removed_keys: Set[str] = frozenset()) -> None:
        """`removed_keys` are the keys of pairs that a later `remove` step deletes with their repetitions."""
        self._step = step
        self._context = context
        resolver = create_resolver(step.key_path, context, "path")
        subject = resolver.describe(len(resolver.segments))
        transform: Transform = partial(_apply_stages, _create_stages(step, context, subject, removed_keys), subject)
        if step.base64:
            transform = partial(transform_in_slices, transform)
        self._rewriter = _create_rewriter(step, resolver, transform)

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        self._context.metrics.input_count += len(batch)
        if self._step.packing == "tree" and not self._step.key_path:
            # The indices in a list of nodes are not record numbers.
            batch = RecordBatch(batch.values, batch.locations.drop_whole_input())
        for records in iter_record_slices(batch, self._estimate_decompressed_sizes(batch.values)):
            yield transform_records(records, self._rewriter.rewrite, self._context)

    def _estimate_decompressed_sizes(self, records: Column) -> IntArray:
        """Return the total for the values at the path in each record. The step's rejects and metrics do not change."""
        totals: IntArray = kernel.fill_array(0, len(records))
        if not self._step.base64 or len(records) < 2:
            return totals

        def add_sizes(values: Column, locations: Locations) -> Transformed:
            nonlocal totals
            totals += estimate_decompressed_sizes(values).sum_by_group(locations.origins, len(records))
            return Transformed(values, {})

        scratch_context = StepContext(0, RejectBuffer([None]), [None])
        resolver = create_resolver(self._step.key_path, scratch_context, "path")
        row_indices = kernel.make_range(0, len(records))
        _create_rewriter(self._step, resolver, add_sizes).rewrite(records, Locations(origins=row_indices))
        return totals


def _create_rewriter(step: Unpack, resolver: PathResolver, transform: Transform) -> PathRewriter:
    if step.applies_to_elements:
        is_recursive = step.packing not in LIST_PACKINGS
        transform = partial(transform_elements, transform, resolver.context, is_recursive=is_recursive)
    if step.packing == "columns" and step.names_from is not None:
        return PathRewriter(resolver, transform, HeaderReader(step, resolver.context).mark_runs)
    return PathRewriter(resolver, transform)


def _create_stages(step: Unpack, context: StepContext, subject: str, removed_keys: Set[str]) -> list[Transform]:
    """Return the transforms that unpack a value, in order. None of them is given a missing value or null."""
    stages: list[Transform] = []
    if step.packing == "jsonl" or (step.base64 and step.packing != "json"):
        stages.append(_require_strings)
    is_lines = step.packing == "jsonl"
    parse = parse_json_lines if is_lines else partial(parse_json, keeps_text=step.packing == "json" and step.keep_text)
    if step.base64 and step.packing == "text":
        stages.append(lambda values, _: decode_base64_strings(values))
    elif step.base64:
        stages.append(lambda values, _: parse_base64_strings(values, parse, allows_several=is_lines))
    elif is_lines or step.packing == "json":
        stages.append(lambda values, _: parse(values))
    match step.packing:
        case "pairs":
            stages.append(PairsConverter(step, context, removed_keys).convert)
        case "columns":
            stages.append(ColumnsConverter(step, context, subject).convert)
        case "dynamodb":
            stages.append(DynamoDbConverter(context).convert)
        case "otlp":
            stages.append(OtlpConverter(context).convert)
        case "tree":
            stages.append(TreeConverter(step.children, context).convert)
    return stages


def _apply_stages(stages: list[Transform], subject: str, values: Column, locations: Locations) -> Transformed:
    """A stage's fault is a sentence without a subject, such as `is not base64.`, and `subject` completes it."""
    result = Transformed(values, {})
    for stage in stages:
        result = transform_rows(result, result.values.match(_NON_NULL_KINDS), stage, locations)
    faults = {row: fault._replace(message=f"{subject} {fault.message}") for row, fault in result.faults.items()}
    return Transformed(result.values, faults)


def _require_strings(values: Column, _: Locations) -> Transformed:
    faults = {}
    for row in values.find_rows(KIND_ANY & ~KIND_STRING):
        kind = values.get_kind(row)
        remedy = " To unpack each element, end the path in []." if kind == KIND_ARRAY else ""
        faults[row] = Fault(f"is {describe_kind(kind)}, not text.{remedy}")
    return Transformed(values.keep_where(values.match(KIND_STRING)), faults)
