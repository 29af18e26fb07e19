"""Reading an XML document as one record. Expat parses it, and the children of large elements move to a spool."""

import re
from collections.abc import Callable, Iterator
from pyexpat import ErrorString, errors

from splitwright.core.data import syntax
from splitwright.core.data.column import Column
from splitwright.core.data.large_value import Spool
from splitwright.core.errors import InputError
from splitwright.core.kernel import ElementBuilder, ElementDepthError, ExpatParser, ExternalEntityError, IntArray, Tape
from splitwright.core.readers.blocks import Block, InvalidLine, ParsedBlock, XmlBlock
from splitwright.core.readers.options import is_known_encoding
from splitwright.core.readers.spooled_element import SpooledElement
from splitwright.core.readers.stream import InputStream
from splitwright.core.readers.xml_prolog import DeclarationError, PrologChecker

MAX_ELEMENT_DEPTH = syntax.MAX_DEPTH // 2
"""An element can be an object in a list, which is two levels of JSON."""

_MAX_FEED_SIZE = 64 << 10
_MAX_DECLARATION_SIZE = 1024
_DECLARATION = re.compile(rb"<\?xml\s[^<>]*\?>")
_DECLARED_ENCODING = re.compile(rb"""\sencoding\s*=\s*["']([ -~]*?)["']""")
_STANDALONE_DECLARATION = b'<?xml version="1.0" standalone="yes"?>'
"""Replaces the document's own. Otherwise expat would drop an entity that an external DTD might declare."""
_TRUNCATED = "The document ends before its root element is closed. It may be truncated."
_MESSAGES = {
    errors.XML_ERROR_NO_ELEMENTS: _TRUNCATED,
    errors.XML_ERROR_UNCLOSED_TOKEN: _TRUNCATED,
    errors.XML_ERROR_PARTIAL_CHAR: _TRUNCATED,
    errors.XML_ERROR_UNCLOSED_CDATA_SECTION: "A CDATA section is never closed. The document may be truncated.",
    errors.XML_ERROR_SYNTAX: "Not valid XML: expected a tag.",
    errors.XML_ERROR_INVALID_TOKEN: (
        "Not valid XML: unexpected character. Check that & and < are written as &amp; and &lt;, that attributes are"
        " quoted, and that the file has the encoding that it declares, by default UTF-8."
    ),
    errors.XML_ERROR_UNDEFINED_ENTITY: (
        "This entity is not declared, and external DTDs are never loaded. Write the character itself."
    ),
    errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: (
        "Text follows the end of the root element. An input must be one XML document."
    ),
}


def find_declared_encoding(head: bytes) -> str | None:
    declaration = _DECLARATION.match(head)
    match = declaration and _DECLARED_ENCODING.search(declaration[0])
    # The declaration was readable, so it is not in UTF-16. .NET declares that for any document in a string.
    return match[1].decode() if match and not match[1].lower().startswith((b"utf-16", b"utf16", b"utf-32")) else None


def _skip_declaration(stream: InputStream) -> None:
    """Advance past the XML declaration, if any, and decode the rest as it declares."""
    stream.skip_whitespace()
    if match := _DECLARATION.match(stream.peek_until(_MAX_DECLARATION_SIZE, lambda data: b">" in data)[0]):
        stream.advance(match[0])
        if encoding := find_declared_encoding(match[0]):
            if not is_known_encoding(encoding):
                raise InputError(f'The document declares the unknown encoding "{encoding}".', stream.line)
            stream.set_encoding(encoding, "Correct the encoding in the XML declaration.")


