"""Tests of core/editor/sample.py."""

import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splitwright.core.data.column import Column
from splitwright.core.editor import sample
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.tree import build_tree
from splitwright.core.editor.tree_search import list_splittable_paths, look_up_path


def get_node(tree, path):
    return look_up_path(tree, path).node


def summarize_tree(node):
    return node.types, node.item_types, node.summary, {child.key: summarize_tree(child) for child in node.children}


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "x", "a, b", '{"a":[1]}']),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=15,
)


def test_structure_is_merged_over_records_with_counts(make_tree):
    tree = make_tree(
        {"id": 1, "lines": [{"sku": "A"}, {"sku": "B", "gift": True}], "tags": ["x"]},
        {"id": 2, "lines": [], "note": None},
        {"id": "3", "lines": [{"sku": "C"}]},
    )
    assert [child.key for child in tree.children] == ["id", "lines", "tags", "note"]
    assert get_node(tree, "lines").summary == "records · 3 items in 2 lists"
    assert get_node(tree, "tags").summary == "plain values · 1 item"
    assert get_node(tree, "lines.gift").summary == "boolean · in 1 of 3"
    assert str(get_node(tree, "lines.sku").path) == "lines[].sku"
    assert get_node(tree, "id").types == ("string", "number")


@pytest.mark.parametrize("literal", ["19.90", "1E3", "-0", "-0.0", "9007199254740993", "1e400", "false", '"é\\n"'])
def test_examples_keep_their_literals(make_tree, literal):
    tree = make_tree(b'{"a":null,"b":[]}', b'{"a":%b,"b":[{"c":%b}]}' % (literal.encode(), literal.encode()))
    assert get_node(tree, "a").example == literal
    assert get_node(tree, "b").example == f'[{{"c":{literal}}}]'


@pytest.mark.parametrize("literal", [b"9" * 5000, b'"%b"' % (b"x" * 5000), b"[%b1]" % (b"1," * 5000)])
def test_long_examples_are_truncated(make_tree, literal):
    assert get_node(make_tree(b'{"a":%b}' % literal), "a").example == literal[:119].decode() + "…"


def test_array_record_counts_as_its_elements():
    statistics = Sample([b'[{"a":[1]},{"a":[2,3]}]', b'{"a":[4]}'])
    assert statistics.record_count == 3
    assert list_splittable_paths(build_tree(statistics)) == [
        ("$", "records · 2 items in 1 list"),
        ("a", "plain values · 4 items in 3 lists"),
    ]


def test_nested_arrays_are_traversed(make_tree):
    tree = make_tree({"grid": [[{"v": [1]}, {"v": [2]}], [{"v": [3]}]]})
    assert list_splittable_paths(tree) == [
        ("grid", "plain values · 2 items"),
        ("grid[].v", "plain values · 3 items in 3 lists"),
    ]


@pytest.mark.parametrize(
    ("entries", "summary"),
    [
        ({f"u{n}": {"plan": "a", "seats": n} for n in range(300)}, "map of records · 300 entries"),
        (
            {"".join(chr(97 + int(d)) for d in str(n)): {"plan": "a"} for n in range(300)},
            "map of records · 300 entries",
        ),
        ({f"SKU-{n}": n for n in range(300)}, "map of plain values · 300 entries"),
        ({f"2026-01-{n:02}": [n] for n in range(1, 20)}, "map of lists · 19 entries"),
    ],
)
def test_object_keyed_by_id_has_one_wildcard_child(make_tree, entries, summary):
    node = get_node(make_tree({"by": entries}), "by")
    assert (node.summary, [child.key for child in node.children]) == (summary, ["*"])


def test_small_keyed_object_lists_its_keys_and_large_one_accepts_any_key(make_tree):
    tree = make_tree({"small": {"topic-0": [{"v": 1}]}, "large": {str(n): {"list": [n]} for n in range(100)}})
    assert (get_node(tree, "small").kind, get_node(tree, "small").keys) == ("map", ("topic-0",))
    assert get_node(tree, "large.7.list").kind == "plain values"


