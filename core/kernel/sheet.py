"""Rendering cells as the rows of a worksheet, in the XML of Office Open XML (ECMA-376)."""

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, check_indices, check_size
    from splitwright.core.kernel.buffers import ByteBuffer, create_output_buffer, load_word
    from splitwright.core.kernel.constants import KIND_BOOLEAN, KIND_NUMBER
    from splitwright.core.kernel.convert import append_text
    from splitwright.core.kernel.escapes import get_hex_value
    from splitwright.core.kernel.tape import Tape


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def append_markup(output: ByteBuffer, markup: cython.p_const_char) -> cython.int:
    """Append a bytes literal. Compiled, that is a C string, which ends with NUL."""
    index: int64 = 0
    if not cython.compiled:
        return output.append_bytes(markup)
    while markup[index]:
        output.append_byte(markup[index])
        index += 1
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def append_decimal(output: ByteBuffer, value: int64) -> cython.int:
    if value >= 10:
        append_decimal(output, value // 10)
    return output.append_byte(ord("0") + value % 10)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def append_column_letters(output: ByteBuffer, index: int64) -> cython.int:
    """Append A for 0, Z for 25 and AA for 26."""
    if index >= 26:
        append_column_letters(output, index // 26 - 1)
    return output.append_byte(ord("A") + index % 26)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def starts_character_code(text: cython.p_uchar, offset: int64, end: int64) -> cython.bint:
    """Return whether the text at `offset` is `_x` and four hexadecimal digits, which a spreadsheet would decode."""
    if text[offset] != ord("_") or offset + 6 > end or text[offset + 1] != ord("x"):
        return False
    for index in range(offset + 2, offset + 6):  # noqa: SIM110 - nogil code
        if get_hex_value(text[index]) < 0:
            return False
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def append_xml_text(output: ByteBuffer, source: ByteBuffer) -> cython.int:
    """Append UTF-8 text with XML's escapes. A character that XML forbids becomes a code such as `_x001B_`."""
    text = source.data
    offset: int64 = 0
    while offset < source.size:
        byte = text[offset]
        code: int64 = -1
        if byte == ord("&"):
            append_markup(output, b"&amp;")
        elif byte == ord("<"):
            append_markup(output, b"&lt;")
        elif byte == ord(">"):
            append_markup(output, b"&gt;")
        elif byte == ord("\r"):  # A parser would turn a bare one into a line feed.
            append_markup(output, b"&#13;")
        elif (byte < 0x20 and byte not in b"\t\n") or starts_character_code(text, offset, source.size):
            code = byte
        elif byte == 0xEF and load_word(text, offset) & 0xFEFFFF == 0xBEBFEF:  # U+FFFE and U+FFFF.
            offset += 2
            code = 0xFFFE | text[offset] & 1
        else:
            output.append_byte(byte)
        if code >= 0:
            append_markup(output, b"_x")
            for shift in range(12, -4, -4):
                digit: int64 = (code >> shift) & 15
                output.append_byte(ord("0") + digit if digit < 10 else ord("A") + digit - 10)
            output.append_byte(ord("_"))
        offset += 1
    return 0


def choose_number_styles(tape: Tape, nodes: IntArray, first_style: cython.int) -> IntArray:
    """Return the style that shows each number as it is written: `first_style` plus its number of decimal places.

    The default style, 0, is for up to 11 digits with no sign, for an exponent, and for a value that is not a number.
    It would show a longer integer as 1.23457E+11. With `first_style=2`, `7`, `-7` and `19.90` give 0, 2 and 4.
    """
    tape.check_nodes(nodes)
    result = allocate_array(nodes.size)
    with cython.nogil:
        text, data = tape.text.data, tape.nodes.data
        for row in range(nodes.size):
            node = nodes.data[row]
            result.data[row] = 0
            if not data[node].flags & KIND_NUMBER:
                continue
            start: int64 = data[node].start
            end: int64 = data[node].end
            style: int64 = first_style if text[start] == ord("-") or end - start > 11 else 0
            for offset in range(start, end):
                if text[offset] == ord("."):
                    style = first_style + (end - offset - 1)
                elif text[offset] > ord("9"):
                    style = 0
            result.data[row] = style
    return result


def render_sheet_rows(
    tape: Tape, nodes: IntArray, parent_rows: IntArray, column_indices: IntArray, styles: IntArray, first_row: int64
) -> bytearray:
    """Render cells that are sorted by row and then by column. A row without cells is omitted.

    `7` with the row 0, the column 1, the style 0 and `first_row=5` gives `<row r="5"><c r="B5"><v>7</v></c></row>`.
    A value that is neither a number nor a boolean is written as its text, which is never a formula.
    """
    tape.check_nodes(nodes)
    for array in (parent_rows, column_indices, styles):
        check_size(array, nodes.size)
        check_indices(array, 1 << 31)
    if not 0 <= first_row < 1 << 31:
        raise ValueError(f"first_row must fit a 32-bit integer and not be negative, but is {first_row}")
    output, externals = create_output_buffer(48 * nodes.size), allocate_array(0)
    scratch, row_number = create_output_buffer(256), create_output_buffer(16)
    with cython.nogil:
        for index in range(nodes.size):
            node, row = nodes.data[index], parent_rows.data[index]
            if index == 0 or row != parent_rows.data[index - 1]:
                row_number.size = 0
                append_decimal(row_number, first_row + row)
                append_markup(output, b'<row r="')
                output.append_slice(row_number, 0, row_number.size)
                append_markup(output, b'">')
            append_markup(output, b'<c r="')
            append_column_letters(output, column_indices.data[index])
            output.append_slice(row_number, 0, row_number.size)
            if styles.data[index]:
                append_markup(output, b'" s="')
                append_decimal(output, styles.data[index])
            flags, start = tape.nodes.data[node].flags, tape.nodes.data[node].start
            if flags & KIND_NUMBER:
                append_markup(output, b'"><v>')
                output.append_slice(tape.text, start, tape.nodes.data[node].end)
                append_markup(output, b"</v></c>")
            elif flags & KIND_BOOLEAN:
                append_markup(output, b'" t="b"><v>')
                append_decimal(output, tape.text.data[start] == ord("t"))
                append_markup(output, b"</v></c>")
            else:
                scratch.size = 0
                append_text(scratch, tape, node, externals)
                append_markup(output, b'" t="inlineStr"><is><t xml:space="preserve">')
                append_xml_text(output, scratch)
                append_markup(output, b"</t></is></c>")
            if index + 1 == nodes.size or row != parent_rows.data[index + 1]:
                append_markup(output, b"</row>")
    return output.detach_bytes()
