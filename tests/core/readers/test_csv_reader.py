"""CSV input gives the same records from a file and from a pipe, at any block size."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from splitwright.core.data import syntax
from splitwright.core.errors import InputError
from splitwright.core.readers import BLOCK_SIZE, InputOptions, NamedBytes, read_blocks
from splitwright.core.readers.stopping import StopSignal
from support.pipes import FakePipe

RECORDS = [{"id": "007", "name": "Zoë"}, {"id": "8", "name": "a"}]


def read_csv(source, block_size=BLOCK_SIZE, **options):
    """Return the records by line, and the rejected text by line."""
    records, rejects = {}, {}
    for block in read_blocks(source, InputOptions(format="csv", **options), block_size=block_size):
        batch, invalid_lines = block.parse()
        records |= zip(batch.locations.origins, map(json.loads, batch.values.get_texts()), strict=True)
        rejects |= {line.origin: line.text for line in invalid_lines}
    return records, rejects


def read_from_each_source(data, **options):
    result = read_csv(data, **options)
    assert read_csv(data, 1, **options) == read_csv(FakePipe(data), **options) == result
    return result


@given(
    st.lists(st.lists(st.text('a é,;|\t"\r\n\0\\', max_size=5), min_size=2, max_size=2)),
    st.sampled_from(",;|\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_rows_round_trip(rows, delimiter, quoting):
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows([["x", "y"], *rows])
    records, rejects = read_from_each_source(text.getvalue().encode(), skip_rows=0)
    assert ([*records.values()], rejects) == ([{"x": x, "y": y} for x, y in rows if x or y], {})


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("id,name\r007,Zoë\r8,a".encode(), {}),
        ("\n;;\nid;name\n007;Zoë\n  \n;\n8;a\n".encode(), {}),
        ("sep=|\r\nid|name\r\n007|Zoë\r\n8|a\r\n".encode(), {}),
        ('id, "name"\n007, "Zoë"\n8, a\n'.encode(), {}),
        ("id ,name \n007,Zoë\n8,a\n".encode(), {}),
        ("id\tname\n007\tZoë\n8\ta\n".encode("utf-16"), {}),
        ("id,name\n007,Zoë\n8,a\n".encode("utf-8-sig"), {"encoding": "cp1252"}),
        ('"Title\n\nid,name\n007,Zoë\n8,a\n'.encode("cp850"), {"encoding": "cp850", "skip_rows": 2}),
    ],
)
def test_saved_variants_give_the_same_records(data, options):
    records, rejects = read_from_each_source(data, **options)
    assert ([*records.values()], rejects) == (RECORDS, {})


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"a,,a,a_2,column_2\n1,2,3,4,5\n", {"a": "1", "column_2_2": "2", "a_3": "3", "a_2": "4", "column_2": "5"}),
        (b"Name;Price, EUR\nA;1,50\n", {"Name": "A", "Price, EUR": "1,50"}),
        (b"a,b|c|d\n1,2\n", {"a": "1", "b|c|d": "2"}),
        (b'"a\nb",c\n1, 2\n', {"a\nb": "1", "c": " 2"}),
        (b"name\nx\n", {"name": "x"}),
    ],
)
def test_header_gives_the_keys(data, expected):
    assert [*read_from_each_source(data)[0].values()] == [expected]


def test_records_and_rejects_are_numbered_by_line():
    records, rejects = read_from_each_source(b'a,b\n"1\n",2\n\n3,"4\n",5\n"6"x,7\n8\n')
    assert records == {2: {"a": "1\n", "b": "2"}, 8: {"a": "8"}}
    assert rejects == {5: b'3,"4\n",5', 7: b'"6"x,7'}


@pytest.mark.parametrize(
    ("data", "line_count"),
    [
        (b"Report,,\n,,\nid,a,b\n1,2,3\n", 2),
        (b"# Exported\n# By the shop\nid;a\n1;2\n", 2),
        (b"\nOrders, May\nid;a\n1;2\n", 2),
        (b"Account:,123,,\nid,a,b,c\n1,2,3,4\n", 1),
        (b"Account:;Savings;;\nFrom;01.05.2026;31.05.2026;\n;;;\nid;a;b;c\n1;x;y;z\n", 3),
        (b"Account,123,,\nid,a,b,\n1,x,y,\n", 1),
        (b"Account,Savings,\nid,a,amount\n1,x,-4.50\n", 1),
        (b"Statement,,\nAccount:,123,\nid,a,b\n1,2,3\n", 2),
    ],
)
def test_title_fails_with_the_value_of_skip_rows(data, line_count):
    with pytest.raises(InputError, match=f"skip_rows to {line_count} ") as error:
        read_csv(FakePipe(data))
    assert [record["id"] for record in read_csv(data, **error.value.suggested_options)[0].values()] == ["1"]


@pytest.mark.parametrize(
    "data",
    [
        b"id,name,,\n1,a,b,c\n2,d,e,f\n",
        b"id,name,,\nx,a,b,c\ny,d,e,f\n",
        b"id,name,\nx,a,\n2,d,\n",
        b"id,price,\nx,unknown,note\ny,5,note\n",
        b"id,2026,,\nx,1,a,b\ny,2,3,4\n",
        b"Id:,Name:,,\nx,a,b,c\ny,d,e,f\n",
    ],
)
def test_header_that_ends_in_empty_cells_is_not_a_title(data):
    records, rejects = read_from_each_source(data)
    assert ([*records], rejects) == ([2, 3], {})


@pytest.mark.parametrize("block_size", [1, BLOCK_SIZE])
@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"a,b\n1,2\n3,\xe9\n", {}, "line 3: .* not UTF-8.*input.encoding"),
        (b"a,b\n1,2\n3,\x81\n", {"encoding": "cp1252"}, "line 3: .* not CP1252.*input.encoding"),
        (b'a,b\n1,2\n3,"x\n4,5\n', {}, "line 3: .* never closed"),
        (b'a,b\n1,"x\n2,"y"\n', {}, "line 2: Text follows the closing quote"),
        (b'"a"x,b\n1,2\n', {}, "line 1: The header has a quote"),
        (b"a,b\n1,2\n", {"skip_rows": 3}, "skip_rows is 3, but the file has 2 lines"),
        (b'a,b\n1,2\n3,"' + b"x\n" * 9000, {}, "line 3: This row is longer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_error_names_the_line_and_the_cause(monkeypatch, data, options, message, block_size):
    monkeypatch.setattr(syntax, "MAX_SCALAR_SIZE", 10_000)
    with pytest.raises(InputError, match=message):
        read_csv(data, block_size, **options)


@pytest.mark.parametrize("rest", [b"3,4", b'3,"4\n'])
def test_incomplete_last_row_is_dropped_from_a_head_and_rejected_after_a_signal(monkeypatch, rest):
    data, records = b"a,b\n1,2\n" + rest, {2: {"a": "1", "b": "2"}}
    assert read_csv(NamedBytes.create(data, None, is_head=True)) == (records, {})
    monkeypatch.setattr(StopSignal, "is_received", True)
    assert read_csv(FakePipe(data)) == (records, {3: rest.strip()})
