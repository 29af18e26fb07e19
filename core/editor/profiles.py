"""The types and values of each output column, over a whole sample."""

from dataclasses import dataclass, field
from typing import NamedTuple

from splitwright.core.config import Config
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import iter_chunks
from splitwright.core.data.objects import summarize_keys
from splitwright.core.data.paths import KeyPath
from splitwright.core.editor.columns import (
    MAX_FIELD_DEPTH,
    can_name_key,
    get_json_types,
    iter_fields,
    iter_nested_fields,
)
from splitwright.core.editor.preview import PassThroughEncoder, get_display_name, iter_output_batches
from splitwright.core.engine.table_rows import iter_table_rows
from splitwright.core.errors import ConfigError
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_CONTAINER, KIND_NULL, KIND_OBJECT, KIND_STRING
from splitwright.core.readers import Source
from splitwright.core.runtime.run import Run
from splitwright.core.runtime.tasks import Job
from splitwright.core.steps.dotted_keys import KeySplit, iter_key_splits
from splitwright.core.steps.map.casts import can_cast
from splitwright.core.steps.map.value_types import ValueType
from splitwright.core.writers.output_schema import OutputSchema

MAX_COLUMNS = 5000
_MAX_DISTINCT_VALUES = 50
_MAX_SUMMARIES, _MAX_NESTED_SUMMARIES = 10_000, 2000
_MAX_DISTINCT_COUNT = 1000
_MAX_NARROW_COLUMNS, _MAX_WIDE_DISTINCT_COUNT = 500, 100
"""A table with more columns has this lower limit on each distinct count, which bounds the memory for hashes."""
_MAX_EXAMPLE_BYTES = 300


@dataclass
class ColumnProfile:
    json_types: set[str] = field(default_factory=set)
    """The JSON types of the column's values, except null."""
    value_hashes: set[int] = field(default_factory=set)
    """The hashes of the first few distinct values."""
    non_null_count: int = 0
    compatible_types: tuple[ValueType, ...] = ("integer", "number", "boolean")
    """The map entry types that every value can be cast to."""
    is_always_present: bool = False

    def add(self, values: Column) -> None:
        """`values` must have no null."""
        self.json_types.update(get_json_types(values))
        self.non_null_count += len(values)
        self.compatible_types = tuple(
            value_type for value_type in self.compatible_types if can_cast(values, value_type)
        )
        if len(self.value_hashes) < _MAX_DISTINCT_VALUES:
            distinct = values.factorize()[1]
            for value_hash in distinct.slice(0, min(len(distinct), _MAX_DISTINCT_VALUES)).compute_hashes():
                if len(self.value_hashes) < _MAX_DISTINCT_VALUES:
                    self.value_hashes.add(value_hash)

    @property
    def type(self) -> ValueType | None:
        """The map entry type for the column. `"1"` and `"2"` give text, whereas `"1"` and `2` give integer."""
        if self.json_types == {"string"}:
            return "text"
        return self.compatible_types[0] if self.json_types and self.compatible_types else None


@dataclass
class ColumnSummary:
    """What the Columns tab shows about the values of one column."""

    parent: str | None = None
    """For a field inside an object, the top-level column that has the object."""
    json_types: tuple[str, ...] = ()
    filled_count: int = 0
    """The rows whose value is not missing, null, `""`, `[]` or `{}`."""
    distinct_count: int = 0
    """Of the filled values."""
    has_more_distinct: bool = False
    """Whether counting stopped at `distinct_count`."""
    example: bytes = b""
    """The first filled value's JSON, which may be truncated."""
    key_splits: tuple[KeySplit, ...] = ()
    """For a top-level column, the fields that it may be flattened from."""


class TableSummary(NamedTuple):
    row_count: int
    columns: list[str]
    """In the order that a table format gives them."""
    summaries: dict[str, ColumnSummary]
    """By the `from` of a map entry, for the columns and for the fields of their objects."""


