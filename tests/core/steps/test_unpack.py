"""The rules of `unpack`, at each block size. The files in tests/cases have more examples."""

import base64
import gzip
import json
import tracemalloc

import pytest

from splitwright.core import parse_config, split_files
from splitwright.core.data.syntax import MAX_DEPTH, MAX_SCALAR_SIZE
from splitwright.core.readers import BLOCK_SIZE
from splitwright.core.steps.unpack import slicing
from support.running import run


@pytest.fixture(params=[BLOCK_SIZE, 1, 16])
def unpack(request):
    def run_unpack(packing, text, **options):
        step = {"type": "unpack", "as": packing} | options
        return run([step], text.encode(), block_size=request.param)

    return run_unpack


def assert_output(result, expected_text):
    assert (result.data.decode().strip(), result.causes) == (expected_text, [])


@pytest.mark.parametrize(
    ("rows", "expected", "rejected_paths"),
    [
        ('[[1,2],"n/a",[3]]', '[{"a":1,"b":2},{"a":3}]', ["r[1]"]),
        ('["n/a",[1],[2]]', '[{"a":1},{"a":2}]', ["r[0]"]),
        ('[[1],"n/a",{},null]', '[{"a":1},null]', ["r[1]", "r[2]"]),
        ("[0,0,0,[1]]", '[{"a":1}]', ["r[0]", "r[1]", "r[2]"]),
        ('["x",[1,2]]', '{"a":"x","b":[1,2]}', []),
        ("[null,null]", '{"a":null,"b":null}', []),
    ],
)
def test_a_value_among_rows_is_rejected_alone(unpack, rows, expected, rejected_paths):
    result = unpack("columns", f'{{"r":{rows}}}', path="r", names=["a", "b", "c"])
    assert result.data.decode() == f'{{"r":{expected}}}\n'
    assert [reject["path"] for reject in result.rejects] == rejected_paths


def test_an_element_with_mixed_cells_is_one_row(unpack):
    assert_output(unpack("columns", '{"r":[[[1],2]]}', path="r[]", names=["a", "b"]), '{"r":[{"a":[1],"b":2}]}')


def test_each_list_gets_the_names_from_its_own_object(unpack):
    result = unpack("columns", '{"t":[{"r":[[1]],"n":["a"]},{"r":[[2]],"n":["b"]}]}', path="t[].r", names_from="n")
    assert_output(result, '{"t":[{"r":[{"a":1}],"n":["a"]},{"r":[{"b":2}],"n":["b"]}]}')


def test_names_are_read_beside_a_selected_key(unpack):
    result = unpack("columns", '{"m":{"p":[1],"q":[2],"n":["a"]}}', path='m["p","q"]', names_from="n")
    assert_output(result, '{"m":{"p":{"a":1},"q":{"a":2},"n":["a"]}}')


@pytest.mark.parametrize(
    ("options", "pairs", "expected"),
    [
        ({}, '{"key":"b","ref":1},{"key":"c"},{"key":"d","value":null,"ref":1}', '"b":{"ref":1},"c":null,"d":null'),
        (
            {"key": "id.k"},
            '{"id":{"k":"b","n":1}},{"id":{"k":"c"}},{"id.k":"d"}',
            '"b":{"id":{"n":1}},"c":null,"d":null',
        ),
    ],
)
def test_a_pair_without_a_value_gives_its_other_fields(unpack, options, pairs, expected):
    result = unpack("pairs", f'[{pairs},{{"key":"z","id":{{"k":"z"}},"value":0}}]', **options)
    assert_output(result, f'{{{expected},"z":0}}')


def test_a_pair_that_is_a_list_without_a_value_gives_null(unpack):
    assert_output(unpack("pairs", '[["a",1],["b"]]', key="[0]", value="[1]"), '{"a":1,"b":null}')


def test_repeated_keys_are_numbered_in_each_list_separately(unpack):
    pairs = json.dumps([{"key": key, "value": 0} for key in ("a", "a_2", "A", "a")])
    expected = '{"a":0,"a_2":0,"a_3":0,"a_4":0}'
    assert_output(unpack("pairs", f"[{pairs},{pairs}]", path="[]", lowercase=True), f"[{expected},{expected}]")


