"""Memory does not grow with the input, and time does not grow with what an output shares or drops."""

import gc
import json
import tracemalloc

import pytest

from splitwright.core import parse_config, split_files
from splitwright.core.data import syntax
from splitwright.core.kernel import Tape
from support.running import run

STEPS_ON_LARGE_VALUES = {
    "filter": {"type": "filter", "path": "m.*.xs", "where": [{"field": "$", "value": 1}]},
    "gathering": {"type": "map", "fields": [{"from": "m.*.id"}]},
    "keep_others": {"type": "map", "keep_others": True, "fields": [{"from": "n", "to": "name"}]},
    "messages": {"type": "messages", "path": "m.*.xs", "on_empty": "drop"},
    "payloads": {"type": "payloads", "path": "m.*.xs", "parent_fields": ["n", "m.*._key"]},
    "remove": {"type": "remove", "path": "m.*.id"},
    "rows": {"type": "rows", "path": "xs", "parent_fields": ["n", "m.e1.id"]},
    "map at a path": {"type": "map", "path": "xs", "fields": [{"to": "k", "template": "{key}={value}"}]},
    "route": {"type": "route", "by": "m.e1.id"},
    "tables": {"type": "tables", "path": "m.*", "single_as_list": True, "copy_down": ["id"]},
    "key list": {"type": "rows", "path": 'm["e1","e2"].xs', "parent_fields": ["n"]},
    "sublists": {"type": "payloads", "path": "xs", "fixed_length": 3},
    "unpack": {"type": "unpack", "path": "xs", "as": "pairs"},
}


def make_record(entry_count, *, has_list=True):
    entries = {f"e{index}": {"id": "a" * 300, "xs": ["1", "2"]} for index in range(entry_count)}
    pairs = [{"key": f"k{index}", "value": "b" * 300} for index in range(entry_count if has_list else 0)]
    return {"n": "a", "m": entries, "xs": pairs}


def measure_peak_memory(directory, steps, record, block_size=16 << 10):
    """Return the peak of traced memory in bytes, which includes the kernels' buffers, and the report."""
    directory.mkdir()
    (source := directory / "input.json").write_text(json.dumps(record))
    config = parse_config({"version": 1, "steps": steps})
    target = {"out_dir": directory / "out"} if config.named_outputs is not None else {"output": directory / "out.jsonl"}
    tracemalloc.start()
    try:
        report = split_files(config, [source], block_size=block_size, **target)
        return tracemalloc.get_traced_memory()[1], report
    finally:
        tracemalloc.stop()


@pytest.mark.sweep
@pytest.mark.parametrize("name", STEPS_ON_LARGE_VALUES)
def test_memory_does_not_grow_with_a_large_value(tmp_path, name):
    steps, has_list = [STEPS_ON_LARGE_VALUES[name]], name != "messages"
    small_peak, _ = measure_peak_memory(tmp_path / "small", steps, make_record(8_000, has_list=has_list))
    large_peak, report = measure_peak_memory(tmp_path / "large", steps, make_record(24_000, has_list=has_list))
    assert report.exit_status == 0
    assert large_peak < small_peak + (2 << 20)  # The input grows by at least 5 MB.


@pytest.mark.parametrize("name", STEPS_ON_LARGE_VALUES)
@pytest.mark.parametrize("block_size", [64, 1 << 16])
def test_no_tape_waits_for_the_garbage_collector(name, block_size):
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        run([STEPS_ON_LARGE_VALUES[name]], [make_record(6)], block_size=block_size)
        gc.collect()
        assert not [found for found in gc.garbage if isinstance(found, Tape)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()


@pytest.mark.parametrize(
    "middle_step",
    [
        {"type": "remove", "path": "siblings[].secret"},
        {"type": "filter", "path": "siblings", "where": [{"field": "secret", "test": "<", "value": 5}]},
        {"type": "filter", "where": [{"field": "siblings[].secret", "value": 7}]},
    ],
)
def test_a_list_that_every_message_shares_is_processed_once(tmp_path, middle_step):
    record = {"items": [*range(4000)], "siblings": [{"secret": index} for index in range(4000)]}
    steps = [{"type": "messages", "path": "items"}, middle_step, {"type": "map", "fields": [{"from": "items"}]}]
    peak, report = measure_peak_memory(tmp_path / "run", steps, record, block_size=1 << 20)
    assert (report.outputs, report.filtered) == (4000, 4000 * 3995 * ("path" in middle_step and "where" in middle_step))
    assert peak < 20 << 20  # A copy of the list for each message would have 16 million elements.


def test_a_wide_parent_with_many_items_takes_bounded_memory(tmp_path):
    record = {"xs": [0] * 5000} | {f"key{index}": 0 for index in range(1000)}
    steps = [{"type": "rows", "path": "xs"}, {"type": "map", "fields": [{"from": "x"}]}]
    peak, report = measure_peak_memory(tmp_path / "run", steps, record, block_size=1 << 20)
    assert report.outputs == 5000
    assert peak < 60 << 20  # All the rows together have 5 million fields, of 24 bytes each.


def test_a_value_too_large_for_one_string_is_rejected(monkeypatch):
    monkeypatch.setattr(syntax, "MAX_SCALAR_SIZE", 1000)
    step = {"type": "map", "fields": [{"from": "m", "type": "text"}]}
    result = run([step], [make_record(6), {"m": ["a"]}], block_size=8)
    assert (result.causes, result.outputs) == (["Too large"], [{"m": '["a"]'}])


@pytest.mark.parametrize(
    "step",
    [
        {"type": "map", "fields": [{"to": "key", "template": "{note}-{xs}"}]},
        {"type": "unpack", "path": "table.rows", "as": "columns", "names_from": "names"},
        {"type": "unpack", "path": "table.rows", "as": "columns", "names_from": "table.names"},
    ],
)
def test_a_value_that_many_messages_share_is_not_held_for_each(tmp_path, step):
    record = {"note": "a" * 100_000, "table": {"names": ["n"], "rows": [[1]] * 1000}, "xs": [*range(600)]}
    steps = [{"type": "messages", "path": "xs"}, step, {"type": "map", "fields": [{"to": "n", "value": 1}]}]
    peak, report = measure_peak_memory(tmp_path / "run", steps, record, block_size=1 << 20)
    assert peak < 35 << 20 and (report.outputs, report.skipped) == (600, 0)
