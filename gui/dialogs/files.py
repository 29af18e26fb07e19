"""The File menu's commands: open, save, recent files, and the prompt before unsaved work is discarded."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings
from PySide6.QtWidgets import QApplication, QWidget

from splitwright.core.config import load_config
from splitwright.core.errors import ConfigError
from splitwright.core.schema.loading import list_schema_choices
from splitwright.gui import dialogs
from splitwright.gui.background.workers import Worker
from splitwright.gui.model.document import Document, DocumentState
from splitwright.gui.model.examples import load_example
from splitwright.gui.model.file_roles import detect_file_role

_logger = logging.getLogger(__name__)

_MAX_RECENT_FILES = 8


class FileActions(QObject):
    def __init__(self, window: QWidget, document: Document, settings: QSettings) -> None:
        super().__init__(window)
        self._window = window
        self._document = document
        self._settings = settings
        self._schema_file = Path()
        self.schema_reader = Worker(self)
        self.schema_reader.done.connect(self._choose_schema)
        self.schema_reader.failed.connect(
            lambda error: dialogs.show_error(window, "The schema cannot be opened", error)
        )

    @property
    def recent_files(self) -> list[Path]:
        names = self._settings.value("recent", [], list)
        return [Path(name) for name in names] if isinstance(names, list) else []

    def open(self, file: Path) -> None:
        """Open `file` as a config, a schema or a sample, depending on its content."""
        {"config": self.open_config, "schema": self.open_schema, "sample": self.open_sample}[detect_file_role(file)](
            file
        )

    def create_document(self) -> None:
        if self.confirm_discard():
            self._document.reset(DocumentState())

    def open_example(self, step_type: str) -> None:
        if self.confirm_discard():
            self._document.reset(load_example(step_type))

    def open_config(self, file: Path | None = None) -> None:
        if not (file := file or self._ask_open_path("Open a config", dialogs.CONFIG_FILTER)):
            return
        try:
            config = load_config(file)
        except ConfigError as error:
            title = f"{file.name} cannot be opened as a config"
            if dialogs.ask_question(self._window, title, str(error), ["Open as a sample", "OK"]) == "Open as a sample":
                self.open_sample(file)
            return
        if self.confirm_discard():
            _logger.info("Opened the config %s", file)
            self._document.reset(DocumentState(config, len(config.steps) - 1, is_suggested=False))
            self._add_recent_file(file)

    def open_sample(self, file: Path | None = None) -> None:
        file = file or self._ask_open_path("Open a sample", dialogs.SAMPLE_FILTER)
        name = self._document.state.sample_name  # Empty for pasted text, which is replaced without a prompt.
        if file and (not name or self._confirm_losing_changes(name, with_config=False)):
            _logger.info("Opened the sample %s", file)
            self._document.use_sample(file)
            self._add_recent_file(file)

    def paste_sample(self) -> None:
        pasted = QApplication.clipboard().mimeData()
        if pasted and pasted.hasUrls() and pasted.urls()[0].isLocalFile():
            self.open(Path(pasted.urls()[0].toLocalFile()))
        elif text := QApplication.clipboard().text().strip():
            self._document.use_sample(text=text)

    def open_schema(self, file: Path | None = None) -> None:
        if file := file or self._ask_open_path("Open a schema", dialogs.SCHEMA_FILTER):
            self._schema_file = file
            self.schema_reader.submit(partial(list_schema_choices, file))

    def save(self) -> bool:
        self._document.commit_requested.emit()
        file = self._document.config.file
        return self._save_config(file) if file else self.save_as()

    def save_as(self) -> bool:
        self._document.commit_requested.emit()
        state = self._document.state
        initial_path = (
            state.config.file
            or self.default_directory / f"{state.sample_name.partition('.')[0] or 'config'}.split.json"
        )
        file = dialogs.ask_save_path(self._window, "Save the config", initial_path, dialogs.CONFIG_FILTER)
        sources = filter(None, (state.sample_file, state.config.schema_file))
        if file and file.resolve() in map(Path.resolve, sources):
            text = f"{file} is this config's sample or schema. Save the config under another name."
            dialogs.ask_question(self._window, f"{file.name} cannot be replaced", text, ["OK"])
            return False
        return file is not None and self._save_config(file)

    def save_sample(self) -> bool:
        state = self._document.state
        extension = {"auto": "json", "text": "txt"}.get(state.input_options.format, state.input_options.format)
        initial_path = state.sample_file or self.default_directory / (state.sample_text_name or f"sample.{extension}")
        file = dialogs.ask_save_path(self._window, "Save the sample", initial_path)
        return file is not None and self._try_save(self._document.save_sample, file)

    def save_sample_and_config(self) -> bool:
        """Save the sample, and then the config, which now refers to the sample's new file."""
        return self.save_sample() and self.save()

    def confirm_discard(self) -> bool:
        """Prompt to save any unsaved work. Return False if the user cancels or saving fails."""
        self._document.commit_requested.emit()
        return self._confirm_losing_changes(self._document.title, with_config=True)

    def _confirm_losing_changes(self, name: str, *, with_config: bool) -> bool:
        document = self._document
        modified = {"the config": with_config and document.config_modified, "the sample": document.sample_modified}
        parts = [part for part, is_modified in modified.items() if is_modified]
        if not parts:
            return True
        text = f"Your changes to {' and '.join(parts)} will be lost if you don't save them."
        answer = dialogs.ask_question(self._window, f"Save {name}?", text, ["Discard", "Cancel", "Save"])
        if answer != "Save":
            return answer == "Discard"
        if document.sample_modified and not self.save_sample():
            return False
        return not (with_config and document.config_modified) or self.save()

    @property
    def default_directory(self) -> Path:
        state = self._document.state
        return next(
            (file.parent for file in (state.config.file, state.sample_file, *self.recent_files) if file), Path.cwd()
        )

    def _ask_open_path(self, title: str, name_filter: str) -> Path | None:
        return dialogs.ask_open_path(self._window, title, self.default_directory, name_filter)

    def _choose_schema(self, choices: list[tuple[str, str]]) -> None:
        file = self._schema_file
        if (pointer := dialogs.choose_schema_pointer(self._window, file, choices)) is not None:
            _logger.info("Opened the schema %s%s", file, pointer)
            self._document.use_schema(file, pointer)
            self._add_recent_file(file)

    def _save_config(self, file: Path) -> bool:
        if saved := self._try_save(self._document.save, file):
            self._add_recent_file(file)
        return saved

    def _try_save(self, save: Callable[[Path], None], file: Path) -> bool:
        try:
            save(file)
        except OSError as error:
            _logger.warning("Cannot save %s: %s", file, error.strerror)
            dialogs.ask_question(
                self._window,
                f"{file.name} cannot be saved",
                f"{file.parent}: {error.strerror}. Choose another location.",
                ["OK"],
            )
            return False
        _logger.info("Saved %s", file)
        return True

    def _add_recent_file(self, file: Path) -> None:
        files = dict.fromkeys([file.absolute(), *self.recent_files])
        self._settings.setValue("recent", [str(file) for file in files][:_MAX_RECENT_FILES])
