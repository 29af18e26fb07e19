"""The layouts of a `rows` step. Its prefixes depend on which of the path's segments hold arrays in a record.

With the path `orders.lines`, the field `orders.ssn` is `order.ssn` if `orders` is an array, else `parent.orders.ssn`.
"""

import json
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from splitwright.core.data.paths import ALL_ENTRIES, Segment, Wildcard, parse_path
from splitwright.core.steps.rows.spec import Rows
from splitwright.core.steps.split import SplitStep

_MAX_OPTIONAL_ARRAYS = 8


class LayoutLevel(NamedTuple):
    source: tuple[Segment, ...]
    """The path of the objects whose fields the level outputs."""
    prefix: tuple[str, ...]
    """The column prefix, or an empty tuple if the level has none."""


Layout = list[LayoutLevel]
"""From the record to the item."""


class LevelTag(NamedTuple):
    """Identifies the level that a column came from. It is stored as the tag of the column's key."""

    step_number: int
    array_indices: frozenset[int]
    level_index: int

    def encode(self) -> str:
        return json.dumps([self.step_number, sorted(self.array_indices), self.level_index])

    @classmethod
    def decode(cls, text: str) -> "LevelTag":
        step_number, array_indices, level_index = json.loads(text)
        return cls(step_number, frozenset(array_indices), level_index)


def list_optional_arrays(step: Rows) -> list[int]:
    """Return the indices of the path segments that may hold either an array or an object."""
    path = step.key_path
    return [index for index in range(len(path.keys) - 1) if index not in path.marked][:_MAX_OPTIONAL_ARRAYS]


def get_item_path(step: SplitStep) -> tuple[Segment, ...]:
    return (*step.key_path.keys, *[ALL_ENTRIES] * (step.mode == "object"), *parse_path(step.item_path or "").keys)


def build_layout(step: Rows, array_indices: frozenset[int]) -> Layout:
    keys, names = step.key_path.keys, step.resolve_names(array_indices)
    depths = [0] * bool(keys)
    for index, key in enumerate(keys):
        depths += [index + 1] * (isinstance(key, Wildcard) + (index in array_indices))
    levels = [*zip((keys[:depth] for depth in depths), names.levels, strict=False), (get_item_path(step), names.item)]
    return [LayoutLevel(source, () if prefix is None else (prefix,)) for source, prefix in levels]


def iter_array_indices(step: Rows) -> Iterator[frozenset[int]]:
    """Yield, for each layout, the indices of the path segments that hold an array."""
    optional = list_optional_arrays(step)
    for count in range(len(optional) + 1):
        for chosen in combinations(optional, count):
            yield step.key_path.marked.union(chosen)


def iter_layouts(step: Rows) -> Iterator[Layout]:
    return (build_layout(step, array_indices) for array_indices in iter_array_indices(step))
