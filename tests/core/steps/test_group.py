import json
import random
import tracemalloc
from unittest.mock import patch

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from splitwright.core import kernel, split_files
from splitwright.core.data import external_sort
from splitwright.core.steps.group import sorting
from support import strategies
from support.exact import Number, as_lines
from support.model import Model
from support.running import make_config, run

keys = st.sampled_from([Number("1"), Number("1.0"), "1", "é", "", None, True, ["é"], {"id": "é"}])
objects = st.fixed_dictionaries({}, optional={"id": keys, "n": keys, "id.n": keys, "tags": strategies.values})
paths = st.sampled_from(["id", "n", "id.n", "id.id", "n[0]", "tags", "tags.id", {"path": "n", "as": "up"}])


@given(
    records=st.lists(objects | objects | st.lists(objects, max_size=2) | strategies.scalars, max_size=8),
    by=st.lists(paths, min_size=1, max_size=2),
    parent_fields=st.lists(paths, max_size=2),
    block_size=strategies.block_sizes,
    chunk_bytes=st.sampled_from([1, 150, 1 << 20]),
    data=st.data(),
)
def test_the_engine_matches_the_reference_model(records, by, parent_fields, block_size, chunk_bytes, data):
    steps = [{"type": "group", "by": by, "parent_fields": parent_fields}]
    assume(strategies.is_valid(*steps))
    text = as_lines(records)
    if is_escaped := data.draw(st.booleans()):
        text = text.replace("é".encode(), b"\\u00e9", 1)
    with patch.object(sorting, "CHUNK_BYTES", chunk_bytes):
        model, result = Model(steps, records), run(steps, text, block_size=block_size)
    assert (as_lines(result.outputs) if is_escaped else result.data) == as_lines(model.outputs)
    assert result.causes == model.causes


class CollidingIndex:
    """A `TextIndex` whose `compute_hashes` has only five values."""

    def __new__(cls):
        return kernel.TextIndex()

    @staticmethod
    def compute_hashes(texts):
        return kernel.IntArray(value % 5 for value in kernel.TextIndex.compute_hashes(texts))


@pytest.mark.parametrize(
    ("key_count", "index_type", "block_size", "jobs"),
    [(1, kernel.TextIndex, 900, 1), (300, kernel.TextIndex, 500, 2), (300, CollidingIndex, 900, 1)],
)
def test_spilled_groups_equal_those_in_memory(monkeypatch, key_count, index_type, block_size, jobs):
    generator = random.Random(key_count)
    records = [
        {"id": str(generator.randrange(key_count)), "n": str(n), "email": generator.choice(["", "a"] * 20 + ["b"])}
        for n in range(1000)
    ]
    steps = [{"type": "group", "by": ["id"], "parent_fields": ["email"]}]
    expected = run(steps, records)
    assert expected.data == as_lines(Model(steps, records).outputs)
    for name, limit in {"MAX_BUFFERED_BYTES": 2000, "MAX_MERGED_RUNS": 3, "_PAGE_BYTES": 400}.items():
        monkeypatch.setattr(external_sort, name, limit)
    for name, value in {"MAX_INDEX_BYTES": 1500, "CHUNK_BYTES": 1500, "TextIndex": index_type}.items():
        monkeypatch.setattr(sorting, name, value)
    result = run(steps, records, block_size=block_size, jobs=jobs)
    assert (result.data, result.rejects, result.report) == (expected.data, expected.rejects, expected.report)


def test_a_value_that_many_records_share_is_not_held_for_each(tmp_path):
    (source := tmp_path / "input.json").write_text(json.dumps({"note": "a" * 100_000, "xs": [*range(1000)]}))
    config = make_config({"type": "messages", "path": "xs"}, {"type": "group", "by": ["note"]})
    tracemalloc.start()
    try:
        split_files(config, [source], tmp_path / "out.jsonl")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert json.loads((tmp_path / "out.jsonl").read_bytes())["items"] == [{"xs": index} for index in range(1000)]
    assert peak < 80_000_000  # The messages total 100 MB.
