from itertools import product

from splitwright.core.kernel.constants import IS_GREATER, IS_LESS
from support.kernel.oracle import compare_literals

MAGNITUDES = [
    *("0", "0.00", "0e9", "1", "1.0", "10e-1", "0.1E+1", "1.01", "1.1", "10", "10.01", "100", "1e2", "0.001", "1e-3"),
    *("9007199254740992", "9007199254740993", "1e400", "1e-400", "1e4294967296", "1e0002"),
]


def test_order_agrees_with_decimal(kernel, harness, tape):
    literals = [*MAGNITUDES, *(f"-{literal}" for literal in MAGNITUDES)]
    left, right = zip(*product(harness.parse(*literals), repeat=2), strict=True)
    orders = kernel.compare_numbers(tape, kernel.IntArray(left), kernel.IntArray(right))
    assert orders.tolist() == [compare_literals(*pair) for pair in product(literals, repeat=2)]


def test_exponent_saturates_without_wrapping(kernel, harness, tape):
    left = harness.parse(f"1e{2**64}", f"1e-{2**64}", f"-1e{'9' * 40}")
    right = harness.parse("1e999", "1e-999", f"-1e-{'9' * 40}")
    assert kernel.compare_numbers(tape, left, right).tolist() == [IS_GREATER, IS_LESS, IS_LESS]


def test_other_kinds_are_unordered(kernel, harness, tape):
    orders = kernel.compare_numbers(tape, harness.parse("1", '"1"', "", "null"), harness.parse("[1]", "1", "", "null"))
    assert orders.tolist() == [0, 0, 0, 0]
