"""Tests of gui/model/document.py."""

import json

from splitwright.core.editor.editing.changes import Edit, insert_step


def test_typing_is_one_undo_entry_and_updates_the_modified_flag(user, orders):
    user.open_file(orders).save()
    before = user.step
    user.type_text(user.get_control("item_prefix").box, "entry")
    assert user.window.isWindowModified()
    user.press_keys("Ctrl+Z")
    assert (user.step, user.get_control("item_prefix").box.text()) == (before, before["item_prefix"])
    assert not user.window.isWindowModified()
    user.press_keys("Ctrl+Shift+Z")
    assert user.step["item_prefix"] == "entry"


def test_saved_config_has_explicit_names_and_a_minimal_diff(user, orders):
    file = user.open_config([{"type": "rows", "path": "orders[].line_items"}], orders).save()
    first = file.read_text()
    assert {"parent_prefix": "order", "item_prefix": "line"}.items() <= json.loads(first)["steps"][0].items()
    user.type_text(user.get_control("item_prefix").box, "entry")
    assert user.save().read_text() == first.replace('"line"', '"entry"')


def test_new_sample_keeps_edited_steps(user, orders):
    user.open_file(orders).click_button("Messages")
    steps = user.document.config.steps
    user.mock_file_dialogs(user.write_file("other.json", {"rows": [{"n": 1}]}))
    user.click_button("Open sample…")
    assert user.document.config.steps == steps
    user.click_button("Use rows")
    assert user.outputs == [{"rows": {"n": 1}}]


def test_upstream_edit_keeps_the_previewed_step_selected(user, orders):
    document = user.open_config([{"type": "rows", "path": "orders"}], orders).document
    document.apply_upstream(Edit(insert_step(document.config, 0, {"type": "remove", "path": "batch"}), 0))
    assert user.step["type"] == "rows"
    document.apply_upstream(Edit(insert_step(document.config, 2, {"type": "batch"}), 2))
    assert user.step["type"] == "batch"
