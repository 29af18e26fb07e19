"""Runs that write nothing, and give only the columns of each output or the report."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise

from splitwright.core.config import Config
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.engine.report import Reject, Report
from splitwright.core.readers import InputFormat, Source
from splitwright.core.runtime.run import Run
from splitwright.core.runtime.tasks import Job, get_file_names
from splitwright.core.writers.chunks import OutputGroups
from splitwright.core.writers.empty_tables import infer_empty_table_columns
from splitwright.core.writers.output_schema import OutputSchema, infer_group_schemas


class _SchemaEncoder:
    is_tabular = True

    def __init__(self, on_rows: Callable[[str, Column], None] | None) -> None:
        self._on_rows = on_rows

    def encode(
        self, batch: RecordBatch, column_ranks: Mapping[str, ColumnRank]
    ) -> Iterator[list[tuple[str | None, OutputSchema]]]:
        groups = OutputGroups.from_batch(batch)
        if self._on_rows:
            for name, (start, stop) in zip(groups.names, pairwise(groups.offsets), strict=True):
                self._on_rows(name or "", groups.values.slice(start, stop))
        schemas = infer_group_schemas(groups.values, groups.offsets, batch.output_names, column_ranks)
        yield [*zip(groups.names, schemas, strict=True)]


class _DiscardingEncoder:
    is_tabular = False

    def encode(self, batch: RecordBatch, column_ranks: Mapping[str, ColumnRank]) -> Iterator[None]:
        return iter(())


def dry_run(
    config: Config, sources: Sequence[Source], input_format: InputFormat | None, max_rejects: int
) -> tuple[list[Reject], Report]:
    """Return the first `max_rejects` rejects, and the report."""
    job = Job(config, get_file_names(sources), input_format)
    # An operator checks its step against the earlier ones, and an empty input would create no operator.
    job.create_pipeline(0, len(config.steps), writes_table_format=False, validates=False)
    run = Run(job, _DiscardingEncoder())
    rejects: list[Reject] = []
    for result in run.process_sources(sources, jobs=None):
        if result is not None and len(rejects) < max_rejects:
            rejects.append(result)
    return rejects, run.build_report()


def find_output_columns(
    config: Config,
    sources: Sequence[Source],
    input_format: InputFormat | None,
    on_rows: Callable[[str, Column], None] | None = None,
) -> tuple[dict[str, list[str]], Report]:
    """Return the columns of each named output, and the report. If outputs have no names, the only name is empty.

    `on_rows` receives each output name with a batch of its rows, on the calling thread.
    """
    named_outputs = config.named_outputs
    run = Run(Job(config, get_file_names(sources), input_format), _SchemaEncoder(on_rows))
    fixed_outputs = {"": config.fixed_columns} if named_outputs is None else named_outputs
    schemas = {name: OutputSchema.from_fixed_columns(columns) for name, columns in fixed_outputs.items()}
    default_schema = OutputSchema.from_fixed_columns(config.fixed_columns)
    for result in run.process_sources(sources, jobs=1 if on_rows else None):
        for name, schema in () if isinstance(result, Reject) else result:
            schemas[name or ""] = schemas.get(name or "", default_schema).merge(schema)
    report, column_ranks = run.build_report(), run.get_column_ranks()
    for table, link in config.steps[-1].get_table_links().items():
        if report.named and not report.named[table]:
            schemas[table] = schemas[table].merge(
                OutputSchema.from_fixed_columns(infer_empty_table_columns(link, column_ranks))
            )
    return {name: schemas[name].get_columns(column_ranks) for name in report.named or fixed_outputs}, report
