"""`check`, `columns` and `paths`."""

import json

import pytest

ORDER = {"orders": [{"id": 1, "tags": ["a"], "lines": [{"id": 2, "a\nb": 3}]}], "ref": "R"}
ROWS = {"type": "rows", "path": "orders[].lines"}


@pytest.fixture(autouse=True)
def order(shell):
    shell.configure(ROWS)
    shell.write("order.json", json.dumps(ORDER))


def test_check_passes_a_valid_config(shell):
    assert shell.run("check config.json").status == 0
    assert shell.run("check config.json order.json")[:2] == (0, "Split 1 row into 1 row\n")


@pytest.mark.parametrize(
    ("options", "status", "phrase"),
    [
        ({"mode": "list"}, 2, "Step 1, mode"),
        ({"path": "orders[].lnies"}, 1, "orders[].lines"),
        ({"path": "ref"}, 1, "Source data"),
        ({"parent_prefix": None, "item_prefix": None}, 0, "column id"),
    ],
)
def test_check_finds_errors_typos_skips_and_clashes(shell, options, status, phrase):
    shell.configure(ROWS | options)
    result = shell.run("check config.json order.json")
    assert result.status == status
    assert phrase in result.out + result.err


@pytest.mark.parametrize("command", ["check", "columns"])
def test_the_default_sample_is_relative_to_the_config(shell, command):
    (shell.directory / "configs").mkdir()
    shell.write("configs/rows.json", json.dumps({"version": 1, "sample": "../order.json", "steps": [ROWS]}))
    assert shell.run(f"{command} configs/rows.json") == shell.run(f"{command} config.json order.json")


def test_check_validates_a_config_whose_sample_is_missing(shell):
    shell.configure(ROWS, sample="absent.json")
    warning = "Warning: The config's sample, absent.json, does not exist.\n"
    assert shell.run("check config.json") == (0, "config.json is valid.\n", warning)


def test_check_without_a_sample_refuses_to_remove_a_key_that_parts_keeps(shell):
    split = '{"type":"messages","mode":"object","parts":true}'
    result = shell.run(f'check {{"version":1,"steps":[{split},{{"type":"remove","path":"split_key"}}]}}')
    assert (result.status, "Add _parts" in result.err) == (2, True)


def test_an_inline_list_of_steps_is_reported_as_not_a_config(shell):
    result = shell.run('check [{"type":"batch"}]')
    assert (result.status, "A config is an object" in result.err) == (2, True)


@pytest.mark.parametrize("command", ["check {} order.json", "columns {} order.json", "export {} --to config"])
def test_config_may_be_inline(shell, command):
    inline_result = shell.run(command.format(shell.read("config.json").replace(" ", "")))
    assert inline_result.status == 0
    assert inline_result == shell.run(command.format("config.json"))


def test_check_names_a_missing_schema(shell):
    shell.configure(ROWS, schema="absent.json", validate=True)
    result = shell.run("check config.json")
    assert (result.status, "absent.json" in result.err) == (2, True)


def test_columns_are_listed_outer_level_first_and_one_a_line(shell):
    assert shell.run("columns config.json order.json")[:2] == (0, "ref\norder.id\norder.tags\nline.id\nline.a\\nb\n")


def test_paths_come_from_a_sample_or_a_schema(shell):
    lines = shell.run("paths order.json").out.splitlines()
    assert {path for path, _ in (line.split("\t") for line in lines)} >= {"orders", "orders[].tags", "orders[].lines"}
    shell.write("schema.json", json.dumps({"properties": {"refunds": {"type": "array"}}}))
    assert "refunds\t" in shell.run("paths --schema schema.json").out


@pytest.mark.parametrize(("arguments", "phrase"), [("paths", "Pass a SAMPLE"), ("chek x", "Did you mean check?")])
def test_wrong_command_line_fails_with_advice(shell, arguments, phrase):
    result = shell.run(arguments)
    assert (result.status, phrase in result.err) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    [
        "run config.json order.json",
        "check config.json order.json",
        "columns config.json order.json",
        "paths order.json",
        "--help",
    ],
)
def test_no_command_imports_qt(shell, arguments):
    assert shell.run(arguments, setup="import sys; sys.modules['PySide6'] = None").status == 0


def test_check_hides_reject_messages_that_may_quote_a_removed_key(shell):
    cast = {"type": "map", "keep_others": True, "fields": [{"from": "ssn", "type": "integer"}]}
    shell.configure(cast, {"type": "remove", "path": "ssn"})
    shell.write("in.jsonl", '{"ssn":"SECRET"}\n{"ssn":1}\n')
    result = shell.run("check config.json in.jsonl")
    assert "SECRET" not in result.out + result.err
    assert "Record 1 is skipped by step 1 (Source data)." in result.out
