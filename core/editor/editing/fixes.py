"""One-click fixes, and checks that a fix neither drops data silently nor breaks a later step."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from splitwright.core.config import Config, step_to_dict
from splitwright.core.data.paths import parse_path
from splitwright.core.editor.editing.changes import set_options
from splitwright.core.editor.editing.path_selection import is_valid_path_target
from splitwright.core.editor.editing.splits import select_node
from splitwright.core.editor.editing.step_input import StepInput
from splitwright.core.editor.rules import get_rules
from splitwright.core.editor.suggestions.copied_fields import ParentFieldSelection
from splitwright.core.editor.suggestions.split_options import get_unprefixed_names
from splitwright.core.editor.tree import Node
from splitwright.core.engine.report import MissingPath
from splitwright.core.errors import ConfigError
from splitwright.core.naming import make_unique_name
from splitwright.core.steps import AnyStep, Join, Rows, SplitStep, Tables
from splitwright.core.steps.options import get_options

_REFERENCE_KEYS = ("from", "field", "fields", "path")


class ConfigFix(NamedTuple):
    label: str
    config: Config
    step_index: int
    """The index of the fixed step in `config`."""


def suggest_path_fix(config: Config, index: int, node: Node | None, step_input: StepInput) -> ConfigFix | None:
    """Return the fix that replaces a path that matched no record with `node`, if the step can use that node."""
    step = config.steps[index]
    if not (node and node.path and step_input.tree and get_rules(step).has_path):
        return None
    keys = node.path.keys
    if keys == step.key_path.keys or not _can_use_path(step, node):
        return None
    try:
        config, index = select_node(config, index, node, step_input, with_required_options=True)
        edited_step = config.steps[index]
        if isinstance(edited_step, Rows) and (name := edited_step.resolve_names().value) in (
            used_names := get_unprefixed_names(node, edited_step)
        ):
            config = set_options(config, index, {"value_column": make_unique_name(name, used_names)})
    except ConfigError:
        return None
    return ConfigFix(
        f"Use {node.path}" if isinstance(step, SplitStep) else f"{step.type.capitalize()} {node.path} instead",
        config,
        index,
    )


def _can_use_path(step: AnyStep, node: Node) -> bool:
    if not isinstance(step, SplitStep):
        is_ancestor = step.key_path.keys[: len(node.path.keys)] == node.path.keys
        return is_valid_path_target(step, node) and not is_ancestor
    return node.has_parts or (node.kind, step.mode) in (("text", "string"), ("object", "object"))


def suggest_name_fix(config: Config, index: int, missing: Sequence[MissingPath]) -> ConfigFix | None:
    """Return the fix that replaces each `missing` field with the most similar existing one, if there is any."""
    fixable = [field for field in missing if field.nearest]
    step_data = step_to_dict(config.steps[index])
    changes = {
        option: _replace_references(
            step_data.get(option), {field.name: field.nearest for field in fixable if field.option == option}
        )
        for option in {field.option for field in fixable} & step_data.keys()
    }
    try:
        fixed = set_options(config, index, changes)
    except ConfigError:
        return None
    if fixed == config:
        return None
    return ConfigFix("Use these names" if fixable[1:] else f"Use {fixable[0].nearest}", fixed, index)


def _replace_references(value: object, names: Mapping[str, str | None]) -> object:
    """Replace the field references in an option's JSON according to `names`. Output names and constants stay."""
    if isinstance(value, list | tuple):
        return [_replace_references(child, names) for child in value]
    if isinstance(value, dict):
        return {
            key: _replace_references(child, names) if key in _REFERENCE_KEYS else child for key, child in value.items()
        }
    return names.get(value, value) if isinstance(value, str) else value


def find_fields_outside_tables(step: AnyStep, step_input: StepInput) -> list[Node]:
    """Return the fields outside a `tables` step's path that appear in none of its tables."""
    if not (isinstance(step, Tables) and step_input.find_node(step.key_path)):
        return []
    copied = [parse_path(path, allows_indices=True).keys for path, _ in step.get_parent_fields()]
    parent_nodes = ParentFieldSelection(step, step_input.tree).fields
    return [node for node in parent_nodes if not any(keys[: len(node.path.keys)] == node.path.keys for keys in copied)]


def find_dependent_step(config: Config, index: int, changes: Iterable[str]) -> int | None:
    """Return the index of the first later step that could break if the options in `changes` were changed."""
    renames = any(
        option.renames for option in get_options(type(config.steps[index])).values() if option.name in changes
    )
    for later_index, step in enumerate(config.steps[index + 1 :], index + 1):
        if (renames and step.get_referenced_names()) or ("parts" in changes and isinstance(step, Join)):
            return later_index
    return None


def find_step_reading_field(config: Config, index: int, path: str) -> int | None:
    """Return the index of the first step after `index` that may read the field at `path`, under any prefix."""
    key = parse_path(path).keys[-1]
    for position, step in enumerate(config.steps[index + 1 :], index + 1):
        if any(f".{key}." in f".{name}." for name in step.get_referenced_names()):
            return position
    return None


def get_cleared_option_labels(before: AnyStep, after: AnyStep) -> list[str]:
    """Return the labels of the options that are set in `before` but not in `after`."""
    options = get_options(type(before)).values()
    return [option.label for option in options if option.is_set(before) and not option.is_set(after)]
