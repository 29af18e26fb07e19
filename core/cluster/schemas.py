"""Merging the schemas of a table's parts, since readers such as DuckDB take a dataset's schema from its first file."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from splitwright.core.cluster.tasks import OutputName, Part, TableSchema
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.writers import OutputFormat
from splitwright.core.writers.base import WriterOptions
from splitwright.core.writers.column_types import DataType, Scan, infer_column_types
from splitwright.core.writers.empty_tables import infer_empty_table_columns
from splitwright.core.writers.output_schema import OutputSchema
from splitwright.core.writers.time_columns import add_time_types

_TYPED_FORMATS = ("parquet", "sqlite")


def merge_schemas(
    spools_by_name: Mapping[OutputName, Sequence[Part]],
    output_format: OutputFormat,
    options: WriterOptions,
    column_ranks: Mapping[str, ColumnRank],
    create_scan: Callable[[Sequence[Part]], Scan],
) -> dict[OutputName, TableSchema]:
    """Return for each name the schema that a local run gives its file."""
    tables: dict[OutputName, TableSchema] = {}

    def get_type_names(name: str) -> dict[str, str]:
        types = tables[name].types.items()
        return {column: data_type.value for column, (data_type, _) in types if data_type is not DataType.DECIMAL}

    def merge_table(name: OutputName, spools: Sequence[Part]) -> TableSchema:
        link = None if spools or name is None else options.links.get(name)
        inferred_types = infer_empty_table_columns(link, column_ranks, get_type_names)
        schemas = [OutputSchema.from_fixed_columns(inferred_types), *(spool.schema for spool in spools)]
        schema = reduce(OutputSchema.merge, schemas, options.create_schema(name))
        if output_format not in _TYPED_FORMATS:
            return TableSchema(schema, {})
        columns = schema.get_columns(column_ranks)
        declared_types = {**inferred_types, **options.named_types.get(name or "", options.types)}
        types = infer_column_types(columns, schema.flags, declared_types, scan := create_scan(spools))
        return TableSchema(schema, add_time_types(types, declared_types, scan) if output_format == "parquet" else types)

    # The Parquet files of a route, which has no fixed outputs, form one dataset. Related tables do not.
    if output_format == "parquet" and not options.named:
        all_spools = [spool for name in sorted(spools_by_name, key=str) for spool in spools_by_name[name]]
        return dict.fromkeys(spools_by_name, merge_table(None, all_spools))
    # A table with no rows takes its types from its parents, so it comes last.
    for name, spools in sorted(spools_by_name.items(), key=lambda entry: not entry[1]):
        tables[name] = merge_table(name, spools)
    return tables
