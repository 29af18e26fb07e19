"""The inputs, outputs and messages of `splitwright run`."""

import csv
import gzip
import json
import select

import pytest

from support.command import ITEMS, LINUX_ONLY, TIMEOUT_SECONDS

MIXED = '{"xs":[1]}\n\n{"xs":2.50}\nnot json\n{"xs":[]}\n'


def test_standard_input_to_standard_output(shell):
    assert shell.run("run config.json", b'{"xs":[1.50,"\\u00e9"]}') == (
        0,
        '1.50\n"\\u00e9"\n',
        "Split 1 payload into 2 payloads\n",
    )


def test_output_is_utf_8_in_any_locale(shell):
    result = shell.run("run config.json", '{"xs":["é"]}\n{"xs":"é"}'.encode(), env={"PYTHONIOENCODING": "ascii"})
    assert (result.out, json.loads(result.err.splitlines()[0])["data"]) == ('"é"\n', {"xs": "é"})


def test_inputs_are_read_in_order_whatever_their_names(shell):
    shell.write("zipped.txt", gzip.compress(b'{\n"xs": [0]\n}'))
    assert shell.run("run config.json zipped.txt - in.jsonl -q", b'{"xs":[9]}') == (0, "0\n9\n1\n2\n3\n", "")


@pytest.mark.parametrize(
    ("arguments", "parse", "expected"),
    [
        ("-o out.json", json.loads, [1, 2, 3]),
        ("-o out.CSV", str.splitlines, ["value", "1", "2", "3"]),
        ("-o out.txt", str, "1\n2\n3\n"),
        ("-o out.json --format jsonl", str, "1\n2\n3\n"),
    ],
)
def test_format_follows_the_extension_unless_it_is_given(shell, arguments, parse, expected):
    assert shell.run(f"run config.json in.jsonl {arguments}").status == 0
    assert parse(shell.read(arguments.split()[1])) == expected


def test_json_with_no_outputs_is_an_empty_list(shell):
    assert json.loads(shell.run("run config.json --format json").out) == []


def test_csv_on_standard_output_has_late_columns_and_counts_apostrophes(shell):
    data = b'{"xs":[{"a":"=1"}]}\n{"xs":[{"b":2}]}\n'
    result = shell.run("run config.json --format csv", data)
    assert [*csv.reader(result.out.splitlines())] == [["a", "b"], ["'=1", ""], ["", "2"]]
    assert (result.status, "1 cell" in result.err) == (0, True)
    assert "'" not in shell.run("run config.json --format csv --csv-verbatim", data).out


def test_out_dir_gets_a_numbered_file_per_output(shell):
    shell.write("in.jsonl", '{"xs":[1,2,3,4,5,6,7,8,9,10,11]}\n{"xs":0}')
    assert shell.run("run config.json in.jsonl --out-dir new/parts").status == 1
    assert [json.loads(file.read_bytes()) for file in sorted((shell.directory / "new/parts").iterdir())] == [
        *range(1, 12)
    ]
    assert json.loads(shell.read("new/parts.rejects.jsonl"))["record"] == 2


@LINUX_ONLY
def test_reject_names_a_file_whose_name_is_not_utf8(shell):
    shell.write("caf\udce9.jsonl", '{"xs":0}')
    assert shell.run("run config.json caf\udce9.jsonl -o out.jsonl").status == 1
    assert json.loads(shell.read("out.jsonl.rejects.jsonl"))["file"] == "caf\ufffd.jsonl"


def test_rejects_go_beside_the_output_and_the_report_has_the_counts(shell):
    shell.write("in.jsonl", MIXED)
    result = shell.run("run config.json in.jsonl -o out.jsonl --report report.json")
    assert (result.status, result.err.splitlines()[0]) == (1, "Split 3 payloads into 1 payload, 2 skipped")
    assert shell.read("out.jsonl") == "1\n"
    rejects = [json.loads(line, parse_float=str) for line in shell.read("out.jsonl.rejects.jsonl").splitlines()]
    assert [[*reject] for reject in rejects] == [["cause", "message", "step", "file", "record", "path", "data"]] * 2
    assert [[value for key, value in reject.items() if key != "message"] for reject in rejects] == [
        ["Source data", 1, "in.jsonl", 3, "xs", {"xs": "2.50"}],
        ["Not JSON", None, "in.jsonl", 4, None, "not json"],
    ]
    step = {"type": "payloads", "inputs": 3, "outputs": 1, "empty": 1, "skipped": 1, "filtered": 0}
    assert json.loads(shell.read("report.json")) == {
        "outputs": 1,
        "skipped": 2,
        "filtered": 0,
        "warnings": [],
        "steps": [step],
    }


