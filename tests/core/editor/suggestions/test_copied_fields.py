"""Tests of core/editor/suggestions/copied_fields.py."""

import pytest

from splitwright.core.data.paths import parse_path
from splitwright.core.editor.suggestions.copied_fields import ParentFieldSelection
from support.editor import make_rows_config


@pytest.mark.parametrize(
    ("options", "excluded", "expected"),
    [
        ({}, "shop", ["orders[].id", "orders[].buyer"]),
        ({}, "orders[].buyer.ssn", ["shop", "orders[].id", "orders[].buyer.name"]),
        ({"parent_fields": ["orders", "elsewhere"]}, "orders[].id", ["orders[].buyer", "elsewhere"]),
        ({"parent_fields": ["orders.buyer.ssn", "shop"]}, "orders[].buyer", ["shop"]),
    ],
)
def test_excluding_a_parent_field_keeps_the_others(make_tree, options, excluded, expected):
    tree = make_tree({"shop": 1, "orders": [{"id": 1, "buyer": {"name": "A", "ssn": 2}, "lines": [1]}]})
    step = make_rows_config(path="orders[].lines", **options).steps[0]
    assert ParentFieldSelection(step, tree).list_paths_without(parse_path(excluded)) == expected
