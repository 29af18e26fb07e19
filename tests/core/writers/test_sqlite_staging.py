"""The pages through which rows are passed to SQLite."""

import json
import sqlite3
import tempfile
from contextlib import closing

import pytest

from splitwright.core import OutputError
from splitwright.core.data.column import Column
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import AS_TEXT
from splitwright.core.writers import sqlite_staging
from splitwright.core.writers.sqlite_staging import PAGE_BYTES, attach_staging_table, encode_batches
from support.databases import ROWS, query, read_table, write_records

OVERFLOW_SIZES = [PAGE_BYTES * page_count + offset for page_count in (1, 2) for offset in range(-50, 5)]


@pytest.mark.parametrize(
    "sizes",
    [[0], [3 * PAGE_BYTES], [0, 1] * 20_000, [size for large in OVERFLOW_SIZES for size in (large, 0)]],
    ids=["one leaf", "one leaf with overflow pages", "many leaves", "near each limit of a page"],
)
def test_each_batch_is_a_valid_database(sizes):
    texts = [(f"{index}," * (size // 2 + 1))[:size] for index, size in enumerate(sizes)]
    rows = Column.from_json([json.dumps({"a": text}).encode() for text in texts])
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.execute("CREATE TABLE copied (a)")
        for pages in encode_batches(rows, ["a"], IntArray([AS_TEXT])):
            with attach_staging_table(database, 1) as staging:
                staging.insert_batch("copied", 1, pages)
                assert database.execute("PRAGMA staging.integrity_check").fetchall() == [("ok",)]
        assert [text for (text,) in database.execute("SELECT a FROM copied")] == texts


def test_batches_of_different_sizes_replace_each_other(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_staging, "MAX_BATCH_BYTES", 1)
    rows = [(index, "x" * size) for index, size in enumerate([1, 1, 100_000, 2, 50_000, 50_000, 3])]
    write_records(file := tmp_path / "batch.sqlite", [ROWS], [[{"id": index, "text": text} for index, text in rows]])
    assert read_table(file)[1] == rows
    assert query(file, "PRAGMA integrity_check") == [("ok",)]


def test_row_over_the_size_limit_fails_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_staging, "_MAX_ROW_BYTES", 50_000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(OutputError, match="a row has 60,004 bytes, and the limit is 50,000"):
        write_records(tmp_path / "out.sqlite", [ROWS], [["x" * 60_000]])
    assert [*tmp_path.iterdir()] == []
