"""Computes each step's preview. It imports no Qt, because it also runs in child processes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from splitwright.core.config import Config
from splitwright.core.editor.editing.literals import get_literal_type
from splitwright.core.editor.preview import Output, Preview, iter_table_cells, run_preview
from splitwright.core.editor.rules import get_rules
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.suggestions.abridgement import abridge_record
from splitwright.core.editor.suggestions.amplification import (
    MIN_REPORTED_AMPLIFICATION,
    OutputAmplification,
    measure_amplification,
)
from splitwright.core.editor.tree import Node, build_tree
from splitwright.core.engine.rejects import encode_string
from splitwright.core.engine.report import Column, Reject, Report
from splitwright.core.readers import InputOptions, read_values
from splitwright.core.readers.head import read_head
from splitwright.core.runtime.summary import get_output_noun
from splitwright.core.steps import AnyStep, Filter, Tables
from splitwright.core.steps.filter.spec import Rule
from splitwright.gui.background.child_process import report_progress

MAX_OUTPUTS = 300
MAX_ROWS = 1000
FIRST_PAGE_ROWS = 100
"""The table's rows are rebuilt after each edit, so few are until the user scrolls."""
MAX_LINES = 400
MAX_LINE_LENGTH = 300
MAX_PAYLOAD_BYTES = 2_000_000
"""A larger output is not kept, and its long cells are truncated."""
_MAX_SHOWN_BYTES = 400_000
_MAX_STRUCTURE_BYTES = 60_000
_TYPE_SAMPLE_CELLS = 20
_MIN_OUTPUTS = 8
_COUNT_BLOCK_SIZE = 512 << 10
"""A third of a run's block size, which halves the memory of the counting process."""
MAX_THREAD_BYTES = 600_000
_IDENTITY_STEP = Filter(where=(Rule("", "empty"), Rule("", "not empty")), match="any")
"""Outputs every record unchanged. A snapshot of it shows the source with no special case in the views."""


@dataclass(frozen=True, eq=False)
class SampleHead:
    """The first records of a sample, and the source of the rest."""

    data: bytes
    source: Path | bytes
    size: int = 0
    """The size of the whole sample, in bytes."""
    complete: bool = True
    is_truncated_document: bool = False

    @property
    def needs_subprocess(self) -> bool:
        """Whether processing `data` on a thread would stall the UI."""
        return len(self.data) > MAX_THREAD_BYTES


@dataclass
class Payload:
    """It is not frozen, because each edit creates hundreds and a frozen dataclass is four times slower to create."""

    data: bytes | None
    """The JSON text, or None if it exceeds MAX_PAYLOAD_BYTES."""
    size: int
    record: int
    precomputed_lines: list[str] | None
    """The formatted lines of a large payload, computed off the UI thread."""
    position: int = 0
    """The index among all outputs, across named outputs."""

    @cached_property
    def lines(self) -> list[str]:
        return self.precomputed_lines or format_json_lines(self.data or b"null")

    @cached_property
    def line_count(self) -> int:
        if self.precomputed_lines:
            return len(self.precomputed_lines)
        return min(indent_json(self.data or b"null").count(b"\n"), MAX_LINES) + 1


