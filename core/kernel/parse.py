"""Kernels that parse JSON Lines, documents, part of a large container, or the JSON inside strings."""

from typing import NamedTuple

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, fill_array
    from splitwright.core.kernel.buffers import create_output_buffer
    from splitwright.core.kernel.constants import (
        ERROR_EXPECTED_COMMA,
        KIND_ARRAY,
        KIND_OBJECT,
        KIND_STRING,
        MISSING_NODE,
        NO_KEY,
    )
    from splitwright.core.kernel.escapes import append_unescaped
    from splitwright.core.kernel.parser import Parser
    from splitwright.core.kernel.tape import Tape


class ParsedLines(NamedTuple):
    nodes: IntArray
    line_indices: IntArray
    """The line of each node, counted from 0."""
    invalid_lines: list[tuple[int, int, int]]
    """The index, start offset and end offset of each line that is neither blank nor one JSON value."""


def parse_lines(tape: Tape, data: bytes | memoryview, max_depth: int64) -> ParsedLines:
    """Parse JSON Lines. A byte order mark at the start of a line is skipped, since `cat` keeps those."""
    parser = Parser(tape, max_depth, len(data))
    parser.load_bytes(data)
    parser.is_line_mode = True
    nodes, line_indices, invalid = IntArray(), IntArray(), IntArray()
    text, offset = parser.text, parser.start
    line_index: int64 = 0
    with cython.nogil:
        while offset < parser.end:
            line_start = parser.skip_byte_order_mark(offset)
            offset = parser.skip_whitespace(text, line_start)
            if offset < parser.end and text[offset] != ord("\n"):
                end = parser.parse_value(offset)
                offset = parser.skip_whitespace(text, end) if end else offset
                if end and (offset == parser.end or text[offset] == ord("\n")):
                    nodes.append(parser.parsed_node)
                    line_indices.append(line_index)
                else:
                    while offset < parser.end and text[offset] != ord("\n"):
                        offset += 1
                    invalid.append(line_index)
                    invalid.append(line_start - parser.start)
                    invalid.append(offset - parser.start)
            offset += 1
            line_index += 1
        parser.finish()
    fields = invalid.tolist()
    return ParsedLines(nodes, line_indices, [*zip(fields[::3], fields[1::3], fields[2::3], strict=True)])


class ParsedDocuments(NamedTuple):
    nodes: IntArray
    """The values before the first error."""
    ends: IntArray
    """The offset after each value."""
    error: int
    error_offset: int


def parse_documents(tape: Tape, data: bytes | memoryview, max_depth: int64) -> ParsedDocuments:
    """Parse consecutive JSON values, with or without whitespace between them, up to the first error."""
    parser = Parser(tape, max_depth, len(data))
    parser.load_bytes(data)
    nodes, ends = IntArray(), IntArray()
    # For a short text, taking the GIL back from another thread would take longer than the parsing.
    if parser.end - parser.start < 4096:
        append_documents(parser, nodes, ends)
    else:
        with cython.nogil:
            append_documents(parser, nodes, ends)
    return ParsedDocuments(nodes, ends, parser.error, max(parser.error_offset - parser.start, 0))


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def append_documents(parser: Parser, nodes: IntArray, ends: IntArray) -> cython.int:
    offset = parser.skip_whitespace(parser.text, parser.start)
    while offset < parser.end:
        offset = parser.parse_value(offset)
        if not offset:
            break
        nodes.append(parser.parsed_node)
        ends.append(offset - parser.start)
        offset = parser.skip_whitespace(parser.text, offset)
    return parser.finish()


class ParsedChildren(NamedTuple):
    node: int
    """A container of the complete children."""
    child_count: int
    end: int
    """The offset of the comma or closing bracket after the last complete child."""
    error: int
    """NO_ERROR if the container was closed, ERROR_TRUNCATED if it continues after the data, or another error."""
    error_offset: int
    pending_key: int
    pending_start: int | None
    """The offset at which the value of the incomplete child starts, if the data reaches it."""


