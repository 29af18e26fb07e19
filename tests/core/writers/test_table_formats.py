"""Fixed headers in CSV, XLSX and the preview, and nulls in verbatim CSV."""

import csv
import io

import openpyxl
import pytest

from splitwright.core import split_files
from splitwright.core.editor.preview import run_preview
from support.running import BLOCK_SIZES, make_config, run

MAP = {"type": "map", "optional": True, "fields": [{"from": "a"}, {"from": "x", "to": "b"}, {"from": "c"}]}
PIPELINES = [[MAP], [MAP, {"type": "batch", "batch_size": 1}]]
INPUTS = [b"", b"{}\n", b'{"c":3}\n{"a":1}\n']


def read_header(file):
    if file.suffix == ".xlsx":
        return [*next(openpyxl.load_workbook(io.BytesIO(file.read_bytes())).active.values)]
    return next(csv.reader(file.read_text().splitlines()))


@pytest.mark.parametrize("data", INPUTS)
@pytest.mark.parametrize("steps", PIPELINES)
@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_a_map_fixes_the_header_of_every_file(tmp_path, extension, steps, data):
    split_files(make_config(*steps), [io.BytesIO(data)], tmp_path / f"out.{extension}")
    split_files(make_config(*steps), [io.BytesIO(data)], out_dir=tmp_path / "parts", format=extension)
    part_count = data.count(b"\n") if make_config(*steps).outputs_batches else 1
    assert [*map(read_header, tmp_path.rglob(f"*.{extension}"))] == [["a", "b", "c"]] * (1 + part_count)


@pytest.mark.parametrize("data", INPUTS)
@pytest.mark.parametrize("steps", PIPELINES)
def test_a_map_fixes_the_columns_of_the_preview(steps, data):
    assert [column.name for column in run_preview(make_config(*steps), data).columns] == ["a", "b", "c"]


def test_a_map_fixes_the_header_on_standard_output(capsysbinary):
    split_files(make_config(MAP), [io.BytesIO()], format="csv")
    assert capsysbinary.readouterr().out == b"a,b,c\r\n"


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(("verbatim", "null"), [(True, b""), (False, b'""')])
def test_a_lone_null_is_an_empty_line_only_for_a_database(verbatim, null, block_size):
    data = b'[{}]\n[{"a":null},{"a":""},{"a":"x"}]\n[{"a":null}]\n'
    result = run([{"type": "payloads"}], data, format="csv", csv_verbatim=verbatim, block_size=block_size)
    assert result.data.split(b"\r\n") == [b"a", null, null, b'""', b'"x"', null, b""]
