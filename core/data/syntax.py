"""The limits on JSON input, and the messages for syntax errors."""

import re
from functools import lru_cache
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.kernel import Tape
from splitwright.core.kernel.constants import (
    ERROR_CONTROL_CHARACTER,
    ERROR_EXPECTED_COLON,
    ERROR_EXPECTED_COMMA,
    ERROR_EXPECTED_KEY,
    ERROR_EXPECTED_VALUE,
    ERROR_INVALID_ESCAPE,
    ERROR_INVALID_NUMBER,
    ERROR_INVALID_UTF8,
    ERROR_TOO_DEEP,
    ERROR_TRUNCATED,
)

MAX_DEPTH = 256
MAX_SCALAR_SIZE = 32 << 20
"""The limit in bytes on one string or number."""
WHITESPACE = b" \t\r\n"

TOO_DEEP = f"The nesting is deeper than the limit of {MAX_DEPTH} levels."
TOO_LONG = f"One value is longer than the limit of {MAX_SCALAR_SIZE >> 20} MB."
TRUNCATED = "The text ends in the middle of a value. It may be truncated."
NOT_UTF8 = "These bytes are not UTF-8. Save the file as UTF-8."
SECOND_VALUE = "A second value follows on the same line. For concatenated documents, use the input format json."
TRAILING_COMMA = "JSON allows no trailing comma."

_FIXED_MESSAGES = {
    ERROR_TOO_DEEP: TOO_DEEP,
    ERROR_INVALID_UTF8: NOT_UTF8,
    ERROR_INVALID_ESCAPE: "A string has an invalid escape sequence. Write a literal backslash as two backslashes.",
}
_EXPECTATIONS = {
    ERROR_EXPECTED_VALUE: "expected a value",
    ERROR_EXPECTED_KEY: "expected a key in double quotes",
    ERROR_EXPECTED_COLON: "expected a colon",
    ERROR_EXPECTED_COMMA: "expected a comma or a closing bracket",
    ERROR_INVALID_NUMBER: "invalid number",
}
_COMMON_MISTAKES = {
    rb"NaN|nan|-?Inf": "NaN and Infinity are not JSON. Write null or a string.",
    rb"```": "A Markdown code fence is not JSON. Delete that line.",
    rb"//|/\*|#": "JSON has no comments.",
    rb"'|\xe2\x80[\x98\x99\x9c\x9d]": "JSON strings require straight double quotes.",
    rb"True|False|None": "True, False and None are Python. JSON has true, false and null.",
    rb"\xef\xbb\xbf": "Unexpected byte order mark in the middle of the file. Remove it.",
    rb"[\x00-\x1f]": "Unescaped control character. Escape or remove it.",
}


class SyntaxProblem(NamedTuple):
    offset: int
    message: str


def is_truncated(text: bytes, error: int, offset: int) -> bool:
    """Return whether the parser's error means that `text` ends in the middle of a value."""
    return error == ERROR_TRUNCATED or (error == ERROR_CONTROL_CHARACTER and not text[offset:].strip(b"\r"))


def describe_error(text: bytes, error: int, offset: int) -> SyntaxProblem:
    """Explain the parser's error code for the byte at `offset`."""
    if is_truncated(text, error, offset):
        return SyntaxProblem(len(text.rstrip(WHITESPACE)) if error == ERROR_TRUNCATED else offset, TRUNCATED)
    if error == ERROR_CONTROL_CHARACTER and text[offset] in b"\r\n":
        return SyntaxProblem(offset, "A string contains an unescaped line break. A closing quote may be missing.")
    if error in _FIXED_MESSAGES:
        return SyntaxProblem(offset, _FIXED_MESSAGES[error])
    if text[offset] in b"]}" and (before := text[:offset].rstrip(WHITESPACE)).endswith(b","):
        return SyntaxProblem(len(before) - 1, TRAILING_COMMA)
    found = text[offset : offset + 16].decode(errors="ignore").partition("\n")[0].strip()
    location = f", at `{found}`" if found else ""
    message = _find_common_mistake(text[offset : offset + 8]) or f"Not valid JSON: {_EXPECTATIONS[error]}{location}."
    return SyntaxProblem(offset, message)


def remove_excerpt(message: str) -> str:
    """Return a message of `describe_error` without the input text that it quotes."""
    return re.sub(r", at `.*`", "", message)


def describe_trailing_text(text: bytes) -> str:
    """Explain `text`, which follows a complete value on the same line."""
    return _find_common_mistake(text[:8]) or (
        SECOND_VALUE if text[:1] in b"{[" else "Unexpected text after the end of the value."
    )


@lru_cache(maxsize=256)
def _find_common_mistake(text: bytes) -> str | None:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        if error.start == 0:
            return NOT_UTF8
    return next((message for pattern, message in _COMMON_MISTAKES.items() if re.match(pattern, text)), None)


def find_syntax_problem(
    text: bytes, *, allows_several: bool = False, max_depth: int = MAX_DEPTH
) -> SyntaxProblem | None:
    """Return the first problem in `text`, which should be one JSON value, or with `allows_several` any number."""
    parsed = kernel.parse_documents(Tape(), text, max_depth)
    if parsed.nodes and not allows_several and (rest := text[parsed.ends[0] :].lstrip(WHITESPACE)):
        return SyntaxProblem(len(text) - len(rest), describe_trailing_text(rest))
    if parsed.error:
        return describe_error(text, parsed.error, parsed.error_offset)
    return None if parsed.nodes or allows_several else SyntaxProblem(0, TRUNCATED)
