"""Edits that change what a step splits, together with the settings that are derived from the sample.

Each returns the step's new index, because a `remove` step may be inserted or deleted before it.
"""

from collections.abc import Callable, Iterable

from splitwright.core.config import Config
from splitwright.core.editor.editing.changes import Edit, insert_step, set_options
from splitwright.core.editor.editing.exclusions import add_automatic_exclusions, drop_automatic_exclusions
from splitwright.core.editor.editing.path_selection import (
    change_type,
    set_path,
    set_path_with_required_options,
    set_row_per_record,
    set_typed_path,
)
from splitwright.core.editor.editing.step_input import StepInput
from splitwright.core.editor.editing.tables import TableListSelection, find_nested_nodes
from splitwright.core.editor.editing.xml_tables import suggest_xml_table_options
from splitwright.core.editor.rules import get_rules
from splitwright.core.editor.suggestions.first_guess import guess_rows_step
from splitwright.core.editor.tree import Node
from splitwright.core.steps import AnyStep, Tables


def find_split_index(config: Config) -> int:
    """Return the index of the first step that restructures the records. The tree's paths are valid up to it."""
    return next(
        (index for index, step in enumerate(config.steps) if not get_rules(step).keeps_paths), len(config.steps)
    )


def suggest_config(config: Config, step_input: StepInput) -> Config:
    """Return `config` with its steps replaced by the first guess for the records."""
    if step_input.tree is None or not step_input.tree.types:
        return config
    guess = insert_step(config.replace(steps=()), 0, guess_rows_step(step_input.tree, step_input.source_name))
    return fit_to_sample(guess, 0, step_input).config


def select_node(
    config: Config, index: int, node: Node, step_input: StepInput, *, with_required_options: bool = False
) -> Edit:
    """Set the step's path to `node`. `with_required_options` also sets those without which records are skipped."""
    setter = set_path_with_required_options if with_required_options else set_path

    def edit(config: Config, index: int, step_input: StepInput) -> Config:
        return setter(config, index, step_input.find_node(node.path) or node, step_input)

    return _edit_split(config, index, step_input, edit)


def select_typed_path(config: Config, index: int, text: str, step_input: StepInput) -> Edit:
    """Set the step's path to `text`, which need not occur in the sample."""
    return _edit_split(
        config, index, step_input, lambda config, index, step_input: set_typed_path(config, index, text, step_input)
    )


def select_row_per_record(config: Config, index: int, step_input: StepInput) -> Edit:
    return _edit_split(config, index, step_input, lambda config, index, _: set_row_per_record(config, index))


def select_step_type(
    config: Config, index: int, type_name: str, step_input: StepInput, tried: Iterable[AnyStep] = ()
) -> Edit:
    """Convert the step to `type_name`. See `change_type` for `tried`."""

    def edit(config: Config, index: int, step_input: StepInput) -> Config:
        return change_type(config, index, type_name, step_input, tried)

    return _edit_split(config, index, step_input, edit)


def fit_to_sample(config: Config, index: int, step_input: StepInput) -> Edit:
    """Add the options and exclusions that the sample requires to a step that is new or has a new path."""
    step = config.steps[index]
    if isinstance(step, Tables) and not isinstance(step.lists, tuple):
        selection = TableListSelection(step, find_nested_nodes(item_node := step_input.find_item_node(step)))
        if config.input.format == "xml" and item_node and step.fields is None:
            config = set_options(config, index, suggest_xml_table_options(step, item_node))
        elif selection.find_mixed_lists():
            config = set_options(config, index, {"lists": selection.with_all_lists()})
    return add_automatic_exclusions(config, index, step_input)


def _edit_split(
    config: Config, index: int, step_input: StepInput, edit: Callable[[Config, int, StepInput], Config]
) -> Edit:
    """Apply `edit`, and replace the exclusions for the old path with those for the new one."""
    base, base_index, base_input = drop_automatic_exclusions(config, index, step_input)
    edited = edit(base, base_index, base_input)
    before, after = base.steps[base_index], edited.steps[base_index]
    if base is config and (before.type, before.key_path.keys) == (after.type, after.key_path.keys):
        return Edit(edited, index)  # The user may have deleted the exclusions for this path.
    return fit_to_sample(edited, base_index, base_input)
