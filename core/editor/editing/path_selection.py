"""Edits that use the sample: selecting a step's path, adding a step and changing its type."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec import UNSET, structs

from splitwright.core.config import Config, step_to_dict
from splitwright.core.data.paths import ALL_ENTRIES, KeyPath, parse_path
from splitwright.core.editor.editing.changes import StepData, insert_step, set_options
from splitwright.core.editor.editing.step_input import StepInput
from splitwright.core.editor.rules import get_rules, get_rules_class
from splitwright.core.editor.rules.base import PathSelection
from splitwright.core.editor.rules.rows import ROW_PER_RECORD_OPTIONS
from splitwright.core.editor.suggestions.first_guess import guess_list_options
from splitwright.core.editor.suggestions.split_options import (
    find_envelope_path,
    find_main_list,
    get_options_for_node,
    get_required_options,
    is_part_of_record,
)
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import walk_tree
from splitwright.core.errors import ConfigError
from splitwright.core.steps import STEP_TYPES, AnyStep, Filter, Join, Map, Messages, Remove, Rows, SplitStep, Tables
from splitwright.core.steps.base import parse_path_option
from splitwright.core.steps.options import get_options
from splitwright.core.steps.rows.spec import is_row_per_record

_MAX_VISITED_NODES = 300


def _has_source_paths(config: Config, index: int) -> bool:
    return all(get_rules(step).keeps_paths for step in config.steps[:index])


def is_valid_path_target(step: AnyStep, node: Node) -> bool:
    """Return whether `node` should be offered as the step's path."""
    if isinstance(step, SplitStep):
        return node.is_splittable or node.kind == "object"
    if isinstance(step, Remove):
        return bool(node.parent) and not node.is_wildcard
    if node.parent is None:
        return True
    if isinstance(step, Filter):
        return node.is_list and not node.in_json_text
    if isinstance(step, Map):
        return node.kind in ("records", "object") and not node.in_json_text
    return not node.parent.in_json_text


def set_path(config: Config, index: int, node: Node, step_input: StepInput) -> Config:
    """Set the step's path to `node`, and derive the mode and the names from it. Customized names are kept."""
    step = config.steps[index]
    if isinstance(step, Filter) and not is_valid_path_target(step, node):
        raise ConfigError(f"{node.path} is not a list. To test it, choose it as a condition's field.", "path")
    if isinstance(step, Map) and not is_valid_path_target(step, node):
        raise ConfigError(f"{node.path} is not an object or a list of objects, so it has no fields to map.", "path")
    if isinstance(step, SplitStep) and node.is_wildcard and node.parent and node.parent.kind == "map":
        # If the entries cannot be split further, split the keyed object itself.
        node = node if node.has_parts else node.parent
    return _apply_node(config, index, node, step_input)


def set_path_with_required_options(config: Config, index: int, node: Node, step_input: StepInput) -> Config:
    """As `set_path`, but also set the options without which records would be rejected."""
    config = set_path(config, index, node, step_input)
    if isinstance(step := config.steps[index], SplitStep) and (
        required_options := get_required_options(node.lineage[0], step)
    ):
        return set_options(config, index, required_options)
    return config


def get_implied_options(step: AnyStep, step_input: StepInput) -> dict[str, Any]:
    """Return the options that the editor derives from the step's path, as opposed to those that the user chose."""
    if is_row_per_record(step):
        return (
            get_rules(step).get_selection_options(PathSelection(KeyPath(), step_input.source_name))
            | ROW_PER_RECORD_OPTIONS
        )
    node = step_input.find_node(step.key_path)
    if node is None or not isinstance(step, SplitStep):
        return {}
    path_options = get_options_for_node(node, step.type, step_input.source_name)
    single_options = {"single_as_list": True} if node.kind == "object" else {}
    return path_options | single_options | get_required_options(node.lineage[0], type(step)(**path_options))


def _apply_node(config: Config, index: int, node: Node, step_input: StepInput) -> Config:
    step = config.steps[index]
    options = get_options_for_node(node, step.type, step_input.source_name, first_step=_has_source_paths(config, index))
    if isinstance(step, Rows) and (current_node := step_input.find_node(step.key_path)):
        # An option that still has the value guessed for the old list is guessed again. Others are the user's.
        old_guess, new_guess = guess_list_options(current_node), guess_list_options(node)
        options |= {name: new_guess[name] for name in new_guess if getattr(step, name) == old_guess[name]}
    is_new_text = options.get("mode") == "string" and step.key_path.keys != node.path.keys
    if is_new_text and node.sampled and node.delimiter:
        options |= {"delimiter": node.delimiter, "trim": node.sampled.has_padded_pieces}
    return _apply_path_options(config, index, options, step_input)


def set_row_per_record(config: Config, index: int) -> Config:
    unused = dict.fromkeys(["item_path", "zip_with", "fixed_length", "parent_fields"], UNSET)
    return set_options(config, index, unused | ROW_PER_RECORD_OPTIONS)


