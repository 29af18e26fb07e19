"""Tests of gui/app.py."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

# Python runs a sitecustomize first, in every process.
NO_CONSOLE = """
import os, sys
sys.stdin = sys.stdout = sys.stderr = None
open(f"{os.getpid()}.process", "w").close()
if setup := os.environ.pop("SETUP", None):
    exec(setup)
"""
RUN_AND_QUIT = """
from pathlib import Path
from PySide6.QtWidgets import QApplication
from splitwright.gui.dialogs import run as run_dialog
from splitwright.gui import window

class Window(window.Window):
    def __init__(self):
        super().__init__(Path("home").absolute())

    def start(self, file):
        super().start(file)
        dialog = run_dialog.RunDialog(self, self.document, Path())
        dialog.add_inputs([Path("in.jsonl").absolute()])
        dialog.worker.done.connect(lambda _: self.end(0))
        dialog.worker.failed.connect(lambda _: self.end(3))
        dialog.run_button.click()

    def end(self, status):
        self.close()
        QApplication.exit(status)

window.Window = Window
"""
BOX_TO_FILE = """
import ctypes, pathlib
ctypes.windll.user32.MessageBoxW = lambda _, text, *rest: pathlib.Path("said").write_text(text)
"""
ERRORS_TO_FILE = BOX_TO_FILE if sys.platform == "win32" else "sys.stderr = open('said', 'w')\n"


def launch(directory, setup, *arguments):
    (directory / "sitecustomize.py").write_text(NO_CONSOLE)
    launcher = shutil.which("splitwright-window", path=sysconfig.get_path("scripts"))
    environment = os.environ | {"PYTHONPATH": str(directory), "SETUP": setup}
    return subprocess.run([launcher, *arguments], cwd=directory, env=environment, timeout=120, check=False).returncode


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a display.")
@pytest.mark.parametrize(
    ("platform", "prelude", "advice"),
    [
        ("", "", "no display"),
        ("nonesuch", "", "QT_QPA_PLATFORM"),
        ("offscreen", "sys.modules['PySide6'] = None", "gui extra"),
    ],
)
def test_startup_failure_prints_a_remedy(platform, prelude, advice):
    code = f"import sys\n{prelude}\nfrom splitwright.gui.app import main\nsys.exit(main(None))"
    environment = os.environ | {"DISPLAY": "", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": platform}
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert advice in result.stderr and "splitwright run" in result.stderr


def test_launcher_runs_a_large_file_without_a_console(tmp_path):
    (tmp_path / "c[1].json").write_text(json.dumps({"version": 1, "steps": [{"type": "payloads", "path": "xs"}]}))
    item = b'"' + b"x" * 1000 + b'"'
    (tmp_path / "in.jsonl").write_bytes(b'{"xs":[%b]}\n' % item * 40_000 + b"broken\n")
    assert launch(tmp_path, RUN_AND_QUIT, "c[1].json") == 0
    assert (tmp_path / "in-split.jsonl").read_bytes().count(item) == 40_000
    assert b"broken" in (tmp_path / "in-split.jsonl.rejects.jsonl").read_bytes()
    assert len([*tmp_path.glob("*.process")]) >= 2  # The window, and the child process of the run.


@pytest.mark.parametrize(
    ("setup", "arguments", "cause"),
    [
        ("sys.modules['PySide6'] = None", [], "gui extra"),
        ("os.environ['QT_QPA_PLATFORM'] = 'nonesuch'", [], "QT_QPA_PLATFORM"),
        ("sys.modules['splitwright.gui.window'] = None", [], "splitwright.gui.window"),
        ("", ["a.json", "b.json"], "one file"),
    ],
)
def test_launcher_reports_startup_failure_without_a_console(tmp_path, setup, arguments, cause):
    assert launch(tmp_path, ERRORS_TO_FILE + setup, *arguments) == 2
    assert cause in (tmp_path / "said").read_text()


def test_qt_import_skips_the_pyi_generator_and_keeps_signature_errors():
    code = """
import sys
from splitwright.gui import app
assert app._check_qt_import() is None
assert not hasattr(sys.modules[app._PYI_GENERATOR_MODULE], "generate_pyi")
sys.modules["PySide6.QtCore"].QSize("text")
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert "called with wrong argument types" in result.stderr
