"""Tests of core/editor/suggestions/first_guess.py. SPLITWRIGHT_SAMPLES may name a directory of further samples."""

import json
import os
from itertools import combinations
from pathlib import Path

import pytest

from splitwright.core.config import Config, parse_step
from splitwright.core.editor import editing
from splitwright.core.editor.editing.unpack_edits import suggest_unpack_edits
from splitwright.core.editor.preview import run_preview
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.suggestions.first_guess import guess_rows_step
from splitwright.core.editor.suggestions.packed_values import find_packed_values
from splitwright.core.editor.suggestions.split_options import (
    suggest_options,
)
from splitwright.core.editor.tree import build_tree
from splitwright.core.editor.tree_search import list_splittable_paths, search_tree
from splitwright.core.readers import read_values
from splitwright.core.steps import Rows
from support.editor import RECIPES, encode_lines, guess_config, make_rows_config, run_on_record

EXAMPLES = RECIPES.parent
NAMES = {str(1000 + n): f"Name number {n}" for n in range(184)}
SHOWS = [{"id": n, "eventId": 1000 + n, "venue": "Pier", "start": n} for n in range(200)]
SYNTHETIC_SAMPLES = {
    "maps beside a list": {"names": NAMES, "shows": SHOWS, "events": {key: {"name": key} for key in NAMES}, "day": 1},
    "maps in an object": {"meta": {"day": 1, "names": NAMES}, "shows": SHOWS},
    "a map in each item": {"shows": [{"id": n, "seats": {str(100 * n + m): m for m in range(9)}} for n in range(50)]},
    "a long text": {"id": 1, "terms": "Very long. " * 3000, "shows": SHOWS},
    "a long list": {"id": 1, "seen": [*range(5000)], "shows": SHOWS},
    "a wide parent": {f"field_{n}": "value" for n in range(300)} | {"shows": SHOWS},
    "a small map": {"ant": {"legs": 6}, "emu": {"legs": 2}, "cat": {"legs": 4}},
    "a flat record": {"id": 1, "name": "Ann", "tags": ["a"]},
    "plain values": [1, 2, 3],
    "an empty capture": {"log": {"version": "1.2", "creator": {"name": "x"}, "pages": [], "entries": []}},
    "edges": {"data": {"shops": {"edges": [{"cursor": "c1", "node": {"id": 1}}]}}},
    "pairs with a comment": {"items": [{"n": 1, "tags": [{"name": "a", "value": "b", "comment": "why"}]}]},
}
KAFKA = {"records": {"topic-0": [{"value": "a, b"}], "topic-1": [{"value": "c, d"}]}}
METRICS = {"metrics": [{"name": kind, kind: {"dataPoints": [{"n": 1}]}} for kind in ("sum", "gauge", "histogram")]}
POINTS = 'metrics[]["sum","gauge","histogram","exponentialHistogram","summary"].dataPoints'
LINE_ITEMS = [{"sku": "A", "quantity": 1, "taxes": [{"rate": 1}]}, {"sku": "B", "quantity": 2, "taxes": [{"rate": 1}]}]
LOG = dict.fromkeys(["time", "seen", "severity", "level", "trace", "span", "body", "attributes"], "x")
ORDER = {"id": 1, "tags": ["a"] * 50, "links": [{"href": "x"}], "line_items": LINE_ITEMS}


def list_sample_files():
    files = [*EXAMPLES.glob("**/samples/*")]
    if directory := os.environ.get("SPLITWRIGHT_SAMPLES"):
        return sorted([*files, *Path(directory).glob("data/*"), *Path(directory).glob("json-accept/*.json")])
    return [*sorted(files), pytest.param(None, marks=pytest.mark.skip("SPLITWRIGHT_SAMPLES is not set"))]


class GuessedSample:
    def __init__(self, source):
        data = source if isinstance(source, Path) else json.dumps(SYNTHETIC_SAMPLES[source]).encode()
        self.records = [record for batch in read_values(data) for record in batch.get_texts()]
        self.data = b"\n".join(self.records)
        self.step_input = editing.StepInput(build_tree(Sample(self.records)), getattr(source, "name", ""))
        self.config = editing.suggest_config(Config((Rows(),)), self.step_input)

    def suggest_unpack(self):
        found = find_packed_values(self.step_input.tree, self.records)
        return next(
            suggest_unpack_edits(
                Config(self.config.steps[-1:]), 0, self.step_input, self.records, found, is_guessed=True
            ),
            None,
        )

    def get_rows(self, config=None):
        return [
            json.loads(output.data, parse_float=str)
            for output in run_preview(config or self.config, self.data, limit=10_000).outputs
        ]


