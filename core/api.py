"""The Python API: split files, bytes or Python values."""

import errno
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

import msgspec

from splitwright.core.config import Config
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.floats import round_trips_as_float
from splitwright.core.data.locations import make_origin
from splitwright.core.data.syntax import TOO_DEEP
from splitwright.core.engine.report import Reject, RejectLines, Report, encode_rejects
from splitwright.core.errors import SplitwrightError
from splitwright.core.files import StrPath, to_optional_path
from splitwright.core.logs import LazyLogger
from splitwright.core.readers import BLOCK_SIZE, InputFormat, InvalidLine, LineBlock, ParsedBlock, Source
from splitwright.core.readers.directories import list_input_files
from splitwright.core.runtime.delivery import TwoPhaseProgress, write_results
from splitwright.core.runtime.options import build_writer_options, needs_private_rejects
from splitwright.core.runtime.progress import OnProgress
from splitwright.core.runtime.run import Run
from splitwright.core.runtime.tasks import Job, Task, get_file_names
from splitwright.core.temporary_files import make_temporary_file_error
from splitwright.core.writers import FORMATS, OutputFormat
from splitwright.core.writers.chunks import Chunk
from splitwright.core.writers.destination import Destination

logger = LazyLogger(__name__)

T = TypeVar("T")

_RECORDS_PER_TASK = 128


class Split(Generic[T]):
    """An iterator over the outputs of a run. It reads the input lazily, as outputs are requested."""

    def __init__(self, run: Run[Iterable[T]], results: Iterator[Iterable[T] | Reject]) -> None:
        self.rejects: list[Reject] = []
        """The rejects so far."""
        self._run = run
        self._outputs = self._collect_rejects(results)

    def __iter__(self) -> Iterator[T]:
        return self._outputs

    def __next__(self) -> T:
        return next(self._outputs)

    @property
    def report(self) -> Report:
        """The report so far. It is complete once the iterator is exhausted."""
        return self._run.build_report()

    def _collect_rejects(self, results: Iterator[Iterable[T] | Reject]) -> Iterator[T]:
        for result in results:
            if isinstance(result, Reject):
                self.rejects.append(result)
            else:
                yield from result


class _LineDecoder(Generic[T]):
    """An encoder that renders the outputs as JSON Lines, and decodes those into the values for the caller."""

    is_tabular = False

    def __init__(self, decode_lines: Callable[[bytes], Iterable[T]]) -> None:
        self._decode_lines = decode_lines

    def encode(self, batch: RecordBatch, column_ranks: Mapping[str, object]) -> Iterator[Iterable[Any]]:
        names = iter(batch.output_names.tolist()) if batch.output_names else None
        pieces = []
        for piece in batch.values.iter_json(suffix=b"\n"):
            pieces.append(piece)
            if piece.endswith(b"\n"):
                outputs, pieces = self._decode_lines(b"".join(pieces)), []
                yield outputs if names is None else ((next(names), output) for output in outputs)


def _decode_values(parse_float: Callable[[str], object], lines: bytes) -> Iterator[Any]:
    """Decode one value at a time. The garbage collector would traverse a list of them many times."""
    decode = msgspec.json.Decoder(float_hook=parse_float).decode
    for line in lines.splitlines():
        try:
            value = decode(line)
        except msgspec.DecodeError:  # msgspec refuses a lone surrogate escape.
            value = json.loads(line, parse_float=parse_float)
        yield value


def split_bytes(
    config: Config, data: bytes | str | IO[bytes], *, input_format: InputFormat | None = None
) -> Split[Any]:
    """Split text, or a binary stream. Each output is compact JSON that keeps the input's literals.

    If the config names its outputs, each result is a `(name, output)` pair.
    """
    job = Job(config, input_format=input_format)
    run = Run(job, _LineDecoder(bytes.splitlines))
    return Split(run, run.process_source(job.input_options.encode_text(data) if isinstance(data, str) else data))


def split_values(
    config: Config, records: Iterable[object], *, parse_float: Callable[[str], object] | None = None
) -> Split[Any]:
    """Split Python values. A decimal number is returned as a float, or as a Decimal if a float would change it."""
    if isinstance(records, str | bytes) or hasattr(records, "keys"):
        raise TypeError('split_values takes an iterable of records, such as [record] or frame.to_dict("records").')
    run = Run(Job(config), _LineDecoder(partial(_decode_values, parse_float or _parse_decimal)))
    return Split(run, run.process_tasks(_encode_records(records)))


