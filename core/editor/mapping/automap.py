"""Matches source columns to target field names for a `map` step."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from splitwright.core.schema.loading import Schema

_MAX_WORD_MATCHES = 5


class ColumnMatch(NamedTuple):
    target: str
    source: str | None
    """The matching column, or None unless exactly one matches."""
    candidates: tuple[str, ...]
    """The columns that match equally well."""


def parse_header_names(text: str) -> list[str]:
    """Parse a header line copied from a spreadsheet or a CSV file, or names given one per line."""
    lines = [line for line in text.lstrip("\ufeff").splitlines(keepends=True) if line.strip()]
    unquoted = re.sub(r'"[^"]*"', "", "".join(lines)).partition("\n")[0]
    delimiter = "\t" if "\t" in unquoted else max(",;|", key=unquoted.count)
    if delimiter not in unquoted:
        delimiter = "\t"  # There is one name per line.
    try:
        rows = [*csv.reader(lines, delimiter=delimiter, skipinitialspace=True)]
    except csv.Error:
        rows = [unquoted.split(delimiter)]
    cells = rows[0] if delimiter in unquoted else [row[0] for row in rows]
    return [*dict.fromkeys(filter(None, map(str.strip, cells)))]


def get_schema_field_names(schema: Schema) -> list[str]:
    """Return the property names of the records that `schema` describes."""
    return [*schema.shape.properties]


def _normalize_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold() or name


def _iter_unprefixed_names(name: str) -> Iterator[str]:
    """`order.customer.name` → `customername`, `name`."""
    return (_normalize_name(name[dot.end() :]) for dot in re.finditer(r"\.(?=.)", name))


def match_columns(columns: Sequence[str], targets: Sequence[str]) -> list[ColumnMatch]:
    """Match each target to a column, ignoring case and separators, and prefixes if no full name matches.

    The target `unitPrice` matches the column `line.unit_price`.
    """
    by_full_name, by_name_without_first_prefix, by_suffix = defaultdict(list), defaultdict(list), defaultdict(list)
    for column in dict.fromkeys(columns):
        by_full_name[_normalize_name(column)].append(column)
        by_name_without_first_prefix[next(_iter_unprefixed_names(column), None)].append(column)
        for name in set(_iter_unprefixed_names(column)):
            by_suffix[name].append(column)
    distinct_targets = [*dict.fromkeys(targets)]
    exact_matches = {
        target: [target] if target in by_full_name[_normalize_name(target)] else by_full_name[_normalize_name(target)]
        for target in distinct_targets
    }
    matched_columns = {candidates[0] for candidates in exact_matches.values() if len(candidates) == 1}
    guesses = {}
    for target in distinct_targets:
        if not exact_matches[target]:
            # `email` matches `order.email` in preference to `order.customer.email`.
            tiers = [by_name_without_first_prefix[_normalize_name(target)], by_suffix[_normalize_name(target)]]
            tiers += [by_full_name[name] + by_suffix[name] for name in _iter_unprefixed_names(target)]
            unmatched = ([name for name in tier if name not in matched_columns] for tier in tiers)
            guesses[target] = next(filter(None, unmatched), [])
    claim_counts = Counter(candidates[0] for candidates in guesses.values() if len(candidates) == 1)
    words = {column: split_words(column) for column in columns if column not in matched_columns}
    matches = []
    for target, candidates in (exact_matches | guesses).items():
        is_certain = len(candidates) == 1 and claim_counts[candidates[0]] <= 1
        matches.append(
            ColumnMatch(
                target,
                candidates[0] if is_certain else None,
                tuple(candidates or _find_columns_with_words(target, words)),
            )
        )
    return matches


def split_words(name: str) -> set[str]:
    return {word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[^\W_]+", name)}


def _find_columns_with_words(target: str, words: dict[str, set[str]]) -> list[str]:
    """Return the columns that have every word of `target`: `order.shipping_address.city` for `Shipping City`."""
    target_words = split_words(target)
    return [column for column, column_words in words.items() if target_words and target_words <= column_words][
        :_MAX_WORD_MATCHES
    ]
