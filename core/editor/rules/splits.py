"""Editing rules of the steps that split a value. Those of `rows` have their own module."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from msgspec import UNSET, ValidationError, convert

from splitwright.core.data.constants import to_json_data
from splitwright.core.editor.rules.base import Fix, Options, PathSelection, Rename, StepRules
from splitwright.core.editor.rules.parent_fields import format_parent_fields, suggest_parent_rename
from splitwright.core.editor.rules.row_names import get_source_stem
from splitwright.core.editor.rules.table_fields import get_renamed_table_fields
from splitwright.core.engine.report import NameClash
from splitwright.core.errors import PathError
from splitwright.core.steps import Messages, Payloads, SplitStep, Tables
from splitwright.core.steps.tables.spec import PARENT, POSITION

SplitT = TypeVar("SplitT", bound=SplitStep)


class SplitRules(StepRules[SplitT]):
    @property
    def groups_items(self) -> bool:
        return bool(self.step.fixed_length) or super().groups_items

    @classmethod
    def get_selection_options(cls, selection: PathSelection) -> Options:
        return super().get_selection_options(selection) | ({"mode": selection.mode} if selection.mode else {})

    def describe_column_origin(self, column: str) -> str:
        if column in dict(self.step.get_added_fields()):
            return "added"
        return "split" if self.step.key_path else "from record"

    def get_options_after_rename(self, rename: Rename) -> Options:
        if not self.step.key_path:
            return {}
        parents = format_parent_fields([(rename(path), name) for path, name in self.step.get_parent_fields()])
        return super().get_options_after_rename(rename) | ({"parent_fields": parents} if parents else {})


class PayloadsRules(SplitRules[Payloads]):
    accepts_single_record = True

    @classmethod
    def get_initial_options(cls, columns: Sequence[str]) -> Options:
        return {"unwrap_single": True}

    def suggest_clash_fix(self, clash: NameClash, used_names: set[str], source_name: str) -> Fix | None:
        if clash.option == "parent_fields":
            return suggest_parent_rename(self.step, self.step.get_parent_fields(), clash.column, used_names)
        return super().suggest_clash_fix(clash, used_names, source_name)

    def describe_column_origin(self, column: str) -> str:
        step = self.step
        if path := next((path for path, name in step.get_parent_fields() if name == column), None):
            return f"from {path}"
        if column in dict(step.get_added_fields()):
            return "added"
        return f"from {step.key_path.names[-1]}" if step.key_path.names else "from record"


class MessagesRules(SplitRules[Messages]):
    copies_parent_fields = True

    def describe_column_origin(self, column: str) -> str:
        if column in dict(self.step.get_added_fields()):
            return "added"
        return "split" if self.step.key_path.keys[:1] == (column,) else "from record"

    def get_column_after_rename(self, rename: Rename, column: str) -> str:
        return rename(column)


class TablesRules(SplitRules[Tables]):
    is_tabular = True

    @property
    def generates_columns(self) -> bool:
        return True

    @classmethod
    def get_selection_options(cls, selection: PathSelection) -> Options:
        single_row = {"mode": "array", "single_as_list": bool(selection.path)} if selection.is_object else {}
        # A colon, as after an XML namespace prefix, is not valid in a file name.
        _, colon, local_name = "".join(selection.path.names[-1:]).rpartition(":")
        name = (local_name if colon else "") if selection.path.names else get_source_stem(selection.source_name)
        return super().get_selection_options(selection) | single_row | ({"name": name} if name else {})

    def get_customized_names(self, current: PathSelection) -> list[str]:
        return [] if self.step.name in (UNSET, self.get_selection_options(current).get("name")) else ["name"]

    def get_path_dependent_options(self) -> list[str]:
        return ["name", "lists", "copy_down", "fields", "single_as_list"]

    def get_dependent_changes(self, changes: Mapping[str, object]) -> Options:
        naming_options = ("path", "name", "lists", "separator")
        if not self.step.fields or changes.keys().isdisjoint(naming_options):
            return {}
        options = {name: changes.get(name, getattr(self.step, name)) for name in naming_options}
        with suppress(ValidationError, PathError):  # The edit itself reports an invalid value.
            edited = convert(
                to_json_data({name: value for name, value in options.items() if value is not UNSET}), Tables
            )
            return {"fields": get_renamed_table_fields(self.step, edited, self.input_tree)}
        return {}

    def suggest_clash_fix(self, clash: NameClash, used_names: set[str], source_name: str) -> Fix | None:
        if clash.option == "parent_fields":
            return suggest_parent_rename(
                self.step, [*self.step.get_entry_key_fields(), *self.step.get_parent_fields()], clash.column, used_names
            )
        return super().suggest_clash_fix(clash, used_names, source_name)

    def describe_column_origin(self, column: str) -> str:
        return "added" if column in (PARENT, POSITION, *dict(self.step.get_added_fields())) else ""
