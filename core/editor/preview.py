"""Previews a config on a sample. It is an ordinary run that keeps the first outputs and only counts the rest."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from pathlib import Path

import msgspec

from splitwright.core import kernel
from splitwright.core.config import Config
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, count_children, iter_slices
from splitwright.core.data.locations import Locations, split_origins
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.engine.report import Column as OutputColumn
from splitwright.core.engine.report import Reject, Report
from splitwright.core.engine.table_rows import find_lone_surrogates, iter_table_rows
from splitwright.core.engine.traversal import exclude_rows
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_OBJECT
from splitwright.core.readers import BLOCK_SIZE, InputFormat, Source, get_file_name
from splitwright.core.runtime.run import Run
from splitwright.core.runtime.tasks import Job
from splitwright.core.writers.empty_tables import infer_empty_table_columns
from splitwright.core.writers.output_schema import OutputSchema

MAX_KEPT_BYTES = 32 << 20
MAX_NAMED_OUTPUTS = 1000
"""The outputs of any further name are counted but not kept."""
_MAX_SHARED_OUTPUTS, _MAX_SHARED_BYTES = 6000, 2 << 20
"""Limits that all named outputs share, so that hundreds of names use little more memory than a few."""
_MIN_OUTPUTS_PER_NAME = 20
_MAX_RENDERED_BYTES = 256 << 10
"""How much `iter_outputs` renders ahead of its consumer."""


def get_display_name(source: Source) -> str | None:
    """Return the file's name without its directory."""
    return source.name if isinstance(source, Path) else get_file_name(source)


class Output(msgspec.Struct, frozen=True, gc=False):
    data: bytes
    """The output's JSON. It is truncated if `size` is larger than its length."""
    record: int
    size: int
    position: int = 0
    """The index among all outputs, across named outputs."""


@dataclass
class Preview:
    """The result of `run_preview`. Every field except `outputs` and `rejects` covers the whole input."""

    outputs: list[Output] = field(default_factory=list)
    """The first outputs."""
    columns: list[OutputColumn] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    """The first rejects."""
    report: Report = field(default_factory=Report)
    output_bytes: int = 0
    named: dict[str, "Preview"] = field(default_factory=dict)
    """The first outputs and the columns of each name."""
    size_counts: Counter[int] = field(default_factory=Counter)
    """The number of outputs of each size in bytes. It is filled only if the last step has a size limit option."""


def _infer_schemas(batch: RecordBatch) -> list[OutputSchema]:
    """Return the schema of each slice of the table rows of `batch`."""
    schemas = []
    for rows in iter_table_rows(batch):
        if faults := find_lone_surrogates(rows.values):  # A table format rejects these rows.
            rows = rows.take(exclude_rows(len(rows), faults))
        schemas.append(OutputSchema.from_rows(rows, {}))
    return schemas


class _OutputCollector:
    """Keeps the first outputs and the columns of one table."""

    def __init__(self, fixed_columns: Sequence[str]) -> None:
        self.outputs: list[Output] = []
        self.schema = OutputSchema.from_fixed_columns(fixed_columns)
        self.kept_bytes = 0

    def add_columns(self, schemas: Sequence[OutputSchema]) -> None:
        self.schema = reduce(OutputSchema.merge, schemas, self.schema)

    def keep_outputs(
        self, batch: RecordBatch, sizes: IntArray, positions: IntArray, max_count: int, max_bytes: int
    ) -> None:
        """Keep outputs until there are `max_count`, or their total size exceeds `max_bytes`."""
        totals = sizes.slice(0, min(len(sizes), max(max_count - len(self.outputs), 0))).accumulate().tolist()
        if count := bisect_right(totals, max_bytes - self.kept_bytes, hi=len(totals) - 1):
            self.kept_bytes += totals[count]
            self.outputs += _render_outputs(batch.take(kernel.make_range(0, count)), sizes, positions)

    def get_columns(self, column_ranks: Mapping[str, ColumnRank]) -> list[OutputColumn]:
        names = self.schema.get_columns(column_ranks)
        origins = [rank.origin if rank else "" for rank in map(column_ranks.get, names)]
        return [*map(OutputColumn, names, origins)]


