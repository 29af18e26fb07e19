"""Kernels that move between JSON strings and the bytes that they encode."""

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, fill_array
    from splitwright.core.kernel.buffers import ByteBuffer, create_output_buffer, load_word, make_word_mask
    from splitwright.core.kernel.constants import HAS_ESCAPES, IS_VERBATIM, KIND_STRING, MISSING_NODE, NO_KEY
    from splitwright.core.kernel.escapes import append_escaped, append_unescaped
    from splitwright.core.kernel.render import measure_values
    from splitwright.core.kernel.tape import Tape
    from splitwright.core.kernel.tokens import scan_utf8_character


@cython.cfunc
@cython.nogil
@cython.exceptval(-1)
def append_base64_decoded(
    output: ByteBuffer, text: cython.p_uchar, start: int64, end: int64, digits: cython.p_longlong
) -> cython.bint:
    """Decode `text[start:end]` with the value of each byte in `digits`, and return whether it is valid."""
    while start < end and text[end - 1] in b"=\r\n":
        end -= 1
    output.reserve(end - start)
    target = output.data
    size: int64 = output.size
    # The digits of the current group of four, below a marker bit.
    group: int64 = 1
    while start + 4 <= end:
        high: int64 = digits[text[start]] * 64 | digits[text[start + 1]]
        word: int64 = high * 4096 | digits[text[start + 2]] * 64 | digits[text[start + 3]]
        if word < 0:  # A byte is not a digit.
            break
        target[size], target[size + 1], target[size + 2] = word >> 16, word >> 8 & 0xFF, word & 0xFF
        start, size = start + 4, size + 3
    for offset in range(start, end):
        if digits[text[offset]] >= 0:
            group = group << 6 | digits[text[offset]]
            if group >> 24:
                target[size], target[size + 1], target[size + 2] = group >> 16 & 0xFF, group >> 8 & 0xFF, group & 0xFF
                size, group = size + 3, 1
        elif text[offset] not in b"\r\n":
            return False
    if group >> 18:
        target[size], target[size + 1] = group >> 10 & 0xFF, group >> 2 & 0xFF
        size += 2
    elif group >> 12:
        target[size] = group >> 4 & 0xFF
        size += 1
    elif group >> 6:
        return False
    output.size = size
    return True


@cython.final
@cython.cclass
class Base64Decoder:
    """Both the standard and the URL-safe alphabet are valid, with or without padding and line breaks."""

    digits: IntArray
    scratch: ByteBuffer

    def __init__(self) -> None:
        self.digits, self.scratch = fill_array(-1, 256), create_output_buffer(256)
        letters: bytes = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
        for value in range(64):
            self.digits.data[letters[value]] = value
        self.digits.data[ord("-")], self.digits.data[ord("_")] = 62, 63

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def append_decoded(self, output: ByteBuffer, tape: Tape, node: int64) -> cython.bint:
        """Append the bytes that a value encodes, and return whether it is a string of valid base64."""
        data = tape.nodes.data
        if not data[node].flags & KIND_STRING:
            return False
        start: int64 = data[node].start + 1
        end: int64 = data[node].end - 1
        if not data[node].flags & HAS_ESCAPES:
            return append_base64_decoded(output, tape.text.data, start, end, self.digits.data)
        self.scratch.size = 0
        append_unescaped(self.scratch, tape.text, start, end)
        return append_base64_decoded(output, self.scratch.data, 0, self.scratch.size, self.digits.data)


def decode_base64(tape: Tape, nodes: IntArray) -> list[bytes | None]:
    """Return the bytes that each string encodes, and None for any other value or content."""
    decoder, output = Base64Decoder(), create_output_buffer(measure_values(tape, nodes).sum())
    starts, ends = allocate_array(nodes.size), fill_array(-1, nodes.size)
    with cython.nogil:
        for row in range(nodes.size):
            starts.data[row] = output.size
            if decoder.append_decoded(output, tape, nodes.data[row]):
                ends.data[row] = output.size
    return [
        output.get_bytes(starts.data[row], ends.data[row]) if ends.data[row] >= 0 else None for row in range(nodes.size)
    ]


def read_gzip_sizes(tape: Tape, nodes: IntArray) -> IntArray:
    """Return the decompressed size in the trailer of each string of gzip in base64, and 0 for any other value.

    The size is -1 if the data may have several members, because a trailer counts only its own member.
    """
    tape.check_nodes(nodes)
    decoder, output, sizes = Base64Decoder(), create_output_buffer(256), fill_array(0, nodes.size)
    with cython.nogil:
        for row in range(nodes.size):
            output.size = 0
            if not decoder.append_decoded(output, tape, nodes.data[row]) or output.size < 4:
                continue
            data = output.data
            if data[0] == 0x1F and data[1] == 0x8B:
                has_later_header: cython.uchar = 0
                for offset in range(1, output.size - 2):
                    has_later_header |= (data[offset] == 0x1F) & (data[offset + 1] == 0x8B) & (data[offset + 2] == 8)
                size: int64 = load_word(data, output.size - 4) & make_word_mask(4)
                sizes.data[row] = -1 if has_later_header else size
    return sizes


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def is_valid_utf8(text: cython.p_uchar, offset: int64, end: int64) -> cython.bint:
    """The byte at `end` must be ASCII."""
    ones: cython.ulonglong = 0x0101010101010101
    while offset < end:
        if text[offset] >= 0x80:
            offset = scan_utf8_character(text, offset)
            if offset <= 0:
                return False
        else:
            offset += 1 if load_word(text, offset) >> 7 & ones else 8
    return True


def add_utf8_strings(tape: Tape, texts: list[bytes]) -> IntArray:
    """Add a string for each text. A text that is not valid UTF-8 gives missing."""
    source, sizes = create_output_buffer(0), IntArray(map(len, texts))
    source.append_bytes(b"\0".join([*texts, b""]))
    tape.text.reserve(source.size)
    result = fill_array(MISSING_NODE, sizes.size)
    offset: int64 = 0
    with cython.nogil:
        for row in range(sizes.size):
            size = sizes.data[row]
            if is_valid_utf8(source.data, offset, offset + size):
                start = tape.text.size
                tape.text.append_byte(ord('"'))
                append_escaped(tape.text, source, offset, offset + size)
                tape.text.append_byte(ord('"'))
                flags: int64 = KIND_STRING | IS_VERBATIM | (HAS_ESCAPES if tape.text.size - start > size + 2 else 0)
                result.data[row] = tape.nodes.append_node(NO_KEY, flags, start, tape.text.size, 0, 0)
            offset += size + 1
    return result
