"""CSV with every column that any row has.

Rows are written as they arrive, with the columns that are known so far. If a later row adds a column, the earlier rows
are rearranged at the end.
"""

import codecs
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO

import msgspec

from splitwright.core import kernel
from splitwright.core.data.large_value import RENDER_SIZE
from splitwright.core.data.objects import VALUE_KEY
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.errors import OutputError
from splitwright.core.kernel import IntArray
from splitwright.core.temporary_files import open_temporary_file
from splitwright.core.writers.base import (
    MAX_CSV_COLUMNS,
    NO_FIELDS_WARNING,
    Writer,
    WriterOptions,
    check_csv_width,
)
from splitwright.core.writers.chunks import Chunk
from splitwright.core.writers.csv_encoder import CsvEncoder, encode_header, format_guard_warnings

_MIN_SEGMENT_SIZE = 1 << 16


class _Segment(msgspec.Struct):
    """Consecutive rows in the file that have the same columns."""

    columns: tuple[str, ...]
    size: int = 0


class CsvWriter(Writer):
    encoder: CsvEncoder

    def __init__(self, file: IO[bytes], options: WriterOptions) -> None:
        self._is_verbatim = options.csv_verbatim
        self._byte_order_mark = codecs.BOM_UTF8 if options.csv_bom else b""
        self.encoder = CsvEncoder(options)
        self._name = options.output_name
        self._schema = self.encoder.known_schemas.get(self._name) or options.create_schema(self._name)
        self._target = file
        # The header is first in the file but is known last, so a stream is written only at the end.
        self._file = file if file.readable() and file.seekable() else open_temporary_file()
        self._segments: list[_Segment] = []
        self._body_offset = 0
        self._guarded_count = 0

    def write(self, chunk: Chunk) -> None:
        if chunk.schema and (schema := self._schema.merge(chunk.schema)) is not self._schema:
            if len(schema.ranks) > MAX_CSV_COLUMNS:
                check_csv_width(schema.get_columns())
            self._schema = self.encoder.known_schemas[self._name] = schema
        segments = self._segments
        if not segments:
            self._body_offset = self._file.write(self._encode_header(chunk.columns).data)
        if not segments or segments[-1].columns != chunk.columns:
            segments.append(_Segment(chunk.columns))
        elif segments[-1].size >= _MIN_SEGMENT_SIZE:
            segments.append(_Segment(segments[-1].columns))
        segments[-1].size += self._file.write(chunk.data)
        self._guarded_count += chunk.guarded_count

    def finish(self, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        columns = tuple(self._schema.get_columns(column_ranks))
        warnings = []
        # Most readers skip an empty line, so a single empty cell is quoted. A database would read that as a string.
        empty_row = b'""' if len(columns) == 1 and not self._is_verbatim else b""
        if self._segments and not columns:
            columns, empty_row, warnings = (VALUE_KEY,), b'"{}"', [NO_FIELDS_WARNING]
        header = self._encode_header(columns)
        is_in_place = self._file is self._target
        final_columns = None if empty_row else columns
        if not is_in_place or {segment.columns for segment in self._segments} != {final_columns}:
            with self._move_to_temporary_file() if is_in_place else self._file as body:
                body.seek(self._body_offset)
                self._target.write(header.data)
                for segment in self._segments:
                    data = body.read(segment.size)
                    is_final = segment.columns == final_columns
                    self._target.writelines(
                        [data] if is_final else self._rearrange_columns(data, segment.columns, columns, empty_row)
                    )
        return warnings + format_guard_warnings(header.guarded_count + self._guarded_count)

    def close(self) -> None:
        if self._file is not self._target:
            with suppress(OSError, OutputError):  # On a full disk, the buffer cannot be written.
                self._file.close()

    def _encode_header(self, columns: tuple[str, ...]) -> Chunk:
        header = encode_header(columns, self.encoder.delimiter, guards_formulas=not self._is_verbatim)
        return (
            header._replace(data=self._byte_order_mark + header.data) if columns and self._byte_order_mark else header
        )

    def _move_to_temporary_file(self) -> IO[bytes]:
        import shutil

        body = open_temporary_file()
        self._file.seek(0)
        shutil.copyfileobj(self._file, body, 1 << 20)
        self._file.seek(0)
        self._file.truncate()
        return body

    def _rearrange_columns(
        self, data: bytes, old_columns: tuple[str, ...], columns: tuple[str, ...], empty_row: bytes
    ) -> Iterator[bytearray]:
        old_indices = {name: index for index, name in enumerate(old_columns)}
        source_columns, offset = IntArray(old_indices.get(name, -1) for name in columns), 0
        while offset < len(data):
            rows, offset = kernel.select_csv_columns(
                data, offset, self.encoder.delimiter[0], source_columns, empty_row, RENDER_SIZE
            )
            yield rows
