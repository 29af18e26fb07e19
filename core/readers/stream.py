"""Buffered reading of an input as UTF-8, whatever its encoding or compression, with the current line and column."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, repeat, takewhile
from pathlib import Path
from typing import IO, cast

from splitwright.core import kernel
from splitwright.core.data.allocator import TapePool
from splitwright.core.data.input_file import InputFile
from splitwright.core.data.syntax import WHITESPACE
from splitwright.core.errors import InputError
from splitwright.core.kernel import Tape
from splitwright.core.readers.compression import decompress_chunks, prepend_chunk
from splitwright.core.readers.pipes import get_descriptor, iter_pipe_chunks
from splitwright.core.readers.plain_file import PlainFile
from splitwright.core.readers.stopping import StoppablePipe, StopSignal

Source = Path | bytes | IO[bytes]


class NamedBytes(bytes):
    """Bytes that were read from a file, with the file name that a `map` step may output."""

    file_name: str | None = None
    is_head: bool = False
    """The bytes are only the start of an XML or CSV file, so the reader drops the item in which they end."""

    @classmethod
    def create(cls, data: bytes, file_name: str | None, *, is_head: bool = False) -> bytes:
        named = cls(data)
        named.file_name, named.is_head = file_name or None, is_head
        return named


def get_file_name(source: Source) -> str | None:
    if isinstance(source, NamedBytes):
        return source.file_name
    return str(source) if isinstance(source, Path) else None


# Four bytes determine the encoding, but a pipe may become idle after a shorter record.
_SHORT_LINE = re.compile(rb"[!-~]+\r?\n")
_MIN_READ_SIZE = 1 << 14
_MIN_SIZE_TO_DOUBLE = 4096
_MAX_EARLY_CHECKS = 16
_TRUNCATION_REASONS = ("truncated data", "unexpected end of data", "incomplete multibyte sequence")


class InputStream:
    def __init__(self, source: Iterator[bytes] | PlainFile, offset: int = 0) -> None:
        self.file = source.version if isinstance(source, PlainFile) else None
        """The input file, if its bytes can be read again by `offset`."""
        self.offset = offset
        self.line = 1
        self.column = 1
        self.ends_at_line_feed = False
        """While this is set, the next line feed acts as the end of the input."""
        self.is_live = False
        """The input is a pipe that has not ended, so a read may block for a long time."""
        self.is_pipe = False
        self.is_head = False
        self.is_encoding_known = False
        """The first bytes identified the encoding, which overrides any other."""
        self._source = source
        self._buffer = b""
        self._start = 0

    @property
    def is_stopped(self) -> bool:
        """A stop signal has ended this pipe, and no line feed acts as an earlier end of the input."""
        if not (StopSignal.is_received and self.is_pipe) or self.is_live:
            return False
        return not self.ends_at_line_feed or self._buffer.find(b"\n", self._start) < 0

    @property
    def is_truncated(self) -> bool:
        """The end of the input may be in the middle of a record, and that is not an error."""
        return self.is_head or self.is_stopped

    def set_encoding(self, encoding: str, remedy: str) -> None:
        """Decode the rest of the input as `encoding`. `remedy` ends the message of a decoding error."""
        if not self.is_encoding_known and not codecs.lookup(encoding).name.startswith("utf-8"):
            source = self._source
            chunks = (
                source.iter_chunks(self.offset)
                if isinstance(source, PlainFile)
                else prepend_chunk(self._buffer[self._start :], source)
            )
            self._source = _iter_transcoded(chunks, encoding, self.line, remedy, is_head=self.is_head)
            self._buffer, self._start, self.file, self.is_encoding_known = b"", 0, None, True

    def peek(self, size: int) -> bytes:
        """Return up to `size` of the buffered bytes."""
        end = self._start + size
        if self.ends_at_line_feed and (newline := self._buffer.find(b"\n", self._start, end)) >= 0:
            end = newline
        return self._buffer[self._start : end]

    def _fill_buffer(self, min_size: int = 1, stop_suffixes: tuple[bytes, ...] | None = None) -> bool:
        """Read at least `min_size` more bytes, and return False at the end of the input.

        With `stop_suffixes`, stop early after a read that has a line feed or ends in one of them.
        """
        if self.ends_at_line_feed and self._buffer.find(b"\n", self._start) >= 0:
            return False
        buffered_size = len(self._buffer) - self._start
        if isinstance(self._source, PlainFile):
            # Reading the buffered bytes again costs no more than concatenating them.
            size = max(buffered_size + min_size, 2 * buffered_size, min(self._source.chunk_size, _MIN_READ_SIZE))
            self._buffer, self._start = self._source.read(self.offset, size), 0
            if len(self._buffer) < size:
                self._source = iter(())
            return len(self._buffer) > buffered_size
        chunks: list[bytes | memoryview] = [memoryview(self._buffer)[self._start :]] if buffered_size else []
        missing_size = min_size
        stops_at_line_feed = self.ends_at_line_feed or stop_suffixes is not None
        was_live, self.is_live = self.is_live, False  # It stays False if the input ends or fails.
        try:
            for chunk in self._source:
                chunks.append(chunk)
                missing_size -= len(chunk)
                if (
                    missing_size <= 0
                    or (stops_at_line_feed and b"\n" in chunk)
                    or (stop_suffixes and chunk.endswith(stop_suffixes))
                ):
                    self.is_live = was_live
                    break
        finally:  # The bytes before an error remain readable.
            self._buffer, self._start = b"".join(chunks), 0
        return len(self._buffer) > buffered_size

    def peek_until(self, size: int, check: Callable[[bytes], int]) -> tuple[bytes, int]:
        """Return up to `size` bytes and the result of `check` on them. Block for more only while that result is 0."""
        if not self.is_live and (missing_size := size - len(self._buffer) + self._start) > 0:
            self._fill_buffer(missing_size)
        check_count = 0
        while True:
            data = self.peek(size)
            result = check(data)
            if result or len(data) == size:
                return data, result
            if len(data) < _MIN_SIZE_TO_DOUBLE:
                more = self._fill_buffer()
            else:
                # A check after every read would take quadratic time. So wait for twice as many bytes, or for a
                # closing bracket, after which a record may be complete and the pipe idle.
                check_count += 1
                more = self._fill_buffer(
                    min(len(data), size - len(data)), (b"}", b"]") if check_count < _MAX_EARLY_CHECKS else ()
                )
            if not more:
                return data, result

    def peek_lines(self, size: int, pool: TapePool) -> tuple[memoryview, Tape | None]:
        """Return up to `size` bytes, and the tape that has them if they were read directly into one.

        A pipe blocks for more bytes only while they have no line feed.
        """
        if isinstance(self._source, PlainFile):
            tape, target = pool.create_tape()
            return self._source.read_into(self.offset, target[:size]), tape
        return memoryview(self.peek_until(size, lambda data: data.find(b"\n") + 1)[0]), None

    def peek_line(self, size: int) -> bytes | None:
        """Return the rest of the line with its line feed, or None if that is longer than `size`."""
        data, end = self.peek_until(size, lambda data: data.find(b"\n") + 1)
        if end:
            return data[:end]
        return data if len(data) < size else None

    def skip_whitespace(self, whitespace: bytes = WHITESPACE) -> bytes:
        """Advance to the next byte that is not whitespace, and return it. At the end of the input, return `b""`."""
        while (data := self.peek(256)) or (self._fill_buffer() and (data := self.peek(256))):
            rest = data.lstrip(whitespace)
            self.advance(data[: len(data) - len(rest)])
            if rest:
                return rest[:1]
        return b""

    def skip_blank_lines(self) -> bool:
        """Advance to the start of the next line that is not blank. Return False if there is none."""
        while True:
            data, text_length = self.peek_until(256, lambda data: len(data.lstrip(WHITESPACE)))
            if text_length or not data:
                self.advance(data[: data.rfind(b"\n", 0, len(data) - text_length) + 1])
                return bool(data)
            self.advance(data)

    def advance(self, data: bytes | memoryview) -> None:
        """Move past `data`, which a peek has returned."""
        self.line, self.column = self._get_position_after(data)
        self.offset += len(data)
        self._start = min(self._start + len(data), len(self._buffer))

    def skip_to_line(self, offset: int, line: int) -> None:
        """Move a plain file that has not been read yet to `offset`, at which line number `line` starts."""
        assert isinstance(self._source, PlainFile) and not self._buffer
        self.offset, self.line = offset, line

    def peek_with_context(self, length: int) -> bytes:
        """Return `length` bytes, and enough of the rest of the line to describe an error at their end."""
        return self.peek_until(length + 32, lambda data: data.find(b"\n", length) + 1)[0]

    def create_error(self, distance: int, message: str) -> InputError:
        """Create an error for the byte that is `distance` bytes after the current position."""
        return InputError(message, *self._get_position_after(self.peek(max(distance, 0))))

    def _get_position_after(self, data: bytes | memoryview) -> tuple[int, int]:
        line_count, character_count = kernel.count_text(data)
        return self.line + line_count, (1 if line_count else self.column) + character_count


@contextmanager
def open_input(source: Source, read_size: int, on_read: Callable[[int], None] | None = None) -> Iterator[InputStream]:
    """Open an input. `on_read` is called with the number of its bytes that have been read so far."""
    with ExitStack() as stack:
        if isinstance(source, Path):
            raw: IO[bytes] = stack.enter_context(source.open("rb"))
        else:
            raw = io.BytesIO(source) if isinstance(source, bytes) else source
        if isinstance(raw, io.TextIOBase):
            raise TypeError('A stream must be binary. Open the file with "rb".')
        seekable = raw.seekable()
        file = InputFile.from_open_file(raw, source.resolve()) if isinstance(source, Path) and seekable else None
        descriptor = None if seekable else get_descriptor(raw)
        if StopSignal.is_handled and not seekable:
            raw = cast(IO[bytes], StoppablePipe(raw.fileno()))
        stream = raw if isinstance(raw, io.BufferedReader) else io.BufferedReader(cast(io.RawIOBase, raw))
        if stream is not raw:
            stack.callback(stream.detach)  # The caller's stream stays open.
        # The first read identifies the compression and the encoding. A plain file then discards it.
        read_sizes = chain([min(read_size, _MIN_READ_SIZE)], repeat(read_size))
        raw_chunks = (
            takewhile(bool, map(stream.read1, read_sizes))
            if descriptor is None
            else iter_pipe_chunks(stream, descriptor, read_size)
        )
        chunks, is_compressed = decompress_chunks(raw_chunks, read_size, is_pipe=not seekable)
        if file:
            chunks = _iter_verified(chunks, file, raw)
        if on_read:
            chunks = _iter_with_progress(chunks, on_read, raw.tell if seekable else None)
        first = next(chunks, b"")
        while len(first) < 4 and not _SHORT_LINE.fullmatch(first) and (more := next(chunks, b"")):
            first += more
        encoding = json.detect_encoding(first)
        if encoding.startswith("utf-8"):
            text = first.removeprefix(codecs.BOM_UTF8)
            is_plain = isinstance(source, Path) and not is_compressed and _can_reopen(source)
            result = InputStream(
                PlainFile(stream, file, read_size, on_read) if file and is_plain else prepend_chunk(text, chunks),
                offset=len(first) - len(text),
            )
        else:
            result = InputStream(
                _iter_transcoded(prepend_chunk(first, chunks), encoding, 1, "Its first bytes identify that encoding.")
            )
        result.is_live = result.is_pipe = not seekable
        result.is_encoding_known = encoding != "utf-8"
        result.is_head = isinstance(source, NamedBytes) and source.is_head
        yield result


def _can_reopen(file: Path) -> bool:
    """Return whether the resolved name opens the same file again, which may not be so for /dev/stdin."""
    resolved = file.resolve()
    return resolved.is_file() and resolved.parent != Path("/dev/fd")


def _iter_verified(chunks: Iterator[bytes], file: InputFile, opened: IO[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        file.verify(opened)
        yield chunk
    file.verify(opened)


def _iter_with_progress(
    chunks: Iterator[bytes], on_read: Callable[[int], None], tell: Callable[[], int] | None
) -> Iterator[bytes]:
    total = 0
    for chunk in chunks:
        total += len(chunk)
        on_read(tell() if tell else total)
        yield chunk


def _iter_transcoded(
    chunks: Iterator[bytes], encoding: str, line: int, remedy: str, *, is_head: bool = False
) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(chunks, encoding):
            line += text.count("\n")
            yield text.encode()
    except UnicodeError as error:
        is_truncated = is_head or StopSignal.is_received
        if is_truncated and next(chunks, None) is None and str(error).endswith(_TRUNCATION_REASONS):
            return  # The input ends in the middle of its last character.
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].count(b"\n")
        raise InputError(f"These bytes are not {encoding.upper()}. {remedy}", line) from None
