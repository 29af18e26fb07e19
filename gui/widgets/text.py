"""Escapes and elides text for display."""

import html
from collections.abc import Iterable
from itertools import zip_longest

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

_CONTROL_PICTURES = {code: 0x2400 + code for code in range(32)} | {10: ord("↵")}


def to_single_line(text: str) -> str:
    """Truncate `text` to 160 characters, and replace control characters with visible symbols."""
    return text[:160].translate(_CONTROL_PICTURES)


def elide_path(width: int, path: str, metrics: QFontMetrics) -> str:
    """Drop the leading keys of `path` until it fits `width` pixels: `a.service.name` gives `…service.name`.

    If the last key alone is too wide, it is elided in the middle.
    """
    elided = to_single_line(path) if len(path) <= 160 else f"…{to_single_line(path[-159:])}"
    while metrics.horizontalAdvance(elided) > width and (rest := elided.partition(".")[2]):
        elided = f"…{rest}"
    fits = metrics.horizontalAdvance(elided) <= width
    return elided if fits else metrics.elidedText(elided, Qt.TextElideMode.ElideMiddle, width)


def abbreviate_path(path: str, other_paths: Iterable[str]) -> str:
    """Keep the last key, and the keys that distinguish `path` from the paths with the same last key.

    Among `a.home.geo.lat` and `a.work.geo.lat`, the first gives `…home…lat`. Without such a path, return "".
    """
    keys = path.split(".")[::-1]
    kept_indices = {0} | {
        next(index for index, (own, other) in enumerate(zip_longest(keys, other_path.split(".")[::-1])) if own != other)
        for other_path in other_paths
        if other_path != path and other_path.rpartition(".")[2] == keys[0]
    }
    if len(kept_indices) == 1:
        return ""
    kept_indices = {min(index, len(keys) - 1) for index in kept_indices}
    return "".join(
        ("" if index == len(keys) - 1 else "." if index + 1 in kept_indices else "…") + keys[index]
        for index in sorted(kept_indices, reverse=True)
    )


def format_tooltip(text: str) -> str:
    """Return `text` as escaped HTML, since Qt would otherwise guess whether a tooltip is markup."""
    return f'<p style="white-space:pre-wrap">{html.escape(text[:1000])}</p>' if text else ""


def escape_mnemonics(text: str) -> str:
    """Escape `&`, which marks a mnemonic in the text of a button or a menu."""
    return text.replace("&", "&&")
