"""Dividing a file of lines into byte ranges that can be read independently."""

import io
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO

from splitwright.core.data.input_file import InputFile
from splitwright.core.errors import InputError
from splitwright.core.readers import layout
from splitwright.core.readers.block_size import BLOCK_SIZE
from splitwright.core.readers.options import InputOptions
from splitwright.core.readers.reader import MAX_DOCUMENT_START_LINE, LineRange
from splitwright.core.readers.stream import InputStream, open_input

_DETECTION_SIZES = (1 << 20, 32 << 20)
_DETECTION_LINE_COUNT = 2 * MAX_DOCUMENT_START_LINE


def divide_file(path: Path, options: InputOptions, max_size: int) -> list[LineRange]:
    """Return ranges of about equal size, or none if the file is small, compressed, not UTF-8 or not a file of lines.

    Each range has `first_line=1`. The caller corrects that with `count_lines`, which has to read the whole range.
    """
    # An error in reading the file is left for the run to report.
    with suppress(OSError, InputError), open_input(path, BLOCK_SIZE) as stream, path.open("rb") as file:
        if (
            stream.file
            and stream.file.size > max_size
            and (head_size := _measure_head(stream, options.resolve_format(path.name)))
        ):
            size, starts = stream.file.size, [0]
            range_count = -(-size // max_size)
            for offset in (size * index // range_count for index in range(1, range_count)):
                if offset >= max(starts[-1], head_size):
                    starts.append(_find_next_line(file, offset))
            starts = [start for start in starts if start < size]
            return [LineRange(stream.file, *bounds) for bounds in zip(starts, [*starts[1:], size], strict=True)]
    return []


def count_lines(path: Path, line_range: LineRange) -> int:
    """Return the number of line feeds in the range."""
    with path.open("rb") as file:
        file.seek(line_range.start)
        offsets = range(line_range.start, line_range.stop, BLOCK_SIZE)
        line_count = sum(file.read(min(BLOCK_SIZE, line_range.stop - offset)).count(b"\n") for offset in offsets)
        verify_version(path, file, line_range.version)
    return line_count


def verify_version(path: Path, file: IO[bytes], version: InputFile) -> None:
    """As `InputFile.verify`, on any machine. Each mount of a network drive has its own device number."""
    version._replace(identity=InputFile.from_open_file(file, path).identity).verify(file)


def _measure_head(stream: InputStream, options: InputOptions) -> int:
    """Return the size of the head that decides the format, which must not be divided. 0 if records are not lines."""
    if options.format != "auto":
        return int(options.format == "jsonl" or (options.format == "text" and not options.encoding))
    for size in _DETECTION_SIZES:
        head, _ = stream.peek_until(size, len)
        if len(lines := [*islice(io.BytesIO(head), _DETECTION_LINE_COUNT)]) == _DETECTION_LINE_COUNT:
            break
    return sum(map(len, lines)) if layout.is_json_lines(b"".join(lines)) else 0


def _find_next_line(file: IO[bytes], offset: int) -> int:
    """Return the offset after the first line feed from `offset` on, or else the size of the file."""
    file.seek(offset)
    while (data := file.readline(BLOCK_SIZE)) and not data.endswith(b"\n"):
        pass
    return file.tell()
