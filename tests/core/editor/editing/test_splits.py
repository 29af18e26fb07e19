"""Tests of core/editor/editing/splits.py."""

import pytest

from splitwright.core.editor import editing
from splitwright.core.editor.mapping.drift import compute_drift
from support.editor import (
    encode_lines,
    get_input,
    guess_config,
    make_config,
    run_without_rejects,
)

CATALOG_SHOWS = [{"id": number, "venue": "Pier"} for number in range(50)]
CATALOG = {"day": 1, "names": {str(1000 + number): f"Name {number}" for number in range(80)}, "shows": CATALOG_SHOWS}
INVOICES = [{"id": 1, "line": [{"sku": "A"}, {"sku": "B"}], "tags": ["x"]}, {"id": 2, "line": {"sku": "C"}}]


def test_first_guess_keeps_a_field_that_is_added_later():
    config = guess_config(CATALOG)
    later = CATALOG | {"region": "EU"}
    assert run_without_rejects(config, later)[0] == {
        "parent.day": 1,
        "parent.region": "EU",
        "show.id": 0,
        "show.venue": "Pier",
    }
    assert compute_drift(config, encode_lines(CATALOG), encode_lines(later)).added == ["parent.region"]


def test_first_guess_accepts_data_without_the_excluded_field():
    assert len(run_without_rejects(guess_config(CATALOG), {"day": 1, "shows": CATALOG_SHOWS})) == len(CATALOG_SHOWS)


def test_second_guess_replaces_the_first():
    config = guess_config(CATALOG)
    assert editing.suggest_config(config, get_input(config, 0, CATALOG)) == config


def test_selecting_an_excluded_field_restores_it():
    config = guess_config(CATALOG)
    step_input = get_input(config, 1, CATALOG)
    config, index = editing.select_node(config, 1, step_input.before_removal.tree.get_child("names"), step_input)
    assert ([step.path for step in config.steps], index) == (["shows", "names"], 1)
    assert len(run_without_rejects(config, CATALOG)) == len(CATALOG["names"])


@pytest.mark.parametrize("type_name", ["tables", "messages", "payloads"])
def test_changing_the_step_type_restores_excluded_fields(type_name):
    config = guess_config(CATALOG)
    config, index = editing.select_step_type(config, 1, type_name, get_input(config, 1, CATALOG))
    assert ([step.type for step in config.steps], index) == ([type_name], 0)


def test_user_remove_step_is_never_dropped():
    config = make_config({"type": "remove", "path": "names"}, {"type": "rows", "path": "shows"})
    edited, _ = editing.select_step_type(config, 1, "payloads", get_input(config, 1, CATALOG))
    assert edited.steps[0] == config.steps[0]


@pytest.mark.parametrize(("key", "field"), [("data", "orders"), ("createdBy", "roles"), ("body", "ns:orders")])
def test_field_name_stays_in_the_path(key, field):
    assert guess_config({key: {field: CATALOG_SHOWS}}).steps[-1].path == f"{key}.{field}"


@pytest.mark.parametrize(
    ("lone_value", "lists"), [({"sku": "C"}, ["line", "tags"]), ("C", ["line", "tags"]), (None, None), ([], None)]
)
def test_tables_step_names_its_lists_if_one_is_sometimes_a_single_value(lone_value, lists):
    records = [INVOICES[0], {"id": 2, "line": lone_value}]
    config = guess_config(*records)
    config, index = editing.select_step_type(config, 0, "tables", get_input(config, 0, *records))
    assert config.to_dict()["steps"][index].get("lists") == lists
