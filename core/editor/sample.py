"""Statistics on the structure of a sample, counted over all its records a column at a time."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress
from operator import attrgetter

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import iter_chunks
from splitwright.core.data.large_value import Spool
from splitwright.core.data.scalars import parse_strings
from splitwright.core.data.thread_pool import map_ordered
from splitwright.core.editor.columns import KIND_BY_JSON_TYPE, can_name_key, escape_lone_surrogates, iter_elements
from splitwright.core.editor.heuristics import are_codes, are_ids, are_record_keys, detect_delimiter, is_item_element
from splitwright.core.kernel.constants import (
    KIND_BOOLEAN,
    KIND_CONTAINER,
    KIND_NULL,
    KIND_NUMBER,
    KIND_OBJECT,
    KIND_STRING,
)
from splitwright.core.naming import truncate_text
from splitwright.core.readers import DEFAULT_INPUT, InputOptions, Source, get_file_name, read_blocks

# Limits that keep the statistics small, and shallow enough to pickle.
MAX_KEYS = 5_000
MAX_PATHS = 50_000
MAX_DEPTH = 48

_MIN_MANY_KEYS = 24
_MIN_WORD_KEYS = 3
_MAX_PROBED_STRINGS = 64
_BYTES_PER_VALUE = 4
_BLANK_EXAMPLES = (None, '""', "[]", "{}")
_MAX_EXAMPLE_LENGTH = 120
_MAX_EXAMPLE_BYTES = 12 * _MAX_EXAMPLE_LENGTH
"""One character takes at most 12 bytes, as two escapes."""
_ESCAPE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.", re.IGNORECASE)
_PARSER_THREAD_COUNT = 1
_BLOCK_SIZE = 512 << 10
"""A scan needs about 30 times this much memory, and each path of a record costs some Python calls for each block."""


def _find_example(values: Column) -> str | None:
    """Return the start of one value's JSON. Prefer a value that is not empty, 0 or false, and never choose null."""
    example = None
    for kind in KIND_BY_JSON_TYPE.values():
        if kind != KIND_NULL and values.has(kind) and example in _BLANK_EXAMPLES:
            candidates = values.take(values.find_rows(kind))
            if kind & (KIND_NUMBER | KIND_BOOLEAN):
                candidates = candidates.factorize()[1]
                row = int(len(candidates) > 1 and candidates.get_text(0) in (b"0", b"false"))
            else:
                non_empty_rows = candidates.estimate_sizes().is_greater(len("[]")).find_nonzero()
                row = non_empty_rows[0] if non_empty_rows else 0
            text = candidates.get_text(row, _MAX_EXAMPLE_BYTES)[:_MAX_EXAMPLE_BYTES].decode(errors="ignore")
            example = truncate_text(_ESCAPE.sub(_normalize_escape, text), _MAX_EXAMPLE_LENGTH)
    return example


def _normalize_escape(escape: re.Match[str]) -> str:
    """Return the character itself unless JSON requires an escape for it."""
    try:
        character = json.loads(f'"{escape[0]}"')
    except ValueError:  # The escape is truncated.
        return ""
    return escape_lone_surrogates(json.dumps(character, ensure_ascii=False)[1:-1])


class _PathBudget:
    """The number of paths that the statistics of one sample may still add."""

    def __init__(self) -> None:
        self.paths = MAX_PATHS


