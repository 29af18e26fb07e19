"""An irregular record among many similar ones gives the same result as it does alone."""

import io

import pytest

from splitwright.core import InputError, split_bytes
from support.running import make_config, run

REGULAR_LINE = b'{"id":1,"n":{"a":"x y","b":2},"xs":[{"k":1,"v":[1,2]},{"k":2,"v":"z"}]}'
ROWS = {"type": "rows", "path": "xs"}


def make_map_step(*columns):
    return {"type": "map", "optional": True, "fields": [{"from": column} for column in columns]}


PIPELINES = {
    "payloads": [{"type": "payloads", "path": "xs"}],
    "parent field": [{"type": "payloads", "path": "xs", "parent_fields": ["n.a"]}],
    "item path": [{"type": "payloads", "path": "xs", "item_path": "k"}],
    "messages": [{"type": "messages", "path": "xs"}],
    "nested list": [{"type": "messages", "path": "xs[].v", "single_as_list": True}],
    "rows": [ROWS],
    "flattened": [ROWS | {"flatten_nested": True}],
    "remove": [{"type": "remove", "path": "xs[].k"}],
    "remove several": [{"type": "remove", "path": "id", "also": ["n.a", "xs[].k", "n.b"]}],
    "flattened, remove": [ROWS | {"flatten_nested": True}, {"type": "remove", "path": "x.v", "also": ["parent.n.a"]}],
    "tables": [{"type": "tables", "copy_down": ["id", "n.a"]}],
    "chosen tables": [{"type": "tables", "lists": ["xs"], "separator": "."}],
    "tables at a path": [{"type": "tables", "path": "xs", "parent_fields": ["id"]}],
    "route": [{"type": "route", "by": "n.a"}],
    "map": [make_map_step("n")],
    "map of several": [make_map_step("id", "n.a", "xs[].k")],
    "filter": [{"type": "filter", "where": [{"field": "n.b", "value": 2}, {"field": "id", "value": 1}]}],
    "spaced key": [make_map_step("a b")],
    "rows, map": [ROWS, make_map_step("parent.id", "x.v", "parent.xs", "x")],
    "flattened, map": [ROWS | {"flatten_nested": True}, make_map_step("parent.n.a", "parent.n", "x.v")],
    "bare rows, map": [ROWS | {"parent_prefix": None}, make_map_step("id", "x.k")],
    "one prefix, map": [ROWS | {"parent_prefix": "p", "item_prefix": "p"}, make_map_step("p.k")],
}
IRREGULAR_LINES = {
    "a new key": REGULAR_LINE.replace(b'"id":1', b'"id":1,"a b":0'),
    "a new key in an item": REGULAR_LINE.replace(b'"k":2', b'"k":2,"id":0'),
    "keys in another order": REGULAR_LINE.replace(b'"k":2,"v":"z"', b'"v":"z","k":2'),
    "the list first": b'{"xs":[{"k":1}],"id":1}',
    "a repeated key": REGULAR_LINE.replace(b'"id":1', b'"id":0,"id":1'),
    "a repeated key, escaped": REGULAR_LINE.replace(b'"id":1', b'"id":0,"\\u0069d":1'),
    "a repeated list": REGULAR_LINE.replace(b'"id":1', b'"id":1,"xs":[{"k":0}]'),
    "a repeated list, escaped": REGULAR_LINE.replace(b'"id":1', b'"id":1,"x\\u0073":[{"k":0}]'),
    "a repeated key in an item": REGULAR_LINE.replace(b'"k":2', b'"k":0,"k":2'),
    "a repeated nested key": REGULAR_LINE.replace(b'"b":2', b'"b":2,"a":0'),
    "a space": REGULAR_LINE.replace(b"[1,2]", b"[1, 2]"),
    "a tab": REGULAR_LINE.replace(b"[1,2]", b"[1,\t2]"),
    "a carriage return": REGULAR_LINE.replace(b"[1,2]", b"[1,\r2]"),
    "two on a line": REGULAR_LINE + REGULAR_LINE,
    "one on two lines, and two on one": REGULAR_LINE.replace(b'"id":1,', b'"id":1,\n')
    + b"\n"
    + REGULAR_LINE
    + REGULAR_LINE,
    "a line break in a value": REGULAR_LINE.replace(b"[1,2]", b"[1,\n2]"),
    "a brace on its own line": b'{"xs":[1],"z":{}\n}\n' + REGULAR_LINE + REGULAR_LINE,
    "a line that ends in a colon": b'{"xs":[1],"z":\n{}}\n' + REGULAR_LINE + REGULAR_LINE,
    "a blank line": b"",
    "not UTF-8": REGULAR_LINE.replace(b"x y", b"x\xe9y"),
    "too deep": REGULAR_LINE.replace(b"[1,2]", b"[" * 300 + b"]" * 300),
    "too deep in objects": REGULAR_LINE.replace(b"[1,2]", b'{"a":' * 300 + b"1" + b"}" * 300),
    "null": b"null",
    "no keys": b"{}",
    "no items": b'{"xs":[]}',
    "null and plain items": b'{"id":1,"xs":[null,{},7]}',
    "a null and an empty object": b'{"id":1,"n":{},"xs":[null]}\n{"id":1,"n":null,"xs":null}',
    "a list of records": b"[%b,%b]" % (REGULAR_LINE, REGULAR_LINE),
    "keys that flatten alike": REGULAR_LINE.replace(b'"id":1', b'"id":1,"n.b":0'),
    "keys that flatten alike, escaped": REGULAR_LINE.replace(b'"id":1', b'"id":1,"n\\u002eb":0'),
    "keys with quotes that flatten alike": REGULAR_LINE.replace(b'"id":1', b'"id":1,"q.\\"r":0,"q":{"\\"r":1}'),
    "a key like an item's column": REGULAR_LINE.replace(b'"id":1', b'"id":1,"x.k":0'),
}


