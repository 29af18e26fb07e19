"""Menu actions for the columns and cells of a previewed table. Each adds or edits an ordinary step."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import UNSET, structs

from splitwright.core.data.constants import Constant, to_json_data
from splitwright.core.data.paths import parse_path
from splitwright.core.editor.actions.preview_table import ColumnLocation, PreviewTable
from splitwright.core.editor.editing.changes import Edit, insert_step, set_options
from splitwright.core.editor.editing.conditions import DEFAULT_RULE, get_rule_values, set_rule_field, set_rule_values
from splitwright.core.editor.editing.groups import find_group_edit
from splitwright.core.editor.editing.literals import SCALAR_TYPES, format_literal, get_literal_type
from splitwright.core.editor.editing.lookups import find_lookup_edit
from splitwright.core.editor.editing.path_selection import add_step, set_path
from splitwright.core.editor.editing.splits import fit_to_sample
from splitwright.core.editor.rules import is_tabular
from splitwright.core.editor.suggestions.packed_values import PackedValue, detect_packing
from splitwright.core.naming import truncate_text
from splitwright.core.steps import Filter, Route
from splitwright.core.steps.filter.spec import Rule

_MAX_FILTER_VALUE_BYTES = 2000


class TableAction(NamedTuple):
    label: str
    edit: Callable[[], Edit]

    @property
    def needs_form(self) -> bool:
        """Whether the user completes the action in the step's form, which a label that ends with … announces."""
        return self.label.endswith("…")


def get_value_actions(table: PreviewTable, column: str) -> Iterator[TableAction]:
    """Yield the actions that add a step for the values of `column`, for the table's header and the Columns tab."""
    if location := table.locate_column(column):
        for offer in _COLUMN_OFFERS:
            yield from offer(table, column, location)


def _offer_filter(table: PreviewTable, column: str, location: ColumnLocation) -> Iterator[TableAction]:
    if filter_location := _locate_for_filter(table, column):
        rule = set_rule_field(DEFAULT_RULE, filter_location.field, filter_location.node or location.node)
        yield TableAction("Filter…", partial(_add_filter_rule, table, filter_location, rule))


def _offer_split(table: PreviewTable, column: str, location: ColumnLocation) -> Iterator[TableAction]:
    node = location.node
    if node and node.has_parts and not node.holds_json and table.shows_records:
        noun = {"text": "string", "map": "object"}.get(node.kind, "list")
        yield TableAction(f"Split this {noun}", partial(_add_split_step, table, location))


def _offer_unpack(table: PreviewTable, column: str, location: ColumnLocation) -> Iterator[TableAction]:
    if location.node and (packed_value := detect_packing(location.node, table.get_step_records(location.step_index))):
        yield TableAction(
            packed_value.special_label or "Unpack…", partial(_add_unpack_step, table, location, packed_value)
        )


def _offer_lookup(table: PreviewTable, column: str, location: ColumnLocation) -> Iterator[TableAction]:
    if location.node and (
        edit := find_lookup_edit(
            table.config, location.step_index, location.node.path, table.get_step_input, table.get_step_records
        )
    ):
        yield TableAction("Look up", edit)


def _offer_group(table: PreviewTable, column: str, location: ColumnLocation) -> Iterator[TableAction]:
    if location.node and table.shows_records:
        records = table.get_step_records(location.step_index)
        if edit := find_group_edit(table.config, location.step_index, location.node, records):
            yield TableAction("Group by this column", edit)


def _offer_route(table: PreviewTable, column: str, location: ColumnLocation) -> Iterator[TableAction]:
    is_scalar = location.node is None or not {"array", "object"}.intersection(location.node.types)
    has_only_routes = all(isinstance(step, Route) for step in table.trailing_steps)
    can_append_route = table.step_index == len(table.config.steps) - 1 and has_only_routes
    is_routed = any(column in step.get_referenced_names() for step in table.trailing_steps)
    if is_scalar and can_append_route and not is_routed:
        yield TableAction("Route by this column", partial(_add_route_step, table, location.field))
        for step in table.trailing_steps:
            if isinstance(step, Route):
                by = [*step.paths, location.field]
                yield TableAction("Also route by this column", partial(_add_route_step, table, by))


