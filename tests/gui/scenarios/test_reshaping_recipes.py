"""The clicks of the manual's lookup and group recipes, from the window's first guess."""

import json

from support.editor import RECIPES


def open_sample(user, name):
    user.open_file((RECIPES / "samples" / name).read_text(), name)


def click_header_action(user, name_suffix, action):
    table = user.preview.table
    column = next(index for index, name in enumerate(table.headers) if name.endswith(name_suffix))
    table.select_cell(0, column)
    user.click(table.header.viewport(), table.header.get_chevron_rect(column).center())
    user.click_popup_action(action)


def get_column(user, name_suffix):
    return [value for output in user.outputs for name, value in output.items() if name.endswith(name_suffix)]


def test_prices_with_their_event(user):
    open_sample(user, "performances.json")
    user.pick_path("performances[].prices")
    click_header_action(user, "eventId", "Look up")
    table = user.preview.table
    assert table.isVisible() and table.headers[table.currentIndex().column()] == "performance.event_name"
    click_header_action(user, "eventId", "Look up")
    user.select_step(1)
    user.pick_field(user.get_control("value").button, "date")
    assert get_column(user, "event_name") == ["Organ recital", "Organ recital", "Chamber night"]
    assert get_column(user, "event_date") == ["2026-05-04", "2026-05-04", "2026-05-11"]


def test_a_lookup_is_offered_if_the_source_is_beyond_the_head_of_a_document(user):
    results = [{"ruleId": "R1", "level": "error", "message": "x" * 1000}] * 100
    user.open_file(json.dumps({"results": results, "rules": [{"id": "R1", "name": "First"}]}), "scan.json")
    click_header_action(user, "ruleId", "Look up")
    assert user.document.config.steps[0].source == "rules"


def test_json_api_authors(user):
    open_sample(user, "articles.json")
    click_header_action(user, "author.data.id", "Look up")
    assert get_column(user, "author_name") == ["Author A", "Author B"]


def test_sarif_results(user):
    open_sample(user, "analysis.json")
    click_header_action(user, "ruleId", "Look up")
    user.select_step(0)
    user.pick_field(user.get_control("value").button, "helpUri")
    urls = ["https://lint.example/R002", "https://lint.example/R001", "https://audit.example/R001"]
    assert get_column(user, "rule_help_uri") == urls


def test_a_csv_export_as_nested_orders(user):
    open_sample(user, "order-lines.csv")
    click_header_action(user, "Order", "Group by")
    user.add_step("Batch")
    (batch,) = user.outputs
    assert [(order["Order"], order["Total"], len(order["items"])) for order in batch] == [
        ("#1001", "29.40", 2),
        ("#1002", "50.00", 1),
        ("#1003", "55.00", 2),
    ]
