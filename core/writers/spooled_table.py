"""The rows of one table, stored as JSON Lines until all its columns are known."""

from array import array
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import IO, Protocol, TypeVar

from splitwright.core.data.column import Column
from splitwright.core.data.objects import VALUE_KEY
from splitwright.core.data.thread_pool import map_ordered
from splitwright.core.kernel.constants import KIND_OBJECT
from splitwright.core.writers.cells import parse_rows
from splitwright.core.writers.chunks import Buffer, Chunk
from splitwright.core.writers.column_types import ColumnType, infer_column_types
from splitwright.core.writers.output_schema import OutputSchema

Result = TypeVar("Result")

BLOCK_BYTES = 1 << 19
_EMPTY_OBJECT_ROW = b'{"%b":{}}\n' % VALUE_KEY.encode()


class RowStorage(Protocol):
    def write(self, data: Buffer, /) -> object: ...

    def iter_bytes(self) -> Iterable[bytes]:
        """Yield all that was written, in pieces of a bounded size."""


class FileRanges:
    """A RowStorage in a file that it shares with others. All writes come before the first read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets, self._sizes = array("q"), array("q")

    def write(self, data: Buffer) -> None:
        self._offsets.append(self._file.tell())
        self._sizes.append(self._file.write(data))

    def iter_bytes(self) -> Iterator[bytes]:
        for offset, size in zip(self._offsets, self._sizes, strict=True):
            self._file.seek(offset)
            yield self._file.read(size)


class SpooledTable:
    def __init__(self, storage: RowStorage, schema: OutputSchema) -> None:
        self.schema = schema
        self.row_count = 0
        self.size = 0
        """The size of the rows in bytes."""
        self.columns: list[str] = []
        """The final columns, which the writer sets at the end of the run."""
        self.types: Mapping[str, ColumnType] = {}
        """In a typed format, the final column types."""
        self._storage = storage
        self._has_placeholder_rows = False

    def write(self, chunk: Chunk) -> None:
        assert chunk.schema
        self.schema = self.schema.merge(chunk.schema)
        self.row_count += chunk.row_count
        self.size += len(chunk.data)
        self._storage.write(chunk.data)

    def replace_with_placeholder_rows(self) -> None:
        """Give a table that has rows but no columns one column, with `{}` in every row."""
        self.schema = OutputSchema.from_fixed_columns([VALUE_KEY])._replace(flags={VALUE_KEY: KIND_OBJECT})
        self.size = self.row_count * len(_EMPTY_OBJECT_ROW)
        self._has_placeholder_rows = True

    def iter_blocks(self) -> Iterator[bytes]:
        """Yield the rows in blocks that end at the first line end after BLOCK_BYTES.

        The boundaries depend only on the rows, so `--jobs` and the input's block size cannot change the output.
        """
        pieces: list[memoryview] = []
        size = 0
        for data in self._iter_placeholder_rows() if self._has_placeholder_rows else self._storage.iter_bytes():
            view, start = memoryview(data), 0
            while end := data.find(b"\n", start + max(BLOCK_BYTES - size, 0)) + 1:
                yield b"".join([*pieces, view[start:end]])
                pieces, size, start = [], 0, end
            pieces.append(view[start:])
            size += len(data) - start
        if size:
            yield b"".join(pieces)

    def map_blocks(self, convert: Callable[[Column], Result]) -> Generator[tuple[Result, int], None, None]:
        """Parse the rows of each block, and yield the result of `convert` with the block's size in bytes.

        Another thread works a few blocks ahead of the consumer, so a result must not be much larger than its rows.
        """
        thread_count = int(self.size > 2 * BLOCK_BYTES)
        yield from map_ordered(lambda block: (convert(parse_rows(block)), len(block)), self.iter_blocks(), thread_count)

    def infer_types(self, declared_types: Mapping[str, str]) -> dict[str, ColumnType]:
        return infer_column_types(
            self.columns, self.schema.flags, declared_types, lambda function: [function(self.iter_blocks())]
        )

    def _iter_placeholder_rows(self) -> Iterator[bytes]:
        step = BLOCK_BYTES // len(_EMPTY_OBJECT_ROW) + 1
        for start in range(0, self.row_count, step):
            yield _EMPTY_OBJECT_ROW * min(step, self.row_count - start)
