"""The state of the Columns tab: the column selection, and the summary of its input, which a worker computes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from splitwright.core.config import Config
from splitwright.core.editor.editing.changes import Edit
from splitwright.core.editor.mapping.column_locking import lock_columns
from splitwright.core.editor.mapping.column_selection import ColumnRow, ColumnSelection
from splitwright.core.editor.mapping.column_target import find_column_target
from splitwright.core.editor.mapping.type_detection import DetectedTypes, detect_types
from splitwright.core.editor.profiles import TableSummary, summarize_table
from splitwright.core.errors import ConfigError
from splitwright.core.naming import format_count
from splitwright.core.readers import Source
from splitwright.core.steps import MapField
from splitwright.gui.background.workers import Worker
from splitwright.gui.dialogs import describe_error
from splitwright.gui.model.session import Session
from splitwright.gui.preview.context_menu import make_preview_table


class ColumnEditor(QObject):
    """An edit changes `selection` at once. It leaves the input unchanged, so the summary is not computed again."""

    changed = Signal()
    input_changed = Signal()
    """The selection is now that of another step, table or sample."""
    status_message = Signal(str)

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.session = session
        self.output_name: str | None = None
        self.selection: ColumnSelection | None = None
        self.summary: TableSummary | None = None
        self.is_summary_complete = False
        """Whether `summary` covers the whole sample."""
        self._input_key: object = None
        self._previous_rows: Sequence[ColumnRow] = ()
        self._summary_worker, self.lock_worker, self.detection_worker = Worker(self), Worker(self), Worker(self)
        self._summary_worker.done.connect(self._set_summary)
        self.lock_worker.done.connect(self._apply_edit)
        self.detection_worker.done.connect(self._apply_detected_types)
        for worker in (self._summary_worker, self.lock_worker, self.detection_worker):
            worker.failed.connect(self._report_error)

    @property
    def is_draft(self) -> bool:
        """Whether no column is included. A closed map needs one, so the config changes once one is checked."""
        selection = self.selection
        return bool(selection and not (selection.keep_others or selection.entries or selection.target.table))

    def refresh(self, *, is_summary_new: bool = False) -> None:
        """Read the selection from the config, and start summarizing its input if that has changed."""
        view_state, selection = self.session.view_state, self.selection
        target = find_column_target(view_state.config, view_state.step_index, self.output_name)
        if selection and selection.target.config != target.config:
            self._cancel_pending_edits()
        if (input_key := (view_state.sample, target.input_config, target.table)) != self._input_key:
            if (table := make_preview_table(view_state, self.output_name)) is None:
                return
            selection, self._input_key, self._previous_rows = table.selection, input_key, ()
            self.selection, self.summary, self.is_summary_complete = selection, None, False
            self._cancel_pending_edits()
            self._summary_worker.cancel()
            self.input_changed.emit()
        assert selection is not None
        if not (self.is_summary_complete or self._summary_worker.busy):
            self._start_summary()
        target = replace(target, reads_scalars=selection.target.reads_scalars)
        if selection.target != target or (is_summary_new and not self.is_draft):
            columns = selection.input_columns
            if self.summary and not selection.target.reads_scalars:
                columns = [*self.summary.columns, *(() if target.table else columns)]
            summaries = self.summary.summaries if self.summary else None
            selection = ColumnSelection.read(target, columns, self._previous_rows, summaries)
            self.selection = self._add_nested_fields(selection)
            self._previous_rows = self.selection.rows
        self.changed.emit()

    def pause(self) -> None:
        """Stop summarizing until the next `refresh`, and discard a draft, which the output does not reflect."""
        if self.is_draft:
            self._input_key = None
        self._summary_worker.cancel()

    def commit(self, make_selection: Callable[[], ColumnSelection]) -> bool:
        """Store the selection that `make_selection` returns. Return False, and emit the reason, if it is invalid."""
        if (previous := self.selection) is None or previous.target.config != self.session.document.config:
            return False  # The input has changed, and its preview is pending.
        try:
            self.selection = make_selection()
            edit = None if self.is_draft else self.selection.to_edit()
        except ConfigError as error:
            self.selection = previous
            self.status_message.emit(error.problem)
            self.changed.emit()
            return False
        self._previous_rows = self.selection.rows
        if edit and edit.config != self.session.document.config:
            self.session.document.apply_upstream(edit)
        else:
            self.changed.emit()
        return True

    def build_config(self, selection: ColumnSelection) -> Config:
        """Return the config with `selection`, for a control that commits it as part of a gesture."""
        config = selection.to_edit().config
        self._previous_rows = selection.rows
        return config

    def lock(self) -> None:
        self._start_edit(self.lock_worker, lock_columns)

    def detect_types(self) -> None:
        self._start_edit(self.detection_worker, detect_types)

    def _start_edit(self, worker: Worker, make_edit: Callable[[ColumnSelection, Source], object]) -> None:
        """Compute an edit from the whole sample in `worker`."""
        if self.selection and (records := self.session.loader.records):
            self._cancel_pending_edits()
            task = partial(make_edit, self.selection, records.data if records.complete else records.source)
            worker.submit(task, in_subprocess=records.needs_subprocess or not records.complete)
            self.changed.emit()

    def _cancel_pending_edits(self) -> None:
        self.lock_worker.cancel()
        self.detection_worker.cancel()

    def _apply_detected_types(self, detected: DetectedTypes) -> None:
        self._apply_edit(detected.edit)
        tables_text = f" in {detected.table_count:,} tables" if detected.table_count > 1 else ""
        self.status_message.emit(f"Converted {format_count(detected.column_count, 'column')}{tables_text}")

    def _apply_edit(self, edit: Edit) -> None:
        self.session.document.apply_upstream(edit)
        self.changed.emit()

    def _report_error(self, error: Exception) -> None:
        self.status_message.emit(error.problem if isinstance(error, ConfigError) else describe_error(error))
        self.changed.emit()

    def _add_nested_fields(self, selection: ColumnSelection) -> ColumnSelection:
        """Append an excluded row for each field inside an object, which can become a column."""
        listed = {row.entry.column for row in selection.rows}
        summaries = self.summary.summaries.items() if self.summary else ()
        nested = (name for name, summary in summaries if summary.parent is not None and name not in listed)
        return replace(selection, rows=(*selection.rows, *(ColumnRow(MapField(name), False) for name in nested)))

    def _start_summary(self) -> None:
        """Summarize the first records, and on the next call the whole sample."""
        if self.selection and (records := self.session.loader.records):
            is_head, target = self.summary is None, self.selection.target
            task = partial(
                summarize_table, target.input_config, records.data if is_head else records.source, target.table
            )
            self._summary_worker.submit(task, in_subprocess=records.needs_subprocess or not is_head)

    def _set_summary(self, summary: TableSummary) -> None:
        records = self.session.loader.records
        self.is_summary_complete = self.summary is not None or bool(records and records.complete)
        self.summary = summary
        self.refresh(is_summary_new=True)
