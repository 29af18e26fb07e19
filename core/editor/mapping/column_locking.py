"""Fixes the columns and their types for every run, from a sample."""

from dataclasses import replace

from msgspec import UNSET, structs

from splitwright.core.data.column import Column
from splitwright.core.editor.editing.changes import Edit
from splitwright.core.editor.mapping.column_selection import ColumnRow, ColumnSelection
from splitwright.core.editor.profiles import ColumnProfile, profile_columns
from splitwright.core.errors import ConfigError
from splitwright.core.readers import Source
from splitwright.core.steps.map.casts import can_cast
from splitwright.core.steps.map.spec import MapField


def lock_columns(selection: ColumnSelection, source: Source) -> Edit:
    """Close the list, and declare each column's type. A column that is never missing or null becomes required."""
    target = selection.target
    profiles = profile_columns(target.input_config, source, output_name=target.table)
    if not profiles:
        raise ConfigError("The sample gives no columns to lock. Open a sample for which this step has outputs.")
    selection = ColumnSelection.read(target, [*selection.input_columns, *profiles], summaries=selection.summaries)
    rows = tuple(ColumnRow(_lock_entry(entry, profiles.get(entry.column or ""))) for entry in selection.entries)
    return replace(selection, rows=rows, keep_others=False).to_edit()


def _lock_entry(entry: MapField, profile: ColumnProfile | None) -> MapField:
    if entry.column is None or profile is None:
        return entry
    value_type = entry.type or profile.type
    if entry.default is not UNSET:
        is_valid = value_type == entry.type or (
            value_type and can_cast(Column.from_json([entry.default.text]), value_type)
        )
        return structs.replace(entry, type=value_type if is_valid else None)
    return structs.replace(entry, type=value_type, required=entry.required or profile.is_always_present)
