"""Reading CSV. The standard library parses each distinct pattern of a row, and a kernel builds the objects."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from splitwright.core.data import syntax
from splitwright.core.errors import InputError
from splitwright.core.kernel import LinePatterns
from splitwright.core.naming import format_count
from splitwright.core.readers.blocks import INVALID_ENCODING, Block, InvalidLine, ParsedBlock, RowBlock
from splitwright.core.readers.csv_header import DELIMITERS, MAX_HEAD_LINE_COUNT, Header, find_header
from splitwright.core.readers.options import InputOptions
from splitwright.core.readers.stream import InputStream

_BLANK_OR_DECLARATION = re.compile(rb'(?:[\s,;|]|"")*+|sep=[,;|\t]\s*')
"""A line above the header that has no cell, or with which Excel's convention names the delimiter."""
_BLOCK_BYTES_PER_CELL = 24
"""Memory goes by the number of cells, so a window has one for each of this many bytes of the block size."""
_MIN_WINDOW_DIVISOR = 16
_MAX_WINDOW_DIVISOR = 2
_MIN_HEAD_SIZE = 4096
_STRAY_QUOTE = "Text follows the closing quote of a cell. A quote inside a quoted cell must be written twice."
_UNCLOSED_QUOTE = "A quoted cell in this row is never closed. The file may be truncated, or have a stray quote."
_INVALID_HEADER = "The header has a quote that is not closed, or that text follows."
_LONG_ROW_HINT = "A cell with the delimiter needs quotes, and lines above the header need input.skip_rows."
_LONG_ROW = f"This row is longer than the limit of {syntax.MAX_SCALAR_SIZE >> 20} MB. A closing quote may be missing."


