"""The wording of the run line and of warnings."""

import pytest

from splitwright.core import parse_config, split_values

RECORDS = [{"id": 1, "xs": [{"n": 1}, {"n": 2}], "body": "[1]"}, {"id": 2, "xs": [{"n": 3}], "body": "[2]"}]
ROWS = {"type": "rows", "path": "xs", "item_prefix": None}
ROUTE = {"type": "route", "by": "id"}


def make_filter_step(field, path=""):
    return {"type": "filter", "path": path, "where": [{"field": field, "value": 1}]}


def get_report(steps, records=RECORDS):
    split = split_values(parse_config({"version": 1, "steps": steps}), records)
    list(split)
    return split.report


@pytest.mark.parametrize(
    ("steps", "line"),
    [
        ([{"type": "remove", "path": "xs"}], "Trimmed 2 payloads"),
        ([{"type": "map", "fields": [{"from": "id"}]}], "Mapped 2 records"),
        ([{"type": "unpack", "path": "body", "as": "json"}], "Unpacked 2 records"),
        ([ROUTE], "Routed 2 records to 2 outputs"),
        ([make_filter_step("id")], "Kept 1 of 2 records, 1 filtered out"),
        ([make_filter_step("n", "xs")], "Kept 2 records, 2 filtered out of xs"),
        ([make_filter_step("id"), ROUTE], "Routed 1 of 2 records to 1 output, 1 filtered out"),
    ],
)
def test_each_kind_of_run_has_its_own_verb(steps, line):
    report = get_report(steps)
    assert (report.line, report.headline) == (line, line)


@pytest.mark.parametrize(
    ("steps", "line_start", "headline_start", "ending"),
    [
        ([ROWS, make_filter_step("n")], "Split 2 rows", "Split 2 records", "3 rows and kept 1 of them, 2 filtered out"),
        ([make_filter_step("id"), ROWS], "Split 1 row", "Split 1 record", "2 rows, 1 filtered out beforehand"),
        ([{"type": "rows", "path": "xs[].n", "single_as_list": True}], "Split 3 rows", "Split 2 records", "3 rows"),
        ([{"type": "payloads", "path": "xs"}], "Split 2 payloads", "Split 2 records", "3 payloads"),
        ([{"type": "rows", "single_as_list": True}], "Split 2 rows", "Turned 2 records", "2 rows"),
    ],
)
def test_the_window_counts_records_where_the_command_line_counts_views(steps, line_start, headline_start, ending):
    report = get_report(steps)
    assert (report.line, report.headline) == (f"{line_start} into {ending}", f"{headline_start} into {ending}")


def test_the_window_calls_a_lone_record_a_document():
    report = get_report([ROWS], RECORDS[:1])
    assert (report.line, report.headline) == ("Split 1 row into 2 rows", "Split 1 document into 2 rows")


def test_a_missing_field_comes_with_advice_that_ends_the_warning():
    (warning,) = get_report([make_filter_step("paid")]).warnings
    assert warning.endswith('If it may be absent, set "optional": true in the step.')
    assert not get_report([make_filter_step("paid") | {"optional": True}]).warnings


def test_a_list_that_cannot_be_copied_down_is_explained():
    split = split_values(parse_config({"version": 1, "steps": [{"type": "tables", "copy_down": ["xs"]}]}), RECORDS)
    list(split)
    (warning,) = split.report.warnings
    assert "copy_down accepts only columns, not objects or lists that become tables." in warning
