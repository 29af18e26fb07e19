"""Runs on a real Dask scheduler with two worker processes, on loopback."""

import csv
import gzip
import json
import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from splitwright.core import ConfigError, InputError, OutputError, SplitwrightError, split_files
from splitwright.core.cluster import split_on_cluster
from splitwright.core.writers import FORMATS
from support.command import Shell
from support.parquet import MIXED_RECORDS, assert_dataset_has_mixed_rows
from support.running import make_config

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
ROWS = make_config({"type": "rows", "path": "items"})
TABLES = make_config({"type": "tables", "name": "orders", "lists": ["items", "refunds"], "copy_down": ["id"]})
FIXED_TABLES = make_config(
    TABLES.to_dict()["steps"][0]
    | {
        "fields": {
            "orders": [{"from": "shop"}, {"from": "id", "type": "text"}, {"from": "day", "type": "date"}],
            "orders_items": [{"from": "absent", "type": "integer"}, {"from": "price"}, {"from": "orders_id"}],
            "orders_refunds": [{"from": "amount", "type": "number"}],
        }
    }
)
ROUTE = make_config({"type": "route", "by": "shop"})
# With no dashboard, the scheduler still serves HTTP at dashboard_address.
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        dask.config.set(temporary_directory=str(tmp_path_factory.mktemp("dask"))),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **LOOPBACK) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    """Relative names, which mean nothing in a worker's own working directory."""
    monkeypatch.chdir(tmp_path)
    contents = {
        "no items.jsonl": b'{"id":1}\n{"id":2}\n',
        "bad lines.jsonl": b'{"id":3,"items":[{"p":19.90},{"p":"=A1"}]}\nnot JSON\n{"id":4,"items":7}\n',
        "list.json.gz": gzip.compress(b'[{"id":9007199254740993,"items":[{"late":1E3}]}]'),
        "empty.jsonl": b"",
        "many.jsonl": b"".join(b'{"id":%d,"items":[{"p":1},{"p":2}]}\n' % number for number in range(20_000)),
    }
    for name, content in contents.items():
        Path(name).write_bytes(content)
    return [*contents]


@pytest.fixture
def orders(tmp_path, monkeypatch):
    """The first file repeats its records. The second has other columns and types, and the third has no items."""
    monkeypatch.chdir(tmp_path)
    contents = {
        "large.jsonl": '{"id":1,"shop":"north","ref":null,"items":[{"price":2},{"price":3}],"refunds":[]}\n' * 600,
        "other.jsonl": '{"id":9007199254740993,"shop":"../a","ref":{"no":"=1"},'
        '"items":[{"price":0.30000000000000005}]}\n'
        'not JSON\n{"id":2,"shop":"north","late":true,"day":"2026-05-04"}\n{"id":3,"shop":".attempts"}\n',
        "last.jsonl": '{"id":4}\n',
    }
    for name, content in contents.items():
        Path(name).write_text(content)
    return [*contents]


def read_table(path):
    """Return a file's schema, if its format has one, and its rows."""
    match path.suffix:
        case ".jsonl":
            return None, path.read_bytes().splitlines()
        case ".json":
            return None, json.loads(path.read_bytes())
        case ".parquet":
            table = pytest.importorskip("pyarrow.parquet").read_table(path)
            return table.schema, table.to_pylist()
        case ".sqlite":
            with closing(sqlite3.connect(path)) as database:
                (name,) = database.execute("SELECT name FROM sqlite_schema").fetchone()
                schema = database.execute("SELECT name, type FROM pragma_table_info(?)", [name]).fetchall()
                return schema, database.execute(f'SELECT * FROM "{name}"').fetchall()
        case ".xlsx":
            header, *rows = pytest.importorskip("openpyxl").load_workbook(path).active.values
        case _:
            header, *rows = csv.reader(path.read_text().splitlines(), delimiter="," if path.suffix == ".csv" else "\t")
    return header, rows


def assert_parts_match(directory, local_file):
    expected_schema, expected_rows = read_table(local_file)
    schemas, rows = zip(*map(read_table, sorted(directory.iterdir())), strict=True)
    assert schemas == (expected_schema,) * len(schemas)
    assert [row for part in rows for row in part] == expected_rows


def list_names(directory):
    return sorted(file.name for file in Path(directory).iterdir())


def read_parts(directory):
    return [part.read_bytes() for part in sorted(Path(directory).iterdir())]


