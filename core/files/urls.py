"""Recognizes a URL that was given in place of a local path."""

import re
from pathlib import Path

_SCHEME = re.compile(r"[a-z][a-z0-9+.:-]+:", re.IGNORECASE)
"""It has at least two characters, unlike a Windows drive letter."""


def restore_url(path: Path) -> str | None:
    """Return the URL that `path` was made from, or None. Path turns `s3://bucket/key` into `s3:/bucket/key`."""
    if path.parts and _SCHEME.fullmatch(path.parts[0]):
        return f"{path.parts[0]}//{'/'.join(path.parts[1:])}"
    return None
