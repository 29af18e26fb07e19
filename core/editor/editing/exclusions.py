"""Keep fields off a split's rows with a `remove` step.

A `parent_fields` list of all the other fields would do the same for the sample, but it would also drop every field
that is added to the data later.
"""

from collections.abc import Sequence

from splitwright.core.config import Config
from splitwright.core.data.paths import KeyPath
from splitwright.core.editor.editing.changes import Edit, insert_step, remove_step, set_options
from splitwright.core.editor.editing.remove_paths import (
    get_remove_step,
    remove_fields,
)
from splitwright.core.editor.editing.step_input import StepInput
from splitwright.core.editor.suggestions.copied_fields import ParentFieldSelection
from splitwright.core.editor.suggestions.field_sizes import find_oversized_fields
from splitwright.core.steps import Rows, Step


def can_exclude_field(path: KeyPath, step_input: StepInput) -> bool:
    """Return False for a field inside JSON text, which a `remove` step does not parse."""
    node = step_input.find_node(path)
    return not (node and node.parent and node.parent.in_json_text)


def exclude_field(config: Config, index: int, path: KeyPath, step_input: StepInput) -> Edit:
    """Stop the split at `index` from copying the field at `path`. The result has the split's new index."""
    step = config.steps[index]
    if isinstance(step, Rows) and (selection := ParentFieldSelection(step, step_input.tree)).is_named(path):
        return Edit(set_options(config, index, {"parent_fields": selection.list_paths_without(path)}), index)
    edited = remove_fields(config, index, [str(path)]).config
    return Edit(edited, index + len(edited.steps) - len(config.steps))


def add_automatic_exclusions(config: Config, index: int, step_input: StepInput) -> Edit:
    """Insert a `remove` step for the fields that are too large to copy to each row of the split at `index`.

    The step is optional, so a later input that lacks these fields causes no warning.
    """
    previous = get_remove_step(config, index - 1)
    removed = previous.key_paths if previous and not previous.leave_empty else ()
    paths = [str(path) for path in _find_oversized_paths(config.steps[index], step_input) if path not in removed]
    if not paths:
        return Edit(config, index)
    removal = {"type": "remove", "path": paths[0], "also": paths[1:], "optional": True}
    return Edit(insert_step(config, index, removal), index + 1)


def drop_automatic_exclusions(config: Config, index: int, step_input: StepInput) -> tuple[Config, int, StepInput]:
    """Undo `add_automatic_exclusions`, and return the config with the split's index and input.

    Any other `remove` step is the user's and stays: one that is not optional, or that names a field of normal size.
    """
    removal, original_input = get_remove_step(config, index - 1), step_input.before_removal
    if removal and removal.optional and not removal.leave_empty and original_input and index < len(config.steps):
        oversized = {path.keys for path in _find_oversized_paths(config.steps[index], original_input)}
        if all(path.keys in oversized for path in removal.key_paths):
            return remove_step(config, index - 1), index - 1, original_input
    return config, index, step_input


def _find_oversized_paths(step: Step, step_input: StepInput) -> Sequence[KeyPath]:
    """Return nothing unless `step` copies every field around its list."""
    node = step_input.find_node(step.key_path)
    if not isinstance(step, Rows) or isinstance(step.parent_fields, tuple) or node is None:
        return []
    return [field.path for field in find_oversized_fields(node) if can_exclude_field(field.path, step_input)]
