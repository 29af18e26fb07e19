"""XLSX output, read back with openpyxl."""

import csv
import errno
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import tracemalloc
import zipfile

import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from splitwright.core import OutputError, save_config, split_files
from splitwright.core.writers import spooled_table, xlsx
from support.running import BLOCK_SIZES, make_config, run

ITEMS = [{"type": "payloads", "unwrap_single": True}]


def load_sheet(data):
    return openpyxl.load_workbook(io.BytesIO(data)).active


def build_workbook(step, records):
    source = io.BytesIO("".join(f"{json.dumps(record)}\n" for record in records).encode())
    with tempfile.TemporaryDirectory() as directory:
        split_files(make_config(step), [source], file := f"{directory}/out.xlsx")
        return openpyxl.load_workbook(file)


def write_cells(*values):
    """The cells that these JSON texts become, and the run's warnings."""
    result = run(ITEMS, f"[{','.join(f'[{value}]' for value in values)}]".encode(), format="xlsx")
    return load_sheet(result.data)["A"][1:], result.report.warnings


@pytest.fixture(autouse=True)
def check_temporary_directory_is_empty(tmp_path_factory, monkeypatch):
    directory = tmp_path_factory.mktemp("temporary")
    monkeypatch.setattr(tempfile, "tempdir", str(directory))
    yield
    assert not [*directory.iterdir()]


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    "steps",
    [
        [{"type": "rows", "path": "items", "index_field": "n"}],
        [{"type": "rows", "path": "items", "parent_prefix": None, "item_prefix": None, "flatten_nested": True}],
        [{"type": "rows", "path": "items"}, {"type": "map", "fields": [{"from": "item.late"}, {"from": "parent.id"}]}],
        [{"type": "payloads", "path": "items", "batch_size": 2}],
        [{"type": "map", "fields": [{"from": "absent"}, {"from": "id"}]}, {"type": "batch"}],
        [{"type": "remove", "path": key} for key in ("id", "note", "items")],
        [{"type": "messages", "path": "items"}, {"type": "batch"}],
    ],
)
def test_table_is_that_of_csv(steps, block_size):
    records = [
        {"id": 1, "items": [{"sku": "a"}, {"qty": 2, "sku": None}]},
        {"id": 2, "items": []},
        {"id": 3, "note": {"a": [1, "é"]}, "items": ["bare", {"late": "x", "id": 9}]},
    ]
    text = run(steps, records, format="csv", block_size=block_size).data.decode()
    sheet = load_sheet(run(steps, records, format="xlsx", block_size=block_size).data)
    rows = [["" if value is None else str(value) for value in row] for row in sheet.values]
    assert rows == [*csv.reader(io.StringIO(text))]
    assert sheet.freeze_panes == "A2"


def test_text_stays_text():
    texts = ["=1+1", "{=A1}", "@x", "-1", "007", "2026-01-02", "https://example.com", "TRUE", "#N/A", " a ", "😀"]
    texts += ["a\r\nb\tc", "\x00\x1b\ufffe", "<r><t>x</t></r>", "<r>&</r>", "_x0041_", "]]>"]
    found, warnings = write_cells(*map(json.dumps, texts))
    assert [(cell.data_type, unescape(cell.value), cell.hyperlink) for cell in found] == [("s", t, None) for t in texts]
    assert not warnings


def test_header_is_text_too():
    header = load_sheet(run(ITEMS, [[{"=A1": 1, "2": 2}]], format="xlsx").data)[1]
    assert [(cell.data_type, cell.value) for cell in header] == [("s", "=A1"), ("s", "2")]


def test_numbers_that_fit_are_numbers_shown_as_written():
    shown = {"0": "General", "42": "General", "-7": "0", "19.90": "0.00", "0.0": "0.0", "9.95": "0.00"}
    shown |= {"999999999999999": "0", "0.000123456789012345": "0." + "0" * 18, "1E3": "General", "-2.5e-7": "General"}
    found, warnings = write_cells(*shown)
    assert [(cell.data_type, cell.value) for cell in found] == [("n", float(written)) for written in shown]
    assert [cell.number_format for cell in found] == [*shown.values()]
    assert not warnings


