"""Decodes the cells of a SQLite table's leaf page."""

import io
import struct
from itertools import pairwise


def read_varint(stream):
    value = 0
    while (byte := stream.read(1)[0]) & 0x80:
        value = value << 7 | byte & 0x7F
    return value << 7 | byte


def read_value(stream, serial_type):
    if serial_type in (6, 7):
        return struct.unpack(">q" if serial_type == 6 else ">d", stream.read(8))[0]
    if serial_type >= 13 and serial_type % 2:
        return stream.read((serial_type - 13) // 2).decode(errors="surrogatepass")
    return {0: None, 8: 0, 9: 1}[serial_type]


def decode_leaf_cells(cells):
    """Return the values of each row in a result of `encode_leaf_cells`."""
    rows = []
    for rowid, (start, end) in enumerate(pairwise(cells.offsets)):
        stream = io.BytesIO(cells.data[start:end])
        record_size = cells.record_sizes[rowid]
        assert (read_varint(stream), read_varint(stream)) == (record_size, rowid)
        assert stream.tell() + record_size == end - start
        header_end, serial_types = stream.tell() + read_varint(stream), []
        while stream.tell() < header_end:
            serial_types.append(read_varint(stream))
        rows.append([read_value(stream, serial_type) for serial_type in serial_types])
        assert stream.tell() == end - start
    return rows
