"""The `remove` step: multiple paths, and keys that earlier steps renamed or copied."""

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from splitwright.core.errors import ConfigError
from support import strategies
from support.exact import as_lines
from support.running import BLOCK_SIZES, run

NAMES = ["a", "b", "a.b", "a.c", "a.b.c", "ab"]
_values = st.sampled_from([None, None, 1, "x", '{"b":1}', {}, {"b": 1, "c": None}, {"b.c": 1}, [{"b": 1}]])
_records = st.lists(st.dictionaries(st.sampled_from(NAMES), _values, max_size=4), min_size=1, max_size=3)
_paths = st.lists(st.sampled_from([*NAMES, '["a.c"].d', "a[].d", "*.c"]), min_size=2, max_size=5, unique=True)


@given(_paths, _records, strategies.block_sizes)
@example(["a.b", "*.c"], [{"a": '{"b":1}', "b": 1}, {"b": 2}], BLOCK_SIZES[0])
@example(["a.b", '["a.c"].d'], [{"a.b": None}, {"a.c": None}], BLOCK_SIZES[0])
def test_several_paths_give_what_a_step_for_each_gives(paths, records, block_size):
    options = {"block_size": block_size}
    together = run([{"type": "remove", "path": paths[0], "also": paths[1:]}], records, **options)
    apart = run([{"type": "remove", "path": path} for path in paths], records, **options)
    assume("Name clash" not in apart.causes + together.causes)  # Another path of the same step can resolve a clash.
    if "*.c" in paths and apart.rejects:
        # One step rejects only an entry that `*` matches, even if another path names it. Alone, that path rejects the
        # record, so the separate steps can output fewer records, but never different ones.
        remaining = iter(together.outputs)
        assert together.rejects and all(output in remaining for output in apart.outputs)
        return
    assert (together.data, sorted(together.causes)) == (apart.data, sorted(apart.causes))
    if not apart.rejects:  # A skipped record hides its keys from the later steps.
        # One step also sees the keys that its other paths remove, and may take one for the intended spelling.
        misspelled = {one.name for one in together.report.steps[0].missing if one.nearest}
        expected = get_missing_paths(apart)
        assert [name for name in get_missing_paths(together) if name in expected or name not in misspelled] == expected


def test_an_entry_that_a_wildcard_and_a_key_both_match_is_rejected_without_its_record():
    result = run([{"type": "remove", "path": "a.b", "also": ["*.c"]}], [{"a": '{"b":1}', "b": 1}])
    assert (result.data, len(result.rejects)) == (b'{"b":1}\n', 1)


def get_missing_paths(result):
    return [one.name for step in result.report.steps for one in step.missing]


def test_several_flattened_columns_are_removed():
    records = [{"xs": [{"id": 1, "buyer": None}, {"id": 2, "buyer": {"ssn": 1, "tax": 2}}]}]
    rows = {"type": "rows", "path": "xs", "item_prefix": None, "flatten_nested": True}
    result = run([rows, {"type": "remove", "path": "buyer.ssn", "also": ["id", "absent"]}], records)
    assert (result.data, get_missing_paths(result)) == (b'{"buyer":null}\n{"buyer.tax":2}\n', ["absent"])


