"""Remembering how keys were derived, for a step that stores its records as text."""

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import NULL_NODE


class DerivedKeys:
    """The flattened and tagged keys of earlier tapes. Text has only their names, and not their source paths."""

    def __init__(self) -> None:
        self._tapes: list[Tape] = []
        """Empty until the first call of `record`, and then of one tape."""
        self._keys_by_name: dict[str, list[tuple[Tape, int]]] = {}

    def record(self, tape: Tape) -> None:
        """Copy the keys to a new tape, which interns equal keys, and so does not grow with each call."""
        target = Tape()
        for source in (*self._tapes, tape):
            _build_exemplar(source).copy_to(target)
        self._tapes, self._keys_by_name = [target], {}
        for key in _find_derived_keys(target):
            self._keys_by_name.setdefault(target.keys.get_name(key), []).append((target, key))

    def find_origins(self, tape: Tape, key: int) -> list[tuple[Tape, int]]:
        """Return the recorded keys that have the name of `key` if it is plain and there are any, or else `key`."""
        if not self._keys_by_name or _is_derived(tape, key):
            return [(tape, key)]
        return self._keys_by_name.get(tape.keys.get_name(key), [(tape, key)])


def _is_derived(tape: Tape, key: int) -> bool:
    return bool(tape.keys.get_parts(key) or tape.keys.get_tag(key))


def _find_derived_keys(tape: Tape) -> IntArray:
    return IntArray(key for key in range(1, len(tape.keys)) if _is_derived(tape, key))


def _build_exemplar(tape: Tape) -> Column:
    """Return an object that has each derived key of `tape`."""
    keys = _find_derived_keys(tape)
    nulls, rows = kernel.fill_array(NULL_NODE, len(keys)), kernel.fill_array(0, len(keys))
    return Column(tape, kernel.implode(tape, nulls, rows, 1, keys))
