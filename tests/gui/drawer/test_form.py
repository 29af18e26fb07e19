"""Tests of gui/drawer/form.py."""

from typing import Annotated

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton

from splitwright.core.config import Config
from splitwright.core.steps import STEP_TYPES, Step
from splitwright.core.steps.options import option
from splitwright.gui.drawer.form import StepForm
from splitwright.gui.model.document import Document, DocumentState
from splitwright.gui.model.examples import load_example
from splitwright.gui.model.view_state import ViewState

ORDERS = [
    {"id": 1, "buyer": {"country": "PT"}, "lines": [{"sku": "A", "n": 1}, {"sku": "B", "n": 2}]},
    {"id": 2, "buyer": {"country": "FR"}, "lines": [{"sku": "C", "n": 3}]},
    {"id": 3, "buyer": {"country": "FR"}, "lines": [{"sku": "D", "n": 4}]},
]


class Keep(Step, frozen=True, kw_only=True, tag="keep"):
    where: Annotated[dict[str, int], option("Where", "Conditions.")]
    label: Annotated[str, option("Label", "Text.")] = ""
    strict: Annotated[bool, option("Strict", "A switch.")] = False


@pytest.mark.parametrize("step_type", STEP_TYPES)
def test_each_example_opens_with_no_warnings(user, step_type):
    user.start().document.reset(load_example(step_type))
    user.wait_until_idle()
    assert user.step["type"] == step_type
    assert user.outputs and not user.notes and not user.preview.snapshot.report.skipped


def test_more_options_heading_summarizes_set_options(user, orders):
    assert user.open_jsonl(orders["orders"], "orders.jsonl").drawer.form.more_options.text() == "More options"
    user.type_text(user.get_control("index_field").box, "n")
    assert "Index field" in user.drawer.form.more_options.text()
    user.click(user.get_control("optional").switch)
    assert "2 set" in user.drawer.form.more_options.text()


@pytest.mark.parametrize("shape", ["Payloads", "Messages", "Rows"])
def test_tab_visits_named_controls_in_order(user, shape):
    user.start().click_button(shape)
    user.click(user.drawer.form.more_options)
    user.activate()
    reached = []
    while (QTest.keyClick(user.window, Qt.Key.Key_Tab), focused := user.window.focusWidget())[1] not in reached:
        reached.append(focused)
    assert all(widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text()) for widget in reached)
    controls = [*user.drawer.form.common_controls, *user.drawer.form.rare_controls]
    usable = [
        control for control in controls if control.isVisible() and getattr(control, "switch", control).isEnabled()
    ]
    owners = [control for widget in reached for control in usable if control.isAncestorOf(widget)]
    assert list(dict.fromkeys(owners)) == usable


def test_form_is_generated_for_a_new_step_type(qapp, qtbot, monkeypatch):
    monkeypatch.setitem(STEP_TYPES, "keep", Keep)
    document = Document(None)
    document.reset(DocumentState(Config((Keep(where={"a": 1}),))))
    qtbot.addWidget(form := StepForm(document, "keep"))
    form.show_view_state(ViewState(document.state, (), None, "", pending=False))
    where, label, strict = form.common_controls
    assert where.box.text() == '{"a":1}'
    where.box.selectAll()
    qtbot.keyClicks(where.box, '{"b": 2}')
    qtbot.keyClicks(label.box, "x")
    strict.switch.click()
    assert document.config.steps == (Keep(where={"b": 2}, label="x", strict=True),)


@pytest.mark.parametrize(
    "sample", [{"id": 1}, {"order": ORDERS[0]}, {"events": {"501": {"a": 1}, "502": {"a": 2}, "503": {"a": 3}}}]
)
def test_more_options_heading_ignores_implied_options(user, sample):
    assert user.open_file(sample, "orders.json").drawer.form.more_options.text() == "More options"
    user.click_button("Tables")
    assert user.drawer.form.more_options.text() == "More options"
    user.type_text(user.get_control("index_field").box, "n")
    assert user.drawer.form.more_options.text().endswith("Index field")
