"""Resolving one segment of a path against a column. Splitting, reading and rewriting all traverse paths with this."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from splitwright.core.data.column import Column
from splitwright.core.data.containers import iter_chunks
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import get_names, select_fields
from splitwright.core.data.paths import KeyPath, Segment, Wildcard
from splitwright.core.data.scalars import describe_kind, parse_embedded_json, starts_like_json
from splitwright.core.engine.metrics import PathMatchStats
from splitwright.core.engine.operator import Fault, Faults, StepContext
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import (
    KIND_ANY,
    KIND_BOOLEAN,
    KIND_CONTAINER,
    KIND_MISSING,
    KIND_NUMBER,
    KIND_OBJECT,
    KIND_STRING,
)

_MAX_SAMPLED_KEYS = 2000


class KeyMatch(NamedTuple):
    name: str
    next_depth: int
    """The index of the first path segment after those that `name` matches."""
    values: Column
    """Missing in the rows that lack this key, or that matched an earlier one."""


class PathResolver:
    def __init__(self, path: KeyPath, context: StepContext, stats: PathMatchStats | None) -> None:
        self.path = path
        self.segments = path.keys
        self.context = context
        self.stats = stats

    def match_keys(self, objects: Column, locations: Locations, depth: int) -> list[KeyMatch]:
        """Look up the key at `depth`. There is at least one result, whose values may all be missing.

        A path also matches a key that contains dots: `line.sku` matches `{"line.sku":1}`. A row uses the plain key if
        it has it, and otherwise its longest matching key.
        """
        matches: list[KeyMatch] = []
        unmatched, matched_depth = objects, 0
        for name, next_depth in _list_key_candidates(self.path, depth):
            values = self.context.get_field(unmatched, name, locations)
            if values.has(KIND_ANY & ~KIND_MISSING):
                matches.append(KeyMatch(name, next_depth, values))
                matched_depth = max(matched_depth, next_depth)
                if not values.has(KIND_MISSING):
                    self.record_match(matched_depth)
                    return matches
                unmatched = unmatched.keep_where(values.nodes.is_equal(0))
        self.record_match(matched_depth)
        self.record_miss(unmatched if matches else objects, depth)
        return matches or [KeyMatch(str(self.segments[depth]), depth + 1, objects.fill_missing())]

    def select_entries(self, objects: Column, locations: Locations, depth: int) -> Column:
        """Return the objects with only the entries that the `*` or key list at `depth` selects."""
        segment = self.segments[depth]
        assert isinstance(segment, Wildcard)
        entries = self.context.deduplicate(objects, locations)
        if segment.keys:
            entries = select_fields(entries, _get_key_test(segment))
        if entries.has(KIND_OBJECT) and (not segment.keys or get_names(entries)):
            self.record_match(depth + 1)
        else:
            self.record_miss(objects, depth)
        return entries

    def record_match(self, depth: int) -> None:
        if self.stats:
            self.stats.record_match(depth)

    def record_miss(self, values: Column, depth: int) -> None:
        """Record that `values` lack the segment at `depth`. Null and arrays are no evidence of a typo."""
        if self.stats is None or self.stats.is_found:
            return
        if values.has(KIND_OBJECT):
            self.stats.record_miss(depth, sample_names(values))
        elif values.has(KIND_NUMBER | KIND_BOOLEAN) or not all(
            map(starts_like_json, values.take(values.find_rows(KIND_STRING)).get_strings())
        ):
            self.stats.record_miss(depth, ())

    def find_embedded_json(self, values: Column, depth: int) -> Faults:
        """Return a fault for each string that may contain the key at `depth` as JSON, valid or not."""
        if not (rows := values.find_rows(KIND_STRING)):
            return {}
        strings, key = values.take(rows), self.segments[depth]
        quoted_keys = [f'"{key}{quote}' for quote in ('"', '\\"', '\\\\\\"')]
        fault = Fault(
            f"{self.describe(depth)} is text that contains JSON. To read its fields, unpack it as json first."
        )
        are_json = parse_embedded_json(strings).match(KIND_CONTAINER)
        return {
            row: fault
            for row, is_json, text in zip(rows, are_json, strings.get_strings(), strict=True)
            if is_json or any(quoted in (text or "") for quoted in quoted_keys)
        }

    def describe(self, depth: int) -> str:
        """Name the value after `depth` segments, as the subject of a message."""
        return _describe_prefix(self.path, depth)

    def describe_dead_end(self, kind: int, depth: int) -> str:
        segment = self.segments[depth]
        expected = segment if isinstance(segment, str) else "entries"
        return f"{self.describe(depth)} is {describe_kind(kind)}, so it has no {expected}."


def create_resolver(path: KeyPath, context: StepContext, option: str, path_text: str | None = None) -> PathResolver:
    """Create a resolver that reports a path which matches no record as a problem of `option`."""
    stats = (
        context.metrics.track_path(option, format_path(path) if path_text is None else path_text, path.keys)
        if path
        else None
    )
    return PathResolver(path, context, stats)


format_path: Callable[[KeyPath], str] = lru_cache(maxsize=1024)(KeyPath.__str__)


@lru_cache(maxsize=1024)
def _describe_prefix(path: KeyPath, depth: int) -> str:
    return str(path.get_prefix(depth)) or "The record"


@lru_cache(maxsize=4096)
def _list_key_candidates(path: KeyPath, depth: int) -> list[tuple[str, int]]:
    """For `a.b.c` at depth 0: `a`, `a.b.c`, `a.b`. A dotted key never extends past a segment marked with `[]`."""
    stop = depth + 1
    while stop < len(path.keys) and isinstance(path.keys[stop], str) and stop - 1 not in path.marked:
        stop += 1
    return [(".".join(map(str, path.keys[depth:end])), end) for end in (depth + 1, *range(stop, depth + 1, -1))]


@cache
def _get_key_test(segment: Segment) -> Callable[[str], bool]:
    assert isinstance(segment, Wildcard)
    return frozenset(segment.keys).__contains__


def sample_names(objects: Column) -> Iterator[str]:
    """Yield the field names of the objects, but only the first few thousand of a very wide one."""
    count = 0
    for chunk in iter_chunks(objects, KIND_OBJECT):
        names = get_names(chunk.containers)
        yield from names
        if (count := count + len(names)) >= _MAX_SAMPLED_KEYS:
            return


def map_fault_rows(faults: Faults, rows: IntArray) -> Faults:
    """Move each fault to the row that `rows` gives for it. Of several for one row, the first is kept."""
    return {rows[row]: faults[row] for row in sorted(faults, reverse=True)}
