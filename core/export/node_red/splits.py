"""Translate the `payloads` and `messages` steps into Node-RED nodes."""

from splitwright.core.data.paths import parse_path
from splitwright.core.export.node_red.change_rules import (
    ADDED_FIELDS,
    ENVELOPE,
    ORIGINAL,
    ChangeRule,
    clone_property,
    copy_property,
    delete_property,
    format_property,
    replace_with_field,
    set_constant,
    set_expression,
    trim_property,
    wrap_in_list,
)
from splitwright.core.export.node_red.flow import Flow, needs_binary_delimiter
from splitwright.core.steps import Messages, Payloads, SplitStep

PARTS_NOTE = "Node-RED keeps a part's place in msg.parts, not in _parts, so only its own join node can undo its split."
_EMPTY_LIST_NOTE = "Node-RED drops a message whose list is empty, null or missing, where this config keeps it."
_EMPTY_TEXT_NOTE = "Node-RED makes one empty part of empty text."
_UTF16_NOTE = "Node-RED measures text in UTF-16 units, so it can cut an emoji in two."
_OVERWRITE_NOTE = "In Node-RED an added field overwrites a field of the same name."
_PAYLOAD_AS_OBJECT = '$type(payload) = "object" ? payload : {"value": payload}'


def add_payloads(flow: Flow, step: Payloads) -> None:
    batch_size = step.max_batch_size
    _split_batches(flow, step)
    _split_outer_lists(flow, step)
    parent_object = ENVELOPE if step.wrap else ADDED_FIELDS
    for path, name in step.get_parent_fields():
        source = format_property("payload", parse_path(path, allows_indices=True).keys, "parent_fields")
        flow.add_rules(copy_property(source, format_property(parent_object, [name], "parent_fields")))
    if step.key_path:
        flow.add_rules(*replace_with_field("payload", step.key_path.keys, "path"))
    is_unwrapped = batch_size == 1 and step.unwrap_single
    keeps_items_unchanged = step.mode == "array" and not (
        step.fixed_length or step.item_path or step.get_added_fields()
    )
    if keeps_items_unchanged and batch_size and batch_size > 1:
        flow.add_split("payload", elements=batch_size)
    else:
        _split_value(flow, step, "payload")
        _add_fields(flow, step.get_added_fields())
        if batch_size != 1:
            flow.collect_parts(batch_size)
        elif not is_unwrapped:
            flow.add_rules(*wrap_in_list("payload"))
    flow.wrap_payload(step.wrap)
    parts_are_lists = step.mode == "array" and bool(step.fixed_length) and not step.get_added_fields()
    flow.payload_is_batch = not step.wrap and (not is_unwrapped or parts_are_lists)


def add_messages(flow: Flow, step: Messages) -> None:
    _split_batches(flow, step)
    if step.pass_through:
        # A split changes the payload in place. It is nested first, since a deep copy treats req and res specially.
        flow.add_rules(copy_property("payload", f"{ORIGINAL}.record"), clone_property(ORIGINAL, ORIGINAL))
    _split_outer_lists(flow, step)
    undo_rules = _split_value(flow, step, format_property("payload", step.key_path.keys, "path"))
    if step.parts and not step.key_path:
        flow.add_rules(
            set_expression('$type(payload) != "object"', "parts.wrapped"), set_expression(_PAYLOAD_AS_OBJECT, "payload")
        )
        undo_rules.insert(0, set_expression("parts.wrapped ? payload.value : payload", "payload"))
    names = [(name, option) for name, option in step.get_added_fields() if option != "parts"]
    _add_fields(flow, names)
    deletions = [delete_property(format_property("payload", [name], option)) for name, option in names]
    flow.open_splits.append([*deletions, *undo_rules])
    parts_are_lists = step.mode == "array" and bool(step.fixed_length)
    flow.payload_is_batch = parts_are_lists and not (step.key_path or step.get_added_fields())
    if step.on_empty == "keep":
        flow.notes.append(_EMPTY_LIST_NOTE)
    if step.parts:
        flow.notes.append(PARTS_NOTE)


def _split_batches(flow: Flow, step: SplitStep) -> None:
    """Make a message of each record in a batch, so that the step's path applies to the payload."""
    if flow.payload_is_batch and step.key_path:
        flow.add_split("payload")


def _split_outer_lists(flow: Flow, step: SplitStep) -> None:
    """Add a split node for each `[]` in the step's path."""
    for index in sorted(step.key_path.marked):
        flow.add_split(format_property("payload", step.key_path.keys[: index + 1], "path"))
        flow.open_splits.append([])


def _split_value(flow: Flow, step: SplitStep, target: str) -> list[ChangeRule]:
    """Split the property `target`, and return the rules to apply before joining it again."""
    undo_rules = []
    if step.mode == "string":
        flow.add_split(target, characters=step.fixed_length, delimiter=step.delimiter)
        flow.notes += [_EMPTY_TEXT_NOTE, _UTF16_NOTE] if step.fixed_length else [_EMPTY_TEXT_NOTE]
        if step.trim and not step.fixed_length:
            flow.add_rules(trim_property(target))
        if needs_binary_delimiter(step.delimiter) and not step.fixed_length:
            # Otherwise the join would put the delimiter's byte values between the pieces.
            undo_rules.append(set_constant(step.delimiter, "parts.ch"))
    else:
        length = step.fixed_length if step.mode == "array" else 0
        flow.add_split(target, elements=length or 1)
        if length == 1:
            flow.add_rules(*wrap_in_list(target))
            undo_rules.append(copy_property(f"{target}[0]", target))
    if step.item_path and (keys := parse_path(step.item_path).keys):
        flow.add_rules(*replace_with_field(target, keys, "item_path"))
    return undo_rules


def _add_fields(flow: Flow, names: list[tuple[str, str]]) -> None:
    """Merge the added fields into the payload. `names` pairs each field with the option that adds it."""
    if not names:
        return
    sources = {"key_field": "parts.key", "index_field": "parts.index", "pass_through": f"{ORIGINAL}.record"}
    for name, option in names:
        if option in sources:
            flow.add_rules(copy_property(sources[option], format_property(ADDED_FIELDS, [name], option)))
        if option == "pass_through":
            flow.add_rules(delete_property(ORIGINAL))
    merge = set_expression(f"$merge([{_PAYLOAD_AS_OBJECT}, {ADDED_FIELDS}])", "payload")
    flow.add_rules(merge, delete_property(ADDED_FIELDS))
    flow.notes.append(_OVERWRITE_NOTE)
