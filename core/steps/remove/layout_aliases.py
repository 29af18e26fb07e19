"""Matching a column by the name that `rows` gives it in another layout.

If a row has no column with the configured name, the column that has that name in another layout is removed. If the name
is valid in both layouts, the row is rejected: either choice could be wrong. A row that has both columns is rejected
too, unless its own is a field of the item that has this name in both layouts.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.containers import Children
from splitwright.core.data.paths import ENTRY_KEY
from splitwright.core.engine.operator import Fault, Faults
from splitwright.core.engine.report import Cause
from splitwright.core.kernel import IntArray, KeyTable
from splitwright.core.kernel.constants import KIND_CONTAINER
from splitwright.core.steps import Rows, Step
from splitwright.core.steps.remove.matching import (
    MatchState,
    Target,
    Transition,
    get_source_keys,
    mark_objects_with_keys,
)
from splitwright.core.steps.remove.segments import Segments, is_below
from splitwright.core.steps.remove.tracing import find_level_source, split_dotted_keys
from splitwright.core.steps.rows.layouts import Layout, LevelTag, build_layout, iter_array_indices


class LayoutAlias(NamedTuple):
    name: str
    is_ambiguous: bool
    """Another field can have this name in the layout of the key's own row."""
    is_item_name: bool
    """In the key's own row, only a field of the item can have this name, and that field keeps it in both layouts."""
    is_dotted: bool
    """The name has dots in place of all separators."""


def find_layout_aliases(keys: KeyTable, key: int, steps: Sequence[Step]) -> set[LayoutAlias]:
    """Return the names that `key` has in the other layouts of the `rows` steps in `steps`."""
    if tagged := keys.get_tag(key):
        tag = LevelTag.decode(keys.get_name(tagged[0]))
        aliases = _compute_aliases(steps[tag.step_number - 1], tag, get_source_keys(keys, key))
        return aliases | find_layout_aliases(keys, tagged[1], steps)
    if (parts := keys.get_parts(key)) is None:
        return set()
    name, prefix, leaf = map(keys.get_name, (key, *parts))
    prefixes, leaves = (find_layout_aliases(keys, part, steps) for part in parts)
    return {
        alias._replace(is_dotted=alias.is_dotted and separator == ".")
        for separator in {".", name.removeprefix(prefix).removesuffix(leaf)}
        for alias in (
            *(one._replace(name=one.name + separator + leaf) for one in prefixes),
            *(one._replace(name=prefix + separator + one.name) for one in leaves),
        )
    }


@lru_cache(maxsize=4096)
def _compute_aliases(step: Rows, tag: LevelTag, column_keys: tuple[str, ...]) -> set[LayoutAlias]:
    own_layout = build_layout(step, tag.array_indices)
    own_level = own_layout[tag.level_index]
    if not is_below(column_keys, own_level.prefix):
        return set()
    source = (*own_level.source, *split_dotted_keys(column_keys[len(own_level.prefix) :]))
    aliases = set()
    for array_indices in iter_array_indices(step):
        layout = build_layout(step, array_indices)
        # An entry and the elements of its array have one source path. Only the entry's key is in the outer level.
        levels = [level for level in layout if level.source == find_level_source(source, layout)]
        level = levels[0 if source[-1] == ENTRY_KEY else -1]
        if level != own_level:
            path = (*level.prefix, *map(str, source[len(level.source) :]))
            # Without a prefix, `parent.id` is a column only if the record's own `parent` is flattened.
            is_plain = not level.prefix or (step.flatten_nested and not level.source)
            # A name such as `parent.orders.id` has a key of the step's path, which identifies its source.
            has_path_key = len(level.source) < len(own_level.source)
            is_ambiguous = not has_path_key and _can_output(own_layout, path, includes_unprefixed=is_plain)
            is_item_name = layout[-1] == own_layout[-1] and not _can_output(
                own_layout[:-1], path, includes_unprefixed=True
            )
            aliases |= {
                LayoutAlias(name, is_ambiguous, is_item_name, name == ".".join(path))
                for name in _iter_names(path, step.separator)
            }
    return aliases


def _can_output(layout: Layout, path: Segments, *, includes_unprefixed: bool) -> bool:
    return any(
        is_below(path, prefix) and find_level_source((*source, *path[len(prefix) :]), layout) == source
        for source, prefix in layout
        if prefix or includes_unprefixed
    )


