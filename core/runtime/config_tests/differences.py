"""Compares a stream of expected JSON records with a stream of actual ones, and describes where they differ."""

import json
from collections import deque
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

from msgspec import UNSET

from splitwright.core.naming import format_count, format_list, truncate_text

_WINDOW_SIZE = 100
"""The number of records that are kept from the first difference on, to tell a missing record from a changed one."""
_MAX_VALUE_LENGTH = 80
_CONTEXT_LENGTH = 20


class RecordComparison:
    """Matches records as they arrive from either side, and holds only those that have no counterpart yet.

    Whitespace and string escapes are ignored. The order of keys and the literals of numbers are not.
    """

    def __init__(self, noun: str, suffix: str = "") -> None:
        """`noun` and `suffix` name a record in a description: `output` and ` of orders` give "Output 2 of orders"."""
        self._noun, self._suffix = noun, suffix
        self._pending: tuple[deque[bytes], deque[bytes]] = (deque(), deque())
        self._counts = [0, 0]
        self._matched_count = 0

    def add(self, record: bytes, *, is_actual: bool) -> None:
        self._counts[is_actual] += 1
        own, other = self._pending[is_actual], self._pending[not is_actual]
        if not own and other and (record == other[0] or _normalize(record) == _normalize(other[0])):
            other.popleft()
            self._matched_count += 1
        elif not other or len(own) < _WINDOW_SIZE:
            own.append(record)

    def iter_differences(self) -> Iterator[str]:
        expected_count, actual_count = self._counts
        if expected_count != actual_count:
            yield f"Expected {format_count(expected_count, self._noun)}{self._suffix}, got {actual_count:,}."
        expected, actual = ([*map(_normalize, [*records][:_WINDOW_SIZE])] for records in self._pending)
        opcodes = SequenceMatcher(None, expected, actual, autojunk=False).get_opcodes()
        if max(self._counts) > self._matched_count + _WINDOW_SIZE and len(opcodes) > 1:
            del opcodes[-1]  # The counterparts of the last records may be outside the window.
        for tag, expected_start, expected_stop, actual_start, actual_stop in opcodes:
            indices = zip_longest(range(expected_start, expected_stop), range(actual_start, actual_stop))
            for expected_index, actual_index in () if tag == "equal" else indices:
                number = self._matched_count + (expected_index if actual_index is None else actual_index) + 1
                location = f"{self._noun.capitalize()} {number:,}{self._suffix}"
                yield from _compare_values(
                    UNSET if expected_index is None else _decode(expected[expected_index]),
                    UNSET if actual_index is None else _decode(actual[actual_index]),
                    location,
                )


def _decode(record: bytes | str) -> Any:
    """A number becomes the bytes of its literal, so that it equals neither a string nor another literal."""
    return json.loads(record, parse_int=str.encode, parse_float=str.encode)


def _encode(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_encode(key)}:{_encode(member)}" for key, member in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_encode, value)) + "]"
    return value.decode() if isinstance(value, bytes) else json.dumps(value, ensure_ascii=False)


def _normalize(record: bytes) -> str:
    return _encode(_decode(record))


def _compare_values(expected: object, actual: object, location: str, path: str = "") -> Iterator[str]:
    """Yield a description of each difference. UNSET is a missing value, and `path` is that of both values."""
    prefix = f"{location}, at {path}" if path else location
    if isinstance(expected, dict) and isinstance(actual, dict):
        for label, own, other in (("missing", expected, actual), ("unexpected", actual, expected)):
            if paths := [truncate_text(_join_path(path, key), _MAX_VALUE_LENGTH) for key in own if key not in other]:
                yield f"{location}: {label} {format_list(paths)}."
        expected_keys, actual_keys = (
            [key for key in expected if key in actual],
            [key for key in actual if key in expected],
        )
        for key in expected_keys:
            yield from _compare_values(expected[key], actual[key], location, _join_path(path, key))
        if keys := next((pair for pair in zip(expected_keys, actual_keys, strict=True) if pair[0] != pair[1]), None):
            yield f"{prefix}: expected the key {_encode(keys[0])} before {_encode(keys[1])}."
    elif isinstance(expected, list) and isinstance(actual, list):
        for index, pair in enumerate(zip_longest(expected, actual, fillvalue=UNSET)):
            yield from _compare_values(*pair, location, f"{path}[{index}]")
    elif expected != actual:
        texts = ["nothing" if value is UNSET else _encode(value) for value in (expected, actual)]
        expected_text, actual_text = _abbreviate_pair(*texts)
        yield f"{prefix}: expected {expected_text}, got {actual_text}."


def _join_path(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def _abbreviate_pair(first: str, second: str) -> list[str]:
    """Shorten two texts so that the first character at which they differ is still shown."""
    offset = next((offset for offset, pair in enumerate(zip_longest(first, second)) if pair[0] != pair[1]), 0)
    start = offset - _CONTEXT_LENGTH if offset > _MAX_VALUE_LENGTH - _CONTEXT_LENGTH else 0
    return [truncate_text("…" * bool(start) + text[start:], _MAX_VALUE_LENGTH) for text in (first, second)]
