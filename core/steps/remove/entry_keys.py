"""Refusing to remove an entry's key while `_parts` or `_input` still contains it.

In `_input` the key is not a field, so it cannot be deleted without the entry's value. A `join` needs it in `_parts`.
"""

from collections.abc import Sequence, Set

from splitwright.core.data.paths import ENTRY_KEY, Wildcard
from splitwright.core.engine.tracking import INPUT_KEY, PARTS_KEY
from splitwright.core.errors import ConfigError
from splitwright.core.steps import Messages, Remove, Step
from splitwright.core.steps.remove.segments import Segments
from splitwright.core.steps.remove.tracing import create_tracer, split_dotted_keys
from splitwright.core.steps.split import SplitStep


def check_entry_keys(step: Remove, earlier_steps: Sequence[Step]) -> None:
    """Raise a ConfigError if `step` removes a field that holds an entry's key, and keeps a copy of that key."""
    all_paths = {path.keys for path in step.key_paths}
    for (option, path_text), path in zip(step.get_paths_by_option(), step.key_paths, strict=True):
        if copy := _find_kept_copy({path.keys}, all_paths, earlier_steps):
            step_number, name, copy_option = copy
            raise ConfigError(
                f'"{path_text}" holds the key of an entry, which is also in the {name} of step {step_number}. '
                f"Add {name} to this step's paths, or set {copy_option}=false there. "
                "If the key may stay in the output, drop the field with the exclude option of map.",
                option,
                len(earlier_steps) + 1,
            )


def _find_kept_copy(
    paths: Set[Segments], all_paths: Set[Segments], steps: Sequence[Step]
) -> tuple[int, str, str] | None:
    """Return the step number, field name and option of a copy of the key at `paths` that is not in `all_paths`."""
    is_key = False
    for step_number in range(len(steps), 0, -1):
        step, tracer = steps[step_number - 1], create_tracer(steps[:step_number])
        is_key_field = _includes_key_field(paths, step)
        is_key |= is_key_field
        if isinstance(step, Messages):
            if is_key_field and step.parts and (PARTS_KEY,) not in all_paths:
                return step_number, PARTS_KEY, "parts"
            if is_key and step.pass_through and (INPUT_KEY,) not in all_paths:
                return step_number, INPUT_KEY, "pass_through"
        sources = {source for path in paths for source in tracer.find_possible_sources(path)}
        # A `messages` step reads no `*._key`, so there it is an ordinary field.
        is_key |= not isinstance(step, Messages) and any(map(_is_entry_key_path, sources - paths))
        paths, all_paths = sources, {source for path in all_paths for source in tracer.find_possible_sources(path)}
    return None


def _includes_key_field(paths: Set[Segments], step: Step) -> bool:
    if not (isinstance(step, SplitStep) and step.mode == "object"):
        return False
    key_path = (step.envelope_key, step.key_field) if step.envelope_key else (step.key_field,)
    return split_dotted_keys(key_path) in map(split_dotted_keys, paths)


def _is_entry_key_path(path: Segments) -> bool:
    return len(path) > 1 and path[-1] == ENTRY_KEY and isinstance(path[-2], Wildcard)