SECRET_RECORDS = [
    {"top": "SECRET", "orders": [{"card": {"no": "SECRET"}, "l": [{"pin": "SECRET", "k": "a"}]}]},
    {"top": "SECRET", "orders": {"card": {"no": "SECRET"}, "l": [{"pin": "SECRET", "k": "b"}]}},
]
ROWS = {"type": "rows", "path": "orders.l"}
FLAT = ROWS | {"flatten_nested": True}
PASS_THROUGH = {"type": "messages", "path": "orders.l", "pass_through": True}
JOIN = {"type": "join"}


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("steps", "paths"),
    [
        ([ROWS], ["top", "order.card.no", "l.pin"]),
        ([ROWS], ["parent.top", "parent.orders.card", "l.pin"]),
        ([ROWS | {"item_prefix": None}], ["parent.top", "order.card.no", "pin"]),
        ([FLAT | {"item_prefix": None}], ["top", "parent.top", "order.card", "pin"]),
        ([ROWS | {"parent_prefix": "p"}], ["top", "p.orders.card", "l.pin"]),
        ([FLAT], ["top", "parent.orders.card", "l.pin"]),
        ([FLAT | {"separator": "_"}], ["top", "order_card", "l_pin"]),
        ([FLAT | {"separator": "_"}], ["top", "order_card_no", "l.pin"]),
        ([ROWS | {"separator": "/"}], ["top", "order.card.no", "l/pin"]),
        ([FLAT | {"separator": "_"}, {"type": "batch"}], ["top", "order_card", "l_pin"]),
        (
            [FLAT | {"separator": "_"}, {"type": "messages", "path": "l_k", "mode": "string", "parts": True}, JOIN],
            ["top", "order_card", "l.pin"],
        ),
        ([PASS_THROUGH], ["top", "orders.card.no", "orders.l.pin"]),
        (
            [PASS_THROUGH | {"path": "orders.l"}, {"type": "batch", "wrap": "w"}],
            ["w.top", "w.orders.card", "w.orders.l.pin"],
        ),
        (
            [PASS_THROUGH, {"type": "rows", "single_as_list": True, "item_prefix": "m", "flatten_nested": True}],
            ["m.top", "m.orders.card", "m.orders.l.pin"],
        ),
    ],
)
def test_a_removed_key_is_gone_under_every_name(steps, paths, block_size):
    result = run(
        [*steps, {"type": "remove", "path": paths[0], "also": paths[1:]}], SECRET_RECORDS, block_size=block_size
    )
    assert b"SECRET" not in result.data
    assert (result.data.count(b'"a"') > 0, result.data.count(b'"b"') > 0, result.report.exit_status) == (True, True, 0)


@pytest.mark.parametrize(
    ("options", "record", "path"),
    [
        ({"mode": "object"}, {"l": {"x": {"pin": "SECRET", "k": "a"}}}, "l.pin"),
        ({"item_path": "node"}, {"l": [{"node": {"pin": "SECRET", "k": "a"}}]}, "l.pin"),
        ({"path": ""}, [{"pin": "SECRET", "k": "a"}], "pin"),
    ],
)
def test_a_key_removed_from_an_item_is_removed_from_the_pass_through_copy(options, record, path):
    steps = [{"type": "messages", "path": "l", "pass_through": True} | options, {"type": "remove", "path": path}]
    data = run(steps, [record]).data
    assert (data.count(b"SECRET"), data.count(b'"k":"a"')) == (0, 2)


def test_removing_from_the_pass_through_copy_leaves_the_message_alone():
    steps = [{"type": "messages", "path": "l", "pass_through": True}, {"type": "remove", "path": "_input.id"}]
    assert run(steps, [{"id": "a", "l": ["b"]}]).outputs == [{"id": "a", "l": "b", "_input": {"l": ["b"]}}]


