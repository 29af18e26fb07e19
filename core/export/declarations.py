"""What a config guarantees about its outputs for any input."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import UNSET, UnsetType

from splitwright.core.config import Config
from splitwright.core.data.column import Column
from splitwright.core.data.constants import Constant
from splitwright.core.engine.report import Report
from splitwright.core.errors import SplitwrightError
from splitwright.core.export.shapes import count_types
from splitwright.core.readers import Source
from splitwright.core.steps import Batch, Filter, Group, Lookup, Map, MapField, Route, Tables
from splitwright.core.steps.map.casts import replace_empty_strings
from splitwright.core.steps.map.value_types import TIME_TYPES, ValueType
from splitwright.core.steps.tables.spec import POSITION

MAX_NAMED_OUTPUTS = 1_000
_SOURCE_TYPES = {"file": "text", "record": "integer", "id": "text"}


class Declaration(NamedTuple):
    """The guarantees for one value. The default guarantees nothing."""

    type: str | None = None
    """A `type` of a map entry, or of JSON Schema."""
    is_required: bool = False
    is_nullable: bool = True
    fields: Mapping[str, "Declaration"] = {}
    is_closed: bool = False
    """An object has no keys other than `fields`."""
    items: "Declaration | None" = None
    default_type: str | None = None
    """The JSON Schema type of a map entry's `default`, which the sample may never use."""
    time_types: Mapping[str, str] = {}
    """For an object, the keys that some `map` converts to a time. A later step may give such a key another value."""

    def add_default_type(self, sample_types: set[str]) -> set[str]:
        """If the sample has no value, the type stays unknown."""
        return sample_types | {self.default_type} if self.default_type and sample_types - {"null"} else {*sample_types}

    def get_time_type(self, key: str, sample_types: set[str]) -> str | None:
        """Return the time type of the field `key`, if it has only one. `sample_types` are from `find_time_types`."""
        if key not in self.time_types or len(sample_types) > 1 or "text" in sample_types:
            return None
        return next(iter(sample_types), self.time_types[key])


def declare_output(config: Config, name: str = "") -> Declaration:
    """Return the guarantees for each object that goes to the output `name`, alone or in a batch."""
    last = config.steps[-1] if config.steps else None
    if isinstance(last, Batch | Filter | Route):
        is_spread = isinstance(last, Batch) and last.spread
        record = Declaration() if is_spread else declare_output(config.replace(steps=config.steps[:-1]))
        if isinstance(last, Batch) and last.wrap:
            return Declaration(fields={last.wrap: _declare_present("array")._replace(items=record)}, is_closed=True)
        return record
    if isinstance(last, Lookup) and not last.key_path:
        record = declare_output(config.replace(steps=config.steps[:-1]))
        return record._replace(fields={**record.fields, last.to: Declaration()})
    types = config.fixed_types
    inherited = Declaration(
        fields={key: Declaration(value_type) for key, value_type in types.items() if value_type not in TIME_TYPES},
        time_types={key: value_type for key, value_type in types.items() if value_type in TIME_TYPES},
    )
    if isinstance(last, Tables):
        keys = {key: _declare_present("integer" if key == POSITION else "text") for key in last.get_key_columns(name)}
        table, step = inherited._replace(fields=keys), last.table_maps.get(name)
        return _add_fields(table, step.fields, is_closed=not step.keep_others) if step else table
    if isinstance(last, Map) and not last.key_path:
        return _add_fields(inherited, last.fields, is_closed=not last.keep_others)
    if isinstance(last, Group):
        moved = {key: inherited.fields.get(key, Declaration()) for _, key in last.get_moved_fields()}
        return inherited._replace(fields={**moved, last.into: _declare_present("array")}, is_closed=True)
    return inherited


def review_sample_run(config: Config, sample: Sequence[Source], report: Report) -> list[str]:
    """Return notes on the sample's problems. Raises a SplitwrightError if neither it nor the config has the columns."""
    last = config.steps[-1]
    has_unknown_tables = isinstance(last, Tables) and last.lists is UNSET
    is_fixed = not has_unknown_tables and all(
        declare_output(config, name).is_closed for name in config.named_outputs or [""]
    )
    if not (report.outputs or is_fixed):
        remedy = f"This one gives none: {report.line}." if sample else "Pass --sample FILE, or set the config's sample."
        raise SplitwrightError(f"The config does not fix its columns, so it needs a sample with outputs. {remedy}")
    return [*([report.line] if report.skipped else []), *report.warnings] if sample else []


def check_output_count(count: int) -> None:
    if count > MAX_NAMED_OUTPUTS:
        raise SplitwrightError(
            f"A schema describes at most {MAX_NAMED_OUTPUTS:,} named outputs, and the sample gives more."
            " Export the config without its route step, to get one schema for all of them."
        )


def _declare_present(value_type: str) -> Declaration:
    return Declaration(value_type, is_required=True, is_nullable=False)


def _add_fields(declaration: Declaration, fields: Sequence[MapField], *, is_closed: bool) -> Declaration:
    time_types = {field.name: _get_time_type(field) for field in fields if field.type in TIME_TYPES}
    return declaration._replace(
        fields={**declaration.fields, **{field.name: _declare_field(field) for field in fields}},
        time_types={**declaration.time_types, **time_types},
        is_closed=is_closed,
    )


def _get_time_type(field: MapField) -> str:
    has_no_offset = field.format is not None and "%z" not in field.format
    return "local timestamp" if field.type == "timestamp" and has_no_offset else str(field.type)


def _declare_field(field: MapField) -> Declaration:
    if field.fields is not None:
        return _add_fields(_declare_present(field.type or "object"), field.fields, is_closed=True)
    constant_type, default_type = (_get_constant_type(one, field.type) for one in (field.value, field.default))
    has_value = (
        field.required or field.source in ("record", "id") or bool({constant_type, default_type} - {None, "null"})
    )
    is_required = has_value or "null" in (constant_type, default_type)
    if field.type:
        return Declaration("text" if field.type in TIME_TYPES else field.type, is_required, not has_value)
    value_type = "text" if field.template is not None else _SOURCE_TYPES.get(field.source or "", constant_type)
    # `join` converts a constant list, and `default` replaces a constant null.
    is_known = field.join is None and value_type != "null"
    return Declaration(value_type if is_known else None, is_required, not has_value, default_type=default_type)


def _get_constant_type(constant: Constant | UnsetType, cast_type: ValueType | None) -> str | None:
    if constant is UNSET:
        return None
    return next(iter(count_types(replace_empty_strings(Column.from_json([constant.text]), cast_type))))
