"""A hash index of the entries that a `lookup` step searches."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import or_

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Children, get_member_keys, iter_chunks, number_runs
from splitwright.core.data.large_value import Spool
from splitwright.core.data.line_codec import LineCodec
from splitwright.core.data.line_index import LineIndex
from splitwright.core.data.locations import Locations
from splitwright.core.data.matching import encode_keys, match_equal_values
from splitwright.core.engine.operator import Fault, Faults
from splitwright.core.engine.path_resolver import map_fault_rows
from splitwright.core.engine.value_reader import ValueReader
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import (
    KIND_ARRAY,
    KIND_CONTAINER,
    KIND_MISSING,
    KIND_NULL,
    KIND_NUMBER,
    KIND_OBJECT,
    KIND_STRING,
)


class SourceIndex:
    """Maps a source's row and a key to a code, and a code to a value. It holds no other field of the entries."""

    def __init__(
        self, key_readers: Sequence[ValueReader], value_reader: ValueReader, kind_faults: Mapping[int, Fault]
    ) -> None:
        """`kind_faults` has the fault for a source that is a list (KIND_ARRAY) or a keyed object (KIND_OBJECT)."""
        self.faults: Faults = {}
        """By the row of the source."""
        self._kind_faults = kind_faults
        self._key_readers = key_readers
        self._value_reader = value_reader
        self._entries = LineIndex()
        self._ambiguous_keys = LineIndex()
        """The keys that have entries with different values."""
        self._values: Column | None = None
        """The values, while all entries and keys are on one tape. Otherwise they are the lines of `_entries`."""
        self._codec: LineCodec | None = None

    def add_sources(self, sources: Column, is_gathered: IntArray | None, locations: Locations) -> None:
        """A row in the mask `is_gathered` is a list of the sources that a path through a list has reached."""
        if is_gathered is not None:
            for chunk in iter_chunks(sources.keep_where(is_gathered), KIND_ARRAY):
                children = chunk.explode(KIND_ARRAY)
                rows = children.get_source_rows()
                self._add_containers(children.values, locations.take(rows), rows)
            sources = sources.keep_where(is_gathered.is_equal(0))
        self._add_containers(sources, locations, kernel.make_range(0, len(sources)))

    def find_codes(self, keys: Sequence[Column], source_rows: IntArray) -> tuple[IntArray, IntArray]:
        """Return each key's code, or -1 if no entry has it, and the rows that match entries with different values."""
        texts = encode_keys(keys, source_rows, numbers_match_strings=True)
        is_ambiguous = self._ambiguous_keys.find_codes(texts).is_greater(-1) if self._ambiguous_keys else IntArray()
        return self._entries.find_codes(texts), is_ambiguous.find_nonzero()

    def get_values(self, codes: IntArray, tape: Tape) -> Column:
        if self._values is not None and self._values.tape is tape:
            return self._values.take(codes)
        codec = self._convert_to_lines()
        indices, first_rows = _factorize_integers(codes)
        return codec.decode(self._entries.get_lines(codes.take(first_rows)), tape).take(indices)

    def _add_containers(self, containers: Column, locations: Locations, source_rows: IntArray) -> None:
        if self._key_readers and containers.has(KIND_OBJECT):
            # An object that has the key itself is one entry, as a lone XML element or a GraphQL node is.
            objects = containers.keep_where(containers.match(KIND_OBJECT))
            is_entry = self._key_readers[0].read(objects, locations).values.match(KIND_STRING | KIND_NUMBER)
            if rows := is_entry.find_nonzero():
                if fault := self._kind_faults.get(KIND_ARRAY):
                    self.faults |= dict.fromkeys(source_rows.take(rows), fault)
                self._add_entries(objects.take(rows), locations.take(rows), source_rows.take(rows), None)
                containers = containers.keep_where(is_entry.is_equal(0))
        for chunk in iter_chunks(containers, KIND_CONTAINER):
            if (children := chunk.explode(KIND_CONTAINER)).values:
                rows = source_rows.take(children.get_source_rows())
                for kind, fault in self._kind_faults.items():
                    is_wrong_kind = chunk.containers.match(kind).take(children.parent_rows)
                    self.faults |= dict.fromkeys(rows.take(is_wrong_kind.find_nonzero()), fault)
                self._add_entries(children.values, locations.enter_children(children), rows, children)

    def _add_entries(
        self, entries: Column, locations: Locations, source_rows: IntArray, children: Children | None
    ) -> None:
        """`children` gives the default keys, and is required without key readers."""
        *readings, value_reading = (one.read(entries, locations) for one in (*self._key_readers, self._value_reader))
        for reading in (*readings, value_reading):
            self.faults = map_fault_rows(reading.faults, source_rows) | self.faults
        keys = [reading.values for reading in readings] or [_get_default_keys(children)]
        values = value_reading.values.coalesce(value_reading.values.fill_null())
        if any(key.has(KIND_MISSING | KIND_NULL) for key in keys):
            rows = match_null_keys(keys).find_zeros()
            keys, values, source_rows = [key.take(rows) for key in keys], values.take(rows), source_rows.take(rows)
        codec = None if self._values is None and self._codec is None else self._convert_to_lines()
        texts = encode_keys(keys, source_rows, numbers_match_strings=True)
        codes, new_rows = self._entries.add_keys(texts)
        if codec:
            self._entries.add_lines(codec.encode(values.take(new_rows)))
        else:
            self._values = values.take(new_rows)
        if len(new_rows) < len(codes):
            rows = kernel.fill_array(1, len(new_rows)).sum_by_group(new_rows, len(codes)).find_zeros()
            is_equal = match_equal_values(values.take(rows), self.get_values(codes.take(rows), values.tape))
            self._ambiguous_keys.add_keys(texts.take(rows.take(is_equal.find_zeros())))

    def _convert_to_lines(self) -> LineCodec:
        """Copying between tapes takes time in proportion to the source tape, and parsing only to the matched values."""
        if self._codec is None:
            self._codec = LineCodec(Spool())
            if self._values is not None:
                self._entries.add_lines(self._codec.encode(self._values))
                self._values = None
        return self._codec


def match_null_keys(keys: Sequence[Column]) -> IntArray:
    """Return the mask of the rows in which any part of the key is missing or null."""
    return reduce(or_, (key.match(KIND_MISSING | KIND_NULL) for key in keys))


def _get_default_keys(children: Children | None) -> Column:
    assert children is not None
    indices = Column.from_integers(children.get_indices(), children.values.tape)
    return get_member_keys(children.values).coalesce(indices) if children.chunk.containers.has(KIND_OBJECT) else indices


def _factorize_integers(values: IntArray) -> tuple[IntArray, IntArray]:
    """Return for each row an index into the distinct values, which ascend, and the first row of each of those."""
    order = kernel.sort_indices(values)
    run_starts = values.take(order).mark_run_starts()
    return order.put(order, number_runs(run_starts)), order.take(run_starts.find_nonzero())
