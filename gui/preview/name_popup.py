"""The searchable list of named outputs. It is imported on first use, to shorten start-up."""

from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from splitwright.gui.widgets.entries import Entry, LazyEntries
from splitwright.gui.widgets.popup import SearchPopup


class NamePopup(SearchPopup):
    def __init__(self, parent: QWidget, counts: Mapping[str, int]) -> None:
        super().__init__(parent, "Names")
        self.entries.setRootIsDecorated(False)
        self._counts = counts

    def show_matches(self, text: str) -> None:
        found = [name for name in self._counts if text.casefold() in name.casefold()]
        found.sort(key=lambda name: name != text)
        self.entries.show_results(LazyEntries(found, lambda name: Entry(name, tag=f"{self._counts[name]:,}", key=name)))
