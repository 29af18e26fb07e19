"""The exported JSON Schema accepts every output of the sample, and refuses what the config cannot output."""

import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from splitwright.core import SplitwrightError, split_bytes
from splitwright.core.export import export_schema
from support.exact import as_lines
from support.running import make_config
from support.strategies import generate_jobs, generate_named_jobs

IDENTITY = {"type": "remove", "path": "absent", "optional": True}
FIELDS = [
    {"from": "id", "type": "text", "required": True},
    {"from": "price", "type": "number"},
    {"to": "meta", "fields": [{"to": "line", "source": "record"}]},
]
MAPPED_SCHEMA = {
    "type": "object",
    "properties": {
        "id": {"type": "string"},
        "price": {"type": ["number", "null"]},
        "meta": {
            "type": "object",
            "properties": {"line": {"type": "integer"}},
            "required": ["line"],
            "additionalProperties": False,
        },
    },
    "required": ["id", "meta"],
    "additionalProperties": False,
}


def export(steps, records=None, **keys):
    sample = [] if records is None else [records if isinstance(records, bytes) else as_lines(records)]
    schema = json.loads(export_schema(make_config(*steps, **keys), "json-schema", sample).text)
    Draft202012Validator.check_schema(schema)
    del schema["$schema"]
    return schema


@given(generate_jobs() | st.sampled_from(["tables", "route"]).flatmap(generate_named_jobs))
def test_every_output_of_the_sample_is_valid(job):
    steps, records = job
    try:
        outputs = [*split_bytes(make_config(*steps), as_lines(records))]
    except SplitwrightError as error:
        assume("would both be the table" not in str(error))
        raise
    assume(outputs)
    schema = export(steps, records)
    for output in outputs:
        name, text = output if isinstance(output, tuple) else (None, output)
        Draft202012Validator(schema).validate(json.loads(text))
        Draft202012Validator(schema if name is None else schema["$defs"][name]).validate(json.loads(text))


@pytest.mark.parametrize("records", [None, [{"id": 1, "price": 5}]])
def test_fixed_columns_come_from_the_config(records):
    assert export([{"type": "map", "fields": FIELDS}], records) == MAPPED_SCHEMA


def test_batches_describe_their_items():
    steps = [{"type": "map", "fields": FIELDS}, {"type": "batch"}]
    assert export(steps) == {"type": "array", "items": MAPPED_SCHEMA}
    steps[1]["wrap"] = "all"
    assert export(steps, [{"id": 1}])["properties"] == {"all": {"type": "array", "items": MAPPED_SCHEMA}}


def test_other_fields_come_from_the_whole_sample():
    records = b'{"a":1,"b":null,"c":[1]}\n' * 50_000 + b'{"a":1.5,"b":null,"c":["x",null],"late":true}'
    assert export([IDENTITY], records, name="Name", description="Text") == {
        "title": "Name",
        "description": "Text",
        "type": "object",
        "properties": {
            "a": {"type": "number"},
            "b": {},
            "c": {"type": "array", "items": {"type": ["integer", "string", "null"]}},
            "late": {"type": "boolean"},
        },
        "required": ["a", "b", "c"],
    }


def test_only_a_date_or_a_timestamp_with_an_offset_has_a_format():
    fields = [
        {"from": key, "type": "date" if key == "day" else "timestamp", "required": True}
        for key in ("at", "local", "day")
    ]
    records = [{"at": "2026-01-02T03:04:05Z", "local": "2026-01-02T03:04:05", "day": "2026-01-02"}]
    assert export([{"type": "map", "fields": fields}], records)["properties"] == {
        "at": {"type": "string", "format": "date-time"},
        "local": {"type": "string"},
        "day": {"type": "string", "format": "date"},
    }


def test_keys_that_are_ids_are_not_listed():
    schema = export([IDENTITY], [{"users": {"ann@shop.test": {"age": 1}, "bo@shop.test": {"age": 2, "vip": True}}}])
    assert "shop.test" not in json.dumps(schema)
    assert schema["properties"]["users"]["additionalProperties"]["required"] == ["age"]


def test_each_named_output_has_a_definition():
    validator = Draft202012Validator(export([{"type": "route", "by": "to"}], [{"to": "a/b~ %é", "n": 1}]))
    assert validator.is_valid({"to": "x", "n": 2})
    assert not validator.is_valid({"to": "x", "n": "2"})


def test_a_sample_is_required_unless_the_columns_are_fixed():
    with pytest.raises(SplitwrightError, match="needs a sample"):
        export([{"type": "map", "fields": FIELDS, "keep_others": True}])


def test_the_command_reads_the_given_sample_or_the_configs_own(shell):
    shell.configure(IDENTITY, sample="in.jsonl")
    assert '"xs"' in shell.run("export config.json --to json-schema").out
    assert '"piped"' in shell.run("export config.json --to postgresql --sample -", b'{"piped":1}').out
    assert "only for" in shell.run("export config.json --to python --sample in.jsonl").err
