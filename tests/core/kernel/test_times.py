import json
from datetime import date, datetime, timedelta

import pytest

from splitwright.core.kernel import constants


def convert(harness, text, time_format="", unit_digits=-1, is_date=False):
    nodes = harness.kernel.convert_to_times(
        harness.tape, harness.parse(text), time_format.encode(), unit_digits, is_date
    )
    return harness.kernel.get_strings(harness.tape, nodes)[0]


@pytest.mark.parametrize(
    ("text", "unit_digits", "expected"),
    [
        ("0", 9, "1970-01-01T00:00:00Z"),
        ("1700000000.50", 0, "2023-11-14T22:13:20.5Z"),
        ('"1700000000000000001"', 9, "2023-11-14T22:13:20.000000001Z"),
        ("1.7E12", 3, "2023-11-14T22:13:20Z"),
        ("-1250", 3, "1969-12-31T23:59:58.75Z"),
        ("-1", 6, "1969-12-31T23:59:59.999999Z"),
        ("-62135596800", 0, "0001-01-01T00:00:00Z"),
        ("253402300799", 0, "9999-12-31T23:59:59Z"),
        *((text, 0, None) for text in ["-62135596801", "253402300800", "1e-99999", '""', '"007"', "true", "[1]"]),
        ("0", -1, None),
    ],
)
def test_an_epoch_keeps_every_digit(harness, text, unit_digits, expected):
    assert convert(harness, text, unit_digits=unit_digits) == expected


@pytest.mark.parametrize(
    ("text", "time_format", "expected"),
    [
        ("2016-12-31t23:59:60.500z", "", "2016-12-31t23:59:60.500z"),
        ("2026-03-01T10:00:00.000+0100", "", "2026-03-01T10:00:00+01:00"),
        ("2026-03-01 10:00:00+00", "", "2026-03-01T10:00:00Z"),
        ("2026-03-01 10:00", "", "2026-03-01T10:00:00"),
        ("Sun Mar 01 09:05:07 -0530 2026", "%a %b %d %H:%M:%S %z %Y", "2026-03-01T09:05:07-05:30"),
        ("SUNDAY, 1 march 26 12:30 am GMT", "%A, %d %B %y %I:%M %p %Z", "2026-03-01T00:30:00Z"),
        ("Mar  1 69 100%", "%b %d %y 100%%", "1969-03-01T00:00:00"),
        ("2024-366 1,123456789", "%Y-%j %H,%f", "2024-12-31T01:00:00.123456789"),
        ("2026-03-04", "%Y-%d-%m", "2026-04-03T00:00:00"),
        ("2026-03-01T10:00:00Z", "%Y-%m-%dT%H:%M:%SZ", "2026-03-01T10:00:00Z"),
        ("2026-366", "%Y-%j", None),
        ("29.02.1900", "%d.%m.%Y", None),
        ("01.03.2026 ", "%d.%m.%Y", None),
        ("2026 CST", "%Y %Z", None),
        *((text, "", None) for text in ["2026-03-01", "2026-03-01T24:00:00Z", "0000-01-01T00:00:00Z"]),
    ],
)
def test_text_becomes_a_timestamp(harness, text, time_format, expected):
    assert convert(harness, json.dumps(text), time_format) == expected


def test_every_day_of_a_calendar_cycle_round_trips(compiled_kernel):
    kernel, tape = compiled_kernel, compiled_kernel.Tape()
    days = range(146_097 + 366)
    seconds = kernel.add_integers(tape, kernel.IntArray(day * 86_400 for day in days))
    dates = kernel.convert_to_times(tape, seconds, b"", 0, True)
    assert kernel.get_strings(tape, dates) == [str(date(1970, 1, 1) + timedelta(day)) for day in days]
    assert [*map(int, kernel.render_values(tape, kernel.convert_to_epochs(tape, dates, 0)))] == [*days]


def test_timestamps_become_numbers(kernel, harness, tape):
    texts = ["1969-12-31T23:59:59.5Z", "1970-01-01T13:00:00+01:00", "1969-12-31", "9999-12-31T00:00:00", "1900-02-28"]
    nodes = harness.parse(*map(json.dumps, texts), "7")
    epochs = ["-500000000", "43200000000000", "-1", "", str((datetime(1900, 2, 28) - datetime(1970, 1, 1)).days), ""]
    assert harness.render(kernel.convert_to_epochs(tape, nodes, 9)) == epochs
    serial_dates = ["25568.999994212963", "25569.500000000000", "25568", "2958465", "", ""]
    assert harness.render(kernel.convert_to_serial_dates(tape, nodes)) == serial_dates
    assert kernel.classify_times(tape, nodes).tolist() == [
        constants.IS_INSTANT | constants.HAS_FRACTION,
        constants.IS_INSTANT,
        constants.IS_DATE,
        constants.IS_LOCAL_TIME | constants.EXCEEDS_INT64_NANOSECONDS,
        constants.IS_DATE,
        0,
    ]