def parse_children(tape: Tape, data: bytes | memoryview, kind: int64, max_depth: int64) -> ParsedChildren:
    """Parse part of a large array or object, starting at one of its children.

    With KIND_ARRAY, the data `1,[2],[3,` gives the node `[1,[2]]`, `end` 5, ERROR_TRUNCATED and `pending_start` 6.
    """
    parser = Parser(tape, max_depth, len(data))
    parser.load_bytes(data)
    kind = KIND_OBJECT if kind == KIND_OBJECT else KIND_ARRAY
    closer: cython.uchar = ord("}") if kind == KIND_OBJECT else ord("]")
    text = parser.text
    key: int64 = NO_KEY
    children = IntArray()
    child_end = offset = parser.start
    value_start: int64 = 0
    with cython.nogil:
        while True:
            offset, value_start = parser.skip_whitespace(text, offset), 0
            if kind == KIND_OBJECT:
                if not (offset := parser.parse_key(offset)):
                    break
                key = parser.parsed_key
            value_start = parser.skip_whitespace(text, offset)
            if not (offset := parser.parse_value(value_start)):
                break
            offset = parser.skip_whitespace(text, offset)
            if text[offset] != ord(",") and text[offset] != closer:
                parser.record_error(ERROR_EXPECTED_COMMA, offset)
                break
            children.append(parser.parsed_node)
            tape.nodes.data[parser.parsed_node].key, child_end, value_start = key, offset, 0
            if text[offset] == closer:
                break
            offset += 1
        parser.finish()
        node = build_container(tape, kind, children)
    return ParsedChildren(
        node,
        children.size,
        child_end - parser.start,
        parser.error,
        max(parser.error_offset - parser.start, 0),
        key,
        value_start - parser.start if 0 < value_start < parser.end else None,
    )


def parse_strings(tape: Tape, nodes: IntArray, max_depth: int64, allows_several: cython.bint = False) -> IntArray:
    """Parse the JSON that each string contains: `"[1, 2]"` gives `[1,2]`. Any other value or content gives missing.

    With `allows_several`, the result is an array of the consecutive values in the string: `"1 [2]"` gives `[1,[2]]`.
    """
    tape.check_nodes(nodes)
    parser = Parser(tape, max_depth, 256 * nodes.size)
    result, values = fill_array(MISSING_NODE, nodes.size), IntArray()
    with cython.nogil:
        for row in range(nodes.size):
            node = nodes.data[row]
            if not tape.nodes.data[node].flags & KIND_STRING:
                continue
            start = tape.text.size
            append_unescaped(tape.text, tape.text, tape.nodes.data[node].start + 1, tape.nodes.data[node].end - 1)
            result.data[row] = parse_appended_text(parser, start, allows_several, values)
        parser.finish()
    return result


def parse_texts(tape: Tape, texts: list[bytes], max_depth: int64, allows_several: cython.bint = False) -> IntArray:
    """As `parse_strings`, for texts that are not in the tape. A text that is not valid UTF-8 gives missing."""
    source, sizes = create_output_buffer(0), IntArray(map(len, texts))
    source.append_bytes(b"".join(texts))
    tape.text.reserve(source.size)
    parser = Parser(tape, max_depth, source.size)
    result, values = fill_array(MISSING_NODE, sizes.size), IntArray()
    offset: int64 = 0
    with cython.nogil:
        for row in range(sizes.size):
            start = tape.text.size
            tape.text.append_slice(source, offset, offset + sizes.data[row])
            offset += sizes.data[row]
            result.data[row] = parse_appended_text(parser, start, allows_several, values)
        parser.finish()
    return result


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def parse_appended_text(parser: Parser, start: int64, allows_several: cython.bint, values: IntArray) -> int64:
    """Parse the tape's text from `start` on, and return its node or MISSING_NODE. `values` is a scratch array."""
    values.size = 0
    parser.set_range(start)
    offset = parser.skip_whitespace(parser.text, parser.skip_byte_order_mark(start))
    while offset < parser.end and (allows_several or not values.size):
        end = parser.parse_value(offset)
        if not end:
            break
        values.append(parser.parsed_node)
        offset = parser.skip_whitespace(parser.text, end)
    if offset == parser.end and allows_several:
        return build_container(parser.tape, KIND_ARRAY, values)
    return values.data[0] if offset == parser.end and values.size else MISSING_NODE


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def build_container(tape: Tape, kind: int64, children: IntArray) -> int64:
    first = tape.nodes.size
    for index in range(children.size):
        tape.nodes.append_copies(tape.nodes, children.data[index], 1)
    return tape.nodes.close_container(kind, first)
