"""Adds and deletes the paths of a `remove` step. Every removal of a field in the window uses this module."""

from collections.abc import Collection, Iterable, Sequence

from splitwright.core.config import Config
from splitwright.core.data.paths import parse_path
from splitwright.core.editor.editing.changes import Edit, insert_step, remove_step, set_options
from splitwright.core.steps import Remove
from splitwright.core.steps.base import parse_path_option


def get_remove_step(config: Config, index: int) -> Remove | None:
    step = config.steps[index] if 0 <= index < len(config.steps) else None
    return step if isinstance(step, Remove) else None


def remove_fields(config: Config, index: int, paths: Sequence[str]) -> Edit:
    """Remove `paths` from the input of the step at `index`, reusing a `remove` step directly before it if possible."""
    previous = get_remove_step(config, index - 1)
    if previous and previous.optional:  # Its paths are not checked for typos, and the editor may replace it.
        return remove_fields(config, index - 1, paths)
    if previous and not previous.leave_empty:
        return Edit(add_remove_paths(config, index - 1, paths), index - 1)
    return Edit(insert_step(config, index, {"type": "remove", **_build_path_options(paths)}), index)


def add_remove_paths(config: Config, index: int, paths: Iterable[str]) -> Config:
    step = get_remove_step(config, index)
    assert step is not None
    return set_options(config, index, _build_path_options([*step.paths, *paths]))


def delete_remove_paths(config: Config, index: int, paths: Collection[str]) -> Config:
    """Delete `paths` from the `remove` step at `index`, and delete the step if no path remains."""
    step = get_remove_step(config, index)
    assert step is not None
    deleted_keys = {parse_path(path).keys for path in paths}
    remaining = [path for path in step.paths if parse_path(path).keys not in deleted_keys]
    return set_options(config, index, _build_path_options(remaining)) if remaining else remove_step(config, index)


def _build_path_options(paths: Iterable[str]) -> dict[str, object]:
    distinct: dict[object, str] = {}
    for path in paths:
        distinct.setdefault(parse_path_option(path, "also").keys, path)
    first, *others = distinct.values()
    return {"path": first, "also": others}
