"""Column types and tables in SQLite and Parquet."""

import sys
import tempfile
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splitwright.core import OutputError
from support.databases import ORDERS, ROWS, TABLES, query, read_table, write_records
from support.running import BLOCK_SIZES


def round_trip_column(file, values, steps=(ROWS,), **options):
    write_records(file, steps, [f'[{{"v":{value}}}]' if value else "[{}]" for value in values], **options)
    types, rows = read_table(file)
    return types["v"], [value for (value,) in rows]


@pytest.fixture(params=["sqlite", "parquet"], scope="module")
def extension(request):
    if request.param == "parquet":
        pytest.importorskip("pyarrow")
    return request.param


INTEGER, DOUBLE, BOOLEAN, TEXT = ("INTEGER", "BIGINT"), ("REAL", "DOUBLE"), ("BOOLEAN",) * 2, ("TEXT", "VARCHAR")


@pytest.mark.parametrize("block_size", [BLOCK_SIZES[0], 3])
@pytest.mark.parametrize(
    ("values", "types", "expected"),
    [
        (["1", "null", "", "-0"], INTEGER, [1, None, None, 0]),
        (["9223372036854775807", "-9223372036854775808"], INTEGER, [2**63 - 1, -(2**63)]),
        (["1", "19.90", "1E3", "5e-324", "null"], DOUBLE, [1.0, 19.9, 1000.0, 5e-324, None]),
        (["1.0", "0.30000000000000004", "9007199254740992"], DOUBLE, [1.0, 0.30000000000000004, 2.0**53]),
        (["1" + "0" * 22, "2"], DOUBLE, [1e22, 2.0]),
        (["0e99999999999999999999", "0e400", "1.7976931348623157e308"], DOUBLE, [0, 0, sys.float_info.max]),
        (["true", "null", "false"], BOOLEAN, [True, None, False]),
        (['"007"', "null", '""', '"a\\n\\"\\u0000é😀,null"'], TEXT, ["007", None, "", 'a\n"\0é😀,null']),
        (["1.50", '"a"', "true", "null"], TEXT, ["1.50", "a", "true", None]),
        (['"null"', "null", '""', '","', '"é"'], TEXT, ["null", None, "", ",", "é"]),
        (['"\\"a\\","', '["b"]'], TEXT, ['"a",', '["b"]']),
        (['"a\\\\"'], TEXT, ["a\\"]),
        (["1", "false"], TEXT, ["1", "false"]),
        (['[1.10,"é\\n"]', '{"a":null}', "[]", '"["'], TEXT, ['[1.10,"é\\n"]', '{"a":null}', "[]", "["]),
        (["null"], TEXT, [None]),
        (["1e400", "1.50"], TEXT, ["1e400", "1.50"]),
        (["1e-400", "1e99999999999999999999"], TEXT, ["1e-400", "1e99999999999999999999"]),
        (["9" * 39, "9" * 5000], TEXT, ["9" * 39, "9" * 5000]),
    ],
)
def test_column_has_the_type_that_changes_no_value(tmp_path, extension, values, types, expected, block_size):
    found = round_trip_column(tmp_path / f"out.{extension}", values, block_size=block_size)
    assert found == (types[extension == "parquet"], expected)


@pytest.mark.parametrize("block_size", [BLOCK_SIZES[0], 3])
@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (["9007199254740993", "0.5"], 1),
        (["9223372036854775808", "9223372036854775809"], 0),
        (["0.30000000000000005", "-1.5E3", "2e-20"], 20),
        (["9" * 38, "0", "0e400", "-0"], 0),
        (["1e37", "9007199254740993"], 0),
        (["0." + "1" * 38, "0", "0.5"], 38),
    ],
)
def test_numbers_that_a_double_would_change(tmp_path, extension, values, scale, block_size):
    found = round_trip_column(tmp_path / f"out.{extension}", [*values, "null"], block_size=block_size)
    if extension == "sqlite":
        assert found == ("TEXT", [*values, None])
    else:
        assert found == (f"DECIMAL(38,{scale})", [*map(Decimal, values), None])


@settings(max_examples=40, deadline=None)
@given(
    st.lists(
        st.from_regex(r"-?(0|[1-9][0-9]{0,20})(\.[0-9]{1,20})?([eE][-+]?[0-9]{1,3})?", fullmatch=True)
        | st.floats(allow_nan=False, allow_infinity=False).map(repr),
        min_size=1,
        max_size=3,
    )
)
def test_no_number_changes(extension, numbers):
    with tempfile.TemporaryDirectory() as directory:
        _, found = round_trip_column(Path(directory, f"out.{extension}"), numbers)
    assert [Decimal(str(value)) for value in found] == [*map(Decimal, numbers)]


@pytest.mark.parametrize(
    ("word", "values", "types"),
    [
        ("number", ["1", '"2"'], DOUBLE),
        ("number", [], DOUBLE),
        ("integer", ["null"], INTEGER),
        ("boolean", [""], BOOLEAN),
        ("text", ["1"], TEXT),
    ],
)
def test_type_declared_by_a_map_is_used(tmp_path, extension, word, values, types):
    steps = [ROWS, {"type": "map", "fields": [{"from": "v", "type": word, "default": None}]}]
    assert round_trip_column(tmp_path / f"out.{extension}", values, steps)[0] == types[extension == "parquet"]


