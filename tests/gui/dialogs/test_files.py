"""Tests of gui/dialogs/files.py."""

import json

from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
    QLabel,
    QLineEdit,
)

from splitwright.core.api import split_bytes
from splitwright.core.config import load_config
from splitwright.core.steps import STEP_TYPES
from splitwright.core.steps.options import get_options

UNUSUAL_STEPS = [
    {"type": "rows", "path": "orders.line_items"},
    {"type": "rows", "path": "$.orders[*].tags[]", "holds": "values", "item_prefix": None, "trim": True},
    {"type": "rows", "path": "orders[].labels", "mode": "string", "delimiter": "\n", "index_field": "n"},
    {"type": "payloads", "path": "orders", "batch_size": 2**40, "max_bytes": 1001, "unwrap_single": True},
    {"type": "payloads", "path": "orders", "batch_size": None, "parent_fields": [{"path": "batch", "as": "batch"}]},
    {"type": "messages", "path": "orders[].tags", "zip_with": ["a, b"], "key_field": "k", "optional": True},
    {"type": "join", "levels": 1, "on_incomplete": "emit", "max_held_mb": 2**33},
    {"type": "map", "fields": [{"from": "batch"}, {"from": "batch", "to": "again"}, {"from": "absent"}]},
    {"type": "map", "fields": [{"to": "a", "fields": [{"from": "orders[0].id", "type": "text"}]}], "keep_others": True},
    {"type": "filter", "path": "orders", "where": [{"field": "$.id", "test": "in", "value": [101, "a, b", None]}]},
    {"type": "unpack", "path": "orders.tags", "as": "columns", "names": ["a, b", "c"]},
    {"type": "tables", "path": "orders", "lists": ["$.tags[]", {"path": "absent", "as": "x"}], "copy_down": ["id"]},
    {"type": "route", "by": "orders[0].id"},
    {"type": "remove", "path": '["no such"]', "leave_empty": True},
]
PASTED = '{"items": [{"sku": "A-1"}, {"sku": "B-7"}]}'


def paste_sample(user):
    user.start().document.use_sample(text=PASTED)
    user.wait_until_idle()
    return user


def test_save_as_rebases_the_sample_path_and_refuses_to_overwrite_the_sample(user, orders):
    sample = user.open_file(orders).document.state.sample_file
    user.mock_file_dialogs(sample)
    user.handle_next_dialog("OK")
    user.press_keys("Ctrl+Shift+S")
    assert json.loads(sample.read_text()) == orders
    (user.directory / "inner").mkdir()
    file = user.mock_file_dialogs(user.directory / "inner/config.json")
    user.press_keys("Ctrl+Shift+S")
    assert load_config(file).sample == "../sample.json"


def test_unsaved_config_prompts_before_close_or_new(user, orders):
    user.open_file(orders).click_button("Messages")
    user.handle_next_dialog("Cancel")
    assert not user.window.close()
    file = user.mock_file_dialogs(user.directory / "kept.json")
    user.handle_next_dialog("Save")
    user.press_keys("Ctrl+N")
    assert load_config(file).steps[0].type == "messages"
    assert user.preview.run_line.text() == "Nothing to preview yet"
    user.click_menu_action(user.window.menus.recent_menu, "kept.json")
    assert user.step["type"] == "messages" and user.outputs


def test_pasted_sample_prompts_before_close(user):
    QApplication.clipboard().setText('{"rows": [{"n": 1}]}')
    user.start().press_keys("Ctrl+V")
    file = user.mock_file_dialogs(user.directory / "pasted.json")
    user.handle_next_dialog("Save")
    assert user.window.close()
    assert file.read_text() == '{"rows": [{"n": 1}]}'


def test_invalid_config_shows_an_error_and_keeps_the_document(user):
    messages = []
    user.start().mock_file_dialogs(user.write_file("bad.json", {"version": 1, "steps": [{"type": "rows", "pth": "a"}]}))
    user.handle_next_dialog(
        lambda dialog: (messages.extend(label.text() for label in dialog.findChildren(QLabel)), dialog.reject())
    )
    user.press_keys("Ctrl+O")
    assert "Step 1, pth: No such option. Did you mean path?" in messages
    assert user.document.title == "Order lines"


def test_valid_configs_round_trip_through_open_and_save(user, orders):
    sample = user.write_file("sample.json", orders)

    def run_config(file):
        run = split_bytes(load_config(file), sample.read_bytes())
        return [*run], run.report.line

    user.start()
    for step in [
        *UNUSUAL_STEPS,
        *(
            {"type": name}
            for name, step in STEP_TYPES.items()
            if not any(option.required for option in get_options(step).values())
        ),
    ]:
        file = user.write_file(
            "config.json", {"$schema": "x.json", "version": 1, "sample": "sample.json", "steps": [step]}
        )
        before, config = run_config(file), load_config(file)
        user.window.files.open(file)
        user.wait_until_idle()
        assert user.document.config == config and not user.document.modified
        assert run_config(user.save()) == before
        assert step["type"] == "rows" or load_config(file) == config


def test_saved_config_offers_to_save_its_pasted_sample(user):
    config = paste_sample(user).save()
    assert not user.window.edited_label.isVisible() and not user.window.isWindowModified()
    sample = user.mock_file_dialogs(user.directory / "kept.json")
    user.click(user.window.save_sample_button)
    assert (sample.read_text(), load_config(config).sample) == (PASTED, "kept.json")
    assert not user.document.modified and not user.window.save_sample_button.isVisible()


def test_response_schema_is_chosen_from_an_openapi_file(user):
    user.start()
    api = """
openapi: 3.0.0
paths:
  /pets:
    get:
      responses:
        200: {content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Pet'}}}}}
components: {schemas: {Pet: {properties: {name: {type: string}}}}}
"""

    def choose(dialog):
        QTest.keyClicks(dialog.findChild(QLineEdit), "get /pets")
        user.click_button("Select", dialog)

    user.mock_file_dialogs(user.write_file("api.yaml", api))
    user.handle_next_dialog(choose)
    user.press_keys("Ctrl+Alt+O")
    assert json.loads(user.save().read_text())["schema"].startswith("api.yaml#/paths/~1pets/get")
    assert user.columns == ["pet.name"]


def test_opening_a_sample_prompts_before_discarding_edits(user, orders):
    user.open_file(orders).click_tab(user.source.tabs, 1)
    user.type_text(user.source.text, '{"a": [1]}')
    user.mock_file_dialogs(user.write_file("other.json", {"b": [2]}))
    user.handle_next_dialog("Cancel")
    user.click_button("Open sample…")
    assert user.document.state.sample_text == '{"a": [1]}'
