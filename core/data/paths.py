"""Paths such as `orders[].line_items`: parsed into keys, and escaped only for display."""

import json
import re
from functools import lru_cache

import msgspec

from splitwright.core.errors import PathError

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_SEGMENT = re.compile(
    rf"""(?P<mark>\[\*?\])
      | \.?(?P<quoted>\[{_QUOTED}(?:\ *,\ *{_QUOTED})*\])
      | \[(?P<position>-?[0-9]{{1,18}})\]
      | (?P<dot>\.)?(?P<plain>[^.\[\]]+)""",
    re.VERBOSE | re.DOTALL,
)
_NEEDS_QUOTES = re.compile(r"[.\[\]\x00-\x1f]|\A[$*]?\Z|\A\s|\s\Z")


class Wildcard(msgspec.Struct, frozen=True):
    """A wildcard segment. It selects the entries of a keyed object: all (`*`), or those in `keys` (`["a","b"]`)."""

    keys: tuple[str, ...] = ()

    def __str__(self) -> str:
        return msgspec.json.encode(self.keys).decode() if self.keys else "*"


ALL_ENTRIES = Wildcard()
ENTRY_KEY = "_key"
"""Directly after a wildcard, this segment reads the entry's key: `users.*._key`."""
Segment = str | Wildcard | int
"""A key, a wildcard, or a list index."""


class KeyPath(msgspec.Struct, frozen=True):
    """A parsed path. `marked` has the indices of the segments that are followed by `[]`."""

    keys: tuple[Segment, ...] = ()
    marked: frozenset[int] = frozenset()

    def __str__(self) -> str:
        text = ""
        for index, key in enumerate(self.keys):
            if isinstance(key, int):
                text += f"[{key}]"
            elif isinstance(key, Wildcard) and key.keys:
                text += str(key)
            elif isinstance(key, str) and _NEEDS_QUOTES.search(key):
                text += f"[{json.dumps(key, ensure_ascii=False)}]"  # msgspec cannot encode a lone surrogate.
            else:
                text += f".{key}" if index else str(key)
            if index in self.marked:
                text += "[]"
        return text

    def __bool__(self) -> bool:
        return bool(self.keys)

    @property
    def names(self) -> tuple[str, ...]:
        """The string keys, without wildcards and list indices."""
        return tuple(key for key in self.keys if isinstance(key, str))

    @property
    def last_key(self) -> str:
        """The last segment if it is a string key, else an empty string."""
        return self.keys[-1] if self.keys and isinstance(self.keys[-1], str) else ""

    @property
    def has_wildcard(self) -> bool:
        return any(isinstance(key, Wildcard) for key in self.keys)

    @property
    def reads_entry_key(self) -> bool:
        return self.last_key == ENTRY_KEY and self.has_wildcard and isinstance(self.keys[-2], Wildcard)

    def join_key(self, key: Segment, *, unnests: bool = False) -> "KeyPath":
        """Append `key`: `a` becomes `a.key`, or with `unnests`, `a[].key`."""
        unnested_indices = {len(self.keys) - 1} if unnests and self.keys else set()
        return KeyPath((*self.keys, key), self.marked | unnested_indices)

    def get_prefix(self, length: int) -> "KeyPath":
        """Return the first `length` segments: `a[].b.c` with length 2 gives `a[].b`."""
        return KeyPath(self.keys[:length], frozenset(mark for mark in self.marked if mark < length - 1))

    def replace_segments(self, start: int, count: int, key: str) -> "KeyPath":
        """Replace `count` segments from index `start` with `key`: `a.b[].c` with (0, 2, "x") gives `x[].c`."""
        keys = (*self.keys[:start], key, *self.keys[start + count :])
        dropped = count - 1
        before = {mark for mark in self.marked if mark < start}
        after = {mark - dropped for mark in self.marked if mark >= start + dropped}
        return KeyPath(keys, frozenset((before | after) - {len(keys) - 1}))


@lru_cache(maxsize=1024)
def parse_path(path_text: str, *, allows_indices: bool = False) -> KeyPath:
    """Parse `path_text` or raise a PathError. `a[].b` gives the keys `("a", "b")`, with segment 0 marked.

    `allows_indices` accepts `[0]` and `[-1]`, which are valid only in a path that reads a value.
    """
    text = re.sub(r"\A\$(?:\.|(?=\[)|\Z)", "", path_text.strip())
    keys: list[Segment] = []
    marked: set[int] = set()
    offset = 0
    while offset < len(text):
        segment = _SEGMENT.match(text, offset)
        if (
            segment is None
            or (segment["plain"] and bool(segment["dot"]) != (offset > 0))
            or (segment["position"] and not allows_indices)
        ):
            raise PathError(_describe_syntax_error(text, offset))
        if segment["mark"]:
            marked.add(len(keys) - 1)
        elif segment["quoted"]:
            keys.append(_parse_quoted_keys(segment["quoted"]))
        elif segment["position"]:
            keys.append(int(segment["position"]))
        else:
            keys.append(ALL_ENTRIES if segment["plain"] == "*" else segment["plain"])
        offset = segment.end()
    return KeyPath(tuple(keys), frozenset(marked - {-1, len(keys) - 1}))


def _parse_quoted_keys(quoted: str) -> str | Wildcard:
    try:
        keys = (*dict.fromkeys(msgspec.json.decode(quoted, type=list[str])),)
    except ValueError:
        raise PathError(f"{quoted[1:-1]} is not a valid JSON string.") from None
    return keys[0] if len(keys) == 1 else Wildcard(keys)


def _describe_syntax_error(text: str, offset: int) -> str:
    rest = text[offset:]
    if index := re.match(r"\.?(\[[-\d:, ]+\])", rest):
        return f"The index {index[1]} is not allowed in this path. Use [] to select every element."
    if rest.startswith(".") and not offset:
        return f'"{text}" must start with a key. Remove the leading dot.'
    if rest.startswith("."):
        return f'A key is missing after the dot at character {offset + 1} of "{text}".'
    if rest.startswith(("[", "]")):
        return f'The bracket at character {offset + 1} of "{text}" must be [] or a quoted key, such as ["v1.2"].'
    return f'A dot is missing before character {offset + 1} of "{text}".'


def is_within(name: str, outer: str) -> bool:
    """Return whether the column name or path `name` equals `outer` or is nested in it, as `a.b` is in `a`."""
    return name == outer or name.startswith((f"{outer}.", f"{outer}["))
