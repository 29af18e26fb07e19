"""Running and updating the tests that a config lists."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from splitwright.core import SplitwrightError, load_config, parse_config, save_config, split_bytes, split_files
from splitwright.core.config import ConfigTest
from splitwright.core.export import export
from splitwright.core.runtime.config_tests import run_test, update_test
from splitwright.core.runtime.config_tests.creation import create_test
from support.command import ITEMS, LINUX_ONLY

DOCS = Path(__file__).parents[3] / "docs"
TESTS = [{"input": "in.jsonl", "expected": "expected.jsonl"}]
MESSAGES = {"type": "messages", "path": "xs", "parts": True}


@pytest.fixture
def make_test(tmp_path, write):
    def make_config_and_test(steps, data=None, tests=TESTS):
        if data is not None:
            write("in.jsonl", data)
        config = parse_config({"version": 1, "steps": steps, "tests": tests}, tmp_path / "config.json")
        return config, config.tests[0]

    return make_config_and_test


@pytest.mark.parametrize(
    ("expected", "actual", "differences"),
    [
        ('\ufeff{ "a": "\\u00e9" }\r\n\r\n{\r\n"b": 1\r\n}', '{"a":"é"},{"b":1}', []),
        ('{"a":[{"b":19.9}]}', '{"a":[{"b":19.90}]}', ["Output 1, at a[0].b: expected 19.9, got 19.90."]),
        ('{"a":1}', '{"a":"1"}', ['Output 1, at a: expected 1, got "1".']),
        ('{"a":true}', '{"a":1}', ["Output 1, at a: expected true, got 1."]),
        ('{"a":{"b":null,"c":1}}', '{"a":{"d":1}}', ["Output 1: missing a.b, a.c.", "Output 1: unexpected a.d."]),
        ('{"a":1,"b":2}', '{"b":2,"a":1}', ['Output 1: expected the key "a" before "b".']),
        ("1\n2\n3", "1,3", ["Expected 3 outputs, got 2.", "Output 2: expected 2, got nothing."]),
        ("", "1", ["Expected 0 outputs, got 1.", "Output 1: expected nothing, got 1."]),
        (f'"{"x" * 99}a"', f'"{"x" * 99}b"', [f'Output 1: expected …{"x" * 20}a", got …{"x" * 20}b".']),
    ],
)
def test_differences_name_the_record_and_path(make_test, write, expected, actual, differences):
    write("expected.jsonl", expected)
    assert run_test(*make_test([ITEMS], f'{{"xs":[{actual}]}}')) == differences


def test_one_missing_record_among_many_is_one_difference(make_test):
    update_test(*make_test([ITEMS], {"xs": [*range(1000)]}))
    differences = run_test(*make_test([ITEMS], {"xs": [*range(1, 1000)]}))
    assert differences == ["Expected 1,000 outputs, got 999.", "Output 1: expected 0, got nothing."]
    assert run_test(*make_test([ITEMS], {"xs": [-1] * 1000}))[10:] == ["There are more differences."]


def test_named_outputs_are_compared_by_name(make_test, write):
    write("expected.jsonl", '["b", {"to":"b"}]\n["a",{"to":"a","n":1}]')
    route = [{"type": "route", "by": "to"}]
    assert run_test(*make_test(route, '{"to":"a","n":1}\n{"to":"b"}')) == []
    assert run_test(*make_test(route, '{"to":"a","n":2}\n{"to":"b"}')) == ["Output 1 of a, at n: expected 1, got 2."]


def test_a_change_to_named_outputs_is_one_difference(make_test):
    update_test(*make_test([ITEMS], {"xs": [1, 2]}))
    assert run_test(*make_test([{"type": "tables"}])) == [
        "Expected outputs without names, got the named outputs of tables."
    ]


def test_rejects_are_compared_and_their_file_is_deleted_with_the_last_one(make_test, tmp_path):
    test = make_test([ITEMS], '{"xs":1}')
    split_files(test[0], [tmp_path / "in.jsonl"], tmp_path / "expected.jsonl")
    assert run_test(*test) == []
    assert run_test(*make_test([ITEMS], '{"xs":2}')) == ["Reject 1, at data.xs: expected 1, got 2."]
    assert run_test(*make_test([ITEMS], '{"xs":[]}'))[0] == "Expected 1 reject, got 0."
    update_test(*test)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["expected.jsonl", "in.jsonl"]


def test_a_removed_key_reaches_neither_the_expected_files_nor_the_differences(make_test, write, tmp_path):
    write("expected.jsonl", "")
    test = make_test([ITEMS, {"type": "remove", "path": "ssn"}], '{"xs":1,"ssn":"secret"}')
    assert "Source data" in (differences := str(run_test(*test)))
    update_test(*test)
    assert "secret" not in differences + (tmp_path / "expected.jsonl.rejects.jsonl").read_text()


@pytest.mark.parametrize(
    "later_steps",
    [
        [],
        [{"type": "batch"}],
        [{"type": "messages", "path": "xs", "parts": True}],
        [{"type": "map", "fields": [{"from": "_parts.id", "to": "group"}, {"to": "id", "source": "id"}]}],
        [{"type": "tables", "path": "xs", "parent_fields": ["_parts.id"]}],
    ],
)
def test_random_group_ids_do_not_change_the_expected_file(make_test, tmp_path, later_steps):
    test = make_test([MESSAGES, *later_steps], '{"xs":[[1],[2]]}\n{"xs":[[3]]}')
    update_test(*test)
    first_content = (tmp_path / "expected.jsonl").read_bytes()
    update_test(*test)
    assert (run_test(*test), (tmp_path / "expected.jsonl").read_bytes()) == ([], first_content)


def test_group_ids_are_compared_for_which_messages_share_one(make_test, write):
    test = make_test([MESSAGES], data := '{"xs":[1]}\n{"xs":[2]}')
    text = b"\n".join(split_bytes(test[0], data)).decode()
    write("expected.jsonl", text)
    assert run_test(*test) == []
    write("expected.jsonl", re.sub(r'"id":"\w+"', '"id":"same"', text))
    assert run_test(*test) == ['Output 2, at _parts.id: expected "partsgroup-1", got "partsgroup-2".']
    assert b"partsgroup" not in next(split_bytes(test[0], data))


def test_file_names_are_relative_to_the_config(make_test, write, tmp_path):
    write("days/1.json", "{}")
    steps = [{"type": "map", "fields": [{"to": "file", "source": "file"}]}]
    update_test(*make_test(steps, tests=[{"input": "days", "expected": "new/out.jsonl"}]))
    assert (tmp_path / "new/out.jsonl").read_text() == '{"file":"days/1.json"}\n'


@pytest.mark.parametrize("expected", ["in.jsonl", "config.json", "other.json", "days/out.jsonl", "days", "notes.txt"])
def test_update_never_changes_an_input(make_test, write, expected):
    write("days/1.json", "{}")
    tests = [{"input": "in.jsonl", "expected": expected}, {"input": "days", "expected": "days.jsonl"}]
    with pytest.raises(SplitwrightError, match="Choose another path"):
        update_test(*make_test([ITEMS], "{}", tests))


def test_create_test_replaces_no_other_file_and_reuses_a_test_with_the_same_input(make_test, write, tmp_path):
    config, _ = make_test([{"type": "map", "fields": [{"from": "a"}]}])
    write("tests/may.expected.jsonl", "another config's file")
    test = create_test(config, sample := write("may.csv", "a,b\n007,2\n"))
    assert test == ConfigTest("tests/may-2.csv", "tests/may-2.expected.jsonl")
    assert (tmp_path / test.expected).read_text() == '{"a":"007"}\n'
    assert create_test(config.replace(tests=(test,)), sample) == test


def test_create_test_leaves_no_file_if_the_sample_is_invalid(make_test, tmp_path):
    with pytest.raises(SplitwrightError, match="line 2"):
        create_test(make_test([ITEMS])[0], b'{\n"xs": [')
    assert [*(tmp_path / "tests").iterdir()] == []


def test_saving_elsewhere_keeps_the_files_and_an_export_omits_them(make_test, tmp_path):
    config, _ = make_test([ITEMS])
    (tmp_path / "sub").mkdir()
    save_config(config, tmp_path / "sub/config.json")
    assert load_config(tmp_path / "sub/config.json").to_dict()["tests"] == [
        {"input": "../in.jsonl", "expected": "../expected.jsonl"}
    ]
    assert "tests" not in json.loads(export(config, "config").text)


def test_update_writes_a_shared_expected_file_once(shell):
    shell.write("other.jsonl", '{"xs":[1,2,4]}')
    shell.configure(ITEMS, tests=[*TESTS, {"input": "other.jsonl", "expected": "./expected.jsonl"}])
    result = shell.run("test --update config.json")
    assert (result.status, result.out.splitlines()[-1]) == (1, "1 updated, 1 failed")
    assert shell.read("expected.jsonl") == "1\n2\n3\n"


def test_exit_statuses(shell):
    result = shell.run("test config.json")
    assert (result.status, "It has no tests" in result.err) == (2, True)
    shell.configure(ITEMS, tests=TESTS)
    shell.write("expected.jsonl", "1\n2\n3\n")
    result = shell.run("test absent.json config.json")
    assert result[:2] == (2, "PASS config.json: in.jsonl\n1 could not run, 1 passed\n")


@pytest.mark.parametrize(
    ("expected", "phrase"), [(None, "--update writes it"), ("1\n2\n{\n", "expected.jsonl, line 3")]
)
def test_a_missing_or_invalid_expected_file_is_an_error(make_test, write, expected, phrase):
    if expected:
        write("expected.jsonl", expected)
    with pytest.raises(SplitwrightError, match=phrase):
        run_test(*make_test([ITEMS], "{}"))


@LINUX_ONLY
def test_the_manuals_ci_job_fails_a_breaking_edit(tmp_path):
    shutil.copytree(DOCS / "example", tmp_path / "data")
    data = load_config(tmp_path / "data/warehouse.json").to_dict() | {
        "tests": [{"input": "orders.jsonl", "expected": "out.jsonl"}]
    }
    (tmp_path / "configs").mkdir()
    file = save_config(parse_config(data, tmp_path / "data/warehouse.json"), tmp_path / "configs/warehouse.json").file
    commands = re.findall(r"- run: (splitwright .*)", (DOCS / "contracts.md").read_text("utf-8"))

    def run_commands(*lines):
        environment = os.environ | {"PATH": f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"}
        return [subprocess.run(line, shell=True, cwd=tmp_path, env=environment).returncode for line in lines]

    (tmp_path / "schemas").mkdir()
    run_commands(
        f"splitwright test --update {file} && splitwright export {file} --to json-schema > schemas/warehouse.json"
    )
    assert run_commands(*commands) == [0, 0]
    file.write_text(file.read_text().replace('"number"', '"text"'))
    assert run_commands(*commands) == [1, 1]
