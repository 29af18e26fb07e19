"""Sanitizing output names."""

from hypothesis import given
from hypothesis import strategies as st

from splitwright.core.writers.names import FILE_NAME_RULE, SHEET_NAME_RULE, TABLE_NAME_RULE, sanitize_names


def test_sanitized_name_is_stable():
    assert sanitize_names(["a/b"], FILE_NAME_RULE) == {"a/b": "a_b~yfgn3qbt6zfz"}
    assert sanitize_names(["a/b", "other"], FILE_NAME_RULE)["a/b"] == "a_b~yfgn3qbt6zfz"


@given(st.sets(st.text("aA/'.~ ß😀", max_size=40) | st.sampled_from(["History", "sqlite_x", "COM1"])))
def test_sanitized_names_are_unique_and_valid(names):
    files, sheets, tables = (
        sanitize_names(names, rule).values() for rule in (FILE_NAME_RULE, SHEET_NAME_RULE, TABLE_NAME_RULE)
    )
    assert all(len({name.lower() for name in sanitized}) == len(names) for sanitized in (files, sheets, tables))
    assert not any("/" in name or name == "COM1" or name[-1] in ". " for name in files)
    assert all(len(name.encode("utf-16-le")) <= 62 and name == name.strip("'") != "History" for name in sheets)
    assert not any(name.startswith("sqlite_") for name in tables)
