"""Tests of gui/pipeline/step_actions.py."""

import json

ORDERS = [
    {"id": 1, "buyer": {"country": "PT"}, "lines": [{"sku": "A", "n": 1}, {"sku": "B", "n": 2}]},
    {"id": 2, "buyer": {"country": "FR"}, "lines": [{"sku": "C", "n": 3}]},
    {"id": 3, "buyer": {"country": "FR"}, "lines": [{"sku": "D", "n": 4}]},
]
NESTED_ORDER = {
    "order": {"id": 7, "tags": ["a"], "lines": [{"sku": "A", "taxes": [{"rate": 1}]}, {"sku": "B", "taxes": []}]}
}
ORDER_TABLE_STEPS = [{"type": "tables", "path": "order", "single_as_list": True}]


def test_add_menu_groups_the_step_types(user):
    texts = [action.text() for action in user.start().drawer.steps.add_menu.actions() if action.text()]
    assert texts[:6] == ["Split", "Payloads", "Messages", "Rows", "Tables", "Transform"]
    assert texts.index("Combine") < texts.index("Rejoin parts") < texts.index("Output") < texts.index("Batch")


def test_steps_are_added_moved_and_removed(user, orders):
    user.open_config([{"type": "payloads", "path": "orders", "unwrap_single": True}], orders).add_step("Rows")
    assert (user.step["path"], user.step["parent_prefix"]) == ("line_items", None)
    user.add_step("Batch")
    user.press_keys("Ctrl+Shift+PgUp")
    assert [step.type for step in user.document.config.steps] == ["payloads", "batch", "rows"]
    user.press_keys("Ctrl+Shift+Del")
    assert [step.type for step in user.document.config.steps] == ["payloads", "rows"]


def test_step_added_at_the_source_comes_first(user, orders):
    user.open_config([{"type": "rows", "path": "orders"}], orders).select_step(-1).add_step("Remove")
    assert [step.type for step in user.document.config.steps] == ["remove", "rows"]
    assert user.preview.pipeline.selected_chip.step_index == 0


def test_changing_the_step_type_and_back_restores_options(user, orders):
    step = {"type": "payloads", "path": "orders[].line_items", "parent_fields": ["batch"], "max_bytes": 900}
    user.open_config([step], orders)
    for shape in ("Rows", "Messages", "Payloads"):
        user.click_button(shape)
    assert user.step == step


def test_add_menu_sets_up_sqs_as_one_undo_entry(user):
    items = [{"sku": "A", "size": {"cm": 3}}]
    guess = user.open_file({"shop": "Pier", "items": items}).document.config
    user.add_step("SQS requests")
    assert user.step["type"] == "batch"
    (request,) = user.outputs
    assert [json.loads(entry["MessageBody"]) for entry in request["Entries"]] == items
    user.document.undo()
    assert user.document.config == guess


def test_new_route_defaults_to_a_nested_low_cardinality_string(user):
    user.open_jsonl(ORDERS, "orders.jsonl").drawer.steps.change_type("route")
    assert user.step == {"type": "route", "by": "buyer.country"}


def test_new_steps_are_inserted_before_a_named_output_step(user):
    user.open_config(ORDER_TABLE_STEPS, NESTED_ORDER).add_step("Filter")
    assert [step.type for step in user.document.config.steps] == ["filter", "tables"]
    user.drawer.steps.add_menu.aboutToShow.emit()
    enabled = {action.text(): action.isEnabled() for action in user.drawer.steps.add_menu.actions()}
    assert [enabled[text] for text in ("Tables", "Route", "SQS requests", "Map")] == [False, False, False, True]


def test_new_route_defaults_to_the_lowest_cardinality_field(user):
    records = [{"id": f"n{n}", "shop": "x", "kind": "ab"[n % 2]} for n in range(6)]
    user.open_config([{"type": "rows", "path": "all"}], {"all": records}).add_step("Route")
    assert user.preview.output_tabs.counts == {"a": 3, "b": 3}


def test_commands_before_the_first_guess_apply_to_the_guess(user):
    user.start().document.use_sample(user.write_file("sheets.json", {"ref": 1, "sheets": [{"id": 1}, {"id": 2}]}))
    assert user.document.state.needs_suggestion
    user.drawer.steps.change_type("payloads")
    user.drawer.steps.add_step("batch")
    user.wait_until(lambda: len(user.document.config.steps) == 2)
    user.wait_until_idle()
    assert user.outputs == [[{"id": 1}, {"id": 2}]]


def test_step_menu_shows_only_the_actions_that_apply(user, orders):
    menu = user.open_file(orders).drawer.steps.step_menu
    menu.popup(user.window.pos())
    assert [action.iconText() for action in menu.actions() if action.isVisible()] == ["Change step to"]
    menu.close()
    user.add_step("Batch")
    user.press_keys("Ctrl+Shift+Del")
    assert len(user.document.config.steps) == 1
