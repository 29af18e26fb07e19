"""The `fields` option of `tables`, and the options of `map` that keep a column list open."""

import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from splitwright.core import split_files
from splitwright.core.editor.preview import run_preview
from splitwright.core.errors import ConfigError
from support.exact import as_lines
from support.running import BLOCK_SIZES, make_config, run
from support.table_files import read_rows

ORDERS = [
    {"id": 1, "buyer": None, "lines": [{"sku": "A", "price": "19.90", "note": "x"}]},
    {"id": 2, "buyer": {"email": "e"}, "buyer_type": "b", "lines": [{"sku": "B", "price": "5", "gift": True}]},
]
PRICE = {"from": "price", "to": "unit_price", "type": "number"}


def make_step(fields, **options):
    return {"type": "tables", "name": "orders", "fields": fields, **options}


def write_outputs(tmp_path, step, records, **options):
    (source := tmp_path / "in.jsonl").write_bytes(as_lines(records))
    return split_files(make_config(step), [source], **options)


def read_header(tmp_path, step, records, table):
    write_outputs(tmp_path, step, records, out_dir=tmp_path / "out", format="csv")
    return (tmp_path / "out" / f"{table}.csv").read_text().splitlines()[0].split(",")


@pytest.mark.parametrize("records", [ORDERS, [{"id": 1, "lines": []}]], ids=["rows", "no rows"])
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ([PRICE, {"from": "absent"}, {"from": "orders_id"}], ["unit_price", "absent", "orders_id"]),
        ([{"from": "_position", "to": "line"}], ["line"]),
        ([], []),
        (
            {"fields": [PRICE], "keep_others": True, "exclude": ["note", "sku", "gift"], "fields_first": True},
            ["unit_price", "orders_id"],
        ),
        (
            {"fields": [PRICE], "keep_others": True, "exclude": ["note", "sku", "gift", "orders_id"]},
            ["unit_price"],
        ),
    ],
)
def test_key_columns_come_first_and_entries_follow_in_order(tmp_path, records, fields, expected):
    step = make_step({"orders_lines": fields}, lists=["lines"], copy_down=["id"])
    assert read_header(tmp_path, step, records, "orders_lines") == ["_row", "_parent", "_position", *expected]


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
def test_exclude_removes_the_columns_flattened_from_a_field_but_not_similar_names(block_size):
    step = make_step({"orders": {"keep_others": True, "exclude": ["buyer"]}})
    rows = run([step], ORDERS, block_size=block_size).named["orders"]
    assert [[*row] for row in rows] == [["_row", "id"], ["_row", "id", "buyer_type"]]


def test_an_entry_takes_precedence_over_exclude():
    step = {"type": "map", "fields": [{"from": "a.b"}], "keep_others": True, "exclude": ["a"]}
    records = [{"a": "", "a.b": "2", "a.c": "3", "ab": "4"}, {"a": "1", "a.b": "2", "ab": "4"}]
    assert run([step], records).outputs == [{"a.b": "2", "ab": "4"}] * 2


def test_a_failed_cast_rejects_the_item_with_all_its_rows():
    records = [{"id": 3, "lines": [{"price": "1"}, {"price": "free"}]}, ORDERS[0]]
    result = run([make_step({"orders_lines": [PRICE]})], records)
    assert result.report.named == {"orders": 1, "orders_lines": 1}
    assert [reject["path"] for reject in result.rejects] == ["lines[1]"]


def test_declared_types_apply_only_to_their_table(tmp_path):
    step = make_step({"orders_lines": [{"from": "absent", "to": "id", "type": "number"}]})
    write_outputs(tmp_path, step, [{"id": "x", "lines": [{"sku": "A"}]}], output=tmp_path / "out.sqlite")
    with closing(sqlite3.connect(tmp_path / "out.sqlite")) as database:
        query = "SELECT type FROM pragma_table_info(?) WHERE name = 'id'"
        types = [database.execute(query, [table]).fetchone()[0] for table in ("orders", "orders_lines")]
    assert types == ["TEXT", "REAL"]


def test_a_table_name_that_no_record_produces_gives_a_warning():
    (warning,) = run([make_step({"orders_line": [PRICE]})], ORDERS).report.warnings
    assert "orders_line wasn't in any" in warning and "orders_lines" in warning


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"orders_line": []}, 'There is no table "orders_line". Did you mean'),
        ({"orders": [{"from": "id", "to": "_row"}]}, "orders: _row is a key column"),
        ({"orders": [{"to": "x"}]}, "orders: x requires exactly one of"),
        ({"orders": {"exclude": ["id"]}}, "orders: exclude: This option requires keep_others=true"),
        ({"orders": [], "orders_lines": [{"from": "a", "type": "txt"}]}, "orders_lines: type: Must be one of"),
    ],
)
def test_invalid_fields_are_refused(fields, message):
    with pytest.raises(ConfigError, match=message):
        make_config(make_step(fields, lists=["lines"]))


def test_templates_and_dates_work_in_a_table(tmp_path):
    fields = [
        {"to": "label", "template": "{sku}/{_position}"},
        {"from": "at", "type": "date", "unit": "s"},
        {"from": "due"},
    ]
    earlier_map = {"type": "map", "path": "lines", "fields": [{"from": "due", "type": "date"}], "keep_others": True}
    source = tmp_path / "in.jsonl"
    source.write_text('{"lines": [{"sku": "A", "at": 1700000000, "due": "2024-01-02"}]}')
    config = make_config(earlier_map, make_step({"orders_lines": fields}))
    split_files(config, [source], out_dir=tmp_path / "out", format="xlsx")
    assert read_rows(tmp_path / "out/orders_lines.xlsx")[1][3:] == ["A/0", datetime(2023, 11, 14), datetime(2024, 1, 2)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, ["id", "renamed", "late", "n"]), ({"fields_first": True}, ["renamed", "id", "late", "n"])],
)
def test_an_open_map_keeps_the_order_of_columns_that_the_first_row_lacks(options, expected):
    rows = {"type": "rows", "path": "xs", "parent_prefix": None, "item_prefix": None}
    step = {"type": "map", "fields": [{"from": "a", "to": "renamed"}], "keep_others": True} | options
    sample = b'{"id": 1, "xs": [{"n": 1}]}\n{"id": 2, "a": 1, "late": 1, "xs": [{"n": 2}]}'
    assert [column.name for column in run_preview(make_config(rows, step), sample).columns] == expected


def test_a_missing_list_is_not_also_reported_by_its_table_name():
    step = {"type": "tables", "lists": [{"path": "xs", "as": "lines"}], "fields": {"lines": [{"from": "sku"}]}}
    (warning,) = run([step], [{"id": 1}]).report.warnings
    assert warning.startswith("xs wasn't in any")


def test_a_column_that_only_another_table_has_gives_a_warning():
    step = make_step({"orders": [{"from": "id"}], "orders_lines": [{"from": "id"}]})
    (warning,) = run([step], ORDERS).report.warnings
    assert warning.startswith("id wasn't in any") and 'the table "orders_lines" does not have it' in warning
