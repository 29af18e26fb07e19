"""Finds the likely source of a field of ids, by matching the sample's values."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import Chunk, get_member_keys
from splitwright.core.data.matching import encode_keys
from splitwright.core.data.paths import KeyPath, Wildcard, parse_path
from splitwright.core.editor.fields import ROOT_PATH, format_relative_path, read_values_at, unnest_values
from splitwright.core.editor.rules.base import Options
from splitwright.core.editor.tree import Node
from splitwright.core.editor.tree_search import walk_tree
from splitwright.core.kernel import IntArray, TextArray, TextIndex
from splitwright.core.kernel.constants import (
    KIND_CONTAINER,
    KIND_NUMBER,
    KIND_STRING,
    MISSING_NODE,
)
from splitwright.core.naming import is_plural, make_unique_name, singularize

_MAX_VISITED_NODES = 2000
_MAX_SOURCES = 60
_MAX_FIELDS = 40
_MAX_SAMPLE_BYTES = 4 << 20
_MIN_MATCHED_SHARE = 0.5
_MIN_DISTINCT_SHARE = 0.9
MAX_INDISTINCT_SIZE = 4
"""A literal of up to this many bytes, such as a quantity, often equals an id by chance."""
_ID_WORDS = {"id", "key", "code", "ref", "reference", "sku", "uuid", "guid", "index", "idx"}
_GENERIC_WORDS = {*_ID_WORDS, "data"}
_INDEX_WORDS = {"index", "idx"}
_TYPE_KEYS = ("type", "__typename")
_LABEL_KEYS = ("name", "title", "label", "display_name", "displayName")


class LookupSuggestion(NamedTuple):
    key: Node
    source: Node
    options: Options
    """Every option but `on_missing`. None stands for the default."""
    matched_count: int
    key_count: int
    """The number of distinct keys in the sample."""

    def describe_matches(self) -> str:
        return f"has {self.matched_count:,} of {self.key_count:,} keys"


def get_owner(node: Node) -> Node:
    """Return the innermost list or keyed entry above `node`, or the record. A lookup extends its objects."""
    return next(one for one in reversed(node.lineage[:-1]) if one.is_list or one.is_wildcard or not one.parent)


def get_entry_node(source: Node, source_keys: Sequence[str] = ()) -> Node:
    """Return the node whose children are the fields of the entries. An object that has the key is one entry."""
    return source if source.is_list or {*source_keys[:1]} & {*source.keys} else source.entries


def name_result(key: Node, source: KeyPath, value: str | None) -> str:
    """Return a name that no field beside `key` has: `event` for `eventId`, or `event_name` with the value `name`.

    The subject of `author.data.id` is `author`. That of a key such as `sku` is the singular of the source.
    """
    owner = get_owner(key)
    names = [node.key for node in reversed(key.lineage[len(owner.lineage) :])]
    subjects = ([word for word in _split_words(name) if singularize(word) not in _GENERIC_WORDS] for name in names)
    subject = next(filter(None, subjects), None) or _split_words(singularize(source.last_key)) or ["match"]
    value_words = _split_words(parse_path(value or "", allows_indices=True).last_key)
    return make_unique_name("_".join(subject + value_words), owner.keys)


class LookupFinder:
    def __init__(self, tree: Node, records: Sequence[bytes]) -> None:
        nodes = [node for node, _ in islice(walk_tree(tree), _MAX_VISITED_NODES)]
        self._nodes = [node for node in nodes if _is_candidate(node)]
        sources = (node for node in self._nodes if _can_be_source(node))
        self._sources = [*islice(sources, _MAX_SOURCES)]
        sizes = IntArray(map(len, records)).accumulate()
        self._records = Column.from_json(records[: len(sizes.is_greater(_MAX_SAMPLE_BYTES).find_zeros())])

    def find_best(self, owner: Node | None = None) -> LookupSuggestion | None:
        """Return the best lookup of any field that is named like an id, in the objects of `owner` if it is given."""
        keys = (node for node in self._nodes if _can_be_key(node) and is_id_name(node.key))
        keys = (node for node in keys if owner is None or get_owner(node).path == owner.path)
        suggestions = (one for key in islice(keys, _MAX_FIELDS) for one in self.find_sources(key)[:1])
        return max(suggestions, key=_rank_suggestion, default=None)

    def find_sources(self, key: Node) -> list[LookupSuggestion]:
        """Return a suggestion for each source that has most of the values of `key`, best first."""
        sources = self._sources if _can_be_key(key) else ()
        best = (max(self._iter_matches(key, source), key=_rank_suggestion, default=None) for source in sources)
        return sorted(filter(None, best), key=_rank_suggestion, reverse=True)

    def _iter_matches(self, key: Node, source: Node) -> Iterator[LookupSuggestion]:
        owner, entry = get_owner(key), get_entry_node(source)
        for key_parts, source_keys, keys, entry_keys in _iter_candidates(self._records, key, source):
            distinct_keys, entry_index = keys.take(TextIndex().add(keys)[1]), TextIndex()
            entry_index.add(entry_keys)
            matched_count = entry_index.find(distinct_keys).is_greater(-1).sum()
            is_unique = len(entry_index) >= _MIN_DISTINCT_SHARE * len(entry_keys)
            if is_unique and matched_count >= _MIN_MATCHED_SHARE * len(distinct_keys):
                value = _find_label(entry, source_keys)
                options = {
                    "path": str(owner.path),
                    "key": format_paths([format_relative_path(owner, part) for part in key_parts]),
                    "source": str(source.path) or ROOT_PATH,
                    "source_key": format_paths(source_keys),
                    "value": value,
                    "to": name_result(key, source.path, value),
                }
                yield LookupSuggestion(key, source, options, matched_count, len(distinct_keys))


class _Candidate(NamedTuple):
    """One way to match a key with the entries of a source."""

    key_parts: list[Node]
    source_keys: list[str]
    keys: TextArray
    entry_keys: TextArray


def _iter_candidates(records: Column, key: Node, source: Node) -> Iterator[_Candidate]:
    """Keys are encoded with their scope, which is the innermost value that contains both `key` and `source`."""
    owner, entry = get_owner(key), get_entry_node(source)
    shared = [one for one, other in zip(owner.lineage, source.lineage[:-1], strict=False) if one.path == other.path]
    scope = shared[-1] if shared else source
    scopes = unnest_values(*read_values_at(records, scope.path))[0] if shared else records
    owners, owner_scopes = unnest_values(*_read_relative(scopes, scope, owner))
    keys, key_rows = unnest_values(*_read_relative(owners, owner, key))
    rows = keys.find_rows(KIND_STRING | KIND_NUMBER)
    keys, key_rows = keys.take(rows), key_rows.take(rows)
    is_distinctive = not keys.measure_sizes().is_greater(MAX_INDISTINCT_SIZE).find_zeros()
    is_reference = is_id_name(key.key) or _is_named_after_source(key, source)
    if not keys or not (is_distinctive or is_reference):
        return
    entries = Chunk(*_read_relative(scopes, scope, source)).explode(KIND_CONTAINER)
    key_scopes, entry_scopes = owner_scopes.take(key_rows), entries.get_source_rows()
    encoded_keys = _encode([keys], key_scopes)
    if not source.is_list and (key.parent is not entry or key.key != "id"):
        yield _Candidate([key], [], encoded_keys, _encode([get_member_keys(entries.values)], entry_scopes))
    elif (
        source.is_list and _INDEX_WORDS.intersection(_split_words(key.key)[-1:]) and _is_named_after_source(key, source)
    ):
        indices = Column.from_integers(entries.get_indices(), keys.tape)
        yield _Candidate([key], [], encoded_keys, _encode([indices], entry_scopes))
    siblings = key.parent.fields if key.parent else ()
    type_node = next((one for one in siblings if one.key in _TYPE_KEYS and one.key in entry.keys), None)
    for field in islice(filter(_can_be_key, entry.fields), _MAX_FIELDS):
        # Two lists that each number their own items have equal ids by chance.
        is_own_id = key.key.rpartition(".")[2] == "id" and key.parent is owner and type_node is None
        if is_id_name(field.key):
            is_likely = is_distinctive or not is_own_id
        else:
            is_likely = is_distinctive and is_reference and entry not in key.lineage
        if field.path == key.path or field.is_list or not is_likely:
            continue
        field_path = format_relative_path(entry, field)
        values, rows = _read_relative(entries.values, entry, field)
        has_types = type_node and type_node.key not in (key.key, field.key)
        # An `id` beside a type is unique only within that type, so an equal id of another type is no match.
        if not (has_types and key.key == "id"):
            yield _Candidate([key], [field_path], encoded_keys, _encode([values], entry_scopes.take(rows)))
        if type_node and has_types:
            types = _align(*_read_relative(owners, owner, type_node), len(owners)).take(key_rows)
            entry_types = _align(*read_values_at(entries.values, KeyPath((type_node.key,))), len(entries.values))
            entry_keys = _encode([entry_types.take(rows), values], entry_scopes.take(rows))
            yield _Candidate(
                [type_node, key], [type_node.key, field_path], _encode([types, keys], key_scopes), entry_keys
            )


def format_paths(paths: Sequence[str]) -> str | list[str] | None:
    """Return the shortest value of `key` or `source_key`."""
    return [*paths] if paths[1:] else next(iter(paths), None)


def _rank_suggestion(suggestion: LookupSuggestion) -> tuple[bool, float, bool, bool, int]:
    options = suggestion.options
    return (
        _is_named_after_source(suggestion.key, suggestion.source),
        round(suggestion.matched_count / suggestion.key_count, 1),
        isinstance(options["key"], list),
        options["source_key"] is None or is_id_name(str(options["source_key"])),
        suggestion.matched_count,
    )


def _split_words(name: str) -> list[str]:
    """`topicIds` gives `["topic", "ids"]`."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_id_name(name: str) -> bool:
    return any(singularize(word) in _ID_WORDS for word in _split_words(name)[-1:])


