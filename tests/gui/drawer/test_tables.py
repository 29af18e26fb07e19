"""Tests of gui/drawer/tables.py."""

import pytest

ORDERS = [
    {"id": 1, "buyer": {"country": "PT"}, "lines": [{"sku": "A", "n": 1}, {"sku": "B", "n": 2}]},
    {"id": 2, "buyer": {"country": "FR"}, "lines": [{"sku": "C", "n": 3}]},
    {"id": 3, "buyer": {"country": "FR"}, "lines": [{"sku": "D", "n": 4}]},
]
NESTED_ORDER = {
    "order": {"id": 7, "tags": ["a"], "lines": [{"sku": "A", "taxes": [{"rate": 1}]}, {"sku": "B", "taxes": []}]}
}
ORDER_TABLE_STEPS = [{"type": "tables", "path": "order", "single_as_list": True}]


def test_fix_names_a_list_that_is_sometimes_a_single_object(user):
    user.open_config([{"type": "tables"}], [{"id": 1, "line": [{"n": 1}]}, {"id": 2, "line": {"n": 2}}])
    user.click_button("Put it in the list's table")
    assert user.step["lists"] == ["line"]


def test_switching_to_tables_keeps_the_parent_records(user):
    rows = user.open_jsonl(ORDERS, "orders.jsonl").step
    user.click_button("Tables")
    assert user.preview.snapshot.report.named == {"orders": 3, "orders_lines": 4}
    assert not user.notes
    user.click_button("Rows")
    assert user.step == rows


def test_main_table_name_follows_the_path_unless_set_by_the_user(user):
    user.open_jsonl(ORDERS, "orders.jsonl").click_button("Tables")
    user.pick_path("lines")
    assert user.preview.snapshot.report.named == {"lines": 4}
    user.type_text(user.get_control("name").box, "sales")
    user.click_button("Start at the record")
    assert user.preview.snapshot.report.named == {"sales": 3, "sales_lines": 4}


def test_switching_to_tables_keeps_the_entries_of_a_keyed_object(user):
    events = {"501": {"name": "a", "topics": [1, 2]}, "502": {"name": "b", "topics": [3]}}
    user.open_config([{"type": "rows", "path": "events.*.topics"}], {"events": events}).click_button("Tables")
    assert user.preview.snapshot.report.named == {"events": 2, "events_topics": 3}


@pytest.mark.parametrize("path", ["queues.*", "queues.*[].lines"])
def test_tables_of_keyed_lists_start_at_their_items(user, path):
    user.open_config([{"type": "rows", "path": path}], {"queues": {"q-0": ORDERS[:1], "q-1": ORDERS[1:]}}).click_button(
        "Tables"
    )
    assert user.preview.snapshot.report.named == {"queues": 3, "queues_lines": 4}


def test_note_lists_the_fields_that_tables_omit(user):
    user.open_file({"id": "b1", "type": "batch", "entry": [{"resource": {"a": 1}}] * 2}, "bundle.json").click_button(
        "Tables"
    )
    assert user.notes[0] == "These fields are outside entry, so no table has them: id, type."
    user.click_button("Start at the record")
    assert (user.preview.snapshot.report.named, user.notes) == ({"bundle": 1, "bundle_entry": 2}, [])


def test_tables_start_at_the_outermost_list_and_switching_back_restores_the_step(user, orders):
    before = user.open_file(orders).step
    user.click_button("Tables")
    assert user.preview.output_tabs.counts == {"orders": 3, "orders_line_items": 3, "orders_tags": 3}
    user.click_button("Rows")
    assert user.step == before


def test_picking_an_object_gives_one_row(user):
    user.open_config([{"type": "tables", "path": "order.lines", "lists": ["taxes"]}], NESTED_ORDER).pick_path("order")
    assert [user.step] == ORDER_TABLE_STEPS


def test_checking_a_list_checks_its_ancestors_and_tables_can_be_renamed(user):
    user.open_config(ORDER_TABLE_STEPS, NESTED_ORDER)
    user.click_table("lines", "checkbox")
    assert user.step["lists"] == ["tags"]
    user.click_table("taxes", "checkbox")
    assert user.step["lists"] == ["tags", "lines", "lines[].taxes"]
    assert user.preview.output_tabs.name == "order_lines_taxes"
    user.click_table("lines")
    user.type_text(user.get_control("name").box, "items")
    assert user.preview.output_tabs.name == "items"
    assert user.preview.output_tabs.counts == {"order": 1, "order_tags": 1, "items": 2, "items_taxes": 1}


def test_copy_down_offers_only_fields_of_parent_tables(user):
    user.open_config(ORDER_TABLE_STEPS, NESTED_ORDER).click(user.get_control("copy_down").button)
    assert [item.entry.name for item in user.get_popup().entries.iter_items()] == ["id", "sku"]
    user.click_entry("id")
    user.click_table("tags")
    assert user.preview.table.headers[:4] == ["_row", "_parent", "_position", "order_id"]


def test_keep_only_and_the_heading_checkbox_replace_the_selection(user):
    user.open_config(ORDER_TABLE_STEPS, NESTED_ORDER).click_table("taxes", "only")
    assert (user.step["lists"], user.preview.output_tabs.name) == (["lines", "lines[].taxes"], "order_lines_taxes")
    checkbox = user.get_control("lists").all_checkbox
    user.click(checkbox)
    assert [user.step] == ORDER_TABLE_STEPS
    user.click(checkbox)
    assert (user.step["lists"], user.preview.output_tabs.name) == ([], "order")


def test_diagram_works_by_keyboard(user):
    user.open_config(ORDER_TABLE_STEPS, NESTED_ORDER).get_control("lists").diagram.setFocus()
    user.press_keys("Down")
    assert user.preview.output_tabs.name == "order_tags"
    user.press_keys("Space")
    assert (user.step["lists"], user.preview.output_tabs.name) == (["lines", "lines[].taxes"], "order")


def test_duplicate_table_name_is_refused(user):
    user.open_config(ORDER_TABLE_STEPS, NESTED_ORDER).click_table("tags")
    user.type_text((control := user.get_control("name")).box, "order")
    assert control.error and [user.step] == ORDER_TABLE_STEPS
    assert user.preview.output_tabs.name == "order_tags"
