"""Three-valued predicates over columns. A result is unknown if a value cannot be compared with the rule's constant."""

import operator
from collections.abc import Callable
from functools import cmp_to_key, lru_cache
from typing import NamedTuple

from msgspec import UNSET

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import count_children, iter_children, number_runs
from splitwright.core.data.scalars import abbreviate_value, compare_numbers, convert_to_numbers
from splitwright.core.data.timestamps import Instant, read_instants
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import (
    IS_EQUAL,
    IS_GREATER,
    IS_LESS,
    KIND_ARRAY,
    KIND_BOOLEAN,
    KIND_MISSING,
    KIND_NULL,
    KIND_NUMBER,
    KIND_STRING,
)
from splitwright.core.steps.filter.spec import NEGATED_TESTS, Rule

# With these values, `&` and `|` are the AND and OR of three-valued logic.
FALSE, UNKNOWN, TRUE = 0, 1, 3
_NEGATIONS = IntArray([TRUE, UNKNOWN, UNKNOWN, FALSE])
_KIND_ABSENT = KIND_MISSING | KIND_NULL
_ORDERINGS = {
    "<": (operator.lt, IS_LESS),
    "<=": (operator.le, IS_LESS | IS_EQUAL),
    ">": (operator.gt, IS_GREATER),
    ">=": (operator.ge, IS_GREATER | IS_EQUAL),
}

Predicate = Callable[[Column], IntArray]
"""Returns FALSE, UNKNOWN or TRUE for each value that is not an array."""


class Evaluation(NamedTuple):
    results: IntArray
    incomparable: dict[int, str]
    """For each row with an incomparable value, the start of the first such value."""


def negate(results: IntArray) -> IntArray:
    return _NEGATIONS.take(results)


def is_negated(rule: Rule) -> bool:
    """Return whether the rule holds if no value of the field satisfies the predicate from `compile_predicate`."""
    return rule.test in ("!=", "not in", "empty")


def evaluate(predicate: Predicate, values: Column) -> Evaluation:
    """An array satisfies the predicate if any of its elements does."""
    is_array = values.match(KIND_ARRAY)
    results = is_array.select(FALSE, predicate(values))
    incomparable = {row: abbreviate_value(values, row) for row in results.is_equal(UNKNOWN).find_nonzero()}
    if not values.has(KIND_ARRAY):
        return Evaluation(results, incomparable)
    # Many rows can share one array, which is evaluated only once.
    run_starts = kernel.mark_shared_runs(values.tape, values.nodes)
    arrays, runs = values.take(run_starts.find_nonzero()), number_runs(run_starts)
    true_counts = kernel.fill_array(0, len(arrays))
    incomparable_by_run: dict[int, str] = {}
    for children in iter_children(arrays, KIND_ARRAY):
        inner, rows = evaluate(predicate, children.values), children.get_source_rows()
        true_counts += inner.results.is_equal(TRUE).sum_by_group(rows, len(arrays))
        for row in sorted(inner.incomparable):
            incomparable_by_run.setdefault(rows[row], inner.incomparable[row])
    unknown_runs = IntArray(incomparable_by_run)
    run_results = true_counts.select(
        TRUE, kernel.fill_array(FALSE, len(arrays)).put(unknown_runs, kernel.fill_array(UNKNOWN, len(unknown_runs)))
    )
    results |= run_results.take(runs)
    incomparable |= {
        row: incomparable_by_run[runs[row]] for row in is_array.select(results, 0).is_equal(UNKNOWN).find_nonzero()
    }
    return Evaluation(results, incomparable)


@lru_cache(maxsize=256)
def compile_predicate(rule: Rule) -> Predicate:
    """Compile the positive form of the rule: `=` for `!=`, `in` for `not in`, and `not empty` for `empty`."""
    test = NEGATED_TESTS.get(rule.test, rule.test)
    if test == "empty" or rule.value is UNSET:
        return _test_not_empty
    constants = Column.from_json([rule.value.text])
    if test == "in":
        constants = next(iter_children(constants, KIND_ARRAY)).values
    if test in ("=", "in"):
        return _compile_membership(constants)
    if test in _ORDERINGS:
        return _compile_ordering(test, constants)
    text = constants.get_strings()[0] or ""
    matches = str.__contains__ if test == "contains" else str.startswith
    return lambda values: _test_strings(values, lambda value: matches(value, text))


def _test_not_empty(values: Column) -> IntArray:
    string_lengths = values.keep_where(values.match(KIND_STRING)).measure_sizes().is_greater(len('""'))
    return (values.match(KIND_NUMBER | KIND_BOOLEAN) | string_lengths | count_children(values)).select(TRUE, FALSE)


