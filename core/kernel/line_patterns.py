"""Kernels that let a parser of delimited text, such as `csv.reader`, parse each distinct pattern of a row only once.

A span is a sequence of bytes with no delimiter, quote, backslash or control character, so it affects neither the parser
nor JSON's escapes. A line's pattern has an `x` for each span. These kernels know no rule about quotes or cells:

    line      7,"Mug, blue",,gift
    pattern   x,"x,x",,x
    parser    ["x", "x,x", "", "x"]
    result    ["7", "Mug, blue", "", "gift"]
"""

from collections.abc import Iterator

import cython
from cython import longlong as int64
from cython import ulonglong as uint64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, fill_array
    from splitwright.core.kernel.buffers import ByteBuffer, copy_bytes, load_word
    from splitwright.core.kernel.constants import (
        HAS_ESCAPES,
        HAS_UNIQUE_KEYS,
        IS_VERBATIM,
        KIND_OBJECT,
        KIND_STRING,
    )
    from splitwright.core.kernel.escapes import append_escaped
    from splitwright.core.kernel.keys import KeyTable
    from splitwright.core.kernel.tape import Tape
    from splitwright.core.kernel.tokens import find_marked_byte, scan_utf8_character


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_span_end(text: cython.p_uchar, offset: int64, delimiter: uint64, min_span_byte: uint64) -> int64:
    """Return the end of the span at `offset`, or -1 if it is not UTF-8. The text must end in a NUL byte."""
    ones: uint64 = 0x0101010101010101
    while True:
        word = load_word(text, offset)
        # A subtraction borrows only after a marked byte, so the first mark is always right.
        marks: uint64 = word | (word - ones * min_span_byte) | ((word ^ (ones * delimiter)) - ones)
        marks = (marks | ((word ^ (ones * 0x22)) - ones) | ((word ^ (ones * 0x5C)) - ones)) & (ones * 0x80)
        if not marks:
            offset += 8
            continue
        offset += find_marked_byte(marks)
        if text[offset] < 0x80:
            return offset
        offset = scan_utf8_character(text, offset)
        if offset <= 0:
            return -1