def assert_same_as_local(config, inputs, report, part_count=None):
    assert report == split_files(config, inputs, "local.jsonl", report="local.json")
    assert list_names("out") == [f"part-{number:06}.jsonl" for number in range(1, (part_count or len(inputs)) + 1)]
    assert b"".join(read_parts("out")) == Path("local.jsonl").read_bytes()
    assert Path("out.rejects.jsonl").read_bytes() == Path("local.jsonl.rejects.jsonl").read_bytes()
    assert Path("report.json").read_bytes() == Path("local.json").read_bytes()


WORKER = """
import asyncio, sys
import distributed, distributed.versions as versions
{change}
async def work():
    async with distributed.Worker(
        sys.argv[1], nthreads=1, host="127.0.0.1", dashboard=False, dashboard_address="127.0.0.1:0",
        local_directory=sys.argv[2],
    ) as worker:
        await worker.finished()
asyncio.run(work())
"""
OTHER_PYTHON = "info = versions.get_system_info(); versions.get_system_info = lambda: info | {'python': '3.9.1'}"
OTHER_VERSION = "versions.get_package_info = lambda names: {'splitwright': '0.0.1'}"


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("steps", "warnings"),
    [
        ([{"type": "rows", "path": "items"}], 0),
        ([{"type": "messages", "path": "items"}, {"type": "map", "fields": [{"from": "item"}, {"from": "id"}]}], 1),
        ([{"type": "payloads", "path": "items", "batch_size": 2, "parent_fields": ["id"]}], 0),
    ],
)
def test_same_as_a_local_run(client, inputs, steps, warnings):
    config = make_config(*steps)
    report = split_on_cluster(config, inputs, "out", address=client, report="report.json")
    assert (report.skipped, len(report.warnings)) == (2, warnings)
    assert_same_as_local(config, inputs, report)


def test_lookup_runs_on_the_workers(client, inputs):
    Path("basket.jsonl").write_text('{"sku":"a","names":{"a":"Apple"}}\n')
    config = make_config({"type": "lookup", "key": "sku", "source": "names", "to": "name"})
    split_on_cluster(config, ["basket.jsonl"], "out", address=client)
    assert read_parts("out") == [b'{"sku":"a","names":{"a":"Apple"},"name":"Apple"}\n']


def test_schema_file_reaches_the_workers(client, inputs):
    Path("schema.json").write_text('{"required": ["items"]}')
    config = make_config({"type": "rows", "path": "items"}, schema="schema.json", validate=True)
    report = split_on_cluster(config, inputs[:3], "out", address=client, report="report.json")
    assert report.skipped == 4
    assert_same_as_local(config, inputs[:3], report)


@pytest.mark.parametrize("output_format", FORMATS)
def test_parts_have_the_schema_and_rows_of_a_local_run(client, inputs, output_format):
    report = split_on_cluster(ROWS, inputs[:4], "out", address=client, format=output_format)
    report.warnings = [warning.removeprefix("part-000003.xlsx: ") for warning in report.warnings]
    assert report == split_files(ROWS, inputs[:4], f"local.{output_format}")
    assert len(list_names("out")) == 4
    assert_parts_match(Path("out"), Path(f"local.{output_format}"))


@pytest.mark.parametrize("output_format", FORMATS)
@pytest.mark.parametrize("config", [TABLES, FIXED_TABLES, ROUTE], ids=["tables", "fields", "route"])
def test_named_outputs_have_a_directory_each(client, orders, config, output_format):
    report = split_on_cluster(config, orders, "out", address=client, format=output_format, partition_size=20_000)
    local_report = split_files(config, orders, out_dir="local", format=output_format)
    assert (report.outputs, report.skipped) == (local_report.outputs, 1)
    assert report.renamed == {name: Path(file).stem for name, file in local_report.renamed.items()}
    assert list_names("out") == sorted(file.stem for file in Path("local").iterdir())
    for file in Path("local").iterdir():
        assert_parts_match(Path("out", file.stem), file)
    assert Path("out.rejects.jsonl").read_bytes() == Path("local.rejects.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("file_name", "content", "options"),
    [
        ("in.csv", "id;items\n" + '1;"é\n2"\n' * 300, {"encoding": "cp1252"}),
        ("in.xml", "<orders>\n" + "<order><items>é</items></order>\n" * 300 + "</orders>", {}),
        ("in.log", "é\n" * 300, {"format": "text", "encoding": "cp1252"}),
    ],
    ids=["csv", "xml", "text"],
)
def test_other_input_formats_are_read_whole(client, inputs, file_name, content, options):
    Path("content").write_text(content, encoding=options.get("encoding", "utf-8"))
    Path(file_name).symlink_to("content")
    step = (
        {"type": "rows", "path": "orders.order[].items"}
        if file_name == "in.xml"
        else {"type": "remove", "path": "absent", "optional": True}
    )
    config = make_config(step, input=options)
    report = split_on_cluster(config, [file_name], "out", address=client, report="report.json", partition_size=100)
    assert report.outputs == 300
    assert report == split_files(config, [file_name], "local.jsonl")
    assert read_parts("out") == [Path("local.jsonl").read_bytes()]