def _iter_names(path: Sequence[str], separator: str) -> Iterator[str]:
    """For the separator `_`, the path `a`, `b`, `c` gives `a.b.c`, `a_b.c` and `a_b_c`."""
    for count in range(1, len(path) + 1):
        yield ".".join([separator.join(path[:count]), *path[count:]])


class AliasResolver:
    """Decides for each member of some objects whether its layout aliases apply."""

    def __init__(
        self,
        targets: Sequence[Target],
        state: MatchState,
        members: Children,
        transitions: Mapping[int, Transition | None],
        aliases: Mapping[int, set[LayoutAlias]],
    ) -> None:
        """`transitions` has the transition for the own name of each key id, and `aliases` its matching aliases."""
        self._targets = targets
        self._state = state
        self._members = members
        self._transitions = transitions
        self._aliases = aliases
        self._member_keys = kernel.get_keys(members.values.tape, members.values.nodes)

    def resolve(self) -> tuple[IntArray, Faults]:
        """Return the mask of the members whose aliases apply, and a fault for each object that is ambiguous."""
        members, tape = self._members, self._members.values.tape
        mask = kernel.fill_array(0, len(self._member_keys))
        faults: Faults = {}
        for key, aliases in self._aliases.items():
            rows = self._member_keys.is_equal(key).find_nonzero()
            object_rows = members.parent_rows.take(rows)
            is_applied = kernel.fill_array(0, len(rows))
            ambiguous_masks = []
            for alias in aliases:
                for target, unmatched_count in self._list_matches(self._state.get_transition(frozenset([alias.name]))):
                    if target.original_index is None:
                        is_applied = kernel.fill_array(1, len(rows))
                        continue
                    exact_keys, partial_keys = self._find_own_keys(target.original_index, unmatched_count)
                    is_needed = mark_objects_with_keys(members, exact_keys).take(object_rows).is_equal(0)
                    is_ambiguous = mark_objects_with_keys(members, partial_keys).take(object_rows) | int(
                        alias.is_ambiguous
                    )
                    if not alias.is_item_name:
                        has_both = mark_objects_with_keys(members, {*exact_keys} - {key}).take(object_rows)
                        is_needed, is_ambiguous = is_needed | has_both, is_ambiguous | has_both
                    if unmatched_count:
                        is_needed &= members.values.take(rows).match(KIND_CONTAINER).is_greater(0)
                    is_applied |= is_ambiguous.select(0, is_needed)
                    ambiguous_masks.append((target.path_text, is_ambiguous & is_needed))
            mask = mask.put(rows, is_applied)
            if not ((own := self._transitions[key]) and (own.is_target or own.is_below_target)):
                for path_text, is_ambiguous in sorted(ambiguous_masks, key=lambda pair: pair[0]):
                    fault = _describe_ambiguity(tape.keys.get_name(key), path_text)
                    for row in members.get_source_rows().take(
                        rows.take(is_applied.select(0, is_ambiguous).find_nonzero())
                    ):
                        faults[row] = min(fault, faults.get(row, fault))
        return mask, faults

    def _list_matches(self, transition: Transition | None) -> list[tuple[Target, int]]:
        """Return each target that `transition` reaches, with the number of its segments that are still to match."""
        positions = transition.positions if transition else ()
        return [
            (self._targets[index], max(len(self._targets[index].path.keys) - depth, 0)) for index, depth in positions
        ]

    def _find_own_keys(self, original_index: int, unmatched_count: int) -> tuple[list[int], list[int]]:
        """Return the keys whose own names match a path at least as far as an alias does, and those that match less.

        A key that another path matches by an alias may be meant by only that path, so it is in neither list.
        """
        exact_keys: list[int] = []
        partial_keys: list[int] = []
        for key, transition in self._transitions.items():
            counts = [count for one, count in self._list_matches(transition) if one.original_index == original_index]
            if counts and not self._is_aliased_by_other_path(key, original_index):
                (exact_keys if min(counts) <= unmatched_count else partial_keys).append(key)
        return exact_keys, partial_keys

    def _is_aliased_by_other_path(self, key: int, original_index: int) -> bool:
        transition = self._state.get_transition(frozenset(alias.name for alias in self._aliases.get(key, ())))
        return any(one.original_index not in (None, original_index) for one, _ in self._list_matches(transition))


def _describe_ambiguity(name: str, path_text: str) -> Fault:
    return Fault(
        f'The column "{name}" may be the field that "{path_text}" removes, since column names depend on which values in'
        " the rows path are lists. Write [] after each key in that path, or move remove before rows.",
        Cause.NAME_CLASH,
    )
