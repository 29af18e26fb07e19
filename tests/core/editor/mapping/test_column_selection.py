"""Tests of the model of the Columns tab: column_selection.py, column_target.py and column_locking.py."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import UNSET

from splitwright.core.config import Config
from splitwright.core.data.constants import Constant
from splitwright.core.editor.editing import set_options
from splitwright.core.editor.mapping.column_locking import lock_columns
from splitwright.core.editor.mapping.column_selection import ColumnSelection
from splitwright.core.editor.mapping.column_target import find_column_target
from splitwright.core.editor.preview import run_preview
from splitwright.core.editor.profiles import summarize_table
from splitwright.core.errors import ConfigError
from splitwright.core.steps import MapField
from support.editor import encode_lines, load_outputs, make_config

ROWS = {"type": "rows", "single_as_list": True, "item_prefix": None, "flatten_nested": True}
TABLES = {"type": "tables", "name": "t"}
SAMPLE = encode_lines({"a": 1, "b": 2, "c": 3})


def read_selection(config, sample=SAMPLE, table=None, previous_rows=()):
    target = find_column_target(config, 0, table)
    summary = summarize_table(target.input_config, sample, target.table)
    return ColumnSelection.read(target, summary.columns, previous_rows, summary.summaries)


def list_rows(selection):
    return [f"{'+' if row.is_included else '-'}{row.entry.name}" for row in selection.rows]


def get_steps(selection):
    return selection.to_edit().config.to_dict()["steps"]


@pytest.mark.parametrize("step", [ROWS, TABLES], ids=["map", "tables"])
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data())
def test_the_output_has_exactly_the_included_rows_in_order(step, data):
    record = {"a": 1, "o": {"x": 2, "y": 3}, "o_z": 4, "b": 5}
    sample, config, rows = encode_lines(record, record | {"o": 6}), make_config(step), ()
    for edit_index in range(data.draw(st.integers(1, 6))):
        selection = read_selection(config, sample, previous_rows=rows)
        assert not rows or selection.rows == rows
        path = (data.draw(st.integers(0, len(selection.rows) - 1)),)
        changed = data.draw(
            st.sampled_from(
                [
                    selection.set_included([path], not selection.rows[path[0]].is_included),
                    selection.rename(path, f"name{edit_index}"),
                    selection.move([path], data.draw(st.integers(0, len(selection.rows)))),
                    selection.insert(path, MapField(to="k", value=Constant(b"0"))),
                    selection.insert(path, MapField("a")),
                    replace(selection, keep_others=not selection.keep_others),
                ]
            )
        )
        if not changed.entries:
            return
        config, rows = changed.to_edit().config, changed.rows
        names = [entry.name for entry in changed.entries]
        preview = run_preview(config, sample)
        assert not preview.rejects
        output_names = [column.name for column in preview.columns if column.name != "_row"]
        # The column `o` is absent from the first row, so in an open list it follows the added columns.
        late_names = {entry.name for entry in changed.entries if entry.column == "o"}
        assert sorted(output_names, key=late_names.__contains__) == sorted(names, key=late_names.__contains__)
        (output,) = load_outputs(config, encode_lines(record | {"new": 0}))
        assert ("new" in output) == changed.keep_others


@pytest.mark.parametrize(
    ("separator", "record", "expected"),
    [
        (".", {"a": "x", "a.io/name": 1}, ["a.io/name"]),
        (".", {"a": None, "a.io/name": 1}, []),
        (".", {"a": "", "a.io/name": 1, "a.b": 2}, []),
        (".", {"a": {"io/name": 1}}, []),
        ("_", {"a": {"b": 1}, "a_c": 2}, ["a_c"]),
    ],
)
def test_a_handwritten_exclude_checks_exactly_the_output_columns(separator, record, expected):
    exclude = {"type": "map", "fields": [], "keep_others": True, "exclude": ["a"]}
    config, sample = make_config(ROWS | {"separator": separator}, exclude), encode_lines({"id": 1} | record)
    selection = read_selection(config, sample)
    assert [entry.name for entry in selection.entries] == [*load_outputs(config, sample)[0]] == ["id", *expected]
    assert [*load_outputs(selection.rename((0,), "key").to_edit().config, sample)[0]] == ["key", *expected]


@pytest.mark.parametrize("step", [ROWS | {"flatten_nested": False}, TABLES], ids=["map", "tables"])
def test_unchecking_a_column_keeps_the_columns_that_start_with_its_name(step):
    sample = encode_lines({"a": "x", "a.b": 1, "k": 2}, {"a": '{"b":"unchecked"}', "k": 3})
    config = read_selection(make_config(step), sample).set_included([(0,)], False).to_edit().config
    outputs = [{key: value for key, value in row.items() if key != "_row"} for row in load_outputs(config, sample)]
    assert outputs == [{"a.b": 1, "k": 2}, {"k": 3}]


def test_edits_list_only_what_they_change_and_leave_the_list_open():
    selection = read_selection(make_config(ROWS)).set_included([(0,)], False).rename((2,), "z")
    expected = {"type": "map", "fields": [{"from": "c", "to": "z"}], "keep_others": True, "exclude": ["a"]}
    assert get_steps(selection)[1] == expected
    assert get_steps(selection.move([(2,)], 0))[1] == expected | {"fields_first": True}
    assert list_rows(read_selection(selection.to_edit().config)) == ["-a", "+b", "+z"]


@pytest.mark.parametrize("step", [ROWS, TABLES])
def test_reverting_the_last_edit_restores_the_config(step):
    start = make_config(step)
    config = read_selection(start).set_included([(1,)], False).to_edit().config
    assert config != start and read_selection(config).set_included([(1,)], True).to_edit() == (start, 0)


def test_a_closed_table_is_a_list_of_entries():
    assert get_steps(read_selection(make_config(TABLES)).keep_only([1]))[0]["fields"] == {"t": [{"from": "b"}]}


def test_the_map_follows_a_filter_that_reads_a_dropped_column():
    config = make_config(ROWS, {"type": "filter", "where": [{"field": "b", "value": 2}]})
    config = read_selection(config).set_included([(1,)], False).to_edit().config
    assert load_outputs(config, SAMPLE) == [{"a": 1, "c": 3}]


def test_a_later_step_follows_a_rename_and_prevents_a_removal():
    selection = read_selection(make_config(ROWS, {"type": "route", "by": "b"}))
    assert get_steps(selection.rename((1,), "z"))[2] == {"type": "route", "by": "z"}
    with pytest.raises(ConfigError, match="Step 2 uses b"):
        selection.set_included([(1,)], False).to_edit()


def test_fields_of_a_nested_object_are_edited_by_path():
    selection = read_selection(make_config(ROWS)).keep_only([0]).insert((1,), MapField(to="o", fields=()))
    selection = selection.insert((1, 0), MapField("b")).insert((1, 1), MapField("c")).insert((1, 2), MapField("a"))
    selection = selection.rename((1, 0), "x").move([(1, 1)], 0).set_included([(1, 2)], False)
    assert run_preview(selection.to_edit().config, SAMPLE).outputs[0].data == b'{"a":1,"o":{"c":3,"x":2}}'


def test_an_exclusion_follows_a_change_of_prefix():
    config, sample = make_config({"type": "rows", "path": "xs"}), encode_lines({"xs": [{"secret": 1, "n": 2}]})
    config = read_selection(config, sample).set_included([(0,)], False).to_edit().config
    assert load_outputs(set_options(config, 0, {"item_prefix": "p"}), sample) == [{"p.n": 2}]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"name": "o"}, {"o": [{"from": "id"}], "o_xs": [{"from": "o_id"}]}),
        ({"lists": [{"path": "xs", "as": "x"}]}, {"t": [{"from": "id"}], "x": [{"from": "t_id"}]}),
        ({"lists": UNSET, "separator": "."}, {"t": [{"from": "id"}], "t.xs": [{"from": "t.id"}]}),
        ({"lists": []}, {"t": [{"from": "id"}]}),
    ],
)
@pytest.mark.parametrize("lists", [{}, {"lists": ["xs"]}])
def test_the_fields_of_a_table_follow_its_name(lists, changes, expected):
    config = make_config(
        TABLES | lists | {"copy_down": ["id"], "fields": {"t": [{"from": "id"}], "t_xs": [{"from": "t_id"}]}}
    )
    assert set_options(config, 0, changes).to_dict()["steps"][0]["fields"] == expected


def test_summary_counts_filled_and_distinct_values():
    sample = encode_lines(*({"id": n, "tag": ["x", "y", "", None][n % 4], "o": {"k": []}} for n in range(2000)))
    table = summarize_table(Config(()), sample)
    counts = {name: (s.filled_count, s.distinct_count, s.has_more_distinct) for name, s in table.summaries.items()}
    assert counts == {"id": (2000, 1000, True), "tag": (1000, 2, False), "o": (2000, 1, False), "o.k": (0, 0, False)}
    assert (table.row_count, table.columns, table.summaries["tag"].example) == (2000, ["id", "tag", "o"], b'"x"')


def lock(config, sample, table=None):
    return lock_columns(read_selection(config, sample, table), sample).config


def test_lock_preserves_values_and_requires_columns_without_nulls():
    first = {"id": 1, "sum": 2, "paid": True, "zip": "007", "odd": 1, "note": "a"}
    sample = encode_lines(*[first] * 9000, {"id": 2, "sum": 2.5, "paid": None, "zip": "1", "odd": "x", "late": []})
    config = lock(make_config(ROWS), sample)
    assert config.to_dict()["steps"][1]["fields"] == [
        {"from": "id", "type": "integer", "required": True},
        {"from": "sum", "type": "number", "required": True},
        {"from": "paid", "type": "boolean"},
        {"from": "zip", "type": "text", "required": True},
        {"from": "odd", "required": True},
        {"from": "note", "type": "text"},
        {"from": "late"},
    ]
    assert load_outputs(config, sample) == load_outputs(make_config(ROWS), sample)


def test_lock_casts_a_column_that_mixes_strings_with_another_type():
    sample = encode_lines({"a": "1", "b": "2.50", "c": "true"}, {"a": 2, "b": 3, "c": False})
    config = lock(make_config(ROWS), sample)
    assert [entry.type for entry in config.steps[1].fields] == ["integer", "number", "boolean"]
    assert load_outputs(config, sample)[0] == {"a": 1, "b": 2.5, "c": True}


def test_missing_dotted_column_is_not_read_as_a_path():
    config, sample = make_config(ROWS), encode_lines({"a": {"n": 1}, "b": 1}, {"a": [{"n": 2}], "b": 2})
    assert load_outputs(locked := lock(config, sample), sample) == load_outputs(config, sample)
    assert list_rows(read_selection(locked, sample)) == ["+a.n", "+b", "+a"]


def test_lock_preserves_names_and_defaults_of_the_existing_map():
    entries = [{"from": "a", "to": "file"}, {"from": "b", "default": "none"}]
    config = lock(make_config(ROWS, {"type": "map", "fields": entries}), SAMPLE)
    assert config.to_dict()["steps"][1]["fields"] == [entries[0] | {"type": "integer", "required": True}, entries[1]]


def test_lock_fixes_one_related_table():
    config = lock(make_config(TABLES), encode_lines({"a": 1, "xs": [{"n": 1}]}), "t_xs")
    assert config.to_dict()["steps"][0]["fields"] == {"t_xs": [{"from": "n", "type": "integer", "required": True}]}


@pytest.mark.parametrize("source", ['["b"]', "$.b"])
def test_entry_with_a_quoted_source_replaces_its_column(source):
    config = make_config(ROWS, {"type": "map", "keep_others": True, "fields": [{"from": source, "to": "x"}]})
    assert list_rows(read_selection(config)) == ["+a", "+x", "+c"]
