"""Detecting whether an input is JSON Lines or documents, and dividing it into blocks."""

import io
import sys
from collections.abc import Callable, Iterator
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data import syntax
from splitwright.core.data.allocator import TapePool
from splitwright.core.data.column import Column
from splitwright.core.data.input_file import InputFile
from splitwright.core.data.large_value import Spool
from splitwright.core.errors import InputError
from splitwright.core.kernel import ParsedDocuments, Tape
from splitwright.core.kernel.constants import ERROR_TRUNCATED, IS_EXTERNAL, KIND_ARRAY, KIND_NUMBER
from splitwright.core.readers import layout
from splitwright.core.readers.block_size import BLOCK_SIZE, BlockSizer
from splitwright.core.readers.blocks import Block, InvalidLine, LineBlock, ParsedBlock
from splitwright.core.readers.options import InputFormat
from splitwright.core.readers.scanner import Scanner
from splitwright.core.readers.stopping import StopSignal
from splitwright.core.readers.stream import InputStream

MAX_INVALID_LINE_SIZE = 16 << 20
MAX_DOCUMENT_START_LINE = 100
"""In JSON Lines, a multi-line document is read as one record if it starts by this line. A later one is an error."""
_MAX_BLOCKS_PER_RECORD = 4
"""A longer record is read by the scanner, and is not held in memory."""
_MAX_LINE_HEAD_SIZE = (1 << 20) + 2
"""More than the data of a reject can show."""
_LOOKAHEAD_SIZE = 2 << 20
_FOUND_DOCUMENTS = -1


class LineRange(NamedTuple):
    """The lines of a plain file between two byte offsets."""

    version: InputFile
    start: int
    stop: int
    first_line: int = 1


