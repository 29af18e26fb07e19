"""Infers the columns of a related table that has no rows, so that its schema matches that of a run with rows."""

from collections.abc import Callable, Mapping

from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.steps.base import TableLink
from splitwright.core.steps.tables.spec import COPIED_DOWN, POSITION


def infer_empty_table_columns(
    link: TableLink | None,
    column_ranks: Mapping[str, ColumnRank],
    get_column_types: Callable[[str], Mapping[str, str]] = lambda _: {},
) -> dict[str, str]:
    """Return the position column, the copied-down columns and the mapped columns, each with its type.

    For example, `{"_position": "integer", "orders_id": "text"}`. `get_column_types` returns a parent table's types.
    """
    if link is None:
        return {}
    copied_types = {
        name: get_column_types(table).get(column, "text")
        for name, (table, column) in link.copies.items()
        if name in column_ranks and column_ranks[name].origin == COPIED_DOWN
    }
    return {POSITION: "integer"} | copied_types | dict.fromkeys(link.mapped_columns, "text")
