"""The base dialog and the standard prompts. All text is plain, because it may contain the user's data."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QGridLayout, QLayout, QLineEdit, QListWidget, QPushButton, QWidget

from splitwright.core.naming import truncate_text
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.inputs import make_search_box
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_hbox, make_vbox
from splitwright.gui.widgets.theme import set_role

CONFIG_FILTER = "Configs (*.json);;All files (*)"
_SAMPLE_SUFFIXES = (
    "json jsonl ndjson jsonlines ldjson gz har geojson geojsonl topojson jsonld ipynb sarif tfstate avsc gltf "
    "webmanifest log txt xml csv tsv bz2 xz zst"
)
SAMPLE_FILTER = f"JSON, XML and CSV (*.{' *.'.join(_SAMPLE_SUFFIXES.split())});;All files (*)"
SCHEMA_FILTER = "JSON Schema or OpenAPI (*.json *.yaml *.yml);;All files (*)"


class Dialog(QDialog):
    """A modal dialog with a title, a body and a row of buttons. The last button is the default."""

    def __init__(self, parent: QWidget, title: str, width: int = 460) -> None:
        super().__init__(parent)
        self.setWindowTitle(truncate_text(title, 60))
        self.setMinimumWidth(width)
        self.heading = Label(title, "title", wrap=True)

    def build_layout(self, body: Sequence[QWidget | QLayout | None], buttons: Sequence[QPushButton]) -> None:
        set_role(buttons[-1], "primary")
        buttons[-1].setDefault(True)
        self.setLayout(make_vbox(self.heading, *body, make_hbox(STRETCH, *buttons), gap=14, margins=(22, 20, 22, 18)))

    def fit_height(self) -> None:
        """Resize to fit wrapped text, which Qt does not do for a top-level window."""
        if layout := self.layout():
            layout.activate()
        width = max(self.minimumWidth(), self.width() if self.isVisible() else self.sizeHint().width())
        self.resize(width, max(self.heightForWidth(width), self.minimumSizeHint().height()))

    def run(self) -> int:
        self.ensurePolished()
        self.fit_height()
        try:
            return self.exec()
        finally:
            self.deleteLater()


def ask_question(parent: QWidget, title: str, text: str, answers: Sequence[str]) -> str | None:
    """Show a button for each of `answers`. Return the clicked one, or None after Escape."""
    dialog = Dialog(parent, title)
    message = Label(truncate_text(text, 1500), "muted", wrap=True)
    message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    buttons = [make_button(answer) for answer in answers]
    for number, answer_button in enumerate(buttons, 1):
        answer_button.clicked.connect(lambda _=False, number=number: dialog.done(number))
        answer_button.setAutoDefault(True)
    dialog.build_layout([message], buttons)
    buttons[-1].setFocus()
    number = dialog.run()
    return answers[number - 1] if number else None


def show_error(parent: QWidget, title: str, error: Exception) -> None:
    ask_question(parent, title, describe_error(error), ["OK"])


def describe_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error) or type(error).__name__


def ask_text(parent: QWidget, title: str, text: str) -> str | None:
    dialog, box = Dialog(parent, title), QLineEdit(text)
    box.setAccessibleName(title)
    box.selectAll()
    dialog.build_layout([box], [make_button("Cancel", dialog.reject), make_button("OK", dialog.accept)])
    return box.text() if dialog.run() else None


def show_key_value_table(parent: QWidget, title: str, pairs: Mapping[str, str]) -> None:
    dialog, grid = Dialog(parent, title), QGridLayout()
    grid.setHorizontalSpacing(16)
    grid.setColumnMinimumWidth(2, 24)
    for position, (name, value) in enumerate(pairs.items()):
        column_group, line = divmod(position, (len(pairs) + 1) // 2)
        grid.addWidget(Label(name), line, 3 * column_group)
        grid.addWidget(Label(value, "muted"), line, 3 * column_group + 1)
    dialog.build_layout([grid], [make_button("OK", dialog.accept)])
    dialog.run()


def choose_from_list(parent: QWidget, title: str, choices: Sequence[str]) -> int | None:
    """Show `choices` in a searchable list. Return the index of the selected one, or None if cancelled."""
    dialog = Dialog(parent, title, 560)
    search, entries = make_search_box("Search"), QListWidget()
    entries.setAccessibleName(title)
    set_role(entries, "boxed")
    entries.setSpacing(2)
    entries.setMinimumHeight(280)
    entries.addItems(list(choices))
    entries.itemActivated.connect(dialog.accept)
    accept_button = make_button("Select", dialog.accept)

    def filter_entries(text: str) -> None:
        found = [index for index, choice in enumerate(choices) if text.lower() in choice.lower()]
        visible = set(found)
        for index in range(len(choices)):
            entries.setRowHidden(index, index not in visible)
        exact = [index for index in found if choices[index].lower() == text.lower()]
        entries.setCurrentRow((exact or found)[0] if found else -1)
        accept_button.setEnabled(bool(found))

    search.textChanged.connect(filter_entries)
    filter_entries("")
    dialog.build_layout([search, entries], [make_button("Cancel", dialog.reject), accept_button])
    return entries.currentRow() if dialog.run() else None


def choose_schema_pointer(parent: QWidget, file: Path, choices: Sequence[tuple[str, str]]) -> str | None:
    """Ask which schema of an OpenAPI file to use, given (label, pointer) `choices`.

    Return its `#/pointer`, "" if there are no choices, or None if cancelled.
    """
    if not choices:
        return ""
    chosen = choose_from_list(
        parent, f"Which schema in {file.name} describes the records?", [label for label, _ in choices]
    )
    return None if chosen is None else choices[chosen][1]


def ask_open_path(parent: QWidget, title: str, initial_path: Path, name_filter: str) -> Path | None:
    from PySide6.QtWidgets import QFileDialog  # Its bindings are slow to load.

    name, _ = QFileDialog.getOpenFileName(parent, title, str(initial_path), name_filter)
    return Path(name) if name else None


def ask_save_path(parent: QWidget, title: str, initial_path: Path, name_filter: str = "All files (*)") -> Path | None:
    from PySide6.QtWidgets import QFileDialog

    name, _ = QFileDialog.getSaveFileName(parent, title, str(initial_path), name_filter)
    return Path(name) if name else None
