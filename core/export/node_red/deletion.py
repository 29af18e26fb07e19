"""JSONata expressions that delete a path as `remove` does, also where keys contain dots.

`$isFlattened` translates `PrefixMatch.classify`. An `$error` makes the change node drop the message.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from splitwright.core.data.paths import Segment, Wildcard
from splitwright.core.export.node_red.change_rules import ChangeRule, format_property, set_expression

_FUNCTIONS = r"""
$objects := function($value) {
  $type($value) = "array" ? $value.$objects($) : $type($value) = "object" ? $value
    : $type($value) = "string" and $contains($value, /\{\s*\\*"/)
    ? $error("The path to remove leads into a string that contains JSON.")
};
$children := function($parents, $pattern) {
  $parents.($parent := $; $keys($)[$contains($, $pattern)].$objects($lookup($parent, $)))
};
$isFlattened := function($object, $key, $prefix, $isNested, $isQuoted) {(
  $value := $lookup($object, $prefix);
  $hasValue := $exists($value) and $type($value) in ["string", "number", "boolean", "array"] and $string($value) != "";
  $isQualified := $contains($substring($key, $length($prefix)), /[^.][\/@]/);
  $hasValue = $isNested or $isQuoted or $isQualified ? $not($hasValue or $isNested)
    : $error('The key "' & $key & '" may be flattened from "' & $prefix & '", or be a different field.')
)};
$deletedKeys := function($object, $pattern, $isNested, $isQuoted) {
  $keys($object)[(
    $prefix := $match($, $pattern, 1).match;
    $exists($prefix) and ($prefix = $ or $isFlattened($object, $, $prefix, $isNested, $isQuoted))
  )]
};
"""


class Deletion(NamedTuple):
    keys: Sequence[Segment]
    option: str
    record_depths: frozenset[int] = frozenset()
    """The depths below the payload at which an object is or was a record."""
    is_quoted: bool = False


def delete_paths(deletions: Iterable[Deletion]) -> list[ChangeRule]:
    """Longer paths come first, so that listing `a.b` beside `a` resolves that ambiguous key."""
    ordered = sorted(deletions, key=lambda one: -".".join(map(str, one.keys)).count("."))
    return [set_expression(_format_expression(deletion), "payload") for deletion in ordered]


def _format_expression(deletion: Deletion) -> str:
    keys = deletion.keys
    format_property("payload", [*(key for key in keys[:-1] if isinstance(key, str)), keys[-1]], deletion.option)
    # The transform operator copies its operand, which must be an object, and treats top-level req and res specially.
    return f'({_FUNCTIONS}({{"record": payload}}{"".join(_iter_transforms(deletion))}).record)'


def _iter_transforms(deletion: Deletion) -> Iterator[str]:
    """Yield a transform for each depth, which deletes the keys that match all the remaining segments."""
    patterns = [*map(_format_pattern, deletion.keys)]
    location = "$depth0 := $objects(record)"
    for depth in range(len(patterns)):
        if depth:
            joined = (r"\.".join(patterns[start:depth]) for start in range(depth))
            children = ", ".join(f"$children($depth{start}, /^{one}$/)" for start, one in enumerate(joined))
            location += f"; $depth{depth} := [{children}]"
        pattern = r"\.".join(patterns[depth:])
        flags = f"{bool(depth) and depth not in deletion.record_depths}, {deletion.is_quoted}".lower()
        yield f"\n~> |({location}; $depth{depth})|{{}}, $deletedKeys($, /^{pattern}(?=\\.|$)/, {flags})|"


def _format_pattern(segment: Segment) -> str:
    """Return a JavaScript regular expression for the keys that `segment` matches."""
    if isinstance(segment, Wildcard):
        return f"(?:{'|'.join(map(_format_pattern, segment.keys))})" if segment.keys else r"[\s\S]*"
    # Node-RED evaluates an expression that contains the word msg in another context.
    return re.sub(r"[^A-Za-z0-9_]|m(?=sg)", _escape_character, str(segment))


def _escape_character(match: re.Match[str]) -> str:
    return "".join(f"\\u{unit}" for unit in match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split())
