"""Exported flows, run in the real Node-RED. `.ci/install-node-red` installs it."""

import itertools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from splitwright.core import ConfigError, split_values
from splitwright.core.export import export
from support.running import make_config

TOOLS = Path(__file__).parents[4] / ".tools"
NODE_RED = TOOLS / "node-red/node_modules/node-red"

DELIMITERS = [";", "\n", "\r\n", r"\n", "\\", "${HOME}", "$(HOME)", "→", "."]
ORDERS = [
    {
        "ref": f"R{number}",
        "req": None,
        "meta": {"site": "eu", "note": None},
        "items": [{"sku": "A", "node": {"k": 1}}, {"sku": "B", "node": [2]}, {"sku": "C", "node": 3}][: number + 1],
        "mixed": [1, None, [], [[2]], [3], {}, "x", False, {"a": [4]}],
        "stock": {"north": {"qty": 1}, "south": 0, "east": [1], "west": None},
        "tags": " a ,b b,,c\t",
        "text": "".join(f"piece{delimiter}" for delimiter in DELIMITERS),
        "boxes": [{"id": 1, "parts": [{"p": 1}, {"p": 2}, {"p": 3}], "only": 1}, {"id": 2, "parts": [{"only": 4}]}],
        'v1.2 "x"': {"it's [0]": [1, 2], "msg.a": "é"},
    }
    for number in range(3)
]
QUOTED_PATH = '["v1.2 \\"x\\""]["it\'s [0]"]'


def make_step(step_type, path=None, **options):
    return {"type": step_type, **({} if path is None else {"path": path}), **options}


JOIN = make_step("join")
SPLITS = [
    {"path": "items"},
    {"path": "mixed"},
    {"path": "boxes[].parts"},
    {"path": QUOTED_PATH},
    {"path": "mixed", "fixed_length": 1},
    {"path": "mixed", "fixed_length": 4},
    {"path": "stock", "mode": "object"},
    {"path": "stock", "mode": "object", "key_field": "the key", "fixed_length": 2},
    {"mode": "object"},
    {"path": "tags", "mode": "string"},
    {"path": "tags", "mode": "string", "trim": True},
    {"path": "tags", "mode": "string", "fixed_length": 3},
]
INDEX_OPTIONS = [{}, {"index_field": "n"}]
BATCH_OPTIONS = [{}, {"unwrap_single": True}, {"batch_size": 2}, {"batch_size": None}]
ADDED_FIELD_OPTIONS = [
    *INDEX_OPTIONS,
    {"parent_fields": ["ref", {"path": "meta", "as": "a b"}]},
    {"wrap": "all", "parent_fields": ["ref"]},
]
CHAINS = [
    *(
        [make_step("payloads", **split, **size, **options)]
        for split, size, options in itertools.product(SPLITS, BATCH_OPTIONS, ADDED_FIELD_OPTIONS)
    ),
    *(
        [make_step("messages", **split, **options)]
        for split in SPLITS
        for options in [*INDEX_OPTIONS, {"pass_through": True}]
    ),
    *(
        [make_step("messages", **split, **options, parts=True), *later_steps]
        for split in SPLITS
        for options in INDEX_OPTIONS
        for later_steps in ([], [JOIN])
    ),
    *([make_step("messages", "text", mode="string", delimiter=delimiter)] for delimiter in DELIMITERS),
    *(
        [make_step("messages", "text", mode="string", delimiter=delimiter, parts=True), JOIN]
        for delimiter in DELIMITERS
    ),
    [make_step("messages", "items", item_path="node")],
    [make_step("payloads", "items", item_path="node", batch_size=2, index_field="n")],
    [make_step("payloads", "boxes[].parts", parent_fields=["boxes[].id", "meta.note", "no.such"], optional=True)],
    [make_step("payloads", "boxes[].parts", parent_fields=[{"path": "absent", "as": "only"}], optional=True)],
    [make_step("payloads", "stock", mode="object", parent_fields=["stock"])],
    [make_step("messages", "items", parts=True, pass_through=True), make_step("remove", "meta.note"), JOIN],
    [make_step("messages", "items", parts=True), make_step("messages", "stock", mode="object", parts=True), JOIN],
    [make_step("messages", "boxes[].parts", parts=True, index_field="n"), make_step("join", levels=1)],
    [make_step("messages", "boxes[].parts", parts=True), make_step("join", levels=1), JOIN],
    [make_step("payloads", "boxes", batch_size=2), make_step("messages", "parts")],
    [make_step("payloads", "items", batch_size=2), make_step("messages", index_field="n")],
    [
        make_step("payloads", "items", batch_size=2),
        make_step("remove", "node"),
        make_step("map", fields=[{"from": "sku", "to": "s"}]),
    ],
    [make_step("payloads", "boxes", fixed_length=2, unwrap_single=True), make_step("payloads", "parts")],
    [make_step("messages", "items"), make_step("batch", batch_size=4)],
    [make_step("batch", batch_size=2, wrap="orders")],
    [make_step("batch", batch_size=1), make_step("batch", batch_size=2)],
    [make_step("batch", batch_size=2), make_step("payloads", "items")],
    [make_step("remove", "meta.site", also=["no.such", QUOTED_PATH], optional=True)],
    [make_step("remove", "meta.site"), make_step("remove", "no.such", optional=True), make_step("remove", QUOTED_PATH)],
    [make_step("remove", "boxes[].parts.p", also=["mixed.a", "items.node.k", "stock.*.qty"])],
    [make_step("remove", 'stock["north","west"].qty')],
    [make_step("messages", "items", pass_through=True), make_step("remove", "meta.site", also=["items.sku"])],
    [make_step("messages", "stock", mode="object", pass_through=True), make_step("remove", "stock.qty")],
    [make_step("map", fields=[{"from": "meta"}, {"from": "meta", "to": "copy"}]), make_step("remove", "meta.site")],
    [make_step("batch", batch_size=2, wrap="orders"), make_step("remove", "orders.ref")],
    [make_step("payloads", "mixed", unwrap_single=True), make_step("remove", "a")],
    [make_step("map", fields=[], keep_others=True, exclude=["tags", "absent"], optional=True)],
    [make_step("map", fields=[{"from": "tags", "to": "a.b"}, {"from": "req"}, {"from": "absent"}], optional=True)],
]


