import gc

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from splitwright.core.data import line_index
from splitwright.core.kernel import Tape
from splitwright.core.steps.lookup.index import SourceIndex
from support import strategies
from support.exact import Number, as_lines
from support.model import Model
from support.running import run

ids = st.sampled_from([Number("0"), Number("1"), "0", "1", "é", Number("1.0"), None, True])
keys = ids | ids | st.lists(ids | st.lists(ids, max_size=1), max_size=3)
entries = st.fixed_dictionaries({}, optional={"id": ids, "n": ids, "value": strategies.values})
sources = st.lists(entries, max_size=4) | st.dictionaries(st.sampled_from("01é"), entries) | entries
targets = st.fixed_dictionaries(
    {"id": keys}, optional={"n": keys, "by": st.fixed_dictionaries({}, optional={"id": ids}), "tags": sources}
)
scopes = st.fixed_dictionaries({"rows": st.lists(targets | targets | ids, max_size=3) | targets, "tags": sources})
key_options = st.fixed_dictionaries(
    {"key": st.sampled_from(["id", "id", "by.id", "n[0]", "tags.id"])},
    optional={"source_key": st.sampled_from(["id", "value.id"])},
) | st.just({"key": ["id", "n"], "source_key": ["id", "n"]})
other_options = st.fixed_dictionaries(
    {"to": st.sampled_from(["out", "id", "by.id"])},
    optional={"value": st.sampled_from(["n", "value", "value.id"]), "on_missing": st.just("reject")},
)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("path", "source", "records"),
    [
        ("rows", "tags", scopes | st.lists(scopes, max_size=2)),
        ("rows", "rows.tags", scopes),
        ("rows", "rows", scopes),
        ("", "$", st.lists(targets, max_size=3) | targets),
        ("a.rows", "a.tags", strategies.generate_value_with_path(("a",), scopes, allows_lists=True)),
        ("*.rows", "*.tags", st.dictionaries(strategies.keys, scopes, max_size=2)),
        ("rows", "a.tags", st.fixed_dictionaries({"rows": targets, "a": st.lists(scopes, max_size=2)})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@given(data=st.data(), keys=key_options, options=other_options, block_size=strategies.block_sizes)
def test_the_engine_matches_the_reference_model(path, source, records, data, keys, options, block_size):
    steps = [{"type": "lookup", "path": path, "source": source} | keys | options]
    assume(strategies.is_valid(*steps))
    inputs = data.draw(st.lists(records, min_size=1, max_size=3))
    model, result = Model(steps, inputs), run(steps, inputs, block_size=block_size)
    assert result.data == as_lines(model.outputs)
    assert sorted(result.causes) == sorted(model.causes)


@pytest.mark.parametrize("max_bytes", [100, 3000])
def test_an_index_on_disk_gives_the_same_result(monkeypatch, max_bytes):
    users = [{"id": str(n % 700), "name": f"name {n % 700 if n % 3 else n}"} for n in range(1000)]
    record = {"rows": [{"user": str(n * 7 % 800)} for n in range(1000)], "users": users}
    steps = [{"type": "lookup", "path": "rows", "key": "user", "source": "users", "source_key": "id", "to": "user"}]
    expected = run(steps, [record])
    monkeypatch.setattr(line_index, "MAX_MEMORY_BYTES", max_bytes)
    monkeypatch.setattr(line_index, "_MAX_QUERY_PARAMETERS", 30)
    result = run(steps, [record], block_size=2000)
    assert (result.data, result.report) == (expected.data, expected.report)
    assert result.rejects == expected.rejects != []


@pytest.mark.parametrize("splits_first", [False, True])
def test_a_large_source_is_indexed_once(monkeypatch, splits_first):
    indexed_counts = []
    add_sources = SourceIndex.add_sources

    def count_sources(index, sources, *arguments):
        indexed_counts.append(len(sources))
        add_sources(index, sources, *arguments)

    monkeypatch.setattr(SourceIndex, "add_sources", count_sources)
    record = {"rows": [{"id": str(n % 50)} for n in range(100)], "names": {str(n): f"name {n}" for n in range(50)}}
    steps = [
        *[{"type": "messages", "path": "rows"}] * splits_first,
        {"type": "lookup", "path": "rows", "key": "id", "source": "names", "to": "id"},
        {"type": "payloads", "path": "rows", "item_path": "id", "unwrap_single": True, "single_as_list": True},
    ]
    assert run(steps, [record], block_size=64).outputs == [f"name {n % 50}" for n in range(100)]
    assert indexed_counts == [1]


@pytest.mark.parametrize(("key", "options"), [("7", {"source_key": "@id"}), ("0", {})])
def test_a_lone_xml_element_is_a_source_of_one_entry(key, options):
    step = {"type": "lookup", "path": "a.post", "key": "@by", "source": "a.user", "value": "name", "to": "@by"}
    text = f'<a><post by="{key}"/><user id="7"><name>Ann</name></user></a>'
    (output,) = run([step | options], text.encode(), suffix=".xml").outputs
    assert output["a"]["post"] == {"@by": "Ann"}


@pytest.mark.parametrize("block_size", [8, 1 << 16])
def test_no_tape_waits_for_the_garbage_collector(block_size):
    step = {"type": "lookup", "path": "rows", "key": "ids", "source": "names", "to": "ids"}
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        run([step], [{"rows": [{"ids": ["0", "1"]}], "names": ["a", "b"]}], block_size=block_size)
        gc.collect()
        assert not [found for found in gc.garbage if isinstance(found, Tape)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
