"""Matches a schema's regular expressions, which use JavaScript's dialect.

The `regex` library does the matching, because it supports a timeout. This module translates only the syntax that
`regex` would interpret differently.
"""

import re
from time import thread_time

import regex  # type: ignore[import-untyped]

from splitwright.core.schema.documents import SchemaError
from splitwright.core.schema.json_values import format_excerpt

_TIME_BUDGET_SECONDS = 1.0
_SECONDS_PER_STRING = 1e-3
_SECONDS_PER_CHARACTER = 2e-6
_MAX_REPETITIONS = 200_000

_ATOM = r"""
    \\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w | \\[pPu]\{[^}]*\} | \\u\w{4} | \\x\w\w | \\[pP][A-Z] | \\c[A-Za-z]
    | \\k<\w+> | \\[0-9]{1,3} | \\. | .
"""
_CLASS_MEMBER = re.compile(rf"({_ATOM}) (?:-({_ATOM}))?", re.VERBOSE | re.DOTALL)
_TOKEN = re.compile(rf"\[(?:\\.|[^\]\\])*\] | \{{(?:[0-9]+,?[0-9]*|,[0-9]+)\}} | {_ATOM}", re.VERBOSE | re.DOTALL)
_SPACES = r"\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_SHORTHAND_CLASSES = {
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": "[A-Za-z0-9_]",
    r"\W": "[^A-Za-z0-9_]",
    r"\s": f"[{_SPACES}]",
    r"\S": f"[^{_SPACES}]",
}
_TOKEN_TRANSLATIONS = {
    "$": r"\Z",
    r"\z": r"\Z",
    "{": r"\{",
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
    "[]": "(?!)",
    "[^]": "(?s:.)",
}


class Pattern(str):
    """A compiled pattern whose string value is its source. Raises a SchemaError if it cannot be compiled."""

    def __init__(self, source: str) -> None:
        self._budget_seconds = _TIME_BUDGET_SECONDS
        tokens = _TOKEN.findall(source)
        try:
            _check_repetition_count(tokens)
            dot = "." if re.search(r"\(\?[im]*s", source) else r"[^\n\r\u2028\u2029]"
            translated = "".join(dot if token == "." else _translate_token(token) for token in tokens)
            self._compiled = regex.compile(translated, regex.VERSION1)
        except (regex.error, ValueError, KeyError, OverflowError) as error:
            raise SchemaError(f"The pattern {source} cannot be used: {getattr(error, 'msg', error)}.") from None

    def matches(self, text: str) -> bool:
        """Whether the pattern matches anywhere in `text`. Raises a SchemaError on timeout.

        Each call has an allowance that grows with the length of `text`. Any excess is taken from a budget that all
        calls share, so many slightly slow matches also time out.
        """
        timeout_seconds = self._budget_seconds + _SECONDS_PER_STRING + _SECONDS_PER_CHARACTER * len(text)
        start_time = thread_time()
        try:
            match = self._compiled.search(text, timeout=timeout_seconds)
        except (TimeoutError, MemoryError):
            raise SchemaError(
                f"The schema's pattern {self} takes too long on {format_excerpt(text)}. "
                f"The limit was {timeout_seconds:.2g} seconds. Remove nested or overlapping quantifiers, such as (a+)+."
            ) from None
        self._budget_seconds = min(max(timeout_seconds - (thread_time() - start_time), 0), _TIME_BUDGET_SECONDS)
        return match is not None


def _check_repetition_count(tokens: list[str]) -> None:
    """Raise a ValueError if the minimum repetitions exceed `_MAX_REPETITIONS`: `(a{10}){20}` has about 200.

    `regex` unrolls required repetitions, so `a{1000000000}` would exhaust memory.
    """
    group_sizes, atom_size = [0], 0
    for token in tokens:
        if token == "(":
            group_sizes.append(0)
            continue
        if token == ")" and len(group_sizes) > 1:
            atom_size = group_sizes.pop()
        elif required := re.match(r"\{([0-9]+)", token):
            atom_size *= int(required[1])
        elif token != "+":
            atom_size = 1
        group_sizes[-1] += atom_size
        if group_sizes[-1] > _MAX_REPETITIONS:
            raise ValueError(f"it requires more than {_MAX_REPETITIONS:,} repetitions")


def _translate_token(token: str) -> str:
    """Translate one JavaScript token to `regex` syntax: `$` gives `\\Z`, and `\\d` gives `[0-9]`."""
    if token in _TOKEN_TRANSLATIONS:
        return _TOKEN_TRANSLATIONS[token]
    if token.startswith("[") and token != "[":
        opening = "[^" if token.startswith("[^") else "["
        members = _CLASS_MEMBER.findall(token[len(opening) : -1])
        return opening + "".join(_translate_class_member(first, last) for first, last in members) + "]"
    if reference := re.fullmatch(r"\\k<(\w+)>|\\([1-9][0-9]?)", token):
        # In JavaScript, a backreference to an unmatched group matches the empty string.
        group = reference[1] or reference[2]
        return rf"(?({group})\g<{group}>|)"
    return _translate_escape(token)


def _translate_class_member(first: str, last: str) -> str:
    """Translate the range `first`-`last` of a character class, or only `first` if `last` is empty.

    Next to a shorthand class, as in `[\\w-.]`, the hyphen is a literal.
    """
    ends = [end for end in (first, last) if end]
    has_shorthand = any(end in _SHORTHAND_CLASSES or end.startswith((r"\p", r"\P")) for end in ends)
    return (r"\-" if has_shorthand else "-").join(
        regex.escape(end) if len(end) == 1 else _translate_escape(end) for end in ends
    )


def _translate_escape(token: str) -> str:
    if token.startswith(r"\u{"):
        return rf"\U{int(token[3:-1], 16):08x}"
    if token.startswith(r"\u") and token.count("\\") == 2:
        return bytes.fromhex(token.replace(r"\u", "")).decode("utf-16-be")
    if token.startswith(r"\c") and len(token) == 3:
        return rf"\x{ord(token[2]) % 32:02x}"
    return _SHORTHAND_CLASSES.get(token, token)
