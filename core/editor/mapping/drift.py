"""Compares the columns of two samples, and adapts a config to a renamed column."""

from collections.abc import Container, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, NamedTuple

from msgspec import UNSET, structs

from splitwright.core.config import Config
from splitwright.core.data.constants import Constant
from splitwright.core.editor.editing.changes import set_options
from splitwright.core.editor.editing.fixes import ConfigFix
from splitwright.core.editor.mapping.automap import split_words
from splitwright.core.editor.mapping.column_target import ColumnTarget, get_map_step, set_map_entries
from splitwright.core.editor.mapping.entries import make_entry_name_unique, rename_entry
from splitwright.core.editor.rules import get_rules
from splitwright.core.readers import Source
from splitwright.core.steps import AnyStep, Filter
from splitwright.core.steps.map.spec import MapField, walk_fields

if TYPE_CHECKING:
    from splitwright.core.editor.profiles import ColumnProfile

_MIN_SIMILARITY = 0.6
_MAX_PAIRED_COLUMNS = 60
_CONVERTIBLE_TYPES = ("text", "number", "boolean")
_TYPE_NAMES = {"array": "list", "string": "text"}


class ColumnDrift(NamedTuple):
    removed: list[str]
    added: list[str]
    retyped: dict[str, tuple[str, str]]
    """The old and the new type of each column."""
    renamed: dict[str, str]
    """The probable new name of each removed column."""
    nested: frozenset[str] = frozenset()
    """The changed names that are fields inside an object column, which a map entry cannot replace in place."""


def get_comparison_index(config: Config) -> int:
    """Return the index of the first map, which would hide changes in its input, or the index that one would have."""
    for index in range(len(config.steps)):
        if get_map_step(config, index):
            return index
    trailing_indices = (
        index for index, step in enumerate(config.steps) if get_rules(step).passes_records_through or step.names_outputs
    )
    return next(trailing_indices, len(config.steps))


def get_compared_steps(config: Config) -> tuple[AnyStep, ...]:
    """Return the steps whose outputs are compared. A filter on a renamed field would leave nothing to compare."""
    return tuple(step for step in config.steps[: get_comparison_index(config)] if not isinstance(step, Filter))


def compute_drift(config: Config, before: Source, after: Source) -> ColumnDrift:
    from splitwright.core.editor.profiles import profile_columns  # Not needed at start-up.

    compared = config.replace(steps=get_compared_steps(config))
    old_profiles, new_profiles = (profile_columns(compared, sample, nested=True) for sample in (before, after))
    removed, added = (
        [name for name in old_profiles if name not in new_profiles],
        [name for name in new_profiles if name not in old_profiles],
    )
    retyped = {
        name: (_describe_types(old_profiles[name]), _describe_types(new_profiles[name]))
        for name in old_profiles
        if name in new_profiles
        and old_profiles[name].json_types
        and new_profiles[name].json_types - old_profiles[name].json_types
    }
    pairs = [(old, name) for old in removed[:_MAX_PAIRED_COLUMNS] for name in added[:_MAX_PAIRED_COLUMNS]]
    scores = {
        (old, name): _score_similarity(old, name, old_profiles[old], new_profiles[name], is_only_pair=len(pairs) == 1)
        for old, name in pairs
    }
    renamed: dict[str, str] = {}
    for old, name in sorted(pairs, key=lambda pair: -scores[pair]):
        if scores[old, name] >= _MIN_SIMILARITY and old not in renamed and name not in renamed.values():
            renamed[old] = name
    all_names = old_profiles.keys() | new_profiles.keys()
    nested = frozenset(name for name in (*removed, *added, *retyped) if _has_parent_column(name, all_names))
    return ColumnDrift(removed, added, retyped, renamed, nested)


def _has_parent_column(name: str, columns: Container[str]) -> bool:
    return any(name[:offset] in columns for offset, character in enumerate(name) if character in ".[" and offset)


def _describe_types(profile: "ColumnProfile") -> str:
    return " or ".join(sorted(_TYPE_NAMES.get(json_type, json_type) for json_type in profile.json_types))


def _score_similarity(
    old: str, new: str, old_profile: "ColumnProfile", new_profile: "ColumnProfile", *, is_only_pair: bool
) -> float:
    """Score a possible rename of `old` to `new` by name and by shared values. Columns with no common type get 0."""
    if not old_profile.json_types & new_profile.json_types:
        return 0
    old_key, new_key = old.rpartition(".")[2], new.rpartition(".")[2]  # A shared prefix is no evidence.
    shorter_words, longer_words = sorted((split_words(old_key), split_words(new_key)), key=len)
    name_score = SequenceMatcher(None, old_key.casefold()[:80], new_key.casefold()[:80]).ratio()
    if shorter_words <= longer_words:
        name_score = max(name_score, _MIN_SIMILARITY)
    value_score = (
        0
        if "boolean" in old_profile.json_types
        else len(old_profile.value_hashes & new_profile.value_hashes)
        / len(old_profile.value_hashes | new_profile.value_hashes)
    )
    return name_score + value_score + (_MIN_SIMILARITY if is_only_pair else 0)


