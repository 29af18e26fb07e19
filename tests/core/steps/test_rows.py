"""The `rows` step on records with optional keys."""

import csv
import io
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from splitwright.core.steps.rows.projection import Projection
from support import strategies
from support.exact import Number, as_lines
from support.model import Model
from support.running import run


def generate_sparse_object(**members):
    """Return a strategy for objects with any subset of `members`, in a fixed key order."""
    optional = {key: st.tuples(value) | st.just(()) for key, value in members.items()}
    return st.fixed_dictionaries(optional).map(lambda drawn: {key: one[0] for key, one in drawn.items() if one})


scalars = st.sampled_from([Number("1.0"), "x", None])
nested = generate_sparse_object(a=scalars, b=scalars | generate_sparse_object(c=scalars)) | scalars
items = generate_sparse_object(id=scalars, n=nested, **{"n.a": scalars}, z=scalars) | scalars
records = st.lists(
    generate_sparse_object(id=scalars, n=nested, rows=st.lists(items, max_size=4), tail=scalars), max_size=6
)
prefixes = st.sampled_from([None, "p"])
rows = st.fixed_dictionaries(
    {"type": st.just("rows"), "path": st.just("rows"), "flatten_nested": st.booleans()},
    optional={"parent_prefix": prefixes, "item_prefix": prefixes},
).filter(strategies.is_valid)
maps = st.lists(st.just({"type": "map", "fields": [{"from": "z"}, {"from": "row.n"}, {"from": "id"}]}), max_size=1)


@given(rows, maps, records)
def test_rows_with_missing_keys_match_the_reference_model(first, later, records):
    steps = [first, *later]
    model, result = Model(steps, records), run(steps, records)
    assert result.data == as_lines(model.outputs)
    assert sorted(result.causes) == sorted(model.causes)


@given(rows, maps, records)
def test_columns_and_counts_with_missing_keys_do_not_depend_on_block_size(first, later, records):
    together, one_by_one = (run([first, *later], records, format="csv", block_size=size) for size in (1 << 16, 1))
    assert together.data == one_by_one.data
    assert together.report == one_by_one.report


def test_columns_are_ordered_by_first_occurrence():
    result = run([{"type": "rows", "item_prefix": None}], [[{"b": "1", "c": "2"}, {"a": "3", "b": "4"}]], format="csv")
    assert [*csv.reader(io.StringIO(result.data.decode()))] == [["b", "c", "a"], ["1", "2", ""], ["4", "", "3"]]


def test_the_notes_distinguish_a_kept_row_from_one_with_no_columns():
    result = run([{"type": "rows", "path": "xs"}], [{"xs": []}, {"id": "a", "xs": []}, {"id": "b"}])
    assert result.report.notes == [
        "2 were empty and kept one row with no item fields.",
        "1 was empty and produced no row, as there were no fields.",
    ]


plain_items = generate_sparse_object(id=scalars, n=nested, value=scalars) | scalars
plain_parents = generate_sparse_object(id=scalars, n=nested, value=scalars, rows=st.lists(plain_items, max_size=3))
sources = st.sampled_from(["id", "n", "n.a", "n.b.c", "value", "row", "i"]).flatmap(
    lambda key: st.sampled_from([key, f"p.{key}", f"row.{key}", f"p.n.{key}"])
)
entries = st.fixed_dictionaries({"from": sources}, optional={"required": st.just(True), "type": st.just("number")})
rows_before_map = st.fixed_dictionaries(
    {"type": st.just("rows"), "path": st.sampled_from(["rows", "n.rows"]), "flatten_nested": st.booleans()},
    optional={
        "parent_prefix": prefixes,
        "item_prefix": st.none(),
        "index_field": st.sampled_from(["i", "id"]),
        "omit_empty_objects": st.booleans(),
        "value_column": st.just("value"),
    },
).filter(strategies.is_valid)


@given(
    rows_before_map,
    st.lists(entries, min_size=1, max_size=2, unique_by=lambda entry: entry["from"]),
    st.lists(plain_parents | generate_sparse_object(id=scalars, n=plain_parents), max_size=6),
)
def test_building_only_the_columns_that_map_reads_changes_no_result(first, fields, records):
    steps = [first, {"type": "map", "fields": fields}]
    projected = run(steps, records)
    with patch.object(Projection, "is_safe", return_value=False):
        expected = run(steps, records)
    assert projected.data == expected.data
    assert [reject | {"file": ""} for reject in projected.rejects] == [one | {"file": ""} for one in expected.rejects]
    assert projected.report == expected.report


def test_a_reject_of_map_has_the_columns_that_map_does_not_read():
    steps = [
        {"type": "rows", "path": "xs", "parent_prefix": "o", "item_prefix": "x"},
        {"type": "map", "fields": [{"from": "x.n", "type": "integer"}]},
    ]
    result = run(steps, [{"id": "a", "xs": [{"n": "1", "z": "b"}, {"n": "one", "z": "c"}]}] * 2)
    assert [reject["data"] for reject in result.rejects] == [{"o.id": "a", "x.n": "one", "x.z": "c"}] * 2


def test_item_columns_first_puts_the_named_field_before_the_other_columns():
    step = {"type": "rows", "path": "xs", "parent_prefix": "o", "item_prefix": "x", "item_columns_first": "b"}
    result = run([step], [{"id": "1", "xs": [{"a": "2", "b": "3"}]}])
    assert result.data.strip() == b'{"x.b":"3","x.a":"2","o.id":"1"}'
