"""The operator of the `map` step."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import accumulate, takewhile

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import iter_slices
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import Field, build_objects, get_field, replace_fields
from splitwright.core.data.paths import KeyPath
from splitwright.core.data.scalars import describe_kind
from splitwright.core.engine.added_fields import find_name_clashes
from splitwright.core.engine.ids import IdGenerator
from splitwright.core.engine.metrics import LAST_RANK, ColumnRank
from splitwright.core.engine.operator import Fault, Faults, Operator, StepContext
from splitwright.core.engine.path_resolver import create_resolver
from splitwright.core.engine.rejects import RejectBuffer
from splitwright.core.engine.report import Cause, NameClash
from splitwright.core.engine.rewriting import (
    PathRewriter,
    Transform,
    Transformed,
    transform_elements,
    transform_records,
    transform_rows,
)
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_MISSING, KIND_NULL, KIND_OBJECT
from splitwright.core.steps.map.entries import MapEntry, SourceReader
from splitwright.core.steps.map.exclusion import FieldExcluder
from splitwright.core.steps.map.spec import (
    WHOLE_RECORD,
    Map,
    MapField,
    list_sources,
    parse_source_path,
    unquote_source,
    walk_fields,
)

_LOG2_BYTES_PER_NODE = 5


class MapOperator(Operator):
    def __init__(self, step: Map, context: StepContext) -> None:
        self._context = context
        self._mapper = RecordMapper(step, context)
        origin_sources = {field.source for field in walk_fields(step.fields) if field.source}
        self._id_generator = IdGenerator() if "id" in origin_sources else None
        self._copied_sources = [] if step.key_path else _list_copied_sources(step)
        self._transform: Transform = partial(transform_elements, self._map_records, context)
        if step.key_path:
            resolver = create_resolver(step.key_path, context, "path")
            transform = partial(transform_elements, self._map_nested_values, context)
            self._transform = PathRewriter(resolver, transform, _mark_every_row if origin_sources else None).rewrite
            if self._id_generator:
                self._transform = partial(transform_elements, partial(_add_record_hashes, self._transform), context)
            return
        self.selects_fields = WHOLE_RECORD not in list_sources(step.fields) and not step.keep_others
        # An id is a hash of the whole record.
        if self.selects_fields and not self._id_generator:
            self.columns_read = _list_columns_read(step)
        context.metrics.extends_column_ranks = step.keep_others
        for index, field in enumerate(step.fields):
            rank = index - LAST_RANK if step.fields_first else LAST_RANK if step.keep_others else index
            context.metrics.column_ranks[field.name] = ColumnRank(
                rank, "added" if field.column is None else unquote_source(field.column)
            )

    def process_batch(self, batch: RecordBatch) -> Iterator[RecordBatch]:
        self._context.metrics.input_count += len(batch)
        for start, stop, values in iter_slices(batch.values, self._estimate_node_counts(batch.values)):
            records = RecordBatch(values, batch.locations.take(kernel.make_range(start, stop)))
            transform = partial(self._map_projected_rows, batch, start) if batch.iter_whole_rows else self._transform
            yield transform_records(records, transform, self._context)

    def _map_projected_rows(self, batch: RecordBatch, start: int, values: Column, locations: Locations) -> Transformed:
        """`values` are the rows of `batch` from `start` on. A reject has all columns of its row, which they lack."""
        assert batch.iter_whole_rows
        results, faults = self._transform(values, locations)
        if not faults:
            return Transformed(results, faults)
        rows, offset = IntArray(sorted(faults)), 0
        for whole_rows in batch.iter_whole_rows(rows + start):
            part = rows.slice(offset, offset := offset + len(whole_rows))
            self._context.reject(dict(enumerate(map(faults.__getitem__, part))), whole_rows, locations.take(part))
        return Transformed(results.put(rows, results.take(rows).fill_missing()), {})

    def _estimate_node_counts(self, records: Column) -> IntArray:
        """New text counts too, since each of many records can copy one long value that they share into a string."""
        counts = kernel.fill_array(self._mapper.field_count, len(records))
        context, locations = StepContext(0, RejectBuffer([None]), [None]), Locations(kernel.fill_array(1, len(records)))
        for source in self._copied_sources:
            values = SourceReader(source, MapField(source), context).read(records, locations).values
            counts += values.estimate_sizes() >> _LOG2_BYTES_PER_NODE
        return counts

    def _map_nested_values(self, values: Column, locations: Locations) -> Transformed:
        is_present = values.match(KIND_ANY & ~(KIND_MISSING | KIND_NULL))
        return transform_rows(Transformed(values, {}), is_present, self._map_records, locations)

    def _map_records(self, records: Column, locations: Locations) -> Transformed:
        generator = self._id_generator
        ids = generator.generate_ids(records, locations.origins, locations.record_hashes) if generator else None
        return self._mapper.map_records(records, locations, ids)


def _add_record_hashes(transform: Transform, records: Column, locations: Locations) -> Transformed:
    """Apply `transform` so that the id of a nested value also depends on the record that contains it."""
    return transform(records, locations.add_record_hashes(records))


class RecordMapper:
    """Builds the outputs of a `map` step, or the rows of a table that `tables.fields` names."""

    def __init__(self, step: Map, context: StepContext, table: str | None = None) -> None:
        """With `table`, missing fields are reported under the option `fields.TABLE`, apart from other tables."""
        fields_option, exclude_option = ("fields", "exclude") if table is None else (f"fields.{table}",) * 2
        fields = [*walk_fields(step.fields)]
        self.field_count = len(fields) or 1
        sources = [field.replaced_key for field in (*step.fields, *fields) if field.replaced_key is not None]
        self._keys_by_source = {source: unquote_source(source) for source in sources}
        self._subject = str(step.key_path) or "The record"
        self._step = step
        self._context = context
        self._entries = [MapEntry(field, context, fields_option) for field in step.fields]
        self._accepts_any_kind = WHOLE_RECORD in list_sources(step.fields) and not step.keep_others
        self._excluder = FieldExcluder(step, context.metrics, exclude_option) if step.exclude else None

    def map_records(self, records: Column, locations: Locations, ids: Column | None) -> Transformed:
        """`ids` are the values of the entries with `source="id"`."""
        other_rows = () if self._accepts_any_kind else records.find_rows(KIND_ANY & ~KIND_OBJECT)
        faults = {
            row: Fault(f"{self._subject} is {describe_kind(records.get_kind(row))}, not an object.")
            for row in other_rows
        }
        values = {entry.name: entry.evaluate(records, locations, ids, faults) for entry in self._entries}
        if self._step.keep_others:
            records = self._context.deduplicate(records, locations)
            return Transformed(self._keep_others(records, self._keys_by_source, values, faults), faults)
        return Transformed(build_objects([*values.items()]) if values else records.fill_constant(b"{}"), faults)

    def _keep_others(self, records: Column, keys: dict[str, str], values: dict[str, Column], faults: Faults) -> Column:
        """`keys` has the key that each source names. In a record with a key such as `$.a`, that source names it."""
        for source, key in keys.items():
            if key != source and (has_source := get_field(records, source).nodes).any():
                others = self._keep_others(records.keep_where(has_source.is_equal(0)), keys, values, faults)
                results = self._keep_others(records.keep_where(has_source), keys | {source: source}, values, faults)
                return others.replace_where(has_source, results)
        if self._excluder:
            records = self._excluder.remove_fields(records, {*keys.values()}, faults)
        return self._merge_with_records(records, keys, values, faults)

    def _merge_with_records(
        self, records: Column, keys: dict[str, str], values: dict[str, Column], faults: Faults
    ) -> Column:
        """Without `fields_first`, the first entry from a top-level key takes its position. Others are appended."""
        removals: dict[str, Field] = dict.fromkeys(keys.values(), (None, records.fill_missing()))
        new_fields = {name: column for name, column in values.items() if name not in removals}
        for row, name in find_name_clashes(records, new_fields).items():
            self._context.metrics.clashes[NameClash(name, None, skips=True)] = None
            faults.setdefault(
                row, Fault(f'Two fields would both be named "{name}". Rename the entry with "to".', Cause.NAME_CLASH)
            )
        if self._step.fields_first:
            return build_objects([*values.items(), (None, replace_fields(records, removals))])
        replacements: dict[str, Field] = {}
        appended: list[Field] = []
        for field in self._step.fields:
            column = values[field.name]
            if (source := field.replaced_key) is not None and (key := keys[source]) not in replacements:
                replacements[key] = field.name, column
                column = column.keep_where(get_field(records, key).nodes.is_equal(0))
            appended.append((field.name, column))
        return build_objects([(None, replace_fields(records, removals | replacements)), *appended])


def _mark_every_row(values: Column, _: Locations) -> IntArray:
    return kernel.fill_array(1, len(values))


def _list_copied_sources(step: Map) -> list[str]:
    """Return the sources whose text is copied into a new string: by a template, or as the whole record."""
    return [
        source
        for field in walk_fields(step.fields)
        for source in field.sources
        if field.template is not None or (source == WHOLE_RECORD and field.type == "text")
    ]


@lru_cache(maxsize=16)
def _list_columns_read(step: Map) -> list[frozenset[str]] | None:
    """For the entry `a.b`, the keys `a` and `a.b`. Return None if a path starts with `*` or an index."""
    columns = []
    for source in list_sources(step.fields):
        keys = (parse_source_path(source) or KeyPath()).keys
        if keys and not isinstance(keys[0], str):
            return None
        names = map(str, takewhile(lambda key: isinstance(key, str), keys))
        columns.append(frozenset([source, *accumulate(names, "{}.{}".format)]))
    return columns
