"""Tests of core/editor/tracing.py."""

import json

import pytest

from splitwright.core.editor.tracing import trace_output
from support.editor import (
    make_catalogue,
    make_config,
    make_rows_config,
)

ORDERS = {
    "ref": "r",
    "orders": [
        {"id": 1, "tags": ["a", "b"], "line_items": [{"id": 5}, {"id": 5}, {"id": 6}], "notes": ["x", "y", "z"]},
        {"id": 2, "tags": [], "line_items": []},
        {"id": 3, "tags": 7, "line_items": [{"id": 5}], "notes": ["x"]},
    ],
}
DATA = json.dumps(ORDERS, separators=(",", ":")).encode()
LINES_PATH = "orders[].line_items"
METRICS = {"metrics": [{"name": kind, kind: {"dataPoints": [{"n": 1}]}} for kind in ("sum", "gauge", "histogram")]}
POINTS = 'metrics[]["sum","gauge","histogram","exponentialHistogram","summary"].dataPoints'


@pytest.mark.parametrize(
    ("record", "path", "expected_path"),
    [
        (make_catalogue(3), "events.*.topicIds", "events.101.topicIds[0]"),
        (METRICS, POINTS, "metrics[2].histogram.dataPoints[0]"),
    ],
)
def test_output_is_traced_through_a_keyed_object(record, path, expected_path):
    assert trace_output(make_rows_config(path=path), json.dumps(record).encode(), 2).path == expected_path


@pytest.mark.parametrize(
    ("steps", "position", "expected_path"),
    [
        ([{"type": "rows", "path": LINES_PATH}], 1, "orders[0].line_items[1]"),
        ([{"type": "rows", "path": LINES_PATH}], 3, "orders[1].line_items"),
        ([{"type": "rows", "path": LINES_PATH, "on_empty": "drop"}], 3, "orders[2].line_items[0]"),
        ([{"type": "messages", "path": LINES_PATH, "zip_with": ["notes"]}], 1, "orders[0].line_items[1]"),
        ([{"type": "payloads", "path": LINES_PATH, "batch_size": 2}], 0, "orders[0].line_items[0] to [1]"),
        ([{"type": "payloads", "path": "orders"}, {"type": "rows", "path": "line_items"}], 4, "orders[2]"),
        ([{"type": "messages", "mode": "object"}], 1, "orders"),
        ([{"type": "remove", "path": "ref"}], 0, ""),
    ],
)
def test_output_is_traced_to_its_item(steps, position, expected_path):
    assert trace_output(make_config(*steps), DATA, position).path == expected_path