UNPREFIXED = {"type": "rows", "path": "data.items", "item_prefix": None}
NESTED_IDS = {"id": 7, "data": {"items": [{"id": 1}]}}
UNDERSCORED = FLAT | {"separator": "_"}
PREFIXED = ROWS | {"parent_prefix": "p"}
MARKED = {"path": "orders[].l"}


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("steps", "path", "record", "expected"),
    [
        ([UNPREFIXED], "parent.id", NESTED_IDS, [{"id": 1}]),
        ([UNPREFIXED], "id", NESTED_IDS, [{"parent.id": 7}]),
        ([UNPREFIXED], "parent.id", {"id": 7, "data": [{"items": [{"n": 1}]}]}, [{"n": 1}]),
        ([UNPREFIXED], "parent.id", {"data": [{"items": [{"id": 1}]}]}, [{"id": 1}]),
        ([UNPREFIXED | {"path": "orders.l"}], "order.id", {"orders": {"id": 7, "l": [{"id": 1}]}}, [{"id": 1}]),
        (
            [ROWS | {"parent_prefix": "p"}],
            "p.orders.id",
            {"id": 7, "orders": [{"id": 1, "l": [2]}]},
            [{"id": 7, "l": 2}],
        ),
        ([ROWS | {"parent_prefix": "p"}], "id", {"id": 7, "orders": {"id": 1, "l": [2]}}, [{"p.orders.id": 1, "l": 2}]),
        ([FLAT], "id", {"parent": {"id": 1}, "orders": [{"l": [2]}]}, [{"parent.id": 1, "l": 2}]),
        ([FLAT | MARKED], "parent.id", {"id": 7, "parent": {"id": 1}, "orders": [{"l": [2]}]}, [{"id": 7, "l": 2}]),
        (
            [{"type": "messages", "path": "*"}],
            "staff.name",
            {"staff": [{"name": "Ann"}], "products": [{"name": "Tea"}]},
            [{"staff": {}}, {"products": {"name": "Tea"}}],
        ),
        (
            [{"type": "rows", "path": "a.b"}, {"type": "rows", "path": "*", "item_prefix": None}],
            "id",
            {"c": [{"id": 1, "z": {"id": 2}}]},
            [{"entry._key": "parent.c", "z": {"id": 2}}],
        ),
        ([PREFIXED | MARKED], "p.id", {"id": 7, "orders": [{"id": 1, "l": [2]}]}, [{"id": 7, "l": 2}]),
        ([PREFIXED | MARKED], "p.id", {"id": 7, "orders": {"id": 1, "l": [2]}}, [{"id": 7, "l": 2}]),
        ([PREFIXED], "p.id", {"id": 7, "orders": {"n": 1, "l": [2]}}, [{"p.orders.n": 1, "l": 2}]),
        ([ROWS], "id", {"parent": {"id": 1}, "orders": [{"l": [2]}]}, [{"parent": {"id": 1}, "l": 2}]),
        ([FLAT], "id", {"id": 7, "parent": {"id": 1}, "orders": [{"l": [2]}]}, [{"parent.id": 1, "l": 2}]),
        ([UNDERSCORED], "l_a", {"l": [{"a": 1}], "orders": {"l": [{"a": 2}]}}, [{"parent_l": [{"a": 1}]}]),
        ([UNDERSCORED], "id", {"parent_id": 1, "orders": [{"l": [2]}]}, [{"parent_id": 1, "l": 2}]),
        ([UNDERSCORED | MARKED], "parent_id", {"id": 7, "parent_id": 1, "orders": [{"l": [2]}]}, [{"id": 7, "l": 2}]),
        (
            [UNDERSCORED | {"path": "l"}],
            "parent_c.tax_id",
            {"c": [{"tax_id": "SECRET", "tax": {"id": 3}}], "l": [2]},
            [{"parent_c": [{"tax": {"id": 3}}], "l": 2}],
        ),
        (
            [{"type": "map", "keep_others": True, "fields": [{"from": "c.n", "to": "n"}]}],
            "c",
            {"c": {"n": 1}},
            [{"n": 1}],
        ),
    ],
)
def test_an_alias_matches_only_values_with_the_same_source(steps, path, record, expected, block_size):
    assert run([*steps, {"type": "remove", "path": path}], [record], block_size=block_size).data == as_lines(expected)


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("step", "paths", "record", "column"),
    [
        (UNPREFIXED, ["ssn"], {"ssn": 7, "data": {"items": [{"n": 1}]}}, "parent.ssn"),
        (ROWS | {"parent_prefix": "p"}, ["p.ssn"], {"orders": {"ssn": 7, "l": [2]}}, "p.orders.ssn"),
        (ROWS | {"parent_prefix": "p"}, ["p.ssn", "ssn"], {"ssn": 1, "orders": {"ssn": 7, "l": [2]}}, "p.orders.ssn"),
        (PREFIXED, ["p.ssn"], {"ssn": 7, "orders": [{"ssn": 1, "l": [2]}]}, "ssn"),
        (PREFIXED, ["p.ssn"], {"ssn": 7, "orders": {"ssn": 1, "l": [2]}}, "p.orders.ssn"),
        (FLAT | {"parent_prefix": None}, ["ssn"], {"ssn": 7, "orders": {"ssn": 1, "l": [2]}}, "orders.ssn"),
        (PREFIXED, ["p.c.ssn"], {"c": {"ssn": 7}, "orders": [{"c": {"ssn": 1}, "l": [2]}]}, "c"),
        (FLAT, ["parent.id"], {"id": 7, "parent": None, "orders": [{"l": [2]}]}, "id"),
        (ROWS, ["parent.id"], {"id": 7, "parent": {"id": 1}, "orders": [{"l": [2]}]}, "id"),
    ],
)
def test_a_row_is_rejected_if_the_path_may_name_either_of_two_fields(step, paths, record, column, block_size):
    result = run([step, {"type": "remove", "path": paths[0], "also": paths[1:]}], [record], block_size=block_size)
    assert (result.data, result.causes) == (b"", ["Name clash"])
    assert result.rejects[0]["message"].startswith(f'The column "{column}" may be the field that "{paths[0]}" removes')


USER_COUNTS = {"users_count": 1, "users": [{"count": 2}]}


