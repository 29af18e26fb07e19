"""Detecting that a column name, which is joined with a separator other than `.`, matches more than one field.

With the separator `_`, `users_count` may be a key, or `count` inside `users`. Deleting both could lose data, and
deleting one could leak the other, so the row is rejected. The same applies to each copy of those fields.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, product, starmap
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import iter_children, iter_chunks, number_runs
from splitwright.core.data.objects import build_key_table, extract_members
from splitwright.core.engine.operator import Fault, Faults
from splitwright.core.engine.report import Cause
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import KIND_ANY, KIND_ARRAY, KIND_CONTAINER, KIND_OBJECT
from splitwright.core.steps.remove.key_names import KeyNamer
from splitwright.core.steps.remove.matching import MatchState, Target, Transition

_GetNames = Callable[[Tape, int], frozenset[str]]
_Masks = dict[frozenset[int], IntArray]
"""For the indices of the targets that match one key, the mask of the values that contain such a key."""


class _MemberMatch(NamedTuple):
    """Some members of objects, at or below which the targets of `indices` match."""

    transition: Transition
    indices: frozenset[int]
    is_array: IntArray
    object_rows: IntArray


class SeparatorClashFinder:
    def __init__(self, targets: Sequence[Target], namer: KeyNamer) -> None:
        self._targets = targets
        self._namer = namer

    def find_clashes(self, state: MatchState, objects: Column) -> Faults:
        """Return a fault for each object in which a name matches two fields, or is split at a list."""
        if not any(self._targets[index].split_depths for index, _ in state.positions):
            return {}
        matches = [*self._iter_member_matches(state, objects, self._namer.get_dotted_names)]
        clashes = [*self._iter_clashes(matches, len(objects))]
        if self._namer.has_layouts:
            # A key's name in another layout applies only to an object in which the path matches no key's own name.
            is_matched: dict[int | None, IntArray] = {}
            for match in matches:
                for original in {self._targets[index].original_index for index in match.indices} - {None}:
                    is_matched[original] = _add_rows(is_matched.get(original), match.object_rows, len(objects))
            all_matches = self._iter_member_matches(state, objects, self._namer.get_all_dotted_names)
            for index, rows in self._iter_clashes(all_matches, len(objects)):
                mask = is_matched.get(self._targets[index].original_index)
                clashes.append((index, rows if mask is None else rows.take(mask.take(rows).find_zeros())))
        faults: Faults = {}
        for index, rows in sorted(clashes, key=lambda clash: -clash[0]):
            faults |= dict.fromkeys(rows, self._describe_clash(index)) if rows else {}
        return faults

    def _iter_clashes(self, matches: Iterable[_MemberMatch], object_count: int) -> Iterator[tuple[int, IntArray]]:
        """Yield the index of a target that splits a name, and the rows of objects in which that split clashes."""
        masks: dict[tuple[MatchState | None, frozenset[int]], IntArray] = {}
        for transition, indices, is_array, rows in matches:
            group = (transition.next_state, indices)
            masks[group] = _add_rows(masks.get(group), rows, object_count)
            for index, depth in transition.positions:
                if index in indices and depth in self._targets[index].split_depths:
                    yield index, rows.take(is_array.find_nonzero())
        for first, second in combinations(masks, 2):
            # Two matches below one member are compared in its value, which may be a batch of unrelated rows.
            if first[0] is None or first[0] is not second[0]:
                splits = [*starmap(self._find_differing_split, product(first[1], second[1]))]
                if None not in splits:
                    yield min(filter(None, splits)), (masks[first] & masks[second]).find_nonzero()

    def _iter_member_matches(self, state: MatchState, objects: Column, get_names: _GetNames) -> Iterator[_MemberMatch]:
        for chunk in iter_chunks(objects, KIND_OBJECT):
            tape = chunk.containers.tape
            codes: dict[Transition | None, int] = {None: 0}
            codes_by_key = {
                key: codes.setdefault(state.get_transition(get_names(tape, key)), len(codes))
                for key in kernel.summarize_keys(tape, chunk.containers.nodes)[0]
            }
            kinds = {key: KIND_ANY for key, code in codes_by_key.items() if code}
            _, members, parent_rows = extract_members(chunk.containers, kinds)
            member_codes = build_key_table(tape, codes_by_key).take(kernel.get_keys(tape, members.nodes))
            transitions = [*codes]
            for code, rows in member_codes.group_indices(len(codes)):
                transition = transitions[code]
                assert transition
                values, object_rows = members.take(rows), chunk.rows.take(parent_rows.take(rows))
                is_array = values.match(KIND_ARRAY)
                ends = (index for index, depth in transition.positions if depth >= len(self._targets[index].path.keys))
                if indices := frozenset(ends):
                    yield _MemberMatch(transition, indices, is_array, object_rows)
                elif transition.next_state:
                    for indices, mask in self._search_values(transition.next_state, values, get_names).items():
                        found = mask.find_nonzero()
                        yield _MemberMatch(transition, indices, is_array.take(found), object_rows.take(found))

    def _search_values(self, state: MatchState, values: Column, get_names: _GetNames) -> _Masks:
        """A value that consecutive rows share is searched once."""
        if not values.has(KIND_CONTAINER):
            return {}
        run_starts = kernel.mark_shared_runs(values.tape, values.nodes) | values.match(KIND_ANY & ~KIND_CONTAINER)
        distinct = values.take(run_starts.find_nonzero())
        masks: _Masks = {}
        for elements in iter_children(distinct, KIND_ARRAY) if distinct.has(KIND_ARRAY) else ():
            for indices, mask in self._search_values(state, elements.values, get_names).items():
                rows = elements.get_source_rows().take(mask.find_nonzero())
                masks[indices] = _add_rows(masks.get(indices), rows, len(distinct))
        for _, indices, _, rows in self._iter_member_matches(state, distinct, get_names):
            masks[indices] = _add_rows(masks.get(indices), rows, len(distinct))
        return {indices: mask.take(number_runs(run_starts)) for indices, mask in masks.items()}

    def _find_differing_split(self, *indices: int) -> int | None:
        """If one of two targets splits a name that the other has as one key, return the index of the former."""
        for index, other_index in (indices, indices[::-1]):
            target, other = self._targets[index], self._targets[other_index]
            keys, other_keys = target.path.keys, other.path.keys
            for depth in target.split_depths if target.path_text == other.path_text else ():
                tail = keys[depth + 1 :]
                has_same_tail = len(other_keys) > len(tail) and other_keys[len(other_keys) - len(tail) :] == tail
                name = str(other_keys[-len(tail) - 1]) if has_same_tail else ""
                if name != keys[depth] and name.endswith(str(keys[depth])) and name in target.path_text:
                    return index
        return None

    def _describe_clash(self, index: int) -> Fault:
        target = self._targets[index]
        return Fault(
            f'"{target.path_text}" may name {target.path} or another field, because a key can contain the separator'
            " of rows. Write a dot between the keys of the field to remove, or move remove before rows.",
            Cause.NAME_CLASH,
        )


def _add_rows(mask: IntArray | None, rows: IntArray, row_count: int) -> IntArray:
    return (kernel.fill_array(0, row_count) if mask is None else mask).put(rows, kernel.fill_array(1, len(rows)))
