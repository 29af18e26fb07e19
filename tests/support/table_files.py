"""Reading a file of any table format with another library."""

import csv
import io
import json
import sqlite3
from contextlib import closing

import pytest

TABLE_FORMATS = ["csv", "xlsx", "sqlite", "parquet"]


def encode_records(records):
    return io.BytesIO("".join(f"{json.dumps(record)}\n" for record in records).encode())


def read_rows(file):
    """Return the header and the rows of the file's only table. In CSV, an empty cell is None."""
    if file.suffix == ".csv":
        return [[cell or None for cell in row] for row in csv.reader(io.StringIO(file.read_bytes().decode()))]
    if file.suffix == ".xlsx":
        return [*map(list, pytest.importorskip("openpyxl").load_workbook(file).active.values)]
    if file.suffix == ".parquet":
        table = pytest.importorskip("pyarrow.parquet").read_table(file)
        return [table.column_names, *([*row.values()] for row in table.to_pylist())]
    with closing(sqlite3.connect(file)) as database:
        [(name,)] = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        cursor = database.execute(f'SELECT * FROM "{name}"')
        return [[column[0] for column in cursor.description], *map(list, cursor)]
