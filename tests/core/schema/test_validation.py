import json
from itertools import product
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from splitwright.core import load_config, split_bytes
from splitwright.core.schema.documents import SchemaError
from splitwright.core.schema.validation import RecordValidator
from support.running import run

DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
REF_WITH_SIBLINGS = {"$ref": "#/definitions/any", "type": "string", "definitions": {"any": {"minimum": 0}}}
DISCRIMINATED_UNION = {
    "oneOf": [
        {"properties": {"kind": {"const": "card"}}, "required": ["number"]},
        {"properties": {"kind": {"const": "bank"}}, "required": ["iban"]},
    ]
}


def validate_record(schema, record):
    return RecordValidator(schema, Path()).find_problem(record.encode())


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ({"multipleOf": 0.01}, "19.99", "19.991"),
        ({"multipleOf": 0.01}, "1e400", "1e-400"),
        ({"multipleOf": 3}, "3" * 60, "3" * 60 + "1"),
        ({"type": "integer"}, "1.0", "1.5"),
        ({"type": "integer"}, "1E3", "true"),
        ({"type": "integer"}, "9" * 5000, '"1"'),
        ({"maximum": 9007199254740992}, "9007199254740992", "9007199254740993"),
        ({"enum": [0.1]}, "0.10", "0.10000000000000001"),
        ({"const": 1}, "1.0", "true"),
        ({"type": "string", "nullable": True}, "null", "1"),
        ({"allOf": [{"enum": ["a"]}], "nullable": True}, "null", '"b"'),
        ({"pattern": r"^\p{L}+$"}, '"größe"', '"a1"'),
        ({"pattern": r"^[\p{Script=Greek}\d-]+$"}, '"β-1"', '"b"'),
        ({"pattern": r"^\d+$"}, '"12"', '"12\\n"'),
        ({"pattern": r"^\d+$"}, '"12"', '"١٢"'),
        ({"pattern": r"^(?<x>[a[])\k<x>\u{1F600}$"}, '"[[😀"', '"a[😀"'),
        ({"patternProperties": {r"^\p{Lu}": {}}, "additionalProperties": False}, '{"É":1}', '{"é":1}'),
        (DRAFT_4 | {"minimum": 1, "exclusiveMinimum": True}, "1.01", "1"),
        ({"items": [{"type": "string"}], "additionalItems": False}, '["a"]', '["a",1]'),
        ({"dependencies": {"a": ["b"], "c": {"required": ["d"]}}}, '{"a":1,"b":1}', '{"c":1}'),
        (REF_WITH_SIBLINGS, '"a"', "1"),
        ({"allOf": [{"properties": {"a": {}}}], "unevaluatedProperties": False}, '{"a":1}', '{"b":1}'),
        ({"$ref": "http://json-schema.org/draft-07/schema#"}, '{"type":"string"}', '{"type":1}'),
    ],
)
def test_keywords_accept_valid_and_reject_invalid_values(schema, valid, invalid):
    assert validate_record(schema, valid) is None
    assert validate_record(schema, invalid) is not None


def test_old_drafts_ignore_the_siblings_of_a_reference():
    assert validate_record(DRAFT_4 | REF_WITH_SIBLINGS, "1") is None


