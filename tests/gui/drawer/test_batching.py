"""Tests of gui/drawer/batching.py."""

import json

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

STOCK = {"items": [{"sku": "TEA-14", "left": 3}, {"sku": "MUG-01", "left": 0}]}


def test_sqs_preset_wraps_items_as_entries(user):
    user.open_config([{"type": "payloads", "path": "items"}], STOCK).add_step("Batch")
    user.click_button("Set up for SQS")
    assert user.step == {"type": "batch", "batch_size": 10, "max_bytes": 1048576, "wrap": "Entries"}
    (request,) = user.run_saved_config()
    assert [json.loads(entry["MessageBody"]) for entry in request["Entries"]] == STOCK["items"]
    assert user.get_control("optional") is None
    user.type_text(user.get_control("max_wait_seconds").box, "0.5")
    assert user.step["max_wait_seconds"] == 0.5


def test_batch_size_shows_output_count_and_disables_unwrap(user):
    user.open_config([{"type": "payloads", "path": "n"}], {"n": [1, 2, 3, 4, 5]})
    size, unwrap = user.get_control("batch_size"), user.get_control("unwrap_single")
    QTest.keyClick(size.slider, Qt.Key.Key_Right)
    user.wait_until_idle()
    assert (size.box.value(), size.hint.text()) == (2, "5 items → 3 payloads")
    assert not unwrap.switch.isEnabled()
    assert unwrap.hint.text() == "Requires a batch size of 1."