def run_underscored(paths, fields, later_steps=(), **options):
    """The second record has neither of the fields that the tests make clash."""
    steps = [UNDERSCORED, *later_steps, {"type": "remove", "path": paths[0], "also": paths[1:]}]
    return run(steps, [{"orders": [fields | {"l": [3]}]}, {"orders": [{"users": [{}], "l": [4]}]}], **options)


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize("later_steps", [[], [{"type": "batch", "batch_size": 2}]])
@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (USER_COUNTS, "Name clash"),
        ({"users": [[{}, {"count": 2}]]}, "Name clash"),
        ({"users": [{"count.x": 2}]}, "Name clash"),
        ({"users_count": 1, "users": {"count": {"x": 2}}}, "Name clash"),
        ({"users_count": {"y": 1}, "users": {"count": {"x": 2}}}, "Name clash"),
        ({"users": '{"count": 2}'}, "Source data"),
    ],
)
def test_a_row_is_rejected_if_a_joined_name_may_be_another_field(fields, cause, later_steps, block_size):
    result = run_underscored(["order_users_count"], fields, later_steps, block_size=block_size)
    assert (result.data.strip(b"[]\n"), result.causes) == (b'{"order_users":[{}],"l":4}', [cause])


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("paths", "fields", "expected"),
    [
        (["order.users_count"], USER_COUNTS, {"order_users": [{"count": 2}]}),
        (["order.users.count"], USER_COUNTS, {"order_users_count": 1, "order_users": [{}]}),
        (["order_users[].count"], USER_COUNTS, {"order_users_count": 1, "order_users": [{}]}),
        (["order_users_count", "order_users.count"], USER_COUNTS, {"order_users": [{}]}),
        (["order_users_count", "order_users"], USER_COUNTS, {}),
        (["order_users_count"], {"users_count": 1, "users": [{"n": 2}]}, {"order_users": [{"n": 2}]}),
        (["order_users_count"], {"users": {"count": {"x": 1, "y": 2}, "n": 2}}, {"order_users_n": 2}),
        (["order_users_count", "order.users.count"], {"users_count": 1, "users": {"count": {"x": 2}}}, {}),
    ],
)
def test_a_path_that_names_one_field_removes_only_that(paths, fields, expected, block_size):
    result = run_underscored(paths, fields, block_size=block_size)
    assert (result.data.splitlines(keepends=True)[0], result.causes) == (as_lines([expected | {"l": 3}]), [])


def test_a_joined_name_does_not_delete_another_field_that_map_listed():
    select = {"type": "map", "fields": [{"from": name} for name in ("users", "users_count", "l")]}
    steps = [select, UNDERSCORED | {"path": "l"}, {"type": "remove", "path": "parent_users_count"}]
    result = run(steps, [USER_COUNTS | {"l": [3]}, {"users": {"count": 2}, "l": [4]}])
    assert (result.data, result.causes) == (b'{"l":4}\n', ["Name clash"])


COPY_ROWS = [{"type": "messages", "path": "q", "pass_through": True}, UNDERSCORED | {"path": "l"}]
COPY_ONLY_ROWS = [COPY_ROWS[0], COPY_ROWS[1] | {"parent_fields": ["_input"]}]
RENAME_ROWS = [{"type": "map", "keep_others": True, "fields": [{"from": "o", "to": "c"}]}, COPY_ROWS[1]]


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("steps", "path", "record"),
    [
        (COPY_ONLY_ROWS, "parent_users_count", USER_COUNTS),
        (COPY_ONLY_ROWS, "parent_users_count", {"users": [{"count": 2}]}),
        (COPY_ONLY_ROWS, "parent_users_count", {"users_count": 1, "users": {"count": {"x": 2}}}),
        (RENAME_ROWS, "parent_o_users_count", {"o": USER_COUNTS}),
        (RENAME_ROWS, "parent_o_users_count", {"o": {"users_count": 1, "users": {"count": {"x": 2}}}}),
        (RENAME_ROWS, "parent_o_count", {"o": [{"count": 2}]}),
        (RENAME_ROWS, "parent_o_count", {"o": {"count": 2}, "o_count": 1}),
    ],
)
def test_a_joined_name_also_clashes_in_a_copy(steps, path, record, block_size):
    result = run([*steps, {"type": "remove", "path": path}], [{"q": [1], "l": [1]} | record], block_size=block_size)
    assert (result.data, {*result.causes}) == (b"", {"Name clash"})


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("steps", "paths", "record"),
    [
        (COPY_ROWS, ["l_card_no"], {"l": [{"card": {"no": "SECRET", "k": "kept"}}]}),
        (COPY_ROWS, ["l_card_no"], {"l": [{"card_no": "SECRET", "card": [{"k": "kept"}]}]}),
        (COPY_ROWS, ["l.card_no"], {"l": [{"card_no": "SECRET", "card": [{"no": "kept"}]}]}),
        (COPY_ROWS, ["l_a_b.no"], {"l": [{"a": {"b": [{"no": "SECRET", "k": "kept"}]}}]}),
        (COPY_ROWS, ["l_a_no", "l.a.no"], {"l": [{"a_no": "SECRET", "a": [{"no": "SECRET", "k": "kept"}]}]}),
        (COPY_ROWS, ["parent_card_no"], {"card": {"no": "SECRET", "k": "kept"}}),
        ([COPY_ROWS[0], UNDERSCORED], ["order_no"], {"orders": [{"no": "SECRET", "l": [{"k": "kept"}]}]}),
        (COPY_ROWS[::-1], ["l_card_no"], {"l": [{"card": {"no": "SECRET", "k": "kept"}}]}),
        (RENAME_ROWS, ["parent_o_card_no"], {"o": {"card": {"no": "SECRET", "k": "kept"}}}),
    ],
)
def test_a_joined_name_of_one_field_is_removed_from_its_copies(steps, paths, record, block_size):
    remove = {"type": "remove", "path": paths[0], "also": paths[1:]}
    result = run([*steps, remove], [{"q": [1], "l": [1]} | record], block_size=block_size)
    assert (b"SECRET" in result.data, b"kept" in result.data, result.causes) == (False, True, [])


