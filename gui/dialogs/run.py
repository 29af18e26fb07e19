"""The dialog that runs the config on whole files, with progress and a way to cancel."""

import logging
import os
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QListWidget, QProgressBar, QWidget

from splitwright.core.config import Config
from splitwright.core.editor.editing import format_size
from splitwright.core.editor.rules import is_tabular
from splitwright.core.engine.report import Report
from splitwright.core.errors import OutputError
from splitwright.core.steps import Tables
from splitwright.core.steps.wording import get_wording
from splitwright.core.writers import FORMATS, infer_format, strip_gzip_suffix
from splitwright.gui import dialogs
from splitwright.gui.background.child_process import TaskStopped
from splitwright.gui.background.workers import Worker
from splitwright.gui.model.document import Document
from splitwright.gui.model.run_task import needs_directory, run_on_files
from splitwright.gui.widgets.buttons import make_button
from splitwright.gui.widgets.inputs import SegmentedButtons, Switch, make_text_box
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import STRETCH, make_frame, make_hbox, make_vbox
from splitwright.gui.widgets.notes import Note, NoteList, Severity
from splitwright.gui.widgets.theme import set_role

_logger = logging.getLogger(__name__)

_SPECIAL_FORMAT_LABELS = {"jsonl": "JSON Lines", "xlsx": "Excel", "sqlite": "SQLite", "parquet": "Parquet"}
_FORMAT_LABELS: dict[str, str] = {name: _SPECIAL_FORMAT_LABELS.get(name, name.upper()) for name in FORMATS}
_CONTAINER_DESCRIPTIONS = {"xlsx": "A workbook with a sheet", "sqlite": "A database with a table"}
_ATOMIC_OUTPUT_HINT = "A failed run leaves no output. Skipped records go to a rejects file beside the output."


