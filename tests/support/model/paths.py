"""Path resolution for the reference model."""

from contextlib import suppress
from typing import NamedTuple

from splitwright.core.data.paths import Wildcard, parse_path
from support.exact import loads

MISSING, NOT_TRAVERSABLE, IN_JSON_TEXT = object(), object(), object()


class RejectError(Exception):
    def __init__(self, cause="Source data"):
        self.cause = cause


def require(condition):
    """Reject the current value with the cause "Source data" unless `condition` holds."""
    if not condition:
        raise RejectError


def parse_embedded_json(value):
    """Return the list or object that the string `value` encodes, or else `value` itself."""
    with suppress(ValueError):
        if isinstance(value, str) and isinstance(found := loads(value), list | dict):
            return found
    return value


def is_json_text_with_key(value, key):
    """Return whether `value` is a string of JSON. Invalid or doubly encoded JSON counts if it contains `key`."""
    return isinstance(value, str) and (
        parse_embedded_json(value) is not value or f'"{key}"' in value.replace('\\"', '"')
    )


def iter_key_matches(parent, keys, depth, marked=()):
    """Yield `(key, next depth)` for each key of `parent` that matches: `a` first, then `a.b.c`, then `a.b`."""
    for stop in (depth + 1, *range(len(keys), depth + 1, -1)):
        joinable = all(isinstance(key, str) for key in keys[depth:stop]) and not {*range(depth, stop - 1)} & {*marked}
        if joinable and isinstance(parent, dict) and (key := ".".join(keys[depth:stop])) in parent:
            yield key, stop


def select_entry_keys(parent, segment):
    return [key for key in parent if key in (segment.keys or parent)] if isinstance(parent, dict) else []


def get_element(value, index):
    return value[index] if isinstance(value, list) and -len(value) <= index < len(value) else MISSING


def get_entry_key(entry, key):
    return entry.get("_key", key) if isinstance(entry, dict) else key


class PathResult(NamedTuple):
    values: list
    """IN_JSON_TEXT represents a value inside a string of JSON."""
    is_list: bool

    @classmethod
    def from_record(cls, record, path_text, *, keeps_gaps=False):
        """With `keeps_gaps`, an element that lacks the value gives None."""
        return _read(record, parse_path(path_text, allows_indices=True), 0, keeps_gaps)

    @property
    def value(self):
        require(IN_JSON_TEXT not in self.values)
        return self.values if self.is_list else next(iter(self.values), MISSING)


def _read(value, path, depth, keeps_gaps):
    def read(child, child_depth):
        return _read(child, path, child_depth, keeps_gaps)

    def gather(results):
        lists = ([None] if keeps_gaps and not one.is_list and not one.values else one.values for one in results)
        return PathResult([found for values in lists for found in values], is_list=True)

    if depth == len(path.keys):
        return PathResult([] if value is MISSING else [value], is_list=False)
    segment = path.keys[depth]
    if is_json_text_with_key(value, segment):
        return PathResult([IN_JSON_TEXT], is_list=False)
    if isinstance(segment, int):
        return read(get_element(value, segment), depth + 1)
    if isinstance(value, list):
        return gather(read(element, depth) for element in value)
    if not isinstance(value, dict):
        return PathResult([], is_list=False)
    if isinstance(segment, Wildcard):
        if path.keys[depth + 1 :] == ("_key",):
            return PathResult(
                [get_entry_key(value[key], key) for key in select_entry_keys(value, segment)], is_list=True
            )
        return gather(read(value[key], depth + 1) for key in select_entry_keys(value, segment))
    matches = iter_key_matches(value, path.keys, depth, path.marked)
    result = next((read(value[key], stop) for key, stop in matches), PathResult([], is_list=False))
    return gather([result]) if depth - 1 in path.marked else result