class _NamedOutputCollector:
    """Keeps the first outputs and the columns of each name, within limits that all names share."""

    def __init__(self, config: Config, limit: int) -> None:
        self._config = config
        self._limit = limit
        self._collectors = {name: _OutputCollector(columns) for name, columns in (config.named_outputs or {}).items()}
        self._kept_bytes = 0

    def add(self, batch: RecordBatch, sizes: IntArray, positions: IntArray, schemas: Sequence[OutputSchema]) -> None:
        """`schemas` are those of the whole `batch`. They are reused if all its outputs have one name."""
        groups = batch.output_names.group_rows() if batch.output_names else []
        collectors = self._collectors
        for name, _ in groups:
            if name not in collectors and len(collectors) < MAX_NAMED_OUTPUTS:
                collectors[name] = _OutputCollector(self._config.fixed_columns)
        for name, rows in groups:
            if collector := collectors.get(name):
                named_batch = batch.take(rows)
                collector.add_columns(schemas if len(rows) == len(batch) else _infer_schemas(named_batch))
                max_count = min(self._limit, max(_MIN_OUTPUTS_PER_NAME, _MAX_SHARED_OUTPUTS // len(collectors)))
                if len(collector.outputs) < max_count and self._kept_bytes <= MAX_KEPT_BYTES:
                    earlier_bytes, max_bytes = collector.kept_bytes, _MAX_SHARED_BYTES // len(collectors)
                    collector.keep_outputs(named_batch, sizes.take(rows), positions.take(rows), max_count, max_bytes)
                    self._kept_bytes += collector.kept_bytes - earlier_bytes

    def build_previews(self, report: Report, column_ranks: Mapping[str, ColumnRank]) -> dict[str, Preview]:
        links = self._config.steps[-1].get_table_links() if report.named else {}
        previews = {}
        for name, output_count in (report.named or {}).items():
            if collector := self._collectors.get(name):
                if not output_count:
                    inferred = infer_empty_table_columns(links.get(name), column_ranks)
                    collector.schema = collector.schema.merge(OutputSchema.from_fixed_columns(inferred))
                previews[name] = Preview(
                    collector.outputs, collector.get_columns(column_ranks), report=Report(output_count)
                )
        return previews


def _render_outputs(batch: RecordBatch, sizes: IntArray, positions: IntArray) -> Iterator[Output]:
    """`sizes` and `positions` may be longer than `batch`."""
    record_numbers = split_origins(batch.locations.origins)[1]
    return map(Output, batch.values.get_texts(MAX_KEPT_BYTES), record_numbers, sizes, positions)


class PassThroughEncoder:
    """Makes a run yield its record batches, so that no output is rendered unless the caller asks for its text."""

    is_tabular = False

    def encode(self, batch: RecordBatch, column_ranks: Mapping[str, ColumnRank]) -> Iterator[RecordBatch]:
        yield batch


def run_preview(
    config: Config,
    source: Source,
    input_format: InputFormat | None = None,
    limit: int = 500,
    block_size: int = BLOCK_SIZE,
) -> Preview:
    """Run on `source` in flat memory, and keep up to `limit` outputs and as many rejects."""
    run = Run(Job(config, (get_display_name(source),), input_format, block_size), PassThroughEncoder())
    preview = Preview()
    collector, named_collector = _OutputCollector(config.fixed_columns), _NamedOutputCollector(config, limit)
    reject_bytes = output_count = 0
    counts_sizes = hasattr(config.steps[-1], "max_bytes")
    for result in run.process_source(source):
        if isinstance(result, Reject):
            if len(preview.rejects) < limit and reject_bytes < MAX_KEPT_BYTES:
                preview.rejects.append(result)
                reject_bytes += len(result.data)
            continue
        sizes, positions = result.values.measure_sizes(), kernel.make_range(output_count, output_count + len(result))
        collector.add_columns(schemas := _infer_schemas(result))
        collector.keep_outputs(result, sizes, positions, limit, MAX_KEPT_BYTES)
        named_collector.add(result, sizes, positions, schemas)
        output_count += len(result)
        preview.output_bytes += sizes.sum()
        if counts_sizes:
            preview.size_counts.update(sizes)
    preview.report = run.build_report()
    preview.outputs, preview.columns = collector.outputs, collector.get_columns(run.get_column_ranks())
    preview.named = named_collector.build_previews(preview.report, run.get_column_ranks())
    return preview


def bin_sizes(size_counts: Mapping[int, int], max_size: int, bin_count: int) -> list[int]:
    """Return the output count in each of `bin_count` equal ranges from 0 to `max_size`, upper bounds included."""
    bins = [0] * bin_count
    for size, count in size_counts.items():
        bins[(size * bin_count - 1) // max_size] += count
    return bins


def iter_outputs(config: Config, source: Source, name: str | None, start: int) -> Generator[Output, None, None]:
    """Yield the outputs from index `start` on. With `name`, only the outputs of that name are counted and yielded."""
    position = 0
    with closing(iter_output_batches(config, source)) as batches:
        for batch in batches:
            rows = kernel.make_range(0, len(batch))
            if name is not None:
                rows = dict(batch.output_names.group_rows() if batch.output_names else ()).get(name, IntArray())
            skipped_count = min(start, len(rows))
            if rows := rows.slice(skipped_count, len(rows)):
                values = batch.values.take(rows)
                for first, stop, _ in iter_slices(values, values.estimate_sizes(), _MAX_RENDERED_BYTES):
                    part = batch.take(rows.slice(first, stop))
                    yield from _render_outputs(part, part.values.measure_sizes(), rows.slice(first, stop) + position)
            start -= skipped_count
            position += len(batch)


def iter_output_batches(
    config: Config, source: Source, *, is_traced: bool = False
) -> Generator[RecordBatch, None, None]:
    """Yield the outputs of a run, and discard its rejects."""
    run = Run(Job(config, (get_display_name(source),), is_traced=is_traced), PassThroughEncoder())
    with closing(run.process_sources([source])) as results:
        yield from (result for result in results if isinstance(result, RecordBatch))


def iter_table_cells(outputs: Sequence[bytes]) -> Iterator[tuple[int, dict[str, bytes]]]:
    """Yield each table row with the index of its output. `[{"a":1},2]` gives `{"a": b"1"}` and `{"value": b"2"}`."""
    batch = RecordBatch(Column.from_json(outputs), Locations(kernel.make_range(0, len(outputs))))
    for rows in iter_table_rows(batch):
        tape = rows.values.tape
        cells = Chunk(rows.values, kernel.make_range(0, len(rows))).explode(KIND_OBJECT).values
        names, texts = [*map(tape.keys.get_name, kernel.get_keys(tape, cells.nodes))], cells.get_texts()
        bounds = pairwise(count_children(rows.values).accumulate())
        for output_index, (first, stop) in zip(rows.locations.origins, bounds, strict=True):
            yield output_index, dict(zip(names[first:stop], texts[first:stop], strict=True))
