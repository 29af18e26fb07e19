"""Splitting strings at a delimiter or by length."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from splitwright.core import kernel
from splitwright.core.data.column import Column
from splitwright.core.data.containers import build_arrays, concatenate_containers
from splitwright.core.kernel import IntArray, Tape

_WINDOW_LENGTH = 1 << 18
"""The number of characters of one string that are split at a time."""


class StringSplitter(NamedTuple):
    delimiter: str
    piece_length: int
    """If it is positive, the delimiter is not used."""
    trims: bool

    def split(self, values: Column) -> Column:
        """Return an array of pieces for each row. An empty string, or any other value, has no pieces."""
        texts = [text or "" for text in values.get_strings()]
        arrays = _build_string_arrays(
            [self._split_text(text) if 0 < len(text) <= _WINDOW_LENGTH else [] for text in texts], values.tape
        )
        for row, text in enumerate(texts):
            if len(text) > _WINDOW_LENGTH:
                array = concatenate_containers(
                    _build_string_arrays([pieces], Tape()) for pieces in self._iter_windows(text)
                )
                arrays = arrays.put(IntArray([row]), array.copy_to(values.tape))
        return arrays

    def _split_text(self, text: str) -> list[str]:
        if self.piece_length:
            return [text[start : start + self.piece_length] for start in range(0, len(text), self.piece_length)]
        pieces = text.split(self.delimiter)
        return [*map(str.strip, pieces)] if self.trims else pieces

    def _iter_windows(self, text: str) -> Iterator[list[str]]:
        length = (
            max(_WINDOW_LENGTH // self.piece_length, 1) * self.piece_length if self.piece_length else _WINDOW_LENGTH
        )
        start = 0
        while len(text) - start > length:
            end = start + length
            if self.piece_length:
                yield self._split_text(text[start:end])
                start = end
            elif len(pieces := text[start:end].split(self.delimiter)) > 1:
                end -= len(pieces[-1])
                yield self._split_text(text[start:end])[:-1]
                start = end
            else:
                length *= 2
        yield self._split_text(text[start:])


def _build_string_arrays(rows: list[list[str]], tape: Tape) -> Column:
    parent_rows = IntArray([row for row, pieces in enumerate(rows) for _ in pieces])
    return build_arrays(Column(tape, kernel.add_strings(tape, [*chain.from_iterable(rows)])), parent_rows, len(rows))
