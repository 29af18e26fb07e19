"""Collecting the rejects of one task until they can be written."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import IO, NamedTuple

from splitwright.core.data.column import Column
from splitwright.core.data.locations import ORIGINS_PER_FILE, Address, Location
from splitwright.core.data.paths import KeyPath
from splitwright.core.engine.report import Cause, Reject

MAX_REJECT_DATA_SIZE = 1 << 20
_MAX_BUFFERED_SIZE = 8 << 20
_REJECT_OVERHEAD = 400
"""The approximate memory in bytes of a reject without its data."""


class Fault(NamedTuple):
    """The reason that a value cannot be processed."""

    message: str
    cause: Cause = Cause.SOURCE_DATA
    address: Address = ()
    """The path from the value that is rejected to the offending value in it."""


class RejectBuffer:
    """One large record can give millions of rejects before its step has any output, so a full buffer spills to disk."""

    def __init__(self, file_names: Sequence[str | None]) -> None:
        self._file_names = file_names
        self._pending: list[tuple[int, Reject]] = []
        self._pending_size = 0
        self._spill_file: IO[bytes] | None = None

    @property
    def has_spilled(self) -> bool:
        return self._spill_file is not None

    def extend(
        self, step_number: int, locations: Iterable[Location], faults: Sequence[Fault], texts: Iterable[bytes]
    ) -> None:
        """Add a reject for each location, whose first field is the index of its fault."""
        step = step_number or None
        for (fault_index, origin, address), data in zip(locations, texts, strict=True):
            message, cause, suffix = faults[fault_index]
            if not message.isascii():
                message = _escape_surrogates(message)
            if (size := len(data)) > MAX_REJECT_DATA_SIZE:
                data, size = encode_string(data[:MAX_REJECT_DATA_SIZE].decode(errors="ignore")), MAX_REJECT_DATA_SIZE
                message += " The data is truncated to 1 MB."
            file_index, record_number = divmod(origin, ORIGINS_PER_FILE)
            path = format_address(address + suffix) or None
            self._pending.append(
                (origin, Reject(cause, message, step, self._file_names[file_index], record_number, data, path))
            )
            self._pending_size += size + _REJECT_OVERHEAD
            if self._pending_size > _MAX_BUFFERED_SIZE:
                self._spill()

    def drain(self) -> Iterator[list[Reject]]:
        """Yield the rejects so far in lists of a bounded size, each in input order."""
        if (file := self._spill_file) is not None:
            import pickle

            self._spill_file, end = None, file.tell()
            with file:
                file.seek(0)
                while file.tell() < end:
                    yield pickle.load(file)
        if self._pending:
            yield self._take_pending()

    def _take_pending(self) -> list[Reject]:
        pending, self._pending, self._pending_size = self._pending, [], 0
        return [reject for _, reject in sorted(pending, key=itemgetter(0))]

    def _spill(self) -> None:
        import pickle

        from splitwright.core.temporary_files import open_temporary_file

        self._spill_file = self._spill_file or open_temporary_file()
        pickle.dump(self._take_pending(), self._spill_file)


def iter_reject_data(values: Column) -> Iterator[bytes]:
    """Yield each value's text, rendering few at a time, since many rows can share one long value."""
    slices = (values.slice(start, min(start + 32, len(values))) for start in range(0, len(values), 32))
    return chain.from_iterable(rows.get_texts(MAX_REJECT_DATA_SIZE) for rows in slices)


def encode_string(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False).encode()


@lru_cache(maxsize=256)
def format_address(address: Address) -> str:
    """`("orders", 3, "tags")` gives `orders[3].tags`."""
    return "".join([f"[{part}]" if isinstance(part, int) else _format_key(part) for part in address]).removeprefix(".")


def _format_key(key: str) -> str:
    if key.isidentifier():
        return f".{key}"
    text = str(KeyPath((_escape_surrogates(key),)))
    return text if text.startswith("[") else f".{text}"


def _escape_surrogates(text: str) -> str:
    """A lone surrogate in a key cannot be written as UTF-8."""
    return text.encode(errors="backslashreplace").decode()