@pytest.mark.parametrize("irregular", IRREGULAR_LINES)
@pytest.mark.parametrize("pipeline", PIPELINES)
def test_an_irregular_line_gives_the_same_result_in_a_block_and_alone(pipeline, irregular):
    data = b"\n".join([*[REGULAR_LINE] * 3, IRREGULAR_LINES[irregular], *[REGULAR_LINE] * 2, b""])
    together, alone = (run(PIPELINES[pipeline], data, block_size=size, input_format="jsonl") for size in (10_000, 30))
    assert (together.data, sorted(together.causes), together.report) == (alone.data, sorted(alone.causes), alone.report)


def test_a_duplicate_key_on_a_parent_field_is_rejected_after_many_ordinary_lines():
    data = b'{"c":{"geo":"a"},"l":[1]}\n' * 15_000 + b'{"c":{"geo":"a","geo":"b"},"l":[1]}\n'
    result = run([{"type": "rows", "path": "l", "parent_fields": ["c.geo"], "flatten_nested": True}], data)
    assert [(reject["cause"], reject["record"]) for reject in result.rejects] == [("Duplicate key", 15_001)]


@pytest.mark.parametrize(
    ("steps", "column", "line"),
    [
        ([ROWS], "parent.a", b'{"a":0,"a":1,"xs":[{},{}]}'),
        ([ROWS], "x.a", b'{"xs":[{"a":0,"a":1}]}'),
        ([ROWS], "x.n.a", b'{"xs":[{"n":{"a":0,"a":1}}]}'),
        ([ROWS | {"path": "o.xs"}], "parent.o.a", b'{"o":{"a":0,"a":1,"xs":[{}]}}'),
        ([ROWS | {"flatten_nested": True}], "parent.n.a", b'{"n":{"a":0,"a":1},"xs":[{}]}'),
        ([ROWS | {"flatten_nested": True}], "x.n.a", b'{"xs":[{"n":{"a":0},"n":{"a":1}}]}'),
        ([ROWS | {"flatten_nested": True, "separator": "_"}], "x_n_a_b", b'{"xs":[{"n":{"a_b":0,"a_b":1}}]}'),
        ([{"type": "messages", "path": "xs"}], "a", b'{"a":0,"a":1,"xs":[1,2]}'),
        ([{"type": "messages", "path": "o.xs"}], "o.a", b'{"o":{"a":0,"a":1,"xs":[1]}}'),
    ],
)
def test_a_duplicate_key_is_rejected_only_if_the_next_map_reads_it(steps, column, line):
    result = run([*steps, make_map_step(column)], line)
    assert (result.data.splitlines()[0], result.causes) == (b'{"%b":1}' % column.encode(), ["Duplicate key"])
    assert run([*steps, make_map_step("other")], line).causes == []


def test_a_duplicate_key_is_rejected_if_a_filter_precedes_the_map():
    filter_step = {"type": "filter", "where": [{"field": "x.a", "value": 1}]}
    result = run([ROWS, filter_step, make_map_step("x.k")], b'{"xs":[{"a":0,"a":1,"k":2}]}')
    assert (result.data, result.causes) == (b'{"x.k":2}\n', ["Duplicate key"])


def test_equal_items_with_a_duplicate_key_are_each_rejected():
    result = run([ROWS], b'{"xs":[{"a":0,"a":1},{"a":0,"a":1}]}')
    assert [reject["path"] for reject in result.rejects] == ["xs[0]", "xs[1]"]


ONE = b'{"id":1,"xs":[{"k":1}]}\n'
SLASHED = b'{"a/b":[1]}\n'
NONE_THEN_SOME = b'{"id":1,"xs":[]}\n' * 400 + ONE * 50
FLAT = ROWS | {"flatten_nested": True}