def test_decimal_that_a_double_holds_is_a_number_to_its_last_digit():
    numbers = ["166.06099999999998", "0.30000000000000004", "-1.2345678901234567e-30", "1736421.8901234567"]
    numbers += ["166.060999999999980", "1e22", "-0", "-0.0", "0e99999999999999999999"]
    found, warnings = write_cells(*numbers)
    assert [(cell.data_type, cell.value) for cell in found] == [("n", float(written)) for written in numbers]
    assert not warnings


def test_numbers_that_would_change_are_text():
    numbers = ["9007199254740993", "1000000000000000", "0.30000000000000005", "1e400", "1e-400", "9" * 5000]
    numbers += ["0.1234567890123456789", "5e-324", "1e99999999999999999999", "-1e-99999999999999999999"]
    found, warnings = write_cells(*numbers)
    assert [(cell.data_type, cell.value) for cell in found] == [("s", written) for written in numbers]
    assert warnings == ["10 numbers went in as text, since a spreadsheet would have changed the value."]


def test_decimal_that_15_digits_change_by_a_millionth_is_text():
    numbers = ["1736421890.123456", "1736421890.123457", "-1736421890.123451", "1.7976931348623157E308"]
    found, _ = write_cells(*numbers, "1736421890.1234503", "1736421890.12345")
    assert [cell.value for cell in found] == [*numbers, 1736421890.1234503, 1736421890.12345]


@pytest.mark.parametrize(
    ("rows", "dimension"), [([], "A1:A1"), ([dict.fromkeys(map(str, range(28)), 1), {"0": 2}], "A1:AB3")]
)
def test_streaming_reader_gets_the_dimension(rows, dimension):
    book = openpyxl.load_workbook(io.BytesIO(run(ITEMS, [rows], format="xlsx").data), read_only=True)
    assert book.active.calculate_dimension() == dimension


def test_other_values():
    found, _ = write_cells("true", "null", "false", "[1.10,{}]")
    assert [cell.value for cell in found] == [True, None, False, "[1.10,{}]"]


def test_no_rows_give_an_empty_sheet():
    assert not [*load_sheet(run(ITEMS, b"", format="xlsx").data).values]


def test_workers_give_the_same_bytes():
    records = [[{"id": number, f"key {number % 7}": "x"}] for number in range(300)]
    assert len({run(ITEMS, records, format="xlsx", block_size=32, jobs=jobs).data for jobs in (1, 2)}) == 1


def test_cell_at_the_length_limit():
    texts = ["\n".center(32_767, "é"), "😀" * 16_383]
    assert [cell.value for cell in write_cells(*map(json.dumps, texts))[0]] == texts


@pytest.mark.parametrize("block_size", [BLOCK_SIZES[0], 4096])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"note": "x" * 32_768}, '32,767 characters in a cell, and the column "note"'),
        ({"note": "😀" * 16_384}, '32,767 characters in a cell, and the column "note"'),
        ({"list": [1234] * 7_000}, '32,767 characters in a cell, and the column "list"'),
        ({"list": [1234] * 70_000}, '32,767 characters in a cell, and the column "list"'),
        ({"k" * 32_768: 1}, "32,767 characters in a cell, and the column name"),
        (dict.fromkeys(range(16_385), 1), "16,384 columns"),
    ],
)
def test_values_over_the_limits_are_refused(row, message, block_size):
    with pytest.raises(OutputError, match=re.escape(message)):
        run(ITEMS, json.dumps([row]).encode(), format="xlsx", block_size=block_size)


def test_too_many_rows_are_refused_before_the_input_ends(tmp_path):
    output = tmp_path / "out.xlsx"
    output.write_bytes(b"earlier")
    rows = tmp_path / "rows.json"
    rows.write_text(json.dumps([0] * 1_048_576))
    (tmp_path / "broken.json").write_text("{")
    with pytest.raises(OutputError, match="1,048,575 rows below its header"):
        split_files(make_config(*ITEMS), [rows, tmp_path / "broken.json"], output)
    assert output.read_bytes() == b"earlier"
    assert len([*tmp_path.iterdir()]) == 3