@pytest.fixture(scope="module")
def run_in_node_red(tmp_path_factory):
    """Return a function that takes pairs of steps and records, and returns each flow's output messages."""
    node = shutil.which("node", path=f"{TOOLS / 'node/bin'}{os.pathsep}{os.environ['PATH']}")
    if not (node and NODE_RED.exists()):
        pytest.skip("Node-RED is not installed; run .ci/install-node-red")

    def run(cases):
        directory = tmp_path_factory.mktemp("node-red")
        flows = [
            {
                "flow": json.loads(export(make_config(*steps, name=str(chain_index)), "node-red").text),
                "records": records,
            }
            for chain_index, (steps, records) in enumerate(cases)
        ]
        command = [node, Path(__file__).with_name("run_flows.js"), NODE_RED, directory]
        subprocess.run(command, input=json.dumps(flows).encode(), check=True, timeout=120)
        return json.loads((directory / "outputs.json").read_bytes())

    return run


@pytest.fixture(scope="module")
def chain_messages(run_in_node_red):
    return run_in_node_red([(steps, ORDERS) for steps in CHAINS])


@pytest.mark.parametrize("chain_index", range(len(CHAINS)))
def test_node_red_gives_the_same_outputs(chain_messages, chain_index):
    split = split_values(make_config(*CHAINS[chain_index]), ORDERS)
    outputs, messages = [*split], chain_messages[chain_index]
    assert outputs and not split.rejects
    for output, message in zip(outputs, messages, strict=True):
        if isinstance(output, dict) and (parts := output.pop("_parts", None)):
            assert all(parts[key] == message["parts"][key] for key in ("index", "count", "type"))
        # Compare as text, so that the order of keys is checked too.
        assert json.dumps(message["payload"]) == json.dumps(output), CHAINS[chain_index]
        assert message.keys() <= {"payload", "parts", "_msgid", "_event"}


def test_remove_reaches_into_nested_lists_and_passes_other_values(run_in_node_red):
    steps = [make_step("remove", "l.ssn")]
    records = [{"l": [{"ssn": 1}, [[{"ssn": 2, "k": 3}]], None]}, {"l": None, "req": None}, None, "x", [], [[1]]]
    (messages,) = run_in_node_red([(steps, records)])
    assert [message["payload"] for message in messages] == [*split_values(make_config(*steps), records)]


def test_remove_drops_a_message_whose_path_leads_into_json_text(run_in_node_red):
    steps, text = [make_step("remove", "body.ssn")], json.dumps({"ssn": 1})
    kept = [{"body": "plain {text}", "other": text}]
    records = [{"body": text}, {"body": [json.dumps(text)]}, {"body": f"INFO {text}"}, *kept]
    (messages,) = run_in_node_red([(steps, records)])
    assert [message["payload"] for message in messages] == kept
    assert not any("ssn" in str(output["body"]) for output in split_values(make_config(*steps), records))


