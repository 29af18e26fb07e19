"""Decompressing an input, whose compression is recognized by its first bytes."""

import sys
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import Any

from splitwright.core.errors import InputError
from splitwright.core.readers.stopping import StopSignal

_MAX_LAYERS = 2
_MAX_COMPRESSED_PIECE_SIZE = 128 << 10
"""A decompressor copies its unread input after each call, so it is given a little at a time."""
_COMPRESSION_BY_SIGNATURE = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\0": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # The skippable frame with which pzstd starts.
    # Text can start with "BZh", so the signature includes that of the first block or of the end of the stream.
    **{b"BZh%d%b" % (level, block): "bzip2" for level in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P\x90")},
}
_SIGNATURE_PREFIXES = {signature[:size] for signature in _COMPRESSION_BY_SIGNATURE for size in range(len(signature))}


def decompress_chunks(chunks: Iterator[bytes], read_size: int, *, is_pipe: bool) -> tuple[Iterator[bytes], bool]:
    """Return the decompressed chunks, and whether the input was compressed."""
    for layer_count in range(_MAX_LAYERS + 1):
        head = b""
        while head in _SIGNATURE_PREFIXES and (chunk := next(chunks, b"")):
            head += chunk
        chunks = prepend_chunk(head, chunks)
        name = next((name for signature, name in _COMPRESSION_BY_SIGNATURE.items() if head.startswith(signature)), None)
        if name is None:
            return chunks, layer_count > 0
        chunks = _iter_decompressed(chunks, name, read_size, is_pipe=is_pipe)
    raise InputError(f"The file is compressed more than {_MAX_LAYERS} times. Decompress it first.")


def prepend_chunk(first: bytes, chunks: Iterator[bytes]) -> Iterator[bytes]:
    return chain(iter([first] if first else []), chunks)


class _GzipDecompressor:
    """Gives zlib the interface of the other libraries' decompressors."""

    def __init__(self) -> None:
        self._inflater = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        inflater = self._inflater
        output = inflater.decompress(inflater.unconsumed_tail + data, max_length)
        self.eof, self.needs_input, self.unused_data = inflater.eof, len(output) < max_length, inflater.unused_data
        return output


def _load_decompressor(name: str) -> tuple[Any, type[Exception]]:
    """Return the class of the decompressor, and that of its errors."""
    if name == "gzip":
        return _GzipDecompressor, zlib.error
    if name == "bzip2":
        import bz2

        return bz2.BZ2Decompressor, OSError
    if name == "xz":
        import lzma

        return lzma.LZMADecompressor, lzma.LZMAError
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.ZstdDecompressor, zstd.ZstdError


def _iter_decompressed(chunks: Iterator[bytes], name: str, read_size: int, *, is_pipe: bool) -> Iterator[bytes]:
    """Read concatenated streams. The libraries' file classes would ignore a corrupt one after the first."""
    create_decompressor, error_type = _load_decompressor(name)
    size, decompressor = _MAX_COMPRESSED_PIECE_SIZE, None
    for data in (chunk[start : start + size] for chunk in chunks for start in range(0, len(chunk), size)):
        # Zeros between streams are padding.
        while decompressor or (data := data.lstrip(b"\0")):
            decompressor = decompressor or create_decompressor()
            try:
                output, data = decompressor.decompress(data, read_size), b""
            except error_type as error:
                raise InputError(f"The {name} file is corrupt: {str(error).rpartition(': ')[2]}.") from None
            if output:
                yield output
            if decompressor.eof:
                data, decompressor = decompressor.unused_data, None
            elif decompressor.needs_input:
                break
    if decompressor and not (is_pipe and StopSignal.is_received):
        raise InputError(f"The {name} file is truncated.")
