"""The fix buttons of notes never lose data silently, and never make the result worse."""

import json

import pytest
from PySide6.QtCore import QPoint

CUSTOMER = {"id": 1, "customer": {"name": "A", "email": "a@shop.test"}, "total": 3, "lines": [{"n": 1}]}
ORDERS = [
    {"id": 1, "buyer": {"country": "PT"}, "lines": [{"sku": "A", "n": 1}, {"sku": "B", "n": 2}]},
    {"id": 2, "buyer": {"country": "FR"}, "lines": [{"sku": "C", "n": 3}]},
    {"id": 3, "buyer": {"country": "FR"}, "lines": [{"sku": "D", "n": 4}]},
]


def get_fix_labels(user):
    return [note.action_label for note in user.preview.panel.notes if note.action_label]


@pytest.mark.parametrize(
    ("sample", "path", "fix_label", "expected"),
    [
        ({"body": '{"lines": [{"n": 1}]}'}, "body.lines", "Read it as JSON", [{"n": 1}]),
        ({"edges": [{"node": {"n": 1}}]}, "edges", "Take node from each item", [{"n": 1}]),
        ([{"x": [{"n": 1}]}, {"x": {"n": 2}}], "x", "Count it as a list of one", [{"n": 1}, {"n": 2}]),
    ],
)
def test_fix_sets_the_option_that_the_value_requires(user, sample, path, fix_label, expected):
    user.open_config([{"type": "payloads", "unwrap_single": True}], sample).pick_path(path)
    user.click_button(fix_label)
    assert user.outputs == expected
    assert not user.notes


def test_fix_trims_the_padded_pieces_of_a_saved_config(user):
    step = {"type": "payloads", "path": "labels", "mode": "string", "unwrap_single": True}
    user.open_config([step], {"labels": "a, b"}).click_button('Split at "," and trim the pieces')
    assert (user.outputs, user.notes) == (["a", "b"], [])


def test_clash_note_names_the_column_and_its_fix_resolves_it(user, orders):
    user.open_file(orders).pick_path("orders[].line_items")
    user.click(user.get_control("parent_prefix").switch, QPoint(15, 12))
    user.click(user.get_control("item_prefix").switch, QPoint(15, 12))
    (card,) = user.drawer.form.clash_notes.cards
    assert card.note.severity == "problem" and not user.preview.panel.is_expanded
    assert 0 < card.parentWidget().y() - user.get_control("item_prefix").geometry().bottom() < 20
    assert "called id. The one from line_items wins" in user.notes[0]
    assert [row.name for row in user.drawer.columns.list_rows() if row.color == "error"] == ["id"]
    user.click(card.button)
    assert not user.notes
    assert {101, 1} <= {value for value in user.outputs[0].values() if isinstance(value, int)}


def test_suggestions_extract_the_bodies_of_a_queue_event(user):
    user.open_file({"Records": [{"messageId": "m-1", "body": '{"order":1001,"total":29}'}]})
    for text in ("Unpack body", "Payloads", "Take body from each item"):
        user.click_button(text)
    assert user.run_saved_config() == [{"order": 1001, "total": 29}]
    assert user.notes == []


def test_no_fix_reduces_telemetry_to_its_resource(user):
    resource = {"attributes": [{"key": "service", "value": {"stringValue": "shop"}}]}
    scopes = [{"scope": {"name": "s"}, "metrics": [{"name": "sales", "unit": "1"}]}]
    user.open_file({"resourceMetrics": [{"resource": resource, "scopeMetrics": scopes}]})
    assert get_fix_labels(user) == ["Unpack them"]
    user.pick_path("resourceMetrics")
    assert get_fix_labels(user) == ["Unpack them"] and "sales" in json.dumps(user.outputs)


def test_unwrapping_is_not_offered_if_a_later_step_uses_the_wrapper(user):
    steps = [{"type": "rows", "path": "edges"}, {"type": "map", "fields": [{"from": "edge.node"}]}]
    assert get_fix_labels(user.open_config(steps, {"edges": [{"node": {"n": 1}}]})) == []
    user.document.edit(user.document.config.replace(steps=user.document.config.steps[:1]))
    user.wait_until_idle()
    assert get_fix_labels(user) == ["Take node from each item"]


@pytest.mark.parametrize(
    ("step", "path", "note_fixes", "inline_fix"),
    [
        ("remove", "customer.zzz", [], ""),
        ("remove", "customer.emial", ["Remove customer.email instead"], "Remove customer.email instead"),
        ("rows", "totals", ["Use lines"], ""),
        ("rows", "customer.names", ["Use lines"], ""),
        ("rows", "lnes", ["Use lines"], "Use lines"),
    ],
)
def test_path_fix_is_offered_only_for_a_valid_target(user, step, path, note_fixes, inline_fix):
    user.open_config([{"type": step, "path": "lines"}], CUSTOMER).type_path(path)
    fix_button = user.get_control("path").fix_button
    assert get_fix_labels(user) == note_fixes
    assert (fix_button.text() if fix_button.isVisible() else "") == inline_fix


