"""Tests of core/editor/tree_search.py."""

import json

import pytest

from splitwright.core.data.paths import parse_path
from splitwright.core.editor.tree_search import list_splittable_paths, look_up_path, search_tree
from splitwright.core.schema.example_generator import generate_example_record
from splitwright.core.schema.loading import load_schema
from support.editor import make_catalogue, make_rows_config, run_on_record

ORDER = {"id": 1, "extra": None, "orders": [{"line_items": [{"sku": "A"}], "customer": {"id": 2}}], "v1.2": [1]}
ANIMALS = {"ant": {"legs": 6}, "emu": {"legs": 2}, "cat": {"legs": 4}}
KAFKA = {"records": {"topic-0": [{"value": "a, b"}], "topic-1": [{"value": "c, d"}]}}
METRICS = {"metrics": [{"name": kind, kind: {"dataPoints": [{"n": 1}]}} for kind in ("sum", "gauge", "histogram")]}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("ID", ["id", "orders[].customer.id"]),
        ("customer id", ["orders[].customer.id"]),
        ("orders[].line", ["orders[].line_items", "orders[].line_items[].sku"]),
        ("v1.2", ['["v1.2"]']),
        ("nothing", []),
    ],
)
def test_search_matches_every_word(make_tree, text, found):
    assert [str(node.path) for node in search_tree(make_tree(ORDER), text)] == found


def test_search_applies_limit_and_predicate(make_tree):
    assert [node.key for node in search_tree(make_tree(ORDER), "", 2, lambda node: node.is_splittable)] == [
        "orders",
        "v1.2",
    ]


@pytest.mark.parametrize(
    ("text", "nearest"),
    [
        ("order.lineitems", "orders[].line_items"),
        ("Orders[].li", "orders[].line_items"),
        ("line_items", "orders[].line_items"),
        ("orders.zzzzzz", "orders"),
    ],
)
def test_lookup_suggests_the_nearest_existing_path(make_tree, text, nearest):
    found = look_up_path(make_tree(ORDER), text)
    assert found.node is None and "has no field" in found.problem
    assert str(found.nearest.path) == nearest


def test_lookup_accepts_equivalent_path_syntax(make_tree):
    tree = make_tree(ORDER)
    assert (
        look_up_path(tree, " $.orders[*].line_items[] ").node
        is look_up_path(tree, "orders.line_items").node
        is not None
    )


def test_lookup_distinguishes_invalid_syntax_from_unknown_fields(make_tree):
    wrong = look_up_path(make_tree(ORDER), "orders[0]")
    assert "Use []" in wrong.problem
    assert look_up_path(make_tree(ORDER), "extra.anything") == (None, None, None)
    assert look_up_path(make_tree(), "anything") == (None, None, None)


def test_search_finds_a_schema_leaf_by_its_parent_key(make_tree):
    text = {"type": "string"}
    schema = {"properties": {"Buyer": {"properties": {"name": text, "city": text}}, "seller": {"$ref": "#"}}}
    found = search_tree(make_tree(schema=schema), "buy.NAM")
    assert [str(node.path) for node in found] == ["Buyer.name"]


@pytest.mark.parametrize(
    ("record", "paths"),
    [
        *((make_catalogue(size), ["events", "events.*.topicIds"]) for size in (1, 3, 20, 184)),
        (KAFKA, ["records", "records.*", "records.*[].value"]),
        (ANIMALS, ["$"]),
        ({"rates": [{"2026-01-01": [1]}]}, ["rates", "rates[].*"]),
    ],
)
def test_keyed_object_is_listed_with_a_wildcard(make_tree, record, paths):
    assert [path for path, _ in list_splittable_paths(make_tree(record))] == paths


@pytest.mark.parametrize("text", ['metrics[]["gauge","sum"].dataPoints', "metrics[].*.dataPoints", "metrics.*._key"])
def test_lookup_accepts_wildcards_and_key_sets(make_tree, text):
    assert look_up_path(make_tree(METRICS), text).node


def test_typo_after_a_wildcard_is_corrected(make_tree):
    assert str(look_up_path(make_tree(make_catalogue(3)), "event.*.topicId").nearest.path) == "events.*.topicIds"


def test_keyed_objects_of_a_schema_are_listed_and_get_example_records(make_tree):
    event = {"properties": {"topicIds": {"items": {"type": "integer"}}, "parts": {"$ref": "#/properties/events"}}}
    schema = {"properties": {"events": {"additionalProperties": event}}}
    assert "events.*.topicIds" in dict(list_splittable_paths(make_tree(schema=schema)))
    for path in ("events.*.topicIds", "events.*.parts.*.topicIds", 'events["a","b"].topicIds'):
        record = json.loads(generate_example_record(load_schema(schema), parse_path(path)))
        rows = run_on_record(make_rows_config(path=path), record)
        assert len(rows) >= 4 and all("topicId" in row for row in rows)


def test_listing_a_recursive_keyed_object_terminates(make_tree):
    assert [path for path, _ in list_splittable_paths(make_tree(schema={"additionalProperties": {"$ref": "#"}}))] == [
        "$",
        "*",
    ]
