from decimal import Decimal

import pytest

from splitwright.core.schema.documents import SchemaError, read_document
from splitwright.core.schema.validation import RecordValidator

STRING_LITERALS = [
    "on",
    "no",
    "1_000",
    "0b1",
    "1:30",
    "2026-01-31",
    "-0x1",
    "0xG",
    "=",
    "tRUE",
    ".inf",
    ".nan",
    "1.2.3",
]


@pytest.mark.parametrize(
    ("literal", "value"),
    [
        ("0xFFFF", 65535),
        ("0o17", 15),
        ("017", 17),
        ("+5", 5),
        ("19.90", Decimal("19.90")),
        ("1e3", Decimal("1e3")),
        ("-.5", Decimal("-0.5")),
        ("1.", Decimal(1)),
        ("TRUE", True),
        ("~", None),
        ("", None),
        ("'0xFFFF'", "0xFFFF"),
        ("!!str 5", "5"),
        ("! 5", "5"),
        ('!!int "0x10"', 16),
        ("{0x10: 1, true: 2}", {"0x10": 1, "true": 2}),
        ("{b: 0, <<: [{a: 1}, {a: 2, b: 2}], '<<': 3}", {"a": 1, "b": 0, "<<": 3}),
        *((text, text) for text in STRING_LITERALS),
    ],
)
def test_scalars_follow_the_yaml_core_schema(write, literal, value):
    assert repr(read_document(write("s.yaml", f"a: {literal}"))["a"]) == repr(value)


def test_a_limit_may_be_hexadecimal(write, tmp_path):
    write("s.yaml", "maximum: 0xFFFF")
    assert RecordValidator("s.yaml", tmp_path).find_problem(b"65536") == "The record: 65536 is more than 65535."


@pytest.mark.parametrize("level", ["[{}]", "{{allOf: [{}]}}", "{{<<: [{}]}}", "{{[{}]: 1}}"])
def test_exponential_alias_expansion_is_rejected(write, level):
    lines = ["a0: &a0 {type: string}"]
    lines += [f"a{n}: &a{n} " + level.format(", ".join([f"*a{n - 1}"] * 9)) for n in range(1, 30)]
    with pytest.raises(SchemaError, match=r"s.yaml is too large: with \*a\d at line \d, its aliases expand"):
        read_document(write("s.yaml", "\n".join(lines)))


def test_many_aliases_of_a_long_string_are_rejected(write):
    with pytest.raises(SchemaError, match="aliases expand"):
        read_document(write("s.yaml", f"a: &a {'x' * 100_000}\nenum: [{'*a, ' * 1_000}]"))


def test_many_small_aliases_are_accepted(write):
    text = f"a: &a {{type: string, maxLength: 10}}\nb: [{'*a, ' * 50_000}]"
    assert read_document(write("s.yaml", text))["b"] == [{"type": "string", "maxLength": 10}] * 50_000


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("s.yaml", "[" * 5_000 + "]" * 5_000, "nested too deeply|nesting depth"),
        ("s.yaml", "a: &a [*a]", "no anchor"),
        ("s.yaml", "a: !!int x", "int at line 1 is malformed"),
        ("s.yaml", "a: 1e99999999999999999999", "too large"),
        ("s.json", '{"a": 1e99999999999999999999}', "too large"),
    ],
    ids=range(5),
)
def test_parse_errors_name_their_cause(write, name, text, message):
    with pytest.raises(SchemaError, match=message):
        read_document(write(name, text))
