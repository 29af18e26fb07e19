"""Splitting the value at the end of a path into items. Shared by `payloads`, `messages`, `rows` and `tables`."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import dropwhile
from typing import Protocol

import msgspec
from msgspec.structs import replace

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.containers import (
    Children,
    count_children,
    get_elements,
    get_member_keys,
    group_elements,
    iter_children,
    iter_slices,
    number_runs,
    wrap_in_arrays,
)
from splitwright.core.data.locations import Locations, Trace
from splitwright.core.data.objects import load_objects, replace_fields
from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.data.scalars import describe_kind, parse_embedded_json, starts_like_json
from splitwright.core.engine.operator import Fault, Faults, StepContext
from splitwright.core.engine.path_resolver import create_resolver
from splitwright.core.engine.string_splitting import StringSplitter
from splitwright.core.engine.traversal import PathTraversal, Views, describe_embedded_json, exclude_rows
from splitwright.core.engine.value_reader import ValueReader
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import (
    KIND_ANY,
    KIND_ARRAY,
    KIND_MISSING,
    KIND_NULL,
    KIND_OBJECT,
    KIND_STRING,
)

_KIND_BY_MODE = {"array": KIND_ARRAY, "object": KIND_OBJECT, "string": KIND_STRING}
_DESCRIPTION_BY_MODE = {"array": "a list", "object": "a keyed object", "string": "text"}
_KIND_ABSENT = KIND_MISSING | KIND_NULL


class SplitOptions(Protocol):
    @property
    def key_path(self) -> KeyPath: ...
    @property
    def mode(self) -> str: ...
    @property
    def delimiter(self) -> str: ...
    @property
    def trim(self) -> bool: ...
    @property
    def fixed_length(self) -> int: ...
    @property
    def item_path(self) -> str | None: ...
    @property
    def key_field(self) -> str: ...
    @property
    def index_field(self) -> str | None: ...
    @property
    def single_as_list(self) -> bool: ...
    @property
    def parse_json_text(self) -> bool: ...
    @property
    def zip_with(self) -> tuple[str, ...] | None: ...


class Items(msgspec.Struct):
    """Items of consecutive views. Work that depends only on the view is done on `views` and repeated by `view_rows`."""

    views: Views
    view_rows: IntArray
    """For each item, its row in `views`."""
    values: Column
    """Missing for the placeholder item of an empty view that is kept."""
    elements: Column
    """The children of the split value, from which `item_path` took `values`."""
    locations: Locations
    indices: IntArray
    """Each item's index in the value that was split."""
    item_counts: IntArray
    """For each row of `views`, the number of items in the value that was split."""
    group_ids: IntArray
    """For each row of `views`, an integer that identifies the value that was split."""
    is_last: bool
    """No later batch has more items of the last view."""

    def __len__(self) -> int:
        return len(self.values.nodes)

    def take(self, rows: IntArray) -> "Items":
        return replace(
            self,
            view_rows=self.view_rows.take(rows),
            values=self.values.take(rows),
            elements=self.elements.take(rows),
            locations=self.locations.take(rows),
            indices=self.indices.take(rows),
        )

    def get_labels(self, options: SplitOptions) -> dict[str, Column]:
        """Return the key field and the index field. A placeholder item has neither."""
        labels = {}
        if options.mode == "object":
            labels[options.key_field] = get_member_keys(self.elements)
        if options.index_field:
            labels[options.index_field] = Column.from_integers(
                self.values.nodes.select(self.indices, -1), self.values.tape
            )
        return labels

    def get_reject_data(self) -> Column:
        return self.values.coalesce(self.views.elements.take(self.view_rows))

    def reject(self, faults: Faults, context: StepContext, new_values: Column) -> "Items":
        """Reject the items that have a fault, and return the others with their `new_values`."""
        items = replace(self, values=new_values)
        if not faults:
            return items
        context.reject(faults, self.get_reject_data(), self.locations)
        return items.take(exclude_rows(len(self), faults))

    def iter_slices(self, node_counts: IntArray) -> Iterator["Items"]:
        """Divide the items so that a step can build `node_counts` nodes for each in bounded memory."""
        for start, stop, values in iter_slices(self.values, node_counts):
            if values is self.values:
                yield self
            else:
                items = self.take(kernel.make_range(start, stop))
                items.elements = values if self.elements is self.values else items.elements.copy_to(values.tape)
                items.values, items.is_last = values, self.is_last and stop == len(self)
                yield items.narrow_views(values.tape)

    def narrow_views(self, tape: Tape) -> "Items":
        """Return the same items with only the views that they use, moved to `tape`."""
        run_starts = self.view_rows.mark_run_starts()
        rows = self.view_rows.take(run_starts.find_nonzero())
        return replace(
            self,
            views=self.views.take(rows, tape),
            view_rows=number_runs(run_starts),
            item_counts=self.item_counts.take(rows),
            group_ids=self.group_ids.take(rows),
        )


