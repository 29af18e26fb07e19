"""The path parser. What paths do to records is in tests/cases/paths.json."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from splitwright.core.data.paths import KeyPath, Wildcard, parse_path
from splitwright.core.errors import PathError

SPECIAL_TOKENS = [*'.[]"\\*$ a0é\n\xa0\x1f', "[]", "[*]", '["', '"]', "\\u00", "\\ud83d"]
special_text = st.lists(st.sampled_from(SPECIAL_TOKENS), max_size=8).map("".join)


@pytest.mark.parametrize(
    ("path_text", "keys", "marked"),
    [
        ("", (), ()),
        (" $ ", (), ()),
        ("$[*]", (), ()),
        ("[].a[]", ("a",), ()),
        ("$.a[*].b", ("a", "b"), (0,)),
        ("a[][].b", ("a", "b"), (0,)),
        ('$["v1.2"][].b["x[0]"]', ("v1.2", "b", "x[0]"), (0,)),
        ("$ref.first name.2026", ("$ref", "first name", "2026"), ()),
        ("a.*[].b", ("a", Wildcard(), "b"), (1,)),
        ('m[]["sum", "gauge"].p', ("m", Wildcard(("sum", "gauge")), "p"), (0,)),
        ('[""]["*"]["\\u00e9"]', ("", "*", "é"), ()),
    ],
)
def test_accepted_forms(path_text, keys, marked):
    assert parse_path(path_text) == KeyPath(keys, frozenset(marked))


@pytest.mark.parametrize(
    ("path_text", "advice"),
    [
        ("a[0]", "Use []"),
        ("a[1:3].b", "Use []"),
        ("a..b", "key is missing"),
        ("a.", "key is missing"),
        ("a['b']", "quoted key"),
        ("a[]b", "dot is missing"),
        ('["\\x"]', "JSON string"),
    ],
)
def test_a_syntax_error_names_the_remedy(path_text, advice):
    with pytest.raises(PathError) as raised:
        parse_path(path_text)
    assert advice in str(raised.value)


@given(st.lists(special_text | st.text(), max_size=4), st.frozensets(st.integers(0, 3)))
def test_a_path_round_trips_through_its_text(keys, marked):
    path = KeyPath(tuple(keys), frozenset(position for position in marked if position < len(keys) - 1))
    assert parse_path(str(path)) == path


@given(special_text | st.text())
def test_any_text_is_a_path_or_a_path_error(path_text):
    try:
        path = parse_path(path_text)
    except PathError as error:
        assert str(error).endswith(".")
    else:
        assert parse_path(str(path)) == path
