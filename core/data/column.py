"""The engine's one column type: a JSON value for each row."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter

import msgspec

from splitwright.core import kernel
from splitwright.core.data.large_value import (
    MAX_STORED_DEPTH,
    RENDER_SIZE,
    LargeValue,
    expand_external_values,
    get_large_value,
)
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import IS_EXTERNAL, KIND_ANY, KIND_MISSING, MISSING_NODE, NULL_NODE


class Column(msgspec.Struct, eq=False):
    """An immutable sequence of values, each a node of one tape. A row may be missing, which is not the same as null.

    A value is never converted to a Python object on its way through the engine, so it stays exact. An operation on
    columns from different tapes copies them to the newest of those tapes.
    """

    tape: Tape
    nodes: IntArray
    """MISSING_NODE is 0, so this array is also the mask of the rows that are present."""
    _flags: int | None = None
    """The combined flags of the nodes, if they are known. HAS_UNIQUE_KEYS may be absent."""
    known_fields: "Mapping[str, Column] | None" = None
    """The columns from which these objects were built, which saves reading them back."""

    @classmethod
    def from_json(cls, texts: Sequence[bytes], tape: Tape | None = None) -> "Column":
        """Parse one valid JSON value for each row."""
        tape = tape or Tape()
        parsed = kernel.parse_documents(tape, b"\n".join(texts), MAX_STORED_DEPTH)
        if parsed.error or len(parsed.nodes) != len(texts):
            raise ValueError("Each text must be one valid JSON value.")
        return cls(tape, parsed.nodes)

    @classmethod
    def from_strings(cls, strings: Iterable[str], tape: Tape) -> "Column":
        return cls(tape, kernel.add_strings(tape, [*strings]))

    @classmethod
    def from_integers(cls, integers: IntArray, tape: Tape) -> "Column":
        """A negative integer gives a missing value."""
        return cls(tape, kernel.add_integers(tape, integers))

    def fill_missing(self) -> "Column":
        """Return a column of the same length in which every row is missing."""
        return Column(self.tape, kernel.fill_array(MISSING_NODE, len(self.nodes)))

    def fill_null(self) -> "Column":
        return Column(self.tape, kernel.fill_array(NULL_NODE, len(self.nodes)))

    def fill_constant(self, text: bytes) -> "Column":
        """Return a column of the same length with the JSON value `text` in every row."""
        return Column(self.tape, kernel.fill_array(Column.from_json([text], self.tape).nodes[0], len(self.nodes)))

    def __len__(self) -> int:
        return len(self.nodes)

    def __repr__(self) -> str:
        return f"Column({self.get_texts(80)})"

    # Kinds.

    def has(self, flags: int) -> bool:
        """Return whether any row has one of `flags`, such as `KIND_ARRAY | KIND_OBJECT`."""
        if self._flags is None:
            self._flags = kernel.combine_flags(self.tape, self.nodes)
        return bool(self._flags & flags)

    def has_only(self, kinds: int) -> bool:
        return not self.has(KIND_ANY & ~kinds)

    def match(self, flags: int) -> IntArray:
        """Return the mask of the rows that have one of `flags`."""
        return kernel.match_flags(self.tape, self.nodes, flags)

    def find_rows(self, flags: int) -> IntArray:
        return self.match(flags).find_nonzero() if self.has(flags) else IntArray()

    def get_kind(self, row: int) -> int:
        return kernel.combine_flags(self.tape, self.nodes.slice(row, row + 1)) & KIND_ANY

    def get_kinds(self) -> IntArray:
        return kernel.get_flags(self.tape, self.nodes) & KIND_ANY

    # Selection.

    def take(self, rows: IntArray) -> "Column":
        nodes = self.nodes.take(rows)
        return self if nodes is self.nodes else Column(self.tape, nodes)

    def slice(self, start: int, stop: int) -> "Column":
        return Column(self.tape, self.nodes.slice(start, stop))

    def put(self, rows: IntArray, values: "Column") -> "Column":
        """Return a copy in which `rows` have `values`."""
        target, values = align_columns([self, values])
        return Column(target.tape, target.nodes.put(rows, values.nodes))

    def keep_where(self, mask: IntArray) -> "Column":
        """Return a copy in which the rows outside `mask` are missing."""
        return Column(self.tape, mask.select(self.nodes, MISSING_NODE))

    def replace_where(self, mask: IntArray, values: "Column") -> "Column":
        """Return a copy in which the rows of `mask` have the value from the same row of `values`."""
        target, values = align_columns([self, values])
        return Column(target.tape, mask.select(values.nodes, target.nodes))

    def coalesce(self, fallback: "Column") -> "Column":
        """Replace each missing value with the value from the same row of `fallback`."""
        return fallback.replace_where(self.nodes, self) if self.has(KIND_MISSING) else self

    def copy_to(self, tape: Tape) -> "Column":
        return self if tape is self.tape else Column(tape, kernel.copy_nodes(self.tape, self.nodes, tape))

    def factorize(self) -> tuple[IntArray, "Column"]:
        """Return for each row an index into the distinct values, and those values."""
        codes, first_rows = kernel.factorize(self.tape, self.nodes)
        return codes, self.take(first_rows)

    def iter_large_values(self, kinds: int) -> Iterable[tuple[int, LargeValue]]:
        """Return each large value of `kinds` with its row. Only `core.data` needs to tell those from other values."""
        return self._iter_large_values(kinds) if self.tape.external_values else ()

    def _iter_large_values(self, kinds: int) -> Iterator[tuple[int, LargeValue]]:
        for row in self.find_rows(IS_EXTERNAL):
            if (value := get_large_value(self.tape, self.nodes[row])).kind & kinds:
                yield row, value

    # Text.

    def iter_json(self, prefix: bytes = b"", suffix: bytes = b"") -> Iterator[bytes | bytearray]:
        """Yield the rows as compact JSON, each between `prefix` and `suffix`, in pieces of a bounded size."""
        row = 0
        while row < len(self.nodes):
            rendered = kernel.render_json(self.tape, self.nodes, row, prefix, suffix, RENDER_SIZE)
            row += len(rendered.ends)
            if rendered.externals:
                yield from expand_external_values(self.tape, rendered)
            elif rendered.data:
                yield rendered.data

    def get_texts(self, max_size: int | None = None) -> list[bytes]:
        """Return each value's compact JSON, which is empty for a missing value.

        With `max_size`, a text that is longer may be truncated, but still has more than `max_size` bytes.
        """
        texts = kernel.render_values(self.tape, self.nodes)
        for row in kernel.find_external_rows(self.tape, self.nodes):
            text = bytearray()
            for piece in self.slice(row, row + 1).iter_json():
                text += piece
                if max_size is not None and len(text) > max_size:
                    break
            texts[row] = bytes(text)
        return texts

    def get_text(self, row: int, max_size: int | None = None) -> bytes:
        return self.slice(row, row + 1).get_texts(max_size)[0]

    def get_strings(self) -> list[str | None]:
        """Return each string as a Python string, and None for any other value."""
        return kernel.get_strings(self.tape, self.nodes)

    def measure_sizes(self) -> IntArray:
        """Return the size in bytes of each value's compact JSON."""
        return self._sum_sizes(attrgetter("size"))

    def estimate_sizes(self) -> IntArray:
        """As `measure_sizes`, but a large value counts its size in storage, which is known without reading it."""
        return self._sum_sizes(attrgetter("stored_size"))

    def _sum_sizes(self, get_size: Callable[[LargeValue], int]) -> IntArray:
        rows = kernel.find_external_rows(self.tape, self.nodes)
        sizes = kernel.measure_values(self.tape, self.nodes)
        return sizes.put(rows, IntArray(sizes[row] + sum(map(get_size, self._find_large_values(row))) for row in rows))

    def _find_large_values(self, row: int) -> list[LargeValue]:
        rendered = kernel.render_json(self.tape, self.nodes.slice(row, row + 1), 0, b"", b"", 1)
        return [get_large_value(self.tape, node) for node in [*rendered.externals][1::2]]

    def compute_hashes(self) -> IntArray:
        """Return a hash of each value's compact JSON that is the same in every run."""
        rows = kernel.find_external_rows(self.tape, self.nodes)
        large_hashes = IntArray(kernel.hash_stream(self.slice(row, row + 1).iter_json()) for row in rows)
        return kernel.hash_values(self.tape, self.nodes).put(rows, large_hashes)

    def load(self) -> "Column":
        """Return the same values with every large value in them held in memory, for a kernel that needs their text."""
        rows = kernel.find_external_rows(self.tape, self.nodes)
        return self.put(rows, Column.from_json(self.take(rows).get_texts(), self.tape)) if rows else self


def align_columns(columns: Sequence[Column]) -> Sequence[Column]:
    """Return the columns on one tape. That is the newest, so a parent's tape does not grow with each child chunk."""
    tape = get_newest_tape(columns)
    return [column.copy_to(tape) for column in columns]


def get_newest_tape(columns: Sequence[Column]) -> Tape:
    tape = columns[0].tape
    for column in columns:
        if column.tape.serial_number > tape.serial_number:
            tape = column.tape
    return tape


def concatenate_columns(columns: Sequence[Column]) -> Column:
    """Return the rows of all columns, in order."""
    columns = align_columns(columns)
    return Column(columns[0].tape, kernel.concatenate_arrays([column.nodes for column in columns]))
