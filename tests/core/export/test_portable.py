"""An exported config runs without the files that it referred to."""

import json
import sysconfig
from functools import partial
from pathlib import Path

import pytest

from splitwright.core import ConfigError, SplitwrightError, parse_config, save_config, split_bytes
from splitwright.core.export import TARGETS, export
from splitwright.core.export.portable import make_runnable_config
from support.exports import STEP, run_in_empty_directory
from support.running import make_config

SPLITWRIGHT = Path(sysconfig.get_path("scripts"), "splitwright")


def export_with_files(directory, files, schema, validate=True):
    for name, text in files.items():
        (directory / name).write_text(text, encoding="utf-8")
    keys = {"schema": schema, "validate": validate, "sample": "sample.json", "$schema": "../config.schema.json"}
    config = make_config({"type": "remove", "path": "x", "optional": True}, **keys).replace(
        file=directory / "config.json"
    )
    return config, export(config, "config")


ITEM = r"""{"properties": {"price": {"multipleOf": 0.01}, "sku": {"pattern": "^\\p{L}\\d$"}},
            "patternProperties": {"^\\d+$": false}}"""
API = """
openapi: 3.0.3
components:
  schemas:
    Items: {type: array, nullable: true, maxItems: 1, items: {$ref: item.json}}
    Tree:
      properties:
        note: {type: string, nullable: true}
        child: {$ref: "#/components/schemas/Tree"}
        price: {minimum: 0.5, exclusiveMinimum: true}
"""
SECRET = "hunter2"


@pytest.mark.parametrize(
    "schema",
    [
        "item.json",
        "order.json",
        "order.json#/properties/child",
        {"$ref": "item.json"},
        "api.yaml#/components/schemas/Tree",
        "api.yaml#/components/schemas/Items",
    ],
)
def test_config_skips_the_same_records_without_its_files(tmp_path, schema):
    files = {"item.json": ITEM, "order.json": '{"properties": {"child": {"$ref": "item.json"}}}', "api.yaml": API}
    config, exported = export_with_files(tmp_path, files, schema)
    items = [{"price": 19.99}, {"price": 0.001}, {"price": 0.5}, {"sku": "é1"}, {"sku": "11"}, {"7": 1}, {"note": None}]
    records = [*items, *({"child": item} for item in items), *([item] for item in items), items]
    data = "\n".join(map(json.dumps, records)).encode()
    original = split_bytes(config, data)
    outputs = [*original]
    for name in files:
        (tmp_path / name).unlink()
    written = json.loads(exported.text)
    portable = split_bytes(parse_config(written), data)
    assert [*portable] == outputs != []
    assert portable.rejects == original.rejects != []
    assert written.keys() == {"version", "schema", "validate", "steps"}


def test_schema_in_one_file_is_inlined_as_it_is(tmp_path):
    schema = {"title": "Order", "items": {"$ref": "#/$defs/a"}, "$defs": {"a": {"description": "é", "minimum": 0.1}}}
    _, exported = export_with_files(tmp_path, {"schema.json": json.dumps(schema)}, "schema.json")
    assert (json.loads(exported.text)["schema"], exported.notes) == (schema, [])


@pytest.mark.parametrize(
    ("text", "cause"), [('{"$ref": "gone.json"}', "gone.json"), ('{"minimum": 0.12345678901234567890}', "rounded")]
)
def test_schema_that_cannot_be_inlined_matters_only_to_validate(tmp_path, text, cause):
    with pytest.raises(ConfigError, match=f"^schema: .*{cause}"):
        export_with_files(tmp_path, {"schema.json": text}, "schema.json")
    _, exported = export_with_files(tmp_path, {}, "schema.json", validate=False)
    assert "schema" not in json.loads(exported.text)
    assert cause in exported.notes[0]


def test_export_goes_to_stdout_and_notes_to_stderr(tmp_path):
    config = save_config(make_config({"type": "messages", "path": "é"}), tmp_path / "config.json")
    for target in TARGETS:
        result, exported = (
            run_in_empty_directory(tmp_path, SPLITWRIGHT, "export", config.file, "--to", target),
            export(config, target),
        )
        assert (result.returncode, result.stdout.decode()) == (0, exported.text)
        assert result.stderr.decode().splitlines() == exported.notes
    save_config(make_config({"type": "payloads", "max_bytes": 9}), config.file)
    result = run_in_empty_directory(tmp_path, SPLITWRIGHT, "export", config.file, "--to", "node-red")
    assert (result.returncode, result.stdout, b"max_bytes" in result.stderr) == (2, b"", True)


def test_unknown_target_is_named():
    with pytest.raises(SplitwrightError, match="No such export target: nifi"):
        export(make_config(STEP), "nifi")


@pytest.mark.parametrize(
    "content",
    [
        {"password": SECRET},
        {SECRET: True},
        {"default": {"password": SECRET}},
        {"title": "Login", "description": SECRET},
        {"type": "service_account", "private_key": SECRET},
        {"type": "object", "password": SECRET},
        {"type": "object", "description": {"password": SECRET}},
        {"$schema": "https://example.com/settings", "token": SECRET},
        {"properties": {"password": SECRET}},
        {"properties": {"login": {"password": SECRET}}},
        {"type": "object", "definitions": {"password": SECRET}},
        {"items": [{"password": SECRET}]},
        {"required": {"password": SECRET}},
        [SECRET],
    ],
)
@pytest.mark.parametrize("schema", ["other.json", {"$ref": "other.json"}, {"items": {"$ref": "other.json"}}])
@pytest.mark.parametrize("validate", [False, True])
def test_only_schema_keywords_are_exported(tmp_path, content, schema, validate):
    (tmp_path / "other.json").write_text(json.dumps(content))
    config = make_config(STEP, schema=schema, validate=validate).replace(file=tmp_path / "unsaved.json")
    for make in (make_runnable_config, *(partial(export, target=target) for target in TARGETS)):
        try:
            stderr = repr(make(config))
        except SplitwrightError as error:
            stderr = str(error)
        assert SECRET not in stderr


def test_file_with_no_rule_is_named(tmp_path):
    _, exported = export_with_files(tmp_path, {"other.json": '{"password": "x"}'}, "other.json", validate=False)
    assert json.loads(exported.text)["schema"] == {}
    assert exported.notes == ["other.json has no JSON Schema rule, so every record fits it. Nothing of it is copied."]


def test_export_with_validate_fails_if_the_schema_has_no_rules(tmp_path):
    with pytest.raises(ConfigError, match=r"other\.json: it has no rules"):
        export_with_files(tmp_path, {"other.json": '{"password": "x"}'}, "other.json")


def test_rules_beside_unknown_keys_are_kept(tmp_path):
    _, exported = export_with_files(tmp_path, {"schema.json": '{"required": ["a"], "x-owner": "me"}'}, "schema.json")
    assert [*json.loads(exported.text)["schema"]["$defs"].values()] == [{"required": ["a"]}]