@pytest.mark.parametrize("item", [USER_COUNTS, {"users_count": 1, "users": {"count": {"x": 2}}}])
def test_an_item_with_a_clash_is_also_rejected_from_the_copy_in_another_row(item):
    result = run([*COPY_ROWS, {"type": "remove", "path": "l_users_count"}], [{"q": [1], "l": [{}, item]}])
    assert ([row["parent__input_l"] for row in result.outputs], {*result.causes}) == ([[{}]], {"Name clash"})


def test_a_joined_name_does_not_leak_from_a_list_in_another_layout():
    steps = [UNDERSCORED, {"type": "remove", "path": "order_card_no"}]
    result = run(steps, [{"orders": {"card": [{"no": "SECRET"}], "l": [1]}}])
    assert (result.data, result.causes) == (b"", ["Name clash"])
    assert result.rejects[0]["message"].startswith('"order_card_no" may name order')


def test_level_tags_do_not_change_key_literals():
    steps = [ROWS | {"item_prefix": None}, {"type": "remove", "path": "b"}]
    assert run(steps, b'{"orders":[{"l":[{"\\u0061":1,"b":2}]}]}').data == b'{"\\u0061":1}\n'


WITH_COPY = {"type": "payloads", "path": "l", "parent_fields": ["_input"]}


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("steps", "path"),
    [
        ([WITH_COPY], "pin"),
        ([WITH_COPY | {"wrap": "w"}], "w.pin"),
        ([WITH_COPY | {"parent_fields": [{"path": "_input.l", "as": "all"}]}], "pin"),
        (
            [WITH_COPY | {"path": "q", "single_as_list": True, "parent_fields": ["_input", {"path": "l", "as": "x"}]}],
            "x.pin",
        ),
        ([{"type": "batch", "wrap": "w"}, {"type": "payloads", "path": "w"}], "l.pin"),
        ([{"type": "messages", "path": "l", "parts": True}, JOIN], "l[].pin"),
    ],
)
def test_the_copy_is_traced_through_payloads_and_join(steps, path, block_size):
    steps = [PASS_THROUGH | {"path": "q"}, *steps, {"type": "remove", "path": path}]
    result = run(steps, [{"q": [1], "l": [{"pin": "SECRET", "k": "a"}]}], block_size=block_size)
    assert (result.data.count(b"SECRET"), result.data.count(b'"k":"a"'), result.report.exit_status) == (0, 2, 0)


def test_the_copy_is_traced_through_the_join_of_an_object():
    split = {"type": "messages", "path": "m", "mode": "object", "parts": True}
    steps = [PASS_THROUGH | {"path": "q"}, split, JOIN, {"type": "remove", "path": "m.x.pin"}]
    outputs = run(steps, [{"q": ["a"], "m": {"x": {"pin": "SECRET"}, "y": {"k": "b"}}}]).outputs
    assert [output["_input"]["m"] for output in outputs] == [{"x": {}, "y": {"k": "b"}}]


