"""Tests of gui/log_file.py."""

from pathlib import Path

from PySide6.QtGui import QAction, QDesktopServices

from splitwright.gui.log_file import MAX_LOG_BYTES, LogFile, log_uncaught_exception

SECRET = "4111-1111-1111-1111"


def test_help_menu_opens_a_log_with_file_names_and_no_payload_values(user, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()) or True)
    user.open_file({"cards": [{"number": SECRET}]}, "cards.json").save()
    next(action for action in user.window.findChildren(QAction) if action.iconText() == "Open log file").trigger()
    text = Path(*opened).read_text(encoding="utf-8")
    assert f"Opened the sample {user.directory / 'cards.json'}" in text and text.count("saved.json") == 1
    assert SECRET not in text


def test_unexpected_error_is_logged_with_its_traceback_but_not_its_message(tmp_path):
    log_file = LogFile(tmp_path / "test.log")
    try:
        int(SECRET)
    except ValueError as error:
        log_uncaught_exception(ValueError, error, error.__traceback__)
    log_file.close()
    text = log_file.path.read_text(encoding="utf-8")
    assert "int(SECRET)" in text and text.endswith("ValueError\n")
    assert SECRET not in text


def test_window_starts_if_the_log_is_unwritable(user):
    (user.directory / "home" / "splitwright.log").mkdir(parents=True)
    assert user.start().outputs


def test_large_log_is_rotated_at_startup(tmp_path):
    path = tmp_path / "test.log"
    path.write_bytes(b"x" * (MAX_LOG_BYTES + 1))
    LogFile(path).close()
    assert (path.stat().st_size, (tmp_path / "test.log.1").stat().st_size) == (0, MAX_LOG_BYTES + 1)
