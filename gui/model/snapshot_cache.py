"""Caches recent snapshots, and prefetches those of the other split types, so that such edits need no preview run."""

from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from PySide6.QtCore import QObject, QTimer

from splitwright.core.errors import SplitwrightError
from splitwright.core.steps import AnyStep
from splitwright.gui.background.workers import Worker
from splitwright.gui.model.snapshots import SampleHead, Snapshot, compute_snapshots
from splitwright.gui.model.view_state import ViewState

PREFETCH_DELAY_MS = 250
_SPLIT_TYPES = ("payloads", "messages", "rows", "tables")
_MAX_SNAPSHOTS = 16
_MAX_SNAPSHOT_BYTES = 1 << 20
_MAX_PREFETCH_INPUT_BYTES = 128 << 10
_MAX_PREFETCHED_TABLES = 8


class SnapshotCache(QObject):
    """All its snapshots are of one input. The owner calls `clear` when that changes."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._snapshots: deque[Snapshot] = deque(maxlen=_MAX_SNAPSHOTS)
        self._prefetch_source: ViewState | None = None
        self._prefetch_worker = Worker(self)
        self._prefetch_worker.done.connect(self.add)
        self._prefetch_timer = QTimer(self, singleShot=True, interval=PREFETCH_DELAY_MS)
        self._prefetch_timer.timeout.connect(self._start_prefetch)

    def add(self, snapshots: Iterable[Snapshot]) -> None:
        """Store each small snapshot as the newest, unless that would replace a count of the whole sample."""
        for snapshot in snapshots:
            if sum(payload.size for payload in snapshot.payloads) > _MAX_SNAPSHOT_BYTES:
                continue
            if cached := _find_snapshot(self._snapshots, snapshot.steps):
                self._snapshots.remove(cached)
            self._snapshots.append(cached if cached and cached.is_complete else snapshot)

    def extend_snapshots(self, snapshots: Sequence[Snapshot], steps: tuple[AnyStep, ...]) -> list[Snapshot]:
        """Return the results of as many leading `steps` as `snapshots` and the cache have."""
        return _find_leading_snapshots([*snapshots, *self._snapshots], steps)

    def clear(self) -> None:
        self.cancel_prefetch()
        self._snapshots.clear()

    def schedule_prefetch(self, view_state: ViewState) -> None:
        """Once there has been no call for PREFETCH_DELAY_MS, preview the selected split as each other type."""
        self._prefetch_source = view_state
        self._prefetch_timer.start()

    def cancel_prefetch(self) -> None:
        self._prefetch_source = None
        self._prefetch_timer.stop()
        self._prefetch_worker.cancel()

    def _start_prefetch(self) -> None:
        view_state, self._prefetch_source = self._prefetch_source, None
        if not (view_state and view_state.snapshot and (sample := view_state.sample)):
            return
        if view_state.step.type in _SPLIT_TYPES and len(sample.data) <= _MAX_PREFETCH_INPUT_BYTES:
            cached = [*view_state.snapshots, *self._snapshots]
            self._prefetch_worker.submit(partial(_preview_other_split_types, view_state, sample, cached))


def _find_snapshot(snapshots: Iterable[Snapshot], steps: tuple[AnyStep, ...]) -> Snapshot | None:
    return next((snapshot for snapshot in snapshots if snapshot.steps == steps), None)


def _find_leading_snapshots(snapshots: Sequence[Snapshot], steps: tuple[AnyStep, ...]) -> list[Snapshot]:
    leading: list[Snapshot] = []
    while len(leading) < len(steps) and (snapshot := _find_snapshot(snapshots, steps[: len(leading) + 1])):
        leading.append(snapshot)
    return leading


def _preview_other_split_types(view_state: ViewState, sample: SampleHead, cached: Sequence[Snapshot]) -> list[Snapshot]:
    snapshots = []
    for type_name in _SPLIT_TYPES:
        if type_name != view_state.step.type:
            with suppress(SplitwrightError):  # The error is shown if the user selects this type.
                config = view_state.convert_step(type_name).config
                snapshots += compute_snapshots(config, sample, _find_leading_snapshots(cached, config.steps))
    for snapshot in snapshots:
        for name in islice(snapshot.named, _MAX_PREFETCHED_TABLES):
            snapshot.get_named_snapshot(name)
    return snapshots