def test_dotted_keys_are_deleted_kept_or_rejected_as_in_a_run(run_in_node_red):
    objects = [
        {"a.b": 1, "a.b.c": 2, "ab": 3, "a": {"b": 4, "k": 5}},
        {"a.b": {"c": 1, "k": 2}, "a": [{"b.c": 3}, {"b": {"c": 4}}]},
        {"x.y.c": 1, "x.y": {"c": 2, "k": {"c": 3}}, "msg": 4, "é/😀(.x": 5},
        *({"a": value, key: 1} for value in (None, "", {}, 0, False, "x", [], [""]) for key in ("a.b", "a.io/name")),
        {"a.b": 1},
        {"a.io/name": 1},
    ]
    exclude = make_step("map", fields=[], keep_others=True)
    steps = [
        *(make_step("remove", path) for path in ("a", "a.b", "a.b.c", '["a"]', "*.c", "msg", '["é/😀("]')),
        *(exclude | {"exclude": names} for names in (["a"], ["a.b"])),
    ]
    nested = [{"o": one, "l": [1]} for one in objects]
    cases = [
        *(([step], objects) for step in steps),
        ([make_step("remove", "a", also=["a.b"])], objects[2:]),
        ([exclude | {"exclude": ["a", "a.b"]}], objects[2:]),
        *(([make_step("remove", path)], nested) for path in ("o.a", 'o["a"]', "o.a.b", "*.a", "o[].a")),
        ([make_step("messages", "l", pass_through=True), make_step("remove", "o.a.b")], nested),
        ([make_step("batch", batch_size=1, wrap="w"), make_step("remove", "w.a.b")], objects),
    ]
    for (chain, records), messages in zip(cases, run_in_node_red(cases), strict=True):
        # A run can reject a single element or entry, where the flow drops the whole message.
        config = make_config(*chain[:-1], chain[-1] | {"optional": True})
        splits = [split_values(config, [record]) for record in records]
        expected = [output for split in splits for output in [*split] if not split.rejects]
        assert expected, chain
        assert [message["payload"] for message in messages] == expected, chain


def test_notes_describe_the_actual_differences(run_in_node_red):
    differences = [
        ("drops a message", make_step("messages", "a"), [{"a": []}, {"a": None}, {}], []),
        ("has no rejects", make_step("payloads", "a.b"), [{"a": None}, {"a": {"b": []}}, {"c": 1}], []),
        ("rounds large numbers", make_step("messages"), [[9007199254740993]], [9007199254740992]),
        ("empty text", make_step("messages", mode="string"), [""], [""]),
        ("UTF-16", make_step("messages", mode="string", fixed_length=1), ["😀"], ["\ud83d", "\ude00"]),
        ("overwrites", make_step("messages", index_field="n"), [[{"n": "mine"}]], [{"n": 0}]),
        ("type that it finds", make_step("messages", "a"), [{"a": {"b": 1}}], [{"a": 1}]),
    ]
    results = run_in_node_red([([step], records) for _, step, records, _ in differences])
    assert [[message["payload"] for message in messages] for messages in results] == [row[3] for row in differences]
    for note_text, step, _, _ in differences:
        assert note_text in " ".join(export(make_config(step), "node-red").notes)


def test_flow_is_deterministic_and_has_only_core_nodes():
    config = make_config(make_step("messages", "items", parts=True, index_field="n"), JOIN, name="Orders")
    exported = export(config, "node-red")
    tab, *nodes = json.loads(exported.text)
    assert [node["type"] for node in nodes] == ["link in", "split", "change", "change", "join", "link out"]
    assert nodes[1]["property"] == "payload.items"
    assert tab["label"] == "Orders" and all(note in tab["info"] for note in exported.notes)
    assert export(config, "node-red") == exported


@pytest.mark.parametrize(("levels", "nodes"), [(None, 1), (3, 3)])
def test_leading_join_has_a_node_for_each_level(levels, nodes):
    exported = export(make_config(make_step("join", levels=levels)), "node-red")
    assert [node["mode"] for node in json.loads(exported.text) if node["type"] == "join"] == ["auto"] * nodes
    assert "msg.parts" in " ".join(exported.notes)


@pytest.mark.parametrize(
    ("steps", "option"),
    [
        ([make_step("rows", "a")], "type"),
        ([make_step("payloads", "a", max_bytes=100)], "max_bytes"),
        ([make_step("payloads", "a", zip_with=["b"])], "zip_with"),
        ([make_step("messages", "a", single_as_list=True)], "single_as_list"),
        ([make_step("messages", "a", parse_json_text=True)], "parse_json_text"),
        ([make_step("messages", '[""]')], "path"),
        ([make_step("messages", "a", index_field="__proto__")], "index_field"),
        ([make_step("payloads", "a", wrap="'\"")], "wrap"),
        ([make_step("remove", "c", also=["constructor.b"])], "also"),
        ([make_step("remove", "a", leave_empty=True)], "leave_empty"),
        ([make_step("batch", batch_size=None)], "batch_size"),
        ([make_step("join", on_incomplete="emit")], "on_incomplete"),
        ([make_step("messages", "a", parts=True), make_step("messages", "b"), JOIN], "type"),
    ],
)
def test_unsupported_option_is_named_in_the_error(steps, option):
    with pytest.raises(ConfigError, match=f"^Step {len(steps)}, {option}: "):
        export(make_config(*steps), "node-red")


def test_map_entry_with_a_pattern_is_refused():
    with pytest.raises(ConfigError, match=r'^Step 1, fields: Node-RED cannot test the pattern of "a"'):
        export(make_config(make_step("map", fields=[{"from": "a", "pattern": "x+"}])), "node-red")


def test_validation_is_refused_by_name():
    with pytest.raises(ConfigError, match=r"^validate: "):
        export(make_config(make_step("messages", "a"), schema={}, validate=True), "node-red")


def test_option_without_effect_is_not_refused():
    assert export(make_config(make_step("messages", "a", mode="object", single_as_list=True)), "node-red").text
