"""Matching object keys against all the paths of a `remove` step at once, as a state machine."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.containers import Children
from splitwright.core.data.objects import build_key_table
from splitwright.core.data.paths import ALL_ENTRIES, KeyPath, Segment, Wildcard
from splitwright.core.kernel import IntArray, KeyTable
from splitwright.core.steps.remove.segments import ANY_NUMBER_SUFFIX, Segments
from splitwright.core.steps.unpack.unique_keys import NUMBER_SUFFIX

_MAX_CACHED_TRANSITIONS = 6000

Position = tuple[int, int]
"""The index of a path, and the number of its segments that have matched."""


class Target(NamedTuple):
    path: KeyPath
    option: str
    path_text: str
    is_alias: bool
    """The path is an alias of a path in the config."""
    is_quoted: bool
    """The config has the last key in quotes, so an ambiguous dotted key is a different field."""
    original_index: int | None = None
    """The index of the configured path that this is or was derived from, or None if every layout alias applies."""
    split_depths: frozenset[int] = frozenset()
    """The indices of the segments that follow a separator other than `.` in the configured name."""
    record_paths: frozenset[Segments] = frozenset()
    """The field's paths from the objects that are or were records, and whose keys may thus be flattened columns."""

    def is_record_key(self, name: str | None) -> bool:
        return name is not None and any(len(path) in count_matching_segments(name, path) for path in self.record_paths)


class Transition(NamedTuple):
    """What happens to a member with one particular key."""

    positions: tuple[Position, ...]
    """The positions that the key reaches. A depth past the path's length means that the key is below the path."""
    next_state: "MatchState | None"
    """The paths that continue inside the member's value."""
    is_target: bool
    is_below_target: bool
    """The key continues past a path, as a column does that was flattened from the value there."""
    is_entry: bool
    """The key was matched by `*` or a key list, so a fault inside the member rejects only the member."""


class MatchState:
    """The paths that continue into some objects."""

    def __init__(self, targets: Sequence[Target], positions: Sequence[Position]) -> None:
        self.positions = positions
        self._targets = targets
        self._literal_prefixes = [_get_literal_prefix(targets[index].path.keys[depth:]) for index, depth in positions]
        self._transitions: dict[tuple[frozenset[str], bool], Transition | None] = {}
        self._next_states: dict[tuple[Position, ...], MatchState] = {}

    def get_transition(self, key_aliases: frozenset[str], *, matches_prefix: bool = True) -> Transition | None:
        """Return the transition for a key with these aliases, or None if it matches no path.

        With `matches_prefix`, a path also matches a key that continues past it.
        """
        try:
            return self._transitions[key_aliases, matches_prefix]
        except KeyError:
            if len(self._transitions) > _MAX_CACHED_TRANSITIONS:
                self._transitions = {}
            transition = self._compute_transition(key_aliases, matches_prefix)
            self._transitions[key_aliases, matches_prefix] = transition
            return transition

    def _compute_transition(self, key_aliases: frozenset[str], matches_prefix: bool) -> Transition | None:
        key_aliases |= {
            name[: suffix.start()] + ANY_NUMBER_SUFFIX + name[suffix.end() :]
            for name in key_aliases
            for suffix in NUMBER_SUFFIX.finditer(name)
        }
        reached: list[Position] = []
        continuing: list[Position] = []
        is_entry = False
        # For a key that matches a path exactly (0) or continues past it (1), the index of the first such path.
        excess: dict[int, int] = {}
        for (index, depth), literal in zip(self.positions, self._literal_prefixes, strict=True):
            segments = self._targets[index].path.keys[depth:]
            candidates = (name for name in key_aliases if name.startswith(literal) or literal.startswith(name))
            for count in sorted({count for name in candidates for count in count_matching_segments(name, segments)}):
                if count > len(segments) and not matches_prefix:
                    break
                # A path finds nothing in a value that an earlier path has removed.
                is_removed = bool(excess) and min(excess.values()) < index
                if count >= len(segments):
                    excess.setdefault(count - len(segments), index)
                if not is_removed:
                    reached.append((index, depth + count))
                if count < len(segments) and not is_removed:
                    continuing.append((index, depth + count))
                    is_entry |= any(isinstance(segment, Wildcard) for segment in segments[:count])
        if not reached:
            return None
        return Transition(tuple(reached), self._get_state(tuple(continuing)), 0 in excess, 1 in excess, is_entry)

    def _get_state(self, positions: tuple[Position, ...]) -> "MatchState | None":
        if positions and positions not in self._next_states:
            self._next_states[positions] = MatchState(self._targets, positions)
        return self._next_states.get(positions)


def get_source_keys(keys: KeyTable, key: int) -> tuple[str, ...]:
    """Return the keys that `rows` joined into `key`."""
    parts = keys.get_parts(key)
    return (*get_source_keys(keys, parts[0]), *get_source_keys(keys, parts[1])) if parts else (keys.get_name(key),)


def mark_objects_with_keys(members: Children, keys: Iterable[int]) -> IntArray:
    """Return the mask of the objects of `members.chunk` that have any of `keys`."""
    tape = members.values.tape
    is_match = build_key_table(tape, dict.fromkeys(keys, 1)).take(kernel.get_keys(tape, members.values.nodes))
    return is_match.sum_by_group(members.parent_rows, len(members.chunk.containers)).is_greater(0)


def count_matching_segments(name: str, segments: Sequence[Segment]) -> set[int]:
    """Return how many leading segments a dotted name can match, or one more than all if it continues past them.

    A key in a keyed object may contain dots, as an email address does, so `*` matches one or more parts of the name.
    For the segments `users`, `*`, `ssn`, the name `users.ann.ssn` gives {2, 3}.
    """
    text, ends, counts = f"{name}.", {0}, set()
    for count, segment in enumerate((*segments, ALL_ENTRIES), 1):
        if segment == ALL_ENTRIES:
            ends = {end + 1 for end in range(min(ends), len(text)) if text[end] == "."}
        else:
            keys = segment.keys if isinstance(segment, Wildcard) else (str(segment),)
            ends = {end + len(key) + 1 for end in ends for key in keys if text.startswith(f"{key}.", end)}
        if not ends:
            break
        if len(text) in ends:
            counts.add(count)
    return counts


def _get_literal_prefix(segments: Sequence[Segment]) -> str:
    count = next((index for index, segment in enumerate(segments) if not isinstance(segment, str)), len(segments))
    return ".".join(map(str, segments[:count]))
