"""The operator of the `lookup` step."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column, align_columns
from splitwright.core.data.containers import (
    Chunk,
    count_children,
    get_elements,
    map_chunks,
    number_runs,
    wrap_in_arrays,
)
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import build_objects
from splitwright.core.data.paths import parse_path
from splitwright.core.data.scalars import abbreviate_value, describe_kind
from splitwright.core.engine.added_fields import find_name_clashes, report_name_clashes
from splitwright.core.engine.field_replacement import Replacement, replace_at_paths
from splitwright.core.engine.operator import Fault, Faults, Operator, StepContext
from splitwright.core.engine.path_resolver import PathResolver, create_resolver, map_fault_rows
from splitwright.core.engine.rewriting import Transformed, transform_records
from splitwright.core.engine.value_reader import ValueReader
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import (
    KIND_ARRAY,
    KIND_BOOLEAN,
    KIND_CONTAINER,
    KIND_NUMBER,
    KIND_OBJECT,
    KIND_STRING,
)
from splitwright.core.steps.lookup.index import SourceIndex, match_null_keys
from splitwright.core.steps.lookup.scopes import Scope, ScopedRewriter
from splitwright.core.steps.lookup.spec import Lookup


class _Matches(NamedTuple):
    values: Column
    faults: Faults
    miss_counts: IntArray
    """The number of keys in each row that matched no entry."""


class LookupOperator(Operator):
    def __init__(self, step: Lookup, context: StepContext, remove_paths: Mapping[bool, str]) -> None:
        """`remove_paths` has later paths into the source, by whether they are valid for a keyed object or a list."""

        def create_option_resolver(option: str, text: str) -> PathResolver:
            return create_resolver(parse_path(text, allows_indices=True), context, option, text)

        self._context = context
        self._resolver = create_resolver(step.key_path, context, "path")
        self._step = step
        self._replaces_key = step.replaces_key
        self._key_resolvers = [create_option_resolver("key", text) for text in step.keys]
        self._source_resolver = create_resolver(step.source_path, context, "source", step.source)
        self._source_key_readers = [ValueReader(create_option_resolver("source_key", one)) for one in step.source_keys]
        self._value_reader = ValueReader(create_option_resolver("value", step.value or ""))
        self._kind_faults = {
            KIND_ARRAY if is_keyed else KIND_OBJECT: _describe_wrong_kind(step, path_text, expects_keyed=is_keyed)
            for is_keyed, path_text in remove_paths.items()
        }
        self._last_large_source: tuple[object, SourceIndex] | None = None

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        self._context.metrics.input_count += len(batch)
        rewriter = ScopedRewriter(self._resolver, self._source_resolver.segments, self._extend_objects)
        yield transform_records(batch, rewriter.rewrite_records, self._context)

    def _extend_objects(self, scope: Scope, values: Column, locations: Locations) -> Transformed:
        subject = self._resolver.describe(len(self._resolver.segments))
        faults = {
            row: Fault(f"{subject} is {describe_kind(values.get_kind(row))}, so it has no {self._step.keys[0]}.")
            for row in values.find_rows(KIND_STRING | KIND_NUMBER | KIND_BOOLEAN)
        }
        if not values.has(KIND_OBJECT):
            return Transformed(values, faults)
        is_object = values.match(KIND_OBJECT)
        objects = self._context.deduplicate(values.keep_where(is_object), locations)
        readings = [ValueReader(one, keeps_gaps=True).read(objects, locations) for one in self._key_resolvers]
        index = scope.index = scope.index or self._build_index(scope)
        source_rows = scope.get_source_rows(locations)
        matches = self._match_keys(index, [reading.values for reading in readings], source_rows)
        extended, clashes = self._store_values(objects, locations, matches.values)
        for later_faults in (*(reading.faults for reading in readings), matches.faults):
            faults = later_faults | faults
        clashes = {row: name for row, name in clashes.items() if row not in faults}
        faults |= report_name_clashes(clashes, {self._step.to: "to"}, self._context)
        self._context.metrics.unmatched_count += (
            matches.miss_counts.sum() - matches.miss_counts.take(IntArray(faults)).sum()
        )
        return Transformed(values.replace_where(is_object, extended), faults)

    def _store_values(self, objects: Column, locations: Locations, values: Column) -> tuple[Column, dict[int, str]]:
        """Return the objects with the values, and the rows that already have the name `to`."""
        to, key_resolver = self._step.to, self._key_resolvers[0]
        if self._replaces_key and all(isinstance(segment, str) for segment in key_resolver.segments):
            has_key = ValueReader(key_resolver, gathers=False).read(objects, locations).values.nodes
            objects = replace_at_paths(objects, locations, [Replacement(key_resolver, values)])
            values = values.keep_where(has_key.is_equal(0))
            if not values.nodes.any():
                return objects, {}
        return build_objects([(None, objects), (to, values)]), find_name_clashes(objects, {to: values})

    def _build_index(self, scope: Scope) -> SourceIndex:
        """A source that consecutive rows share, as the messages of one split do, is indexed once."""
        self._source_resolver.record_match(scope.depth)
        sources = ValueReader(self._source_resolver).read(scope.values, scope, scope.depth)
        run_starts = kernel.mark_shared_runs(sources.values.tape, sources.values.nodes)
        run_starts |= sources.values.match(KIND_CONTAINER).is_equal(0)
        scope.source_rows, first_rows = number_runs(run_starts), run_starts.find_nonzero()
        distinct = sources.values.take(first_rows)
        large_source = dict(distinct.iter_large_values(KIND_CONTAINER)).get(0) if len(distinct) == 1 else None
        if self._last_large_source and self._last_large_source[0] is large_source:
            return self._last_large_source[1]
        self._last_large_source = None
        index = SourceIndex(self._source_key_readers, self._value_reader, self._kind_faults)
        index.faults |= map_fault_rows(sources.faults, scope.source_rows)
        locations = _enter_path(scope, self._source_resolver).take(first_rows)
        if self._context.single_as_list and not self._source_key_readers:
            # A lone XML element has the index 0, which is not the name of any of its children.
            index.add_sources(
                wrap_in_arrays(distinct.keep_where(distinct.match(KIND_OBJECT | KIND_STRING))), None, locations
            )
        for row in () if self._context.single_as_list else distinct.find_rows(KIND_STRING | KIND_NUMBER | KIND_BOOLEAN):
            kind = describe_kind(distinct.get_kind(row))
            index.faults[row] = Fault(f"The source {self._step.source} is {kind}, not a list or a keyed object.")
        is_gathered = sources.is_gathered and sources.is_gathered.take(first_rows)
        index.add_sources(distinct, is_gathered, locations)
        if large_source:
            self._last_large_source = large_source, index
        return index

    def _match_keys(self, index: SourceIndex, keys: Sequence[Column], source_rows: IntArray) -> _Matches:
        """Lists among the parts of a key are matched element by element. Any other part applies to every element."""
        keys = align_columns(keys)
        if not any(key.has(KIND_ARRAY) for key in keys):
            return self._match_single_keys(index, keys, source_rows)
        lists = reduce(Column.coalesce, (key.keep_where(key.match(KIND_ARRAY)) for key in keys))
        singles = self._match_single_keys(index, [key.keep_where(lists.nodes.is_equal(0)) for key in keys], source_rows)
        faults, miss_counts = singles.faults, singles.miss_counts
        for key in keys[1:]:
            for row in key.match(KIND_ARRAY).select(count_children(key) - count_children(lists), 0).find_nonzero():
                faults[row] = Fault(f"The lists at {' and '.join(self._step.keys)} have different lengths.")

        def match_chunk(chunk: Chunk) -> Column:
            nonlocal miss_counts
            children = chunk.explode(KIND_ARRAY)
            rows, indices = children.get_source_rows(), children.get_indices()
            parts = [children.values] if len(keys) == 1 else [_broadcast(key.take(rows), indices) for key in keys]
            inner = self._match_keys(
                index, [one.copy_to(children.values.tape) for one in parts], source_rows.take(rows)
            )
            faults.update(map_fault_rows(inner.faults, rows) | faults)
            miss_counts += inner.miss_counts.sum_by_group(rows, len(lists))
            return children.build_arrays(inner.values)

        values = singles.values.replace_where(lists.nodes, map_chunks(lists, KIND_ARRAY, match_chunk))
        return _Matches(values, faults, miss_counts)

    def _match_single_keys(self, index: SourceIndex, keys: Sequence[Column], source_rows: IntArray) -> _Matches:
        (codes, ambiguous_rows), has_key = index.find_codes(keys, source_rows), match_null_keys(keys).is_equal(0)
        rows, is_missed = codes.is_greater(-1).find_nonzero(), codes.is_equal(-1) & has_key
        values = keys[0].fill_null()
        if rows:
            values = values.put(rows, index.get_values(codes.take(rows), values.tape))

        def describe_key(row: int) -> str:
            parts = zip(self._step.keys, keys, strict=True)
            return " and ".join(f"{text}={abbreviate_value(key, row)}" for text, key in parts)

        source, faults = self._step.source or "the record", Faults()
        for row in is_missed.find_nonzero() if self._step.on_missing == "reject" else ():
            faults[row] = Fault(f"No entry of {source} matches {describe_key(row)}.")
        for row in ambiguous_rows:
            faults[row] = Fault(f"Several entries of {source} with different values match {describe_key(row)}.")
        for row in has_key.find_nonzero() if index.faults else ():
            if source_rows[row] in index.faults:
                faults[row] = index.faults[source_rows[row]]
        return _Matches(values, faults, is_missed)


def _describe_wrong_kind(step: Lookup, path_text: str, *, expects_keyed: bool) -> Fault:
    kind, suffix = ("a list", "[]") if expects_keyed else ("a keyed object", ".*")
    return Fault(
        f'The source {step.source or "$"} is {kind}, so removing "{path_text}" cannot be applied to the copies in'
        f" {step.to}. Write {suffix} after the source in that path, or move remove before lookup."
    )


def _broadcast(values: Column, indices: IntArray) -> Column:
    """Return each list's element at the row's index, and each other value itself."""
    return values.replace_where(values.match(KIND_ARRAY), get_elements(values, indices))


def _enter_path(scope: Scope, resolver: PathResolver) -> Locations:
    """Return the locations of the sources, without the indices of any lists that the path passes through."""
    locations: Locations = scope
    for segment in resolver.segments[scope.depth :]:
        locations = locations.enter_field(str(segment), scope.values)
    return locations
