"""Heuristics that distinguish ids from field names, and delimited lists from prose."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from splitwright.core.naming import is_plural, singularize

_ID = re.compile(
    r"""\A\d                                    # 1001, 2026-01-31
      | [-:./]\d+\Z                             # topic-0
      | \A[0-9a-f]{8}-[0-9a-f]{4}-              # a UUID
      | \A[0-9a-f]{16,}\Z                       # a hash
      | \A[a-z]+_(?=[a-z]*\d)[a-z\d]{12,}\Z     # cus_4k2mq8rt1xw9
      | \A[\w.-]+\.(?:com|co\.[a-z]{2})\Z        # example.com
      | \A(?:[\w-]+\.){2,}(?:net|org|edu|gov|io|dev|cloud|local|internal|lan|corp|test|example
                            |au|br|ca|ch|cn|de|es|eu|fr|it|jp|nl|pl|ru|se|uk)\Z    # db.example.org, but not user.org
      | \w@\w | \A/ | ://""",
    re.VERBOSE | re.IGNORECASE,
)
_CODE = re.compile(r"\d|\A[A-Z]{2,3}\Z")
_NOT_DELIMITED = re.compile(
    r"""\A[-+$€£]?\d{1,3}(?:,\d{3})+(?:\.\d+)?\Z | \A[-+]?[\d.]+,\d\d\Z    # 1,200.50 and 19,90
      | \d:\d\d:\d\d\ | \A[A-Za-z]+\.?\ \d\d?,\ \d{4}                      # dates
      | [.!?](?:\ |\Z) | ,\ (?:Inc|Ltd|LLC)\b                              # sentences and companies
      | [<>{}\[\]"\n] | \Adata: | ;\ ?charset=""",
    re.VERBOSE,
)
_NOT_IN_FIELD_NAMES = re.compile(r"::|:.*:|[/|=\\]")
_GROUPING_KEY = re.compile(r"(?:\A|[_-])by[_-]\w|(?:\Aby|By)[A-Z]")
_STRUCTURAL_KEY = re.compile(
    r"(?:data|edges?|nodes?|results?|items?|entry|entries|rows?|records?|values?|elements?|members?|list|content|hits"
    r"|details|contents|settings|options|params|parameters|attributes|properties|links|includes|relationships)\Z",
    re.IGNORECASE,
)
_ITEM_ELEMENT = re.compile(r"(?:(?:\A|[:_.-])(?i:entry|item|line|record|row|transaction)|Entry|Item|Line|Ntry|TxInf)\Z")
_NAME_KEYS = ("name", "id", "key", "slug", "code")
_NUMBERED_FIELD = re.compile(r"([A-Za-z_]{3,}?)_?\d+\Z")
_FIELD_STEM = re.compile(r"field|attr|prop|col", re.IGNORECASE)
_MAX_DELIMITED_LENGTH = 2000
_MAX_WORDS_PER_PIECE = 3


def are_ids(keys: Collection[str]) -> bool:
    """Return whether at least 90% of `keys` are clearly data, such as `1001`, `topic-0`, a UUID or a hostname."""
    return _is_large_majority(keys, sum(1 for key in keys if _ID.search(key)))


def are_codes(keys: Collection[str]) -> bool:
    """Return whether at least 90% of `keys` could be data, such as `u17` or `EUR`. Field names can match too."""
    return _is_large_majority(keys, sum(1 for key in keys if _CODE.search(key) or _ID.search(key)))


def are_group_names(parent_key: str, keys: Collection[str]) -> bool:
    """Return whether `keys`, each of which holds a list, are data and not field names.

    Either `parent_key` says so (`byQueue`, `orders_by_region`), or the keys have separators that field names do not
    have (`test::/`, `arn:aws:sqs`).
    """
    return bool(_GROUPING_KEY.search(parent_key)) or _is_large_majority(
        keys, sum(1 for key in keys if _NOT_IN_FIELD_NAMES.search(key))
    )


def are_member_names(parent_key: str, keys: Collection[str]) -> bool:
    """Return whether each of `keys` names one member of the plural `parent_key`, as `jobs` is one of the `queues`.

    False for a wrapper, such as `lines.data` or `orders.order`.
    """
    if any(map(_STRUCTURAL_KEY.match, (parent_key, *keys))) or not is_plural(parent_key):
        return False
    member = singularize(parent_key).casefold()
    return not any(member in key.casefold() or singularize(key).casefold() in member for key in keys)


def is_own_name(key: str, examples: Mapping[str, str | None]) -> bool:
    """Return whether an object repeats its `key` as its name: `"web": {"name": "web"}`. `examples` are JSON."""
    return not _STRUCTURAL_KEY.match(key) and any(examples.get(name) == f'"{key}"' for name in _NAME_KEYS)


def is_item_element(name: str, parent_name: str) -> bool:
    """Return whether an XML element's name says that it can repeat: `InvoiceLine`, or `order` in `orders`."""
    if _ITEM_ELEMENT.search(name):
        return True
    name, parent_name = (text.rpartition(":")[2].casefold() for text in (name, parent_name))
    return parent_name != name and name in (singularize(parent_name), parent_name.removesuffix("list"))


def are_record_keys(keys: Collection[str]) -> bool:
    """Return whether `keys` are ordinary field names and numbered ones, such as `summary` and `customfield_10105`."""
    stems = Counter(match[1] for key in keys if (match := _NUMBERED_FIELD.match(key)))
    ordinary_count = sum(1 for key in keys if not (_CODE.search(key) or _ID.search(key)))
    if not (stems and _is_large_majority(keys, stems.total() + ordinary_count)):
        return False
    return ordinary_count >= (1 if _FIELD_STEM.search(stems.most_common(1)[0][0]) else 2)


def _is_large_majority(keys: Collection[str], match_count: int) -> bool:
    return match_count > 0 and match_count >= 0.9 * len(keys)


def detect_delimiter(text: str) -> str | None:
    """Return `,` for `a, b` and `|` for `a|b`. Return None for prose, and for numbers such as `1,200.50`."""
    if len(text) > _MAX_DELIMITED_LENGTH:
        return None
    delimiter = next((candidate for candidate in "|;," if candidate in text), None)
    if delimiter is None or _NOT_DELIMITED.search(text):
        return None
    word_counts = [len(piece.split()) for piece in text.split(delimiter)]
    return (
        delimiter if 0 < sum(word_counts) <= 2 * len(word_counts) and max(word_counts) <= _MAX_WORDS_PER_PIECE else None
    )
