"""Translate each step into Node-RED nodes, or raise a ConfigError that names what Node-RED lacks."""

from collections.abc import Sequence

from splitwright.core.errors import ConfigError
from splitwright.core.export.node_red.change_rules import (
    TEMPORARY,
    copy_property,
    format_property,
    move_property,
    set_constant,
)
from splitwright.core.export.node_red.deletion import Deletion, delete_paths
from splitwright.core.export.node_red.flow import BATCH_TIMEOUT_SECONDS, Flow
from splitwright.core.export.node_red.splits import PARTS_NOTE, add_messages, add_payloads
from splitwright.core.steps import Batch, Join, Map, MapField, Messages, Payloads, Remove, Rows, Step
from splitwright.core.steps.options import get_options
from splitwright.core.steps.remove.segments import Segments
from splitwright.core.steps.remove.targets import compile_targets

_SPLIT_OPTIONS = ("path", "mode", "delimiter", "trim", "fixed_length", "item_path", "key_field", "index_field")
_BATCH_TIMEOUT_NOTE = (
    f"A flow has no end of input, so a batch that is not full is sent {BATCH_TIMEOUT_SECONDS} seconds after it began."
)
_JOIN_NOTE = (
    "Node-RED's join takes the other fields from the last part to arrive, and holds an unfinished group for ever. "
    "A map with an empty key never finishes."
)
_AMBIGUOUS_KEY_NOTE = (
    "Where a dotted key may be flattened from a removed field or be a different field, the flow drops the whole "
    "message with an error, which a catch node can receive."
)
_JOIN_LEVELS_NOTE = "Each join node undoes one split. Set levels to get more of them."


def add_step(flow: Flow, step: Step, earlier_steps: Sequence[Step]) -> None:
    match step:
        case Payloads():
            _check_options(step, *_SPLIT_OPTIONS, "batch_size", "unwrap_single", "parent_fields", "wrap")
            add_payloads(flow, step)
        case Messages():
            _check_options(step, *_SPLIT_OPTIONS, "on_empty", "parts", "pass_through")
            add_messages(flow, step)
        case Join():
            _check_options(step, "levels")
            _add_join(flow, step)
        case Batch():
            _check_options(step, "batch_size", "wrap")
            _add_batch(flow, step)
        case Map(keep_others=True, fields=()):
            _check_options(step, "fields", "keep_others", "exclude")
            _add_exclusions(flow, step)
        case Map():
            _check_options(step, "fields")
            _add_map(flow, step)
        case Remove():
            _check_options(step, "path", "also")
            _add_remove(flow, step, earlier_steps)
        case Rows():
            raise ConfigError("Node-RED's split and join nodes cannot make rows. Use messages or payloads.", "type")
        case _:
            raise ConfigError(f"Node-RED's split and join nodes cannot do what {step.type} does.", "type")
    if not (isinstance(step, Join) or step.preserves_structure or step.adds_parts):
        flow.open_splits = []


def _check_options(step: Step, *supported: str) -> None:
    """Refuse any effective option that is not in `supported`, so that a new option is never silently ignored."""
    for name, option in get_options(type(step)).items():
        is_supported = name in supported or name in get_options(Step)
        if not is_supported and option.is_set(step) and not option.get_disabled_reason(step):
            raise ConfigError("Node-RED's split and join nodes have nothing like this option.", name)


def _add_join(flow: Flow, step: Join) -> None:
    if flow.step_number == 1:
        flow.open_splits = [[] for _ in range(step.levels or 1)]
        flow.notes += [PARTS_NOTE] if step.levels else [PARTS_NOTE, _JOIN_LEVELS_NOTE]
    elif not flow.open_splits:
        raise ConfigError("In Node-RED a join comes first, or follows a messages step with parts.", "type")
    for _ in flow.open_splits[: step.levels]:
        flow.add_rules(*flow.open_splits.pop())
        flow.add_join()
    flow.notes.append(_JOIN_NOTE)


def _add_batch(flow: Flow, step: Batch) -> None:
    if step.max_batch_size is None:
        raise ConfigError("A Node-RED flow has no end of input, so a batch needs a size.", "batch_size")
    flow.collect_messages(step.max_batch_size)
    flow.wrap_payload(step.wrap)
    flow.payload_is_batch = not step.wrap
    flow.notes.append(_BATCH_TIMEOUT_NOTE)


def _add_map(flow: Flow, step: Map) -> None:
    copies = []
    for field in step.fields:
        if field.pattern is not None:
            raise ConfigError(f'Node-RED cannot test the pattern of "{field.name}". Remove the pattern.', "fields")
        column, path = field.column or "", field.path
        if field != MapField(field.column, field.to) or (path is not None and column != ".".join(path.names)):
            raise ConfigError(f"Node-RED can only copy top-level keys, and {field.name} needs more.", "fields")
        source = format_property("payload", [column], "fields")
        copies.append(copy_property(source, format_property(TEMPORARY, [field.name], "fields")))
    if any("." in (field.column or "") for field in step.fields):
        flow.notes.append("Node-RED reads a dotted from as one key, never as a path.")
    flow.add_rules_per_record([set_constant({}, TEMPORARY), *copies, *move_property(TEMPORARY, "payload")])


def _add_exclusions(flow: Flow, step: Map) -> None:
    if step.exclude:
        flow.add_rules(*delete_paths(Deletion([name], "exclude") for name in dict.fromkeys(step.exclude)))
        flow.notes.append(_AMBIGUOUS_KEY_NOTE)


def _add_remove(flow: Flow, step: Remove, earlier_steps: Sequence[Step]) -> None:
    """Delete each path, and its copies in the outputs of `earlier_steps`."""
    deletions: dict[Segments, Deletion] = {}
    for target in compile_targets(step, tuple(earlier_steps))[0]:
        keys = target.path.keys
        depths = (depth for depth in range(len(keys)) if target.is_record_key(".".join(map(str, keys[depth:]))))
        deletions.setdefault(keys, Deletion(keys, target.option, frozenset(depths), target.is_quoted))
    flow.add_rules(*delete_paths(deletions.values()))
    flow.notes.append(_AMBIGUOUS_KEY_NOTE)
