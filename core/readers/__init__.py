"""Reading inputs into blocks of records. Nothing in this package knows the config."""

from collections.abc import Callable, Iterator

from splitwright.core import kernel
from splitwright.core.data import syntax
from splitwright.core.data.column import Column
from splitwright.core.data.large_value import Spool
from splitwright.core.data.locations import make_origin
from splitwright.core.errors import InputError
from splitwright.core.kernel import Tape
from splitwright.core.readers.block_size import BLOCK_SIZE
from splitwright.core.readers.blocks import ENCODING_REMEDY, Block, InvalidLine, LineBlock, ParsedBlock, XmlBlock
from splitwright.core.readers.options import DEFAULT_INPUT, GUESS_SIZE, InputFormat, InputOptions, guess_format
from splitwright.core.readers.reader import LineRange, Reader
from splitwright.core.readers.stream import InputStream, NamedBytes, Source, get_file_name, open_input

__all__ = [
    "BLOCK_SIZE",
    "DEFAULT_INPUT",
    "Block",
    "InputFormat",
    "InputOptions",
    "InvalidLine",
    "LineBlock",
    "LineRange",
    "NamedBytes",
    "ParsedBlock",
    "Source",
    "XmlBlock",
    "get_file_name",
    "read_blocks",
    "read_values",
]


def read_blocks(
    source: Source,
    options: InputOptions,
    *,
    file_index: int = 0,
    block_size: int = BLOCK_SIZE,
    on_read: Callable[[int], None] | None = None,
    create_spool: Callable[[], Spool] = Spool,
    line_range: LineRange | None = None,
) -> Iterator[Block]:
    """Yield the blocks of one input. `on_read` is called with the number of its bytes that have been read so far."""
    options, origin = options.resolve_format(get_file_name(source)), make_origin(file_index)
    if options.format == "auto" and not on_read and (record := _parse_small_object(source, block_size)):
        yield ParsedBlock.from_values(record, origin)
        return
    with open_input(source, block_size, on_read) as stream:
        if options.encoding and options.format in ("csv", "text"):
            stream.set_encoding(options.encoding, ENCODING_REMEDY)
        if options.format == "csv":
            from splitwright.core.readers.csv_reader import CsvReader

            yield from CsvReader(stream, options, origin, block_size).iter_blocks()
        elif options.format == "xml":
            from splitwright.core.readers.xml_reader import XmlReader

            yield from XmlReader(stream, origin, block_size, create_spool).iter_blocks()
        elif line_range:
            yield from Reader(stream, origin, block_size, create_spool).iter_range_blocks(options.format, line_range)
        else:
            blocks = Reader(stream, origin, block_size, create_spool).iter_blocks(options.format)
            yield from blocks if options.format == "text" else _explain_other_format(blocks, stream)


def _explain_other_format(blocks: Iterator[Block], stream: InputStream) -> Iterator[Block]:
    """If reading JSON fails, and the input looks like XML or CSV, say how to read that."""
    head, _ = stream.peek_until(GUESS_SIZE, len)
    try:
        yield from blocks
    except InputError as error:
        if error.line is None or (guess := guess_format(head)) == "auto":
            raise
        remedy = (
            f"The input looks like {guess.upper()}: pass --input-format {guess}, or set input.format in the config."
        )
        raise InputError(f"{error.problem} {remedy}", error.line, error.column).suggest_options(format=guess) from None


def _parse_small_object(source: Source, block_size: int) -> Column | None:
    """Return the input if it is one small object. For a service's requests, format detection would cost the most."""
    if not (isinstance(source, bytes) and len(source) < block_size and source.startswith(b"{")):
        return None
    parsed = kernel.parse_documents(tape := Tape(), source, syntax.MAX_DEPTH)
    return Column(tape, parsed.nodes) if len(parsed.nodes) == 1 and not parsed.error else None


def read_values(source: Source, options: InputOptions = DEFAULT_INPUT) -> Iterator[Column]:
    """Yield the valid records of one input, a block at a time."""
    return (block.parse().batch.values for block in read_blocks(source, options))
