"""Tracing a path between the input and the output of one step."""

from collections.abc import Iterator, Sequence, Set
from itertools import combinations, dropwhile, pairwise

from splitwright.core.data.objects import VALUE_KEY
from splitwright.core.data.paths import ALL_ENTRIES, parse_path
from splitwright.core.steps import Batch, Group, Join, Lookup, Map, MapField, Messages, Payloads, Rows, Step, Unpack
from splitwright.core.steps.map.spec import parse_source_path
from splitwright.core.steps.remove.segments import (
    ANY_NUMBER_SUFFIX,
    Segments,
    intersect_prefix,
    is_below,
    is_covered,
    starts_with,
)
from splitwright.core.steps.rows.layouts import Layout, get_item_path, iter_layouts

Relocation = tuple[Segments, Segments]
"""A path prefix in a step's input, and the prefix under which the step outputs what is there."""

_MAX_SEPARATORS_FOR_ALL_SPLITS = 8
"""A name with more separators is split at up to two of them, or at all of them."""


class Tracer:
    """Maps paths between a step's input and its output. The base class finds none."""

    def find_exact_sources(self, path: Segments) -> set[Segments]:
        """Return the input paths that the output path `path` names, or none if it is ambiguous."""
        return set()

    def find_possible_sources(self, path: Segments) -> set[Segments]:
        """Return the input paths that may contain the value at the output path `path`."""
        return self.find_exact_sources(path)

    def find_outputs(self, path: Segments) -> set[Segments]:
        """Return the output paths at which the value at the input path `path` may be."""
        return set()

    def find_copy_outputs(self, path: Segments) -> set[Segments]:
        """Like `find_outputs`, for a path inside a pass-through copy."""
        return self.find_outputs(path)

    def find_new_copies(self, path: Segments, list_paths: Set[Segments]) -> set[Segments]:
        """Return the output paths to which the step itself copies the value at the input path `path`.

        `list_paths` are input paths that are known to hold lists.
        """
        return set()


def create_tracer(steps: Sequence[Step]) -> Tracer:
    """Create the tracer for the last of `steps`."""
    match step := steps[-1]:
        case Rows():
            return _RowsTracer(step)
        case Messages():
            return _MessagesTracer(step)
        case Payloads():
            return _PayloadsTracer(step)
        case Join():
            return _JoinTracer(steps[:-1])
        case Lookup():
            return LookupTracer(step)
        case Group():
            return _GroupTracer(step)
        case Map():
            return _MapTracer(step)
        case Unpack():
            return _UnpackTracer(step)
        case Batch():
            return (_SpreadTracer if step.spread else _PrefixTracer)((step.wrap,) if step.wrap else ())
        case _:
            return _PrefixTracer(())


def iter_sources(path: Segments, earlier_steps: Sequence[Step]) -> Iterator[tuple[Step, Segments, Segments]]:
    """Trace `path` back. Yield each step, with each path in its output and a possible source in its input."""
    outputs = {path}
    for count in range(len(earlier_steps), 0, -1):
        tracer = create_tracer(earlier_steps[:count])
        pairs = [(output, source) for output in outputs for source in tracer.find_possible_sources(output)]
        yield from ((earlier_steps[count - 1], *pair) for pair in pairs)
        outputs = {source for _, source in pairs if source}


class _PrefixTracer(Tracer):
    def __init__(self, prefix: Segments) -> None:
        self._prefix = prefix

    def find_exact_sources(self, path: Segments) -> set[Segments]:
        depth = len(self._prefix)
        return {path[depth:]} if path[depth:] and intersect_prefix(path, self._prefix) is not None else set()

    def find_outputs(self, path: Segments) -> set[Segments]:
        return {(*self._prefix, *path)}


class _SpreadTracer(_PrefixTracer):
    """An item is an element of a record that is a list, or the value of any key of a record that is an object."""

    def find_possible_sources(self, path: Segments) -> set[Segments]:
        sources = self.find_exact_sources(path)
        return sources | {(ALL_ENTRIES, *source) for source in sources}

    def find_copy_outputs(self, path: Segments) -> set[Segments]:
        return self.find_outputs(path) | (self.find_outputs(path[1:]) if path[1:] else set())


