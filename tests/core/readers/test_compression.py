"""Compressed input."""

import bz2
import gzip
import lzma
import sys

import pytest

from splitwright.core.errors import InputError
from splitwright.core.readers import InputOptions, read_blocks
from support.pipes import FakePipe

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSORS = {"gzip": gzip.compress, "bzip2": bz2.compress, "xz": lzma.compress, "zstd": zstd.compress}
LINES = [b'"BZh %d"' % (number % 7) for number in range(50)]
DATA = b"\n".join(LINES) + b"\n"


def read_texts(source, block_size=64, input_format="auto"):
    blocks = read_blocks(source, InputOptions(format=input_format), block_size=block_size)
    return [text for block in blocks for text in block.parse().batch.values.get_texts()]


@pytest.mark.parametrize("compress", COMPRESSORS.values())
def test_concatenated_padded_and_nested_streams(compress):
    data = compress(DATA) + compress(b"") + bytes(4) + compress(DATA)
    assert read_texts(data) == read_texts(FakePipe(data), 1) == read_texts(gzip.compress(data)) == LINES * 2


@pytest.mark.parametrize("name", COMPRESSORS)
def test_damaged_stream_fails(name):
    data = COMPRESSORS[name](DATA)
    with pytest.raises(InputError, match=f"The {name} file is truncated"):
        read_texts(data + data[:-1])
    with pytest.raises(InputError, match=f"The {name} file is corrupt"):
        read_texts(data + b"x" + data[1:])


def test_third_layer_is_refused():
    with pytest.raises(InputError, match="more than 2 times"):
        read_texts(gzip.compress(gzip.compress(gzip.compress(DATA))))


def test_text_that_starts_like_a_signature_is_not_decompressed():
    assert read_texts(FakePipe(b"BZh9 is text\n"), input_format="text") == [b'"BZh9 is text"']