def test_large_file_is_divided(client, inputs):
    with Path("many.jsonl").open("ab") as file:
        file.write(b'not JSON\n{"items":[{"p":3}]}')
    config = make_config({"type": "map", "fields": [{"source": "record", "to": "n"}, {"source": "id", "to": "id"}]})
    report = split_on_cluster(
        config, inputs[-2:] * 2, "out", address=client, report="report.json", partition_size=300_000
    )
    assert_same_as_local(config, inputs[-2:] * 2, report, part_count=8)


def test_error_in_a_divided_file_names_its_line(client, inputs):
    with Path("many.jsonl").open("ab") as file:
        file.write(b'{\n"id": 1\n}\n')
    with pytest.raises(InputError, match=r"^many.jsonl, line 20,?001.*multi-line document"):
        split_on_cluster(ROWS, ["many.jsonl"], "out", address=client, partition_size=300_000)


def test_parquet_parts_share_one_schema(client, tmp_path):
    inputs = [tmp_path / f"{number}.jsonl" for number in range(len(MIXED_RECORDS) + 1)]
    for file, record in zip(inputs, ["", *MIXED_RECORDS], strict=True):
        file.write_text(record)
    config = make_config({"type": "remove", "path": "absent", "optional": True})
    split_on_cluster(config, inputs, tmp_path / "out", address=client, format="parquet")
    assert len(list_names(tmp_path / "out")) == len(inputs)
    assert_dataset_has_mixed_rows(tmp_path / "out")


def test_group_ids_differ_between_files(client, inputs):
    split_on_cluster(
        make_config({"type": "messages", "path": "items", "parts": True}), inputs[:1] * 4, "out", address=client
    )
    assert len({json.loads(line)["_parts"]["id"] for part in read_parts("out") for line in part.splitlines()}) == 8


def test_command_line(client, tmp_path):
    with Shell(tmp_path) as shell:
        shell.write("bad.jsonl", '{"xs":[4]}\n{"xs":5}\n')
        result = shell.run(f"run config.json in.jsonl bad.jsonl --out-dir out --dask {client.scheduler.address}")
    assert (result.status, "into 4 payloads, 1 skipped" in result.err) == (1, True)
    assert read_parts(shell.directory / "out") == [b"1\n2\n3\n", b"4\n"]


@pytest.mark.parametrize("directory_exists", [False, True])
def test_broken_file_leaves_nothing(client, inputs, directory_exists):
    Path("broken.json").write_text('{\n"items": [1,')
    Path("out.rejects.jsonl").write_text("earlier")
    if directory_exists:
        Path("out").mkdir()
    before = sorted(Path().rglob("*"))
    with pytest.raises(InputError, match=r"^broken.json, line 2"):
        split_on_cluster(ROWS, [inputs[1], "broken.json", *inputs * 3], "out", address=client, report="report.json")
    assert sorted(Path().rglob("*")) == before
    assert Path("out.rejects.jsonl").read_text() == "earlier"


def test_refusals_come_before_any_connection(inputs):
    def assert_refused(error, message, config=ROWS, files=inputs, out_dir="out", **options):
        with pytest.raises(error, match=message):
            split_on_cluster(config, files, out_dir, address=object(), **options)

    for step in ({"type": "join"}, {"type": "batch"}, {"type": "group", "by": ["id"]}):
        config = make_config({"type": "remove", "path": "a"}, step)
        assert_refused(ConfigError, f"Step 2, type: {step['type']} needs", config)
    assert_refused(InputError, "absent.json: no such file", files=["absent.json"])
    assert_refused(InputError, "only files", files=[os.devnull])
    assert_refused(OutputError, "is not empty", out_dir=".")
    assert_refused(OutputError, "--rejects .* would overwrite", rejects=inputs[0])
    assert_refused(OutputError, "--report .* would overwrite", report=inputs[0])
    assert list_names(".") == sorted(inputs)


def test_unreachable_scheduler(inputs):
    with socket.socket() as unlistening_socket, dask.config.set({"distributed.comm.timeouts.connect": "100ms"}):
        unlistening_socket.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unlistening_socket.getsockname()[1]}"
        with pytest.raises(SplitwrightError, match=f"Cannot reach a Dask scheduler at {address}"):
            split_on_cluster(ROWS, inputs, "out", address=address)
    assert list_names(".") == sorted(inputs)