@cython.final
@cython.cclass
class LinePatterns:
    """The lines of a text, and the rows that have been read from them. Iterating gives the patterns from `stop` on.

    With `keeps_spaces`, spaces are part of the patterns, for a parser that skips some of them.
    """

    line_count = cython.declare(int64, visibility="readonly")
    """The number of lines before the first one that is not UTF-8."""
    start = cython.declare(int64, visibility="readonly")
    stop = cython.declare(int64, visibility="readonly")
    """`start:stop` are the lines of the row at which `read_rows` returned or raised."""
    row_lines = cython.declare(IntArray, visibility="readonly")
    """The index of each row's first line."""
    text: ByteBuffer
    span_bounds: IntArray
    """The start and the end of each span, alternating."""
    patterns: KeyTable
    # For each line: its offset in `text`, the index of its first span in `span_bounds`, and its id in `patterns`.
    line_offsets: IntArray
    line_spans: IntArray
    line_patterns: IntArray
    templates: ByteBuffer
    """The parser's cells as the contents of JSON strings. A `y`, which no pattern contains, ends each cell."""
    # For each pattern, the last parsed row that started with it: its lines, its offset in `templates`, and its number
    # of cells, which is 0 if all of them are empty.
    known_starts: IntArray
    known_stops: IntArray
    known_templates: IntArray
    known_cell_counts: IntArray
    # For each row.
    row_templates: IntArray
    row_cell_counts: IntArray
    scratch: ByteBuffer

    def __init__(self, data: bytes, delimiter: str, keeps_spaces: cython.bint) -> None:
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter.isalnum():
            raise ValueError(f"delimiter must be one ASCII character other than a letter or a digit, not {delimiter!r}")
        self.text, self.templates, self.patterns = ByteBuffer(len(data) + 1), ByteBuffer(256), KeyTable()
        self.text.append_bytes(data)
        self.text.append_byte(0)
        self.span_bounds, self.line_patterns = IntArray(), IntArray()
        self.line_offsets, self.line_spans = IntArray([0]), IntArray([0])
        self.row_lines, self.row_templates, self.row_cell_counts = IntArray(), IntArray(), IntArray()
        self.scratch = ByteBuffer(256)
        delimiter_byte: uint64 = ord(delimiter)
        with cython.nogil:
            self.scan_lines(self.scratch, delimiter_byte, 0x21 if keeps_spaces else 0x20)
        self.start, self.stop, self.line_count = 0, 0, self.line_patterns.size
        pattern_count: int64 = self.patterns.size
        self.known_starts, self.known_stops = fill_array(0, pattern_count), fill_array(0, pattern_count)
        self.known_templates, self.known_cell_counts = fill_array(0, pattern_count), fill_array(0, pattern_count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def scan_lines(self, pattern: ByteBuffer, delimiter: uint64, min_span_byte: uint64) -> cython.int:
        text = self.text.data
        size: int64 = self.text.size - 1
        offset: int64 = 0
        while offset < size:
            end: int64 = find_span_end(text, offset, delimiter, min_span_byte)
            if end < 0:
                break
            if end > offset:
                pattern.append_byte(ord("x"))
                self.span_bounds.append(offset)
                self.span_bounds.append(end)
            if end < size:
                pattern.append_byte(text[end])
            offset = min(end + 1, size)
            if offset == size or text[end] == ord("\n") or (text[end] == ord("\r") and text[offset] != ord("\n")):
                self.line_patterns.append(self.patterns.intern_slice(pattern, 0, pattern.size))
                self.line_offsets.append(offset)
                self.line_spans.append(self.span_bounds.size)
                pattern.size = 0
        return 0

    def get_offset(self, line_index: int64) -> int:
        return self.line_offsets[line_index]

    def __iter__(self) -> "LinePatterns":
        return self

    def __next__(self) -> str:
        if self.stop == self.line_count:
            raise StopIteration
        pattern: int64 = self.line_patterns.data[self.stop]
        self.stop += 1
        start: int64 = self.patterns.data[pattern].start
        return self.patterns.text.data[start : self.patterns.data[pattern].end - 1].decode("ascii")

    def read_rows(self, parser: Iterator[list[str]], column_count: int64) -> int:
        """Read rows from `stop` on, with a `parser` that iterates over this object. Skip rows without content.

        Return 0 at the end, or the number of cells of the next row that has more than `column_count`.
        """
        self.start = self.stop
        while self.start < self.line_count:
            pattern: int64 = self.line_patterns.data[self.start]
            if not self.skip_known_row(pattern):
                self.add_known_row(pattern, next(parser))
            cell_count: int64 = self.known_cell_counts.data[pattern]
            if cell_count > column_count:
                return cell_count
            if cell_count and (cell_count == column_count or not self.is_blank_line(self.start)):
                self.row_lines.append(self.start)
                self.row_templates.append(self.known_templates.data[pattern])
                self.row_cell_counts.append(cell_count)
            self.start = self.stop
        return 0

    @cython.cfunc
    def skip_known_row(self, pattern: int64) -> cython.bint:
        """If the next lines have the patterns of the known row that starts with `pattern`, move `stop` past them."""
        known_start: int64 = self.known_starts.data[pattern]
        line_count: int64 = self.known_stops.data[pattern] - known_start
        if not 0 < line_count <= self.line_count - self.start:
            return False
        for index in range(1, line_count):
            if self.line_patterns.data[self.start + index] != self.line_patterns.data[known_start + index]:
                return False
        self.stop += line_count
        return True

    @cython.cfunc
    def add_known_row(self, pattern: int64, cells: list[str]) -> cython.int:
        """`cells` are the parser's result for the lines `start:stop`, of which the first has `pattern`."""
        text: bytes = "y".join(cells).encode("ascii")
        size: int64 = len(text)
        bound_count: int64 = 0
        self.scratch.size = 0
        byte: cython.uchar
        for byte in text:
            self.scratch.append_byte(byte)
            bound_count += 2 * (byte == ord("x"))
        if (
            self.stop == self.start
            or size > self.line_offsets.data[self.stop] - self.line_offsets.data[self.start]
            or bound_count != self.line_spans.data[self.stop] - self.line_spans.data[self.start]
        ):
            raise ValueError("parser must read at least one line, return each of its spans, and add nothing")
        self.known_starts.data[pattern], self.known_stops.data[pattern] = self.start, self.stop
        self.known_cell_counts.data[pattern] = len(cells) if size >= len(cells) else 0
        self.known_templates.data[pattern] = self.templates.size
        append_escaped(self.templates, self.scratch, 0, size)
        return self.templates.append_byte(ord("y"))

    @cython.cfunc
    def is_blank_line(self, line_index: int64) -> cython.bint:
        offset: int64 = self.line_offsets.data[line_index]
        end: int64 = self.line_offsets.data[line_index + 1]
        while offset < end and self.text.data[offset] in b" \t\r\n\v\f":
            offset += 1
        return offset == end

    def build_objects(self, tape: Tape, keys: IntArray) -> IntArray:
        """Add an object for each row, with the cells as strings under the first of `keys`, which must be distinct."""
        for index in range(keys.size):
            tape.keys.check_id(keys.data[index])
        cell_count: int64 = 0
        for row in range(self.row_lines.size):
            if self.row_cell_counts.data[row] > keys.size:
                raise ValueError(f"row {row} has more cells than the {keys.size} keys")
            cell_count += self.row_cell_counts.data[row]
        objects: IntArray = allocate_array(self.row_lines.size)
        with cython.nogil:
            tape.nodes.reserve(cell_count + objects.size)
            tape.text.reserve(self.text.size + 2 * cell_count)
            for row in range(objects.size):
                objects.data[row] = self.build_object(tape, keys, row)
        return objects

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def build_object(self, tape: Tape, keys: IntArray, row: int64) -> int64:
        line: int64 = self.row_lines.data[row]
        next_line: int64 = self.row_lines.data[row + 1] if row + 1 < self.row_lines.size else self.line_count
        # A byte gives at most 6 in an escape, and the last cell has quotes but no delimiter.
        tape.text.reserve(6 * (self.line_offsets.data[next_line] - self.line_offsets.data[line]) + 2)
        source, target, template, bounds = self.text.data, tape.text.data, self.templates.data, self.span_bounds.data
        offset: int64 = self.row_templates.data[row]
        span: int64 = self.line_spans.data[line]
        size: int64 = tape.text.size
        first_node: int64 = tape.nodes.size
        for column in range(self.row_cell_counts.data[row]):
            start: int64 = size
            flags: int64 = KIND_STRING | IS_VERBATIM
            target[size] = ord('"')
            size += 1
            while template[offset] != ord("y"):
                if template[offset] == ord("x"):
                    size = copy_bytes(target, size, source, bounds[span], bounds[span + 1] - bounds[span])
                    span += 2
                else:
                    flags |= HAS_ESCAPES if template[offset] == ord("\\") else 0
                    target[size] = template[offset]
                    size += 1
                offset += 1
            target[size] = ord('"')
            size += 1
            offset += 1
            tape.nodes.append_node(keys.data[column], flags, start, size, 0, 0)
        tape.text.size = size
        return tape.nodes.close_container(KIND_OBJECT | HAS_UNIQUE_KEYS, first_node)
