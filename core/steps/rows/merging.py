"""Merging the fields of several levels into rows, and resolving names that occur twice."""

from collections.abc import Sequence
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import count_children
from splitwright.core.data.objects import build_objects, summarize_keys
from splitwright.core.engine.metrics import ColumnRank, StepMetrics
from splitwright.core.engine.report import NameClash
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import MAY_REPEAT_KEYS
from splitwright.core.steps.rows.spec import Rows

ITEM_RANK = 1 << 16
ADDED_RANK = ColumnRank(ITEM_RANK + 1, "added")


class Level(NamedTuple):
    fields: Column
    """For each row, an object with the columns that this level gives, or the value of its only column, `name`."""
    rank: ColumnRank
    name: str | None = None

    def take(self, rows: IntArray, tape: Tape) -> "Level":
        return Level(self.fields.take(rows).copy_to(tape), self.rank, self.name)

    def get_objects(self) -> Column:
        return self.fields if self.name is None else build_objects([(self.name, self.fields)])

    def count_columns(self) -> IntArray:
        return count_children(self.fields) if self.name is None else kernel.fill_array(1, len(self.fields))

    def list_first_rows(self) -> list[tuple[int, str]]:
        """Return the first row that has each column, with the column's name."""
        if self.name is None:
            return [(key.first_row, key.name) for key in summarize_keys(self.fields)]
        rows = self.fields.nodes.find_nonzero()
        return [(rows[0], self.name)] if rows else []


class MergedRows(NamedTuple):
    rows: Column
    clashes: dict[int, str]
    """The rows that must be rejected, each with a name that it has twice."""


def get_output_rank(rank: ColumnRank, step: Rows) -> ColumnRank:
    """Return the sort rank in the output of the columns of the level that has `rank`."""
    return rank._replace(rank=-1) if step.item_columns_first and rank.rank == ITEM_RANK else rank


def merge_levels(levels: Sequence[Level], step: Rows, value_column: str, metrics: StepMetrics) -> MergedRows:
    """Levels are ordered from the outermost. If a prefix is null, an inner level's field replaces an outer one's."""
    ordered = sorted(levels, key=lambda level: get_output_rank(level.rank, step))
    merged = build_objects([(level.name, level.fields) for level in ordered])
    if not merged.has(MAY_REPEAT_KEYS):
        return MergedRows(merged, {})
    rows, _, clash_rows = _keep_last_fields(merged)
    if not clash_rows:
        return MergedRows(rows, {})
    affected = clash_rows.take(clash_rows.mark_run_starts().find_nonzero())
    if step.item_columns_first:
        # The item's fields are repeated after the parents', so that they keep both their positions and their values.
        repeated = build_objects([(level.name, level.fields.take(affected)) for level in (*ordered, *levels)])
        rows = rows.put(
            affected, Column(repeated.tape, kernel.deduplicate_keys(repeated.tape, repeated.nodes, False)[0])
        )
    inner_wins = step.parent_prefix is None or step.item_prefix is None
    clashes: dict[int, str] = {}
    overwrites = []
    outer = merged.take(affected).fill_missing()
    for level in levels:
        fields, keys, positions = _keep_last_fields(level.take(affected, level.fields.tape).get_objects())
        _add_clashes(clashes, fields, keys, affected.take(positions))
        outer, keys, positions = _keep_last_fields(build_objects([(None, outer), (None, fields)]))
        if inner_wins and level.rank != ADDED_RANK:
            overwrites.append((level.rank.rank, outer.tape, keys, affected.take(positions)))
        else:
            _add_clashes(clashes, outer, keys, affected.take(positions))
    is_kept = kernel.fill_array(1, len(rows)).put(IntArray(clashes), kernel.fill_array(0, len(clashes)))
    for rank, tape, keys, overwritten_rows in overwrites:
        for key, _ in keys.take(is_kept.take(overwritten_rows).find_nonzero()).group_indices(len(tape.keys)):
            name = tape.keys.get_name(key)
            # The value column has no prefix, so only the parent's prefix can separate it from a parent field.
            item_prefix_helps = rank == ITEM_RANK and name != value_column and step.item_prefix is None
            metrics.clashes[NameClash(name, "item_prefix" if item_prefix_helps else "parent_prefix", skips=False)] = (
                None
            )
    return MergedRows(rows, clashes)


def _keep_last_fields(objects: Column) -> tuple[Column, IntArray, IntArray]:
    """Return the objects with the last field of each name, and the key and the row of each field that was dropped."""
    nodes, dropped, rows = kernel.deduplicate_keys(objects.tape, objects.nodes, True)
    return Column(objects.tape, nodes), kernel.get_keys(objects.tape, dropped), rows


def _add_clashes(clashes: dict[int, str], objects: Column, keys: IntArray, rows: IntArray) -> None:
    for key, row in zip(keys, rows, strict=True):
        clashes.setdefault(row, objects.tape.keys.get_name(key))