def set_typed_path(config: Config, index: int, text: str, step_input: StepInput) -> Config:
    """Set the step's path to `text`, which need not occur in the sample."""
    path = parse_path_option(text, "path")
    node = step_input.find_node(path)
    if node and path.marked <= node.path.marked:
        edited = _apply_node(config, index, node, step_input)
        # If each entry is one object, keep the default mode. `single_as_list` is then suggested.
        is_entry = node.is_wildcard and node.kind == "object" and isinstance(config.steps[index], SplitStep)
        return set_options(edited, index, {"mode": UNSET}) if is_entry else edited
    options = get_rules(config.steps[index]).get_selection_options(
        PathSelection(path, step_input.source_name, _has_source_paths(config, index), input_tree=step_input.tree)
    )
    return _apply_path_options(config, index, options, step_input)


def _apply_path_options(config: Config, index: int, options: dict[str, Any], step_input: StepInput) -> Config:
    """Apply `options` for a new path. Customized names are kept, and options that refer to the old path are cleared."""
    step = config.steps[index]
    current_node = step_input.find_node(step.key_path) if isinstance(step, SplitStep) else None
    envelope = find_envelope_path(current_node) if current_node else None
    current = PathSelection(step.key_path, step_input.source_name, _has_source_paths(config, index))
    customized_names = get_rules(step).get_customized_names(
        current._replace(envelope=envelope, input_tree=step_input.tree)
    )
    options = {name: value for name, value in options.items() if name not in customized_names}
    if isinstance(step, SplitStep) and parse_path(options["path"]).keys != step.key_path.keys:
        cleared = ["item_path", "zip_with", *get_rules(step).get_path_dependent_options()]
        if current_node and current_node.kind == "object":
            cleared.append("single_as_list")
        if options.get("mode", step.mode) != "string":
            cleared += ["delimiter", "trim"]
        options = {name: UNSET for name in cleared if name not in customized_names} | options
    return set_options(config, index, options)


def add_step(config: Config, index: int, type_name: str, step_input: StepInput) -> Config:
    if STEP_TYPES[type_name] is Join and index and isinstance(config.steps[index - 1], SplitStep):
        with suppress(ConfigError):
            config = set_options(config, index - 1, {"parts": True})
    return insert_step(
        config, index, _complete_step({"type": type_name}, step_input, first_step=_has_source_paths(config, index))
    )


def change_type(
    config: Config, index: int, type_name: str, step_input: StepInput, previous_steps: Iterable[AnyStep] = ()
) -> Config:
    """Convert the step at `index` to `type_name`, keeping the options that both types have.

    The other options are restored from the first of `previous_steps` that has this type and the same path.
    """
    step = config.steps[index]
    if step.type == type_name:
        return config
    previous_steps = [*previous_steps]
    if (
        STEP_TYPES[type_name] is Tables
        and isinstance(step, SplitStep)
        and _has_outer_table_root(step.key_path, step_input)
    ):
        return insert_step(
            config, index, _build_tables_step(step, type_name, step_input, previous_steps), replacing=True
        )
    if isinstance(step, Tables):
        step = _find_previous_inner_split(step.key_path, step_input, previous_steps) or step
    if STEP_TYPES[type_name] is Messages and _takes_record_as_item(step):  # Each message would be its record.
        step = _select_message_field(step, step_input.tree)
    elif isinstance(config.steps[index], Messages):
        previous = next((previous for previous in previous_steps if not isinstance(previous, Messages)), step)
        if _takes_record_as_item(previous):
            guess = _select_message_field(previous, step_input.tree)
            step = previous if guess.key_path.keys == step.key_path.keys else step
    options = get_options(STEP_TYPES[type_name])
    shared = {
        name for name, own in get_options(type(step)).items() if name in options and options[name].kind == own.kind
    }
    changed = {name: value for name, value in step_to_dict(step).items() if name in shared} | {"type": type_name}
    if isinstance(step, SplitStep) and "mode" in options:
        changed |= {"path": step.path, "mode": step.mode}
        for previous in previous_steps:
            if isinstance(previous, SplitStep) and (previous.type, previous.key_path.keys) == (
                type_name,
                step.key_path.keys,
            ):
                own = {name: value for name, value in step_to_dict(previous).items() if name not in shared}
                return insert_step(config, index, changed | own | {"path": previous.path}, replacing=True)
    for previous in previous_steps:
        if previous.key_paths[1:] and (previous.type, previous.key_path.keys) == (type_name, step.key_path.keys):
            return insert_step(config, index, step_to_dict(previous), replacing=True)
    return insert_step(
        config, index, _complete_step(changed, step_input, first_step=_has_source_paths(config, index)), replacing=True
    )


