"""Writes SQLite and Parquet files, and reads them back with sqlite3 and DuckDB."""

import io
import json
import sqlite3
from contextlib import closing

import pytest

from splitwright.core import split_files
from support.running import make_config

ROWS = {"type": "payloads", "unwrap_single": True}
TABLES = {"type": "tables", "name": "orders"}
ROUTE = {"type": "route", "by": "to"}
ORDERS = [
    {"id": 1, "items": [{"sku": "a", "taxes": [{"rate": 0.19}, {"rate": 0.07}]}, {"sku": "b"}], "tags": ["x"]},
    {"id": 2, "items": [{"sku": "c", "taxes": [{"rate": 0}]}]},
]


def write_records(file, steps, records, **options):
    lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
    source = io.BytesIO("".join(f"{line}\n" for line in lines).encode())
    return split_files(make_config(*steps), [source], file, input_format="jsonl", **options)


def query(file, sql, *values):
    with closing(sqlite3.connect(file)) as database, database:
        return database.execute(sql, values).fetchall()


def read_table(file, table=None):
    """Each column's type, and the rows."""
    if file.suffix == ".parquet":
        with pytest.importorskip("duckdb").connect() as database:
            found = database.read_parquet(str(file))
            return dict(zip(found.columns, map(str, found.types), strict=True)), found.fetchall()
    table = table or file.stem
    types = dict(query(file, "SELECT name, type FROM pragma_table_info(?)", table))
    return types, query(file, 'SELECT * FROM "{}"'.format(table.replace('"', '""')))


def list_tables(file):
    return [name for (name,) in query(file, "SELECT name FROM sqlite_master WHERE type = 'table'")]
