"""The path, data and message of a reject."""

import pytest

from support.running import BLOCK_SIZES, run

RECORD = {
    "customers": ["unrelated"],
    "orders": [{"tags": ["a"]}, {"no": "2", "tags": "b"}],
    "by id": {"x.y": {"tags": True}},
}


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("step", "path", "data"),
    [
        ({"type": "messages", "path": "orders[].tags"}, "orders[1].tags", {"no": "2", "tags": "b"}),
        ({"type": "rows", "path": '["by id"].*.tags'}, 'by id["x.y"].tags', {"tags": True}),
        ({"type": "payloads", "path": "orders", "item_path": "no"}, "orders[0]", {"tags": ["a"]}),
        ({"type": "payloads", "path": "customers[].name"}, "customers[0]", "unrelated"),
        ({"type": "payloads", "path": '["by id"]'}, "by id", RECORD),
        (
            {"type": "filter", "path": "orders[].tags", "where": [{"field": "$", "test": "not empty"}]},
            "orders[1].tags",
            {"no": "2", "tags": "b"},
        ),
        ({"type": "map", "fields": [{"from": "absent", "required": True}]}, None, RECORD),
    ],
)
def test_a_reject_has_only_the_enclosing_element_and_its_path(step, path, data, block_size):
    (reject,) = run([step], [RECORD], block_size=block_size).rejects
    assert (reject["path"], reject["data"]) == (path, data)


def test_a_clash_on_a_parent_field_names_the_remedy():
    step = {"type": "payloads", "path": "l", "parent_fields": ["id"]}
    (reject,) = run([step], [{"id": "a", "l": [{"id": "b"}]}]).rejects
    assert '"as"' in reject["message"]


@pytest.mark.parametrize("line", [rb'{"a":"cut \ud83d"}', rb'{"cut \ud83d":"a"}'])
def test_a_lone_surrogate_passes_through_json_and_is_rejected_by_csv(line):
    steps, data = [{"type": "rows", "single_as_list": True, "item_prefix": None}], line + b'\n{"a":["\\ud83d"]}\n'
    assert run(steps, data).data == data
    result = run(steps, data, format="csv")
    assert (result.data, result.causes, result.report.outputs) == (b'a\r\n"[""\\ud83d""]"\r\n', ["Source data"], 1)


@pytest.mark.parametrize(
    ("options", "value", "expected_path"),
    [
        ({"single_as_list": True}, {"n": 1}, "xs"),
        ({"single_as_list": True}, [{"n": 1}], "xs[0]"),
        ({"mode": "string"}, "abcdefghijk", "xs"),
        ({"fixed_length": 3}, [1, 2, 3], "xs"),
    ],
)
def test_a_reject_path_has_only_indices_that_the_input_has(options, value, expected_path):
    result = run([{"type": "payloads", "path": "xs", "max_bytes": 5} | options], [{"xs": value}])
    assert [reject["path"] for reject in result.rejects] == [expected_path]