def split_files(
    config: Config,
    inputs: Sequence[StrPath | IO[bytes]],
    output: StrPath | None = None,
    *,
    out_dir: StrPath | None = None,
    format: OutputFormat | None = None,
    input_format: InputFormat | None = None,
    rejects: StrPath | None = None,
    report: StrPath | None = None,
    csv_verbatim: bool = False,
    csv_delimiter: str | None = None,
    csv_bom: bool = False,
    jobs: int | None = 1,
    progress: OnProgress | None = None,
    block_size: int = BLOCK_SIZE,
) -> Report:
    """Do what `splitwright run` does. `jobs=None` uses every core; an exception from `progress` cancels the run."""
    if isinstance(inputs, str):
        raise TypeError("split_files takes a list of inputs. For one file, pass [file].")
    paths_and_streams = [Path(item) if isinstance(item, str | os.PathLike) else item for item in inputs]
    sources: list[Source] = []
    ignored_files: list[Path] = []
    for item in paths_and_streams:
        if isinstance(item, Path):
            files, ignored = list_input_files(item, input_format or config.input.format)
            sources += files
            ignored_files += ignored
        else:
            logger.info("Input: a stream")
            sources.append(item)
    destination = Destination(
        output=to_optional_path(output),
        out_dir=to_optional_path(out_dir),
        format=format,
        rejects=to_optional_path(rejects),
        report=to_optional_path(report),
        private_rejects=needs_private_rejects(config),
    )
    job = Job(config, get_file_names(sources), input_format, block_size)
    try:
        destination.check([*(source for source in sources if not isinstance(source, bytes)), *job.list_config_files()])
        destination.check_not_in_inputs(
            (item for item in paths_and_streams if isinstance(item, Path)), job.input_options.format
        )
        two_phase_progress = TwoPhaseProgress(progress, FORMATS[destination.output_format].finish_share)
        options = build_writer_options(config, csv_verbatim, csv_delimiter, csv_bom)._replace(
            on_progress=two_phase_progress.report_finishing
        )
        with destination.open(options) as opened:
            run: Run[Chunk | RejectLines] = Run(job, opened.encoder, encode_rejects)
            return write_results(
                run,
                run.process_sources(sources, jobs, progress and two_phase_progress.report_reading),
                opened,
                ignored_files,
            )
    except OSError as error:
        # The destination reports its own write errors, so any other write was to the temporary directory.
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise make_temporary_file_error(error.strerror) from None
        raise SplitwrightError(
            ": ".join(map(str, filter(None, [error.filename, error.strerror or error]))) + "."
        ) from None


def _encode_records(records: Iterable[object]) -> Iterator[Task]:
    """Encode the records as JSON Lines tasks. A record that cannot be encoded becomes a reject with no data."""
    lines: list[bytes] = []
    first_origin = make_origin(0)
    for origin, record in enumerate(records, first_origin):
        reject = None
        try:
            lines.append(_encode_record(record))
        except (ValueError, RecursionError) as error:
            problem = TOO_DEEP if isinstance(error, RecursionError) else f"Python cannot write it as JSON: {error}."
            reject = ParsedBlock.from_invalid_lines(InvalidLine(origin, problem, b""))
        if reject or len(lines) == _RECORDS_PER_TASK:
            yield LineBlock(b"\n".join(lines), first_origin)
            yield from [reject] if reject else []
            lines, first_origin = [], origin + 1
    if lines:
        yield LineBlock(b"\n".join(lines), first_origin)


def _convert_extension_value(value: Any) -> object:
    """Convert a pandas or NumPy value into a built-in type that msgspec can encode."""
    if isinstance(value, date):
        return value.isoformat() if value == value else None  # NaT is unequal to itself.
    # tolist() would convert datetime64 and timedelta64 values to integers.
    if hasattr(value, "tolist") and getattr(getattr(value, "dtype", None), "kind", "") not in ("m", "M"):
        return value.tolist()
    raise TypeError(
        f"A record contains a value of type {type(value).__name__}, which is not JSON serializable."
        " Convert it to a dict, list, str, number, bool or None."
    )


_encoder = msgspec.json.Encoder(enc_hook=_convert_extension_value, decimal_format="number")
_decode = msgspec.json.Decoder().decode


def _encode_record(record: object) -> bytes:
    """Encode one record. NaN is written as `NaN`, so the parser rejects the record as it would in a file."""
    try:
        text = _encoder.encode(record)
        # msgspec writes NaN and infinity as null.
        if b"null" not in text or _decode(text) == record:
            return text
    except (ValueError, OverflowError, RecursionError, msgspec.DecodeError):
        pass
    with suppress(ValueError):
        json.dumps(record, allow_nan=False, default=_convert_for_json_dumps, skipkeys=True)
        return _encoder.encode(record)
    json.dumps(record, default=_convert_for_json_dumps, skipkeys=True)  # Raises ValueError for a circular reference.
    return _encode_value(record)


def _encode_value(value: object) -> bytes:
    """Encode as msgspec does, except that lone surrogates are escaped and non-finite floats are not null."""
    if isinstance(value, str | float):
        return json.dumps(value).encode()
    if isinstance(value, dict):
        members = zip(map(_encode_key, value), map(_encode_value, value.values()), strict=True)
        return b"{%b}" % b",".join(map(b":".join, members))
    if isinstance(value, list | tuple | set | frozenset):
        return b"[%b]" % b",".join(map(_encode_value, value))
    if hasattr(value, "tolist"):
        return _encode_value(_convert_extension_value(value))
    try:
        return _encoder.encode(value)
    except UnicodeEncodeError:  # A dataclass, a Struct or an Enum contains the lone surrogate.
        return _encode_value(msgspec.to_builtins(value, builtin_types=[Decimal], enc_hook=_convert_extension_value))


def _encode_key(key: object) -> bytes:
    return json.dumps(key).encode() if isinstance(key, str) else _encoder.encode({key: 0})[1 : -len(":0}")]


def _convert_for_json_dumps(value: object) -> object:
    """The `default` hook for `json.dumps`, which is used to detect NaN and infinity."""
    if isinstance(value, Decimal):
        return str(value) if value.is_finite() else float(value)
    return _convert_extension_value(value) if hasattr(value, "tolist") else str(value)


@lru_cache(maxsize=1024)
def _parse_decimal(text: str) -> float | Decimal:
    return float(text) if round_trips_as_float(text) else Decimal(text)
