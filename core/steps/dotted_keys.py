"""Deciding whether a key such as `a.b` was flattened from the field `a`, and so is deleted together with it.

A key that a step has joined remembers its parts. For a dot in a key of the input, there are two signs that the key is
a different field: its object is nested and not a flat record, or that object also has a value for `a`. With neither,
the key is flattened. With both, it is distinct. With one, it is distinct if it has the form of a qualified name, as
`app.kubernetes.io/name` has. Otherwise deleting it could lose data and keeping it could leak data, so it is ambiguous.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Children, iter_chunks
from splitwright.core.data.objects import build_key_table, get_field
from splitwright.core.engine.operator import Fault, Faults
from splitwright.core.engine.report import Cause
from splitwright.core.kernel import IntArray, KeyTable, Tape
from splitwright.core.kernel.constants import KIND_ARRAY, KIND_BOOLEAN, KIND_NUMBER, KIND_OBJECT, KIND_STRING

DISTINCT, AMBIGUOUS, FLATTENED = 0, 1, 3
"""The classes of a key. The bitwise OR of two is the greater one."""

_QUALIFIED_NAME = re.compile(r"[^.][/@]")


class KeySplit(NamedTuple):
    """A key's name, divided at a dot or at a separator that a step has inserted."""

    prefix: str
    suffix: str
    """The rest of the name, with dots in place of separators. It starts with a dot."""
    source_prefix: str | None
    """The part of the input's key that is before the dot, or None if a step has joined the key here."""
    is_outermost: bool
    """The input's key starts the name."""
    is_qualified: bool
    """The rest of the input's key looks like a domain with a path, or like an email address."""


class PrefixMatch(NamedTuple):
    """A configured name that matches the prefix of a key."""

    split: KeySplit
    is_in_record: bool
    """The input's key may be a column of a flat record."""
    remedy: str | None
    """The advice for an ambiguous key, or None if the config says that such a key is distinct."""

    def classify(self, *, has_prefix_value: bool) -> int:
        sign_count = has_prefix_value + (not self.is_in_record)
        if self.split.source_prefix is None or not sign_count:
            return FLATTENED
        return AMBIGUOUS if sign_count == 1 and self.remedy and not self.split.is_qualified else DISTINCT


def get_source_name(keys: KeyTable, key: int) -> str:
    """Return the name of `key`, with dots in place of the separators that steps have inserted."""
    parts = keys.get_parts(key)
    return ".".join(get_source_name(keys, part) for part in parts) if parts else keys.get_name(key)


def iter_name_splits(name: str) -> Iterator[KeySplit]:
    """Yield a split at each dot in a key of the input."""
    for dot in re.finditer(r"\.", name):
        prefix, suffix = name[: dot.start()], name[dot.start() :]
        yield KeySplit(prefix, suffix, prefix, True, bool(_QUALIFIED_NAME.search(suffix)))


def iter_key_splits(keys: KeyTable, key: int) -> Iterator[KeySplit]:
    name = keys.get_name(key)
    if (parts := keys.get_parts(key)) is None:
        yield from iter_name_splits(name)
        return
    suffix, start = f".{get_source_name(keys, parts[1])}", name.removesuffix(keys.get_name(parts[1]))
    yield from (one._replace(suffix=one.suffix + suffix) for one in iter_key_splits(keys, parts[0]))
    yield KeySplit(keys.get_name(parts[0]), suffix, None, False, False)
    yield from (one._replace(prefix=start + one.prefix, is_outermost=False) for one in iter_key_splits(keys, parts[1]))


class DottedKeyClassifier:
    """Classifies the members of some objects, of which a large one may span several chunks."""

    def __init__(self, objects: Column, is_configured: Callable[[Tape, int], bool]) -> None:
        """`is_configured` says whether a key id is one that the config deletes."""
        self._objects = objects
        self._is_configured = is_configured

    def classify_members(self, members: Children, matches: Mapping[int, Sequence[PrefixMatch]]) -> IntArray:
        """Return the class of each member. A key id that is absent from `matches` is distinct.

        A key with an empty list is flattened: it has matched under an alias, whose prefix is not part of its name.
        """
        tape = members.values.tape
        member_keys = kernel.get_keys(tape, members.values.nodes)
        constant_classes = {key: DISTINCT if key_matches else FLATTENED for key, key_matches in matches.items()}
        classes_by_prefix: dict[tuple[str, int, int], list[int]] = defaultdict(list)
        for key, key_matches in matches.items():
            for match in key_matches:
                with_value, without_value = (match.classify(has_prefix_value=one) for one in (True, False))
                if with_value != without_value and match.split.prefix in self._value_rows:
                    classes_by_prefix[match.split.prefix, with_value, without_value].append(key)
                else:
                    constant_classes[key] |= without_value
        classes = build_key_table(tape, constant_classes).take(member_keys)
        for (prefix, with_value, without_value), keys in classes_by_prefix.items():
            rows = kernel.concatenate_arrays(self._value_rows[prefix])
            by_object = kernel.fill_array(without_value, len(self._objects)).put(
                rows, kernel.fill_array(with_value, len(rows))
            )
            is_match = build_key_table(tape, dict.fromkeys(keys, 1)).take(member_keys)
            classes |= is_match.select(by_object.take(members.get_source_rows()), DISTINCT)
        return classes

    @cached_property
    def _value_rows(self) -> dict[str, list[IntArray]]:
        """By configured name, the objects that have a value without fields. Null and `""` may stand for an object."""
        rows_by_name = defaultdict(list)
        for chunk in iter_chunks(self._objects, KIND_OBJECT):
            tape, nodes = chunk.containers.tape, chunk.containers.nodes
            for key in kernel.summarize_keys(tape, nodes)[0]:
                if self._is_configured(tape, key):
                    values = get_field(chunk.containers, name := tape.keys.get_name(key))
                    has_text = values.keep_where(values.match(KIND_STRING)).measure_sizes().is_greater(len('""'))
                    has_value = has_text | values.match(KIND_NUMBER | KIND_BOOLEAN | KIND_ARRAY)
                    rows_by_name[name].append(chunk.rows.take(has_value.find_nonzero()))
        return rows_by_name


def add_ambiguity_faults(
    faults: Faults, members: Children, classes: IntArray, matches: Mapping[int, Sequence[PrefixMatch]]
) -> None:
    """Add a fault for each object that has an ambiguous member, and no fault yet."""
    tape, indices = members.values.tape, classes.is_equal(AMBIGUOUS).find_nonzero()
    keys = kernel.get_keys(tape, members.values.nodes.take(indices))
    for row, key in zip(members.get_source_rows().take(indices), keys, strict=True):
        if row not in faults:
            split, _, remedy = next(match for match in matches[key] if match.remedy)
            name = tape.keys.get_name(key)
            problem = f'The key "{name}" may be flattened from "{split.prefix}", or be a different field.'
            faults[row] = Fault(f"{problem} {remedy}", Cause.NAME_CLASH)
