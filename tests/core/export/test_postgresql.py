"""The exported tables load a run's CSV on a real PostgreSQL server. The manual's daily load runs here too."""

import json
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from splitwright.core import SplitwrightError, split_files
from splitwright.core.export import export_schema
from support.exact import as_lines, from_lines, loads
from support.postgresql import Database, start_server
from support.running import make_config

DOCS = Path(__file__).parents[3] / "docs"
IDENTITY = {"type": "remove", "path": "absent", "optional": True}


@pytest.fixture(scope="module")
def server_environment():
    with start_server() as environment:
        yield environment


@pytest.fixture
def database(server_environment):
    return Database(server_environment)


@pytest.fixture
def load(database, tmp_path):
    """Create the tables for a config and its input, and load them with the export's own commands."""

    def load_tables(steps, data, sample=None, **keys):
        config, file = make_config(*steps, **keys), tmp_path / "input.jsonl"
        file.write_bytes(data if isinstance(data, bytes) else as_lines(data))
        target = (
            {"output": tmp_path / "out/records.csv"} if config.named_outputs is None else {"out_dir": tmp_path / "out"}
        )
        (tmp_path / "out").mkdir()
        assert split_files(config, [file], format="csv", csv_verbatim=True, **target).skipped == 0
        exported = export_schema(config, "postgresql", [as_lines(sample) if sample else file])
        database.execute(re.sub(r"(?m)^-- ", "", exported.text), tmp_path / "out")
        return exported

    return load_tables


def read_rows(database, table='"records"'):
    return from_lines(database.execute(f"SELECT row_to_json(t) FROM {table} AS t ORDER BY ctid").encode())


def read_types(database):
    query = "SELECT attname, atttypid::regtype FROM pg_attribute WHERE attrelid = 'records'::regclass AND attnum > 0"
    return dict(line.split("|") for line in database.execute(query).splitlines())


@pytest.fixture
def load_day(database, tmp_path):
    """Create the example's tables, and return a function that runs the manual's daily script on some orders."""
    directory = shutil.copytree(DOCS / "example", tmp_path / "example")
    create_script, load_script = re.findall(r"(?ms)^```sh\n(.*?)^```", (DOCS / "contracts.md").read_text("utf-8"))
    environment = database.environment | {"PATH": f"{sysconfig.get_path('scripts')}:{database.environment['PATH']}"}

    def run_script(script, *arguments):
        return subprocess.run(
            ["sh", "-c", script, "-", *arguments], cwd=directory, env=environment, capture_output=True
        )

    def load_orders(orders):
        (directory / "a day.jsonl").write_bytes(as_lines(orders))
        return run_script(load_script, "a day.jsonl")

    assert run_script(create_script).returncode == 0
    return load_orders


def test_two_days_load_into_the_same_tables_with_the_manuals_scripts(database, load_day):
    first_day = from_lines((DOCS / "example/orders.jsonl").read_bytes())
    tags = 'é\n\\.\n\\.\r\n\\."x"\n\\.'
    second_day = [
        {"line_items": [{"price": "7.50", "sku": "=C-3", "gift": True}], "id": "1003", "coupon": "new"},
        {"id": 1004, "tags": tags, "line_items": []},
    ]
    assert [load_day(orders).returncode for orders in (first_day, second_day)] == [0, 0]
    assert b"duplicate key" in load_day(first_day).stderr
    query = "SELECT id, sku, price FROM orders LEFT JOIN lines ON _parent = orders._row ORDER BY id, _position"
    expected = ["1001|A-1|19.90", "1001|B-7|5", "1002|A-1|19.90", "1003|=C-3|7.50", "1004||"]
    assert database.execute(query).splitlines() == expected
    assert read_rows(database, "orders")[-1]["tags"] == tags
    with pytest.raises(RuntimeError, match="foreign key"):
        database.execute("DELETE FROM orders")


def test_the_daily_script_loads_nothing_if_data_would_be_lost(database, load_day):
    order = {"id": 1, "tags": "", "line_items": []}
    for orders, error in [
        ([order | {"tags": "a\0"}] * 2, b"invalid byte sequence"),
        ([order, order | {"id": None}], b"1 skipped"),
        ([{"id": 1, "tags": "", "items": [{"sku": "A-1"}]}], b"line_items wasn't in any"),
    ]:
        result = load_day(orders)
        assert (result.returncode > 0, error in result.stderr) == (True, True)
    assert read_rows(database, "orders") == []


