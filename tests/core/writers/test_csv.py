"""CSV and TSV columns and delimiters."""

import csv
import io
import json

import pytest

from splitwright.core import OutputError, parse_config, split_files
from support.command import ITEMS
from support.running import BLOCK_SIZES, run

ROWS = [{"type": "batch"}]
CONFIG = parse_config({"version": 1, "steps": [ITEMS]})


def encode_items(items):
    return "".join(json.dumps({"xs": [item]}) + "\n" for item in items)


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize("delimiter", ";|\t ")
def test_delimiter_in_the_data_stays_in_its_cell(delimiter, block_size):
    name = f"a{delimiter}b"
    data = f"{json.dumps({name: name, 'n': 1.5})}\n{json.dumps({'late': 'x,y'})}".encode()
    text = run(ROWS, data, format="csv", csv_delimiter=delimiter, csv_bom=True, block_size=block_size).data.decode()
    table = [*csv.reader(io.StringIO(text[1:], newline=""), delimiter=delimiter)]
    assert (text[0], table) == ("\ufeff", [[name, "n", "late"], [name, "1.5", ""], ["", "", "x,y"]])


@pytest.mark.parametrize("delimiter", ["", ";;", '"', ".", "e", "\n"])
def test_delimiter_that_a_cell_could_hold_unquoted_is_refused(delimiter):
    with pytest.raises(OutputError, match="delimiter"):
        run(ROWS, b"{}", format="csv", csv_delimiter=delimiter)


@pytest.mark.parametrize("options", ["-o out.tsv", "-o out.csv --csv-delimiter tab --csv-bom"])
def test_another_program_reads_tabs(shell, options):
    duckdb = pytest.importorskip("duckdb")
    shell.configure(*ROWS)
    assert shell.run(f"run config.json {options}", b'{"a":"x\\ty","b":1}\n').status == 0
    found = duckdb.execute("select a, b from read_csv(?, delim='\t')", [str(shell.directory / options.split()[1])])
    assert found.fetchall() == [("x\ty", 1)]


def test_late_columns_keep_cells_aligned(tmp_path):
    items = [{f"k{n % 70}": f'{n},"\r\n'} for n in range(200)]
    split_files(CONFIG, [io.BytesIO(encode_items(items).encode())], tmp_path / "out.csv", block_size=128)
    with (tmp_path / "out.csv").open(newline="") as file:
        assert [{name: cell for name, cell in row.items() if cell} for row in csv.DictReader(file)] == items


def test_too_many_columns_error_names_the_keyed_object(tmp_path):
    row = {"id": 1} | {f"users.u{n}": n for n in range(5000)}
    with pytest.raises(OutputError, match=r'5,000 columns.*"users" is probably a keyed object'):
        split_files(CONFIG, [io.BytesIO(encode_items([row]).encode())], tmp_path / "out.csv")
    assert [*tmp_path.iterdir()] == []