def get_unresolved_drift(config: Config, drift: ColumnDrift) -> ColumnDrift:
    """Return `drift` without the renames that the map has applied, or that concern a column which it drops."""
    step = get_map_step(config, get_comparison_index(config))
    read_columns = {entry.column for entry in walk_fields(step.fields)}.union(step.exclude or ()) if step else set()
    applied_renames = {
        old: name for old, name in drift.renamed.items() if name in read_columns and old not in read_columns
    }
    passes_all = step is None or step.keep_others
    return ColumnDrift(
        [name for name in drift.removed if name not in applied_renames],
        [name for name in drift.added if name not in applied_renames.values()],
        drift.retyped,
        {
            old: name
            for old, name in drift.renamed.items()
            if old not in applied_renames and (passes_all or old in read_columns)
        },
        drift.nested,
    )


def apply_column_rename(config: Config, old: str, new: str) -> Config:
    """Make the map read `new` instead of `old`, keeping its output names."""
    index = get_comparison_index(config)
    step = get_map_step(config, index)

    if step and step.exclude and old in step.exclude:
        return set_options(config, index, {"exclude": [new if name == old else name for name in step.exclude]})

    def redirect_entry(entry: MapField) -> MapField:
        if entry.column == old:
            return rename_entry(structs.replace(entry, column=new), entry.name)
        return structs.replace(entry, fields=entry.fields and tuple(map(redirect_entry, entry.fields)))

    existing = [*step.fields] if step else []
    entries = [*map(redirect_entry, existing)]
    if entries == existing:
        entries.append(MapField(new, old))
    return set_map_entries(config, index, entries, keep_others=step is None or step.keep_others)


def suggest_missing_column_fix(config: Config, drift: ColumnDrift, names: Iterable[str]) -> ConfigFix | None:
    """Return the fix that keeps the columns `names` in the output, as null."""
    changes = {name: {"default": Constant(b"null"), "required": False} for name in names if name not in drift.nested}
    return _suggest_entry_changes(config, "Output as null", changes, "default")


def suggest_type_change_fix(config: Config, drift: ColumnDrift) -> ConfigFix | None:
    """Return the fix that converts each retyped scalar column to its earlier type."""
    changes = {
        name: {"type": old}
        for name, (old, _) in drift.retyped.items()
        if old in _CONVERTIBLE_TYPES and name not in drift.nested
    }
    return _suggest_entry_changes(config, "Convert to the old type", changes, "type")


def suggest_new_column_fix(config: Config, drift: ColumnDrift, names: Sequence[str]) -> ConfigFix | None:
    """Return the fix that excludes the columns `names` if they reach the output, or else includes them."""
    target = _get_compared_target(config)
    step = target.map
    handled = {entry.column for entry in walk_fields(step.fields)}.union(step.exclude or (), drift.nested)
    if not (columns := [name for name in names if name not in handled]):
        return None
    if step.keep_others:
        return ConfigFix(
            "Leave out", *target.write_map(structs.replace(step, exclude=(*(step.exclude or ()), *columns)))
        )
    entries = [*step.fields]
    for name in columns:
        entries.append(make_entry_name_unique(MapField(name), {entry.name for entry in entries}))
    return ConfigFix("Add to the output", *target.write_map(structs.replace(step, fields=tuple(entries))))


def _get_compared_target(config: Config) -> ColumnTarget:
    index = get_comparison_index(config)
    return ColumnTarget(config, index, is_new=get_map_step(config, index) is None)


def _suggest_entry_changes(
    config: Config, label: str, changes: Mapping[str, Mapping[str, object]], attribute: str
) -> ConfigFix | None:
    """Apply `changes`, by column, to the entries that output those columns and have no `attribute` yet."""
    target = _get_compared_target(config)
    step = target.map
    handled = {entry.column for entry in walk_fields(step.fields)}.union(step.exclude or ())
    passed = [MapField(name) for name in changes if step.keep_others and name not in handled]
    entries = tuple(
        structs.replace(entry, **changes.get(entry.column or "", {}))
        if getattr(entry, attribute) in (None, UNSET)
        else entry
        for entry in (*step.fields, *passed)
    )
    return (
        None if entries == step.fields else ConfigFix(label, *target.write_map(structs.replace(step, fields=entries)))
    )
