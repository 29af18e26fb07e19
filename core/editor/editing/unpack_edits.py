"""Inserts `unpack` steps before a split, and adapts the split to the unpacked value."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from splitwright.core.config import Config
from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.editor.editing.changes import Edit, insert_step, set_options
from splitwright.core.editor.editing.exclusions import add_automatic_exclusions, exclude_field
from splitwright.core.editor.editing.path_selection import set_path
from splitwright.core.editor.editing.step_input import StepInput
from splitwright.core.editor.fields import format_relative_path, read_step_input
from splitwright.core.editor.preview import run_preview
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.suggestions.field_sizes import has_object_keyed_by_id
from splitwright.core.editor.suggestions.first_guess import make_rows_step
from splitwright.core.editor.suggestions.packed_values import PackedValue, is_content_key
from splitwright.core.editor.suggestions.split_options import find_main_list, get_unprefixed_names
from splitwright.core.editor.tree import Node, build_tree
from splitwright.core.editor.tree_search import find_node
from splitwright.core.errors import ConfigError
from splitwright.core.steps import Remove, Rows, SplitStep, Step
from splitwright.core.steps.split import as_split

_PACKING_DESCRIPTIONS = {
    "json": "JSON in text",
    "jsonl": "JSON Lines in text",
    "text": "text",
    "pairs": "pairs of key and value",
    "columns": "cells without their names",
    "tree": "a tree of nested nodes",
    "dynamodb": "DynamoDB values",
    "otlp": "OpenTelemetry values",
}
_MAX_SUGGESTIONS = 5
_STREAM_KEYS = ("Keys", "NewImage", "OldImage")
"""A DynamoDB event has its new and old images only for some changes."""


class UnpackSuggestion(NamedTuple):
    reason: str
    """Describes the packed value, and every field that the edit drops."""
    label: str
    config: Config
    split_index: int
    """The index of the split in `config`."""


def suggest_unpack_edits(
    config: Config,
    index: int,
    step_input: StepInput,
    records: Sequence[bytes],
    packed_values: Sequence[PackedValue],
    *,
    is_guessed: bool,
    excluded: Collection[KeyPath] = (),
) -> Iterator[UnpackSuggestion]:
    """Yield an edit for each packed value that affects the split at `index`, unless it adds rejects or breaks a step.

    If `is_guessed`, the split is guessed again. The fields in `excluded` are already absent from the preview, so a
    suggestion does not report them as dropped.
    """
    step = as_split(config.steps[index])
    if (
        step is None
        or step.item_path
        or any(later_step.get_referenced_names() for later_step in config.steps[index + 1 :])
    ):
        return
    groups = _group_by_suggestion(
        [packed_value for packed_value in packed_values if _affects_split(packed_value, step)], config.steps[:index]
    )[:_MAX_SUGGESTIONS]
    if not groups:
        return
    data = b"\n".join(records)
    skipped_count = run_preview(Config(config.steps[index:]), data, limit=0).report.skipped
    nodes = [group[0].node for group in groups]
    for group in groups:
        try:
            edited = insert_unpack_steps(config, index, group, step_input, records, is_guessed=is_guessed)
        except ConfigError:
            continue
        report = run_preview(Config(edited.steps[index:]), data, limit=0).report
        if report.skipped <= skipped_count and report.outputs:
            first, split_index = group[0], index + len(edited.steps) - len(config.steps)
            name = _format_node_name(first.node, nodes, min_key_count=1)
            reason = " ".join(
                [
                    _describe_packing(group, _format_node_name(first.node, nodes, min_key_count=2)),
                    *_describe_losses(first, step, edited.steps[index : split_index + 1], excluded),
                ]
            )
            label = f"Unpack {name}" if name and not group[1:] else "Unpack them"
            yield UnpackSuggestion(reason, first.special_label or label, edited, split_index)


def _group_by_suggestion(
    packed_values: Sequence[PackedValue], earlier_steps: Sequence[Step]
) -> list[list[PackedValue]]:
    """Return the values that each suggestion unpacks. All DynamoDB values share one, and so do the lists of a row."""
    dynamodb_values = [packed_value for packed_value in packed_values if packed_value.packing == "dynamodb"]
    groups: dict[Node, list[PackedValue]] = {}
    for packed_value in packed_values:
        if packed_value not in dynamodb_values and not packed_value.is_metadata:
            groups.setdefault(packed_value.enclosing_rows or packed_value.node, []).append(packed_value)
    others = [*groups.values()]
    return [_add_absent_images(dynamodb_values, earlier_steps), *others] if dynamodb_values else others


def _add_absent_images(dynamodb_values: list[PackedValue], earlier_steps: Sequence[Step]) -> list[PackedValue]:
    """Add the DynamoDB stream images that the sample lacks, since other events may have them."""
    stream = next(
        (packed_value.node.parent for packed_value in dynamodb_values if packed_value.node.key in _STREAM_KEYS), None
    )
    if stream is None:
        return dynamodb_values
    unpacked_keys = {step.key_path.keys for step in earlier_steps}
    images = (stream.get_child(key) or Node(key, stream, None, None) for key in _STREAM_KEYS)
    absent = [node for node in images if not node.keys and node.path.keys not in unpacked_keys]
    return sorted(
        [*dynamodb_values, *(PackedValue(node, "dynamodb", {}) for node in absent)],
        key=lambda packed_value: packed_value.node.key,
    )


def _format_node_name(node: Node, nodes: Sequence[Node], min_key_count: int) -> str:
    """Join the fewest last keys of the path of `node` that distinguish it from the other `nodes`."""
    keys, other_keys = node.path.names, [other.path.names for other in nodes if other is not node]
    suffixes = (keys[-count:] for count in range(min_key_count, len(keys)))
    unique_suffixes = (suffix for suffix in suffixes if all(other[-len(suffix) :] != suffix for other in other_keys))
    return ".".join(next(unique_suffixes, keys))


def _describe_packing(group: Sequence[PackedValue], name: str) -> str:
    first = group[0]
    if group[1:]:
        *others, last = (packed_value.node.key for packed_value in group)
        return f"{', '.join(others)} and {last} hold {_PACKING_DESCRIPTIONS[first.packing]}."
    detail = ", in base64" if first.details.get("base64") else ""
    if names_from := first.details.get("names_from"):
        detail += f", which are in {parse_path(names_from).keys[0]}"
    return f"{name or 'The record'} holds {_PACKING_DESCRIPTIONS[first.packing]}{detail}."


def _affects_split(packed_value: PackedValue, step: SplitStep) -> bool:
    if packed_value.packing == "text" and not is_content_key(packed_value.node.key):
        return False
    keys, split_keys = packed_value.node.path.keys, step.key_path.keys
    if packed_value.packing == "json" and step.parse_json_text and split_keys[: len(keys)] == keys:
        return False
    if keys == split_keys and (packed_value.packing == "pairs" or step.mode == "string"):
        return False  # The user is deliberately splitting the packed form.
    if packed_value.packing == "tree":
        return split_keys[: len(keys)] == keys
    return keys[: len(split_keys)] == split_keys or packed_value.packing in ("otlp", "columns")


def insert_unpack_steps(
    config: Config,
    index: int,
    group: Sequence[PackedValue],
    step_input: StepInput,
    records: Sequence[bytes],
    *,
    is_guessed: bool,
) -> Config:
    """Insert an `unpack` step at `index` for each value in `group`, and adapt the split that follows."""
    for position, packed_value in enumerate(group, index):
        optional = {"optional": True} if packed_value.packing == "dynamodb" and packed_value.node.parent else {}
        config = insert_step(config, position, packed_value.step | optional)
    split_index = index + len(group)
    unpacked_records, _ = read_step_input(
        Config(config.steps[index:split_index]), len(group), b"\n".join(records), len(records) or 1
    )
    tree = build_tree(Sample(unpacked_records))
    if split_index == len(config.steps) or (step := as_split(config.steps[split_index])) is None:
        return config
    current_node = find_node(tree, step.key_path)
    node = _find_list_to_split(group[0], tree, is_guessed=is_guessed)
    if any(later_step.get_referenced_names() for later_step in config.steps[split_index + 1 :]):
        node = None
    step_input = step_input._replace(tree=tree)
    if node and is_guessed and isinstance(step, Rows):
        config = insert_step(config, split_index, make_rows_step(node, step_input.source_name), replacing=True)
    elif node and node is not current_node:
        config = set_path(config, split_index, node, step_input)
    elif current_node and (changes := _get_option_changes(step, current_node)):
        config = set_options(config, split_index, changes)
    if node and group[0].packing == "columns":
        config, split_index = _adapt_rows_to_named_cells(
            config, split_index, group, node, step_input, is_guessed=is_guessed
        )
    return add_automatic_exclusions(config, split_index, step_input).config


def _adapt_rows_to_named_cells(
    config: Config, index: int, group: Sequence[PackedValue], node: Node, step_input: StepInput, *, is_guessed: bool
) -> Edit:
    """Adapt a `rows` step to cells that were unpacked as columns: omit the item prefix and the list of names."""
    step = config.steps[index]
    if not isinstance(step, Rows):
        return Edit(config, index)
    for names_from in filter(None, (cells.details.get("names_from") for cells in group)):
        if node.parent and (names := node.parent.get_child(parse_path(names_from).keys[0])):
            config, index = exclude_field(config, index, names.path, step_input)
    if is_guessed and group[0].enclosing_rows and node.keys == (group[0].node.key,):
        config = set_options(config, index, {"item_path": format_relative_path(node, node.fields[0])})
    if is_guessed and not get_unprefixed_names(node, step) & {*node.keys}:
        config = set_options(config, index, {"item_prefix": None})
    return Edit(config, index)


def _get_option_changes(step: SplitStep, node: Node) -> dict[str, object]:
    """Return the option changes that adapt `step` to the unpacked items at `node`."""
    changes: dict[str, object] = {}
    if isinstance(step, Rows) and node.is_list and node.holds:
        changes["holds"] = node.holds
    if isinstance(step, Rows) and has_object_keyed_by_id(node):
        changes["flatten_nested"] = False
    return changes


def _find_list_to_split(packed_value: PackedValue, tree: Node, *, is_guessed: bool) -> Node | None:
    """Return the list to split after unpacking, or None to keep the current one."""
    unpacked_node = find_node(tree, packed_value.node.path)
    if (
        unpacked_node
        and unpacked_node.kind == "records"
        and packed_value.packing in ("columns", "jsonl", "json", "tree")
    ):
        return unpacked_node
    if rows := packed_value.enclosing_rows:
        return find_node(tree, rows.path)
    main_list = find_main_list(tree)
    if main_list is None or unpacked_node is None or packed_value.packing in ("pairs", "dynamodb"):
        return None
    is_outside_lists = not packed_value.node.path.marked and packed_value.packing != "otlp"
    return main_list if unpacked_node in main_list.lineage and (is_guessed or is_outside_lists) else None


def _describe_losses(
    packed_value: PackedValue, old_split: SplitStep, steps: Sequence[Step], excluded: Collection[KeyPath]
) -> list[str]:
    """Describe what the edit drops. `steps` has the inserted steps, and then the split."""
    new_split = steps[-1]
    removed = [path for step in steps if isinstance(step, Remove) for path in step.key_paths]
    dropped_keys = [path.last_key for path in removed if path not in excluded]
    if packed_value.packing == "pairs":
        dropped_keys += [
            key
            for key in packed_value.node.keys
            if key not in (packed_value.details["key"], packed_value.details["value"])
        ]
    sentences = ["The keys become lower case."] if packed_value.details.get("lowercase") else []
    if (
        isinstance(new_split, Rows)
        and new_split.on_empty == "drop"
        and new_split.key_path.keys != old_split.key_path.keys
    ):
        sentences.append(f"An empty {new_split.key_path.last_key or 'list'} gives no row.")
    noun = "fields" if dropped_keys[1:] else "field"
    return [f"Unpacking leaves out the {noun} {', '.join(dropped_keys)}.", *sentences] if dropped_keys else sentences
