"""The fields around a split list, grouped into levels. A level is the record, or an element or entry on the path."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import UNSET

from splitwright.core.data.column import Column
from splitwright.core.data.containers import get_member_keys
from splitwright.core.data.duplicate_keys import find_different_rows
from splitwright.core.data.flattening import prefix_keys
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import (
    Field,
    build_objects,
    get_field,
    get_names,
    load_objects,
    replace_fields,
    select_fields,
)
from splitwright.core.data.paths import ALL_ENTRIES, ENTRY_KEY, Wildcard, parse_path
from splitwright.core.engine.operator import StepContext
from splitwright.core.engine.parent_fields import ViewFieldReader
from splitwright.core.engine.path_resolver import create_resolver
from splitwright.core.engine.traversal import PathFrame, Views
from splitwright.core.kernel import IntArray
from splitwright.core.kernel.constants import KIND_OBJECT
from splitwright.core.steps.rows.spec import Rows

Selection = frozenset[str]
"""The selected paths below an object, each with its keys joined by dots. The empty path selects the whole object."""

_EVERYTHING: Selection = frozenset([""])


class ParentLevel(NamedTuple):
    depth: int
    """The number of path segments that lead to the level."""
    entry_frame: PathFrame | None
    """The keyed object of which the level is an entry."""
    frames: list[PathFrame]
    """The objects from this level to the next array or keyed object."""

    @property
    def rank(self) -> int:
        """An entry precedes the elements of the array that it has as its value."""
        return 2 * self.depth if self.entry_frame else 2 * self.depth + 1


def iter_parent_levels(frames: Sequence[PathFrame], unnested: frozenset[int]) -> Iterator[ParentLevel]:
    """`unnested` has the indices of the path segments whose value is an array."""
    level = ParentLevel(0, None, [])
    for frame in frames:
        level.frames.append(frame)
        if isinstance(frame.key, Wildcard):
            yield level
            level = ParentLevel(frame.next_depth, frame, [])
        if frame.next_depth - 1 in unnested:
            yield level
            level = ParentLevel(frame.next_depth, None, [])
    if frames:
        yield level


class ParentFieldSelector:
    """Selects the fields of each level that `parent_fields` copies onto the rows."""

    def __init__(self, step: Rows, context: StepContext) -> None:
        self._context = context
        self._split_segments = step.key_path.keys
        self._separator = step.separator
        self._selects_all = step.parent_fields is UNSET
        self._readers = [
            ViewFieldReader(create_resolver(parse_path(path_text), context, "parent_fields", path_text), step)
            for path_text in step.parent_fields or ()
        ]

    def check_paths(self, views: Views) -> None:
        """Read each parent field, which records typos and rejects duplicate keys on its path."""
        for reader in self._readers:
            reader.read(views)
            if (stats := reader.resolver.stats) and not stats.is_found:
                # A path also selects the columns whose names start with it.
                prefix = ".".join(map(str, stats.segments[stats.matched_depth :])) + "."
                if any(depth == stats.matched_depth and name.startswith(prefix) for depth, name in stats.nearby_keys):
                    stats.record_match(len(stats.segments))

    def build_fields(self, level: ParentLevel, views: Views) -> Column:
        """Return for each row of `views` an object with the parent fields of `level`.

        If the level is an entry of a keyed object, its key comes first as `_key`, unless an equal `_key` exists.
        """
        fields = self._select_from_frames(level.frames, level.depth) if level.frames else views.values.fill_missing()
        if level.entry_frame is None or level.entry_frame.entries is None:
            return fields
        keys, own_keys = get_member_keys(level.entry_frame.entries), get_field(fields, ENTRY_KEY)
        # An entry that repeats its key in a field of that name has the column only once.
        rows = own_keys.nodes.find_nonzero()
        different = rows.take(IntArray(find_different_rows(keys.take(rows), own_keys.take(rows))))
        keys = keys.keep_where(own_keys.nodes.is_equal(0)).put(different, keys.take(different))
        return build_objects([(ENTRY_KEY, keys), (None, fields)])

    def _select_from_frames(self, frames: Sequence[PathFrame], depth: int) -> Column:
        """Return the first frame's fields, with the objects on the path flattened and the split value omitted."""
        objects, locations, key, next_depth, *_ = frames[0]
        if key == ALL_ENTRIES:
            return objects.fill_missing()
        if isinstance(key, Wildcard):
            replacements: dict[str, Field] = dict.fromkeys(key.keys, (None, objects.fill_missing()))
        else:
            inner = self._select_from_frames(frames[1:], next_depth) if frames[1:] else objects.fill_missing()
            replacements = {key: (None, prefix_keys(inner, key, self._separator) if frames[1:] else inner)}
        return self._select(objects, locations, self._get_selection(depth), replacements)

    def _select(
        self, objects: Column, locations: Locations, selection: Selection, replacements: dict[str, Field]
    ) -> Column:
        if "" in selection:
            reports = self._selects_all and self._context.reports_all_duplicates
            return replace_fields(
                self._context.deduplicate(load_objects(objects), locations, reports=reports), replacements
            )
        selected = select_fields(objects, _get_name_test(selection, tuple(replacements)))
        selected = self._context.deduplicate(selected, locations, reports=False)
        for name in get_names(selected):
            if name not in replacements and "" not in (inner_selection := _narrow_selection(selection, name)):
                values = get_field(selected, name)
                inner = self._select(values.keep_where(values.match(KIND_OBJECT)), locations, inner_selection, {})
                replacements[name] = None, prefix_keys(inner, name, self._separator)
        return replace_fields(selected, replacements)

    def _get_selection(self, depth: int) -> Selection:
        if self._selects_all:
            return _EVERYTHING
        prefix = self._split_segments[:depth]
        paths = (reader.resolver.segments for reader in self._readers)
        return frozenset(".".join(map(str, path[depth:])) for path in paths if path[:depth] == prefix[: len(path)])


@lru_cache(maxsize=256)
def _get_name_test(selection: Selection, path_keys: tuple[str, ...]) -> Callable[[str], bool]:
    return lambda name: name in path_keys or bool(_narrow_selection(selection, name))


@lru_cache(maxsize=4096)
def _narrow_selection(selection: Selection, name: str) -> Selection:
    """Return the selection for the field `name`. A column whose name extends a selected path is selected whole."""
    if any(name == path or name.startswith(f"{path}.") for path in selection):
        return _EVERYTHING
    return frozenset(path.removeprefix(f"{name}.") for path in selection if path.startswith(f"{name}."))
