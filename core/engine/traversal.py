"""Following the path of a split. Each array or keyed object on the path is unnested, which gives one view per child.

A view is the record with one child in place of each unnested container. With the path `orders.lines`, the record
`{"id":1,"orders":[{"lines":[2]},{"lines":[3]}]}` has the views `{"id":1,"orders":{"lines":[2]}}` and
`{"id":1,"orders":{"lines":[3]}}`. A view is stored as the objects along the path, and is only built if a step needs it.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Children, count_children, iter_children, wrap_in_objects
from splitwright.core.data.locations import Locations
from splitwright.core.data.objects import get_field, load_objects, replace_field, replace_fields
from splitwright.core.data.paths import ALL_ENTRIES, Wildcard
from splitwright.core.data.scalars import parse_embedded_json, starts_like_json
from splitwright.core.engine.operator import Fault, Faults, StepContext
from splitwright.core.engine.path_resolver import PathResolver
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_BOOLEAN, KIND_NUMBER, KIND_OBJECT, KIND_STRING


class PathFrame(NamedTuple):
    """One object on the path of each view, and the key by which the path continues."""

    objects: Column
    locations: Locations
    key: str | Wildcard
    next_depth: int
    """The number of path segments up to and including this key."""
    entries: Column | None = None
    """If `key` is `*` or a key list: each view's member of the object, or missing if there was none."""
    had_array: IntArray | None = None
    """The mask of the views in which the key's value was an array that the path continues through."""

    def take(self, rows: IntArray, tape: Tape) -> "PathFrame":
        entries = None if self.entries is None else self.entries.take(rows).copy_to(tape)
        had_array = None if self.had_array is None else self.had_array.take(rows)
        objects = self.objects.take(rows).copy_to(tape)
        return PathFrame(objects, self.locations.take(rows), self.key, self.next_depth, entries, had_array)

    def build_objects(
        self, values: Column, rows: IntArray, context: StepContext, *, reports_duplicates: bool
    ) -> Column:
        """Return the objects at `rows` with `values` under the key. An unnested keyed object keeps only one entry."""
        if self.entries is not None and self.key == ALL_ENTRIES:
            entries = self.entries.take(rows)
            return self.objects.take(rows).replace_where(entries.nodes, wrap_in_objects(values, entries))
        objects = context.deduplicate(load_objects(self.objects), self.locations, reports=reports_duplicates).take(rows)
        if isinstance(self.key, str):
            return replace_field(objects, self.key, values)
        assert self.entries is not None
        entry = wrap_in_objects(values, self.entries.take(rows))
        return replace_fields(objects, {name: (name, get_field(entry, name)) for name in self.key.keys})


class Unnesting(NamedTuple):
    """Each view's position in one array that was unnested."""

    frame_count: int
    """The number of frames that lead to the array."""
    group_ids: IntArray
    indices: IntArray
    counts: IntArray
    """The length of the array, or 0 if this view did not come from one."""

    def take(self, rows: IntArray) -> "Unnesting":
        return Unnesting(self.frame_count, self.group_ids.take(rows), self.indices.take(rows), self.counts.take(rows))


class Views(msgspec.Struct):
    """A view is a record in which each array on the path is narrowed to one element.

    With the path `a.b`, the record `{"a":[{"b":1},{"b":2}]}` has the views `{"a":{"b":1}}` and `{"a":{"b":2}}`.
    """

    values: Column
    """The value that the path has reached in each view."""
    locations: Locations
    records: Column
    elements: Column
    """The innermost element or entry that was unnested, or else the record. A reject shows this."""
    frames: tuple[PathFrame, ...] = ()
    unnestings: tuple[Unnesting, ...] = ()

    def __len__(self) -> int:
        return len(self.values.nodes)

    @property
    def depth(self) -> int:
        return self.frames[-1].next_depth if self.frames else 0

    def take(self, rows: IntArray, tape: Tape | None = None) -> "Views":
        """Select rows, and move them to `tape` if it is given."""
        tape = tape or self.values.tape
        return Views(
            self.values.take(rows).copy_to(tape),
            self.locations.take(rows),
            self.records.take(rows).copy_to(tape),
            self.elements.take(rows).copy_to(tape),
            tuple(frame.take(rows, tape) for frame in self.frames),
            tuple(unnesting.take(rows) for unnesting in self.unnestings),
        )

    def build_records(
        self,
        values: Column,
        context: StepContext,
        *,
        start: int = 0,
        rows: IntArray | None = None,
        reports_duplicates: bool = False,
    ) -> Column:
        """Build the views at `rows` from the frame at index `start` inwards, with `values` at the end of the path."""
        rows = kernel.make_range(0, len(self)) if rows is None else rows
        for frame in reversed(self.frames[start:]):
            values = frame.build_objects(values, rows, context, reports_duplicates=reports_duplicates)
        return values

    def reject(self, faults: Faults, context: StepContext) -> "Views":
        """Reject the views that have a fault, and return the others."""
        if not faults:
            return self
        context.reject(faults, self.elements, self.locations)
        return self.take(exclude_rows(len(self), faults))


