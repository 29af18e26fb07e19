"""Building the recipes for trees, reports, dates and bulk requests with the window's offers and pickers."""

from pathlib import Path

from PySide6.QtWidgets import QApplication, QMenu

from splitwright.gui.preview.column_list import TYPE

SAMPLES = Path(__file__).parents[3] / "resources/examples/recipes/samples"


def open_sample(user, name):
    return user.open_file((SAMPLES / name).read_text(encoding="utf-8"), name)


def open_header_menu(user, name):
    table = user.preview.table
    user.click(table.header.viewport(), table.header.get_chevron_rect(table.headers.index(name)).center())


def add_field(user, tab, entry_name):
    user.click_menu_action(tab.add_menu, "Field")
    user.click_entry(entry_name)


def test_a_tree_is_flattened(user):
    open_sample(user, "categories.json").click_button("Flatten this tree")
    assert [(row["category.name"], row["category._depth"]) for row in user.outputs[:3]] == [
        ("Tea", 0),
        ("Green", 1),
        ("Sencha", 2),
    ]


def test_a_report_gets_named_columns(user):
    open_sample(user, "report.json").click_button("Name the columns")
    assert [name.split(".")[-1] for name in user.outputs[0]] == ["country", "device", "sessions", "revenue"]


def test_the_forms_pick_the_children_the_names_and_the_cell_value(user):
    record = {"cols": ["a"], "rows": [{"cells": [{"x": 1, "y": 2}]}]}
    user.open_config([{"type": "unpack", "path": "rows[].cells", "as": "columns", "names": ["n"]}], record)
    user.pick_field(user.get_control("names_from").button, "cols")
    user.pick_field(user.get_control("cell_path").button, "y")
    assert user.outputs[0]["rows"] == [{"cells": {"a": 2}}]
    user.open_config([{"type": "unpack", "path": "rows", "as": "tree"}], record)
    user.pick_field(user.get_control("children").button, "cells")
    assert [node["_depth"] for node in user.outputs[0]["rows"]] == [0, 1]


def test_events_are_routed_by_shop_and_day(user):
    open_header_menu(open_sample(user, "clicks.jsonl"), "at")
    header_menu = QApplication.activePopupWidget()
    (date_menu,) = [menu for menu in header_menu.findChildren(QMenu) if menu.title() == "Convert to date"]
    user.click_menu_action(date_menu, "Timestamp from milliseconds: 1777881600250 → 2026-05-04T08:00:00.25Z")
    tab = user.open_columns_tab()
    add_field(user, tab, "at")
    user.type_column_name("day")
    user.click_cell(tab.list, tab.list.selected_rows[0], TYPE)
    user.click_popup_action("Date from milliseconds")
    for name, action in (("shop", "Route by this column"), ("day", "Also route by this column")):
        user.click_cell(tab.list, [*user.outputs[0]].index(name))
        tab.list.menu_requested.emit(tab.pos())
        user.click_popup_action(action)
    assert [*user.final_snapshot.named] == ["north_2026-05-04", "north_2026-05-05", "south_2026-05-04"]
    user.select_step(len(user.document.config.steps) - 1)
    user.click(user.get_control("by").rows[0].remove_button)
    assert user.step["by"] == "day"
    user.pick_field(user.get_control("by").add_button, "shop")
    assert user.step["by"] == ["day", "shop"]
    assert user.document.config.fixed_types == {"at": "timestamp", "day": "date"}


def test_a_template_is_built_from_picked_fields(user):
    tab = user.open_config(
        [{"type": "map", "fields": [{"from": "a"}, {"from": "b"}]}], {"a": "x", "b": "y"}
    ).open_columns_tab()
    user.click_menu_action(tab.add_menu, "Template")
    for name in "ab":
        user.click(tab.options.card.insert_button)
        user.click_entry(name)
    assert [*user.outputs[0].values()] == ["x", "y", "xy"]


def test_the_card_reads_a_date_and_joins_a_list(user):
    steps = [{"type": "map", "fields": [{"from": "at"}, {"from": "tags"}]}]
    tab = user.open_config(steps, {"at": "03/04/2026", "tags": ["a", "b"]}).open_columns_tab()
    card = tab.options.card
    user.click(tab.options_toggle)
    user.click_cell(tab.list, 0)
    user.activate_choice(card.type, "Date")
    assert card.time_input.currentText() == "ISO 8601: 03/04/2026 → invalid"
    user.activate_choice(card.time_input, "%m/%d/%Y: 03/04/2026 → 2026-03-04")
    user.type_text(card.format, "%d/%m/%Y", enter=True)
    user.click_cell(tab.list, 1)
    user.click(card.join_switch)
    assert user.outputs == [{"at": "2026-04-03", "tags": "a, b"}]
    user.click_cell(tab.list, 0)
    user.activate_choice(card.type, "Text")
    assert user.step["fields"][0] == {"from": "at", "type": "text"}


def test_a_nested_list_is_mapped_in_place(user):
    user.open_config([{"type": "map", "fields": [], "keep_others": True}], {"id": 1, "lines": [{"a": 1, "b": 2}]})
    user.pick_path("lines")
    user.open_columns_tab()
    user.toggle_column("a")
    assert user.outputs == [{"id": 1, "lines": [{"b": 2}]}]


def test_a_template_follows_a_renamed_column(user):
    rows = {"type": "rows", "path": "xs", "item_prefix": "a"}
    user.open_config([rows, {"type": "map", "fields": [{"to": "key", "template": "{{{a.id}}}"}]}], {"xs": [{"id": 1}]})
    user.select_step(0)
    user.type_text(user.get_control("item_prefix").box, "b", enter=True)
    assert user.outputs == [{"key": "{1}"}]


def test_bulk_requests_are_built(user):
    steps = [{"type": "payloads", "path": "products", "unwrap_single": True}]
    user.open_config(steps, (SAMPLES / "products.json").read_text(encoding="utf-8")).add_step("Map")
    tab = user.preview.columns_tab
    user.click(tab.list.all_checkbox)
    add_field(user, tab, "The whole record")
    for name in ("action", "index"):
        user.click_menu_action(tab.add_menu, "Nested object")
        user.type_column_name(name)
    add_field(user, tab, "sku")
    user.type_column_name("_id")
    user.click_cell(tab.list, 0)
    user.press_keys("Ctrl+Down")
    user.add_step("Batch")
    user.click(user.get_control("spread").switch)
    assert user.outputs[0][:2] == [{"index": {"_id": "TEA-14"}}, {"sku": "TEA-14", "name": "Oolong", "price": 7.9}]
