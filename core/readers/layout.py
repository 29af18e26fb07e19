"""Distinguishing the start of a multi-line document from a truncated line of JSON Lines.

If a document's first line were rejected as an invalid record, the lines inside the document would become records.
"""

import re
from collections.abc import Iterator
from itertools import islice

from splitwright.core import kernel
from splitwright.core.data import syntax
from splitwright.core.data.large_value import MAX_STORED_DEPTH
from splitwright.core.kernel import Tape

LATE_DOCUMENT = (
    "A multi-line document starts here, but the input began as JSON Lines. Use --input-format json, or"
    " --input-format jsonl to reject each invalid line."
)
ENDING_SIZE = 200
"""The number of bytes at the end of a line that show whether it ends before a value."""

_LOOKAHEAD_LINE_COUNT = 5
"""Truncated records do not continue as one valid document for this many lines."""
_ENDS_BEFORE_VALUE = re.compile(rb'[\[{,:]\s*(?://[^"]*|/\*[^"]*)?\Z')
_CANNOT_START_RECORD = re.compile(rb'\s*(?:[,\]}]|"(?:[^"\\]|\\.)*+"\s*:)')
_CLOSING_BRACKETS = re.compile(rb"\s*[\]}][\s\]}]*(?:,|\Z)")
_NON_WHITESPACE = re.compile(rb"[^ \t\r\n]")


def is_json_lines(head: bytes) -> bool:
    """Return whether the start of an input has a complete line, and no sign of a document."""
    first, newline, _ = head.lstrip().partition(b"\n")
    lines = head[: head.rfind(b"\n") + 1]
    return bool(newline) and not has_documents(first + newline) and find_first_document(lines) is None


def has_documents(line: bytes) -> bool:
    """Return whether the line is the start of a longer document, or has several documents."""
    parsed = kernel.parse_documents(Tape(), line, syntax.MAX_DEPTH)
    if parsed.error:
        return not _ends_in_string(line) and _is_truncated(line)
    return len(parsed.nodes) > 1 and line.lstrip().startswith((b"{", b"["))


def can_continue(line: bytes) -> bool:
    """Return whether a document could continue after this line."""
    is_truncated, ends_before_value = _is_truncated(line), _ends_before_value(line)
    if not (is_truncated or ends_before_value) or _is_valid(line):
        return False
    # If the line is invalid, its unmatched quote may close a string that began on the previous line.
    return not (is_truncated and _ends_in_string(line))


def abridge_truncated_line(head: bytes, ending: bytes) -> bytes:
    """Return a short line that the same lines could continue. With no `ending`, any value could follow."""
    opening = b'{"key":[' if head.lstrip().startswith(b"{") else b"["
    return opening + (b"\n" if not ending.strip() or _ends_before_value(ending) else b"0\n")


def is_followed_by_record(data: bytes | memoryview, end: int) -> bool:
    """Return whether the line before `end` cannot continue in the line at `end`, from only a few bytes."""
    ending = bytes(data[max(end - 2 * ENDING_SIZE, 0) : end]).rstrip(b"\r\n")
    return ending.endswith((b"}", b"]")) and data[end : end + 1] in (b"{", b"[") and not _ends_before_value(ending)


def starts_document(data: bytes, start: int = 0, *, is_complete: bool = False) -> bool | None:
    """Return whether the line at `start` continues in the next lines, or None if that depends on lines after `data`."""
    lines = (line for _, line in _iter_lines(data, start))
    if not can_continue(first := next(lines, b"")):
        return False
    ahead = [*islice(lines, _LOOKAHEAD_LINE_COUNT)]
    if ahead and (_get_indent(ahead[0]) > _get_indent(first) or _is_inner_value(ahead[0], first)):
        return True
    text, valid_line_count = first, 0
    for count, line in enumerate(ahead, 1):
        text += line
        # The layout identifies a document even if it is invalid.
        if _is_valid(text) or _CANNOT_START_RECORD.match(line) or (count > 1 and _is_item(line)):
            return True
        if _is_truncated(text):
            valid_line_count = count
        elif not valid_line_count and (count > 1 or not _ends_before_value(first)):
            return False
    if len(ahead) < _LOOKAHEAD_LINE_COUNT and not is_complete:
        return None
    return valid_line_count == len(ahead) > 1


def find_first_document(data: bytes) -> int | None:
    """Return the offset of the first line that certainly starts a document."""
    return next((offset for offset, certain in iter_document_candidates(data, len(data)) if certain), None)


def closes_document(line: bytes) -> bool:
    return bool(_CLOSING_BRACKETS.match(line))


def iter_document_candidates(data: bytes, end: int) -> Iterator[tuple[int, bool | None]]:
    """Yield the offset and the result of `starts_document` for each line before `end` where that is not False."""
    if not end:
        return
    lines = data[: data.find(b"\n", end - 1) + 1 or len(data)]
    for _, line_start, _ in kernel.parse_lines(Tape(), lines, MAX_STORED_DEPTH).invalid_lines:
        offset = lines.rfind(b"\n", 0, line_start) + 1
        if (answer := starts_document(data, offset)) is not False:
            yield offset, answer


def find_lookahead_start(data: memoryview, end: int) -> int:
    """Return the offset of the last few lines before `end` for which `starts_document` may need later lines."""
    lookahead_start, count = end, 0
    while end and count < 2 * _LOOKAHEAD_LINE_COUNT:
        start = kernel.find_line_start(data, end - 1)
        lookahead_start = lookahead_start if is_followed_by_record(data, end) else start
        count += bool(_NON_WHITESPACE.search(data, start, end))
        end = start
    return lookahead_start


def _iter_lines(data: bytes, start: int) -> Iterator[tuple[int, bytes]]:
    while start < len(data):
        end = data.find(b"\n", start) + 1 or len(data)
        if _NON_WHITESPACE.search(data, start, end):
            yield start, data[start:end]
        start = end


def _is_inner_value(line: bytes, opening: bytes) -> bool:
    """Return whether `line` is the value that `opening` lacks, as opposed to the next record of the same kind."""
    if not _ends_before_value(opening) or not _is_valid(line):
        return False
    kind, record_kind = line.lstrip()[:1], opening.lstrip()[:1]
    if record_kind in (b"{", b"["):
        return kind != record_kind
    return b'":' in opening and kind != b"{"  # The rest of an object that began on an earlier line.


def _is_item(line: bytes) -> bool:
    return line.rstrip().endswith(b",") and _is_valid(line.rstrip()[:-1])


def _is_valid(text: bytes) -> bool:
    """The input's nesting limit is not applied, since it does not affect where a value ends."""
    return not kernel.parse_documents(Tape(), text, MAX_STORED_DEPTH).error


def _is_truncated(text: bytes) -> bool:
    parsed = kernel.parse_documents(Tape(), text, syntax.MAX_DEPTH)
    return syntax.is_truncated(text, parsed.error, parsed.error_offset)


def _ends_in_string(line: bytes) -> bool:
    return line.replace(b"\\\\", b"").replace(b'\\"', b"").count(b'"') % 2 == 1


def _ends_before_value(line: bytes) -> bool:
    return bool(_ENDS_BEFORE_VALUE.search(line.rstrip()[-ENDING_SIZE:]))


def _get_indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())
