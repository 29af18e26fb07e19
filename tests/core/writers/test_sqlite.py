"""Tables, keys and names in a new SQLite database."""

import gzip

import pytest

from splitwright.core import OutputError
from splitwright.core.writers import spooling
from support.databases import ORDERS, ROUTE, ROWS, TABLES, list_tables, query, read_table, write_records
from support.running import BLOCK_SIZES


def test_tables_join_by_their_keys(tmp_path):
    write_records(file := tmp_path / "shop.db", [TABLES], ORDERS)
    joined = """SELECT o.id, i.sku, t.rate FROM orders o JOIN orders_items i ON i._parent = o._row
        JOIN orders_items_taxes t ON t._parent = i._row ORDER BY t.rowid"""
    assert query(file, joined) == [(1, "a", 0.19), (1, "a", 0.07), (2, "c", 0)]
    parents = {name: query(file, 'SELECT "table" FROM pragma_foreign_key_list(?)', name) for name in list_tables(file)}
    assert parents == {
        "orders": [],
        "orders_items": [("orders",)],
        "orders_items_taxes": [("orders_items",)],
        "orders_tags": [("orders",)],
    }
    assert query(file, "PRAGMA foreign_key_check") == []
    assert query(file, "PRAGMA integrity_check") == [("ok",)]


def test_names_are_quoted_in_sql(tmp_path):
    names = ['a"); DROP TABLE x; --', "select", "EU", "eu", "sqlite_master", "a\0b", "*/ ?"]
    write_records(
        file := tmp_path / "out.sqlite", [ROUTE], [{"to": name, names[0]: 1, "": 2, "_row": 3} for name in names]
    )
    tables = list_tables(file)
    assert tables[:2] == names[:2]
    assert [read_table(file, table)[1] for table in tables] == [[(name, 1, 2, 3)] for name in names]
    assert [*read_table(file, "select")[0]] == ["to", names[0], "", "_row"]
    write_records(file, [ROUTE], [])  # Each is known as Splitwright's own.
    assert list_tables(file) == ["out"]


def test_colliding_column_names_get_a_suffix(tmp_path):
    keys = ["id", "ID", "Id", "id_2", "a\0b", "a_b", "é", "É"]
    report = write_records(file := tmp_path / "out.sqlite", [ROWS], [[{key: key for key in keys}]])
    types, rows = read_table(file)
    assert ([*types], rows) == (["id", "ID_3", "Id_4", "id_2", "a_b_2", "a_b", "é", "É"], [tuple(keys)])
    assert "'ID' is 'ID_3'" in report.warnings[0]


def test_too_many_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(spooling, "MAX_TABLES", 2)
    with pytest.raises(OutputError, match=r"at most 2 tables.*--out-dir"):
        write_records(tmp_path / "out.sqlite", [ROUTE], [{"to": name} for name in "abc"])


def test_gzipped_database(tmp_path):
    for _ in range(2):
        write_records(packed := tmp_path / "out.sqlite.gz", [ROWS], [[*range(1000)]])
    (file := tmp_path / "out.sqlite").write_bytes(gzip.decompress(packed.read_bytes()))
    assert len(read_table(file)[1]) == 1000


def test_a_gzipped_database_keeps_the_tables_of_another_config(tmp_path):
    write_records(packed := tmp_path / "out.sqlite.gz", [ROWS], [[1]])
    write_records(packed, [ROUTE], [{"to": "eu"}])
    (file := tmp_path / "out.sqlite").write_bytes(gzip.decompress(packed.read_bytes()))
    assert list_tables(file) == ["out", "eu"]
    packed.write_bytes(truncated := packed.read_bytes()[:-20])
    with pytest.raises(OutputError, match="so it is not replaced"):
        write_records(packed, [ROWS], [[1]])
    assert packed.read_bytes() == truncated


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
def test_key_that_is_only_sometimes_a_list_keeps_the_order_and_breaks_no_foreign_key(tmp_path, block_size):
    records = [{"item": [{"tags": [n]}] if n % 2 else {"tags": [n]}} for n in range(6)]
    report = write_records(file := tmp_path / "shop.db", [TABLES], records, block_size=block_size)
    assert query(file, "SELECT value FROM orders_item_tags ORDER BY rowid") == [(n,) for n in range(6)]
    assert query(file, "PRAGMA foreign_key_check") == []
    orphans = "SELECT _parent FROM orders_item_tags EXCEPT SELECT _row FROM orders EXCEPT SELECT _row FROM orders_item"
    assert query(file, orphans) == []
    assert '"orders_item_tags" has its _parent in "orders" or "orders_item"' in report.notes[0]