def list_leaves(value, keys=()):
    if isinstance(value, dict):
        return [leaf for key, child in value.items() for leaf in list_leaves(child, (*keys, *key.split(".")))]
    return (
        [leaf for child in value for leaf in list_leaves(child, keys)] if isinstance(value, list) else [(keys, value)]
    )


parametrize_samples = pytest.mark.parametrize(
    "source", [*list_sample_files(), *SYNTHETIC_SAMPLES], ids=lambda one: getattr(one, "name", one)
)


@parametrize_samples
def test_first_guess_has_no_rejects_and_bounded_amplification(source):
    guessed = GuessedSample(source)
    result = run_preview(guessed.config, guessed.data)
    # A file of a few bytes is outweighed by any column's name.
    assert result.output_bytes <= 10 * max(len(guessed.data), 10)
    assert not [reject for reject in result.rejects if reject.cause != "Duplicate key"]


@parametrize_samples
def test_suggestion_reports_every_value_that_it_drops(source):
    guessed = GuessedSample(source)
    suggestions = suggest_options(guessed.step_input.tree, guessed.config.steps[-1])
    index = len(guessed.config.steps) - 1
    fixes = [
        (option_suggestion.reason, editing.set_options(guessed.config, index, option_suggestion.options))
        for option_suggestion in suggestions
    ]
    if suggestion := guessed.suggest_unpack():
        fixes.append((suggestion.reason, suggestion.config))
    for reason, config in fixes:
        assert run_preview(config, guessed.data).report.skipped == 0
        after = list_leaves(guessed.get_rows(config))
        kept = {str(value).lower() for _, value in after}
        for keys in {keys for keys, _ in after}:  # A pair's key is now part of a column's name.
            kept |= {".".join(keys[start:stop]).lower() for start, stop in combinations(range(len(keys) + 1), 2)}
        reported_keys = set(reason.partition("leaves out")[2].replace(",", " ").replace(".", " ").split())
        # Text that is decoded is no longer there as it was.
        unpack_steps = [step for step in config.steps if step.type == "unpack"]
        reported_keys |= {step.key_path.last_key for step in unpack_steps if step.packing in ("json", "jsonl", "text")}
        lost = [(keys, value) for keys, value in list_leaves(guessed.get_rows()) if str(value).lower() not in kept]
        assert [(keys, value) for keys, value in lost if not reported_keys & {*keys}] == []


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("maps beside a list", {"parent.day": 1}),
        ("maps in an object", {"parent.meta.day": 1}),
        ("a long text", {"parent.id": 1}),
        ("a long list", {"parent.id": 1}),
    ],
)
def test_oversized_parent_fields_are_not_copied(name, row):
    assert GuessedSample(name).get_rows()[0] == row | {f"show.{key}": value for key, value in SHOWS[0].items()}


def test_object_keyed_by_id_is_not_flattened():
    assert {key for row in GuessedSample("a map in each item").get_rows() for key in row} == {"show.id", "show.seats"}


def test_flat_record_gives_one_row_and_empty_export_gives_none():
    assert GuessedSample("a flat record").get_rows() == [SYNTHETIC_SAMPLES["a flat record"]]
    assert GuessedSample("an empty capture").get_rows() == []


@pytest.mark.parametrize(
    ("record", "on_empty"),
    [({"log": {"version": "1", "entries": [{"a": 1}]}}, "drop"), ({"order": {"id": 1, "lines": [{"a": 1}]}}, "keep")],
)
def test_on_empty_is_keep_only_for_a_list_in_a_record(make_tree, record, on_empty):
    step = guess_rows_step(make_tree(record))
    assert (step["on_empty"], step["parent_prefix"], "[]" in step["path"]) == (on_empty, None, False)


