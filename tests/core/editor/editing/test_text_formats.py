"""Tests of core/editor/editing/text_formats.py."""

import pytest

from splitwright.core.editor import editing


@pytest.mark.parametrize(
    ("text", "size"), [("900", 900), ("256 KB", 256_000), ("1.5mb", 1_500_000), ("2 KiB", 2048), ("1,001 bytes", 1001)]
)
def test_sizes_round_trip(text, size):
    assert editing.parse_size(text) == size == editing.parse_size(editing.format_size(size, exact=True))


def test_keys_and_escapes_round_trip():
    keys = ["a", "b, c", " d", '"', ""]
    assert editing.parse_keys(editing.format_keys(keys)) == keys
    assert editing.parse_escapes(editing.format_escapes("\\n\n\t")) == "\\n\n\t"
