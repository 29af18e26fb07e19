"""Adds a `group` step for a field, and edits its lists of fields."""

from collections.abc import Callable, Sequence
from functools import partial

from splitwright.core.config import Config
from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.editor.editing.changes import Edit, insert_step, set_options
from splitwright.core.editor.rules.parent_fields import format_parent_fields
from splitwright.core.editor.suggestions.groups import GroupFinder, name_fields
from splitwright.core.editor.tree import Node
from splitwright.core.steps import Group
from splitwright.core.steps.base import parse_path_option


def find_group_edit(config: Config, index: int, key: Node, records: Sequence[bytes]) -> Callable[[], Edit] | None:
    """Return the edit that groups the input of step `index` by `key`, if that is a scalar that records share."""
    if {"array", "object"}.intersection(key.types) or key.path.marked or key.path.has_wildcard or not key.path:
        return None
    finder = GroupFinder(key.lineage[0], records)
    return partial(_add_group, config, index, finder, str(key.path)) if finder.has_repeats([str(key.path)]) else None


def _add_group(config: Config, index: int, finder: GroupFinder, path: str) -> Edit:
    return Edit(insert_step(config, index, {"type": "group"} | finder.suggest_options([path])), index)


def set_group_keys(
    config: Config, index: int, paths: Sequence[str], tree: Node | None, records: Sequence[bytes]
) -> Config:
    """Set `by`. The parent fields depend on the key, so the sample chooses them again."""
    step = config.steps[index]
    assert isinstance(step, Group)
    for path in paths:
        parse_path_option(path, "by", allows_indices=True)
    by = [*dict.fromkeys(paths)]
    finder = GroupFinder(tree, records) if tree else None
    parents = finder.find_parent_fields(by) if finder else [path for path, _ in step.get_parent_fields()]
    fields = name_fields([*by, *(path for path in parents if path not in by)], [step.into])[0]
    return set_options(config, index, {"by": fields[: len(by)], "parent_fields": fields[len(by) :] or None})


def toggle_parent_field(config: Config, index: int, path: KeyPath) -> Config:
    step = config.steps[index]
    assert isinstance(step, Group)
    parents = step.get_parent_fields()
    others = [parent for parent in parents if parse_path(parent[0], allows_indices=True).keys != path.keys]
    added = name_fields([str(path)], step.get_fixed_columns(()))[0] if others == parents else []
    return set_options(config, index, {"parent_fields": [*(format_parent_fields(others) or ()), *added] or None})
