"""Recomputes the preview when the document changes: on the first records, and then on the whole sample."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from splitwright.core.config import Config
from splitwright.core.editor import editing
from splitwright.gui.background.workers import Worker
from splitwright.gui.model.document import Document, DocumentState
from splitwright.gui.model.loader import SourceLoader
from splitwright.gui.model.snapshot_cache import SnapshotCache
from splitwright.gui.model.snapshots import Snapshot, compute_snapshots, compute_source_snapshot, report_full_snapshots
from splitwright.gui.model.view_state import SOURCE_INDEX, Count, ViewState

STALE_RESULT_TIMEOUT_MS = 150
"""How long the previous result stays visible after an edit, so that a fast update does not flicker."""
COUNT_DELAY_MS = 300
_COUNT_RETRY_MS = 20
_PREVIEW_IDLE_TIMEOUT_SECONDS = 60
_MAX_PREVIEW_WAIT_SECONDS = 0.016
"""An edit waits up to one frame for its preview, so that the panes are updated and painted once instead of twice."""


class Session(QObject):
    """Schedules the background tasks for a document, and emits `changed` with a ViewState after each result."""

    changed = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.document = document
        self.loader = SourceLoader(self)
        self.error: Exception | None = None
        """The exception that ended the preview or the count, if any."""
        self._snapshots: list[Snapshot] = []
        self._cache = SnapshotCache(self)
        self._source_selection: tuple[object, ...] | None = None
        """While Source is selected, the document's steps and step index. A change to either deselects Source."""
        self._source_snapshot: Snapshot | None = None
        self._source_worker = Worker(self)
        self._source_worker.done.connect(self._set_source_snapshot)
        self._preview_key: tuple[object, ...] = ()
        self._suggest_worker, self._count_worker = Worker(self), Worker(self)
        self._preview_worker = Worker(self, _PREVIEW_IDLE_TIMEOUT_SECONDS)
        self._suggest_worker.done.connect(self._apply_suggestion)
        self._partially_analyzed_sample: object = None
        """The sample, if its steps were suggested from a truncated document and should be suggested again."""
        self._refine_worker = Worker(self)
        self._refine_worker.done.connect(self._apply_refined_suggestion)
        self._stale_timer = QTimer(self, singleShot=True, interval=STALE_RESULT_TIMEOUT_MS)
        self._count_timer = QTimer(self, singleShot=True)
        self._stale_timer.timeout.connect(self._emit_changed)
        self._count_timer.timeout.connect(self._start_count)
        self._preview_worker.done.connect(self._set_snapshots)
        self._count_worker.progressed.connect(self._set_counted_snapshot)
        self._count_worker.done.connect(self._emit_changed)
        for worker in (self._preview_worker, self._count_worker, self._source_worker):
            worker.failed.connect(self._set_error)
        document.reopened.connect(self.loader.invalidate)
        document.changed.connect(self._sync)
        self.loader.changed.connect(self._sync)

    @property
    def view_state(self) -> ViewState:
        loader = self.loader
        return ViewState(
            self.document.state,
            (*self._snapshots,),
            loader.tree,
            self.source_name,
            self._stale_timer.isActive(),
            loader.records,
            Count(loader.structure.record_count, loader.is_tree_complete) if loader.structure else None,
            self._source_selection is not None,
            self._source_snapshot,
            loader.first_records,
        )

    @property
    def source_name(self) -> str:
        return self.document.state.sample_name or (self.loader.schema.name if self.loader.schema else "")

    @property
    def previewing(self) -> bool:
        return self._preview_worker.busy or self._source_worker.busy or self._is_waiting_for_input

    @property
    def busy(self) -> bool:
        return (
            self.previewing
            or self._count_worker.busy
            or self._count_timer.isActive()
            or self.loader.busy
            or self._refine_worker.busy
        )

    def select_step(self, index: int) -> None:
        """Select and preview the step at `index`, or the source if it is SOURCE_INDEX."""
        state = self.document.state
        self._source_selection = (state.config.steps, state.step_index) if index == SOURCE_INDEX else None
        if index in (SOURCE_INDEX, state.step_index):
            self._sync()
        else:
            self.document.select_step(index)

    def stop(self) -> None:
        """Stop the timers, so that no further task starts."""
        self._stale_timer.stop()
        self._count_timer.stop()
        self._cache.cancel_prefetch()
        self.loader.stop()

    def _sync(self) -> None:
        """Start the tasks that the current state needs. Cached snapshots of the leading steps are reused."""
        state = self.document.state
        self.loader.sync(state)
        self._suggest_worker.cancel()
        if state.needs_suggestion and not self.loader.loading and (tree := self.loader.tree):
            self._suggest_worker.submit(
                partial(editing.suggest_config, state.config, editing.StepInput(tree, self.source_name))
            )
        self._refine_suggestion(state)
        config = state.config
        input_key = (self._is_waiting_for_input, self.loader.records, config.validate and config.schema)
        awaits_preview = False
        if (input_key, config.steps) != self._preview_key:
            has_same_input = self._preview_key[:1] == (input_key,)
            if has_same_input:
                self._cache.add(self._snapshots)
                self._snapshots = self._cache.extend_snapshots(self._snapshots, config.steps)
            else:
                self._cache.clear()
                self._snapshots = []
                self._source_snapshot = None
                self._source_worker.cancel()
            self._preview_key = (input_key, config.steps)
            self._start_preview()
            awaits_preview = has_same_input and self._preview_worker.busy
        if self._source_selection != (config.steps, state.step_index):
            self._source_selection = None
        elif not (self._source_snapshot or self._source_worker.busy):
            self._start_source_preview()
        if not (awaits_preview and self._preview_worker.wait(_MAX_PREVIEW_WAIT_SECONDS)):
            self._emit_changed()

    @property
    def _is_waiting_for_input(self) -> bool:
        """Whether the records are still loading, or steps are still being suggested for them."""
        return self.loader.loading or self._suggest_worker.busy

    def _refine_suggestion(self, state: DocumentState) -> None:
        """Suggest steps again after a full scan, which may find the main list or parent fields too large to copy."""
        self._refine_worker.cancel()
        loader = self.loader
        is_due = loader.sample and loader.sample is self._partially_analyzed_sample and loader.is_tree_complete
        if is_due and state.is_suggested and not state.needs_suggestion:
            step_input = editing.StepInput(loader.tree, self.source_name)
            self._refine_worker.submit(partial(editing.suggest_config, state.config, step_input))

    def _apply_refined_suggestion(self, config: Config) -> None:
        self._partially_analyzed_sample = None
        if config != self.document.config:
            self._replace_suggested_config(config)

    def _apply_suggestion(self, config: Config) -> None:
        sample = self.loader.sample
        self._partially_analyzed_sample = sample if sample and sample.records.is_truncated_document else None
        self._replace_suggested_config(config)

    def _replace_suggested_config(self, config: Config) -> None:
        """Source stays selected, since a change to its options causes a new suggestion."""
        index = len(config.steps) - 1
        self._source_selection = self._source_selection and (config.steps, index)
        self.document.replace_state(
            replace(self.document.state, config=config, step_index=index, needs_suggestion=False)
        )

    def _start_preview(self) -> None:
        self.error = None
        self._count_timer.stop()
        self._count_worker.cancel()
        self._preview_worker.cancel()
        records = self.loader.records
        if len(self._snapshots) == len(self.document.config.steps):
            self._schedule_count()
        elif records and not self._is_waiting_for_input:
            task = partial(compute_snapshots, self.document.config, records, tuple(self._snapshots))
            self._preview_worker.submit(task, in_subprocess=records.needs_subprocess)
        if not self.previewing:
            self._stale_timer.stop()
        elif not self._stale_timer.isActive():
            self._stale_timer.start()

    def _start_source_preview(self) -> None:
        if (records := self.loader.records) and not self._is_waiting_for_input:
            task = partial(compute_source_snapshot, self.document.config, records)
            self._source_worker.submit(task, in_subprocess=records.needs_subprocess)
            self._stale_timer.start()

    def _set_source_snapshot(self, snapshot: Snapshot) -> None:
        self._source_snapshot = snapshot
        self._finish_preview()

    def _set_snapshots(self, snapshots: list[Snapshot]) -> None:
        self._snapshots = snapshots
        self._schedule_count()
        self._finish_preview()

    def _schedule_count(self) -> None:
        if not all(snapshot.is_complete for snapshot in self._snapshots):
            self._count_timer.start(COUNT_DELAY_MS)

    def _finish_preview(self) -> None:
        if not self.previewing:
            self._stale_timer.stop()
        self._emit_changed()

    def _start_count(self) -> None:
        records = self.loader.records
        assert records is not None
        # Wait for the loader: each process holds several copies of a large value.
        if self.loader.has_large_value and self.loader.busy:
            self._count_timer.start(_COUNT_RETRY_MS)
            return
        uncounted = [index for index, snapshot in enumerate(self._snapshots) if not snapshot.is_complete]
        self._count_worker.submit(
            partial(report_full_snapshots, self.document.config, records.source, uncounted), in_subprocess=True
        )

    def _set_counted_snapshot(self, progress: tuple[Snapshot]) -> None:
        (snapshot,) = progress
        index = len(snapshot.steps) - 1
        self._snapshots[index] = replace(snapshot, amplification=self._snapshots[index].amplification)
        self._emit_changed()

    def _set_error(self, error: Exception) -> None:
        self.error = error
        self._stale_timer.stop()
        self._emit_changed()

    def _emit_changed(self) -> None:
        self._cache.schedule_prefetch(view_state := self.view_state)
        self.changed.emit(view_state)
