"""Tests of gui/drawer/unpack.py."""

import base64
import gzip

import pytest

CALLS = {
    "calls": [
        {"status": 200, "url": "/a", "headers": [{"name": "Content-Type", "value": "text/html"}]},
        {"status": 404, "url": "/b", "headers": [{"name": "content-type", "value": "text/plain"}]},
        {"status": 200, "url": "/c, d", "headers": []},
        {"status": "200", "url": "/e", "headers": []},
    ]
}
CALL_ROWS = {"type": "rows", "path": "calls", "item_prefix": "call"}


def encode_base64(text):
    return base64.b64encode(text.encode() if isinstance(text, str) else text).decode()


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("sample", "options"),
    [
        ({"id": "deadbeefdeadbeef", "body": '{"a": 1}'}, {"path": "body", "as": "json"}),
        ({"data": encode_base64(gzip.compress(b'{"a": 1}'))}, {"path": "data", "as": "json", "base64": True}),
        ({"data": encode_base64('{"a": 1}\n{"a": 2}')}, {"path": "data", "as": "jsonl", "base64": True}),
        (
            {"key": encode_base64("the key"), "v": encode_base64("hello there")},
            {"path": "v", "as": "text", "base64": True},
        ),
        (CALLS, {"path": "calls[].headers", "as": "pairs", "key": "name", "lowercase": True}),
        ({"Keys": {"a": {"N": "1"}}, "NewImage": {"a": {"N": "1"}}}, {"path": "NewImage", "as": "dynamodb"}),
        ({"resourceLogs": [{"attributes": [{"key": "a", "value": {"intValue": "1"}}]}]}, {"as": "otlp"}),
        (
            {"tags": ["x"], "columns": [{"name": "a"}, {"name": "b"}], "rows": [[1, 2]]},
            {"path": "rows", "as": "columns", "names_from": "columns[].name"},
        ),
        ({"values": [[17, "0.5"]]}, {"path": "values", "as": "columns", "names": ["time", "value"]}),
        ({"note": "[INFO] plain", "items": [{"a": 1}]}, {"as": "json"}),
    ],
)
def test_new_unpack_step_infers_options_from_the_sample(user, sample, options):
    user.open_config([{"type": "remove", "path": "none", "optional": True}], sample).add_step("Unpack")
    assert user.step == {"type": "unpack", **options}
    assert not user.preview.snapshot.rejects


def test_unpack_is_inserted_before_a_split_that_would_flatten_the_value(user):
    user.open_config([{**CALL_ROWS, "flatten_nested": True}], {"calls": [{"item": {"n": {"N": "1"}}}]}).add_step(
        "Unpack"
    )
    assert (user.document.state.step_index, user.outputs) == (0, [{"call.item.n": 1}])
    user.select_step(1)
    user.drawer.pick_node(user.window.session.view_state.source_tree.get_child("calls"))
    assert user.document.config.steps[0].path == "calls[].item"


def test_picking_a_value_infers_its_format(user):
    user.open_config(
        [{"type": "unpack", "as": "json"}], {"body": encode_base64("[1]"), "tags": [{"Key": "a", "Value": 1}]}
    )
    user.pick_path("body")
    assert user.outputs[0]["body"] == [1]
    user.pick_path("tags")
    assert user.step == {"type": "unpack", "path": "tags", "as": "pairs", "key": "Key", "value": "Value"}


def test_every_format_gives_a_valid_step_with_only_its_options(user):
    user.open_config([{"type": "unpack", "path": "rows", "as": "json"}], {"cols": ["a", "b"], "rows": [[1, 2]]})
    packing, shown = user.get_control("as"), {}
    for value, label in packing.option.choices.items():
        user.activate_choice(packing.box, label)
        assert (user.step["as"], packing.error) == (value, "")
        shown[value] = [control.option.name for control in user.drawer.form.common_controls[2:] if control.isVisible()]
    assert (shown["pairs"], shown["columns"], shown["text"]) == (
        ["key", "value", "lowercase"],
        ["names_from"],
        [],
    )
    user.activate_choice(packing.box, "Values with separate column names")
    user.click(user.get_control("names_from").button)
    user.click_entry("Enter names manually")
    user.type_text(user.get_control("names").box, "x, y", enter=True)
    assert user.outputs[0]["rows"] == [{"x": 1, "y": 2}]
    user.pick_field(user.get_control("names_from").button, "cols")
    assert user.outputs[0]["rows"] == [{"a": 1, "b": 2}]
