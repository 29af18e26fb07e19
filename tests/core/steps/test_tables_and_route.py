"""`tables` and `route`: comparison with the reference model, and properties of the tables."""

import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splitwright.core import SplitwrightError, split_files
from support import strategies
from support.exact import Number, as_lines, dumps
from support.model import Model
from support.model.named_outputs import TableNameCollisionError
from support.running import BLOCK_SIZES, make_config, run

each_step = pytest.mark.parametrize("last_type", strategies.NAMED_OUTPUT_TYPES)


def check_against_the_model(steps, records, **options):
    try:
        model = Model(steps, records)
    except TableNameCollisionError:
        with pytest.raises(SplitwrightError, match="would both be the table"):
            run(steps, records, **options)
        return None
    result = run(steps, records, **options)
    named = result.linked_tables if steps[-1]["type"] == "tables" else result.named
    expected = sorted(model.outputs, key=lambda pair: pair[0])
    assert as_lines([name, row] for name, rows in named.items() for row in rows) == as_lines(expected)
    assert sorted(result.causes) == sorted(model.causes)
    assert {name: count for name, count in dict(result.report.named).items() if count} == {
        name: len(rows) for name, rows in named.items()
    }
    return result


@each_step
@given(data=st.data(), block_size=strategies.block_sizes)
def test_the_engine_matches_the_reference_model(last_type, data, block_size):
    steps, records = data.draw(strategies.generate_named_jobs(last_type))
    if result := check_against_the_model(steps, records, block_size=block_size):
        assert result.data == run(steps, records).data


@each_step
@settings(max_examples=settings().max_examples // 4)
@given(data=st.data(), block_size=st.integers(1, 6))
def test_threads_match_the_model_and_give_the_same_ids(last_type, data, block_size):
    steps, records = data.draw(strategies.generate_named_jobs(last_type))
    result = check_against_the_model(steps, records * 6, block_size=block_size, jobs=2)
    assert not result or result.data == run(steps, records * 6).data


def _generate_object(members):
    """No key contains the separator or is `value`, so a column's name determines its path."""
    return st.dictionaries(st.sampled_from(["id", "a", "b", 'é"', "a.b", ""]), members, max_size=4)


_trees = st.recursive(
    strategies.scalars, lambda inner: st.lists(inner, max_size=3) | _generate_object(inner), max_leaves=12
)


def _put(target, keys, value):
    for key in keys[:-1]:
        target = target.setdefault(key, {})
    return target.setdefault(keys[-1], value)


def rebuild_records(named):
    elements, tables = {}, {}
    for table in sorted(named, key=len):
        for row in named[table]:
            element = row.get("value", {})
            for column in row.keys() - {"_row", "_parent", "_position", "value"}:
                _put(element, column.split("/"), row[column])
            assert row["_row"] not in elements
            elements[row["_row"]], tables[row["_row"]] = element, table
            if table != "records":
                keys = table.removeprefix(tables[row["_parent"]] + "/").split("/")
                siblings = _put(elements[row["_parent"]], keys, [])
                assert row["_position"] == Number(str(len(siblings)))
                siblings.append(element)
    return [elements[row["_row"]] for row in named.get("records", ())]


def drop_empty_lists(element):
    """Remove empty lists, and the objects that contained only empty lists."""
    if not isinstance(element, dict):
        return element
    kept = {}
    for key, value in element.items():
        left = [*map(drop_empty_lists, value)] if isinstance(value, list) else drop_empty_lists(value)
        if left not in ([], {}) or value == {}:
            kept[key] = left
    return kept


@given(st.lists(_generate_object(_trees), max_size=4), strategies.block_sizes)
def test_records_can_be_rebuilt_from_their_tables(records, block_size):
    result = run([{"type": "tables", "separator": "/"}], records, records, block_size=block_size)
    assert not result.rejects
    assert rebuild_records(result.named) == [*map(drop_empty_lists, records * 2)]


@pytest.mark.sweep
@pytest.mark.parametrize("block_size", [*BLOCK_SIZES, 500])
@pytest.mark.parametrize("clash_index", [0, 20, 40])
def test_a_nested_name_clash_rejects_all_rows_of_the_item(block_size, clash_index):
    lines = [{"ys": [{"n": "a"}]}] * 40
    bad = {
        "a": ["x"],
        "xs": [*lines[:clash_index], {"ys": [{"a_b": "1", "a": {"b": "2"}}]}, *lines[clash_index:]],
        "z": ["x"],
    }
    good = {"xs": lines}
    result = run(
        [{"type": "tables", "path": "all", "name": "records", "separator": "_"}],
        [{"all": [good, bad, good]}],
        block_size=block_size,
    )
    assert [(reject["cause"], reject["data"]) for reject in result.rejects] == [("Name clash", bad)]
    assert dumps(result.linked_tables) == dumps(run([{"type": "tables"}], [good, good]).linked_tables)


def test_ids_are_unique_in_long_lists():
    record = {"a": [{"b": ["x"]}] * 1100, "c": ["x"] * 1100}
    assert rebuild_records(run([{"type": "tables", "separator": "/"}], [record]).named) == [record]


@pytest.mark.parametrize("block_size", [BLOCK_SIZES[0], 2000])
def test_too_many_tables_fail_the_run_and_name_the_keyed_object(block_size):
    def make_records(count):
        return [{"by": {"day": {f"d{n}": ["x"]}}} for n in range(count)]

    assert len(run([{"type": "tables"}], make_records(999), block_size=block_size).named) == 1000
    with pytest.raises(SplitwrightError, match=r"of 1,000 tables\. by\.day is probably a keyed"):
        run([{"type": "tables"}], make_records(1000), block_size=block_size)
    with pytest.raises(SplitwrightError, match=r"of 1,000 tables\. day is probably a keyed"):
        run([{"type": "tables"}], [{"day": {f"d{n}": [] for n in range(5000)}}], block_size=block_size)


def test_an_empty_list_of_records_is_routed_nowhere():
    assert run([{"type": "route", "by": "*._key"}], b"[]").report.outputs == 0


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ({"path": "users.*"}, {"users_key": "ann"}),
        ({"path": "*.*"}, {"entry_key": "users", "entry_key_2": "ann"}),
        ({"path": "users.*", "parent_fields": [{"path": "users.*._key", "as": "user"}]}, {"user": "ann"}),
    ],
)
def test_tables_keep_the_key_of_a_wildcard_entry(options, keys):
    result = run([{"type": "tables", "name": "t", **options}], [{"users": {"ann": [{"v": "x"}]}}])
    assert (result.linked_tables, result.report.exit_status) == ({"t": [{"_row": "t 1", "v": "x", **keys}]}, 0)


