"""Named outputs on the command line."""

import json

from support.command import LINUX_ONLY

ROUTE = {"type": "route", "by": "k"}


@LINUX_ONLY
def test_far_more_values_than_open_files(shell):
    shell.configure(ROUTE)
    shell.write("in.jsonl", "".join(f'{{"k":{n % 1000},"n":{n}}}\n' for n in range(2000)))
    setup = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))"
    assert shell.run("run config.json in.jsonl --out-dir out --format csv --report r.json", setup=setup).status == 0
    assert len([*(shell.directory / "out").iterdir()]) == len(json.loads(shell.read("r.json"))["named"]) == 1000
    assert shell.read("out/7.csv") == "k,n\r\n7,7\r\n7,1007\r\n"


def test_columns_are_listed_by_table(shell):
    shell.configure({"type": "tables"})
    columns = ["records\t_row", *(f"records_xs\t{name}" for name in ("_row", "_parent", "_position", "value"))]
    assert shell.run("columns config.json in.jsonl").out.splitlines() == columns


def test_each_route_has_its_own_columns(shell):
    shell.configure(ROUTE)
    result = shell.run("columns config.json -", b'{"k":"a"}\n{"k":"b","y":1}\n{"k":"a","x":1}\n')
    assert result.out.splitlines() == ["a\tk", "a\tx", "b\tk", "b\ty"]


def test_check_counts_each_table(shell):
    shell.configure({"type": "tables"})
    assert shell.run("check config.json in.jsonl").out.splitlines()[1:] == ["records: 2", "records_xs: 3"]
