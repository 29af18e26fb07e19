"""Editing rules of the steps that split nothing."""

from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from splitwright.core.data.constants import to_json_data
from splitwright.core.data.paths import KeyPath, is_within
from splitwright.core.editor.rules.base import Options, Rename, StepRules
from splitwright.core.editor.tree import Node
from splitwright.core.steps import Batch, Filter, Map, Remove, Route, Unpack


class BatchRules(StepRules[Batch]):
    passes_records_through = True

    @property
    def generates_columns(self) -> bool:
        return bool(self.step.wrap)


class FilterRules(StepRules[Filter]):
    is_tabular = None

    @classmethod
    def get_initial_options(cls, columns: Sequence[str]) -> Options:
        return {"where": [{"field": "$", "test": "not empty"}]}

    def get_options_after_rename(self, rename: Rename) -> Options:
        if self.step.key_path:
            return super().get_options_after_rename(rename)
        return {"where": to_json_data([replace(rule, field=rename(rule.field)) for rule in self.step.where])}


class MapRules(StepRules[Map]):
    """A map with a `path` changes only the value there, so the records keep their shape."""

    def __init__(self, step: Map, input_tree: Node | None = None) -> None:
        super().__init__(step, input_tree)
        self.is_tabular = None if step.key_path else True
        self.outputs_rows = not step.key_path

    @property
    def has_path(self) -> bool:
        return bool(self.step.key_path)

    @property
    def keeps_paths(self) -> bool:
        return bool(self.step.key_path)

    @classmethod
    def get_initial_options(cls, columns: Sequence[str]) -> Options:
        return {"fields": [], "keep_others": True}

    def get_input_column(self, column: str) -> str | None:
        if self.step.key_path:
            return None if is_within(str(self.step.key_path), column) else column
        field = next((field for field in self.step.fields if field.name == column), None)
        if field is None:
            return column if self.step.keep_others else None
        is_plain_copy = field.column and field.type is None and field.join is None and field.default is UNSET
        return field.column if is_plain_copy else None

    def get_column_after_rename(self, rename: Rename, column: str) -> str:
        has_explicit_name = not self.step.key_path and any(
            is_within(column, field.to) for field in self.step.fields if field.to
        )
        return column if has_explicit_name else rename(column)

    def get_options_after_rename(self, rename: Rename) -> Options:
        if self.step.key_path:
            return super().get_options_after_rename(rename)
        exclude = {"exclude": [*map(rename, self.step.exclude)]} if self.step.exclude else {}
        return {"fields": to_json_data([field.rename_sources(rename) for field in self.step.fields])} | exclude

    def format_column_reference(self, column: str) -> str:
        return column


class RemoveRules(StepRules[Remove]):
    is_tabular = None

    def get_input_column(self, column: str) -> str | None:
        return None if any(path.names[:1] == (column,) for path in self.step.key_paths) else column

    def get_options_after_rename(self, rename: Rename) -> Options:
        return {"path": rename(self.step.path), "also": [*map(rename, self.step.also)]}


class RouteRules(StepRules[Route]):
    is_tabular = None
    passes_records_through = True

    @classmethod
    def get_initial_options(cls, columns: Sequence[str]) -> Options:
        return {"by": str(KeyPath(tuple(columns[:1] or ["id"])))}

    def get_options_after_rename(self, rename: Rename) -> Options:
        by = self.step.by
        return {"by": rename(by) if isinstance(by, str) else [*map(rename, by)]}


class UnpackRules(StepRules[Unpack]):
    is_tabular = None

    @property
    def keeps_paths(self) -> bool:
        return True

    @classmethod
    def get_initial_options(cls, columns: Sequence[str]) -> Options:
        return {"as": "json"}

    def get_options_after_rename(self, rename: Rename) -> Options:
        paths = {"path": self.step.path, "names_from": self.step.names_from}
        return {name: rename(path) for name, path in paths.items() if path}
