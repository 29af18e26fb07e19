"""The bar that searches the table's column names, and the values in the whole sample."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QFrame

from splitwright.gui.background.workers import Worker
from splitwright.gui.model.session import Session
from splitwright.gui.model.snapshots import TableRow
from splitwright.gui.preview.output_table import OutputTable
from splitwright.gui.preview.output_tabs import OutputTabs
from splitwright.gui.preview.paging import MAX_MATCHES, SearchResult, find_matching_cells, search_rows
from splitwright.gui.widgets.buttons import make_icon_button
from splitwright.gui.widgets.inputs import make_search_box
from splitwright.gui.widgets.labels import Label
from splitwright.gui.widgets.layouts import make_hbox

SEARCH_DELAY_MS = 250
_HEADER_ROW = -1


def iter_matches(text: str, headers: Sequence[str], rows: Sequence[TableRow]) -> Iterator[tuple[int, int]]:
    """Yield the (row, column) of each match: exact header matches, other header matches, and then cells."""
    query = text.casefold()
    columns = {name: column for column, name in enumerate(headers)}
    matching_headers = [name for name in headers if query in name.casefold()]
    matching_headers.sort(key=lambda name: not f".{name.casefold()}".endswith(f".{query}"))
    yield from ((_HEADER_ROW, columns[name]) for name in matching_headers)
    for row_index, (_, cells) in enumerate(rows):
        yield from sorted((row_index, columns[name]) for name in find_matching_cells(query, cells) if name in columns)


class FindBar(QFrame):
    found = Signal(int, int)
    closed = Signal()

    def __init__(self, session: Session, table: OutputTable, names: OutputTabs) -> None:
        super().__init__()
        self.setObjectName("strip")
        self._session, self._table, self._names = session, table, names
        self._is_complete = True
        """Whether `_matches` has every match, once no search is running."""
        self._search_timer = QTimer(self, singleShot=True, interval=SEARCH_DELAY_MS)
        self._search_timer.timeout.connect(self._search_sample)
        self._search_worker = Worker(self)
        self._search_worker.done.connect(self._show_result)
        self._search_worker.failed.connect(lambda: self._show_result(SearchResult([], is_complete=False)))
        self._matches: list[tuple[int, int]] = []
        self._match_index = -1
        self.box, self.count_label = make_search_box("Column or value"), Label(role="hint")
        self.count_label.setContentsMargins(8, 0, 4, 0)
        self.box.textChanged.connect(self._restart_search)
        previous_button = make_icon_button("up", "Previous match", partial(self._move_to_match, -1))
        next_button = make_icon_button("down", "Next match", partial(self._move_to_match, 1))
        close = make_icon_button("close", "Close the search", self._close)
        self.setLayout(
            make_hbox(self.box, self.count_label, previous_button, next_button, close, gap=0, margins=(16, 6, 10, 6))
        )

    def open(self) -> None:
        self.show()
        self.box.setFocus()
        self.box.selectAll()
        self.search()

    def search(self) -> None:
        """Find the matches in the loaded rows without scrolling the table, and start searching the other rows."""
        self._cancel_search()
        self._match_index = -1
        self._table.set_search_text(self.box.text() if self.isVisible() else "")
        self._find_matches()
        snapshot = self._table.loaded_snapshot
        has_more_rows = snapshot and (snapshot.outputs_in_table < snapshot.report.outputs or not snapshot.is_complete)
        self._is_complete = len(self._matches) < MAX_MATCHES
        if self.isVisible() and self.box.text() and has_more_rows and self._is_complete:
            self._search_timer.start()
        self._show_count()

    @property
    def is_searching(self) -> bool:
        return self._search_timer.isActive() or self._search_worker.busy

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # Minimizing the window does not end the search.
            self._table.set_search_text("")
            self._search_timer.stop()
            self._search_worker.cancel()

    def _cancel_search(self) -> None:
        self._search_timer.stop()
        self._search_worker.cancel()
        self._table.show_found_rows(())

    def _find_matches(self) -> None:
        text, table = self.box.text(), self._table
        self._matches = [*islice(iter_matches(text, table.headers, table.rows), MAX_MATCHES)] if text else []

    def _search_sample(self) -> None:
        records, snapshot = self._session.loader.records, self._table.loaded_snapshot
        if records and snapshot:
            config, start = self._session.document.config.replace(steps=snapshot.steps), snapshot.outputs_in_table
            skipped_rows = sum(row.output_index == start for row in snapshot.rows)
            query = self.box.text().casefold()
            task = partial(search_rows, config, records.source, self._names.name, start, skipped_rows, query)
            self._search_worker.submit(task, in_subprocess=records.needs_subprocess or not records.complete)

    def _show_result(self, result: SearchResult) -> None:
        had_matches = bool(self._matches)
        self._table.show_found_rows(result.rows)
        self._find_matches()
        self._is_complete = result.is_complete and len(self._matches) < MAX_MATCHES
        self._show_count()
        if not had_matches:
            self._move_to_match(1)

    def _show_count(self) -> None:
        total = f"{len(self._matches)}{'' if self._is_complete and not self.is_searching else '+'}"
        if self._matches:
            text = f"{total} found" if self._match_index < 0 else f"{self._match_index + 1} of {total}"
        elif self.is_searching:
            text = "Searching…"
        else:
            text = "No match" if self._is_complete else "No match in the rows that could be searched"
        self.count_label.setText(text if self.box.text() else "")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._move_to_match(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif event.key() == Qt.Key.Key_Escape:
            self._close()
        else:
            super().keyPressEvent(event)

    def _restart_search(self) -> None:
        self.search()
        self._move_to_match(1)

    def _move_to_match(self, offset: int) -> None:
        if self._matches:
            self._match_index = (self._match_index + offset) % len(self._matches)
            self._show_count()
            row_index, column = self._matches[self._match_index]
            self.found.emit(max(self._table.currentIndex().row(), 0) if row_index == _HEADER_ROW else row_index, column)

    def _close(self) -> None:
        self.hide()
        self._cancel_search()
        self.closed.emit()
