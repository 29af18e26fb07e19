"""Generated ids: `_row` in `tables`, and the `id` source of `map`."""

import re
from collections import Counter
from random import Random

import pytest

from splitwright.core.data.column import Column
from splitwright.core.engine import ids as ids_module
from splitwright.core.kernel import IntArray, Tape
from support.running import BLOCK_SIZES, run

TABLES = {"type": "tables", "name": "orders"}
MAP_ID = {"type": "map", "fields": [{"to": "id", "source": "id"}]}


def get_ids(step, records, **options):
    result = run([step], records, **options)
    rows = [row for rows in result.named.values() for row in rows] if step["type"] == "tables" else result.outputs
    return [row.get("_row") or row["id"] for row in rows]


@pytest.mark.parametrize("step", [TABLES, MAP_ID])
def test_ids_depend_on_content_and_position_and_are_repeatable(step):
    monday, tuesday = ([{"day": day, "lines": [{"sku": "A"}]}] * 2 for day in ("Mon", "Tue"))
    ids = get_ids(step, monday) + get_ids(step, tuesday)
    assert len({*ids}) == len(ids)
    assert all(re.fullmatch(r"[0-9-]+", one) for one in ids)
    for block_size in BLOCK_SIZES:
        assert get_ids(step, monday, block_size=block_size) == ids[: len(ids) // 2]


def test_an_id_does_not_depend_on_whitespace_and_never_changes():
    assert get_ids(MAP_ID, b'{ "a" : [ 1, 2 ] }') == get_ids(MAP_ID, b'{"a":[1,2]}') == ["1-1-1-579316621406370"]


def test_row_ids_of_equal_items_differ_if_their_parent_fields_do():
    step = TABLES | {"path": "lines", "parent_fields": ["order"]}
    assert get_ids(step, [{"order": "a", "lines": [{}]}]) != get_ids(step, [{"order": "b", "lines": [{}]}])


def test_counts_continue_across_batches_after_old_origins_are_evicted(monkeypatch):
    step, records = TABLES | {"path": "lines"}, [{"lines": [{"sku": "A"}] * 3}] * 20
    expected = get_ids(step, records)
    monkeypatch.setattr(ids_module, "_MAX_REMEMBERED_ORIGINS", 4)
    for block_size in BLOCK_SIZES:
        assert get_ids(step, records, block_size=block_size) == expected


def test_counts_continue_for_origins_in_any_order():
    generator, random, totals = ids_module.IdGenerator(), Random(0), Counter()
    for size in [0, 1, 5, 0, 20, 1, 1, 20]:
        origins, expected = [random.randrange(12) for _ in range(size)], []
        for origin in origins:
            totals[origin] += 1
            expected.append(totals[origin])
        ids = generator.generate_ids(Column.from_strings([""] * size, Tape()), IntArray(origins)).get_strings()
        assert [int(one.split("-")[2]) for one in ids] == expected


ITEMS = {"type": "payloads", "path": "xs", "unwrap_single": True}


@pytest.mark.parametrize(
    "steps",
    [
        [ITEMS],
        [ITEMS | {"batch_size": 2}],
        [ITEMS, {"type": "batch"}],
        [{"type": "rows", "path": "xs", "parent_fields": []}],
    ],
)
def test_equal_items_of_different_records_have_different_ids(steps):
    def generate_ids(day, block_size):
        records = [{"day": day, "xs": [{"n": 1}] * 3}] * 2
        return tuple(run([*steps, MAP_ID], records, block_size=block_size).data.split(b'"id":')[1:])

    [monday], [tuesday] = ({generate_ids(day, block_size) for block_size in BLOCK_SIZES} for day in (1, 2))
    assert len({*monday, *tuesday}) == 12


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
@pytest.mark.parametrize("is_array", [False, True])
def test_the_id_of_a_nested_value_depends_on_its_record(is_array, block_size):
    def get_line_id(day):
        record = {"day": day, "lines": [{"sku": "A"}]}
        result = run([MAP_ID | {"path": "lines"}], [[record] if is_array else record], block_size=block_size)
        return re.search(rb'"id":"([0-9-]+)"', result.data)[1]

    assert get_line_id("Mon") == get_line_id("Mon") != get_line_id("Tue")
