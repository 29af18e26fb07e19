"""Where each value of a column came from: its input record, and its path inside the record that the step received."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, repeat
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Children
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ARRAY

_RECORD_NUMBER_BITS = 44
ORIGINS_PER_FILE = 1 << _RECORD_NUMBER_BITS

Address = tuple[str | int, ...]
"""The keys and indices that lead to a value in a record."""


def make_origin(file_index: int, record_number: int = 1) -> int:
    """An origin packs the index of an input and a record number, counted from 1, into one sortable integer."""
    return (file_index << _RECORD_NUMBER_BITS) + record_number


def split_origin(origin: int) -> tuple[int, int]:
    return divmod(origin, ORIGINS_PER_FILE)


def split_origins(origins: IntArray) -> tuple[IntArray, IntArray]:
    return origins >> _RECORD_NUMBER_BITS, origins & (ORIGINS_PER_FILE - 1)


class Trace(NamedTuple):
    """The item that an output was made from. Only the preview asks for traces."""

    source: bytes
    """The record as it was read."""
    split_input: bytes = b""
    """The record as the first splitting step received it."""
    first: Address = ()
    last: Address = ()
    """For a batch, the last item from the same list."""


Location = tuple[int, int, Address]
"""An index into the `rows` argument of `Locations.resolve`, an origin and an address."""


class Locations:
    """The locations of whole records. Each subclass derives locations from `parent`, and computes them on demand."""

    is_whole_input = False
    """The only row is the entire input. If it is an array, its elements are numbered as the records."""

    def __init__(
        self,
        origins: IntArray,
        traces: Sequence[Trace] | None = None,
        record_hashes: IntArray | None = None,
        *,
        is_whole_input: bool = False,
    ) -> None:
        self.origins = origins
        self.record_hashes = record_hashes
        """The hash of the record that each value was split from, if a later step generates ids."""
        self.traces = traces
        self.is_whole_input = is_whole_input

    def take(self, rows: IntArray) -> "Locations":
        return _SelectedRows(self, rows)

    def enter_field(self, name: str, objects: Column) -> "Locations":
        """Return the locations of the field `name` of `objects`."""
        return _Fields(self, name, objects)

    def enter_children(self, children: Children, is_indexed: IntArray | None = None) -> "Locations":
        """Return the locations of `children`, which were exploded from the values at these locations.

        `is_indexed` masks the rows whose array is in the input. The children of the others get no index.
        """
        locations = _Children(self, children, is_indexed)
        if self.is_whole_input and children.chunk.containers.has(KIND_ARRAY):
            return Locations(locations.origins + children.get_indices(), locations.traces, locations.record_hashes)
        return locations

    def enter_entries(self, members: Children, objects: Column) -> "Locations":
        """As `enter_children`, for the members of `objects`, of which `members` may be only one chunk."""
        return _Entries(self, members, objects)

    def merge_runs(self, run_starts: IntArray) -> "Locations":
        """Return locations in which each row stands for all the rows from its start to the next start."""
        return _MergedRuns(self, run_starts)

    def drop_whole_input(self) -> "Locations":
        """Return the same locations, for values whose elements must not be numbered as records."""
        return Locations(self.origins, self.traces, self.record_hashes) if self.is_whole_input else self

    def replace_traces(self, traces: Sequence[Trace]) -> "Locations":
        locations = _SelectedRows(self, kernel.make_range(0, len(traces)))
        locations.traces = traces
        return locations

    def add_record_hashes(self, records: Column) -> "Locations":
        """Return these locations with the hashes of `records`, unless an earlier split has added hashes."""
        return self if self.record_hashes is not None else _HashedRecords(self, records.compute_hashes())

    def detach(self) -> "Locations":
        """Return the locations of these values as the records of the next step."""
        return Locations(self.origins, self.traces, self.record_hashes, is_whole_input=self.is_whole_input)

    def resolve(self, rows: IntArray) -> list[Location]:
        """Return the location of each of `rows`. A row that stands for a merged run has several."""
        return [*zip(count(), self.origins.take(rows), repeat(()))]

    def get_weights(self) -> IntArray | None:
        """Return how many values each row stands for, or None if each stands for one."""
        return None

    def count_rows(self, mask: IntArray) -> int:
        """Return how many values the rows in `mask` stand for."""
        return mask.select(self.get_weights() or 1, 0).sum()

    def iter_enclosing_objects(self) -> Iterator[Column]:
        """Yield the objects that `enter_field` and `enter_entries` passed through, innermost first."""
        return iter(())


class _SelectedRows(Locations):
    def __init__(self, parent: Locations, parent_rows: IntArray) -> None:
        self._parent = parent
        self._parent_rows = parent_rows
        self.is_whole_input = parent.is_whole_input and len(parent_rows) == 1
        self.traces = None if parent.traces is None else [parent.traces[row] for row in parent_rows]

    @property
    def origins(self) -> IntArray:  # type: ignore[override]
        return self._parent.origins.take(self._parent_rows)

    @property
    def record_hashes(self) -> IntArray | None:  # type: ignore[override]
        hashes = self._parent.record_hashes
        return None if hashes is None else hashes.take(self._parent_rows)

    def resolve(self, rows: IntArray) -> list[Location]:
        return self._parent.resolve(self._parent_rows.take(rows))

    def get_weights(self) -> IntArray | None:
        weights = self._parent.get_weights()
        return weights and weights.take(self._parent_rows)

    def iter_enclosing_objects(self) -> Iterator[Column]:
        return (objects.take(self._parent_rows) for objects in self._parent.iter_enclosing_objects())


class _HashedRecords(_SelectedRows):
    def __init__(self, parent: Locations, hashes: IntArray) -> None:
        super().__init__(parent, kernel.make_range(0, len(hashes)))
        self._hashes = hashes

    @property
    def record_hashes(self) -> IntArray:  # type: ignore[override]
        return self._hashes


class _Fields(_SelectedRows):
    def __init__(self, parent: Locations, name: str, objects: Column) -> None:
        super().__init__(parent, kernel.make_range(0, len(objects)))
        self.is_whole_input = False
        self._name = name
        self._objects = objects

    def resolve(self, rows: IntArray) -> list[Location]:
        suffix = (self._name,)
        return [(position, origin, address + suffix) for position, origin, address in super().resolve(rows)]

    def iter_enclosing_objects(self) -> Iterator[Column]:
        yield self._objects
        yield from super().iter_enclosing_objects()


class _Children(_SelectedRows):
    def __init__(self, parent: Locations, children: Children, is_indexed: IntArray | None = None) -> None:
        super().__init__(parent, children.get_source_rows())
        self.is_whole_input = False
        self._is_indexed = is_indexed
        self._children = children

    @cached_property
    def _indices(self) -> IntArray:
        """Each child's index, or -1 for a row that was passed through."""
        indices = self._children.match_children().select(self._children.get_indices(), -1)
        return indices if self._is_indexed is None else self._is_indexed.take(self._parent_rows).select(indices, -1)

    def resolve(self, rows: IntArray) -> list[Location]:
        values = self._children.values.take(rows)
        keys = kernel.get_keys(values.tape, values.nodes)
        suffixes: list[Address] = [
            () if index < 0 else (values.tape.keys.get_name(key),) if key else (index,)
            for index, key in zip(self._indices.take(rows), keys, strict=True)
        ]
        return [(position, origin, address + suffixes[position]) for position, origin, address in super().resolve(rows)]


class _Entries(_Children):
    def __init__(self, parent: Locations, members: Children, objects: Column) -> None:
        super().__init__(parent, members)
        self._objects = objects

    def iter_enclosing_objects(self) -> Iterator[Column]:
        yield self._objects.take(self._parent_rows)
        yield from super().iter_enclosing_objects()


class _MergedRuns(_SelectedRows):
    def __init__(self, parent: Locations, run_starts: IntArray) -> None:
        super().__init__(parent, run_starts.find_nonzero())
        self._bounds = kernel.concatenate_arrays([self._parent_rows, IntArray([len(run_starts)])])

    def resolve(self, rows: IntArray) -> list[Location]:
        runs = [range(self._bounds[row], self._bounds[row + 1]) for row in rows]
        positions = [position for position, run in enumerate(runs) for _ in run]
        locations = self._parent.resolve(IntArray(row for run in runs for row in run))
        return [(positions[position], origin, address) for position, origin, address in locations]

    def get_weights(self) -> IntArray | None:
        weights = self._parent.get_weights()
        totals = self._bounds if weights is None else weights.accumulate().take(self._bounds)
        return totals.slice(1, len(totals)) - totals.slice(0, len(totals) - 1)