class _UnpackTracer(_PrefixTracer):
    def __init__(self, step: Unpack) -> None:
        super().__init__(())
        self._step = step

    def find_possible_sources(self, path: Segments) -> set[Segments]:
        keys = self._step.key_path.keys
        if self._step.packing == "tree" and not keys:
            return {path, (self._step.children,)}
        if not (packed := intersect_prefix(path, keys)):
            return {path}
        # A DynamoDB item has plain attribute names, and only their values are packed.
        attribute = path[len(keys) : len(keys) + 1] if self._step.packing == "dynamodb" else ()
        return {path, (*packed, *attribute)}

    def find_copy_outputs(self, path: Segments) -> set[Segments]:
        """A copy inside a descendant of a tree is then inside a node of the flat list."""
        keys = self._step.key_path.keys
        if self._step.packing != "tree" or (packed := intersect_prefix(path, keys)) is None:
            return {path}
        in_node = tuple(dropwhile(self._step.children.__eq__, path[len(keys) :]))
        return {path, (*packed, *in_node)} if in_node else {path}

    def find_new_copies(self, path: Segments, list_paths: Set[Segments]) -> set[Segments]:
        """Return the numbered repetitions of a pair's key. A key that contains dots spans several segments."""
        keys = split_dotted_keys(path)
        packed = intersect_prefix(keys, split_dotted_keys(self._step.key_path.keys))
        if self._step.packing != "pairs" or packed is None:
            return set()
        rest = keys[len(packed) :]
        return {
            (*packed, ".".join(map(str, rest[:count])) + ANY_NUMBER_SUFFIX, *rest[count:])
            for count in range(1, len(rest) + 1)
            if all(isinstance(key, str) for key in rest[:count])
        }


class _RelocationTracer(Tracer):
    """Traces a step that copies the values at some paths to other paths."""

    def __init__(self, relocations: Sequence[Relocation]) -> None:
        self._relocations = relocations

    def find_possible_sources(self, path: Segments) -> set[Segments]:
        sources, path = self.find_exact_sources(path), split_dotted_keys(path)
        for source, output in self._relocations:
            if intersect_prefix(path, output[: len(path)]) is not None:
                sources.add((*source, *path[len(output) :]))
        return sources

    def find_copy_outputs(self, path: Segments) -> set[Segments]:
        """An entry that reads the value itself keeps it on purpose, so only an enclosing value is followed."""
        return self.find_outputs(path) | self._relocate_contents(path, self._relocations)

    @staticmethod
    def _relocate_contents(path: Segments, relocations: Sequence[Relocation]) -> set[Segments]:
        """Return the output paths of `path` for the relocations of values that enclose it."""
        keys = split_dotted_keys(path)
        return {
            (*output, *keys[len(source) :])
            for source, output in relocations
            if keys[len(source) :] and intersect_prefix(keys, source) is not None
        }


class _MapTracer(_RelocationTracer):
    def __init__(self, step: Map) -> None:
        prefix = split_dotted_keys(step.key_path.keys)
        super().__init__(
            [((*prefix, *source), output) for source, output in _iter_map_relocations(step.fields, prefix)]
        )
        self._entry_paths = [(*prefix, *split_dotted_keys((field.name,))) for field in step.fields]
        self._rebuilt_paths = self._entry_paths if step.keep_others else [prefix]
        self._prefix = prefix

    def find_exact_sources(self, path: Segments) -> set[Segments]:
        keys = split_dotted_keys(path)
        is_rebuilt = is_below(keys, self._prefix) and any(starts_with(keys, one) for one in self._rebuilt_paths)
        return set() if is_rebuilt else {path}

    def find_possible_sources(self, path: Segments) -> set[Segments]:
        """A field that the step drops may still have a copy."""
        is_entry = any(starts_with(split_dotted_keys(path), one) for one in self._entry_paths)
        return super().find_possible_sources(path) | (set() if is_entry else {path})

    def find_outputs(self, path: Segments) -> set[Segments]:
        return self.find_exact_sources(path)

    def find_new_copies(self, path: Segments, list_paths: Set[Segments]) -> set[Segments]:
        return self._relocate_contents(path, self._relocations)


