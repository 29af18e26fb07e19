import gzip
import io
from random import Random

from splitwright.core.writers.gzip_output import GzipOutput


def compress(data, write_size):
    file = io.BytesIO()
    with GzipOutput(file) as output:
        for start in range(0, len(data), write_size):
            output.write(memoryview(data)[start : start + write_size])
            output.flush()
    return file.getvalue()


def test_write_sizes_and_flushes_change_no_byte():
    data = bytes(Random(0).choices(b'{}":,ab01', k=700_000))
    [compressed] = {compress(data, write_size) for write_size in (301, 65_000, 300_000, len(data))}
    assert gzip.decompress(compressed) == data
