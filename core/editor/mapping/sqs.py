"""The preset that builds requests for SQS's SendMessageBatch."""

from msgspec import UNSET
from msgspec.structs import replace

from splitwright.core.config import Config
from splitwright.core.data.constants import to_json_data
from splitwright.core.editor.editing.changes import Edit, get_disabled_reason, insert_step, set_options
from splitwright.core.editor.editing.new_steps import StepInputGetter
from splitwright.core.editor.editing.path_selection import change_type
from splitwright.core.editor.editing.splits import suggest_config
from splitwright.core.editor.rules import get_rules
from splitwright.core.editor.suggestions.copied_fields import ParentFieldSelection
from splitwright.core.steps import Batch, Map, Messages, Payloads, Rows, Step
from splitwright.core.steps.map.spec import WHOLE_RECORD, MapField, walk_fields
from splitwright.core.steps.options import get_options
from splitwright.core.steps.split import as_split

ENVELOPE, BODY = "Entries", "MessageBody"
BATCH = {"batch_size": 10, "max_bytes": 1 << 20, "wrap": ENVELOPE}
BODY_PATTERN = r"[\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]+"
"""SQS accepts a body of one or more of the characters that XML allows."""
_ITEM_KEY = "item"


def can_set_up(step_type: type[Step]) -> bool:
    """Return whether a step of this type can group entries into requests."""
    return issubclass(step_type, Batch)


def unwrap_previous_payloads(config: Config, index: int) -> Config:
    """Enable `unwrap_single` on the step before `index` if possible, so that a batch has items and not lists of one."""
    previous = config.steps[index - 1] if index else None
    if (
        previous
        and "unwrap_single" in get_options(type(previous))
        and not get_disabled_reason(config, index - 1, "unwrap_single")
    ):
        return set_options(config, index - 1, {"unwrap_single": True})
    return config


def _is_after_first_guess(config: Config, index: int, get_step_input: StepInputGetter) -> bool:
    """Return whether the step before `index` is the unmodified first guess, which the preset may replace."""
    if not (index and isinstance(previous := config.steps[index - 1], Rows)):
        return False
    step_input = get_step_input(index - 1)
    if step_input.tree is None or not step_input.tree.types:
        return False
    return (
        get_rules(suggest_config(Config((previous,)), step_input).steps[-1]).make_names_explicit()
        == get_rules(previous).make_names_explicit()
    )


def describe_bodies(config: Config, index: int, get_step_input: StepInputGetter) -> str:
    """Describe the message bodies that the preset would build at `index`."""
    if not (_is_after_first_guess(config, index, get_step_input) and (guess := as_split(config.steps[index - 1]))):
        return "each record as a body"
    has_parent_fields = bool(ParentFieldSelection(guess, get_step_input(index - 1).tree).fields)
    return "each item as a body, without its parent's fields" if has_parent_fields else "each item as a body"


def apply_preset(config: Config, index: int, get_step_input: StepInputGetter) -> Edit:
    """Set SQS's limits on the `batch` step at `index`, and make a map before it build or check the entries."""
    config = set_options(config, index, BATCH)
    if BODY in get_step_input(index).columns:
        return _check_existing_bodies(config, index)
    if _is_after_first_guess(config, index, get_step_input):
        config = change_type(config, index - 1, "payloads", get_step_input(index - 1))
    config = _output_each_item(config, index)
    fields = (MapField(to="Id", source="id"), MapField(WHOLE_RECORD, BODY, type="text", required=True))
    config = insert_step(
        unwrap_previous_payloads(config, index), index, {"type": "map", "fields": to_json_data(fields)}
    )
    return Edit(complete_entry_map(config, index), index + 1)


def _output_each_item(config: Config, index: int) -> Config:
    """Make the last split before `index` give one output for each item, and none for an empty list."""
    for split_index, step in reversed([*enumerate(config.steps[:index])]):
        if isinstance(step, Payloads) and step.max_batch_size != 1:
            return set_options(config, split_index, {"batch_size": 1, "max_bytes": UNSET})
        if isinstance(step, Rows | Messages) and not step.adds_parts:
            return set_options(config, split_index, {"on_empty": "drop"})
        if step.changes_cardinality:
            break
    return config


def _check_existing_bodies(config: Config, index: int) -> Edit:
    """Set BODY_PATTERN in the map that writes the bodies before the batch step at `index`, or in a new one."""
    previous = config.steps[index - 1] if index else None
    if not (isinstance(previous, Map) and any(entry.name == BODY for entry in previous.fields)):
        config = insert_step(config, index, {"type": "map", "fields": [{"from": BODY}], "keep_others": True})
        index += 1
    return Edit(complete_entry_map(config, index - 1), index)


def complete_entry_map(config: Config, index: int) -> Config:
    """Make the map at `index` reject the bodies that SQS forbids, and send an item that is an array as one body."""
    step = config.steps[index]
    assert isinstance(step, Map)
    body_path = WHOLE_RECORD
    # If another entry reads a field, the items are objects, and wrapping them would move that field.
    sources = [(entry.name, entry.column) for entry in walk_fields(step.fields) if entry.column is not None]
    if sources == [(BODY, WHOLE_RECORD)]:
        config, body_path = _wrap_previous_outputs(config, index)

    def complete_body(entry: MapField) -> MapField:
        column = body_path if entry.column == WHOLE_RECORD else entry.column
        return replace(entry, column=column, pattern=entry.pattern or BODY_PATTERN)

    fields = [complete_body(entry) if entry.name == BODY else entry for entry in step.fields]
    return set_options(config, index, {"fields": to_json_data(fields)})


def _wrap_previous_outputs(config: Config, index: int) -> tuple[Config, str]:
    """Set `wrap` on the step before `index` if it can output arrays, which `map` would map element by element.

    Returns the config and the path of the message body in that step's outputs.
    """
    previous = config.steps[index - 1] if index else None
    if previous is None or "wrap" not in get_options(type(previous)) or previous.envelope_key:
        return config, WHOLE_RECORD
    if previous.get_added_fields() and not previous.outputs_batches:  # An item with added fields is always an object.
        return config, WHOLE_RECORD
    wrapped = set_options(config, index - 1, {"wrap": _ITEM_KEY})
    # `wrap` moves parent fields from the items to the wrapper, which must then be part of the body.
    has_parent_fields = wrapped.steps[index - 1].get_added_fields() != previous.get_added_fields()
    return wrapped, WHOLE_RECORD if has_parent_fields else _ITEM_KEY


def find_batch_index(config: Config) -> int:
    """Return the index of the final `batch` step, or the index for appending one."""
    return len(config.steps) - 1 if can_set_up(type(config.steps[-1])) else len(config.steps)


def add_request_steps(config: Config, get_step_input: StepInputGetter) -> Edit:
    if (index := find_batch_index(config)) == len(config.steps):
        config = insert_step(config, index, {"type": "batch"})
    return apply_preset(config, index, get_step_input)
