"""Files of pickled chunks, for outputs that can be written only when the whole run has finished."""

import pickle
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import IO

from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.writers import FORMATS, OutputFormat
from splitwright.core.writers.base import WriterOptions
from splitwright.core.writers.chunks import Buffer, Chunk


def append_chunk(file: IO[bytes], chunk: Chunk) -> None:
    pickle.dump(chunk, file, pickle.HIGHEST_PROTOCOL)


def read_chunks(paths: Iterable[Path]) -> Iterator[Chunk]:
    for path in paths:
        with path.open("rb") as file:
            while file.peek(1):
                yield pickle.load(file)


def read_chunk_data(paths: Iterable[Path]) -> Iterator[Buffer]:
    return (chunk.data for chunk in read_chunks(paths))


def convert_chunk_file(
    source: Path,
    target: Path,
    output_format: OutputFormat,
    options: WriterOptions,
    column_ranks: Mapping[str, ColumnRank],
) -> list[str]:
    """Write the chunks of `source` to the new file `target`, and return the writer's warnings."""
    with target.open("x+b") as file, closing(FORMATS[output_format].create_writer(file, options)) as writer:
        for chunk in read_chunks([source]):
            writer.write(chunk)
        return writer.finish(column_ranks)