class Reader:
    def __init__(
        self, stream: InputStream, first_origin: int, block_size: int, create_spool: Callable[[], Spool]
    ) -> None:
        self._stream = stream
        self._first_origin = first_origin
        self._block_size = block_size
        self._sizer = BlockSizer(block_size)
        self._tape_pool = TapePool(self._sizer.max_size)
        self._max_record_size = min(block_size * _MAX_BLOCKS_PER_RECORD, _LOOKAHEAD_SIZE)
        self._create_spool = create_spool
        self._is_format_detected = False
        self._stop_offset = sys.maxsize
        self._unfinished_head = b""
        """The start of the value that the scanner is reading."""
        self._remainder: ParsedBlock | None = None
        """The reject for the text after the last complete child of a document that a stop signal truncated."""

    def iter_blocks(self, input_format: InputFormat) -> Iterator[Block]:
        self._is_format_detected = input_format == "auto"
        try:
            if input_format == "auto":
                yield from self._iter_detected()
            else:
                yield from (
                    self._iter_documents()
                    if input_format == "json"
                    else self._iter_lines(is_text=input_format == "text")
                )
        except InputError as error:
            if not StopSignal.is_received or self._stream.is_live:
                raise
            # A signal truncated the input, which must not discard the earlier records.
            text = self._unfinished_head or self._stream.peek(_MAX_LINE_HEAD_SIZE)
            yield self._create_stop_reject(error, text)
        if self._remainder:
            yield self._remainder

    def iter_range_blocks(self, input_format: InputFormat, line_range: LineRange) -> Iterator[Block]:
        """Yield the records that `iter_blocks` gives for these lines. Lookahead may read past the range."""
        self._is_format_detected, self._stop_offset = input_format == "auto", line_range.stop
        if not line_range.start:
            return self.iter_blocks(input_format)
        self._stream.skip_to_line(line_range.start, line_range.first_line)
        return self._iter_lines(is_text=input_format == "text")

    def _create_stop_reject(self, error: InputError, text: bytes) -> ParsedBlock:
        message = f"The run was stopped. {error.problem}"
        return ParsedBlock.from_invalid_lines(InvalidLine(self._line_origin, message, text))

    @property
    def _line_origin(self) -> int:
        return self._first_origin + self._stream.line - 1

    def _iter_detected(self) -> Iterator[Block]:
        """The input is JSON Lines if its first line is one value, or is invalid and the second line is one value."""
        stream = self._stream
        if not stream.skip_blank_lines():
            return
        size = max(self._max_record_size, _MAX_LINE_HEAD_SIZE)
        if stream.is_live and stream.peek_until(size, _find_line_or_documents)[1] == _FOUND_DOCUMENTS:
            yield from self._iter_documents()
        elif (line := stream.peek_line(size)) is None:
            yield from self._iter_from_long_line()
        elif layout.has_documents(line) or self._is_at_document() or (stream.is_stopped and b"\n" not in line):
            yield from self._iter_documents()
        elif problem := syntax.find_syntax_problem(line):
            error = stream.create_error(*problem)
            yield from self._iter_after_first_line(
                self._skip_invalid_line(error, line.rstrip(b"\r\n"), stream.offset), error
            )
        else:
            yield from self._iter_after_first_line(self._read_line())

    def _iter_from_long_line(self) -> Iterator[Block]:
        """The first line is too long to buffer, so its first value is read, and what follows decides the format."""
        stream = self._stream
        line, origin, offset, head = stream.line, self._line_origin, stream.offset, self._peek_line_head()
        try:
            value = self._scan_value()
            next_byte = stream.skip_whitespace(b" \t\r")
            if stream.line == line and next_byte not in b"\n{[":
                raise self._create_trailing_text_error()
        except InputError as error:
            if error.line != line or error.problem == syntax.TRUNCATED:
                raise
            yield from self._iter_after_first_line(self._skip_invalid_line(error, head, offset), error)
            return
        if stream.line == line and next_byte in b"\n":
            yield from self._iter_after_first_line(ParsedBlock.from_values(value, origin))
        else:
            yield ParsedBlock.from_values(value, self._first_origin, is_whole_input=self._is_at_end(value))
            yield from self._iter_documents(record_count=1)

    def _iter_after_first_line(self, first: ParsedBlock, error: InputError | None = None) -> Iterator[Block]:
        """`error` is that of the first line. It fails the run unless the second line is valid."""
        if error is None:
            first.batch.locations.is_whole_input = self._is_at_end(first.batch.values)
            yield first
        else:
            second = self._read_line() if self._stream.skip_blank_lines() else None
            if second is None or second.invalid_lines:
                raise error
            yield from (first, second)
        yield from self._iter_lines(is_text=False)

    def _is_at_end(self, values: Column, *, blocks: bool = False) -> bool:
        """Return whether nothing follows `values`. Without `blocks`, a small piped record is not delayed for that."""
        return (blocks or not self._stream.is_live or values.has(IS_EXTERNAL)) and not self._stream.skip_blank_lines()

    def _iter_lines(self, *, is_text: bool) -> Iterator[Block]:
        stream = self._stream
        max_line_size = syntax.MAX_SCALAR_SIZE if is_text else self._max_record_size
        while True:
            if self._is_format_detected and stream.skip_blank_lines() and self._is_at_document():
                if stream.line > MAX_DOCUMENT_START_LINE:
                    raise InputError(layout.LATE_DOCUMENT, stream.line)
                yield from self._iter_documents(record_count=stream.line - 1)
                return
            if (size := min(self._sizer.size, self._stop_offset - stream.offset)) <= 0:
                return
            if block := self._read_lines(size, is_text):
                yield block
            elif not stream.peek_until(1, len)[0]:
                return
            elif (line := stream.peek_line(max_line_size)) is not None:
                # Text and numbers look complete wherever they are truncated.
                if StopSignal.is_received and not line.endswith(b"\n") and (is_text or line[-1:].isdigit()):
                    raise stream.create_error(len(line), syntax.TRUNCATED)
                yield self._take_lines(line, is_text)
            elif is_text:
                raise stream.create_error(0, syntax.TOO_LONG)
            else:
                yield self._read_long_line()

    def _read_lines(self, size: int, is_text: bool) -> LineBlock | None:
        """Return the lines that are complete within the next `size` bytes, if there are any."""
        data, tape = self._stream.peek_lines(size, self._tape_pool)
        if not (end := kernel.find_line_start(data, self._sizer.limit_block(data))):
            return None
        end = self._find_document_candidate(data, end) if self._is_format_detected else end
        return self._take_lines(data[:end], is_text, tape)

    def _is_at_document(self, previous_line: bytes = b"") -> bool:
        """Return whether a multi-line document starts on this line, or on `previous_line`. This may block on a pipe."""
        stream = self._stream
        line = previous_line or next(filter(None, map(stream.peek_line, (4096, 64 << 10, _LOOKAHEAD_SIZE))), b"")
        if not previous_line and layout.is_followed_by_record(stream.peek(len(line) + 1), len(line)):
            return False
        if not line or not layout.can_continue(line):
            return False

        def is_decided(data: bytes) -> bool:
            return layout.starts_document(previous_line + data[: data.rfind(b"\n") + 1]) is not None

        data, decided = stream.peek_until(_LOOKAHEAD_SIZE, is_decided)
        lines = data[: data.rfind(b"\n") + 1] if decided else data
        return bool(layout.starts_document(previous_line + lines, is_complete=True))

    def _find_document_candidate(self, data: memoryview, end: int) -> int:
        """Return the offset of the next line that `_is_at_document` must examine, early or late, or else `end`."""
        early_line_count = MAX_DOCUMENT_START_LINE - self._stream.line + 1
        early_lines = islice(io.BytesIO(data[:end]), early_line_count) if early_line_count > 0 else ()
        offsets = [*accumulate(map(len, early_lines), initial=0)]
        early_end = offsets[-1]
        early_start = next(
            (start for start, stop in pairwise(offsets) if not layout.is_followed_by_record(data, stop)), early_end
        )
        for start, stop in ((early_start, early_end), (layout.find_lookahead_start(data, end), end)):
            if start == stop:
                continue
            for offset, is_certain in layout.iter_document_candidates(bytes(data[start:end]), stop - start):
                if start + offset:
                    # A late document that is certain fails the run when the block is parsed.
                    return end if is_certain and start + offset >= early_end else start + offset
        return end

    def _take_lines(self, data: bytes | memoryview, is_text: bool, tape: Tape | None = None) -> LineBlock:
        block = LineBlock(data, self._line_origin, is_text, self._is_format_detected, tape, self._sizer)
        self._stream.advance(data)
        self._sizer.record_block(data)
        return block

    def _read_line(self) -> ParsedBlock:
        line = self._stream.peek_line(self._max_record_size)
        return self._read_long_line() if line is None else self._take_lines(line, is_text=False).parse()

    def _read_long_line(self) -> ParsedBlock:
        stream = self._stream
        head, offset, origin = self._peek_line_head(), stream.offset, self._line_origin
        stream.ends_at_line_feed = True
        try:
            if not stream.skip_whitespace():
                return ParsedBlock.from_invalid_lines()
            value = self._scan_value()
            if stream.skip_whitespace():
                raise self._create_trailing_text_error()
        except InputError as error:
            if error.line is None:
                raise
            return self._skip_invalid_line(error, head, offset)
        finally:
            stream.ends_at_line_feed = False
        return ParsedBlock.from_values(value, origin)

    def _create_trailing_text_error(self) -> InputError:
        return self._stream.create_error(0, syntax.describe_trailing_text(self._stream.peek_with_context(0)))

    def _peek_line_head(self) -> bytes:
        data, end = self._stream.peek_until(_MAX_LINE_HEAD_SIZE, lambda data: data.find(b"\n") + 1)
        return data[:end].rstrip(b"\r\n") if end else data

    def _skip_invalid_line(self, error: InputError, head: bytes, line_offset: int) -> ParsedBlock:
        stream, origin = self._stream, self._line_origin
        stream.ends_at_line_feed, ending = True, b""
        while stream.offset - line_offset <= MAX_INVALID_LINE_SIZE and (rest := stream.peek_until(BLOCK_SIZE, len)[0]):
            stream.advance(rest)
            ending = (ending + rest)[-layout.ENDING_SIZE :]
        stream.ends_at_line_feed = False
        if stream.offset - line_offset > MAX_INVALID_LINE_SIZE:
            raise error
        # `_is_at_document` could not examine a line this long, so a short one now stands in for it.
        is_unexamined = self._is_format_detected and stream.offset - line_offset >= _LOOKAHEAD_SIZE
        short_line = layout.abridge_truncated_line(head, ending)
        if is_unexamined and error.problem == syntax.TRUNCATED and self._is_at_document(short_line):
            raise InputError(layout.LATE_DOCUMENT, error.line)
        self._unfinished_head = b""
        return ParsedBlock.from_invalid_lines(InvalidLine(origin, f"Column {error.column}: {error.problem}", head))

    def _iter_documents(self, record_count: int = 0) -> Iterator[ParsedBlock]:
        if self._stop_offset != sys.maxsize:  # The other ranges would read the lines of a document as records.
            raise InputError(layout.LATE_DOCUMENT, self._stream.line)
        while self._stream.skip_whitespace():
            values = (
                self._parse_small_documents(self._sizer.size)
                or self._parse_small_documents(self._max_record_size)
                or self._scan_value()
            )
            is_whole_input = record_count + len(values) == 1 and self._is_at_end(values, blocks=values.has(KIND_ARRAY))
            yield ParsedBlock.from_values(values, self._first_origin + record_count, is_whole_input=is_whole_input)
            record_count += len(values)

    def _parse_small_documents(self, size: int) -> Column:
        """Return the documents that are complete within the next `size` bytes."""
        attempts: list[tuple[Column, ParsedDocuments]] = []

        def parse(data: bytes) -> bool:
            parsed = kernel.parse_documents(tape := Tape(), data, syntax.MAX_DEPTH)
            values = Column(tape, parsed.nodes)
            # A number at the end of the data may continue in the next read.
            if values and parsed.ends[-1] == len(data) and values.get_kind(len(values) - 1) == KIND_NUMBER:
                values = values.slice(0, len(values) - 1)
            attempts[:] = [(values, parsed)]
            return len(values) > 0 or parsed.error not in (0, ERROR_TRUNCATED)

        data, _ = self._stream.peek_until(size, parse)
        values, parsed = attempts[0]
        # The documents before an error are returned first, since a pipe cannot deliver them again.
        if not values and parsed.error not in (0, ERROR_TRUNCATED):
            text = self._stream.peek_with_context(parsed.error_offset)
            raise self._stream.create_error(*syntax.describe_error(text, parsed.error, parsed.error_offset))
        if values:
            self._stream.advance(data[: parsed.ends[len(values) - 1]])
            self._sizer.record_block(data)
        return values

    def _scan_value(self) -> Column:
        self._unfinished_head = self._stream.peek(_MAX_LINE_HEAD_SIZE)
        scanner = Scanner(self._stream, self._create_spool(), self._block_size)
        value = scanner.scan_value()
        self._unfinished_head = b""
        if scanner.truncation_error:
            if text := scanner.remainder_prefix + self._stream.peek(_MAX_LINE_HEAD_SIZE):
                self._remainder = self._create_stop_reject(scanner.truncation_error, text)
            while unread := self._stream.peek_until(BLOCK_SIZE, len)[0]:
                self._stream.advance(unread)
        return value


def _find_line_or_documents(data: bytes) -> int:
    """End the wait for the first line, since a pipe of consecutive documents may never have a line feed."""
    if b"\n" in data:
        return len(data)
    parsed = kernel.parse_documents(Tape(), data, syntax.MAX_DEPTH)
    return _FOUND_DOCUMENTS if data.startswith((b"{", b"[")) and len(parsed.nodes) > 1 and not parsed.error else 0
