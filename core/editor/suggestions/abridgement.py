"""Shortens a large record, so that a menu or a form can analyze it without delaying the window."""

import json
from collections import Counter
from collections.abc import Iterator, Set
from itertools import islice

from splitwright.core.data.column import Column
from splitwright.core.data.containers import count_children, get_member_keys, iter_chunks
from splitwright.core.data.matching import encode_keys
from splitwright.core.data.objects import get_field, get_names
from splitwright.core.editor.suggestions.lookups import MAX_INDISTINCT_SIZE, is_id_name
from splitwright.core.kernel import Tape, TextIndex
from splitwright.core.kernel.constants import KIND_CONTAINER, KIND_NUMBER, KIND_OBJECT, KIND_STRING

MAX_WHOLE_RECORD_BYTES = 256 << 10
_MAX_WHOLE_CONTAINER_BYTES = 16 << 10
_MAX_STRING_BYTES = 2 << 20
"""A longer string becomes empty. Its truncated start could be mistaken for another encoding."""
_MAX_LEADING_ITEMS = 100
_MAX_LEADING_BYTES = 32 << 10
_MAX_REFERENCED_BYTES = 512 << 10
_MAX_NAMED_MEMBERS = 200
"""An object with more members is shortened like a list."""
_MAX_ID_FIELDS = 8
_MAX_ITEMS_PER_ID = 3
"""Items of different types may share an id."""


def abridge_record(record: bytes) -> bytes:
    return record if len(record) <= MAX_WHOLE_RECORD_BYTES else abridge_value(Column.from_json([record]))


def abridge_value(value: Column) -> bytes:
    """Keep the first items of each long list or keyed object, and the later items whose ids those refer to.

    A lookup's keys therefore still have their entries, wherever in the record those are. `value` has one row, which
    may have any size.
    """
    ids = _collect_literals(_abridge_value(value, frozenset()))
    text = _abridge_value(value, ids)
    # A short literal such as a quantity keeps items by chance. Without their entries, most keys would have no match.
    later_ids = {literal for literal in _collect_literals(text) if len(literal) > MAX_INDISTINCT_SIZE} - ids
    return _abridge_value(value, ids | later_ids) if later_ids else text


def _collect_literals(text: bytes) -> set[str]:
    """Return the strings and numbers at any depth."""
    return {*_iter_strings(json.loads(text, parse_int=str, parse_float=str))}


def _abridge_value(value: Column, ids: Set[str]) -> bytes:
    size = value.estimate_sizes()[0]
    if size > _MAX_STRING_BYTES and value.has(KIND_STRING):
        return b'""'
    if size <= _MAX_WHOLE_CONTAINER_BYTES or not value.has(KIND_CONTAINER):
        return value.get_text(0)
    is_object = value.has(KIND_OBJECT)
    if is_object and count_children(value)[0] <= _MAX_NAMED_MEMBERS:
        texts = [_abridge_child(child, ids) for _, child in _iter_each_child(value)]
    else:
        leading = _abridge_children(islice(_iter_each_child(value), _MAX_LEADING_ITEMS), ids, _MAX_LEADING_BYTES)
        referenced = (pair for pair in _iter_referenced_children(value, ids) if pair[0] not in leading)
        by_index = leading | _abridge_children(referenced, ids, _MAX_REFERENCED_BYTES) if ids else leading
        texts = [by_index[index] for index in sorted(by_index)]
    return (b"{%s}" if is_object else b"[%s]") % b",".join(texts)


def _abridge_child(child: Column, ids: Set[str]) -> bytes:
    """Return an element, or a member with its key."""
    key = get_member_keys(child).get_text(0)
    return key + b":" * bool(key) + _abridge_value(child, ids)


def _abridge_children(children: Iterator[tuple[int, Column]], ids: Set[str], byte_budget: int) -> dict[int, bytes]:
    """Return the texts of the leading `children` by index, until their original sizes use up `byte_budget`."""
    texts = {}
    for index, child in children:
        texts[index] = _abridge_child(child, ids)
        if (byte_budget := byte_budget - child.estimate_sizes()[0]) <= 0:
            break
    return texts


def _iter_each_child(container: Column) -> Iterator[tuple[int, Column]]:
    for chunk in iter_chunks(container, KIND_CONTAINER):
        children = chunk.explode(KIND_CONTAINER).values
        yield from ((chunk.first_index + row, children.slice(row, row + 1)) for row in range(len(children)))


def _iter_referenced_children(container: Column, ids: Set[str]) -> Iterator[tuple[int, Column]]:
    """Yield each child whose member name, or whose field that is named like an id, is one of `ids`, with its index."""
    id_index, id_fields = TextIndex(), None
    id_index.add(encode_keys([Column.from_strings(ids, Tape())]))
    counts: Counter[tuple[int, int]] = Counter()
    for chunk in iter_chunks(container, KIND_CONTAINER):
        children = chunk.explode(KIND_CONTAINER).values
        if id_fields is None:
            names = get_names(children.slice(0, min(len(children), _MAX_LEADING_ITEMS)))
            id_fields = sorted(filter(is_id_name, names), key=len)[:_MAX_ID_FIELDS]
        is_object = container.has(KIND_OBJECT)
        if not (is_object or id_fields):
            return
        columns = [get_member_keys(children)] if is_object else [get_field(children, name) for name in id_fields]
        for field_index, keys in enumerate(columns):
            scalars = keys.keep_where(keys.match(KIND_STRING | KIND_NUMBER))
            codes = id_index.find(encode_keys([scalars], numbers_match_strings=True))
            for row in codes.is_greater(-1).find_nonzero():
                if counts[field_index, codes[row]] < _MAX_ITEMS_PER_ID:
                    counts[field_index, codes[row]] += 1
                    yield chunk.first_index + row, children.slice(row, row + 1)


def _iter_strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _iter_strings(child)