def test_path_fix_sets_required_options(user):
    user.open_config([{"type": "rows", "path": "absent"}], {"body": json.dumps({"lines": [{"n": 1}]})})
    user.click_button("Use body.lines")
    assert user.outputs == [{"line.n": 1}]


def test_path_fix_avoids_name_clashes(user):
    user.open_config([{"type": "rows", "path": "shapes[].typos"}], {"type": "set", "shapes": [{"types": ["a", "b"]}]})
    user.click_button("Use shapes[].types")
    assert user.outputs == [{"type": "set", "type_2": "a"}, {"type": "set", "type_2": "b"}]


def test_oversized_field_used_by_a_later_step_has_no_removal_fix(user):
    steps = [{"type": "rows", "path": "lines"}, {"type": "map", "fields": [{"from": "parent.manual"}]}]
    user.open_config(steps, {"id": 1, "manual": "x" * 5000, "lines": [{"n": n} for n in range(40)]})
    assert user.notes[0].endswith("manual is the largest. Step 2 uses it.") and get_fix_labels(user) == []


def test_clash_fix_that_would_break_a_later_step_has_no_button(user):
    rows = {"type": "rows", "path": "lines", "parent_prefix": None, "item_prefix": None}
    steps = [rows, {"type": "map", "fields": [{"from": "total"}, {"from": "sku"}]}]
    user.open_config(steps, {"id": 1, "total": 3, "lines": [{"id": 2, "sku": "A"}]})
    assert "Keep the prefix" in user.notes[0] and "update step 2" in user.notes[0] and get_fix_labels(user) == []


def test_inject_parts_note_names_the_option_that_it_clears(user):
    steps = [{"type": "messages", "path": "edges", "item_path": "node"}, {"type": "join"}]
    user.open_config(steps, {"edges": [{"node": {"n": 1}}]}).select_step(1)
    assert "That clears its “Field to extract from each item”." in user.notes[0]
    user.click_button("Inject parts")
    assert user.outputs == [{"edges": [{"node": {"n": 1}}]}]


@pytest.mark.parametrize(
    ("step", "label", "expected_options"),
    [
        ({"type": "route", "by": "order.buyer.country"}, "Use buyer.country", {"by": "buyer.country"}),
        (
            {"type": "filter", "where": [{"field": "buyer.contry", "value": "buyer.contry"}]},
            "Use buyer.country",
            {"where": [{"field": "buyer.country", "value": "buyer.contry"}]},
        ),
        (
            {"type": "map", "fields": [{"from": "order.id", "to": "n"}, {"from": "linez"}]},
            "Use these names",
            {"fields": [{"from": "id", "to": "n"}, {"from": "lines"}]},
        ),
    ],
)
def test_missing_field_fix_applies_the_closest_name(user, step, label, expected_options):
    user.open_config([step], ORDERS).click_button(label)
    assert (user.step, user.notes) == (step | expected_options, [])


def test_fix_removes_a_large_copied_keyed_object(user):
    names = {str(1000 + n): f"Name {n}" for n in range(184)}
    sample = {"names": names, "shows": [{"id": n} for n in range(200)]}
    user.open_config([{"type": "rows", "path": "shows", "flatten_nested": True}], sample)
    user.click_button("Leave out names")
    assert user.outputs[0] == {"show.id": 0}


@pytest.mark.parametrize(("total", "is_offered"), [(5, True), ({"net": 5}, False)])
def test_fix_is_offered_only_if_it_improves_the_result(user, total, is_offered):
    user.open_config([{"type": "route", "by": "totl"}], {"total": total})
    notes = user.preview.panel.notes
    assert [note.action_label for note in notes] == ["Use total" if is_offered else ""]


@pytest.mark.parametrize(
    ("value", "mode", "expected_mode"),
    [({"a": 1, "b": 2}, "string", "Object"), ([1, 2], "object", "Array"), ("a,b", "array", "String")],
)
def test_mode_that_rejects_the_value_has_a_fix(user, value, mode, expected_mode):
    user.open_config([{"type": "messages", "path": "readings", "mode": mode}], {"readings": value})
    user.click_button(f"Use the mode {expected_mode}")
    assert len(user.outputs) == 2


def test_suggestion_stays_listed_after_an_edit_and_applies_to_the_new_config(user, monkeypatch):
    user.open_config([{"type": "rows", "path": "xs"}], {"xs": [{"id": 1, "body": '{"n":2}'}]})
    monkeypatch.setattr("splitwright.gui.model.unpack_suggester.REFRESH_DELAY_MS", 60_000)
    user.document.set_options({"item_prefix": "renamed"})
    user.wait_until(lambda: not user.window.session.busy)
    (note,) = user.preview.panel.notes
    monkeypatch.setattr("splitwright.gui.model.unpack_suggester.REFRESH_DELAY_MS", 0)
    note.action()
    user.wait_until_idle()
    assert [step.type for step in user.document.config.steps] == ["unpack", "rows"]
    assert user.document.config.steps[1].item_prefix == "renamed"