@pytest.mark.parametrize(
    ("schema", "record", "message"),
    [
        ({"properties": {"a.b": {"items": {"minimum": 2}}}}, '{"a.b":[2,1.50]}', '["a.b"][1]: 1.50 is less than 2.'),
        ({"type": ["string", "null"]}, "{}", "The record: an object is not text or null."),
        ({"pattern": r"\p{L}"}, '"\\n"', r'The record: "\n" does not match the pattern "\\p{L}".'),
        (DISCRIMINATED_UNION, '{"kind":"bank"}', 'The record: the field "iban" is missing.'),
        (DISCRIMINATED_UNION, '{"kind":"cash"}', "The record: an object matches no schema in oneOf."),
        ({"oneOf": [{}, {}]}, "1", "The record: 1 matches more than one schema in oneOf."),
        (
            {"properties": {"a": {}}, "patternProperties": {r"\p{Lu}": {}}, "additionalProperties": False},
            '{"a":1,"B":1,"c":1}',
            'The record: the field "c" is not allowed.',
        ),
    ],
)
def test_the_message_names_the_path_and_the_error(schema, record, message):
    assert validate_record(schema, record) == message


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"properties": {"a": {"type": "text"}}}, '#/properties/a/type: "text" is not one or more of'),
        ({"properties": {"a": {"required": True}}}, "#/properties/a/required: true is not an array of strings"),
        ({"$ref": "#/$defs/a", "$defs": {"a": {"items": 1}}}, "#/$defs/a/items: 1 is not a schema"),
        ({"multipleOf": 0}, "0 is not a number above 0"),
        ({"pattern": "("}, "The pattern ( cannot be used"),
        ({"pattern": r"\p{Nonsense}"}, "cannot be used: unknown property"),
        ({"properties": {"a": {"allOf": [{"$ref": "#/properties/a"}]}}}, "form a cycle"),
    ],
)
def test_an_invalid_schema_raises_on_construction(schema, message):
    with pytest.raises(SchemaError) as raised:
        RecordValidator(schema, Path())
    assert message in str(raised.value)


def test_a_record_at_the_depth_limit_is_fully_validated():
    schema = {"anyOf": [{"type": "null"}, {"type": "object", "additionalProperties": {"$ref": "#"}}]}
    assert validate_record(schema, '{"a":' * 256 + "null" + "}" * 256) is None
    assert validate_record(schema, '{"a":' * 256 + "1" + "}" * 256).endswith("1 matches no schema in anyOf.")


@pytest.mark.parametrize(
    ("items", "are_unique"),
    [
        ("1, 1.0", False),
        ("100, 1e2", False),
        ("0, -0.0", False),
        ('{"a":1,"b":[2]}, 3, {"b":[2.0],"a":1}', False),
        ("[1], [true], [1]", False),
        ('"é", "\\u00e9"', False),
        ('1, true, "1", [1], 0, false, null, "None", [], {}, ""', True),
        ('{"a":0}, {"a":false}, [1,2], [2,1], ["a,b"], ["a","b"]', True),
        (f"{'1' * 40}, {'1' * 39}2, 1e999999999, 1e999999998, 1e-999999999, 0", True),
    ],
)
def test_unique_items_are_compared_as_json(items, are_unique):
    assert validate_record({"uniqueItems": True}, f"[{items}]") == (
        None if are_unique else "The record: has duplicate items, but uniqueItems is true."
    )
    assert validate_record({"uniqueItems": False}, f"[{items}]") is None


def test_unique_items_handles_a_large_array():
    """A quadratic comparison would take about 15 minutes."""
    items = ",".join(f'{{"id":{number}}}' for number in range(30_000))
    assert validate_record({"uniqueItems": True}, f"[{items}]") is None


A, B = {"properties": {"a": {"const": 1}}}, {"properties": {"b": {"const": 1}}}


@pytest.mark.parametrize(
    "schema",
    [
        A,
        {"patternProperties": {"^a": True}},
        {"$ref": "#/$defs/a", "$defs": {"a": {"allOf": [A, True]}}},
        {"anyOf": [A, B]},
        {"oneOf": [A, B]},
        {"if": A, "then": B},
        {"if": A, "else": B},
        {"dependentSchemas": {"a": B}} | A,
        {"not": {"not": A}},
        {"anyOf": [A, {"additionalProperties": {"const": 1}}]},
        {"anyOf": [A, {"unevaluatedProperties": {"const": 1}}]},
    ],
)
@pytest.mark.parametrize("unevaluated", [False, {"const": 2}])
def test_unevaluated_properties_agree_with_jsonschema(schema, unevaluated):
    schema = schema | {"unevaluatedProperties": unevaluated}
    validator, reference_validator = RecordValidator(schema, Path()), Draft202012Validator(schema)
    for values in product([None, 1, 2], repeat=3):
        record = {key: value for key, value in zip("abc", values, strict=True) if value}
        assert (validator.find_problem(json.dumps(record).encode()) is None) == reference_validator.is_valid(record), (
            record
        )


