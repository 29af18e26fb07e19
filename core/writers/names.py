"""Sanitizes output names for use as file, sheet or table names. The result is the same on every system."""

import re
import unicodedata
from base64 import b32encode
from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from splitwright.core.errors import OutputError
from splitwright.core.naming import truncate_text

_HASH_SEPARATOR = "~"
"""Precedes the hash. It is invalid in a name, so an unchanged name cannot collide with a sanitized one."""


class NameRule(NamedTuple):
    invalid_pattern: str
    """A pattern for the characters that become `_`."""
    reserved_pattern: str
    """A pattern for the start of a reserved name, such as `CON` on Windows."""
    max_bytes: int
    encoding: str = "utf-8"
    """The encoding in which `max_bytes` is measured."""
    hash_length: int = 12
    """In base32 characters. A workbook has few sheets and short names, so it uses a shorter hash."""
    reserved_prefix: str = "_"
    """Prepended to a name that matches `reserved`."""


FILE_NAME_RULE = NameRule(
    r'[<>:"/\\|?*]|\A[-. ]|[. ]\Z|\.(?=rejects\Z)',
    r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|\Z)",
    200,
)
"""For a name without its extension. `x.rejects` is invalid, because directory input skips `x.rejects.jsonl`."""
PARQUET_FILE_NAME_RULE = FILE_NAME_RULE._replace(
    reserved_pattern=f"_|{FILE_NAME_RULE.reserved_pattern}", reserved_prefix="x"
)
"""Dataset readers such as pyarrow skip a file whose name starts with `_` or `.`."""
SHEET_NAME_RULE = NameRule(r"[\[\]:*?/\\]|\A['\s]|['\s]\Z|_(?=x[0-9a-f]{4}_)", r"history\Z", 2 * 31, "utf-16-le", 6)
TABLE_NAME_RULE = NameRule(r"(?!)", r"sqlite_|_splitwright", 200)


def sanitize_names(names: Collection[str], rule: NameRule) -> dict[str, str]:
    """Map each name to a valid name under `rule`. No two results differ only in case.

    A valid name is unchanged. Any other gets a hash of the original: `a/b` becomes `a_b~yfgn3qbt6zfz`.
    """
    folded_counts = Counter(map(_fold_case, names))
    sanitized = {
        name: name if folded_counts[_fold_case(name)] == 1 and _is_valid(name, rule) else _append_hash(name, rule)
        for name in names
    }
    originals: dict[str, str] = {}
    for name, new_name in sanitized.items():
        if (other := originals.setdefault(_fold_case(new_name), name)) != name:
            raise OutputError(
                f'The outputs "{truncate_text(other)}" and "{truncate_text(name)}" would both be named {new_name}.'
                " Route by another field."
            )
    return sanitized


def select_renamed(sanitized: Mapping[str, str], extension: str = "") -> dict[str, str]:
    return {name: new_name + extension for name, new_name in sanitized.items() if new_name != name}


def _fold_case(name: str) -> str:
    """Return a key that is equal for names that Windows, macOS, a spreadsheet or SQLite treats as the same."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).upper().casefold())


def _is_valid(name: str, rule: NameRule) -> bool:
    return bool(name) and _replace_invalid(name, rule) == name and len(name.encode(rule.encoding)) <= rule.max_bytes


def _replace_invalid(name: str, rule: NameRule) -> str:
    if not name.isprintable():
        name = "".join(character if character.isprintable() else "_" for character in name)
    name = re.sub(f"{_HASH_SEPARATOR}|{rule.invalid_pattern}", "_", name, flags=re.IGNORECASE)
    return rule.reserved_prefix + name if re.match(rule.reserved_pattern, name, re.IGNORECASE) else name


def _append_hash(name: str, rule: NameRule) -> str:
    """Replace invalid characters, shorten the name to fit `rule.max_bytes`, and append a hash of the original."""
    from hashlib import sha256  # It loads OpenSSL, which takes 4 MB.

    digest = b32encode(sha256(name.encode(errors="surrogatepass")).digest())
    suffix = _HASH_SEPARATOR + digest[: rule.hash_length].decode().lower()
    available_bytes = rule.max_bytes - len(suffix.encode(rule.encoding))
    cleaned = _replace_invalid(name, rule)
    if len(encoded := cleaned.encode(rule.encoding)) <= available_bytes:
        return cleaned + suffix
    # Related tables share a prefix, so keep the tail. Leave one character for `reserved_prefix`.
    tail = encoded[len("_".encode(rule.encoding)) - available_bytes :].decode(rule.encoding, "ignore")
    partial_word, _, words = tail.partition("_")
    starts_at_word = cleaned.endswith(f"_{tail}")
    return _replace_invalid(tail if starts_at_word or len(partial_word) > len(words) else words, rule) + suffix