_COLUMN_OFFERS = (_offer_filter, _offer_split, _offer_unpack, _offer_lookup, _offer_group, _offer_route)
"""In menu order. Each takes the table, a column's name and its location, and yields only the actions that apply."""


def get_cell_actions(table: PreviewTable, column: str, value: bytes | None) -> Iterator[TableAction]:
    """Yield the filters for one cell. `value` is None for an empty cell, which a filter treats as null."""
    value = value or b"null"
    if (
        len(value) <= _MAX_FILTER_VALUE_BYTES
        and get_literal_type(value) in SCALAR_TYPES
        and (location := _locate_for_filter(table, column))
    ):
        value_text = "no value" if value == b"null" else truncate_text(format_literal(value), 28)
        keep_rule, drop_rule = Rule(location.field, "=", Constant(value)), Rule(location.field, "!=", Constant(value))
        yield TableAction(f"Keep rows with {value_text}", partial(_add_filter_rule, table, location, keep_rule))
        yield TableAction(f"Remove rows with {value_text}", partial(_add_filter_rule, table, location, drop_rule))


def get_majority_value_actions(
    table: PreviewTable, column: str, values: Sequence[bytes | None]
) -> Iterator[TableAction]:
    """Yield the filters for the value that most of the first rows have, unless all of them have it."""
    for value, count in Counter(values).most_common(1):
        if len(values) / 2 < count < len(values):
            yield from get_cell_actions(table, column, value)


def _locate_for_filter(table: PreviewTable, column: str) -> ColumnLocation | None:
    """Return where a filter can test `column`. None if the table's rows come from an object and not a list."""
    location = table.locate_earliest_column(column)
    if location and location.list_path:
        list_node = table.get_step_input(location.step_index).find_node(parse_path(location.list_path))
        return location if list_node and list_node.is_list else None
    return location


def _add_filter_rule(table: PreviewTable, location: ColumnLocation, rule: Rule) -> Edit:
    config, list_keys = table.config, parse_path(location.list_path).keys
    for index in reversed(range(location.step_index)):
        if not isinstance(step := config.steps[index], Filter):
            break
        if step.key_path.keys == list_keys and (step.match == "all" or len(step.where) == 1):
            where = to_json_data(_merge_rule(step.where, rule))
            return Edit(set_options(config, index, {"where": where, "match": UNSET}), index)
    step_data = {"type": "filter", "path": location.list_path, "where": to_json_data([rule])}
    return Edit(insert_step(config, location.step_index, step_data), location.step_index)


def _merge_rule(rules: Sequence[Rule], new_rule: Rule) -> list[Rule]:
    """Add `new_rule` to `rules`. `a != 1` and `a != 2` merge into `a not in [1, 2]`."""
    kept = [rule for rule in rules if rule not in (DEFAULT_RULE, new_rule)]
    for position, rule in enumerate(kept):
        if new_rule.test == "!=" and rule.field == new_rule.field and rule.test in ("!=", "not in"):
            kept[position] = set_rule_values(
                structs.replace(rule, test="not in"), [*get_rule_values(rule), *get_rule_values(new_rule)]
            )
            return kept
    return [*kept, new_rule]


def _add_split_step(table: PreviewTable, location: ColumnLocation) -> Edit:
    assert location.node
    index, step_input = location.step_index, table.get_step_input(location.step_index)
    step_type = "rows" if is_tabular(table.config.steps[:index]) else "payloads"
    return fit_to_sample(
        set_path(add_step(table.config, index, step_type, step_input), index, location.node, step_input),
        index,
        step_input,
    )


def _add_unpack_step(table: PreviewTable, location: ColumnLocation, packed_value: PackedValue) -> Edit:
    return Edit(insert_step(table.config, location.step_index, packed_value.step), location.step_index)


def _add_route_step(table: PreviewTable, by: str | list[str]) -> Edit:
    step = {"type": "route", "by": by}
    return Edit(
        insert_step(table.config, table.insert_index, step, replacing=bool(table.trailing_steps)), table.insert_index
    )
