"""Suggests unpack steps for encoded values in the sample. A worker tests each suggestion on the sample."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from splitwright.core.editor.diagnostics import Diagnostic
from splitwright.core.editor.editing import drop_automatic_exclusions
from splitwright.core.editor.editing.changes import Edit
from splitwright.core.editor.editing.splits import find_split_index
from splitwright.core.editor.editing.unpack_edits import UnpackSuggestion, suggest_unpack_edits
from splitwright.core.editor.fields import read_step_input
from splitwright.core.editor.suggestions.packed_values import PackedValue, find_packed_values
from splitwright.core.editor.tree import Node
from splitwright.core.errors import ConfigError
from splitwright.gui.background.workers import Worker
from splitwright.gui.model.session import Session
from splitwright.gui.model.snapshots import MAX_OUTPUTS
from splitwright.gui.model.view_state import ViewState

REFRESH_DELAY_MS = 200
"""Testing the suggestions holds the GIL, which would slow down the next keystroke."""


class _PackedValueScan(NamedTuple):
    tree: Node
    records: Sequence[bytes]
    found: Sequence[PackedValue]


_Result = tuple[_PackedValueScan, list[UnpackSuggestion]]


def _compute_suggestions(
    view_state: ViewState, split_index: int, tree: Node, data: bytes, scan: _PackedValueScan | None
) -> _Result:
    """Return the scan for encoded values and the suggestions. `scan` is reused if it is for the same `tree`."""
    config, index, step_input = drop_automatic_exclusions(
        view_state.config, split_index, view_state.get_step_input(split_index)
    )
    if scan is None or scan.tree is not tree:
        records, _ = read_step_input(config, index, data, MAX_OUTPUTS)
        found = find_packed_values(step_input.tree or tree, records)
        scan = _PackedValueScan(tree, records if found else (), found)
    excluded = view_state.config.steps[index].key_paths if index < split_index else ()
    suggestions = suggest_unpack_edits(
        config, index, step_input, scan.records, scan.found, is_guessed=view_state.state.is_suggested, excluded=excluded
    )
    return scan, [*suggestions]


def _recompute_edit(compute: Callable[[], _Result], label: str) -> Edit:
    """Return the edit of a stale tip for the current config."""
    for _, action, config, index in compute()[1]:
        if action == label:
            return Edit(config, index)
    raise ConfigError(f'The suggestion "{label}" no longer applies.')


class UnpackSuggester(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._request_key: object = None
        self._scan: _PackedValueScan | None = None
        self._suggestions: list[UnpackSuggestion] = []
        self._worker = Worker(self)
        self._worker.done.connect(self._store_result)
        self._worker.failed.connect(lambda: self._store_result((self._scan, [])))

    def get_tips(self, view_state: ViewState, step_index: int) -> list[Diagnostic]:
        """Return the latest tips for a step, and emit `changed` once there are others.

        After an edit that leaves the step's input unchanged, the earlier tips stay, so that the panel does not flicker.
        """
        tree, sample = view_state.get_input_tree(step_index), self._session.loader.records
        is_split = step_index == find_split_index(view_state.config)
        if not (is_split and tree and sample and view_state.get_snapshot(step_index)):
            return []
        compute = partial(_compute_suggestions, view_state, step_index, tree, sample.data, self._scan)
        if (request_key := (tree, view_state.config)) != self._request_key:
            self._request_key = request_key
            self._worker.cancel()
            if self._scan is None or self._scan.tree is not tree:
                self._suggestions = []
                self._worker.submit(compute)
            elif self._scan.found:
                self._worker.submit(compute, delay_ms=REFRESH_DELAY_MS)
        is_stale = self._worker.busy
        return [
            Diagnostic(
                "tip",
                reason,
                action,
                partial(_recompute_edit, compute, action) if is_stale else partial(Edit, config, index),
            )
            for reason, action, config, index in self._suggestions
        ]

    def _store_result(self, result: tuple[_PackedValueScan | None, list[UnpackSuggestion]]) -> None:
        had_suggestions = bool(self._suggestions)
        self._scan, self._suggestions = result
        if had_suggestions or self._suggestions:
            self.changed.emit()
