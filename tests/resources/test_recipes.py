"""The bundled recipes, on inputs other than their samples."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import openpyxl
import pytest

from splitwright.core import load_config, split_bytes, split_values

MEBIBYTE = 1 << 20
ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")


def run(name, *records):
    return split_values(load_config(files("splitwright.resources") / "examples/recipes" / f"{name}.json"), records)


@pytest.mark.parametrize(("length", "counts"), [(10, [10, 10, 3]), (300_000, [3] * 7 + [2])])
def test_sqs_batches_are_within_the_limits(length, counts):
    items = [{"n": number, "text": "é" * (length // 2)} for number in range(23)]
    batches = [request["Entries"] for request in run("sqs-batches", {"items": items})]
    assert [*map(len, batches)] == counts
    assert all(sum(len(entry["MessageBody"].encode()) for entry in batch) <= MEBIBYTE for batch in batches)
    entries = [entry for batch in batches for entry in batch]
    assert [json.loads(entry["MessageBody"]) for entry in entries] == items
    assert len({entry["Id"] for entry in entries}) == len(items)


def test_sqs_sends_an_array_item_as_one_body():
    (request,) = run("sqs-batches", {"items": [[1, 2], [], [[{"a": 3}]], "text", 5]})
    assert [entry["MessageBody"] for entry in request["Entries"]] == ["[1,2]", "[]", '[[{"a":3}]]', "text", "5"]


def test_what_sqs_would_refuse_is_rejected():
    split = run("sqs-batches", {"items": [{"text": "x" * MEBIBYTE}, None]})
    assert list(split) == []
    assert sorted(reject.cause for reject in split.rejects) == ["Source data", "Too large"]


@pytest.mark.parametrize(
    ("name", "record"),
    [
        ("har", {"log": {"entries": [{"response": {"status": 200}}]}}),
        ("elasticsearch", {"hits": {"hits": []}}),
        ("columns", {"columns": [{"name": "city"}], "rows": []}),
        ("prometheus", {"data": {"result": []}}),
        ("catalogue", {"events": {}}),
        ("sqs-batches", {"items": []}),
    ],
)
def test_an_input_without_items_is_not_an_error(name, record):
    split = run(name, record)
    assert (list(split), split.report.exit_status) == ([], 0)


TABLES = {"orders": 2, "orders_lines": 3, "orders_lines_taxes": 2}
QUERY = re.search(r"```sql\n(.*?)```", MANUAL, re.DOTALL)[1]
HIGHEST_RATES = [(1001, 0.23), (1002, None)]


@pytest.fixture
def run_manual_command(tmp_path, monkeypatch):
    """Runs the manual's command that ends in these words, after checking that the manual shows its config."""
    monkeypatch.chdir(shutil.copytree(ROOT / "resources/examples/recipes", tmp_path / "recipes"))

    def run_command(ending):
        words = re.search(rf"`splitwright (run [^`]* {re.escape(ending)})`", MANUAL)[1].split()
        shown = re.findall(r"```(?:json|recipe)\n(.*?)\n(?:```|\n)", MANUAL, re.DOTALL)
        assert json.loads(Path(words[1]).read_bytes())["steps"] in map(json.loads, shown)
        subprocess.run([sys.executable, "-c", "from splitwright.core.cli import main; main()", *words], check=True)

    return run_command


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_directory_of_tables_joins(run_manual_command, ending):
    duckdb = pytest.importorskip("duckdb")
    run_manual_command(f"--format {ending}")
    assert {file.name for file in Path("shop").iterdir()} == {f"{table}.{ending}" for table in TABLES}
    with duckdb.connect() as database:
        for table in TABLES:
            database.execute(f"CREATE TABLE {table} AS FROM 'shop/{table}.{ending}'")
        assert database.execute(QUERY).fetchall() == HIGHEST_RATES


def test_a_database_of_tables_joins(run_manual_command):
    run_manual_command("shop.sqlite")
    with closing(sqlite3.connect("shop.sqlite")) as database:
        assert database.execute(QUERY).fetchall() == HIGHEST_RATES


def test_a_workbook_has_a_sheet_for_each_table(run_manual_command):
    run_manual_command("shop.xlsx")
    assert {sheet.title: sheet.max_row - 1 for sheet in openpyxl.load_workbook("shop.xlsx")} == TABLES


def test_a_file_per_country(run_manual_command):
    run_manual_command("countries")
    ids = {file.name: json.loads(file.read_bytes())["id"] for file in Path("countries").iterdir()}
    assert ids == {"PT.jsonl": 1001, "FR.jsonl": 1002}


def test_a_parquet_file_per_shop_and_day(run_manual_command):
    parquet = pytest.importorskip("pyarrow.parquet")
    run_manual_command("events --format parquet")
    times = {file.stem: [*map(str, parquet.read_table(file)["at"].to_pylist())] for file in Path("events").iterdir()}
    assert times == {
        "north_2026-05-04": ["2026-05-04 08:00:00.250000+00:00", "2026-05-04 10:00:00.500000+00:00"],
        "north_2026-05-05": ["2026-05-05 08:00:00+00:00"],
        "south_2026-05-04": ["2026-05-04 09:00:00+00:00"],
    }


def test_each_bulk_request_has_whole_pairs_within_the_limit(run_manual_command):
    products = [{"sku": f"S{number}", "name": "é" * (number % 17)} for number in range(60)]
    Path("samples/products.json").write_text(json.dumps({"products": products}, ensure_ascii=False), "utf-8")
    run_manual_command("requests --format jsonl")
    bodies = [file.read_bytes() for file in sorted(Path("requests").iterdir())]
    assert all(len(body) <= 150 and body.count(b"\n") % 2 == 0 and body.endswith(b"\n") for body in bodies)
    expected = [line for product in products for line in ({"index": {"_id": product["sku"]}}, product)]
    assert [*map(json.loads, b"".join(bodies).splitlines())] == expected


@pytest.mark.parametrize("name", ["statement", "statement-tables"])
def test_a_statement_with_one_entry_has_the_same_columns(name):
    config = load_config(ROOT / f"resources/examples/recipes/{name}.json")
    text = (config.directory / config.sample).read_text(encoding="utf-8")
    one_entry = text[: text.index("<Stmt>")] + text[text.rindex("<Stmt>") :]

    def read_columns(document):
        outputs = (output if isinstance(output, tuple) else ("", output) for output in split_bytes(config, document))
        return {(table, *json.loads(row)) for table, row in outputs}

    assert read_columns(one_entry) == read_columns(text) != set()


def test_a_statement_gives_related_tables(run_manual_command):
    run_manual_command("statement.sqlite")
    with closing(sqlite3.connect("statement.sqlite")) as database:
        query = "SELECT Id, count(*) FROM Stmt JOIN Stmt_Ntry ON Stmt_Ntry._parent = Stmt._row GROUP BY Id"
        assert database.execute(query).fetchall() == [("S-101", 2), ("S-102", 1)]
