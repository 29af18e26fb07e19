"""Build the `parent_fields` option of a `payloads` or `tables` step."""

from collections.abc import Collection

from splitwright.core.editor.rules.base import Fix
from splitwright.core.naming import make_unique_name, singularize
from splitwright.core.steps import Step
from splitwright.core.steps.parents import get_default_name, get_path_keys


def format_parent_fields(parents: Collection[tuple[str, str]]) -> list[object] | None:
    """Return the shortest option value for pairs of path and name. `[("a.id", "id")]` gives `["a.id"]`."""
    return [path if name == get_default_name(path) else {"path": path, "as": name} for path, name in parents] or None


def add_parent_field(step: Step, path: str, item_fields: Collection[str]) -> list[object] | None:
    """Return the step's `parent_fields` with `path` appended, under a name that clashes with no other field."""
    return format_parent_fields([*step.get_parent_fields(), (path, _choose_name(step, path, item_fields))])


def suggest_parent_rename(
    step: Step, parents: Collection[tuple[str, str]], column: str, used_names: set[str]
) -> Fix | None:
    """Return the fix that gives the parent field named `column` an `as` name that is not in `used_names`."""
    for path, name in parents:
        if name == column:
            new_name = _choose_name(step, path, used_names)
            renamed = [(other, new_name if added == name else added) for other, added in parents]
            return Fix(f"Add it as {new_name}", {"parent_fields": format_parent_fields(renamed)})
    return None


def _choose_name(step: Step, path: str, item_fields: Collection[str]) -> str:
    """Return `id` for `orders[].id`, or `order_id` if that name is taken."""
    used_names = {name for _, name in step.get_parent_fields()}
    used_names |= (
        {step.envelope_key} if step.envelope_key else {*item_fields, *(name for name, _ in step.get_added_fields())}
    )
    *outer_keys, key = get_path_keys(path)
    if key and key not in used_names:
        return key
    return make_unique_name(f"{singularize(outer_keys[-1]) if outer_keys else 'parent'}_{key}", used_names)