TABLES = {"type": "tables", "name": "orders"}


def test_a_key_that_is_only_sometimes_a_list_is_named_in_a_warning():
    records = [{"line": {"sku": "A"}, "tags": None}, {"line": [{"sku": "B"}], "tags": ["x"]}]
    (warning,) = run([TABLES], records, block_size=16).report.warnings
    assert warning.startswith("line is a list in some records")
    assert run([TABLES | {"lists": ["line", "tags"]}], records).report.warnings == []


def write_csv_tables(directory, options, records, block_size=1 << 16):
    source = io.BytesIO("".join(json.dumps(record) + "\n" for record in records).encode())
    config = make_config({"type": "tables", **options})
    return split_files(config, [source], out_dir=directory / "out", format="csv", block_size=block_size)


@pytest.mark.parametrize(("lists", "warning_count"), [(["inv.l"], 1), (["inv", "inv.l"], 0)])
def test_unselected_list_on_a_selected_path_is_reported(tmp_path, lists, warning_count):
    records = [{"inv": {"l": {"s": 1}}}, {"inv": [{"l": {"s": 1}}]}]
    report = write_csv_tables(tmp_path, {"lists": lists}, records)
    assert ['Add inv to "lists"' in warning for warning in report.warnings] == [True] * warning_count
    assert report.exit_status == warning_count


@pytest.mark.parametrize("block_size", [24, 1 << 16])
@pytest.mark.parametrize("value", [{"a": 1}, [1]])
def test_copy_down_of_null_or_container_warns_and_adds_no_column(tmp_path, value, block_size):
    records = [{"r": None, "q": [1]}, {"r": value, "q": [1]}]
    (warning,) = write_csv_tables(tmp_path, {"copy_down": ["r"]}, records, block_size).warnings
    assert "was not copied down" in warning
    assert (tmp_path / "out/records_q.csv").read_text().splitlines()[0] == "_row,_parent,_position,value"


@pytest.mark.parametrize(
    ("options", "record", "expected_path"),
    [
        ({}, {"s": "\ud83d"}, None),
        ({"lists": ["l"]}, {"l": {"s": "\ud83d"}}, "l"),
        ({}, {"l": [{"a": {"s": "\ud83d"}}]}, "l[0]"),
        ({}, {"l": [{"s": "\ud83d"}, {"s": "ok"}]}, "l[0]"),
        ({"path": "o"}, {"o": [{}, {"l": [{}, {"m": [{"s": "\ud83d"}]}]}]}, "o[1].l[1].m[0]"),
    ],
)
def test_lone_surrogate_reject_has_the_input_path(tmp_path, options, record, expected_path):
    write_csv_tables(tmp_path, options, [record])
    assert json.loads((tmp_path / "out.rejects.jsonl").read_text())["path"] == expected_path


@pytest.mark.parametrize("block_size", BLOCK_SIZES)
def test_route_fails_if_different_values_join_into_one_name(block_size):
    steps, records = [{"type": "route", "by": ["a", "b"]}], [{"a": "x_y", "b": 1}, {"a": "x_y", "b": "1"}]
    assert [*run(steps, records, block_size=block_size).named] == ["x_y_1"]
    with pytest.raises(SplitwrightError, match=r'\["x","y_1"\] and \["x_y","1"\] of by would both be routed'):
        run(steps, [*records, {"a": "x", "b": "y_1"}], block_size=block_size)
