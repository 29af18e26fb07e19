"""The units in which an input is read. Each block is parsed and processed independently of the others."""

import codecs
import io
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from splitwright.core import kernel
from splitwright.core.data import syntax
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.column import Column
from splitwright.core.data.locations import Locations, split_origin
from splitwright.core.errors import InputError
from splitwright.core.kernel import IntArray, LinePatterns, Tape
from splitwright.core.readers import layout
from splitwright.core.readers.block_size import BlockSizer

ENCODING_REMEDY = "Set input.encoding to the file's encoding, such as cp1252 for a file from Excel on Windows."
INVALID_ENCODING = f"These bytes are not UTF-8. {ENCODING_REMEDY}"


class InvalidLine(NamedTuple):
    origin: int
    message: str
    text: bytes
    is_json: bool = True
    """False for a part of a CSV or XML input."""


class ParsedBlock(NamedTuple):
    batch: RecordBatch
    invalid_lines: Sequence[InvalidLine] = ()

    @classmethod
    def from_values(cls, values: Column, first_origin: int, *, is_whole_input: bool = False) -> "ParsedBlock":
        origins = kernel.make_range(first_origin, first_origin + len(values))
        return cls(RecordBatch(values, Locations(origins, is_whole_input=is_whole_input)))

    @classmethod
    def from_invalid_lines(cls, *invalid_lines: InvalidLine) -> "ParsedBlock":
        return cls(RecordBatch(Column(Tape(), IntArray()), Locations(IntArray())), invalid_lines)

    def parse(self) -> "ParsedBlock":
        return self


class LineBlock(msgspec.Struct):
    """Complete lines that have not been parsed, so that any thread can parse them."""

    data: bytes | memoryview
    first_origin: int
    is_text: bool = False
    """Each line is a string record, and not JSON."""
    is_format_detected: bool = False
    """The user did not say that the input is JSON Lines, so it may contain a multi-line document."""
    tape: Tape | None = None
    """The tape into whose memory `data` was read."""
    sizer: BlockSizer | None = None

    def release(self, output_size: int) -> None:
        """Let the next block reuse the tape's memory, and choose its size from the `output_size` of this one."""
        if self.sizer and self.tape and not self.is_text:
            self.sizer.record_task(len(self.data), self.tape.measure_memory(), output_size)
        self.data, self.tape = b"", None

    def parse(self) -> ParsedBlock:
        if self.is_text:
            return self._parse_text()
        tape = self.tape or Tape()
        nodes, line_indices, invalid_ranges = kernel.parse_lines(tape, self.data, syntax.MAX_DEPTH)
        invalid_lines = [
            self._describe_invalid_line(index, bytes(self.data[start:end]).rstrip(b"\r"))
            for index, start, end in invalid_ranges
        ]
        if invalid_lines and self.is_format_detected:
            self._check_for_documents([start for _, start, _ in invalid_ranges], invalid_lines)
        return ParsedBlock(RecordBatch(Column(tape, nodes), Locations(line_indices + self.first_origin)), invalid_lines)

    def _describe_invalid_line(self, index: int, line: bytes) -> InvalidLine:
        problem = syntax.find_syntax_problem(line)
        assert problem is not None
        return _create_invalid_line(self.first_origin + index, line, problem)

    def _check_for_documents(self, starts: Sequence[int], invalid_lines: Sequence[InvalidLine]) -> None:
        """Fail if an invalid line starts a document, whose inner lines would otherwise be read as records."""
        data, open_origin = bytes(self.data), None
        for start, (origin, _, text, _) in zip(starts, invalid_lines, strict=True):
            if open_origin and layout.closes_document(text):
                raise InputError(layout.LATE_DOCUMENT, split_origin(open_origin)[1])
            if layout.can_continue(text):
                if layout.starts_document(data, start):
                    raise InputError(layout.LATE_DOCUMENT, split_origin(origin)[1])
                open_origin = origin

    def _parse_text(self) -> ParsedBlock:
        strings, origins, invalid_lines = [], [], []
        for origin, raw_line in enumerate(io.BytesIO(self.data), self.first_origin):
            # Files that were concatenated keep their byte order marks.
            if line := raw_line.rstrip(b"\r\n").removeprefix(codecs.BOM_UTF8):
                try:
                    strings.append(line.decode())
                    origins.append(origin)
                except UnicodeDecodeError as error:
                    invalid_lines.append(
                        _create_invalid_line(origin, line, syntax.SyntaxProblem(error.start, INVALID_ENCODING))
                    )
        return ParsedBlock(
            RecordBatch(Column.from_strings(strings, Tape()), Locations(IntArray(origins))), invalid_lines
        )


class RowBlock(NamedTuple):
    """Rows of CSV that any thread can convert into objects."""

    lines: LinePatterns
    first_origin: int
    keys: Sequence[str]
    invalid_lines: Sequence[InvalidLine]

    def parse(self) -> ParsedBlock:
        tape = Tape()
        objects = Column(tape, self.lines.build_objects(tape, IntArray(map(tape.keys.get_id, self.keys))))
        locations = Locations(self.lines.row_lines + self.first_origin)
        return ParsedBlock(RecordBatch(objects, locations), self.invalid_lines)


class XmlBlock(NamedTuple):
    document: ParsedBlock
    mixed_count: int
    """The number of elements that had both text and child elements."""

    def parse(self) -> ParsedBlock:
        return self.document


Block = LineBlock | RowBlock | XmlBlock | ParsedBlock


def _create_invalid_line(origin: int, line: bytes, problem: syntax.SyntaxProblem) -> InvalidLine:
    column = len(line[: problem.offset].decode(errors="ignore")) + 1
    return InvalidLine(origin, f"Column {column}: {problem.message}", line)
