"""Tests of gui/drawer/pane.py."""

import pytest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QLabel, QLineEdit

from splitwright.gui.drawer import pane
from splitwright.gui.drawer.form import StepForm


@pytest.mark.parametrize("kind", ["rows", "payloads", "messages", "tables", "remove"])
def test_long_names_do_not_overflow_the_drawer(user, kind):
    name = "very_long_name_" * 20
    drawer = user.open_config([{"type": kind, "path": name}], {name: [{name: 1}], name + "s": 2}).drawer
    user.click(drawer.form.more_options)
    controls = [
        widget for cls in (QAbstractButton, QLineEdit) for widget in drawer.findChildren(cls) if widget.isVisible()
    ]
    assert max(widget.mapTo(drawer, widget.rect().topRight()).x() for widget in controls) < drawer.width() < 500


def test_main_options_of_every_split_fit_a_small_screen(user, orders):
    user.open_file(orders).window.resize(960, 720)
    for label in ("Payloads", "Messages", "Tables", "Rows"):
        user.click_button(label)
        last_control = user.drawer.form.more_options
        assert last_control.visibleRegion().boundingRect() == last_control.rect(), label


def test_focus_moves_to_the_drawer_when_the_form_changes(user):
    user.start().get_control("item_prefix").box.setFocus()
    user.click_button("Messages")
    assert user.window.focusWidget() is user.drawer


@pytest.mark.parametrize("kind", ["rows", "tables", "filter"])
def test_preloading_forms_changes_neither_the_document_nor_the_shown_form(user, qtbot, monkeypatch, kind):
    step = {"type": kind, "path": "lines"} | (
        {"where": [{"field": "sku", "test": "not empty"}]} if kind == "filter" else {}
    )
    drawer = user.open_config([step], {"id": 1, "lines": [{"sku": "A", "tags": ["x"]}]}).drawer
    state, form = user.document.state, drawer.form
    monkeypatch.setattr(pane, "FORM_PRELOAD_DELAY_MS", 0)
    painted_forms = []
    monkeypatch.setattr(StepForm, "grab", lambda form: painted_forms.append(form))
    drawer.schedule_form_preload()
    qtbot.waitUntil(lambda: len(painted_forms) == (2 if kind == "tables" else 3))  # The example has a rows form.
    assert user.document.state is state
    assert [shown for shown in drawer.findChildren(StepForm) if shown.isVisible()] == [form]


def test_preloading_does_not_fill_a_form_that_the_user_has_selected_meanwhile(user, orders):
    drawer = user.open_file(orders).drawer
    stages = drawer._iter_preload_stages("tables")
    next(stages)
    user.click_button("Tables", drawer)
    user.wait_until_idle()
    view_state = drawer.form.common_controls[0].view_state
    assert all(stages) and drawer.form.common_controls[0].view_state is view_state


KEYS = [first + second for first in "abcdefgh" for second in "klmno"]


@pytest.mark.parametrize(
    "step",
    [
        {"type": "tables", "single_as_list": True},
        {"type": "group", "by": ["id"]},
        {"type": "remove", "path": "id", "also": KEYS},
    ],
    ids=lambda step: step["type"],
)
def test_drawer_is_the_only_scroll_area_and_follows_the_keyboard(user, step):
    user.open_config([step], {"id": 1} | {key: [{key: 1}] for key in KEYS}).window.resize(1280, 720)
    (view,) = [view for view in user.drawer.findChildren(QAbstractItemView) if view.isVisible()]
    view.setFocus()
    user.press_keys("End")
    assert view.currentIndex().row() >= len(KEYS) - 1
    assert view.verticalScrollBar().maximum() == 0
    assert view.viewport().visibleRegion().contains(view.visualRect(view.currentIndex()).center())


def test_inline_list_grows_when_it_loads_another_page(user):
    user.open_config(
        [{"type": "group", "by": ["id"]}], {"id": 1} | {key + suffix: 1 for key in KEYS for suffix in "wxyz"}
    )
    entries = user.get_control("parent_fields").entries
    user.click_item(entries, entries.topLevelItem(entries.topLevelItemCount() - 1))
    assert (entries.count_visible_rows(), entries.verticalScrollBar().maximum()) == (160, 0)


@pytest.mark.parametrize(
    ("step", "expected_labels"),
    [
        (
            {"type": "payloads"},
            {"Split element", "Split behaviour", "Batch size", "Unwrap single array", "Parent fields"},
        ),
        ({"type": "remove"}, {"Split element to remove", "Keep this", "Remove this"}),
        ({"type": "messages"}, {"Source field", "Mode", "Fixed length", "Inject parts", "Pass through value"}),
        ({"type": "messages", "path": "note", "mode": "string"}, {"Source field", "Delimiter"}),
        ({"type": "messages", "path": "buyer", "mode": "object"}, {"Source field", "Split key field"}),
        ({"type": "rows"}, {"List to split", "Keep lines fields as", "A row whose list is empty"}),
    ],
)
def test_controls_have_the_names_from_other_products(user, step, expected_labels):
    sample = {"note": "a,b", "buyer": {"id": 1}, "lines": [{"sku": "A"}]}
    drawer = user.open_config([{"path": "lines"} | step], sample).drawer
    widgets = [*drawer.findChildren(QLabel), *drawer.findChildren(QAbstractButton)]
    assert expected_labels <= {widget.text() for widget in widgets if widget.isVisible()}


def test_path_hint_does_not_count_the_items_of_a_rejected_value(user):
    user.open_config([{"type": "payloads", "path": "buyer"}], {"buyer": {"id": 1}})
    assert user.get_control("path").hint.text() == "object · nothing was split"
