"""Tests of gui/model/loader.py."""

import json

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QWidget

SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {
        "id": {"type": "integer"},
        "parts": {"type": "array", "description": "What it is made of", "items": {"$ref": "#"}},
        "owner": {"$ref": "https://example.com/owner.json"},
    },
}


def open_with_pattern(user, pattern, text, **keys):
    schema = {"properties": {"name": {"pattern": pattern}}}
    user.open_config([{"type": "batch"}], (json.dumps({"name": text}) + "\n") * 200, schema=schema, **keys)


def test_pattern_with_nested_quantifiers_is_evaluated(user):
    open_with_pattern(user, "^([a-zA-Z]+ ?)*$", "a" * 40 + "1")
    note = user.source.notes.notes[0].text
    assert note.startswith("200 records fail the schema") and "does not match the pattern" in note


def test_pattern_timeout_error_names_the_pattern(user):
    open_with_pattern(user, "^(a|aa)+$", "a" * 90 + "1", validate=True)
    shown = [label.text() for label in user.window.findChildren(QLabel) if label.isVisible()]
    assert any("The schema's pattern ^(a|aa)+$ takes too long" in text for text in shown)


def test_missing_sample_error_names_the_file(user):
    user.open_file({"version": 1, "sample": "gone.json", "steps": [{"type": "batch"}]}, "config.json")
    assert "gone.json" in user.source.notes.notes[0].text
    assert user.preview.snapshot is None and "cannot be read" in user.preview.placeholder.text()


def test_schema_without_a_sample_drives_the_picker_and_the_preview(user):
    user.open_file(SCHEMA, "assembly.json")
    assert (user.step["path"], user.preview.badge.text()) == ("parts", "Generated record")
    assert "https://example.com/owner.json" in user.source.notes.notes[0].text
    tree = user.open_picker().entries
    assert user.find_item(tree, "parts").entry.detail == "What it is made of"
    for path in ("parts", "parts[].parts"):
        tree.setCurrentItem(user.find_item(tree, path))
        QTest.keyClick(tree, Qt.Key.Key_Right)
    user.click_item(tree, user.find_item(tree, "parts[].parts[].parts"))
    assert user.step["path"] == "parts[].parts[].parts"
    assert user.preview.snapshot.report.steps[0].items


def test_reopening_a_sample_reloads_it(user):
    user.open_file({"rows": [{"n": 1}]}).click_tab(user.source.tabs, 1)
    user.mock_file_dialogs(user.write_file("sample.json", {"rows": [{"n": 2}]}))
    user.click_button("Open sample…")
    assert user.outputs == [{"row.n": 2}]
    assert "2" in user.source.text.toPlainText()


def test_validation_error_is_shown_in_the_source_pane(user):
    user.open_config([{"type": "batch"}], {"id": 1}, schema={"properties": {"id": {"$ref": "gone.json"}}})
    labels = [label.text() for label in user.source.findChildren(QLabel)]
    assert any("could not be validated against the schema" in text for text in labels)


def reactivate_window(user):
    other_window = QWidget()
    other_window.show()
    other_window.activateWindow()
    user.wait_until(other_window.isActiveWindow)
    user.activate()
    other_window.close()
    user.wait_until_idle()


def test_modified_sample_is_reloaded_on_activation_and_cached_previews_are_discarded(user):
    user.open_config([{"type": "payloads", "path": "xs", "unwrap_single": True}], {"xs": [{"qty": 1}]})
    user.click_button("Messages")
    user.write_file("sample.json", {"xs": [{"qty": 2, "gift": True}]})
    reactivate_window(user)
    assert user.outputs == [{"xs": {"qty": 2, "gift": True}}]
    assert user.window.toast.text() == "Reloaded sample.json"
    user.press_keys("Ctrl+Z")
    assert user.outputs == [{"qty": 2, "gift": True}]


def test_reloaded_sample_of_an_unedited_config_is_compared_with_its_previous_content(user):
    user.open_config([{"type": "rows", "path": "xs"}], {"xs": [{"qty": 1}]})
    user.write_file("sample.json", {"xs": [{"qty": 1, "gift": True}]})
    reactivate_window(user)
    assert user.notes == ["New since the earlier sample: x.gift."]


def test_modified_schema_is_reloaded_on_activation(user):
    user.write_file("schema.json", {"properties": {"id": {"type": "string"}}})
    user.open_config([{"type": "rows", "path": "xs"}], {"xs": [1]}, schema="schema.json")
    user.write_file("schema.json", {"properties": {"reference": {"type": "string"}}})
    reactivate_window(user)
    assert {*user.window.session.loader.tree.keys} == {"reference", "xs"}


def test_unmodified_deleted_or_edited_sample_is_not_reloaded(user):
    loader = user.open_file({"xs": [1]}).window.session.loader
    sample = loader.sample
    reactivate_window(user)
    (user.directory / "sample.json").unlink()
    reactivate_window(user)
    assert loader.sample is sample
    user.document.edit_sample('{"xs": [2]}')
    user.write_file("sample.json", {"xs": [30]})
    reactivate_window(user)
    assert loader.records.data == b'{"xs": [2]}'
