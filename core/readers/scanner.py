"""Reading one value of any size. It is validated a block at a time, and a container becomes a `LargeValue`."""

import re

from splitwright.core import kernel
from splitwright.core.data import syntax
from splitwright.core.data.column import Column
from splitwright.core.data.large_value import BRACKETS, LargeValue, NestedChunk, Spool, StoredChunk, render_key
from splitwright.core.errors import InputError
from splitwright.core.kernel import IntArray, ParsedChildren, Tape
from splitwright.core.kernel.constants import ERROR_EXPECTED_COMMA, ERROR_TRUNCATED, KIND_ARRAY, KIND_OBJECT, NO_ERROR
from splitwright.core.readers.block_size import BlockSizer
from splitwright.core.readers.stream import InputStream

_KIND_BY_OPENER = {b"[": KIND_ARRAY, b"{": KIND_OBJECT}
_SCALAR = re.compile(rb'"(?:[^"\\\n]++|\\.)*+["\n]|[^"\s,:\[\]{}]++(?=.)|[,:\]}]', re.DOTALL)


class Scanner:
    def __init__(self, stream: InputStream, spool: Spool, block_size: int) -> None:
        self._stream = stream
        self._spool = spool
        self._block_size = block_size
        self._sizer = BlockSizer(block_size)
        self.truncation_error: InputError | None = None
        """Set if a stop signal truncated the value, whose containers were closed after their last complete child."""
        self.remainder_prefix = b""
        """The keys and opening brackets that were consumed after that child."""

    def scan_value(self) -> Column:
        """Read the next value, and return it as a column of one row."""
        value = self._scan_value(0)
        if isinstance(value, bytes):
            return Column.from_json([value])
        tape = Tape()
        return Column(tape, IntArray([tape.add_external(value.kind, value)]))

    def _scan_value(self, depth: int) -> LargeValue | bytes:
        """Return the text of a scalar or an empty container. `depth` is the number of containers around the value."""
        stream = self._stream
        if (kind := _KIND_BY_OPENER.get(stream.skip_whitespace())) is None:
            return self._scan_scalar()
        if depth == syntax.MAX_DEPTH:
            raise stream.create_error(0, syntax.TOO_DEEP)
        opener, closer = BRACKETS[kind]
        stream.advance(opener)
        chunks: list[StoredChunk | NestedChunk] = []
        try:
            while not self.truncation_error and (separator := stream.skip_whitespace()) != closer:
                if chunks:
                    self._skip_comma(separator)
                chunks.append(self._scan_chunk(kind, depth + 1))
        except InputError as error:
            if not (chunks and stream.is_stopped):
                self.remainder_prefix = opener + self.remainder_prefix
                raise
            self.truncation_error = error
        if not self.truncation_error:
            stream.advance(closer)
        return LargeValue(kind, chunks, self._spool) if chunks else opener + closer

    def _skip_comma(self, separator: bytes) -> None:
        stream = self._stream
        if separator != b",":
            raise self._create_syntax_error(0, ERROR_EXPECTED_COMMA if separator else ERROR_TRUNCATED)
        line, column = stream.line, stream.column
        stream.advance(separator)
        if stream.skip_whitespace() in (b"]", b"}"):
            raise InputError(syntax.TRAILING_COMMA, line, column)

    def _scan_chunk(self, kind: int, depth: int) -> StoredChunk | NestedChunk:
        """Read as many whole children as fit in a block, or else one larger child."""
        stream = self._stream
        data, tape, parsed = self._parse_next_children(kind, depth)
        if parsed.child_count:
            text, offset = memoryview(data)[: parsed.end], stream.offset
            stream.advance(text)
            self._sizer.record_block(text)
            return (
                StoredChunk(stream.file, offset, len(text), parsed.child_count)
                if stream.file
                else self._store(text, parsed.child_count)
            )
        stream.advance(prefix := data[: parsed.pending_start])
        try:
            key_text, value = render_key(tape, parsed.pending_key), self._scan_value(depth)
        except InputError:
            self.remainder_prefix = prefix + self.remainder_prefix
            raise
        return self._store(key_text + value, 1) if isinstance(value, bytes) else NestedChunk(key_text, value)

    def _store(self, text: bytes | memoryview, child_count: int) -> StoredChunk:
        return StoredChunk(self._spool, self._spool.append(text), len(text), child_count)

    def _parse_next_children(self, kind: int, depth: int) -> tuple[bytes, Tape, ParsedChildren]:
        """Parse enough of the input to complete a child, or to reach the value of a child that exceeds a block."""
        attempts: list[tuple[Tape, ParsedChildren]] = []

        def parse(data: bytes) -> bool:
            attempts[:] = [
                (tape := Tape(), parsed := kernel.parse_children(tape, data, kind, syntax.MAX_DEPTH - depth))
            ]
            return parsed.child_count > 0 or parsed.error != ERROR_TRUNCATED

        size = self._sizer.size
        while True:
            data, _ = self._stream.peek_until(size, parse)
            tape, parsed = attempts[0]
            if parsed.error not in (NO_ERROR, ERROR_TRUNCATED):
                raise self._create_syntax_error(parsed.error_offset, parsed.error)
            if parsed.child_count or (len(data) == size >= self._block_size and parsed.pending_start is not None):
                return data, tape, parsed
            if len(data) < size and self._stream.is_stopped and not data[-1:].isdigit():
                # The parser counts a child only once a delimiter follows it.
                parse(data + b",")
                if attempts[0][1].child_count:
                    return data, *attempts[0]
            if len(data) < size:
                # A truncated member may contain complete items. A truncated array element is one incomplete item.
                if kind == KIND_OBJECT and parsed.pending_start is not None and self._stream.is_stopped:
                    return data, tape, parsed
                raise self._create_syntax_error(len(data), ERROR_TRUNCATED)
            if size > syntax.MAX_SCALAR_SIZE:
                raise self._stream.create_error(0, syntax.TOO_LONG)
            size = max(size * 2, self._block_size)

    def _scan_scalar(self) -> bytes:
        stream, size, max_size = self._stream, self._block_size, syntax.MAX_SCALAR_SIZE + len('""')
        while True:
            data, end = stream.peek_until(size, _find_scalar_end)
            if end or len(data) < size:
                break
            if size >= max_size:
                raise stream.create_error(0, syntax.TOO_LONG)
            size = min(size * 4, max_size)
        if not end and data[-1:].isdigit() and stream.is_stopped:  # The number may have had more digits.
            raise self._create_syntax_error(len(data), ERROR_TRUNCATED)
        text = stream.peek(end + 1) if end else data
        parsed = kernel.parse_documents(Tape(), text, 0)
        if not parsed.nodes:
            raise self._create_syntax_error(parsed.error_offset, parsed.error or ERROR_TRUNCATED)
        stream.advance(text := text[: parsed.ends[0]])
        return text

    def _create_syntax_error(self, offset: int, error: int) -> InputError:
        return self._stream.create_error(*syntax.describe_error(self._stream.peek_with_context(offset), error, offset))


def _find_scalar_end(data: bytes) -> int:
    match = _SCALAR.match(data)
    return match.end() if match else 0
