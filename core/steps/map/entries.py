"""Computing the value of each entry of a `map` step."""

import os
import re

from msgspec import UNSET

from splitwright.core import kernel
from splitwright.core.data import syntax
from splitwright.core.data.column import Column
from splitwright.core.data.containers import iter_children
from splitwright.core.data.locations import Locations, split_origins
from splitwright.core.data.objects import build_objects
from splitwright.core.data.paths import KeyPath
from splitwright.core.data.scalars import abbreviate_value, convert_to_numbers
from splitwright.core.engine.operator import Fault, Faults, StepContext
from splitwright.core.engine.path_resolver import PathResolver
from splitwright.core.engine.report import Cause
from splitwright.core.engine.value_reader import Reading, ValueReader
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_MISSING, KIND_NULL, KIND_STRING
from splitwright.core.steps.map.casts import cast_values, replace_empty_strings
from splitwright.core.steps.map.spec import MapField, parse_source_path
from splitwright.core.steps.map.strings import fill_template, join_lists
from splitwright.core.steps.map.templates import parse_template
from splitwright.core.steps.map.value_types import ValueType

_KIND_ABSENT = KIND_MISSING | KIND_NULL
_TYPE_DESCRIPTIONS = {"number": "a number", "integer": "a whole number of up to 64 bits", "boolean": "true or false"}
_REQUIRED_REMEDY = "If it was renamed, map it from the new name. If it may be absent, set a default."


class MapEntry:
    def __init__(self, field: MapField, context: StepContext, option_name: str = "fields") -> None:
        """A source that no record has is reported under `option_name`."""
        self.name = field.name
        self._field = field
        self._context = context
        self._subject = field.name if field.column is None else field.column
        self._children = [MapEntry(child, context, option_name) for child in field.fields or ()]
        self._readers = [SourceReader(source, field, context, option_name) for source in field.sources]

    def evaluate(self, records: Column, locations: Locations, ids: Column | None, faults: Faults) -> Column:
        """Return the entry's value for each record, and add a fault for each record that must be rejected."""
        field = self._field
        readings = [reader.read(records, locations) for reader in self._readers]
        for reading in readings:
            faults |= reading.faults | faults if reading.faults else {}
        if field.column is not None:
            values = readings[0].values
        elif field.value is not UNSET:
            values = records.fill_constant(field.value.text)
        elif field.template is not None:
            placeholders = [reading.values for reading in readings]
            values, oversized_rows = fill_template(parse_template(field.template), placeholders, records)
            self._add_size_faults(oversized_rows, faults)
        elif field.fields is not None:
            children = [(child.name, child.evaluate(records, locations, ids, faults)) for child in self._children]
            values = build_objects(children) if children else records.fill_constant(b"{}")
        else:
            values = ids if field.source == "id" and ids is not None else self._get_origin_values(records, locations)
        if field.join is not None:
            values, oversized_rows = join_lists(values, field.join)
            self._add_size_faults(oversized_rows, faults)
        if field.default is not UNSET or field.required:
            values = replace_empty_strings(values, field.type)
        if field.default is not UNSET and values.has(_KIND_ABSENT):
            defaults = replace_empty_strings(values.fill_constant(field.default.text), field.type)
            values = values.replace_where(values.match(_KIND_ABSENT), defaults)
        if field.required:
            self._check_required(values, readings, faults)
        if field.type is not None:
            values = self._cast(values, field.type, faults)
        if field.pattern is not None:
            self._check_pattern(values, field.pattern, faults)
        return values

    def _get_origin_values(self, records: Column, locations: Locations) -> Column:
        file_indices, record_numbers = split_origins(locations.origins)
        if self._field.source == "record":
            return Column.from_integers(record_numbers, records.tape)
        values = records.fill_missing()
        for index in {*file_indices.take(file_indices.mark_run_starts().find_nonzero())}:
            if file_name := self._context.file_names[index]:
                # A file name need not be valid UTF-8.
                name = Column.from_strings([os.fsencode(file_name).decode(errors="replace")], records.tape)
                values = values.replace_where(
                    file_indices.is_equal(index), name.take(kernel.fill_array(0, len(records)))
                )
        return values

    def _check_required(self, values: Column, readings: list[Reading], faults: Faults) -> None:
        if self._field.template is not None:
            for source, reading in zip(self._field.sources, readings, strict=True):
                fault = Fault(f"{self.name} is required, but its placeholder {{{source}}} is missing or null.")
                for row in (values.match(KIND_MISSING) & reading.values.match(_KIND_ABSENT)).find_nonzero():
                    faults.setdefault(row, fault)
        for kind, description in ((KIND_MISSING, "missing"), (KIND_NULL, "null")):
            fault = Fault(f"{self._subject} is required, but is {description}. {_REQUIRED_REMEDY}")
            for row in values.find_rows(kind):
                faults.setdefault(row, fault)
        if self._field.column is not None and (is_gathered := readings[0].is_gathered) is not None:
            fault = Fault(
                f"{self._subject} is required, but is missing or null in an element. "
                "If it was renamed, map it from the new name."
            )
            for elements in iter_children(readings[0].values.keep_where(is_gathered), KIND_ARRAY):
                for row in elements.get_source_rows().take(elements.values.find_rows(KIND_NULL)):
                    faults.setdefault(row, fault)

    def _cast(self, values: Column, value_type: ValueType, faults: Faults) -> Column:
        converted = cast_values(values, value_type, self._field.unit, self._field.format)
        rows = values.nodes.select(converted.nodes.is_equal(0), 0).find_nonzero()
        if value_type == "text":
            self._add_size_faults(rows, faults)
        elif rows:
            for row, is_number in zip(rows, convert_to_numbers(values.take(rows)).nodes, strict=True):
                problem = _describe_cast_failure(self._field, is_number=bool(is_number))
                faults.setdefault(row, Fault(f"{self._subject} is {abbreviate_value(values, row)}, which {problem}"))
        return converted

    def _add_size_faults(self, rows: IntArray, faults: Faults) -> None:
        for row in rows:
            limit_mb = syntax.MAX_SCALAR_SIZE >> 20
            problem = f"{self._subject} exceeds the limit of {limit_mb} MB for one string. Split it first."
            faults.setdefault(row, Fault(problem, Cause.TOO_LARGE))

    def _check_pattern(self, values: Column, pattern: str, faults: Faults) -> None:
        rows, matches = values.find_rows(KIND_STRING), re.compile(pattern).fullmatch
        for row, text in zip(rows, values.take(rows).get_strings(), strict=True):
            if not matches(text or ""):
                value_text = abbreviate_value(values, row)
                problem = f"{self._subject} is {value_text}, which does not match the pattern of {self.name}."
                faults.setdefault(row, Fault(problem))


