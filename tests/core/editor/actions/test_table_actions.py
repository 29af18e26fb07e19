"""Tests of table_actions.py and column_actions.py in core/editor/actions."""

import json

import pytest

from splitwright.core.config import parse_config
from splitwright.core.editor.actions import column_actions, table_actions
from splitwright.core.editor.actions.preview_table import PreviewTable
from splitwright.core.editor.editing import StepInput
from splitwright.core.editor.fields import read_step_input
from splitwright.core.editor.preview import run_preview
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.tree import build_tree
from splitwright.core.errors import ConfigError

ORDERS = [
    {"id": 1, "state": "paid", "total": "1.50", "buyer": {"land": "PT"}, "lines": [{"n": 1}, {"n": 2}], "raw": "[1]"},
    {"id": 2, "state": "void", "total": "2", "buyer": {"land": "FR"}, "lines": [{"n": 3}], "raw": "[2]"},
    {"id": 3, "total": "3", "buyer": {"land": "PT"}, "lines": [{"n": 4}], "raw": "[3]"},
]
ROWS = {"type": "rows", "path": "orders", "item_prefix": None, "flatten_nested": True}
PAYLOADS = {"type": "payloads", "path": "orders", "unwrap_single": True}
BATCH, ROUTE = {"type": "batch", "batch_size": 2}, {"type": "route", "by": "state"}
TABLES = {"type": "tables", "path": "orders"}


class TableEditor:
    def __init__(self, *steps, sample=None, name=None):
        self.config = parse_config({"version": 1, "steps": [*steps]})
        self.data, self.name = json.dumps(sample or {"orders": ORDERS}).encode(), name

    def get_step_records(self, index):
        return read_step_input(self.config, index, self.data, 100)[0]

    def get_step_input(self, index):
        are_rows = any(step.type in ("rows", "map") for step in self.config.steps[:index])
        return StepInput(build_tree(Sample(self.get_step_records(index), are_rows=are_rows)))

    @property
    def preview(self):
        result = run_preview(self.config, self.data)
        assert not result.rejects and not any(step.missing for step in result.report.steps)
        return result.named[self.name] if self.name else result

    @property
    def table(self):
        columns = [column.name for column in self.preview.columns]
        return PreviewTable(
            self.config,
            len(self.config.steps) - 1,
            columns,
            self.get_step_input,
            self.get_step_records,
            self.name,
        )

    @property
    def outputs(self):
        return [json.loads(output.data) for output in self.preview.outputs]

    @property
    def types(self):
        return [step.type for step in self.config.steps]

    def get_actions(self, *columns, value=None):
        table, first = self.table, columns[0]
        actions = [*table_actions.get_value_actions(table, first), *table_actions.get_cell_actions(table, first, value)]
        if paths := table.find_row_paths(columns):
            selection, records = table.selection, self.get_step_records(table.selection.target.step_index)
            for action in (
                *column_actions.get_inclusion_actions(selection, paths),
                *column_actions.get_move_actions(selection, paths),
                *column_actions.get_type_actions(selection, paths, records),
            ):
                actions.append(table_actions.TableAction(action.label, lambda action=action: action.apply().to_edit()))
        return {action.label: action for action in actions}

    def apply(self, start, *columns, value=None):
        (action,) = [
            action for label, action in self.get_actions(*columns, value=value).items() if label.startswith(start)
        ]
        self.config, self.index = action.edit()
        return self

    def rename(self, column, name):
        self.config, self.index = self.table.selection.rename(*self.table.find_row_paths([column]), name).to_edit()
        return self


def test_column_actions_share_one_map():
    editor = TableEditor(ROWS).rename("buyer.land", "land").apply("Number", "total")
    assert len(editor.table.columns) == 6 and editor.config.steps[1].keep_others
    editor.apply("Keep only", "id", "total", "land", "raw").apply("Remove th", "raw").apply(
        "To the start", "land"
    ).apply("One later", "id")
    assert (editor.types, editor.index) == (["rows", "map"], 1)
    assert editor.preview.outputs[0].data == b'{"land":"PT","total":1.50,"id":1}'


def test_removals_and_renames_share_one_open_map():
    editor = TableEditor(ROWS).rename("id", "n").apply("Remove th", "raw").apply("Remove th", "lines", "state")
    assert (editor.types, editor.config.steps[1].exclude) == (["rows", "map"], ("state", "lines", "raw"))
    assert editor.apply("To the end", "n").preview.outputs[0].data == b'{"total":"1.50","buyer.land":"PT","n":1}'
    assert editor.config.steps[1].keep_others


def test_removing_a_column_keeps_the_columns_under_its_name():
    editor = TableEditor(ROWS, sample={"orders": [{"a": 0}, {"a": {"b": 1}}]})
    assert editor.apply("Remove th", "a").outputs == [{}, {"a.b": 1}]