UNPACK = {"type": "unpack", "path": "h"}
RENAME = {"type": "map", "keep_others": True}


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("step", "path", "value", "expected_copy"),
    [
        (UNPACK | {"as": "pairs"}, "h.auth", [{"key": "auth", "value": "SECRET"}], {}),
        (UNPACK | {"as": "columns", "names": ["ssn", "n"]}, "h[].ssn", [["SECRET", 1]], {}),
        (
            UNPACK | {"as": "dynamodb"},
            "h.c.ssn",
            {"c": {"M": {"ssn": {"S": "SECRET"}}}, "n": {"S": "a"}},
            {"h": {"n": {"S": "a"}}},
        ),
        (UNPACK | {"as": "json", "base64": True}, "h.ssn", "eyJzc24iOiJTRUNSRVQifQ==", {}),
        (UNPACK | {"as": "json"}, "h.ssn", '{"ssn":"SECRET"}', {}),
        (UNPACK | {"as": "json"}, "*.ssn", '{"ssn":"SECRET"}', {}),
        (RENAME | {"fields": [{"from": "h", "to": "x"}]}, "x", "SECRET", {}),
        (RENAME | {"fields": [{"from": "h", "to": "x"}]}, "x.ssn", {"ssn": "SECRET", "n": 1}, {"h": {"n": 1}}),
        (RENAME | {"fields": [{"to": "o", "fields": [{"from": "h"}]}]}, "o", "SECRET", {}),
        ({"type": "map", "fields": [{"from": "h", "to": "x"}, {"from": "_input"}]}, "x", "SECRET", {}),
        ({"type": "map", "fields": [{"from": "_input"}]}, "h", "SECRET", {}),
    ],
)
def test_an_unpacked_or_renamed_source_is_removed_from_the_copy(step, path, value, expected_copy, block_size):
    steps = [PASS_THROUGH | {"path": "l"}, step, {"type": "remove", "path": path}]
    result = run(steps, [{"h": value, "l": [1]}], block_size=block_size)
    assert b"SECRET" not in result.data
    assert as_lines([output["_input"] for output in result.outputs]) == as_lines([expected_copy | {"l": [1]}])


def test_a_renamed_copy_is_followed():
    rename = RENAME | {"fields": [{"from": "_input", "to": "raw"}]}
    steps = [PASS_THROUGH | {"path": "l"}, rename, {"type": "remove", "path": "ssn"}]
    assert run(steps, [{"ssn": "SECRET", "l": [1]}]).data == b'{"l":1,"raw":{"l":[1]}}\n'


def test_removing_a_prefix_removes_its_level_from_the_copy():
    steps = [PASS_THROUGH | {"path": "q"}, {"type": "rows", "path": "lines"}, {"type": "remove", "path": "line"}]
    data = run(steps, [{"q": [1], "lines": [{"pin": "SECRET"}]}]).data
    assert data == b'{"parent.q":1,"parent._input":{"q":[1]}}\n'


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("steps", "path"),
    [
        ([], "e.h.set.cookie"),
        ([], 'e[].h["set.cookie"].v'),
        ([{"type": "rows", "path": "e", "flatten_nested": True}], "e.h.set.cookie"),
        ([{"type": "rows", "path": "e", "flatten_nested": True, "separator": "_"}], "e_h_set.cookie"),
        ([{"type": "payloads", "path": "e"}, {"type": "group", "by": ["n"]}], "items.h.set.cookie"),
    ],
)
def test_the_numbered_repetitions_of_a_pair_are_removed(steps, path, block_size):
    pairs = [{"key": "set.cookie", "value": {"v": "SECRET"}}] * 11 + [{"key": "set.cookie_age", "value": "kept"}]
    record = {"e": [{"n": 1, "h": pairs, "set.cookie_2": "kept"}]}
    steps = [UNPACK | {"path": "e.h", "as": "pairs"}, *steps, {"type": "remove", "path": path}]
    result = run(steps, [record], block_size=block_size)
    assert (result.data.count(b"SECRET"), result.data.count(b"kept"), result.report.exit_status) == (0, 2, 0)


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("steps", "paths", "expected", "causes"),
    [
        ([], ["h.phone"], [], ["Name clash"]),
        ([{"type": "rows", "path": "l", "flatten_nested": True}], ["parent.h.phone"], [], ["Name clash"]),
        ([], ["h.phone", "h.phone_2"], [{"h": {}, "l": [1]}], []),
        ([], ["h.phone_2", "l"], [{"h": {"phone": 1}}], []),
    ],
)
def test_a_pair_whose_own_key_has_a_number_is_not_taken_for_a_repetition(steps, paths, expected, causes, block_size):
    record = {"h": [{"key": "phone", "value": 1}, {"key": "phone_2", "value": 2}], "l": [1]}
    steps = [UNPACK | {"as": "pairs"}, *steps, {"type": "remove", "path": paths[0], "also": paths[1:]}]
    result = run(steps, [record], block_size=block_size)
    assert (result.data, result.causes) == (as_lines(expected), causes)


