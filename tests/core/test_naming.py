import pytest
from pluralizer import Pluralizer, pluralizer_rules

from splitwright.core.naming import derive_item_prefix, format_list, make_unique_name, singularize


@pytest.mark.parametrize(
    "expected", ["event", "item", "line", "log", "message", "order", "record", "result", "row", "tag", "user"]
)
def test_a_regular_plural_loses_its_suffix(expected):
    assert singularize(f"{expected}s") == expected


@pytest.mark.parametrize(
    ("key", "expected"),
    [("lineItems", "lineItem"), ("SKUs", "SKU"), ("entries", "entry"), ("caches", "cache"), ("data", "data")],
)
def test_only_the_last_word_is_singularized(key, expected):
    assert singularize(key) == expected


def test_the_shortcut_for_regular_plurals_skips_no_exception_of_the_pluralizer():
    words = [word for word in pluralizer_rules.uncountable_rules if isinstance(word, str) and word != "media"]
    words += [word for pair in pluralizer_rules.irregular_rules for word in pair if len(word) > 1]
    words += ["jobs", "urls", "products", "results", "posts", "customers", "versions"]
    assert [*map(singularize, words)] == [*map(Pluralizer().singular, words)]


def test_an_item_prefix_omits_the_item_suffix():
    assert derive_item_prefix("line_items") == "line"


def test_a_used_name_gets_the_first_free_number():
    assert [make_unique_name(name, {"id", "id_2"}) for name in ("id", "sku")] == ["id_3", "sku"]


def test_a_long_list_ends_with_the_remaining_count():
    assert format_list([*"abcde"], 2) == "a, b and 3 more"