def test_rejects_go_to_standard_error_or_where_they_are_sent(shell):
    assert shell.run("run config.json -q", MIXED.encode()).err.count('"cause"') == 2
    assert '"cause"' not in shell.run("run config.json --rejects bad.jsonl", MIXED.encode()).err
    assert shell.read("bad.jsonl").count('"cause"') == 2


def test_run_without_rejects_removes_an_earlier_runs(shell):
    shell.write("out.jsonl.rejects.jsonl", "earlier")
    assert shell.run("run config.json in.jsonl -o out.jsonl").status == 0
    assert [*shell.read_files()] == ["config.json", "in.jsonl", "out.jsonl"]


def test_name_in_no_record_warns_even_when_quiet(shell):
    shell.configure(ITEMS | {"path": "xz"})
    result = shell.run("run config.json in.jsonl -q")
    assert (result.status, "Did you mean xs?" in result.err) == (1, True)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("config.json in.jsonl -o in.jsonl", "--output in.jsonl would overwrite in.jsonl"),
        ("config.json in.jsonl -o full/../config.json", "config.json, which the run reads"),
        ("config.json in.jsonl -o linked.jsonl", "overwrite in.jsonl"),
        ("config.json in.jsonl --rejects in.jsonl", "overwrite in.jsonl"),
        ("config.json in.jsonl --report config.json", "config.json"),
        (
            "config.json in.jsonl -o out.jsonl --report out.jsonl",
            "--report out.jsonl would overwrite --output out.jsonl",
        ),
        ("config.json out.jsonl.rejects.jsonl -o out.jsonl", "overwrite out.jsonl.rejects.jsonl"),
        ("config.json in.jsonl --out-dir full", "--out-dir full is not empty"),
        ("config.json in.jsonl --out-dir new -o out.jsonl", "not both"),
        ("config.json in.jsonl -o full", "--output full is a directory"),
        ("config.json in.jsonl -o absent/out.jsonl", "directory does not exist"),
        ("config.json in.jsonl absent.json -o out.jsonl", "absent.json"),
        ("config.json in.jsonl broken.json -o out.jsonl --report report.json", "broken.json, line 2, column 7"),
        ("config.json in.jsonl broken.json --out-dir new/parts", "broken.json, line 2, column 7"),
        ("absent.json in.jsonl", "absent.json"),
        ("config.json in.jsonl --jobs 0", "--jobs"),
    ],
)
def test_failed_run_changes_no_file(shell, arguments, cause):
    (shell.directory / "full").mkdir()
    for name in ("out.jsonl", "out.jsonl.rejects.jsonl", "full/kept"):
        shell.write(name, "earlier")
    shell.write("broken.json", '{\n"xs": oops}')
    (shell.directory / "linked.jsonl").hardlink_to(shell.directory / "in.jsonl")
    before = shell.read_files()
    result = shell.run(f"run {arguments}")
    assert result.status == 2
    assert cause in result.err
    assert shell.read_files() == before


def test_redirected_input_is_not_overwritten(shell):
    with (shell.directory / "in.jsonl").open("rb") as file:
        assert shell.run("run config.json -o in.jsonl", None, stdin=file).status == 2


@LINUX_ONLY
def test_redirected_input_named_as_a_file_reaches_the_workers(shell):
    with (shell.directory / "in.jsonl").open("rb") as file:
        shell.write("large.jsonl", b'{"xs":[],"text":"%b"}\n' % (b"x" * 1000) * 9000)
        assert shell.run("run config.json /dev/stdin large.jsonl -j 2", None, stdin=file).out == "1\n2\n3\n"


@LINUX_ONLY
def test_replaced_output_keeps_its_permissions_and_its_link(shell):
    shell.write("private.jsonl", "earlier")
    (shell.directory / "private.jsonl").chmod(0o600)
    (shell.directory / "out.jsonl").symlink_to("private.jsonl")
    shell.run("run config.json in.jsonl -o out.jsonl")
    assert shell.read("private.jsonl") == "1\n2\n3\n"
    assert (shell.directory / "private.jsonl").stat().st_mode & 0o777 == 0o600


@LINUX_ONLY
@pytest.mark.parametrize(
    "exchanges",
    [
        [(b'{"xs":[1]}\n', b"1\n"), (b'{"xs":[2]}\n{"xs"', b"2\n"), (b":[3]}\n", b"3\n")],
        [(b'{\n"xs": [1]\n}', b"1\n"), (b'\n{\n"xs": [2]\n}\n', b"2\n")],
        [(b'{"xs":[]}{"xs":[1]}', b"1\n"), (b'{"xs":[2]}', b"2\n")],
    ],
    ids=["lines", "pretty", "back to back"],
)
def test_from_a_pipe_output_is_written_as_each_record_ends(shell, exchanges):
    process = shell.start("run config.json", bufsize=0)
    for sent, expected in exchanges:
        process.stdin.write(sent)
        assert select.select([process.stdout], [], [], TIMEOUT_SECONDS)[0]
        assert process.stdout.readline() == expected
    assert shell.finish(process).status == 0


