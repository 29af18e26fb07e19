"""Parses and formats the sizes, escapes and key lists that are typed into forms."""

import json
import re
from collections.abc import Iterable
from decimal import Decimal

from splitwright.core.errors import ConfigError

_ESCAPES = {r"\n": "\n", r"\r": "\r", r"\t": "\t", "\\\\": "\\"}
_UNITS = {"GB": 1000**3, "MB": 1000**2, "KB": 1000, "GiB": 1024**3, "MiB": 1024**2, "KiB": 1024}
_SIZE = re.compile(r"(\d{1,3}(?:,\d{3})+|\d{1,15}(?:\.\d{1,9})?) *(?:([kmg]i?)b?|b|bytes?)?", re.IGNORECASE)


def parse_size(text: str) -> int:
    """`256 KB` → 256000. A KB is 1,000 bytes, so that a payload fits whichever a service means."""
    match = _SIZE.fullmatch(text.strip())
    if match is None:
        raise ConfigError(f'"{text}" is not a size. Write a size such as 900, 256 KB or 1 MiB.')
    factors = {unit.lower(): factor for unit, factor in _UNITS.items()}
    return int(Decimal(match[1].replace(",", "")) * (factors[f"{match[2].lower()}b"] if match[2] else 1))


def format_size(size: int, *, exact: bool = False) -> str:
    """`212 bytes`, `1.2 MB`. With `exact`, text that `parse_size` reads back as the same size."""
    for unit, factor in _UNITS.items():
        if exact and size % factor == 0:
            return f"{size // factor} {unit}"
        if not exact and size >= factor and "i" not in unit:
            return f"{size / factor:,.1f} {unit}"
    return "1 byte" if size == 1 else f"{size:,} bytes"


def format_escapes(text: str) -> str:
    """Replace tabs, line breaks and backslashes with their escapes."""
    return text.translate({ord(character): escape for escape, character in _ESCAPES.items()})


def parse_escapes(text: str) -> str:
    return re.sub(r"\\[nrt\\]", lambda escape: _ESCAPES[escape[0]], text)


def format_keys(keys: Iterable[str]) -> str:
    """`a, b`. A key that could be misread is put in double quotes."""
    return ", ".join(key if re.fullmatch(r"[\w-]+", key) else json.dumps(key, ensure_ascii=False) for key in keys)


def parse_keys(text: str) -> list[str]:
    keys = re.findall(r'"(?:[^"\\]|\\.)*"|[^,\s][^,]*', text)
    try:
        return [json.loads(key) if key.startswith('"') else key.strip() for key in keys]
    except ValueError:
        raise ConfigError(
            f"A quoted key in {text} is not a valid JSON string. Check its quotes and backslashes."
        ) from None
