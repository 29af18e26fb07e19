"""Tests of gui/model/file_roles.py."""

from splitwright.gui.model.file_roles import detect_file_role


def test_truncated_config_is_detected_as_a_config(user):
    assert detect_file_role(user.write_file("cut.json", '{\n  "version": 1,\n  "steps": [\n')) == "config"
