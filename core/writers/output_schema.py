"""The columns of one table, as they become known from batch to batch."""

from collections.abc import Iterable, Mapping
from itertools import compress, pairwise
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.batch import OutputNames, RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.objects import find_flattened_names
from splitwright.core.engine.metrics import LAST_RANK, ColumnRank
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_NULL


class OutputSchema(NamedTuple):
    """Immutable, so that threads can share it.

    If a key is null in some records and an object in others, flattening gives both `ref` and `ref.no`. A column such as
    `ref` that is always null is then omitted, as is one whose list became a child table.
    """

    ranks: Mapping[str, int] = {}
    """The sort rank of each name, in order of first appearance."""
    filled_names: frozenset[str] = frozenset()
    """The columns that have a value other than null, or that the config fixes."""
    nested_names: frozenset[str] = frozenset()
    """The names whose object was flattened, or whose list became a child table, in some row."""
    flags: Mapping[str, int] = {}
    """If requested, the combined kinds and number classes of each column's values."""
    fixed_columns: tuple[str, ...] = ()
    """The columns that the config fixes. They come first in this order, since ranks are shared by all tables."""

    @classmethod
    def from_fixed_columns(cls, names: Iterable[str]) -> "OutputSchema":
        ranks = {name: rank for rank, name in enumerate(names)}
        return cls(ranks, frozenset(ranks), fixed_columns=tuple(ranks))

    @classmethod
    def from_rows(cls, rows: RecordBatch, column_ranks: Mapping[str, ColumnRank]) -> "OutputSchema":
        """`rows` are objects in memory, as `iter_table_rows` gives them."""
        return infer_group_schemas(rows.values, [0, len(rows)], rows.output_names, column_ranks)[0]

    def merge(self, later: "OutputSchema") -> "OutputSchema":
        """Return `self` if `later` adds nothing, and `later` if that is the result, so that tables share schemas."""
        if later is self or (
            later.ranks.keys() <= self.ranks.keys()
            and later.filled_names <= self.filled_names
            and later.nested_names <= self.nested_names
            and not any(flags & ~self.flags.get(name, 0) for name, flags in later.flags.items())
        ):
            return self
        if self == _EMPTY_SCHEMA and not later.fixed_columns:
            return later
        merged = OutputSchema(
            {**self.ranks, **later.ranks, **self.ranks},  # The earlier ranks keep their order and their values.
            self.filled_names | later.filled_names,
            self.nested_names | later.nested_names,
            {**self.flags, **{name: flags | self.flags.get(name, 0) for name, flags in later.flags.items()}},
            self.fixed_columns,
        )
        return later if merged == later and [*merged.ranks] == [*later.ranks] else merged

    def get_columns(self, column_ranks: Mapping[str, ColumnRank] | None = None) -> list[str]:
        """Return the column names in order. `column_ranks` are those of the whole run, once it has finished."""
        omitted_names = self.nested_names - self.filled_names
        names = [name for name in self.ranks if name not in omitted_names] if omitted_names else [*self.ranks]
        names = sorted(names, key=self.ranks.__getitem__) if column_ranks is None else sort_columns(names, column_ranks)
        return [*dict.fromkeys([*self.fixed_columns, *names])] if self.fixed_columns else names


_EMPTY_SCHEMA = OutputSchema()


def infer_group_schemas(
    rows: Column,
    offsets: Iterable[int],
    output_names: OutputNames | None,
    column_ranks: Mapping[str, ColumnRank],
    *,
    has_flags: bool = False,
) -> list[OutputSchema]:
    """Return the schema of each group of `rows`, which are objects in memory. Similar groups share one schema object.

    Group `i` is the rows from `offsets[i]` to `offsets[i + 1]`.
    """
    tape = rows.tape
    summaries = kernel.summarize_groups(tape, rows.nodes, IntArray(offsets), has_flags)
    list_columns = output_names.list_columns if output_names else frozenset()
    schemas = []
    for start, stop in pairwise(summaries.offsets):
        keys = summaries.keys.slice(start, stop).tolist()
        names, key_flags = [*map(tape.keys.get_name, keys)], summaries.flags.slice(start, stop).tolist()
        flags = dict(zip(names, key_flags, strict=True))
        if len(flags) < len(names):  # Several keys have the same name.
            for name, name_flags in zip(names, key_flags, strict=True):
                flags[name] |= name_flags
        schemas.append(
            OutputSchema(
                _get_ranks(flags, column_ranks),
                frozenset(compress(flags, map(KIND_NULL.__ne__, flags.values()))),
                list_columns.union(find_flattened_names(tape, keys)),
                flags if has_flags else {},
            )
        )
    return [schemas[code] for code in summaries.codes]


def sort_columns(names: Iterable[str], column_ranks: Mapping[str, ColumnRank]) -> list[str]:
    """Sort column names from the outermost level to the item, then added fields. Ties keep their given order."""
    ranks = _get_ranks(names, column_ranks)
    return sorted(ranks, key=ranks.__getitem__)


def _get_ranks(names: Iterable[str], column_ranks: Mapping[str, ColumnRank]) -> dict[str, int]:
    if not column_ranks:
        return dict.fromkeys(names, LAST_RANK)
    return {name: column_ranks[name].rank if name in column_ranks else LAST_RANK for name in names}
