"""Which lists of a `tables` step become child tables, and which columns are copied down to those."""

from collections.abc import Callable, Collection, Iterator, Set

from msgspec import UNSET

from splitwright.core.data.column import Column
from splitwright.core.data.containers import count_children, wrap_in_arrays
from splitwright.core.data.objects import get_field, get_names, load_objects, replace_field
from splitwright.core.data.paths import parse_path
from splitwright.core.engine.metrics import ColumnRank, PathMatchStats, StepMetrics
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_MISSING, KIND_NULL, KIND_OBJECT
from splitwright.core.steps.tables.spec import COPIED_DOWN, KeyTuple, Tables

_COPIED_DOWN_RANK = ColumnRank(3, COPIED_DOWN)
"""After `_row`, `_parent` and `_position`."""


class ListSelector:
    def __init__(self, step: Tables, metrics: StepMetrics) -> None:
        self.selects_all = step.lists is UNSET
        self._separator = step.separator
        self._item_keys = (*step.key_path.names, *parse_path(step.item_path or "").names)
        self._named = step.resolve_lists()
        self._outer_by_keys = {keys: named.outer for keys, named in self._named.items()}
        self._keys_by_column = {
            (named.outer, ".".join(keys[len(named.outer) :])): keys[len(named.outer) :]
            for keys, named in self._named.items()
        }
        self._stats = {keys: metrics.track_path("lists", named.path_text, keys) for keys, named in self._named.items()}

    def set_repeated_paths(self, paths: Set[KeyTuple]) -> None:
        """Without `lists`, select these paths from the record, so that a lone value at one is a list of one."""
        depth = len(self._item_keys)
        lists = {path[depth:] for path in paths if path[:depth] == self._item_keys and path[depth:]}
        self._outer_by_keys = {
            keys: max((keys[:length] for length in range(len(keys)) if keys[:length] in lists), key=len, default=())
            for keys in sorted(lists)
        }

    def get_list_keys(self, outer: KeyTuple, keys: KeyTuple) -> KeyTuple | None:
        """Return the keys that identify the list at `keys` in the elements at `outer`, or None if it stays in its cell.

        A dotted column name from an earlier `rows` step stands for the keys that it is made of.
        """
        if self.selects_all or outer + keys in self._named:
            return keys
        split_keys = self._keys_by_column.get((outer, ".".join(keys)), ())
        return split_keys if len(split_keys) > len(keys) else None

    def get_table_name(self, parent_table: str, outer: KeyTuple, keys: KeyTuple) -> str:
        named = self._named.get(outer + keys)
        return named.table if named else self._separator.join([parent_table, *keys])

    def wrap_single_values(self, objects: Column, outer: KeyTuple, deduplicate: Callable[[Column], Column]) -> Column:
        """Make the value at each selected list's path an array: null becomes `[]`, and any other value `[value]`."""
        for keys, list_outer in self._outer_by_keys.items():
            if list_outer == outer:
                objects = _wrap_at_path(objects, keys[len(outer) :], deduplicate)
        return objects

    def record_matches(self, outer: KeyTuple, list_keys: Collection[KeyTuple], columns: Column) -> None:
        """Update the typo statistics from the lists and the other columns of the elements at `outer`."""
        for keys, stats in self._stats.items():
            if stats.is_found or self._named[keys].outer != outer:
                continue
            inner = keys[len(outer) :]
            if inner in list_keys or self._ends_early(inner, columns):
                stats.record_match(len(keys))
            elif columns.has(KIND_OBJECT):
                _record_miss(
                    stats, inner, [*get_names(columns), *map(self._separator.join, list_keys)], self._separator
                )

    def iter_unselected_lists(self, outer: KeyTuple, columns: Column) -> Iterator[tuple[str, KeyTuple]]:
        """Yield each selected path's text with each prefix of it at which `columns` has a non-empty array."""
        for keys, named in self._named.items():
            for length in range(len(outer) + 1, len(keys)) if named.outer == outer else ():
                values = get_field(columns, self._separator.join(keys[len(outer) : length]))
                if count_children(values.keep_where(values.match(KIND_ARRAY))).any():
                    yield named.path_text, keys[:length]

    def _ends_early(self, keys: KeyTuple, columns: Column) -> bool:
        """Null or a scalar on the path is no evidence of a typo. An array on the path should have been selected too."""
        prefixes = (get_field(columns, self._separator.join(keys[:length])) for length in range(1, len(keys)))
        return any(
            values.nodes.any() and not count_children(values.keep_where(values.match(KIND_ARRAY))).any()
            for values in prefixes
        )


def _wrap_at_path(objects: Column, keys: KeyTuple, deduplicate: Callable[[Column], Column]) -> Column:
    """Each split of `keys` into dotted names is tried, since an earlier `rows` step may have joined them."""
    for length in range(1, len(keys) + 1):
        values = get_field(objects, name := ".".join(keys[:length]))
        if length < len(keys) and values.has(KIND_OBJECT):
            objects = replace_field(
                objects, name, _wrap_at_path(deduplicate(load_objects(values)), keys[length:], deduplicate)
            )
        elif length == len(keys) and values.has(single_kinds := KIND_ANY & ~(KIND_ARRAY | KIND_MISSING)):
            arrays = wrap_in_arrays(values.keep_where(values.match(KIND_ANY & ~KIND_NULL)))
            objects = replace_field(objects, name, values.replace_where(values.match(single_kinds), arrays))
    return objects


class CopyDownSelector:
    def __init__(self, step: Tables, metrics: StepMetrics) -> None:
        self._separator = step.separator
        self._metrics = metrics
        path_texts = {parse_path(path_text).names: path_text for path_text in step.copy_down or ()}
        self._path_texts = path_texts
        self._stats = {keys: metrics.track_path("copy_down", path_text, keys) for keys, path_text in path_texts.items()}

    def iter_fields(self, table: str, columns: Column) -> Iterator[tuple[str, Column]]:
        """Yield the name and the values of each column that `table` passes to the tables below it."""
        for keys, stats in self._stats.items():
            name = self._separator.join(keys)
            if (values := get_field(columns, name).coalesce(get_field(columns, ".".join(keys)))).nodes.any():
                stats.record_match(len(keys))
                self._metrics.column_ranks.setdefault(table + self._separator + name, _COPIED_DOWN_RANK)
                yield table + self._separator + name, values
            elif not stats.is_found:
                _record_miss(stats, keys, get_names(columns), self._separator)

    def iter_uncopied(self, table: str, objects: Column, columns: Column) -> Iterator[tuple[str, str, IntArray]]:
        """Yield the text, column name and row mask of each path whose value was flattened or became a child table."""
        for keys, path_text in self._path_texts.items():
            values, name = objects, self._separator.join(keys)
            for key in keys:
                values = get_field(values, key)
            if values.has(KIND_OBJECT | KIND_ARRAY):
                mask = values.match(KIND_OBJECT | KIND_ARRAY) & get_field(columns, name).nodes.is_equal(0)
                if mask.any():
                    yield path_text, table + self._separator + name, mask


def _record_miss(stats: PathMatchStats, keys: KeyTuple, names: Collection[str], separator: str) -> None:
    """Record how far the path's last `keys` match the flattened column `names`, and which names are there instead."""
    for depth in reversed(range(len(keys))):
        prefix = "".join(key + separator for key in keys[:depth])
        if (suffixes := [name.removeprefix(prefix) for name in names if name.startswith(prefix)]) or not depth:
            stats.record_miss(
                len(stats.segments) - len(keys) + depth, (name for name in suffixes if name != keys[depth])
            )
            return