def test_malformed_address_ends_the_program_cleanly(tmp_path):
    with Shell(tmp_path) as shell:
        result = shell.run("run config.json in.jsonl --out-dir out --dask tcp://127.0.0.1:port")
    assert (result.status, result.err.startswith("Error: Cannot reach a Dask scheduler")) == (2, True)


def test_map_fixes_the_header_of_a_part_and_rejects_are_as_private_as_the_directory(client, inputs):
    Path("broken.jsonl").write_text("1\n")
    Path("out").mkdir(0o700)
    config = make_config({"type": "map", "fields": [{"from": "a"}, {"from": "b"}]})
    split_on_cluster(config, ["broken.jsonl"], "out", address=client, format="csv")
    assert Path("out/part-000001.csv").read_bytes() == b"a,b\r\n"
    assert os.name != "posix" or Path("out.rejects.jsonl").stat().st_mode & 0o777 == 0o600


def test_missing_extra(inputs, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SplitwrightError, match="needs the dask extra"):
        split_on_cluster(ROWS, inputs, "out", address="tcp://127.0.0.1:0")


def test_worker_killed_midway(client, inputs, tmp_path):
    def die_once_after_writing(marker):
        from splitwright.core.writers.base import JsonLinesWriter

        write = JsonLinesWriter.write

        def write_and_die(writer, chunk):
            write(writer, chunk)
            if len(chunk.data) > 100_000 and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), 9)

        JsonLinesWriter.write = write_and_die

    client.run(die_once_after_writing, tmp_path / "died")
    report = split_on_cluster(ROWS, inputs, "out", address=client, report="report.json")
    assert (tmp_path / "died").exists()
    assert_same_as_local(ROWS, inputs, report)


@pytest.mark.sweep
@pytest.mark.parametrize("function_name", ["append_chunk", "read_chunks"], ids=["splitting", "converting"])
def test_tables_join_in_duckdb_after_a_worker_is_killed(client, orders, tmp_path, function_name):
    def die_on_second_call(marker):
        from splitwright.core.cluster import tasks

        function, calls = getattr(tasks, function_name), []

        def call_and_die(*arguments):
            calls.append(None)
            if len(calls) == 2 and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), 9)
            return function(*arguments)

        setattr(tasks, function_name, call_and_die)

    client.wait_for_workers(2, timeout=60)
    client.run(die_on_second_call, tmp_path / "died")
    split_on_cluster(TABLES, orders, "out", address=client, format="parquet", partition_size=20_000)
    assert (tmp_path / "died").exists()
    assert list_names("out/orders") == [f"part-{number:06}.parquet" for number in range(1, 6)]
    with pytest.importorskip("duckdb").connect() as database:
        assert database.sql(
            "SELECT count(*), count(DISTINCT item._row), count(DISTINCT parent._row), max(price)::TEXT"
            " FROM 'out/orders_items/*.parquet' item JOIN 'out/orders/*.parquet' parent ON item._parent = parent._row"
        ).fetchall() == [(1201, 1201, 601, "3.00000000000000000")]


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("change", "joins_late", "message"),
    [
        ("sys.modules['splitwright'] = None", False, "cannot load Splitwright"),
        ("sys.modules['splitwright'] = None", True, "cannot load Splitwright"),
        (OTHER_PYTHON, False, "has Python 3.9, but this run has 3.1"),
        (OTHER_VERSION, True, "has Splitwright 0.0.1, but this run has"),
    ],
)
@pytest.mark.filterwarnings("ignore::distributed.versions.VersionMismatchWarning")
def test_incompatible_worker_is_named(inputs, tmp_path_factory, change, joins_late, message):
    with (
        distributed.LocalCluster(n_workers=0, silence_logs=50, **LOOPBACK) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        code, directory = WORKER.format(change=change), tmp_path_factory.mktemp("worker")
        with subprocess.Popen([sys.executable, "-c", code, cluster.scheduler_address, directory]) as worker:
            try:
                if not joins_late:
                    client.wait_for_workers(1, timeout=60)
                with pytest.raises(SplitwrightError, match=f"The Dask worker tcp://127.0.0.1:[0-9]+ {message}"):
                    split_on_cluster(ROWS, inputs, "out", address=client)
            finally:
                worker.kill()
    assert list_names(".") == sorted(inputs)


def test_cluster_that_grows_on_demand(inputs, tmp_path_factory):
    directory = str(tmp_path_factory.mktemp("worker"))
    options = {"processes": False, "protocol": "tcp://", "local_directory": directory, **LOOPBACK}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, silence_logs=50, **options) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        assert split_on_cluster(ROWS, inputs[:3], "out", address=cluster.scheduler_address).skipped == 2
