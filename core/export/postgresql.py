"""Exports the PostgreSQL tables that load a config's CSV output."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from splitwright.core.config import Config
from splitwright.core.data.column import Column
from splitwright.core.data.objects import VALUE_KEY
from splitwright.core.editor.columns import iter_fields
from splitwright.core.engine.report import Report
from splitwright.core.errors import SplitwrightError
from splitwright.core.export.declarations import (
    Declaration,
    check_output_count,
    declare_output,
    review_sample_run,
)
from splitwright.core.export.portable import Export
from splitwright.core.export.postgresql_load import SqlColumn, format_load_commands
from splitwright.core.export.shapes import count_types, find_time_types
from splitwright.core.kernel.constants import KIND_CONTAINER, KIND_NUMBER, KIND_STRING
from splitwright.core.naming import format_list, make_unique_name
from splitwright.core.readers import InputFormat, Source
from splitwright.core.runtime.columns import find_output_columns
from splitwright.core.steps import Tables
from splitwright.core.steps.tables.spec import PARENT, ROW
from splitwright.core.writers.names import FILE_NAME_RULE, NameRule, sanitize_names
from splitwright.core.writers.sqlite_target import quote_identifier

_MAX_COLUMNS = 1_600
_MAX_NAME_BYTES = 63
_NAME_RULE = NameRule(r"(?!)", r"(?!)", _MAX_NAME_BYTES, hash_length=6)
_SYSTEM_COLUMNS = ("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid")
_USAGE = "These tables load the files of a run with --format csv --csv-verbatim."
_SQL_TYPES = {
    "integer": "bigint",
    "number": "numeric",
    "boolean": "boolean",
    "timestamp": "timestamptz",
    "local timestamp": "timestamp",
    "date": "date",
    "object": "jsonb",
    "array": "jsonb",
}
"""Any other type is text."""
_LARGE_EXPONENT = re.compile(rb"[eE](?<=\d.)[-+]?0*[1-9]\d{4,}[,\]}]")
"""`numeric`, which `jsonb` also uses, has at most 16,383 digits after the point."""
_INEXACT_TIME = re.compile(rb":(?:60|\d\d\.\d{6}0*[1-9])")
"""A timestamp type has no leap seconds, and rounds to microseconds."""
_BLOCK_COMMENT_MARK = re.compile(r"(?<=/)(?=\*)|(?<=\*)(?=/)")


@dataclass
class _ColumnValues:
    """A summary of one column's values in the sample."""

    types: set[str] = field(default_factory=set)
    time_types: set[str] = field(default_factory=set)
    has_nul_in_string: bool = False
    has_nested_nul: bool = False
    """Inside an object or an array, where the CSV keeps the escape."""
    has_large_exponent: bool = False
    has_inexact_time: bool = False

    def add(self, values: Column) -> None:
        self.types.update(count_types(values))
        if "text" not in self.time_types:
            self.time_types |= find_time_types(values)
        strings, containers = _render_kinds(values, KIND_STRING), _render_kinds(values, KIND_CONTAINER)
        numbers = _render_kinds(values, KIND_NUMBER) if "number" in self.types else b""
        self.has_inexact_time |= "text" not in self.time_types and bool(_INEXACT_TIME.search(strings))
        self.has_nul_in_string |= _has_nul(strings)
        self.has_nested_nul |= _has_nul(containers)
        self.has_large_exponent |= bool(_LARGE_EXPONENT.search(numbers + containers))

    def choose_sql_type(self, declaration: Declaration) -> str:
        types = {declaration.type} if declaration.type else declaration.add_default_type(self.types) - {"null"}
        sql_types = {_SQL_TYPES.get(name, "text") for name in types - ({"integer"} if "number" in types else set())}
        sql_type = sql_types.pop() if len(sql_types) == 1 else "text"
        if sql_type == "jsonb" and (self.has_nested_nul or self.has_large_exponent):
            return "json"
        return "text" if sql_type == "numeric" and self.has_large_exponent else sql_type


def _render_kinds(values: Column, kinds: int) -> bytes:
    """Return the JSON of the values of `kinds`, each followed by a comma."""
    return b"".join(values.take(values.find_rows(kinds)).iter_json(suffix=b",")) if values.has(kinds) else b""


def _has_nul(text: bytes) -> bool:
    return rb"\u0000" in text and rb"\u0000" in text.replace(b"\\\\", b"")


