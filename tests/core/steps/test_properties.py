"""Property tests of splitting, joining and batching."""

from collections import Counter
from itertools import pairwise

from hypothesis import assume, given
from hypothesis import strategies as st

from splitwright.core.data.paths import KeyPath, parse_path
from support import strategies
from support.exact import as_lines, dumps, measure_size
from support.running import run
from support.strategies import block_sizes


@st.composite
def generate_joinable_splits(draw):
    """One or two `messages` steps with parts, and records in which the second mostly finds something too."""
    path = draw(strategies.generate_path())
    steps = [
        {"type": "messages", "path": path, "parts": True} | draw(strategies.pick_options(strategies.JOINABLE_OPTIONS))
    ]
    keys = parse_path(path).keys
    if draw(st.booleans()):
        steps[0]["pass_through"] = True
    if draw(st.booleans()):
        # The second step splits inside the part, or beside it, or the part itself again.
        inner = parse_path(draw(strategies.generate_path(min_size=1))).keys
        keys = draw(st.sampled_from([keys + inner, inner, keys or ("value",)]))
        options = draw(strategies.pick_options(strategies.JOINABLE_OPTIONS))
        steps.append({"type": "messages", "path": str(KeyPath(keys)), "parts": True} | options)
    assume(strategies.is_valid(*steps))
    record = strategies.generate_value_with_path(keys, steps[-1].get("mode", "array"))
    records = draw(st.lists(record, min_size=1, max_size=3))
    assume(not path or not any(isinstance(record, list) for record in records))
    if draw(st.booleans()):
        own = draw(strategies.values)
        records = [{"_parts": own} | record if isinstance(record, dict) else record for record in records]
    return steps, records


def split_without_skips(steps, records, block_size):
    """Return the records that produce no reject, and their messages."""
    skipped = {reject["record"] for reject in run(steps, [*records, None]).rejects}
    records = [record for number, record in enumerate(records, 1) if number not in skipped]
    result = run(steps, records, block_size=block_size)
    assert not result.rejects
    return records, result.data.splitlines(keepends=True)


def has_same_records(data, records):
    return Counter(data.splitlines()) == Counter(as_lines(records).splitlines())


@given(generate_joinable_splits(), block_sizes, block_sizes, st.randoms())
def test_split_shuffle_join_gives_the_records_back(job, split_block, join_block, random):
    records, messages = split_without_skips(*job, split_block)
    random.shuffle(messages)
    joined = run([{"type": "join"}], b"".join(messages), block_size=join_block)
    assert not joined.rejects
    assert has_same_records(joined.data, records)


@given(generate_joinable_splits(), block_sizes)
def test_split_and_join_in_one_config_change_nothing(job, block_size):
    records, _ = split_without_skips(*job, block_size)
    assert run([*job[0], {"type": "join"}], records, block_size=block_size).data == as_lines(records)


@given(st.lists(st.lists(st.lists(strategies.values, max_size=2), max_size=2), max_size=3), st.booleans(), st.randoms())
def test_join_undoes_one_level_at_a_time(lists, is_single_step, random):
    record = {"a": [{"b": [{"c": c, "z": 1} for c in b], "z": 2} for b in lists], "z": 3}
    paths = ["a", "a.b", "a.b.c"]
    steps = [{"type": "messages", "path": path, "parts": True} for path in paths]
    messages = run([steps[2] | {"path": "a[].b[].c"}] if is_single_step else steps, [record]).outputs
    for undone in (2, 1, 0):
        random.shuffle(messages)
        messages = run([{"type": "join", "levels": 1}], messages).outputs
        expected = run([step | {"parts": False} for step in steps[:undone]], [record]).outputs if undone else [record]
        assert has_same_records(as_lines({k: v for k, v in one.items() if k != "_parts"} for one in messages), expected)
    assert as_lines(messages) == as_lines([record])


@given(
    strategies.generate_step(["payloads", "messages", "rows"]),
    st.lists(st.lists(strategies.values, max_size=4)),
    block_sizes,
)
def test_every_item_is_in_the_output_or_the_rejects_once(step, lists, block_size):
    repeating = ("mode", "zip_with", "pass_through", "parent_fields", "item_path")
    step = {name: value for name, value in step.items() if name not in repeating} | {"path": "rows"}
    marks = [[f"<{outer}.{inner}>" for inner in range(len(one))] for outer, one in enumerate(lists)]
    records = [
        {"id": 1, "rows": [{**item, "mark": mark} if isinstance(item, dict) else [item, mark] for item, mark in pairs]}
        for pairs in map(zip, lists, marks)
    ]
    result = run([step], records, block_size=block_size)
    written = result.data.decode() + dumps([reject["data"] for reject in result.rejects])
    assert all(written.count(mark) == 1 for one in marks for mark in one)


@given(st.lists(strategies.values), st.integers(1, 120), st.sampled_from([None, "é"]), st.booleans(), block_sizes)
def test_batches_fill_greedily_up_to_max_bytes(items, max_bytes, wrap, across_records, block_size):
    limits = {"max_bytes": max_bytes, "wrap": wrap}
    steps = [{"type": "payloads", "path": "xs"} | limits]
    if across_records:
        steps = [{"type": "payloads", "path": "xs", "unwrap_single": True}, {"type": "batch"} | limits]

    def is_within_limit(batch):
        return measure_size({wrap: batch} if wrap else batch) <= max_bytes

    result = run(steps, [{"xs": items}], block_size=block_size)
    batches = [payload[wrap] if wrap else payload for payload in result.outputs]
    assert all(len(line) <= max_bytes for line in result.data.splitlines())
    assert not any(is_within_limit([*batch, following[0]]) for batch, following in pairwise(batches))
    assert [item for batch in batches for item in batch] == [item for item in items if is_within_limit([item])]
    assert [reject["data"] for reject in result.rejects] == [item for item in items if not is_within_limit([item])]
