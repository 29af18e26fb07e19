"""Tests of core/editor/mapping/target_shape.py."""

import json

import pytest

from splitwright.core.config import parse_config
from splitwright.core.editor.mapping.target_shape import SampleValueIndex, match_example
from splitwright.core.editor.preview import run_preview
from splitwright.core.errors import ConfigError

RECORDS = [
    {"id": 101, "ref": 7, "paid": True, "buyer": {"mail": "a@shop.test"}, "total": "29.40", "lines": [{"n": 1}]},
    {"id": 102, "ref": 101, "paid": False, "buyer": {"mail": "b@shop.test"}, "total": "5", "lines": []},
]
LINES = [json.dumps(record, separators=(",", ":")).encode() for record in RECORDS]


def build_from_example(example, constants=False):
    shape = match_example(json.dumps(example), SampleValueIndex(LINES))
    choices = {
        leaf: leaf.candidates[0 if leaf.is_certain else -1] for leaf in shape.leaves if leaf.is_certain or constants
    }
    config = shape.apply_to_config(
        parse_config({"version": 1, "steps": [{"type": "map", "fields": [{"from": "id"}]}]}), 0, choices
    )
    return config, [json.loads(output.data) for output in run_preview(config, b"\n".join(LINES)).outputs]


def test_fields_are_matched_by_value_and_cast_to_the_example_types():
    _, outputs = build_from_example({"key": "101", "to": {"address": "a@shop.test"}, "amount": 29.4})
    assert outputs[1] == {"key": "102", "to": {"address": "b@shop.test"}, "amount": 5}


def test_value_match_takes_precedence_over_name_match():
    assert build_from_example({"id": 7})[1] == [{"id": 7}, {"id": 101}]


def test_unknown_values_are_matched_by_name():
    assert build_from_example({"ID": 5555, "Mail": "x@y.test"})[1][0] == {"ID": 101, "Mail": "a@shop.test"}


def test_common_or_unmatched_value_is_not_selected_by_default():
    example = {"id": 101, "live": True, "from": "shop"}
    assert build_from_example(example)[1][1] == {"id": 102}
    assert build_from_example(example, constants=True)[1][1] == {"id": 102, "live": True, "from": "shop"}


@pytest.mark.parametrize("body", [json.dumps(RECORDS[0]), '{"some": "thing"}', "hello"])
def test_sqs_request_gives_map_and_batch_steps(body):
    config, (request,) = build_from_example({"QueueUrl": "q", "Entries": [{"Id": "a", "MessageBody": body}]})
    assert config.to_dict()["steps"][1] == {"type": "batch", "batch_size": 10, "max_bytes": 1048576, "wrap": "Entries"}
    assert [json.loads(entry["MessageBody"]) for entry in request["Entries"]] == RECORDS
    assert len({entry["Id"] for entry in request["Entries"]}) == 2


def test_sqs_request_sends_an_array_item_as_one_body_and_rejects_an_empty_body():
    shape = match_example('{"Entries": [{"Id": "a", "MessageBody": "hello"}]}', SampleValueIndex([b"[[1,2]]", b'[""]']))
    config = parse_config({"version": 1, "steps": [{"type": "payloads", "path": "items"}]})
    config = shape.apply_to_config(config, 1, {leaf: leaf.candidates[0] for leaf in shape.leaves})
    preview = run_preview(config, b'{"items": [[1, 2], ""]}')
    assert [entry["MessageBody"] for entry in json.loads(preview.outputs[0].data)["Entries"]] == ["[1,2]"]
    assert preview.report.skipped == 1


def test_envelope_constants_can_be_selected():
    _, outputs = build_from_example({"kind": "sale", "events": [{"id": 101}]}, constants=True)
    assert outputs == [{"kind": "sale", "events": [{"id": 101}, {"id": 102}]}]


def test_top_level_array_is_a_batch_but_a_record_field_is_not():
    assert build_from_example([{"id": 101}])[1] == [[{"id": 101}, {"id": 102}]]
    assert build_from_example({"lines": [{"n": 9}]})[1] == [{"lines": [{"n": 1}]}, {"lines": []}]


def test_embedded_json_is_built_from_its_fields():
    assert build_from_example({"body": '{"order": 102}'})[1][0] == {"body": '{"order":101}'}


@pytest.mark.parametrize(
    "text", ['{"a": ', '{"": 1}', '{"a":' * 5000 + "1" + "}" * 5000, '{"a": "\ud800"}'], ids=range(4)
)
def test_invalid_example_is_refused(text):
    with pytest.raises(ConfigError, match="The example"):
        match_example(text, SampleValueIndex(LINES))


def test_example_has_the_input_nesting_limit():
    with pytest.raises(ConfigError, match="limit of 256 levels"):
        match_example('{"a":' * 257 + "1" + "}" * 257, SampleValueIndex(LINES))
