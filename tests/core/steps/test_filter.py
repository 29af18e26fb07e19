"""How `filter` compares timestamps, numbers and numeric strings."""

import json

import pytest

from support.running import run


@pytest.mark.parametrize(
    ("test", "constant", "value", "is_kept"),
    [
        (">", "2025-08-26T10:00:00Z", "2025-08-26T11:00:00+02:00", False),
        ("<", "2025-08-26T10:00Z", "2025-08-26T11:00+02:00", True),
        (">", "2025-08-26T10:00:00Z", "2025-08-26T10:00:00.000000001Z", True),
        (">=", "2025-08-26T10:00:00.50Z", "2025-08-26t05:30:00.5-04:30", True),
        ("=", "2025-08-26T10:00:00Z", "2025-08-26T12:00:00.000+02:00", True),
        ("not in", ["2025-08-26T10:00:00Z"], "2025-08-26T12:00:00+02:00", False),
        ("<", "2025-01-01T00:00:00Z", "2025-01-01T00:30:00+01:00", True),
        ("=", "2025-08-26T10:00:00Z", "2025-08-26 12:00:00+02", True),
        ("<", "1969-12-31T23:59:59.75Z", "1970-01-01T00:59:59.5+01:00", True),
        ("<", "9999-12-31T23:59:59Z", "0001-01-01T00:00:00+01:00", True),
        (">", "2025-08-26T10:00:00Z", "2025-08-26T11:00:00", True),
        (">", "2025-08-26", "2025-08-26T00:00:00+02:00", True),
        ("=", "200", 200, True),
        ("in", ["200", "404"], 404, True),
        ("=", "200", "200.0", False),
        ("=", "007", 7, False),
        ("<", "1000", 200, True),
        ("in", [*range(0, 100, 3)], 51, True),
        ("in", [*range(0, 100, 3)], 52, False),
    ],
)
def test_filter_compares_instants_and_numbers_by_value(test, constant, value, is_kept):
    step = {"type": "filter", "where": [{"field": "v", "test": test, "value": constant}]}
    report = run([step], json.dumps({"v": value}).encode()).report
    assert (report.outputs, report.skipped) == (is_kept, 0)
