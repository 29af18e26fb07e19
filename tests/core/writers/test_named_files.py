"""Named outputs in a directory, and from the Python API."""

import csv
import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from splitwright.core import InputError, OutputError, split_bytes, split_files, split_values
from splitwright.core.writers import buffered_files
from support.exact import as_lines, dumps, from_lines, loads
from support.running import BLOCK_SIZES, make_config, run

ROUTE = {"type": "route", "by": "k"}
CASES = [
    case for case in loads((Path(__file__).parents[2] / "cases/named/examples.json").read_bytes()) if "named" in case
]
MIXED_RECORDS = [
    {"k": "a", "x": 1, "text": 'one\r\n"two",'},
    {"k": "b", "y": [1, {"z": "]\n"}], "x": 2},
    {"k": "c", "x": 3, "text": "=SUM(1)"},
    {"x": 4, "k": "d"},
    {"k": "a", "late": True},
    {"k": "b", "x": None},
] * 3


def encode_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


@pytest.fixture
def split(tmp_path_factory):
    def split(steps, data, **options):
        directory = tmp_path_factory.mktemp("run") / "out"
        source = directory.with_name("in.jsonl")
        source.write_bytes(data if isinstance(data, bytes) else encode_lines(data))
        split.report, split.directory = (
            split_files(make_config(*steps), [source], out_dir=directory, **options),
            directory,
        )
        return {file.name: file.read_bytes() for file in directory.iterdir()}

    return split


def read_header_and_rows(file):
    if file.suffix == ".xlsx":
        return [*pytest.importorskip("openpyxl").load_workbook(file).active.values]
    with closing(sqlite3.connect(file)) as database:
        found = database.execute(f"select * from '{file.stem}'")
        return [tuple(column[0] for column in found.description), *found.fetchall()]


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_named_output_case(split, case, block_size):
    """`_row` is not compared, and `_parent` is written as a table and the number of a row in it."""
    files = split(case["steps"], as_lines(case["input"]), block_size=block_size)
    tables = {name.removesuffix(".jsonl"): from_lines(data) for name, data in files.items()}
    rows = [(f"{name} {number}", row) for name in tables for number, row in enumerate(tables[name], 1)]
    destinations = {row.pop("_row"): destination for destination, row in rows if "_row" in row}
    for _, row in rows:
        if "_parent" in row:
            row["_parent"] = destinations[row["_parent"]]
    assert {name: dumps(tables[name]) for name in tables} == {
        name: dumps(expected_rows) for name, expected_rows in case["named"].items()
    }
    assert split.report.skipped == len(case.get("skipped", []))


@pytest.mark.parametrize("max_buffered_bytes", [0, 1 << 20])
@pytest.mark.parametrize("block_size", [*BLOCK_SIZES, 100])
@pytest.mark.parametrize("extension", ["jsonl", "json", "csv", "tsv"])
def test_each_file_equals_a_filtered_run(split, monkeypatch, extension, block_size, max_buffered_bytes):
    monkeypatch.setattr(buffered_files, "MAX_BUFFERED_BYTES", max_buffered_bytes)
    expected = {name: [{"type": "filter", "where": [{"field": "k", "value": name}]}] for name in "abcd"}
    assert split([ROUTE], MIXED_RECORDS, format=extension, block_size=block_size) == {
        f"{name}.{extension}": run(steps, encode_lines(MIXED_RECORDS), format=extension).data
        for name, steps in expected.items()
    }


@pytest.mark.parametrize("extension", ["jsonl", "csv"])
@pytest.mark.parametrize("step", [ROUTE, {"type": "tables"}])
def test_workers_give_the_same_bytes(split, step, extension):
    records = [{"k": n % 7, "xs": [{"n": n, f"rare{n % 3}" if n % 41 == 0 else "m": 1}]} for n in range(900)]
    expected = split([step], records, format=extension)
    assert split([step], records, format=extension, jobs=2, block_size=256) == expected


