"""Tests of gui/drawer/columns.py."""

import pytest


def test_columns_show_type_and_origin(user, orders):
    user.open_file(orders).pick_path("orders[].line_items")
    shown = {row.name: (row.type_text, row.origin) for row in user.drawer.columns.list_rows()}
    assert shown["line.sku"] == ("text", "from line_items")
    assert shown["order.tags"] == ("list", "from orders")


@pytest.mark.parametrize(
    ("step", "sources"),
    [
        ({"type": "payloads", "parent_fields": ["id"], "index_field": "at"}, ["from lines", "from id", "added"]),
        ({"type": "messages", "parts": True}, ["from record", "split", "added"]),
        ({"type": "remove"}, ["kept"]),
    ],
)
def test_non_row_steps_show_column_origins(user, step, sources):
    user.open_config([{"path": "lines", **step}], {"id": 1, "lines": [{"n": 1}]})
    assert [row.origin for row in user.drawer.columns.list_rows()] == sources


def test_columns_of_tables_are_listed_under_each_table(user):
    user.open_config([{"type": "tables", "name": "order", "single_as_list": True}], {"id": 1, "tags": ["a"]})
    assert user.columns[:4] == ["order", "_row", "id", "order_tags"]


DATE_FIELDS = [{"from": "day", "type": "date"}, {"from": "at", "type": "timestamp"}, {"from": "note"}]


@pytest.mark.parametrize(
    "steps",
    [
        [{"type": "map", "fields": DATE_FIELDS}],
        [{"type": "map", "fields": DATE_FIELDS}, {"type": "tables", "name": "events"}],
        [{"type": "tables", "name": "events", "fields": {"events": DATE_FIELDS}}],
    ],
)
def test_date_columns_show_their_declared_type(user, steps):
    user.open_config(steps, {"day": "2026-01-02", "at": "2026-01-02T03:04:05Z", "note": "2026-01-02"})
    assert [row.type_text for row in user.drawer.columns.list_rows()][-3:] == ["date", "timestamp", "text"]
