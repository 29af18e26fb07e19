"""Each type of split is configured in the drawer, saved, and run from the command line."""

import json

import pytest

SHIFTS = [{"id": number, "site": f"site-{number}", "hours": number + 2} for number in range(1, 6)]
ROSTER = {"roster_ref": "R-77", "shifts": SHIFTS}


@pytest.fixture
def payloads(user):
    user.open_file(ROSTER).click_button("Payloads")
    return user


@pytest.fixture
def messages(user):
    user.open_file({"unit": "u1", "codes": "a;b;c", "values": [1, 2, 3], "limits": {"low": 1, "high": 9}})
    user.click_button("Messages")
    return user


@pytest.fixture
def rows(user, orders):
    return user.open_jsonl(orders["orders"], "orders.jsonl")


def test_single_item_payloads_are_arrays_without_unwrap(payloads):
    payloads.click(payloads.get_control("unwrap_single").switch)
    assert payloads.run_saved_config() == [[shift] for shift in SHIFTS]


def test_batch_size_five_gives_one_payload(payloads):
    payloads.type_text(payloads.get_control("batch_size").box, "5")
    assert payloads.run_saved_config() == [SHIFTS]


def test_unwrapped_items_include_a_parent_field(payloads):
    assert payloads.outputs == SHIFTS
    payloads.toggle_parent_field("roster_ref")
    assert payloads.run_saved_config() == [shift | {"roster_ref": "R-77"} for shift in SHIFTS]


def test_remove_this_drops_the_list(payloads):
    payloads.click_button("Remove this")
    assert payloads.run_saved_config() == [{"roster_ref": "R-77"}]
    payloads.click_button("Keep this")
    assert len(payloads.outputs) == 5


def test_string_splits_by_delimiter_or_fixed_length(messages):
    messages.pick_path("codes")
    messages.type_text(messages.get_control("delimiter").box, ";")
    assert [(out["unit"], out["codes"]) for out in messages.run_saved_config()] == [
        ("u1", "a"),
        ("u1", "b"),
        ("u1", "c"),
    ]
    messages.type_text(messages.get_control("fixed_length").box, "2")
    assert messages.get_control("delimiter") is None
    assert [out["codes"] for out in messages.run_saved_config()] == ["a;", "b;", "c"]


def test_array_splits_by_element_or_chunk(messages):
    messages.pick_path("values")
    assert [out["values"] for out in messages.run_saved_config()] == [1, 2, 3]
    messages.type_text(messages.get_control("fixed_length").box, "2")
    assert [out["values"] for out in messages.run_saved_config()] == [[1, 2], [3]]


def test_object_splits_by_entry(messages):
    messages.type_path("limits")
    messages.type_text(messages.get_control("key_field").box, "bound")
    assert [(out["bound"], out["limits"]) for out in messages.run_saved_config()] == [("low", 1), ("high", 9)]


def test_join_restores_a_record_split_with_parts_and_pass_through(messages):
    record = json.loads(messages.document.state.sample_file.read_text())
    messages.pick_path("values")
    messages.click(messages.get_control("parts").switch)
    messages.click(messages.get_control("pass_through").switch)
    first, *_ = messages.run_saved_config()
    assert first["_input"] == record
    assert (first["_parts"]["index"], first["_parts"]["count"], first["_parts"]["type"]) == (0, 3, "array")
    messages.add_step("Rejoin parts")
    assert messages.run_saved_config() == [record]


def test_raw_string_splits_without_a_path(user):
    user.open_file('"x,y"').click_button("Messages")
    user.click_button("String")
    assert user.run_saved_config() == ["x", "y"]


def test_list_of_objects_gives_a_row_per_item(rows):
    assert rows.get_control("parent_prefix").switch.text() == "Keep order fields as"
    assert rows.get_control("item_prefix").switch.text() == "Keep line_items fields as"
    assert rows.columns == ["order.id", "order.tags", "order.labels", "line.id", "line.sku"]
    assert [(out["order.id"], out.get("line.id")) for out in rows.run_saved_config()] == [
        (101, 1),
        (101, 2),
        (102, None),
        (103, 3),
    ]
    rows.select_choice(rows.get_control("on_empty").box, "Drop the row")
    assert rows.preview.run_line.text() == "Split 3 records into 3 rows"
    assert [out["line.sku"] for out in rows.run_saved_config()] == ["A-1", "B-7", "C-2"]


def test_list_of_scalars_gives_a_row_per_value(rows):
    rows.pick_path("tags")
    assert rows.get_control("item_prefix") is None
    assert rows.get_control("value_column").hint.text() == "Each tag becomes its own row, in a column called tag."
    assert rows.get_control("on_empty").box.currentText() == "Keep one row with no value"
    rows.type_text(rows.get_control("value_column").box, "label")
    assert [out.get("label") for out in rows.run_saved_config()] == ["gift", "sale", None, "sale"]


@pytest.mark.parametrize(
    ("record", "field", "expected"),
    [
        ({"device": "p7", "readings": {"temp": 21.5, "ok": True}, "samples": [1, 2]}, "samples", [1, 2]),
        ({"device": "p7", "readings": {"temp": 21.5, "ok": True}}, "readings", [21.5, True]),
        ({"temp": 21.5, "rpm": 1200}, "split_key", ["temp", "rpm"]),
    ],
)
def test_row_per_record_becomes_messages_that_split_something_and_back(user, record, field, expected):
    rows = user.open_file(record).step
    user.click_button("Messages")
    assert [output[field] for output in user.outputs] == expected
    user.click_button("Rows")
    assert user.step == rows


def test_rows_keeps_its_path_after_messages_and_tables(user):
    rows = user.open_file(ROSTER).step
    for label in ("Messages", "Tables", "Rows"):
        user.click_button(label)
    assert user.step == rows
