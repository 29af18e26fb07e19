"""What `join` does with messages that were changed, lost or repeated on the way."""

import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from splitwright.core.readers import BLOCK_SIZE
from support.exact import Number, as_lines, dumps
from support.running import run

RECORD = {"status": "new", "xs": ["a", "b", "c"]}


def split_records(*records, **options):
    return run([{"type": "messages", "path": "xs", "parts": True} | options], [*records]).outputs


def join_messages(messages, **options):
    return run([{"type": "join"} | options], messages)


def test_a_record_is_written_when_its_last_part_arrives():
    a, b, c, other = split_records(RECORD, {"xs": ["z"]})
    assert join_messages([c, a, other, b]).outputs == [{"xs": ["z"]}, RECORD]


def test_ids_differ_between_records_and_runs():
    messages = split_records(RECORD, RECORD) + split_records(RECORD)
    assert len({message["_parts"]["id"] for message in messages}) == 3


@pytest.mark.parametrize("change", [{"status": "done"}, {"gained": None}])
def test_a_part_that_would_lose_a_value_is_also_rejected(change):
    a, b, c = split_records(RECORD)
    result = join_messages([c, b | change, a])
    assert result.outputs == [RECORD]
    assert [(reject["cause"], reject["data"]) for reject in result.rejects] == [("Parts differ", b | change)]


def test_the_other_fields_come_from_the_lowest_part():
    a, b, c = split_records(RECORD)
    result = join_messages([c, b, a | {"gained": True}])
    assert (result.outputs, result.causes) == ([RECORD | {"gained": True}], [])


def test_messages_whose_keys_were_sorted_in_transit_still_join():
    a, b, c = split_records(RECORD)
    result = join_messages([a, dict(sorted(b.items(), reverse=True)), dict(sorted(c.items()))])
    assert (result.outputs, result.causes) == ([RECORD], [])


def test_the_parts_of_an_incomplete_group_are_skipped():
    a, _, c = split_records(RECORD)
    result = join_messages([a, c])
    assert (result.outputs, result.causes) == ([], ["Incomplete group"] * 2)
    assert [(reject["record"], reject["data"]) for reject in result.rejects] == [(1, a), (2, c)]


def test_an_incomplete_group_can_be_joined_without_gaps():
    a, _, c = split_records(RECORD)
    result = join_messages([c, a], on_incomplete="emit")
    assert (result.outputs, result.causes) == ([RECORD | {"xs": ["a", "c"]}], [])


def test_an_incomplete_inner_group_still_reaches_its_record():
    a, _, c = split_records({"orders": [{"xs": ["a", "b"]}, {"xs": ["c"]}]}, path="orders[].xs")
    assert join_messages([c, a], on_incomplete="emit").outputs == [{"orders": [{"xs": ["a"]}, {"xs": ["c"]}]}]


def test_rejected_parts_join_with_the_one_that_comes_late():
    record = {"orders": [{"xs": ["a", "b"]}, {"xs": ["c", "d"]}]}
    *early, late = split_records(record, path="orders[].xs")
    rejected = [reject["data"] for reject in join_messages(early).rejects]
    assert join_messages([*rejected, late]).outputs == [record]


def test_a_repeated_part_never_completes_a_group():
    a, b, _ = split_records(RECORD)
    result = join_messages([a, b, b])
    assert result.outputs == []
    assert sorted(result.causes) == ["Duplicate part", "Incomplete group", "Incomplete group"]


def test_a_part_of_a_finished_group_starts_a_new_one():
    messages = split_records(RECORD)
    assert join_messages(messages * 2).outputs == [RECORD, RECORD]
    assert join_messages([*messages, messages[0]]).causes == ["Incomplete group"]


def test_the_oldest_group_is_evicted_above_max_held_mb():
    large = {"xs": ["x" * 2_000_000, "y"]}
    a, b, c, *large_parts = split_records(RECORD, large)
    result = join_messages([a, b, large_parts[0], c], max_held_mb=1, on_incomplete="emit")
    assert [len(output["xs"]) for output in result.outputs] == [2, 1, 1]