@pytest.mark.parametrize(
    ("steps", "data"),
    [
        ([make_map_step("a b")], b'{"id":1}\n{"id":1,"a b":2}\n' * 300),
        ([{"type": "payloads", "path": "a/b"}], SLASHED * 500 + b'{"a\\/b":[0],"a/b":[1]}\n' + SLASHED * 60),
        ([ROWS | {"on_empty": "drop"}, make_map_step("parent.id")], NONE_THEN_SOME),
        ([{"type": "messages", "path": "xs", "on_empty": "drop"}, make_map_step("id")], NONE_THEN_SOME),
        ([ROWS | {"parent_prefix": None, "item_prefix": None}, make_map_step("k")], b'{"k":0,"xs":[{"k":1}]}'),
        (
            [FLAT | {"parent_prefix": None, "item_prefix": "p.q"}, make_map_step("p.q.k")],
            b'{"p":{"q":{"k":0}},"xs":[{"k":1}]}',
        ),
        ([{"type": "messages", "path": "xs"}, FLAT | {"single_as_list": True}, make_map_step("x.k")], ONE),
        ([FLAT | {"separator": "_"}, make_map_step("x_a_b")], b'{"xs":[{"a_b":1}]}'),
        ([FLAT | {"parse_json_text": True}, make_map_step("x.a.b")], b'{"xs":"[{\\u0022a.b\\u0022:1}]"}'),
        ([ROWS | {"holds": "values"}, make_map_step("x")], ONE),
        ([ROWS | {"index_field": "i"}, make_map_step("i")], ONE),
        ([ROWS | {"parent_fields": []}, make_map_step("parent.id")], ONE),
        ([ROWS | {"path": "o.xs"}, make_map_step("parent.o.n")], b'{"o":{"n":5,"xs":[{"k":1}]}}'),
        ([ROWS | {"path": "*.xs"}, make_map_step("entry._key")], b'{"a":{"xs":[{"k":1}]}}'),
        ([ROWS], b'{"xs":[{"k":0,"k":1}]}'),
        (
            [make_map_step("é")],
            '{"é":1}\n'.encode() * 500 + '{"é":0,"\\u00E9":1}\n'.encode() + '{"é":1}\n'.encode() * 60,
        ),
    ],
)
def test_unusual_options_give_the_same_result_for_any_block_size(steps, data):
    assert run(steps, data, block_size=2000) == run(steps, data)


def test_a_column_of_plain_and_nested_values_is_not_quoted_as_one():
    assert run([make_map_step("a")], b'{"a":1}\n{"a":[1,2]}\n', format="csv").data == b'a\r\n1\r\n"[1,2]"\r\n'


@pytest.mark.parametrize(
    ("irregular", "cell"),
    [
        (b'"a\\"b\\n"', b'"a""b\n"'),
        (b'""', b'""'),
        (b'"\\u003d1"', b'"\'=1"'),
        (b'"\\uff1d1"', '"\'\uff1d1"'.encode()),
        (b'"\\t1"', b'"\'\t1"'),
        (b'"\\r1"', b'"\'\r1"'),
        (b'"\\n1"', b'"\'\n1"'),
        (b"null", b""),
        (b"7", b"7"),
    ],
)
def test_one_irregular_cell_in_a_column_of_escaped_text(irregular, cell):
    data = b"".join(b'{"a":%b,"b":1}\n' % value for value in (b'"\\u00e9"', irregular, b'"\\u00e9"'))
    regular = '"é",1'.encode()
    expected = b"\r\n".join([b"a,b", regular, cell + b",1", regular, b""])
    assert run([make_map_step("a", "b")], data, format="csv", input_format="jsonl").data == expected


@pytest.mark.parametrize(("irregular", "expected"), [(b"{}", b'{"id":1}'), (b'"text"', b'{"value":"text","id":1}')])
def test_a_parent_field_follows_an_item_with_no_members(irregular, expected):
    steps = [{"type": "payloads", "path": "xs", "unwrap_single": True, "parent_fields": ["id"]}]
    outputs = run(steps, b'{"id":1,"xs":[{"k":1},%b]}' % irregular).data
    assert outputs.splitlines() == [b'{"k":1,"id":1}', expected]


def split_with_api(data, input_format):
    try:
        split = split_bytes(
            make_config({"type": "remove", "path": "a.b", "optional": True}), data, input_format=input_format
        )
        return [*split], split.rejects
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("input_format", ["auto", "jsonl", "text"])
@pytest.mark.parametrize(
    "data",
    [
        *IRREGULAR_LINES.values(),
        b'\n\n {"a": [1,\n2]}\r\n',
        b'[{"a":{"b":1,"b":2}},\n{"a":{"c":1,"c":2}}]',
        b"7",
        b'\n"a"\n',
    ],
)
def test_small_bytes_give_what_a_stream_of_them_gives(data, input_format):
    assert split_with_api(data, input_format) == split_with_api(io.BytesIO(data), input_format)


def test_a_lone_record_after_blank_lines_is_numbered_by_its_line():
    data = b'\n\n{"a":{},"a":{"b":1}}\n'
    assert split_with_api(data, "auto") == split_with_api(io.BytesIO(data), "auto")
    assert split_with_api(data, "auto")[1][0].record == 3
