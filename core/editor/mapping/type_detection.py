"""Declares the types of the columns whose text is a number, a boolean or a date throughout a sample."""

from functools import partial
from typing import NamedTuple

from msgspec import UNSET, structs

from splitwright.core.data.column import Column
from splitwright.core.editor.columns import iter_fields
from splitwright.core.editor.dates import drop_empty_values
from splitwright.core.editor.editing.changes import Edit
from splitwright.core.editor.mapping.column_selection import ColumnSelection
from splitwright.core.editor.mapping.column_target import ColumnTarget
from splitwright.core.editor.preview import get_display_name, iter_output_batches
from splitwright.core.editor.profiles import MAX_COLUMNS
from splitwright.core.errors import ConfigError
from splitwright.core.kernel.constants import KIND_ANY, KIND_STRING
from splitwright.core.readers import Source
from splitwright.core.steps.map.casts import can_cast
from splitwright.core.steps.map.spec import MapField
from splitwright.core.steps.map.value_types import ValueType

_CANDIDATE_TYPES: tuple[ValueType, ...] = ("integer", "number", "boolean", "timestamp", "date")
CompatibleTypes = dict[str, tuple[ValueType, ...]]
"""By column, the candidate types to which all its values convert with their text unchanged."""


class DetectedTypes(NamedTuple):
    edit: Edit
    column_count: int
    table_count: int


def detect_types(selection: ColumnSelection, source: Source) -> DetectedTypes:
    """Convert the included columns that have no declared type. For a `tables` step, convert those of every table.

    In JSON input, a string of digits stays text: it is an id or a postal code, since JSON has numbers.
    """
    target = selection.target
    has_only_strings = target.config.input.resolve_format(get_display_name(source)).format in ("csv", "xml")
    edit, column_count, table_count = Edit(target.config, target.step_index), 0, 0
    for table, compatible_types in _find_compatible_types(target, source).items():
        types = {
            name: candidates[0]
            for name, candidates in compatible_types.items()
            if candidates and (has_only_strings or candidates[0] != "integer")
        }
        if table is not None:
            selection = ColumnSelection.read(ColumnTarget(edit.config, target.step_index, table), compatible_types)
        paths = [
            (index,)
            for index, (entry, is_included) in enumerate(selection.rows)
            if is_included and entry.column in types and not (entry.type or entry.pattern) and entry.default is UNSET
        ]
        if paths:
            edit = selection.update_entries(paths, partial(_set_type, types)).to_edit()
            column_count, table_count = column_count + len(paths), table_count + 1
    if not column_count:
        raise ConfigError("No text column has only numbers, booleans or ISO 8601 dates.")
    return DetectedTypes(edit, column_count, table_count)


def _set_type(types: dict[str, ValueType], entry: MapField) -> MapField:
    return structs.replace(entry, type=types[entry.column or ""])


def _find_compatible_types(target: ColumnTarget, source: Source) -> dict[str | None, CompatibleTypes]:
    """Return the result for each table, or under None if `target` is a map. A column with no value has no type."""
    tables: dict[str | None, CompatibleTypes] = {}
    filled_columns: set[tuple[str | None, str]] = set()
    for batch in iter_output_batches(target.input_config, source):
        groups = batch.output_names.group_rows() if target.table and batch.output_names else None
        for table, part in [(None, batch)] if groups is None else ((name, batch.take(rows)) for name, rows in groups):
            types = tables.setdefault(table, {})
            for records in part.iter_array_elements():
                for name, values in iter_fields(records.values):
                    is_tracked = name in types or len(types) < MAX_COLUMNS
                    if (
                        is_tracked
                        and types.setdefault(name, _CANDIDATE_TYPES)
                        and (filled := drop_empty_values(values))
                    ):
                        filled_columns.add((table, name))
                        types[name] = _filter_types(filled, types[name])
    return {
        table: {name: candidates if (table, name) in filled_columns else () for name, candidates in types.items()}
        for table, types in tables.items()
    }


def _filter_types(values: Column, candidates: tuple[ValueType, ...]) -> tuple[ValueType, ...]:
    if values.has(KIND_ANY & ~KIND_STRING):
        return ()
    return tuple(value_type for value_type in candidates if can_cast(values, value_type))
