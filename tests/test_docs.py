"""The manual's examples run, its generated parts are current, and it documents every public name."""

import inspect
import json
import os
import re
import runpy
import shutil
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import jsonschema
import pytest

import splitwright.core
from splitwright.core import Cause, Reject, Report, StepReport, parse_config, split_bytes, split_files
from splitwright.core.cli.group import cli
from splitwright.core.steps import STEP_TYPES

ROOT = Path(__file__).parents[1]
RECIPES = ROOT / "resources/examples/recipes"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def find_code_blocks(language):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(
            re.findall(rf"^```{language}\n(.*?)^```", read_text(page), re.DOTALL | re.MULTILINE), 1
        )
    ]


def read_text(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def enter_example_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "docs/example", tmp_path / "example"))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


@pytest.mark.parametrize("session", find_code_blocks("console"))
def test_commands_print_what_is_shown(session):
    if os.name != "posix" and re.search(r"^\$ (cat |head |.*')", session, re.MULTILINE):
        pytest.skip("cmd.exe has no cat, head or single quotes.")
    for example in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, _, expected = example.partition("\n")
        result = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
        assert result.stdout == expected


@pytest.mark.parametrize("script", find_code_blocks("python"))
def test_python_examples_pass_their_own_assertions(script):
    assert "assert" in script
    exec(script, {"__name__": "__main__"})


@pytest.mark.parametrize("example", find_code_blocks("split"))
def test_steps_give_what_is_shown(example):
    steps, expected = example.split("\n\n")
    config = parse_config({"version": 1, "steps": json.loads(steps)})
    assert [*split_bytes(config, Path("orders.jsonl").read_bytes())] == expected.encode().splitlines()


@pytest.mark.parametrize("recipe", find_code_blocks("recipe"))
def test_recipes_are_the_bundled_ones_and_give_what_is_shown(recipe):
    steps, session = recipe.split("\n\n$ ")
    command, _, expected = session.partition("\n")
    _, _, config, sample, *_ = words = command.split()
    bundled = json.loads(read_text(RECIPES / config))
    assert (bundled["steps"], bundled["sample"]) == (json.loads(steps), sample)
    result = subprocess.run(words, cwd=RECIPES, capture_output=True, encoding="utf-8")
    assert (result.stdout.replace("samples\\", "samples/"), result.returncode) == (
        expected,
        1 if config == "daily.json" else 0,
    )


def test_every_bundled_recipe_is_in_the_manual():
    assert all(f"run {file.name} " in read_text(ROOT / "docs/recipes.md") for file in RECIPES.glob("*.json"))


def test_every_recipe_has_its_clicks():
    recipes = re.split(r"^#+ ", read_text(ROOT / "docs/recipes.md"), flags=re.MULTILINE)
    with_steps = [recipe for recipe in recipes if re.search(r"^```(recipe|json)", recipe, re.MULTILINE)]
    assert with_steps and all("*In the window:*" in recipe for recipe in with_steps)


@pytest.mark.parametrize("name", STEP_TYPES)
def test_each_step_shows_an_example_before_its_details(name):
    section = read_text(ROOT / "docs/steps.md").split(f"\n## `{name}`\n\n")[1]
    _summary, example, *_ = section.split("\n\n")
    assert example.startswith("```") and f'"type": "{name}"' in example


def test_generated_files_are_current():
    for path, text in runpy.run_path(str(ROOT / "docs/reference.py"))["generated"]().items():
        assert read_text(path) == text, "Run docs/reference.py."


def test_the_shipped_schema_accepts_configs_and_refuses_typos():
    validator = jsonschema.Draft202012Validator(json.loads(read_text(ROOT / "resources/config.schema.json")))
    for file in [
        *ROOT.glob("tests/format_1/*.config.json"),
        *ROOT.glob("resources/examples/*.json"),
        *RECIPES.glob("*.json"),
    ]:
        validator.validate(json.loads(read_text(file)))
    assert not validator.is_valid({"version": 1, "steps": [{"type": "payloads", "batchsize": 2}]})


def test_every_command_option_and_public_name_is_documented():
    manual = read_text(ROOT / "docs/command-line.md")
    for name, command in cli.commands.items():
        assert f"splitwright {name}" in manual
        assert all(flag in manual for parameter in command.params for flag in parameter.opts if flag.startswith("-"))
    assert all(name in read_text(ROOT / "docs/python.md") for name in splitwright.core.__all__)


def test_every_reject_cause_report_key_and_argument_is_documented():
    report = Report(steps=[StepReport("rows")], named={}, renamed={"a": "b"}, ignored_files=["a"], partial=True)
    report_keys = [*report.to_dict(), *report.to_dict()["steps"][0]]
    command_line_page, python_page = read_text(ROOT / "docs/command-line.md"), read_text(ROOT / "docs/python.md")
    assert [name for name in [*Cause, *report_keys] if f"`{name}`" not in command_line_page] == []
    python_names = {*inspect.signature(split_files).parameters, *Reject.__struct_fields__} - {"config"}
    assert [name for name in python_names if f"`{name}`" not in python_page] == []


def test_changelog_has_the_current_version():
    version = tomllib.loads(read_text(ROOT / "pyproject.toml"))["project"]["version"]
    assert f"\n## {version}\n" in read_text(ROOT / "CHANGELOG.md")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", read_text(page)):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", read_text(linked), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_ci_runs_the_readme_test_command():
    [command] = re.findall(r"^.*pytest$", read_text(ROOT / "README.md"), re.MULTILINE)
    assert command in read_text(ROOT / ".ci/run")
