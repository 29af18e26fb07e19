"""Derives names from keys, and formats counts and long strings for messages."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import count

_LAST_WORD = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+s?)\Z")
# The pluralizer would make these "datum", "medium", "metadatum" and "sm".
_MASS_NOUNS = {"data", "media", "metadata", "sms"}
# The pluralizer has no exception with these endings, and importing it takes a tenth as long as a small run.
_REGULAR_ENDINGS = ("bs", "ds", "gs", "ls", "ms", "cts", "lts", "nts", "sts", "ders", "mers", "sers", "ions")


@lru_cache(maxsize=256)
def singularize(key: str) -> str:
    """Return `key` with its last word in the singular: `tags` → `tag`, `lineItems` → `lineItem`, `SKUs` → `SKU`."""
    last_word = _LAST_WORD.search(key)
    if last_word is None or len(last_word[0]) == 1 or last_word[0].lower() in _MASS_NOUNS:
        return key
    if key.endswith(_REGULAR_ENDINGS) or re.search(r"(?:[A-Z]{2}|[Cc]ache)s\Z", key):
        return key[:-1]
    from pluralizer import Pluralizer

    word: str = Pluralizer().singular(last_word[0])  # type: ignore[no-untyped-call]
    return key[: last_word.start()] + word


def pluralize(word: str) -> str:
    from pluralizer import Pluralizer

    return str(Pluralizer().plural(word))  # type: ignore[no-untyped-call]


def is_plural(key: str) -> bool:
    return singularize(key) != key


def derive_item_prefix(key: str) -> str:
    """Return the column prefix for the items of the array `key`: `line_items` → `line`."""
    return singularize(key).removesuffix("_item") or "item"


def make_unique_name(name: str, used_names: Container[str]) -> str:
    """Return the first of `name`, `name_2`, `name_3`… that is not in `used_names`."""
    if name not in used_names:
        return name
    return next(candidate for number in count(2) if (candidate := f"{name}_{number}") not in used_names)


def format_count(number: int, noun: str) -> str:
    """Format a count with its noun: `1 row`, `1,200 rows`, `2 batches`."""
    suffix = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{suffix}"


def format_list(names: Sequence[str], max_count: int = 4) -> str:
    """Join up to `max_count` names and count the rest: `a, b, c, d and 3 more`."""
    return ", ".join(names[:max_count]) + (f" and {len(names) - max_count:,} more" if names[max_count:] else "")


def truncate_text(text: str, max_length: int = 40) -> str:
    """Truncate `text` to `max_length` characters, including a trailing ellipsis."""
    return text if len(text) <= max_length else text[: max_length - 1] + "…"