ONE, TWO = {"prefixItems": [{"const": 1}]}, {"prefixItems": [True, {"const": 2}]}


@pytest.mark.parametrize(
    "schema",
    [
        ONE,
        {"items": {"type": "integer"}},
        {"contains": {"const": 1}, "maxContains": 1},
        {"$ref": "#/$defs/a", "$defs": {"a": {"allOf": [ONE, True]}}},
        {"anyOf": [ONE, TWO]},
        {"oneOf": [ONE, TWO]},
        {"if": ONE, "then": TWO},
        {"if": ONE, "else": TWO},
        {"not": {"not": ONE}},
        {"anyOf": [ONE, {"unevaluatedItems": {"const": 1}}]},
    ],
)
@pytest.mark.parametrize("unevaluated", [False, {"const": 2}])
def test_unevaluated_items_agree_with_jsonschema(schema, unevaluated):
    schema = schema | {"unevaluatedItems": unevaluated}
    validator, reference_validator = RecordValidator(schema, Path()), Draft202012Validator(schema)
    for record in ([*items] for length in range(4) for items in product([1, 2, "x"], repeat=length)):
        is_valid = validator.find_problem(json.dumps(record).encode()) is None
        assert is_valid == reference_validator.is_valid(record), record


def test_a_false_subschema_is_reported_at_its_path():
    assert validate_record({"properties": {"a": {"properties": {"b": False}}}}, '{"a":{"b":1}}') == (
        "a.b: 1 is not allowed here."
    )


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"definitions": {"order": {"type": "object"}}},
        {"$defs": {"order": {"type": "object"}}, "title": "Orders"},
        {"$ref": "settings.json"},
        {"allOf": [{}, True], "nullable": True},
        {"oneOf": [{}]},
        {"properties": {"mail": {"format": "email"}, "parent": {"$ref": "#"}}},
        {"contentSchema": {"type": "object"}},
        "settings.json",
    ],
)
def test_a_schema_without_rules_loads_but_fails_the_run(write, schema):
    write("settings.json", {"host": "localhost"})
    config = load_config(
        write("config.json", {"version": 1, "schema": schema, "validate": True, "steps": [{"type": "batch"}]})
    )
    with pytest.raises(SchemaError, match=r"it has no rules.*validate=false"):
        [*split_bytes(config, b"{}")]


@pytest.mark.parametrize(
    ("schema", "record"),
    [
        ({"not": {}}, "1"),
        ({"contains": {}}, "[]"),
        ({"additionalProperties": False}, '{"a":1}'),
        ({"properties": {"a": False}}, '{"a":1}'),
        ({"if": {"type": "null"}, "then": False}, "null"),
    ],
)
def test_an_applicator_alone_can_be_a_rule(schema, record):
    assert validate_record(schema, record) is not None


@pytest.mark.parametrize(
    ("schema", "record", "expected"),
    [
        ({"type": "number"}, rb'"a\ud83d"', r'The record: "a\ud83d" is not a number.'),
        ({"additionalProperties": False}, rb'{"\ud83d":1}', r'The record: the field "\ud83d" is not allowed.'),
        ({"additionalProperties": {"type": "string"}}, rb'{"a.\ud83d":1}', r'["a.\ud83d"]: 1 is not text.'),
    ],
)
def test_an_invalid_record_with_a_lone_surrogate_is_rejected(schema, record, expected):
    result = run([{"type": "batch"}], record, config={"validate": True, "schema": schema})
    assert [reject["message"] for reject in result.rejects] == [expected]
