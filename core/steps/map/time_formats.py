"""Validating the `format` of a map entry, which has the directives of `strptime`."""

import re

_DIRECTIVES = "YymbBdjaAHIpMSfzZ%"
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y", "%e": "%d", "%h": "%b"}
_DIRECTIVE = re.compile("%.?", re.DOTALL)


def expand_shorthands(time_format: str) -> str:
    return _DIRECTIVE.sub(lambda match: _SHORTHANDS.get(match[0], match[0]), time_format)


def find_format_problem(time_format: str) -> str | None:
    """Return a predicate that says why `time_format` is invalid, or None. A format must leave nothing to a guess."""
    letters = [directive[1:] for directive in _DIRECTIVE.findall(expand_shorthands(time_format))]
    for letter in letters:
        if not letter or letter not in _DIRECTIVES:
            return f"has the unsupported directive %{letter}. Use %{' %'.join(_DIRECTIVES)}."
        if letter != "%" and letters.count(letter) > 1:
            return f"has %{letter} twice. %m is the month, and %M the minute."
    if not {"Y", "y"}.intersection(letters):
        return 'has no year. Write it as for strptime, such as "%d.%m.%Y".'
    if ("I" in letters) != ("p" in letters):
        return "must have both %I and %p for a 12-hour clock, or neither."
    return None