def test_tables_as_csv_join_in_another_program(split):
    duckdb = pytest.importorskip("duckdb")
    orders = [{"id": n, "lines": [{"sku": f'"{n}",\n{m}'} for m in range(n % 3)]} for n in range(20)]
    split([{"type": "tables", "name": "orders"}], orders, format="csv")
    query = "select o.id, l.sku from read_csv(?) o join read_csv(?) l on l._parent = o._row order by 1, l._position"
    found = duckdb.execute(query, [str(split.directory / f"{name}.csv") for name in ("orders", "orders_lines")])
    assert found.fetchall() == [(order["id"], line["sku"]) for order in orders for line in order["lines"]]


@pytest.mark.parametrize("extension", ["sqlite", "xlsx"])
def test_each_typed_file_has_its_own_columns_and_types(split, monkeypatch, extension):
    monkeypatch.setattr(buffered_files, "MAX_BUFFERED_BYTES", 500)
    records = [{"k": "a", "x": 1}, {"k": "b", "x": "text"}, {"k": "c", "y": 1.5}] * 30
    files = split([ROUTE], records, format=extension)
    assert {name[0]: read_header_and_rows(split.directory / name) for name in files} == {
        record["k"]: [tuple(record), *[tuple(record.values())] * 30] for record in records
    }
    assert split([ROUTE], records, format=extension, jobs=2, block_size=32) == split(
        [ROUTE], records, format=extension, block_size=32
    )


def test_table_with_no_rows_has_its_header(split):
    files = split([{"type": "tables", "lists": ["xs"]}], [], format="csv")
    assert files == {"records.csv": b"_row\r\n", "records_xs.csv": b"_row,_parent,_position\r\n"}


def test_map_fixes_the_header_of_every_file(split):
    steps = [
        {"type": "map", "fields": [{"from": "y"}, {"from": "k"}, {"from": "x"}]},
        {"type": "filter", "where": [{"field": "k", "test": "not empty"}]},
        {"type": "batch", "batch_size": 2},
        ROUTE,
    ]
    files = split(steps, [{"k": "a", "x": 1}, {"k": "b", "y": 2}], format="csv")
    assert files == {"a.csv": b'y,k,x\r\n,"a",1\r\n', "b.csv": b'y,k,x\r\n2,"b",\r\n'}


def test_formulas_are_guarded_and_counted(split):
    files = split([ROUTE], [{"k": "a", "x": "=1"}, {"k": "b", "x": "@2"}], format="csv")
    assert [*csv.reader(io.StringIO(files["b.csv"].decode()))] == [["k", "x"], ["b", "'@2"]]
    assert [warning[:7] for warning in split.report.warnings] == ["2 cells"]


def test_any_value_gets_a_file_of_its_own_inside_the_directory(split):
    values = ["../x", "CON", "nul.txt", "a/b", "a\\b", "a_b", "_none", None, "é" * 300, "é" * 301, "EU", "eu", "0"]
    values += [".", "..", "x.", "x ", "x", "a\0b", "é", "e\u0301", "spill", "-rf", 'a"b', "a.rejects"]
    files = split([ROUTE], [{"k": value} for value in values])
    assert {json.loads(data)["k"] for data in files.values()} == {*values}
    plain = {name for name in files if "~" not in name}
    assert plain == {"a_b.jsonl", "_none.jsonl", "0.jsonl", "x.jsonl", "spill.jsonl"}
    assert sorted(file.name for file in split.directory.parent.iterdir()) == ["in.jsonl", "out"]


@pytest.mark.parametrize("output", [None, "out.csv", "out.jsonl.gz", "out.parquet"])
def test_destination_for_one_output_is_refused_before_input_is_read(tmp_path, output):
    source = io.BytesIO(encode_lines(MIXED_RECORDS))
    with pytest.raises(OutputError, match="--out-dir"):
        split_files(make_config(ROUTE), [source], output and tmp_path / output)
    assert (source.tell(), [*tmp_path.iterdir()]) == (0, [])