def _takes_record_as_item(step: AnyStep) -> bool:
    return isinstance(step, SplitStep) and not step.key_path and (step.single_as_list or isinstance(step, Tables))


def _select_message_field(step: AnyStep, tree: Node | None) -> AnyStep:
    """Return `step` with the path of what a `messages` step most probably splits, if each record is one object.

    That is the main list, or else the outermost other value with parts, or else the first object, or else the record.
    """
    if tree is None or tree.kind not in ("object", "map"):
        return step
    nodes = (node for node, _ in islice(walk_tree(tree, is_selected=lambda *_: False), _MAX_VISITED_NODES))
    node = (
        find_main_list(tree)
        or next((node for node in nodes if node.parent and node.has_parts and not node.is_under_data_key), None)
        or next((field for field in tree.fields if field.kind == "object" and field.keys), tree)
    )
    options: dict[str, Any] = get_options_for_node(node, "messages") | {"single_as_list": False}
    if node.kind == "text" and node.sampled and node.delimiter:
        options |= {"delimiter": node.delimiter, "trim": node.sampled.has_padded_pieces}
    return structs.replace(step, **options | get_required_options(tree, Messages(**options)))


def _find_table_root(path: KeyPath, step_input: StepInput) -> KeyPath:
    """Return the path at which a `tables` step must start to include the parents of the list at `path`.

    That is the first list or keyed object on the path: `orders` for `orders[].lines`. Without one, it is the envelope
    or the record that the list belongs to.
    """
    # A keyed object whose values are lists has no fields of its own to keep.
    wildcard_indices = [
        index for index, key in enumerate(path.keys[:-1]) if key == ALL_ENTRIES and index not in path.marked
    ]
    unnest_depths = [*wildcard_indices, *(list_index + 1 for list_index in path.marked)]
    start = path.get_prefix(min(unnest_depths, default=len(path.keys)))
    node = step_input.find_node(start)
    if node is None or not node.parent:
        return start
    if is_part_of_record(node) and not node.in_json_text:
        return find_envelope_path(node)
    return start if unnest_depths else find_envelope_path(node) or start


def _has_outer_table_root(path: KeyPath, step_input: StepInput) -> bool:
    return _find_table_root(path, step_input).keys != path.keys


def _find_previous_inner_split(
    table_root: KeyPath, step_input: StepInput, previous_steps: Iterable[AnyStep]
) -> AnyStep | None:
    """Return the previous step that split a list inside `table_root`, if any."""
    for previous in previous_steps:
        is_inside = (
            isinstance(previous, SplitStep)
            and not isinstance(previous, Tables)
            and previous.key_path.keys != table_root.keys
        )
        if is_inside and _find_table_root(previous.key_path, step_input).keys == table_root.keys:
            return previous
    return None


def _build_tables_step(
    step: SplitStep, type_name: str, step_input: StepInput, previous_steps: Iterable[AnyStep]
) -> StepData:
    """Return a `tables` step that starts at the table root of the path of `step`, since it copies no parent fields."""
    path = _find_table_root(step.key_path, step_input)
    for previous in previous_steps:
        if previous.type == type_name and previous.key_path.keys in (path.keys, step.key_path.keys):
            return step_to_dict(previous)
    step_data = {"type": type_name, "path": str(path), "parse_json_text": step.parse_json_text}
    return _complete_step(step_data, step_input, first_step=True)


def _complete_step(step: StepData, step_input: StepInput, *, first_step: bool) -> StepData:
    """Return `step` with its initial options, and with a guessed path if it needs one."""
    step_type = STEP_TYPES[step["type"]]
    step = get_rules_class(step_type).get_initial_options(step_input.columns) | step
    path_option = get_options(step_type).get("path")
    if path_option is None or not (path_option.required or issubclass(step_type, SplitStep)):
        return step
    path = parse_path(step.get("path", ""))
    if "path" not in step or (path_option.required and not path):
        path = _guess_path(step_input.tree, needs_key=path_option.required)
        path = _find_table_root(path, step_input) if step_type is Tables else path
    if node := step_input.find_node(path):
        path_options = get_options_for_node(node, step["type"], step_input.source_name, first_step=first_step)
    else:
        path_options = get_rules_class(step_type).get_selection_options(
            PathSelection(path, step_input.source_name, first_step=first_step)
        )
    if step_type is Rows and node and node.kind == "object" and not path and "path" not in step:
        path_options |= ROW_PER_RECORD_OPTIONS  # There is no list to split, and the record's keys are not data.
    return path_options | step | {"path": path_options["path"]}


def _guess_path(tree: Node | None, *, needs_key: bool) -> KeyPath:
    node = tree and find_main_list(tree)
    if node and (node.path.last_key or not needs_key):
        return node.path
    if not needs_key:
        return KeyPath()
    return tree.fields[-1].path if tree and tree.fields else KeyPath(("items",))