class PathStatistics:
    """Counts of the values at one path. A path passes through arrays, so `fields` includes the elements' keys."""

    def __init__(self, budget: _PathBudget | None = None, depth: int = 0) -> None:
        self.types: Counter[str] = Counter()
        self.item_types: Counter[str] = Counter()
        self.fields: dict[str, PathStatistics] = {}
        self.entry: PathStatistics | None = None
        """For a keyed object, the merged statistics of all its values. `fields` is then empty."""
        self.example: str | None = None
        self.object_count = 0
        """The number of objects that `fields` was counted over."""
        self.non_empty_list_count = 0
        """The number of arrays that have at least one element."""
        self.is_truncated = False
        """Some nested fields were not counted, because of MAX_KEYS, MAX_PATHS or MAX_DEPTH."""
        self.are_columns = False
        """The keys are the column names of a step's rows, so the value is never treated as a keyed object."""
        self.is_xml_item = False
        """The value is the outermost XML element whose name says that it is an item of a list."""
        self.is_xml_parent = False
        """The value is a lone XML element that counts as a list only because the main list is inside it."""
        self.has_padded_pieces = False
        """Some delimited string has a space next to its delimiter."""
        self._string_bytes = 0
        self._embedded_types: Counter[str] = Counter()
        self._delimiters: Counter[str | None] = Counter()
        self._probed_string_count = 0
        self._key_count_at_last_check = _MIN_MANY_KEYS // 2
        self._budget = budget or _PathBudget()
        self._depth = depth

    @property
    def delimiter(self) -> str | None:
        """The delimiter, if at least a quarter of the probed strings are lists such as `a, b`."""
        for delimiter, count in self._delimiters.most_common():
            if delimiter and count * 4 >= self._delimiters.total():
                return delimiter
        return None

    @property
    def text_types(self) -> Counter[str]:
        """The types of the JSON inside strings. Empty if that is rare enough to be accidental, like a note `[1]`."""
        is_accidental = not self.fields and self._embedded_types.total() * 10 < self.types["string"]
        return Counter() if is_accidental else self._embedded_types

    @property
    def is_keyed_object(self) -> bool:
        return not self.are_columns and (self.entry is not None or self._has_data_keys() or self._has_uniform_entries())

    @property
    def has_ids_as_keys(self) -> bool:
        return not self.are_columns and (self.entry is not None or bool(self.fields and self._has_data_keys()))

    @property
    def size(self) -> int:
        """The estimated total size in bytes of the values' JSON."""
        own_size = self._string_bytes + _BYTES_PER_VALUE * (self.types.total() + self.item_types.total())
        if self.text_types and "object" not in self.types and "array" not in self.types:
            return own_size
        children = [("an id", self.entry)] if self.entry else self.fields.items()
        return own_size + sum(
            (len(key) + 3) * statistics.types.total() + statistics.size for key, statistics in children
        )

    def get_field(self, key: str) -> "PathStatistics | None":
        return self.fields.get(key, self.entry)

    def merge_entries(self, keys: Collection[str] = ()) -> "PathStatistics":
        """Return the merged statistics of the fields `keys`, or of all fields if `keys` is empty."""
        if self.entry:
            return self.entry
        merged = PathStatistics(depth=self._depth + 1)
        for key, statistics in self.fields.items():
            if not keys or key in keys:
                merged._merge(statistics)
        return merged

    def add(self, values: Column) -> None:
        self._count_with_elements(values, self.types)

    def infer_xml_lists(self) -> None:
        """Count the lone elements that can repeat in another XML document as lists of one."""
        self._infer_item_lists()
        for root in self.fields.values():
            root._infer_parent_lists()

    def _infer_item_lists(self, name: str = "", *, is_in_item: bool = False) -> None:
        """Convert each element that repeats elsewhere in the sample, or is named like an item."""
        for key, field in self.fields.items():
            field.is_xml_item = bool(name and field.fields) and not is_in_item and is_item_element(key, name)
            if field.is_xml_item or "array" in field.types:
                field._count_as_list()
            field._infer_item_lists(key, is_in_item=is_in_item or field.is_xml_item)

    def _infer_parent_lists(self) -> None:
        """Convert the elements above the main list, such as a statement, except wrappers that have no other field.

        Paths then have `[]` after them, so column and table names are the same for one statement as for several.
        """
        if branches := [field for field in self.fields.values() if field._contains(_is_record_list)]:
            main = max(branches, key=lambda field: (field._contains(attrgetter("is_xml_item")), field.size))
            if "array" not in main.types and sum(not key.startswith("@xmlns") for key in main.fields) > 1:
                main.is_xml_parent = True
                main._count_as_list()
            if not main.is_xml_item:
                main._infer_parent_lists()

    def _contains(self, test: Callable[["PathStatistics"], bool]) -> bool:
        return test(self) or any(field._contains(test) for field in self.fields.values())

    def _count_as_list(self) -> None:
        for json_type in self.types.keys() & {"object", "string"}:
            count = self.types.pop(json_type)
            self.types["array"] += count
            self.item_types[json_type] += count
            self.non_empty_list_count += count

    def _count_with_elements(self, values: Column, types: Counter[str]) -> None:
        """Count `values` in `types`, and their elements in `item_types`. Deeper elements add only their fields."""
        if not self._count_values(values, types, is_element=False):
            return
        # An explicit stack, since arrays can nest more deeply than Python's recursion limit allows.
        stack: list[Iterator[Column]] = [iter_elements(values)]
        while stack:
            if (elements := next(stack[-1], None)) is None:
                stack.pop()
            elif self._count_values(elements, self.item_types if len(stack) == 1 else Counter(), is_element=True):
                stack.append(iter_elements(elements))

    def _count_values(self, values: Column, types: Counter[str], *, is_element: bool) -> bool:
        """Count `values` and their fields, but not their elements. Return whether any has elements."""
        counts, non_empty_count, string_size, bracketed_count = kernel.summarize_values(values.tape, values.nodes)
        _, object_count, _, number_count, boolean_count, null_count = counts
        for json_type, count in compress(zip(KIND_BY_JSON_TYPE, counts, strict=True), counts):
            types[json_type] += count
        self._string_bytes += string_size
        if not is_element:
            self.non_empty_list_count += non_empty_count
        may_have_content = non_empty_count or string_size or object_count or number_count or boolean_count
        if self.example in _BLANK_EXAMPLES and (may_have_content if self.example else null_count < len(values)):
            self.example = _find_example(values) or self.example
        if object_count:
            self.object_count += object_count
            self._count_members(values)
        if string_size and types is self.types:
            if self._probed_string_count < _MAX_PROBED_STRINGS:
                self._detect_delimiters(values)
            if bracketed_count:
                parsed = parse_strings(values)
                self._count_with_elements(parsed.take(parsed.find_rows(KIND_CONTAINER)), self._embedded_types)
        return non_empty_count > 0

    def _detect_delimiters(self, values: Column) -> None:
        strings = values.take(values.find_rows(KIND_STRING))
        strings = strings.take(strings.measure_sizes().is_greater(len('""')).find_nonzero())
        strings = strings.slice(0, min(len(strings), _MAX_PROBED_STRINGS - self._probed_string_count))
        self._probed_string_count += len(strings)
        for text in filter(None, strings.get_strings()):
            self._delimiters[delimiter := detect_delimiter(text)] += 1
            self.has_padded_pieces |= delimiter is not None and (f"{delimiter} " in text or f" {delimiter}" in text)

    def _count_members(self, objects: Column) -> None:
        for chunk in iter_chunks(objects, KIND_OBJECT):
            tape = chunk.containers.tape
            keys, offsets, members = kernel.group_members(tape, chunk.containers.nodes)
            names = [*map(tape.keys.get_name, keys)]
            for index, name in enumerate(names):
                statistics = self._get_or_create_field(name, names)
                if self.entry:  # All the remaining keys share one path.
                    self.entry.add(Column(tape, members.slice(offsets[index], len(members))))
                    break
                if statistics:
                    statistics.add(Column(tape, members.slice(offsets[index], offsets[index + 1])))

    def _get_or_create_field(self, key: str, sibling_keys: Iterable[str]) -> "PathStatistics | None":
        """Return the statistics for `key`, or None if it is not counted.

        Each time the number of keys doubles, they are tested for being data. If they are, all keys share `entry`.
        """
        if statistics := self.entry or self.fields.get(key):
            return statistics
        if not can_name_key(key):
            return None
        if not self.are_columns and len(self.fields) >= min(2 * self._key_count_at_last_check, MAX_KEYS):
            self._key_count_at_last_check = len(self.fields)
            if len(self.fields) >= MAX_KEYS or self._has_data_keys(sibling_keys):
                return self._collapse()
        if self._depth >= MAX_DEPTH or self._budget.paths <= 0 or len(self.fields) >= MAX_KEYS:
            self.is_truncated = True
            return None
        self._budget.paths -= 1
        statistics = self.fields[key] = PathStatistics(self._budget, self._depth + 1)
        return statistics

    def _has_data_keys(self, uncounted_keys: Iterable[str] = ()) -> bool:
        """Return whether the keys are data: they look like ids, or have similar values and vary between objects.

        True for `{"u17": {"plan": 1}, "u18": {"plan": 2}}`, and False for `{"address1": "a", "address2": "b"}`.
        """
        field_statistics = self.fields.values()
        types = {json_type for statistics in field_statistics for json_type in statistics.types} - {"null"}
        has_many_keys = len(field_statistics) >= _MIN_MANY_KEYS
        if has_many_keys and are_record_keys({*self.fields, *uncounted_keys}):
            return False
        if len(types) != 1:
            return has_many_keys and are_ids(self.fields)
        # The fraction of the objects that have an average key.
        presence_ratio = (
            sum(statistics.types.total() for statistics in field_statistics) / len(field_statistics) / self.object_count
        )
        if types <= {"object", "array"}:
            inner_keys = [key for statistics in field_statistics for key in statistics.fields]
            inner_key_frequency = len(inner_keys) / max(len(set(inner_keys)), 1)
            if has_many_keys:
                return (
                    inner_key_frequency >= len(field_statistics) / 2 or presence_ratio < 0.1 or are_codes(self.fields)
                )
            return are_ids(self.fields) or (inner_key_frequency >= 2 and are_codes(self.fields))
        # A wide record also has many scalar fields, which may be numbered, so it needs stronger evidence.
        if has_many_keys and self._depth > 0 and (self.object_count == 1 or presence_ratio < 0.5):
            return are_codes(self.fields)
        return are_ids(self.fields)

    def _has_uniform_entries(self) -> bool:
        """Return whether all values are objects with the same keys, as in `{"ant": {"legs": 6}, "emu": {"legs": 2}}`.

        It takes at least _MIN_WORD_KEYS keys. Keys that several objects all have are field names, so they give False.
        """
        field_statistics = self.fields.values()
        if len(field_statistics) < _MIN_WORD_KEYS or any(
            {*statistics.types} != {"object"} for statistics in field_statistics
        ):
            return False
        first, *others = (statistics.fields.keys() for statistics in field_statistics)
        is_fixed = self.object_count > 1 and all(
            statistics.object_count == self.object_count for statistics in field_statistics
        )
        return bool(first) and not is_fixed and all(keys == first for keys in others)

    def _collapse(self) -> "PathStatistics":
        """Merge all `fields` into `entry`, and return it."""
        fields, self.fields = self.fields, {}
        self._budget.paths += sum(statistics._count_paths() for statistics in fields.values()) - 1
        self.entry = PathStatistics(self._budget, self._depth + 1)
        for statistics in fields.values():
            self.entry._merge(statistics)
        return self.entry

    def _count_paths(self) -> int:
        return 1 + sum(
            statistics._count_paths() for statistics in ([self.entry] if self.entry else self.fields.values())
        )

    def _merge(self, other: "PathStatistics") -> None:
        self.types.update(other.types)
        self.item_types.update(other.item_types)
        self._embedded_types.update(other._embedded_types)
        self._delimiters.update(other._delimiters)
        self._probed_string_count += other._probed_string_count
        self.object_count += other.object_count
        self._string_bytes += other._string_bytes
        self.non_empty_list_count += other.non_empty_list_count
        self.has_padded_pieces |= other.has_padded_pieces
        self.is_truncated |= other.is_truncated
        if other.example and self.example in _BLANK_EXAMPLES:
            self.example = other.example
        if other.entry:
            (self.entry or self._collapse())._merge(other.entry)
        for key, statistics in other.fields.items():
            if target := self._get_or_create_field(key, other.fields):
                target._merge(statistics)