@pytest.mark.parametrize(
    "members",
    [
        {"address1": "a", "address2": "b"},
        {"sha256": "a"},
        {"billing": {"city": "a"}, "shipping": {"city": "b"}},
        {f"col_{n:04}": n for n in range(2000)},
    ],
)
def test_numbered_fields_are_not_a_keyed_object(make_tree, members):
    assert make_tree(members).keys == tuple(members)
    assert get_node(make_tree({"a": members}, {"a": members}), "a").kind == "object"


def test_size_is_bounded_when_every_record_has_new_keys():
    statistics = Sample()
    for start in range(0, 20_000, 500):
        statistics.add(Column.from_json([b'{"by":{"id-%d":{"n":[1]}}}' % n for n in range(start, start + 500)]))
    saved = pickle.dumps(statistics)
    assert len(saved) < 3000
    assert get_node(build_tree(pickle.loads(saved)), "by").summary == "map of records · 20,000 entries in 20,000 maps"


def test_exceeded_limits_are_reported(make_tree, monkeypatch):
    deep = Sample([b'{"a":' * 250 + b"1" + b"}" * 250])
    node = build_tree(pickle.loads(pickle.dumps(deep)))
    assert "nests too deeply" in get_node(node, ".".join("a" * sample.MAX_DEPTH)).problem
    assert look_up_path(node, ".".join("a" * 200)).problem is None
    monkeypatch.setattr(sample, "MAX_PATHS", 2)
    tree = make_tree({"a": 1, "b": 2, "c": 3})
    assert tree.keys == ("a", "b")
    assert "too many different fields" in tree.problem


def test_embedded_json_is_counted(make_tree):
    tree = make_tree(
        {"body": json.dumps({"lines": [{"n": 1}]}), "ids": " [1, 2]"}, {"body": "{broken}", "ids": "[NaN]"}
    )
    assert list_splittable_paths(tree) == [
        ("body.lines", "records, in JSON text · 1 item"),
        ("ids", "plain values, in JSON text · 2 items in 1 list"),
    ]
    assert get_node(tree, "body").types == ("string",)


def test_rare_bracketed_string_is_not_embedded_json(make_tree):
    assert get_node(make_tree({"note": "[1]"}, *[{"note": "hello"}] * 20), "note").kind == "text"


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [
        ("red, dark blue, green", ","),
        (",a,b,", ","),
        ("a|b", "|"),
        ("a@example.com; b@example.com", ";"),
        ("1,2,3", ","),
        ("1,200.50", None),
        ("19,90", None),
        ("Jan 2, 2026", None),
        ("Fri, 02 Jan 2026 10:00:00 GMT", None),
        ("Thanks, see you.", None),
        ("If nobody is at home, leave it at the door", None),
        ("text/html; charset=utf-8", None),
        (",", None),
    ],
)
def test_delimiter_is_detected(make_tree, text, delimiter):
    assert get_node(make_tree({"a": text}), "a").delimiter == delimiter


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(JSON, min_size=1, max_size=4))
def test_batches_do_not_change_the_counts(records):
    values = [json.dumps(record).encode() for record in records]
    one_by_one = Sample()
    for value in values:
        one_by_one.add(Column.from_json([value]))
    assert summarize_tree(build_tree(one_by_one)) == summarize_tree(build_tree(Sample(values)))


@pytest.mark.parametrize("shape", [lambda orders: {"before": 1, "orders": orders, "after": {"x": [1]}}, list])
def test_block_size_does_not_change_the_counts_of_a_document(shape):
    orders = [{"id": n, "lines": [{"n": n}] * (n % 30), "by": {f"id-{k}": [k] for k in range(n)}} for n in range(40)]
    text = json.dumps(shape(orders), separators=(",", ":")).encode()
    statistics = Sample()
    statistics.add_source(text, block_size=64)
    assert summarize_tree(build_tree(statistics)) == summarize_tree(build_tree(Sample([text])))


def test_lone_surrogate_is_escaped_in_an_example_and_its_key_is_omitted(make_tree):
    tree = make_tree({"note": "é\ud83d", "key\ud83d": 1})
    assert (tree.keys, tree.get_child("note").example) == (("note",), r'"é\ud83d"')


def test_duplicate_key_is_counted_once(make_tree):
    assert get_node(make_tree(b'{"a":1,"a":"x"}', b"{}"), "a").summary == "text · in 1 of 2"
