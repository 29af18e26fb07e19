"""Tests of core/editor/rules/row_names.py."""

import pytest

from splitwright.core.data.paths import parse_path
from splitwright.core.editor.rules.row_names import derive_row_names, derive_row_prefix


@pytest.mark.parametrize(("name", "prefix"), [("sqs.json", "sqs"), ("AWS.json", "aws"), ("logs.json", "log")])
def test_acronym_is_not_singularized(name, prefix):
    assert derive_row_prefix(name) == prefix


@pytest.mark.parametrize(("path", "prefix"), [('a[]["b","c"].d', "kind"), ("a[].*.d", "entry"), ("teams.*.d", "team")])
def test_parent_prefix_of_wildcard_and_key_set(path, prefix):
    assert derive_row_names(parse_path(path))["parent_prefix"] == prefix


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        ("orders.json", "order"),
        ("exports/Categories.jsonl.gz", "category"),
        ("ORDERS.JSON", "order"),
        ("invoice.schema.json", "invoice"),
        ("export-2026-01.json", "parent"),
        ("data.json", "parent"),
        ("", "parent"),
    ],
)
def test_row_prefix_is_derived_from_the_file_name(name, prefix):
    assert derive_row_prefix(name) == prefix


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("tags", ("order", "tag", "tag")),
        ("lines.data", ("order", "line", "line")),
        ("data.shops.edges[].node.products.edges", ("shop", "product", "product")),
        ("results", ("parent", "order", "value")),
        ("orders", ("parent", "order", "order")),
        ("children[].children", ("child", "child_2", "child")),
        ("", ("parent", "order", "value")),
        ("runs[].results", ("run", "result", "result")),
    ],
)
def test_prefixes_are_derived_from_the_path(path, names):
    assert tuple(derive_row_names(parse_path(path), "orders.json").values()) == names
    later_prefix = derive_row_names(parse_path(path), "orders.json", first_step=False)["parent_prefix"]
    assert later_prefix == (names[0] if "[]" in path else None)
