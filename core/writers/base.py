"""The writer interface and its options, and the writers for JSON and JSON Lines."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from splitwright.core import kernel
from splitwright.core.data.batch import RecordBatch
from splitwright.core.data.large_value import RENDER_SIZE
from splitwright.core.data.objects import VALUE_KEY
from splitwright.core.engine.metrics import ColumnRank
from splitwright.core.errors import OutputError
from splitwright.core.naming import format_count
from splitwright.core.steps.base import TableLink
from splitwright.core.writers.chunks import Chunk, OutputGroups, combine_parts
from splitwright.core.writers.output_schema import OutputSchema

if TYPE_CHECKING:
    from splitwright.core.writers.column_types import ColumnType

T_co = TypeVar("T_co", covariant=True)

_MAX_WARNINGS = 10
MAX_CSV_COLUMNS = 5_000
NO_FIELDS_WARNING = f"No output has a field, so each is written as {{}} under {VALUE_KEY}."
"""The warning for rows with no fields, which a table with no columns could not represent."""


def _ignore_progress(fraction: float) -> None:
    pass


class ConfigIdentity(NamedTuple):
    """Identifies the config that wrote a SQLite table."""

    steps_hash: str = ""
    path_hash: str = ""
    """Of the config file's absolute path. Empty for a config that has no file."""

    def is_same_config(self, other: "ConfigIdentity") -> bool:
        """A config stays the same when it is either moved or edited."""
        return self.steps_hash == other.steps_hash or self.path_hash == other.path_hash != ""


class WriterOptions(NamedTuple):
    columns: Sequence[str] = ()
    """The columns that a table has even if no row has them."""
    types: Mapping[str, str] = {}
    """The column types that a `map` step declares: text, number, integer or boolean."""
    named: Mapping[str, Sequence[str]] | None = None
    """The named outputs that exist even with no rows, each with its leading columns. None if outputs have no names."""
    links: Mapping[str, TableLink] = {}
    """For each table that `lists` names, its parent table and the columns that it copies down."""
    named_types: Mapping[str, Mapping[str, str]] = {}
    """For each table that `tables.fields` names, the column types that its entries declare."""
    table: str = "records"
    """The table name for an output that has no name, before it is sanitized."""
    target: Path | None = None
    """The final path of the output, which may already exist."""
    on_progress: Callable[[float], None] = _ignore_progress
    """Called with the completed fraction of `finish`. It may raise to cancel the run."""
    batches: bool = False
    """Whether an output that is a list is a batch of items, rather than one value from the data."""
    csv_verbatim: bool = False
    csv_delimiter: str | None = None
    csv_bom: bool = False
    config_identity: ConfigIdentity = ConfigIdentity()
    dataset_types: Mapping[str, "ColumnType"] = {}
    """For a Parquet file that is part of a dataset, the dataset's columns. It overrides `columns` and `types`."""
    output_name: str | None = None
    """For a file that has one of several named outputs, its name."""
    known_schemas: dict[str | None, OutputSchema] | None = None
    """For named CSV files, the schema of each so far. Their writers update it, and the one encoder reads it."""

    def create_schema(self, name: str | None = None) -> OutputSchema:
        """Return the schema that the output `name` has before its first row."""
        leading_columns = self.named.get(name, ()) if self.named and name is not None else ()
        return OutputSchema.from_fixed_columns(dict.fromkeys([*leading_columns, *self.columns]))


class Encoder(Protocol[T_co]):
    """Converts outputs into the form in which they leave the engine. Several threads may call it at once."""

    @property
    def is_tabular(self) -> bool:
        """Whether the pipeline must convert the outputs into table rows first."""

    def encode(self, batch: RecordBatch, column_ranks: Mapping[str, ColumnRank]) -> Iterator[T_co]: ...


class JsonEncoder(NamedTuple):
    prefix: bytes = b""
    suffix: bytes = b"\n"
    is_tabular: bool = False

    def encode(self, batch: RecordBatch, column_ranks: Mapping[str, ColumnRank]) -> Iterator[Chunk]:
        groups = OutputGroups.from_batch(batch)
        values, names, row = groups.values, groups.names, 0
        while row < len(values):
            data, ends, externals = kernel.render_json(
                values.tape, values.nodes, row, self.prefix, self.suffix, RENDER_SIZE
            )
            if externals:  # A large value is not in `data`, and must be streamed.
                for group, start, stop in groups.iter_ranges(row, row + len(ends)):
                    for piece in values.slice(start, stop).iter_json(self.prefix, self.suffix):
                        yield combine_parts([Chunk(piece, names[group])])
            else:
                parts = groups.split_rendered(data, ends, row)
                yield combine_parts([Chunk(part, names[group]) for group, part, _ in parts])
            row += len(ends)


class Writer(ABC):
    """Writes encoded chunks in order. The caller calls `write` for each chunk, then `finish`, and always `close`."""

    encoder: Encoder[Chunk] = JsonEncoder()
    parents: Mapping[str, Sequence[str]] = {}
    """The parent tables of each table. The caller sets it before `finish`."""
    renamed: Mapping[str, str] = {}
    """After `finish`, the file, sheet or table name of each output whose name had to be sanitized."""

    @abstractmethod
    def write(self, chunk: Chunk) -> None: ...

    def finish(self, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        """Complete the output, and return warnings for the report."""
        return []

    def check_target(self) -> None:  # noqa: B027
        """Raise an OutputError if the target must not be replaced. It is called immediately before the rename."""

    def list_obsolete_files(self) -> list[Path]:
        """Return the files to delete when the target is replaced, such as a database journal."""
        return []

    def close(self) -> None:  # noqa: B027
        """Delete any temporary file, whether or not the output was finished."""


class JsonLinesWriter(Writer):
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def write(self, chunk: Chunk) -> None:
        self._file.write(chunk.data)
        self._file.flush()


class JsonListWriter(Writer):
    encoder = JsonEncoder(prefix=b",\n", suffix=b"")

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._is_started = False

    def write(self, chunk: Chunk) -> None:
        # The first comma becomes the opening bracket.
        self._file.write(chunk.data if self._is_started else b"[" + chunk.data[1:])
        self._is_started = True

    def finish(self, column_ranks: Mapping[str, ColumnRank]) -> list[str]:
        self._file.write(b"\n]\n" if self._is_started else b"[]\n")
        return []


def truncate_warnings(warnings: list[str], noun: str) -> list[str]:
    omitted_count = len(warnings) - _MAX_WARNINGS
    return (
        [*warnings[:_MAX_WARNINGS], f"… and {format_count(omitted_count, f'more {noun}')} like these."]
        if omitted_count > 0
        else warnings
    )


def check_csv_width(names: Collection[str]) -> None:
    """Every row has a cell for every column, so keys that are data, such as ids, would make the size quadratic."""
    if len(names) > MAX_CSV_COLUMNS:
        prefix = Counter(name.rpartition(".")[0] for name in names).most_common(1)[0][0]
        likely = f'"{prefix}"' if prefix else "The row itself"
        raise OutputError(
            f"CSV holds at most {MAX_CSV_COLUMNS:,} columns, and this run has more. {likely} is probably a keyed"
            " object, with keys"
            f' such as "{[*names][-1][:60]}". Split it into entries, remove it, or write JSON Lines.'
        )
