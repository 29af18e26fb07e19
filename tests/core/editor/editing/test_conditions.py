"""Tests of core/editor/editing/conditions.py."""

from splitwright.core.editor.editing.conditions import evaluate_conditions
from support.editor import encode_lines, make_config


def test_items_of_a_nested_list_are_counted_once_for_each_value():
    lines = [{"tags": ["a", "a", "b"]}, {"tags": "b"}, {"tags": [{}]}]
    config = make_config({"type": "filter", "path": "orders[].lines", "where": [{"field": "tags", "value": "a"}]})
    evaluation = evaluate_conditions(config, 0, encode_lines({"orders": [{"lines": lines[:1]}, {"lines": lines[1:]}]}))
    assert evaluation.record_count == 3
    assert [*evaluation.results.values()] == [(1, [(b'"b"', 2), (b'"a"', 1)])]