def export_postgresql(config: Config, sample: Sequence[Source], input_format: InputFormat | None) -> Export:
    """Parent tables come first. The `--` comments below each table are the psql commands that load it."""
    tables, report = _find_tables(config, sample, input_format)
    notes = [_USAGE, *review_sample_run(config, sample, report)]
    sql_names, file_names = _choose_sql_names(tables), sanitize_names(tables, FILE_NAME_RULE)
    links, has_keys = config.steps[-1].get_table_links(), isinstance(config.steps[-1], Tables)
    parents = {name: report.parents.get(name) or ([links[name].parent] if name in links else []) for name in tables}
    comment_lines = _BLOCK_COMMENT_MARK.sub(" ", (config.description or "").replace("\0", "")).splitlines()
    sections = ["".join(f"/* {line} */\n" for line in comment_lines)] if comment_lines else []
    staging_table = make_unique_name("staging", {*sql_names.values()})
    for name in TopologicalSorter(parents).static_order():
        table, column_names = quote_identifier(sql_names[name]), _choose_sql_names(tables[name], _SYSTEM_COLUMNS)
        row = declare_output(config, name)
        columns = {key: _choose_column(key, column_names[key], values, row) for key, values in tables[name].items()}
        definitions = {
            key: f"{column.quoted_name} {column.sql_type}{' NOT NULL' * _is_required(key, row)}"
            for key, column in columns.items()
        }
        if has_keys:
            definitions[ROW] += " PRIMARY KEY"
        index = ""
        if len(parents[name]) == 1:
            definitions[PARENT] += f' REFERENCES {quote_identifier(sql_names[parents[name][0]])} ("{ROW}")'
            index = f'CREATE INDEX ON {table} ("{PARENT}");\n'
        if renamed := [f"{old} is {new}" for old, new in column_names.items() if new != old]:
            notes.append(f"PostgreSQL cannot take some column names of {name}, so {format_list(renamed)}.")
        body = ",\n".join(f"    {definition}" for definition in definitions.values())
        commands = format_load_commands(
            table, [*columns.values()], f"{file_names[name]}.csv", staging_table, checks_header=not renamed
        )
        sections.append(f"CREATE TABLE {table} (\n{body}\n);\n{index}" + "".join(f"-- {one}\n" for one in commands))
    if open_tables := [name for name in tables if not declare_output(config, name).is_closed]:
        map_remedy = "Add a map step before the route" if config.steps[-1].names_outputs else "Add a final map step"
        remedy = "Set fields in the tables step" if has_keys else map_remedy
        notes.append(f"Another input may give other columns in {format_list(open_tables)}. {remedy} to prevent that.")
    return Export("\n".join(sections), notes)


def _find_tables(
    config: Config, sample: Sequence[Source], input_format: InputFormat | None
) -> tuple[dict[str, dict[str, _ColumnValues]], Report]:
    """Return each table's columns in the order of its CSV file. An unnamed output is named after the config's file."""
    values: dict[str, dict[str, _ColumnValues]] = defaultdict(lambda: defaultdict(_ColumnValues))

    def add_rows(name: str, rows: Column) -> None:
        for column, column_values in iter_fields(rows):
            values[name][column].add(column_values)
            _check_for_nul(column, values[name][column])
        check_output_count(len(values))
        _check_column_count(len(values[name]))

    columns, report = find_output_columns(config, sample, input_format, add_rows)
    default_name = re.sub(r"\W+", "_", config.file.stem.lower()) if config.file else "records"
    tables = {
        name or default_name: {column: values[name][column] for column in column_names or [VALUE_KEY]}
        for name, column_names in (columns or {"": [*config.fixed_columns]}).items()
    }
    return tables, report


def _check_for_nul(column: str, values: _ColumnValues) -> None:
    if "\0" in column:
        raise SplitwrightError(f"PostgreSQL cannot load the \\u0000 in the column name {column!r}. Rename it with map.")
    if values.has_nul_in_string:
        raise SplitwrightError(
            f"PostgreSQL's text cannot hold the \\u0000 in the column {column}. Omit the column, or reject such records"
            ' with a map entry that has "pattern": "[^\\u0000]*".'
        )


def _check_column_count(count: int) -> None:
    if count > _MAX_COLUMNS:
        raise SplitwrightError(
            f"A PostgreSQL table has at most {_MAX_COLUMNS:,} columns, and the sample gives more. Select some with map."
        )


def _choose_column(key: str, sql_name: str, values: _ColumnValues, row: Declaration) -> SqlColumn:
    declaration = row.fields.get(key, Declaration())
    time_type = None if values.has_inexact_time else row.get_time_type(key, values.time_types)
    sql_type = _SQL_TYPES[time_type] if time_type else values.choose_sql_type(declaration)
    is_guaranteed = sql_type == "text" or (declaration.type is not None and not time_type)
    return SqlColumn(quote_identifier(sql_name), sql_type, is_guaranteed)


def _is_required(key: str, row: Declaration) -> bool:
    return key in row.fields and not row.fields[key].is_nullable


def _choose_sql_names(names: Collection[str], reserved_names: Collection[str] = ()) -> dict[str, str]:
    """Map each name to one that PostgreSQL keeps as it is in quotes. It would truncate two long names to the same."""
    invalid_names = [name for name in names if not name.isprintable() or not 0 < len(name.encode()) <= _MAX_NAME_BYTES]
    sanitized = sanitize_names(invalid_names, _NAME_RULE)
    return {
        name: make_unique_name(name, names) if name in reserved_names else sanitized.get(name, name) for name in names
    }
