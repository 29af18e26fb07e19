from random import Random

import pytest

from splitwright.core.kernel.constants import AS_FLOAT, AS_INTEGER, AS_TEXT
from support.kernel.sqlite_oracle import decode_leaf_cells


def encode_rows(harness, texts, storage_classes, max_size=1 << 20):
    """`storage_classes` maps each column to its storage class. Return the decoded rows."""
    rows, keys = harness.parse(*texts), harness.get_key_ids(*storage_classes)
    classes = harness.kernel.IntArray(storage_classes.values())
    return decode_leaf_cells(harness.kernel.encode_leaf_cells(harness.tape, rows, keys, classes, max_size))


def encode_values(harness, texts, storage_class):
    return [value for (value,) in encode_rows(harness, [f'{{"a":{text}}}' for text in texts], {"a": storage_class})]


def test_cells_are_encoded_in_column_order(harness):
    texts = [r'{"c":"a\tb","b":1.50,"a":true}', '{"b":null,"other":1}']
    storage_classes = {"a": AS_INTEGER, "b": AS_TEXT, "c": AS_FLOAT}
    assert encode_rows(harness, texts, storage_classes) == [[1, "1.50", "a\tb"], [None] * 3]
    assert encode_rows(harness, texts, storage_classes, max_size=1) == [[1, "1.50", "a\tb"]]


@pytest.mark.parametrize("column_count", [126, 127, 128])
def test_header_size_includes_its_own_varint(harness, column_count):
    storage_classes = {str(index): AS_INTEGER for index in range(column_count)}
    assert encode_rows(harness, ['{"0":7}'], storage_classes) == [[7, *[None] * (column_count - 1)]]


def test_unknown_column_key_is_refused(kernel, harness, tape):
    with pytest.raises(IndexError):
        kernel.encode_leaf_cells(tape, harness.parse("{}"), kernel.IntArray([99]), kernel.IntArray([AS_TEXT]), 1)


def test_integers_are_exact(harness):
    literals = ["0", "-0", "-7", "9" * 18, str(2**63 - 1), str(-(2**63))]
    assert encode_values(harness, [*literals, str(2**63)], AS_INTEGER) == [*map(int, literals), str(2**63)]


def test_floats_are_correctly_rounded(harness):
    random = Random(0)
    literals = ["-0.0", "-1", "5e-324", "1E3", "0.30000000000000004"]
    literals += [f"{random.uniform(-1, 1) * 10 ** random.randrange(9):.{random.randrange(14)}f}" for _ in range(300)]
    assert repr(encode_values(harness, literals, AS_FLOAT)) == repr([*map(float, literals)])
