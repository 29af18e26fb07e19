"""Tests of gui/menus.py."""

from PySide6.QtWidgets import QMenu

from splitwright.gui.model.examples import list_recipes


def test_each_recipe_opens_from_the_menu_with_a_preview(user):
    menus = user.start().window.menus
    titles = sorted(list_recipes())
    assert "Kafka: a message per record" in titles
    for title in titles:
        user.click_menu_action(menus.recipes_menu, title)
        assert user.window.document.state.config.name == title
        assert user.outputs


def test_clipboard_actions_have_the_captions_that_qt_gives_native_roles(user):
    actions = [action for menu in user.start().window.findChildren(QMenu) for action in menu.actions()]
    assert {"Copy", "Paste"} <= {action.text().replace("&", "") for action in actions}
