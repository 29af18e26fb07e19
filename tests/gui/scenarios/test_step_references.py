"""Later steps keep working when an edit renames the columns that they refer to."""

import pytest

ORDERS = [
    {"id": 1, "buyer": {"country": "PT"}, "lines": [{"sku": "A", "n": 1}, {"sku": "B", "n": 2}]},
    {"id": 2, "buyer": {"country": "FR"}, "lines": [{"sku": "C", "n": 3}]},
    {"id": 3, "buyer": {"country": "FR"}, "lines": [{"sku": "D", "n": 4}]},
]
LINE_ROWS = {"type": "rows", "path": "lines", "parent_prefix": "order", "item_prefix": "line", "flatten_nested": True}
LATER_STEPS = [
    [{"type": "map", "fields": [{"from": "order.id"}, {"from": "line.sku"}]}, {"type": "route", "by": "order.id"}],
    [{"type": "map", "fields": [{"from": "line.sku", "to": "line.x"}]}, {"type": "route", "by": "line.x"}],
    [
        {"type": "filter", "where": [{"field": "line.n", "test": ">", "value": 1}]},
        {"type": "remove", "path": "line.sku"},
        {"type": "route", "by": '["order.buyer.country"]'},
    ],
    [
        {"type": "rows", "path": "line.sku", "mode": "string", "parent_prefix": None, "parent_fields": ["order.id"]},
        {"type": "remove", "path": "order.id"},
    ],
    [{"type": "payloads", "path": "line.sku", "mode": "string", "parent_fields": ["order.id"]}],
]
CALLS = {
    "calls": [
        {"status": 200, "url": "/a", "headers": [{"name": "Content-Type", "value": "text/html"}]},
        {"status": 404, "url": "/b", "headers": [{"name": "content-type", "value": "text/plain"}]},
        {"status": 200, "url": "/c, d", "headers": []},
        {"status": "200", "url": "/e", "headers": []},
    ]
}
CALL_ROWS = {"type": "rows", "path": "calls", "item_prefix": "call"}


def test_map_survives_typing_a_prefix_that_temporarily_clashes(user, map_step):
    user.select_step(0)
    user.type_text(user.get_control("parent_prefix").box, "lines")
    assert (user.outputs[0]["lines.id"], user.outputs[0]["line.id"]) == (101, 1)


@pytest.mark.parametrize("later", LATER_STEPS)
def test_later_steps_follow_a_toggled_prefix(user, later):
    user.open_config([LINE_ROWS, *later], ORDERS).select_step(0)
    steps = user.document.config.steps

    def get_results():
        last = user.window.session.view_state.snapshots[-1]
        return [[*row.cells.values()] for row in last.rows], last.report.named, last.report.warnings

    expected = get_results()
    assert expected[0] and not expected[2]
    for name in ("item_prefix", "parent_prefix") * 2:
        user.click(user.get_control(name).switch)
        assert get_results() == expected
    assert user.document.config.steps[0] == steps[0]


def test_field_named_like_the_value_column_follows_the_prefix(user):
    steps = [{"type": "rows", "path": "values", "item_prefix": None}, {"type": "remove", "path": "value"}]
    user.open_config(steps, {"values": [{"time": 1, "value": 2}]}).select_step(0)
    user.click(user.get_control("item_prefix").switch)
    assert user.outputs == [{"value.time": 1}]


@pytest.mark.parametrize(
    "step",
    [
        {"type": "unpack", "path": "call.headers", "as": "pairs", "key": "name"},
        {"type": "filter", "path": "call.headers", "where": [{"field": "name", "value": "a"}]},
    ],
)
def test_path_follows_the_prefix_of_the_previous_step(user, step):
    user.open_config([CALL_ROWS, step], CALLS).select_step(0).document.set_options({"item_prefix": "c"})
    assert user.document.config.to_dict()["steps"][1] == step | {"path": "c.headers"}


SHIPMENT = {"ship_to": {"zip_code": "1000", "city": "Porto"}, "line_items": [{"unit_price": {"net_amount": 5}, "n": 1}]}


@pytest.mark.parametrize("lists", [{}, {"lists": ["line_items"]}])
def test_table_fields_follow_a_new_separator(user, lists):
    fields = {
        "t": {"keep_others": True, "exclude": ["ship_to_city"]},
        "t_line_items": [{"from": "unit_price_net_amount", "to": "net"}],
    }
    user.open_config([{"type": "tables", "name": "t", "single_as_list": True, "fields": fields} | lists], SHIPMENT)
    user.type_text(user.get_control("separator").box, "__", enter=True)
    snapshot = user.final_snapshot
    cells = {table: snapshot.get_named_snapshot(table).rows[0].cells for table in snapshot.named}
    assert ([*cells["t"]], cells["t__line_items"]["net"]) == (["_row", "ship_to__zip_code"], b"5")


def test_map_follows_a_new_separator_that_keys_contain(user):
    fields = [{"from": "order_ship_to_zip_code", "to": "zip"}, {"from": "line_unit_price_net_amount", "to": "net"}]
    steps = [LINE_ROWS | {"path": "line_items", "separator": "_"}, {"type": "map", "fields": fields}]
    user.open_config(steps, SHIPMENT).select_step(0)
    user.type_text(user.get_control("separator").box, "/", enter=True)
    assert user.outputs == [{"zip": "1000", "net": 5}]