class XmlReader:
    def __init__(self, stream: InputStream, origin: int, block_size: int, create_spool: Callable[[], Spool]) -> None:
        self._stream = stream
        self._origin = origin
        self._chunk_size = max(block_size // 2, 1)
        self._spool = create_spool()
        self._start = (1, 1)
        """The line and column in the input at which the parser's input starts, after its own declaration."""
        self._builder = ElementBuilder(MAX_ELEMENT_DEPTH)
        self._parser = ExpatParser(self._builder)
        self._prolog = PrologChecker()
        self._spooled_elements: list[SpooledElement] = []
        """The open elements whose members have been spilled, from the document inwards."""

    def iter_blocks(self) -> Iterator[Block]:
        stream = self._stream
        _skip_declaration(stream)
        self._start = stream.line, stream.column
        if not stream.peek_until(1, len)[0] and stream.column == 1:
            return
        self._parse_document()
        is_incomplete = self._builder.depth > 0
        dropped_text = self._close_elements()
        if record := self._build_record():
            yield XmlBlock(ParsedBlock.from_values(record, self._origin), self._builder.mixed_count)
        if stream.is_stopped and (is_incomplete or not record):
            message = "The run was stopped before the end of the XML document."
            yield ParsedBlock.from_invalid_lines(InvalidLine(self._origin, message, dropped_text, is_json=False))

    def _parse_document(self) -> None:
        stream, builder = self._stream, self._builder
        feed_size = min(self._chunk_size, _MAX_FEED_SIZE)
        token_size = 0
        self._parse(_STANDALONE_DECLARATION)
        # Expat scans an incomplete token again with each call, so the calls get larger until it ends.
        while data := stream.peek_until(max(feed_size, token_size), lambda _: 0)[0]:
            event_count = self._parser.event_count
            self._parse(data)
            stream.advance(data)
            token_size = token_size + len(data) if self._parser.event_count == event_count else 0
            if max(token_size, builder.measure_open_text()) > syntax.MAX_SCALAR_SIZE:
                raise self._create_error(syntax.TOO_LONG, *self._parser.get_position())
            if builder.measure_members(0) >= self._chunk_size:
                self._spill_elements()
        if not stream.is_truncated:
            self._parse(b"", is_final=True)

    def _parse(self, data: bytes, *, is_final: bool = False) -> None:
        try:
            self._prolog.check(data, is_final)
            error_code = self._parser.parse(data, is_final)
            problem = self._describe_error(error_code) if error_code else None
        except DeclarationError as error:
            raise self._create_error(*error.args) from None
        except ElementDepthError:
            problem = f"Elements are nested deeper than the limit of {MAX_ELEMENT_DEPTH}."
        except ExternalEntityError as error:
            location = self._prolog.entity_locations.get(error.args[0])
            problem = f'This entity refers to "{location}", and external entities are never loaded.'
        if problem:
            raise self._create_error(problem, *self._parser.get_position())
        for members in self._builder.pop_closed_elements():
            element = self._spooled_elements.pop()
            self._spooled_elements[-1].add_child(element.key_text, element.build_value(members))

    def _spill_elements(self) -> None:
        """Move the complete members of each large open element to the spool."""
        builder, spooled = self._builder, self._spooled_elements
        for depth, key_text in enumerate(builder.list_open_keys()):
            if depth == len(spooled):
                if builder.measure_members(depth) <= self._chunk_size // 2:
                    return
                spooled.append(SpooledElement(key_text, self._spool, self._chunk_size))
            spooled[depth].add_members(builder.spill_members(depth))

    def _close_elements(self) -> bytes:
        """Complete a truncated document. The outermost open element that repeats is dropped, and its JSON returned."""
        builder, spooled = self._builder, self._spooled_elements
        repeated_depths = (
            depth + 1
            for depth, key_text in enumerate(builder.list_open_keys()[1:])
            if key_text in builder.list_member_keys(depth)
            or (depth < len(spooled) and key_text in spooled[depth].chunks_by_key)
        )
        # The text of the innermost element may be incomplete too.
        dropped_depth, text = next(repeated_depths, builder.depth), b""
        while depth := builder.depth:
            builder.close_element()
            if depth < len(spooled):
                element = spooled.pop()
                value = element.build_value(*builder.pop_closed_elements())
                if depth == dropped_depth:
                    text = bytes(next(value.iter_text())) if value else b""
                else:
                    spooled[-1].add_child(element.key_text, value)
            elif depth == dropped_depth:
                text = builder.pop_member()
        return text

    def _build_record(self) -> Column | None:
        members = self._builder.spill_members(0)
        if not self._spooled_elements:
            return Column.from_json([b"{%b%b}" % members[0][:2]]) if members else None
        value, tape = self._spooled_elements[0].build_value(members), Tape()
        return Column(tape, IntArray([tape.add_external(value.kind, value)])) if value else None

    def _describe_error(self, error_code: int) -> str:
        problem = ErrorString(error_code)
        if problem == errors.XML_ERROR_TAG_MISMATCH:
            name = self._builder.list_open_keys()[-1].strip(b":").strip(b'"').decode()
            return f"Not valid XML: expected the end tag </{name}>."
        return _MESSAGES.get(problem, f"Not valid XML: {problem}.")

    def _create_error(self, problem: str, line: int, column: int) -> InputError:
        """`line` and `column` are expat's."""
        first_column = self._start[1] - len(_STANDALONE_DECLARATION) if line == 1 else 1
        return InputError(problem, self._start[0] + line - 1, first_column + column)
