"""The Parquet writer."""

import sys

import pytest

from splitwright.core import OutputError
from support.databases import ROWS, write_records


def test_missing_pyarrow_error_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(OutputError, match=r"splitwright\[parquet\]"):
        write_records(tmp_path / "out.parquet", [ROWS], ["{"])


def test_sparse_table_is_divided_into_row_groups(tmp_path, monkeypatch):
    parquet = pytest.importorskip("pyarrow.parquet")
    monkeypatch.setattr("splitwright.core.writers.arrow_columns.MAX_BATCH_ROWS", 30)
    monkeypatch.setattr("splitwright.core.writers.row_groups.MAX_GROUP_ROWS", 60)
    kinds = [int, str, lambda number: number % 3 == 0, lambda number: number / 4]
    rows = [{f"k{key}": kinds[key % 4](number) for key in (number % 48, number * 7 % 41)} for number in range(170)]
    write_records(file := tmp_path / "out.parquet", [ROWS], [rows])
    assert parquet.read_metadata(file).num_row_groups == 3
    written = parquet.read_table(file).to_pylist()
    assert [{name: value for name, value in row.items() if value is not None} for row in written] == rows


def test_row_group_size_does_not_count_absent_cells(tmp_path):
    """Metadata for each column of each group stays in memory, so many groups would take more than the values do."""
    parquet = pytest.importorskip("pyarrow.parquet")
    write_records(
        file := tmp_path / "out.parquet", [ROWS], [[{f"k{number % 1000}": number} for number in range(11_000)]]
    )
    assert parquet.read_metadata(file).num_row_groups == 1
