"""Finding the transition of each member of some objects, which can depend on the other members of its object."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Children, Chunk
from splitwright.core.data.objects import build_key_table
from splitwright.core.data.paths import KeyPath, Wildcard, parse_path
from splitwright.core.engine.operator import Faults
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import KIND_OBJECT
from splitwright.core.steps.dotted_keys import (
    DISTINCT,
    DottedKeyClassifier,
    PrefixMatch,
    add_ambiguity_faults,
    iter_key_splits,
)
from splitwright.core.steps.remove.key_names import KeyNamer
from splitwright.core.steps.remove.layout_aliases import AliasResolver, LayoutAlias
from splitwright.core.steps.remove.matching import MatchState, Target, Transition


class MemberMatcher:
    def __init__(
        self, targets: Sequence[Target], namer: KeyNamer, state: MatchState, objects: Column, *, is_top_level: bool
    ) -> None:
        self.state = state
        self._targets = targets
        self._namer = namer
        self._is_top_level = is_top_level
        self._classifier = DottedKeyClassifier(objects, partial(_is_target, namer, state))

    def match_chunk(self, chunk: Chunk, faults: Faults) -> tuple[Children, list[tuple[Transition, IntArray]]] | None:
        """Return the members and the rows of each transition, or None if no key matches. Update `faults`."""
        state, tape = self.state, chunk.containers.tape
        keys = kernel.summarize_keys(tape, chunk.containers.nodes)[0]
        names = {key: self._namer.get_names(tape, key) for key in keys}
        transitions = {key: state.get_transition(names[key]) for key in keys}
        aliases = self._find_matching_aliases(tape, keys)
        if not aliases and not any(transitions.values()):
            return None
        members = chunk.explode(KIND_OBJECT)
        codes: dict[Transition | None, int] = {None: 0}
        member_codes, classes, matches = self._encode_members(members, names, codes)
        if aliases:
            is_aliased, alias_faults = AliasResolver(self._targets, state, members, transitions, aliases).resolve()
            faults |= alias_faults
            all_names = {key: names[key].union(alias.name for alias in aliases[key]) for key in aliases}
            alias_codes, alias_classes, alias_matches = self._encode_members(members, all_names, codes)
            member_codes = is_aliased.select(alias_codes, member_codes)
            classes, matches = is_aliased.select(alias_classes, classes), matches | alias_matches
        if matches:
            add_ambiguity_faults(faults, members, classes, matches)
        transitions_by_code = [*codes]
        groups = member_codes.group_indices(len(codes))
        return members, [(transition, rows) for code, rows in groups if (transition := transitions_by_code[code])]

    def _encode_members(
        self, members: Children, names: dict[int, frozenset[str]], codes: dict[Transition | None, int]
    ) -> tuple[IntArray, IntArray, dict[int, list[PrefixMatch]]]:
        """Return each member's transition code and dotted-key class, and the paths that end inside each key id.

        `names` has the names of each key id. A transition that `codes` lacks is added to it.
        """
        tape = members.values.tape
        member_keys = kernel.get_keys(tape, members.values.nodes)

        def encode_transitions(*, matches_prefix: bool) -> IntArray:
            codes_by_key = {
                key: codes.setdefault(self.state.get_transition(key_names, matches_prefix=matches_prefix), len(codes))
                for key, key_names in names.items()
            }
            return build_key_table(tape, codes_by_key).take(member_keys)

        member_codes = encode_transitions(matches_prefix=True)
        matches = {
            key: [*self._iter_prefix_matches(tape, key, key_names)]
            for key, key_names in names.items()
            if (transition := self.state.get_transition(key_names)) and transition.is_below_target
        }
        if not matches:
            return member_codes, kernel.fill_array(DISTINCT, len(member_codes)), matches
        classes = self._classifier.classify_members(members, matches)
        return classes.select(member_codes, encode_transitions(matches_prefix=False)), classes, matches

    def _find_matching_aliases(self, tape: Tape, keys: IntArray) -> dict[int, set[LayoutAlias]]:
        """Return the layout aliases of each key that has one which matches a path."""
        return {
            key: aliases
            for key in keys
            if (aliases := self._namer.find_layout_aliases(tape, key))
            and self.state.get_transition(frozenset(alias.name for alias in aliases))
        }

    def _iter_prefix_matches(self, tape: Tape, key: int, names: frozenset[str]) -> Iterator[PrefixMatch]:
        """Yield a match for each path that ends inside `key`, whose aliases are `names`."""
        exact = self.state.get_transition(names, matches_prefix=False)
        for origin_tape, origin in self._namer.find_origins(tape, key):
            for split in iter_key_splits(origin_tape.keys, origin):
                prefixes = frozenset(name.removesuffix(split.suffix) for name in names if name.endswith(split.suffix))
                transition = self.state.get_transition(prefixes, matches_prefix=False)
                for index, depth in transition.positions if transition else ():
                    if depth == len((target := self._targets[index]).path.keys):
                        is_top_level = split.is_outermost and self._is_top_level
                        is_resolved = target.is_quoted or (exact and exact.is_target)
                        remedy = None if is_resolved else _describe_remedy(target.path_text)
                        yield PrefixMatch(split, is_top_level or target.is_record_key(split.source_prefix), remedy)


def _is_target(namer: KeyNamer, state: MatchState, tape: Tape, key: int) -> bool:
    names = namer.get_names(tape, key).union(alias.name for alias in namer.find_layout_aliases(tape, key))
    return bool((transition := state.get_transition(names)) and transition.is_target)


@lru_cache(maxsize=256)
def _describe_remedy(path_text: str) -> str:
    path = parse_path(path_text)
    quoted_path = f"{KeyPath(path.keys[:-1], path.marked)}{Wildcard((path.last_key,))}"
    return f"To keep it, write the path as {quoted_path}. To delete it, add its path to also."
