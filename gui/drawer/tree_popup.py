"""The base class of popups that search the record tree on a worker."""

from PySide6.QtWidgets import QWidget

from splitwright.core.editor.tree import Node
from splitwright.gui.background.workers import Worker
from splitwright.gui.widgets.entries import EntryList
from splitwright.gui.widgets.popup import SearchPopup

MAX_SEARCH_RESULTS = 80


class TreePopup(SearchPopup):
    def __init__(self, parent: QWidget, search_worker: Worker) -> None:
        super().__init__(parent, "Fields")
        self.search_worker = search_worker
        self._is_enter_pending = False
        search_worker.done.connect(self.show_results)

    def make_result_entries(self, found: list[Node]) -> EntryList:
        raise NotImplementedError

    def show_results(self, found: list[Node]) -> None:
        self.entries.show_results(self.make_result_entries(found))
        if self._is_enter_pending:
            self.choose_current()

    def choose_current(self) -> None:
        """Pick the current entry. If a search is running, pick its first match when it finishes."""
        self._is_enter_pending = self.search_worker.busy
        if not self._is_enter_pending:
            super().choose_current()
