"""Each basic job takes at most 10 clicks, with no typed path."""

import pytest
from PySide6.QtTest import QTest

pytestmark = pytest.mark.sweep
MAX_CLICKS = 10
SHIFTS = [{"id": "a", "site": "north"}, {"id": "b", "site": "south"}]
DEVICE = {"device": "p7", "readings": {"temp": "hot", "ok": True}, "samples": ["a", "b"], "codes": "x,y"}
PRODUCT = {"id": "p", "tags": ["gift", "sale"], "line_items": [{"sku": "A"}, {"sku": "B"}]}


@pytest.fixture(autouse=True)
def limit_clicks(monkeypatch):
    clicks, click = [], QTest.mouseClick

    def count_click(*arguments, **options):
        clicks.append(arguments)
        click(*arguments, **options)

    monkeypatch.setattr(QTest, "mouseClick", count_click)
    yield
    assert 0 < len(clicks) <= MAX_CLICKS


def click_path(user, path):
    entries = user.open_picker().entries
    user.click_item(entries, user.find_item(entries, path))


def test_single_item_payloads_with_a_parent_field(user):
    user.open_file({"roster_ref": "R", "shifts": SHIFTS}).click_button("Payloads")
    user.click(user.get_control("unwrap_single").switch)
    user.toggle_parent_field("roster_ref")
    assert user.outputs == [[shift | {"roster_ref": "R"}] for shift in SHIFTS]


def test_list_is_removed(user):
    user.open_file({"roster_ref": "R", "shifts": SHIFTS}).click_button("Payloads")
    user.click_button("Remove this")
    assert user.outputs == [{"roster_ref": "R"}]


@pytest.mark.parametrize(
    ("path", "expected"), [("readings", ["hot", True]), ("samples", ["a", "b"]), ("codes", ["x", "y"])]
)
def test_messages_in_each_mode_with_parts(user, path, expected):
    user.open_file(DEVICE).click_button("Messages")
    click_path(user, path)
    user.click(user.get_control("parts").switch)
    assert [(output["device"], output[path], "_parts" in output) for output in user.outputs] == [
        ("p7", value, True) for value in expected
    ]


def test_fixed_length_is_typed_over_its_off_label_and_the_input_is_passed_through(user):
    user.open_file(DEVICE).click_button("Messages")
    click_path(user, "samples")
    box = user.get_control("fixed_length").box
    user.click(box.lineEdit())
    QTest.keyClicks(box, "2")
    user.click(user.get_control("pass_through").switch)
    assert [(output["samples"], output["_input"]) for output in user.outputs] == [(["a", "b"], DEVICE)]
    assert "single_as_list" not in user.step


def test_object_is_found_by_searching_the_picker(user):
    user.open_file(DEVICE).click_button("Messages")
    user.pick_path("readings")
    assert [output["split_key"] for output in user.outputs] == ["temp", "ok"]


@pytest.mark.parametrize(
    ("path", "column", "expected"), [("line_items", "line.sku", ["A", "B"]), ("tags", "tag", ["gift", "sale"])]
)
def test_rows_of_records_and_of_plain_values(user, path, column, expected):
    click_path(user.open_jsonl([PRODUCT], "orders.jsonl"), path)
    assert [(row["order.id"], row[column]) for row in user.outputs] == [("p", value) for value in expected]
