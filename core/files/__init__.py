"""Helpers for reading small text files and for saving a file atomically."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from splitwright.core.data.syntax import SECOND_VALUE, SyntaxProblem, find_syntax_problem
from splitwright.core.files.replacement import AtomicReplacement

StrPath = str | os.PathLike[str]


def decode_text(data: bytes) -> str:
    """Decode UTF-8 or UTF-16, with or without a byte order mark."""
    return data.decode(json.detect_encoding(data))


def parse_json(text: str, decode: Callable[[bytes], Any] = msgspec.json.decode) -> Any:
    """Parse a small file's text. A syntax error raises a ValueError with its line, column and cause."""
    data = text.encode(errors="surrogatepass")
    if not data.strip():
        raise ValueError("it is empty.")
    try:
        return decode(data)
    except msgspec.ValidationError:
        raise
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        # The engine's parser allows a lone surrogate escape, which msgspec does not.
        offset, cause = find_syntax_problem(data) or SyntaxProblem(0, f"{error}.")
        lines = data[:offset].decode(errors="ignore").split("\n")
        cause = "A second value follows the first." if cause == SECOND_VALUE else cause.removeprefix("Not valid JSON: ")
        raise ValueError(f"line {len(lines)}, column {len(lines[-1]) + 1}: {cause}") from None


def save_atomically(target: Path, data: bytes) -> None:
    with AtomicReplacement() as replacement:
        with replacement.open_file(target) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        replacement.commit()


def to_optional_path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)
