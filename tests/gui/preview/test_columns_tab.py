"""Tests of the Columns tab."""

import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from splitwright.core import load_config
from splitwright.gui.preview import column_editor
from splitwright.gui.preview.column_list import TYPE

ROWS = {"type": "rows", "single_as_list": True, "item_prefix": None}
ORDER = {"id": 1, "total": "2.50", "paid": True, "coupon": "A"}
LEFT = Qt.MouseButton.LeftButton


def list_rows(tab):
    columns = map(tab.get_listed_column, range(tab.list.model().rowCount()))
    return [f"{'+' if column.is_included else '-'}{column.texts[0]}" for column in columns]


@pytest.fixture
def tab(user):
    return user.open_config([ROWS], ORDER).open_columns_tab()


def test_each_row_describes_its_column(user):
    records = [{"id": 1, "note": ""}, {"id": 2, "note": "x"}, {"id": 3}, {"id": "4", "note": "x"}]
    tab = user.open_config([ROWS], "\n".join(map(json.dumps, records))).open_columns_tab()
    assert [tab.get_listed_column(row).texts for row in (0, 1)] == [
        ("id", "Mixed", "id", "100%", "4", "1"),
        ("note", "Text", "note", "50%", "1", "x"),
    ]


def test_unchecking_renaming_typing_and_moving_keep_the_list_open(user, tab):
    user.toggle_column("paid")
    user.click_cell(tab.list, 1, TYPE)
    user.click_popup_action("Number")
    user.type_column_name("sum")
    user.press_keys("Ctrl+Up")
    assert list_rows(tab) == ["+sum", "+id", "-paid", "+coupon"] and tab.new_fields_switch.isChecked()
    assert user.step == {
        "type": "map",
        "fields": [{"from": "total", "to": "sum", "type": "number"}],
        "keep_others": True,
        "exclude": ["paid"],
        "fields_first": True,
    }
    assert [[*output.items()] for output in user.run_saved_config()] == [[("sum", 2.5), ("id", 1), ("coupon", "A")]]
    for _ in range(4):
        user.press_keys("Ctrl+Z")
    assert (user.step, sorted(list_rows(tab))) == (ROWS, ["+coupon", "+id", "+paid", "+total"])


def test_a_new_map_step_passes_every_field_and_opens_the_tab(user):
    user.open_config([ROWS], ORDER).add_step("Map")
    assert user.preview.columns_tab.isVisible() and user.outputs == [ORDER]
    assert user.step == {"type": "map", "fields": [], "keep_others": True}


def test_the_switch_closes_and_opens_the_list(user, tab):
    user.toggle_column("id")
    user.click(tab.new_fields_switch)
    assert user.step == {"type": "map", "fields": [{"from": name} for name in ("total", "paid", "coupon")]}
    user.click(tab.new_fields_switch)
    assert user.step == {"type": "map", "fields": [], "keep_others": True, "exclude": ["id"]}


def test_uncheck_all_keeps_the_config_until_a_column_is_checked(user, tab):
    user.click(tab.list.all_checkbox)
    assert (user.step, tab.new_fields_switch.isChecked(), list_rows(tab)[0]) == (ROWS, False, "-id")
    user.click_tab(user.preview.tabs, 0)
    assert list_rows(user.open_columns_tab())[0] == "+id"
    user.click(tab.list.all_checkbox)
    user.toggle_column("coupon")
    assert user.step == {"type": "map", "fields": [{"from": "coupon"}]}
    user.click(tab.list.all_checkbox)
    assert (user.outputs, tab.new_fields_switch.isChecked()) == ([ORDER], True)


def test_with_a_search_the_header_checkbox_changes_only_the_matches(user, tab):
    user.press_keys("Ctrl+F")
    user.type_text(tab.search, "ID")
    assert list_rows(tab) == ["+id", "+paid"]
    user.click(tab.list.all_checkbox)
    assert (user.step["exclude"], tab.new_fields_switch.isChecked()) == (["id", "paid"], True)


def test_a_row_is_dragged_to_a_new_position(user, tab):
    start, end = (QPoint(120, tab.list.rowViewportPosition(row) + 4) for row in (3, 1))
    QTest.mousePress(tab.list.viewport(), LEFT, pos=start)
    QTest.mouseMove(tab.list.viewport(), end)
    QTest.mouseRelease(tab.list.viewport(), LEFT, pos=end)
    user.wait_until_idle()
    assert ([*user.outputs[0]], tab.list.selected_rows) == (["id", "coupon", "total", "paid"], [1])


def test_a_duplicate_name_is_refused(user, tab, qtbot):
    user.click_cell(tab.list, 0)
    with qtbot.waitSignal(tab.status_message, check_params_cb=lambda text: "already a column" in text):
        user.type_column_name("paid")
    assert user.step == ROWS


def test_save_commits_an_open_name_editor(user, tab):
    user.click_cell(tab.list, 0)
    user.press_keys("F2")
    user.type_text(tab.list.focusWidget(), "Order")
    assert load_config(user.save()).steps[1].fields[0].to == "Order"