def _test_strings(values: Column, test: Callable[[str], bool]) -> IntArray:
    """Call `test` once for each distinct string. Any other value gives FALSE."""
    codes, distinct = values.keep_where(values.match(KIND_STRING)).factorize()
    return IntArray([TRUE if text is not None and test(text) else FALSE for text in distinct.get_strings()]).take(codes)


def _test_timestamps(values: Column, test: Callable[[str, Instant | None], bool]) -> IntArray:
    """As `_test_strings`, but `test` also receives the string's instant, if it has one."""
    codes, distinct = values.keep_where(values.match(KIND_STRING)).factorize()
    pairs = zip(distinct.get_strings(), read_instants(distinct), strict=True)
    return IntArray([TRUE if text is not None and test(text, instant) else FALSE for text, instant in pairs]).take(
        codes
    )


def _compile_membership(constants: Column) -> Predicate:
    """A number equals a numeric string of that value, and a timestamp equals another for the same instant."""
    strings = {text for text in constants.get_strings() if text is not None}
    instants = {*read_instants(constants)} - {None}
    literals = {*constants.keep_where(constants.match(KIND_BOOLEAN | KIND_NULL)).get_texts()} - {b""}
    numbers = _sort_numbers(constants.keep_where(constants.match(KIND_NUMBER)))
    numeric_strings = _sort_numbers(convert_to_numbers(constants.keep_where(constants.match(KIND_STRING))))

    def test(values: Column) -> IntArray:
        results = kernel.fill_array(FALSE, len(values))
        if instants:
            results |= _test_timestamps(values, lambda text, instant: text in strings or instant in instants)
        elif strings:
            results |= _test_strings(values, strings.__contains__)
        if literals:
            codes, distinct = (
                values.keep_where(values.match(KIND_BOOLEAN))
                .replace_where(values.match(_KIND_ABSENT), values.fill_null())
                .factorize()
            )
            results |= IntArray([TRUE if text in literals else FALSE for text in distinct.get_texts()]).take(codes)
        if numbers:
            results |= _search_numbers(convert_to_numbers(values), numbers)
        if numeric_strings and values.has(KIND_NUMBER):
            results |= _search_numbers(values, numeric_strings)
        return results

    return test


def _sort_numbers(numbers: Column) -> list[bytes]:
    """The sort is exact for exponents of any size, which `Decimal` refuses."""
    present = numbers.take(numbers.nodes.find_nonzero())

    def compare(left: int, right: int) -> int:
        return {IS_LESS: -1, IS_EQUAL: 0}.get(
            compare_numbers(present.slice(left, left + 1), present.slice(right, right + 1))[0], 1
        )

    return present.take(IntArray(sorted(range(len(present)), key=cmp_to_key(compare)))).get_texts()


def _search_numbers(values: Column, sorted_numbers: list[bytes]) -> IntArray:
    """Return TRUE for each value that is one of the numbers, by a binary search on all rows at once."""
    candidates = Column.from_json(sorted_numbers, values.tape)
    indices, size = kernel.fill_array(0, len(values)), len(candidates)
    while size > 1:
        middle = indices + size // 2
        indices = compare_numbers(values, candidates.take(middle)).is_equal(IS_LESS).select(indices, middle)
        size -= size // 2
    return compare_numbers(values, candidates.take(indices)).is_equal(IS_EQUAL).select(TRUE, FALSE)


def _compile_ordering(test: str, constant: Column) -> Predicate:
    """Strings compare by code points, unless both are timestamps with an offset or the other side is a number."""
    compare, accepted_orders = _ORDERINGS[test]
    text, number = constant.get_strings()[0], convert_to_numbers(constant).get_text(0)
    instant = read_instants(constant)[0]
    test_strings = _test_timestamps if instant else _test_strings

    def compare_strings(value: str, value_instant: Instant | None = None) -> bool:
        return bool(compare(value_instant, instant) if instant and value_instant else compare(value, text or ""))

    def test_order(values: Column) -> IntArray:
        results = values.match(_KIND_ABSENT).select(FALSE, UNKNOWN)
        if number:
            orders = compare_numbers(
                convert_to_numbers(values) if text is None else values, values.fill_constant(number)
            )
            results = orders.select((orders & accepted_orders).select(TRUE, FALSE), results)
        return (
            results
            if text is None
            else values.match(KIND_STRING).select(test_strings(values, compare_strings), results)
        )

    return test_order