def test_keys_stay_unique_in_a_very_long_list():
    keys = [*map(str, range(110_000)), "0", "0"]
    result = run([{"type": "unpack", "as": "pairs"}], json.dumps([{"key": key, "value": 0} for key in keys]).encode())
    assert [*json.loads(result.data)] == [*keys[:-2], "0_2", "0_3"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"attributes":[{"key":"a","x":0,"value":{"x":0,"intValue":"1"}}]}', '{"attributes":{"a":1}}'),
        ('{"body":{"arrayValue":{"x":0,"values":[{"boolValue":true,"x":0},{}]},"x":0}}', '{"body":[true,null]}'),
        (
            '{"filtered_attributes":[{"key":"a"}],"myAttributes":[]}',
            '{"filtered_attributes":{"a":null},"myAttributes":{}}',
        ),
        ('{"myAttributes":["a",{"intValue":"1"}]}', '{"myAttributes":["a",1]}'),
        ('{"other":{"stringValue":"a","x":0}}', '{"other":{"stringValue":"a","x":0}}'),
    ],
)
def test_otlp_with_unknown_fields_and_other_attribute_lists(unpack, text, expected):
    assert_output(unpack("otlp", text), expected)


def test_dynamodb_tag_variants(unpack):
    text = '{"a":{"m":{"b":{"l":[{"bOOL":true},{"nULLValue":true},{"nul":true},{"nS":["1.50"]},{"Ss":["c"]}]}}}}'
    assert_output(unpack("dynamodb", text), '{"a":{"b":[true,null,null,[1.50],["c"]]}}')


@pytest.mark.parametrize(
    ("packing", "value", "phrase"),
    [
        ("dynamodb", '{"a":{"L":[{"S":"a"},{"N":"x"},{"N":"y"}]}}', 'v has "x" where a number is expected.'),
        ("dynamodb", '{"a":{"S":1}}', 'v has {"S":1}, which is not a DynamoDB value'),
        ("dynamodb", '{"a":{"M":[]}}', "v has a list where an object belongs."),
        ("otlp", '{"attributes":[{"value":{}}]}', 'v has the attribute {"value":{}}'),
        ("otlp", '{"kvlistValue":{"values":1}}', "v has a number where a list of attributes belongs."),
        ("otlp", '{"arrayValue":[1]}', "v has a list where an object belongs."),
        ("pairs", '[{"key":true,"value":1}]', "v has an item whose key is a boolean."),
        ("json", '""', "It is empty."),
        ("json", '"eyJhIjoxfQ=="', "set base64 to true"),
        ("json", r'"\"\\\ud83d\""', "v does not contain JSON."),
        ("jsonl", '"1 [2"', "v does not contain JSON Lines."),
    ],
)
def test_an_invalid_value_rejects_its_record(unpack, packing, value, phrase):
    result = unpack(packing, f'{{"v":{value}}}', path="v")
    [reject] = result.rejects
    assert (result.data, reject["cause"], reject["path"]) == (b"", "Source data", "v")
    assert phrase in reject["message"]


