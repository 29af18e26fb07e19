"""Tests of gui/model/config_tests.py."""

from splitwright.core.config import load_config
from splitwright.core.runtime.config_tests import run_test
from splitwright.gui.model import config_tests


def test_an_edit_breaks_a_saved_test_until_it_is_updated(user, monkeypatch):
    monkeypatch.setattr(config_tests, "RUN_DELAY_MS", 0)
    user.open_config([{"type": "payloads", "path": "xs"}], {"xs": [1, 2]})
    user.window.save_as_test()
    user.wait_until_idle()
    saved = load_config(user.document.config.file)
    assert [run_test(saved, test) for test in saved.tests] == [[]]
    assert (user.directory / "tests/sample.json").read_bytes() == (user.directory / "sample.json").read_bytes()

    user.document.set_options({"unwrap_single": True})
    user.wait_until(lambda: user.notes and not user.window.test_runner.busy)
    assert user.notes[0].startswith(
        "The results differ from tests/sample.expected.jsonl. Output 1: expected [1], got 1."
    )
    user.click_button("Update the test")
    user.wait_until(lambda: not user.notes)
    assert (user.directory / "tests/sample.expected.jsonl").read_text() == "1\n2\n"


def test_a_test_that_cannot_run_is_listed_until_another_config_opens(user):
    user.open_config([{"type": "rows"}], [{"a": 1}], tests=[{"input": "absent.json", "expected": "out.jsonl"}])
    user.wait_until(lambda: user.notes)
    assert user.notes[0].startswith("The test absent.json cannot run.")
    user.window.files.open_example("rows")
    assert user.window.test_runner.failures == []
