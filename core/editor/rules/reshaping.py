"""Editing rules of `lookup` and `group`."""

from collections.abc import Sequence

from splitwright.core.data.constants import to_json_data
from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.editor.rules.base import Options, Rename, StepRules
from splitwright.core.naming import make_unique_name
from splitwright.core.steps import Group, Lookup, ParentField, Step
from splitwright.core.steps.parents import get_default_name


class LookupRules(StepRules[Lookup]):
    is_tabular = None

    @property
    def keeps_paths(self) -> bool:
        return True

    @classmethod
    def get_initial_options(cls, columns: Sequence[str]) -> Options:
        key, source = (str(KeyPath((name,))) for name in ((columns[0], columns[-1]) if columns else ("id", "items")))
        return {"key": key, "source": source, "to": make_unique_name("match", set(columns))}

    def describe_column_origin(self, column: str) -> str:
        return "added" if column == self.step.to and not self.step.key_path else "kept"

    def get_column_after_edit(self, edited: Lookup, column: str, origin: str) -> str:
        is_added = column == self.step.to and not (self.step.key_path or self.step.replaces_key)
        return edited.to if is_added else column

    def get_column_after_rename(self, rename: Rename, column: str) -> str:
        return rename(column)

    def get_options_after_rename(self, rename: Rename) -> Options:
        options = super().get_options_after_rename(rename) | {"source": rename(self.step.source)}
        if self.step.key_path:
            return options
        keys = [*map(rename, self.step.keys)]
        to = rename(self.step.to) if self.step.replaces_key else self.step.to
        return options | {"key": keys if keys[1:] else keys[0], "to": to}


class GroupRules(StepRules[Group]):
    @property
    def generates_columns(self) -> bool:
        return True

    @classmethod
    def get_initial_options(cls, columns: Sequence[str]) -> Options:
        by = columns[0] if columns else "id"
        return {"by": [str(KeyPath((by,)))], "into": make_unique_name("items", {by})}

    def describe_column_origin(self, column: str) -> str:
        return "added" if column == self.step.into else "kept"

    def get_column_after_edit(self, edited: Group, column: str, origin: str) -> str:
        return edited.into if column == self.step.into else column

    def get_column_after_rename(self, rename: Rename, column: str) -> str:
        fields = (*self.step.by, *(self.step.parent_fields or ()))
        path = next((path for path, name in self.step.get_moved_fields() if name == column and path in fields), None)
        return column if path is None else get_default_name(rename(path))

    def get_options_after_rename(self, rename: Rename) -> Options:
        return {
            option: to_json_data(
                [rename(one) if isinstance(one, str) else ParentField(rename(one.path), one.name) for one in fields]
            )
            for option, fields in (("by", self.step.by), ("parent_fields", self.step.parent_fields))
            if fields
        }


def get_matched_paths(step: Step) -> tuple[KeyPath, ...]:
    """Return the paths by which a step matches values, which the source tree highlights. Other steps have none."""
    if isinstance(step, Lookup):
        keys = (parse_path(key, allows_indices=True).keys for key in step.keys)
        return (step.source_path, *(KeyPath((*step.key_path.keys, *one)) for one in keys))
    fields = step.get_key_fields() if isinstance(step, Group) else []
    return tuple(parse_path(path, allows_indices=True) for path, _ in fields)