def check_parent_columns(
    frames: Sequence[PathFrame], context: StepContext, prefix: str, separator: str, *, is_flattened: bool = False
) -> None:
    """Call `check_selected_columns` for each of the nested `frames`, with the keys above it appended to `prefix`."""
    for frame in frames:
        context.check_selected_columns(frame.objects, frame.locations, prefix, separator, is_flattened=is_flattened)
        prefix += f"{frame.key}{separator}"


class PathTraversal:
    def __init__(
        self, resolver: PathResolver, *, parses_strings: bool, allocate_ids: Callable[[int], IntArray] | None
    ) -> None:
        """With `allocate_ids`, which returns that many unique integers, the views record their `unnestings`."""
        self._resolver = resolver
        self._context = resolver.context
        self._parses_strings = parses_strings
        self._allocate_ids = allocate_ids

    def iter_views(self, batch: RecordBatch) -> Iterator[Views]:
        """Yield the views at the end of the path, in input order."""
        if not self._resolver.segments:
            return iter([self._create_root_views(batch)])
        if self._parses_strings:
            batch = RecordBatch(parse_embedded_json(batch.values), batch.locations)
        return (
            views for records in batch.iter_unnested() for views in self._traverse(self._create_root_views(records))
        )

    def _create_root_views(self, records: RecordBatch) -> Views:
        values, locations = records.values, records.locations
        # The elements of an input that is one array are its records, so that array encloses no item.
        if self._context.hashes_records and not (locations.is_whole_input and values.has(KIND_ARRAY)):
            locations = locations.add_record_hashes(values)
        return Views(values, locations, values, values)

    def describe_path(self) -> str:
        return self._resolver.describe(len(self._resolver.segments))

    def _traverse(self, views: Views) -> Iterator[Views]:
        if (depth := views.depth) == len(self._resolver.segments) or not views:
            yield views
            return
        if self._parses_strings:
            views = replace(views, values=parse_embedded_json(views.values))
            if not views.frames:
                views.records = views.values
        counts = None
        if views.values.has(KIND_ARRAY):
            is_array = views.values.match(KIND_ARRAY)
            counts = is_array.select(count_children(views.values), 0)
            views = _mark_arrays(views, is_array)
        segment = self._resolver.segments[depth]
        if counts is not None and counts.any():
            next_views = self._unnest_arrays(views, counts)
        elif isinstance(segment, Wildcard):
            next_views = self._unnest_entries(self._reject_dead_ends(views), segment)
        else:
            next_views = self._enter_key(self._reject_dead_ends(views))
        for inner in next_views:
            yield from self._traverse(inner)

    def _reject_dead_ends(self, views: Views) -> Views:
        scalar_kinds = KIND_STRING | KIND_NUMBER | KIND_BOOLEAN
        if not views.values.has(scalar_kinds):
            return views
        rows = views.values.find_rows(scalar_kinds)
        codes, distinct = views.values.take(rows).factorize()
        hints = describe_embedded_json(distinct, parses_strings=self._parses_strings)
        create_fault = cache(lambda kind, hint: Fault(self._resolver.describe_dead_end(kind, views.depth) + hint))
        distinct_faults = [*map(create_fault, distinct.get_kinds(), hints)]
        faults = {row: distinct_faults[code] for row, code in zip(rows, codes, strict=True)}
        self._context.metrics.input_count += len(faults)
        return views.reject(faults, self._context)

    def _enter_key(self, views: Views) -> Iterator[Views]:
        matches = self._resolver.match_keys(views.values, views.locations, views.depth)
        if len(matches) == 1:
            yield _append_frame(views, *matches[0])
            return
        # Rows match different keys, so each run of rows that agree continues separately.
        choices = kernel.fill_array(0, len(views))
        for index, match in enumerate(matches):
            choices = match.values.nodes.select(index, choices)
        starts = [*choices.mark_run_starts().find_nonzero(), len(views)]
        for start, stop in pairwise(starts):
            name, next_depth, values = matches[choices[start]]
            yield _append_frame(views.take(kernel.make_range(start, stop)), name, next_depth, values.slice(start, stop))

    def _unnest_arrays(self, views: Views, counts: IntArray) -> Iterator[Views]:
        """An empty array, like any other value, stays as one view."""
        group_ids = self._allocate_ids(len(views)) if self._allocate_ids and views.frames else None
        for children in iter_children(views.values, KIND_ARRAY, counts.is_equal(0)):
            inner = _enter_children(views, children, children.values)
            if group_ids is not None:
                rows = children.get_source_rows()
                unnesting = Unnesting(
                    len(views.frames), group_ids.take(rows), children.get_indices(), counts.take(rows)
                )
                inner.unnestings += (unnesting,)
            yield inner

    def _unnest_entries(self, views: Views, segment: Wildcard) -> Iterator[Views]:
        """A value without entries stays as one view, in which the path is missing."""
        objects = self._resolver.select_entries(views.values, views.locations, views.depth)
        for children in iter_children(objects, KIND_OBJECT, kernel.fill_array(1, len(views))):
            entries, rows = children.values.keep_where(children.match_children()), children.get_source_rows()
            inner = _enter_children(views, children, entries)
            parents = views.values.take(rows).copy_to(entries.tape)
            inner.frames += (PathFrame(parents, views.locations.take(rows), segment, views.depth + 1, entries),)
            yield inner


