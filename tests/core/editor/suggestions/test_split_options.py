"""Tests of core/editor/suggestions/split_options.py."""

import json

import pytest

from splitwright.core.config import parse_config, parse_step
from splitwright.core.editor import editing
from splitwright.core.editor.suggestions.split_options import (
    get_options_for_node,
    is_item_type_unknown,
    suggest_options,
)
from support.editor import RECIPES, EditorState, make_catalogue, make_rows_config, run_on_record


def test_wildcard_over_objects_suggests_single_as_list(make_tree):
    tree = make_tree(make_catalogue(3))
    config = editing.set_typed_path(make_rows_config(), 0, "events.*", editing.StepInput(tree))
    (suggestion,) = suggest_options(tree, config.steps[0])
    assert len(run_on_record(editing.set_options(config, 0, suggestion.options), make_catalogue(3))) == 3


@pytest.mark.parametrize(
    ("name", "path", "dropped"),
    [
        ("sqs", "body", "messageId, eventSource"),
        ("sns", "Sns.Message", "EventSource, MessageId, Subject"),
        ("kinesis", "kinesis.data", "eventSource, partitionKey, sequenceNumber"),
    ],
)
def test_unpacked_content_is_suggested_as_item_path(name, path, dropped):
    state = EditorState(name)
    assert state.suggest_options() == []
    state.unpack()
    state.config = editing.change_type(state.config, 1, "payloads", state.get_step_input(1))
    (suggestion,) = state.suggest_options()
    assert suggestion.reason == f"Each item has its contents in {path}. Taking it leaves out the rest: {dropped}."
    state.config = editing.set_options(state.config, 1, suggestion.options)
    assert state.config.steps == parse_config(json.loads((RECIPES / f"{name}.json").read_bytes())).steps
    assert state.suggest_options() == []


@pytest.mark.parametrize(
    "items",
    [
        [{"id": 1, "settings": '{"a":1}'}],
        [{"id": 1, "body": '{"a":1}'}, {"id": 2}],
        [{"id": 1, "body": '{"a":1}'}, {"id": 2, "body": None}],
    ],
)
def test_minor_or_optional_field_is_not_suggested_as_item_path(items):
    assert EditorState({"items": items}).unpack().suggest_options() == []


@pytest.mark.parametrize(
    ("value", "mode"),
    [
        ({"order": 1001, "total": 29.4}, "array"),
        ({"first": "Ann", "last": "Lee"}, "array"),
        ({"EUR": 1.1, "USD": 1}, "object"),
        ({"1001": 1, "1002": 2}, "object"),
        ({"ant": {"legs": 6}, "emu": {"legs": 2}}, "object"),
        (dict.fromkeys("abcdefghijklmnop", 1), "object"),
    ],
)
def test_object_with_few_named_fields_is_a_single_record(make_tree, value, mode):
    options = get_options_for_node(make_tree({"body": value}).get_child("body"), "payloads")
    assert (options["mode"], options.get("single_as_list", False)) == (mode, mode == "array")


@pytest.mark.parametrize(
    ("value", "mode", "expected"),
    [
        ([{"a": 1}], "array", []),
        ({"id-1": {"a": 1}}, "object", []),
        ("plain", "string", []),
        ("a,b", "string", []),
        ("a, b", "string", [{"delimiter": ",", "trim": True}]),
        ("a|b", "string", [{"delimiter": "|", "trim": False}]),
        ('[{"a":1}]', "array", [{"parse_json_text": True}]),
        ([{"cursor": "x", "node": {"a": 1}}], "array", [{"item_path": "node"}]),
        ([{"resource": {"a": 1}}], "array", [{"item_path": "resource"}]),
        ([{"node": "server-1"}], "array", []),
    ],
)
@pytest.mark.parametrize("step_type", ["payloads", "messages", "rows"])
def test_selection_sets_the_mode_and_suggests_options_until_accepted(make_tree, step_type, value, mode, expected):
    tree = make_tree({"id": 1, "x": value})
    options = {"type": step_type} | get_options_for_node(tree.get_child("x"), step_type)
    assert options["mode"] == mode
    assert [suggestion.options for suggestion in suggest_options(tree, parse_step(options))] == expected
    for accepted in expected:
        assert suggest_options(tree, parse_step(options | accepted)) == []


@pytest.mark.parametrize(
    ("items", "reason"),
    [
        ([{"node": {"a": 1}}], "Each item is wrapped in node."),
        ([{"cursor": "x", "node": {"a": 1}}], "Each item is wrapped in node. Taking it leaves out cursor."),
        (
            [{"fullUrl": "u", "resource": {"a": 1}}, {"resource": {"a": 2}, "search": {"mode": "match"}}],
            "Each item is wrapped in resource. Taking it leaves out fullUrl, search.",
        ),
        ([{"resource": {"attributes": []}, "scopeMetrics": [{"metrics": [{"name": "m"}]}]}], None),
        ([{"resource": {"type": "vm"}, "textPayload": "Disk full"}], None),
        ([{"node": {"name": "n1"}, "cpu": 0.5}], None),
        ([{"resource": {"a": 1}}, {"request": {"method": "DELETE"}}], None),
        ([{"node": {"a": 1}}, None], None),
    ],
)
def test_item_path_is_suggested_only_for_wrappers_and_lists_dropped_keys(make_tree, items, reason):
    suggestions = suggest_options(make_tree({"x": items}), parse_step({"type": "rows", "path": "x"}))
    assert [suggestion.reason for suggestion in suggestions] == ([reason] if reason else [])


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"type": "rows", "item_prefix": None}, True),
        ({"type": "rows", "parent_prefix": None}, True),
        ({"type": "rows", "parent_prefix": None, "item_prefix": None}, False),
        ({"type": "payloads", "parent_fields": ["id"]}, False),
        ({"type": "payloads", "parent_fields": ["id"], "wrap": "items"}, True),
        ({"type": "payloads", "index_field": "id"}, False),
    ],
)
def test_item_path_is_not_suggested_if_names_would_clash(make_tree, step, expected):
    tree = make_tree({"id": 1, "edges": [{"node": {"id": 2}}]})
    assert bool(suggest_options(tree, parse_step({"path": "edges", **step}))) == expected


def test_invalid_option_is_not_suggested(make_tree):
    tree = make_tree({"edges": [{"node": {"a": 1}}]})
    assert suggest_options(tree, parse_step({"type": "messages", "path": "edges", "parts": True})) == []


def test_item_type_is_unknown_only_without_sample_or_schema_evidence(make_tree):
    tree = make_tree(
        {"a": [], "b": [], "c": [1], "d": [None]}, schema={"properties": {"b": {"items": {"type": "object"}}}}
    )
    asked = [key for key in "abcde" if is_item_type_unknown(tree, parse_step({"type": "rows", "path": key}))]
    assert asked == ["a", "d", "e"]
    assert get_options_for_node(tree.get_child("c"), "rows")["holds"] == "values"