def test_edits_do_not_summarize_the_input_again(user, monkeypatch):
    calls, summarize_table = [], column_editor.summarize_table
    monkeypatch.setattr(column_editor, "summarize_table", lambda *args: calls.append(args) or summarize_table(*args))
    user.open_config([ROWS], ORDER)
    assert not calls
    user.open_columns_tab()
    user.toggle_column("id")
    user.toggle_column("paid")
    assert len(calls) == 1


def test_a_field_inside_an_object_is_found_by_search_and_becomes_a_column(user):
    tab = user.open_config(
        [{"type": "payloads", "path": "xs"}], {"xs": [{"id": 1, "geo": {"lat": 5}}]}
    ).open_columns_tab()
    assert list_rows(tab) == ["+id", "+geo"]
    user.toggle_column("geo")
    assert list_rows(tab) == ["+id", "-geo", "-geo.lat"]
    user.type_text(tab.search, "lat", enter=True)
    user.type_column_name("latitude")
    assert user.outputs == [[{"id": 1, "latitude": 5}]]


def test_a_step_before_the_map_shows_the_columns_of_the_map(user):
    user.open_config([ROWS, {"type": "map", "fields": [{"from": "paid", "to": "p"}]}], ORDER).document.select_step(0)
    assert list_rows(user.open_columns_tab()) == ["+p", "-id", "-total", "-coupon"]


def test_unchecking_and_checking_preserves_the_options_of_an_entry(user):
    entries = [{"from": "a", "type": "text", "default": 0, "required": True}, {"to": "k", "value": [1]}, {"from": "b"}]
    user.open_config([{"type": "map", "fields": entries}], {"a": 1, "b": 2}).open_columns_tab()
    for name in ("a", "a", "k", "k"):
        user.toggle_column(name)
    assert user.step["fields"] == entries


def test_options_are_typed_as_one_undo_entry(user, tab):
    user.click_cell(tab.list, 3)
    user.click(tab.options_toggle)
    user.type_text(tab.options.card.pattern, "[A-Z]+", enter=True)
    assert user.document.config.to_dict()["steps"][1]["fields"] == [{"from": "coupon", "pattern": "[A-Z]+"}]
    user.press_keys("Ctrl+Z")
    assert len(user.document.config.steps) == 1


def test_add_menu_builds_a_nested_target(user):
    tab = user.open_config(
        [{"type": "map", "fields": [{"from": "id"}]}], {"id": 7, "pair": [17, "0.5"]}
    ).open_columns_tab()
    user.click_menu_action(tab.add_menu, "Nested object")
    user.click_menu_action(tab.add_menu, "Field")
    user.get_popup().entries.expand_matching(lambda entry: entry.name == "pair")
    user.click_entry("[-1]")
    user.press_keys("Alt+Down")
    user.click_popup_action("Number")
    user.click_menu_action(tab.add_menu, "Constant")
    user.type_text(tab.options.card.constant, "1.10", enter=True)
    user.click_cell(tab.list, 0)
    user.click_menu_action(tab.add_menu, "The record's number")
    assert user.preview.snapshot.payloads[0].data == b'{"id":7,"object":{"pair":0.5,"constant":1.10},"record":1}'


def test_a_map_with_a_path_lists_the_fields_of_its_objects(user):
    step = {"type": "map", "path": "xs", "fields": [], "keep_others": True}
    tab = user.open_config([step], {"id": 1, "xs": [{"a": "1", "b": 2}, {"a": "3"}]}).open_columns_tab()
    assert (list_rows(tab), tab.get_listed_column(1).texts[3]) == (["+a", "+b"], "50%")
    user.toggle_column("b")
    user.click_cell(tab.list, 0, TYPE)
    user.click_popup_action("Integer")
    assert user.outputs == [{"id": 1, "xs": [{"a": 1}, {"a": 3}]}]


def test_lock_closes_the_list_with_types(user, tab):
    user.click(tab.lock_button)
    assert user.step["fields"][0] == {"from": "id", "type": "integer", "required": True}
    assert not tab.new_fields_switch.isChecked()


def test_each_related_table_has_its_own_columns(user):
    sample = {"id": 1, "note": "n", "xs": [{"a": 1, "b": 2}]}
    tab = user.open_config([{"type": "tables", "name": "t"}], sample).open_columns_tab()
    user.toggle_column("note")
    user.click_table("xs")
    user.click(tab.list.all_checkbox)
    user.toggle_column("b")
    assert user.step["fields"] == {"t": {"keep_others": True, "exclude": ["note"]}, "t_xs": [{"from": "b"}]}
    user.click_table("t")
    assert list_rows(tab) == ["+id", "-note"]


def test_keep_only_link_keeps_the_selected_columns(user, tab):
    tab.list.select_rows([1, 3])
    user.click(tab.list.viewport(), tab.list.get_only_rect(3).center())
    assert user.step == {"type": "map", "fields": [{"from": "total"}, {"from": "coupon"}]}


def test_list_scrolls_to_the_top_when_its_input_changes(user):
    user.open_jsonl([{f"field_{index}": status for index in range(80)} for status in (200, 404, 200)], "log.jsonl")
    column_list = user.open_columns_tab().list
    column_list.select_rows([70])
    assert column_list.rowAt(0) > 0
    column_list.menu_requested.emit(QPoint())
    user.click_popup_action("Remove rows with 200")
    assert column_list.rowAt(0) == 0
