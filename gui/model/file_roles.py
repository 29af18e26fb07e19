"""Detects whether a file is a config, a schema or a sample."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from splitwright.core.files import decode_text

_MAX_CONFIG_BYTES = 8_000_000
_CONFIG_START = re.compile(r'\s*\{\s+"version": *\d+,.{0,500}"steps": *\[', re.DOTALL)
"""Matches the start of a config that Splitwright saved, even if the rest is invalid JSON."""
_SCHEMA_MARKER = re.compile(r'"\$schema"\s*:\s*"https?://json-schema\.org/|"(?:openapi|swagger)"\s*:\s*"\d')


def detect_file_role(file: Path) -> Literal["config", "schema", "sample"]:
    """Classify `file` by its suffix and content. An unreadable file is a "sample", whose loader reports the error."""
    if file.suffix.lower() in (".yaml", ".yml"):
        return "schema"
    with suppress(OSError, ValueError, RecursionError):
        if file.is_file() and file.stat().st_size <= _MAX_CONFIG_BYTES:
            text = decode_text(file.read_bytes())
            try:
                members = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
            except msgspec.DecodeError:
                return "config" if _CONFIG_START.match(text) else "sample"
            if "steps" in members and bytes(members.get("version", b"")).isdigit():
                return "config"
            markers = {key: members[key] for key in ("$schema", "openapi", "swagger") if key in members}
            if _SCHEMA_MARKER.search(msgspec.json.encode(markers).decode()) or file.name.endswith(".schema.json"):
                return "schema"
    return "sample"
