"""Tests of gui/pipeline/bar.py."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

SPLIT_AND_FILTER = [
    {"type": "payloads", "path": "orders", "unwrap_single": True},
    {"type": "filter", "where": [{"field": "id", "test": ">", "value": 101}]},
]


def get_chip_texts(user):
    return [f"{chip.content.title} {chip.content.output_count}".strip() for chip in user.preview.pipeline.chips]


def test_selecting_a_step_previews_its_output(user, orders):
    preview = user.open_config(SPLIT_AND_FILTER, orders).preview
    assert get_chip_texts(user) == ["Source 1", "Payloads 3", "Filter 2"]
    assert len(preview.snapshot.payloads) == 2
    assert len(user.select_step(0).preview.snapshot.payloads) == 3
    assert user.columns == ["id", "tags", "labels", "line_items"]
    assert not user.document.can_undo


def test_source_shows_the_records_as_read_until_a_step_is_edited(user):
    lines = [b'{"xs":[1.10]}', b"null", b"[]", b'""', b"[{},2]"]
    user.open_file(b"\n".join(lines).decode(), "values.jsonl").select_step(-1)
    assert [payload.data for payload in user.preview.snapshot.payloads] == lines
    assert (user.preview.run_line.text(), user.drawer.form) == ("Read 5 records", None)
    user.click_item(user.source.tree, user.find_item(user.source.tree, "xs"))
    assert user.preview.pipeline.selected_chip.step_index == 0


def test_arrow_keys_select_steps_and_keep_the_focus(user, orders):
    pipeline = user.open_config(SPLIT_AND_FILTER, orders).preview.pipeline
    pipeline.selected_chip.setFocus()
    visited = []
    for key in ("Left", "Left", "Left", "Right", "Tab"):
        user.press_keys(key)
        visited.append(user.window.focusWidget().accessibleName())
    payloads, source = "Step 1: Payloads, 3 outputs", "Source, 1 output"
    assert visited == [payloads, source, source, payloads, "Add step"]


def test_only_the_step_that_rejects_is_marked(user):
    user.open_config(SPLIT_AND_FILTER, {"orders": [{"id": 102}, {"id": "x"}]})
    assert [bool(chip.content.problem) for chip in user.preview.pipeline.chips] == [False, False, True]


@pytest.mark.parametrize("step_count", [4, 12])
def test_every_chip_is_visible_in_a_narrow_window(user, step_count):
    user.open_config([{"type": "remove", "path": "a", "optional": True}] * step_count, {"z": 1}).window.resize(960, 720)
    user.wait_until_idle()
    pipeline = user.preview.pipeline
    assert all(pipeline.rect().contains(button.geometry()) for button in (*pipeline.chips, pipeline.add_button))
    assert get_chip_texts(user)[-2:] == ["Remove 1" if step_count == 4 else "11", "Remove 1"]


def test_dragging_a_chip_reorders_steps(user, orders):
    user.open_config([{"type": "remove", "path": "batch"}, {"type": "batch"}], orders)
    _, dragged, target = user.preview.pipeline.chips
    QTest.mousePress(dragged, Qt.MouseButton.LeftButton, pos=dragged.rect().center())
    QTest.mouseMove(dragged, dragged.mapFromParent(target.geometry().center()))
    QTest.mouseRelease(dragged, Qt.MouseButton.LeftButton)
    assert [step.type for step in user.document.config.steps] == ["batch", "remove"]
    assert user.step["type"] == "remove"
