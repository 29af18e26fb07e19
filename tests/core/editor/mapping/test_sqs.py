"""Tests of core/editor/mapping/sqs.py."""

import json

import pytest

from splitwright.core.config import parse_config
from splitwright.core.editor import editing
from splitwright.core.editor.mapping import sqs
from splitwright.core.editor.preview import run_preview
from support.editor import (
    RECIPES,
    EditorState,
)

STOCK = {"shop": "Pier", "items": [{"sku": "A", "size": {"cm": 3}}, {"sku": "B", "size": {"cm": 4}}]}


def get_sent_bodies(state):
    state.config = sqs.add_request_steps(state.config, state.get_step_input).config
    (request,) = state.get_outputs()
    return [json.loads(entry["MessageBody"]) for entry in request["Entries"]]


@pytest.mark.parametrize(("sample", "bodies"), [(STOCK, STOCK["items"]), (STOCK["items"][0], STOCK["items"][:1])])
def test_preset_after_the_first_guess_sends_unchanged_items(sample, bodies):
    assert get_sent_bodies(EditorState(sample)) == bodies


def test_preset_sends_customized_rows():
    state = EditorState(STOCK)
    assert "without its parent's fields" in sqs.describe_bodies(state.config, 1, state.get_step_input)
    state.config = editing.set_options(state.config, 0, {"item_prefix": None})
    assert sqs.describe_bodies(state.config, 1, state.get_step_input) == "each record as a body"
    assert get_sent_bodies(state)[0] == {"parent.shop": "Pier", "sku": "A", "size.cm": 3}


@pytest.mark.parametrize("sample", [STOCK["items"], {"items": STOCK["items"]}, STOCK["items"][0]])
def test_description_omits_parent_fields_if_there_are_none(sample):
    state = EditorState(sample)
    assert sqs.describe_bodies(state.config, 1, state.get_step_input) == "each item as a body"


@pytest.mark.parametrize(
    ("options", "items", "expected"),
    [
        ({}, [[1, 2], [], {"a": 3}], [[1, 2], [], {"a": 3}]),
        ({"batch_size": 2}, [1, 2, 3], [1, 2, 3]),
        ({"wrap": "all"}, [[1]], [{"all": [1]}]),
        ({"parent_fields": ["shop"]}, [{"a": 1}], [{"a": 1, "shop": "Pier"}]),
        ({"parent_fields": ["shop"], "batch_size": 2}, [1], [{"value": 1, "shop": "Pier"}]),
    ],
)
def test_preset_sends_each_item_as_one_body(options, items, expected):
    state = EditorState({"shop": "Pier", "items": items})
    state.config = parse_config({"version": 1, "steps": [{"type": "payloads", "path": "items", **options}]})
    assert get_sent_bodies(state) == expected


@pytest.mark.parametrize("split", [None, {"type": "messages"}, {"type": "rows", "item_prefix": "x"}])
def test_preset_sends_no_message_for_an_empty_list(split):
    state = EditorState({"id": 1, **STOCK}, split and [split | {"path": "items"}])
    assert len(get_sent_bodies(state)) == 2
    assert state.get_outputs({"id": 2, "items": []}) == []


def test_preset_rejects_forbidden_bodies():
    steps = [{"type": "payloads", "path": "items"}]
    state = EditorState({"items": ["", "a\0", "\uffff", "\ud83d", "\t\r\n é\ud7ff\ue000\ufffd😀"]}, steps)
    preview = run_preview(sqs.add_request_steps(state.config, state.get_step_input).config, state.data)
    (request,) = [json.loads(output.data) for output in preview.outputs]
    assert [entry["MessageBody"] for entry in request["Entries"]] == ["\t\r\n é\ud7ff\ue000\ufffd😀"]
    assert ["does not match the pattern" in reject.message for reject in preview.rejects] == [True] * 4


def test_preset_checks_the_bodies_of_existing_entries():
    entries = [{"Id": "1", "MessageBody": ""}, {"Id": "2", "MessageBody": "7"}]
    state = EditorState({"items": entries}, [{"type": "payloads", "path": "items", "unwrap_single": True}])
    assert get_sent_bodies(state) == [7]
    assert state.get_outputs() == [{"Entries": entries[1:]}]


def test_preset_after_the_first_guess_sends_an_array_item_as_one_body():
    assert get_sent_bodies(EditorState({"rows": [[1, 2], [3]]})) == [[1, 2], [3]]


def test_recipe_has_the_pattern_of_the_preset():
    assert (
        json.loads((RECIPES / "sqs-batches.json").read_bytes())["steps"][1]["fields"][1]["pattern"] == sqs.BODY_PATTERN
    )


def test_preset_is_idempotent():
    state = EditorState(STOCK)
    assert get_sent_bodies(state) == get_sent_bodies(state)
