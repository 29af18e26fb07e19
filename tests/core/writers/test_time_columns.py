"""Dates and timestamps in the typed formats, read back with other libraries."""

from datetime import UTC, date, datetime

import openpyxl
import pytest

from splitwright.core import OutputError, split_files
from support.running import make_config
from support.table_files import encode_records, read_rows

parquet = pytest.importorskip("pyarrow.parquet")

FIELDS = [{"from": "at", "type": "timestamp", "unit": "ms"}, {"from": "at", "to": "day", "type": "date", "unit": "ms"}]
MAP = {"type": "map", "fields": FIELDS}
RECORDS = [{"at": 1700000000123}, {"at": "2026-03-01T00:30:00+01:00"}, {"at": None}]
EXPECTED_ROWS = [
    [datetime(2023, 11, 14, 22, 13, 20, 123000, UTC), date(2023, 11, 14)],
    [datetime(2026, 2, 28, 23, 30, tzinfo=UTC), date(2026, 3, 1)],
    [None, None],
]


def write(file, steps, records):
    return split_files(make_config(*steps), [encode_records(records)], file)


def get_types(file):
    return {field.name: str(field.type) for field in parquet.read_schema(file)}


def test_parquet_has_instants_and_dates(tmp_path):
    write(file := tmp_path / "out.parquet", [MAP], RECORDS)
    assert read_rows(file)[1:] == EXPECTED_ROWS


@pytest.mark.parametrize(
    ("text", "expected_type", "expected_count"),
    [
        (None, "timestamp[us, tz=UTC]", None),
        ("1970-01-01T00:00:00.000001000Z", "timestamp[us, tz=UTC]", 1),
        ("1969-12-31T23:59:59.999999999Z", "timestamp[ns, tz=UTC]", -1),
        ("1970-01-01T00:00:01", "timestamp[us]", 10**6),
    ],
)
def test_parquet_uses_the_type_that_is_exact(tmp_path, text, expected_type, expected_count):
    write(file := tmp_path / "out.parquet", [MAP], [{"at": text}])
    assert get_types(file)["at"] == expected_type
    assert parquet.read_table(file)["at"].cast("int64").to_pylist() == [expected_count]


@pytest.mark.parametrize(
    ("texts", "phrase"),
    [
        (["2026-03-01T10:00:00", "2026-03-01T10:00:00Z"], "only some of its values have a UTC offset"),
        (["2026-03-01T10:00:00.000000001Z", "9999-01-01T00:00:00Z"], "64-bit count of nanoseconds"),
    ],
)
def test_parquet_refuses_to_change_a_timestamp(tmp_path, texts, phrase):
    with pytest.raises(OutputError, match=phrase):
        write(tmp_path / "out.parquet", [MAP], [{"at": text} for text in texts])


def test_the_files_of_a_route_share_their_time_types(tmp_path):
    records = [{"at": "2026-03-01T10:00:00Z"}, {"at": "2026-03-02T10:00:00.000000001Z"}]
    config = make_config(MAP, {"type": "route", "by": "day"})
    split_files(config, [encode_records(records)], out_dir=tmp_path, format="parquet")
    expected = {"at": "timestamp[ns, tz=UTC]", "day": "date32[day]"}
    assert [get_types(tmp_path / f"2026-03-0{day}.parquet") for day in (1, 2)] == [expected] * 2


@pytest.mark.parametrize(
    "steps",
    [
        [MAP, {"type": "remove", "path": "day"}],
        [
            MAP,
            {"type": "map", "fields": [{"from": "at", "to": "x"}]},
            {"type": "map", "fields": [{"from": "x", "to": "at"}]},
        ],
        [MAP, {"type": "tables", "name": "out"}],
        [{"type": "tables", "name": "out", "fields": {"out": FIELDS}}],
        [MAP | {"path": "xs"}, {"type": "payloads", "path": "xs"}],
    ],
)
def test_a_time_type_follows_its_column(tmp_path, steps):
    config, file = make_config(*steps), tmp_path / "out.parquet"
    destination = {"out_dir": tmp_path} if steps[-1]["type"] == "tables" else {"output": file}
    split_files(config, [encode_records([{"at": 0, "xs": [{"at": 0}]}])], format="parquet", **destination)
    assert get_types(file)["at"] == "timestamp[us, tz=UTC]"


def test_xlsx_has_date_cells(tmp_path):
    records = [*RECORDS[:2], {"at": "2026-03-01 10:00"}, {"at": 0.0005}, {"at": "1899-01-01T00:00:00Z"}]
    report = write(file := tmp_path / "out.xlsx", [MAP], records)
    sheet = openpyxl.load_workbook(file).active
    assert [(cell.value, cell.number_format) for cell in sheet["A"][1:]] == [
        (datetime(2023, 11, 14, 22, 13, 20, 123000), 'yyyy-mm-dd hh:mm:ss.000" UTC"'),
        (datetime(2026, 2, 28, 23, 30), 'yyyy-mm-dd hh:mm:ss" UTC"'),
        (datetime(2026, 3, 1, 10), "yyyy-mm-dd hh:mm:ss"),
        ("1970-01-01T00:00:00.0000005Z", "General"),
        ("1899-01-01T00:00:00Z", "General"),
    ]
    assert (sheet["B3"].value, sheet["B3"].number_format) == (datetime(2026, 3, 1), "yyyy-mm-dd")
    assert [warning.split(" went in as text")[0] for warning in report.warnings] == ["3 dates"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-01T10:00:00.1234Z", "2026-03-01T10:00:00.1234Z"),
        ("2026-03-01T10:00:00.123456789+01:00", "2026-03-01T10:00:00.123456789+01:00"),
        ("2026-03-01T10:00:00.123000000Z", datetime(2026, 3, 1, 10, 0, 0, 123000)),
        ("9999-12-31T23:59:59.999", datetime(9999, 12, 31, 23, 59, 59, 999000)),
    ],
)
def test_xlsx_keeps_every_digit_of_a_timestamp(tmp_path, text, expected):
    write(file := tmp_path / "out.xlsx", [MAP], [{"at": text}])
    assert openpyxl.load_workbook(file).active["A2"].value == expected


def test_sqlite_has_text(tmp_path):
    write(file := tmp_path / "out.sqlite", [MAP], [{"at": 0}])
    assert read_rows(file)[1:] == [["1970-01-01T00:00:00Z", "1970-01-01"]]


def test_a_time_type_follows_the_prefixes_of_rows(tmp_path):
    steps = [MAP | {"path": "lines"}, MAP | {"keep_others": True}, {"type": "rows", "path": "lines"}]
    write(file := tmp_path / "out.parquet", steps, [{"at": 0, "lines": [{"at": 0}]}])
    assert [get_types(file)[name] for name in ("parent.day", "line.day")] == ["date32[day]"] * 2


def test_type_follows_a_rename_from_a_quoted_key(tmp_path):
    rename = {"type": "map", "keep_others": True, "fields": [{"from": '["at"]', "to": "time"}]}
    write(file := tmp_path / "out.parquet", [MAP, rename], RECORDS)
    assert [*get_types(file).items()] == [("time", "timestamp[us, tz=UTC]"), ("day", "date32[day]")]