class Splitter:
    def __init__(
        self, options: SplitOptions, context: StepContext, *, keeps_empty: bool, tracks_unnesting: bool = False
    ) -> None:
        self._options = options
        self._context = context
        self._keeps_empty = keeps_empty
        self._next_id = 0
        self._traversal = PathTraversal(
            create_resolver(options.key_path, context, "path"),
            parses_strings=options.parse_json_text,
            allocate_ids=self.allocate_ids if tracks_unnesting else None,
        )
        self._item_reader = None
        if item_path := parse_path(options.item_path or ""):
            resolver = create_resolver(item_path, context, "item_path")
            self._item_reader = ValueReader(resolver, gathers=False, parses_strings=options.parse_json_text)

    def allocate_ids(self, count: int) -> IntArray:
        self._next_id += count
        return kernel.make_range(self._next_id - count, self._next_id)

    def iter_items(self, batch: RecordBatch) -> Iterator[Items]:
        metrics = self._context.metrics
        kind = KIND_OBJECT if self._options.mode == "object" else KIND_ARRAY
        for all_views in self._traversal.iter_views(batch):
            metrics.input_count += len(all_views)
            containers, faults = self._convert_to_containers(all_views)
            siblings = self._get_siblings(all_views, containers, faults)
            views = all_views.reject(faults, self._context)
            if faults:
                rows = exclude_rows(len(all_views), faults)
                containers, siblings = (
                    containers.take(rows),
                    {name: lists.take(rows) for name, lists in siblings.items()},
                )
            counts, group_ids = count_children(containers), self.allocate_ids(len(views))
            is_empty = counts.is_equal(0)
            metrics.empty_count += (empty_count := is_empty.sum())
            keep = is_empty if self._keeps_empty and empty_count else None
            metrics.item_count += counts.sum()
            for children in iter_children(containers, kind, keep):
                items = self._make_items(views, children, counts, group_ids, has_placeholders=keep is not None)
                if siblings:
                    items = self._zip_siblings(items, children.get_source_rows(), siblings)
                yield self._take_item_path(items, self._item_reader) if self._item_reader else items

    def _convert_to_containers(self, views: Views) -> tuple[Column, Faults]:
        """Return the array or object of items for each view. Null and missing values stay, and have no items."""
        options, values = self._options, views.values
        if options.parse_json_text and options.mode != "string":
            values = parse_embedded_json(values)
        other_kinds = KIND_ANY & ~(_KIND_BY_MODE[options.mode] | _KIND_ABSENT)
        if options.mode == "array" and not options.fixed_length and not values.has(other_kinds):
            return values, {}
        invalid_rows = values.find_rows(other_kinds)
        if options.mode == "array" and (options.single_as_list or self._context.single_as_list):
            strings = values.get_strings() if options.parse_json_text else []
            json_rows = IntArray(row for row, text in enumerate(strings) if starts_like_json(text))
            faults = self._describe_wrong_kinds(values, json_rows)
            values = values.put(invalid_rows, wrap_in_arrays(values.take(invalid_rows)))
        else:
            faults = self._describe_wrong_kinds(values, invalid_rows)
        if options.mode == "object":
            return self._context.deduplicate(values, views.locations), faults
        if options.mode == "string":
            return StringSplitter(options.delimiter, options.fixed_length, options.trim).split(values), faults
        return group_elements(values, options.fixed_length) if options.fixed_length else values, faults

    def _describe_wrong_kinds(self, values: Column, rows: IntArray) -> Faults:
        if not rows:
            return {}
        codes, distinct = values.take(rows).factorize()
        hints = describe_embedded_json(distinct, parses_strings=self._options.parse_json_text)
        has_delimiters = [text is not None and self._options.delimiter in text for text in distinct.get_strings()]
        faults = [*map(cache(self._describe_wrong_kind), distinct.get_kinds(), hints, has_delimiters)]
        return dict(zip(rows, map(faults.__getitem__, codes), strict=True))

    def _describe_wrong_kind(self, kind: int, hint: str, has_delimiter: bool) -> Fault:
        options = self._options
        if not hint and has_delimiter:
            hint = " To split text, set mode to string."
        elif options.mode == "array" and kind == KIND_OBJECT:
            hint = " To treat it as one item, set single_as_list to true. To split its entries, set mode to object."
        subject = self._traversal.describe_path()
        return Fault(f"{subject} is {describe_kind(kind)}, not {_DESCRIPTION_BY_MODE[options.mode]}.{hint}")

    def _get_siblings(self, views: Views, arrays: Column, faults: Faults) -> dict[str, Column]:
        """Return the `zip_with` lists, and add a fault for each view in which one has the wrong kind or length."""
        siblings = {}
        for name in self._options.zip_with or () if views else ():
            frame = views.frames[-1]
            lists = self._context.get_field(frame.objects, name, frame.locations)
            other_rows = lists.find_rows(KIND_ANY & ~(KIND_ARRAY | _KIND_ABSENT))
            for row in () if self._options.single_as_list or self._context.single_as_list else other_rows:
                faults.setdefault(row, Fault(f"{name} is {describe_kind(lists.get_kind(row))}, not a list."))
            siblings[name] = lists = lists.put(other_rows, wrap_in_arrays(lists.take(other_rows)))
            counts, expected_counts = count_children(lists), count_children(arrays)
            for row in counts.is_equal(expected_counts).find_zeros():
                message = (
                    f"{name} has length {counts[row]}, but {self._options.key_path} has length {expected_counts[row]}."
                )
                faults.setdefault(row, Fault(message))
        return siblings

    def _make_items(
        self, views: Views, children: Children, counts: IntArray, group_ids: IntArray, *, has_placeholders: bool
    ) -> Items:
        options, values = self._options, children.values
        if has_placeholders:
            values = values.keep_where(children.match_children())
        # Only the elements of an input that is one array are numbered as its records.
        is_plain_array = options.mode == "array" and not options.fixed_length
        parent_locations = views.locations if is_plain_array else views.locations.drop_whole_input()
        locations = parent_locations.enter_children(children, self._mark_indexed(views))
        if len(children.chunk.rows) < len(views) or values.tape is not views.values.tape:
            rows = children.chunk.rows
            views, counts, group_ids = views.take(rows, values.tape), counts.take(rows), group_ids.take(rows)
        rows, indices = children.parent_rows, children.get_indices()
        items = Items(views, rows, values, values, locations, indices, counts, group_ids, children.chunk.is_last)
        if (traces := locations.traces) and not traces[0].split_input:
            items.locations = locations.replace_traces([*self._iter_traces(items, traces)])
        return items

    def _mark_indexed(self, views: Views) -> IntArray | None:
        """Return the mask of the views whose items have an index in the input, which a lone value or a chunk lacks."""
        options = self._options
        if options.mode == "object":
            return None
        if options.mode == "string" or options.fixed_length:
            return kernel.fill_array(0, len(views))
        if not (options.single_as_list or self._context.single_as_list):
            return None
        return (parse_embedded_json(views.values) if options.parse_json_text else views.values).match(KIND_ARRAY)

    def _iter_traces(self, items: Items, traces: Sequence[Trace]) -> Iterator[Trace]:
        options, records = self._options, items.views.records.get_texts()
        addresses = [address for _, _, address in items.views.locations.resolve(kernel.make_range(0, len(records)))]
        keys = get_member_keys(items.values).get_strings()
        length = options.fixed_length or 1
        for trace, view, index, key, node in zip(
            traces, items.view_rows, items.indices, keys, items.values.nodes, strict=True
        ):
            first = last = tuple(dropwhile(lambda part: isinstance(part, int), addresses[view]))
            if node and options.mode == "object":
                first = last = (*first, key or "")
            elif node and options.mode == "array":
                first, last = (*first, index * length), (*last, (index + 1) * length - 1)
            yield Trace(trace.source, records[view], first, last)

    def _zip_siblings(self, items: Items, source_rows: IntArray, siblings: dict[str, Column]) -> Items:
        """Give each item a view of its own, in which each sibling list is replaced by its matching element."""
        tape, rows = items.values.tape, items.view_rows
        views = items.views.take(rows)
        replacements = {}
        for name, all_lists in siblings.items():
            lists = all_lists.take(source_rows).copy_to(tape)
            replacements[name] = name, lists.replace_where(items.values.nodes, get_elements(lists, items.indices))
        frame = views.frames[-1]
        objects = self._context.deduplicate(
            load_objects(frame.objects), frame.locations, reports=self._context.reports_all_duplicates
        )
        views.frames = (*views.frames[:-1], frame._replace(objects=replace_fields(objects, replacements)))
        return replace(
            items,
            views=views,
            view_rows=kernel.make_range(0, len(items)),
            item_counts=items.item_counts.take(rows),
            group_ids=items.group_ids.take(rows),
        )

    def _take_item_path(self, items: Items, reader: ValueReader) -> Items:
        options = self._options
        values = reader.read(items.values, items.locations).values
        missing_rows = items.values.nodes.select(values.nodes.is_equal(0), 0).find_nonzero()
        faults = dict.fromkeys(missing_rows, Fault(f"The item has no {options.item_path}."))
        if options.parse_json_text:
            values = parse_embedded_json(values)
            invalid_rows = (row for row, text in enumerate(values.get_strings()) if starts_like_json(text))
            faults |= dict.fromkeys(invalid_rows, Fault(f"The JSON in the item's {options.item_path} is invalid."))
        return items.reject(faults, self._context, values)
