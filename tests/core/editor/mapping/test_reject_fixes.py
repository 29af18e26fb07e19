"""Tests of core/editor/mapping/reject_fixes.py."""

import json

import pytest

from splitwright.core.editor.mapping.reject_fixes import suggest_reject_fix
from splitwright.core.editor.preview import run_preview
from support.editor import make_config

RECORD = {"id": "x", "xs": ["a" * 1500], "users": {"y": 1}, "ns": [1, 2]}
LOOKUP = {"type": "lookup", "key": "id", "source": "users", "to": "user", "on_missing": "reject"}
PART = {"type": "messages", "path": "ns", "parts": True}


def make_map(**options):
    return {"type": "map", "fields": [{"to": "outer", "fields": [{"from": "id", "to": "key"} | options]}]}


@pytest.mark.parametrize(
    ("steps", "expected_label"),
    [
        ([{"type": "payloads", "path": "xs", "max_bytes": 100}], "Raise the limit to 2 KB"),
        ([{"type": "rows", "path": "id"}], "Count it as a list of one"),
        ([LOOKUP], "Use null"),
        (
            [PART, {"type": "filter", "where": [{"field": "ns", "value": 1}]}, {"type": "join"}],
            "Output incomplete groups",
        ),
        ([make_map(type="number")], "Keep key as text"),
        ([make_map(pattern="[0-9]+")], "Remove the pattern of key"),
        ([{"type": "map", "fields": [{"from": "none", "required": True}]}], "Make none optional"),
        ([{"type": "tables", "fields": {"records": [{"from": "id", "type": "date"}]}}], "Keep id as text"),
    ],
)
def test_fix_removes_the_rejects(steps, expected_label):
    config, sample = make_config(*steps), json.dumps(RECORD).encode()
    fix = suggest_reject_fix(config, len(steps) - 1, run_preview(config, sample).rejects)
    report = run_preview(fix.config, sample).report
    assert (fix.label, report.skipped, report.outputs > 0) == (expected_label, 0, True)


def test_only_a_schema_reject_of_the_reader_has_a_fix():
    config = make_config({"type": "remove", "path": "id"}).replace(schema={"required": ["none"]}, validate=True)
    schema_reject, syntax_reject = run_preview(config, b'{"id":1}\n{broken\n').rejects
    assert suggest_reject_fix(config, -1, [schema_reject]).config == config.replace(validate=False)
    assert suggest_reject_fix(config, -1, [syntax_reject]) is None