@pytest.mark.parametrize(
    "change",
    [{"index": Number("3")}, {"index": Number("-1")}, {"count": Number("0")}, {"id": None}, {"path": ["other"]}],
    ids=str,
)
def test_unusable_parts_are_skipped(change):
    a, _, _ = split_records(RECORD)
    assert join_messages([a | {"_parts": a["_parts"] | change}]).causes == ["Source data"]


@pytest.mark.parametrize("message", [None, "text", {"_parts": None}, {"_parts": []}, {"_parts": {}}], ids=str)
def test_a_message_without_usable_parts_is_skipped(message):
    assert join_messages([message]).causes == ["Source data"]


@pytest.mark.parametrize(("value", "options"), [("a", {"mode": "string"}), (["a"], {"fixed_length": 2})])
def test_a_part_that_no_longer_fits_its_mode_is_skipped(value, options):
    [message] = split_records({"xs": value}, **options)
    assert join_messages([message | {"xs": True}]).causes == ["Source data"]


@pytest.mark.parametrize(
    ("first", "second", "causes"),
    [
        ("1e99999999999999999999", "2", ["Parts differ"]),
        ("1e99999999999999999999", "10e99999999999999999998", []),
        ("1" * 4000, "1" * 3999 + "2", ["Parts differ"]),
        ("1.50", "15e-1", []),
        ("0", "-0.0", []),
    ],
    ids=lambda value: str(value)[:24],
)
def test_numbers_in_the_other_fields_compare_by_exact_value(first, second, causes):
    a, b = split_records({"n": None, "xs": ["a", "b"]})
    assert join_messages([a | {"n": Number(first)}, b | {"n": Number(second)}]).causes == causes


@pytest.mark.parametrize("position", ["9" * 30, "-" + "9" * 30])
def test_a_stacked_position_out_of_range_loses_nothing(position):
    [message] = split_records({"xs": ["a"], "_parts": "own"})
    message["_parts"]["stacked"][0] = Number(position)
    assert join_messages([message]).outputs == [{"xs": ["a"], "_parts": "own"}]


def test_two_parts_marked_whole_are_both_kept_in_the_rejects():
    parts = [part | {"_parts": part["_parts"] | {"whole": True}} for part in split_records({"xs": ["a", "b"]})]
    result = join_messages(parts)
    assert (result.outputs, [reject["data"] for reject in result.rejects]) == ([], parts)


@pytest.mark.parametrize("order", [list, sorted, lambda keys: ["a", "_parts", "z", "xs"]])
def test_shared_text_is_held_once_and_rejects_are_complete(order):
    record = {"a": "ab" * 20_000, "xs": [*map(str, range(100))], "z": "z" * 20_000}
    messages = [{key: message[key] for key in order(message)} for message in split_records(record)]
    result = join_messages(messages, max_held_mb=1)
    assert (result.outputs, result.causes) == ([record], [])
    messages[1]["a"] += "!"
    assert [reject["data"] for reject in join_messages(messages, max_held_mb=1).rejects] == [messages[1]]
    assert [reject["data"] for reject in join_messages(messages[:5]).rejects] == messages[:5]


def test_two_parts_with_one_key_give_no_repeated_key():
    a, b = split_records({"xs": {"k": "a", "l": "b"}}, mode="object")
    b["_parts"]["key"] = "k"
    result = join_messages([a, b], on_incomplete="emit")
    assert result.data == b'{"xs":{"k":"a"}}\n'
    assert [(reject["cause"], reject["data"]) for reject in result.rejects] == [("Duplicate part", b)]


@pytest.mark.parametrize(
    ("record", "options"),
    [
        ({"a": {"xs": ["p", "q", "r"], "b": "c"}}, {"path": "a.xs", "index_field": "n", "pass_through": True}),
        ({"xs": {"k": "p", "l": "q", "m": "r"}}, {"mode": "object", "key_field": "name"}),
        ([{"a": "p"}, {}, {"a": "r"}], {"path": "", "index_field": "n"}),
        (["p", "q", "r"], {"path": ""}),
    ],
)
def test_rejected_messages_are_unchanged(record, options):
    messages = split_records(record, **options)[:2]
    assert [dumps(reject["data"]) for reject in join_messages(messages).rejects] == [*map(dumps, messages)]