def test_config_error_comes_before_any_input_is_read(shell):
    shell.configure(ITEMS | {"batchsize": 2})
    process = shell.start("run config.json")
    assert process.wait(TIMEOUT_SECONDS) == 2
    assert shell.finish(process).err == "Error: Step 1, batchsize: No such option. Did you mean batch_size?\n"


@pytest.mark.parametrize("extension", ["jsonl", "json", "csv"])
def test_output_that_ends_in_gz_is_gzipped(shell, extension):
    shell.write("in.jsonl", '{"xs":[{"a":1}]}\n{"xs":2}\n{"xs":[{"b":1}]}\n')
    for name in (f"plain.{extension}", f"out.{extension}.gz"):
        assert shell.run(f"run config.json in.jsonl -o {name}").status == 1
    files = shell.read_files()
    assert gzip.decompress(files[f"out.{extension}.gz"]) == files[f"plain.{extension}"]
    assert files[f"out.{extension}.gz.rejects.jsonl"] == files[f"plain.{extension}.rejects.jsonl"]


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("run config.json in.jsonl -o out.avro", ".avro is not a supported format"),
        ("run config.json in.jsonl -o out.xlsx.gz", "compressed already"),
        ("run config.json in.jsonl --report -", "--report needs a path"),
        ("config.json in.jsonl", "splitwright run CONFIG INPUT"),
    ],
)
def test_misleading_arguments_are_refused(shell, arguments, phrase):
    before = shell.read_files()
    result = shell.run(arguments)
    assert (result.status, phrase in result.err, shell.read_files()) == (2, True, before)


def test_deletion_of_earlier_rejects_is_reported(shell):
    shell.write("out.jsonl.rejects.jsonl", "{}\n")
    assert "earlier out.jsonl.rejects.jsonl is deleted" in shell.run("run config.json in.jsonl -o out.jsonl").err


@pytest.mark.parametrize("text", ['[{"xs":[1]},{"xs":2}]', '[\n{"xs":[1]},\n{"xs":2}\n]\n'])
def test_piped_list_numbers_its_elements(shell, text):
    process = shell.start("run config.json")
    process.stdin.write(text.encode())
    assert '"record":2' in shell.finish(process).err


def test_sample_can_be_piped(shell):
    process = shell.start("paths -")
    process.stdin.write(b'{"xs":[1]}')
    assert shell.finish(process).out.startswith("xs\t")


def test_directory_expands_to_sorted_json_files(shell):
    for directory in ("in/b", "in/.git"):
        (shell.directory / directory).mkdir(parents=True)
    names = ["a.JSON", "b/z.ndjson", "c.jsonl", "notes.txt", "._a.json", ".git/x.json", "x.csv.rejects.jsonl"]
    for name in reversed(names):
        shell.write(f"in/{name}", json.dumps({"xs": [name]}))
    shell.write("in/d.json.gz", gzip.compress(b'{"xs":["zipped"]}'))
    assert shell.run("run config.json in").out.split() == [*map(json.dumps, [*names[:3], "zipped"])]
    assert "which the run reads" in shell.run("run config.json in -o in/c.jsonl").err


def test_directory_with_no_json_is_refused(shell):
    (shell.directory / "in").mkdir()
    result = shell.run("run config.json in")
    assert (result.status, "the directory has no .json" in result.err) == (2, True)


@pytest.mark.parametrize("option", ["-o", "--rejects", "--report"])
@pytest.mark.parametrize("validate", [True, False])
def test_every_file_of_the_schema_is_protected(shell, option, validate):
    shell.configure(ITEMS, schema="a.json", validate=validate)
    shell.write("a.json", '{"properties": {"xs": {"$ref": "b.json"}}}')
    shell.write("b.json", '{"items": {"$ref": "c.json"}}')
    shell.write("c.json", "{}")
    before = shell.read_files()
    result = shell.run(f"run config.json in.jsonl {option} c.json")
    assert (result.status, shell.read_files()) == (2, before)
    assert "which the run reads" in result.err


@LINUX_ONLY
def test_run_line_that_cannot_be_written_fails_no_run(shell):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        assert shell.start("run config.json in.jsonl -o out", stderr=full).wait(TIMEOUT_SECONDS) == 0
    assert shell.read("out") == "1\n2\n3\n"


@LINUX_ONLY
@pytest.mark.parametrize("output", ["", "-o /dev/stdout"])
def test_rejects_are_as_private_as_redirected_output(shell, output):
    (shell.directory / "out").touch(0o600)
    with (shell.directory / "out").open("wb") as out:
        shell.run(f"run config.json --rejects bad --report report {output}", b'{"xs":0}\n', stdout=out)
    assert [(shell.directory / name).stat().st_mode & 0o777 for name in ("bad", "report")] == [0o600, 0o600]
