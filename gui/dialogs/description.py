"""The dialog that edits a config's name and description."""

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from splitwright.gui.dialogs import Dialog
from splitwright.gui.model.document import Document
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import make_vbox
from splitwright.gui.widgets.theme import set_role


def edit_name_and_description(parent: QWidget, document: Document) -> None:
    dialog = Dialog(parent, "About this config")
    name, description = QLineEdit(document.config.name or ""), QPlainTextEdit(document.config.description or "")
    name.selectAll()
    description.setTabChangesFocus(True)
    description.setFixedHeight(110)
    set_role(description, "boxed")
    fields = []
    for label, box in (("Name", name), ("Description", description)):
        box.setAccessibleName(label)
        fields.append(make_vbox(Label(label, "label"), box, gap=4))
    dialog.build_layout(fields, [make_button("Cancel", dialog.reject), make_button("OK", dialog.accept)])
    if dialog.run():
        name_text, description_text = name.text().strip(), description.toPlainText().strip()
        document.edit(document.config.replace(name=name_text or None, description=description_text or None))