def _mark_arrays(views: Views, is_array: IntArray) -> Views:
    if not views.frames:
        return views
    frame = views.frames[-1]
    had_array = is_array if frame.had_array is None else frame.had_array | is_array
    return replace(views, frames=(*views.frames[:-1], frame._replace(had_array=had_array)))


def _enter_children(views: Views, children: Children, values: Column) -> Views:
    inner = replace(views, values=views.values.fill_missing()).take(children.get_source_rows(), values.tape)
    inner.values, inner.locations = values, views.locations.enter_children(children)
    inner.elements = inner.elements.replace_where(children.match_children(), values)
    return inner


def _append_frame(views: Views, name: str, next_depth: int, values: Column) -> Views:
    frames = (*views.frames, PathFrame(views.values, views.locations, name, next_depth))
    locations = views.locations.enter_field(name, views.values)
    return Views(values, locations, views.records, views.elements, frames, views.unnestings)


def exclude_rows(row_count: int, excluded: Collection[int]) -> IntArray:
    """Return the rows below `row_count` that have no fault."""
    return kernel.fill_array(1, row_count).put(IntArray(excluded), kernel.fill_array(0, len(excluded))).find_nonzero()


def describe_embedded_json(values: Column, *, parses_strings: bool) -> list[str]:
    """Return for each row a sentence to add to its reject's message if it is a string that appears to contain JSON."""
    hints = [""] * len(values)
    *_, bracketed_count = kernel.summarize_values(values.tape, values.nodes)
    rows = IntArray(map(starts_like_json, values.get_strings() if bracketed_count else ())).find_nonzero()
    for row, is_invalid in zip(rows, parse_embedded_json(values.take(rows)).match(KIND_STRING), strict=True):
        if is_invalid and parses_strings:
            hints[row] = " The JSON in it is invalid."
        elif not is_invalid and not parses_strings:
            hints[row] = " To parse the JSON in it, set parse_json_text to true."
    return hints
