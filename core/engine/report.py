"""The result of a run: counts, warnings and rejects."""

import os
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

_encode_lines = msgspec.json.Encoder().encode_lines


class Cause(StrEnum):
    NOT_JSON = "Not JSON"
    SCHEMA = "Schema"
    SOURCE_DATA = "Source data"
    DUPLICATE_KEY = "Duplicate key"
    NAME_CLASH = "Name clash"
    TOO_LARGE = "Too large"
    PARTS_DIFFER = "Parts differ"
    DUPLICATE_PART = "Duplicate part"
    INCOMPLETE_GROUP = "Incomplete group"


class Reject(msgspec.Struct, gc=False):
    """A skipped record or item, with the reason."""

    cause: Cause
    message: str
    step: int | None
    """Counted from 1; None before the first step."""
    file: str | None
    record: int
    data: bytes
    """JSON text: the item, else the innermost list element that encloses the offending value, else the record."""
    path: str | None = None
    """The location of the offending value in the record that the step received, such as `orders[3].tags`."""

    def to_json(self) -> bytes:
        return encode_rejects([self]).data.removesuffix(b"\n")


class RejectLines(msgspec.Struct, gc=False):
    """The text of one or more lines of a rejects file."""

    data: bytes


def encode_rejects(rejects: list[Reject]) -> RejectLines:
    file_names = {name: name and _decode_file_name(name) for name in {one.file for one in rejects}}
    lines = [
        _RejectLine(one.cause, one.message, one.step, file_names[one.file], one.record, one.path, msgspec.Raw(one.data))
        for one in rejects
    ]
    return RejectLines(_encode_lines(lines))


class _RejectLine(msgspec.Struct, gc=False):
    """The keys of a line in a rejects file."""

    cause: Cause
    message: str
    step: int | None
    file: str | None
    record: int
    path: str | None
    data: msgspec.Raw


@lru_cache(maxsize=16)
def _decode_file_name(name: str) -> str:
    """A file's name need not be UTF-8."""
    return os.fsencode(name).decode(errors="replace")


class Column(msgspec.Struct, frozen=True, gc=False):
    name: str
    origin: str
    """The column's source, for display: `record`, the key of a list (`orders`, `line_items`), `added`, or empty."""


class NameClash(NamedTuple):
    """A name collision: two fields map to the same column."""

    column: str
    option: str | None
    """The option that resolves the collision when it is set or changed, such as `item_prefix`."""
    skips: bool
    """True if the output is skipped; False if the inner field overwrites the outer one."""


class MissingPath(NamedTuple):
    """A configured path or column that matched no record. `nearest` is the suggested correction."""

    option: str
    name: str
    nearest: str | None


class StepReport(msgspec.Struct):
    type: str
    inputs: int = 0
    """The number of input records. A split step counts views: one for each value that its path reaches."""
    outputs: int = 0
    empty: int = 0
    skipped: int = 0
    items: int = 0
    """The number of items that a split step found."""
    clashes: list[NameClash] = []
    missing: list[MissingPath] = []
    filtered: int = 0
    """The number of records or items that a filter dropped."""
    unmatched: int = 0
    """The number of keys for which a lookup found no entry, and stored null."""


class Report(msgspec.Struct):
    outputs: int = 0
    skipped: int = 0
    steps: list[StepReport] = []
    line: str = ""
    """The run line: `Split 120 rows into 340 rows, 2 skipped`."""
    headline: str = ""
    """The run line for the window. It counts input records instead of views, and calls a single record a document."""
    notes: list[str] = []
    """Informational messages, such as how empty lists were handled."""
    warnings: list[str] = []
    named: dict[str, int] | None = None
    """The record count of each named output, or None if the last step does not name its outputs."""
    parents: dict[str, list[str]] = {}
    """The parent tables of each non-empty table."""
    renamed: dict[str, str] = {}
    """Maps an output name to its file, sheet or table name, if the two differ."""
    ignored_files: list[str] = []
    """The files in input directories that are neither hidden nor read."""
    partial: bool = False
    """Whether a signal or a failure ended the piped input early."""
    has_incomplete_table: bool = False
    """Whether a path in `lists` passed through a list that is not selected, so that its table lacks rows."""

    @property
    def filtered(self) -> int:
        return sum(step.filtered for step in self.steps)

    @property
    def exit_status(self) -> int:
        """1 if anything was skipped, a configured path matched no record or a table lacks rows, else 0."""
        return int(self.skipped > 0 or self.has_incomplete_table or any(step.missing for step in self.steps))

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON data that `--report` writes."""
        counts = ("type", "inputs", "outputs", "empty", "skipped", "filtered")
        steps = [
            {name: getattr(step, name) for name in (*counts, *["unmatched"] * bool(step.unmatched))}
            for step in self.steps
        ]
        totals = {"outputs": self.outputs, "skipped": self.skipped, "filtered": self.filtered}
        named = {} if self.named is None else {"named": self.named}
        renamed = {"renamed": self.renamed} if self.renamed else {}
        optional = {name: value for name in ("ignored_files", "partial") if (value := getattr(self, name))}
        return {**totals, **named, **renamed, **optional, "warnings": self.warnings, "steps": steps}
