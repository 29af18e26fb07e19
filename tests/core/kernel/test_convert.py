import pytest


def test_rows_are_transposed_without_nulls(kernel, harness, tape):
    rows = harness.parse('{"b":0,"a":1}', '{"a":null}', '{"a":2,"c":7}')
    columns = kernel.transpose_rows(tape, rows, harness.get_key_ids(None, "a", "b"))
    assert columns.offsets.tolist() == [0, 0, 2, 3]
    assert columns.rows.tolist() == [0, 2, 0]
    assert harness.render(columns.values) == ["1", "2", "0"]


def test_overlaid_column_is_displaced_only_if_it_collides(kernel):
    offsets, rows, values = map(kernel.IntArray, ([0, 2, 3, 5], [0, 9, 1, 1, 2], [10, 11, 12, 13, 14]))
    slots, displacements, validity = kernel.overlay_columns(offsets, rows, values, 10)
    assert displacements.tolist() == [0, 0, 16]
    assert {index: slots[index] for index in slots.find_nonzero()} == {0: 10, 9: 11, 1: 12, 17: 13, 18: 14}
    assert (len(slots), [*validity]) == (26, [0b1, 0b10, 0b10, 0, 0b110, 0])


def test_texts_are_packed_in_arrow_layout(kernel, harness, tape):
    values = harness.parse(r'"\u00e9\n"', "", '""', *[""] * 5, '[1.0, "a"]', "")
    validity, offsets, data = kernel.pack_texts(tape, values)
    assert [*validity] == [0b101, 0b1]
    assert memoryview(offsets).cast("i").tolist() == [0, *[3] * 8, 12, 12]
    assert data.decode() == 'é\n[1.0,"a"]'


def test_unknown_column_key_is_refused(kernel, harness, tape):
    with pytest.raises(IndexError):
        kernel.transpose_rows(tape, harness.parse("{}"), kernel.IntArray([99]))