def test_only_the_invalid_part_of_a_sequence_is_skipped():
    a, b, c = split_records({"xs": "a,b,c"}, mode="string")
    beyond_count = c | {"_parts": c["_parts"] | {"index": Number("3")}}
    result = join_messages([a, b | {"xs": True}, c, beyond_count], on_incomplete="emit")
    assert (result.outputs, result.causes) == ([{"xs": "a,c"}], ["Source data"] * 2)


def test_a_repeated_key_on_the_path_is_reported():
    [message] = split_records({"a": {"xs": ["p"], "b": "1", "c": "2"}}, path="a.xs")
    result = join_messages(as_lines([message]).replace(b'"c":', b'"b":'))
    assert (result.outputs, result.causes) == ([{"a": {"xs": ["p"], "b": "2"}}], ["Duplicate key"])


@pytest.mark.parametrize("block_size", [BLOCK_SIZE, 3])
def test_lone_surrogates_pass_through(block_size):
    record = rb'{"\ud83d":"\ud83d","m":{"\udc00":{"xs":["\ud83d"]}},"xs":["a","b"]}' + b"\n"
    steps = [
        {"type": "messages", "path": "m", "mode": "object", "parts": True},
        {"type": "messages", "path": "xs", "parts": True},
        {"type": "join"},
    ]
    assert run(steps, record, block_size=block_size).data == record


@given(st.data(), st.sampled_from(["skip", "emit"]))
def test_evictions_do_not_depend_on_the_block_size(data, on_incomplete):
    items = st.lists(st.sampled_from([1, 200_000, 450_000]).map("x".__mul__), max_size=4)
    records = st.fixed_dictionaries({"orders": st.lists(st.fixed_dictionaries({"xs": items}), max_size=2)})
    messages = split_records(*data.draw(st.lists(records, min_size=1, max_size=2)), path="orders[].xs")
    start, stop = (data.draw(st.integers(0, len(messages))) for _ in range(2))
    lines = as_lines(messages[start:] + messages[:stop])
    step = {"type": "join", "max_held_mb": 1, "on_incomplete": on_incomplete}
    results = [run([step], lines, block_size=block_size) for block_size in (16 << 20, 300_000, 1000)]
    outcomes = {(result.data, *sorted(map(repr, result.rejects))) for result in results}
    assert len(outcomes) == 1


@pytest.mark.parametrize("path", ["xs", "orders[].xs"])
def test_a_large_field_is_not_copied_for_each_part(path):
    record = {"note": "n" * 100_000, "xs": ["a"] * 2000, "orders": [{"xs": ["a"]}] * 2000}
    tracemalloc.start()
    try:
        result = run([{"type": "messages", "path": path, "parts": True}, {"type": "join", "max_held_mb": 2}], [record])
        peak_size = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.outputs == [record]
    assert peak_size < 2000 * 100_000 / 5


def test_an_id_with_a_lone_surrogate_is_invalid():
    lines = as_lines(split_records(RECORD)).replace(b'"id":"', rb'"id":"\ud800')
    assert join_messages(lines).causes == ["Source data"] * 3


@pytest.mark.parametrize("key", [b"size", rb"gr\u00f6\u00dfe"])
def test_held_and_complete_groups_are_written_in_order_of_completion(key):
    records = [{"size": name, "orders": [{"xs": ["a", "b"]}, {"xs": ["c"]}]} for name in "pqr"]
    first, *others = split_records(*records, path="orders[].xs")
    messages = [*others[:5], *split_records(RECORD), first, *others[5:]]
    lines = as_lines(messages).replace(b"size", key)
    expected = as_lines([records[1], RECORD, records[0], records[2]]).replace(
        b"size", key.decode("unicode_escape").encode()
    )
    for block_size in (BLOCK_SIZE, 700, 1):
        assert run([{"type": "join"}], lines, block_size=block_size).data == expected
