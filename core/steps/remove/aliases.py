"""The other paths at which earlier steps have put the value that a `remove` path names.

A path is traced back through each step to its source, and forward again. There are two kinds of alias:

- A nested path. `rows` does not flatten inside a list, so the column `card_no` may also be `{"card": [{"no": 1}]}`.
- A copy, in the `_input` of `messages` or in a value that `lookup`, `group` or `map` has copied. A repeated key
  that `unpack` has numbered counts as one too. Since a missed copy leaks, every possible source is included, and a
  source that cannot be located is widened to the enclosing packed value.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from splitwright.core.data.paths import KeyPath
from splitwright.core.steps import Group, Lookup, Map, Messages, Remove, Rows, Step, Unpack
from splitwright.core.steps.remove.segments import ANY_NUMBER_SUFFIX, Segments
from splitwright.core.steps.remove.tracing import (
    LookupTracer,
    create_tracer,
    iter_name_splits,
    iter_sources,
    split_dotted_keys,
)


def find_nested_paths(path: Segments, earlier_steps: Sequence[Step]) -> set[Segments]:
    """Return the paths that the last `rows` step of `earlier_steps` flattens into `path`."""
    if not earlier_steps or not path:
        return set()
    if isinstance(step := earlier_steps[-1], Rows):
        if not (step.flatten_nested and isinstance(path[0], str)):
            return set()
        return {(*keys, *path[1:]) for keys in iter_name_splits(path[0], step.separator)} - {path}
    tracer = create_tracer(earlier_steps)
    nested = (
        one for source in tracer.find_exact_sources(path) for one in find_nested_paths(source, earlier_steps[:-1])
    )
    return {output for one in nested for output in tracer.find_outputs(one)} - {path, ()}


@lru_cache(maxsize=1024)
def find_copies(
    path: Segments,
    earlier_steps: tuple[Step, ...],
    list_paths: frozenset[Segments],
    *,
    is_pass_through_only: bool = False,
) -> frozenset[Segments]:
    """Return the paths of the copies of the value at `path` in the output of `earlier_steps`.

    `list_paths` are the prefixes of `path` that the config marks with `[]`. With `is_pass_through_only`, only the
    copies in `_input` are returned.
    """
    if not any(map(_makes_copies, earlier_steps)):
        return frozenset()
    step = earlier_steps[-1]
    tracer = create_tracer(earlier_steps)
    sources = tracer.find_possible_sources(path)
    list_sources = frozenset(source for one in list_paths for source in tracer.find_possible_sources(one))
    earlier_copies: set[Segments] = set()
    copies: set[Segments] = set()
    for source in sources:
        # If `path` is in one copy that the step makes, the other copies of the same source keep the value.
        is_in_copy = isinstance(step, Lookup | Map) and split_dotted_keys(source) != split_dotted_keys(path)
        earlier_copies |= find_copies(
            source,
            earlier_steps[:-1],
            list_sources,
            is_pass_through_only=is_pass_through_only or (is_in_copy and isinstance(step, Lookup)),
        )
        if not (is_pass_through_only or is_in_copy):
            copies |= tracer.find_new_copies(source, list_sources)
    copies = copies.union(*map(tracer.find_copy_outputs, earlier_copies))
    if isinstance(step, Messages) and step.pass_through:
        sources = sources.union(*(find_nested_paths(source, earlier_steps[:-1]) for source in sources))
        copies |= {("_input", *source) for source in sources | earlier_copies}
    return frozenset(copies - {path, ()})


def get_list_paths(path: KeyPath) -> frozenset[Segments]:
    """Return the prefixes of `path` that are marked with `[]`."""
    return frozenset(path.keys[: depth + 1] for depth in path.marked)


@lru_cache(maxsize=16)
def find_source_assumptions(steps: tuple[Step, ...], lookup_index: int) -> dict[bool, str]:
    """Return the later `remove` paths that lead into a lookup's source, by whether they treat it as a keyed object.

    `find_copies` is right only for a source of that kind, so the lookup must reject the other kind.
    """
    return {
        is_keyed: path_text
        for index, step in enumerate(steps)
        if index > lookup_index and isinstance(step, Remove)
        for path_text, path in zip(step.paths, step.key_paths, strict=True)
        for is_keyed in _iter_source_assumptions(path.keys, steps[:index], get_list_paths(path), lookup_index)
    }


def _iter_source_assumptions(
    path: Segments, earlier_steps: tuple[Step, ...], list_paths: frozenset[Segments], lookup_index: int
) -> Iterator[bool]:
    tracer = create_tracer(earlier_steps)
    list_sources = frozenset(source for one in list_paths for source in tracer.find_possible_sources(one))
    # A path into a lookup's result applies to no other copy.
    find_sources = tracer.find_exact_sources if isinstance(tracer, LookupTracer) else tracer.find_possible_sources
    for source in find_sources(path):
        if len(earlier_steps) > lookup_index + 1:
            yield from _iter_source_assumptions(source, earlier_steps[:-1], list_sources, lookup_index)
        elif isinstance(tracer, LookupTracer):
            if tracer.can_have_copies(source):
                yield tracer.is_keyed_path(source, list_sources)
            for copy in filter(tracer.can_have_copies, find_copies(source, earlier_steps[:-1], list_sources)):
                yield tracer.is_keyed_path(copy, frozenset())


@lru_cache(maxsize=16)
def find_removed_pair_keys(steps: tuple[Step, ...], unpack_index: int) -> frozenset[str]:
    """Return the keys of an `unpack` step's pairs whose numbered repetitions a later `remove` step matches."""
    unpack = steps[unpack_index]
    tracer = create_tracer(steps[: unpack_index + 1])
    return frozenset(
        key.removesuffix(ANY_NUMBER_SUFFIX)
        for index, step in enumerate(steps)
        if index > unpack_index and isinstance(step, Remove)
        for path in step.key_paths
        for source_step, _, source in iter_sources(path.keys, steps[:index])
        if source_step is unpack
        for copy in tracer.find_new_copies(source, frozenset())
        for key in copy
        if isinstance(key, str) and key.endswith(ANY_NUMBER_SUFFIX)
    )


def _makes_copies(step: Step) -> bool:
    return (
        isinstance(step, Lookup | Group | Map)
        or (isinstance(step, Messages) and step.pass_through)
        or (isinstance(step, Unpack) and step.packing == "pairs")
    )
