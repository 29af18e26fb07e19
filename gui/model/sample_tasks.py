"""Loads a sample's first records, structure and text. It imports no Qt, because it also runs in child processes."""

import io
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from splitwright.core.config import Config
from splitwright.core.editor.fields import read_step_input
from splitwright.core.editor.preview import get_display_name
from splitwright.core.editor.sample import Sample
from splitwright.core.editor.suggestions.abridgement import abridge_record, abridge_value
from splitwright.core.errors import InputError
from splitwright.core.naming import truncate_text
from splitwright.core.readers import InputOptions, NamedBytes
from splitwright.core.readers.head import HEAD_SIZE, InputHead, decode_input, read_head
from splitwright.core.readers.stream import open_input
from splitwright.gui.background.child_process import report_progress
from splitwright.gui.model.snapshots import (
    MAX_LINE_LENGTH,
    MAX_OUTPUTS,
    MAX_THREAD_BYTES,
    SampleHead,
    format_json_lines,
    indent_json,
)

MAX_EDITABLE_BYTES = 100_000
_MAX_EDITABLE_LINE_LENGTH = 3000
_MAX_SHOWN_LINES = 1000


class SampleText(NamedTuple):
    text: str
    editable: bool


@dataclass(frozen=True)
class LoadedSample:
    records: SampleHead
    structure: Sample
    display_text: SampleText
    first_records: list[bytes]
    """As JSON, for menus and forms to analyze. A large one is abridged."""


class _ReadLimitExceeded(Exception):
    pass


class _LimitedReader(io.BufferedReader):
    """Raises _ReadLimitExceeded after MAX_THREAD_BYTES have been read."""

    def read1(self, size: int = -1) -> bytes:
        if self.tell() > MAX_THREAD_BYTES:
            raise _ReadLimitExceeded
        return super().read1(size)


def load_sample(source: Path | bytes, options: InputOptions) -> LoadedSample:
    return _make_loaded_sample(source, options, read_head(source, options))


def load_small_sample(source: Path | bytes, options: InputOptions) -> LoadedSample | None:
    """Load the sample, or return None if its first records exceed MAX_THREAD_BYTES."""
    if isinstance(source, Path) and source.exists() and not source.is_file():
        raise InputError(f"The sample {source.name} is not a regular file. Open a JSON, XML or CSV file.")
    raw: Any = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb", buffering=0)
    with suppress(_ReadLimitExceeded), _LimitedReader(raw) as reader:
        head = read_head(reader, options)
        return _make_loaded_sample(source, options, head) if len(head.data) <= MAX_THREAD_BYTES else None
    return None


def _make_loaded_sample(source: Path | bytes, options: InputOptions, head: InputHead) -> LoadedSample:
    size = len(source) if isinstance(source, bytes) else source.stat().st_size
    records = SampleHead(
        NamedBytes.create(head.data, get_display_name(source), is_head=not head.is_complete),
        source,
        size,
        head.is_complete,
        head.is_document_truncated,
    )
    structure, text = Sample(), get_sample_text(source, options, records)
    structure.add_source(records.data, options)
    return LoadedSample(records, structure, text, _read_first_records(records.data, options))


def scan_whole_sample(source: Path | bytes, options: InputOptions, *, abridges_document: bool) -> list[bytes]:
    """Report the sample's structure as progress. With `abridges_document`, then return its abridged first record."""
    structure = Sample()
    first_record = structure.add_source(source, options)
    report_progress(structure)
    return [abridge_value(first_record)] if abridges_document and first_record is not None else []


def _read_first_records(source: Path | bytes, options: InputOptions) -> list[bytes]:
    return [*map(abridge_record, read_step_input(Config((), input=options), 0, source, MAX_OUTPUTS)[0])]


def get_sample_text(source: Path | bytes, options: InputOptions, records: SampleHead | None = None) -> SampleText:
    """Return the full, editable text of a small sample, or the read-only start of a large one.

    `records` is None if the sample is not valid.
    """
    text = None
    with suppress(OSError, ValueError):
        if isinstance(source, bytes) or (source.is_file() and source.stat().st_size <= MAX_EDITABLE_BYTES):
            text = decode_input(source if isinstance(source, bytes) else source.read_bytes(), options)
    if text is not None and len(text) <= MAX_EDITABLE_BYTES:
        if max(map(len, text.split("\n"))) <= _MAX_EDITABLE_LINE_LENGTH or records is None:
            return SampleText(text, editable=True)
        with suppress(msgspec.DecodeError):  # Indent a minified document, which is unreadable and slow to paint.
            return SampleText(indent_json(text.encode()).decode(), editable=True)
    data = records.data if records else _read_invalid_head(source)
    with suppress(msgspec.DecodeError):
        return SampleText("\n".join(format_json_lines(data, range(_MAX_SHOWN_LINES))), editable=False)
    text = decode_input(data, options, errors="replace")
    if options.format == "xml" and text.count("\n") * _MAX_EDITABLE_LINE_LENGTH < len(text):
        text = text.replace("><", ">\n<")
    lines = text.replace("\r\n", "\n").split("\n")[:_MAX_SHOWN_LINES]
    return SampleText("\n".join(truncate_text(line, MAX_LINE_LENGTH) for line in lines), editable=False)


def _read_invalid_head(source: Path | bytes) -> bytes:
    """Return the first bytes of a sample that cannot be read, so that the user can see which options it needs."""
    with suppress(OSError, InputError):
        if isinstance(source, bytes) or source.is_file():
            with open_input(source, HEAD_SIZE) as stream:
                return stream.peek_until(HEAD_SIZE, len)[0]
    return b""
