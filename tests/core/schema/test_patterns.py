import json
import time
from pathlib import Path

import pytest

from splitwright.core import SplitwrightError, split_bytes
from splitwright.core.schema.documents import SchemaError
from splitwright.core.schema.example_generator import generate_example_record
from splitwright.core.schema.loading import load_schema
from splitwright.core.schema.patterns import Pattern
from splitwright.core.schema.validation import RecordValidator
from support.running import make_config

WORDS_PATTERN, WORDS_NEAR_MISS = "^([a-zA-Z]+ ?)*$", "a" * 40 + "1"
EXPONENTIAL_PATTERN, EXPONENTIAL_NEAR_MISS = "^(a|aa)+$", "a" * 90 + "1"


def create_pattern_cases(pattern, text):
    """Return a (schema, record) pair for each keyword that matches `pattern` against `text`."""
    pattern_properties = {"patternProperties": {pattern: True}}
    return [
        ({"pattern": pattern}, text),
        ({"propertyNames": {"pattern": pattern}}, {text: 1}),
        (pattern_properties | {"additionalProperties": False}, {text: 1}),
        ({"additionalProperties": False} | pattern_properties, {text: 1}),
        ({"unevaluatedProperties": False, "allOf": [pattern_properties]}, {text: 1}),
    ]


def validate_record(schema, record):
    return RecordValidator(schema, Path()).find_problem(json.dumps(record).encode())


@pytest.mark.parametrize(
    ("pattern", "valid", "invalid"),
    [
        (r"^[\w-_]+$", "a-b", "a`b"),
        (r"^[\w-.]+$", "a-b.c", "é"),
        (r"^[.-\w]+$", "a-b.c", "/"),
        (r"^[\d-x-z]+$", "1-xz", "y"),
        (r"^[\p{L}-.]+$", "é-.", "1"),
        (r"^[^\W_]+$", "a1", "_"),
        (r"^[^\S\n]$", "\ufeff", "\x1c"),
        (r"^[+--]$", ",", "."),
        (r"^[a&&b||~~[]+$", "a&|~[", "c"),
        (r"^[[:alpha:]]$", "a]", "b"),
        (r"^[^]$", "\n", ""),
        (r"a[]|b", "b", "a"),
        (r"^.$", "😀", "\r"),
        (r"(?s)^.$", "\r", ""),
        (r"\bb", "éb", "ab"),
        (r"^a{e}$", "a{e}", "b"),
        (r"^[\uD83D\uDE00-\uD83D\uDE02]$", "😁", "😃"),
        (r"^(a)?\1b$", "b", "ab"),
        (r"(?<=a+)b", "aab", "b"),
        (r"^\-\_\cJ[\b]$", "-_\n\b", "-"),
        (WORDS_PATTERN, "some words", WORDS_NEAR_MISS),
    ],
)
def test_patterns_have_javascript_semantics(pattern, valid, invalid):
    assert [validate_record(*case) for case in create_pattern_cases(pattern, valid)] == [None] * 5
    assert all(validate_record(*case) for case in create_pattern_cases(pattern, invalid))


def test_nested_quantifiers_reject_each_record_without_a_timeout():
    schema = {"properties": {"name": {"type": "string", "pattern": WORDS_PATTERN}}}
    config = make_config({"type": "messages", "path": "name", "mode": "string"}, schema=schema, validate=True)
    run = split_bytes(config, b'{"name":"%s"}\n' % WORDS_NEAR_MISS.encode() * 500)
    assert [*run] == []
    assert [reject.message for reject in run.rejects] == [
        f'name: "{WORDS_NEAR_MISS}" does not match the pattern "{WORDS_PATTERN}".'
    ] * 500


@pytest.mark.sweep
@pytest.mark.parametrize(("schema", "record"), create_pattern_cases(EXPONENTIAL_PATTERN, EXPONENTIAL_NEAR_MISS))
def test_the_first_timeout_fails_the_run(schema, record):
    config = make_config({"type": "batch"}, schema=schema, validate=True)
    with pytest.raises(SplitwrightError, match=r'pattern \^\(a\|aa\)\+\$ takes too long on "aaa'):
        [*split_bytes(config, (json.dumps(record) + "\n").encode() * 10_000)]


def test_slow_matches_share_one_time_budget():
    pattern = Pattern(EXPONENTIAL_PATTERN)
    with pytest.raises(SchemaError, match="takes too long"):
        for _ in range(2_000):
            pattern.matches("a" * 25 + "1")


def test_fast_matches_never_exhaust_the_time_budget():
    pattern = Pattern("^[a-z]+$")
    deadline = time.thread_time() + 1.3  # Longer than the shared budget of one second.
    while time.thread_time() < deadline:
        assert pattern.matches("a" * 50_000)


def test_example_generation_does_not_evaluate_patterns():
    field = {"type": "string", "pattern": EXPONENTIAL_PATTERN, "examples": [EXPONENTIAL_NEAR_MISS]}
    schema = {
        "properties": {"a": field, EXPONENTIAL_NEAR_MISS: True},
        "patternProperties": {EXPONENTIAL_PATTERN: field},
    }
    assert json.loads(generate_example_record(load_schema(schema)))["a"] == EXPONENTIAL_NEAR_MISS


@pytest.mark.parametrize("pattern", ["a{1000000000}", "((a{1000}){1000}){1000}", "(" * 30 + "a" + ")+" * 30])
def test_excessive_repetition_is_rejected(pattern):
    with pytest.raises(SchemaError, match="more than 200,000 repetitions"):
        Pattern(pattern)


def test_a_large_upper_bound_is_accepted():
    assert Pattern("^(a{1,1000000}b){0,1000000}$").matches("aab")
