"""Tests of gui/widgets/tab_order.py."""

from PySide6.QtWidgets import QLineEdit, QWidgetItem
from shiboken6 import Shiboken

from splitwright.gui.widgets.layouts import STRETCH, make_frame, make_hbox, make_vbox
from splitwright.gui.widgets.tab_order import set_tab_order_from_layout


def test_tab_order_follows_nested_layouts_without_wrapping_layout_items(qtbot):
    last, second, third, first = (QLineEdit() for _ in range(4))
    qtbot.addWidget(
        page := make_frame(make_vbox(first, make_hbox(second, STRETCH, make_frame(make_hbox(third))), last))
    )
    set_tab_order_from_layout(page)
    order, widget = [], first
    while (widget := widget.nextInFocusChain()) is not first:
        order += [widget] if isinstance(widget, QLineEdit) else []
    assert order == [second, third, last]
    assert not any(isinstance(one, QWidgetItem) for one in Shiboken.getAllValidWrappers())


def list_tab_stops(user, first, last):
    """Press Tab from `first` until `last` has the focus, and return the accessible names of the widgets between."""
    first.setFocus()
    names = []
    for _ in range(40):
        user.press_keys("Tab")
        if (widget := user.window.focusWidget()) is last:
            break
        names.append(widget.accessibleName() or widget.text())
    return names


def test_tab_key_visits_the_columns_tab_between_the_preview_tabs_and_the_panel(user, orders):
    user.open_file(orders).open_columns_tab()
    assert list_tab_stops(user, user.preview.tabs, user.preview.panel.tabs) == [
        *("Find a column", "Add a column", "Lock schema", "Include all listed columns", "Detect types"),
        *("Columns", "Include new fields", "Options"),
    ]


def test_tab_key_moves_from_the_find_bar_to_the_table(user, orders):
    user.open_file(orders).preview.open_find()
    assert len(list_tab_stops(user, user.window.focusWidget(), user.preview.table)) <= 3


def test_tab_key_returns_to_the_source_pane_while_the_field_list_is_shown(user, orders):
    user.open_file(orders).click(user.preview.fields_button)
    list_tab_stops(user, user.preview.field_list.grid, user.source.tabs)
    assert user.source.tabs.hasFocus()
