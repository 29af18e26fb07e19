"""Tests of core/editor/mapping/drift.py."""

import pytest

from splitwright.core.editor.mapping.drift import apply_column_rename, compute_drift, get_unresolved_drift
from support.editor import encode_lines, load_outputs, make_config

ROW_PER_RECORD = {"type": "rows", "single_as_list": True, "item_prefix": None}


@pytest.mark.parametrize("lock", [False, True])
def test_renamed_column_is_detected_and_applied(lock):
    before, after = (
        encode_lines({"id": 1, "sum": 2, "note": "a"}),
        encode_lines({"order_id": 5, "sum": "3", "paid": True}),
    )
    fields = [{"from": "id", "type": "integer", "required": True}, {"from": "sum"}, {"from": "note"}]
    config = make_config(ROW_PER_RECORD, *[{"type": "map", "fields": fields}] * lock)
    drift = compute_drift(config, before, after)
    assert drift[:4] == (["id", "note"], ["order_id", "paid"], {"sum": ("number", "text")}, {"id": "order_id"})
    config = apply_column_rename(config, "id", "order_id")
    assert load_outputs(config, after)[0]["id"] == 5
    assert get_unresolved_drift(config, drift) == (["note"], ["paid"], drift.retyped, {}, drift.nested)


def test_renamed_nested_field_is_detected_and_applied():
    config = make_config({"type": "map", "fields": [{"from": "buyer.mail", "to": "to"}]})
    after = encode_lines({"buyer": {"email": "b"}})
    assert compute_drift(config, encode_lines({"buyer": {"mail": "a"}}), after).renamed == {"buyer.mail": "buyer.email"}
    assert load_outputs(apply_column_rename(config, "buyer.mail", "buyer.email"), after) == [{"to": "b"}]


def test_an_excluded_column_stays_excluded_under_its_new_name():
    config = make_config({"type": "map", "fields": [], "keep_others": True, "exclude": ["mail"]})
    after = encode_lines({"id": 1, "email": "a"})
    drift = compute_drift(config, encode_lines({"id": 1, "mail": "a"}), after)
    config = apply_column_rename(config, "mail", "email")
    assert (load_outputs(config, after), get_unresolved_drift(config, drift).renamed) == ([{"id": 1}], {})