def test_types_are_offered_for_the_values_before_conversion():
    editor = TableEditor(ROWS, sample={"orders": [{"a": "true"}]}).apply("Boolean", "a").apply("Text", "a")
    assert {"Boolean", "Unchanged"} <= {*editor.get_actions("a")} and "Number" not in editor.get_actions("a")


def test_conditions_share_one_filter_before_the_map():
    editor = TableEditor(ROWS).rename("id", "n").apply("Remove rows", "n", value=b"1").apply("Keep only", "n")
    editor.apply("Remove rows", "n", value=b"2").apply("Keep rows with 3", "n", value=b"3")
    assert (editor.types, editor.index, editor.outputs) == (["rows", "filter", "map"], 1, [{"n": 3}])
    assert editor.config.to_dict()["steps"][1]["where"][0] == {"field": "id", "test": "not in", "value": [1, 2]}


def test_empty_cell_filters_as_null():
    assert [output["id"] for output in TableEditor(ROWS).apply("Keep rows with no value", "state").outputs] == [3]


def test_cast_column_is_filtered_after_the_cast():
    editor = TableEditor(ROWS).apply("Text", "id").apply("Keep rows", "id", value=b'"2"')
    assert [output["id"] for output in editor.outputs] == ["2"]


def test_filter_with_match_any_is_not_extended():
    either = {"type": "filter", "match": "any", "where": [{"field": "id", "value": 1}, {"field": "id", "value": 2}]}
    assert len(TableEditor(ROWS, either).apply("Keep rows", "buyer.land", value=b'"PT"').outputs) == 1


@pytest.mark.parametrize("ending", [[BATCH], [ROUTE], [BATCH, ROUTE]])
def test_steps_are_inserted_before_batch_and_route(ending):
    editor = TableEditor(ROWS, *ending).apply("Split this list", "lines").apply("Unpack", "raw")
    editor.apply("Keep rows", "id", value=b"1").apply("Keep only", "state", "raw")
    assert editor.types == ["rows", "rows", "unpack", "filter", "map", *(step["type"] for step in ending)]
    assert b'{"state":"paid","raw":[1]}' in editor.preview.outputs[0].data


def test_route_column_can_be_renamed_but_not_removed():
    editor = TableEditor(ROWS).apply("Route by", "id").apply("Route by", "state").rename("state", "a.b")
    assert editor.types == ["rows", "map", "route"] and {*editor.preview.named} == {"paid", "void", "_none"}
    assert not {"Remove this column", "Route by this column"} & {*editor.get_actions("a.b")}
    assert "Keep only this column" not in editor.get_actions("id")


def test_related_table_actions_filter_the_source_and_set_fields():
    editor = TableEditor(TABLES, name="orders_lines").apply("Remove rows", "n", value=b"2")
    assert [row["n"] for row in editor.outputs] == [1, 3, 4] and not editor.get_actions("_row")
    editor.name = "orders"
    editor.apply("Keep rows", "buyer_land", value=b'"PT"').apply("Remove th", "raw", "total")
    editor.rename("id", "n").apply("Text", "n").apply("To the start", "buyer_land").apply("One later", "n")
    assert editor.types[-1] == "tables" and editor.table.columns == ["_row", "buyer_land", "state", "n"]
    assert [row["n"] for row in editor.outputs] == ["1", "3"] and editor.table.selection.keep_others


def test_inapplicable_actions_are_not_offered():
    assert not TableEditor(ROWS, BATCH | {"wrap": "all"}).get_actions("all")
    assert "Route by this column" not in TableEditor(ROWS, BATCH).get_actions("id")
    assert not {"One earlier", "To the start", "Split this list", "Unpack…", "Boolean", "Unchanged"} & {
        *TableEditor(ROWS).get_actions("id")
    }
    actions = TableEditor(ROWS).get_actions("lines", value=b"[]")
    assert not any(label.startswith(("Keep rows", "Route by", "Number")) for label in actions)
    with pytest.raises(ConfigError, match="already a column"):
        TableEditor(ROWS).rename("id", "state")


def test_scalar_records_are_the_value_column():
    editor = (
        TableEditor(PAYLOADS, sample={"orders": [1, 2]}).apply("Remove rows", "value", value=b"1").rename("value", "n")
    )
    assert editor.outputs == [{"n": 2}]


@pytest.mark.parametrize("steps", [[ROWS], [PAYLOADS], [PAYLOADS | {"unwrap_single": False}], [ROWS, ROUTE]])
def test_every_action_handles_special_characters_in_names(steps):
    sample = {"orders": [{"a.b": [1], "$": "x", "*": 1, " c[0]": {"d": '{"e": 1}'}, "state": "s"}]}
    editor = TableEditor(*steps, sample=sample)
    start = editor.config
    for column in editor.table.columns:
        editor.config = start
        for action in editor.get_actions(column, value=b"1").values():
            editor.config = start
            editor.config = action.edit().config
            assert editor.config != start and (editor.outputs or action.label.startswith(("Keep rows", "Remove rows")))
