"""Editing and showing the descriptions of a config and its steps."""

from PySide6.QtWidgets import QPlainTextEdit


def test_descriptions_are_edited_shown_and_undone(user):
    user.open_config([{"type": "rows"}], [{"a": 1}])
    user.type_text(user.get_control("description").box, "<b>One</b> row each")
    assert user.step["description"] == user.drawer.description.text() == "<b>One</b> row each"

    user.handle_next_dialog(
        lambda dialog: (dialog.findChild(QPlainTextEdit).setPlainText("Two\nlines"), dialog.accept())
    )
    user.window.describe_config()
    assert user.select_step(-1).drawer.description.text() == "Two\nlines"
    user.document.undo()
    assert user.document.config.description is None
