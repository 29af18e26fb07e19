"""Compares the columns of a newly opened sample with those of the earlier one."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QObject, Signal

from splitwright.core.config import Config
from splitwright.core.editor.diagnostics import Diagnostic, diagnose_drift
from splitwright.core.editor.mapping.drift import (
    ColumnDrift,
    compute_drift,
    get_compared_steps,
    get_comparison_index,
    get_unresolved_drift,
)
from splitwright.core.naming import truncate_text
from splitwright.gui.background.workers import Worker
from splitwright.gui.model.session import Session
from splitwright.gui.model.snapshots import MAX_THREAD_BYTES, SampleHead
from splitwright.gui.model.view_state import ViewState

_MAX_FULL_COMPARISON_BYTES = 20_000_000


class DriftMonitor(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._baseline: SampleHead | None = None
        self._baseline_name = ""
        self._compared: SampleHead | None = None
        self._is_full_comparison = True
        self._dismissed_texts: set[str] = set()
        self._configs_before_fix: dict[str, Config] = {}
        """By the text of a fixed difference. It is listed again if undo restores that config."""
        self._steps: object = None
        self._drift: ColumnDrift | None = None
        self._compare_worker = Worker(self)
        self._compare_worker.done.connect(self._set_drift)
        self._compare_worker.failed.connect(self._reset_baseline)

    def get_removed_columns(self, step_index: int) -> list[str]:
        """Return the columns that are reported as missing from the input of the step at `step_index`."""
        is_downstream = step_index >= get_comparison_index(self._session.document.config)
        return self._drift.removed if self._drift and is_downstream else []

    def list_differences(self) -> Iterator[tuple[Diagnostic, Callable[[], None]]]:
        """Yield each unresolved difference, with a function that dismisses it."""
        if self._drift is None:
            return
        state = self._session.document.state
        is_same_name = self._baseline_name in ("", state.sample_name)
        baseline = "the earlier sample" if is_same_name else truncate_text(self._baseline_name)
        baseline = baseline if self._is_full_comparison else f"the start of {baseline}"
        for diagnostic in diagnose_drift(state.config, get_unresolved_drift(state.config, self._drift), baseline):
            is_fixed = self._configs_before_fix.get(diagnostic.text, state.config) != state.config
            if not is_fixed and diagnostic.text not in self._dismissed_texts:
                yield diagnostic, partial(self._dismiss_difference, diagnostic.text)

    def mark_fixed(self, text: str) -> None:
        """Stop listing the difference `text` after the next edit, which is its fix."""
        self._configs_before_fix[text] = self._session.document.config

    def sync(self, view_state: ViewState) -> None:
        """Start a comparison if the sample changed, or reset the baseline if the compared steps did."""
        records, steps = self._session.loader.records, get_compared_steps(view_state.config)
        document = self._session.document
        has_same_source = self._baseline is not None and self._baseline.source == self._session.loader.source
        is_other_document = not (document.can_undo or document.can_redo or has_same_source)
        if view_state.state.is_suggested or is_other_document or steps != self._steps or self._baseline is None:
            self._steps = steps
            self._reset_baseline()
        elif records is not self._compared:
            self._compared, self._drift = records, None
            self._compare_worker.cancel()
            if records:
                self._compare(view_state.config, self._baseline, records)

    def _compare(self, config: Config, before: SampleHead, after: SampleHead) -> None:
        """Start comparing two samples.

        They are read in full if they are small and are different files. If the same file was reopened, its earlier
        content is gone, so only the first records are compared.
        """
        samples = (before, after)
        can_read = before.source != after.source and max(before.size, after.size) <= _MAX_FULL_COMPARISON_BYTES
        self._is_full_comparison = can_read or all(sample.complete for sample in samples)
        old, new = (sample.source if can_read and not sample.complete else sample.data for sample in samples)
        is_heavy = any(sample.needs_subprocess or sample.size > MAX_THREAD_BYTES for sample in samples)
        self._compare_worker.submit(partial(compute_drift, config, old, new), in_subprocess=is_heavy)

    def _reset_baseline(self) -> None:
        """Make the current sample the baseline for later comparisons."""
        sample = self._session.loader.sample
        self._baseline = self._compared = sample.records if sample else None
        self._baseline_name, self._drift = self._session.document.state.sample_name, None
        self._compare_worker.cancel()

    def _dismiss_difference(self, text: str) -> None:
        self._dismissed_texts.add(text)
        if not any(self.list_differences()):
            self._reset_baseline()
        self.changed.emit()

    def _set_drift(self, drift: ColumnDrift) -> None:
        self._drift, self._dismissed_texts, self._configs_before_fix = drift, set(), {}
        self.changed.emit()
