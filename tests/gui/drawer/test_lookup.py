"""Tests of gui/drawer/lookup.py, which build the manual's lookup recipes in the window."""

from support.editor import RECIPES

SAMPLES = RECIPES / "samples"


def get_column(user, name):
    return [output[name] for output in user.outputs]


def test_prices_get_their_events_name_and_date(user):
    user.open_config([{"type": "rows", "path": "performances[].prices"}], (SAMPLES / "performances.json").read_text())
    user.add_step("Look up")
    assert user.step == {
        "type": "lookup",
        "path": "performances",
        "key": "eventId",
        "source": "events",
        "value": "name",
        "to": "event_name",
    }
    user.add_step("Look up")
    user.pick_field(user.get_control("value").button, "date")
    assert user.get_control("value").hint.text() == 'For example, "2026-05-04"'
    assert get_column(user, "performance.event_name") == ["Organ recital", "Organ recital", "Chamber night"]
    assert get_column(user, "performance.event_date") == ["2026-05-04", "2026-05-04", "2026-05-11"]


def test_a_compound_key_is_edited_with_its_source_key(user):
    user.open_config([{"type": "rows", "path": "data", "item_prefix": None}], (SAMPLES / "articles.json").read_text())
    user.add_step("Look up")
    assert get_column(user, "author_name") == ["Author A", "Author B"]
    user.click(user.get_control("key").rows[0].remove_button)
    assert (user.step["key"], user.step["source_key"]) == ("relationships.author.data.id", "id")
    assert get_column(user, "author_name") == ["Author B"]  # A tag has the same id as the other author.
    user.pick_field(user.get_control("key").add_button, "relationships.author.data.type")
    assert user.step["source_key"] == ["id", "type"]
    assert get_column(user, "author_name") == ["Author A", "Author B"]


def test_the_source_picker_lists_the_matching_source_first(user):
    lookup = {"type": "lookup", "path": "runs[].results", "key": "ruleId", "source": "runs", "to": "rule"}
    rows = {"type": "rows", "path": "runs[].results", "item_prefix": None}
    user.open_config([lookup, rows], (SAMPLES / "analysis.json").read_text())
    user.select_step(0)
    user.click(user.get_control("source").button)
    user.click_entry("runs[].tool.driver.rules")
    user.pick_field(user.get_control("value").button, "helpUri")
    urls = ["https://lint.example/R002", "https://lint.example/R001", "https://audit.example/R001"]
    assert get_column(user, "rule_help_uri") == urls
    user.click(user.get_control("source_key").rows[0].button)
    user.click_entry("The entry's key or index")
    assert "source_key" not in user.step


def test_an_invalid_typed_path_is_explained_and_not_applied(user):
    user.open_config([{"type": "rows", "path": "performances"}], (SAMPLES / "performances.json").read_text())
    user.add_step("Look up")
    step = user.step
    for name in ("path", "key", "source", "source_key", "value"):
        control = user.get_control(name)
        user.pick_field(control.rows[0].button if name.endswith("key") else control.button, "a..b")
        assert "A key is missing after the dot" in control.error and user.step == step
