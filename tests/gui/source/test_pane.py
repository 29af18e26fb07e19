"""Tests of gui/source/pane.py."""

from PySide6.QtTest import QTest

from splitwright.gui.widgets.node_entries import get_entry_node

PROMETHEUS = {"data": {"result": [{"metric": {"host": "a"}, "values": [[1, "0.5"], [2, "0.7"]]}]}}


def test_tree_shows_json_text_until_a_step_unpacks_it(user):
    def get_tag(path):
        return user.find_item(user.source.tree, path).entry.tag

    steps = [{"type": "unpack", "path": "body", "as": "json"}, {"type": "rows", "path": "body.xs"}]
    user.open_config(steps, '{"id": 1, "body": "{\\"xs\\": [1, 2]}"}\n{"id": "2"}')
    user.select_step(1)
    assert (get_tag("body"), get_tag("body.xs")) == ("object", "2 values")
    assert user.source.details.text().endswith("records  ·  unpacked")
    user.select_step(0)
    assert get_tag("body") == "JSON text" and {*get_tag("id").split(" or ")} == {"number", "text"}


def test_tree_shows_counts_and_a_click_picks_a_list(user, orders):
    tags = user.open_file(orders).find_item(user.source.tree, "orders[].tags")
    assert tags.entry.tag == "3 values"
    user.click_item(user.source.tree, tags)
    assert user.step["path"] == "orders[].tags"


def test_syntax_error_is_highlighted_and_the_last_valid_preview_stays(user):
    user.open_file('{\n"rows": [\n{"n": 1}\n]\n}').click_tab(user.source.tabs, 1)
    text = user.source.text
    text.move_cursor_to(2, 0)
    QTest.keyClicks(text, "{ ")
    user.wait_until_idle()
    assert [mark.cursor.blockNumber() for mark in text.extraSelections()] == [2]
    assert user.source.notes.notes[0].text.startswith("Line 3")
    assert (user.preview.badge.text(), user.outputs[0]["row.n"]) == ("Last valid sample", 1)
    QTest.keyClicks(text, '"n": 0},')
    user.wait_until_idle()
    assert [output["row.n"] for output in user.outputs] == [0, 1]
    assert not text.extraSelections() and user.preview.badge.isHidden()


def test_schema_differences_and_invalid_records_are_reported(user):
    schema = {"properties": {"id": {"type": "integer"}, "notes": {"type": "array"}}}
    user.open_config([{"type": "batch"}], '{"id": 1, "extra": 1}\n{"id": "x"}\n', schema=schema)
    tags = {item.entry.name: item.entry.tag for item in user.source.tree.iter_items()}
    assert (tags["extra"], tags["notes"]) == ("sample only", "schema only")
    assert user.source.notes.notes[0].text.startswith("1 record fails the schema. Record 2:")
    user.click_button("Skip invalid records")
    assert user.outputs == [[{"id": 1, "extra": 1}]]


def test_cursor_moves_to_the_syntax_error(user):
    user.open_file('{\n "a": [1, 2,]\n}').click_button("Go to line 2")
    assert user.source.text.textCursor().positionInBlock() == len(' "a": [1, 2')


def test_picked_node_is_resolved_in_the_step_input(user):
    unpack = {"type": "unpack", "path": "data.result[].values", "as": "columns", "names": ["time", "value"]}
    user.open_config([unpack, {"type": "rows", "path": "data.result"}], PROMETHEUS)
    user.document.select_step(1)
    user.find_item(user.source.tree, "data.result").setExpanded(True)
    user.click_item(user.source.tree, user.find_item(user.source.tree, "data.result[].values"))
    assert (user.document.state.step.holds, user.step["parent_prefix"]) == ("records", "sample")


def test_tree_shows_examples_and_supports_search(user):
    user.open_file({"events": {str(n): {"name": "Gala", "topicIds": [7]} for n in range(100, 284)}})
    tree = user.source.tree
    assert user.find_item(tree, "events").entry.tag == "184 keys"
    user.type_text(user.source.search, "name")
    assert [(item.entry.name, item.entry.detail) for item in tree.iter_items()] == [("events.*.name", '"Gala"')]
    user.type_text(user.source.search, "topic", enter=False)
    user.press_keys("Return")
    assert user.step["path"] == "events.*.topicIds"
    user.press_keys("Escape")
    assert str(get_entry_node(tree.currentItem().entry).path) == "events.*.topicIds"
