"""Edits a filter's conditions while keeping them valid, and evaluates them on a sample."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from splitwright.core import kernel
from splitwright.core.config import Config
from splitwright.core.data.column import Column
from splitwright.core.data.constants import Constant
from splitwright.core.data.paths import parse_path
from splitwright.core.editor.columns import explode_arrays
from splitwright.core.editor.editing.literals import (
    SCALAR_TYPES,
    format_literal,
    format_literals,
    get_literal_type,
    parse_literal,
    parse_literals,
)
from splitwright.core.editor.fields import (
    ROOT_PATH,
    create_scratch_context,
    create_scratch_locations,
    read_step_input,
    read_values_at,
)
from splitwright.core.editor.tree import Node
from splitwright.core.engine.rejects import encode_string
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_CONTAINER
from splitwright.core.steps.filter.operator import RuleEvaluator
from splitwright.core.steps.filter.predicates import TRUE
from splitwright.core.steps.filter.spec import Filter, Rule, RuleTest

DEFAULT_RULE = Rule(ROOT_PATH, "not empty")
"""The initial condition, which nearly every record matches."""
MAX_EVALUATED_RECORDS = 20_000
_MAX_SUGGESTED_VALUES = 1000
_MAX_SUGGESTED_VALUE_BYTES = 2000
_ORDERED_TYPES = ("string", "number")
_TYPES_BY_TEST = {"contains": ("string",), "starts with": ("string",)} | dict.fromkeys(
    ("<", "<=", ">", ">="), _ORDERED_TYPES
)


class RuleResult(NamedTuple):
    """The result of one condition, evaluated independently of the others."""

    match_count: int
    value_counts: list[tuple[bytes, int]]
    """The field's scalar values, most common first, each with the number of records that have it."""


class FilterEvaluation(NamedTuple):
    record_count: int
    """The number of records, or of items where the filter has a path."""
    is_truncated: bool
    results: dict[Rule, RuleResult]


def evaluate_conditions(config: Config, index: int, sample: bytes) -> FilterEvaluation:
    step = config.steps[index]
    assert isinstance(step, Filter)
    records, has_more = read_step_input(config, index, sample, MAX_EVALUATED_RECORDS)
    values, _ = read_values_at(Column.from_json(records), step.key_path)
    # Without a path, a record that is not an array is tested itself.
    is_item = None if step.key_path else values.match(KIND_ANY & ~KIND_ARRAY)
    items = Column(values.tape, kernel.explode(values.tape, values.nodes, KIND_ARRAY, is_item)[0])
    is_truncated = has_more or len(items) > MAX_EVALUATED_RECORDS
    items = items.slice(0, min(len(items), MAX_EVALUATED_RECORDS))
    return FilterEvaluation(len(items), is_truncated, {rule: _evaluate_rule(rule, items) for rule in step.where})


def _evaluate_rule(rule: Rule, items: Column) -> RuleResult:
    results = RuleEvaluator(rule, create_scratch_context()).evaluate(items, create_scratch_locations(items), {})
    return RuleResult(results.is_equal(TRUE).sum(), _count_field_values(items, rule.field))


def _count_field_values(records: Column, field: str) -> list[tuple[bytes, int]]:
    """Return the most common scalars at `field` or in a list there, each with the number of records that have it."""
    values, record_rows = read_values_at(records, parse_path(field, allows_indices=True))
    nodes, rows = kernel.explode(values.tape, values.nodes, KIND_ARRAY, values.nodes)
    values = Column(values.tape, nodes)
    is_suggested = values.match(KIND_CONTAINER).is_equal(0) & values.measure_sizes().is_greater(
        _MAX_SUGGESTED_VALUE_BYTES
    ).is_equal(0)
    suggested_rows = is_suggested.find_nonzero()
    codes, distinct = values.take(suggested_rows).factorize()
    counts = Counter(
        code for _, code in dict.fromkeys(zip(record_rows.take(rows.take(suggested_rows)), codes, strict=True))
    )
    return [(distinct.get_text(code), count) for code, count in counts.most_common(_MAX_SUGGESTED_VALUES)]


def is_list_test(rule: Rule) -> bool:
    return rule.test in ("in", "not in")


def get_allowed_types(rule: Rule) -> Sequence[str]:
    """Return the JSON types that the rule's test accepts as its value."""
    return () if rule.test in ("empty", "not empty") else _TYPES_BY_TEST.get(rule.test, SCALAR_TYPES)


def get_rule_values(rule: Rule) -> list[bytes]:
    if rule.value is UNSET:
        return []
    return explode_arrays(Column.from_json([rule.value.text])).get_texts() if is_list_test(rule) else [rule.value.text]


def set_rule_values(rule: Rule, values: Sequence[bytes]) -> Rule:
    """Set as many of `values` as the rule's test takes. A value of a type that it refuses becomes a string."""
    if is_list_test(rule):
        return replace(rule, value=Constant(b"[%b]" % b",".join(values)))
    if not (allowed_types := get_allowed_types(rule)):
        return replace(rule, value=UNSET)
    value = values[0] if values else b'""'
    return replace(
        rule, value=Constant(value if get_literal_type(value) in allowed_types else encode_string(value.decode()))
    )


def set_rule_test(rule: Rule, test: RuleTest, suggested_values: Sequence[bytes]) -> Rule:
    return set_rule_values(replace(rule, test=test), get_rule_values(rule) or suggested_values[:1])


def set_rule_field(rule: Rule, field: str, node: Node | None) -> Rule:
    """Set the rule's field. DEFAULT_RULE becomes `field = example`, and any other rule keeps its test and value."""
    example = parse_literal(node.example) if node and node.example else b""
    if rule == DEFAULT_RULE and node and example.decode() == node.example and get_literal_type(example) in SCALAR_TYPES:
        return Rule(field, "=", Constant(example))
    return replace(rule, field=field)


def set_rule_text(rule: Rule, text: str) -> Rule:
    return set_rule_values(
        rule, parse_literals(text) if is_list_test(rule) else [parse_literal(text, get_allowed_types(rule))]
    )


def format_rule_value(rule: Rule) -> str:
    values = get_rule_values(rule)
    return (
        format_literal(values[0], get_allowed_types(rule))
        if values and not is_list_test(rule)
        else format_literals(values)
    )
