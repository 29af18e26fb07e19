"""Compiling the paths of a `remove` step, and their aliases, into the targets that keys are matched against."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from splitwright.core.data.paths import KeyPath, parse_path
from splitwright.core.engine.tracking import INPUT_KEY
from splitwright.core.steps import Map, Messages, Remove, Rows, Step, Unpack
from splitwright.core.steps.remove.aliases import find_copies, find_nested_paths, get_list_paths
from splitwright.core.steps.remove.entry_keys import check_entry_keys
from splitwright.core.steps.remove.matching import MatchState, Target
from splitwright.core.steps.remove.segments import Segments, intersect_prefix, is_below
from splitwright.core.steps.remove.tracing import iter_sources, split_dotted_keys
from splitwright.core.steps.rows.layouts import get_item_path, iter_layouts
from splitwright.core.steps.split import SplitStep


@lru_cache(maxsize=16)
def compile_targets(step: Remove, earlier_steps: tuple[Step, ...]) -> tuple[list[Target], MatchState]:
    """Return the configured paths followed by their aliases, and the state that matches a record's keys."""
    check_entry_keys(step, earlier_steps)
    targets: dict[Segments, Target] = {}
    for option, path_text in step.get_paths_by_option():
        if (path := parse_path(path_text)).keys not in targets:
            targets[path.keys] = Target(
                path,
                option,
                path_text if option == "also" else str(path),
                is_alias=False,
                is_quoted=path_text.rstrip().endswith('"]'),
                original_index=None if path.has_wildcard else len(targets),
                record_paths=frozenset(_iter_record_paths(path, earlier_steps)),
            )
    aliases = [alias for target in targets.values() for alias in _iter_aliases(target, earlier_steps)]
    # An alias with fewer splits takes precedence, so a path that names a field with dots resolves a clash.
    result = [*targets.values(), *sorted(aliases, key=lambda alias: len(alias.split_depths))]
    return result, MatchState(result, [(index, 0) for index in range(len(result))])


def _iter_aliases(target: Target, earlier_steps: tuple[Step, ...]) -> Iterator[Target]:
    keys = target.path.keys
    copies = find_copies(keys, earlier_steps, get_list_paths(target.path))
    split_tails = _find_split_tails(keys, earlier_steps)
    # Shorter paths come first, so that no path leads into a packed value that is removed whole.
    for alias in sorted(find_nested_paths(keys, earlier_steps) | copies, key=lambda one: (len(one), str(one))):
        split_depths = _find_split_depths(keys, alias, earlier_steps)
        is_copy = alias in copies and not split_depths
        if is_copy:
            split_depths = frozenset(
                depth for depth in range(1, len(alias)) if split_dotted_keys(alias[depth:]) in split_tails
            )
        yield target._replace(
            path=KeyPath(alias),
            is_alias=True,
            original_index=None if is_copy else target.original_index,
            split_depths=split_depths,
        )


def _find_split_depths(path: Segments, alias: Segments, earlier_steps: Sequence[Step]) -> frozenset[int]:
    """If `alias` is `path` split at a separator other than `.`, return the indices of the segments after the splits."""
    for separator in {step.separator for step in earlier_steps if isinstance(step, Rows)} - {"."}:
        tails, alias_tails = (
            [separator.join(map(str, keys[depth:])) for depth in range(len(keys))]
            for keys in (split_dotted_keys(path), split_dotted_keys(alias))
        )
        if tails[0] == alias_tails[0]:
            return frozenset(
                depth
                for depth in range(1, len(alias))
                if alias_tails[len(split_dotted_keys(alias[:depth]))] not in tails
            )
    return frozenset()


def _find_split_tails(path: Segments, earlier_steps: Sequence[Step]) -> set[Segments]:
    """Return the segments after each split of a column name: `("count",)` for `order_users_count`.

    A split after the prefix of a level is certain, so `("users_count",)` is not included.
    """
    tails: set[Segments] = set()
    level_tails: set[Segments] = set()
    for step, output, source in iter_sources(path, earlier_steps):
        if isinstance(step, Rows) and step.separator != "." and "." not in str(output[0]):
            for depth in range(1, len(source) - len(output) + 1):
                is_level = intersect_prefix(get_item_path(step), source[:depth]) is not None
                (level_tails if is_level else tails).add(split_dotted_keys(source[depth:]))
    return tails - level_tails


def _iter_record_paths(path: KeyPath, earlier_steps: Sequence[Step]) -> Iterator[Segments]:
    """Yield the paths to the field from each object that is a record in some step, or an element of a marked list."""
    yield from (path.keys[depth + 1 :] for depth in path.marked)
    for step, output, source in iter_sources(path.keys, earlier_steps):
        if step is earlier_steps[0]:
            yield source
        for keys, prefix in _iter_record_prefixes(step, output, source):
            if intersect_prefix(keys, prefix) is not None:
                yield keys[len(prefix) :]


def _iter_record_prefixes(step: Step, output: Segments, source: Segments) -> Iterator[tuple[Segments, Segments]]:
    """Yield `output` or `source`, with each prefix at which `step` has a record on that side."""
    if isinstance(step, SplitStep):
        yield source, get_item_path(step)
    if isinstance(step, Rows):
        yield from ((source, level.source) for layout in iter_layouts(step) for level in layout)
    if isinstance(step, Messages) and step.pass_through:
        yield output, (INPUT_KEY,)
    if isinstance(step, Unpack) and step.packing in ("json", "jsonl", "columns"):
        yield output, step.key_path.keys
    if isinstance(step, Map):
        names = (split_dotted_keys((*step.key_path.keys, field.name)) for field in step.fields)
        if any(is_below(name, split_dotted_keys(output)) for name in names):
            yield output, step.key_path.keys
