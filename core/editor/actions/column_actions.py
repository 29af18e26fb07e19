"""Menu actions that keep, remove, move or convert columns. The table's header and the Columns tab share them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from typing import NamedTuple, get_args

from msgspec import structs

from splitwright.core.config import Config
from splitwright.core.data.column import Column
from splitwright.core.data.objects import VALUE_KEY
from splitwright.core.editor.dates import suggest_time_conversions
from splitwright.core.editor.mapping.column_selection import ColumnSelection, RowPath
from splitwright.core.editor.preview import iter_outputs, iter_table_cells
from splitwright.core.kernel.constants import KIND_MISSING
from splitwright.core.naming import format_count
from splitwright.core.steps import Map, MapField
from splitwright.core.steps.map.casts import cast_values
from splitwright.core.steps.map.value_types import TIME_TYPES, ValueType

MOVE_GROUP, TYPE_GROUP, DATE_GROUP = "Move", "Change type", "Convert to date"
_MAX_CAST_ROWS = 300
_MAX_CAST_COLUMNS = 50
_CONVERSION_RESET = dict.fromkeys(("type", "unit", "format"))
"""The entry options that a conversion may set, with their defaults."""


class SelectionAction(NamedTuple):
    label: str
    apply: Callable[[], ColumnSelection]
    group: str = ""
    """The submenu's title, or empty for a top-level action."""
    is_checked: bool = False
    """Whether the action describes the current config."""


def get_inclusion_actions(selection: ColumnSelection, paths: Sequence[RowPath]) -> Iterator[SelectionAction]:
    """Yield the actions that keep or remove the rows at `paths`, unless a later step reads a column that they drop."""
    subject = "this column" if len(paths) == 1 else f"these {format_count(len(paths), 'column')}"
    indices, read_later = {path[0] for path in paths}, selection.target.get_names_read_later()
    included = {index: row.entry.name for index, row in enumerate(selection.rows) if row.is_included}
    others = [name for index, name in included.items() if index not in indices]
    is_top_level = all(len(path) == 1 for path in paths)
    if is_top_level and (others or not included.keys() >= indices) and not any(name in read_later for name in others):
        yield SelectionAction(f"Keep only {subject}", partial(selection.keep_only, indices))
    names = [included[index] for index in indices if index in included]
    if names and (not is_top_level or (others and not any(name in read_later for name in names))):
        yield SelectionAction(f"Remove {subject}", partial(selection.set_included, paths, False))


def find_move_targets(selection: ColumnSelection, paths: Sequence[RowPath]) -> tuple[int | None, int | None]:
    """Return the `target_index` that moves `paths` one column earlier, and one column later. None if there is none."""
    if not paths or any(path[:-1] != paths[0][:-1] for path in paths):
        return None, None
    siblings, indices = selection.get_siblings(paths[0]), {path[-1] for path in paths}
    if not all(siblings[index].is_included for index in indices):
        return None, None
    first, last = min(indices), max(indices)
    others = [index for index, row in enumerate(siblings) if row.is_included and index not in indices]
    earlier = max((index for index in others if index < first), default=None)
    return earlier, min((index + 1 for index in others if index > last), default=None)


def get_move_actions(selection: ColumnSelection, paths: Sequence[RowPath]) -> Iterator[SelectionAction]:
    earlier, later = find_move_targets(selection, paths)
    targets = {} if earlier is None else {"To the start": 0, "One earlier": earlier}
    targets |= {} if later is None else {"One later": later, "To the end": len(selection.get_siblings(paths[0]))}
    for label, target_index in targets.items():
        yield SelectionAction(label, partial(selection.move, paths, target_index), MOVE_GROUP)


def get_type_actions(
    selection: ColumnSelection, paths: Sequence[RowPath], records: Sequence[bytes]
) -> Iterator[SelectionAction]:
    """Yield each conversion that suits the first values, since a failed one rejects its row.

    `records` are the first input records of the target's step.
    """
    entries = [selection.get_entry(path) for path in paths]
    conversions: list[tuple[str, dict[str, object]]] = (
        [("Unchanged", {})] if any(entry.type for entry in entries) else []
    )
    for label, options in (*conversions, *_iter_conversions(_read_source_values(selection, entries, records))):
        group = DATE_GROUP if options.get("type") in TIME_TYPES else TYPE_GROUP
        change = partial(structs.replace, **_CONVERSION_RESET | options)
        is_checked = all(change(entry) == entry for entry in entries)
        yield SelectionAction(label, partial(selection.update_entries, paths, change), group, is_checked)


def _iter_conversions(values: Column) -> Iterator[tuple[str, dict[str, object]]]:
    """Yield the label and the entry options of each conversion that accepts all `values`."""
    for value_type in get_args(ValueType):
        if value_type not in TIME_TYPES and not cast_values(values, value_type).has(KIND_MISSING):
            yield value_type.capitalize(), {"type": value_type}
    for conversion in suggest_time_conversions(values):
        yield f"{conversion.label}: {conversion.format_example(values)}", conversion._asdict()


def _read_source_values(selection: ColumnSelection, entries: Sequence[MapField], records: Sequence[bytes]) -> Column:
    """Return the distinct values of `entries` in the first rows, before any conversion or check."""
    target, texts = selection.target, dict[bytes, None]()
    fields = tuple(
        structs.replace(entry, to=f"{VALUE_KEY}_{index}", required=False, pattern=None, **_CONVERSION_RESET)
        for index, entry in enumerate(entries[:_MAX_CAST_COLUMNS])
    )
    splitting_steps = target.input_config.steps[target.step_index :]
    if target.table is None:
        config = Config((*splitting_steps, Map(fields=fields)))
    else:
        config = Config((structs.replace(splitting_steps[0], fields={target.table: fields}),))
    with closing(iter_outputs(config, b"\n".join(records), target.table, 0)) as outputs:
        complete_outputs = [
            output.data for output in islice(outputs, _MAX_CAST_ROWS) if output.size <= len(output.data)
        ]
    for _, cells in islice(iter_table_cells(complete_outputs), _MAX_CAST_ROWS):
        texts.update((text, None) for name, text in cells.items() if name not in target.key_columns)
    return Column.from_json([*texts])
