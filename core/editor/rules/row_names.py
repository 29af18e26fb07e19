"""The default prefixes and value column that the editor gives a `rows` step."""

import re
from pathlib import PurePath
from typing import Any

from splitwright.core.data.paths import KeyPath, Wildcard
from splitwright.core.naming import derive_item_prefix, is_plural, make_unique_name, singularize
from splitwright.core.steps.rows.spec import derive_level_prefixes

_GENERIC_KEYS = {"data", "edges", "nodes", "node", "results", "result", "resource"}
_COLLECTION_KEYS = {"items", "records", "rows", "entries", "value", "values", "objects", "elements", "list", "content"}
_FILE_QUALIFIERS = {"backup", "copy", "dump", "example", "export", "final", "new", "old", "part", "sample", "test"}
_ALPHABETIC_NAME = re.compile(r"[^\W\d_]{2,}(?:_[^\W\d_]+)*")
_MAX_ACRONYM_LENGTH = 3
"""A name as short as `sqs` or `aws` is not treated as a plural."""


def get_source_stem(source_name: str) -> str:
    """Return `orders` for `orders.json`, or "" if the stem is generic or has more than letters and underscores."""
    stem = PurePath(source_name).name.partition(".")[0]
    return stem if _ALPHABETIC_NAME.fullmatch(stem) and not is_generic_key(stem) else ""


def _find_source_noun(source_name: str) -> str:
    """Return the stem, or else its last plural or its last noun: `orders` for `shop-orders-2027-01.json`."""
    words = re.split(r"[-_ ]+", PurePath(source_name).name.partition(".")[0])
    nouns = [word for word in words if get_source_stem(word) and word.lower() not in _FILE_QUALIFIERS]
    return get_source_stem(source_name) or ([*filter(_is_plural_noun, nouns)] or nouns or [""])[-1]


def _is_plural_noun(word: str) -> bool:
    return len(word) > _MAX_ACRONYM_LENGTH and is_plural(word)


def derive_row_prefix(source_name: str) -> str:
    """Return `order` for `orders.json`, or `parent` if the file name has no usable stem."""
    if not (stem := _find_source_noun(source_name)):
        return "parent"
    word = stem.lower() if stem.isupper() else stem
    if len(word) > _MAX_ACRONYM_LENGTH:
        word = singularize(word)
    return word if word[:2].isupper() else word[0].lower() + word[1:]


def derive_row_names(
    path: KeyPath, source_name: str = "", *, first_step: bool = True, is_collection: bool = False
) -> dict[str, Any]:
    """Return the options `parent_prefix`, `item_prefix` and `value_column`, with distinct prefixes.

    The path `lines` in `orders.json` gives `order`, `line` and `line`. Unless `first_step` is true, the record's own
    fields get no prefix, because the input's columns already have theirs. With `is_collection`, a plural file name
    names the items and not the envelope: `items` in `pods.json` gives `parent` and `pod`.
    """
    source_prefix = derive_row_prefix(source_name)
    levels = [*derive_level_prefixes(path, path.marked)]
    outer_prefixes: set[str] = set()
    for prefix in levels[:-1]:
        outer_prefixes.add(make_unique_name(prefix, outer_prefixes))
    parent_prefix = source_prefix
    if path.has_wildcard:
        name = "kind" if levels[-1] == "entry" and _selects_named_keys(path) else levels[-1]
        parent_prefix = make_unique_name(name, outer_prefixes)
    elif path.marked:
        key = _find_descriptive_key(path.get_prefix(max(path.marked) + 1).names)
        parent_prefix = make_unique_name(derive_item_prefix(key) if key else source_prefix, outer_prefixes)
    names_items = not levels and (is_collection or not path) and _is_plural_noun(_find_source_noun(source_name))
    if names_items:
        parent_prefix = "parent"
    key = _find_descriptive_key(path.names) if path.last_key else None
    if key and derive_item_prefix(key) in {parent_prefix, *outer_prefixes} and levels:
        key = path.last_key  # `runs[].results` gives `result`, since `run` is its parent.
    if names_items and (key is None or key.lower() in _COLLECTION_KEYS):
        item_prefix = source_prefix
    elif key:
        item_prefix = derive_item_prefix(key)
    else:
        item_prefix = source_prefix if path.last_key and source_prefix != "parent" else "item"
    if item_prefix == parent_prefix and not levels:
        parent_prefix = make_unique_name("parent", {item_prefix})
    has_parent_prefix = first_step or bool(levels)
    used_prefixes = outer_prefixes | {parent_prefix} if has_parent_prefix else outer_prefixes
    return {
        "parent_prefix": parent_prefix if has_parent_prefix else None,
        "item_prefix": make_unique_name(item_prefix, used_prefixes),
        "value_column": (key and singularize(key)) or "value",
    }


def is_generic_key(key: str) -> bool:
    """Return whether `key` says nothing about its contents, as with `data` or `results`."""
    return key.lower() in _GENERIC_KEYS


def _selects_named_keys(path: KeyPath) -> bool:
    """Return whether `path` lists its keys, as `["sum","gauge"]` does. Those are kinds, whereas `*` matches ids."""
    return all(key.keys for key in path.keys if isinstance(key, Wildcard))


def _find_descriptive_key(keys: tuple[str, ...]) -> str | None:
    """Return the last key that is not generic: `lines` for `lines.data`."""
    return next((key for key in reversed(keys) if not is_generic_key(key)), None)