@pytest.mark.parametrize(
    ("packing", "level", "plain_level", "leaf"),
    [
        ("otlp", '{"a":%s}', '{"a":%s}', '{"intValue":"1"}'),
        ("otlp", "[%s]", "[%s]", '{"intValue":"1"}'),
        ("otlp", '{"kvlistValue":{"values":[{"key":"a","value":%s}]}}', '{"a":%s}', '{"intValue":"1"}'),
        ("dynamodb", '{"M":{"a":%s}}', '{"a":%s}', '{"N":"1"}'),
        ("dynamodb", '{"L":[%s]}', "[%s]", '{"N":"1"}'),
    ],
)
def test_typed_values_at_the_depth_limit(unpack, packing, level, plain_level, leaf):
    text, expected = leaf, "1"
    for _ in range((MAX_DEPTH - 2) // (level.count("{") + level.count("["))):
        text, expected = level % text, plain_level % expected
    assert_output(unpack(packing, f'{{"v":{text}}}'), f'{{"v":{expected}}}')


@pytest.mark.parametrize(
    ("packing", "value", "expected"),
    [
        ("json", r'"{\"\ud83d\":\"\\ud83d \ud83d\"}"', r'{"\ud83d":"\ud83d \ud83d"}'),
        ("jsonl", r'"\"\ud83d\"\n\"\\udc00\""', r'["\ud83d","\udc00"]'),
        ("pairs", r'[{"key":"\ud83d","value":"\ud83d"},{"key":"\ud83d"}]', r'{"\ud83d":"\ud83d","\ud83d_2":null}'),
        ("dynamodb", r'{"\ud83d":{"S":"\ud83d"}}', r'{"\ud83d":"\ud83d"}'),
        (
            "otlp",
            r'{"attributes":[{"key":"\ud83d","value":{"stringValue":"\ud83d"}}]}',
            r'{"attributes":{"\ud83d":"\ud83d"}}',
        ),
    ],
)
def test_lone_surrogates_pass_through(unpack, packing, value, expected):
    assert_output(unpack(packing, f'{{"v":{value}}}', path="v"), f'{{"v":{expected}}}')


@pytest.mark.parametrize(
    ("data", "cause", "phrase"),
    [
        pytest.param(gzip.compress(b" " * (1 << 20)) * ((MAX_SCALAR_SIZE >> 20) + 1), "Too large", "32 MB", id="large"),
        pytest.param(gzip.compress(b"text")[:-4], "Source data", "truncated", id="truncated"),
        pytest.param(b"\xff", "Source data", "not UTF-8", id="binary"),
    ],
)
def test_undecodable_base64_is_rejected(data, cause, phrase):
    records = [{"v": base64.b64encode(data).decode()}, {"v": "YQ"}]
    result = run([{"type": "unpack", "path": "v", "as": "text", "base64": True}], records)
    assert (result.outputs, result.causes) == ([{"v": "a"}], [cause])
    assert phrase in result.rejects[0]["message"]


def encode_gzip(*members):
    return base64.b64encode(b"".join(map(gzip.compress, members))).decode()


@pytest.mark.parametrize("block_size", [BLOCK_SIZE, 16])
@pytest.mark.parametrize("packing", ["json", "jsonl", "text", "pairs"])
@pytest.mark.parametrize("max_bytes", [1, 40])
def test_slicing_gzip_values_does_not_change_the_result(monkeypatch, packing, block_size, max_bytes):
    texts = [b'{"a":[1.0]}', b"[]", b"{}", b'"x"', b"{", b'[{"key":"k","value":1},2]', b'[{"key":"k"}]', b"null"]
    values = [*map(encode_gzip, texts), encode_gzip(b"[1", b"]"), "H4sI", "H!", "e30", None, 1]
    records = [{"v": values}, *({"v": [value]} for value in values), {}, [{"v": values}]]
    steps = [{"type": "unpack", "path": "v[]", "as": packing, "base64": True}]
    data = "\n".join(map(json.dumps, records)).encode()
    expected = run(steps, data)
    monkeypatch.setattr(slicing, "MAX_DECOMPRESSED_BYTES", max_bytes)
    monkeypatch.setattr(slicing, "MAX_UNSPOOLED_BYTES", max_bytes)
    result = run(steps, data, block_size=block_size)
    assert result.data == expected.data
    assert sorted(map(str, result.rejects)) == sorted(map(str, expected.rejects))


@pytest.mark.parametrize(
    ("packing", "record_count", "values_per_record", "last_members"),
    [("json", 200, 1, []), ("text", 200, 1, []), ("json", 200, 1, [b" "]), ("json", 1, 200, [])],
)
def test_memory_does_not_grow_with_the_decompressed_size(
    tmp_path, packing, record_count, values_per_record, last_members
):
    value = encode_gzip(b'{"a":"%b"}' % (b"x" * 300_000), *last_members)
    (source := tmp_path / "input.jsonl").write_text(
        f"{json.dumps({'v': [value] * values_per_record})}\n" * record_count
    )
    config = parse_config({"version": 1, "steps": [{"type": "unpack", "path": "v[]", "as": packing, "base64": True}]})
    tracemalloc.start()
    try:
        split_files(config, [source], output=tmp_path / "out.jsonl")
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 30_000_000 < 60_000_000 < (tmp_path / "out.jsonl").stat().st_size
