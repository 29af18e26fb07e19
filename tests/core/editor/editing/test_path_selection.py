"""Tests of core/editor/editing/path_selection.py."""

import json

import pytest

from splitwright.core.config import Config
from splitwright.core.editor import editing
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.tree import build_tree
from splitwright.core.errors import ConfigError
from splitwright.core.steps import Payloads, Rows
from support.editor import EditorState, make_catalogue, make_config, make_rows_config

ORDERS = {
    "ref": "r",
    "orders": [
        {"id": 1, "tags": ["a", "b"], "line_items": [{"id": 5}, {"id": 5}, {"id": 6}], "notes": ["x", "y", "z"]},
        {"id": 2, "tags": [], "line_items": []},
        {"id": 3, "tags": 7, "line_items": [{"id": 5}], "notes": ["x"]},
    ],
}
DATA = json.dumps(ORDERS, separators=(",", ":")).encode()
STEP_INPUT = editing.StepInput(build_tree(Sample([DATA])), "orders.json")
LINES_PATH = "orders[].line_items"
STOCK = {"shop": "Pier", "items": [{"sku": "A", "size": {"cm": 3}}, {"sku": "B", "size": {"cm": 4}}]}


def get_step_data(config):
    return config.to_dict()["steps"]


def test_selecting_a_mixed_object_sets_single_as_list(make_tree):
    tree = make_tree({"order": {"id": 1, "name": "A", "lines": [{"n": 1}]}})
    config = editing.set_path(Config((Rows(),)), 0, tree.get_child("order"), editing.StepInput(tree))
    assert (config.steps[0].mode, config.steps[0].single_as_list) == ("array", True)
    assert (
        not editing.set_path(config, 0, tree.get_child("order").get_child("lines"), editing.StepInput(tree))
        .steps[0]
        .single_as_list
    )


def test_on_empty_is_guessed_again_for_a_new_path(make_tree):
    step_input = editing.StepInput(make_tree({"orders": [{"id": 1, "tags": ["a"]}, {"id": 2, "tags": []}]}))
    config = editing.suggest_config(Config((Rows(),)), step_input)
    edited = editing.set_path(config, 0, step_input.tree.get_child("orders").get_child("tags"), step_input)
    assert (config.steps[0].on_empty, edited.steps[0].on_empty) == ("drop", "keep")


def test_selecting_unsplittable_entries_splits_their_keyed_object(make_tree):
    tree = make_tree(make_catalogue(3))
    step = editing.set_path(make_rows_config(), 0, tree.get_child("events").entries, editing.StepInput(tree)).steps[0]
    assert (step.path, step.mode) == ("events", "object")


def test_parent_fields_are_specific_to_path_and_step_type(make_tree):
    step_input = editing.StepInput(make_tree({"id": 1, "shop": 2, "lines": [{"n": 1, "taxes": [1]}]}))
    rows = make_rows_config(path="lines", parent_fields=["id"])
    payloads = editing.change_type(rows, 0, "payloads", step_input)
    assert payloads.steps[0].parent_fields is None
    assert editing.change_type(payloads, 0, "rows", step_input, rows.steps).steps[0].parent_fields == ("id",)
    assert "parent_fields" not in editing.set_typed_path(rows, 0, "lines.taxes", step_input).to_dict()["steps"][0]


def test_filter_path_must_be_a_list(make_tree):
    tree = make_tree({"id": 1})
    config = make_rows_config(type="filter", where=[{"field": "id", "test": "empty"}])
    with pytest.raises(ConfigError, match="id is not a list"):
        editing.set_path(config, 0, tree.get_child("id"), editing.StepInput(tree))


def test_new_payloads_step_has_unwrap_single_unlike_the_config_default():
    state = EditorState(STOCK)
    assert editing.change_type(state.config, 0, "payloads", state.get_step_input(0)).steps[0].unwrap_single
    assert editing.add_step(Config((Rows(),)), 0, "payloads", state.get_step_input(0)).steps[0].unwrap_single
    assert not Payloads().unwrap_single


def test_changing_the_type_keeps_shared_options():
    config = make_config({"type": "payloads", "path": LINES_PATH, "batch_size": 5, "index_field": "n"})
    rows = editing.change_type(config, 0, "rows", STEP_INPUT).steps[0]
    assert (rows.path, rows.index_field, rows.parent_prefix, rows.flatten_nested) == (LINES_PATH, "n", "order", True)
    assert get_step_data(editing.change_type(config, 0, "batch", STEP_INPUT)) == [{"type": "batch", "batch_size": 5}]
    assert get_step_data(editing.change_type(config, 0, "remove", STEP_INPUT)) == [
        {"type": "remove", "path": LINES_PATH}
    ]


def test_adding_a_join_enables_parts():
    assert editing.add_step(make_config({"type": "messages", "path": "a"}), 1, "join", STEP_INPUT).steps[0].parts


def test_names_are_derived_from_the_path_unless_customized():
    config = editing.set_typed_path(make_config({"type": "rows"}), 0, "orders.line_items", STEP_INPUT)
    assert (config.steps[0].path, config.steps[0].item_prefix) == (LINES_PATH, "line")
    step = editing.set_typed_path(
        editing.set_options(config, 0, {"parent_prefix": "o"}), 0, "orders.tags", STEP_INPUT
    ).steps[0]
    assert (step.parent_prefix, step.value_column, step.holds) == ("o", "tag", "values")