def test_failed_run_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(buffered_files, "MAX_BUFFERED_BYTES", 0)
    inputs = [io.BytesIO(encode_lines(MIXED_RECORDS)), io.BytesIO(b'{\n"k": ')]
    with pytest.raises(InputError):
        split_files(make_config(ROUTE), inputs, out_dir=tmp_path)
    assert [*tmp_path.iterdir()] == []


def test_run_can_be_stopped_while_its_files_are_finished(tmp_path):
    def stop(done, total):
        if [*tmp_path.glob("*/a.csv")]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        split_files(
            make_config(ROUTE), [io.BytesIO(encode_lines(MIXED_RECORDS))], out_dir=tmp_path, format="csv", progress=stop
        )
    assert [*tmp_path.iterdir()] == []


def test_values_and_bytes_come_with_their_names():
    records = [{"k": 'a/"b'}, {"k": 1}, {}]
    assert [*split_values(make_config(ROUTE), records)] == [*zip(['a/"b', "1", "_none"], records, strict=True)]
    assert [*split_bytes(make_config(ROUTE), b'{"k": 1.0}')] == [("1.0", b'{"k":1.0}')]


@pytest.mark.parametrize("extension", ["jsonl", "json", "csv"])
def test_buffer_size_and_jobs_do_not_change_the_files(split, monkeypatch, extension):
    records = [record | {"long": "x\n" * (number % 7 * 400)} for number, record in enumerate(MIXED_RECORDS * 30)]
    records += [{"k": "a", "last": 1}]
    expected = split([ROUTE], records, format=extension)
    warnings = split.report.warnings
    monkeypatch.setattr(buffered_files, "MAX_FILE_BUFFER_BYTES", 1000)
    assert split([ROUTE], records, format=extension, jobs=2, block_size=8000) == expected
    assert split.report.warnings == warnings


def test_report_names_the_file_of_a_changed_name(split):
    files = split([ROUTE], [{"k": "_none"}, {"k": None}])
    assert split.report.renamed == {"_none~": "_none_~rx5uplmvvb4h.jsonl"}
    assert {*files} == {"_none.jsonl", "_none_~rx5uplmvvb4h.jsonl"}


@pytest.mark.parametrize("option", [{"csv_bom": True}, {"csv_delimiter": ";"}])
def test_csv_option_is_refused_for_another_format(split, option):
    with pytest.raises(OutputError, match="only for CSV and TSV"):
        split([ROUTE], MIXED_RECORDS, **option)


@pytest.mark.parametrize(
    ("value", "name"),
    [('"_none"', "_none~"), ('""', "_none"), ("null", "_none"), (r'"\u0041"', "A"), (r'"a\""', 'a"'), ('"é"', "é")],
)
def test_special_value_among_simple_ones_is_named_correctly(value, name):
    outputs = split_bytes(make_config(ROUTE), f'{{"k":"a"}}\n{{"k":{value}}}\n{{"k":7}}\n')
    assert [found for found, _ in outputs] == ["a", name, "7"]


@pytest.mark.parametrize("extension", ["jsonl", "csv", "sqlite"])
def test_more_names_than_the_limit_on_open_files(split, monkeypatch, extension):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(buffered_files, "MAX_BUFFERED_BYTES", 1000)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        files = split([ROUTE], [{"k": number % 300} for number in range(600)], format=extension)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert {*files} == {f"{number}.{extension}" for number in range(300)}


def test_csv_with_optional_keys_needs_no_temporary_file(split, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    records = [{"k": "a", "x": 1, "y": 2}, {"k": "b", "z": 3}, *[{"y": 4, "k": "a"}, {"k": "b"}] * 20]
    assert split([ROUTE], records, format="csv", jobs=1, block_size=64) == {
        "a.csv": b'k,x,y\r\n"a",1,2\r\n' + b'"a",,4\r\n' * 20,
        "b.csv": b'k,z\r\n"b",3\r\n' + b'"b",\r\n' * 20,
    }