def test_a_route_with_open_columns_advises_a_map_before_it(load):
    assert "Add a map step before the route" in load([{"type": "route", "by": "a"}], [{"a": "x"}]).notes[-1]


def test_values_load_unchanged(database, load):
    data = rb"""
        {"id":9223372036854775807,"big":9223372036854775808,"exact":0.100000000000000000000000000010,"flag":true,"text":"","nested":{"a":[1,"\"",null]},"empty":null}
        {"id":-1,"big":1,"exact":19.90,"flag":null,"text":null,"nested":[],"empty":null}
        {"id":0,"big":2,"exact":5,"flag":false,"text":"=1+1, \"\u00e9\"\r\n\\N","nested":null,"empty":null}
    """.strip()
    load([IDENTITY], data)
    assert read_rows(database) == from_lines(data)
    assert [*read_types(database).values()] == ["bigint", "numeric", "numeric", "boolean", "text", "jsonb", "text"]


def test_values_outside_a_types_range_get_a_wider_type(database, load):
    load([IDENTITY], rb'{"a":1e-99999,"b":[1E+999999],"c":["\u0000"],"d":1,"e":["\\u0000"],"f":1e400}' + b'\n{"d":[]}')
    assert read_types(database) == {"a": "text", "b": "json", "c": "json", "d": "text", "e": "jsonb", "f": "numeric"}


def test_a_single_column_keeps_null_apart_from_the_empty_string(database, load):
    load([IDENTITY], records := [{"a": None}, {"a": ""}, {"a": "\\."}])
    assert read_rows(database) == records


def test_a_line_that_psql_reads_as_the_end_of_the_data_loads(database, load):
    load([IDENTITY], records := [{"\\.": "a\n\\.\nb"}, {"\\.": '\r\n\\.\r\n\\."é"\n\\.'}])
    assert read_rows(database) == records


TIMES = {"type": "map", "fields": [{"from": "a", "type": "timestamp"}]}


@pytest.mark.parametrize(
    ("step", "sample_value", "value", "error"),
    [
        (IDENTITY, "x", "a\0b", "invalid byte sequence"),
        (IDENTITY, 1, "007", "check constraint"),
        (IDENTITY, 1.5, "01.5", "check constraint"),
        (IDENTITY, True, "y", "check constraint"),
        (IDENTITY, [1], "7", "check constraint"),
        (TIMES, "2026-01-02T03:04:05Z", "2026-01-02T03:04:05.1234567Z", "check constraint"),
        (TIMES, "2026-01-02T03:04:05Z", "2026-01-02T03:04:05", "check constraint"),
        (TIMES, "2026-01-02T03:04:05", "2026-01-02T03:04:05+02:00", "check constraint"),
    ],
)
def test_a_later_file_is_refused_if_a_value_would_change(database, load, step, sample_value, value, error):
    with pytest.raises(RuntimeError, match=error):
        load([step], [{"a": sample_value}, {"a": value}, {"a": value}], sample=[{"a": sample_value}])
    assert read_rows(database) == []


@pytest.mark.parametrize(
    ("time", "expected_type"),
    [("2026-01-02T03:04:05.123456001Z", "text"), ("2026-01-02t03:04:05.123456000z", "timestamp with time zone")],
)
def test_a_time_that_would_be_rounded_is_text(database, load, time, expected_type):
    load([TIMES], [{"a": time}])
    assert read_types(database) == {"a": expected_type}


def test_a_missing_file_is_an_error(database):
    text = export_schema(make_config(IDENTITY), "postgresql", [b'{"xmin":"a"}']).text
    with pytest.raises(RuntimeError, match=r"records\.csv"):
        database.execute(re.sub(r"(?m)^-- ", "", text))


def test_awkward_names_load_into_distinct_columns(database, load):
    kept_names = ["id", "ID", 'a"b', "select", "a.b c", "x'); DROP TABLE y; --", ":name", "é" * 31]
    changed_names = [
        "",
        "xmin",
        "a\n\\echo b",
        *("é" * 32 + suffix for suffix in "12"),
        *(f"{n}{'x' * 70}" for n in "12"),
    ]
    record = {name: f"value {index}" for index, name in enumerate([*kept_names, *changed_names])}
    exported = load([IDENTITY], [record], description="One */ /*/\n-- DROP TABLE two;\rDROP TABLE three;")
    [row] = read_rows(database)
    assert [*row.values()] == [*record.values()]
    assert [*row][: len(kept_names)] == kept_names
    assert "xmin is xmin_2" in exported.notes[1]


