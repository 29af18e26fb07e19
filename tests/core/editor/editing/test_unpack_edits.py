"""Tests of core/editor/editing/unpack_edits.py."""

import json

import pytest

from splitwright.core.editor.editing.unpack_edits import suggest_unpack_edits
from splitwright.core.editor.suggestions.packed_values import find_packed_values
from support.editor import (
    EditorState,
    get_input,
    guess_config,
    run_without_rejects,
)

KINDS = ["sum", "gauge", "histogram", "exponentialHistogram", "summary"]
TYPED = {"id": {"N": "1"}}


def make_metrics(kinds):
    point = {"asDouble": 1, "attributes": [{"key": "host", "value": {"stringValue": "a"}}]}
    entries = [{"name": "load", kind: {"dataPoints": [point]}} for kind in kinds]
    return {"resourceMetrics": [{"scopeMetrics": [{"metrics": entries}]}]}


def make_stream_event(images):
    return {"Records": [{"dynamodb": dict.fromkeys(images, TYPED)}]}


@pytest.mark.parametrize("sampled", [["gauge"], ["sum", "gauge"], KINDS])
def test_metric_kinds_absent_from_the_sample_give_rows(sampled):
    rows = EditorState(make_metrics(sampled)).unpack().get_outputs(make_metrics(KINDS))
    assert [(row["kind._key"], row["dataPoint.attributes.host"]) for row in rows] == [(kind, "a") for kind in KINDS]


@pytest.mark.parametrize("sampled", [["Keys"], ["Keys", "NewImage"], ["Keys", "OldImage"]])
def test_dynamodb_image_absent_from_the_sample_is_unpacked(sampled):
    images = ["Keys", "NewImage", "OldImage"]
    assert EditorState(make_stream_event(sampled)).unpack().get_outputs(make_stream_event(images)) == [
        {f"Record.dynamodb.{image}.id": 1 for image in images}
    ]


def test_dynamodb_image_is_not_unpacked_twice():
    steps = [{"type": "unpack", "path": "Records[].dynamodb.OldImage", "as": "dynamodb", "optional": True}]
    state = EditorState(make_stream_event(["Keys"]), [*steps, {"type": "rows", "path": "Records"}]).unpack()
    assert [step.key_path.last_key for step in state.config.steps[:-1]] == ["OldImage", "Keys", "NewImage"]


def test_named_cells_become_the_whole_row():
    state = EditorState("query")
    assert state.suggest_unpack_edits()[0].reason.endswith(
        "which are in columns. Unpacking leaves out the field columns."
    )
    assert state.unpack().get_outputs() == [{"city": "Porto", "orders": 12}, {"city": "Lyon", "orders": 7}]


def test_named_cells_keep_their_prefix_if_a_name_would_clash():
    state = EditorState({"time": "now", "series": [{"values": [[1, "2"]]}]}).unpack()
    assert state.get_outputs() == [{"time": "now", "value.time": 1, "value.value": "2"}]


def test_suggestions_have_distinct_labels():
    headers = {"headers": [{"name": "a", "value": "b"}]}
    suggestions = EditorState(
        {"entries": [{"request": {"url": "u"} | headers, "response": headers}]}
    ).suggest_unpack_edits()
    assert [suggestion.label for suggestion in suggestions] == ["Unpack request.headers", "Unpack response.headers"]


@pytest.mark.parametrize(
    ("key", "queue"),
    [("byQueue", "test::/"), ("messagesByQueue", "jobs"), ("by_queue", "jobs"), ("queues", "test::/")],
)
def test_queue_name_becomes_a_wildcard(key, queue):
    messages = [{"id": 1, "data": "eyJvcmRlciI6MTAwMX0="}]
    event = {"source": "mq", key: {queue: messages}}
    config = guess_config(event)
    step_input, records = get_input(config, 0, event), [json.dumps(event, separators=(",", ":")).encode()]
    suggestion = next(
        suggest_unpack_edits(
            config, 0, step_input, records, find_packed_values(step_input.tree, records), is_guessed=True
        )
    )
    assert [step.path for step in suggestion.config.steps] == [f"{key}.*[].data", f"{key}.*"]
    rows = run_without_rejects(suggestion.config, {"source": "mq", key: {queue: messages, "other": messages}})
    assert [row["item.data.order"] for row in rows] == [1001, 1001]


@pytest.mark.parametrize(
    ("key", "expected_path"),
    [
        ("a.example.com", "hosts.*.events"),
        ("example.co.uk", "hosts.*.events"),
        ("db-a.eu.internal", "hosts.*.events"),
        ("http.request.id", 'hosts["http.request.id"].events'),
        ("user.org", 'hosts["user.org"].events'),
    ],
)
def test_hostname_becomes_a_wildcard(key, expected_path):
    config = guess_config({"hosts": {key: {"events": [{"id": 1}, {"id": 2}]}}})
    assert [step.path for step in config.steps] == [expected_path]
