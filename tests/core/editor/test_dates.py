import json

import pytest

from splitwright.core.data.column import Column
from splitwright.core.editor.dates import TimeConversion, suggest_time_conversions


def make_column(*values):
    return Column.from_json([json.dumps(value).encode() for value in values])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1700000000, None, 0], ["Seconds"]),
        (["1700000000000", ""], ["Milliseconds"]),
        ([1700000000123456789], ["Nanoseconds"]),
        (["2026-03-01T10:00:00Z"], ["ISO 8601"]),
        (["03/04/2026"], ["%d/%m/%Y", "%m/%d/%Y"]),
        (["03/04/2026", "25/04/2026"], ["%d/%m/%Y"]),
        (["Sun, 01 Mar 2026 10:00:00 GMT"], ["%a, %d %b %Y %H:%M:%S %Z"]),
        ([20260301], ["%Y%m%d"]),
        *(([value], []) for value in [0, 1001, 202611, 19.9, "text", None, True, [1700000000]]),
        ([1700000000, 7], []),
    ],
)
def test_only_likely_conversions_are_suggested(values, expected):
    conversions = suggest_time_conversions(make_column(*values))
    assert [conversion.source_label for conversion in conversions if conversion.type == "date"] == expected


def test_an_example_shows_the_first_value_and_its_result():
    values = make_column(None, 1700000000000)
    assert TimeConversion("date", "ms").format_example(values) == "1700000000000 → 2023-11-14"
    assert TimeConversion("date", "s").format_example(values) == "1700000000000 → invalid"
