"""Arrays of byte strings. They hold values independently of any tape, and can be written to a file."""

import cython
from cython import longlong as int64

if not cython.compiled:
    from splitwright.core.kernel.arrays import IntArray, allocate_array, check_indices, fill_array
    from splitwright.core.kernel.buffers import ByteBuffer, copy_bytes, create_output_buffer, load_word
    from splitwright.core.kernel.intrinsics import prefetch
    from splitwright.core.kernel.render import append_json
    from splitwright.core.kernel.tape import Tape


@cython.final
@cython.cclass
class TextArray:
    """Row `i` is the range of `text` from `offsets[i]` to `offsets[i + 1]`.

    The constructor takes the results of `get_data` and `get_offsets`.
    """

    text: ByteBuffer
    offsets: IntArray

    def __init__(self, data: bytes = b"", offsets: IntArray | None = None) -> None:
        self.text = create_output_buffer(len(data))
        self.text.append_bytes(data)
        self.offsets = fill_array(0, 1) if offsets is None else offsets.slice(0, offsets.size)
        is_valid: cython.bint = self.offsets[0] == 0 and self.offsets[self.offsets.size - 1] == len(data)
        for row in range(1, self.offsets.size):
            is_valid &= self.offsets.data[row - 1] <= self.offsets.data[row]
        if not is_valid:
            raise ValueError(f"offsets must ascend from 0 to the size of data, {len(data)}")

    def __len__(self) -> int:
        return self.offsets.size - 1

    def get_size(self) -> int:
        """Return the total size of the rows in bytes."""
        return self.text.size

    def get_data(self) -> bytes:
        """Return the concatenation of the rows."""
        return self.text.get_bytes(0, self.text.size)

    def get_offsets(self) -> IntArray:
        return self.offsets.slice(0, self.offsets.size)

    def take(self, rows: IntArray) -> "TextArray":
        check_indices(rows, self.offsets.size - 1)
        result: TextArray = TextArray()
        result.offsets = allocate_array(rows.size + 1)
        offsets, targets = self.offsets.data, result.offsets.data
        with cython.nogil:
            targets[0] = 0
            for index in range(rows.size):
                if cython.compiled and index + 32 < rows.size:
                    prefetch(cython.address(offsets[rows.data[index + 32]]))
                targets[index + 1] = targets[index] + offsets[rows.data[index] + 1] - offsets[rows.data[index]]
            result.text.reserve(targets[rows.size])
            for index in range(rows.size):
                if cython.compiled and index + 32 < rows.size:
                    prefetch(cython.address(self.text.data[offsets[rows.data[index + 32]]]))
                size: int64 = targets[index + 1] - targets[index]
                copy_bytes(result.text.data, targets[index], self.text.data, offsets[rows.data[index]], size)
            result.text.size = targets[rows.size]
        return result

    def extend(self, source: "TextArray", start: int64, stop: int64) -> None:
        """Append the rows of `source` from `start` to `stop`."""
        if not 0 <= start <= stop < source.offsets.size:
            raise IndexError(f"slice {start}:{stop} is out of range for {len(source)} rows")
        with cython.nogil:
            shift: int64 = self.text.size - source.offsets.data[start]
            self.text.append_slice(source.text, source.offsets.data[start], source.offsets.data[stop])
            for row in range(start, stop):
                self.offsets.append(source.offsets.data[row + 1] + shift)


def render_lines(tape: Tape, nodes: IntArray) -> TextArray:
    """Return each value's compact JSON, followed by a line feed. A missing or external value has no text."""
    tape.check_nodes(nodes)
    result: TextArray = TextArray()
    externals = allocate_array(0)
    with cython.nogil:
        for row in range(nodes.size):
            append_json(result.text, tape, nodes.data[row], externals)
            result.text.append_byte(ord("\n"))
            result.offsets.append(result.text.size)
    return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def append_integer_bytes(output: ByteBuffer, value: int64) -> cython.int:
    """Append 8 bytes in little-endian order."""
    output.reserve(8)
    target, start = output.data, output.size
    for index in range(8):
        target[start + index] = (value >> (8 * index)) & 0xFF
    output.size = start + 8
    return 0


def pack_integers(values: IntArray) -> bytes:
    """Return 8 bytes for each value. No value may be negative."""
    output = create_output_buffer(8 * values.size)
    for index in range(values.size):
        append_integer_bytes(output, values.data[index])
    return output.get_bytes(0, output.size)


def unpack_integers(data: bytes) -> IntArray:
    """The inverse of `pack_integers`."""
    source = create_output_buffer(len(data))
    source.append_bytes(data)
    result = allocate_array(source.size // 8)
    for index in range(result.size):
        result.data[index] = load_word(source.data, 8 * index)
    return result
