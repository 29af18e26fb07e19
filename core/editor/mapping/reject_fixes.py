"""Fixes for rejects that an option of the config causes."""

import re
from collections.abc import Sequence

from msgspec import UNSET, structs

from splitwright.core.config import Config
from splitwright.core.editor.editing.changes import set_options
from splitwright.core.editor.editing.fixes import ConfigFix
from splitwright.core.editor.editing.text_formats import format_size
from splitwright.core.editor.mapping.column_target import ColumnTarget
from splitwright.core.engine.report import Cause, Reject
from splitwright.core.errors import ConfigError
from splitwright.core.naming import truncate_text
from splitwright.core.steps import AnyStep, Join, Lookup, Map, MapField, SplitStep, Tables
from splitwright.core.steps.map.spec import walk_fields

_OVERSIZED_ITEM = re.compile(r"is ([\d,]+) bytes, which exceeds max_bytes=")
_BYTES_PER_KB = 1000
_MAX_NAME_LENGTH = 30


def suggest_reject_fix(config: Config, index: int, rejects: Sequence[Reject]) -> ConfigFix | None:
    """Return the fix for the first of `rejects`, which are those of the step at `index`, or of the reader for -1."""
    if rejects[0].cause == Cause.SCHEMA:
        return ConfigFix("Stop validating", config.replace(validate=False), max(index, 0))
    if index < 0:
        return None
    try:
        if label_and_changes := _suggest_option_changes(config.steps[index], rejects):
            label, changes = label_and_changes
            return ConfigFix(label, set_options(config, index, changes), index)
        return _suggest_entry_fix(config, index, rejects[0].message)
    except ConfigError:
        return None


def _suggest_option_changes(step: AnyStep, rejects: Sequence[Reject]) -> tuple[str, dict[str, object]] | None:
    first = rejects[0]
    if _OVERSIZED_ITEM.search(first.message):
        matches = filter(None, (_OVERSIZED_ITEM.search(reject.message) for reject in rejects))
        max_size = max(int(match[1].replace(",", "")) for match in matches)
        max_bytes = max_size + -max_size % _BYTES_PER_KB
        return f"Raise the limit to {format_size(max_bytes, exact=True)}", {"max_bytes": max_bytes}
    if isinstance(step, Join) and first.cause == Cause.INCOMPLETE_GROUP:
        return "Output incomplete groups", {"on_incomplete": "emit"}
    if isinstance(step, Lookup) and first.message.startswith("No entry of "):
        return "Use null", {"on_missing": UNSET}
    if isinstance(step, SplitStep) and not step.single_as_list and ", not a list." in first.message:
        return "Count it as a list of one", {"single_as_list": True}
    return None


def _suggest_entry_fix(config: Config, index: int, message: str) -> ConfigFix | None:
    """Return the fix that removes the check which `message` reports from a map entry, or from a table's."""
    step = config.steps[index]
    tables = [*step.table_maps] if isinstance(step, Tables) else [None] if isinstance(step, Map) else []
    for table in tables:
        target = ColumnTarget(config, index, table)
        for entry in walk_fields(target.map.fields):
            if label_and_entry := _remove_failed_check(entry, message):
                label, relaxed = label_and_entry
                fields = _replace_entry(target.map.fields, entry, relaxed)
                return ConfigFix(label, *target.write_map(structs.replace(target.map, fields=fields)))
    return None


def _remove_failed_check(entry: MapField, message: str) -> tuple[str, MapField] | None:
    """Return a label and `entry` without the check, or None unless `message` reports a check of `entry`."""
    problem = message.removeprefix(f"{entry.name if entry.column is None else entry.column} is ")
    name = truncate_text(entry.name, _MAX_NAME_LENGTH)
    if problem == message:
        return None
    if problem.startswith("required, but "):
        return (f"Make {name} optional", structs.replace(entry, required=False)) if entry.required else None
    if problem.endswith(f"does not match the pattern of {entry.name}."):
        return f"Remove the pattern of {name}", structs.replace(entry, pattern=None)
    if entry.type not in (None, "text"):
        return f"Keep {name} as text", structs.replace(entry, type="text", unit=None, format=None)
    return None


def _replace_entry(entries: Sequence[MapField], old: MapField, new: MapField) -> tuple[MapField, ...]:
    return tuple(
        new if entry is old else structs.replace(entry, fields=entry.fields and _replace_entry(entry.fields, old, new))
        for entry in entries
    )