class _PayloadsTracer(_RelocationTracer):
    def __init__(self, step: Payloads) -> None:
        self._item_source, self._item_output = get_item_path(step), (step.wrap,) if step.wrap else ()
        relocations: list[Relocation] = [
            (_remove_indices(parse_path(path_text, allows_indices=True).keys), split_dotted_keys((name,)))
            for path_text, name in step.get_parent_fields()
        ]
        relocations.append((_remove_indices(self._item_source), self._item_output))
        if step.get_added_fields():
            relocations.append((_remove_indices(self._item_source), (*self._item_output, VALUE_KEY)))
        super().__init__(relocations)

    def find_exact_sources(self, path: Segments) -> set[Segments]:
        is_in_item = is_below(path, self._item_output)
        return {(*self._item_source, *path[len(self._item_output) :])} if is_in_item else set()

    def find_outputs(self, path: Segments) -> set[Segments]:
        is_in_item = is_below(path, self._item_source)
        return {(*self._item_output, *path[len(self._item_source) :])} if is_in_item else set()


class LookupTracer(_RelocationTracer):
    def __init__(self, step: Lookup) -> None:
        self._output = split_dotted_keys((*step.key_path.keys, step.to))
        self._source = _remove_indices(step.source_path.keys)
        value = _remove_indices(parse_path(step.value or "", allows_indices=True).keys)
        entries = (self._source, (*self._source, ALL_ENTRIES))
        super().__init__([((*entry, *value), self._output) for entry in entries])

    def find_exact_sources(self, path: Segments) -> set[Segments]:
        return set() if starts_with(split_dotted_keys(path), self._output) else {path}

    def find_possible_sources(self, path: Segments) -> set[Segments]:
        return super().find_possible_sources(path) | {path}

    def find_outputs(self, path: Segments) -> set[Segments]:
        return {path}

    def find_copy_outputs(self, path: Segments) -> set[Segments]:
        return {path} | self.find_new_copies(path, frozenset())

    def find_new_copies(self, path: Segments, list_paths: Set[Segments]) -> set[Segments]:
        is_keyed = self.is_keyed_path(path, list_paths)
        return self._relocate_contents(path, self._relocations[1:] if is_keyed else self._relocations[:1])

    def is_keyed_path(self, path: Segments, list_paths: Set[Segments]) -> bool:
        """Return whether `path` treats the source as a keyed object (`users.*.ssn`), and not as a list."""
        has_wildcard = split_dotted_keys(path)[len(self._source) :][:1] == (ALL_ENTRIES,)
        return has_wildcard and self._source not in map(split_dotted_keys, list_paths)

    def can_have_copies(self, path: Segments) -> bool:
        """Return whether the step copies the value at the input path `path` for either kind of source."""
        return bool(self._relocate_contents(path, self._relocations))


class _GroupTracer(_RelocationTracer):
    def __init__(self, step: Group) -> None:
        self._into = split_dotted_keys((step.into,))
        self._moved_fields: list[Relocation] = [
            (_remove_indices(parse_path(path_text, allows_indices=True).keys), split_dotted_keys((name,)))
            for path_text, name in step.get_moved_fields()
        ]
        super().__init__([*self._moved_fields, ((), self._into)])

    def find_exact_sources(self, path: Segments) -> set[Segments]:
        return {path[len(self._into) :]} if is_below(path, self._into) else set()

    def find_outputs(self, path: Segments) -> set[Segments]:
        return {(*self._into, *path)}

    def find_new_copies(self, path: Segments, list_paths: Set[Segments]) -> set[Segments]:
        return self._relocate_contents(path, self._moved_fields)


class _JoinTracer(_PrefixTracer):
    """A join may undo any of the earlier splits, since `levels` counts levels of the data and not steps."""

    def __init__(self, earlier_steps: Sequence[Step]) -> None:
        super().__init__(())
        self._splits = [_MessagesTracer(step) for step in earlier_steps if isinstance(step, Messages) and step.parts]

    def find_possible_sources(self, path: Segments) -> set[Segments]:
        paths = {path}
        for split in self._splits:
            paths = paths.union(*map(split.find_outputs, paths))
        return paths

    def find_copy_outputs(self, path: Segments) -> set[Segments]:
        paths = {path}
        for split in reversed(self._splits):
            paths = paths.union(*map(split.find_exact_sources, paths))
        return paths


class _MessagesTracer(Tracer):
    def __init__(self, step: Messages) -> None:
        self._split_path, self._item_path = step.key_path.keys, get_item_path(step)

    def find_exact_sources(self, path: Segments) -> set[Segments]:
        return self._relocate_path(path, self._split_path, self._item_path)

    def find_outputs(self, path: Segments) -> set[Segments]:
        return self._relocate_path(path, self._item_path, self._split_path)

    def _relocate_path(self, path: Segments, old_prefix: Segments, new_prefix: Segments) -> set[Segments]:
        """A wildcard in the split path keeps the key that `path` has at its index."""
        depth = len(self._split_path)
        paths = set() if is_below(path, self._split_path) else {path}
        if (rest := path[len(old_prefix) :]) and (matched := intersect_prefix(path, old_prefix)) is not None:
            paths.add((*matched[:depth], *new_prefix[depth:], *rest))
        return paths


