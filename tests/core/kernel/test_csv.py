import json

import pytest

from support.kernel.oracle import read_csv

COMMA = ord(",")


@pytest.mark.parametrize("delimiter", ",;\t")
def test_strings_are_read_back_by_the_csv_module(kernel, harness, tape, delimiter):
    strings = ["", "a,b;c\td", '"', '""x"', "line\r\nbreak", "é😀", "\\", '"' * 300]
    nodes = harness.parse(*(json.dumps({"b": index, "a": string}) for index, string in enumerate(strings)))
    data = kernel.render_csv(tape, nodes, 0, harness.get_key_ids("a", "b"), ord(delimiter), False, 10_000).data
    assert read_csv(data, delimiter) == [[string, str(index)] for index, string in enumerate(strings)]


def test_cell_of_each_kind(kernel, harness, tape):
    nodes = harness.parse(r'{"\u0061":1.50,"b":true,"c":1}', '{"a":null,"b":""}', '{"a":["x"],"b":{ "k": 1}}', "[1]")
    data = kernel.render_csv(tape, nodes, 0, harness.get_key_ids("a", "b"), COMMA, True, 10_000).data
    assert data == b'1.50,true\r\n,""\r\n"[""x""]","{""k"":1}"\r\n,\r\n'


@pytest.mark.parametrize("ensure_ascii", [False, True])
@pytest.mark.parametrize("guards_formulas", [False, True])
def test_formula_guard(kernel, harness, tape, guards_formulas, ensure_ascii):
    formulas = ["=1", "@a", "+a", "-1+1", "\t1", "\r1", "\n1", "＝1", "＋1", "－1", "＠a"]
    others = ["", "-", "+1 (555) 010-0", "-1.5", "a=1", "Ａ"]
    nodes = harness.parse(*(json.dumps({"a": string}, ensure_ascii=ensure_ascii) for string in formulas + others))
    result = kernel.render_csv(tape, nodes, 0, harness.get_key_ids("a"), COMMA, guards_formulas, 10_000)
    assert [cell for [cell] in read_csv(result.data)] == ["'" * guards_formulas + cell for cell in formulas] + others
    assert result.guarded_count == guards_formulas * len(formulas)


def test_rows_are_rendered_up_to_max_size(kernel, harness, tape):
    nodes = harness.parse(*(f'{{"a":{index}}}' for index in range(5)))
    data, ends, _ = kernel.render_csv(tape, nodes, 1, harness.get_key_ids("a"), COMMA, False, 4)
    assert (data, ends.tolist()) == (b"1\r\n2\r\n", [3, 6])
    assert kernel.render_csv(tape, nodes, 4, kernel.IntArray(), COMMA, False, 4).data == b"\r\n"


def test_select_columns(kernel):
    data = b'1,"a,""\r\n"\r\n2\r\n'
    columns = kernel.IntArray([1, -1, 0, 7])
    assert kernel.select_csv_columns(data, 0, COMMA, columns, b"", 100) == (b'"a,""\r\n",,1,\r\n,,2,\r\n', len(data))
    second_column = kernel.IntArray([1])
    assert kernel.select_csv_columns(data, 0, COMMA, second_column, b'""', 1) == (b'"a,""\r\n"\r\n', 12)
    assert kernel.select_csv_columns(data, 12, COMMA, second_column, b'""', 1) == (b'""\r\n', len(data))
    assert kernel.select_csv_columns(data, 99, COMMA, second_column, b"", 1) == (b"", 99)
