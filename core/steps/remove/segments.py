"""Comparing paths that may contain wildcards."""

from splitwright.core.data.paths import ALL_ENTRIES, Segment, Wildcard

Segments = tuple[Segment, ...]

ANY_NUMBER_SUFFIX = "_<n>"
"""At the end of a segment, this matches the suffix that `unpack` gives a repeated key: `_2`, `_3` and so on."""


def intersect_prefix(path: Segments, prefix: Segments) -> Segments | None:
    """Return the segments that match both `prefix` and the start of `path`, or None if there are none."""
    segments = tuple(
        segment for pair in zip(path, prefix, strict=False) if (segment := _intersect_segments(*pair)) is not None
    )
    return segments if len(segments) == len(prefix) else None


def starts_with(path: Segments, prefix: Segments) -> bool:
    """Return whether everything that `path` matches is at or below `prefix`."""
    return intersect_prefix(path, prefix) == path[: len(prefix)]


def is_below(path: Segments, prefix: Segments) -> bool:
    return len(path) > len(prefix) and starts_with(path, prefix)


def is_covered(path: Segments, other: Segments) -> bool:
    """Return whether `other` matches everything that `path` matches."""
    return len(path) == len(other) and starts_with(path, other)


def _intersect_segments(first: Segment, second: Segment) -> Segment | None:
    if second in (first, ALL_ENTRIES):
        return first
    if first == ALL_ENTRIES:
        return second
    second_keys = second.keys if isinstance(second, Wildcard) else (second,)
    if not isinstance(first, Wildcard):
        return first if first in second_keys else None
    keys = tuple(key for key in first.keys if key in second_keys)
    return Wildcard(keys) if keys else None
