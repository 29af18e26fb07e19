"""Loads further table rows, for scrolling or a search. It imports no Qt, because it also runs in child processes."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from splitwright.core.config import Config
from splitwright.core.editor.preview import Output, iter_outputs, iter_table_cells
from splitwright.gui.model.snapshots import MAX_ROWS, Payload, Snapshot, TableRow

_PAGE_BYTES = 1_000_000
MAX_MATCHES = 500
_MAX_FOUND_BYTES = 20_000_000
_SEARCH_BATCH_SIZE = 200


class FoundRow(NamedTuple):
    output_index: int
    payload: Payload
    cells: dict[str, bytes]


class SearchResult(NamedTuple):
    rows: list[FoundRow]
    is_complete: bool
    """False if the search stopped at a limit, or skipped an output that is too large to parse."""


class Page(NamedTuple):
    start: int
    """The index of the page's first output."""
    payloads: list[Payload]
    """Only the size and the source position of each output, without its data."""
    rows: list[TableRow]
    outputs_in_table: int

    def append_to(self, snapshot: Snapshot) -> Snapshot:
        payloads, rows = [*snapshot.payloads[: self.start], *self.payloads], [*snapshot.rows, *self.rows]
        return replace(snapshot, payloads=payloads, rows=rows, outputs_in_table=self.outputs_in_table)


def load_page(config: Config, source: Path | bytes, name: str | None, start: int, skipped_rows: int) -> Page:
    """Load rows from the output at index `start` onward, omitting the first `skipped_rows` rows of that output."""
    payloads: list[Payload] = []
    rows: list[TableRow] = []
    remaining_bytes = _PAGE_BYTES
    with closing(iter_outputs(config, source, name, start)) as outputs:
        for output_index, output in enumerate(outputs, start):
            if output.size > len(output.data):  # The output is truncated, so its rows cannot be parsed.
                break
            payloads.append(Payload(None, output.size, output.record, None, output.position))
            for _, cells in islice(iter_table_cells([output.data]), skipped_rows if output_index == start else 0, None):
                if len(rows) == MAX_ROWS or remaining_bytes <= 0:
                    return Page(start, payloads, rows, output_index)
                rows.append(TableRow(output_index, cells))
                remaining_bytes -= sum(map(len, rows[-1].cells.values()))
    return Page(start, payloads, rows, start + len(payloads))


def find_matching_cells(query: str, cells: Mapping[str, bytes]) -> list[str]:
    """Return the names of the cells whose displayed text contains `query`, which is casefolded."""
    if not _may_contain(query, b"\n".join(cells.values())):
        return []
    return [name for name, value in cells.items() if _may_contain(query, value) and query in _decode_cell(value)]


def _may_contain(query: str, data: bytes) -> bool:
    """A JSON escape can hide a match in the raw text."""
    return b"\\" in data or query in data.decode(errors="replace").casefold()


def _decode_cell(value: bytes) -> str:
    text: str = json.loads(value) if value.startswith(b'"') else value.decode(errors="replace")
    return text.casefold()


def search_rows(
    config: Config, source: Path | bytes, name: str | None, start: int, skipped_rows: int, query: str
) -> SearchResult:
    """Return the first rows that have a cell with `query`, among the rows that `load_page` would load and all later."""
    rows: list[FoundRow] = []
    remaining_bytes, is_complete = _MAX_FOUND_BYTES, True
    with closing(iter_outputs(config, source, name, start)) as outputs:
        for batch in _iter_candidate_batches(enumerate(outputs, start), query):
            parsable = [(index, output) for index, output in batch if output.size <= len(output.data)]
            is_complete &= len(parsable) == len(batch)
            for batch_index, cells in iter_table_cells([output.data for _, output in parsable]):
                index, output = parsable[batch_index]
                if index == start and skipped_rows:
                    skipped_rows -= 1
                elif find_matching_cells(query, cells):
                    rows.append(
                        FoundRow(index, Payload(None, output.size, output.record, None, output.position), cells)
                    )
                    remaining_bytes -= sum(map(len, cells.values()))
                    if len(rows) == MAX_MATCHES or remaining_bytes <= 0:
                        return SearchResult(rows, False)
    return SearchResult(rows, is_complete)


def _iter_candidate_batches(outputs: Iterator[tuple[int, Output]], query: str) -> Iterator[list[tuple[int, Output]]]:
    """Yield the numbered outputs that may contain `query`, in batches that are worth parsing together."""
    batch: list[tuple[int, Output]] = []
    size = 0
    for index, output in outputs:
        if output.size > len(output.data) or _may_contain(query, output.data):
            batch.append((index, output))
            size += len(output.data)
            if len(batch) == _SEARCH_BATCH_SIZE or size >= _PAGE_BYTES:
                yield batch
                batch, size = [], 0
    yield batch
