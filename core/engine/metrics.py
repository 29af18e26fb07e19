"""What a step counts and observes while it runs. The metrics of separate tasks are merged in input order."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from splitwright.core.data.paths import KeyPath, Segment
from splitwright.core.engine.report import NameClash
from splitwright.core.errors import InputError

MAX_TABLES = 1000
LAST_RANK = 1 << 30
"""The sort rank of a column that no step has ranked."""
_MAX_NEARBY_KEYS = 2000


class ColumnRank(NamedTuple):
    rank: int
    """Columns are sorted by rank, and then in order of first appearance."""
    origin: str
    """A description of the column's source: `record`, the key of a list, or `added`."""


class PathMatchStats(msgspec.Struct):
    """How deep a configured path has matched the data. A key that no object had is probably a typo."""

    segments: tuple[Segment, ...]
    searched_depth: int = 0
    """The number of leading segments that were looked up in some value."""
    matched_depth: int = 0
    nearby_keys: dict[tuple[int, str], None] = {}
    """The depth and name of keys in the objects that lacked a segment, as candidates for a correction."""

    @property
    def is_found(self) -> bool:
        return self.matched_depth >= len(self.segments)

    def record_match(self, depth: int) -> None:
        if depth > self.matched_depth:
            self.searched_depth, self.matched_depth = max(self.searched_depth, depth), depth

    def record_miss(self, depth: int, names: Iterable[str]) -> None:
        """Record that objects with the keys `names` lacked the segment at index `depth`."""
        self.searched_depth = max(self.searched_depth, depth + 1)
        self._add_nearby_keys((depth, name) for name in names)

    def merge(self, later: "PathMatchStats") -> None:
        self.searched_depth = max(self.searched_depth, later.searched_depth)
        self.matched_depth = max(self.matched_depth, later.matched_depth)
        if later.nearby_keys:
            self._add_nearby_keys(later.nearby_keys)

    def _add_nearby_keys(self, keys: Iterable[tuple[int, str]]) -> None:
        for key in islice(keys, _MAX_NEARBY_KEYS):
            if len(self.nearby_keys) >= _MAX_NEARBY_KEYS:
                return
            self.nearby_keys[key] = None


class TableCatalog:
    """The tables that a `tables` step has produced."""

    def __init__(self) -> None:
        self.list_paths: dict[str, tuple[str, ...]] = {}
        """For each child table, the keys from an item to its list."""
        self.parent_links: set[tuple[str, str]] = set()
        """Pairs of a table and a table that has parents of its rows."""
        self.non_list_paths: set[tuple[str, ...]] = set()
        """The paths at which some item had a value that is neither a list nor null."""
        self.unselected_lists: set[tuple[str, tuple[str, ...]]] = set()
        """Pairs of an entry of `lists` and a prefix of its path at which some item had a list that is not selected."""
        self.uncopied_paths: set[str] = set()
        """The entries of `copy_down` at which some row had an object or a child table."""

    def add_table(self, name: str, path: tuple[str, ...]) -> None:
        if (other := self.list_paths.setdefault(name, path)) != path:
            raise InputError(
                f'The lists {KeyPath(other)} and {KeyPath(path)} would both be the table "{name}".'
                " Change separator, or set lists."
            )
        if len(self.list_paths) >= MAX_TABLES:
            edges = {(keys[:depth], key) for keys in self.list_paths.values() for depth, key in enumerate(keys)}
            widest = Counter(parent for parent, _ in edges).most_common(1)[0][0]
            raise InputError(
                f"The output exceeds the limit of {MAX_TABLES:,} tables. {KeyPath(widest) or 'The item'} is probably a"
                " keyed object with a list under each key. Traverse it with * in path, remove it, or set lists."
            )

    def merge(self, later: "TableCatalog") -> None:
        for name, path in later.list_paths.items():
            self.add_table(name, path)
        self.parent_links |= later.parent_links
        self.non_list_paths |= later.non_list_paths
        self.unselected_lists |= later.unselected_lists
        self.uncopied_paths |= later.uncopied_paths


class StepMetrics(msgspec.Struct):
    step_number: int
    """Counted from 1. Reading and validation are step 0."""
    record_count: int = 0
    """The records that the first step received. Its `input_count` may count unnested elements instead."""
    input_count: int = 0
    output_count: int = 0
    empty_count: int = 0
    """The inputs whose value to split was missing, null or empty."""
    blank_count: int = 0
    """The empty inputs that produced no row because the row would have had no columns."""
    reject_count: int = 0
    filtered_count: int = 0
    item_count: int = 0
    unmatched_count: int = 0
    """The keys for which `lookup` found no entry, and stored null."""
    incomplete_group_count: int = 0
    """The groups that `join` wrote although parts were missing."""
    path_stats: dict[tuple[str, str], PathMatchStats] = {}
    """Keyed by the option's name and the path's text in the config."""
    clashes: dict[NameClash, None] = {}
    column_ranks: dict[str, ColumnRank] = {}
    extends_column_ranks: bool = False
    """Whether the columns that the step keeps or renames have the ranks that earlier steps gave them."""
    counts_by_output: dict[str, int] = {}
    values_by_output: dict[str, tuple[str, ...]] = {}
    """The values that `route` joined into each name that other values could also give."""
    tables: TableCatalog | None = None

    def track_path(self, option: str, path_text: str, segments: tuple[Segment, ...]) -> PathMatchStats:
        if (stats := self.path_stats.get((option, path_text))) is None:
            stats = self.path_stats[option, path_text] = PathMatchStats(segments)
        return stats

    def count_outputs(self, counts: Iterable[tuple[str, int]]) -> None:
        """Add to the number of outputs of each name."""
        for name, count in counts:
            self.counts_by_output[name] = self.counts_by_output.get(name, 0) + count

    def record_output_values(self, name: str, values: tuple[str, ...]) -> None:
        if (other := self.values_by_output.setdefault(name, values)) != values:
            first, second = (msgspec.json.encode(one).decode() for one in sorted((other, values)))
            raise InputError(
                f'The values {first} and {second} of by would both be routed to "{name}".'
                " Build the name with a template in map, with another separator, and route by that field."
            )

    def detach(self) -> "StepMetrics":
        """Return a copy, and reset the counts. Other observations stay, since merging them again changes nothing."""
        result = replace(self, path_stats={}, clashes={}, column_ranks={}, tables=None)
        result._merge_observations(self)
        for name in _COUNT_FIELDS:
            setattr(self, name, 0)
        self.counts_by_output, self.values_by_output = {}, {}
        return result

    def merge(self, later: "StepMetrics") -> None:
        for name in _COUNT_FIELDS:
            setattr(self, name, getattr(self, name) + getattr(later, name))
        self.count_outputs(later.counts_by_output.items())
        for name, values in later.values_by_output.items():
            self.record_output_values(name, values)
        self._merge_observations(later)

    def _merge_observations(self, later: "StepMetrics") -> None:
        self.clashes |= later.clashes
        self.extends_column_ranks |= later.extends_column_ranks
        if later.column_ranks and not later.column_ranks.keys() <= self.column_ranks.keys():
            self.column_ranks |= later.column_ranks | self.column_ranks
        for (option, path_text), stats in later.path_stats.items():
            self.track_path(option, path_text, stats.segments).merge(stats)
        if later.tables:
            self.tables = self.tables or TableCatalog()
            self.tables.merge(later.tables)


_COUNT_FIELDS = [name for name in StepMetrics.__struct_fields__ if name.endswith("_count")]
