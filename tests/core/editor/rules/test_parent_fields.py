"""Tests of core/editor/rules/parent_fields.py."""

import json

import pytest

from splitwright.core.editor import editing
from splitwright.core.editor.preview import run_preview
from splitwright.core.editor.rules import get_rules
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.tree import build_tree
from splitwright.core.errors import ConfigError
from support.editor import encode_lines, make_config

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


@pytest.mark.parametrize("type_name", ["payloads", "tables"])
def test_clash_with_a_parent_field_is_fixed_with_as(type_name):
    record = {"id": 7, "lines": [{"id": 1}]}
    config = make_config({"type": type_name, "path": "lines", "parent_fields": ["id"]})
    report = run_preview(config, encode_lines(record)).report
    assert '{"path": "id", "as": "parent_id"}' in report.warnings[0]
    fix = get_rules(config.steps[0]).suggest_clash_fix(report.steps[0].clashes[0], {"id"}, "")
    assert fix.changes == {"parent_fields": [{"path": "id", "as": "parent_id"}]}
    assert run_preview(editing.set_options(config, 0, fix.changes), encode_lines(record)).report.skipped == 0


@pytest.mark.parametrize(
    "options", [{"parent_fields": ["id", "buyer.id"]}, {"parent_fields": ["id"], "index_field": "id"}]
)
def test_duplicate_parent_field_error_suggests_as(options):
    with pytest.raises(ConfigError, match='Rename the parent field with "as"'):
        make_config({"type": "payloads", "path": "lines", **options})


def test_added_parent_field_gets_an_unused_name():
    step = make_config({"type": "payloads", "path": LINES_PATH, "parent_fields": ["ref"]}).steps[0]
    assert editing.add_parent_field(step, "orders[].id", STEP_INPUT.get_item_fields(step)) == [
        "ref",
        {"path": "orders[].id", "as": "order_id"},
    ]
