"""The texts of one row of the Columns tab."""

from functools import lru_cache

from splitwright.core.data.objects import VALUE_KEY
from splitwright.core.editor.columns import parse_value
from splitwright.core.editor.mapping.column_selection import ColumnSelection, RowPath
from splitwright.core.editor.profiles import ColumnSummary, TableSummary
from splitwright.gui.drawer.map_entry import describe_origin
from splitwright.gui.model.view_state import ViewState
from splitwright.gui.preview.column_list import ListedColumn
from splitwright.gui.preview.output_table import make_cell
from splitwright.gui.widgets.grid import Cell

_TYPE_LABELS = {"array": "List", "string": "Text"}
_EXAMPLE_SEARCH_ROWS = 20


def describe_column(
    selection: ColumnSelection, path: RowPath, table: TableSummary | None, view_state: ViewState
) -> ListedColumn:
    """The statistics are those of the entry's source. An entry that reads no known field has only an example."""
    entry, target = selection.get_entry(path), selection.target
    summary = None
    if table and entry.column is not None:
        summary = table.summaries.get(VALUE_KEY if target.reads_scalars else entry.column)
    source = describe_origin(entry)
    type_text = (entry.type or ("" if entry.fields is None else "object")).capitalize()
    column = _make_column(entry.name, type_text, source, table, summary)
    snapshot = None if summary or path[1:] or target.is_new else view_state.get_snapshot(target.step_index)
    if snapshot and (target.table is None or target.table in snapshot.named):
        rows = (snapshot if target.table is None else snapshot.get_named_snapshot(target.table)).rows
        values = (row.cells.get(entry.name) for row in rows[:_EXAMPLE_SEARCH_ROWS])
        text, color = make_cell(next(filter(None, values), None))
        column = column._replace(texts=(*column.texts[:5], text), example_color=color)
    is_included = selection.rows[path[0]].is_included
    return column._replace(is_included=is_included, has_declared_type=bool(entry.type), depth=len(path) - 1)


def _make_column(
    name: str, type_text: str, source: str, table: TableSummary | None, summary: ColumnSummary | None
) -> ListedColumn:
    if table is None or summary is None:
        return ListedColumn((name, type_text, source, "", "", ""))
    types = [json_type for json_type in summary.json_types if json_type != "null"] or ["null"]
    type_text = type_text or ("Mixed" if types[1:] else _TYPE_LABELS.get(types[0], types[0].capitalize()))
    fraction = min(summary.filled_count / table.row_count, 1)
    percent = round(fraction * 100) if fraction in (0, 1) else min(max(round(fraction * 100), 1), 99)
    distinct_text = f"{summary.distinct_count:,}{'+' if summary.has_more_distinct else ''}"
    example, color = _format_example(summary.example)
    texts = (name, type_text, source, f"{percent}%", distinct_text, example)
    return ListedColumn(texts, filled_fraction=fraction, example_color=color)


@lru_cache(maxsize=256)
def _format_example(text: bytes) -> Cell:
    """`text` is JSON that may be truncated."""
    if not text or parse_value(text):
        return make_cell(text or None)
    return Cell(text.decode(errors="ignore").removeprefix('"') + "…", "text" if text.startswith(b'"') else "muted")
