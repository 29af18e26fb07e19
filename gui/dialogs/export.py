"""The dialog that shows an export, to copy or save."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

from splitwright.core.config import Config
from splitwright.core.errors import SplitwrightError
from splitwright.core.export import SCHEMA_TARGETS, TARGETS, export, export_schema
from splitwright.core.export.portable import Export
from splitwright.core.files import save_atomically
from splitwright.gui import dialogs
from splitwright.gui.background.workers import Worker
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.code import CodeBox
from splitwright.gui.widgets.notes import Note, NoteList
from splitwright.gui.widgets.theme import set_role

_FILE_NAMES = {
    "command": "split.sh" if os.name == "posix" else "split.cmd",
    "python": "split.py",
    "node-red": "flow.json",
    "json-schema": "outputs.schema.json",
    "postgresql": "tables.sql",
}


def show_export(parent: QWidget, config: Config, target: str, sample: Path | bytes | None) -> None:
    """A schema needs a run on the whole sample, so its dialog opens at once and is filled by a child process."""
    if target in SCHEMA_TARGETS:
        dialog = ExportDialog(parent, config, target)
        worker = Worker(dialog)
        worker.done.connect(dialog.show_export)
        worker.failed.connect(dialog.show_failure)
        worker.submit(partial(export_schema, config, target, [] if sample is None else [sample]), in_subprocess=True)
        dialog.run()
        worker.close()
        return
    try:
        exported = export(config, target)
    except SplitwrightError as error:
        dialogs.show_error(parent, f"This config cannot be exported as {TARGETS[target]}", error)
        return
    dialog = ExportDialog(parent, config, target)
    dialog.show_export(exported)
    dialog.run()


class ExportDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, config: Config, target: str) -> None:
        super().__init__(parent, (TARGETS | SCHEMA_TARGETS)[target], 720)
        self._default_file = config.directory / _FILE_NAMES.get(target, "exported.json")
        self._text = ""
        self.code_box = CodeBox("Exported text", highlighted=self._default_file.suffix == ".json")
        self.code_box.setLineWrapMode(CodeBox.LineWrapMode.WidgetWidth)
        self.code_box.setMinimumHeight(320)
        self.code_box.setPlaceholderText("Reading the whole sample…")
        set_role(self.code_box, "boxed")
        self.notes = NoteList(max_cards=1, max_length=2000)
        self._buttons = [make_button("Save…", self._save), make_button("Copy", self._copy)]
        self.build_layout([self.code_box, self.notes], [make_button("Close", self.reject), *self._buttons])
        self.show_export(Export("", []))

    def show_export(self, exported: Export) -> None:
        self._text = exported.text
        self.code_box.show_text(exported.text)
        self.notes.show_notes([Note("caution", "\n\n".join(exported.notes))] if exported.notes else [])
        for button in self._buttons:
            button.setEnabled(bool(exported.text))
        self.fit_height()

    def show_failure(self, error: Exception) -> None:
        self.code_box.hide()
        self.notes.show_notes([Note("problem", dialogs.describe_error(error))])
        self.fit_height()

    def _copy(self) -> None:
        QApplication.clipboard().setText(self._text)
        self.accept()

    def _save(self) -> None:
        if file := dialogs.ask_save_path(self, "Save the export", self._default_file):
            try:
                save_atomically(file, self._text.encode())
                self.accept()
            except OSError as error:
                dialogs.show_error(self, f"{file.name} cannot be saved", error)
