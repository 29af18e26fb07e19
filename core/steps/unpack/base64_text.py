"""Decoding base64, and the gzip inside it."""

import threading
import zlib
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from splitwright.core import kernel
from splitwright.core.data import syntax
from splitwright.core.data.column import Column
from splitwright.core.engine.operator import Fault, Faults
from splitwright.core.engine.path_resolver import map_fault_rows
from splitwright.core.engine.report import Cause
from splitwright.core.engine.rewriting import Transformed
from splitwright.core.kernel import IntArray, Tape
from splitwright.core.kernel.constants import KIND_STRING

_GZIP_SIGNATURE = b"\x1f\x8b"
_GZIP_WINDOW_BITS = zlib.MAX_WBITS | 16
_MIN_PARALLEL_VALUE_BYTES = 4096
_SHORT_VALUES_LOCK = threading.Lock()
"""zlib releases the GIL on each call. For short values, passing it between threads takes longer than decompressing."""


class DecodeError(Exception):
    """The message is a sentence without its subject, which is the name of the value."""

    def __init__(self, message: str, cause: Cause = Cause.SOURCE_DATA) -> None:
        super().__init__(message)
        self.fault = Fault(message, cause)


def decode_base64_strings(values: Column) -> Transformed:
    """Replace each string with the text that it encodes, or with missing if it has a fault. Other values pass."""
    return _transform_decoded(values, partial(_add_strings, values.tape))


def parse_base64_strings(
    values: Column, parse: Callable[[Column], Transformed], *, allows_several: bool
) -> Transformed:
    """As `decode_base64_strings` followed by `parse`, which receives only the texts that are not valid JSON."""

    def parse_texts(texts: list[bytes]) -> Transformed:
        parsed = Column(values.tape, kernel.parse_texts(values.tape, texts, syntax.MAX_DEPTH, allows_several))
        rows = parsed.nodes.find_zeros()
        strings, encoding_faults = _add_strings(values.tape, [texts[row] for row in rows])
        results, faults = parse(strings)
        return Transformed(parsed.put(rows, results), map_fault_rows(faults | encoding_faults, rows))

    return _transform_decoded(values, parse_texts)


def _transform_decoded(values: Column, transform: Callable[[list[bytes]], Transformed]) -> Transformed:
    """Replace each string with the result of `transform` for the bytes that it encodes."""
    rows = values.find_rows(KIND_STRING)
    texts = [b""] * len(rows)
    decode_faults: Faults = {}
    decoded = kernel.decode_base64(values.tape, values.nodes.take(rows))
    are_short = values.estimate_sizes().sum() < _MIN_PARALLEL_VALUE_BYTES * len(values)
    with _SHORT_VALUES_LOCK if are_short else nullcontext():
        for index, data in enumerate(decoded):
            try:
                if data is None:
                    raise DecodeError("is not base64.")
                texts[index] = _decompress_gzip(data) if data.startswith(_GZIP_SIGNATURE) else data
            except DecodeError as error:
                decode_faults[index] = error.fault
    results, faults = transform(texts)
    faults = map_fault_rows(faults | decode_faults, rows)
    missing = values.slice(0, len(faults)).fill_missing()
    return Transformed(values.put(rows, results).put(IntArray(faults), missing), faults)


def _add_strings(tape: Tape, texts: list[bytes]) -> Transformed:
    strings = Column(tape, kernel.add_utf8_strings(tape, texts))
    fault = Fault("decodes to bytes that are not UTF-8 text.")
    return Transformed(strings, dict.fromkeys(strings.nodes.find_zeros(), fault))


def estimate_decompressed_sizes(values: Column) -> IntArray:
    """Return an upper bound in bytes on the text that each gzip value decodes to, and 0 for any other value."""
    # If the size in a trailer is wrong, zlib raises an error and no text is kept.
    sizes = kernel.read_gzip_sizes(values.tape, values.nodes)
    rows = sizes.is_equal(-1).find_nonzero()
    sizes = sizes.is_greater(syntax.MAX_SCALAR_SIZE).select(syntax.MAX_SCALAR_SIZE, sizes)
    decoded = kernel.decode_base64(values.tape, values.nodes.take(rows))
    return sizes.put(rows, IntArray(_measure_members(data or b"") for data in decoded))


def _measure_members(data: bytes) -> int:
    """Return the decompressed size of gzip data that may have several members, whose ends only zlib can find."""
    try:
        return len(_decompress_gzip(data))
    except DecodeError:
        return 0


def _decompress_gzip(data: bytes) -> bytes:
    members, remaining_size = [], syntax.MAX_SCALAR_SIZE
    while data:
        decompressor = zlib.decompressobj(_GZIP_WINDOW_BITS)
        try:
            members.append(decompressor.decompress(data, remaining_size + 1))
        except zlib.error as error:
            raise DecodeError(f"contains corrupt gzip data: {error}.") from None
        if (remaining_size := remaining_size - len(members[-1])) < 0:
            raise DecodeError(f"unpacks to more than the limit of {syntax.MAX_SCALAR_SIZE >> 20} MB.", Cause.TOO_LARGE)
        if not decompressor.eof:
            raise DecodeError("contains truncated gzip data.")
        data = decompressor.unused_data
    return b"".join(members)