@pytest.mark.parametrize(
    ("name", "column", "values"),
    [
        ("sqs", "Record.body.order", [1001, 1002]),
        ("sns", "Record.Sns.Message.order", [1001]),
        ("kinesis", "Record.kinesis.data.order", [1001, 1002]),
        ("kafka", "item.value", ["Order 1001 paid", "Order 1002 paid"]),
        ("cloudwatch-logs", "logEvent.message", ["Item added", "Low stock"]),
        ("dynamodb", "Record.dynamodb.Keys.id", [1001, 1002]),
        ("otlp-logs", "logRecord.body", ["Item added", "Low stock", "Card declined"]),
        ("otlp-metrics", "dataPoint.asDouble", [120, 7, "0.75"]),
        ("query", "city", ["Porto", "Lyon"]),
        ("prometheus", "value", ["0.75", "0.5", "1.25"]),
    ],
)
def test_first_unpack_suggestion_exposes_the_event_content(name, column, values):
    guessed = GuessedSample(EXAMPLES / "recipes" / "samples" / f"{name}.json")
    assert [row[column] for row in guessed.get_rows(guessed.suggest_unpack().config)] == values


def test_schema_guess_prefers_own_list_to_expandable_reference(make_tree):
    wide = {"properties": {f"f{n}": {"type": "string"} for n in range(90)}}
    page = {"properties": {"data": {"type": "array", "items": wide}}}
    line = {"properties": {"amount": {"type": "integer"}}}
    fields = {
        "id": {"type": "string"},
        "deadlines": {"type": "string"},
        "customer": {"anyOf": [{"type": "string"}, {"type": "object", "properties": {"sources": page}}]},
        "lines": {"properties": {"data": {"type": "array", "items": line}}},
    }
    tree = make_tree(schema={"properties": fields})
    removal, rows = editing.suggest_config(Config(()), editing.StepInput(tree)).steps
    assert (removal.paths, rows.path) == (("customer",), "lines.data")
    assert [str(node.path) for node in search_tree(tree, "lines")][:3] == ["lines", "lines.data", "deadlines"]


@pytest.mark.parametrize(("record", "path", "rows"), [(METRICS, POINTS, 3), (KAFKA, "records.*", 2)])
def test_list_under_several_keys_is_guessed(make_tree, record, path, rows):
    step = guess_rows_step(make_tree(record))
    assert (step["path"], len(run_on_record(make_rows_config(**step), record))) == (path, rows)


def test_parallel_lists_are_listed_as_a_key_set_but_not_guessed(make_tree):
    tree = make_tree({side: {"players": [{"name": side}]} for side in ("home", "away")})
    assert '["home","away"].players' in dict(list_splittable_paths(tree))
    assert guess_rows_step(tree)["path"] == "home.players"


@pytest.mark.parametrize(
    ("record", "path"),
    [
        (ORDER, "line_items"),
        ([ORDER, ORDER], "line_items"),
        ([{"id": 1, "tags": ["a"]}], ""),
        ({"order": ORDER}, "order.line_items"),
        ({"data": {"order": ORDER}}, "data.order.line_items"),
        ({"order": ORDER, "sent": 1}, "order.line_items"),
        ({"ref": 1, "orders": [ORDER] * 5}, "orders[].line_items"),
        ({"records": {"topic-0": LINE_ITEMS}}, "records.*"),
        ({"logs": [{"resource": {"name": "a"}, "scopes": [{"logRecords": [LOG]}]}]}, "logs[].scopes[].logRecords"),
        ({"tags": ["a"], "empty": []}, ""),
    ],
)
def test_main_list_is_guessed(make_tree, record, path):
    step = guess_rows_step(make_tree(record))
    assert (step and parse_step(step).path) == path


def test_guessed_step_has_explicit_names_and_required_options(make_tree):
    tree = make_tree(
        {"id": 1, "body": json.dumps({"line_items": LINE_ITEMS})}, {"body": json.dumps({"line_items": LINE_ITEMS[0]})}
    )
    assert guess_rows_step(tree, "orders.json") == {
        "type": "rows",
        "path": "body.line_items",
        "mode": "array",
        "holds": "records",
        "parent_prefix": "order",
        "item_prefix": "line",
        "value_column": "line_item",
        "flatten_nested": True,
        "on_empty": "keep",
        "item_columns_first": False,
        "omit_empty_objects": False,
        "parse_json_text": True,
        "single_as_list": True,
    }


def test_list_after_thousands_of_scalar_fields_is_guessed(make_tree):
    record = {**{f"field_{n}": n for n in range(2000)}, "lines": LINE_ITEMS}
    assert guess_rows_step(make_tree(record))["path"] == "lines"