def _is_named_after_source(key: Node, source: Node) -> bool:
    """Return whether the names share a word, as `eventId` and `events` do."""
    key_words, source_words = ({*map(singularize, _split_words(node.key))} - _ID_WORDS for node in (key, source))
    return bool(key_words & source_words) and key is not source


def _is_candidate(node: Node) -> bool:
    """A node below a key set, such as `["sum","gauge"]`, only repeats other nodes."""
    has_key_set = any(isinstance(segment, Wildcard) and segment.keys for segment in node.path.keys)
    return node.in_sample and not (node.in_json_text or node.is_under_data_key or has_key_set)


def _can_be_source(node: Node) -> bool:
    """An object with a plural name, such as `venueNames`, may be keyed even if its keys look like field names.

    One that contains a list is a wrapper, as `Customers` is for `Customer` elements.
    """
    is_plural_object = node.kind == "object" and is_plural(node.key) and not any(one.is_list for one in node.fields)
    is_keyed = node.kind == "map" or is_plural_object
    return (node.is_list or is_keyed) and not node.is_wildcard


def _can_be_key(node: Node) -> bool:
    types = {*(node.item_types if node.is_list else node.types)}
    return node.parent is not None and not node.is_wildcard and bool(types & {"string", "number", "integer"})


def _find_label(entry: Node, source_keys: Sequence[str]) -> str | None:
    """Return the path of the field that names an entry, also inside a wrapper such as JSON:API's `attributes`."""
    fields = [*entry.fields, *(inner for field in entry.fields if field.key == "attributes" for inner in field.fields)]
    labels = (format_relative_path(entry, field) for key in _LABEL_KEYS for field in fields if field.key == key)
    return next((label for label in labels if label not in source_keys), None)


def _encode(columns: Sequence[Column], scopes: IntArray) -> TextArray:
    return encode_keys(columns, scopes, numbers_match_strings=True)


def _read_relative(values: Column, start: Node, node: Node) -> tuple[Column, IntArray]:
    return read_values_at(values, parse_path(format_relative_path(start, node)))


def _align(values: Column, rows: IntArray, row_count: int) -> Column:
    """Return one of `values` for each row, or missing."""
    return Column(values.tape, kernel.fill_array(MISSING_NODE, row_count)).put(rows, values)
