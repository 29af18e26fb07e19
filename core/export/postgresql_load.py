"""The psql commands that load a CSV file. Each value is stored exactly, or the whole file is refused."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

_CSV_FILTER = r"""export LC_ALL=C; tr '\000' '\377' | sed 's/^\\\./\\"."/'"""
r"""psql silently drops the rest of a line after a NUL byte, so `tr` makes that invalid UTF-8, which the server refuses.
psql also ends the data at a line that is `\.`, even inside quotes, so `sed` quotes the dot."""

_TIME = "[-0-9]+[Tt][0-9]+:[0-9]+:[0-5][0-9]([.][0-9]{1,6}0*)?"
_EXACT_PATTERNS = {
    "bigint": "-?(0|[1-9][0-9]*)",
    "numeric": "-?(0|[1-9][0-9]*)([.][0-9]+)?([eE][-+]?[0-9]+)?",
    "boolean": "true|false",
    "date": "[0-9]{4}-[0-9]{2}-[0-9]{2}",
    "timestamp": _TIME,
    "timestamptz": f"{_TIME}([Zz]|[-+][0-9:]+)",
    "json": "[[{].*",
    "jsonb": "[[{].*",
}
"""The texts that each type keeps. It also accepts and changes others: `007`, `yes`, nanoseconds or a UTC offset."""


class SqlColumn(NamedTuple):
    quoted_name: str
    sql_type: str
    is_guaranteed: bool
    """The config gives only values that `sql_type` stores exactly."""


def format_load_commands(
    table: str, columns: Sequence[SqlColumn], file_name: str, staging_table: str, *, checks_header: bool
) -> list[str]:
    """Columns whose types are not guaranteed are first loaded into `staging_table` as text, and checked there."""
    program = f"({_CSV_FILTER}) < {shlex.quote(file_name)}".replace("'", "''")
    header = "match" if checks_header else "true"
    source = f"FROM PROGRAM '{program}' WITH (FORMAT csv, HEADER {header}, ENCODING 'UTF8')"
    if all(column.is_guaranteed for column in columns):
        return [f"\\copy {table} {source}"]
    definitions = ", ".join(
        f"{name} {sql_type}" if is_guaranteed else f"{name} text CHECK ({name} ~ '^({_EXACT_PATTERNS[sql_type]})$')"
        for name, sql_type, is_guaranteed in columns
    )
    casts = ", ".join(name if is_guaranteed else f"{name}::{sql_type}" for name, sql_type, is_guaranteed in columns)
    return [
        f"CREATE TEMP TABLE {staging_table} ({definitions});",
        f"\\copy {staging_table} {source}",
        f"INSERT INTO {table} SELECT {casts} FROM {staging_table}; DROP TABLE pg_temp.{staging_table};",
    ]