class TableRow(NamedTuple):
    output_index: int
    cells: dict[str, bytes]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The outputs, columns, rejects and counts after one step."""

    steps: tuple[AnyStep, ...]
    """The steps up to and including this one."""
    is_complete: bool
    """Whether the counts cover the whole sample."""
    report: Report
    columns: list[Column]
    size_counts: Mapping[int, int]
    output_bytes: int
    payloads: list[Payload]
    records: list[bytes]
    """The outputs of `payloads` for menus and forms to analyze. A large one is abridged."""
    rows: list[TableRow]
    outputs_in_table: int
    rejects: list[Reject]
    structure: Sample | Sequence[bytes]
    """The structure of the first outputs, or those outputs if inferring it is deferred to `tree`."""
    amplification: OutputAmplification | None = None
    named: dict[str, Preview] = field(default_factory=dict)
    _by_name: dict[str, "Snapshot"] = field(default_factory=dict)

    def get_named_snapshot(self, name: str) -> "Snapshot":
        """Return the snapshot of the output `name`. It is built on first use, since there may be hundreds."""
        if name not in self._by_name:
            preview = self.named[name]
            preview = replace(preview, report=msgspec.structs.replace(self.report, outputs=preview.report.outputs))
            snapshot = _make_snapshot(Config(self.steps), len(self.steps) - 1, preview, is_complete=self.is_complete)
            self._by_name[name] = replace(snapshot, rejects=self.rejects)
        return self._by_name[name]

    @property
    def noun(self) -> str:
        return get_output_noun(self.steps)

    @cached_property
    def tree(self) -> Node:
        return build_tree(
            self.structure if isinstance(self.structure, Sample) else _infer_structure(self.structure, self.steps)
        )

    @property
    def is_tree_complete(self) -> bool:
        """Whether `tree` was inferred from every output."""
        seen_count = self.structure.record_count if isinstance(self.structure, Sample) else len(self.structure)
        return self.is_complete and seen_count >= self.report.outputs

    def get_column_types(self, column: str) -> Sequence[str]:
        """Return the JSON types of `column` in the first rows."""
        cells = islice(filter(None, (cells.get(column) for _, cells in self.rows)), _TYPE_SAMPLE_CELLS)
        return [*dict.fromkeys(map(get_literal_type, {cell[:1]: None for cell in cells}))]


def compute_snapshots(config: Config, records: SampleHead, cached: Sequence[Snapshot]) -> list[Snapshot]:
    """Return a snapshot per step, computed on `records`. `cached` holds those of the leading steps."""
    snapshots = [*cached]
    for index in range(len(cached), len(config.steps)):
        result = run_preview(_truncate_config(config, index), records.data, limit=MAX_OUTPUTS)
        snapshot = _make_snapshot(config, index, result, is_complete=records.complete)
        snapshots.append(replace(snapshot, amplification=_measure_amplification(config, index, records, result)))
    return snapshots


def compute_source_snapshot(config: Config, records: SampleHead) -> Snapshot:
    """Return the snapshot of `records` as they are read."""
    return compute_snapshots(config.replace(steps=(_IDENTITY_STEP,)), records, ())[0]


def report_full_snapshots(config: Config, source: Path | bytes, indexes: Sequence[int]) -> None:
    """Compute the snapshots at `indexes` on the whole sample, last step first, and report each as progress."""
    for index in reversed(indexes):
        result = run_preview(_truncate_config(config, index), source, limit=MAX_OUTPUTS, block_size=_COUNT_BLOCK_SIZE)
        report_progress(_make_snapshot(config, index, result, is_complete=True))


def indent_json(data: bytes) -> bytes:
    """Indent one JSON value by two spaces, or raise msgspec.DecodeError. Every string and number keeps its text."""
    # msgspec refuses a lone surrogate escape, so each Unicode escape is hidden behind a byte that UTF-8 never has.
    return msgspec.json.format(data.replace(b"\\u", b"\\/\xff"), indent=2).replace(b"\\/\xff", b"\\u")


def format_json_lines(data: bytes, line_range: range = range(MAX_LINES)) -> list[str]:
    """Indent the JSON `data` and return the lines in `line_range`.

    For example, b"[1,2,3]" and range(1, 3) give ["… 1 lines before", "  1,", "  2,", "… 2 more lines"].
    """
    return excerpt_lines(indent_json(data).split(b"\n"), line_range)


def excerpt_lines(lines: Sequence[bytes], line_range: range) -> list[str]:
    """Return the lines in `line_range`, with a marker for each omitted part."""
    texts = [_truncate_line(line) for line in lines[line_range.start : line_range.stop]]
    if line_range.start:
        texts.insert(0, f"… {line_range.start:,} lines before")
    if len(lines) > line_range.stop:
        texts.append(f"… {len(lines) - line_range.stop:,} more lines")
    return texts


def _truncate_line(line: bytes) -> str:
    return line.decode() if len(line) <= MAX_LINE_LENGTH else line[:MAX_LINE_LENGTH].decode(errors="ignore") + "…"


def _truncate_config(config: Config, index: int) -> Config:
    return config.replace(steps=config.steps[: index + 1])


def _measure_amplification(
    config: Config, index: int, records: SampleHead, result: Preview
) -> OutputAmplification | None:
    # Skip the measurement if the output is too small to report. The divisor allows for indentation in the input.
    if result.output_bytes <= MIN_REPORTED_AMPLIFICATION * len(records.data) // 4:
        return None
    if index:
        inputs = [output.data for output in run_preview(_truncate_config(config, index - 1), records.data).outputs]
    else:
        inputs = [record for batch in read_values(records.data, config.input) for record in batch.get_texts()]
    return measure_amplification(config.steps[index], inputs, result.output_bytes, len(records.data))


def _take_within_budget(outputs: Sequence[bytes], byte_budget: int, min_count: int) -> Sequence[bytes]:
    """Return the leading `outputs` until `byte_budget` is used up, but at least `min_count` of them."""
    for count, data in enumerate(outputs):
        if byte_budget <= 0 and count >= min_count:
            return outputs[:count]
        byte_budget -= len(data)
    return outputs


def _make_snapshot(config: Config, index: int, result: Preview, *, is_complete: bool) -> Snapshot:
    outputs = _take_within_budget([*map(_get_valid_json, result.outputs)], _MAX_SHOWN_BYTES, _MIN_OUTPUTS)
    payloads = []
    for data, output in zip(outputs, result.outputs, strict=False):
        precomputed_lines = format_json_lines(data) if output.size > _MAX_STRUCTURE_BYTES else None
        kept_data = data if output.size <= MAX_PAYLOAD_BYTES else None
        payloads.append(Payload(kept_data, output.size, output.record, precomputed_lines, output.position))
    # Related tables are only shown one at a time, each from its own snapshot.
    table_outputs = () if result.named and isinstance(config.steps[index], Tables) else outputs[: FIRST_PAGE_ROWS + 1]
    all_rows = (
        TableRow(output_index, _truncate_cells(cells, len(outputs[output_index])))
        for output_index, cells in iter_table_cells(table_outputs)
    )
    rows = [*islice(all_rows, FIRST_PAGE_ROWS + 1)]
    first = _take_within_budget(outputs, _MAX_STRUCTURE_BYTES, 1)
    can_defer_structure = index == len(config.steps) - 1 and sum(map(len, first)) <= 2 * _MAX_STRUCTURE_BYTES
    steps = config.steps[: index + 1]
    is_xml_document = config.input.format == "xml" and all(get_rules(step).keeps_paths for step in steps)
    structure = first if can_defer_structure and not is_xml_document else _infer_structure(first, steps)
    if is_xml_document and isinstance(structure, Sample):
        structure.root.infer_xml_lists()
    snapshot = Snapshot(
        steps=steps,
        is_complete=is_complete,
        report=result.report,
        columns=result.columns,
        size_counts=result.size_counts,
        output_bytes=result.output_bytes,
        payloads=payloads,
        records=[*map(abridge_record, outputs)],
        rows=rows[:FIRST_PAGE_ROWS],
        outputs_in_table=rows[-1].output_index if len(rows) > FIRST_PAGE_ROWS else len(table_outputs),
        rejects=result.rejects[:MAX_OUTPUTS],
        structure=structure,
        named=result.named,
    )
    for name, preview in result.named.items():
        if sum(output.size for output in preview.outputs) > _MAX_SHOWN_BYTES:  # Too slow to build on the UI thread.
            snapshot.get_named_snapshot(name)
            preview.outputs = []
    return snapshot


def _infer_structure(outputs: Sequence[bytes], steps: Sequence[AnyStep]) -> Sample:
    builder = next((step for step in reversed(steps) if not step.preserves_structure), None)
    return Sample(outputs, are_rows=builder is not None and get_rules(builder).outputs_rows)


def _get_valid_json(output: Output) -> bytes:
    """Return valid JSON for `output`. Truncated data is closed after one of its first items, or becomes a string."""
    if output.size <= len(output.data):
        return output.data
    head = read_head(output.data, InputOptions(format="json"))
    return head.data if head.is_document_truncated else encode_string(_truncate_line(output.data))


def _truncate_cells(cells: dict[str, bytes], output_size: int) -> dict[str, bytes]:
    if output_size > MAX_PAYLOAD_BYTES:
        cells |= {
            name: encode_string(_truncate_line(cell).lstrip('"')) for name, cell in cells.items() if len(cell) > 20_000
        }
    return cells