def test_number_that_its_declared_type_would_change_fails_the_run(tmp_path, extension):
    steps = [ROWS, {"type": "map", "fields": [{"from": "v", "type": "number"}]}]
    with pytest.raises(OutputError, match=r'column "v".*9007199254740993.*type text'):
        round_trip_column(tmp_path / f"out.{extension}", ["1", "9007199254740993"], steps)
    assert not [*tmp_path.iterdir()]


def test_cell_larger_than_a_row_group(tmp_path, extension):
    texts = ["a", "é" * 5_000_000, "b"]
    assert round_trip_column(tmp_path / f"out.{extension}", [f'"{text}"' for text in texts])[1] == texts


def test_rows_with_different_columns(tmp_path, extension):
    file = tmp_path / f"out.{extension}"
    write_records(file, [ROWS], [[{}], *([{"a": number}] for number in range(700)), [{"b": "x"}]], block_size=2048)
    assert read_table(file)[1] == [(None, None), *((number, None) for number in range(700)), (None, "x")]


@pytest.mark.parametrize(("records", "rows"), [([], []), ([[{}, {}]], [("{}",), ("{}",)])])
def test_table_with_no_fields(tmp_path, extension, records, rows):
    write_records(file := tmp_path / f"out.{extension}", [ROWS], records)
    assert ([*read_table(file)[0]], read_table(file)[1]) == (["value"], rows)


def test_any_jobs_and_blocks_give_the_same_bytes(tmp_path, extension, monkeypatch):
    if extension == "parquet":
        monkeypatch.setattr("splitwright.core.writers.row_groups.MAX_GROUP_BYTES", 4000)
        monkeypatch.setattr("splitwright.core.writers.row_groups.MAX_GROUP_ROWS", 50)
        monkeypatch.setattr("splitwright.core.writers.spooled_table.BLOCK_BYTES", 500)
    records = [[{"id": number, f"key {number % 3}": "x" * (number // 3)}] for number in range(400)]
    file, found = tmp_path / f"out.{extension}", set()
    for jobs, block_size in [(1, 1 << 18), (1, 300), (2, 64)]:
        write_records(file, [ROWS], records, jobs=jobs, block_size=block_size)
        found.add(file.read_bytes())
    assert len(found) == 1
    assert [row[0] for row in read_table(file)[1]] == [*range(400)]


def test_too_many_columns(tmp_path, extension):
    max_columns = 2_000 if extension == "sqlite" else 5_000
    rows = [[dict.fromkeys(range(max_columns), 1)], [{"more": 1}]]
    write_records(file := tmp_path / f"out.{extension}", [ROWS], rows[:1])
    assert read_table(file)[1] == [(1,) * max_columns]
    with pytest.raises(OutputError, match=f"at most {max_columns:,} columns"):
        write_records(file, [ROWS], rows, block_size=1024)


def test_file_for_each_table(tmp_path, extension):
    write_records(None, [TABLES], ORDERS, out_dir=tmp_path / "out", format=extension)
    assert [row[-1] for row in read_table(tmp_path / "out" / f"orders_items_taxes.{extension}")[1]] == [0.19, 0.07, 0]
    assert len([*(tmp_path / "out").iterdir()]) == 4


@pytest.mark.parametrize("number", ["1152921504606847000", "-1152921504606847000.0", "100000000000000000000000"])
def test_integer_that_is_not_an_exact_double_is_text(tmp_path, number):
    write_records(tmp_path / "t.db", [ROWS], [f'[{{"x":{number}}}]', '[{"x":0.5}]'])
    assert read_table(tmp_path / "t.db") == ({"x": "TEXT"}, [(number,), ("0.5",)])


@pytest.mark.parametrize("extension", ["db", "parquet"])
def test_table_with_no_rows_has_the_schema_of_one_with_some(tmp_path, extension):
    lists = ["items", {"path": "items[].taxes", "as": "a_tax"}]
    steps = [TABLES | {"lists": lists, "copy_down": ["id", "sku"]}]
    schemas = []
    for day, taxes in enumerate([[{}], []]):
        records = [{"id": 1, "items": [{"sku": "a", "taxes": taxes}]}]
        if extension == "db":
            write_records(file := tmp_path / f"{day}.db", steps, records)
            assert query(file, """SELECT "table" FROM pragma_foreign_key_list('a_tax')""") == [("orders_items",)]
        else:
            pytest.importorskip("pyarrow")
            write_records(None, steps, records, out_dir=tmp_path / str(day), format=extension)
            file = tmp_path / str(day) / "a_tax.parquet"
        schemas.append([*read_table(file, "a_tax")[0].items()])
    assert schemas[0] == schemas[1]
    assert [name for name, _ in schemas[1]] == ["_row", "_parent", "_position", "orders_id", "orders_items_sku"]
