"""The standard prompts in gui/dialogs/__init__.py."""

from PySide6.QtWidgets import QLineEdit

from splitwright.gui.dialogs import choose_from_list


def test_list_search_selects_the_exact_match(user):
    user.start().handle_next_dialog(lambda dialog: (dialog.findChild(QLineEdit).setText("invoice"), dialog.accept()))
    assert choose_from_list(user.window, "Which?", ["GET /invoices → 200", "invoice_item", "Invoice"]) == 2
