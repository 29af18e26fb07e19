"""Records whose columns would each get different types if every Parquet file were typed alone."""

from decimal import Decimal

import pytest

MIXED_RECORDS = [
    '{"key":"a","total":20,"code":1.50,"exact":9007199254740993,"wide":1e37,"flag":null}',
    '{"key":".b","total":19.5,"code":"x","exact":0.25,"wide":0.30000000000000005,"flag":true}',
    '{"key":null,"late":7}',
]
COLUMNS = ["key", "total", "code", "exact", "wide", "flag", "late"]
EXPECTED_ROWS = {
    ("a", 20.0, "1.50", Decimal(9007199254740993), "1e37", None, None),
    (".b", 19.5, "x", Decimal("0.25"), "0.30000000000000005", True, None),
    (None, None, None, None, None, None, 7),
}


def assert_dataset_has_mixed_rows(directory):
    """Read `directory` with both pyarrow and DuckDB, with their default settings."""
    dataset = pytest.importorskip("pyarrow.dataset").dataset(directory)
    assert all(fragment.physical_schema == dataset.schema for fragment in dataset.get_fragments())
    assert {tuple(row.values()) for row in dataset.to_table(COLUMNS).to_pylist()} == EXPECTED_ROWS
    with pytest.importorskip("duckdb").connect() as database:
        assert {*database.read_parquet(f"{directory}/*.parquet").select(*COLUMNS).fetchall()} == EXPECTED_ROWS