def guess_columns(record, source_name=""):
    config = editing.suggest_config(
        make_rows_config(), editing.StepInput(build_tree(Sample([encode_lines(record)])), source_name)
    )
    return [*run_on_record(config, record)[0]]


@pytest.mark.parametrize(
    ("source_name", "record", "expected"),
    [
        ("pods.json", {"kind": "List", "items": [{"a": 1}]}, ["pod.a", "parent.kind"]),
        ("orders.jsonl", {"id": 1, "items": [{"a": 1}]}, ["order.id", "item.a"]),
        ("shop-products-2027-01.json", [{"a": 1}], ["product.a"]),
        ("stripe-invoice-copy.json", {"id": 1, "lines": {"data": [{"a": 1}]}}, ["invoice.id", "line.a"]),
        ("", {"runs": [{"results": [{"a": 1, "b": 2, "c": 3}] * 9}]}, ["result.a", "result.b", "result.c"]),
        ("", {"page": 1, "meta": {}, "issues": [{"a": 1}]}, ["issue.a", "parent.page", "parent.meta"]),
    ],
)
def test_prefixes_name_the_items_and_the_envelope_comes_last(source_name, record, expected):
    assert guess_columns(record, source_name) == expected


def test_item_columns_precede_a_wide_parent():
    record = {"id": 1, "lines": [{"sku": "a"}]} | {f"k{letter}": 1 for letter in "abcdefghijklmnopqrstuvwxyz"}
    assert guess_columns(record)[:2] == ["line.sku", "parent.id"]


@pytest.mark.parametrize(
    ("record", "expected_path"),
    [
        ({"queues": {"jobs": [{"id": 1}]}}, "queues.*"),
        ({"regions": {"north": [{"id": 1}], "south": []}}, "regions.*"),
        ({"orders": {"order": [{"id": 1}]}}, "orders.order"),
        ({"lines": {"data": [{"id": 1}]}}, "lines.data"),
        ({"assets": {"images": [{"url": 1, "width": 1}], "tickets": [{"id": 1}]}}, "assets.images"),
        ({"app": {"web": {"name": "web", "pods": [{"id": 1}]}}}, "app.*.pods"),
        ({"apps": {"web": {"pods": [{"id": 1}]}, "db": {"pods": [{"id": 2}]}}}, "apps.*.pods"),
        ({"app": {"web": {"type": "web", "pods": [{"id": 1}]}}}, "app.web.pods"),
        ({"stats": {"summary": {"days": [{"id": 1}]}}}, "stats.summary.days"),
        ({"id": 1, "addresses": {"billing": {"city": "a"}, "shipping": {"city": "b"}}}, ""),
    ],
)
def test_member_of_a_plural_is_a_data_key(record, expected_path):
    assert guess_config(record).steps[-1].path == expected_path


@pytest.mark.parametrize("value", [None, "x"])
def test_object_with_ordinary_and_numbered_keys_is_expanded(value):
    fields = {f"customfield_{10100 + number}": value for number in range(80)} | {"summary": value}
    assert len(guess_columns({"id": 1, "fields": fields})) == 82


@pytest.mark.parametrize("first_value", [{}, {"inner": {}}])
def test_leading_empty_object_gives_no_column_and_loses_no_later_field(first_value):
    config = guess_config({"entries": [{"cache": first_value, "id": 1}]})
    later_record = {"entries": [{"cache": first_value, "id": 1}, {"cache": {"hit": True}, "id": 2}]}
    assert run_on_record(config, later_record) == [{"entry.id": 1}, {"entry.cache.hit": True, "entry.id": 2}]


HIT = {"_index": "shop", "_id": "7", "_source": {"sku": "A"}}


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"took": 3, "hits": {"hits": [HIT]}}, ["hit._source.sku", "hit._index", "hit._id", "parent.took"]),
        ([HIT], ["item._source.sku", "item._index", "item._id"]),
        (HIT, ["_source.sku", "_index", "_id"]),
        ({"shops": {"edges": [{"cursor": "c", "node": {"id": 1}}]}}, ["shop.node.id", "shop.cursor"]),
        ({"entry": [{"fullUrl": "u", "resource": {"id": 1}}]}, ["entry.resource.id", "entry.fullUrl"]),
        ({"events": [{"time": 1, "resource": {"id": 1}}]}, ["event.time", "event.resource.id"]),
    ],
)
def test_item_metadata_follows_the_wrapped_content(record, expected):
    assert guess_columns(record) == expected