class _Summarizer:
    def __init__(self) -> None:
        self.summaries: dict[str, ColumnSummary] = {}
        self._hashes: dict[str, set[int]] = {}

    def add_fields(self, objects: Column, parent_keys: tuple[str, ...] = ()) -> None:
        summary_count = len(self.summaries)
        for key, values in iter_fields(objects):
            name = str(KeyPath((*parent_keys, key))) if parent_keys else key
            if name not in self.summaries:
                if len(self.summaries) >= (_MAX_NESTED_SUMMARIES if parent_keys else _MAX_SUMMARIES):
                    continue
                self.summaries[name] = ColumnSummary(parent_keys[0] if parent_keys else None)
            self._add_values(name, values)
            if len(parent_keys) + 1 < MAX_FIELD_DEPTH and values.has(KIND_OBJECT):
                self.add_fields(values, (*parent_keys, key))
        if not parent_keys and len(self.summaries) > summary_count:
            self._add_key_splits(objects)

    def _add_key_splits(self, rows: Column) -> None:
        for chunk in iter_chunks(rows, KIND_OBJECT):
            for one in summarize_keys(chunk.containers):
                if (summary := self.summaries.get(one.name)) and not summary.key_splits:
                    summary.key_splits = tuple(iter_key_splits(chunk.containers.tape.keys, one.key))

    def _add_values(self, name: str, values: Column) -> None:
        summary = self.summaries[name]
        summary.json_types = (*dict.fromkeys([*summary.json_types, *get_json_types(values)]),)
        is_empty = values.match(KIND_STRING | KIND_CONTAINER).select(values.measure_sizes().is_equal(2), 0)
        filled = values.take((is_empty | values.match(KIND_NULL)).find_zeros())
        summary.filled_count += len(filled)
        if filled and not summary.example:
            (summary.example,) = filled.slice(0, 1).get_texts(_MAX_EXAMPLE_BYTES)
        if not summary.has_more_distinct:
            hashes = self._hashes.setdefault(name, set())
            hashes.update(filled.factorize()[1].compute_hashes())
            limit = _MAX_DISTINCT_COUNT if len(self.summaries) <= _MAX_NARROW_COLUMNS else _MAX_WIDE_DISTINCT_COUNT
            summary.distinct_count, summary.has_more_distinct = min(len(hashes), limit), len(hashes) > limit
            if summary.has_more_distinct:
                hashes.clear()


def summarize_table(config: Config, source: Source, output_name: str | None = None) -> TableSummary:
    """Summarize the columns of the outputs, or only of those named `output_name`, in flat memory."""
    summarizer, schema, row_count = _Summarizer(), OutputSchema(), 0
    run = Run(Job(config, (get_display_name(source),)), PassThroughEncoder())
    for result in run.process_sources([source]):
        for rows in iter_table_rows(_select_output(result, output_name)) if isinstance(result, RecordBatch) else ():
            row_count += len(rows)
            summarizer.add_fields(rows.values)
            if len(schema.ranks) < _MAX_SUMMARIES:
                schema = schema.merge(OutputSchema.from_rows(rows, {}))
    columns = [name for name in schema.get_columns(run.get_column_ranks()) if can_name_key(name)]
    return TableSummary(row_count, columns, summarizer.summaries)


def _select_output(batch: RecordBatch, output_name: str | None) -> RecordBatch:
    if output_name is None or batch.output_names is None:
        return batch
    return batch.take(dict(batch.output_names.group_rows()).get(output_name, IntArray()))


def profile_columns(
    config: Config, source: Source, *, nested: bool = False, output_name: str | None = None
) -> dict[str, ColumnProfile]:
    """Return each column's profile. With `nested`, the fields of objects are profiled, as `a.b`.

    With `output_name`, only the outputs of that name are profiled.
    """
    profiles: dict[str, ColumnProfile] = {}
    record_count = 0
    counted_kinds = KIND_ANY & ~KIND_NULL & ~(KIND_OBJECT if nested else 0)
    for batch in iter_output_batches(config, source):
        for records in _select_output(batch, output_name).iter_array_elements():
            record_count += len(records)
            for name, values in iter_nested_fields(records.values, MAX_FIELD_DEPTH if nested else 1):
                if name not in profiles:
                    profiles[name] = ColumnProfile()
                profiles[name].add(values.take(values.find_rows(counted_kinds)))
                if len(profiles) > MAX_COLUMNS:
                    raise ConfigError(
                        f"The sample exceeds the limit of {MAX_COLUMNS:,} columns. If an object's keys are data,"
                        " split it first, with the mode object."
                    )
    for profile in profiles.values():
        profile.is_always_present = profile.non_null_count == record_count
    return profiles
