"""Tests of core/editor/tree.py."""

import json

from splitwright.core.editor.sample import Sample
from splitwright.core.editor.tree import build_tree
from splitwright.core.editor.tree_search import find_node, look_up_path

ANIMALS = {"ant": {"legs": 6}, "emu": {"legs": 2}, "cat": {"legs": 4}}


def test_merged_tree_marks_paths_that_only_one_source_has(make_tree):
    schema = {"properties": {"lines": {"items": {"type": "string"}, "description": "Codes"}, "late": {}}}
    tree = make_tree({"lines": [], "new": 1}, schema=schema)
    assert {node.key: node.only_in for node in tree.children} == {"lines": None, "new": "sample", "late": "schema"}
    assert (tree.get_child("lines").summary, tree.get_child("lines").description) == ("plain values · 0 items", "Codes")
    assert make_tree({"new": 1}).get_child("new").only_in is None


def test_free_form_object_shows_the_sample_fields(make_tree):
    extra = dict.fromkeys("abcdefghijklmnop", "x")
    tree = make_tree({"extra": extra}, schema={"properties": {"extra": {"additionalProperties": True}}})
    assert (tree.get_child("extra").kind, tree.get_child("extra").keys) == ("map", tuple(extra))


def test_request_and_response_are_not_merged_into_a_key_set(make_tree):
    tree = make_tree({"request": {"url": "u", "headers": [{"a": 1}]}, "response": {"status": 1, "headers": [{"a": 1}]}})
    assert [node.key for node in tree.children] == ["request", "response"]


def test_keys_that_every_record_has_are_fields(make_tree):
    assert (make_tree(ANIMALS).kind, make_tree(ANIMALS, ANIMALS).kind) == ("map", "object")


def test_row_columns_are_fields_whose_names_are_paths():
    row = {f"event.{n}": [n] for n in range(200)} | {"event.topicIds": [1], "a": {"b": 1}, "a.b": [2]}
    tree = build_tree(Sample([json.dumps(row).encode()], are_rows=True))
    assert (tree.kind, len(tree.fields)) == ("object", 203)
    assert [str(node.path) for node in tree.fields[-3:]] == ["event.topicIds", "a", '["a.b"]']
    assert all(find_node(tree, node.path) is node for node in tree.fields)
    assert look_up_path(tree, "event.topicId").nearest.key == "event.topicIds"
