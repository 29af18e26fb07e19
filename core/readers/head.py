"""The start of an input, made readable on its own, so that a large sample can be previewed immediately."""

import codecs
import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data import syntax
from splitwright.core.data.large_value import BRACKETS
from splitwright.core.errors import InputError
from splitwright.core.kernel import Tape
from splitwright.core.kernel.constants import ERROR_TRUNCATED, KIND_ARRAY, KIND_OBJECT
from splitwright.core.readers import layout, read_values
from splitwright.core.readers.options import (
    DEFAULT_INPUT,
    FORMAT_BY_EXTENSION,
    GUESS_SIZE,
    InputFormat,
    InputOptions,
    guess_format,
    is_known_encoding,
    split_extension,
)
from splitwright.core.readers.stream import NamedBytes, Source, get_file_name, open_input

HEAD_SIZE = 64 << 10
_KIND_BY_OPENER = {b"[": KIND_ARRAY, b"{": KIND_OBJECT}


class InputHead(NamedTuple):
    data: bytes
    is_complete: bool
    """The data is the entire input."""
    is_document_truncated: bool
    """The last record is the start of a longer one, with closing brackets added after a complete item."""


def read_head(source: Source, options: InputOptions = DEFAULT_INPUT, size: int = HEAD_SIZE) -> InputHead:
    """Read about `size` bytes, or more if those do not contain one complete record or item.

    The head of XML or CSV is not completed, and must be read as `NamedBytes` with `is_head`.
    """
    options = options.resolve_format(get_file_name(source))
    with open_input(source, size) as stream:
        while True:
            data, _ = stream.peek_until(size, lambda _: 0)
            # The stream has converted the text to UTF-8, which must override the encoding of the options or the XML.
            mark = codecs.BOM_UTF8 if stream.is_encoding_known and options.format in ("xml", "csv", "text") else b""
            if len(data) < size:
                return InputHead(mark + data, is_complete=True, is_document_truncated=False)
            if options.format in ("xml", "csv"):
                has_record = any(read_values(NamedBytes.create(mark + data, None, is_head=True), options))
                head = InputHead(mark + data, False, options.format == "xml") if has_record else None
            else:
                head = _complete_head(mark + data, options.format, accepts_any_member=size >= HEAD_SIZE << 4)
            if head or size > syntax.MAX_SCALAR_SIZE:
                # Data that cannot be completed is invalid, and a run on it reports the error.
                return head or InputHead(data, is_complete=False, is_document_truncated=False)
            size *= 4


def decode_input(data: bytes, options: InputOptions, errors: str = "strict") -> str:
    """Return `data` as text, in the encoding that a run would read it with."""
    encoding: str = json.detect_encoding(data)
    if encoding == "utf-8" and options.format in ("csv", "text"):
        encoding = options.encoding or encoding
    elif encoding == "utf-8" and options.format == "xml":
        from splitwright.core.readers.xml_reader import find_declared_encoding

        declared = find_declared_encoding(data.lstrip())
        encoding = declared if declared and is_known_encoding(declared) else encoding
    return data.decode(encoding, errors)


def guess_sample_format(source: Path | bytes) -> InputFormat:
    """Return `xml`, `csv` or `auto`, from the file's extension if that is known, and else from its first bytes."""
    extension = split_extension(get_file_name(source) or "")[1]
    if extension in FORMAT_BY_EXTENSION or "json" in extension or (isinstance(source, Path) and not source.is_file()):
        return FORMAT_BY_EXTENSION.get(extension, "auto")
    with suppress(OSError, InputError), open_input(source, GUESS_SIZE) as stream:
        return guess_format(stream.peek_until(GUESS_SIZE, len)[0])
    return "auto"


def is_json_lines_file(path: Path) -> bool:
    """Return whether the file starts as JSON Lines. An error in reading it is left for the run to report."""
    with suppress(OSError, InputError), open_input(path, HEAD_SIZE) as stream:
        return stream.file is not None and layout.is_json_lines(stream.peek_until(HEAD_SIZE, len)[0])
    return False


def _complete_head(data: bytes, input_format: InputFormat, *, accepts_any_member: bool) -> InputHead | None:
    if layout.is_json_lines(data) if input_format == "auto" else input_format != "json" and b"\n" in data.lstrip():
        return InputHead(data[: data.rfind(b"\n") + 1], is_complete=False, is_document_truncated=False)
    parsed = kernel.parse_documents(Tape(), data, syntax.MAX_DEPTH)
    if parsed.error not in (0, ERROR_TRUNCATED):
        return InputHead(data, is_complete=False, is_document_truncated=False)
    # A value that reaches the end of the data may be a number that continues.
    if ends := [end for end in parsed.ends if end < len(data) or not data[-1:].isdigit()]:
        return InputHead(data[: ends[-1]], is_complete=False, is_document_truncated=False)
    document = _close_document(data, accepts_any_member=accepts_any_member)
    return InputHead(document, is_complete=False, is_document_truncated=True) if document else None


def _close_document(data: bytes, *, accepts_any_member: bool) -> bytes | None:
    """Truncate `data` and add closing brackets: `{"a":[1,2,"x` gives `{"a":[1,2]}`.

    The result ends with the last complete child of the outermost array that has one, or of an object that fills most
    of `data`.
    """
    start, closers, fallback = len(data) - len(data.lstrip()), b"", None
    while kind := _KIND_BY_OPENER.get(data[start : start + 1]):
        parsed = kernel.parse_children(Tape(), data[start + 1 :], kind, syntax.MAX_DEPTH)
        closers = BRACKETS[kind][1] + closers
        if parsed.child_count:
            fallback = data[: start + 1 + parsed.end] + closers
            if kind == KIND_ARRAY or parsed.end > len(data) // 2:
                return fallback
        if parsed.pending_start is None:
            break
        start += 1 + parsed.pending_start
    return fallback if accepts_any_member else None
