"""Keys such as `a.b` when `remove`, or `exclude` in `map`, names `a`."""

import json

import pytest

from support.running import BLOCK_SIZES, run

pytestmark = pytest.mark.parametrize("block_size", BLOCK_SIZES)

LABELS = [
    {"l": [1], "labels": {"app": "SECRET", "app.kubernetes.io/name": "kept", "app.version": "kept"}},
    {"l": [1], "labels": {"app.kubernetes.io/name": "kept"}},
]
FLAT_RECORD = {"customer": "", "customer.ssn": "SECRET", "customers": "kept", "l": [1]}
ROWS = {"type": "rows", "path": "l", "flatten_nested": True}
PASS_THROUGH = {"type": "messages", "path": "l", "pass_through": True}
KEEP_OTHERS = {"type": "map", "keep_others": True, "fields": []}


def remove(path, *also):
    return {"type": "remove", "path": path, "also": also}


def exclude(*names, path=""):
    return KEEP_OTHERS | {"exclude": names, "path": path}


def count_values(steps, records, block_size):
    result = run(steps, records, block_size=block_size)
    assert (result.causes, result.report.exit_status) == ([], 0)
    return result.data.count(b"SECRET"), result.data.count(b"kept")


@pytest.mark.parametrize(
    ("steps", "copy_count"),
    [
        ([remove("labels.app")], 1),
        ([remove("*.app")], 1),
        ([PASS_THROUGH, remove("labels.app")], 2),
        ([ROWS, remove("parent.labels.app")], 1),
        ([ROWS | {"separator": "_"}, remove("parent_labels_app")], 1),
        ([ROWS, {"type": "group", "by": ["l"]}, remove("items.parent.labels.app")], 1),
        ([KEEP_OTHERS | {"fields": [{"from": "labels", "to": "tags"}]}, remove("labels.app") | {"optional": True}], 1),
        ([exclude("app", path="labels")], 1),
        ([ROWS, exclude("parent.labels.app")], 1),
    ],
)
def test_a_distinct_key_is_kept(steps, copy_count, block_size):
    assert count_values(steps, LABELS, block_size) == (0, 3 * copy_count)


@pytest.mark.parametrize(
    ("steps", "record"),
    [
        ([remove("customer")], FLAT_RECORD),
        ([exclude("customer")], FLAT_RECORD),
        ([remove("rows[].customer")], {"rows": [FLAT_RECORD]}),
        ([exclude("customer", path="rows[]")], {"rows": [FLAT_RECORD]}),
        ([ROWS, remove("parent.customer")], FLAT_RECORD),
        ([ROWS | {"separator": "_"}, remove("parent_customer")], FLAT_RECORD),
        ([ROWS | {"path": "orders.l"}, remove("order.customer")], {"orders": [FLAT_RECORD]}),
        ([{"type": "batch", "wrap": "w"}, remove("w.customer")], FLAT_RECORD),
        ([{"type": "messages", "path": "rows"}, remove("rows.customer")], {"rows": [FLAT_RECORD]}),
        ([{"type": "unpack", "path": "b", "as": "json"}, remove("b.customer")], {"b": json.dumps(FLAT_RECORD)}),
        ([PASS_THROUGH, remove("customer")], FLAT_RECORD),
        (
            [KEEP_OTHERS | {"fields": [{"from": "x", "to": "a.b"}]}, {"type": "batch", "wrap": "w"}, remove("w.a")],
            {"x": "SECRET", "y": "kept"},
        ),
        ([ROWS, remove("parent.labels")], {"labels": {"app.kubernetes.io/name": "SECRET"}, "l": ["kept"]}),
        ([remove("labels")], {"labels.app.kubernetes.io/name": "SECRET", "l": "kept"}),
    ],
)
def test_a_flattened_key_is_deleted(steps, record, block_size):
    secret_count, kept_count = count_values(steps, [record], block_size)
    assert (secret_count, kept_count > 0) == (0, True)


@pytest.mark.parametrize(
    ("record", "ambiguous_step", "keeping_step", "deleting_step"),
    [
        ({"o": {"a.b": "kept"}}, remove("o.a"), remove('o["a"]'), remove("o.a", "o.a.b")),
        ({"a": 1, "x": 2, "a.b": "kept"}, remove("a"), remove('["a"]'), remove("a", "a.b")),
        (
            {"a": 1, "x": 2, "a.b": "kept"},
            exclude("a"),
            exclude("a") | {"fields": [{"from": "a.b"}]},
            exclude("a", "a.b"),
        ),
    ],
)
def test_an_ambiguous_key_is_rejected_until_the_config_decides(
    record, ambiguous_step, keeping_step, deleting_step, block_size
):
    result = run([ambiguous_step], [record], block_size=block_size)
    assert (result.data, result.causes) == (b"", ["Name clash"])
    assert result.rejects[0]["message"].startswith('The key "a.b" may be flattened from "a"')
    assert count_values([keeping_step | {"optional": True}], [record], block_size) == (0, 1)
    assert count_values([deleting_step | {"optional": True}], [record], block_size) == (0, 0)


def test_a_later_path_reaches_into_a_distinct_key(block_size):
    record = {"o": {"a": 1, "a.b": {"x": "SECRET", "y": "kept"}}}
    assert count_values([remove("o.a", "o.a.b.x")], [record], block_size) == (0, 1)