class SourceReader:
    """Reads `from` or a placeholder. A top-level key that equals its text takes precedence over the path."""

    def __init__(self, source: str, field: MapField, context: StepContext, option_name: str = "fields") -> None:
        path = parse_source_path(source)
        path = KeyPath((source,)) if path is None else path
        stats = context.metrics.track_path(option_name, source, path.keys) if path and field.default is UNSET else None
        self._source = source
        self._is_plain_key = path.keys == (source,)
        self._resolver = PathResolver(path, context, stats)
        self._reader = ValueReader(self._resolver, keeps_gaps=field.required and field.column is not None)

    def read(self, records: Column, locations: Locations) -> Reading:
        if self._is_plain_key:
            return self._reader.read(records, locations)._replace(faults={})
        literal = self._resolver.context.get_field(records, self._source, locations)
        if not literal.nodes.any():
            return self._reader.read(records, locations)
        self._resolver.record_match(len(self._resolver.segments))
        if not literal.has(KIND_MISSING):
            return Reading(literal, None, {})
        values, is_gathered, faults = self._reader.read(records.keep_where(literal.nodes.is_equal(0)), locations)
        return Reading(literal.coalesce(values), is_gathered, faults)


def _describe_cast_failure(field: MapField, *, is_number: bool) -> str:
    """Return the predicate of a sentence about a value that cannot be converted, with a remedy."""
    if field.type in _TYPE_DESCRIPTIONS:
        return f"is not {_TYPE_DESCRIPTIONS[field.type]}. To accept any value, set type to text."
    if is_number and field.unit:
        return f'is outside the years 1 to 9999 with unit="{field.unit}". Check the unit.'
    if field.format:
        return f'is not a valid {field.type} in format="{field.format}".'
    if is_number:
        return "has no unit. If it is an epoch, set unit to s, ms, us or ns."
    return f'is not a valid ISO 8601 {field.type}. If it has another layout, set format, such as "%d.%m.%Y".'