LOOKUP = {"type": "lookup", "key": "user_key", "source": "users", "to": "buyer"}
USER = {"key": 0, "id": "a", "team": {"id": "b"}}
WITHOUT_ID = {"key": 0, "team": {"id": "b"}}
WITHOUT_TEAM_ID = {"key": 0, "id": "a", "team": {}}


@pytest.mark.parametrize(
    ("options", "users", "path", "expected_buyer", "expected_seller"),
    [
        ({"source_key": "key"}, [USER], "users.id", WITHOUT_ID, WITHOUT_ID),
        ({"source_key": "key"}, [USER], "users.team.id", WITHOUT_TEAM_ID, WITHOUT_TEAM_ID),
        ({"source_key": "key"}, [USER], "users[].*.id", WITHOUT_TEAM_ID, WITHOUT_TEAM_ID),
        ({"source_key": "key"}, [USER], "seller.id", USER, WITHOUT_ID),
        ({"source_key": "key"}, [USER], "buyer.id", WITHOUT_ID, USER),
        ({}, [USER], "users[].team.id", WITHOUT_TEAM_ID, WITHOUT_TEAM_ID),
        ({}, {"0": USER}, "users.*.id", WITHOUT_ID, WITHOUT_ID),
        ({}, {"0": USER}, "users.*.team.id", WITHOUT_TEAM_ID, WITHOUT_TEAM_ID),
    ],
)
def test_only_the_named_field_is_removed_from_lookup_results(options, users, path, expected_buyer, expected_seller):
    steps = [LOOKUP | options, LOOKUP | options | {"to": "seller"}, {"type": "remove", "path": path}]
    data = run(
        [*steps, {"type": "remove", "path": "users", "also": ["user_key"]}], [{"users": users, "user_key": 0}]
    ).data
    assert data == as_lines([{"buyer": expected_buyer, "seller": expected_seller}])


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize("options", [{}, {"source_key": "key"}])
@pytest.mark.parametrize(
    ("users", "path", "suffix"),
    [
        ({"0": USER}, "users.0.id", ".*"),
        ({"0": USER}, "users.0", ".*"),
        ({"0": USER}, "users[].id", ".*"),
        ([USER], "users.*.id", "[]"),
    ],
)
def test_lookup_rejects_a_source_of_another_kind_than_the_remove_path_assumes(users, path, suffix, options, block_size):
    steps = [LOOKUP | options, {"type": "remove", "path": path}]
    result = run(steps, [{"users": users, "user_key": 0}], block_size=block_size)
    assert (result.data, result.causes) == (b"", ["Source data"])
    assert f"Write {suffix} after the source" in result.rejects[0]["message"]


@pytest.mark.parametrize(
    ("options", "users", "path", "expected_buyer"),
    [
        ({"source_key": "key"}, {"x": USER}, "users.*.id", WITHOUT_ID),
        ({"source_key": "key"}, {"x": USER}, "users.*.team.id", WITHOUT_TEAM_ID),
        ({"source_key": "key"}, USER, "users[].id", WITHOUT_ID),
        ({"value": "id"}, {"0": USER}, "users.0.team", "a"),
        ({}, [], "users.*.id", None),
    ],
)
def test_lookup_accepts_a_source_whose_copies_are_known(options, users, path, expected_buyer):
    remove = {"type": "remove", "path": path, "also": ["users", "user_key"]}
    assert run([LOOKUP | options, remove], [{"users": users, "user_key": 0}]).data == as_lines(
        [{"buyer": expected_buyer}]
    )


def test_lookup_rejects_a_copied_source_if_one_entry_of_the_original_is_removed():
    steps = [RENAME | {"fields": [{"from": "$", "to": "all"}]}, LOOKUP | {"source": "all.users"}]
    result = run([*steps, {"type": "remove", "path": "users.0"}], [{"users": {"0": USER}, "user_key": 0}])
    assert (result.data, result.causes) == (b"", ["Source data"])


