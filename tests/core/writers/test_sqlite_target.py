"""What a run keeps, replaces or refuses in an existing SQLite database."""

import io
import json
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from zlib import crc32

import pytest

from splitwright.core import OutputError, save_config, split_files
from support.databases import ORDERS, ROUTE, ROWS, TABLES, list_tables, query, read_table, write_records
from support.running import make_config


class UnreadableInput(io.RawIOBase):
    def readinto(self, _):
        raise AssertionError("The input was read.")


def assert_refused(file, message):
    before = file.read_bytes()
    with pytest.raises(OutputError, match=message):
        split_files(make_config(ROWS), [UnreadableInput()], file)
    assert file.read_bytes() == before


@pytest.fixture
def existing_database(tmp_path):
    write_records(file := tmp_path / "out.sqlite", [ROWS], [["old"]])
    return file


@pytest.mark.parametrize(
    "change", ["CREATE TABLE mine (a)", "CREATE TABLE mine AS SELECT * FROM out", "ALTER TABLE out RENAME TO mine"]
)
def test_database_with_another_table_is_refused(existing_database, change):
    query(existing_database, change)
    assert_refused(existing_database, '"mine", which Splitwright did not make')


def test_database_of_another_kind_is_refused(tmp_path):
    (file := tmp_path / "out.db").write_bytes(b"DUCK" * 3000)
    assert_refused(file, "as a SQLite database")


@pytest.mark.parametrize("change", ["ANALYZE", "PRAGMA journal_mode = WAL", "VACUUM"])
@pytest.mark.parametrize("mode", [0o644, 0o444] if sys.platform != "win32" else [0o644])
def test_its_own_database_is_replaced(existing_database, change, mode):
    query(existing_database, change)
    existing_database.chmod(mode)
    write_records(existing_database, [ROWS], [["new"]])
    assert [*existing_database.parent.iterdir()] == [existing_database]
    assert read_table(existing_database)[1] == [("new",)]


@pytest.mark.parametrize("use", ["PRAGMA journal_mode = WAL; SELECT * FROM out", "BEGIN; DELETE FROM out"])
def test_database_in_use_is_refused(existing_database, use):
    with closing(sqlite3.connect(existing_database)) as other:
        other.executescript(use)
        assert_refused(existing_database, "Another program is using")


def test_table_added_during_the_run_is_not_lost(existing_database):
    with pytest.raises(OutputError, match="did not make"):
        write_records(
            existing_database,
            [ROWS],
            [["new"]],
            progress=lambda *_: query(existing_database, "CREATE TABLE IF NOT EXISTS mine (a)"),
        )
    assert list_tables(existing_database) == ["out", "mine"]


