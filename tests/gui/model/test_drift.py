"""Tests of gui/model/drift.py."""

import pytest

ROW_PER_RECORD = {"type": "rows", "single_as_list": True, "item_prefix": None}
ORDER = {"id": 1, "total": 2.5, "city": "Lyon"}


def open_changed_sample(user, steps, sample):
    user.open_config(steps, ORDER)
    assert not user.notes
    user.document.use_sample(user.write_file("next.json", sample))
    user.wait_until_idle()


def test_added_and_renamed_fields_are_shown_and_the_rename_is_mapped(user):
    open_changed_sample(user, [ROW_PER_RECORD], {"order_id": 1, "total": 2.5, "city": "Lyon", "is_gift": True})
    assert user.notes == ["id is missing, and may have been renamed to order_id.", "New since sample.json: is_gift."]
    assert all(row.isVisible() for row in user.preview.panel.rows)
    user.click_button("Map to the old name")
    assert user.outputs == [ORDER | {"is_gift": True}]
    assert user.notes == ["New since sample.json: is_gift."]
    user.click(user.preview.panel.rows[0].secondary_button)
    assert not user.notes


def test_renamed_field_of_a_map_is_reported_once(user):
    steps = [ROW_PER_RECORD, {"type": "map", "fields": [{"from": "id"}, {"from": "total", "type": "number"}]}]
    open_changed_sample(user, steps, {"order_id": 1, "total": "3", "city": "Lyon"})
    assert user.notes == [
        "id is missing, and may have been renamed to order_id.",
        "Type changed since sample.json: total (number → text).",
    ]
    user.click_button("Map to the old name")
    assert user.outputs == [{"id": 1, "total": 3}]


def test_filter_on_a_renamed_field_has_its_own_fix(user):
    steps = [ROW_PER_RECORD, {"type": "filter", "where": [{"field": "city", "value": "Lyon"}]}]
    open_changed_sample(user, steps, {"id": 1, "total": 2.5, "city_": "Lyon"})
    user.click_button("Use city_")
    user.click_button("Map to the old name")
    assert (user.outputs, user.notes) == ([ORDER], [])


@pytest.mark.parametrize(
    ("fields", "sample", "fix_label", "expected"),
    [
        (None, ORDER | {"is_gift": True}, "Leave out", ORDER),
        ([{"from": "id"}], ORDER | {"is_gift": True}, "Add to the output", {"id": 1, "is_gift": True}),
        (None, {"id": 1, "total": 2.5}, "Output as null", ORDER | {"city": None}),
        (None, ORDER | {"total": "2.5"}, "Convert to the old type", ORDER),
    ],
)
def test_each_kind_of_difference_has_a_fix(user, fields, sample, fix_label, expected):
    open_changed_sample(user, [ROW_PER_RECORD, *([{"type": "map", "fields": fields}] if fields else [])], sample)
    notes = user.notes
    user.click_button(fix_label)
    assert (user.outputs, user.notes) == ([expected], [])
    user.document.undo()
    user.wait_until_idle()
    assert user.notes == notes


def test_a_conversion_that_would_reject_records_is_not_offered(user):
    open_changed_sample(user, [ROW_PER_RECORD], ORDER | {"total": "free"})
    assert user.preview.panel.rows[0].button.text() == "Dismiss"
    user.click_button("Dismiss")
    assert not user.notes