def test_chained_lookups_keep_an_outer_field_with_the_removed_name():
    team_lookup = {"type": "lookup", "path": "users", "key": "team", "source": "teams", "to": "team"}
    remove = {"type": "remove", "path": "teams.*.id", "also": ["teams", "users", "user_key"]}
    record = {"teams": {"t": {"id": "b"}}, "users": [USER | {"team": "t"}], "user_key": 0}
    assert run([team_lookup, LOOKUP, remove], [record]).data == as_lines([{"buyer": WITHOUT_TEAM_ID}])


def test_a_field_removed_from_a_lookup_result_is_removed_from_the_source_in_the_pass_through_copy():
    steps = [PASS_THROUGH | {"path": "l"}, LOOKUP, {"type": "remove", "path": "buyer.ssn"}]
    (output,) = run(steps, [{"users": {"u": {"ssn": "a", "name": "b"}}, "user_key": "u", "l": ["c"]}]).outputs
    assert (output["buyer"], output["_input"]["users"]) == ({"name": "b"}, {"u": {"name": "b"}})


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize(
    ("source", "path", "expected_original", "expected_copy"),
    [
        ("o.c", "o.c.ssn", {"n": 2}, {"n": 2}),
        ("$", "o.c.ssn", {"n": 2}, {"o": {"c": {"n": 2}}}),
        ("o.c", "copy.ssn", {"ssn": 1, "n": 2}, {"n": 2}),
        ("o.c.ssn", "o.c.ssn", {"n": 2}, 1),
    ],
)
def test_a_field_is_removed_from_an_enclosing_value_that_map_copied(
    source, path, expected_original, expected_copy, block_size
):
    steps = [RENAME | {"fields": [{"from": source, "to": "copy"}]}, {"type": "remove", "path": path}]
    data = run(steps, [{"o": {"c": {"ssn": 1, "n": 2}}}], block_size=block_size).data
    assert data == as_lines([{"o": {"c": expected_original}, "copy": expected_copy}])


OBJECT_SPLIT = {"type": "messages", "path": "m", "mode": "object"}
KEYED_RECORD = {"q": [1], "m": {"SECRET": {"l": ["kept"]}}}
OUTER_COPY = PASS_THROUGH | {"path": "q"}


@pytest.mark.parametrize(
    ("steps", "path", "copy_path"),
    [
        ([OBJECT_SPLIT | {"parts": True}], "split_key", "_parts"),
        ([OBJECT_SPLIT | {"pass_through": True, "key_field": "k"}], "k", "_input"),
        ([OUTER_COPY, OBJECT_SPLIT], "split_key", "_input"),
        ([OBJECT_SPLIT | {"parts": True}, RENAME | {"fields": [{"from": "split_key", "to": "k"}]}], "k", "_parts"),
        ([OBJECT_SPLIT | {"parts": True}, {"type": "batch", "wrap": "w"}], "w.split_key", "w._parts"),
        ([OUTER_COPY, OBJECT_SPLIT | {"type": "rows"}], "split_key", "parent._input"),
        ([OUTER_COPY, WITH_COPY | {"path": "m", "mode": "object", "wrap": "w"}], "w.split_key", "_input"),
        ([OUTER_COPY, {"type": "rows", "path": "m.*.l", "parent_prefix": "p"}], "p._key", "_input"),
        (
            [OUTER_COPY, WITH_COPY | {"path": "m.*.l", "parent_fields": ["_input", {"path": "m.*._key", "as": "k"}]}],
            "k",
            "_input",
        ),
    ],
)
def test_an_entry_key_is_removed_only_together_with_its_copy(steps, path, copy_path):
    with pytest.raises(ConfigError, match=f"Add {copy_path.rpartition('.')[2]} to this step's paths"):
        run([*steps, {"type": "remove", "path": path}], [KEYED_RECORD])
    data = run([*steps, {"type": "remove", "path": path, "also": [copy_path]}], [KEYED_RECORD]).data
    assert (b"SECRET" in data, b"kept" in data) == (False, True)


def test_an_entry_key_is_removed_from_the_copy_of_a_later_step():
    steps = [OBJECT_SPLIT, OUTER_COPY | {"parts": True}, {"type": "remove", "path": "split_key"}]
    data = run(steps, [KEYED_RECORD]).data
    assert (b"SECRET" in data, b"kept" in data) == (False, True)