@pytest.mark.parametrize("database_stays", [True, False])
@pytest.mark.parametrize(
    "use",
    [
        "PRAGMA journal_mode = WAL; UPDATE out SET value = 'stale'",
        "PRAGMA cache_size = 1; BEGIN; UPDATE out SET value = zeroblob(1000000)",
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="A locked file cannot be copied.")
def test_stale_journal_is_not_applied_to_the_new_file(existing_database, tmp_path_factory, use, database_stays):
    file = tmp_path_factory.mktemp("crashed") / existing_database.name
    with closing(sqlite3.connect(existing_database)) as other:
        other.executescript(use)
        shutil.copytree(existing_database.parent, file.parent, dirs_exist_ok=True)
    assert len([*file.parent.iterdir()]) > 1
    if not database_stays:
        file.unlink()
    write_records(file, [ROWS], [["new"]])
    assert [*file.parent.iterdir()] == [file]
    assert read_table(file)[1] == [("new",)]


@pytest.mark.parametrize("change", ["ADD COLUMN mine TEXT", "RENAME COLUMN a TO b", "DROP COLUMN a"])
def test_altered_table_is_not_replaced(tmp_path, change):
    file = tmp_path / "t.db"
    write_records(file, [ROWS], [[{"a": 1, "z": 2}]])
    query(file, f"ALTER TABLE t {change}")
    before = file.read_bytes()
    with pytest.raises(OutputError, match="altered since"):
        write_records(file, [ROWS], [[{"a": 1}]])
    assert file.read_bytes() == before


def test_second_config_keeps_other_tables_and_the_users_objects(tmp_path):
    write_records(file := tmp_path / "shop.db", [TABLES], ORDERS)
    query(file, "PRAGMA journal_mode = WAL")
    query(file, "CREATE VIEW skus AS SELECT sku FROM orders_items")
    query(file, "CREATE INDEX by_sku ON ORDERS_ITEMS (sku)")
    query(file, "CREATE TRIGGER frozen BEFORE INSERT ON Orders BEGIN SELECT RAISE(FAIL, 'frozen'); END")
    write_records(file, [TABLES | {"name": "customers"}], [{"id": 7}])
    assert query(file, "SELECT * FROM skus ORDER BY 1") == [("a",), ("b",), ("c",)]
    write_records(file, [TABLES], [{"id": 3, "items": [{"sku": "d"}]}])
    assert list_tables(file) == ["customers", "orders", "orders_items"]
    assert (query(file, "SELECT * FROM skus"), query(file, "SELECT id FROM customers")) == ([("d",)], [(7,)])
    others = query(file, "SELECT name FROM sqlite_master WHERE type != 'table' AND sql NOT NULL")
    assert sorted(others) == [("by_sku",), ("frozen",), ("skus",)]
    assert query(file, "PRAGMA integrity_check") == [("ok",)]
    assert [*tmp_path.iterdir()] == [file]


def test_replaced_rows_do_not_stay_in_the_file(tmp_path):
    write_records(file := tmp_path / "out.db", [ROWS], [["secret"] * 5000])
    query(file, "CREATE VIEW everything AS SELECT * FROM out")
    write_records(file, [ROWS], [["new"]])
    assert b"secret" not in file.read_bytes()


def test_table_of_another_config_is_refused_before_input_is_read(tmp_path):
    write_records(file := tmp_path / "out.db", [TABLES | {"name": "OUT"}], ORDERS)
    assert_refused(file, 'the table "OUT", which this config did not write')


def test_route_does_not_replace_a_view(existing_database):
    query(existing_database, "CREATE VIEW eu AS SELECT 1")
    with pytest.raises(OutputError, match='the view "eu"'):
        write_records(existing_database, [ROUTE], [{"to": "eu"}])


def test_edited_config_file_replaces_its_earlier_tables(tmp_path):
    for step in (TABLES, TABLES | {"lists": ["tags"]}):
        config = save_config(make_config(step), tmp_path / "config.json")
        split_files(config, [io.BytesIO(json.dumps(ORDERS).encode())], tmp_path / "shop.db")
    assert list_tables(tmp_path / "shop.db") == ["orders", "orders_tags"]


def test_index_that_cannot_be_kept_fails_the_run(existing_database):
    query(existing_database, "CREATE UNIQUE INDEX distinct_values ON out (value)")
    with pytest.raises(OutputError, match='Cannot keep the index "distinct_values"'):
        write_records(existing_database, [ROWS], [["new", "new"]])
    assert read_table(existing_database)[1] == [("old",)]


def test_tables_that_another_run_adds_during_the_build_are_not_lost(existing_database):
    def run_other_config(*_):
        if (
            any(file.stat().st_size for file in existing_database.parent.glob(".*.tmp"))
            and len(list_tables(existing_database)) == 1
        ):
            write_records(existing_database, [TABLES], ORDERS)

    query(existing_database, "CREATE VIEW everything AS SELECT * FROM out")
    with pytest.raises(OutputError, match="Another program changed"):
        write_records(existing_database, [ROWS], [["new"]], progress=run_other_config)
    assert "orders" in list_tables(existing_database)


def test_large_tables_get_large_pages_unless_objects_are_kept(existing_database, tmp_path):
    records = [["x" * 1000]] * 2500
    query(existing_database, "CREATE VIEW everything AS SELECT * FROM out")
    for file, expected_page_size in ((tmp_path / "new.sqlite", 32768), (existing_database, 4096)):
        write_records(file, [ROWS], records)
        assert query(file, "PRAGMA page_size") == [(expected_page_size,)]
        assert query(file, "PRAGMA integrity_check") == [("ok",)]
        assert len(read_table(file)[1]) == len(records)


def create_legacy_table(file, name, definitions):
    """Create a table as version 0.2.0 did."""
    body = f"\n  {definitions}\n)"
    query(file, f'CREATE TABLE "{name}" ( /* made by Splitwright {crc32((name + body).encode()):08x} */{body}')


def test_legacy_table_and_its_child_tables_are_replaced(tmp_path):
    create_legacy_table(file := tmp_path / "shop.db", "orders", "_row TEXT")
    create_legacy_table(file, "orders_old", '_parent TEXT, FOREIGN KEY (_parent) REFERENCES "orders" (_row)')
    create_legacy_table(file, "customers", "id INTEGER")
    query(file, "CREATE VIEW ids AS SELECT id FROM orders")
    write_records(file, [TABLES], [{"id": 3}])
    assert (list_tables(file), query(file, "SELECT * FROM ids")) == (["customers", "orders"], [(3,)])


def test_conflict_error_has_the_sql_that_resolves_it(tmp_path):
    write_records(file := tmp_path / "shop.db", [TABLES], ORDERS)
    edited_steps = [TABLES | {"copy_down": ["id"]}]
    with pytest.raises(OutputError) as raised:
        write_records(file, edited_steps, ORDERS)
    for statement in re.findall("DROP TABLE .*?;", str(raised.value)):
        query(file, statement)
    write_records(file, edited_steps, ORDERS)
    assert query(file, "SELECT count(orders_id) FROM orders_items") == [(3,)]


def test_utf16_database_is_refused(tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "out.sqlite")) as database:
        database.executescript("PRAGMA encoding = 'UTF-16le'; CREATE VIEW constants AS SELECT 1")
    assert_refused(file, "has the text encoding UTF-16le")