class CsvOptions(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.delimiters = SegmentedButtons("Delimiter", {",": "Comma", ";": "Semicolon", "|": "Pipe"})
        self.delimiters.show_choice(",")
        self.bom = Switch("Start with a byte order mark, for Excel")
        self.verbatim = Switch("Do not escape text that looks like a formula")
        self._delimiter_row = make_frame(make_hbox(Label("Delimiter", "label"), self.delimiters, STRETCH, gap=12))
        self.setLayout(make_vbox(self._delimiter_row, self.bom, self.verbatim, gap=4))

    def show_format(self, name: str) -> None:
        self._delimiter_row.setVisible(name == "csv")
        self.setVisible(name in ("csv", "tsv"))

    def get_options(self) -> dict[str, object]:
        """Return the CSV keyword arguments of `split_files`, or none if the format is not CSV or TSV."""
        if self.isHidden():
            return {}
        character = next(character for character, choice in self.delimiters.buttons.items() if choice.isChecked())
        delimiter = None if self._delimiter_row.isHidden() else character
        return {"csv_delimiter": delimiter, "csv_bom": self.bom.isChecked(), "csv_verbatim": self.verbatim.isChecked()}


def _infer_explicit_format(file: str) -> str | None:
    """Return the format that the suffix of `file` specifies, or None if the suffix is missing or unknown."""
    with suppress(OutputError, ValueError):
        found = infer_format(Path(file))
        if found != "jsonl" or strip_gzip_suffix(Path(file)).suffix.lower() == ".jsonl":
            return found
    return None


def _normalize_path(file: Path) -> Path:
    """Resolve the `..` segments that a sample's path has when it is relative to the config."""
    return file.parent.resolve() / file.name if ".." in file.parts else file


def _find_unused_output_path(source: Path, suffix: str) -> Path:
    """Return an unused path beside `source`: `orders-split.csv` for `orders.json`, or else `orders-split-2.csv`."""
    stem = f"{source.name.partition('.')[0]}-split"
    names = (f"{stem}-{number}{suffix}" if number > 1 else stem + suffix for number in count(1))
    return next(output for name in names if not os.path.lexists(output := source.parent / name))


def _choose_default_format(config: Config, *, sample_only: bool) -> str:
    if not is_tabular(config.steps):
        return "jsonl"
    if not sample_only:
        return "csv"
    return "sqlite" if isinstance(config.steps[-1], Tables) else "xlsx"


class RunDialog(dialogs.Dialog):
    def __init__(self, parent: QWidget, document: Document, directory: Path, *, sample_only: bool = False) -> None:
        """`directory` is the default output directory for a sample that has no file."""
        super().__init__(parent, "Save output" if sample_only else "Run on files", 660)
        self._directory = directory
        self._sources: list[Path | bytes] = []
        self._config = config = document.config
        self._output_path = Path()
        self._output_name_source = Path()
        self._suggested_output = ""
        """The last suggested output path. A path that the user typed is never replaced."""
        self._format = _choose_default_format(config, sample_only=sample_only)
        self.worker = Worker(self)
        self.worker.progressed.connect(self._show_progress)
        self.worker.done.connect(self._show_report)
        self.worker.failed.connect(self._show_failure)
        self.inputs = QListWidget()
        self.output = make_text_box("Output", "Output path")
        self.formats = SegmentedButtons(
            "Format", _FORMAT_LABELS if config.steps[-1].names_outputs else _FORMAT_LABELS | {"": "File per output"}
        )
        self.csv = CsvOptions()
        self.output_hint = Label(role="hint", wrap=True)
        self.progress = QProgressBar(textVisible=False)
        self.status = Label(role="label", wrap=True)
        self.notes = NoteList(max_cards=5)
        self.close_button = make_button("Close", self.reject)
        self.run_button = make_button("Save" if sample_only else "Run", self._start_run)
        self._form = self._make_form(sample_only)
        body = [self._form, self.progress, self.status, self.notes, STRETCH]
        self.build_layout(body, [self.close_button, self.run_button])
        state = document.state
        sample = state.sample_file
        if isinstance(text := state.sample_source, bytes) and (sample_only or sample is None):
            self._sources = [text]
            self.inputs.addItem(f"The sample ({state.sample_name or 'pasted'})")
            self._suggest_output(sample or directory / (state.sample_name or "sample"))
        else:
            self.add_inputs([sample] if sample else [])
        unsaved = Note(
            "caution", "The run reads the sample's file, without your unsaved edits. Use File → Save sample as first."
        )
        self._show_running(False, notes=[unsaved] if sample in self._sources and document.sample_modified else [])

    def _make_form(self, sample_only: bool) -> QWidget:
        self.inputs.setAccessibleName("Input files")
        self.inputs.setFixedHeight(84)
        set_role(self.inputs, "boxed")
        self.progress.setAccessibleName("Progress")
        self.formats.show_choice(self._format)
        self.formats.chosen.connect(self._set_format)
        self.output.textChanged.connect(self._update_controls)
        input_buttons = [
            make_button("Add files…", self._choose_inputs, "small"),
            make_button("Add a folder…", self._choose_directory, "small"),
            make_button("Remove", self._remove_input, "small"),
        ]
        inputs = make_frame(
            make_vbox(make_hbox(Label("Input files", "label"), STRETCH, *input_buttons, gap=6), self.inputs, gap=6)
        )
        output = make_vbox(
            Label("Output", "label"),
            self.formats,
            make_hbox(self.output, make_button("Choose…", self._choose_output)),
            self.output_hint,
            gap=6,
        )
        form = make_frame(make_vbox(inputs, output, self.csv, gap=14))
        inputs.setHidden(sample_only)
        return form

    @property
    def _writes_directory(self) -> bool:
        return needs_directory(self._config, self._format)

    def add_inputs(self, files: list[Path]) -> None:
        """Add input files. They replace a pasted or bundled sample, so that its records are not mixed with theirs."""
        if files:
            replaces_text = bool(self._sources) and self._first_file is None
            self._sources = [*(source for source in self._sources if isinstance(source, Path)), *files]
            self.inputs.clear()
            self.inputs.addItems([str(_normalize_path(source)) for source in self._sources if isinstance(source, Path)])
            if not self.output.text() or (replaces_text and self.output.text() == self._suggested_output):
                self._suggest_output(files[0])
        self._update_controls()

    @property
    def _first_file(self) -> Path | None:
        return next((source for source in self._sources if isinstance(source, Path)), None)

    def _suggest_output(self, source: Path) -> None:
        self._output_name_source = source
        self._suggested_output = str(
            _find_unused_output_path(_normalize_path(source), "" if self._writes_directory else f".{self._format}")
        )
        self.output.setText(self._suggested_output)

    def reject(self) -> None:
        """Cancel the run if one is in progress, or else close the dialog."""
        if self.worker.busy:
            self.status.set_text_or_hide("Cancelling…")
            self.worker.request_stop()
        else:
            super().reject()

    def _choose_inputs(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(
            self, "Add input files", str(self._config.directory), dialogs.SAMPLE_FILTER
        )
        self.add_inputs([Path(name) for name in names])

    def _choose_directory(self) -> None:
        if name := QFileDialog.getExistingDirectory(
            self, "Add the JSON files in a folder", str(self._config.directory)
        ):
            self.add_inputs([Path(name)])

    def _remove_input(self) -> None:
        position = max(self.inputs.currentRow(), 0)
        self.inputs.takeItem(position)
        del self._sources[position : position + 1]
        self._update_controls()

    def _choose_output(self) -> None:
        if not self._writes_directory:
            # `_start_run` asks before overwriting, so the file dialog must not.
            options = QFileDialog.Option.DontConfirmOverwrite
            name, _ = QFileDialog.getSaveFileName(self, "Write to", self.output.text(), options=options)
        else:
            name = QFileDialog.getExistingDirectory(self, "Write into an empty folder", self.output.text())
        self.output.setText(name or self.output.text())

    def _set_format(self, name: str) -> None:
        """Select the output format `name`, and update the output path's extension."""
        self._format = name
        text = self.output.text()
        if text and text == self._suggested_output:
            self._suggest_output(self._output_name_source)
        elif text:
            stem = text.removesuffix(".gz").rpartition(".")[0] if _infer_explicit_format(text) else text
            self.output.setText(stem if self._writes_directory else f"{stem}.{name}")
        self._update_controls()

    def _update_controls(self) -> None:
        self._format = _infer_explicit_format(self.output.text()) or self._format
        self.formats.show_choice(self._format)
        self.csv.show_format(self._format)
        noun = get_wording(self._config.steps[-1]).destination_noun
        container = _CONTAINER_DESCRIPTIONS.get(self._format, "A new or empty folder with a file")
        unit = "list" if noun == "table" and self._format == "sqlite" else noun or "output"
        self.output_hint.setText(
            f"{container} for each {unit}. {_ATOMIC_OUTPUT_HINT}"
            if noun or self._writes_directory
            else _ATOMIC_OUTPUT_HINT
        )
        self.fit_height()
        self.run_button.setEnabled(bool(self.inputs.count() and self.output.text().strip()) and not self.worker.busy)

    def _start_run(self) -> None:
        inputs = [*self._sources]
        directory = self._first_file.parent if self._first_file else self._directory
        output = self._output_path = directory / Path(self.output.text().strip()).expanduser()
        try:
            if not self._writes_directory:
                infer_format(output)
        except OutputError as error:
            self._show_failure(error)
            return
        # `split_files` itself refuses to overwrite an input, or to replace a file with a directory.
        if output.is_file() and output not in inputs and not self._writes_directory:
            answer = dialogs.ask_question(
                self, f"Replace {output.name}?", f"{output} already exists.", ["Replace", "Cancel"]
            )
            if answer != "Replace":
                return
        task = partial(run_on_files, self._config, inputs, output, self._format, **self.csv.get_options())
        step_types = ", ".join(step.type for step in self._config.steps)
        _logger.info("Run started: steps=%s, input_count=%d, output=%s", step_types, len(inputs), output)
        self.worker.submit(task, in_subprocess=True)
        self.progress.setRange(0, 0)
        self._show_running(True, "Starting…")

    def _show_running(self, running: bool, status: str = "", notes: list[Note] | None = None) -> None:
        self._form.setEnabled(not running)
        self.progress.setVisible(running)
        self.close_button.setText("Cancel" if running else "Close")
        self.status.set_text_or_hide(status)
        self.notes.show_notes(notes or [])
        self._update_controls()

    def _show_progress(self, progress: tuple[int, int | None]) -> None:
        bytes_read, total = progress
        self.progress.setRange(0, 1000 if total else 0)
        self.progress.setValue(1000 * bytes_read // total if total else 0)
        self.status.set_text_or_hide(
            f"{100 * bytes_read // total}% done" if total else f"{format_size(bytes_read)} read"
        )

    def _show_report(self, report: Report) -> None:
        _logger.info("Run finished: outputs=%d, skipped=%d", report.outputs, report.skipped)
        notes = [Note("caution", warning) for warning in report.warnings]
        if report.skipped:
            notes.insert(
                0, Note("caution", "The rejects file beside the output lists each skipped record and its cause.")
            )
        directory = QUrl.fromLocalFile(self._output_path if self._writes_directory else self._output_path.parent)
        summary = " ".join([*report.notes, f"The output is in {self._output_path.name}."])
        notes.append(Note("tip", summary, "Open the folder", partial(QDesktopServices.openUrl, directory)))
        self._show_running(False, f"Done. {report.headline}", notes)

    def _show_failure(self, error: Exception) -> None:
        severity: Severity = "caution" if isinstance(error, TaskStopped) else "problem"
        self._show_running(False, notes=[Note(severity, dialogs.describe_error(error))])
