"""Edits options and steps, and repairs the other options that an edit makes invalid."""

from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import UNSET

from splitwright.core.config import Config, parse_config, step_to_dict
from splitwright.core.data.paths import is_within, parse_path
from splitwright.core.editor.rules import get_rules
from splitwright.core.editor.tree import Node
from splitwright.core.engine.report import Column
from splitwright.core.errors import ConfigError, PathError
from splitwright.core.naming import make_unique_name
from splitwright.core.steps import STEP_TYPES, Step
from splitwright.core.steps.options import get_options

StepData = dict[str, Any]
"""A step as JSON data, as in a config file."""


class Edit(NamedTuple):
    config: Config
    step_index: int
    """The index of the added or changed step, which the window then selects."""


def set_options(
    config: Config,
    index: int,
    changes: Mapping[str, object],
    columns: Sequence[Column] = (),
    input_tree: Node | None = None,
) -> Config:
    """Set options of the step at `index`. UNSET restores a default, and conflicting options are repaired.

    If the change renames output columns, the references in later steps are updated. `columns` are the step's current
    columns, whose origins show which of them a newly enabled prefix applies to. `input_tree` is the structure of
    the step's input, which shows the columns that a new separator renames.
    """
    steps = _serialize_steps(config)
    original: Step = config.steps[index]
    rules = get_rules(original, input_tree)
    options = {**steps[index], **rules.get_dependent_changes(changes), **changes}
    steps[index] = {name: value for name, value in options.items() if value is not UNSET}
    changed = _repair_config(config, steps, {(index, name) for name in changes})
    if "path" in changes or index + 1 == len(steps):
        return changed

    def rename_after_edit(name: str) -> str:
        origin = next((column.origin for column in columns if is_within(name, column.name)), "")
        return rules.get_column_after_edit(changed.steps[index], name, origin)

    steps = _serialize_steps(changed)
    rename: Callable[[str], str] = rename_after_edit
    for later_index, step in enumerate(changed.steps[index + 1 :], index + 1):
        steps[later_index] |= get_rules(step).get_options_after_rename(partial(_rename_reference, rename))
        rename = partial(get_rules(step).get_column_after_rename, rename)
    return _repair_config(changed, steps)


def _rename_reference(rename: Callable[[str], str], reference: str) -> str:
    """Apply `rename` to a column reference, keeping any quotes: `["a.b"]` may become `["a_b"]`."""
    with suppress(PathError):
        path = parse_path(reference, allows_indices=True)
        if reference.startswith('["') and isinstance(column := path.keys[0], str):
            return reference if rename(column) == column else str(path.replace_segments(0, 1, rename(column)))
    return rename(reference)


def insert_step(config: Config, index: int, step: StepData, *, replacing: bool = False) -> Config:
    steps = _serialize_steps(config)
    if replacing and (description := steps.pop(index).get("description")):
        step = step | {"description": description}
    steps.insert(index, dict(step))
    return _repair_config(config, steps)


def remove_step(config: Config, index: int) -> Config:
    steps = _serialize_steps(config)
    del steps[index]
    return _repair_config(config, steps)


def move_step(config: Config, index: int, target_index: int) -> Config:
    steps = _serialize_steps(config)
    steps.insert(target_index, steps.pop(index))
    return _repair_config(config, steps)


def get_disabled_reason(config: Config, index: int, name: str) -> str | None:
    """Return why the option `name` is unavailable, or None. An earlier step can also disable a boolean option."""
    step = config.steps[index]
    option = get_options(type(step))[name]
    if (reason := option.get_disabled_reason(step)) or not index or option.get_value(step) is not False:
        return reason
    try:
        set_options(config, index, {name: True})
    except ConfigError as error:
        return error.problem
    return None


def set_source_files(
    config: Config, *, sample: Path | None = None, schema: Path | None = None, pointer: str = ""
) -> Config:
    """Set the config's `sample` and `schema`. The paths are relative to its file, if it has one."""
    sample_name, schema_name = (str(file.absolute()) if file else None for file in (sample, schema))
    relocated = Config(config.steps, sample=sample_name, schema=schema_name)
    if config.file:
        relocated = relocated.relocate(config.file)
    if schema:
        config = config.replace(schema=f"{relocated.schema}{pointer}")
    return config.replace(sample=relocated.sample) if sample else config


def _serialize_steps(config: Config) -> list[StepData]:
    return [step_to_dict(step) for step in config.steps]


def _repair_config(config: Config, steps: list[StepData], explicit_options: Container[tuple[int, str]] = ()) -> Config:
    """Parse `steps`, repairing each invalid option. An error in one of `explicit_options` is raised instead."""
    while True:
        try:
            return config.replace(steps=parse_config({"version": 1, "steps": steps}).steps)
        except ConfigError as error:
            if error.step is None or error.option is None or (error.step - 1, error.option) in explicit_options:
                raise
            if not _repair_option(steps, error.step - 1, error.option):
                raise


def _repair_option(steps: list[StepData], index: int, name: str) -> bool:
    """Rename or reset the invalid option `name` in `steps[index]`. Return False if it cannot be repaired."""
    step = steps[index]
    option = get_options(STEP_TYPES[step["type"]]).get(name)
    if option is None or option.required:
        return False
    if option.kind == "path":
        if step.get(name, "").strip("$.[*] "):
            return False
        step[name] = "value"  # A step with `parts` puts an item that is not an object under this key.
    elif option.kind == "added name" and not (name == "wrap" and step.get("zip_with")):
        step[name] = _increment_name(step.get(name, option.default))
    elif name in step:
        del step[name]
    else:
        return False
    return True


def _increment_name(name: str) -> str:
    """`key` → `key_2` → `key_3`."""
    stem, _, number = name.rpartition("_")
    return f"{stem}_{int(number) + 1}" if stem and number.isdecimal() else make_unique_name(name, {name})


def make_names_explicit(config: Config) -> Config:
    """Return an equivalent config in which the derived names are explicit options."""
    return config.replace(steps=tuple(get_rules(step).make_names_explicit() for step in config.steps))
