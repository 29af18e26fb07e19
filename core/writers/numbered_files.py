"""Writes each output to its own numbered file: `000001.json`, `000002.json` and so on."""

import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import IO

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.large_value import RENDER_SIZE
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.writers import FORMATS, OutputFormat
from splitwright.core.writers.base import Encoder, JsonEncoder, Writer, WriterOptions
from splitwright.core.writers.chunk_files import append_chunk, convert_chunk_file, read_chunk_data, read_chunks
from splitwright.core.writers.chunks import Chunk

_MIN_DIGIT_COUNT = 6
_MAX_PARTS_PER_CHUNK = 1000
_FILE_START = Chunk(b"", starts_file=True)


def get_numbered_path(
    directory: Path, number: int, output_format: OutputFormat, digit_count: int = _MIN_DIGIT_COUNT
) -> Path:
    return directory / f"{number:0{digit_count}}.{output_format}"


class _NumberedFilesEncoder:
    """Encodes each output separately, after a chunk that starts its file."""

    def __init__(self, encoder: Encoder[Chunk], *, unnests_arrays: bool) -> None:
        self.is_tabular = encoder.is_tabular
        self._encoder = encoder
        self._unnests_arrays = unnests_arrays

    def encode(self, batch: RecordBatch, column_ranks: Mapping[str, ColumnRank]) -> Iterator[Chunk]:
        parts, size = [], 0
        for part in self._iter_parts(batch, column_ranks):
            parts.append(part)
            size += len(part.data)
            if size >= RENDER_SIZE or len(parts) >= _MAX_PARTS_PER_CHUNK:
                yield Chunk(b"", parts=parts)
                parts, size = [], 0
        if parts:
            yield Chunk(b"", parts=parts)

    def _iter_parts(self, batch: RecordBatch, column_ranks: Mapping[str, ColumnRank]) -> Iterator[Chunk]:
        starts = range(len(batch)) if batch.output_starts is None else batch.output_starts
        # The rows before the first start belong to the last output of the previous batch.
        for index, (start, stop) in enumerate(pairwise([0, *starts, len(batch)])):
            if index:
                yield _FILE_START
            if start < stop:
                output = batch.take(kernel.make_range(start, stop))
                for rows in output.iter_array_elements() if self._unnests_arrays else [output]:
                    yield from self._encoder.encode(rows, column_ranks)


class NumberedFilesWriter(Writer):
    """In a table format, each file holds chunks until the end of the run, when the column ranks are final."""

    def __init__(self, directory: Path, output_format: OutputFormat, options: WriterOptions) -> None:
        self._directory = directory
        self._format = output_format
        self._options = options
        self._is_table = FORMATS[output_format].is_table
        self._file: IO[bytes] | None = None
        self._file_count = 0
        self.encoder = _NumberedFilesEncoder(
            FORMATS[output_format].create_writer(io.BytesIO(), options).encoder if self._is_table else JsonEncoder(),
            unnests_arrays=options.batches and output_format == "jsonl",
        )

    def write(self, chunk: Chunk) -> None:
        for part in chunk.parts:
            if part.starts_file:
                self._close_file()
                self._file_count += 1
                self._file = self._get_staging_path(self._file_count).open("wb")
                continue
            assert self._file
            if self._is_table:
                append_chunk(self._file, part)
            else:
                self._file.write(part.data)

    def finish(self, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        self._close_file()
        numbers = range(1, self._file_count + 1)
        options = self._options._replace(on_progress=lambda _: None)
        if self._format == "parquet":
            from splitwright.core.writers.parquet import add_dataset_types

            options = add_dataset_types(
                options,
                (chunk.schema for chunk in read_chunks(self._iter_staging_paths()) if chunk.schema),
                column_ranks,
                lambda function: [function(read_chunk_data(self._iter_staging_paths()))],
            )
        warnings: dict[str, None] = {}
        digit_count = max(len(str(self._file_count)), _MIN_DIGIT_COUNT)
        for number in numbers if self._is_table or digit_count > _MIN_DIGIT_COUNT else ():
            source = self._get_staging_path(number)
            target = get_numbered_path(self._directory, number, self._format, digit_count)
            if self._is_table:
                warnings |= dict.fromkeys(convert_chunk_file(source, target, self._format, options, column_ranks))
                source.unlink()
                self._options.on_progress(number / self._file_count)
            else:
                source.rename(target)
        return [*warnings]

    def close(self) -> None:
        with suppress(OSError):  # On a full disk, the buffer cannot be written.
            self._close_file()

    def _close_file(self) -> None:
        if self._file:
            self._file.close()

    def _get_staging_path(self, number: int) -> Path:
        """Return the path that is written during the run. For JSON it is final, unless more digits are needed."""
        if self._is_table:
            return self._directory / str(number)
        return get_numbered_path(self._directory, number, self._format)

    def _iter_staging_paths(self) -> Iterator[Path]:
        for number in range(1, self._file_count + 1):
            self._options.on_progress(0)  # This lets the caller cancel the run.
            yield self._get_staging_path(number)
