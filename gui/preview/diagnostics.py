"""Collects the problems and suggestions of all steps, for the panel, the pipeline's marks and the drawer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import get_args

from PySide6.QtCore import QObject, Signal

from splitwright.core.editor.diagnostics import RENAME_FIX_LABEL, Diagnostic, Severity, diagnose_rejects, diagnose_step
from splitwright.core.editor.editing.changes import Edit
from splitwright.core.errors import ConfigError
from splitwright.gui.dialogs import describe_error
from splitwright.gui.model.config_tests import ConfigTestRunner
from splitwright.gui.model.drift import DriftMonitor
from splitwright.gui.model.fix_verifier import FixVerifier
from splitwright.gui.model.session import Session
from splitwright.gui.model.unpack_suggester import UnpackSuggester
from splitwright.gui.model.view_state import SOURCE_INDEX, ViewState
from splitwright.gui.widgets.notes import Note, SecondaryAction


class DiagnosticList(QObject):
    changed = Signal(object)
    """Carries the notes, the most severe first."""
    rejects_requested = Signal()
    """The user asked to see the selected step's rejects."""

    def __init__(self, session: Session, test_runner: ConfigTestRunner) -> None:
        super().__init__(session)
        self.notes: list[Note] = []
        self._session = session
        self._test_runner = test_runner
        self._edit_error = ""
        self._drift = DriftMonitor(session, self)
        self._unpack_suggester = UnpackSuggester(session, self)
        self._fix_verifier = FixVerifier(self)
        for source in (self._drift, self._unpack_suggester, self._fix_verifier, test_runner):
            source.changed.connect(self.refresh)
        session.document.changed.connect(self._clear_edit_error)
        session.changed.connect(self._show_view_state)

    def refresh(self) -> None:
        self._show_view_state(self._session.view_state)

    def report_edit_error(self, problem: str) -> None:
        """List `problem`, which explains why an edit was refused, until the next edit."""
        self._edit_error = problem
        self.refresh()

    def _clear_edit_error(self) -> None:
        if self._edit_error:
            self.report_edit_error("")

    def _show_view_state(self, view_state: ViewState) -> None:
        self._drift.sync(view_state)
        if not view_state.pending:
            self.notes = sorted(self._iter_notes(view_state), key=lambda note: get_args(Severity).index(note.severity))
            self.changed.emit(self.notes)

    def _iter_notes(self, view_state: ViewState) -> Iterator[Note]:
        if self._edit_error:
            yield Note("problem", self._edit_error, step_index=view_state.shown_index)
        if self._session.error:
            yield Note("problem", describe_error(self._session.error))
        for text, test in self._test_runner.failures:
            note = Note("problem", text)
            yield (
                replace(note, action_label="Update the test", action=partial(self._test_runner.update_test, test))
                if test
                else note
            )
        for diagnostic, dismiss in self._drift.list_differences():
            yield self._make_drift_note(diagnostic, dismiss, view_state)
        yield from self._iter_reject_notes(view_state, SOURCE_INDEX)
        for index in range(len(view_state.config.steps)):
            context = view_state.make_step_context(index, self._drift.get_removed_columns(index))
            tested_tips = self._unpack_suggester.get_tips(view_state, index)
            diagnostics = diagnose_step(context, tested_tips)
            for diagnostic in diagnostics:
                if diagnostic not in tested_tips:
                    diagnostic = self._fix_verifier.verify_fix(diagnostic, index, view_state)
                yield self._make_note(diagnostic, index, view_state)
            yield from self._iter_reject_notes(view_state, index, diagnostics)

    def _make_drift_note(self, diagnostic: Diagnostic, dismiss: Callable[[], None], view_state: ViewState) -> Note:
        def apply_fix(fix: Callable[[], Edit]) -> Edit:
            self._drift.mark_fixed(diagnostic.text)
            return fix()

        if diagnostic.fix_label != RENAME_FIX_LABEL:
            # A difference is no defect of the run, so its fix only has to cause none, as a tip's does.
            last_index = len(view_state.config.steps) - 1
            fix = self._fix_verifier.verify_fix(diagnostic._replace(severity="tip"), last_index, view_state).fix
            diagnostic = diagnostic._replace(fix=fix and partial(apply_fix, fix))
        note = self._make_note(diagnostic, SOURCE_INDEX, view_state)
        return replace(note, secondary=SecondaryAction("Dismiss", "close", dismiss))

    def _iter_reject_notes(
        self, view_state: ViewState, index: int, step_diagnostics: Sequence[Diagnostic] = ()
    ) -> Iterator[Note]:
        """The note has no fix if one of `step_diagnostics` has a fix for a problem, which is the probable cause."""
        snapshot = view_state.get_counted_snapshot(index)
        diagnostic = snapshot and diagnose_rejects(
            view_state.config, snapshot.report, snapshot.rejects, index, is_complete=snapshot.is_complete
        )
        if diagnostic:
            if any(other.fix and other.severity != "tip" for other in step_diagnostics):
                diagnostic = diagnostic._replace(fix=None)
            note = self._make_note(
                self._fix_verifier.verify_fix(diagnostic, max(index, 0), view_state), index, view_state
            )
            yield replace(note, secondary=SecondaryAction("Show skipped", "search", partial(self._show_rejects, index)))

    def _show_rejects(self, index: int) -> None:
        self._session.select_step(index)
        self.rejects_requested.emit()

    def _make_note(self, diagnostic: Diagnostic, index: int, view_state: ViewState) -> Note:
        action = partial(self._apply_fix, diagnostic.fix, view_state) if diagnostic.fix else None
        is_inline = diagnostic.is_clash and index == view_state.shown_index
        return Note(
            diagnostic.severity, diagnostic.text, diagnostic.fix_label if action else "", action, index, is_inline
        )

    def _apply_fix(self, fix: Callable[[], Edit], view_state: ViewState) -> None:
        """A note stays visible for a moment after an edit, but its fix is valid only for the config of `view_state`."""
        document = self._session.document
        if view_state.config == document.config:
            try:
                document.apply(fix())
            except ConfigError as error:
                self.report_edit_error(error.problem)
