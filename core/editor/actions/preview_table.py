"""Maps the columns of a previewed table to the step index and the path at which an edit applies to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from splitwright.core.config import Config
from splitwright.core.data.objects import VALUE_KEY
from splitwright.core.data.paths import KeyPath
from splitwright.core.editor.editing.step_input import StepInput
from splitwright.core.editor.editing.tables import TableListSelection, find_nested_nodes
from splitwright.core.editor.fields import ROOT_PATH, format_relative_path
from splitwright.core.editor.mapping.column_selection import ColumnRow, ColumnSelection, RowPath
from splitwright.core.editor.mapping.column_target import find_column_target
from splitwright.core.editor.rules import get_rules
from splitwright.core.editor.tree import Node
from splitwright.core.steps import AnyStep, Tables


class ColumnLocation(NamedTuple):
    """The location of a column in the input of the step at `step_index`."""

    step_index: int
    field: str
    """The path in a record, or in an item of `list_path`."""
    node: Node | None
    """None if the first records do not have the field."""
    list_path: str = ""
    """The list whose items are the table's rows. Empty if the records are the rows."""

    @property
    def path(self) -> str:
        return str(self.node.path) if self.list_path and self.node else self.field


@dataclass(frozen=True)
class PreviewTable:
    config: Config
    step_index: int
    """The index of the step whose outputs the table shows."""
    columns: Sequence[str]
    get_step_input: Callable[[int], StepInput]
    get_step_records: Callable[[int], Sequence[bytes]]
    name: str | None = None
    """The name of the output, if outputs are named."""

    @cached_property
    def insert_index(self) -> int:
        """The index for a new step: after the shown steps, but before any trailing `batch`, `route` or `tables`."""
        index = self.step_index + 1
        if isinstance(self.config.steps[self.step_index], Tables):
            return self.step_index
        while index and get_rules(self.config.steps[index - 1]).passes_records_through:
            index -= 1
        return index

    @property
    def trailing_steps(self) -> Sequence[AnyStep]:
        return self.config.steps[self.insert_index : self.step_index + 1]

    @cached_property
    def shows_records(self) -> bool:
        """Whether the columns are the keys of the records at `insert_index`."""
        return not any(get_rules(step).generates_columns for step in self.trailing_steps)

    @cached_property
    def selection(self) -> ColumnSelection:
        """The columns that the table has or could have. For a related table, those that `fields` drops are unknown."""
        target = find_column_target(self.config, self.step_index, self.name)
        if target.table is not None:
            sources = {
                entry.name: None if entry.path and entry.path.keys[1:] else entry.column for entry in target.map.fields
            }
            columns = (sources.get(name, name) for name in self.columns)
            return ColumnSelection.read(target, (name for name in columns if name is not None))
        reads_shown_columns = self.name is None and target.step_index == self.step_index + 1 and not target.map.key_path
        if reads_shown_columns and [*self.columns] not in ([], [VALUE_KEY]):
            return ColumnSelection.read(target, self.columns)  # This avoids inferring the structure of the outputs.
        step_input = self.get_step_input(target.step_index)
        if path := target.map.key_path:
            node = step_input.find_node(path)
            return ColumnSelection.read(target, node.keys if node else ())
        if (
            step_input.columns in ([], [VALUE_KEY])
            and (tree := step_input.tree)
            and "object" not in (*tree.types, *tree.item_types)
        ):
            return ColumnSelection.read(replace(target, reads_scalars=True), ())
        return ColumnSelection.read(target, step_input.columns)

    def find_row_paths(self, columns: Sequence[str]) -> list[RowPath]:
        """Return the rows of `selection` that output `columns`, or [] unless each of them has one."""
        indices = {self.find_column(row): index for index, row in enumerate(self.selection.rows) if row.is_included}
        return [(indices[name],) for name in columns] if all(name in indices for name in columns) else []

    def find_column(self, row: ColumnRow) -> str | None:
        """Return the table's column for a row of `selection`. A step before the map has the input's names."""
        target = self.selection.target
        if target.map.key_path or not (self.shows_records or target.table is not None):
            return None
        if target.step_index > self.step_index and not target.reads_scalars:
            return row.entry.column
        return row.entry.name if row.is_included else None

    def locate_column(self, column: str) -> ColumnLocation | None:
        """Return None for a column that a trailing step generates, such as `_row`."""
        if self.shows_records:
            return self._locate_in_records(self.insert_index, column)
        step = self.config.steps[self.step_index]
        if not isinstance(step, Tables):
            return None
        # A filter before the step would compare the values before their conversion.
        sources = {entry.name: None if entry.type else entry.column for entry in self.selection.target.map.fields}
        return self._locate_table_columns(step).get(sources.get(column, column) or "")

    def locate_earliest_column(self, column: str) -> ColumnLocation | None:
        """Locate `column` before the steps that only copy it, so that a filter can test it even if a map drops it."""
        location = self.locate_column(column)
        while location and location.step_index and self.shows_records:
            index = location.step_index - 1
            if (input_column := get_rules(self.config.steps[index]).get_input_column(column)) is None:
                break
            column = input_column
            location = self._locate_in_records(index, column)
        return location

    def _locate_in_records(self, index: int, column: str) -> ColumnLocation:
        step_input = self.get_step_input(index)
        tree = step_input.tree
        if tree and "object" not in (*tree.types, *tree.item_types):
            return ColumnLocation(index, ROOT_PATH, None)
        if tree and column in tree.keys and (node := tree.get_child(column)):
            return ColumnLocation(index, str(node.path), node)
        # If `column` is not a key of these records, it is the path that a map entry reads.
        is_key = index == self.insert_index or column in step_input.columns
        return ColumnLocation(index, str(KeyPath((column,))) if is_key else column, None)

    def _locate_table_columns(self, step: Tables) -> dict[str, ColumnLocation]:
        """Return the location of each data column of the related table `self.name`, such as `buyer_city`."""
        item_node = self.get_step_input(self.insert_index).find_item_node(step)
        if item_node is None or step.mode != "array" or step.item_path or item_node.in_json_text:
            return {}
        nodes = find_nested_nodes(item_node)
        resolve_lists = structs.replace(
            step, lists=tuple(TableListSelection(step, nodes).selected.values())
        ).resolve_lists()
        table_keys = next((keys for keys, table_list in resolve_lists.items() if table_list.table == self.name), ())
        if table_keys not in nodes and (table_keys or self.name != step.main_table):
            return {}
        table_node = nodes[table_keys].node if table_keys else item_node
        return {
            step.separator.join(keys[len(table_keys) :]): ColumnLocation(
                self.insert_index, format_relative_path(table_node, node), node, str(table_node.path)
            )
            for keys, (path, node) in nodes.items()
            if keys[: max(path.marked, default=-1) + 1] == table_keys
            and node.kind != "object"
            and keys not in resolve_lists
        }
