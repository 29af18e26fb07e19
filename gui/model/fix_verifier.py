"""Withholds each diagnostic's fix until a worker has tried it on the sample."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, Signal

from splitwright.core.config import Config
from splitwright.core.editor.diagnostics import Diagnostic
from splitwright.core.editor.fix_trial import is_improvement
from splitwright.core.errors import ConfigError
from splitwright.gui.background.workers import Worker
from splitwright.gui.model.snapshots import SampleHead
from splitwright.gui.model.view_state import ViewState

_FixKey = tuple[int, str]
"""The step's index and the fix's label."""


def _try_fixes(config: Config, sample: SampleHead, diagnostics: Mapping[_FixKey, Diagnostic]) -> set[_FixKey]:
    """Return the fixes that improve the result."""
    accepted = set()
    for (index, label), diagnostic in diagnostics.items():
        accepts_equal = diagnostic.severity == "tip" or not sample.complete
        with suppress(ConfigError):
            if diagnostic.fix and is_improvement(
                config, diagnostic.fix().config, index, sample.data, accepts_equal=accepts_equal
            ):
                accepted.add((index, label))
    return accepted


class FixVerifier(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._request_key: object = None
        self._requested: dict[_FixKey, Diagnostic] = {}
        self._accepted: set[_FixKey] = set()
        self._worker = Worker(self)
        self._worker.done.connect(self._store_result)

    def verify_fix(self, diagnostic: Diagnostic, index: int, view_state: ViewState) -> Diagnostic:
        """Return `diagnostic` without its fix unless that is accepted. `changed` is emitted once it is."""
        if diagnostic.fix is None or view_state.sample is None:
            return diagnostic
        if (request_key := (view_state.config, view_state.sample)) != self._request_key:
            self._request_key, self._requested, self._accepted = request_key, {}, set()
        if (key := (index, diagnostic.fix_label)) not in self._requested:
            self._requested = self._requested | {key: diagnostic}
            self._worker.submit(partial(_try_fixes, view_state.config, view_state.sample, self._requested))
        return diagnostic if key in self._accepted else diagnostic._replace(fix_label="", fix=None)

    def _store_result(self, accepted: set[_FixKey]) -> None:
        self._accepted = accepted
        if accepted:
            self.changed.emit()