class CsvReader:
    def __init__(self, stream: InputStream, options: InputOptions, first_origin: int, block_size: int) -> None:
        self._stream = stream
        self._options = options
        self._first_origin = first_origin
        self._block_size = block_size
        self._window_size = _MIN_HEAD_SIZE
        self._line = 1
        """The stream's own count omits lines that end in a lone carriage return."""
        # This limit is process-wide, so it is never lowered.
        csv.field_size_limit(max(csv.field_size_limit(), syntax.MAX_SCALAR_SIZE))

    def iter_blocks(self) -> Iterator[Block]:
        self._skip_lines(self._options.skip_rows or 0)
        header = self._read_header()
        self._resize_window(0)
        for data, is_last in self._iter_windows() if header else ():
            if header and (block := self._read_rows(data, header, is_last=is_last)):
                yield block
        if self._stream.is_stopped and (rest := self._stream.peek(syntax.MAX_SCALAR_SIZE)):
            message = "The run was stopped in the middle of this row."
            yield ParsedBlock.from_invalid_lines(self._create_reject(0, message, rest))

    def _resize_window(self, bytes_per_cell: float) -> None:
        size = min(self._block_size * bytes_per_cell / _BLOCK_BYTES_PER_CELL, self._block_size / _MAX_WINDOW_DIVISOR)
        self._window_size = max(int(size), self._block_size // _MIN_WINDOW_DIVISOR, 1)

    def _iter_windows(self) -> Iterator[tuple[bytes, bool]]:
        """Yield the next complete lines, and whether they end the input. If none is consumed, more are added."""
        stream, size, seen_size = self._stream, self._window_size, 0
        while True:
            data, has_grown = stream.peek_until(size, lambda data: len(data) > seen_size)  # noqa: B023
            is_last = not has_grown and len(data) < size
            end, offset = len(data), stream.offset
            if not is_last or stream.is_truncated:
                # A line feed may follow a final carriage return.
                end = data.rfind(b"\n") + 1
                end = data.rfind(b"\r", end, -1) + 1 or end
            yield data[:end], is_last
            if is_last:
                return
            if stream.offset > offset:
                size, seen_size = self._window_size, 0
            elif len(data) > syntax.MAX_SCALAR_SIZE:
                raise InputError(_LONG_ROW, self._line)
            else:
                # Parsing a long row again after every read from a pipe would take quadratic time.
                seen_size = len(data) + len(data) // 4 * (len(data) > max(self._window_size, self._block_size))
                size = max(size, min(2 * len(data), syntax.MAX_SCALAR_SIZE + 1))

    def _consume_lines(self, lines: Sequence[bytes]) -> None:
        self._stream.advance(b"".join(lines))
        self._line += len(lines)

    def _skip_lines(self, line_count: int) -> None:
        for data, is_last in self._iter_windows() if line_count else ():
            self._consume_lines(data.splitlines(keepends=True)[: line_count + 1 - self._line])
            if self._line > line_count:
                return
            if is_last and self._line > 1 and not self._stream.is_truncated:
                raise InputError(f"skip_rows is {line_count}, but the file has {format_count(self._line - 1, 'line')}.")

    def _read_header(self) -> Header | None:
        """Return None if the input has no rows."""
        delimiter: str | None = self._options.delimiter
        for data, is_last in self._iter_windows():
            lines = data.splitlines(keepends=True)
            if blank_lines := [*takewhile(_BLANK_OR_DECLARATION.fullmatch, lines)]:
                declarations = (line[len("sep=") :][:1].decode() for line in blank_lines if line.startswith(b"sep="))
                delimiter = delimiter or next(declarations, None)
                self._consume_lines(blank_lines)
                lines = lines[len(blank_lines) :]
            texts = [line.decode(errors="replace") for line in lines[:MAX_HEAD_LINE_COUNT]]
            is_complete = is_last or len(texts) == MAX_HEAD_LINE_COUNT
            header = find_header(texts, [delimiter] if delimiter else DELIMITERS, is_complete=is_complete)
            if header and lines and (header.keys or not self._stream.is_truncated):
                self._check_header(header, lines)
                self._consume_lines(lines[: header.line_count])
                return header
        return None

    def _check_header(self, header: Header, lines: Sequence[bytes]) -> None:
        for index, line in enumerate(lines[: header.line_count]):
            try:
                line.decode()
            except UnicodeDecodeError:
                raise self._create_encoding_error(index) from None
        if not header.keys:
            raise InputError(_INVALID_HEADER, self._line)
        if header.title_line_count and self._options.skip_rows is None:
            line_count = self._line - 1 + header.title_line_count
            raise InputError(
                f"This row has fewer values than line {line_count + 1}, so it may be a title. Set"
                f" input.skip_rows to {line_count} to start there, or to 0 if this row is the header.",
                self._line,
            ).suggest_options(skip_rows=line_count)

    def _read_rows(self, data: bytes, header: Header, *, is_last: bool) -> RowBlock | None:
        """Consume the complete rows in `data`."""
        lines = LinePatterns(data, header.delimiter, header.has_padding)
        parser = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=header.has_padding, strict=True)
        key_count, rejects = len(header.keys), []
        while True:
            try:
                if not (cell_count := lines.read_rows(parser, key_count)):
                    break
                message = f"The row has {cell_count:,} cells, but the header has {key_count:,}. {_LONG_ROW_HINT}"
            except csv.Error as error:
                if "end of data" in str(error):
                    break
                # If the row has several lines, a quote may have joined rows, so it is unknown where the next starts.
                if lines.stop > lines.start + 1:
                    raise InputError(_STRAY_QUOTE, self._line + lines.start) from None
                message = _STRAY_QUOTE
            text = data[lines.get_offset(lines.start) : lines.get_offset(lines.stop)]
            rejects.append(self._create_reject(lines.start, message, text))
        if lines.get_offset(lines.line_count) < len(data):
            raise self._create_encoding_error(lines.line_count)
        if lines.start < lines.line_count and is_last and not self._stream.is_truncated:
            raise InputError(_UNCLOSED_QUOTE, self._line + lines.start)
        block = RowBlock(lines, self._first_origin + self._line - 1, header.keys, rejects)
        self._stream.advance(data[: lines.get_offset(lines.start)])
        self._line += lines.start
        if lines.row_lines:
            self._resize_window(lines.get_offset(lines.start) / (len(lines.row_lines) * key_count))
        return block if lines.row_lines or rejects else None

    def _create_encoding_error(self, line_index: int) -> InputError:
        return InputError(INVALID_ENCODING, self._line + line_index).suggest_options(encoding="cp1252")

    def _create_reject(self, line_index: int, message: str, text: bytes) -> InvalidLine:
        origin = self._first_origin + self._line - 1 + line_index
        return InvalidLine(origin, message, text.rstrip(b"\r\n"), is_json=False)
