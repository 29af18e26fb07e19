"""Tests of gui/model/unpack_suggester.py."""

import json


def test_unpacking_keeps_an_oversized_field_removed_without_a_warning(user):
    user.open_file({"manual": "x " * 2500, "lines": [{"body": f'{{"n": {n}}}'} for n in range(40)]})
    assert user.notes == ["lines.body holds JSON in text."]
    user.click_button("Unpack body")
    assert (user.step["type"], user.outputs[1]) == ("rows", {"line.body.n": 1})


def test_tip_unpacks_an_event_body(user):
    user.open_file({"Records": [{"body": json.dumps({"order": 1})}]})
    user.click_button("Unpack body")
    assert (user.outputs, user.step["type"]) == ([{"Record.body.order": 1}], "rows")
    assert user.notes == ["Each item has its contents in body."]