class _RowsTracer(Tracer):
    def __init__(self, step: Rows) -> None:
        self._step = step
        self._layouts = [*iter_layouts(step)]
        self._flattened_paths = [step.key_path.keys, *(parse_path(text).keys for text in step.parent_fields or ())]

    def find_possible_sources(self, path: Segments) -> set[Segments]:
        """A path that equals a prefix names all the columns of that level."""
        levels = {source for layout in self._layouts for source, output in layout if output and output == path}
        return levels.union(self._iter_sources(path))

    def find_outputs(self, path: Segments) -> set[Segments]:
        return {
            (*output, *path[len(source) :])
            for layout in self._layouts
            for source, output in layout
            if source == find_level_source(path, layout) and starts_with(path, source)
        }

    def find_copy_outputs(self, path: Segments) -> set[Segments]:
        outputs = {
            output
            for output in self.find_outputs(path)
            if any(is_covered(source, path) for source in self.find_possible_sources(output))
        }
        # A later step refers to a column by its joined name.
        return outputs | {
            (self._step.separator.join(map(str, output[:count])), *output[count:])
            for output in outputs
            for count in range(2, len(output) + 1)
            if self._step.separator != "." and all(isinstance(key, str) for key in output[:count])
        }

    def _iter_sources(self, path: Segments) -> Iterator[Segments]:
        """Yield the source of `path` in each level that can output it."""
        for layout in self._layouts if path else ():
            for source, output in layout:
                for rest in self._iter_level_paths(path, source, output):
                    # A value below an inner level's source is output by that level, and not by this one.
                    if rest and find_level_source((*source, *rest), layout) == source:
                        yield (*source, *rest)

    def _iter_level_paths(self, path: Segments, source: Segments, output: Segments) -> Iterator[Segments]:
        """Yield the paths, relative to the level at `source`, that `path` can name."""
        column, separator = path[0], self._step.separator
        prefix = f"{output[0]}{separator}" if output else ""
        if output and starts_with(path, output):
            yield path[1:]
        elif isinstance(column, str) and column.startswith(prefix):
            for keys in iter_name_splits(column.removeprefix(prefix), separator):
                parent = (*source, *keys[:-1])
                is_flattened = any(is_below(one, parent) for one in self._flattened_paths)
                if len(keys) == 1 or self._step.flatten_nested or is_flattened:
                    yield (*keys, *path[1:])
        elif not output:
            yield path


def iter_name_splits(name: str, separator: str) -> Iterator[Segments]:
    """Yield each sequence of keys that `separator` joins into `name`: `a_b` gives `("a_b",)` and `("a", "b")`."""
    parts = name.split(separator)
    indices = range(1, len(parts))
    for count in range(len(parts)) if len(indices) <= _MAX_SEPARATORS_FOR_ALL_SPLITS else (0, 1, 2, len(indices)):
        for chosen in combinations(indices, count):
            yield tuple(separator.join(parts[start:stop]) for start, stop in pairwise((0, *chosen, len(parts))))


def split_dotted_keys(path: Segments) -> Segments:
    return tuple(part for key in path for part in (key.split(".") if isinstance(key, str) else [key]))


def _iter_map_relocations(fields: Sequence[MapField], prefix: Segments) -> Iterator[Relocation]:
    for field in fields:
        output = (*prefix, *split_dotted_keys((field.name,)))
        for source in field.sources:
            source_path = parse_source_path(source)
            yield _remove_indices((source,) if source_path is None else source_path.keys), output
        yield from _iter_map_relocations(field.fields or (), output)


def _remove_indices(path: Segments) -> Segments:
    """Return `path` without list indices, and with each dotted key split."""
    return split_dotted_keys(tuple(key for key in path if not isinstance(key, int)))


def find_level_source(path: Segments, layout: Layout) -> Segments:
    """Return the source of the innermost level that is above `path`."""
    return next((source for source, _ in reversed(layout) if is_below(path, source)), layout[0][0])