def test_awkward_table_names_keep_their_foreign_keys(database, load):
    long_key = "k" * 70
    record = {'it\'s "a"': [{"n": 1}], long_key: [{"a": [1, 2], "b": [3]}], "a\nb": [1], "UP": [1], "up": [2]}
    load([{"type": "tables", "name": "Order"}], [record])
    query = "SELECT count(*) FROM pg_constraint WHERE contype = 'f' AND connamespace = current_schema::regnamespace"
    assert database.execute(query) == "7"
    assert database.execute('SELECT value FROM "Order_up"') == "2"


def test_converted_times_are_time_columns(database, load):
    fields = [
        {"from": "at", "type": "timestamp", "unit": "ms", "required": True},
        {"from": "local", "type": "timestamp", "format": "%d.%m.%Y %H:%M"},
        {"from": "at", "to": "day", "type": "date", "unit": "ms"},
        {"from": "mixed", "type": "timestamp"},
    ]
    records = [{"at": 1500, "local": "02.01.2026 03:04", "mixed": f"2026-01-02T03:04:05{zone}"} for zone in ("Z", "")]
    load([{"type": "map", "fields": fields}, {"type": "tables"}], records)
    expected_types = ["text", "timestamp with time zone", "timestamp without time zone", "date", "text"]
    assert [*read_types(database).values()] == expected_types
    row = database.execute("SELECT at, local, day FROM records LIMIT 1")
    assert row == "1970-01-01 00:00:01.5+00|2026-01-02 03:04:00|1970-01-01"


def test_lookup_and_group_keep_the_declared_types(database, load):
    steps = [
        {"type": "map", "fields": [{"from": "order", "type": "number"}, {"from": "names"}]},
        {"type": "group", "by": ["order"], "into": "lines"},
        {"type": "lookup", "key": "order", "source": "lines", "value": "names", "to": "name"},
    ]
    exported = load(steps, b'{"order":0,"names":"a"}\n{"order":0,"names":"b"}')
    assert read_rows(database) == [loads('{"order":0,"lines":[{"names":"a"},{"names":"b"}],"name":"a"}')]
    assert read_types(database) == {"order": "numeric", "lines": "jsonb", "name": "text"}
    assert exported.notes[1:] == []


def test_each_route_gets_a_table(database, load):
    load([{"type": "route", "by": "to"}], [{"to": name, "n": 1} for name in ("a/b", "staging", "it's $(c) `d`; e")])
    assert [len(read_rows(database, table)) for table in ("staging", '"it\'s $(c) `d`; e"')] == [1, 1]
    assert read_rows(database, '"a/b"') == [loads('{"to":"a/b","n":1}')]


def test_an_empty_child_table_loads(database, load):
    load([{"type": "tables", "lists": ["lines"], "copy_down": ["id"]}], [{"id": 1, "lines": []}])
    assert read_rows(database, "records_lines") == []


def test_fixed_columns_need_no_sample():
    fields = [{"from": "a", "type": "number"}, {"from": "b", "required": True}, {"to": "c", "value": {"d": 1}}]
    text = export_schema(make_config({"type": "map", "fields": fields}), "postgresql", []).text
    assert '(\n    "a" numeric,\n    "b" text NOT NULL,\n    "c" jsonb NOT NULL\n);' in text


def test_a_default_counts_towards_the_type():
    config = make_config({"type": "map", "fields": [{"from": "a", "default": "none"}]})
    assert '"a" text NOT NULL' in export_schema(config, "postgresql", [b'{"a":1}']).text


@pytest.mark.parametrize(
    ("sample", "phrase"),
    [
        ([], "needs a sample"),
        ([rb'{"a":"\u0000"}'], "text cannot hold"),
        ([rb'{"\u0000":1}'], "column name"),
        ([b""], "gives none"),
        ([json.dumps(dict.fromkeys(range(1601), 1)).encode()], "1,600"),
    ],
)
def test_tables_that_would_not_load_are_refused(sample, phrase):
    with pytest.raises(SplitwrightError, match=phrase):
        export_schema(make_config(IDENTITY), "postgresql", sample)