def test_only_a_sheet_over_the_threshold_uses_zip64(monkeypatch):
    def write_sheet():
        archive = zipfile.ZipFile(io.BytesIO(run(ITEMS, [[{"a": "&" * 100}] * 10], format="xlsx").data))
        return archive.getinfo("xl/worksheets/sheet1.xml").extract_version, archive.read("xl/worksheets/sheet1.xml")

    _, expected = write_sheet()
    monkeypatch.setattr(xlsx, "ZIP64_THRESHOLD_BYTES", len(expected))
    assert write_sheet() == (zipfile.DEFAULT_VERSION, expected)
    monkeypatch.setattr(xlsx, "ZIP64_THRESHOLD_BYTES", len(expected) // 2)
    assert write_sheet() == (zipfile.ZIP64_VERSION, expected)


def test_sheet_at_the_row_limit(monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_ROWS", 3)
    assert len(write_cells("1", "2", "3")[0]) == 3


@pytest.mark.parametrize("failing", [(zipfile.ZipFile, "open"), (xlsx, "build_header")])
def test_full_disk_is_named(monkeypatch, failing):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(*failing, fail)
    with pytest.raises(OutputError, match="No space left"):
        write_cells("1")


def test_memory_does_not_grow_with_the_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(spooled_table, "BLOCK_BYTES", 16_384)

    def measure_peak_memory(count):
        source = tmp_path / "in.jsonl"
        source.write_text("".join(f'["{number:0400}"]\n' for number in range(count)))
        tracemalloc.start()
        try:
            split_files(make_config(*ITEMS), [source], tmp_path / "out.xlsx", block_size=16_384)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert measure_peak_memory(5_000) + 500_000 > measure_peak_memory(15_000)


def test_standard_output_and_a_directory(tmp_path):
    config = save_config(make_config({"type": "payloads", "batch_size": 2}), tmp_path / "config.json")
    command = [sys.executable, "-c", "from splitwright.core.cli import main; main()", "run", config.file]
    piped = subprocess.run([*command, "--format", "xlsx"], input=b"[1,2,3]", capture_output=True, check=True).stdout
    assert [*load_sheet(piped).values] == [("value",), (1,), (2,), (3,)]
    split_files(config, [io.BytesIO(b"[1,2,3]")], out_dir=tmp_path / "out", format="xlsx")
    sheets = [[*load_sheet(file.read_bytes()).values] for file in sorted((tmp_path / "out").iterdir())]
    assert sheets == [[("value",), (1,), (2,)], [("value",), (3,)]]


def test_sheet_for_each_name():
    names = ["EU", '<a & "b">', "a/b", "x" * 40, "x" * 41, "'=A1'", "eu"]
    book = build_workbook({"type": "route", "by": "to"}, [{"to": name} for name in names * 2])
    assert [[*sheet.values] for sheet in book] == [[("to",), (name,), (name,)] for name in names]
    assert book.sheetnames[1] == names[1]
    assert max(map(len, book.sheetnames)) <= 31


def test_named_table_with_no_rows_has_its_header():
    book = build_workbook({"type": "tables", "lists": ["items"]}, [{"items": []}])
    assert [*book["records_items"].values] == [("_row", "_parent", "_position")]


def test_line_ends_read_back_as_they_were():
    assert [cell.value for cell in write_cells(r'"a\r\nb"', r'"\r"', r'"c\n"')[0]] == ["a\r\nb", "\r", "c\n"]


def test_long_name_keeps_its_tail_and_is_reported(tmp_path):
    long = "records_entry_resource_code_coding"
    source = io.BytesIO(b'{"k":"%b"}\n{"k":"short"}' % long.encode())
    file, report_file = tmp_path / "out.xlsx", tmp_path / "report.json"
    report = split_files(make_config({"type": "route", "by": "k"}), [source], file, report=report_file)
    sheet, other = openpyxl.load_workbook(file).sheetnames
    assert re.fullmatch(r"resource_code_coding~\w{6}", sheet)
    assert other == "short"
    assert json.loads(report_file.read_bytes())["renamed"] == {long: sheet}
    assert report.notes == [f'"{long}" is written as {sheet}.']


def test_long_integer_is_text_with_or_without_a_decimal_point():
    found, _ = write_cells("1234567890123456", "1234567890123456.0", "123456789012345.0")
    assert [cell.value for cell in found] == ["1234567890123456", "1234567890123456.0", 123456789012345]