def _is_record_list(statistics: PathStatistics) -> bool:
    return "object" in statistics.item_types


class Sample:
    """Statistics on the records added so far. Its size is bounded, and it can be pickled."""

    def __init__(self, records: Sequence[bytes] = (), *, are_rows: bool = False) -> None:
        self.root = PathStatistics()
        self.root.are_columns = are_rows
        self.add(Column.from_json(records))

    def add(self, records: Column) -> None:
        self.root.add(records)

    def add_source(
        self, source: Source, options: InputOptions = DEFAULT_INPUT, block_size: int = _BLOCK_SIZE
    ) -> Column | None:
        """Add the valid records of an input, and return the first of them, if there is one.

        Another thread parses the next block while this one counts.
        """
        first_record = None
        options = options.resolve_format(get_file_name(source))
        self.root.are_columns |= options.format == "csv"
        is_small = isinstance(source, bytes) and len(source) <= block_size
        thread_count = 0 if is_small else _PARSER_THREAD_COUNT
        blocks = read_blocks(source, options, block_size=block_size, create_spool=partial(Spool, thread_count))
        for records in map_ordered(lambda block: block.parse().batch.values, blocks, thread_count):
            self.add(records)
            if first_record is None and len(records):
                first_record = records.slice(0, 1)
        if options.format == "xml":
            self.root.infer_xml_lists()
        return first_record

    @property
    def record_count(self) -> int:
        """The number of records added. A record that is an array counts as its elements."""
        return self.root.types.total() - self.root.types["array"] + self.root.item_types.total()
