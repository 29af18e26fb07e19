"""The structure of every value in a sample's outputs. Unlike the editor's statistics, it omits no path."""

from collections import Counter
from itertools import pairwise

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import iter_chunks
from splitwright.core.editor.columns import KIND_BY_JSON_TYPE, iter_elements
from splitwright.core.editor.heuristics import are_ids
from splitwright.core.kernel.constants import (
    IS_DATE,
    IS_INSTANT,
    IS_LOCAL_TIME,
    IS_NOT_INT64,
    KIND_ANY,
    KIND_NULL,
    KIND_OBJECT,
)

MAX_FIELDS = 5_000
"""An object with more keys is treated as a keyed object."""
_TIME_TYPES = {IS_DATE: "date", IS_INSTANT: "timestamp", IS_LOCAL_TIME: "local timestamp"}


def count_types(values: Column) -> Counter[str]:
    """Count the values by JSON Schema type. The numbers are `integer` if all of them are 64-bit integers."""
    counts = dict(zip(KIND_BY_JSON_TYPE, kernel.summarize_values(values.tape, values.nodes)[0], strict=True))
    if counts["number"] and not (kernel.classify_numbers(values.tape, values.nodes) & IS_NOT_INT64).any():
        counts["integer"] = counts.pop("number")
    return +Counter(counts)


def find_time_types(values: Column) -> set[str]:
    """Return `date`, `timestamp` or `local timestamp` for ISO 8601 text, and `text` for any other value."""
    present = values.take(values.find_rows(KIND_ANY & ~KIND_NULL))
    classes = kernel.classify_times(present.tape, present.nodes) & (IS_DATE | IS_INSTANT | IS_LOCAL_TIME)
    return {_TIME_TYPES.get(time_class, "text") for time_class in {*classes.tolist()}}


class Shape:
    """The values at one path of the sample's outputs."""

    def __init__(self) -> None:
        self.types: set[str] = set()
        """As `count_types` names them."""
        self.time_types: set[str] = set()
        self.value_count = 0
        self.object_count = 0
        self.fields: dict[str, Shape] = {}
        self.entry: Shape | None = None
        """For a keyed object, all its values. `fields` is then empty."""
        self.items: Shape | None = None

    def add(self, values: Column) -> None:
        counts = count_types(values)
        self.types.update(counts)
        if "text" not in self.time_types:
            self.time_types |= find_time_types(values)
        self.value_count += len(values)
        self.object_count += counts["object"]
        if counts["array"]:
            self.items = self.items or Shape()
            for elements in iter_elements(values):
                self.items.add(elements)
        if counts["object"]:
            self._add_members(values)

    def _add_members(self, objects: Column) -> None:
        for chunk in iter_chunks(objects, KIND_OBJECT):
            tape = chunk.containers.tape
            keys, offsets, members = kernel.group_members(tape, chunk.containers.nodes)
            names = [] if self.entry else [*map(tape.keys.get_name, keys)]
            if not self.fields.keys() >= {*names} and _are_data_keys({*self.fields, *names}):
                self._collapse()
            if self.entry:
                self.entry.add(Column(tape, members))
                continue
            for name, (start, stop) in zip(names, pairwise(offsets), strict=True):
                self.fields.setdefault(name, Shape()).add(Column(tape, members.slice(start, stop)))

    def _collapse(self) -> "Shape":
        """Merge all `fields` into `entry`, and return it."""
        self.entry = self.entry or Shape()
        while self.fields:
            self.entry._merge(self.fields.popitem()[1])
        return self.entry

    def _merge(self, other: "Shape") -> None:
        self.types |= other.types
        self.time_types |= other.time_types
        self.value_count += other.value_count
        self.object_count += other.object_count
        if other.items:
            self.items = self.items or Shape()
            self.items._merge(other.items)
        for name, field in other.fields.items():
            self.fields.setdefault(name, Shape())._merge(field)
        if self.entry or other.entry:
            self._collapse()._merge(other.entry or Shape())


def _are_data_keys(keys: set[str]) -> bool:
    return len(keys) > MAX_FIELDS or are_ids(keys)
