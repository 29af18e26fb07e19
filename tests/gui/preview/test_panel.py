"""Tests of gui/preview/panel.py and gui/preview/diagnostics.py."""

import json

from PySide6.QtWidgets import QApplication

from splitwright.gui.preview.pane import SKIPPED
from splitwright.gui.preview.panel import CONFIG, PROBLEMS, SUGGESTIONS

HEADERS = {"headers": [{"name": "Server", "value": "teapot"}]}


def get_visible_rows(user):
    """Return each row's step and fix. In a narrow panel, the step's name starts the text."""
    rows = [row for row in user.preview.panel.rows if row.isVisible()]
    return [(row.step_label.text() or row.label.text().partition(":")[0], row.button.text()) for row in rows]


def test_config_tab_follows_edits_and_can_be_copied(user):
    panel = user.start().preview.panel
    assert not panel.is_expanded
    user.click_tab(panel.tabs, CONFIG)
    user.click_button("Messages")
    user.click(panel.copy_button)
    assert json.loads(panel.config_text.toPlainText()) == user.document.config.to_dict()
    assert QApplication.clipboard().text() == panel.config_text.toPlainText()


def test_suggestions_expand_the_panel_until_the_user_collapses_it(user):
    panel = user.open_file({"entries": [{"request": {"url": "u"} | HEADERS, "response": HEADERS}]}).preview.panel
    assert (panel.tabs.tabText(SUGGESTIONS), len(get_visible_rows(user))) == ("Suggestions (1 of 2)", 1)
    user.click_tab(panel.tabs, SUGGESTIONS)
    assert panel.tabs.tabText(SUGGESTIONS) == "Suggestions (2)"
    assert get_visible_rows(user) == [("Rows", "Unpack request.headers"), ("Rows", "Unpack response.headers")]
    user.click_button("Unpack response.headers")
    assert [step.path for step in user.document.config.steps] == ["entries[].response.headers", "entries"]
    user.click(panel.collapse_button)
    user.press_keys("Ctrl+Z")
    assert (panel.tabs.tabText(SUGGESTIONS), get_visible_rows(user)) == ("Suggestions (2)", [])


def test_suggestions_for_paths_with_equal_last_keys_have_distinct_labels(user):
    entry = {"id": 1, "request": {"url": "u"} | HEADERS, "retry": {"request": {"url": "v"} | HEADERS}}
    notes = user.open_file({"entries": [entry]}).preview.panel.notes
    assert [note.action_label for note in notes] == ["Unpack entries.request.headers", "Unpack retry.request.headers"]


def test_problem_in_another_step_names_it_and_has_its_fix(user, orders):
    steps = [{"type": "remove", "path": "batsh"}, {"type": "remove", "path": "orders"}]
    user.open_config(steps, orders)
    assert get_visible_rows(user) == [("Remove (step 1)", "Remove batch instead")]
    user.click_button("Remove batch instead")
    assert (user.outputs, user.preview.panel.is_expanded) == ([{}], False)


def test_rejects_are_listed_for_the_source_and_for_each_step(user):
    user.open_file('{"xs": [{"n": 1}]}\n{broken\n{"xs": 5}\n', "lines.jsonl")
    assert get_visible_rows(user) == [("Source", "Show skipped"), ("Rows", "Count it as a list of one")]
    assert user.notes[1] == "1 record was skipped. Record 3: xs is a number, not a list."
    user.click(user.preview.panel.rows[0].button)
    assert (user.preview.tabs.currentIndex(), [reject.record for reject in user.preview.snapshot.rejects]) == (
        SKIPPED,
        [2],
    )


def test_long_names_do_not_overflow_a_narrow_panel(user):
    name = "very_long_name_" * 20
    user.open_file({"Records": [{"id": 1, name: json.dumps({"n": 1})}]}).window.resize(960, 720)
    user.wait_until_idle()
    panel = user.preview.panel
    button = panel.rows[0].button
    assert button.text().startswith("Unpack very_long_name_")
    assert button.mapTo(panel, button.rect().topRight()).x() < panel.width()
    assert user.window.width() == 960


def test_empty_tab_says_that_it_is_empty(user):
    panel = user.start().preview.panel
    user.click_tab(panel.tabs, PROBLEMS)
    assert panel.footnote.visibleRegion().boundingRect() == panel.footnote.rect()
    assert panel.footnote.text() == "No problems were found in the sample."
