"""Tests of core/editor/mapping/automap.py."""

import pytest

from splitwright.core.editor.mapping.automap import get_schema_field_names, match_columns, parse_header_names
from splitwright.core.schema.loading import load_schema


@pytest.mark.parametrize(
    "text",
    [
        'Order ID,"Total, net",SKU\r\n1,2,3',
        "\ufeffOrder ID\tTotal, net\tSKU\t\n",
        'Order ID; "Total, net"; SKU',
        "Order ID\nTotal, net\n\nSKU\n",
    ],
)
def test_header_names_are_parsed(text):
    assert parse_header_names(text) == ["Order ID", "Total, net", "SKU"]


def test_column_is_selected_only_if_it_is_the_only_candidate():
    columns = ["order.id", "order.customer.name", "order.title", "line.id", "line.unit_price", "line.title"]
    matches = match_columns(columns, ["Order ID", "unitPrice", "CUSTOMER-NAME", "title", "missing"])
    assert [match.source for match in matches] == ["order.id", "line.unit_price", "order.customer.name", None, None]
    assert [match.candidates for match in matches[-2:]] == [("order.title", "line.title"), ()]
    assert [match.source for match in match_columns(["line.sku"], ["a.sku", "b.sku"])] == [None, None]
    assert match_columns(["line.sku"], ["item.sku"])[0].source == "line.sku"


def test_shallower_column_is_preferred():
    assert match_columns(["order.customer.email", "order.email"], ["Email"])[0].source == "order.email"


def test_array_schema_gives_the_fields_of_its_items():
    schema = {"type": "array", "items": {"allOf": [{"properties": {"id": {}}}, {"properties": {"sku": {}}}]}}
    assert get_schema_field_names(load_schema(schema)) == ["id", "sku"]


def test_word_match_is_a_candidate_but_is_not_selected():
    columns = ["order.shipping_address.city", "order.billing_address.city"]
    assert match_columns(columns, ["Shipping City"]) == [("Shipping City", None, (columns[0],))]
