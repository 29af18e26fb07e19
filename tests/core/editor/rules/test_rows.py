"""Tests of core/editor/rules/rows.py."""

import pytest

from splitwright.core.editor.rules import get_rules
from splitwright.core.engine.report import NameClash
from support.editor import (
    make_config,
)

LINES_PATH = "orders[].line_items"


@pytest.mark.parametrize(
    ("options", "clash", "changes"),
    [
        ({"item_prefix": None}, NameClash("id", "item_prefix", False), {"item_prefix": "line"}),
        ({"item_prefix": "line"}, NameClash("line.id", "item_prefix", True), {"item_prefix": "line_2"}),
        ({"index_field": "id"}, NameClash("id", "index_field", True), {"index_field": "id_2"}),
        ({"flatten_nested": True}, NameClash("a.b", "flatten_nested", True), {"flatten_nested": False}),
    ],
)
def test_clash_fix_changes_the_responsible_option(options, clash, changes):
    step = make_config({"type": "rows", "path": LINES_PATH, **options}).steps[0]
    assert get_rules(step).suggest_clash_fix(clash, {clash.column}, "").changes == changes
